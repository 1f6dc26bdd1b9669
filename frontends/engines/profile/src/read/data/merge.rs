//! The sink that adds up equal stacks, and makes a profile of them.

use std::borrow::Cow;

use hashbrown::HashMap;
use pmuscope_perf_data::{Attr, Dialect, Metadata, sample_type};

use super::decode::Decoded;
use super::events::{CONTEXT_SWITCH, Events};
use crate::model::{
    Fields, Flaw, Id, Origin, Pool, TRACE_FIELD, Tallies, TallyId, Task, TaskId, TimeSpan,
};
use crate::read::sink::{Sample, SampleSink, SampleValue};
use crate::read::stack_check::{self, Method};
use crate::{Event, FieldValue, Key, Profile, Progress, Reader, ThreadState, TimePart};

pub(super) struct Merger<'r> {
    reader: &'r Reader,
    /// The samples of each event.
    tallies: Vec<Tallies>,
    span: TimeSpan,
    runnable_ns: f64,
    /// If fields were asked for, a task of the profile is a thread with one value of each.
    tasks: Pool<TaskId, (TaskId, Fields)>,
    /// With simpleperf's `--trace-offcpu`: the event whose samples go to all the others before it.
    switches: Option<usize>,
    /// With that: each thread's last sample, whose weight is not known until its next.
    unweighed: HashMap<i32, (u64, usize, Origin)>,
    /// The last window of each group that is read, by its leader, CPU and thread.
    last_windows: HashMap<(usize, Option<u32>, Option<i32>), usize>,
}

impl SampleSink for Merger<'_> {
    fn begin(&mut self, metadata: &Metadata) {
        let is_switch = |attr| metadata.name_of(attr).starts_with(CONTEXT_SWITCH);
        let switches = metadata.attrs.iter().rposition(is_switch);
        self.switches = switches.filter(|&at| at > 0 && metadata.traces_off_cpu);
    }

    fn sample(&mut self, sample: &Sample<'_>) {
        let (&Sample { time_ns, state, cpu, .. }, Some(stack)) = (sample, sample.stack.id) else {
            return;
        };
        self.span.add(time_ns);
        if state != ThreadState::Running {
            let length_ns = sample.values[0].period;
            self.span.add(time_ns.saturating_sub(length_ns));
            self.runnable_ns += if state == ThreadState::Runnable { length_ns as f64 } else { 0.0 };
        }
        if self.tallies.len() < sample.events.len() {
            self.tallies.resize_with(sample.events.len(), Tallies::default);
        }
        let sampled = sample.values.iter().position(|&it| !sample.event(it).counting.is_only_read);
        for (at, &value @ SampleValue { event, period }) in sample.values.iter().enumerate() {
            let task = self.task(sample, value);
            let origin = Origin { task, cpu, stack };
            if let Some(switches) = self.switches.filter(|_| sample.event(value).part.is_none()) {
                self.weigh_previous(sample.task.tid, (time_ns, event, origin), switches);
            } else {
                let tally = self.tallies[event].add_at(
                    origin,
                    period,
                    self.reader.is_timed.then_some((time_ns, state)),
                );
                if Some(at) == sampled && sample.event(value).counting.keeps_windows {
                    self.add_window(sample, at, tally);
                }
            }
        }
    }
}

impl<'r> Merger<'r> {
    pub(super) fn new(reader: &'r Reader) -> Self {
        let (tallies, span, tasks, unweighed, last_windows) = Default::default();
        Self {
            reader,
            tallies,
            span,
            runnable_ns: 0.0,
            tasks,
            switches: None,
            unweighed,
            last_windows,
        }
    }

    /// Keeps what a group has counted since it was last read, by the member that is `sampled`.
    fn add_window(&mut self, sample: &Sample<'_>, sampled: usize, tally: TallyId) {
        let leader = sample.values[sampled];
        // A counter that is not inherited may be a whole CPU's, which all threads share.
        let is_threads = sample.cpu.is_none() || sample.event(leader).counting.is_inherited;
        let counters = (leader.event, sample.cpu, is_threads.then_some(sample.task.tid));
        let rises = sample.values.partition_point(|&it| sample.event(it).part.is_none());
        let previous = self.last_windows.get(&counters).copied();
        let windows = &mut self.tallies[leader.event].windows;
        let others = sample.values[..rises].iter().filter(|it| it.event != leader.event);
        let window =
            windows.add(sample.time_ns, tally, previous, [&leader].into_iter().chain(others));
        self.last_windows.insert(counters, window);
    }

    fn task(&mut self, sample: &Sample<'_>, value: SampleValue) -> TaskId {
        if self.reader.fields.is_empty() {
            return sample.task.id;
        }
        let fields = self.reader.fields.iter().map(|key| field(sample, sample.event(value), key));
        self.tasks.add((sample.task.id, fields.collect()))
    }

    /// Weighs a thread's previous sample by the time until `next`, as simpleperf's own report does.
    fn weigh_previous(
        &mut self,
        tid: i32,
        next @ (now, ..): (u64, usize, Origin),
        switches: usize,
    ) {
        let Some((then, event, origin)) = self.unweighed.insert(tid, next) else { return };
        let events = if event == switches { 0..switches } else { event..event + 1 };
        for tallies in &mut self.tallies[events] {
            tallies.add(origin, now.saturating_sub(then).max(1) as f64);
        }
    }

    /// Names the addresses, and makes the profile.
    pub(super) fn finish(mut self, decoded: Decoded) -> Profile {
        let Decoded { mut metadata, machine, placer, mut names, lost_samples } = decoded;
        (self.reader.progress)(Progress::Naming);
        metadata.embedded.sort();
        let (events, methods): (Vec<_>, Vec<_>) = self.events(&metadata).unzip();
        let (locations, has_stacks) =
            (placer.locations.into_values(), events.iter().any(Event::has_stacks));
        names.add(locations, &machine.dsos, &metadata, self.reader, has_stacks);
        let mut profile = Profile {
            events,
            lost_samples: Some(lost_samples),
            span: self.span,
            ..Profile::default()
        };
        let (threads, fields): (Vec<_>, _) = self.tasks.into_values().unzip();
        let count = if self.reader.fields.is_empty() { machine.tasks.len() } else { threads.len() };
        for at in 0..count {
            let thread = &machine.tasks[threads.get(at).map_or(at, |it| it.index())];
            let comm = match &thread.comm {
                Some(name) => Cow::from(name),
                None if metadata.dialect == Dialect::Simpleperf => "unknown".into(),
                None => format!(":{}", thread.tid).into(),
            };
            let comm = Some(names.code.names.intern(&*comm));
            profile.tasks.push(Task { pid: Some(thread.pid), tid: Some(thread.tid), comm });
        }
        for warning in metadata.warnings.drain(..) {
            profile.warn(warning);
        }
        let endings = names.into_profile(&placer.stacks, &machine.dsos, &metadata, &mut profile);
        stack_check::measure(&mut profile, &endings, methods.into_iter());
        if pmuscope_symbols::MappedFile::was_any_cut_short() {
            profile.warn("a binary was cut short while it was being read, so names may be missing");
        }
        Profile {
            command_line: metadata.command_line,
            architecture: metadata.architecture,
            accounts: metadata.accounts,
            incompleteness: metadata.incompleteness,
            is_part: self.reader.window.is_some(),
            recorded_plan: (!metadata.plan.is_empty())
                .then(|| String::from_utf8_lossy(&metadata.plan).into()),
            fields,
            field_keys: self.reader.fields.clone(),
            ..profile
        }
    }

    /// The events that are shown, with their samples, and how their chains were made.
    fn events(&mut self, metadata: &Metadata) -> impl Iterator<Item = (Event, Method)> {
        let Events { all, is_hidden, .. } = Events::new(metadata, self.reader);
        self.tallies.resize_with(all.len(), Tallies::default);
        let events = all.into_iter().zip(std::mem::take(&mut self.tallies)).enumerate();
        events.filter_map(move |(number, (event, tallies))| {
            let mut event = event.with_tallies(tallies);
            let Some(attr) = metadata.attrs.get(number) else {
                event.runnable = (event.part != Some(TimePart::OnCpu)).then_some(self.runnable_ns);
                return Some((event, Method { flaw: Flaw::Unknown, most_frames: None }));
            };
            event.includes_off_cpu = self.switches.is_some();
            let is_left_out = is_hidden[number]
                || Some(number) == self.switches
                || attr.is_dummy() && event.is_empty();
            (!is_left_out).then(|| (event, method(attr, metadata)))
        })
    }
}

/// A sample's value for a key. What is no number that a cell can hold becomes text.
fn field(sample: &Sample<'_>, event: &Event, key: &Key) -> Option<FieldValue<'static>> {
    let Key::Field(name) = key else { return None };
    let name = name.within(event.name()?)?;
    let text = match (sample.fields(event).find(|field| field.0 == name), event.tracepoint()) {
        (Some((_, FieldValue::Address(address))), _) => return Some(FieldValue::Address(address)),
        (Some((_, FieldValue::Number(number))), _) if i64::try_from(number).is_ok() => {
            return Some(FieldValue::Number(number));
        }
        (Some((_, other)), _) => other.to_string(),
        (None, Some(format)) if name == TRACE_FIELD => format.text(sample.raw).to_string(),
        (None, _) => return None,
    };
    Some(FieldValue::Text(text.into()))
}

/// How an event's chains were made. simpleperf leaves no sign of having unwound them.
fn method(attr: &Attr, metadata: &Metadata) -> Method {
    let flaw = match metadata.dialect {
        Dialect::Perf if attr.has(sample_type::STACK_USER) => Flaw::NoUnwindRules,
        Dialect::Perf => Flaw::NoFramePointers,
        Dialect::Simpleperf => Flaw::Unknown,
    };
    Method { flaw, most_frames: Some(attr.max_stack).filter(|&frames| frames > 0) }
}
