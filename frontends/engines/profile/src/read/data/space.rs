//! An address space at one time.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::dso::DsoId;

/// A forked process shares its parent's mappings until one of the two changes them.
#[derive(Clone, Debug, Default)]
pub(super) struct Space {
    /// Spaces of one generation are equal.
    pub(super) generation: u32,
    by_start: Arc<BTreeMap<u64, Mapping>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mapping {
    pub(super) end: u64,
    pub(super) dso: DsoId,
    /// What is added to an address, with wrapping, to give its position in the file.
    pub(super) bias: u64,
    pub(super) is_code: bool,
}

impl Space {
    /// What was there before stays on either side.
    pub(super) fn map(&mut self, start: u64, mapping: Mapping, generation: u32) {
        if mapping.end <= start {
            return;
        }
        self.generation = generation;
        let by_start = Arc::make_mut(&mut self.by_start);
        while let Some((&old_start, &old)) = by_start.range(..mapping.end).next_back() {
            if old.end <= start {
                break;
            }
            by_start.remove(&old_start);
            if old.end > mapping.end {
                by_start.insert(mapping.end, old);
            }
            if old_start < start {
                by_start.insert(old_start, Mapping { end: start, ..old });
            }
        }
        by_start.insert(start, mapping);
    }

    /// Whether `address` is in a mapping of code.
    pub(super) fn has_code_at(&self, address: u64) -> bool {
        let below = self.by_start.range(..=address).next_back();
        below.is_some_and(|(_, mapping)| address < mapping.end && mapping.is_code)
    }

    /// The file at `address`, and the position in it.
    pub(super) fn find(&self, address: u64) -> Option<(DsoId, u64)> {
        let (_, mapping) = self.by_start.range(..=address).next_back()?;
        (address < mapping.end).then(|| (mapping.dso, address.wrapping_add(mapping.bias)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Id;

    #[test]
    fn a_new_mapping_takes_only_the_addresses_that_it_covers() {
        let mut space = Space::default();
        for (dso, (start, end)) in [(10, 50), (20, 30), (28, 32), (60, 60)].into_iter().enumerate()
        {
            space.map(
                start,
                Mapping {
                    end,
                    dso: DsoId::new(dso),
                    bias: 0_u64.wrapping_sub(start),
                    is_code: true,
                },
                1,
            );
        }
        let found = |address| space.find(address).map(|(dso, position)| (dso.index(), position));
        let expected = [None, Some((0, 9)), Some((1, 7)), Some((2, 3)), Some((0, 22)), None, None];
        assert_eq!([9, 19, 27, 31, 32, 50, 60].map(found), expected);
    }
}
