//! Unwinding the samples' copies of their stacks, on all cores.

use std::iter;

use pmuscope_perf_data::Metadata;
use pmuscope_symbols::{Architecture, Ending, Unwinder};
use rayon::prelude::*;

use super::chain::{End, user_frames};
use super::machine::Machine;
use super::timeline::{Record, UserStack, UserState};

/// Fewer stacks than this are not worth waking a thread for.
const SMALLEST_SHARE: usize = 16;

/// An unwinder for each thread, since each keeps the rules that it has worked out.
pub(super) struct Unwinders {
    threads: usize,
    all: Vec<Unwinder>,
}

impl Unwinders {
    pub(super) fn new(threads: usize) -> Self {
        Self { threads, all: Vec::new() }
    }

    /// Unwinds the stacks among records during which the mappings do not change.
    pub(super) fn unwind(
        &mut self,
        records: &mut [(u64, Record)],
        machine: &Machine,
        metadata: &Metadata,
    ) {
        let stacks = records.iter_mut().filter_map(|(_, record)| match record {
            Record::UserStack(stack) => Some(&mut **stack),
            _ => None,
        });
        let mut stacks: Vec<_> = stacks.collect();
        let share = stacks.len().div_ceil(self.threads).max(SMALLEST_SHARE);
        self.all.resize_with(self.all.len().max(stacks.len().div_ceil(share)), Unwinder::new);
        let work = |(stacks, unwinder): &mut (&mut [&mut UserStack], &mut Unwinder)| {
            stacks.iter_mut().for_each(|stack| unwind(stack, unwinder, machine, metadata));
        };
        match &mut stacks.chunks_mut(share).zip(&mut self.all).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => work(only),
            shares => shares.par_iter_mut().for_each(work),
        }
    }
}

fn unwind(sample: &mut UserStack, unwinder: &mut Unwinder, machine: &Machine, metadata: &Metadata) {
    let (space, frames) = (machine.space(sample.pid), &mut sample.frames);
    let find = |address| {
        let (dso, position) = space?.find(address)?;
        Some((&**machine.dsos.binary(dso, metadata)?, position))
    };
    match &sample.state {
        UserState::Copied(registers, bytes, stack) => {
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
                    binary.locate(position).is_some_and(|at| binary.returns_by_link_register(at))
                });
            let widest = Architecture::Aarch64.without_signature(*link);
            let caller = iter::once(widest)
                .chain(Architecture::Aarch64.in_smaller_spaces(widest))
                .find(|&it| space.is_some_and(|space| space.has_code_at(it)));
            if let Some(caller) = caller.filter(|_| is_leaf) {
                frames.insert(1, caller);
            }
        }
    }
}
