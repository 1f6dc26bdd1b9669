//! The files and other code that a recording maps.

use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use hashbrown::HashMap;
use pmuscope_perf_data::layout::KERNEL_PATH;
use pmuscope_perf_data::{Dialect, Map, Metadata, Mode};
use pmuscope_symbols::{Binary, Problem, Search, Source, Symbolizer};

use crate::model::{Id, Pool, ids};
use crate::read::{file_name, module_name};

ids!(DsoId);

/// How the names of memory that no file is behind begin. .NET maps its code twice, through the last.
const ANONYMOUS: [&str; 8] = [
    "//anon",
    "/dev/zero",
    "/anon_hugepage",
    "[heap]",
    "[stack",
    "[anon",
    "/SYSV",
    "/memfd:doublemapper",
];

#[derive(Debug, Hash, PartialEq, Eq)]
pub(super) struct Dso {
    pub(super) path: String,
    pub(super) kind: Kind,
    build_id: Vec<u8>,
    /// The inode and its generation, which tell files with no build id apart.
    inode: (u64, u64),
    /// The start and the file offset of its mapping, which simpleperf's symbols need.
    pub(super) mapping: Option<(u64, u64)>,
}

#[derive(Debug, Hash, PartialEq, Eq)]
pub(super) enum Kind {
    File,
    Vdso,
    /// Anonymous code, which a file in `/tmp` may name.
    Jit {
        pid: u32,
    },
    /// The file in which a process logs the code that it generates.
    JitDump,
    /// Generated code whose symbols simpleperf has kept.
    Generated,
    /// `anchor` is a symbol that was at `address`.
    Kernel {
        anchor: String,
        address: u64,
    },
    Module {
        start: u64,
    },
    /// One function, which the path names.
    KernelSymbol,
    /// No code, but what a thread did. The path says it.
    Label,
}

impl Dso {
    pub(super) fn mapped(map: Map, dialect: Dialect) -> Self {
        let Map { start, offset, build_id, inode, mut path, .. } = map;
        // What was at the path does not matter, as a file is known by its build id or its inode.
        path.truncate(path.strip_suffix(" (deleted)").unwrap_or(&path).len());
        let kind = match path.strip_prefix(KERNEL_PATH) {
            Some(anchor) if map.mode == Mode::Kernel => {
                let kind = Kind::Kernel { anchor: anchor.to_owned(), address: offset };
                path.truncate(KERNEL_PATH.len());
                kind
            }
            _ if map.mode == Mode::Kernel => Kind::Module { start },
            _ if map.is_generated && dialect == Dialect::Simpleperf => Kind::Generated,
            _ if path == "[vdso]" => Kind::Vdso,
            _ if map.is_code
                && dialect == Dialect::Perf
                && ANONYMOUS.iter().any(|it| path.starts_with(it)) =>
            {
                path = format!("/tmp/perf-{}.map", map.pid);
                Kind::Jit { pid: map.pid.cast_unsigned() }
            }
            _ if map.is_code && dialect == Dialect::Perf && is_jitdump(&path) => Kind::JitDump,
            _ => Kind::File,
        };
        Self {
            path,
            build_id,
            inode: if matches!(kind, Kind::File | Kind::JitDump) { inode } else { (0, 0) },
            kind,
            mapping: (dialect == Dialect::Simpleperf).then_some((start, offset)),
        }
    }

    /// One that is a name and no file.
    pub(super) fn named(name: String, kind: Kind) -> Self {
        Self { path: name, kind, build_id: Vec::new(), inode: (0, 0), mapping: None }
    }

    /// Whether its positions are offsets in a file. Those of the others are the sampled addresses.
    pub(super) fn is_by_offset(&self) -> bool {
        matches!(self.kind, Kind::File | Kind::Vdso | Kind::JitDump)
    }

    pub(super) fn is_kernel(&self) -> bool {
        matches!(self.kind, Kind::Kernel { .. } | Kind::Module { .. } | Kind::KernelSymbol)
    }

    /// What the tool that made the recording calls it.
    pub(super) fn name(&self, metadata: &Metadata) -> String {
        let path = self.path.as_str();
        let has_image = metadata.kernel_path.as_ref().is_some_and(|it| it.contains("vmlinux"));
        match self.kind {
            _ if path.contains("_jit_app_cache:") => "[JIT app cache]".to_owned(),
            _ if path.contains("_jit_zygote_cache:") => "[JIT zygote cache]".to_owned(),
            _ if metadata.dialect == Dialect::Simpleperf => path.to_owned(),
            Kind::Kernel { .. } if has_image => "[kernel.vmlinux]".to_owned(),
            Kind::Jit { pid } => format!("[JIT] tid {pid}"),
            Kind::Module { .. } => module_name(path).unwrap_or_else(|| file_name(path).to_owned()),
            _ => file_name(path).to_owned(),
        }
    }

    /// What names its code. `None` if nothing can.
    pub(super) fn source(&self, metadata: &Metadata) -> Option<Source> {
        let mut listed_as = &self.path;
        let source = match &self.kind {
            Kind::File if self.path.starts_with('[') || self.path.starts_with("//") => return None,
            Kind::Generated | Kind::KernelSymbol | Kind::Label => return None,
            Kind::File => Source::elf(&self.path).with_inode(self.inode.0, self.inode.1),
            Kind::JitDump => Source::jitdump(&self.path),
            Kind::Vdso => Source::vdso(),
            Kind::Jit { pid } => Source::jit(*pid),
            Kind::Module { start } => Source::module(&self.path, *start),
            Kind::Kernel { anchor, address } => {
                listed_as = metadata.kernel_path.as_ref().unwrap_or(listed_as);
                Source::kernel(anchor, *address)
            }
        };
        // The table goes by path, where there may have been several builds. Ours is only for perf.
        let is_listed = self.build_id.is_empty() && metadata.started.is_none();
        let listed = metadata.build_ids.get(listed_as).filter(|_| is_listed);
        Some(source.with_build_id(listed.unwrap_or(&self.build_id)))
    }
}

/// Whether a runtime that maps this path is saying where its jitdump is: `jit-PID.dump`.
fn is_jitdump(path: &str) -> bool {
    let pid = file_name(path).strip_prefix("jit-").and_then(|it| it.strip_suffix(".dump"));
    pid.is_some_and(|pid| pid.parse::<u32>().is_ok())
}

/// All that a recording maps.
///
/// No file is opened until it is asked for, by when a pipe has said what there is to know of it.
#[derive(Debug)]
pub(super) struct Dsos {
    pub(super) all: Pool<DsoId, Dso>,
    binaries: Vec<OnceLock<Option<Arc<Binary>>>>,
    search: Search,
    symbolizer: OnceLock<Arc<Symbolizer>>,
    /// The jitdump of each process that has one.
    pub(super) jitdumps: HashMap<u32, DsoId>,
    /// A time before each process started, where one is known.
    pub(super) process_starts: HashMap<u32, SystemTime>,
}

impl Dsos {
    pub(super) fn new(search: Search) -> Self {
        Self {
            all: Pool::default(),
            binaries: Vec::new(),
            search,
            symbolizer: OnceLock::new(),
            jitdumps: HashMap::new(),
            process_starts: HashMap::new(),
        }
    }

    pub(super) fn add(&mut self, dso: Dso) -> DsoId {
        let id = self.all.add(dso);
        self.binaries.resize_with(self.all.len(), OnceLock::new);
        id
    }

    pub(super) fn symbolizer(&self, metadata: &Metadata) -> &Symbolizer {
        self.symbolizer.get_or_init(|| {
            let search = self.search.clone();
            Arc::new(Symbolizer::new(match &metadata.release {
                Some(release) => search.release(release),
                None => search,
            }))
        })
    }

    /// Has the files answer from the names that the recording ends with, if it has any.
    pub(super) fn load_names(&self, metadata: &Metadata) -> Result<(), Problem> {
        if metadata.names.is_empty() {
            Ok(())
        } else {
            self.symbolizer(metadata).load_names(&metadata.names)
        }
    }

    /// Forgets the files that were opened, and opens them through `symbolizer` from now on.
    pub(super) fn set_symbolizer(&mut self, symbolizer: Arc<Symbolizer>) {
        self.symbolizer = symbolizer.into();
        self.binaries.fill(OnceLock::new());
    }

    pub(super) fn binary(&self, id: DsoId, metadata: &Metadata) -> Option<&Arc<Binary>> {
        let find = || {
            let mut source = self.all[id].source(metadata)?;
            // Our recorder has judged any map that was there before it started.
            if let Kind::Jit { pid } = self.all[id].kind
                && let Some(time) = metadata.started.or(self.process_starts.get(&pid).copied())
            {
                source = source.not_older_than(time);
            }
            Some(self.symbolizer(metadata).binary(source))
        };
        self.binaries[id.index()].get_or_init(find).as_ref()
    }
}
