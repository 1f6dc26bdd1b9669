//! What the words of a call chain say.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap};
use pmuscope_perf_data::layout::USER_CONTEXT;
use pmuscope_perf_data::{Dialect, Mode, words};

use crate::model::{Trie, ids};

ids!(ChainId);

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

#[derive(Debug, Default)]
pub(super) struct Chains {
    pub(super) all: Trie<ChainId, Address>,
    /// The callers of the one being added, the innermost first.
    callers: Vec<Address>,
    /// The callers that have been seen, by 128 bits of hash. One look-up then stands for dozens, and
    /// with keys that change at each run no two will collide.
    seen: HashMap<[u64; 2], Option<ChainId>>,
    hashers: [DefaultHashBuilder; 2],
}

impl Chains {
    /// As [`add`](Self::add), for a chain as the kernel wrote it.
    pub(super) fn add_recorded(
        &mut self,
        ip: u64,
        mode: Mode,
        chain: &[u8],
        dialect: Dialect,
    ) -> ChainId {
        let context = if mode == Mode::Kernel { KERNEL_CONTEXT } else { USER_CONTEXT };
        let Some((_, callers)) =
            chain.split_at_checked(16).filter(|(start, _)| words(start).eq([context, ip]))
        else {
            return self.add(ip, mode, words(chain), dialect);
        };
        let hash = self.hashers.each_ref().map(|hasher| hasher.hash_one((mode, callers)));
        if let Some(&caller) = self.seen.get(&hash) {
            return self.all.child(caller, Address { value: ip, mode, role: Role::Sampled });
        }
        let chain = self.add(ip, mode, words(chain), dialect);
        self.seen.insert(hash, self.all[chain].parent);
        chain
    }

    /// A stack starts at the sample's own address, which may be more precise than the chain's first.
    pub(super) fn add(
        &mut self,
        ip: u64,
        own_mode: Mode,
        words: impl Iterator<Item = u64>,
        dialect: Dialect,
    ) -> ChainId {
        let (mut mode, mut role) = (own_mode, Role::Exact);
        let mut contexts_at_end = 0_usize;
        self.callers.clear();
        for value in words {
            let is_after_user_frame = self.callers.last().is_some_and(|it| it.mode == Mode::User);
            contexts_at_end =
                if value == USER_CONTEXT && is_after_user_frame { contexts_at_end + 1 } else { 0 };
            match value {
                ..FIRST_CONTEXT => {
                    self.callers.push(Address { value, mode, role });
                    role = if dialect == Dialect::Simpleperf { Role::Exact } else { Role::Return };
                }
                DEFERRED_CONTEXT => break,
                KERNEL_CONTEXT => (mode, role) = (Mode::Kernel, Role::Exact),
                USER_CONTEXT => (mode, role) = (Mode::User, Role::Exact),
                _ => (mode, role) = (Mode::Other, Role::Exact),
            }
        }
        if let Some(&end) = RECORDED_ENDS.get(contexts_at_end.wrapping_sub(1)) {
            self.callers.push(Address { value: 0, mode: Mode::Other, role: Role::End(end) });
        }
        let is_own = |first: &Address| {
            if dialect == Dialect::Simpleperf { first.value == ip } else { first.mode == own_mode }
        };
        let callers = &self.callers[usize::from(self.callers.first().is_some_and(is_own))..];
        let caller = self.all.intern(callers.iter().rev().copied());
        self.all.child(caller, Address { value: ip, mode: own_mode, role: Role::Sampled })
    }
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
