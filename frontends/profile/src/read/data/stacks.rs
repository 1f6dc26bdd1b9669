//! Turning call chains into stacks of places in files, each distinct one once.

use hashbrown::HashMap;
use pmuscope_symbols::Unwinder;

use super::Metadata;
use super::bytes::words;
use super::dso::DsoId;
use super::machine::Machine;
use super::sample::Mode;
use super::space::Space;
use super::timeline::{ChainId, Hit, Trace};
use crate::model::{Pool, StackId, ids};

ids!(LocationId);

// A word of a call chain from here on is no address, and says whose the next ones are.
const FIRST_CONTEXT: u64 = 4095_u64.wrapping_neg();
const KERNEL_CONTEXT: u64 = 128_u64.wrapping_neg();
pub(super) const USER_CONTEXT: u64 = 512_u64.wrapping_neg();
/// What follows is a number for user frames that come in a later record.
const DEFERRED_CONTEXT: u64 = 640_u64.wrapping_neg();

/// Programs that generate code change their mappings all the time, and leave useless answers behind.
const MOST_REMEMBERED: usize = 1 << 20;

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(super) struct Location {
    pub(super) dso: Option<DsoId>,
    pub(super) position: u64,
    pub(super) mode: Mode,
    /// Whether it is just after a call, and so perhaps after the end of the function that made it.
    pub(super) is_return: bool,
}

#[derive(Default)]
pub(super) struct Stacks {
    chains: Pool<ChainId, Box<[u8]>>,
    pub(super) all: Pool<StackId, Box<[LocationId]>>,
    pub(super) places: Places,
    /// By the generation of the process's mappings.
    known: HashMap<(u64, Trace), StackId>,
    kernel_generation: u64,
    unwinder: Option<Unwinder>,
    unwound: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Places {
    pub(super) locations: Pool<LocationId, Location>,
    /// By generation and address, with the mode and whether it is a return packed beside the first.
    known: HashMap<(u64, u64), (LocationId, bool)>,
    stack: Vec<LocationId>,
}

impl Stacks {
    pub(super) fn intern(&mut self, chain: &[u8]) -> ChainId {
        self.chains.intern(chain)
    }

    /// Frees what only reading needs.
    pub(super) fn forget_chains(&mut self) {
        (self.chains, self.known, self.places.known) = Default::default();
    }

    pub(super) fn of(&mut self, hit: &Hit, machine: &Machine, metadata: &Metadata) -> StackId {
        if self.kernel_generation != machine.kernel.generation || self.known.len() > MOST_REMEMBERED
        {
            self.kernel_generation = machine.kernel.generation;
            self.known.clear();
        }
        let space = machine.space(hit.pid);
        let spaces = Spaces { kernel: &machine.kernel, user: space };
        let chain = || words(hit.trace.chain.map_or(&[], |chain| &self.chains[chain]));
        let Some(user_stack) = &hit.user_stack else {
            let key = (space.map_or(0, |space| space.generation), hit.trace);
            return *self.known.entry(key).or_insert_with(|| {
                self.all.intern(self.places.stack(
                    hit.trace,
                    chain(),
                    spaces,
                    metadata.is_simpleperf,
                ))
            });
        };
        let find = |address| {
            let (dso, position) = space?.find(address)?;
            Some((machine.dsos.binary(dso, metadata)?, position))
        };
        self.unwound.clear();
        let unwinder = self.unwinder.get_or_insert_with(Unwinder::new);
        unwinder.unwind(&user_stack.registers, &user_stack.memory, find, &mut self.unwound);
        let chain =
            before_user_frames(chain()).chain([USER_CONTEXT]).chain(self.unwound.iter().copied());
        self.all.intern(self.places.stack(hit.trace, chain, spaces, metadata.is_simpleperf))
    }
}

pub(super) fn before_user_frames(chain: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    chain.take_while(|&word| word != USER_CONTEXT)
}

#[derive(Clone, Copy)]
struct Spaces<'m> {
    kernel: &'m Space,
    user: Option<&'m Space>,
}

impl Places {
    /// A stack starts at the sample's own address, which may be more precise than the chain's first.
    /// simpleperf has adjusted its return addresses, and ends a stack where the mappings do.
    fn stack(
        &mut self,
        trace: Trace,
        chain: impl Iterator<Item = u64>,
        spaces: Spaces<'_>,
        is_simpleperf: bool,
    ) -> &[LocationId] {
        if self.known.len() > MOST_REMEMBERED {
            self.known.clear();
        }
        let (innermost, _) = self.locate(trace.ip, trace.mode, false, spaces);
        self.stack.clear();
        self.stack.push(innermost);
        let (mut mode, mut is_first, mut is_return) = (trace.mode, true, false);
        for word in chain.take_while(|&word| word != DEFERRED_CONTEXT) {
            if word >= FIRST_CONTEXT {
                (mode, is_return) = (context(word), false);
                continue;
            }
            let is_own = if is_simpleperf { word == trace.ip } else { mode == trace.mode };
            if !(is_first && is_own) {
                let (location, is_mapped) = self.locate(word, mode, is_return, spaces);
                if is_simpleperf && !is_mapped {
                    break;
                }
                self.stack.push(location);
            }
            (is_first, is_return) = (false, !is_simpleperf);
        }
        &self.stack
    }

    /// Also returns whether anything is mapped there.
    fn locate(
        &mut self,
        address: u64,
        mode: Mode,
        is_return: bool,
        spaces: Spaces<'_>,
    ) -> (LocationId, bool) {
        let space = match mode {
            Mode::Kernel => Some(spaces.kernel),
            Mode::User => spaces.user,
            Mode::Other => None,
        };
        let generation = space.map_or(0, |space| space.generation);
        let key = (generation << 3 | (mode as u64) << 1 | u64::from(is_return), address);
        *self.known.entry(key).or_insert_with(|| {
            let found = space.and_then(|space| space.find(address));
            let (dso, position) =
                found.map_or((None, address), |(dso, position)| (Some(dso), position));
            (self.locations.add(Location { dso, position, mode, is_return }), found.is_some())
        })
    }
}

fn context(word: u64) -> Mode {
    match word {
        KERNEL_CONTEXT => Mode::Kernel,
        USER_CONTEXT => Mode::User,
        _ => Mode::Other,
    }
}
