//! The samples that pass a query's filters.

use std::borrow::Cow;
use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::Query;
use super::query::Filter;
use super::timeline::weights_during;
use crate::model::{
    Code, FrameId, FunctionId, Id, IdMap, Link, Origin, StackId, Stacks, Tally, Weight,
};
use crate::{Cell, Event, FieldValue, Function, Key, Profile};

#[derive(Debug)]
pub(super) struct Selection<'p> {
    pub(super) profile: &'p Profile,
    /// The profile's stacks, unless they had to be shortened or are a small part of those.
    pub(super) stacks: Cow<'p, Stacks>,
    /// The samples, with those of one thread and CPU together.
    pub(super) tallies: Cow<'p, [Tally]>,
    /// The position of each among the event's tallies, unless it is the same.
    pub(super) positions: Option<Vec<usize>>,
    /// The period that percentages are of.
    pub(super) total: f64,
    pub(super) has_children: bool,
    /// Whether the entries are source lines.
    is_by_line: bool,
    /// The frames of its stacks that the filters keep from making an entry.
    pub(super) rejected: HashSet<FrameId>,
    /// How many samples [`total`](Self::total) is of.
    pub(super) samples: u64,
}

impl<'p> Selection<'p> {
    pub(super) fn new(profile: &'p Profile, event: &'p Event, query: &Query) -> Self {
        let mut selection = Self {
            profile,
            stacks: Cow::Borrowed(&profile.stacks),
            tallies: Cow::Borrowed(&event.tallies),
            positions: None,
            total: event.period.unwrap_or_default(),
            samples: event.samples.unwrap_or_default(),
            has_children: query.children.unwrap_or(event.has_stacks),
            is_by_line: query.keys.contains(&Key::Srcline),
            rejected: HashSet::new(),
        };
        if let Some(range) = query.range() {
            let weights = weights_during(event, range);
            for (tally, weight) in selection.tallies.to_mut().iter_mut().zip(weights) {
                tally.weight = weight;
            }
            selection.keep(
                &selection.tallies.iter().map(|it| it.weight.samples > 0).collect::<Vec<_>>(),
            );
        }
        let on_cpus =
            (query.during.is_some() || !query.filters.is_empty()).then(|| selection.on_cpus(query));
        if let Some(whole) = on_cpus {
            (selection.total, selection.samples) = (whole.period, whole.samples);
        }
        if query.max_stack.is_some() || profile.has_many_events() {
            let most = query.max_stack.unwrap_or(usize::MAX);
            let (stacks, tallies) = selection.extract(selection.tallies.iter().copied(), most);
            (selection.stacks, selection.tallies) = (Cow::Owned(stacks), Cow::Owned(tallies));
        }
        if query.filters.is_empty() && query.through.is_empty() {
            return selection;
        }
        selection.rejected = selection.rejected_frames(query);
        selection.keep(&selection.accepted(query));
        if query.is_relative {
            let whole = selection.weight_of_entries();
            (selection.total, selection.samples) = (whole.period, whole.samples);
        }
        selection
    }

    /// Keeps the tallies that are marked.
    fn keep(&mut self, marks: &[bool]) {
        let kept = || (0..marks.len()).filter(|&at| marks[at]);
        let position = |at| self.positions.as_ref().map_or(at, |earlier| earlier[at]);
        self.positions = Some(kept().map(position).collect());
        self.tallies = kept().map(|at| self.tallies[at]).collect();
    }

    /// The weight of the samples on the query's CPUs. Of all filters, perf takes only these out of the whole.
    fn on_cpus(&self, query: &Query) -> Weight {
        let filters = query.filters.iter().filter(|filter| filter.key == Key::Cpu);
        let is_kept = |tally: &&Tally| {
            filters.clone().all(|it| it.accepts(sample_cell(self.profile, tally.origin, Key::Cpu)))
        };
        self.tallies.iter().filter(is_kept).map(|tally| tally.weight).sum()
    }

    /// The weight of the samples that are an entry's own, as in perf. If no entry has any, it is that
    /// of their children.
    fn weight_of_entries(&self) -> Weight {
        let kept = self.tallies.iter().filter(|tally| self.is_of_entry(tally.origin.stack));
        let kept: Weight = kept.map(|tally| tally.weight).sum();
        if kept.samples > 0 { kept } else { self.tallies.iter().map(|tally| tally.weight).sum() }
    }

    /// Whether the filters keep the frame that a stack's samples count for.
    fn is_of_entry(&self, stack: StackId) -> bool {
        !self.rejected.contains(&self.stacks[self.counted_frame(stack)].value)
    }

    fn rejected_frames(&self, query: &Query) -> HashSet<FrameId> {
        let mut rejected = HashSet::new();
        if query.filters.iter().all(|filter| filter.key.is_of_sample()) {
            return rejected;
        }
        let (profile, mut frames) = (self.profile, Vec::new());
        let mut seen = IdMap::new(profile, profile.code.frames.len());
        for &Link { value: frame, .. } in self.stacks.nodes() {
            seen.get_or_insert_with(frame, || frames.push(frame));
        }
        // Names are looked for last, among the functions that the other filters leave.
        let mut filters: Vec<_> =
            query.filters.iter().filter(|it| !it.key.is_of_sample()).collect();
        filters.sort_by_key(|filter| filter.key == Key::Symbol);
        for filter in filters {
            let functions: HashSet<_> =
                frames.iter().map(|&it| profile.code.frame(it).function).collect();
            let filter =
                filter.resolved(functions.into_iter().map(|it| profile.code.function(it).name()));
            rejected.extend(frames.extract_if(.., |&mut it| !accepts_frame(profile, &filter, it)));
        }
        rejected
    }

    /// These samples with stacks of their own, of at most so many frames besides the inlined ones
    /// at the innermost end.
    pub(super) fn extract(
        &self,
        tallies: impl Iterator<Item = Tally>,
        most: usize,
    ) -> (Stacks, Vec<Tally>) {
        let (mut stacks, mut frames) = (Stacks::default(), Vec::new());
        let shorten = |mut tally: Tally| {
            let self_frame = self.self_frame(tally.origin.stack);
            let inlined =
                self.stacks.outwards(tally.origin.stack).take_while(|&it| it != self_frame).count();
            frames
                .extend(self.stacks.values(tally.origin.stack).take(most.saturating_add(inlined)));
            tally.origin.stack = stacks.intern(frames.drain(..).rev())?;
            Some(tally)
        };
        let tallies = tallies.filter_map(shorten).collect();
        (stacks, tallies)
    }

    /// By tally: whether it passes the filters.
    fn accepted(&self, query: &Query) -> Vec<bool> {
        let code = &self.profile.code;
        let mut marks = vec![self.having(|frame| !self.rejected.contains(&frame))];
        marks.extend(
            query.through.iter().map(|&it| self.having(|frame| code.frame(frame).function == it)),
        );
        let filters: Vec<_> = query.filters.iter().filter(|it| it.key.is_of_sample()).collect();
        let accepts = |&Tally { origin, .. }: &Tally| {
            filters.iter().all(|it| it.accepts(sample_cell(self.profile, origin, it.key)))
                && marks.iter().all(|has| has[origin.stack.index()])
                && (self.has_children || self.is_of_entry(origin.stack))
        };
        self.tallies.iter().map(accepts).collect()
    }

    /// By stack: whether any of its frames is wanted.
    fn having(&self, is_wanted: impl Fn(FrameId) -> bool) -> Vec<bool> {
        let mut has: Vec<bool> = Vec::with_capacity(self.stacks.nodes().len());
        for &Link { parent, value } in self.stacks.nodes() {
            has.push(parent.is_some_and(|parent| has[parent.index()]) || is_wanted(value));
        }
        has
    }

    /// The frame that a stack's samples count for. Inlined code counts for the function that it is in,
    /// but for its own line, unless the filters leave only a line that calls it.
    pub(super) fn counted_frame(&self, stack: StackId) -> StackId {
        let outer = self.self_frame(stack);
        if !self.is_by_line {
            return outer;
        }
        let mut inlined = self.stacks.outwards(stack).take_while(|&it| it != outer);
        inlined.find(|&it| !self.rejected.contains(&self.stacks[it].value)).unwrap_or(outer)
    }

    /// A stack without its innermost inlined frames.
    fn self_frame(&self, stack: StackId) -> StackId {
        let code: &Code = &self.profile.code;
        self.stacks
            .outwards(stack)
            .find(|&it| !code.frame(self.stacks[it].value).is_inlined)
            .unwrap_or(stack)
    }

    pub(super) fn addresses(&self, function: FunctionId) -> Vec<(u64, [f64; 3])> {
        let code = &self.profile.code;
        let has_it = self.having(|frame| code.frame(frame).function == function);
        let mut addresses = BTreeMap::new();
        for (number, Tally { origin, weight }) in self.tallies.iter().enumerate() {
            let (self_frame, mut inner) = (self.self_frame(origin.stack), None);
            for node in self.stacks.outwards(origin.stack).take_while(|it| has_it[it.index()]) {
                let (frame, entered) = (code.frame(self.stacks[node].value), inner);
                inner = if frame.is_inlined { inner } else { Some(frame.function) };
                if frame.function != function {
                    continue;
                }
                let ([hits, calls, traps], last) =
                    addresses.entry(frame.address).or_insert(([0.0; 3], None));
                if node >= self_frame {
                    *hits += weight.period;
                } else if last.replace(number) != Some(number) {
                    let has_trapped = entered
                        .is_some_and(|it| is_trap(code.function(function), code.function(it)));
                    *if has_trapped { traps } else { calls } += weight.period;
                }
            }
        }
        addresses.into_iter().map(|(address, (periods, _))| (address, periods)).collect()
    }
}

/// Whether `callee` is where an interrupt, a fault or a system call enters the kernel.
fn is_trap(from: Function<'_>, callee: Function<'_>) -> bool {
    let is_entry = || ["asm_", "el1h_64_"].iter().any(|it| callee.name().starts_with(it));
    callee.is_kernel() && (!from.is_kernel() || is_entry())
}

fn accepts_frame(profile: &Profile, filter: &Filter, frame: FrameId) -> bool {
    let path = profile.code.function_at(frame).path().filter(|_| filter.key == Key::Dso);
    filter.accepts(frame_cell(profile, frame, filter.key))
        || path.is_some_and(|path| filter.accepts(Cell::Text(path)))
}

/// A sample's cell for its command, process, thread, CPU or field. For other keys it is unknown.
pub(super) fn sample_cell(profile: &Profile, origin: Origin, key: Key) -> Cell<'_> {
    let task = profile.tasks[origin.task.index()];
    match key {
        Key::Comm => task.comm.map(|comm| Cell::Text(&profile.code.names[comm])),
        Key::Pid => task.pid.map(|pid| Cell::Number(pid.into())),
        Key::Tid => task.tid.map(|tid| Cell::Number(tid.into())),
        Key::Cpu => origin.cpu.map(|cpu| Cell::Number(cpu.into())),
        Key::Field(_) => field_cell(profile, origin, key),
        _ => None,
    }
    .unwrap_or(Cell::Unknown)
}

fn field_cell(profile: &Profile, origin: Origin, key: Key) -> Option<Cell<'_>> {
    let position = profile.field_keys.iter().position(|&it| it == key)?;
    match profile.fields.get(origin.task.index())?[position].as_ref()? {
        FieldValue::Number(number) => (*number).try_into().ok().map(Cell::Number),
        FieldValue::Address(address) => Some(Cell::Address(*address)),
        FieldValue::Text(text) => Some(Cell::Text(text)),
        FieldValue::List(_) => None,
    }
}

/// A frame's cell for its library, symbol, address or line. For other keys it is unknown.
pub(super) fn frame_cell(profile: &Profile, frame: FrameId, key: Key) -> Cell<'_> {
    let function = profile.code.function_at(frame);
    match key {
        Key::Dso => function.library().map_or(Cell::Unknown, Cell::Text),
        Key::Symbol => Cell::Text(function.name()),
        Key::Address => Cell::Address(profile.code.frame(frame).address),
        Key::Srcline => match profile.code.frame(frame).line {
            Some(line) => Cell::Text(profile.code.line_text(line)),
            None => Cell::Unknown,
        },
        _ => Cell::Unknown,
    }
}
