use super::format::ModelColumn as Column;
use super::row::Row;
use super::{PmuLayout, TableEvent, Unit};

/// The events and metrics of one CPU design.
#[derive(Clone, Copy, Debug)]
pub struct Model<'t>(pub(super) Row<'t>);

impl<'t> Model<'t> {
    /// The name of the model's folder in Linux, such as `skylakex` or `neoverse-n2-v2`.
    pub fn name(self) -> &'t str {
        self.0.text(Column::Name)
    }

    /// Whether it has an event of this name, in any letter case and on any PMU.
    pub fn has_event(self, name: &str) -> bool {
        self.event(name).is_some()
    }

    pub(crate) fn event(self, name: &str) -> Option<TableEvent<'t>> {
        self.units().find_map(|unit| unit.event(name))
    }

    /// One unit for each kind of PMU, sorted by PMU name.
    pub(crate) fn units(self) -> impl Iterator<Item = Unit<'t>> {
        self.0.run(Column::Units).map(Unit)
    }

    /// The PMU of each core type, then any others that formulas rely on.
    ///
    /// Where cores that share a model differ, these are for the one that was looked up.
    pub(crate) fn layouts(self) -> impl Iterator<Item = PmuLayout<'t>> {
        self.0.run(Column::Layouts).map(PmuLayout)
    }
}
