//! Symbols, sorted by address.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use crate::demangle;

/// A named range of a [`Binary`](crate::Binary).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol<'b> {
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// Its name or, if it is synthetic, its file's.
    pub(crate) name: &'b [u8],
    pub(crate) is_synthetic: bool,
}

impl<'b> Symbol<'b> {
    /// A function of the file called `file` that no symbol table lists.
    pub(crate) fn synthetic(file: &'b [u8], Range { start, end }: Range<u64>) -> Self {
        Self { start, end, name: file, is_synthetic: true }
    }

    /// Whether it is a function that has lost its name. It is then called by its file and its start,
    /// as in `xz+0x4a10`, which holds only for this build.
    pub fn is_synthetic(&self) -> bool {
        self.is_synthetic
    }

    /// The [demangled](demangle) name, which is worked out at each call.
    pub fn name(&self) -> Cow<'b, str> {
        match self.raw_name() {
            Cow::Borrowed(name) => demangle(name),
            owned @ Cow::Owned(_) => owned,
        }
    }

    /// The name as the file has it.
    pub fn raw_name(&self) -> Cow<'b, str> {
        let name = String::from_utf8_lossy(self.name);
        if self.is_synthetic { format!("{name}+{:#x}", self.start).into() } else { name }
    }

    /// The symbol's addresses, in the binary's own terms.
    pub fn range(&self) -> Range<u64> {
        self.start..self.end
    }
}

/// How far a name is seen, in the order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    Global,
    Local,
    Weak,
}

/// A symbol as a file lists it.
#[derive(Debug)]
pub(crate) struct Listed<'f> {
    pub(crate) start: u64,
    pub(crate) extent: Extent,
    pub(crate) binding: Binding,
    pub(crate) name: Cow<'f, [u8]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent {
    Size(u64),
    /// The symbol runs to the next, but not past this address.
    AtMostTo(u64),
}

impl Listed<'_> {
    /// The rank among names for one address. The least is shown, as in perf.
    fn preference(&self) -> impl Ord {
        let underscores = self.name.iter().take_while(|&&byte| byte == b'_').count();
        let is_unsized = matches!(self.extent, Extent::AtMostTo(_));
        (is_unsized, self.binding, underscores, Reverse(self.name.len()))
    }
}

#[derive(Debug)]
struct Entry {
    start: u64,
    end: u64,
    /// The end of the entry's name, which starts where the previous entry's ends.
    name_end: usize,
    /// The nearest earlier entry that was still open at `start`.
    enclosing: Option<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Table {
    entries: Vec<Entry>,
    names: Vec<u8>,
    /// Whether it is of a file that lists only what it exports.
    pub(crate) is_stripped: bool,
}

impl Table {
    pub(crate) fn new(mut listed: Vec<Listed<'_>>) -> Self {
        let by_preference = |a: &Listed<'_>, b: &Listed<'_>| a.preference().cmp(&b.preference());
        listed.sort_by(|a, b| a.start.cmp(&b.start).then_with(|| by_preference(a, b)));
        listed.dedup_by_key(|symbol| symbol.start);

        let mut table = Self { entries: Vec::with_capacity(listed.len()), ..Self::default() };
        for (index, symbol) in listed.iter().enumerate() {
            let end = match symbol.extent {
                Extent::Size(size) => symbol.start.saturating_add(size),
                Extent::AtMostTo(limit) => {
                    listed.get(index + 1).map_or(limit, |next| next.start.min(limit))
                }
            };
            let enclosing = table.innermost(table.entries.len(), symbol.start);
            table.names.extend_from_slice(&symbol.name);
            let name_end = table.names.len();
            table.entries.push(Entry { start: symbol.start, end, name_end, enclosing });
        }
        table
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The innermost symbol that holds `address`.
    pub(crate) fn find(&self, address: u64) -> Option<Symbol<'_>> {
        let started = self.entries.partition_point(|entry| entry.start <= address);
        Some(self.symbol(self.innermost(started, address)?))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Symbol<'_>> {
        (0..).zip(&self.entries).map(|(id, _)| self.symbol(id))
    }

    /// The last of the first `count` entries that ends after `address`.
    fn innermost(&self, count: usize, address: u64) -> Option<u32> {
        let mut id = u32::try_from(count.checked_sub(1)?).ok()?;
        while self.entries[id as usize].end <= address {
            id = self.entries[id as usize].enclosing?;
        }
        Some(id)
    }

    fn symbol(&self, id: u32) -> Symbol<'_> {
        let Entry { start, end, name_end, .. } = self.entries[id as usize];
        let name_start = id.checked_sub(1).map_or(0, |last| self.entries[last as usize].name_end);
        Symbol { start, end, name: &self.names[name_start..name_end], is_synthetic: false }
    }
}

#[cfg(test)]
mod tests {
    use super::Binding::{Global, Local, Weak};
    use super::Extent::{AtMostTo, Size};
    use super::*;

    fn names_at(symbols: &[(u64, Extent, Binding, &str)], addresses: &[u64]) -> String {
        let listed = symbols.iter().map(|&(start, extent, binding, name)| Listed {
            start,
            extent,
            binding,
            name: name.as_bytes().into(),
        });
        let table = Table::new(listed.collect());
        let name = |&address| table.find(address).map_or("-".into(), |symbol| symbol.name());
        addresses.iter().map(name).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_gap_belongs_to_no_symbol() {
        let symbols = [(30, Size(5), Global, "b"), (10, Size(5), Global, "a")];
        assert_eq!(names_at(&symbols, &[9, 10, 14, 15, 30, 35]), "- a a - b -");
    }

    #[test]
    fn a_label_runs_to_the_next_symbol_or_its_limit() {
        let symbols = [(10, AtMostTo(25), Local, "a"), (20, AtMostTo(25), Local, "b")];
        assert_eq!(names_at(&symbols, &[19, 20, 24, 25]), "a b b -");
    }

    #[test]
    fn a_symbol_resumes_after_those_inside_it() {
        let symbols =
            [(0, Size(50), Global, "outer"), (10, Size(5), Local, "a"), (20, Size(5), Local, "b")];
        assert_eq!(names_at(&symbols, &[12, 15, 22, 49, 50]), "a outer b outer -");
    }

    #[test]
    fn the_plainest_alias_is_shown() {
        let symbols = [
            (0, AtMostTo(9), Global, "label"),
            (0, Size(4), Weak, "weak"),
            (0, Size(4), Local, "local"),
            (0, Size(4), Global, "__libc_malloc"),
            (0, Size(4), Global, "malloc"),
        ];
        assert_eq!(names_at(&symbols, &[0]), "malloc");
    }
}
