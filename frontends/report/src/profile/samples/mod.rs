//! Each sample of a stream, as `perf script` prints it or as JSON Lines.

mod fields;
mod jsonl;
mod text;

use std::fmt::{self, Write};
use std::ops::Range;

pub use fields::SampleFields;
use pmuscope_profile::{Event, Query, Sample, SampleSink, StackFrame, Switch};

/// So many bytes are handed on at once.
const BATCH_BYTES: usize = 1 << 16;

/// Which samples a [`SampleWriter`] writes, and how.
#[derive(Clone, Debug, Default)]
pub struct SampleFormat {
    /// The event, by its name or its number. `None` is all that are [listed](Event::is_listed).
    pub event: Option<String>,
    /// The filters.
    pub query: Query,
    /// Whether it is JSON Lines, which have all the fields.
    pub is_jsonl: bool,
    /// The fields of the text.
    pub fields: SampleFields,
    /// The most frames of a stack. With 0, a sample has only the place that it fell in.
    pub max_stack: Option<usize>,
    /// Whether the times of the text have nanoseconds.
    pub shows_nanoseconds: bool,
    /// Whether context switches are written too.
    pub shows_switches: bool,
}

/// A sink that writes each sample as it comes.
pub struct SampleWriter<'w> {
    format: SampleFormat,
    /// Takes each batch of text, and says whether it could.
    emit: &'w mut (dyn FnMut(&str) -> bool + Send),
    out: String,
    frames: FrameTexts,
    /// The names of the events that had samples.
    events: Vec<Option<String>>,
    written: u64,
    has_failed: bool,
}

/// The text of each frame, by its number. It is made once, as most frames come many times.
#[derive(Default)]
struct FrameTexts {
    text: String,
    places: Vec<Range<usize>>,
}

impl FrameTexts {
    #[inline]
    fn get(
        &mut self,
        frame: StackFrame<'_>,
        make: impl FnOnce(&mut String) -> fmt::Result,
    ) -> Result<&str, fmt::Error> {
        if self.places.get(frame.number).is_none_or(Range::is_empty) {
            let start = self.text.len();
            make(&mut self.text)?;
            self.places.resize(self.places.len().max(frame.number + 1), 0..0);
            self.places[frame.number] = start..self.text.len();
        }
        Ok(&self.text[self.places[frame.number].clone()])
    }
}

impl<'w> SampleWriter<'w> {
    /// A writer that gives its text to `emit`, and wants no more once that returns `false`.
    pub fn new(format: SampleFormat, emit: &'w mut (dyn FnMut(&str) -> bool + Send)) -> Self {
        let (out, frames, events) = Default::default();
        Self { format, emit, out, frames, events, written: 0, has_failed: false }
    }

    /// Hands on the rest. If no sample was written, the error has the names of the events that had any.
    pub fn finish(mut self) -> Result<(), Vec<String>> {
        self.end_round();
        if self.written > 0 { Ok(()) } else { Err(self.events.into_iter().flatten().collect()) }
    }

    fn write(&mut self, sample: &Sample<'_>) -> fmt::Result {
        for &value in sample.values {
            let event = sample.event(value);
            self.events.resize(self.events.len().max(value.event + 1), None);
            self.events[value.event].get_or_insert_with(|| event.name().unwrap_or_default().into());
            if self.format.wants(event, value.event) && self.format.query.keeps(sample) {
                let write = if self.format.is_jsonl { Self::write_jsonl } else { Self::write_text };
                write(self, sample, event, value.period)?;
                self.written += 1;
            }
        }
        Ok(())
    }
}

impl SampleFormat {
    fn wants(&self, event: &Event, number: usize) -> bool {
        self.event.as_ref().map_or(event.is_listed() || event.is_input(), |it| {
            event.is_named(it) || it.parse() == Ok(number)
        })
    }
}

impl SampleSink for SampleWriter<'_> {
    fn sample(&mut self, sample: &Sample<'_>) {
        self.has_failed |= self.write(sample).is_err();
        if self.out.len() >= BATCH_BYTES {
            self.end_round();
        }
    }

    fn switch(&mut self, switch: &Switch<'_>) {
        if self.format.shows_switches {
            let write = if self.format.is_jsonl {
                Self::write_switch_jsonl
            } else {
                Self::write_switch_text
            };
            self.has_failed |= write(self, switch).is_err();
            self.written += 1;
        }
    }

    fn end_round(&mut self) {
        self.has_failed = self.has_failed || !self.out.is_empty() && !(self.emit)(&self.out);
        self.out.clear();
    }

    fn wants_more(&self) -> bool {
        !self.has_failed
    }
}

/// Nanoseconds as seconds, with all their digits.
fn write_seconds(
    out: &mut dyn Write,
    time_ns: u64,
    width: usize,
    has_nanoseconds: bool,
) -> fmt::Result {
    let (seconds, rest) = (time_ns / 1_000_000_000, time_ns % 1_000_000_000);
    let (fraction, digits) = if has_nanoseconds { (rest, 9) } else { (rest / 1000, 6) };
    write!(out, "{seconds:width$}.{fraction:0digits$}")
}
