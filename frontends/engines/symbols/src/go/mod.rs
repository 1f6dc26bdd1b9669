//! The table by which Go's runtime names its own stacks, and which stripping therefore leaves.

mod header;

use std::ffi::CStr;

use gimli::{EndianSlice, LittleEndian, Reader};

use crate::Frame;
use crate::elf::Elf;
use crate::mapped::Bytes;
use crate::table::{Binding, Extent, Listed};
use header::{Format, Header};

/// Which of a function's lists of values gives the inlined call at each instruction.
const INLINED_CALL_VALUES: u64 = 2;

/// Which of a function's data is the array of its inlined calls.
const INLINED_CALL_DATA: u64 = 3;

/// Bounds on the work of one lookup in a damaged table.
const LONGEST_NAME: usize = 64 << 10;
const MOST_FRAMES: usize = 256;

/// A Go program's `pclntab`.
#[derive(Debug)]
pub(crate) struct GoTable {
    image: Elf,
    bytes: Bytes,
    header: Header,
    /// Each function's address, in order, and the offset of its record. The last only ends the code.
    index: Vec<(u64, u64)>,
}

/// What is needed of the runtime's `_func`. But for the last, each is an offset in its part.
struct Function {
    name: u32,
    files: u32,
    lines: u32,
    /// The first of its unit's files, which is counted in entries.
    unit: u32,
    /// The offset of the values that index the inlined calls, and the address of those calls.
    inlined_calls: Option<(u32, u64)>,
}

impl GoTable {
    /// The table of `image`, if that is a little-endian program of Go 1.16 or later.
    pub(crate) fn find(image: &Elf) -> Option<Self> {
        let (header, bytes) = Header::find(image)?;
        let mut table = Self { image: image.clone(), bytes, header, index: Vec::new() };
        let mut fields = table.at(table.header.parts.functions, 0)?;
        let mut field = || fields.read_address(table.address_size()).ok();
        let entry = |_| Some((table.header.text.checked_add(field()?)?, field().unwrap_or(0)));
        table.index = (0..=table.header.function_count).map(entry).collect::<Option<_>>()?;
        table.index.is_sorted_by_key(|&(start, _)| start).then_some(table)
    }

    /// The symbols of its functions.
    pub(crate) fn symbols(&self) -> Vec<Listed<'_>> {
        // A name is shared by at most a function and its wrapper, unless the table is damaged.
        let (mut symbols, mut allowance) = (Vec::new(), 2 * self.bytes.len());
        for (&(start, record), &(end, _)) in self.index.iter().zip(self.index.iter().skip(1)) {
            let name = self.function(record).and_then(|it| self.function_name(it.name));
            let Some(left) = allowance.checked_sub(name.map_or(LONGEST_NAME, <[u8]>::len)) else {
                break;
            };
            allowance = left;
            if let Some(name) = name.filter(|name| !name.is_empty() && start < end) {
                let extent = Extent::Size(end - start);
                symbols.push(Listed { start, extent, binding: Binding::Global, name: name.into() });
            }
        }
        symbols
    }

    /// The frames at `address`, from the innermost.
    pub(crate) fn frames(&self, address: u64) -> Option<Vec<Frame>> {
        let next = self.index.partition_point(|&(start, _)| start <= address);
        let &(start, record) = self.index[..next].last().filter(|_| next < self.index.len())?;
        let function = self.function(record)?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (mut frames, mut offset) = (Vec::new(), address - start);
        while frames.len() < MOST_FRAMES {
            let call = self.inlined_call(&function, offset);
            frames.push(Frame {
                name: self.function_name(call.map_or(function.name, |(name, _)| name)).map(text),
                file: self.file_name(&function, offset).map(text),
                line: self.value(function.lines, offset).filter(|&line| line > 0),
            });
            match call {
                Some((_, in_caller)) => offset = in_caller.into(),
                None => return Some(frames),
            }
        }
        None
    }

    fn function(&self, record: u64) -> Option<Function> {
        let Header { format, word_size, data, ref parts, .. } = self.header;
        let start = record.checked_add(self.address_size().into())?;
        let field =
            |index: u64| self.at(parts.functions, start.checked_add(4 * index)?)?.read_u32().ok();
        // The lists of values follow the fixed fields, the last byte of which counts the data.
        let fixed = if format == Format::Go120 { 10 } else { 9 };
        let (value_count, data_count) = (u64::from(field(6)?), u64::from(field(fixed - 1)? >> 24));
        let calls = || match format {
            _ if value_count <= INLINED_CALL_VALUES || data_count <= INLINED_CALL_DATA => None,
            Format::Go116 => {
                let word_size = u64::from(word_size);
                let pointers = (start + 4 * (fixed + value_count)).next_multiple_of(word_size);
                let mut pointer =
                    self.at(parts.functions, pointers + INLINED_CALL_DATA * word_size)?;
                pointer.read_address(self.header.word_size).ok().filter(|&it| it != 0)
            }
            Format::Go118 | Format::Go120 => {
                let offset = field(fixed + value_count + INLINED_CALL_DATA)?;
                data?.checked_add(offset.into()).filter(|_| offset != u32::MAX)
            }
        };
        Some(Function {
            name: field(0)?,
            files: field(4)?,
            lines: field(5)?,
            unit: field(7)?,
            inlined_calls: field(fixed + INLINED_CALL_VALUES).zip(calls()),
        })
    }

    /// The function that is inlined at `offset`, and an offset whose place is that of its call.
    fn inlined_call(&self, function: &Function, offset: u64) -> Option<(u32, u32)> {
        let (values, calls) = function.inlined_calls?;
        let (size, name_at) = if self.header.format == Format::Go120 { (16, 4) } else { (20, 12) };
        let address = calls.checked_add(u64::from(self.value(values, offset)?) * size + name_at)?;
        let fields = self.image.bytes_at(&(address..address.checked_add(8)?))?;
        let mut fields = EndianSlice::new(fields, LittleEndian);
        Some((fields.read_u32().ok()?, fields.read_u32().ok()?))
    }

    /// The value at `offset` in a function, of the list at `list`. `None` if it is negative.
    ///
    /// A list has pairs of a change of the value, which starts at -1, and a length of code.
    fn value(&self, list: u32, offset: u64) -> Option<u32> {
        let mut pairs = self.at(self.header.parts.values, list.into()).filter(|_| list != 0)?;
        let (mut value, mut end) = (u32::MAX, 0);
        while end <= offset {
            let change = pairs.read_uleb128_u32().ok().filter(|&it| it != 0 || end == 0)?;
            let len = pairs.read_uleb128_u32().ok().filter(|&it| it != 0)?;
            // The lowest bit is the sign.
            value = value.wrapping_add((change >> 1) ^ (change & 1).wrapping_neg());
            end = end.checked_add(u64::from(len) * u64::from(self.header.quantum))?;
        }
        (value.cast_signed() >= 0).then_some(value)
    }

    fn function_name(&self, offset: u32) -> Option<&[u8]> {
        self.name(self.header.parts.function_names, offset)
    }

    fn file_name(&self, function: &Function, offset: u64) -> Option<&[u8]> {
        let entry = u64::from(function.unit) + u64::from(self.value(function.files, offset)?);
        let name = self.at(self.header.parts.unit_files, 4 * entry)?.read_u32().ok()?;
        self.name(self.header.parts.file_names, name)
    }

    fn name(&self, part: u64, offset: u32) -> Option<&[u8]> {
        let rest = self.at(part, offset.into())?.slice();
        Some(CStr::from_bytes_until_nul(&rest[..rest.len().min(LONGEST_NAME)]).ok()?.to_bytes())
    }

    /// The bytes from `offset` in a part to the end of the table.
    fn at(&self, part: u64, offset: u64) -> Option<EndianSlice<'_, LittleEndian>> {
        let start = usize::try_from(part.checked_add(offset)?).ok()?;
        Some(EndianSlice::new(self.bytes.get(start..)?, LittleEndian))
    }

    /// The bytes of a function's address, and of each field of the index.
    fn address_size(&self) -> u8 {
        if self.header.format == Format::Go116 { self.header.word_size } else { 4 }
    }
}
