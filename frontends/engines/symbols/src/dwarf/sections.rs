//! Loading the DWARF sections of each kind of file.

use gimli::{Dwarf, DwarfPackage, DwarfSections, EndianReader, RunTimeEndian, SectionId};

use crate::elf::Elf;
use crate::mapped::Bytes;

pub(super) type Reader = EndianReader<RunTimeEndian, Bytes>;

/// The sections of a program, a library or a debug file.
pub(super) fn linked(file: &Elf) -> Option<DwarfSections<Reader>> {
    use SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro, DebugNames, DebugTypes};
    // These are large, often compressed, and say nothing of functions or lines.
    let unneeded = [DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro, DebugNames, DebugTypes];
    DwarfSections::load(|id| section(file, (!unneeded.contains(&id)).then(|| id.name()))).ok()
}

/// The sections of a `.dwo`.
pub(super) fn split(file: &Elf) -> Option<Dwarf<Reader>> {
    Dwarf::load(|id| section(file, id.dwo_name())).ok()
}

/// The sections of a `.dwp`.
pub(super) fn package(file: &Elf) -> Option<DwarfPackage<Reader>> {
    DwarfPackage::load(|id| section(file, id.dwo_name()), section(file, None).ok()?).ok()
}

/// The section called `name`, or else an empty one.
#[expect(clippy::unnecessary_wraps, reason = "gimli's loaders return a `Result`")]
fn section(file: &Elf, name: Option<&str>) -> gimli::Result<Reader> {
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    Ok(Reader::new(name.and_then(|name| file.section(name)).unwrap_or_default(), endian))
}
