use super::format::NodeColumn as Column;
use super::row::Row;
use crate::Category;

/// A metric's place in a top-down tree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableNode<'t>(pub(super) Row<'t>);

impl<'t> TableNode<'t> {
    pub(super) fn metric_position(self) -> u32 {
        self.0.number(Column::Metric)
    }

    pub(crate) fn parent(self) -> Option<&'t str> {
        self.0.optional_text(Column::Parent)
    }

    pub(crate) fn level(self) -> u8 {
        self.0.number(Column::Level)
    }

    pub(crate) fn category(self) -> Category {
        match self.0.number::<u8>(Column::Category) {
            0 => Category::Retiring,
            1 => Category::BadSpeculation,
            2 => Category::Frontend,
            3 => Category::Backend,
            _ => Category::Other,
        }
    }

    pub(crate) fn share_scale(self) -> f64 {
        self.0.real(Column::ShareScale)
    }

    pub(crate) fn is_share_of_parent(self) -> bool {
        self.0.flag(Column::ShareOfParent)
    }

    pub(crate) fn overlaps(self) -> bool {
        self.0.flag(Column::Overlaps)
    }

    pub(crate) fn meaning(self) -> Option<&'t str> {
        self.0.optional_text(Column::Meaning)
    }

    pub(crate) fn advice(self) -> Option<&'t str> {
        self.0.optional_text(Column::Advice)
    }

    pub(crate) fn sample_with(self) -> impl Iterator<Item = &'t str> {
        self.0.words(Column::SampleWith.into())
    }
}
