//! The lines that instructions were compiled from.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use pmuscope_symbols::{Binary, MappedFile};

/// The most characters of a line that are shown. Generated code has very long lines.
const LONGEST_LINE: usize = 400;

/// A line of source. It prints as its place, and then its text if the file is on this machine.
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

/// The source line of each address, or `None` where it is that of the address before.
pub(crate) fn lines(binary: &Binary, addresses: &[u64]) -> Vec<Option<SourceLine>> {
    let (mut files, mut last) = (HashMap::<String, Vec<String>>::new(), None);
    let new_line = |&address| {
        let mut line = line_at(binary, address).filter(|line| last.as_ref() != Some(line))?;
        last = Some(line.clone());
        let lines = files.entry(line.file.clone()).or_insert_with_key(|file| lines_of(file));
        line.text = (line.number as usize).checked_sub(1).and_then(|at| lines.get(at)).cloned();
        Some(line)
    };
    addresses.iter().map(new_line).collect()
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

fn lines_of(path: &str) -> Vec<String> {
    let Ok(file) = MappedFile::open(path.as_ref()) else { return Vec::new() };
    let tidy = |line: &str| line.trim().replace('\t', " ").chars().take(LONGEST_LINE).collect();
    pmuscope_text::to_string(&file).lines().map(tidy).collect()
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = Path::new(&self.file).file_name().unwrap_or_default();
        write!(f, "{}:{}", name.display(), self.number)?;
        self.text.iter().try_for_each(|text| write!(f, "  {text}"))?;
        self.inlined.iter().try_for_each(|function| write!(f, "  (inlined {function})"))
    }
}
