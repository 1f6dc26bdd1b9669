//! The `jit-PID.dump` files in which compilers log the code that they generate at run time.
//!
//! Memory is reused for new code, so code is known by its offset in the file, which holds a copy.

mod records;

use std::fs::Metadata;
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::elf::{EM_386, EM_AARCH64, EM_ARM, EM_RISCV, EM_X86_64};

use crate::mapped::Bytes;
use crate::table::Table;
use crate::{Frame, MappedFile, Problem, ProblemKind};
pub use records::{CodeLoad, JitClock};
use records::{Line, Log};

/// The times and places of generated code, from [`Binary::jitdump`](crate::Binary::jitdump).
#[derive(Debug)]
pub struct JitDump {
    pub(crate) loads: Vec<CodeLoad>,
    pub(crate) clock: JitClock,
}

/// The file itself, with the code and its lines.
#[derive(Debug)]
pub(crate) struct DumpFile {
    pub(crate) jitdump: JitDump,
    path: PathBuf,
    bytes: Bytes,
    machine: u16,
    /// The first load of each function, by offset.
    functions: Vec<CodeLoad>,
    /// The address and the offset of each function, in order.
    by_address: Vec<(u64, u64)>,
    /// By offset.
    lines: Vec<Line>,
}

impl JitDump {
    /// Its loads and moves of code, by time.
    pub fn loads(&self) -> &[CodeLoad] {
        &self.loads
    }

    /// The clock that its times are of.
    pub fn clock(&self) -> JitClock {
        self.clock
    }
}

impl DumpFile {
    /// Reads the whole records of the file at `path`, and lists their symbols.
    pub(crate) fn new(path: &Path, file: MappedFile) -> Result<(Self, Table), Problem> {
        let bytes = Bytes::from(file);
        let Some(log) = Log::read(&bytes) else {
            return Err(Problem::new(ProblemKind::Unreadable, path.display(), "it is no jitdump"));
        };
        let (lines, Log { header, mut loads, functions, symbols, .. }) = (log.lines(), log);
        let table = Table::new(symbols);
        let mut by_address: Vec<_> = functions.iter().map(|it| (it.address, it.offset)).collect();
        by_address.sort_unstable();
        loads.sort_by_key(|load| load.time);
        let (path, jitdump) = (path.to_owned(), JitDump { loads, clock: header.clock });
        Ok((
            Self { jitdump, path, bytes, machine: header.machine, functions, by_address, lines },
            table,
        ))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn metadata(&self) -> Option<&Metadata> {
        self.bytes.metadata()
    }

    pub(crate) fn machine(&self) -> Option<&'static str> {
        match self.machine {
            EM_X86_64 => Some("x86_64"),
            EM_386 => Some("i686"),
            EM_AARCH64 => Some("aarch64"),
            EM_ARM => Some("arm"),
            EM_RISCV => Some("riscv64"),
            _ => None,
        }
    }

    pub(crate) fn bytes_at(&self, offsets: &Range<u64>) -> Option<&[u8]> {
        self.bytes.get(offsets.start.try_into().ok()?..offsets.end.try_into().ok()?)
    }

    /// The source line of the code at `offset`, in a frame with no name.
    pub(crate) fn frame(&self, offset: u64) -> Option<Frame> {
        let start = self.function(offset)?.offset;
        let before = &self.lines[..self.lines.partition_point(|line| line.offset <= offset)];
        let line = before.last().filter(|line| line.offset >= start)?;
        let file = String::from_utf8_lossy(&self.bytes[line.file.clone()]).into_owned();
        Some(Frame { name: None, file: Some(file), line: Some(line.number).filter(|&it| it > 0) })
    }

    /// The offset of what the code at `from` reaches by the distance to `to`. Outside its own
    /// function, that is the start of the one that was last loaded there.
    pub(crate) fn target(&self, from: u64, to: u64) -> Option<u64> {
        let function = self.function(from)?;
        let distance = to.wrapping_sub(function.offset);
        if distance < function.len {
            return Some(to);
        }
        let address = function.address.wrapping_add(distance);
        let earlier = self.by_address.partition_point(|&it| it < (address, function.offset));
        self.by_address[..earlier].last().filter(|it| it.0 == address).map(|it| it.1)
    }

    fn function(&self, offset: u64) -> Option<&CodeLoad> {
        let started = self.functions.partition_point(|it| it.offset <= offset);
        self.functions[..started].last().filter(|it| offset - it.offset < it.len)
    }
}
