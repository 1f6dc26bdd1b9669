//! A row's name as perf shows it, and the whole row as one line.

use core::fmt::{self, Display};

use super::{Location, Row};
use crate::{Note, Trust};

#[doc(hidden)]
impl Row<'_> {
    /// A count's name as perf shows it: `cpu_core/cycles/` where the PMU matters, and with the
    /// modifier `u` where the kernel side had to be left out.
    pub fn label(self) -> impl Display {
        let added = if self.note_set().has(Note::UserOnly) { "u" } else { "" };
        event_label(self.name(), self.pmu().unwrap_or_default(), self.needs_pmu(), added)
    }

    /// The label with its PMU and cgroup, which tells a row from the others of its location.
    pub fn full_name(self) -> impl Display {
        fmt::from_fn(move |f| {
            match (self.is_metric(), self.pmu().filter(|_| self.needs_pmu())) {
                (false, _) => self.label().fmt(f)?,
                (true, Some(pmu)) => write!(f, "{} [{pmu}]", self.name())?,
                (true, None) => f.write_str(self.name())?,
            }
            match self.cgroup() {
                Some(cgroup) => write!(f, " in {cgroup}"),
                None => Ok(()),
            }
        })
    }
}

/// One line with all that the program's table says of the row, such as
/// `page-faults:u: 257 (exact) [user side only: this user may not count the kernel side]`.
///
/// A missing value has the reason and the remedy in its place.
impl Display for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.location() != Location::All {
            write!(f, "{} ", self.location())?;
        }
        write!(f, "{}: ", self.full_name())?;
        match self.value() {
            Ok(value) => write_value(f, *self, value)?,
            Err(reason) => {
                f.write_str("missing: ")?;
                self.missing_input().map_or(Ok(()), |input| write!(f, "needs {input}: "))?;
                reason.fmt(f)?;
                reason.remedy().map_or(Ok(()), |remedy| write!(f, "; to fix: {remedy}"))?;
            }
        }
        self.notes().try_for_each(|note| write!(f, " [{note}]"))
    }
}

fn write_value(f: &mut fmt::Formatter<'_>, row: Row<'_>, value: f64) -> fmt::Result {
    let least = if row.is_whole() && value >= 100.0 { 0 } else { 3 };
    // A small value gets three digits.
    let shifts = core::iter::successors(Some(value.abs()), |shifted| Some(shifted * 10.0));
    let needed = shifts.take(15).take_while(|&shifted| value != 0.0 && shifted < 100.0).count();
    #[expect(clippy::cast_possible_truncation, reason = "it is compared with the original")]
    let is_integer = row.is_whole() && value as i64 as f64 == value;
    let decimals = if is_integer { 0 } else { needed.max(least) };
    let gap = if row.unit().is_empty() { "" } else { " " };
    write!(f, "{value:.decimals$}{gap}{} ({}", row.unit(), row.trust())?;
    if let Some(running) = row.running().filter(|&it| it < 1.0 && row.trust() != Trust::Exact) {
        write!(f, ", counted {:.1}% of the time", 100.0 * running)?;
    }
    f.write_str(if row.over_threshold() == Some(true) { ", past threshold)" } else { ")" })
}

/// An event's name with its PMU, where it `needs_pmu`, and with modifiers `added`.
pub fn event_label(name: &str, pmu: &str, needs_pmu: bool, added: &str) -> impl Display {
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
            assert_eq!(event_label(name, pmu, false, "u").to_string(), label);
        }
    }

    #[test]
    fn a_core_type_goes_around_the_name() {
        assert_eq!(event_label("cycles:k", "cpu_atom", true, "").to_string(), "cpu_atom/cycles/k");
        assert_eq!(
            event_label("cycles/cpu=1/", "cpu_core", true, "").to_string(),
            "cycles/cpu=1/ [cpu_core]"
        );
    }
}
