//! What a metric's author knows about grouping its events.

/// When a metric's events do not fit in one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constraint {
    /// The events never fit one group: `NO_GROUP_EVENTS`.
    NoGroup,
    /// The events fit only without the NMI watchdog, which takes a counter: `NO_NMI_WATCHDOG`.
    NoWatchdog,
    /// The events fit only without SMT: `NO_GROUP_EVENTS_SMT`.
    NoSmt,
    /// The events fit only without both the threshold's events and the watchdog:
    /// `NO_THRESHOLD_AND_NMI`.
    NoThresholdOrWatchdog,
}

impl Constraint {
    /// The constraint that has this name in perf's JSON, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        if name.eq_ignore_ascii_case("NO_GROUP_EVENTS_NMI") {
            return Some(Self::NoWatchdog);
        }
        let all = [Self::NoGroup, Self::NoWatchdog, Self::NoSmt, Self::NoThresholdOrWatchdog];
        all.into_iter().find(|it| it.name().eq_ignore_ascii_case(name))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::NoGroup => "NO_GROUP_EVENTS",
            Self::NoWatchdog => "NO_NMI_WATCHDOG",
            Self::NoSmt => "NO_GROUP_EVENTS_SMT",
            Self::NoThresholdOrWatchdog => "NO_THRESHOLD_AND_NMI",
        }
    }
}
