//! An ELF file.

mod plt;
mod symbols;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, OsStr};
use std::fs::Metadata;
use std::io::{Cursor, Read};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::{
    Object, ObjectSection, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationTarget,
};
use pmuscope_import::decompress;

use crate::mapped::Bytes;
use crate::{Architecture, BuildId, MappedFile, Problem, ProblemKind};

pub(crate) use symbols::table;

const MAX_EMBEDDED_BYTES: u64 = 1 << 30;

/// A part of the file that is loaded into memory.
#[derive(Clone, Debug)]
struct Segment {
    offset: u64,
    address: u64,
    size: u64,
}

/// What a pointer in a file's data will point to once the file is loaded.
pub(crate) enum Pointee {
    Address(u64),
    /// A symbol that another file may define, as the linker spells it.
    Named(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Elf {
    path: PathBuf,
    bytes: Bytes,
    segments: Vec<Segment>,
    build_id: Option<BuildId>,
}

impl Elf {
    pub(crate) fn open(path: &Path) -> Result<Self, Problem> {
        let file = MappedFile::open(path).map_err(|e| Problem::from_io(path.display(), &e))?;
        Self::new(path.to_owned(), file.into())
    }

    pub(crate) fn new(path: PathBuf, bytes: Bytes) -> Result<Self, Problem> {
        let file = object::File::parse(&*bytes).map_err(|error| {
            let detail = format!("it is not a whole ELF file ({error})");
            Problem::new(ProblemKind::Unreadable, path.display(), detail)
        })?;
        let segments = file.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            Segment { offset, address: segment.address(), size }
        });
        let segments = segments.collect();
        let build_id = file.build_id().ok().flatten().and_then(BuildId::new);
        let mut elf = Self { path, bytes, segments, build_id };
        // A supplement of DWARF 5 is known by a checksum in place of an id.
        let checksum = || elf.debug_sup().filter(|(path, _)| path.as_os_str().is_empty());
        elf.build_id = build_id.or_else(|| Some(checksum()?.1));
        Ok(elf)
    }

    /// The parsed headers. Reading them again is cheap, and so nothing need borrow from `bytes`.
    fn parsed(&self) -> Option<object::File<'_>> {
        object::File::parse(&*self.bytes).ok()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn metadata(&self) -> Option<&Metadata> {
        self.bytes.metadata()
    }

    pub(crate) fn build_id(&self) -> Option<BuildId> {
        self.build_id
    }

    pub(crate) fn architecture(&self) -> Option<Architecture> {
        match self.parsed()?.architecture() {
            object::Architecture::X86_64 => Some(Architecture::X86_64),
            object::Architecture::Aarch64 => Some(Architecture::Aarch64),
            object::Architecture::Arm => Some(Architecture::Arm),
            object::Architecture::Riscv64 => Some(Architecture::Riscv64),
            _ => None,
        }
    }

    pub(crate) fn machine(&self) -> Option<&'static str> {
        Some(match self.parsed()?.architecture() {
            object::Architecture::X86_64 => "x86_64",
            object::Architecture::I386 => "i686",
            object::Architecture::Aarch64 => "aarch64",
            object::Architecture::Arm => "arm",
            object::Architecture::Riscv64 => "riscv64",
            object::Architecture::PowerPc64 => "powerpc64le",
            object::Architecture::S390x => "s390x",
            _ => return None,
        })
    }

    /// The address at which a program starts.
    pub(crate) fn entry(&self) -> Option<u64> {
        Some(self.parsed()?.entry())
    }

    pub(crate) fn is_little_endian(&self) -> bool {
        self.parsed().is_none_or(|file| file.is_little_endian())
    }

    /// The address for which the byte at `offset` was linked.
    #[inline]
    pub(crate) fn address_at(&self, offset: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let within = offset.checked_sub(segment.offset).filter(|&at| at < segment.size)?;
            segment.address.checked_add(within)
        })
    }

    pub(crate) fn bytes_at(&self, addresses: &Range<u64>) -> Option<&[u8]> {
        self.segments.iter().find_map(|segment| {
            let offset = |address: u64| {
                let within = address.checked_sub(segment.address).filter(|&n| n <= segment.size)?;
                usize::try_from(segment.offset.checked_add(within)?).ok()
            };
            self.bytes.get(offset(addresses.start)?..offset(addresses.end)?)
        })
    }

    pub(crate) fn has_section(&self, name: &str) -> bool {
        let has_bytes = |file: object::File<'_>| Some(file.section_by_name(name)?.file_range()?.1);
        self.parsed().and_then(has_bytes).is_some_and(|size| size > 0)
    }

    /// A section's contents, decompressed. `None` if it is absent or empty.
    pub(crate) fn section(&self, name: &str) -> Option<Bytes> {
        self.contents(&self.parsed()?.section_by_name(name)?)
    }

    /// The contents of each section whose name ends so.
    pub(crate) fn sections(&self, ending: &str) -> Vec<Bytes> {
        let Some(file) = self.parsed() else { return Vec::new() };
        let named = file.sections().filter(|it| it.name().is_ok_and(|name| name.ends_with(ending)));
        named.filter_map(|section| self.contents(&section)).collect()
    }

    fn contents(&self, section: &object::Section<'_, '_>) -> Option<Bytes> {
        let bytes = match section.uncompressed_data().ok()? {
            Cow::Borrowed(bytes) => self.bytes.share(bytes),
            Cow::Owned(bytes) => bytes.into(),
        };
        (!bytes.is_empty()).then_some(bytes)
    }

    /// A section's contents as the loader would leave them, if the file were loaded at 0. Some
    /// linkers store a pointer only in its relocation.
    pub(crate) fn relocated_section(&self, name: &str) -> Option<Bytes> {
        let (stored, start) = (self.section(name)?, self.section_address(name)?);
        let (file, mut bytes) = (self.parsed()?, Cow::Borrowed(&*stored));
        for (slot, relocation) in file.dynamic_relocations().into_iter().flatten() {
            let pointer = relocation.addend().to_le_bytes();
            if relocation.target() == RelocationTarget::Absolute
                && !relocation.has_implicit_addend()
                && file.is_64()
                && let Ok(at) = usize::try_from(slot.wrapping_sub(start))
                && bytes.get(at..).and_then(<[u8]>::first_chunk).is_some_and(|it| *it != pointer)
            {
                bytes.to_mut()[at..][..pointer.len()].copy_from_slice(&pointer);
            }
        }
        Some(stored.share(&bytes))
    }

    pub(crate) fn section_address(&self, name: &str) -> Option<u64> {
        Some(self.parsed()?.section_by_name(name)?.address())
    }

    pub(crate) fn address_of(&self, symbol: &str) -> Option<u64> {
        Some(self.parsed()?.symbol_by_name(symbol)?.address())
    }

    /// What the 64-bit pointers at `slots` point to.
    pub(crate) fn pointees(&self, slots: &HashSet<u64>) -> HashMap<u64, Pointee> {
        let stored = slots.iter().filter_map(|&slot| {
            let bytes = self.bytes_at(&(slot..slot.checked_add(8)?))?;
            Some((slot, Pointee::Address(u64::from_le_bytes(bytes.try_into().ok()?))))
        });
        let file = self.parsed();
        let relocations =
            file.iter().flat_map(|file| file.dynamic_relocations().into_iter().flatten());
        let relocated =
            relocations.filter(|(slot, _)| slots.contains(slot)).filter_map(|(slot, it)| {
                let RelocationTarget::Symbol(index) = it.target() else {
                    return Some((slot, Pointee::Address(it.addend().cast_unsigned())));
                };
                let symbol = file.as_ref()?.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
                Some((slot, Pointee::Named(symbol.name().ok()?.to_owned())))
            });
        stored.chain(relocated).collect()
    }

    /// The name and the checksum of the separate debug file.
    pub(crate) fn debug_link(&self) -> Option<(&OsStr, u32)> {
        let (name, checksum) = self.parsed()?.gnu_debuglink().ok()??;
        (!name.contains(&b'/')).then_some((OsStr::from_bytes(name), checksum))
    }

    /// The symbols that Fedora and Android leave in a stripped file, compressed.
    pub(crate) fn embedded_debug_file(&self) -> Option<Self> {
        let (packed, mut bytes) = (self.section(".gnu_debugdata")?, Vec::new());
        let (unpacked, _) = decompress(Cursor::new(packed.to_vec())).ok()?;
        unpacked.take(MAX_EMBEDDED_BYTES).read_to_end(&mut bytes).ok()?;
        Self::new(self.path.clone(), bytes.into()).ok()
    }

    /// The CRC by which a debug link identifies this file.
    pub(crate) fn checksum(&self) -> u32 {
        let mut crc = flate2::Crc::new();
        crc.update(&self.bytes);
        crc.sum()
    }

    /// The file that holds the rest of this one's debug information.
    pub(crate) fn supplement_link(&self) -> Option<(PathBuf, BuildId)> {
        let Some((path, id)) = self.parsed()?.gnu_debugaltlink().ok()? else {
            return self.debug_sup();
        };
        Some((OsStr::from_bytes(path).into(), BuildId::new(id)?))
    }

    /// The path and the checksum of a supplement of DWARF 5. In the supplement itself, the path is empty.
    fn debug_sup(&self) -> Option<(PathBuf, BuildId)> {
        let section = self.section(".debug_sup")?;
        // They follow the version and a flag.
        let path = CStr::from_bytes_until_nul(section.get(3..)?).ok()?.to_bytes();
        let (&len, checksum) = section.get(4 + path.len()..)?.split_first()?;
        Some((OsStr::from_bytes(path).into(), BuildId::new(checksum.get(..len.into())?)?))
    }
}
