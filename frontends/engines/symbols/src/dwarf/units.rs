//! Parsing only the compilation units that are asked about.
//!
//! `addr2line` starts by reading the top of every unit. For the C library's thousands, that takes
//! longer than all the rest of a small report. So it is shown one unit at a time where that will do.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use addr2line::Context;
use gimli::{Abbreviation, DebugInfoOffset, Dwarf, DwarfSections, Section, Unit};
use hashbrown::HashMap;

use super::sections::Reader;
use crate::mapped::Bytes;

/// A context, once it is asked for, unless there can be none. It parses as it goes, hence the lock.
type Parsed = OnceLock<Option<Box<Mutex<Context<Reader>>>>>;

pub(super) struct Units {
    sections: DwarfSections<Reader>,
    supplement: Option<DwarfSections<Reader>>,
    /// The ranges of code, in order, each with its unit. `None` unless all units are listed.
    ranges: Option<Vec<(Range<u64>, DebugInfoOffset)>>,
    /// Each of those by itself, so that threads can look in several at once.
    alone: HashMap<DebugInfoOffset, Parsed>,
    whole: Parsed,
}

impl Units {
    pub(super) fn new(
        sections: DwarfSections<Reader>,
        supplement: Option<DwarfSections<Reader>>,
    ) -> Self {
        let ranges = supplement.is_none().then(|| listed_ranges(&sections)).flatten();
        let alone = ranges.iter().flatten().map(|&(_, unit)| (unit, Parsed::new())).collect();
        Self { sections, supplement, ranges, alone, whole: Parsed::new() }
    }

    pub(super) fn context_for(&self, address: u64) -> Option<MutexGuard<'_, Context<Reader>>> {
        if let Some(ranges) = &self.ranges {
            let unit = listed_unit(ranges, address)?;
            if let Some(context) = locked(&self.alone[&unit], || alone(&self.sections, unit)) {
                return Some(context);
            }
        }
        let all = || self.sections.borrow_with_sup(self.supplement.as_ref(), Reader::clone);
        locked(&self.whole, || Context::from_dwarf(all()).ok())
    }

    /// The unit that holds `address`, or its skeleton if it was split. It is parsed at each call.
    pub(super) fn unit_at(&self, address: u64) -> Option<(Dwarf<Reader>, Unit<Reader>)> {
        let dwarf = self.sections.borrow_with_sup(self.supplement.as_ref(), Reader::clone);
        let unit = if let Some(ranges) = &self.ranges {
            let header = dwarf.debug_info.header_from_offset(listed_unit(ranges, address)?);
            dwarf.unit(header.ok()?).ok()?
        } else {
            let holds_it = |unit: &Unit<Reader>| {
                let mut ranges =
                    dwarf.unit_ranges(unit).into_iter().flatten().map_while(Result::ok);
                ranges.any(|range| range.begin > 0 && (range.begin..range.end).contains(&address))
            };
            dwarf
                .units()
                .map_while(Result::ok)
                .filter_map(|it| dwarf.unit(it).ok())
                .find(holds_it)?
        };
        Some((dwarf, unit))
    }
}

fn locked(
    parsed: &Parsed,
    parse: impl FnOnce() -> Option<Context<Reader>>,
) -> Option<MutexGuard<'_, Context<Reader>>> {
    let context = parsed.get_or_init(|| parse().map(|it| Box::new(it.into()))).as_ref()?;
    Some(context.lock().unwrap_or_else(PoisonError::into_inner))
}

fn listed_unit(ranges: &[(Range<u64>, DebugInfoOffset)], address: u64) -> Option<DebugInfoOffset> {
    let before = &ranges[..ranges.partition_point(|(range, _)| range.start <= address)];
    before.last().filter(|(range, _)| range.contains(&address)).map(|&(_, unit)| unit)
}

fn listed_ranges(sections: &DwarfSections<Reader>) -> Option<Vec<(Range<u64>, DebugInfoOffset)>> {
    let (mut ranges, mut listed) = (Vec::new(), 0);
    for header in sections.debug_aranges.headers() {
        let header = header.ok()?;
        for entry in header.entries() {
            let gimli::Range { begin, end } = entry.ok()?.range();
            // The linker leaves what it has dropped at 0.
            ranges.extend(
                (0 < begin && begin < end).then(|| (begin..end, header.debug_info_offset())),
            );
        }
        listed += 1;
    }
    ranges.sort_unstable_by_key(|(range, _)| range.start);
    (listed >= sections.debug_info.units().count()).then_some(ranges)
}

/// A context for one unit. `None` if it refers to others, as after link-time optimization or `dwz`.
fn alone(sections: &DwarfSections<Reader>, unit: DebugInfoOffset) -> Option<Context<Reader>> {
    let header = sections.debug_info.header_from_offset(unit).ok()?;
    let abbreviations = header.abbreviations(&sections.debug_abbrev).ok()?;
    // Every compiler numbers them from 1.
    let mut attributes =
        (1..).map_while(|code| abbreviations.get(code)).flat_map(Abbreviation::attributes);
    if abbreviations.get(1).is_none() || attributes.any(|it| it.form() == gimli::DW_FORM_ref_addr) {
        return None;
    }
    let (mut dwarf, info) = (sections.borrow(Reader::clone), sections.debug_info.reader());
    dwarf.debug_info = info.range(unit.0..unit.0 + header.length_including_self()).into();
    dwarf.debug_aranges = Reader::new(Bytes::default(), gimli::Reader::endian(info)).into();
    Context::from_dwarf(dwarf).ok()
}
