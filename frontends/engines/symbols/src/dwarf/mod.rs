//! Inlined functions and source lines.

mod sections;
mod split;
mod units;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use addr2line::{LookupContinuation, LookupResult};
use sections::Reader;
pub(crate) use split::SplitFiles;
use units::Units;

use crate::elf::Elf;
use crate::source_files::Fingerprint;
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

    /// What the unit that holds `address` knows of the text of each of its source files.
    pub(crate) fn fingerprints(&self, address: u64) -> Option<HashMap<PathBuf, Fingerprint>> {
        let (dwarf, unit) = self.units.unit_at(address)?;
        let mut rows = unit.line_program.clone()?.rows();
        let mut places = HashMap::<_, BTreeSet<_>>::new();
        while let Ok(Some((_, row))) = rows.next_row() {
            if let (Some(line), gimli::ColumnType::Column(column)) = (row.line(), row.column()) {
                places.entry(row.file_index()).or_default().insert((line.get(), column.get()));
            }
        }
        let header = rows.header();
        let text = |bytes: Reader| String::from_utf8_lossy(&bytes).into_owned();
        let attribute = |value| dwarf.attr_string(&unit, value).ok().map(text);
        let mut fingerprints = HashMap::<_, Fingerprint>::new();
        // Files are numbered from 1 before DWARF 5, which may list the first twice.
        for (index, file) in (u64::from(header.version() < 5)..).zip(header.file_names()) {
            let Some(name) = attribute(file.path_name()) else { continue };
            // The first folder is the unit's own.
            let folder = file.directory(header).filter(|_| file.directory_index() != 0);
            let parts = [unit.comp_dir.clone().map(text), folder.and_then(attribute), Some(name)];
            let known = fingerprints.entry(parts.into_iter().flatten().collect()).or_default();
            known.md5 = known.md5.or(Some(*file.md5()).filter(|it| *it != [0; 16]));
            known.places.extend(places.remove(&index).into_iter().flatten());
        }
        Some(fingerprints)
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
