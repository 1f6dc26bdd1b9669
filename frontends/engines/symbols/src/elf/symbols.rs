//! The symbol tables of ELF files.

use object::{
    Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionFlags, SymbolFlags, elf,
};

use super::{Elf, plt};
use crate::table::{Binding, Extent, Listed, Table};

/// The symbols of `image` and of its debug file, its PLT entries, and the `others`.
///
/// `function_end` gives the end of the function that holds an address, by the unwinding rules.
pub(crate) fn table<'f>(
    image: &'f Elf,
    debug_file: Option<&'f Elf>,
    others: Vec<Listed<'f>>,
    function_end: impl Fn(u64) -> Option<u64>,
) -> Table {
    let is_stripped = !debug_file.into_iter().chain([image]).any(|it| it.has_section(".symtab"));
    let Some(image) = image.parsed() else { return Table::default() };
    let mut listed = others;
    if let Some(file) = debug_file.and_then(Elf::parsed) {
        listed.extend(file.symbols().filter_map(|symbol| list(&file, &symbol)));
    }
    let own = image.symbols().chain(image.dynamic_symbols());
    listed.extend(own.filter_map(|symbol| list(&image, &symbol)));
    if is_stripped {
        // Up to the next exported symbol there may be any number of other functions.
        for Listed { start, extent, .. } in &mut listed {
            if let Extent::AtMostTo(limit) = extent {
                *limit = function_end(*start).unwrap_or(start.saturating_add(1)).min(*limit);
            }
        }
    }
    listed.extend(plt::entries(&image, &listed));
    let mut table = Table::new(listed);
    table.is_stripped = is_stripped;
    table
}

fn list<'f>(file: &object::File<'f>, symbol: &object::Symbol<'f, '_>) -> Option<Listed<'f>> {
    let SymbolFlags::Elf { st_info, .. } = symbol.flags() else { return None };
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    let SectionFlags::Elf { sh_flags } = section.flags() else { return None };
    // Each section of a module starts at 0, and only `.text` is known to be loaded there.
    let is_placed = file.kind() != ObjectKind::Relocatable || section.name() == Ok(".text");
    let name = symbol.name_bytes().ok()?;
    let is_code = sh_flags & u64::from(elf::SHF_EXECINSTR) != 0;
    let is_wanted = match st_info & 0xf {
        elf::STT_FUNC | elf::STT_GNU_IFUNC => true,
        elf::STT_OBJECT => is_code,
        // `$x` and `$d` mark code and data for disassemblers, and `.L` is an assembler's own label.
        elf::STT_NOTYPE => is_code && !name.starts_with(b"$") && !name.starts_with(b".L"),
        _ => false,
    };
    if !is_wanted || !is_placed || name.is_empty() {
        return None;
    }
    // The lowest bit of an Arm function's address says that it is Thumb code.
    let start = symbol.address() & !u64::from(file.architecture() == Architecture::Arm);
    let extent = match symbol.size() {
        0 => Extent::AtMostTo(section.address().saturating_add(section.size())),
        size => Extent::Size(size),
    };
    let binding = match st_info >> 4 {
        elf::STB_WEAK => Binding::Weak,
        elf::STB_LOCAL => Binding::Local,
        _ => Binding::Global,
    };
    Some(Listed { start, extent, binding, name: name.into() })
}
