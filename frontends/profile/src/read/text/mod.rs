//! The kinds of text, and telling them apart.

mod drawing;
mod folded;
mod pasted;
mod perf_report;
mod script;
mod script_line;
mod sheets;
mod simpleperf;
mod table;

use pasted::{Pasted, as_printed};
use pmuscope_import::{Line, Lines};

use crate::{Error, Profile, Reader};

/// How much may be above the first line that shows what a text is.
const MOST_LINES_ABOVE: usize = 10_000;
const MOST_BYTES_ABOVE: usize = 4 << 20;

/// Reads one kind of text, a line at a time.
trait Parser {
    /// Fails with what was expected.
    fn take(&mut self, line: &str) -> Result<(), &'static str>;

    fn finish(self: Box<Self>) -> Profile;
}

pub(super) fn read(mut lines: Lines, reader: &Reader) -> Result<Profile, Error> {
    let mut above = Vec::new();
    let (mut parser, first) = detect(&mut lines, &mut above, reader)?;
    let mut is_cut = false;
    let mut take = |line: Line<'_>| {
        is_cut = !line.has_newline && !line.text.trim().is_empty();
        match parser.take(line.text) {
            Err(cause) if line.has_newline => Err(line.error(cause)),
            _ => Ok(()),
        }
    };
    for (text, line) in &above[first..] {
        take(Line { text, ..*line })?;
    }
    while let Some(line) = lines.next_line()? {
        take(line)?;
    }
    let mut profile = parser.finish();
    if is_cut {
        profile.warn("its last line has no end, so it may be truncated");
    }
    Ok(profile)
}

/// Reads lines into `above` until their kind is plain, and returns the position of the first to parse.
fn detect(
    lines: &mut Lines,
    above: &mut Vec<(String, Line<'static>)>,
    reader: &Reader,
) -> Result<(Box<dyn Parser>, usize), Error> {
    let mut bytes = 0;
    while above.len() < MOST_LINES_ABOVE && bytes < MOST_BYTES_ABOVE {
        let Some(line) = lines.next_line()? else { break };
        if line.number == 1 && !line.has_newline && line.text.contains('\r') {
            return Err(Error::new("its lines end in a carriage return alone: expected newlines"));
        }
        bytes += line.text.len();
        above.push((line.text.to_owned(), Line { text: "", ..line }));
        let parser: Box<dyn Parser> = match as_printed(line.text).trim() {
            text if simpleperf::starts_at(text) => Box::<Pasted<simpleperf::Simpleperf>>::default(),
            text if perf_report::starts_at(text) => {
                Box::<Pasted<perf_report::PerfReport>>::default()
            }
            text if script::starts_at(text) => Box::new(script::Script::new(reader)),
            _ => continue,
        };
        return Ok((parser, above.len() - 1));
    }
    // Folded stacks have no mark of their own, and a log line may end in a number too.
    if let Some(first) = folded::start(above.iter().map(|(text, _)| text.as_str())) {
        return Ok((Box::<folded::Folded>::default(), first));
    }
    let Some((text, line)) = above.iter().find(|(text, _)| !text.trim().is_empty()) else {
        return Err(Error::new("it is empty").of_unknown_kind());
    };
    let cause = "expected perf.data, the text of `perf report`, `perf script` or \
        `simpleperf report`, or folded stacks";
    Err(Error::from(Line { text, ..*line }.error(cause)).of_unknown_kind())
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
