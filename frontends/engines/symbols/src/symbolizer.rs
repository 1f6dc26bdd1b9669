//! The binaries of one recording.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::contents::Contents;
use crate::finder::{Finder, Given};
use crate::mapped::Stamp;
use crate::stored::{self, Stored};
use crate::{Binary, Debuginfod, Problem, ProblemKind, Search, Source};

/// Hands out one [`Binary`] for each [`Source`]. Threads can share it.
#[derive(Debug)]
pub struct Symbolizer {
    finder: Arc<Finder>,
    known: Mutex<Known>,
}

#[derive(Debug, Default)]
struct Known {
    binaries: HashMap<Source, Arc<Binary>>,
    /// The stored names of the sources that have not been asked for.
    stored: HashMap<Source, Stored>,
}

impl Symbolizer {
    /// A symbolizer that finds its files by `search`. It opens none yet.
    pub fn new(search: Search) -> Self {
        Self { finder: Arc::new(Finder::new(search)), known: Mutex::default() }
    }

    /// The binary that `source` names. Its file is not looked for until the first lookup.
    pub fn binary(&self, source: Source) -> Arc<Binary> {
        let Known { binaries, stored } = &mut *self.known();
        let new = |source: &Source| {
            let binary = Binary::new(Contents::new(source.clone(), self.finder.clone()));
            if let Some(names) = stored.remove(source) {
                binary.stored.get_or_init(|| names);
            }
            Arc::new(binary)
        };
        binaries.entry(source).or_insert_with_key(new).clone()
    }

    /// Gives the very file of a program, a library, a JIT map or a jitdump, so that none is searched
    /// for. Its build id is still checked. It stays open until the first lookup, after which neither
    /// this nor [`refuse`](Self::refuse) has any effect.
    pub fn provide(&self, source: Source, file: File) {
        let stamp = file.metadata().ok().as_ref().map(Stamp::of);
        self.binary(source).contents.give(Given::File(file, stamp));
    }

    /// Says where on a [remote](Search::remote) machine the file of `source` may be, the likeliest first.
    pub fn suggest(&self, source: Source, paths: Vec<PathBuf>) {
        self.binary(source).contents.give(Given::Paths(paths));
    }

    /// Says why no file may be used for `source`. A reader of the [saved names](Self::save_names) may
    /// still use one that has its build id.
    pub fn refuse(&self, source: Source, kind: ProblemKind, cause: &str) {
        self.binary(source).contents.give(Given::Refusal(kind, cause.to_owned()));
    }

    /// Looks up these positions in each binary's files, and encodes all that is found, with each
    /// one's problem and a jitdump's loads. Every later version can [load](Self::load_names) it.
    pub fn save_names(&self, wanted: &[(Arc<Binary>, Vec<u64>)]) -> Vec<u8> {
        let mut merged = BTreeMap::new();
        for (binary, positions) in wanted {
            let entry = merged.entry(binary.serial_number());
            entry.or_insert((&binary.contents, BTreeSet::new())).1.extend(positions);
        }
        stored::save(&merged.into_values().collect::<Vec<_>>())
    }

    /// Has the binaries answer from saved names, also those that were handed out before. A source
    /// keeps the first names that it is given.
    pub fn load_names(&self, bytes: &[u8]) -> Result<(), Problem> {
        let Known { binaries, stored } = &mut *self.known();
        for (source, names) in stored::load(bytes)? {
            match binaries.get(&source) {
                Some(binary) => binary.stored.get_or_init(|| names),
                None => stored.entry(source).or_insert(names),
            };
        }
        Ok(())
    }

    /// What was wrong with the binaries that have been looked at, the gravest first.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems: Vec<_> =
            self.known().binaries.values().filter_map(|it| it.problem()).collect();
        problems.extend(self.finder.search.debuginfod.as_ref().and_then(Debuginfod::problem));
        problems.sort_by(|a, b| (a.kind(), a.file()).cmp(&(b.kind(), b.file())));
        problems.dedup();
        problems
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
