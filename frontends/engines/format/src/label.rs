//! The names of counts and metrics, as perf shows them.

use core::fmt::{self, Display};

use pmuscope_core::{Location, Note, PlannedCounter, Row};

/// A count's name as perf shows it: `cpu_core/cycles/` where the PMU matters, and with the
/// modifier `u` where the kernel side had to be left out.
pub fn label(count: Row<'_>) -> impl Display {
    let added = if count.notes().any(|note| note == Note::UserOnly) { "u" } else { "" };
    let pmu = count.pmu().unwrap_or_default();
    spell(count.name(), pmu, count.needs_pmu(), added)
}

/// The label of a counter that has no row, such as one that is sampled.
pub fn counter_label(counter: PlannedCounter<'_>, is_user_only: bool) -> impl Display {
    spell(counter.name(), counter.pmu(), counter.needs_pmu(), if is_user_only { "u" } else { "" })
}

/// A row's label with its PMU and cgroup, which tells it from the others of its location.
pub fn full_name(row: Row<'_>) -> impl Display {
    fmt::from_fn(move |f| {
        match (row.is_metric(), row.pmu().filter(|_| row.needs_pmu())) {
            (false, _) => label(row).fmt(f)?,
            (true, Some(pmu)) => write!(f, "{} [{pmu}]", row.name())?,
            (true, None) => f.write_str(row.name())?,
        }
        match row.cgroup() {
            Some(cgroup) => write!(f, " in {cgroup}"),
            None => Ok(()),
        }
    })
}

/// A location as people see it: a thread that has a name is `name-1234`, as in perf.
pub fn place_label(location: Location, thread_name: Option<&str>) -> impl Display {
    fmt::from_fn(move |f| match (location, thread_name) {
        (Location::Thread(tid), Some(name)) => write!(f, "{name}-{tid}"),
        _ => location.fmt(f),
    })
}

fn spell(name: &str, pmu: &str, needs_pmu: bool, added: &str) -> impl Display {
    let colon_is_in_name = matches!(pmu, "tracepoint" | "breakpoint");
    let split = name.split_once(':').filter(|_| !colon_is_in_name);
    let has_slashes = name.contains('/') && !colon_is_in_name;
    fmt::from_fn(move |f| match (needs_pmu, has_slashes) {
        (true, true) => write!(f, "{name}{added} [{pmu}]"),
        (true, false) => {
            let (event, modifiers) = split.unwrap_or((name, ""));
            write!(f, "{pmu}/{event}/{modifiers}{added}")
        }
        _ if has_slashes || split.is_some() || added.is_empty() => write!(f, "{name}{added}"),
        _ => write!(f, "{name}:{added}"),
    })
}

#[cfg(test)]
mod tests {
    use std::string::ToString;

    use super::*;

    #[test]
    fn the_user_modifier_joins_those_that_are_there() {
        for (name, pmu, label) in [
            ("cycles", "cpu", "cycles:u"),
            ("cycles:p", "cpu", "cycles:pu"),
            ("cpu/event=1/", "cpu", "cpu/event=1/u"),
            ("syscalls:sys_enter_read", "tracepoint", "syscalls:sys_enter_read:u"),
        ] {
            assert_eq!(spell(name, pmu, false, "u").to_string(), label);
        }
    }

    #[test]
    fn a_core_type_goes_around_the_name() {
        assert_eq!(spell("cycles:k", "cpu_atom", true, "").to_string(), "cpu_atom/cycles/k");
        assert_eq!(
            spell("cycles/cpu=1/", "cpu_core", true, "").to_string(),
            "cycles/cpu=1/ [cpu_core]"
        );
    }
}
