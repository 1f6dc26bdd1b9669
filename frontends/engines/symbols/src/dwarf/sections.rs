//! Loading the DWARF sections of each kind of file.

use gimli::{
    DebugInfo, Dwarf, DwarfPackage, DwarfSections, EndianReader, RunTimeEndian, SectionId, UnitType,
};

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

/// The sections of a `.dwo`, with its compilation unit first. DWARF 5 may have type units before that,
/// in the same section or in others of its name.
pub(super) fn split(file: &Elf) -> Option<Dwarf<Reader>> {
    let mut dwarf = Dwarf::load(|id| section(file, id.dwo_name())).ok()?;
    let from_unit = file.sections("debug_info.dwo").into_iter().find_map(|bytes| {
        let section = reader(file, bytes);
        let mut units = DebugInfo::from(section.clone()).units();
        let mut units = std::iter::from_fn(|| units.next().ok()?);
        let unit = units.find(|it| !matches!(it.type_(), UnitType::SplitType { .. }))?;
        Some(section.range_from(unit.debug_info_offset()?.0..))
    });
    dwarf.debug_info = from_unit?.into();
    Some(dwarf)
}

/// The sections of a `.dwp`.
pub(super) fn package(file: &Elf) -> Option<DwarfPackage<Reader>> {
    DwarfPackage::load(|id| section(file, id.dwo_name()), section(file, None).ok()?).ok()
}

/// The section called `name`, or else an empty one.
#[expect(clippy::unnecessary_wraps, reason = "gimli's loaders return a `Result`")]
fn section(file: &Elf, name: Option<&str>) -> gimli::Result<Reader> {
    Ok(reader(file, name.and_then(|name| file.section(name)).unwrap_or_default()))
}

fn reader(file: &Elf, bytes: Bytes) -> Reader {
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    Reader::new(bytes, endian)
}
