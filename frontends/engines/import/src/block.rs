//! The counts of one interval or run, and their conversion to what the core takes.

use std::collections::BTreeSet;
use std::time::Duration;

use pmuscope_core::{Aggregation, GivenCount, GivenEvent, Location, Model, Scope, Snapshot, Table};

/// The limit on events times places.
pub(crate) const MAX_CELLS: usize = 1 << 24;

/// The counts of one interval, or of a whole run: a table of places by events.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub(crate) columns: Vec<Column>,
    pub(crate) places: Vec<Location>,
    pub(crate) counts: Vec<GivenCount>,
    pub(crate) output: u32,
    pub(crate) heading: Heading,
}

/// What a file says about a block, other than its counts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heading {
    pub(crate) time: Option<Duration>,
    pub(crate) elapsed: Option<GivenCount>,
    pub(crate) user: Option<GivenCount>,
    pub(crate) system: Option<GivenCount>,
    pub(crate) runs: Option<u32>,
    pub(crate) subject: Option<String>,
    pub(crate) line: u64,
}

/// An event, or a top-down percentage that perf printed.
///
/// An event that was counted several times has a column for each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) unit: String,
    pub(crate) cgroup: String,
    pub(crate) is_figure: bool,
}

impl Column {
    /// The name as the file spells it, such as `cpu_core/cycles:u/`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The unit, which is empty for a plain count.
    pub fn unit(&self) -> &str {
        &self.unit
    }

    /// The cgroup that it was counted in.
    pub fn cgroup(&self) -> Option<&str> {
        (!self.cgroup.is_empty()).then_some(&self.cgroup)
    }

    /// Whether it is perf's figure for a top-down node, in percent, and no count.
    pub fn is_figure(&self) -> bool {
        self.is_figure
    }
}

impl Block {
    /// The events, in order of first appearance.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The places, in order of first appearance. It is [`Location::All`] if the file names none.
    pub fn places(&self) -> &[Location] {
        &self.places
    }

    /// The counts, at `place * columns().len() + column`.
    ///
    /// One that the file has no line for is [`GivenCount::ABSENT`].
    pub fn counts(&self) -> &[GivenCount] {
        &self.counts
    }

    /// When the interval ended. A total or a summary has no time.
    pub fn time(&self) -> Option<Duration> {
        self.heading.time
    }

    /// The footer's elapsed time, in nanoseconds.
    pub fn elapsed(&self) -> Option<GivenCount> {
        self.heading.elapsed
    }

    /// The footer's time in user mode, in nanoseconds.
    pub fn user(&self) -> Option<GivenCount> {
        self.heading.user
    }

    /// The footer's time in the kernel, in nanoseconds.
    pub fn system(&self) -> Option<GivenCount> {
        self.heading.system
    }

    /// How many runs the counts are the mean of, if the title says so.
    pub fn runs(&self) -> Option<u32> {
        self.heading.runs
    }

    /// What the title says was counted, such as `'make'` or `process id '12'`.
    pub fn subject(&self) -> Option<&str> {
        self.heading.subject.as_deref()
    }

    /// Whether it has the same columns and places as another, in the same order.
    pub fn has_rows_of(&self, other: &Self) -> bool {
        self.places == other.places && self.columns == other.columns
    }

    /// The time from the start of counting to the end of this interval, in nanoseconds.
    pub(crate) fn time_as_elapsed(&self) -> Option<GivenCount> {
        self.time().map(|end| GivenCount::new(Ok(end.as_nanos() as f64)))
    }

    /// Which of the file's separate outputs of perf it belongs to, from 0.
    pub fn output(&self) -> u32 {
        self.output
    }

    /// The number of the line that has its first count.
    pub fn line(&self) -> u64 {
        self.heading.line
    }

    /// The block's events, for [`Planner::set_given`](pmuscope_core::Planner::set_given).
    pub fn events(&self) -> impl Iterator<Item = GivenEvent<'_>> {
        self.columns.iter().map(|Column { name, unit, cgroup, is_figure }| {
            let event =
                if *is_figure { GivenEvent::figure(name) } else { GivenEvent::new(name, unit) };
            event.in_cgroup(cgroup)
        })
    }

    /// The core PMUs that its events name, for [`Machine::generic`](pmuscope_core::Machine::generic).
    pub fn core_pmus(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        self.events().filter_map(GivenEvent::core_pmu).filter(|&pmu| seen.insert(pmu)).collect()
    }

    /// The aggregation that leaves its counts where they are.
    pub fn aggregation(&self) -> Aggregation {
        let all_are = |kind: fn(&Location) -> bool| self.places.iter().all(kind);
        if self.places.contains(&Location::All) && self.places.len() == 1 {
            Aggregation::All
        } else if all_are(|place| matches!(place, Location::Socket(_))) {
            Aggregation::Socket
        } else if all_are(|place| matches!(place, Location::Core { .. })) {
            Aggregation::Core
        } else {
            Aggregation::Cpu
        }
    }

    /// The scopes that it may have been counted in, the likelier first. Only the text layout has a
    /// title that tells.
    pub fn scopes(&self) -> &'static [Scope<'static>] {
        let has_task_clock = self.events().any(|event| event.bare_name() == "task-clock");
        match (self.places.first(), self.subject()) {
            (Some(Location::Thread(_)), _) => &[Scope::Tasks],
            (Some(Location::All), None) if has_task_clock => &[Scope::Tasks, Scope::AllCpus],
            (_, Some("'system wide'")) => &[Scope::AllCpus],
            (Some(Location::All), Some(subject)) if !subject.starts_with("'CPU(s)") => {
                &[Scope::Tasks]
            }
            // Formulas take some threads of a core as they take a task.
            _ => &[Scope::AllCpus, Scope::Tasks],
        }
    }

    /// A snapshot of the block's counts and times. An interval lasted from `start`.
    ///
    /// `runs` is for a block that has errors, and does not say of how many runs.
    pub fn snapshot(&self, start: Duration, runs: Option<u32>) -> Snapshot<'_> {
        let has_errors = || self.counts.iter().any(|count| count.relative_error().is_some());
        let mut snapshot =
            Snapshot::given(&self.counts, self.runs().or(runs.filter(|_| has_errors())));
        let duration =
            |time: Option<GivenCount>| Duration::try_from_secs_f64(time?.value().ok()? / 1e9).ok();
        if let Some(elapsed) =
            self.time().map(|end| end.saturating_sub(start)).or(duration(self.elapsed()))
        {
            snapshot.set_elapsed(elapsed);
        }
        if let Some(error) = self.elapsed().and_then(GivenCount::relative_error) {
            snapshot.set_elapsed_error(error);
        }
        if let Some((user, system)) = duration(self.user()).zip(duration(self.system())) {
            snapshot.set_cpu_times(user, system);
        }
        snapshot
    }

    /// The models that have the most of its vendor's events, each with a name that selects it.
    ///
    /// The list is empty if it has only generic events or raw encodings.
    pub fn fitting_models<'t>(&self, tables: &[Table<'t>]) -> Vec<(&'t str, Model<'t>)> {
        // The generic names have only hyphens.
        let is_vendors = |name: &&str| name.contains(['_', '.']);
        let names: BTreeSet<_> = (self.events().zip(self.columns()))
            .filter(|(_, column)| !column.is_figure())
            .map(|(event, _)| event.bare_name())
            .filter_map(|terms| terms.split(',').next())
            .filter(is_vendors)
            .collect();
        let models = tables.iter().flat_map(|table| {
            table.cpu_names().filter_map(|(name, id)| Some((name, table.model_for(id)?)))
        });
        let mut seen = BTreeSet::new();
        let scored: Vec<_> = (models.filter(|&(name, _)| seen.insert(name)))
            .map(|(name, model)| {
                (names.iter().filter(|name| model.has_event(name)).count(), (name, model))
            })
            .collect();
        let most = scored.iter().map(|&(known, _)| known).max().unwrap_or(0).max(1);
        scored.into_iter().filter(|&(known, _)| known == most).map(|(_, model)| model).collect()
    }
}
