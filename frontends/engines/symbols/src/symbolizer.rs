//! The binaries of one recording.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::binary::Shared;
use crate::kernel::Kernels;
use crate::{Binary, Debuginfod, Problem, Search, Source};

/// Hands out one [`Binary`] for each [`Source`]. Threads can share it.
#[derive(Debug)]
pub struct Symbolizer {
    shared: Arc<Shared>,
    binaries: Mutex<HashMap<Source, Arc<Binary>>>,
}

impl Symbolizer {
    /// A symbolizer that finds its files by `search`. It opens none yet.
    pub fn new(search: Search) -> Self {
        let shared = Arc::new(Shared { search, kernels: Kernels::default() });
        Self { shared, binaries: Mutex::default() }
    }

    /// The binary that `source` names. Its file is not looked for until the first lookup.
    pub fn binary(&self, source: Source) -> Arc<Binary> {
        let new = |source: &Source| Arc::new(Binary::new(source.clone(), self.shared.clone()));
        self.binaries().entry(source).or_insert_with_key(new).clone()
    }

    /// What was wrong with the binaries that have been looked at, the gravest first.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems: Vec<_> = self.binaries().values().filter_map(|b| b.problem()).collect();
        problems.extend(self.shared.search.debuginfod.as_ref().and_then(Debuginfod::problem));
        problems.sort_by(|a, b| (a.kind(), a.file()).cmp(&(b.kind(), b.file())));
        problems.dedup();
        problems
    }

    fn binaries(&self) -> MutexGuard<'_, HashMap<Source, Arc<Binary>>> {
        self.binaries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
