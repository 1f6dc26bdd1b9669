//! Inlined functions and source lines.

mod sections;
mod split;
mod units;

use std::collections::HashMap;
use std::path::PathBuf;

use addr2line::{LookupContinuation, LookupResult};
use sections::Reader;
pub(crate) use split::SplitFiles;
use units::Units;

use crate::elf::Elf;
use crate::{Frame, Problem, demangle};

/// The debug information of one file.
pub(crate) struct Dwarf {
    units: Units,
    split: SplitFiles,
}

impl Dwarf {
    pub(crate) fn new(file: &Elf, supplement: Option<&Elf>, split: SplitFiles) -> Option<Self> {
        let units = Units::new(sections::linked(file)?, supplement.and_then(sections::linked));
        Some(Self { units, split })
    }

    /// The frames at `address`, from the innermost. `None` if there are none.
    pub(crate) fn frames(&self, address: u64) -> Option<Vec<Frame>> {
        let context = self.units.context_for(address)?;
        let mut lookup = context.find_frames(address);
        let mut found = loop {
            match lookup {
                LookupResult::Output(found) => break found.ok()?,
                LookupResult::Load { load, continuation } => {
                    lookup = continuation.resume(self.split.load(&load));
                }
            }
        };
        let frames: Vec<_> =
            std::iter::from_fn(|| found.next().ok()?.as_ref().map(frame)).collect();
        (!frames.is_empty()).then_some(frames)
    }

    /// The MD5 of each source file of the unit that holds `address`. Only DWARF 5 has room for them.
    pub(crate) fn checksums(&self, address: u64) -> Option<HashMap<PathBuf, [u8; 16]>> {
        let (dwarf, unit) = self.units.unit_at(address)?;
        let header = unit.line_program.as_ref()?.header();
        let text = |bytes: Reader| String::from_utf8_lossy(&bytes).into_owned();
        let attribute = |value| dwarf.attr_string(&unit, value).ok().map(text);
        let files = header.file_names().iter().filter(|file| *file.md5() != [0; 16]);
        let checksums = files.filter_map(|file| {
            // The first folder is the unit's own.
            let folder = file.directory(header).filter(|_| file.directory_index() != 0);
            let parts = [unit.comp_dir.clone().map(text), folder.and_then(attribute)];
            let path = parts.into_iter().flatten().chain([attribute(file.path_name())?]);
            Some((path.collect(), *file.md5()))
        });
        Some(checksums.collect())
    }

    /// Why a part that was split off could not be used.
    pub(crate) fn problem(&self) -> Option<Problem> {
        self.split.problem()
    }
}

impl std::fmt::Debug for Dwarf {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Dwarf")
    }
}

fn frame(frame: &addr2line::Frame<'_, Reader>) -> Frame {
    let name = frame.function.as_ref().and_then(|function| function.raw_name().ok());
    let location = frame.location.as_ref();
    Frame {
        name: name.map(|name| demangle(&name).into_owned()),
        file: location.and_then(|location| location.file).map(str::to_owned),
        line: location.and_then(|location| location.line),
    }
}
