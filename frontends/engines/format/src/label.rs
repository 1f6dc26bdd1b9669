//! The names of counts and metrics, as perf shows them.

use core::fmt::{self, Display};

use pmuscope_core::internal::event_label;
use pmuscope_core::{Location, PlannedCounter, Row};

/// A count's name as perf shows it: `cpu_core/cycles/` where the PMU matters, and with the
/// modifier `u` where the kernel side had to be left out.
pub fn label(count: Row<'_>) -> impl Display {
    count.label()
}

/// The label of a counter that has no row, such as one that is sampled.
pub fn counter_label(counter: PlannedCounter<'_>, is_user_only: bool) -> impl Display {
    event_label(
        counter.name(),
        counter.pmu(),
        counter.needs_pmu(),
        if is_user_only { "u" } else { "" },
    )
}

/// A row's label with its PMU and cgroup, which tells it from the others of its location.
pub fn full_name(row: Row<'_>) -> impl Display {
    row.full_name()
}

/// A location as people see it: a thread that has a name is `name-1234`, as in perf.
pub fn place_label(location: Location, thread_name: Option<&str>) -> impl Display {
    fmt::from_fn(move |f| match (location, thread_name) {
        (Location::Thread(tid), Some(name)) => write!(f, "{name}-{tid}"),
        _ => location.fmt(f),
    })
}
