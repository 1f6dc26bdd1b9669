//! Placing call chains in their processes' mappings, each distinct frame once.

use std::hint::black_box;

use hashbrown::HashMap;
use pmuscope_perf_data::{Dialect, Metadata, Mode};

use super::chain::{Address, ChainId, ChainLink, Chains, End, Role, with_user_frames};
use super::dso::{Dso, DsoId, Dsos, Kind};
use super::machine::Machine;
use super::space::Space;
use super::timeline::{Record, UnplacedSample, UserStack};
use crate::model::{Id, Link, Pool, StackId, Trie, ids};

ids!(LocationId, MappingsId);

/// So many frames are remembered, a few megabytes, before that starts afresh.
const MOST_FRAMES_FOUND: usize = 1 << 17;

/// Runtimes reuse the addresses of generated code, so its samples are told apart by epochs of 2 to
/// this power nanoseconds, which is 34 ms.
pub(super) const EPOCH_BITS: u32 = 25;

/// A frame's place in the code.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub(super) struct Location {
    pub(super) dso: Option<DsoId>,
    pub(super) position: u64,
    /// When it ran, for the generated code of a process that has a jitdump. Otherwise 0.
    pub(super) epoch: u32,
    pub(super) is_kernel: bool,
    pub(super) is_return: bool,
    /// For the outermost frame of a stack, why there is none beyond it, if that is known.
    pub(super) end: Option<End>,
}

type Mappings = (u32, Option<u32>, u32);

/// What a chain came to.
#[derive(Clone, Copy)]
struct Placed {
    /// The mappings that it holds for.
    when: MappingsId,
    /// `None` if the chain's innermost word is no frame.
    stack: Option<StackId>,
    end: Option<End>,
}

/// The nodes of some [`Chains`], each with what it last came to.
#[derive(Default)]
struct PlacedChains(Vec<(ChainLink, Option<Placed>)>);

impl PlacedChains {
    fn extend(&mut self, links: &[ChainLink]) {
        self.0.extend(links.iter().map(|&link| (link, None)));
    }
}

#[derive(Default)]
pub(super) struct Placer {
    pub(super) locations: Pool<LocationId, Location>,
    pub(super) stacks: Trie<StackId, LocationId>,
    /// The user's part of each chain that was unwound, by its sample's number, if a recorder wants them.
    pub(super) unwound: Option<HashMap<u64, Vec<u64>>>,
    /// The chains that the decoder has found.
    recorded: PlacedChains,
    /// Those that unwinding makes here.
    own: (Chains, PlacedChains),
    /// The generations of the kernel's mappings and of a process's, with an epoch, and the last of them.
    mappings: Pool<MappingsId, Mappings>,
    last_mappings: Option<(Mappings, MappingsId)>,
    /// What a frame, and the end beyond it, came to in some mappings. `None` if it is no code.
    found: HashMap<(Address, Option<End>, MappingsId), Option<LocationId>>,
    unplaced: Vec<ChainId>,
    labels: HashMap<String, LocationId>,
}

impl Placer {
    /// Takes the nodes that the decoder's chains have gained.
    pub(super) fn add_chains(&mut self, links: &[ChainLink]) {
        self.recorded.extend(links);
    }

    /// The address that a chain starts at.
    pub(super) fn ip(&self, chain: ChainId) -> u64 {
        self.recorded.0[chain.index()].0.value.value
    }

    /// Brings the chains of some records into the cache. The processor waits for them all at once
    /// here, and would wait for each in turn as they are replayed.
    pub(super) fn prefetch(&self, records: &[(u64, Record)]) {
        for (_, record) in records {
            if let Record::Sample(UnplacedSample { chain: Some(chain), .. }) = record {
                black_box(self.recorded.0[chain.index()]);
            }
        }
    }

    /// The stack of a sample, which has a chain or else a `user` stack that is unwound.
    pub(super) fn stack(
        &mut self,
        time_ns: u64,
        sample: &UnplacedSample,
        user: Option<&UserStack>,
        machine: &Machine,
        metadata: &Metadata,
    ) -> Option<StackId> {
        let space = machine.space(sample.place.pid);
        let (chain, PlacedChains(chains)) = match user {
            None => (sample.chain?, &mut self.recorded),
            Some(user) => {
                if let Some(unwound) = &mut self.unwound {
                    unwound.insert(user.number, user.frames.clone());
                }
                let words =
                    with_user_frames(user.chain.iter().copied(), user.frames.iter().copied());
                let (chains, placed) = &mut self.own;
                let chain = chains.add(user.ip, user.mode, words, metadata.dialect)?;
                placed.extend(chains.take_new());
                (chain, placed)
            }
        };
        let has_jitdump = machine.dsos.jitdumps.contains_key(&sample.place.pid.cast_unsigned());
        let epoch = if has_jitdump { (time_ns >> EPOCH_BITS).try_into().unwrap_or(0) } else { 0 };
        let mappings = (machine.kernel.generation, space.map(|space| space.generation), epoch);
        let when = match self.last_mappings {
            Some((last, id)) if last == mappings => id,
            _ => self.last_mappings.insert((mappings, self.mappings.add(mappings))).1,
        };
        let (mut outer, mut next) = (Placed { when, stack: None, end: None }, Some(chain));
        while let Some(chain) = next {
            (outer, next) = match chains[chain.index()] {
                (_, Some(placed)) if placed.when == when => (placed, None),
                (link, _) => {
                    self.unplaced.push(chain);
                    (outer, link.parent)
                }
            };
        }
        while let Some(chain) = self.unplaced.pop() {
            let (Link { value: address, .. }, earlier) = chains[chain.index()];
            let find = || {
                let location = locate(address, machine, space, epoch, metadata);
                (!is_data(address, location, space, metadata.dialect))
                    .then(|| self.locations.add(Location { end: outer.end, ..location }))
            };
            let found = match address.role {
                Role::End(end) => Err(end),
                _ => self
                    .found
                    .entry((address, outer.end, when))
                    .or_insert_with(find)
                    .ok_or(End::Data),
            };
            outer = match found {
                Err(end) => Placed { when, stack: None, end: Some(end) },
                Ok(value) => {
                    let link = Link { parent: outer.stack, value };
                    let stack = match earlier.and_then(|earlier| earlier.stack) {
                        // The chains are distinct already, and most are placed only once.
                        None => self.stacks.push(link.parent, value),
                        Some(earlier) if self.stacks[earlier] == link => earlier,
                        Some(_) => self.stacks.child(link.parent, value),
                    };
                    Placed { when, stack: Some(stack), end: None }
                }
            };
            chains[chain.index()].1 = Some(outer);
        }
        if self.found.len() > MOST_FRAMES_FOUND {
            self.found.clear();
        }
        outer.stack
    }

    /// Forgets the decoder's chains.
    pub(super) fn forget_chains(&mut self) {
        self.recorded.0.clear();
    }

    /// Forgets the stacks but these, which get new ids. The locations stay.
    pub(super) fn forget_stacks<'s>(&mut self, kept: impl Iterator<Item = &'s mut StackId>) {
        self.recorded.0.iter_mut().for_each(|(_, placed)| *placed = None);
        (self.own, self.stacks) = (Default::default(), self.stacks.only(kept));
    }

    /// How many frames the decoder's chains have.
    pub(super) fn recorded_frames(&self) -> usize {
        self.recorded.0.len()
    }

    /// How many frames it has made, of chains or of stacks.
    pub(super) fn frames(&self) -> usize {
        self.own.0.len().max(self.stacks.nodes().len())
    }

    /// Adds a frame that is no code: within the innermost of `stack`, or else as a stack that ends so.
    pub(super) fn label(
        &mut self,
        stack: Option<StackId>,
        text: &str,
        end: Option<End>,
        dsos: &mut Dsos,
    ) -> StackId {
        let location = *self.labels.entry_ref(text).or_insert_with(|| {
            let dso = Some(dsos.add(Dso::named(text.into(), Kind::Label)));
            self.locations.add(Location { dso, end, ..Location::default() })
        });
        self.stacks.child(stack, location)
    }

    /// The stack `at_switch`, with `user` in place of its user side if that reaches further.
    pub(super) fn with_longer_user_side(&mut self, at_switch: StackId, user: StackId) -> StackId {
        let (kernel, own): (Vec<_>, Vec<_>) =
            self.stacks.values(at_switch).partition(|&it| self.locations[it].is_kernel);
        if own.len() >= self.stacks.values(user).count() {
            return at_switch;
        }
        kernel.into_iter().rev().fold(user, |caller, it| self.stacks.child(Some(caller), it))
    }
}

/// Whether a word of a chain cannot be a caller, as when code with no frame pointer had data in that register.
fn is_data(address: Address, location: Location, space: Option<&Space>, dialect: Dialect) -> bool {
    match (dialect, address.role) {
        (_, Role::Sampled) => false,
        // simpleperf ends a stack at the first caller that is outside the mappings.
        (Dialect::Simpleperf, _) => location.dso.is_none(),
        (Dialect::Perf, role) => {
            let is_user_caller = address.mode == Mode::User && role == Role::Return;
            is_user_caller && space.is_some_and(|it| !it.has_code_at(address.value.wrapping_sub(1)))
        }
    }
}

fn locate(
    address: Address,
    machine: &Machine,
    user: Option<&Space>,
    epoch: u32,
    metadata: &Metadata,
) -> Location {
    let found = match address.mode {
        // BPF programs from before the recording are in no mapping. Our recorder finds their names
        // among the kernel's.
        Mode::Kernel => machine.kernel.find(address.value).or_else(|| {
            Some((machine.kernel_image.filter(|_| metadata.started.is_some())?, address.value))
        }),
        Mode::User => user.and_then(|space| space.find(address.value)),
        Mode::Other => None,
    };
    let is_generated =
        |&(dso, _): &(DsoId, u64)| matches!(machine.dsos.all[dso].kind, Kind::Jit { .. });
    Location {
        dso: found.map(|(dso, _)| dso),
        position: found.map_or(address.value, |(_, position)| position),
        epoch: if epoch != 0 && found.as_ref().is_some_and(is_generated) { epoch } else { 0 },
        is_kernel: address.mode == Mode::Kernel,
        is_return: address.role == Role::Return,
        end: None,
    }
}
