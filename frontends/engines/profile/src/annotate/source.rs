//! The lines that instructions were compiled from.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use pmuscope_symbols::{Binary, MappedFile, SourceError, SourceText};

use crate::StackFrame;

/// The most characters of a line that are shown. Generated code has very long lines.
const LONGEST_LINE: usize = 400;

/// A line of source. It prints as its place, and then its text if the file that was built is at hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The path of the file.
    pub file: String,
    /// The number of the line, from 1.
    pub number: u32,
    pub(crate) text: Option<String>,
    /// The function that it is in, if that was inlined.
    inlined: Option<String>,
}

/// The source line of each address of a function, or `None` where it is that of the address before.
/// It adds to `notes` why any has no text.
pub(crate) fn lines(
    binary: &Binary,
    addresses: &[u64],
    notes: &mut Vec<String>,
) -> Vec<Option<SourceLine>> {
    let files = binary.source_files(addresses.first().copied().unwrap_or_default());
    let open = |file: &str| files.as_ref().ok_or(SourceError::Missing)?.open(file);
    let (mut texts, mut last) = (HashMap::<String, Vec<String>>::new(), None);
    let new_line = |&address| {
        let mut line = line_at(binary, address).filter(|line| last.as_ref() != Some(line))?;
        let is_first = last.replace(line.clone()).is_none();
        let text = texts.entry(line.file.clone()).or_insert_with_key(|file| match open(file) {
            Ok(SourceText { text, is_newer }) => {
                notes.extend(is_newer.then(|| {
                    format!("{file} is newer than the binary, but none of its code has moved")
                }));
                lines_of(&text)
            }
            Err(error) => {
                // The sources of what was inlined from libraries are seldom installed.
                notes
                    .extend((is_first || error != SourceError::Missing).then(|| note(file, error)));
                Vec::new()
            }
        });
        line.text = (line.number as usize).checked_sub(1).and_then(|at| text.get(at)).cloned();
        Some(line)
    };
    let lines = addresses.iter().map(new_line).collect();
    if last.is_none() {
        notes.push(match binary.jitdump() {
            Some(_) => {
                "there are no source lines, as its compiler logged none that can be read".into()
            }
            None => {
                "there are no source lines, as the file has no debug information; build with -g"
                    .into()
            }
        });
    }
    lines
}

/// The text of a frame's source line, if the file that was built is at hand.
pub fn source_text(frame: StackFrame<'_>) -> Option<String> {
    let (file, number) = frame.line?;
    let text = frame.function.binary()?.source_files(frame.address)?.open(file).ok()?.text;
    lines_of(&text).into_iter().nth((number as usize).checked_sub(1)?)
}

fn note(file: &str, error: SourceError) -> String {
    match error {
        SourceError::Missing => format!("the source is not at {file}"),
        _ => format!("the text of {file} is left out, as {error}"),
    }
}

fn line_at(binary: &Binary, address: u64) -> Option<SourceLine> {
    let frames = binary.frames(address);
    let innermost = frames.first()?;
    let inlined = innermost.name().filter(|_| frames.len() > 1).map(str::to_owned);
    Some(SourceLine {
        file: innermost.file()?.to_owned(),
        number: innermost.line()?,
        text: None,
        inlined,
    })
}

fn lines_of(file: &MappedFile) -> Vec<String> {
    let tidy = |line: &str| line.trim().replace('\t', " ").chars().take(LONGEST_LINE).collect();
    pmuscope_text::to_string(file).lines().map(tidy).collect()
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = Path::new(&self.file).file_name().unwrap_or_default();
        write!(f, "{}:{}", name.display(), self.number)?;
        self.text.iter().try_for_each(|text| write!(f, "  {text}"))?;
        self.inlined.iter().try_for_each(|function| write!(f, "  (inlined {function})"))
    }
}
