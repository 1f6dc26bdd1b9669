//! An address space at one time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::{iter, mem};

use super::dso::DsoId;

/// Mappings by their starts, none of which overlap.
type Layer = BTreeMap<u64, Mapping>;

/// A process's mappings. It shares those that it had at a fork, so a child costs only what it maps itself.
#[derive(Clone, Debug, Default)]
pub(super) struct Space {
    /// Spaces of one generation are equal.
    pub(super) generation: u32,
    /// Each covers those before it, and has under half their mappings, so they are few.
    shared: Vec<Arc<Layer>>,
    own: Layer,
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
        if start < mapping.end {
            self.generation = generation;
            cover(&mut self.own, start, mapping);
        }
    }

    /// The space of a new child.
    pub(super) fn fork(&mut self) -> Self {
        let mut top = mem::take(&mut self.own);
        while let Some(below) = self.shared.pop_if(|below| below.len() <= 2 * top.len()) {
            let mut merged = Arc::unwrap_or_clone(below);
            for (start, mapping) in top {
                cover(&mut merged, start, mapping);
            }
            top = merged;
        }
        self.shared.extend((!top.is_empty()).then(|| top.into()));
        self.clone()
    }

    /// Whether `address` is in a mapping of code.
    pub(super) fn has_code_at(&self, address: u64) -> bool {
        self.mapping_at(address).is_some_and(|mapping| mapping.is_code)
    }

    /// The file at `address`, and the position in it.
    pub(super) fn find(&self, address: u64) -> Option<(DsoId, u64)> {
        self.mapping_at(address).map(|mapping| (mapping.dso, address.wrapping_add(mapping.bias)))
    }

    fn mapping_at(&self, address: u64) -> Option<&Mapping> {
        let layers = iter::once(&self.own).chain(self.shared.iter().rev().map(Arc::as_ref));
        let mut nearest = layers.filter_map(|layer| Some(layer.range(..=address).next_back()?.1));
        nearest.find(|mapping| address < mapping.end)
    }
}

fn cover(layer: &mut Layer, start: u64, mapping: Mapping) {
    while let Some((&old_start, &old)) = layer.range(..mapping.end).next_back() {
        if old.end <= start {
            break;
        }
        layer.remove(&old_start);
        if old.end > mapping.end {
            layer.insert(mapping.end, old);
        }
        if old_start < start {
            layer.insert(old_start, Mapping { end: start, ..old });
        }
    }
    layer.insert(start, mapping);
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

    #[test]
    fn children_keep_what_their_parent_had_then_and_share_it() {
        const FORKS: u32 = 1024;
        let page = |number: u32, dso| {
            let start = u64::from(number) * 10;
            (start, Mapping { end: start + 15, dso: DsoId::new(dso), bias: 0, is_code: true })
        };
        let (mut parent, mut children) = (Space::default(), Vec::new());
        for number in 0..FORKS {
            let (start, mapping) = page(number, 0);
            parent.map(start, mapping, number);
            let (mut child, (start, mapping)) = (parent.fork(), page(0, 1));
            child.map(start, mapping, number);
            children.push(child);
        }
        for (number, child) in (0..).zip(&children).skip(1) {
            let dso = |address| child.find(address).map(|(dso, _)| dso.index());
            let end = number * 10 + 15;
            assert_eq!([14, 15, end - 1, end].map(dso), [Some(1), Some(0), Some(0), None]);
        }
        let layers = children.iter().flat_map(|child| &child.shared);
        let distinct: BTreeMap<_, _> = layers.map(|it| (Arc::as_ptr(it), it.len())).collect();
        assert!(distinct.values().sum::<usize>() < 16 * FORKS as usize);
    }
}
