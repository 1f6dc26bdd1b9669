//! The numbers of the format, for the reader and the writer.

use std::ops::Range;

/// What both forms start with.
pub(crate) const MAGIC: &[u8; 8] = b"PERFILE2";
pub(crate) const FILE_HEADER_BYTES: u64 = 104;
/// The magic and this size are all the header that a pipe has.
pub(crate) const PIPE_HEADER_BYTES: u64 = 16;
/// A section is an offset and a size.
pub(crate) const SECTION_BYTES: u64 = 16;
/// A record starts with its type, its flags and its size.
pub const RECORD_HEADER_BYTES: usize = 8;
/// Where the body of an `MMAP2` has the file's device and inode, or else its build id.
pub(crate) const MMAP2_IDENTITY: Range<usize> = 32..56;
pub(crate) const LONGEST_BUILD_ID: usize = 20;
/// The type of `EVENT_UPDATE` that names an event.
pub(crate) const UPDATE_OF_NAME: u64 = 2;
/// Our own types of `EVENT_UPDATE`, the one record whose unknown types perf passes over in both
/// forms. The first says when the recording started, and that names will follow its samples.
pub(crate) const UPDATE_OF_START: u64 = u64::from_le_bytes(*b"pmustart");
/// A piece of the names of the sampled addresses.
pub(crate) const UPDATE_OF_NAMES: u64 = u64::from_le_bytes(*b"pmunames");
/// A piece of the machine and the plan of a recording with metrics.
pub(crate) const UPDATE_OF_PLAN: u64 = u64::from_le_bytes(*b"pmu-plan");
/// An event's place in that plan.
pub(crate) const UPDATE_OF_PLACE: u64 = u64::from_le_bytes(*b"pmuplace");
/// What an event had counted by the end.
pub(crate) const UPDATE_OF_TOTALS: u64 = u64::from_le_bytes(*b"pmutotal");
/// What the kernel's accounts say of the run, as `why` keeps them.
pub(crate) const UPDATE_OF_ACCOUNTS: u64 = u64::from_le_bytes(*b"pmuaccts");
/// A word of a call chain that says that the user's frames follow.
pub const USER_CONTEXT: u64 = 512_u64.wrapping_neg();

/// The bit of a mapping's protection that marks code.
pub const PROT_EXEC: u32 = 4;
/// The process id of the kernel's own mappings.
pub const KERNEL_PID: u32 = u32::MAX;
/// The kernel's path. In its mapping a symbol follows, whose address is the mapping's offset.
pub const KERNEL_PATH: &str = "[kernel.kallsyms]";

/// The names of the events that `record --off-cpu` adds.
pub mod off_cpu {
    /// It brings the switch records. Its samples are the stacks of threads that are blocked.
    pub const SWITCHES: &str = "off-cpu-switches";
    /// It takes a sample whenever a thread leaves its CPU.
    pub const STACKS: &str = "off-cpu-stacks";
    /// It takes a sample whenever a thread is woken.
    pub const WAKERS: &str = "off-cpu-wakers";
}

/// The types of record, named as after `PERF_RECORD_`.
#[expect(missing_docs, reason = "perf_event_open(2) and perf's own sources describe each")]
pub mod kind {
    pub const MMAP: u32 = 1;
    pub const LOST: u32 = 2;
    pub const COMM: u32 = 3;
    pub const EXIT: u32 = 4;
    pub const THROTTLE: u32 = 5;
    pub const FORK: u32 = 7;
    pub const SAMPLE: u32 = 9;
    pub const MMAP2: u32 = 10;
    pub const LOST_SAMPLES: u32 = 13;
    pub const SWITCH: u32 = 14;
    pub const SWITCH_CPU_WIDE: u32 = 15;
    pub const KSYMBOL: u32 = 17;
    pub const CALLCHAIN_DEFERRED: u32 = 22;
    // perf's own.
    pub const ATTR: u32 = 64;
    pub const EVENT_TYPE: u32 = 65;
    pub const TRACING_DATA: u32 = 66;
    pub const BUILD_ID: u32 = 67;
    pub const FINISHED_ROUND: u32 = 68;
    pub const AUXTRACE: u32 = 71;
    pub const EVENT_UPDATE: u32 = 78;
    pub const FEATURE: u32 = 80;
    pub const COMPRESSED: u32 = 81;
    pub const COMPRESSED2: u32 = 83;
    // simpleperf's own.
    pub const KERNEL_SYMBOL: u32 = 32769;
    pub const DSO: u32 = 32770;
    pub const SYMBOL: u32 = 32771;
    pub const SPLIT: u32 = 32772;
    pub const SPLIT_END: u32 = 32773;
    pub const EVENT_ID: u32 = 32774;
    pub const SIMPLEPERF_TRACING_DATA: u32 = 32777;
}

/// The bits of a record's `misc`. Most have a meaning for each type of record.
pub mod misc {
    /// The address is the kernel's.
    pub const KERNEL: u16 = 1;
    /// The address is a process's.
    pub const USER: u16 = 2;
    /// The mapping is not code.
    pub(crate) const MMAP_DATA: u16 = 1 << 13;
    /// perf made the fork up for a process that was there, and its own mappings follow.
    pub(crate) const FORK_EXEC: u16 = 1 << 13;
    /// The name is that of a new program.
    pub(crate) const COMM_EXEC: u16 = 1 << 13;
    /// There is a build id in place of the device and the inode.
    pub(crate) const MMAP_BUILD_ID: u16 = 1 << 14;
    /// The thread leaves the CPU.
    pub const SWITCH_OUT: u16 = 1 << 13;
    /// The thread that leaves the CPU could still run.
    pub const SWITCH_OUT_PREEMPT: u16 = 1 << 14;
    /// Our own use of that bit alone: the thread is not watched from now on. perf takes it for a switch in.
    pub const SWITCH_UNWATCHED: u16 = SWITCH_OUT_PREEMPT;
    /// The 21st byte of a build id gives its length.
    pub(crate) const BUILD_ID_SIZE: u16 = 1 << 15;
    /// The samples were dropped on purpose, by a filter.
    pub const LOST_TO_FILTER: u16 = 1 << 15;
}

/// The sections that describe a recording, each by the number of its bit in the header.
pub(crate) mod feature {
    pub(crate) const TRACING_DATA: u64 = 1;
    pub(crate) const BUILD_IDS: u64 = 2;
    pub(crate) const HOSTNAME: u64 = 3;
    pub(crate) const RELEASE: u64 = 4;
    pub(crate) const VERSION: u64 = 5;
    pub(crate) const ARCHITECTURE: u64 = 6;
    pub(crate) const CPU_COUNTS: u64 = 7;
    pub(crate) const CPU_NAME: u64 = 8;
    pub(crate) const MEMORY_KIB: u64 = 10;
    pub(crate) const COMMAND_LINE: u64 = 11;
    pub(crate) const EVENTS: u64 = 12;
    pub(crate) const GROUPS: u64 = 17;
    pub(crate) const SAMPLE_TIMES: u64 = 21;
    pub(crate) const DIRECTORY_FORMAT: u64 = 24;
    pub(crate) const COMPRESSED: u64 = 27;
    pub(crate) const SIMPLEPERF_FILES: u64 = 128;
    pub(crate) const SIMPLEPERF_META_INFO: u64 = 129;
    pub(crate) const SIMPLEPERF_FILES_2: u64 = 132;
}
