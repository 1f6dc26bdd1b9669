//! The samples that `perf script` prints, and simpleperf's `report_sample.py` in the same layout.

mod frames;
mod heading;
mod line;
mod place;
mod word;

use frames::Frames;
use hashbrown::{DefaultHashBuilder, HashMap};
use heading::{Heading, NarrowNumber};
use indexmap::IndexMap;
pub(super) use line::{is_first_heading, is_frame};
use place::Place;

use super::Parser;
use crate::model::{Flaw, FrameId, Origin, Pool, Stacks, Tallies, Task, TaskId, TimeSpan, Window};
use crate::read::sink::{self, SampleSink};
use crate::read::stack_check::{self, Endings, Method};
use crate::{Event, Key, Profile, Reader, ThreadState};

#[derive(Default)]
pub(super) struct Script<'s> {
    sink: Option<&'s mut dyn SampleSink>,
    narrow: NarrowNumber,
    /// The fields of the first heading.
    fields: Option<[bool; 5]>,
    frames: Frames,
    stacks: Stacks,
    events: Vec<Event>,
    /// The samples of each, by its name.
    tallies: IndexMap<Option<String>, Tallies, DefaultHashBuilder>,
    window: Option<Window>,
    is_timed: bool,
    tasks: Pool<TaskId, Task>,
    span: TimeSpan,
    /// Most lines of frames come many times.
    known: HashMap<Box<str>, FrameId>,
    /// So do the places that end the headings of samples with no stack.
    known_places: HashMap<Box<str>, FrameId>,
    sample: Option<Sample>,
    /// The sample's frames so far, the innermost first.
    stack: Vec<FrameId>,
}

/// The sample whose frames are being read.
struct Sample {
    event: usize,
    time_ns: u64,
    task: TaskId,
    cpu: Option<u32>,
    period: u64,
    /// The frame on its first line.
    own: Option<FrameId>,
    /// Whether its first line could be nothing else, so that frames need not be indented as usual.
    is_marked: bool,
}

impl Script<'_> {
    /// `lines` are the first of those that it will be given.
    pub(super) fn new<'l>(reader: &Reader, lines: impl Iterator<Item = &'l str>) -> Self {
        // An event's headings all have the same fields. If they seem not to, a number that was taken
        // for a field is the end of a command.
        let (mut narrow, mut fields_by_event) = (NarrowNumber::Field, HashMap::new());
        let mut is_marked = None;
        let lines = lines.filter(|it| !is_frame(it) && !line::is_no_sample(it));
        for line in lines.filter(|it| !line::is_listing(it) && !line::ends_stack(it)) {
            let heading = Heading::parse(line, NarrowNumber::Field);
            let has_mark = heading.is_marked();
            if *is_marked.get_or_insert(has_mark) != has_mark
                || !has_mark && line::is_source_location(line)
            {
                continue;
            }
            let fields = heading.fields();
            if *fields_by_event.entry(heading.event).or_insert(fields) != fields {
                narrow = NarrowNumber::Comm;
            }
        }
        Self {
            frames: Frames::new(reader.naming.shows_addresses),
            narrow,
            window: reader.window.clone(),
            is_timed: reader.is_timed,
            ..Self::default()
        }
    }

    fn start_sample(&mut self, heading: &Heading<'_>) {
        self.end_sample();
        let Heading { pid, tid, cpu, time_ns, .. } = *heading;
        let comm = heading.comm.map(|comm| self.frames.code.names.intern(comm));
        let name = heading.event.map(str::to_owned);
        let entry = self.tallies.entry(name);
        let event = entry.index();
        entry.or_insert_with_key(|name| {
            let has =
                [comm.is_some(), pid.is_some(), tid.is_some(), cpu.is_some(), true, true, true];
            let keys =
                [Key::Comm, Key::Pid, Key::Tid, Key::Cpu, Key::Dso, Key::Symbol, Key::Address];
            let keys =
                keys.into_iter().zip(has).filter_map(|(key, has)| has.then_some(key)).collect();
            let lacks_periods = heading.period.is_none();
            self.events.push(Event { name: name.clone(), keys, lacks_periods, ..Event::default() });
            Tallies::default()
        });
        let own = self.own_frame(heading.rest);
        let (task, period) = (self.tasks.add(Task { pid, tid, comm }), heading.period.unwrap_or(1));
        let is_marked = heading.is_marked();
        self.sample = Some(Sample { event, time_ns, task, cpu, period, own, is_marked });
    }

    /// The frame in what follows a heading's event.
    fn own_frame(&mut self, rest: &str) -> Option<FrameId> {
        if let Some(&frame) = self.known_places.get(rest) {
            return Some(frame);
        }
        let place = Place::find(rest)?;
        let frame = self.frames.parse(place)?;
        // Other fields differ from sample to sample.
        if place == rest.trim() {
            self.known_places.insert(rest.into(), frame);
        }
        Some(frame)
    }

    /// Adds a frame to the sample's stack. Returns whether the line is one.
    fn take_frame(&mut self, line: &str) -> bool {
        // With only the frames' fields, a heading is an empty line.
        if self.sample.is_none() {
            let empty = Heading::default();
            if *self.fields.get_or_insert(empty.fields()) == empty.fields() {
                self.start_sample(&empty);
            }
        }
        let frame = if self.sample.is_some() { self.frames.parse(line) } else { None };
        if let Some(frame) = frame {
            self.known.insert(line.into(), frame);
            self.stack.push(frame);
        }
        frame.is_some()
    }

    /// Takes a frame that has lost its padding, or a frame's place in the source.
    fn continues_sample(&mut self, line: &str) -> bool {
        let Some(sample) = &self.sample else { return false };
        let has_place = sample.own.is_some() || !self.stack.is_empty();
        if (sample.is_marked || line.starts_with('\t')) && self.take_frame(line) {
            return true;
        }
        let is_location = has_place && line::is_source_location(line);
        // With source lines, perf marks an inlined frame after its location.
        if is_location
            && line.trim_end().ends_with(" (inlined)")
            && let Some(frame) = self.stack.last_mut()
        {
            *frame = self.frames.inlined(*frame);
        }
        is_location
    }

    fn end_sample(&mut self) {
        let Some(Sample { event, time_ns, task, cpu, period, own, .. }) = self.sample.take() else {
            return;
        };
        if self.window.as_ref().is_some_and(|window| !window.contains(time_ns)) {
            return self.stack.clear();
        }
        self.span.add(time_ns);
        self.events[event].has_stacks |= !self.stack.is_empty();
        if self.stack.is_empty() {
            let own = own.unwrap_or_else(|| self.frames.unknown());
            self.stack.push(own);
        }
        self.frames.drop_data(&mut self.stack);
        self.frames.place_inlined(&mut self.stack);
        let state = ThreadState::Running;
        let Some(sink) = &mut self.sink else {
            let Some(stack) = self.stacks.intern(self.stack.drain(..).rev()) else { return };
            let when = self.is_timed.then_some((time_ns, state));
            self.tallies[event].add_at(Origin { task, cpu, stack }, period, when);
            return;
        };
        let (code, Task { pid, tid, comm }) = (&self.frames.code, self.tasks[task]);
        let comm = comm.map(|name| &*code.names[name]);
        sink.sample(&sink::Sample {
            time_ns,
            task: sink::Task { pid: pid.unwrap_or(-1), tid: tid.unwrap_or(-1), comm, id: task },
            cpu,
            ip: code.frame(self.stack[0]).address,
            stack: sink::Stack { id: None, frames: &self.stack, code },
            values: &[sink::SampleValue { event, period }],
            state,
            waker: None,
            raw: &[],
            events: &self.events,
        });
        self.stack.clear();
    }
}

impl<'s> Parser<'s> for Script<'s> {
    fn take(&mut self, line: &str) -> Result<(), &'static str> {
        if self.sink.as_ref().is_some_and(|sink| !sink.wants_more()) {
            return Err("no more is wanted");
        }
        if let Some(&frame) = self.known.get(line).filter(|_| self.sample.is_some()) {
            self.stack.push(frame);
            return Ok(());
        }
        if line::is_no_sample(line) || !self.stack.is_empty() && line::ends_stack(line) {
            self.end_sample();
            return Ok(());
        }
        if line::is_listing(line) || is_frame(line) && self.take_frame(line) {
            return Ok(());
        }
        let heading = Heading::parse(line, self.narrow);
        let is_heading = line::is_like(&heading, *self.fields.get_or_insert(heading.fields()));
        let is_certain = is_heading && (heading.is_marked() || line::has_place(&heading));
        if !is_certain && self.continues_sample(line) {
            return Ok(());
        }
        if !is_heading {
            return Err("expected a sample of `perf script`, or a frame of its stack");
        }
        // `-F +metric` repeats a sample's heading.
        if heading.event != Some("metric") {
            self.start_sample(&heading);
        }
        Ok(())
    }

    fn stream_to(&mut self, sink: &'s mut dyn SampleSink) -> bool {
        self.sink = Some(sink);
        true
    }

    fn finish(mut self: Box<Self>) -> Profile {
        self.end_sample();
        let events = self.events.into_iter().zip(self.tallies.into_values());
        let events = events.map(|(event, tallies)| event.with_tallies(tallies));
        let mut profile = Profile {
            span: self.span,
            events: events.collect(),
            tasks: self.tasks.into_values().collect(),
            code: self.frames.code,
            stacks: self.stacks,
            ..Profile::default()
        };
        // Without libraries, start-up code and the kernel cannot be told from the rest.
        if profile.code.libraries.len() > 0 {
            let method = Method { flaw: Flaw::Unknown, most_frames: None };
            stack_check::measure(&mut profile, &Endings::new(), std::iter::repeat(method));
        }
        profile
    }
}
