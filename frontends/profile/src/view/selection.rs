//! The samples that pass a query's filters.

use std::collections::BTreeMap;

use super::Query;
use crate::model::{FrameId, FunctionId, Id, Origin, Tally};
use crate::{Cell, Event, Key, Profile};

#[derive(Debug)]
pub(crate) struct Selection<'p> {
    pub(super) profile: &'p Profile,
    /// Those of one thread and CPU are together.
    pub(crate) stacks: Vec<Stack<'p>>,
    /// The period that percentages are of.
    pub(super) total: f64,
    pub(super) has_children: bool,
    pub(super) has_trees: bool,
    pub(super) counts_samples: bool,
    /// By frame. It is looked up for every frame of every stack, so it is kept small.
    pub(super) functions: Vec<FunctionId>,
    /// By frame: whether it may make an entry.
    pub(super) accepts: Vec<bool>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stack<'p> {
    pub(crate) tally: &'p Tally,
    /// The innermost first.
    pub(crate) frames: &'p [FrameId],
    /// The position of the innermost frame that is not inlined, which the samples count for.
    pub(super) own: usize,
}

impl<'p> Selection<'p> {
    pub(super) fn new(profile: &'p Profile, event: &'p Event, query: &Query) -> Self {
        let code = &profile.code;
        let frames = (0..code.frames.len()).map(FrameId::new);
        let mut selection = Self {
            profile,
            stacks: Vec::new(),
            total: event.period.unwrap_or_default(),
            has_children: query.children.unwrap_or(event.has_stacks),
            has_trees: event.has_stacks,
            counts_samples: event.samples.is_some(),
            functions: code.frames.values().map(|frame| frame.function).collect(),
            accepts: frames.map(|frame| accepts_frame(profile, query, frame)).collect(),
        };
        let stacks = event.tallies.iter().map(|tally| Stack::new(profile, tally, query.max_stack));
        selection.stacks = stacks.filter(|stack| selection.accepts(stack, query)).collect();
        selection.stacks.sort_by_key(|stack| (stack.tally.origin.task, stack.tally.origin.cpu));
        if query.is_relative {
            selection.total = selection.stacks.iter().map(|stack| stack.tally.period).sum();
        }
        selection
    }

    fn accepts(&self, stack: &Stack<'_>, query: &Query) -> bool {
        let mut filters = query.filters.iter().filter(|filter| filter.key.is_of_sample());
        let has = |&function| stack.frames.iter().any(|&frame| self.function(frame) == function);
        filters.all(|it| it.accepts(sample_cell(self.profile, stack.tally.origin, it.key)))
            && query.through.iter().all(has)
            && self.counted(stack).any(|(_, frame)| self.accepts[frame.index()])
    }

    /// The frames whose entries a stack counts for, with their positions.
    pub(super) fn counted(
        &self,
        stack: &Stack<'p>,
    ) -> impl DoubleEndedIterator<Item = (usize, FrameId)> + use<'p> {
        let range =
            if self.has_children { 0..stack.frames.len() } else { stack.own..stack.own + 1 };
        range.clone().zip(stack.frames[range].iter().copied())
    }

    pub(super) fn function(&self, frame: FrameId) -> FunctionId {
        self.functions[frame.index()]
    }

    pub(super) fn addresses(&self, function: FunctionId) -> Vec<(u64, f64, f64)> {
        let mut addresses = BTreeMap::new();
        for (number, stack) in self.stacks.iter().enumerate() {
            let frames = stack.frames.iter().enumerate();
            for (position, &frame) in frames.filter(|&(_, &it)| self.function(it) == function) {
                let address = self.profile.code.frames[frame].address;
                let (own, calls, last) = addresses.entry(address).or_insert((0.0, 0.0, None));
                if position <= stack.own {
                    *own += stack.tally.period;
                } else if last.replace(number) != Some(number) {
                    *calls += stack.tally.period;
                }
            }
        }
        addresses.into_iter().map(|(address, (own, calls, _))| (address, own, calls)).collect()
    }
}

impl<'p> Stack<'p> {
    fn new(profile: &'p Profile, tally: &'p Tally, max_stack: Option<usize>) -> Self {
        let frames = &profile.stacks[tally.origin.stack.index()];
        let is_real = |&frame: &FrameId| !profile.code.function_at(frame).is_inlined();
        let own = frames.iter().position(is_real).unwrap_or_default();
        let length =
            max_stack.map_or(frames.len(), |most| frames.len().min(own.saturating_add(most)));
        Self { tally, frames: &frames[..length], own }
    }
}

fn accepts_frame(profile: &Profile, query: &Query, frame: FrameId) -> bool {
    query.filters.iter().filter(|filter| !filter.key.is_of_sample()).all(|filter| {
        let path = profile.code.function_at(frame).path().filter(|_| filter.key == Key::Dso);
        filter.accepts(frame_cell(profile, frame, filter.key))
            || path.is_some_and(|path| filter.accepts(Cell::Text(path)))
    })
}

/// For the keys of a sample. Others are unknown.
pub(super) fn sample_cell(profile: &Profile, origin: Origin, key: Key) -> Cell<'_> {
    let task = profile.tasks[origin.task.index()];
    match key {
        Key::Comm => task.comm.map(|comm| Cell::Text(&profile.code.names[comm])),
        Key::Pid => task.pid.map(|pid| Cell::Number(pid.into())),
        Key::Tid => task.tid.map(|tid| Cell::Number(tid.into())),
        Key::Cpu => origin.cpu.map(|cpu| Cell::Number(cpu.into())),
        _ => None,
    }
    .unwrap_or(Cell::Unknown)
}

/// For the keys of a frame. Others are unknown.
pub(super) fn frame_cell(profile: &Profile, frame: FrameId, key: Key) -> Cell<'_> {
    let function = profile.code.function_at(frame);
    match key {
        Key::Dso => function.library().map_or(Cell::Unknown, Cell::Text),
        Key::Symbol => Cell::Text(function.name()),
        Key::Address => Cell::Address(profile.code.frames[frame].address),
        _ => Cell::Unknown,
    }
}
