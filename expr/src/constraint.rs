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
