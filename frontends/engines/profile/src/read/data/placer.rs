//! Placing call chains in their processes' mappings, each distinct frame once.

use hashbrown::HashMap;
use pmuscope_perf_data::{Dialect, Metadata, Mode};
use pmuscope_symbols::{Architecture, Ending, Unwinder};

use super::chain::{Address, ChainId, Chains, End, Role, user_frames, with_user_frames};
use super::dso::{Dso, DsoId, Dsos, Kind};
use super::machine::Machine;
use super::space::Space;
use super::timeline::{Trace, UnplacedSample, UserStack, UserState};
use crate::model::{Id, Link, Pool, StackId, Trie, ids};

ids!(LocationId);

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

/// What a chain came to.
#[derive(Clone, Copy, Default)]
struct Placed {
    /// The generations of the kernel's and the process's mappings, and the epoch, that it holds for.
    when: [u32; 3],
    /// `None` if the chain's innermost word is no frame.
    stack: Option<StackId>,
    end: Option<End>,
}

#[derive(Default)]
pub(super) struct Placer {
    pub(super) chains: Chains,
    pub(super) locations: Pool<LocationId, Location>,
    pub(super) stacks: Trie<StackId, LocationId>,
    /// The user's part of each chain that was unwound, by its sample's number, if a recorder wants them.
    pub(super) unwound: Option<HashMap<u64, Vec<u64>>>,
    /// By chain, what it last came to.
    placed: Vec<Option<Placed>>,
    unplaced: Vec<ChainId>,
    labels: HashMap<String, LocationId>,
    unwinder: Option<Unwinder>,
    user_frames: Vec<u64>,
}

impl Placer {
    pub(super) fn stack(
        &mut self,
        time_ns: u64,
        sample: &UnplacedSample,
        machine: &Machine,
        metadata: &Metadata,
    ) -> Option<StackId> {
        let space = machine.space(sample.place.pid);
        let chain = match &sample.trace {
            Trace::Chain(chain) => *chain,
            Trace::Registers(user) => {
                self.unwind(user, space, machine, metadata);
                if let Some(unwound) = &mut self.unwound {
                    unwound.insert(user.number, self.user_frames.clone());
                }
                let words =
                    with_user_frames(user.chain.iter().copied(), self.user_frames.drain(..));
                self.chains.add(user.ip, user.mode, words, metadata.dialect)
            }
        };
        let has_jitdump = machine.dsos.jitdumps.contains_key(&sample.place.pid.cast_unsigned());
        let epoch = if has_jitdump { (time_ns >> EPOCH_BITS).try_into().unwrap_or(0) } else { 0 };
        let when = [machine.kernel.generation, space.map_or(0, |space| space.generation), epoch];
        self.placed.resize(self.chains.all.nodes().len(), None);
        let mut outer = Placed::default();
        for chain in self.chains.all.outwards(chain) {
            match self.placed[chain.index()] {
                Some(placed) if placed.when == when => {
                    outer = placed;
                    break;
                }
                _ => self.unplaced.push(chain),
            }
        }
        while let Some(chain) = self.unplaced.pop() {
            let address = self.chains.all[chain].value;
            let location = locate(address, machine, space, epoch, metadata);
            outer = match address.role {
                Role::End(end) => Placed { when, stack: None, end: Some(end) },
                _ if is_data(address, location, space, metadata.dialect) => {
                    Placed { when, stack: None, end: Some(End::Data) }
                }
                _ => {
                    let value = self.locations.add(Location { end: outer.end, ..location });
                    let link = Link { parent: outer.stack, value };
                    let stack = match self.placed[chain.index()].and_then(|earlier| earlier.stack) {
                        // The chains are distinct already, and most are placed only once.
                        None => self.stacks.push(link.parent, value),
                        Some(earlier) if self.stacks[earlier] == link => earlier,
                        Some(_) => self.stacks.child(link.parent, value),
                    };
                    Placed { when, stack: Some(stack), end: None }
                }
            };
            self.placed[chain.index()] = Some(outer);
        }
        outer.stack
    }

    /// Forgets the stacks and the chains but these, which get new ids. The locations stay.
    pub(super) fn forget_stacks<'c, 's>(
        &mut self,
        chains: impl Iterator<Item = &'c mut ChainId>,
        stacks: impl Iterator<Item = &'s mut StackId>,
    ) {
        let all = self.chains.all.only(chains);
        (self.chains, self.placed) = Default::default();
        (self.chains.all, self.stacks) = (all, self.stacks.only(stacks));
    }

    /// How many frames its chains or its stacks have.
    pub(super) fn frames(&self) -> usize {
        self.chains.all.nodes().len().max(self.stacks.nodes().len())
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

    /// Fills `user_frames` with the user's part of a sample's chain.
    fn unwind(
        &mut self,
        sample: &UserStack,
        space: Option<&Space>,
        machine: &Machine,
        metadata: &Metadata,
    ) {
        let find = |address| {
            let (dso, position) = space?.find(address)?;
            Some((&**machine.dsos.binary(dso, metadata)?, position))
        };
        let frames = &mut self.user_frames;
        match &sample.state {
            UserState::Copied(registers, bytes, stack) => {
                let unwinder = self.unwinder.get_or_insert_with(Unwinder::new);
                let end = match unwinder.unwind(registers, &bytes[stack.clone()], find, frames) {
                    Ending::Complete => End::Complete,
                    Ending::StackExhausted => End::StackExhausted,
                    _ => End::Lost,
                };
                frames.extend(end.words());
            }
            UserState::Link(link) => {
                frames.extend(user_frames(sample.chain.iter().copied()));
                let is_leaf =
                    frames.first().and_then(|&ip| find(ip)).is_some_and(|(binary, position)| {
                        binary
                            .locate(position)
                            .is_some_and(|at| binary.returns_by_link_register(at))
                    });
                let caller = Some(Architecture::Aarch64.without_signature(*link))
                    .filter(|&it| space.is_some_and(|space| space.has_code_at(it)));
                if let Some(caller) = caller.filter(|_| is_leaf) {
                    frames.insert(1, caller);
                }
            }
        }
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
