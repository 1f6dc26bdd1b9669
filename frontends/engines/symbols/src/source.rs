//! A file as a recording names it.

use std::path::PathBuf;

use crate::BuildId;

/// A piece of code as a recording names it.
///
/// Each kind says what its *position* is: the number that [`Binary::locate`](crate::Binary::locate)
/// takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub(crate) kind: Kind,
    pub(crate) build_id: Option<BuildId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Elf(PathBuf),
    Vdso,
    Kernel { anchor: String, address: u64 },
    Module { path: PathBuf, start: u64 },
    Jit { pid: u32 },
    JitDump(PathBuf),
}

impl Source {
    fn new(kind: Kind) -> Self {
        Self { kind, build_id: None }
    }

    /// A program or a library. A position is an offset in the file.
    pub fn elf(path: impl Into<PathBuf>) -> Self {
        Self::new(Kind::Elf(path.into()))
    }

    /// The library that the kernel maps into every process. A position is an offset in it.
    pub fn vdso() -> Self {
        Self::new(Kind::Vdso)
    }

    /// The kernel, whose symbol `anchor` was at `address`, or 0 if that is not known. The kernel
    /// moves at each boot, and the anchor says how far. A position is a sampled address.
    pub fn kernel(anchor: &str, address: u64) -> Self {
        Self::new(Kind::Kernel { anchor: anchor.to_owned(), address })
    }

    /// A kernel module, by its path or as `[name]`, that was loaded at `start`. A position is a
    /// sampled address.
    pub fn module(path: impl Into<PathBuf>, start: u64) -> Self {
        Self::new(Kind::Module { path: path.into(), start })
    }

    /// The code that a process generated, and listed in `/tmp/perf-PID.map`. A position is a
    /// sampled address.
    pub fn jit(pid: u32) -> Self {
        Self::new(Kind::Jit { pid })
    }

    /// The code that a process generated, and logged in a `jit-PID.dump`. A position is an offset in
    /// that file, and its [loads](crate::JitDump::loads) say when each part was where.
    pub fn jitdump(path: impl Into<PathBuf>) -> Self {
        Self::new(Kind::JitDump(path.into()))
    }

    /// Accepts only a file with this build id. An empty one, or one of zeros, accepts any.
    #[must_use]
    pub fn with_build_id(self, build_id: &[u8]) -> Self {
        Self { build_id: BuildId::new(build_id), ..self }
    }
}
