//! The top-down percentages that perf prints beside its counts, or in their place.

use pmuscope_core::{GivenEvent, Location};

use super::entry::{Entry, Metric, Row, Shares};
use super::form::Form;
use super::grid::Grid;
use super::names::node;
use super::number::timestamp;
use super::place;
use super::words::without_margin;

/// The row or group that the percentages on the next lines belong to. They name neither their core
/// type nor their cgroup.
#[derive(Debug, Default)]
pub(super) struct FigureContext {
    /// The block's last row of counts.
    row: Option<usize>,
    /// The heading that has come since, such as `TopdownL1 (cpu_core)`.
    group: Option<Group>,
}

#[derive(Debug)]
struct Group {
    pmu: Option<String>,
    shares: Shares,
}

impl FigureContext {
    #[inline]
    pub(super) fn note_row(&mut self, index: usize) {
        (self.row, self.group) = (Some(index), None);
    }

    pub(super) fn note_group(&mut self, heading: &str, shares: Shares) {
        let pmu = heading.split_once('(').and_then(|(_, rest)| rest.split_once(')'));
        self.group = Some(Group { pmu: pmu.map(|(pmu, _)| pmu.to_owned()), shares });
    }

    pub(super) fn note_shares(&mut self, shares: Shares) {
        if let Some(group) = &mut self.group {
            group.shares = shares;
        }
    }

    /// Whether a line may have a percentage that is needed.
    ///
    /// perf prints the counts behind those that are under no heading. A total may have been
    /// trimmed by hand, but intervals are not, and there are many of them.
    #[inline]
    pub(super) fn wants(&self, entry: &Entry<'_>, is_interval: bool) -> bool {
        (!is_interval || self.group.is_some())
            && matches!(
                entry,
                Entry::Count(_) | Entry::Group { .. } | Entry::Continuation(_) | Entry::Remark
            )
    }

    /// The percentage on a line, once the line's count or heading has been noted.
    pub(super) fn figure(&self, form: &Form, line: &str, grid: &Grid) -> Option<Row<'static>> {
        let line = without_margin(line);
        let Metric { value, label, location } = form.metric(line)?;
        let node = node(label)?;
        let above = self.row.map(|index| grid.row(index));
        let (pmu, shares) = match (&self.group, &above) {
            (Some(group), _) => (group.pmu.as_deref(), group.shares),
            (None, Some(row)) => (GivenEvent::new(&row.name, "").core_pmu(), row.reading.shares),
            (None, None) => (None, Shares::default()),
        };
        let location_above = above.as_ref().map_or(Location::All, |row| row.location);
        let location = location.or_else(|| leading_location(line, location_above));
        let name = pmu.map_or(node.to_owned(), |pmu| format!("{pmu}/{node}/"));
        let mut row = Row::figure(location.unwrap_or(location_above), name, Ok(value));
        row.reading.shares.running = shares.running;
        row.cgroup = above.map(|row| row.cgroup.into_owned()).unwrap_or_default().into();
        Some(row)
    }
}

/// The place at the start of a line of text or of `-x`, in a block that has places like `other`.
fn leading_location(line: &str, other: Location) -> Option<Location> {
    let after_time = timestamp(line).map_or(line, |(_, rest)| rest);
    let text = after_time.trim_start_matches(|it: char| !it.is_alphanumeric());
    let ends_name = |(_, rest): &(Location, &str)| !rest.starts_with(char::is_alphanumeric);
    let found = match other {
        Location::Thread(_) => place::threads(text).find(ends_name),
        _ => place::location(text).filter(ends_name),
    };
    found.map(|(location, _)| location)
}
