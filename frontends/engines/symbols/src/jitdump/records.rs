//! Reading the header and the records of a jitdump.

use std::collections::HashMap;
use std::ops::Range;

use gimli::{EndianSlice, Reader, RunTimeEndian};
use object::elf::{EM_386, EM_ARM};

use crate::table::{Binding, Extent, Listed};

type Fields<'f> = EndianSlice<'f, RunTimeEndian>;

/// The kinds of record that are read.
const LOAD: u32 = 0;
const MOVE: u32 = 1;
const LINES: u32 = 2;

/// What V8 puts in the header's padding.
const V8_MARK: u32 = 0xdead_beef;

/// The bytes that `perf inject` once put before each function's code. Some compilers add them to the
/// address of each line.
const ELF_HEADER_BYTES: u64 = 0x40;
/// The name of a line's file, if it is that of the line before.
const SAME_FILE: &[u8] = b"\xff";

/// The bytes of a line's entry before its file's name.
const LINE_FIELDS: usize = 16;

/// The most bytes that a record has after its last field.
const MOST_PADDING: usize = 8;

/// The arrival of a function's code at an address, which is as if that part of the file were mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeLoad {
    /// When it arrived, by the file's [clock](crate::JitDump::clock).
    pub time: u64,
    /// Where it is in the process.
    pub address: u64,
    /// Its length in bytes, which is never 0.
    pub len: u64,
    /// Where its copy is in the file.
    pub offset: u64,
}

/// The clock of a [`JitDump`](crate::JitDump).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JitClock {
    /// The nanoseconds of `CLOCK_MONOTONIC`.
    Monotonic,
    /// The CPU's own counter, such as x86's TSC.
    Cycles,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub(super) machine: u16,
    pub(super) clock: JitClock,
    /// What the compiler has added to the address of each line, if the header tells.
    line_bias: Option<u64>,
}

/// The start of a source line's code.
#[derive(Debug)]
pub(super) struct Line {
    pub(super) offset: u64,
    pub(super) number: u32,
    /// Where the name of its file is.
    pub(super) file: Range<usize>,
}

impl Header {
    /// The header of a file, and the records after it.
    fn parse(file: &[u8]) -> Option<(Self, Fields<'_>)> {
        let endian = match file.first_chunk()? {
            b"DTiJ" => RunTimeEndian::Little,
            b"JiTD" => RunTimeEndian::Big,
            _ => return None,
        };
        let mut fields = Fields::new(file, endian);
        let [_magic, _version, size, machine, padding, _pid] =
            words(&mut fields, Fields::read_u32)?;
        let [_time, flags] = words(&mut fields, Fields::read_u64)?;
        let machine = u16::try_from(machine).ok()?;
        let line_bias = match (padding, machine) {
            (V8_MARK, EM_386 | EM_ARM) => Some(0x34),
            (V8_MARK, _) => Some(ELF_HEADER_BYTES),
            _ => None,
        };
        let clock = if flags & 1 == 0 { JitClock::Monotonic } else { JitClock::Cycles };
        Some((Self { machine, clock, line_bias }, Fields::new(file.get(size as usize..)?, endian)))
    }
}

/// What the records of a file say.
pub(super) struct Log<'f> {
    file: &'f [u8],
    pub(super) header: Header,
    pub(super) loads: Vec<CodeLoad>,
    pub(super) functions: Vec<CodeLoad>,
    pub(super) symbols: Vec<Listed<'f>>,
    /// The functions that have lines, each with those.
    line_entries: Vec<(CodeLoad, Vec<LineEntry<'f>>)>,
    /// The functions, by the numbers that moves refer to.
    numbered: HashMap<u64, CodeLoad>,
    /// The count and the entries of lines, by the address of the code that they come before.
    early_lines: HashMap<u64, (u64, Fields<'f>)>,
}

impl<'f> Log<'f> {
    /// Reads `file` up to its first record that is not whole. `None` if it is no jitdump.
    pub(super) fn read(file: &'f [u8]) -> Option<Self> {
        let (header, mut records) = Header::parse(file)?;
        let (loads, functions, symbols, line_entries, numbered, early_lines) = Default::default();
        let mut log =
            Self { file, header, loads, functions, symbols, line_entries, numbered, early_lines };
        while log.read_record(&mut records).is_some() {}
        Some(log)
    }

    /// The lines of all functions, by offset.
    pub(super) fn lines(&self) -> Vec<Line> {
        let all = || {
            self.line_entries.iter().flat_map(|(load, entries)| {
                let within = |address: u64| address.wrapping_sub(load.address);
                entries
                    .iter()
                    .map(move |&(address, number, file)| (load, within(address), number, file))
            })
        };
        // LLVM leaves no mark, but its functions have a line from their first byte.
        let least =
            || all().map(|(_, within, ..)| within).min().filter(|&it| it == ELF_HEADER_BYTES);
        let bias = self.header.line_bias.or_else(least).unwrap_or(0);
        let lines = all().filter_map(|(load, within, number, file)| {
            let within =
                within.checked_sub(bias).filter(|&it| it < load.len && !file.is_empty())?;
            Some(Line { offset: load.offset + within, number, file: self.place(file) })
        });
        let mut lines: Vec<_> = lines.collect();
        lines.sort_by_key(|line| line.offset);
        lines
    }

    /// Reads the next record. `None` if there is no whole one.
    fn read_record(&mut self, records: &mut Fields<'f>) -> Option<()> {
        let [kind, size] = words(records, Fields::read_u32)?;
        let mut body = records.split((size as usize).checked_sub(8)?).ok()?;
        let time = body.read_u64().ok()?;
        // One that is damaged within says nothing of the next.
        let _ = match kind {
            LOAD => self.read_load(time, body),
            MOVE => self.read_move(time, body),
            LINES => self.keep_lines(body),
            _ => None,
        };
        Some(())
    }

    fn read_load(&mut self, time: u64, mut body: Fields<'f>) -> Option<()> {
        let [_task, _vma, address, len, number] = words(&mut body, Fields::read_u64)?;
        let name = body.read_null_terminated_slice().ok()?.slice();
        let lines = self.early_lines.remove(&address);
        let code = body.split(len.try_into().ok().filter(|&len| len > 0)?).ok()?;
        let load = CodeLoad { time, address, len, offset: self.place(&code).start as u64 };
        self.loads.push(load);
        self.functions.push(load);
        self.numbered.insert(number, load);
        let (extent, binding) = (Extent::Size(len), Binding::Global);
        self.symbols.push(Listed { start: load.offset, extent, binding, name: name.into() });
        let (count, entries) = lines?;
        let entries =
            line_entries(count, entries).or_else(|| mended_entries(count, entries, name))?;
        self.line_entries.push((load, entries));
        Some(())
    }

    fn read_move(&mut self, time: u64, mut body: Fields<'f>) -> Option<()> {
        let [_task, _vma, _from, address, _len, number] = words(&mut body, Fields::read_u64)?;
        self.loads.push(CodeLoad { time, address, ..*self.numbered.get(&number)? });
        Some(())
    }

    fn keep_lines(&mut self, mut body: Fields<'f>) -> Option<()> {
        let [address, count] = words(&mut body, Fields::read_u64)?;
        self.early_lines.insert(address, (count, body));
        Some(())
    }

    /// Where in the file `part` is.
    fn place(&self, part: &[u8]) -> Range<usize> {
        let start = part.as_ptr().addr() - self.file.as_ptr().addr();
        start..start + part.len()
    }
}

/// An address, its line, and the name of its file.
type LineEntry<'f> = (u64, u32, &'f [u8]);

/// The entries of a record of lines. `None` unless they fill it, and their names are text.
fn line_entries(count: u64, mut fields: Fields<'_>) -> Option<Vec<LineEntry<'_>>> {
    let (mut entries, mut file) = (Vec::new(), &[][..]);
    for _ in 0..count {
        let (address, number) = line_fields(&mut fields)?;
        let name = fields.read_null_terminated_slice().ok()?.slice();
        if name != SAME_FILE {
            file =
                str::from_utf8(name).ok().filter(|it| !it.contains(char::is_control))?.as_bytes();
        }
        entries.push((address, number, file));
    }
    (fields.len() <= MOST_PADDING).then_some(entries)
}

/// The entries as node 20 writes them, with as many bytes of its heap in place of each file's name.
/// The name is also in that of the `function`, which ends in ` FILE:LINE:COLUMN`. `None` if code of
/// another file was inlined.
fn mended_entries<'f>(
    count: u64,
    mut fields: Fields<'f>,
    function: &'f [u8],
) -> Option<Vec<LineEntry<'f>>> {
    let named = function.rsplitn(3, |&byte| byte == b':').nth(2)?;
    let fills_record = |file: &&[u8]| {
        let size = count.saturating_mul((LINE_FIELDS + file.len() + 1) as u64);
        (fields.len() as u64).checked_sub(size).is_some_and(|rest| rest <= MOST_PADDING as u64)
    };
    let spaces = (0..named.len()).filter(|&at| named[at] == b' ');
    let file = spaces.map(|at| &named[at + 1..]).find(fills_record)?;
    let mut first = None;
    let entry = |_| {
        let (address, number) = line_fields(&mut fields)?;
        let in_place = fields.split(file.len() + 1).ok()?;
        (in_place == *first.get_or_insert(in_place)).then_some((address, number, file))
    };
    (0..count).map(entry).collect()
}

fn line_fields(fields: &mut Fields<'_>) -> Option<(u64, u32)> {
    let address = fields.read_u64().ok()?;
    let [number, _column] = words(fields, Fields::read_u32)?;
    Some((address, number))
}

/// The next `N` numbers of one size.
fn words<'f, T: Copy + Default, const N: usize>(
    fields: &mut Fields<'f>,
    read: fn(&mut Fields<'f>) -> gimli::Result<T>,
) -> Option<[T; N]> {
    let mut words = [T::default(); N];
    for word in &mut words {
        *word = read(fields).ok()?;
    }
    Some(words)
}
