//! The things that can be counted, and which of them should be now.

use std::collections::BTreeMap;

use pmuscope_core::{Error, Planner};

use super::unavailable::Unavailable;

/// An event or a metric, by the name that a planner takes and that its rows then have.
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

impl Quantity {
    pub(super) fn add_to(&self, planner: &mut Planner<'_>) -> Result<(), Error> {
        match self.kind {
            Kind::Event => planner.add_events(&self.name),
            Kind::Metric | Kind::Share => planner.add_metrics(&self.name),
        }
    }
}

/// What should be counted now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Request<'c> {
    Quantities(Vec<Quantity>),
    /// Level 1, and the parts of the nodes with these names.
    Topdown(Vec<&'c str>),
}

/// The quantities that could not be planned.
pub(super) type Faults = BTreeMap<Quantity, Unavailable>;

impl Request<'_> {
    pub(super) const NOTHING: Self = Self::Quantities(Vec::new());

    pub(super) fn has(&self, kind: Kind, name: &str) -> bool {
        let Self::Quantities(quantities) = self else { return false };
        quantities.iter().any(|it| it.kind == kind && it.name == name)
    }

    /// Adds it to a planner. One quantity's fault does not hold up the others.
    pub(super) fn add_to(&self, planner: &mut Planner<'_>) -> Result<Faults, Error> {
        // Thresholds are shown as formulas, and their events would only add to the multiplexing.
        planner.set_thresholds(false);
        match self {
            Self::Quantities(quantities) => {
                let fault = |it: &Quantity| Some((it.clone(), it.add_to(planner).err()?.into()));
                Ok(quantities.iter().filter_map(fault).collect())
            }
            Self::Topdown(opened) => {
                planner.assume_idle_siblings()?;
                planner.add_topdown(|node| node.parent().is_none_or(|it| opened.contains(&it)))?;
                Ok(Faults::new())
            }
        }
    }
}
