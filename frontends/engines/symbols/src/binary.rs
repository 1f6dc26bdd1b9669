//! Looking up addresses in one program, library or kernel.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use crate::cfi::Rules;
use crate::dwarf::Dwarf;
use crate::elf::{self, Elf, Pointee};
use crate::found::{Found, Placement};
use crate::kernel::Kernels;
use crate::source::Kind;
use crate::table::Table;
use crate::{
    Architecture, Frame, MappedFile, Problem, ProblemKind, Search, Source, Symbol, demangle, jit,
    vdso,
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
    dwarf: OnceLock<Option<Dwarf>>,
    eh_frame: OnceLock<Option<Rules>>,
    debug_frame: OnceLock<Option<Rules>>,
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
            dwarf: OnceLock::new(),
            eh_frame: OnceLock::new(),
            debug_frame: OnceLock::new(),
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

    /// The symbol that holds `address`.
    pub fn symbol(&self, address: u64) -> Option<Symbol<'_>> {
        self.table()?.find(address)
    }

    /// All the symbols, by address.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.table().into_iter().flat_map(Table::iter)
    }

    /// The functions that the instruction at `address` is part of: those inlined, from the innermost,
    /// and last the one that was called. Empty without debug information.
    ///
    /// A return address is after its call, so subtract 1 from it.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let dwarf = self.dwarf.get_or_init(|| {
            // A module's debug information has no addresses until it is relocated.
            let is_linked = |_: &&Elf| !matches!(self.source.kind, Kind::Module { .. });
            let file = self.file_with(".debug_info").filter(is_linked)?;
            Dwarf::new(file, self.shared.search.supplement(file).as_ref())
        });
        dwarf.as_ref().map(|dwarf| dwarf.frames(address)).unwrap_or_default()
    }

    /// The bytes at `addresses`, if there is an ELF image and it holds them.
    pub fn code(&self, addresses: Range<u64>) -> Option<&[u8]> {
        self.image()?.bytes_at(&addresses)
    }

    /// Where the ELF image was found.
    pub fn path(&self) -> Option<&Path> {
        self.image().map(Elf::path)
    }

    /// The ELF image's instruction set, if it is one of those listed.
    pub fn architecture(&self) -> Option<Architecture> {
        self.image()?.architecture()
    }

    /// The ELF image's instruction set as GNU's triples spell it, such as `riscv64`.
    pub fn machine(&self) -> Option<&'static str> {
        self.image()?.machine()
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

    /// Why the lookups so far found nothing. It opens no file itself.
    pub fn problem(&self) -> Option<Problem> {
        match self.found.get()? {
            Err(problem) => Some(problem.clone()),
            Ok(Found { image, table, .. }) => {
                let path = image.as_ref()?.path().display();
                let stripped = || Problem::new(ProblemKind::Stripped, path, "it is stripped");
                table.get()?.is_empty().then(stripped)
            }
        }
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

    fn debug_file(&self) -> Option<&Elf> {
        let image = self.image()?;
        let recorded = match &self.source.kind {
            Kind::Elf(path) | Kind::Module { path, .. } => path,
            _ => image.path(),
        };
        self.debug_file.get_or_init(|| self.shared.search.debug_file(image, recorded)).as_ref()
    }

    fn table(&self) -> Option<&Table> {
        let found = self.found()?;
        let read = |image: &Elf| {
            let debug_file =
                if image.has_section(".debug_info") { None } else { self.debug_file() };
            let embedded = debug_file.is_none().then(|| image.embedded_debug_file()).flatten();
            elf::table(image, debug_file.or(embedded.as_ref()))
        };
        Some(
            found
                .table
                .get_or_init(|| Arc::new(found.image.as_ref().map(read).unwrap_or_default())),
        )
    }
}
