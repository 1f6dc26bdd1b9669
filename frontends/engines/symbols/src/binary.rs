//! Looking up addresses in one program, library or kernel.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use crate::cfi::Rules;
use crate::dwarf::{Dwarf, SplitFiles};
use crate::elf::{self, Elf, Pointee};
use crate::found::{Found, Placement};
use crate::go::GoTable;
use crate::kernel::Kernels;
use crate::source::Kind;
use crate::source_files::modified;
use crate::table::Table;
use crate::{
    Architecture, Frame, JitDump, MappedFile, Problem, ProblemKind, Search, Source, SourceFiles,
    Symbol, demangle, jit, vdso,
};

/// A program, a library, the kernel, a module or generated code. Threads can share it.
///
/// [`locate`](Self::locate) turns a position, as its [`Source`] defines that, into an address in the
/// binary's own terms: the one that `nm` and `objdump` show. All else goes by that address.
#[derive(Debug)]
pub struct Binary {
    serial_number: u32,
    source: Source,
    shared: Arc<Shared>,
    found: OnceLock<Result<Found, Problem>>,
    debug_file: OnceLock<Option<Elf>>,
    downloaded_debug_file: OnceLock<Option<Elf>>,
    dwarf: OnceLock<Option<Dwarf>>,
    go_table: OnceLock<Option<GoTable>>,
    eh_frame: OnceLock<Option<Rules>>,
    debug_frame: OnceLock<Option<Rules>>,
    /// Whether an address has been looked up that no listed symbol holds.
    lacked_a_name: AtomicBool,
}

/// What all of a symbolizer's binaries use.
#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) search: Search,
    pub(crate) kernels: Kernels,
}

impl Binary {
    pub(crate) fn new(source: Source, shared: Arc<Shared>) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(1);
        Self {
            serial_number: MADE.fetch_add(1, Ordering::Relaxed),
            source,
            shared,
            found: OnceLock::new(),
            debug_file: OnceLock::new(),
            downloaded_debug_file: OnceLock::new(),
            dwarf: OnceLock::new(),
            go_table: OnceLock::new(),
            eh_frame: OnceLock::new(),
            debug_frame: OnceLock::new(),
            lacked_a_name: AtomicBool::new(false),
        }
    }

    /// The address of `position`. `None` if it is outside the file, or if there is no file to use.
    #[inline]
    pub fn locate(&self, position: u64) -> Option<u64> {
        let found = self.found()?;
        match found.placement {
            Placement::FileOffset => found.image.as_ref()?.address_at(position),
            Placement::Moved(distance) => Some(position.wrapping_add(distance)),
        }
    }

    /// The symbol that holds `address`. If the file lists none, it is a
    /// [synthetic](Symbol::is_synthetic) one for the function that `.eh_frame` has there.
    pub fn symbol(&self, address: u64) -> Option<Symbol<'_>> {
        if let Some(symbol) = self.table()?.find(address) {
            return Some(symbol);
        }
        self.lacked_a_name.store(true, Ordering::Relaxed);
        let function = self.eh_frame()?.function(address)?;
        Some(Symbol::synthetic(self.recorded_path()?.file_name()?.as_bytes(), function))
    }

    /// All the symbols but the synthetic ones, by address.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.table().into_iter().flat_map(Table::iter)
    }

    /// The functions that the instruction at `address` is part of: those inlined, from the innermost,
    /// and last the one that was called. Empty without debug information, or Go's own table.
    ///
    /// A return address is after its call, so subtract 1 from it.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        if let Some(frame) = self.jitdump().and_then(|jitdump| jitdump.frame(address)) {
            let name = self.symbol(address).map(|symbol| symbol.name().into_owned());
            return vec![Frame { name, ..frame }];
        }
        let frames = self.dwarf().and_then(|dwarf| dwarf.frames(address));
        frames.or_else(|| self.go_table()?.frames(address)).unwrap_or_default()
    }

    /// The source files that the frames of the function at `address` name.
    pub fn source_files(&self, address: u64) -> SourceFiles<'_> {
        let files = [self.path(), self.file_with(".debug_info").map(Elf::path)];
        SourceFiles {
            search: &self.shared.search,
            build_id: self.image().and_then(Elf::build_id),
            checksums: self.dwarf().and_then(|dwarf| dwarf.checksums(address)).unwrap_or_default(),
            built: files.into_iter().flatten().filter_map(modified).min(),
        }
    }

    /// The bytes at `addresses`, if there is an ELF image or a jitdump and it holds them.
    pub fn code(&self, addresses: Range<u64>) -> Option<&[u8]> {
        match self.jitdump() {
            Some(jitdump) => jitdump.bytes_at(&addresses),
            None => self.image()?.bytes_at(&addresses),
        }
    }

    /// The address that the instruction at `from` refers to, if it decodes as referring to `to`. They
    /// differ only in a jitdump, whose functions are not at the distances that they had in memory.
    pub fn target(&self, from: u64, to: u64) -> Option<u64> {
        self.jitdump().map_or(Some(to), |jitdump| jitdump.target(from, to))
    }

    /// The log of generated code, if the source is a jitdump and can be read.
    pub fn jitdump(&self) -> Option<&JitDump> {
        self.found()?.jitdump.as_ref()
    }

    /// Where the ELF image or the jitdump was found.
    pub fn path(&self) -> Option<&Path> {
        self.image().map(Elf::path).or_else(|| self.jitdump().map(JitDump::path))
    }

    /// The ELF image's instruction set, if it is one of those listed.
    pub fn architecture(&self) -> Option<Architecture> {
        self.image()?.architecture()
    }

    /// The code's instruction set as GNU's triples spell it, such as `riscv64`.
    pub fn machine(&self) -> Option<&'static str> {
        self.image().and_then(Elf::machine).or_else(|| self.jitdump()?.machine())
    }

    /// The names of what the 64-bit pointers at these addresses point to, where that has one.
    pub fn pointees(&self, slots: &HashSet<u64>) -> HashMap<u64, String> {
        let name = |pointee| match pointee {
            Pointee::Named(name) => Some(demangle(&name).into_owned()),
            Pointee::Address(address) => Some(
                self.symbol(address).filter(|it| it.range().start == address)?.name().into_owned(),
            ),
        };
        let pointees = self.image().into_iter().flat_map(|image| image.pointees(slots));
        pointees.filter_map(|(slot, pointee)| Some((slot, name(pointee)?))).collect()
    }

    /// Why lookups so far have found less than they might. It opens no file itself.
    pub fn problem(&self) -> Option<Problem> {
        match self.found.get()? {
            Err(problem) => Some(problem.clone()),
            Ok(found) if self.is_stripped(found) => {
                let path = found.image.as_ref()?.path().display();
                Some(Problem::new(
                    ProblemKind::Stripped,
                    path,
                    "it is stripped; install its debug file",
                ))
            }
            Ok(_) => self.dwarf.get()?.as_ref()?.problem(),
        }
    }

    /// Whether stripping is known to have cost it a name. The vdso is stripped on every machine.
    fn is_stripped(&self, found: &Found) -> bool {
        let lacked_a_name = self.lacked_a_name.load(Ordering::Relaxed);
        let is_stripped =
            |table: &Arc<Table>| table.is_empty() || table.is_stripped && lacked_a_name;
        self.source.kind != Kind::Vdso && found.table.get().is_some_and(is_stripped)
    }

    /// A number that no other binary of this process has. The first is 1.
    #[inline]
    pub(crate) fn serial_number(&self) -> u32 {
        self.serial_number
    }

    pub(crate) fn eh_frame(&self) -> Option<&Rules> {
        self.eh_frame.get_or_init(|| Rules::eh_frame(self.image()?)).as_ref()
    }

    /// The rules of code that was built without unwinding tables.
    pub(crate) fn debug_frame(&self) -> Option<&Rules> {
        self.debug_frame
            .get_or_init(|| Rules::debug_frame(self.file_with(".debug_frame")?))
            .as_ref()
    }

    #[inline]
    fn found(&self) -> Option<&Found> {
        self.found.get_or_init(|| self.find()).as_ref().ok()
    }

    fn find(&self) -> Result<Found, Problem> {
        let Shared { search, kernels } = &*self.shared;
        let id = self.source.build_id;
        let mapped = |image| Found::image(image, Placement::FileOffset);
        match &self.source.kind {
            Kind::Elf(path) => search.image(path, id).map(mapped),
            Kind::Vdso => vdso::find(search, id).map(mapped),
            Kind::Kernel { anchor, address } => kernels.kernel(search, id, anchor, *address),
            Kind::Module { path, start } => kernels.module(search, id, path, *start),
            Kind::Jit { pid } => {
                let path = search.rooted(format!("/tmp/perf-{pid}.map"));
                let text =
                    MappedFile::open(&path).map_err(|e| Problem::from_io(path.display(), &e))?;
                let table = jit::table(&pmuscope_text::to_string(&text));
                Ok(Found::listed(Arc::new(table), Placement::Moved(0)))
            }
            Kind::JitDump(path) => JitDump::open(&search.rooted(path)).map(Found::jitdump),
        }
    }

    fn image(&self) -> Option<&Elf> {
        self.found()?.image.as_ref()
    }

    /// The image if it has `section`, or else its debug file if that has.
    fn file_with(&self, section: &str) -> Option<&Elf> {
        let has_it = |file: &&Elf| file.has_section(section);
        self.image().filter(has_it).or_else(|| self.debug_file().filter(has_it))
    }

    /// The image's path on the recorded machine, or else on this one.
    fn recorded_path(&self) -> Option<&Path> {
        match &self.source.kind {
            Kind::Elf(path) | Kind::Module { path, .. } => Some(path),
            Kind::Vdso => Some(vdso::NAME.as_ref()),
            _ => self.image().map(Elf::path),
        }
    }

    fn local_debug_file(&self) -> Option<&Elf> {
        let find = || self.shared.search.debug_file(self.image()?, self.recorded_path()?);
        self.debug_file.get_or_init(find).as_ref()
    }

    fn debug_file(&self) -> Option<&Elf> {
        let download = || {
            // A file that has its debug information has no more on a server.
            let image = self.image().filter(|image| !image.has_section(".debug_info"))?;
            self.shared.search.download_debug_file(image.build_id(), self.recorded_path()?)
        };
        self.local_debug_file()
            .or_else(|| self.downloaded_debug_file.get_or_init(download).as_ref())
    }

    fn dwarf(&self) -> Option<&Dwarf> {
        let read = || {
            // A module's debug information has no addresses until it is relocated.
            if matches!(self.source.kind, Kind::Module { .. }) {
                return None;
            }
            let (search, file) = (&self.shared.search, self.file_with(".debug_info")?);
            let neighbours = [&search.rooted(self.recorded_path()?), self.path()?, file.path()];
            let split = SplitFiles::new(search.clone(), neighbours.map(Path::to_owned).into());
            Dwarf::new(file, search.supplement(file).as_ref(), split)
        };
        self.dwarf.get_or_init(read).as_ref()
    }

    fn go_table(&self) -> Option<&GoTable> {
        self.go_table.get_or_init(|| GoTable::find(self.image()?)).as_ref()
    }

    fn table(&self) -> Option<&Table> {
        let found = self.found()?;
        let read = || found.image.as_ref().map(|image| self.read_table(image)).unwrap_or_default();
        Some(found.table.get_or_init(|| Arc::new(read())))
    }

    fn read_table(&self, image: &Elf) -> Table {
        let has_symbols = image.has_section(".symtab");
        let debug_file = match (has_symbols, image.has_section(".debug_info")) {
            (true, true) => None,
            // What a debug file might add to them is not worth a download.
            (true, false) => self.local_debug_file(),
            (false, _) => self.debug_file(),
        };
        let embedded = debug_file.is_none().then(|| image.embedded_debug_file()).flatten();
        let go_table = (!has_symbols && debug_file.is_none()).then(|| self.go_table()).flatten();
        let go_symbols = go_table.map(GoTable::symbols).unwrap_or_default();
        let function_end = |address| Some(self.eh_frame()?.function(address)?.end);
        elf::table(image, debug_file.or(embedded.as_ref()), go_symbols, function_end)
    }
}
