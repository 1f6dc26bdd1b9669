//! Having another core read a file's debug information while the samples are still being read.

use std::sync::Arc;

use hashbrown::HashSet;
use pmuscope_perf_data::{Dialect, Metadata, sample_type};

use super::dso::{DsoId, Dsos};
use super::placer::{Location, LocationId};
use crate::Reader;
use crate::model::{Id, Pool};

/// Debug information is parsed a unit at a time, and most units have code in a page of their own.
const PAGE_BITS: u32 = 12;

#[derive(Default)]
pub(super) struct ReadAhead {
    locations_seen: usize,
    started: HashSet<(DsoId, u64)>,
}

impl ReadAhead {
    /// There is none unless inlined frames will be looked up. Nor is there for a pipe, which has said
    /// nothing yet and may give its build ids last.
    pub(super) fn new(reader: &Reader, metadata: &Metadata) -> Option<Self> {
        let has_stacks = metadata
            .attrs
            .iter()
            .any(|it| it.has(sample_type::CALLCHAIN | sample_type::STACK_USER));
        (has_stacks && reader.wants_callers && reader.wants_inlined).then(Self::default)
    }

    /// Starts on each page of code that the new locations are the first to fall in.
    pub(super) fn follow(
        &mut self,
        locations: &Pool<LocationId, Location>,
        dsos: &Dsos,
        metadata: &Metadata,
    ) {
        let first = std::mem::replace(&mut self.locations_seen, locations.len());
        // simpleperf's recordings and ours hold their names, so their files are seldom wanted.
        let needs_files = metadata.dialect == Dialect::Perf && metadata.started.is_none();
        for index in (first..locations.len()).filter(|_| needs_files) {
            let Location { dso, position, .. } = locations[LocationId::new(index)];
            let new = dso.filter(|&dso| self.started.insert((dso, position >> PAGE_BITS)));
            if let Some(binary) = new.and_then(|dso| dsos.binary(dso, metadata)).map(Arc::clone) {
                rayon::spawn(move || drop(binary.locate(position).map(|it| binary.frames(it))));
            }
        }
    }
}
