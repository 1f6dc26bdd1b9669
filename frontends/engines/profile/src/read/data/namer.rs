//! Looking up an address: its function, its source line, and the functions that were inlined there.

use std::borrow::Cow;

use pmuscope_perf_data::layout::KERNEL_PATH;
use pmuscope_perf_data::{Dialect, Metadata};
use pmuscope_symbols::{Binary, Frame, demangle_with_parameters};

use super::dso::{Dso, DsoId, Dsos, Kind};
use super::naming::Frames;
use super::placer::Location;
use crate::Reader;
use crate::model::{Code, LineId, Script, Symbol};
use crate::read::file_name;

/// Android's linker puts this before its own symbols.
const LINKER_PREFIX: &str = "__dl_";
/// The library of the frames that say what a thread did.
const LABELS: &str = "[scheduler]";

/// What is known of one location.
#[derive(Debug, Default)]
pub(super) struct Named<'m> {
    address: u64,
    name: Option<Name<'m>>,
    /// What debug information says of the function that was called.
    outer: Option<Frame>,
    /// The innermost first.
    inlined: Vec<Frame>,
}

/// Many locations have one name, so it is not demangled yet.
#[derive(Clone, Copy, Debug)]
enum Name<'m> {
    Embedded(&'m [u8]),
    InFile(pmuscope_symbols::Symbol<'m>),
}

pub(super) struct Namer<'m> {
    pub(super) dsos: &'m Dsos,
    pub(super) metadata: &'m Metadata,
    pub(super) reader: &'m Reader,
    pub(super) wants_inlined: bool,
}

impl<'m> Namer<'m> {
    pub(super) fn look_up(&self, location: Location) -> Named<'m> {
        let unnamed = Named { address: location.position, ..Named::default() };
        let Some(id) = location.dso else { return unnamed };
        let dso = &self.dsos.all[id];
        if matches!(dso.kind, Kind::KernelSymbol | Kind::Label) {
            return Named { name: Some(Name::Embedded(dso.path.as_bytes())), ..unnamed };
        }
        let (embedded, has_symbols) =
            self.embedded(dso, location.position).unwrap_or((unnamed, false));
        // Embedded symbols are all that the device had, so only the user can know of a better file.
        if embedded.name.is_some() || has_symbols && !self.reader.has_symfs {
            return embedded;
        }
        let binary = self.dsos.binary(id, self.metadata);
        binary.and_then(|binary| self.in_file(binary, location)).unwrap_or(embedded)
    }

    /// Also returns whether the file has any symbols there.
    fn embedded(&self, dso: &Dso, position: u64) -> Option<(Named<'m>, bool)> {
        let (start, offset) = dso.mapping?;
        let ip = if dso.is_by_offset() {
            position.wrapping_sub(offset).wrapping_add(start)
        } else {
            position
        };
        // A module's symbols may be among the kernel's.
        let paths = [Some(dso.path.as_str()), dso.is_kernel().then_some(KERNEL_PATH)];
        let files = paths.into_iter().filter_map(|path| self.metadata.embedded.file(path?));
        let found = files.map(|file| {
            let address =
                if dso.kind == Kind::Generated { ip } else { file.address(ip, start, offset) };
            let name = file.symbol(address).map(Name::Embedded);
            (Named { address, name, ..Named::default() }, file.has_symbols())
        });
        found.min_by_key(|(named, _)| named.name.is_none())
    }

    fn in_file(&self, binary: &'m Binary, location: Location) -> Option<Named<'m>> {
        let back = u64::from(location.is_return);
        let instruction = binary.locate(location.position.wrapping_sub(back))?;
        let shows_addresses = self.reader.naming.shows_addresses;
        let symbol = binary.symbol(instruction).filter(|it| shows_addresses || !it.is_synthetic());
        let wants_frames = self.wants_inlined || self.reader.wants_lines;
        let mut frames = if wants_frames { binary.frames(instruction) } else { Vec::new() };
        Some(Named {
            address: instruction.wrapping_add(back),
            name: symbol.map(Name::InFile),
            outer: frames.pop().filter(|_| self.reader.wants_lines),
            inlined: if self.wants_inlined { frames } else { Vec::new() },
        })
    }

    /// For the locations of one file, in the order of their positions.
    pub(super) fn add_frames(
        &self,
        locations: &[(usize, Location)],
        named: Vec<Named<'_>>,
        frames: &mut [Frames],
        code: &mut Code,
    ) {
        let (library_name, path) = self.library(locations[0].1.dso);
        let libraries =
            [false, true].map(|is_kernel| code.add_library(&library_name, path, is_kernel));
        let mut previous = None;
        for (&(index, location), Named { address, name, outer, inlined }) in
            locations.iter().zip(named)
        {
            let library = Some(libraries[usize::from(location.is_kernel)]);
            let function = match previous {
                Some((key, function)) if name.is_some() && key == (name, library) => function,
                _ => {
                    let text = name.map_or_else(
                        || self.unnamed(&library_name, address).into(),
                        |it| self.spelled(it),
                    );
                    let symbol = Symbol::new(code.names.intern(&*text), library);
                    code.functions.add(Symbol {
                        start: name.and_then(Name::start),
                        // The function that waited keeps its wait as its own.
                        is_inlined: path == LABELS && location.end.is_none(),
                        is_unnamed: name.is_none_or(Name::is_synthetic),
                        ..symbol
                    })
                }
            };
            previous = Some(((name, library), function));
            let line = outer.and_then(|frame| self.line(&frame, code));
            let outermost = code.add_frame(function, address, line);
            let mut innermost = outermost;
            for frame in inlined.iter().rev() {
                let Some(name) = frame.name() else { continue };
                let symbol =
                    Symbol::new(code.names.add(format!("{name} (inlined)").into()), library);
                let function = code.functions.add(Symbol { is_inlined: true, ..symbol });
                let line = self.line(frame, code);
                innermost = code.add_frame(function, address, line);
            }
            // Only a label starts with an inlined frame.
            let is_label = code.frame(outermost).is_inlined;
            frames[index] = Frames { outermost, innermost, is_label };
        }
    }

    fn line(&self, frame: &Frame, code: &mut Code) -> Option<LineId> {
        let number = frame.line().filter(|_| self.reader.wants_lines)?;
        Some(code.add_line(frame.file()?, number))
    }

    /// Its name and its path.
    fn library(&self, dso: Option<DsoId>) -> (String, &'m str) {
        match dso.map(|dso| &self.dsos.all[dso]) {
            Some(dso) if dso.kind == Kind::Label => (LABELS.to_owned(), LABELS),
            Some(dso) => (dso.name(self.metadata), &dso.path),
            None => (self.unknown().to_owned(), self.unknown()),
        }
    }

    fn unknown(&self) -> &'static str {
        if self.metadata.dialect == Dialect::Simpleperf { "unknown" } else { "[unknown]" }
    }

    fn unnamed(&self, library: &str, address: u64) -> String {
        match (self.reader.naming.shows_addresses, self.metadata.dialect) {
            (false, _) => self.unknown().to_owned(),
            (true, Dialect::Simpleperf) => format!("{}[+{address:x}]", file_name(library)),
            (true, Dialect::Perf) => format!("{address:#018x}"),
        }
    }

    /// simpleperf's users see the parameters, and perf's do not.
    fn spelled<'n>(&self, name: Name<'n>) -> Cow<'n, str> {
        if !self.reader.naming.shows_script_positions
            && let Some(Script { name, file, line: Some(_) }) = Script::parse(&name.raw())
        {
            return format!("{name} ({file})").into();
        }
        match name {
            _ if !self.reader.naming.demangles => name.raw(),
            Name::InFile(symbol) if self.metadata.dialect == Dialect::Perf => symbol.name(),
            _ => match name.raw().strip_prefix(LINKER_PREFIX) {
                Some(own) => format!("[linker]{}", demangle_with_parameters(own)).into(),
                None => demangle_with_parameters(&name.raw()).into_owned().into(),
            },
        }
    }
}

impl<'m> Name<'m> {
    fn raw(self) -> Cow<'m, str> {
        match self {
            Self::Embedded(name) => String::from_utf8_lossy(name),
            Self::InFile(symbol) => symbol.raw_name(),
        }
    }

    fn is_synthetic(self) -> bool {
        matches!(self, Self::InFile(symbol) if symbol.is_synthetic())
    }

    fn start(self) -> Option<u64> {
        match self {
            Self::Embedded(_) => None,
            Self::InFile(symbol) => Some(symbol.range().start),
        }
    }
}

/// Of one file.
impl PartialEq for Name<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Embedded(a), Self::Embedded(b)) => a == b,
            (Self::InFile(a), Self::InFile(b)) => a == b,
            _ => false,
        }
    }
}
