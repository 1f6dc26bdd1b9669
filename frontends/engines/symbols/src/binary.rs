//! Looking up addresses in one program, library or kernel.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::contents::Contents;
use crate::elf::{Elf, Pointee};
use crate::jitdump::DumpFile;
use crate::source::Kind;
use crate::stored::Stored;
use crate::table::Table;
use crate::{
    Architecture, BuildId, Frame, JitDump, Problem, ProblemKind, SourceFiles, Symbol, demangle,
};

/// A program, a library, the kernel, a module or generated code. Threads can share it.
///
/// [`locate`](Self::locate) turns a position, as its [`Source`](crate::Source) defines that, into an
/// address in the binary's own terms: the one that `nm` and `objdump` show. All else goes by that.
///
/// It answers from the [recording's names](crate::Symbolizer::load_names) where it can, and opens its
/// file for what they lack.
#[derive(Debug)]
pub struct Binary {
    serial_number: u32,
    pub(crate) contents: Contents,
    pub(crate) stored: OnceLock<Stored>,
    /// Why the file cannot be used beside the stored names, once it has been wanted.
    file_problem: OnceLock<Option<Problem>>,
}

impl Binary {
    pub(crate) fn new(contents: Contents) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(1);
        let serial_number = MADE.fetch_add(1, Ordering::Relaxed);
        Self { serial_number, contents, stored: OnceLock::new(), file_problem: OnceLock::new() }
    }

    /// The build id that was recorded for it.
    pub fn build_id(&self) -> Option<BuildId> {
        self.contents.source.build_id
    }

    /// The address of `position`. `None` if it is outside the file, or if there is no file to use.
    #[inline]
    pub fn locate(&self, position: u64) -> Option<u64> {
        self.stored()
            .and_then(|stored| stored.locate(position))
            .or_else(|| self.file()?.locate(position))
    }

    /// The symbol that holds `address`. If the file lists none, it is a
    /// [synthetic](Symbol::is_synthetic) one for the function that `.eh_frame` has there.
    pub fn symbol(&self, address: u64) -> Option<Symbol<'_>> {
        let in_file = || self.file()?.symbol(address);
        let Some(place) = self.stored().and_then(|stored| stored.place(address)) else {
            return in_file();
        };
        match place.symbol() {
            Some(symbol) if !symbol.is_synthetic() => Some(symbol),
            stored if self.is_kernel() => stored,
            // A debug file may have come since.
            stored => in_file().filter(|symbol| !symbol.is_synthetic()).or(stored),
        }
    }

    /// All the symbols in its file but the synthetic ones, by address.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.file().and_then(Contents::table).into_iter().flat_map(Table::iter)
    }

    /// The functions that the instruction at `address` is part of: those inlined, from the innermost,
    /// and last the one that was called. Empty without debug information, or Go's own table.
    ///
    /// A return address is after its call, so subtract 1 from it.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        if let Some(place) = self.stored().and_then(|stored| stored.place(address)) {
            let frames = place.frames();
            if !frames.is_empty() || !matches!(self.contents.source.kind, Kind::Elf(_) | Kind::Vdso)
            {
                return frames;
            }
        }
        self.file().map(|file| file.frames(address)).unwrap_or_default()
    }

    /// The source files that the frames of the function at `address` name. `None` if there is no file
    /// to check them against.
    pub fn source_files(&self, address: u64) -> Option<SourceFiles<'_>> {
        Some(self.file()?.source_files(address))
    }

    /// The bytes at `addresses`, if there is an ELF image or a jitdump and it holds them.
    pub fn code(&self, addresses: Range<u64>) -> Option<&[u8]> {
        match self.dump_file() {
            Some(file) => file.bytes_at(&addresses),
            None => self.image()?.bytes_at(&addresses),
        }
    }

    /// The address that the instruction at `from` refers to, if it decodes as referring to `to`. They
    /// differ only in a jitdump, whose functions are not at the distances that they had in memory.
    pub fn target(&self, from: u64, to: u64) -> Option<u64> {
        self.dump_file().map_or(Some(to), |file| file.target(from, to))
    }

    /// The log of generated code, if the source is a jitdump and can be read.
    pub fn jitdump(&self) -> Option<&JitDump> {
        let stored = self.stored().and_then(|stored| stored.jitdump.as_ref());
        stored.or_else(|| Some(&self.dump_file()?.jitdump))
    }

    /// Where the ELF image or the jitdump was found.
    pub fn path(&self) -> Option<&Path> {
        self.image().map(Elf::path).or_else(|| self.dump_file().map(DumpFile::path))
    }

    /// The ELF image's instruction set, if it is one of those listed.
    pub fn architecture(&self) -> Option<Architecture> {
        self.image()?.architecture()
    }

    /// The code's instruction set as GNU's triples spell it, such as `riscv64`.
    pub fn machine(&self) -> Option<&'static str> {
        self.image().and_then(Elf::machine).or_else(|| self.dump_file()?.machine())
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
        let Some(stored) = self.stored.get() else { return self.contents.problem() };
        let is_file_used = matches!(self.file_problem.get(), Some(None));
        let is_stripped =
            stored.problem.as_ref().is_some_and(|it| it.kind() == ProblemKind::Stripped);
        if self.has_chosen_kernel() || is_file_used && (is_stripped || stored.is_empty()) {
            self.contents.problem()
        } else {
            stored.problem.clone()
        }
    }

    /// Why there is no file to use, which with stored names need be no [problem](Self::problem).
    pub fn file_problem(&self) -> Option<&Problem> {
        let not_found = || self.contents.find().as_ref().err();
        let Some(stored) = self.stored() else { return not_found() };
        let doubt = || stored.doubt_of(&self.contents).map(|it| self.contents.source.mismatch(it));
        self.file_problem.get_or_init(|| not_found().cloned().or_else(doubt)).as_ref()
    }

    /// A number that no other binary of this process has. The first is 1.
    #[inline]
    pub(crate) fn serial_number(&self) -> u32 {
        self.serial_number
    }

    /// What its files hold, if they can be used.
    #[inline]
    pub(crate) fn file(&self) -> Option<&Contents> {
        self.file_problem().is_none().then_some(&self.contents)
    }

    /// The stored names, unless the user has given others for the kernel.
    #[inline]
    fn stored(&self) -> Option<&Stored> {
        self.stored.get().filter(|_| !self.has_chosen_kernel() || self.contents.find().is_err())
    }

    fn is_kernel(&self) -> bool {
        matches!(self.contents.source.kind, Kind::Kernel { .. } | Kind::Module { .. })
    }

    /// Whether it is in the kernel, and the user has named a file of its symbols.
    fn has_chosen_kernel(&self) -> bool {
        let search = &self.contents.finder.search;
        match self.contents.source.kind {
            Kind::Kernel { .. } => search.kallsyms.is_some() || search.vmlinux.is_some(),
            Kind::Module { .. } => search.kallsyms.is_some(),
            _ => false,
        }
    }

    fn image(&self) -> Option<&Elf> {
        self.file()?.image()
    }

    fn dump_file(&self) -> Option<&DumpFile> {
        self.file()?.jitdump()
    }
}
