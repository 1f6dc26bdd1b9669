//! Adding up samples by their sort keys.

use std::sync::OnceLock;

use hashbrown::HashMap;

use super::branch::Cursor;
use super::selection::{Stack, frame_cell, sample_cell};
use super::{Entry, Order, Selection};
use crate::model::{Frame, FrameId, Id, Pool, Tally, ids};
use crate::{Amount, Cell, Key, Profile};

ids!(ContextId, PlaceId, GroupId);

/// A group is what becomes an entry: a place in the code, in a context such as a thread.
#[derive(Debug)]
pub(super) struct Grouping<'p> {
    pub(super) selection: Selection<'p>,
    /// By frame. One that is filtered out has none.
    places: Vec<Option<PlaceId>>,
    /// By stack.
    contexts: Vec<ContextId>,
    groups: HashMap<(ContextId, PlaceId), GroupId>,
    /// By order and group: where its tree starts in each stack. Made when a tree is first asked for.
    starts: [OnceLock<Vec<Vec<Cursor>>>; 2],
}

struct Sums<'p> {
    /// The first stack and frame that fell in the group, which have its cells.
    example: (&'p Tally, FrameId),
    own: f64,
    children: f64,
    samples: u64,
    /// The last stack that was counted, since recursion must not count one twice.
    last: usize,
}

/// Saves a hash look-up for each frame, while the context stays the same.
struct Recent(Vec<Option<(ContextId, GroupId)>>);

impl Recent {
    fn get(&mut self, key: (ContextId, PlaceId), find: impl FnOnce() -> GroupId) -> GroupId {
        match &mut self.0[key.1.index()] {
            Some((context, group)) if *context == key.0 => *group,
            slot => slot.insert((key.0, find())).1,
        }
    }
}

impl<'p> Grouping<'p> {
    pub(super) fn new(selection: Selection<'p>, keys: &[Key]) -> (Self, Vec<Entry<'p>>) {
        let mut grouping = Self {
            places: places(&selection, keys),
            contexts: contexts(&selection, keys),
            groups: HashMap::new(),
            starts: Default::default(),
            selection,
        };
        let sums = grouping.add_up();
        let entry = |(group, sums)| grouping.entry(group, &sums, keys);
        let mut entries: Vec<_> = sums.into_iter().enumerate().map(entry).collect();
        entries.sort_by(Entry::order);
        (grouping, entries)
    }

    fn add_up(&mut self) -> Vec<Sums<'p>> {
        let mut all = Vec::new();
        let mut recent = Recent(vec![None; self.places.len()]);
        for (number, stack) in self.selection.stacks.iter().enumerate() {
            for (position, frame) in self.selection.counted(stack) {
                let Some(place) = self.places[frame.index()] else { continue };
                let key = (self.contexts[number], place);
                let group = recent.get(key, || {
                    *self.groups.entry(key).or_insert_with(|| {
                        all.push(Sums::new(stack, frame));
                        GroupId::new(all.len() - 1)
                    })
                });
                all[group.index()].add(number, stack, position);
            }
        }
        all
    }

    fn entry(&self, group: usize, sums: &Sums<'p>, keys: &[Key]) -> Entry<'p> {
        let Selection { profile, total, has_children, has_trees, counts_samples, .. } =
            self.selection;
        let (tally, frame) = sums.example;
        let cell = |&key: &Key| {
            if key.is_of_sample() {
                sample_cell(profile, tally.origin, key)
            } else {
                frame_cell(profile, frame, key)
            }
        };
        let function = keys.contains(&Key::Symbol).then(|| profile.code.function_at(frame));
        Entry {
            cells: keys.iter().map(cell).collect(),
            own: Amount::new(sums.own, total),
            children: if has_children {
                Amount::new(sums.children, total)
            } else {
                Amount::default()
            },
            samples: counts_samples.then_some(sums.samples),
            function,
            is_kernel: function.and_then(|it| it.owner()).map(|library| library.is_kernel),
            is_tree_skipped: false,
            has_tree: has_trees,
            source: group,
        }
    }

    pub(super) fn starts(&self, group: usize, order: Order) -> &[Cursor] {
        &self.starts[order as usize].get_or_init(|| self.find_starts(order))[group]
    }

    /// A tree starts at the group's first frame in the order in which it runs. Without children there
    /// is nothing below the group, so a tree in caller order shows the whole way down to it.
    fn find_starts(&self, order: Order) -> Vec<Vec<Cursor>> {
        let mut starts = vec![Vec::<Cursor>::new(); self.groups.len()];
        let mut recent = Recent(vec![None; self.places.len()]);
        let takes_whole_stack = order == Order::Caller && !self.selection.has_children;
        for (number, stack) in self.selection.stacks.iter().enumerate() {
            for (position, frame) in self.selection.counted(stack) {
                let Some(place) = self.places[frame.index()] else { continue };
                let key = (self.contexts[number], place);
                let cursors = &mut starts[recent.get(key, || self.groups[&key]).index()];
                let position = if takes_whole_stack { stack.frames.len() - 1 } else { position };
                let cursor = Cursor::new(number, position);
                match cursors.last_mut().filter(|last| last.stack() == number) {
                    Some(inner) if order == Order::Caller => *inner = cursor,
                    Some(_) => {}
                    None => cursors.push(cursor),
                }
            }
        }
        starts
    }
}

impl<'p> Sums<'p> {
    fn new(stack: &Stack<'p>, frame: FrameId) -> Self {
        Self {
            example: (stack.tally, frame),
            own: 0.0,
            children: 0.0,
            samples: 0,
            last: usize::MAX,
        }
    }

    fn add(&mut self, number: usize, stack: &Stack<'_>, position: usize) {
        if position == stack.own {
            self.own += stack.tally.period;
            self.samples += stack.tally.samples;
        }
        if std::mem::replace(&mut self.last, number) != number {
            self.children += stack.tally.period;
        }
    }
}

fn places(selection: &Selection<'_>, keys: &[Key]) -> Vec<Option<PlaceId>> {
    let code = &selection.profile.code;
    let [by_library, by_symbol, by_address] =
        [Key::Dso, Key::Symbol, Key::Address].map(|key| keys.contains(&key));
    let mut places = Pool::default();
    let place = |(frame, &is_accepted): (&Frame, &bool)| {
        let function = code.function(frame.function);
        let symbol = function.symbol();
        // Functions of one name are apart only where a symbol table says that they are not the same.
        let identity = (symbol.name, symbol.start.map(|_| frame.function));
        is_accepted.then(|| {
            places.add((
                function.owner().filter(|_| by_library).map(|library| library.name),
                by_symbol.then_some(identity),
                by_address.then_some(frame.address),
            ))
        })
    };
    code.frames.values().zip(&selection.accepts).map(place).collect()
}

fn contexts<'p>(selection: &Selection<'p>, keys: &[Key]) -> Vec<ContextId> {
    let profile: &'p Profile = selection.profile;
    let mut distinct = Pool::<ContextId, Vec<Cell<'p>>>::default();
    let mut contexts = Vec::with_capacity(selection.stacks.len());
    let place = |stack: &Stack<'_>| (stack.tally.origin.task, stack.tally.origin.cpu);
    for stacks in selection.stacks.chunk_by(|a, b| place(a) == place(b)) {
        let cell = |&key: &Key| sample_cell(profile, stacks[0].tally.origin, key);
        let context = distinct.add(keys.iter().map(cell).collect());
        contexts.extend(stacks.iter().map(|_| context));
    }
    contexts
}
