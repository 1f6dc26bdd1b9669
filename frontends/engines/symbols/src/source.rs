//! A file as a recording names it.

use std::fmt::Display;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{BuildId, Problem, ProblemKind};

/// A piece of code as a recording names it.
///
/// Each kind says what its *position* is: the number that [`Binary::locate`](crate::Binary::locate)
/// takes.
#[derive(Clone, Debug, Eq)]
pub struct Source {
    pub(crate) kind: Kind,
    pub(crate) build_id: Option<BuildId>,
    /// 0 if it is not known.
    pub(crate) inode: u64,
    pub(crate) generation: u64,
    pub(crate) not_older_than: Option<SystemTime>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Elf(PathBuf),
    Vdso,
    Kernel { anchor: String, address: u64 },
    Module { path: PathBuf, start: u64 },
    JitMap(PathBuf),
    JitDump(PathBuf),
}

/// The name of the vdso, which has no file.
pub(crate) const VDSO: &str = "[vdso]";

impl Source {
    pub(crate) fn new(kind: Kind) -> Self {
        Self { kind, build_id: None, inode: 0, generation: 0, not_older_than: None }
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
        Self::new(Kind::JitMap(format!("/tmp/perf-{pid}.map").into()))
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

    /// Gives the inode of the mapped file, and that inode's generation. Either is 0 if it is not
    /// known. Without a build id or a symfs, a file with another inode is not used.
    #[must_use]
    pub fn with_inode(self, inode: u64, generation: u64) -> Self {
        Self { inode, generation, ..self }
    }

    /// Gives the time at which the process started. Without a symfs, a JIT map or a jitdump that is
    /// older is not used. It makes no difference to equality.
    #[must_use]
    pub fn not_older_than(self, start: SystemTime) -> Self {
        Self { not_older_than: Some(start), ..self }
    }

    /// Its path on the recorded machine. The kernel has none.
    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.kind {
            Kind::Elf(path)
            | Kind::Module { path, .. }
            | Kind::JitMap(path)
            | Kind::JitDump(path) => Some(path),
            Kind::Vdso => Some(VDSO.as_ref()),
            Kind::Kernel { .. } => None,
        }
    }

    /// The problem that the file at hand is not the recorded one.
    pub(crate) fn mismatch(&self, cause: impl Display) -> Problem {
        let file = self.path().unwrap_or("the kernel".as_ref());
        Problem::new(ProblemKind::Mismatch, file.display(), cause)
    }

    fn key(&self) -> (&Kind, Option<BuildId>, u64, u64) {
        (&self.kind, self.build_id, self.inode, self.generation)
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
