//! The things that can be watched.

/// One of them, by the name that a planner takes and that its rows then have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Quantity {
    pub(super) kind: Kind,
    pub(super) name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Event,
    Metric,
    /// A top-down node's percentage of the whole, whatever the unit of its metric.
    Share,
}

impl Kind {
    pub(super) fn named(self, name: impl Into<String>) -> Quantity {
        Quantity { kind: self, name: name.into() }
    }
}
