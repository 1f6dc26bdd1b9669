//! Finding a Go program's table of functions, and the addresses that it counts from.

use gimli::{EndianSlice, LittleEndian, Reader};

use crate::elf::Elf;
use crate::mapped::Bytes;

/// Where the table is. An external linker merges the second into the third.
const TABLE_SECTIONS: [&str; 3] = [".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"];

/// Where the runtime's `moduledata` is, since Go 1.26 and before.
const MODULE_SECTIONS: [&str; 2] = [".go.module", ".noptrdata"];

/// The layouts of the table, by the release that brought each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Go116,
    /// Addresses have become 32-bit offsets.
    Go118,
    /// Functions have gained a first line, and inlined calls have lost fields.
    Go120,
}

/// The runtime's `pcHeader`.
#[derive(Debug)]
pub(super) struct Header {
    pub(super) format: Format,
    /// The unit in which code is measured, in bytes.
    pub(super) quantum: u8,
    pub(super) word_size: u8,
    pub(super) function_count: u64,
    /// The address that offsets of code count from.
    pub(super) text: u64,
    /// The address that offsets of a function's data count from, if it was found.
    pub(super) data: Option<u64>,
    pub(super) parts: Parts,
}

/// The offset of each part of the table.
#[derive(Debug)]
pub(super) struct Parts {
    pub(super) function_names: u64,
    /// For each compilation unit, the offsets of its files' names.
    pub(super) unit_files: u64,
    pub(super) file_names: u64,
    /// Values that change along a function, such as the line.
    pub(super) values: u64,
    pub(super) functions: u64,
}

impl Header {
    /// The header of the table in `image`, and the bytes from there on.
    pub(super) fn find(image: &Elf) -> Option<(Self, Bytes)> {
        if !image.has_section(".gopclntab") && !image.has_section(".go.buildinfo") {
            return None;
        }
        let section = TABLE_SECTIONS.into_iter().find(|name| image.has_section(name))?;
        let bytes = image.relocated_section(section)?;
        let mut offsets = (0..bytes.len()).step_by(4);
        let (offset, mut header) = offsets.find_map(|at| Some((at, Self::parse(&bytes[at..])?)))?;
        if header.format != Format::Go116 {
            let address = image.section_address(section)?.checked_add(offset as u64)?;
            header.read_module(image, address);
        }
        Some((header, bytes.share(&bytes[offset..])))
    }

    fn parse(table: &[u8]) -> Option<Self> {
        let [
            magic,
            0xff,
            0xff,
            0xff,
            0,
            0,
            quantum @ (1 | 2 | 4),
            word_size @ (4 | 8),
            ref rest @ ..,
        ] = *table
        else {
            return None;
        };
        let format = match magic {
            0xfa => Format::Go116,
            0xf0 => Format::Go118,
            0xf1 => Format::Go120,
            _ => return None,
        };
        let mut rest = EndianSlice::new(rest, LittleEndian);
        let mut word = || rest.read_address(word_size).ok();
        let (function_count, _file_count) = (word()?, word()?);
        let text = if format == Format::Go116 { 0 } else { word()? };
        let offsets = [word()?, word()?, word()?, word()?, word()?];
        let [function_names, unit_files, file_names, values, functions] = offsets;
        let parts = Parts { function_names, unit_files, file_names, values, functions };
        (offsets.is_sorted() && functions < table.len() as u64).then_some(Self {
            format,
            quantum,
            word_size,
            function_count,
            text,
            data: None,
            parts,
        })
    }

    /// Takes the addresses from the runtime's `moduledata`, which starts with two pointers into the
    /// table at `address`. Since Go 1.26 the header has neither address.
    fn read_module(&mut self, image: &Elf, address: u64) {
        const TEXT: usize = 22;
        const TEXT_END: usize = 23;
        const TYPES: usize = 37;

        let bytes = MODULE_SECTIONS.into_iter().find_map(|name| image.relocated_section(name));
        let bytes = bytes.unwrap_or_default();
        let mut bytes = EndianSlice::new(&bytes, LittleEndian);
        let words: Vec<_> =
            std::iter::from_fn(|| bytes.read_address(self.word_size).ok()).collect();
        let start = [address, address.wrapping_add(self.parts.function_names)];
        let module = words.windows(2).position(|it| it == start).map(|at| &words[at..]);
        let Some(module) = module.filter(|it| it.len() > TYPES + 1) else { return };
        let data = match module[TYPES..] {
            _ if self.format == Format::Go118 => 38,
            // Go 1.27 has the same format, and a size between the start of the types and their end.
            [types @ (1..), size, end, ..] if types.saturating_add(size) <= end => 43,
            _ => 40,
        };
        self.text = module[TEXT];
        // The structure is private to the runtime, and a later one may have a size in this place.
        self.data = module.get(data).copied().filter(|&data| data >= module[TEXT_END]);
    }
}
