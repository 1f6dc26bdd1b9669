//! Every fixed capacity, and the storage that has them.

use core::ffi::CStr;

use pmuscope_core::internal::Sizes;
use pmuscope_core::{
    CounterStorage, MachineStorage, PlanStorage, ResultStorage, RunStorage, SnapshotStorage,
    TopdownStorage,
};

/// The most words of the command line and the environment together.
pub(crate) const WORDS: usize = 2048;
/// How often `-e` or `-M` may be given, and how many tasks `-p` or `-t` may name.
pub(crate) const REPEATS: usize = 32;
/// The most metrics of the user's own, and the most bytes in a file of them, or kept from all files.
pub(crate) const OWN_METRICS: usize = 128;
pub(crate) const METRICS_BYTES: usize = 128 << 10;
pub(crate) const GROUP_MEMBERS: usize = 512;
pub(crate) const TITLE_BYTES: usize = 80;
pub(crate) const LINE_BYTES: usize = 8192;
pub(crate) const CORE_TYPES: usize = 8;
const THREADS: usize = 256;

/// The most PMUs, CPUs, files, bytes of text, events, metrics, operations, readings, threads and rows.
type Capacity = Sizes<256, 512, 1024, 32768, 128, 128, 2048, 1024, THREADS, 128>;

pub(crate) type Words<'a> = heapless::Vec<&'a CStr, WORDS>;
pub(crate) type Plan = PlanStorage<Capacity>;

/// The program's large lists.
///
/// In a `static`, only the pages that are filled take memory. On the stack, every page is touched.
#[derive(Debug, Default)]
pub struct Storage {
    pub(crate) machine: MachineStorage<Capacity>,
    pub(crate) plan: Plan,
    pub(crate) counting: Counting,
    pub(crate) metrics: MetricFiles,
}

#[derive(Debug, Default)]
pub(crate) struct MetricFiles {
    /// The file that is being read, with a byte more by which to tell one that is too long.
    pub(crate) file: heapless::Vec<u8, { METRICS_BYTES + 1 }>,
    pub(crate) text: heapless::Vec<u8, METRICS_BYTES>,
}

#[derive(Debug, Default)]
pub(crate) struct Counting {
    pub(crate) processes: heapless::Vec<u32, THREADS>,
    pub(crate) topdown: TopdownStorage<Capacity>,
    pub(crate) counters: CounterStorage<Capacity>,
    pub(crate) run: RunStorage<Capacity>,
    pub(crate) snapshot: SnapshotStorage<Capacity>,
    pub(crate) other_snapshot: SnapshotStorage<Capacity>,
    pub(crate) results: ResultStorage<Capacity>,
}

impl Storage {
    /// Empty storage.
    pub const fn new() -> Self {
        let counting = Counting {
            processes: heapless::Vec::new(),
            topdown: TopdownStorage::new(),
            counters: CounterStorage::new(),
            run: RunStorage::new(),
            snapshot: SnapshotStorage::new(),
            other_snapshot: SnapshotStorage::new(),
            results: ResultStorage::new(),
        };
        let metrics = MetricFiles { file: heapless::Vec::new(), text: heapless::Vec::new() };
        Self { machine: MachineStorage::new(), plan: PlanStorage::new(), counting, metrics }
    }
}
