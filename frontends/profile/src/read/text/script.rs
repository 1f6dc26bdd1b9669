//! The samples that `perf script` prints, and simpleperf's `report_sample.py` in the same layout.

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexMap;

use super::Parser;
use super::script_line::{Heading, Place};
use crate::model::{FrameId, Origin, Pool, Symbol, Tallies, Task, TaskId};
use crate::read::{file_name, module_name};
use crate::{Event, Key, Profile, Reader};

const UNKNOWN: &str = "[unknown]";
/// perf prints this in place of the library.
const INLINED: &str = "inlined";

#[derive(Default)]
pub(super) struct Script {
    shows_addresses: bool,
    profile: Profile,
    events: IndexMap<Option<String>, (Event, Tallies), DefaultHashBuilder>,
    tasks: Pool<TaskId, Task>,
    frames_by_place: HashMap<(Symbol, u64), FrameId>,
    /// Most lines of frames come many times.
    known: HashMap<Box<str>, FrameId>,
    sample: Option<Sample>,
    frames: Vec<FrameId>,
}

/// One whose frames are being read.
struct Sample {
    event: usize,
    task: TaskId,
    cpu: Option<u32>,
    period: f64,
    /// The frame on its first line.
    own: Option<FrameId>,
}

/// Log lines have times and colons too, so the first heading must be more than that.
pub(super) fn starts_at(line: &str) -> bool {
    let is_sample = |it: Heading<'_>| {
        let is_bare =
            it.rest.is_empty() || Place::parse(it.rest).is_some_and(|it| it.library.is_some());
        let is_tracepoint = it.has_time && it.event.is_some_and(|event| event.contains(':'));
        (it.tid.is_some() || it.has_time && it.event.is_some()) && (is_bare || is_tracepoint)
    };
    !line.starts_with('#') && Heading::parse(line).is_some_and(is_sample)
}

impl Script {
    pub(super) fn new(reader: &Reader) -> Self {
        Self { shows_addresses: reader.naming.shows_addresses, ..Self::default() }
    }

    fn start_sample(&mut self, heading: &Heading<'_>) {
        self.end_sample();
        let Heading { pid, tid, cpu, .. } = *heading;
        let comm = heading.comm.map(|comm| self.profile.code.names.intern(comm));
        let name = heading.event.map(str::to_owned);
        let entry = self.events.entry(name);
        let event = entry.index();
        entry.or_insert_with_key(|name| {
            let has =
                [comm.is_some(), pid.is_some(), tid.is_some(), cpu.is_some(), true, true, true];
            let keys =
                [Key::Comm, Key::Pid, Key::Tid, Key::Cpu, Key::Dso, Key::Symbol, Key::Address];
            let keys =
                keys.into_iter().zip(has).filter_map(|(key, has)| has.then_some(key)).collect();
            (Event { name: name.clone(), keys, ..Event::default() }, Tallies::default())
        });
        let own = self.frame(heading.rest);
        let (task, period) =
            (self.tasks.add(Task { pid, tid, comm }), heading.period.unwrap_or(1) as f64);
        self.sample = Some(Sample { event, task, cpu, period, own });
    }

    fn end_sample(&mut self) {
        let Some(Sample { event, task, cpu, period, own }) = self.sample.take() else { return };
        self.events[event].0.has_stacks |= !self.frames.is_empty();
        if self.frames.is_empty() {
            let own = own.unwrap_or_else(|| self.add_frame(0, UNKNOWN, Some(UNKNOWN)));
            self.frames.push(own);
        }
        self.place_inlined();
        if let Some(stack) = self.profile.stacks.intern(self.frames.drain(..).rev()) {
            self.events[event].1.add(Origin { task, cpu, stack }, period);
        }
    }

    /// Gives each inlined frame the library of the function that it is in.
    fn place_inlined(&mut self) {
        let mut library = None;
        for at in (0..self.frames.len()).rev() {
            let frame = self.profile.code.frame(self.frames[at]);
            let symbol = self.profile.code.functions[frame.function];
            if symbol.is_inlined {
                self.frames[at] = self.intern(Symbol { library, ..symbol }, frame.address);
            } else {
                library = symbol.library;
            }
        }
    }

    fn intern(&mut self, symbol: Symbol, address: u64) -> FrameId {
        let code = &mut self.profile.code;
        *self.frames_by_place.entry((symbol, address)).or_insert_with(|| {
            let function = code.functions.add(symbol);
            code.add_frame(function, address)
        })
    }

    fn frame(&mut self, text: &str) -> Option<FrameId> {
        let Place { address, symbol, library } = Place::parse(text)?;
        let frame = match symbol {
            Some(symbol) => self.add_frame(address, symbol, library),
            None if self.shows_addresses => {
                self.add_frame(address, &format!("{address:#018x}"), library)
            }
            None => self.add_frame(address, UNKNOWN, library),
        };
        Some(frame)
    }

    fn add_frame(&mut self, address: u64, name: &str, path: Option<&str>) -> FrameId {
        let code = &mut self.profile.code;
        let symbol = if path == Some(INLINED) {
            let name = code.names.add(format!("{name} ({INLINED})").into());
            Symbol { is_inlined: true, ..Symbol::new(name, None) }
        } else {
            let library = path.map(|path| {
                let module = module_name(path);
                let is_kernel =
                    module.is_some() || path.starts_with("[kernel.") || address >> 48 == 0xffff;
                code.add_library(module.as_deref().unwrap_or(file_name(path)), path, is_kernel)
            });
            Symbol::new(code.names.intern(name), library)
        };
        self.intern(symbol, address)
    }
}

impl Parser for Script {
    fn take(&mut self, line: &str) -> Result<(), &'static str> {
        let text = line.trim();
        if let Some(&frame) = self.known.get(text).filter(|_| self.sample.is_some()) {
            self.frames.push(frame);
        } else if is_no_sample(text) {
            self.end_sample();
        } else if let Some(heading) =
            Heading::parse(text).filter(|it| it.has_time || starts_at(text))
        {
            self.start_sample(&heading);
        } else if let Some(frame) = self.sample.is_some().then(|| self.frame(text)).flatten() {
            self.known.insert(text.into(), frame);
            self.frames.push(frame);
        } else if self.sample.is_none() || !is_annotation(text) {
            return Err("expected a sample of `perf script`, or a frame of its stack");
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Profile {
        self.end_sample();
        let events = self.events.into_values().map(|(event, tallies)| event.with_tallies(tallies));
        Profile {
            events: events.collect(),
            tasks: self.tasks.into_values().collect(),
            ..self.profile
        }
    }
}

/// What `-F +srcline` adds to a frame: `file.c:12` or `libc.so.6[1f0]`.
fn is_annotation(text: &str) -> bool {
    let text = text.trim_end_matches(" (inlined)");
    text.ends_with(']')
        || text.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok())
}

/// An empty line, a comment of `--header`, or a record of `--show-mmap-events` and its like.
fn is_no_sample(text: &str) -> bool {
    matches!(text, "" | "#") || text.starts_with("# ") || text.contains("PERF_RECORD_")
}
