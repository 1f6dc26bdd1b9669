/// What to count and how: the part of the kernel's `perf_event_attr` that an event's spelling sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attr {
    pub(crate) pmu_type: u32,
    pub(crate) breakpoint_type: u32,
    pub(crate) configs: [u64; 4],
    /// The flags and `precise_ip`, as a little-endian kernel lays them out.
    pub(crate) flags: u32,
    /// The number in its [`Rate`], or 0. A `Rate` itself would make every counter larger.
    rate: u64,
    rate_is_frequency: bool,
    pub(crate) reads_group: bool,
    pub(crate) may_skid_more: bool,
    pub(crate) stacks: Option<Stacks>,
    /// 0 for the kernel's default.
    pub(crate) max_stack: u16,
    pub(crate) inherits: Option<bool>,
}

/// How often an event is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    /// About this many times a second: the kernel keeps adjusting the period.
    Frequency(u64),
    /// Once in this many events.
    Period(u64),
}

/// What a sample says of the calls that led to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stacks {
    /// Nothing.
    #[default]
    None,
    /// The return addresses that the kernel finds by following frame pointers.
    FramePointers,
    /// The kernel's own chain, and for unwinding later the user's registers and stack.
    Copied {
        /// How much of the stack, rounded down to a multiple of 8. 0 leaves that to the recorder.
        bytes: u16,
    },
}

impl Stacks {
    /// How much of the stack perf copies by default.
    pub const DEFAULT_BYTES: u16 = 8192;
    /// The most of the stack that can be copied: a whole sample has to fit in 64 KiB.
    pub const MAX_BYTES: u16 = 65_528;
}

/// A one-bit field of an [`Attr`]. Each has the number of its bit in `perf_event_attr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flag {
    /// The counter starts stopped.
    Disabled = 0,
    /// Threads and processes that the subject starts are counted too.
    Inherit = 1,
    /// The group is never multiplexed.
    Pinned = 2,
    /// The group runs only with the PMU to itself.
    Exclusive = 3,
    /// User mode is not counted.
    ExcludeUser = 4,
    /// Kernel mode is not counted.
    ExcludeKernel = 5,
    /// The hypervisor is not counted.
    ExcludeHv = 6,
    /// The idle task is not counted.
    ExcludeIdle = 7,
    /// The subject's next `exec` starts the counter.
    EnableOnExec = 12,
    /// Only virtual machines are counted.
    ExcludeHost = 19,
    /// Virtual machines are not counted.
    ExcludeGuest = 20,
}

pub(super) const PRECISE_IP_SHIFT: u32 = 15;
const PRECISE_IP_MASK: u32 = 0b11;

impl Attr {
    /// The type of the generic hardware events, such as `cycles`.
    pub const HARDWARE: u32 = 0;
    /// The type of the kernel's software events.
    pub const SOFTWARE: u32 = 1;
    /// The type of tracepoints.
    pub const TRACEPOINT: u32 = 2;
    /// The type of the generic cache events.
    pub const HW_CACHE: u32 = 3;
    /// The type of raw codes for the core PMU.
    pub const RAW: u32 = 4;
    /// The type of hardware breakpoints.
    pub const BREAKPOINT: u32 = 5;

    /// Intel's bit in `config` that counts both threads of a core.
    pub(crate) const ANY_THREAD: u64 = 1 << 21;

    /// The software event that counts nothing, on the side that needs no privilege.
    pub const DUMMY: Self = Self::new(Self::SOFTWARE, 9).for_user_side();
    /// The one event that every core PMU has, likewise.
    pub(crate) const USER_CYCLES: Self = Self::new(Self::HARDWARE, 0).for_user_side();

    /// The event `config` of the PMU with this type, with no flag set.
    pub const fn new(pmu_type: u32, config: u64) -> Self {
        Self {
            pmu_type,
            breakpoint_type: 0,
            configs: [config, 0, 0, 0],
            flags: 0,
            rate: 0,
            rate_is_frequency: false,
            reads_group: false,
            may_skid_more: false,
            stacks: None,
            max_stack: 0,
            inherits: None,
        }
    }

    /// Returns the attribute with `flag` set or cleared.
    #[must_use]
    pub const fn with(mut self, flag: Flag, on: bool) -> Self {
        self.flags = self.flags & !(1 << flag as u32) | (on as u32) << flag as u32;
        self
    }

    /// The same, counting neither the kernel nor a hypervisor.
    #[doc(hidden)]
    #[must_use]
    pub const fn for_user_side(self) -> Self {
        self.with(Flag::ExcludeKernel, true).with(Flag::ExcludeHv, true)
    }

    /// The `type` field: one of the constants above, or the number in a PMU's `type` file.
    pub const fn pmu_type(&self) -> u32 {
        self.pmu_type
    }

    /// Whether the kernel counts the event itself, and so can tell the user side from its own.
    pub(crate) const fn is_of_kernel_pmu(&self) -> bool {
        matches!(self.pmu_type, Self::SOFTWARE | Self::TRACEPOINT | Self::BREAKPOINT)
    }

    /// Whether it is a generic hardware or cache event, whose encoding only the kernel knows.
    pub(crate) const fn is_legacy(&self) -> bool {
        matches!(self.pmu_type, Self::HARDWARE | Self::HW_CACHE)
    }

    /// The event's code.
    pub const fn config(&self) -> u64 {
        self.configs[0]
    }

    /// The first extension of the code, or a breakpoint's address.
    pub const fn config1(&self) -> u64 {
        self.configs[1]
    }

    /// The second extension of the code, or a breakpoint's length in bytes.
    pub const fn config2(&self) -> u64 {
        self.configs[2]
    }

    /// The third extension of the code, known to Linux since 6.3.
    pub const fn config3(&self) -> u64 {
        self.configs[3]
    }

    /// The accesses that a breakpoint watches: 1 for reads, 2 for writes, 4 for execution.
    pub const fn breakpoint_type(&self) -> u32 {
        self.breakpoint_type
    }

    /// Whether `flag` is set.
    pub const fn has(&self, flag: Flag) -> bool {
        self.flags >> flag as u32 & 1 == 1
    }

    /// The skid constraint, from 0 (any) to 3 (none).
    pub const fn precise_ip(&self) -> u32 {
        self.flags >> PRECISE_IP_SHIFT & PRECISE_IP_MASK
    }

    /// How often it is sampled. `None` if it is only counted.
    pub const fn rate(&self) -> Option<Rate> {
        match self.rate {
            0 => None,
            hertz if self.rate_is_frequency => Some(Rate::Frequency(hertz)),
            events => Some(Rate::Period(events)),
        }
    }

    /// The call stacks that its own terms ask for, such as `call-graph=dwarf`.
    pub const fn stacks(&self) -> Option<Stacks> {
        self.stacks
    }

    /// The most frames in a call chain, if it is not the kernel's default.
    pub const fn max_stack(&self) -> Option<u16> {
        if self.max_stack == 0 { None } else { Some(self.max_stack) }
    }

    /// Whether a task's children are to be sampled too, if it has the term `inherit` or `no-inherit`.
    pub const fn inherits(&self) -> Option<bool> {
        self.inherits
    }

    /// Whether its group is read with each sample, as `:S` asks.
    pub const fn reads_group(&self) -> bool {
        self.reads_group
    }
}

#[doc(hidden)]
impl Attr {
    /// Returns the attribute with a skid constraint from 0 to 3.
    #[must_use]
    pub const fn with_precise_ip(mut self, level: u32) -> Self {
        self.flags &= !(PRECISE_IP_MASK << PRECISE_IP_SHIFT);
        self.flags |= (level & PRECISE_IP_MASK) << PRECISE_IP_SHIFT;
        self
    }

    /// Returns the attribute, sampled at `rate`. A rate of 0 takes no samples.
    #[must_use]
    pub const fn with_rate(mut self, rate: Rate) -> Self {
        let (Rate::Frequency(number) | Rate::Period(number)) = rate;
        (self.rate, self.rate_is_frequency) = (number, matches!(rate, Rate::Frequency(_)));
        self
    }

    /// Returns the attribute with at most `frames` in the call chains that the kernel makes. 0 is the
    /// kernel's default.
    #[must_use]
    pub const fn with_max_stack(mut self, frames: u16) -> Self {
        self.max_stack = frames;
        self
    }
}
