use crate::Missing;

/// What an event's counters gained, before any correction for multiplexing.
///
/// Unlike a corrected value, it can be added up over any intervals and machines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RawCount {
    pub(super) value: f64,
    pub(super) time_enabled_ns: f64,
    pub(super) time_running_ns: f64,
    pub(super) scale: f64,
    pub(super) left_out: Option<Missing>,
}

impl RawCount {
    /// The sum of the readings. For a [gauge](crate::Note::Gauge) it is the latest level.
    pub fn value(self) -> f64 {
        self.value
    }

    /// How long the counters would have run without multiplexing, added up.
    pub fn time_enabled_ns(self) -> f64 {
        self.time_enabled_ns
    }

    /// How long they ran, added up.
    pub fn time_running_ns(self) -> f64 {
        self.time_running_ns
    }

    /// What one step of the value is in the row's [unit](crate::Row::unit).
    pub fn scale(self) -> f64 {
        self.scale
    }

    /// Why some readings are not in the sums, if any is not.
    pub fn left_out(self) -> Option<Missing> {
        self.left_out
    }
}
