//! The kernel's list of its symbols.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::table::{Binding, Extent, Listed, Table};
use crate::{Problem, ProblemKind};

const LIMIT_MIB: u32 = 256;

/// The most bytes that a symbol is taken to span, since the list has no sizes.
const LONGEST_FUNCTION: u64 = 64 << 10;

/// Where the kernel's code starts and ends. These lose to a function at the same address.
const MARKERS: [&str; 4] = ["_text", "_stext", "_etext", "_einittext"];

#[derive(Debug)]
pub(super) struct Kallsyms {
    /// The kernel's code, its modules' and its BPF programs'.
    pub(super) table: Arc<Table>,
    markers: HashMap<&'static str, u64>,
}

impl Kallsyms {
    pub(super) fn read(path: &Path, file: io::Result<File>) -> Result<Self, Problem> {
        let text = file.and_then(|it| pmuscope_text::read_to_string(it, LIMIT_MIB));
        let text = text.map_err(|error| Problem::from_io(path.display(), &error))?;
        Self::parse(&text).map_err(|kind| {
            let detail = match kind {
                ProblemKind::Hidden => "its addresses are hidden (see kernel.kptr_restrict)",
                _ => "it has no line of the form `ADDRESS TYPE NAME`",
            };
            Problem::new(kind, path.display(), detail)
        })
    }

    fn parse(text: &str) -> Result<Self, ProblemKind> {
        let mut markers = HashMap::new();
        let mut listed = Vec::new();
        for (start, kind, name) in text.lines().filter_map(line) {
            let marker = MARKERS.iter().find(|&&marker| marker == name);
            markers.extend(marker.map(|&marker| (marker, start)));
            let binding = match (marker, kind) {
                (Some(_), _) => Binding::Weak,
                (None, "T" | "t" | "W" | "w") => Binding::Global,
                _ => continue,
            };
            // Of a function's names, perf shows the last.
            listed.pop_if(|last: &mut Listed<'_>| last.start == start && marker.is_none());
            let is_end = marker.is_some_and(|marker| marker.starts_with("_e"));
            let limit = start.saturating_add(if is_end { 0 } else { LONGEST_FUNCTION });
            let name = name.as_bytes().into();
            listed.push(Listed { start, extent: Extent::AtMostTo(limit), binding, name });
        }
        match listed.iter().map(|symbol| symbol.start).max() {
            None => Err(ProblemKind::Unreadable),
            Some(0) => Err(ProblemKind::Hidden),
            Some(_) => Ok(Self { table: Arc::new(Table::new(listed)), markers }),
        }
    }

    pub(super) fn address_of(&self, marker: &str) -> Option<u64> {
        self.markers.get(marker).copied()
    }
}

fn line(line: &str) -> Option<(u64, &str, &str)> {
    let mut words = line.split_ascii_whitespace();
    let (address, kind, name) = (words.next()?, words.next()?, words.next()?);
    // Arm's `$x` and `$d` mark code and data.
    (!name.starts_with('$')).then_some((u64::from_str_radix(address, 16).ok()?, kind, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_runs_to_the_next_or_to_the_end_of_the_code() {
        let text = "1000 T _text\r\n1000 t startup\n1100 T schedule\n1140 t $x\n1200 T _etext\n\
                    1300 D jiffies\n9000 t ext4_iget\t[ext4]\n";
        let kallsyms = Kallsyms::parse(text).unwrap();
        let name = |address| kallsyms.table.find(address).map(|symbol| symbol.name());
        assert_eq!(name(0x1000).unwrap(), "startup");
        assert_eq!(name(0x11ff).unwrap(), "schedule");
        assert_eq!(name(0x1300), None);
        assert_eq!(name(0x9010).unwrap(), "ext4_iget");
        assert_eq!(kallsyms.address_of("_text"), Some(0x1000));
    }

    #[test]
    fn hidden_addresses_are_told_from_another_kind_of_file() {
        assert_eq!(Kallsyms::parse("0000 T a\n0000 T b\n").unwrap_err(), ProblemKind::Hidden);
        assert_eq!(Kallsyms::parse("hello\n").unwrap_err(), ProblemKind::Unreadable);
    }
}
