//! An event that writes records.

use super::raw_attr::{RawAttr, SIZE_TO_SIG_DATA, read_format, sample_type};
use super::{Attr, Flag, Rate, Stacks};

const FLAG_MMAP: u64 = 1 << 8;
const FLAG_COMM: u64 = 1 << 9;
const FLAG_INHERIT_STAT: u64 = 1 << 11;
const FLAG_TASK: u64 = 1 << 13;
const FLAG_WATERMARK: u64 = 1 << 14;
const FLAG_MMAP_DATA: u64 = 1 << 17;
const FLAG_SAMPLE_ID_ALL: u64 = 1 << 18;
const FLAG_EXCLUDE_CALLCHAIN_KERNEL: u64 = 1 << 21;
const FLAG_EXCLUDE_CALLCHAIN_USER: u64 = 1 << 22;
const FLAG_MMAP2: u64 = 1 << 23;
const FLAG_COMM_EXEC: u64 = 1 << 24;
const FLAG_USE_CLOCKID: u64 = 1 << 25;
const FLAG_CONTEXT_SWITCH: u64 = 1 << 26;
const FLAG_KSYMBOL: u64 = 1 << 29;
const FLAG_BUILD_ID: u64 = 1 << 34;

const CLOCK_MONOTONIC: u32 = 1;

/// A `perf_event_attr` for sampling.
///
/// A sample has the event's id, the address, the thread, the time and the CPU. Every other record
/// ends with the thread, the time, the CPU and the id.
#[derive(Clone, Copy, Debug)]
pub struct SampleAttr(RawAttr);

impl SampleAttr {
    /// The bit of arm64's link register among a sample's registers.
    pub const LINK_REGISTER: u64 = 1 << 30;

    /// The length of [`SampleAttr::to_bytes`].
    pub const SIZE: usize = SIZE_TO_SIG_DATA as usize;

    /// Samples at the [rate](Attr::rate) of `attr`. A tracepoint's samples have its fields.
    pub fn new(attr: &Attr) -> Self {
        let mut raw = RawAttr::from(attr);
        raw.size = raw.size.max(SIZE_TO_SIG_DATA);
        raw.flags |= FLAG_SAMPLE_ID_ALL;
        raw.read_format = read_format::ID;
        raw.sample_type = sample_type::IDENTIFIER
            | sample_type::IP
            | sample_type::TID
            | sample_type::TIME
            | sample_type::CPU;
        // Asked for a fixed period, the kernel samples a software event every time.
        if matches!(attr.rate(), Some(Rate::Frequency(_) | Rate::Period(1))) {
            raw.sample_type |= sample_type::PERIOD;
        }
        if attr.pmu_type() == Attr::TRACEPOINT {
            raw.sample_type |= sample_type::RAW;
        }
        if attr.reads_group() { Self(raw).reading_group() } else { Self(raw) }
    }

    /// The same with call stacks, on a machine of this [architecture](super::Sampling::architecture).
    #[must_use]
    pub fn with_stacks(mut self, stacks: Stacks, architecture: &str) -> Self {
        let raw = &mut self.0;
        if stacks != Stacks::None {
            raw.sample_type |= sample_type::CALLCHAIN;
            // Recent kernels want the right to sample the kernel for a chain that may enter it.
            let is_user_only = raw.flags >> Flag::ExcludeKernel as u32 & 1 == 1;
            raw.flags |= if is_user_only { FLAG_EXCLUDE_CALLCHAIN_KERNEL } else { 0 };
        }
        // A leaf function keeps no frame there, and has its caller in a register.
        if stacks == Stacks::FramePointers && architecture == "aarch64" {
            raw.sample_type |= sample_type::REGS_USER;
            raw.sample_regs_user = Self::LINK_REGISTER;
        }
        if let Stacks::Copied { bytes } = stacks {
            raw.sample_type |= sample_type::REGS_USER | sample_type::STACK_USER;
            raw.flags |= FLAG_EXCLUDE_CALLCHAIN_USER;
            (raw.sample_regs_user, raw.sample_stack_user) =
                (user_registers(architecture), (bytes & !7).into());
        }
        self
    }
}

#[doc(hidden)]
impl SampleAttr {
    /// A counter that takes no samples. Each inherited copy writes its counts as its thread ends.
    ///
    /// A member of a group reports by itself, since before Linux 5.13 it has left its group by then.
    pub fn reporting_exits(attr: &Attr, is_leader: bool) -> Self {
        let raw = RawAttr::from(attr);
        let read_format = if is_leader { raw.read_format } else { read_format::TIMES };
        Self(RawAttr { flags: raw.flags | FLAG_INHERIT_STAT, read_format, ..raw })
    }

    /// The same, also reporting its subject's forks and names.
    #[must_use]
    pub fn following_tasks(mut self) -> Self {
        self.0.flags |= FLAG_COMM | FLAG_TASK;
        self
    }

    /// The same, keeping each thread's inherited counters with that thread at a context switch.
    /// Linux before 6.12 refuses this, and lets a parent and its child exchange theirs.
    #[must_use]
    pub fn keeping_counters_apart(mut self) -> Self {
        self.0.sample_type |= sample_type::READ;
        self
    }

    /// The same, with the counts of its whole group in each sample. Linux before 6.12 refuses this
    /// if it is inherited.
    #[must_use]
    pub fn reading_group(mut self) -> Self {
        self.0.sample_type |= sample_type::READ;
        self.0.read_format |= read_format::GROUP;
        self
    }

    /// What its samples are like once their registers and stacks have become call chains.
    #[must_use]
    pub fn unwound(mut self) -> Self {
        self.0.sample_type &= !(sample_type::REGS_USER | sample_type::STACK_USER);
        self.0.flags &= !FLAG_EXCLUDE_CALLCHAIN_USER;
        (self.0.sample_regs_user, self.0.sample_stack_user) = (0, 0);
        self
    }

    /// The same, with times by `CLOCK_MONOTONIC`. Linux before 4.1 refuses this. All the events of a
    /// group or a ring must have one clock.
    #[must_use]
    pub fn with_monotonic_clock(mut self) -> Self {
        (self.0.clockid, self.0.flags) = (CLOCK_MONOTONIC, self.0.flags | FLAG_USE_CLOCKID);
        self
    }

    /// The same, also reporting the BPF programs that are loaded. Linux before 5.1 refuses this.
    #[must_use]
    pub fn with_kernel_symbols(mut self) -> Self {
        self.0.flags |= FLAG_KSYMBOL;
        self
    }

    /// The same, naming mapped files by their build ids. Linux before 5.12 refuses this.
    #[must_use]
    pub fn with_build_ids(mut self) -> Self {
        self.0.flags |= FLAG_BUILD_ID;
        self
    }

    /// The same, also reporting its subject's forks, names and mappings of code, and perhaps of data.
    #[must_use]
    pub fn tracking(mut self, with_data: bool) -> Self {
        self.0.flags |= FLAG_MMAP | FLAG_MMAP2 | FLAG_COMM | FLAG_COMM_EXEC | FLAG_TASK;
        self.0.flags |= if with_data { FLAG_MMAP_DATA } else { 0 };
        self
    }

    /// The same, also reporting when its subject gets or leaves a CPU. Linux before 4.3 refuses this.
    #[must_use]
    pub fn with_switches(mut self) -> Self {
        self.0.flags |= FLAG_CONTEXT_SWITCH;
        self
    }

    /// What samples are like that are made from the stack of a blocked thread. Of its registers they
    /// have the stack pointer and the instruction pointer.
    #[must_use]
    pub fn of_blocked_threads(self, architecture: &str) -> Self {
        let mut this = self.with_stacks(Stacks::Copied { bytes: Stacks::MAX_BYTES }, architecture);
        this.0.sample_regs_user = match architecture {
            "x86_64" | "i386" => 0b11 << 7,
            "arm" => 0b101 << 13,
            "riscv64" => 0b101,
            _ => 0b11 << 31,
        };
        this
    }

    /// The same, counting the records that it loses. Linux before 6.0 refuses this.
    #[must_use]
    pub fn counting_losses(mut self) -> Self {
        self.0.read_format |= read_format::LOST;
        self
    }

    /// The same, telling a read for how long it was enabled and had a counter.
    #[must_use]
    pub fn with_times(mut self) -> Self {
        self.0.read_format |= read_format::TIMES;
        self
    }

    /// What a read of this event gave, if it [has times](Self::with_times): its count unless it is
    /// read with its group, and the nanoseconds for which it had a counter.
    pub fn count_and_time(&self, words: &[u64]) -> Option<(Option<u64>, u64)> {
        let has = |bits| self.0.read_format & bits != 0;
        let running = *words.get(2).filter(|_| has(read_format::TIMES))?;
        Some(((!has(read_format::GROUP)).then_some(words[0]), running))
    }

    /// The same, waking its reader whenever its ring has gained `bytes`.
    #[must_use]
    pub fn waking_after(mut self, bytes: u32) -> Self {
        (self.0.wakeup_bytes, self.0.flags) = (bytes, self.0.flags | FLAG_WATERMARK);
        self
    }

    /// The number of lost records in what a read of this event gave, if it counts them.
    pub fn losses(&self, words: &[u64]) -> Option<u64> {
        let before = self.0.read_format & (read_format::GROUP | read_format::TIMES);
        let index = 2 + before.count_ones() as usize;
        words.get(index).copied().filter(|_| self.0.read_format & read_format::LOST != 0)
    }

    /// The fields, as the kernel is to get them.
    pub const fn raw(&self) -> &RawAttr {
        &self.0
    }

    /// The structure as of Linux 5.13, which is what `perf.data` holds. Newer ones stop perf 6.1.
    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        let words = RawAttr { size: SIZE_TO_SIG_DATA, ..self.0 }.to_words();
        core::array::from_fn(|at| words[at / 8].to_le_bytes()[at % 8])
    }
}

/// The mask of every general register of an architecture. x86-64 refuses those of four segments.
fn user_registers(architecture: &str) -> u64 {
    match architecture {
        "x86_64" => 0xff_0fff,
        "i386" => 0x0fff,
        "aarch64" => (1 << 33) - 1,
        "arm" => (1 << 16) - 1,
        _ => (1 << 32) - 1,
    }
}
