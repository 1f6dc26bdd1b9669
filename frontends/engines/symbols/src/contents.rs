//! What a binary's files hold. Each part is read when it is first needed.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::cfi::{ArmIndex, Rules};
use crate::dwarf::{Dwarf, SplitFiles};
use crate::elf::{self, Elf};
use crate::finder::{Finder, Given};
use crate::found::{Found, Placement};
use crate::go::GoTable;
use crate::jitdump::DumpFile;
use crate::source::Kind;
use crate::source_files::modified;
use crate::table::Table;
use crate::{Frame, Problem, ProblemKind, Source, SourceFiles, Symbol};

/// The lookups of a [`Binary`](crate::Binary) that go to its file and its debug files.
#[derive(Debug)]
pub(crate) struct Contents {
    pub(crate) source: Source,
    pub(crate) finder: Arc<Finder>,
    /// What stands in for the search, until the first lookup.
    given: Mutex<Option<Given>>,
    found: OnceLock<Result<Found, Problem>>,
    is_refused: AtomicBool,
    debug_file: OnceLock<Option<Elf>>,
    downloaded_debug_file: OnceLock<Option<Elf>>,
    dwarf: OnceLock<Option<Dwarf>>,
    go_table: OnceLock<Option<GoTable>>,
    eh_frame: OnceLock<Option<Rules>>,
    debug_frame: OnceLock<Option<Rules>>,
    arm_index: OnceLock<Option<ArmIndex>>,
    /// Whether an address has been looked up that no listed symbol holds.
    lacked_a_name: AtomicBool,
}

impl Contents {
    pub(crate) fn new(source: Source, finder: Arc<Finder>) -> Self {
        Self {
            source,
            finder,
            given: Mutex::default(),
            found: OnceLock::new(),
            is_refused: AtomicBool::new(false),
            debug_file: OnceLock::new(),
            downloaded_debug_file: OnceLock::new(),
            dwarf: OnceLock::new(),
            go_table: OnceLock::new(),
            eh_frame: OnceLock::new(),
            debug_frame: OnceLock::new(),
            arm_index: OnceLock::new(),
            lacked_a_name: AtomicBool::new(false),
        }
    }

    pub(crate) fn give(&self, given: Given) {
        *self.given.lock().unwrap_or_else(PoisonError::into_inner) = Some(given);
    }

    /// Whether the search was forbidden.
    pub(crate) fn is_refused(&self) -> bool {
        self.is_refused.load(Ordering::Relaxed)
    }

    #[inline]
    pub(crate) fn find(&self) -> &Result<Found, Problem> {
        self.found.get_or_init(|| {
            let given = self.given.lock().unwrap_or_else(PoisonError::into_inner).take();
            self.is_refused.store(matches!(given, Some(Given::Refusal(..))), Ordering::Relaxed);
            self.finder.find(&self.source, given)
        })
    }

    #[inline]
    pub(crate) fn locate(&self, position: u64) -> Option<u64> {
        let found = self.found()?;
        match found.placement {
            Placement::FileOffset => found.image.as_ref()?.address_at(position),
            Placement::Moved(distance) => Some(position.wrapping_add(distance)),
        }
    }

    pub(crate) fn symbol(&self, address: u64) -> Option<Symbol<'_>> {
        if let Some(symbol) = self.table()?.find(address) {
            return Some(symbol);
        }
        self.lacked_a_name.store(true, Ordering::Relaxed);
        let function = self.eh_frame()?.function(address)?;
        Some(Symbol::synthetic(self.image_path()?.file_name()?.as_bytes(), function))
    }

    pub(crate) fn frames(&self, address: u64) -> Vec<Frame> {
        if let Some(frame) = self.jitdump().and_then(|jitdump| jitdump.frame(address)) {
            let name = self.symbol(address).map(|symbol| symbol.name().into_owned());
            return vec![Frame { name, ..frame }];
        }
        let frames = self.dwarf().and_then(|dwarf| dwarf.frames(address));
        frames.or_else(|| self.go_table()?.frames(address)).unwrap_or_default()
    }

    pub(crate) fn source_files(&self, address: u64) -> SourceFiles<'_> {
        let elf_files = [self.image(), self.file_with(".debug_info")].into_iter().flatten();
        let files = elf_files.map(Elf::metadata).chain(self.jitdump().map(DumpFile::metadata));
        SourceFiles {
            search: &self.finder.search,
            build_id: self.image().and_then(Elf::build_id),
            fingerprints: self
                .dwarf()
                .and_then(|dwarf| dwarf.fingerprints(address))
                .unwrap_or_default(),
            built: files.flatten().filter_map(modified).min(),
        }
    }

    /// Why lookups so far have found less than they might. It opens no file itself.
    pub(crate) fn problem(&self) -> Option<Problem> {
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

    pub(crate) fn eh_frame(&self) -> Option<&Rules> {
        self.eh_frame.get_or_init(|| Rules::eh_frame(self.image()?)).as_ref()
    }

    pub(crate) fn arm_index(&self) -> Option<&ArmIndex> {
        self.arm_index.get_or_init(|| ArmIndex::new(self.image()?)).as_ref()
    }

    /// The rules of code that was built without unwinding tables.
    pub(crate) fn debug_frame(&self) -> Option<&Rules> {
        self.debug_frame
            .get_or_init(|| Rules::debug_frame(self.file_with(".debug_frame")?))
            .as_ref()
    }

    #[inline]
    fn found(&self) -> Option<&Found> {
        self.find().as_ref().ok()
    }

    pub(crate) fn image(&self) -> Option<&Elf> {
        self.found()?.image.as_ref()
    }

    pub(crate) fn jitdump(&self) -> Option<&DumpFile> {
        self.found()?.jitdump.as_ref()
    }

    /// The image if it has `section`, or else its debug file if that has.
    fn file_with(&self, section: &str) -> Option<&Elf> {
        let has_it = |file: &&Elf| file.has_section(section);
        self.image().filter(has_it).or_else(|| self.debug_file().filter(has_it))
    }

    /// The image's path on the recorded machine, or else on this one.
    fn image_path(&self) -> Option<&Path> {
        self.source.path().or_else(|| self.image().map(Elf::path))
    }

    fn local_debug_file(&self) -> Option<&Elf> {
        let find = || self.finder.search.debug_file(self.image()?, self.image_path()?);
        self.debug_file.get_or_init(find).as_ref()
    }

    fn debug_file(&self) -> Option<&Elf> {
        let download = || {
            // A file that has its debug information has no more on a server.
            let image = self.image().filter(|image| !image.has_section(".debug_info"))?;
            self.finder.search.download_debug_file(image.build_id(), self.image_path()?)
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
            let (search, file) = (&self.finder.search, self.file_with(".debug_info")?);
            let here = [self.image()?, file].into_iter().filter(|it| search.is_here(it));
            let neighbours = [search.rooted(self.image_path()?)]
                .into_iter()
                .chain(here.map(|it| it.path().into()));
            let split = SplitFiles::new(search.clone(), neighbours.collect());
            Dwarf::new(file, search.supplement(file).as_ref(), split)
        };
        self.dwarf.get_or_init(read).as_ref()
    }

    fn go_table(&self) -> Option<&GoTable> {
        self.go_table.get_or_init(|| GoTable::find(self.image()?)).as_ref()
    }

    pub(crate) fn table(&self) -> Option<&Table> {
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
