//! The kinds of text, and telling them apart.

mod drawing;
mod folded;
mod hierarchy;
mod pasted;
mod perf_report;
mod script;
mod sheets;
mod simpleperf;
mod table;

use std::ops::Range;

use pasted::{NO_BREAK_SPACE, with_plain_spaces};
use pmuscope_import::{Line, Lines};

use crate::{Error, Profile, Reader, SampleSink};

/// How much of a text is looked at to tell its kind and its fields.
const START_LINES: usize = 10_000;
const START_BYTES: usize = 4 << 20;

/// Reads one kind of text, a line at a time.
trait Parser<'s> {
    /// Fails with what was expected.
    fn take(&mut self, line: &str) -> Result<(), &'static str>;

    /// Has the samples go to `sink` in place of the profile. False if the text has only sums of them.
    fn stream_to(&mut self, _sink: &'s mut dyn SampleSink) -> bool {
        false
    }

    fn finish(self: Box<Self>) -> Profile;
}

/// The first lines of a text.
struct Start {
    /// Each line's text, and its [`Line`] with `text` left empty.
    lines: Vec<(String, Line<'static>)>,
    has_no_break_spaces: bool,
}

pub(super) fn read(
    mut lines: Lines,
    reader: &Reader,
    sink: Option<&mut dyn SampleSink>,
) -> Result<Profile, Error> {
    let start = Start::read(&mut lines)?;
    let blocks = pasted::blocks(start.lines.iter().map(|(_, line)| line.is_code_fence));
    let detected = blocks.iter().find_map(|block| start.detect(block.clone(), reader));
    let (mut parser, first) = detected.ok_or_else(|| start.unknown_kind())?;
    if sink.is_some_and(|sink| !parser.stream_to(sink)) {
        return Err(Error::new("it has only the sums of its samples"));
    }
    let mut is_cut = false;
    // Returns whether the profile goes on.
    let mut take = |line: Line<'_>| {
        is_cut = !line.has_newline && !line.text.trim().is_empty();
        match parser.take(line.text) {
            Err(cause) if line.has_newline => Err(line.error(cause)),
            _ => Ok(!line.is_code_fence),
        }
    };
    let mut goes_on = true;
    for (text, line) in &start.lines[first..] {
        goes_on = goes_on && take(Line { text, ..*line })?;
    }
    while goes_on && let Some(line) = lines.next_line()? {
        let text =
            if start.has_no_break_spaces { with_plain_spaces(line.text) } else { line.text.into() };
        goes_on = take(Line { text: &text, ..line })?;
    }
    let mut profile = parser.finish();
    if is_cut {
        profile.warn("its last line has no end, so it may be truncated");
    }
    // One code block has a run of lines on each side.
    if blocks.len() > 3 {
        let number = start.lines[first].1.number;
        profile.warn(format_args!("of its code blocks, only the one at line {number} is read"));
    }
    Ok(profile)
}

impl Start {
    fn read(input: &mut Lines) -> Result<Self, Error> {
        let (mut start, mut bytes) = (Self { lines: Vec::new(), has_no_break_spaces: false }, 0);
        while start.lines.len() < START_LINES && bytes < START_BYTES {
            let Some(line) = input.next_line()? else { break };
            bytes += line.text.len();
            start.has_no_break_spaces |= line.text.contains(NO_BREAK_SPACE);
            start.lines.push((with_plain_spaces(line.text).into(), Line { text: "", ..line }));
        }
        Ok(start)
    }

    /// The parser for the profile in these lines, and the position of the first line to give it.
    fn detect<'s>(
        &self,
        block: Range<usize>,
        reader: &Reader,
    ) -> Option<(Box<dyn Parser<'s> + 's>, usize)> {
        let from = |first| self.lines[first..block.end].iter().map(|(text, _)| text.as_str());
        for (at, line) in block.clone().zip(from(block.start)) {
            let parser: Box<dyn Parser> = if simpleperf::starts_at(line.trim()) {
                Box::<simpleperf::Simpleperf>::default()
            } else if perf_report::starts_at(line.trim()) {
                Box::<perf_report::PerfReport>::default()
            } else if script::is_first_heading(line, from(at + 1).next()) {
                Box::new(script::Script::new(reader, from(at)))
            } else {
                continue;
            };
            return Some((parser, at));
        }
        // Folded stacks have no mark of their own, and a log line may end in a number too.
        if let Some(first) = folded::start(from(block.start)).map(|at| block.start + at) {
            return Some((Box::new(folded::Folded::new(from(first))), first));
        }
        // `perf script -F ip,sym` prints call stacks with nothing above them.
        let is_frame = |line: &str| line.contains('\t') && script::is_frame(line);
        let first = block.start + from(block.start).position(is_frame)?;
        Some((Box::new(script::Script::new(reader, from(first))), first))
    }

    fn unknown_kind(&self) -> Error {
        let Some((text, line)) = self.lines.iter().find(|(text, _)| !text.trim().is_empty()) else {
            return Error::new("it is empty").of_unknown_kind();
        };
        let first_word = text.split_whitespace().next().and_then(drawing::amount);
        let cause = if first_word.is_some_and(|it| it.percent.is_some()) {
            "expected the titles of a report above its rows; `perf report -q` leaves them out"
        } else {
            "expected perf.data, the text of `perf report`, `perf script` or `simpleperf report`, \
             or folded stacks"
        };
        Error::from(Line { text, ..*line }.error(cause)).of_unknown_kind()
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// A weight or a percentage, without its sign. perf writes the decimal mark of its user's locale.
fn number(text: &str) -> Option<f64> {
    let number: f64 = text.parse().or_else(|_| text.replace(',', ".").parse()).ok()?;
    number
        .is_finite()
        .then_some(number)
        .filter(|_| text.starts_with(|it: char| it.is_ascii_digit() || it == '.'))
}
