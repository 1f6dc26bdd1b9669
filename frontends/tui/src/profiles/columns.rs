//! The columns of a table of entries.

use std::cmp::Ordering;

use pmuscope_profile::{Amount, Cell, Entry, Key, View};
use pmuscope_report::profile::metrics::MetricColumn;
use pmuscope_report::{duration, grouped, plain, whole};

/// Names are cut so that the last column has a third of the screen, but not to less than this.
const NARROWEST_NAME: usize = 8;
const WIDEST_NAME: usize = 40;
pub(super) const GAP: usize = 2;

#[derive(Clone, Debug)]
pub(super) struct Column {
    pub(super) content: Content,
    pub(super) title: String,
    /// The column's width. `None` for the last, which takes what it needs.
    pub(super) width: Option<usize>,
    /// The width at which nothing would be cut.
    whole_width: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Children,
    SelfWeight,
    Samples,
    Period,
    /// A period that is nanoseconds.
    Time,
    Metric(MetricColumn),
    /// The view's column with this position.
    Cell(usize),
}

/// Which of the counts are shown beside the percentages.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub(super) samples: bool,
    pub(super) periods: bool,
}

pub(super) fn columns(view: &View<'_>, counts: Counts) -> Vec<Column> {
    let is_printed = view.event().is_printed();
    let period =
        if view.event().is_time() { (Content::Time, "Time") } else { (Content::Period, "Period") };
    let weights = [
        (Content::Children, "Children", true),
        (Content::SelfWeight, if view.has_children() { "Self" } else { "Overhead" }, true),
        (Content::Samples, "Samples", counts.samples || is_printed),
        (period.0, period.1, counts.periods || is_printed),
    ];
    let is_known =
        |content: Content| view.entries().first().is_some_and(|it| !content.text(it).is_empty());
    let weights = weights.into_iter().filter(|it| it.2 && is_known(it.0)).map(|it| (it.0, it.1));
    let (first, chosen) = (view.entries().first(), view.query().order().map(|it| it.metric));
    let metrics = MetricColumn::all(first.map_or(&[], Entry::metrics), chosen);
    let weights =
        weights.chain(metrics.iter().map(|(it, title)| (Content::Metric(*it), title.as_str())));
    let cells = view.columns().iter().enumerate().map(|(at, it)| (Content::Cell(at), it.title()));
    let last = Content::Cell(view.columns().len().saturating_sub(1));
    let column = |(content, title): (Content, &str)| {
        let width = (content != last).then(|| content.width(view).max(title.len() + 1));
        Column { content, title: title.to_owned(), width, whole_width: width.unwrap_or(0) }
    };
    weights.chain(cells).map(column).collect()
}

/// Narrows the widest names first.
pub(super) fn fit(columns: &mut [Column], screen_width: u16) {
    let width_at = |column: &Column, widest: usize| match column.content {
        Content::Cell(_) => column.whole_width.min(widest),
        _ => column.whole_width,
    };
    let leaves_room = |&widest: &usize| {
        let taken: usize = columns.iter().map(|column| width_at(column, widest) + GAP).sum();
        3 * taken <= 2 * usize::from(screen_width)
    };
    let widest = (NARROWEST_NAME..=WIDEST_NAME).rfind(leaves_room).unwrap_or(NARROWEST_NAME);
    for column in columns {
        column.width = column.width.map(|_| width_at(column, widest));
    }
}

impl Content {
    pub(super) fn text(self, entry: &Entry<'_>) -> String {
        let period = |amount: Amount| amount.period().map(|it| period(it, self == Self::Time));
        let share =
            |amount: Amount| amount.percent().map(|it| format!("{it:.2}%")).or(period(amount));
        match self {
            Self::Children => share(entry.children()),
            Self::SelfWeight => share(entry.self_weight()),
            Self::Samples => entry.samples().map(|samples| grouped(samples).to_string()),
            Self::Period | Self::Time => {
                entry.self_weight().percent().and(period(entry.self_weight()))
            }
            Self::Metric(column) => Some(column.text(entry.metrics())),
            Self::Cell(at) => Some(plain(entry.cells()[at]).to_string()),
        }
        .unwrap_or_default()
    }

    /// The heaviest comes first, and names are in their usual order.
    pub(super) fn compare(self, a: &Entry<'_>, b: &Entry<'_>) -> Ordering {
        let size = |amount: Amount| amount.period().or(amount.percent()).unwrap_or(0.0);
        match self {
            Self::Children => size(b.children()).total_cmp(&size(a.children())),
            Self::SelfWeight | Self::Period | Self::Time => {
                size(b.self_weight()).total_cmp(&size(a.self_weight()))
            }
            Self::Samples => b.samples().cmp(&a.samples()),
            Self::Metric(column) => {
                let [a, b] =
                    [a, b].map(|it| column.rank(it.metrics()).unwrap_or(f64::NEG_INFINITY));
                b.total_cmp(&a)
            }
            Self::Cell(at) => a.cells()[at].cmp(&b.cells()[at]),
        }
    }

    /// Whether an entry has nothing to be sorted by, and so comes last in either direction.
    pub(super) fn is_lacking(self, entry: &Entry<'_>) -> bool {
        matches!(self, Self::Metric(column) if column.rank(entry.metrics()).is_none())
    }

    fn width(self, view: &View<'_>) -> usize {
        let entries = view.entries().iter();
        if self == Self::Time {
            return "1.23 ms".len();
        }
        if matches!(self, Self::Metric(_)) {
            return entries.map(|entry| self.text(entry).len()).max().unwrap_or(0);
        }
        let Self::Cell(at) = self else {
            let heaviest = entries.min_by(|a, b| self.compare(a, b));
            return heaviest.map_or(0, |entry| self.text(entry).len());
        };
        let width = |cell: Cell<'_>| {
            if let Cell::Text(text) = cell { text.len() } else { cell.to_string().len() }
        };
        entries.map(|entry| width(entry.cells()[at])).max().unwrap_or(0)
    }
}

/// A period as people read it.
pub(super) fn period(period: f64, is_time: bool) -> String {
    if is_time { duration(period).to_string() } else { grouped(whole(period)).to_string() }
}

/// What an entry has under a key, if the view has that column.
pub(super) fn cell<'p>(view: &View<'p>, entry: &Entry<'p>, key: Key) -> Option<Cell<'p>> {
    Some(entry.cells()[view.column(key)?])
}
