//! What the words of a call chain say.

use std::hash::BuildHasher;
use std::mem;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashMap};
use pmuscope_perf_data::layout::USER_CONTEXT;
use pmuscope_perf_data::{Dialect, Mode, words};

use crate::model::{Id, Link, Trie, ids};

ids!(ChainId);

pub(super) type ChainLink = Link<ChainId, Address>;

// A word from here on is no address, and says whose the next ones are.
const FIRST_CONTEXT: u64 = 4095_u64.wrapping_neg();
const KERNEL_CONTEXT: u64 = 128_u64.wrapping_neg();
/// What follows is a number for user frames that come in a later record.
const DEFERRED_CONTEXT: u64 = 640_u64.wrapping_neg();

/// A frame, before it is placed in an address space.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
// With its parent it then takes 16 bytes, and not 24.
#[repr(Rust, packed(4))]
pub(super) struct Address {
    pub(super) value: u64,
    pub(super) mode: Mode,
    pub(super) role: Role,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(super) enum Role {
    Sampled,
    /// Where user code was when it entered the kernel, or an address that simpleperf has adjusted.
    Exact,
    /// Just after a call, and so perhaps after the end of the function that made it.
    Return,
    /// No frame, but how the unwinding of the frames inside it ended.
    End(End),
}

impl Role {
    fn number(self) -> u64 {
        match self {
            Self::Sampled => 0,
            Self::Exact => 1,
            Self::Return => 2,
            Self::End(end) => 3 + end as u64,
        }
    }
}

/// What is known of why a stack ends where it does.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(super) enum End {
    /// Unwinding reached the outermost frame.
    Complete,
    /// The stack is deeper than the sample's copy of it.
    StackExhausted,
    /// No rule led on to a caller.
    Lost,
    /// The next word of the chain is not an address of code, and was left out with all beyond it.
    Data,
    /// There is no stack: a wait was seen without its place.
    Unseen,
}

/// The ends that a recorded chain can state, by one, two or three contexts after its last frame.
/// perf takes those for empty lists of frames.
const RECORDED_ENDS: [End; 3] = [End::Complete, End::StackExhausted, End::Lost];

impl End {
    /// The words that say so at the end of a chain.
    pub(super) fn words(self) -> impl Iterator<Item = u64> {
        let count = RECORDED_ENDS.iter().position(|&end| end == self).map_or(0, |at| at + 1);
        std::iter::repeat_n(USER_CONTEXT, count)
    }
}

/// 96 bits of hash. With keys that change at each run, no two chains will have the same.
type Digest = [u32; 3];
pub(super) type Hashers = [DefaultHashBuilder; 2];

/// One depth in so many has all its nodes in the table, which bounds a search.
const DEPTHS_APART: usize = 8;

/// So many chains are looked for at once.
const LOOKED_UP: usize = 128;

/// The chains of a batch's samples, as they were recorded.
#[derive(Debug, Default)]
pub(super) struct RecordedChains {
    chains: Vec<Recorded>,
    bytes: Vec<u8>,
}

#[derive(Debug)]
struct Recorded {
    /// That of its sample in the batch.
    position: usize,
    ip: u64,
    mode: Mode,
    /// The hashes of all that its callers depend on.
    callers: [u64; 2],
    bytes: Range<usize>,
}

impl Recorded {
    fn digest(&self) -> Digest {
        digest([self.callers[0].wrapping_add(self.ip), self.callers[1]])
    }
}

impl RecordedChains {
    /// Adds the chain of the sample at `position`. A recording's must all have the same `hashers`.
    pub(super) fn add(
        &mut self,
        position: usize,
        ip: u64,
        mode: Mode,
        chain: &[u8],
        hashers: &Hashers,
    ) {
        let context = if mode == Mode::Kernel { KERNEL_CONTEXT } else { USER_CONTEXT };
        let (own, callers) = match chain.split_at_checked(16) {
            Some((start, callers)) if mode != Mode::Other && words(start).eq([context, ip]) => {
                (None, callers)
            }
            _ => (Some(ip).filter(|_| !chain.is_empty()), chain),
        };
        let hash = |hasher: &DefaultHashBuilder| hasher.hash_one((mode as u8, own, callers));
        let (callers, start) = ([hash(&hashers[0]), hash(&hashers[1])], self.bytes.len());
        self.bytes.extend_from_slice(chain);
        self.chains.push(Recorded { position, ip, mode, callers, bytes: start..self.bytes.len() });
    }
}

/// Call chains that share their outer frames.
///
/// Its tables fit no cache, so a chain is looked up whole, and not a frame at a time.
#[derive(Debug, Default)]
pub(super) struct Chains {
    all: Trie<ChainId, Address>,
    /// How many of the nodes [`Chains::take_new`] has given.
    taken: usize,
    /// Some nodes by the frames that lead to them. Any other caller is directly after its own.
    by_frames: HashMap<Digest, ChainId>,
    /// The recorded chains by their bytes, and their callers likewise.
    by_bytes: HashMap<Digest, ChainId>,
    callers_by_bytes: HashMap<Digest, Option<ChainId>>,
    hashers: Hashers,
    /// The frames of the one being added, the innermost first, and the digest of each with its callers.
    frames: Vec<Address>,
    digests: Vec<Digest>,
}

impl Chains {
    /// How many frames they have.
    pub(super) fn len(&self) -> usize {
        self.all.nodes().len()
    }

    /// The nodes that have been added since the last call.
    pub(super) fn take_new(&mut self) -> &[ChainLink] {
        let first = mem::replace(&mut self.taken, self.all.nodes().len());
        &self.all.nodes()[first..]
    }

    /// Forgets all but these, which get new ids.
    pub(super) fn keep<'k>(&mut self, kept: impl Iterator<Item = &'k mut ChainId>) {
        let old = mem::take(&mut self.all);
        self.taken = 0;
        self.by_frames.clear();
        self.by_bytes.clear();
        self.callers_by_bytes.clear();
        for chain in kept {
            self.frames.clear();
            self.frames.extend(old.values(*chain));
            *chain = self.intern(0).unwrap_or(*chain);
        }
    }

    /// Takes the chains out of `recorded`, and gives `found` the position and the id of each.
    pub(super) fn add_recorded(
        &mut self,
        recorded: &mut RecordedChains,
        dialect: Dialect,
        mut found: impl FnMut(usize, ChainId),
    ) {
        let mut new = Vec::with_capacity(LOOKED_UP);
        for chains in recorded.chains.chunks(LOOKED_UP) {
            // In loops that do nothing else, the processor waits for many entries at once.
            for chain in chains {
                match self.by_bytes.get(&chain.digest()) {
                    Some(&id) => found(chain.position, id),
                    None => new.push((chain, None)),
                }
            }
            for (chain, caller) in &mut new {
                *caller = self.callers_by_bytes.get(&digest(chain.callers)).copied();
            }
            for (chain @ &Recorded { ip, mode, .. }, caller) in new.drain(..) {
                let caller = caller.unwrap_or_else(|| {
                    self.read(ip, mode, words(&recorded.bytes[chain.bytes.clone()]), dialect);
                    let caller = self.intern(1);
                    self.callers_by_bytes.insert(digest(chain.callers), caller);
                    caller
                });
                let add =
                    || self.all.push(caller, Address { value: ip, mode, role: Role::Sampled });
                found(chain.position, *self.by_bytes.entry(chain.digest()).or_insert_with(add));
            }
        }
        recorded.chains.clear();
        recorded.bytes.clear();
    }

    /// The node of `frames` without so many of the innermost, unless that leaves none.
    fn intern(&mut self, skipped: usize) -> Option<ChainId> {
        let (frames, mut hashes) = (&self.frames[skipped..], [0; 2]);
        self.digests.clear();
        self.digests.extend(frames.iter().rev().map(|&Address { value, mode, role }| {
            let kind = (u64::from(mode as u8) << 8 | role.number()) << 48;
            let mixed = |before: u64| u128::from(before ^ kind) << 64 | u128::from(value);
            let [first, second] = &self.hashers;
            hashes = [first.hash_one(mixed(hashes[0])), second.hash_one(mixed(hashes[1]))];
            digest(hashes)
        }));
        let mut outwards = self.digests.iter().enumerate().rev();
        let known = outwards.find_map(|(depth, it)| Some((depth + 1, *self.by_frames.get(it)?)));
        let new = frames.iter().rev().enumerate().skip(known.map_or(0, |it| it.0));
        new.fold(known.map(|it| it.1), |caller, (depth, &frame)| {
            self.all.adjacent_child(caller, frame).or_else(|| {
                let node = self.all.push(caller, frame);
                if depth % DEPTHS_APART == 0
                    || caller.is_some_and(|it| it.index() + 1 < node.index())
                {
                    self.by_frames.insert(self.digests[depth], node);
                }
                Some(node)
            })
        })
    }

    /// Fills `frames` from a chain's words. The first is the sample's own address, which
    /// may be more precise than the chain's.
    fn read(
        &mut self,
        ip: u64,
        own_mode: Mode,
        words: impl Iterator<Item = u64>,
        dialect: Dialect,
    ) {
        let (mut mode, mut role) = (own_mode, Role::Exact);
        let mut contexts_at_end = 0_usize;
        self.frames.clear();
        for value in words {
            let contexts = mem::take(&mut contexts_at_end);
            match value {
                ..FIRST_CONTEXT => {
                    self.frames.push(Address { value, mode, role });
                    role = if dialect == Dialect::Simpleperf { Role::Exact } else { Role::Return };
                }
                DEFERRED_CONTEXT => break,
                KERNEL_CONTEXT => (mode, role) = (Mode::Kernel, Role::Exact),
                USER_CONTEXT => {
                    if self.frames.last().is_some_and(|it| it.mode == Mode::User) {
                        contexts_at_end = contexts + 1;
                    }
                    (mode, role) = (Mode::User, Role::Exact);
                }
                _ => (mode, role) = (Mode::Other, Role::Exact),
            }
        }
        if let Some(&end) = RECORDED_ENDS.get(contexts_at_end.wrapping_sub(1)) {
            self.frames.push(Address { value: 0, mode: Mode::Other, role: Role::End(end) });
        }
        let sampled = Address { value: ip, mode: own_mode, role: Role::Sampled };
        let is_own = |first: &Address| {
            if dialect == Dialect::Simpleperf { first.value == ip } else { first.mode == own_mode }
        };
        if !self.frames.first().is_some_and(is_own) {
            self.frames.insert(0, sampled);
        }
        self.frames[0] = sampled;
    }

    /// Adds a chain that was not recorded as it is.
    pub(super) fn add(
        &mut self,
        ip: u64,
        mode: Mode,
        words: impl Iterator<Item = u64>,
        dialect: Dialect,
    ) -> Option<ChainId> {
        self.read(ip, mode, words, dialect);
        self.intern(0)
    }
}

#[expect(clippy::cast_possible_truncation, reason = "any bits of a hash will do")]
fn digest([whole, half]: [u64; 2]) -> Digest {
    [whole as u32, (whole >> 32) as u32, half as u32]
}

/// The chain's kernel frames, and then these user frames in place of its own.
pub(super) fn with_user_frames(
    chain: impl Iterator<Item = u64>,
    user: impl Iterator<Item = u64>,
) -> impl Iterator<Item = u64> {
    chain.take_while(|&word| word != USER_CONTEXT).chain([USER_CONTEXT]).chain(user)
}

/// The user's part of a chain.
pub(super) fn user_frames(chain: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    chain.skip_while(|&word| word != USER_CONTEXT).skip(1)
}
