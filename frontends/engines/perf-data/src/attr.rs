//! What a reader needs of `perf_event_attr`.

use crate::bytes::{Bytes, halves, words};
use crate::sample_type as field;

const HARDWARE: u32 = 0;
const SOFTWARE: u32 = 1;
const TRACEPOINT: u32 = 2;
const CACHE: u32 = 3;
const RAW: u32 = 4;
const BREAKPOINT: u32 = 5;
const DUMMY: u64 = 9;
const BPF_OUTPUT: u64 = 10;

const INHERIT: u64 = 1 << 1;
const EXCLUDE_USER: u64 = 1 << 4;
const EXCLUDE_KERNEL: u64 = 1 << 5;
const FREQUENCY: u64 = 1 << 10;
const SAMPLE_ID_ALL: u64 = 1 << 18;
const USE_CLOCKID: u64 = 1 << 25;
const CONTEXT_SWITCH: u64 = 1 << 26;
const CLOCK_MONOTONIC: u32 = 1;

const HARDWARE_NAMES: &str = "cycles instructions cache-references cache-misses \
    branch-instructions branch-misses bus-cycles stalled-cycles-frontend stalled-cycles-backend \
    ref-cycles";
const SOFTWARE_NAMES: &str = "cpu-clock task-clock page-faults context-switches cpu-migrations \
    minor-faults major-faults alignment-faults emulation-faults dummy bpf-output cgroup-switches";
const CACHE_NAMES: &str = "L1-dcache L1-icache LLC dTLB iTLB branch node";
const CACHE_ACCESSES: &str = "loads stores prefetches";
const CACHE_MISSES: &str = "load-misses store-misses prefetch-misses";

/// The fields of an event's `perf_event_attr` that a reader needs.
#[derive(Clone, Debug)]
pub struct Attr {
    pub(crate) kind: u32,
    pub(crate) config: u64,
    /// The sampling period or frequency; 0 for an event that takes no samples itself.
    pub period: u64,
    sample_type: u64,
    /// The layout of the counters in a sample.
    pub read_format: u64,
    flags: u64,
    clock: u32,
    pub(crate) branch_sample_type: u64,
    /// The mask of the registers in a sample.
    pub user_registers: u64,
    /// The most frames of a call chain; 0 for as many as the kernel allows.
    pub max_stack: u32,
    /// The name that the file gives it, if any.
    pub(crate) name: Option<String>,
    /// Its place in the recording's plan, if that has one.
    pub planned: Option<Planned>,
    /// What it had counted by the end, if the recording says.
    pub totals: Option<Totals>,
}

/// An event's place in the plan of a recording with metrics.
#[derive(Clone, Copy, Debug)]
pub struct Planned {
    /// The position among the plan's events.
    pub event: usize,
    /// Whether it is there only because a formula reads it.
    pub is_input: bool,
    /// The position in the recording of a clock that was added to its group. That clock has its own.
    pub clock: Option<usize>,
}

/// What an event counted in a whole run, on all CPUs.
#[derive(Clone, Copy, Debug)]
pub struct Totals {
    /// The count, not scaled. It is 0 for an event that is read with its group.
    pub count: u64,
    /// The nanoseconds in which its subject ran where it could count.
    pub enabled_ns: u64,
    /// The part of those in which it had a counter.
    pub running_ns: u64,
}

impl Attr {
    /// Parses the structure. Its first version had 64 bytes. The fields that a version lacks are 0.
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let word = |index| words(bytes).nth(index).unwrap_or_default();
        (bytes.len() >= 64).then_some(Self {
            kind: Bytes(bytes).u32()?,
            config: word(1),
            period: word(2),
            sample_type: word(3),
            read_format: word(4),
            flags: word(5),
            branch_sample_type: word(9),
            user_registers: word(10),
            max_stack: halves(word(13)).1 & 0xffff,
            clock: halves(word(11)).1,
            name: None,
            planned: None,
            totals: None,
        })
    }

    /// Whether samples have any of these fields.
    pub fn has(&self, fields: u64) -> bool {
        self.sample_type & fields != 0
    }

    /// How many of these fields samples have.
    fn count(&self, fields: u64) -> usize {
        (self.sample_type & fields).count_ones() as usize
    }

    /// Whether each new thread gets a counter of its own.
    pub fn is_inherited(&self) -> bool {
        self.flags & INHERIT != 0
    }

    /// Whether it is there only to bring the records that are not samples.
    pub fn is_dummy(&self) -> bool {
        (self.kind, self.config) == (SOFTWARE, DUMMY)
    }

    /// Whether it is the event of `perf record --off-cpu`, whose periods are the lengths of waits.
    pub fn is_perfs_off_cpu(&self) -> bool {
        (self.kind, self.config) == (SOFTWARE, BPF_OUTPUT)
            && self.name.as_ref().is_some_and(|name| name.starts_with("offcpu-time"))
    }

    /// Whether it brings a record of each context switch.
    pub fn has_switches(&self) -> bool {
        self.flags & CONTEXT_SWITCH != 0
    }

    /// How many samples it takes in a second of running, if it was given a frequency.
    pub fn frequency(&self) -> Option<u64> {
        Some(self.period).filter(|&hertz| hertz > 0 && self.flags & FREQUENCY != 0)
    }

    /// Whether it takes a counter of some PMU, and so may have to wait for one.
    pub fn is_hardware(&self) -> bool {
        !matches!(self.kind, SOFTWARE | TRACEPOINT | BREAKPOINT)
    }

    pub(crate) fn is_tracepoint(&self) -> bool {
        self.kind == TRACEPOINT
    }

    /// The id in a sample. It is in the same place for all of a file's events.
    pub fn id_in_sample(&self, body: &[u8]) -> Option<u64> {
        use field::{ADDR, ID, IDENTIFIER, IP, TID, TIME};
        let index = if self.has(IDENTIFIER) { 0 } else { self.count(IP | TID | TIME | ADDR) };
        words(body).nth(index).filter(|_| self.has(IDENTIFIER | ID))
    }

    /// The id at the end of a record that is not a sample.
    pub fn id_in_trailer(&self, body: &[u8]) -> Option<u64> {
        use field::{CPU, ID, IDENTIFIER, STREAM_ID};
        let index = if self.has(IDENTIFIER) { 0 } else { self.count(STREAM_ID | CPU) };
        self.in_trailer(body, IDENTIFIER | ID, index)
    }

    /// The time at the end of a record that is not a sample.
    pub fn time_in_trailer(&self, body: &[u8]) -> Option<u64> {
        use field::{CPU, ID, IDENTIFIER, STREAM_ID, TIME};
        self.in_trailer(body, TIME, self.count(ID | STREAM_ID | CPU | IDENTIFIER))
    }

    /// The process and the thread at the end of a record that is not a sample.
    pub fn task_in_trailer(&self, body: &[u8]) -> Option<(i32, i32)> {
        use field::{CPU, ID, IDENTIFIER, STREAM_ID, TID, TIME};
        let ids =
            self.in_trailer(body, TID, self.count(TIME | ID | STREAM_ID | CPU | IDENTIFIER))?;
        let (pid, tid) = halves(ids);
        Some((pid.cast_signed(), tid.cast_signed()))
    }

    /// The CPU at the end of a record that is not a sample.
    pub fn cpu_in_trailer(&self, body: &[u8]) -> Option<u32> {
        Some(halves(self.in_trailer(body, field::CPU, self.count(field::IDENTIFIER))?).0)
    }

    /// Whether its times are those of `CLOCK_MONOTONIC`.
    pub fn is_monotonic(&self) -> bool {
        self.flags & USE_CLOCKID != 0 && self.clock == CLOCK_MONOTONIC
    }

    /// Whether all of the kernel's records have a time.
    pub fn is_timed(&self) -> bool {
        self.flags & SAMPLE_ID_ALL != 0 && self.has(field::TIME)
    }

    fn in_trailer(&self, body: &[u8], fields: u64, from_end: usize) -> Option<u64> {
        let is_there = self.flags & SAMPLE_ID_ALL != 0 && self.has(fields);
        words(&body[body.len() % 8..]).nth_back(from_end).filter(|_| is_there)
    }

    /// The modifier of the side that it is limited to, or nothing.
    pub fn side(&self) -> &'static str {
        match (self.flags & EXCLUDE_USER != 0, self.flags & EXCLUDE_KERNEL != 0) {
            (false, true) => ":u",
            (true, false) => ":k",
            _ => "",
        }
    }

    /// `base`, or else a name made from the encoding, with the side that it is limited to.
    pub(crate) fn spelled(&self, base: Option<&str>) -> String {
        let Self { kind, config, .. } = self;
        let base = base.map(str::to_owned).or_else(|| self.generic_name());
        base.unwrap_or_else(|| format!("type={kind},config={config:#x}")) + self.side()
    }

    fn generic_name(&self) -> Option<String> {
        let nth = |names: &'static str, index: u8| names.split(' ').nth(index.into());
        let [first, second, third, ..] = self.config.to_le_bytes();
        match (self.kind, third) {
            (HARDWARE, _) => nth(HARDWARE_NAMES, first).map(str::to_owned),
            (SOFTWARE, _) => nth(SOFTWARE_NAMES, first).map(str::to_owned),
            (CACHE, result) => {
                let what = nth(if result == 0 { CACHE_ACCESSES } else { CACHE_MISSES }, second)?;
                Some(format!("{}-{what}", nth(CACHE_NAMES, first)?))
            }
            (TRACEPOINT, _) => Some(format!("tracepoint {}", self.config)),
            (RAW, _) => Some(format!("r{:x}", self.config)),
            _ => None,
        }
    }
}
