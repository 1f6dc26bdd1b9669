use core::fmt;

use crate::Errno;

/// Why there is no value. It prints as the cause; [`Missing::remedy`] has the smallest fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "recording", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "replay", derive(serde::Deserialize))]
pub enum Missing {
    /// The kernel offers no PMU for the CPU.
    NoPmu {
        /// Whether the CPU is known to run under a hypervisor.
        virtualized: bool,
    },
    /// The device tree has no node for the CPU's PMU, so no driver took it.
    NoPmuInDeviceTree,
    /// The kernel was built without perf events.
    NoPerfEvents,
    /// The CPU or its driver cannot count the event.
    Unsupported,
    /// The driver knows the event, and says that this core or virtual machine does not count it.
    NotImplemented,
    /// The kernel offers no `slots` counter, as in a virtual machine.
    NoSlots,
    /// The kernel refuses Intel's events that count both threads of a core, as in a virtual machine.
    NoAnyThread,
    /// The kernel's or the table's definition of the event cannot be encoded for this PMU.
    BadDefinition,
    /// The event is a share of `slots`, which raises no interrupt.
    OnlyCounted,
    /// A formula names an event that the machine does not have.
    NoSuchEvent,
    /// A formula names a `#literal` whose value this machine does not tell.
    UnknownConstant,
    /// `perf_event_paranoid` forbids it.
    Paranoid {
        /// The level in force.
        level: i8,
        /// The highest level that allows it.
        allowed_at: i8,
    },
    /// The task belongs to another user, or may not be traced.
    NotOwner,
    /// A seccomp filter, such as a container's, blocks `perf_event_open`.
    Seccomp,
    /// Something other than `perf_event_paranoid` or a seccomp filter forbids it.
    Forbidden,
    /// The event only happens in the kernel, and the kernel side is not counted.
    KernelExcluded,
    /// A formula asks one of the kernel's clocks for the time of one side.
    ClockHasNoSides,
    /// A formula asks for a side that its metric's modifiers leave out.
    OtherSide,
    /// The event's group does not fit the PMU.
    GroupTooLarge {
        /// How many members the kernel accepted.
        accepted: u8,
    },
    /// The event's group was accepted and never got its counters.
    GroupNeverRan,
    /// The event never got a counter.
    NeverScheduled,
    /// The groups were multiplexed, and the time was over before the event's group had a counter.
    TooShort,
    /// The event's group needs Intel's one `slots` counter, and never got it.
    SlotsTaken,
    /// The kernel took the counters off the task, as it does when a set-uid program starts.
    Detached,
    /// Others hold the counters or breakpoint registers.
    Busy,
    /// The cgroup does not exist, or has no `perf_event` controller.
    NoSuchCgroup,
    /// The CPU cannot watch this address with this length and access.
    BadBreakpoint,
    /// The CPU went offline, or no time passed on it.
    CpuWentOffline,
    /// The kernel gave an error that says no more than this.
    Refused(Errno),
    /// The PMU counts on none of the chosen CPUs.
    NotOnTheseCpus,
    /// Counting had not begun.
    NotStarted,
    /// Counting was stopped for the whole interval.
    Stopped,
    /// The time was not taken.
    NotTimed,
    /// A retirement latency needs sampling, and the table has no typical value.
    NoLatency,
    /// The formula divides by zero, or has no finite value for another reason.
    DivisionByZero,
    /// The imported file says `<not counted>`.
    NotCounted,
    /// A formula names an event or a time that the imported file does not have.
    NotInFile,
    /// The imported file has the count in a unit that cannot be turned back into events.
    UnknownScale,
    /// The imported file has percentages without their counts, which cannot be added up.
    OnlyPercentages,
    /// The PMU counts, and has no interrupt to take samples with.
    NoOverflowInterrupt {
        /// Whether it is a RISC-V CPU without the extension for that.
        lacks_sscofpmf: bool,
    },
    /// The NMI watchdog keeps a counter for itself.
    Watchdog,
    /// Another tool keeps some of the counters for itself.
    PinnedByAnother {
        /// Whether the NMI watchdog keeps one too.
        and_watchdog: bool,
    },
    /// Registers are not read directly where a thread could move to a core that lacks them.
    SeveralCoreTypes,
    /// The kernel was built without tracefs, and so names no tracepoints.
    NoTracepoints,
    /// tracefs is not mounted.
    TracefsUnmounted,
    /// This user may not read tracefs.
    TracefsUnreadable,
    /// `kptr_restrict` hides the kernel's addresses.
    KptrRestrict {
        /// The level in force.
        level: u8,
    },
    /// The limit on file descriptors is too low.
    DescriptorLimit,
    /// This user may not lock enough memory for samples.
    LockedMemory,
    /// No table describes the CPU.
    UnknownCpu,
    /// The CPU's table has no top-down tree.
    NoTopdownTree,
    /// The kernel does not let programs read counters without a system call.
    NoDirectReads {
        /// Whether the setting is x86's `rdpmc`, as opposed to `perf_user_access`.
        is_rdpmc: bool,
    },
    /// The event was only read at another's samples, and other code ran between those.
    NotToldApart,
    /// What a function calls is wanted, and the event's samples have no call stacks.
    NoCallStacks,
    /// The code ran in a thread or a process that the event could not follow.
    NotFollowed,
    /// The program was built for a system on which pmuscope cannot count, such as macOS.
    UnsupportedSystem,
}

impl Missing {
    /// Whether the event could not be opened, as opposed to being open and giving nothing.
    pub fn is_refusal(self) -> bool {
        !matches!(
            self,
            Self::GroupNeverRan
                | Self::NeverScheduled
                | Self::TooShort
                | Self::SlotsTaken
                | Self::Detached
                | Self::CpuWentOffline
                | Self::NotStarted
                | Self::Stopped
                | Self::NotTimed
                | Self::DivisionByZero
                | Self::NotCounted
                | Self::OnlyPercentages
                | Self::NotToldApart
                | Self::NoCallStacks
                | Self::NotFollowed
        )
    }

    /// The smallest change that would give a value, if one is known.
    pub fn remedy(self) -> Option<&'static str> {
        Some(match self {
            Self::NoPmu { virtualized: true } => {
                "turn on the hypervisor's virtual PMU or use a bare-metal host; \
                 software events work as it is"
            }
            Self::NoPmu { virtualized: false } => {
                "in a virtual machine, turn on the virtual PMU; \
                 on a board, add the PMU to the device tree"
            }
            Self::NoPmuInDeviceTree => {
                "add a `pmu` node with its interrupts to the device tree, or in a virtual machine \
                 turn on the virtual PMU"
            }
            Self::NoPerfEvents => "use a kernel built with CONFIG_PERF_EVENTS",
            Self::Paranoid { allowed_at: 2.., .. } => {
                "run `sysctl kernel.perf_event_paranoid=2` as root, or run as root"
            }
            Self::Paranoid { allowed_at: 1, .. } => {
                "run `sysctl kernel.perf_event_paranoid=1` as root, or get CAP_PERFMON"
            }
            Self::Paranoid { .. } => {
                "run `sysctl kernel.perf_event_paranoid=0` as root, or get CAP_PERFMON"
            }
            Self::NotOwner => "run as the task's owner, or as root",
            Self::Seccomp => {
                "start the container with `--cap-add PERFMON`, or allow perf_event_open in the \
                 filter: for a systemd unit, `SystemCallFilter=perf_event_open`"
            }
            Self::Forbidden => {
                "allow perf events in the security policy; a kprobe or uprobe needs CAP_PERFMON"
            }
            Self::KernelExcluded => "count it without `:u`",
            Self::ClockHasNoSides => "use the events user_time and system_time",
            Self::GroupTooLarge { .. } => "split the group, or write `{...}:W` to let it be split",
            Self::GroupNeverRan => {
                "use a smaller group; the NMI watchdog or another tool may hold a counter"
            }
            Self::NeverScheduled => "count fewer events, or for longer",
            Self::TooShort => "count for longer, or count fewer events",
            Self::SlotsTaken => "stop the tool that has pinned it",
            Self::Detached => "run the program as its owner, or count whole CPUs with -a",
            Self::OnlyCounted => {
                "put it in a group that is read, such as `{cycles,topdown-retiring}:S`"
            }
            Self::Busy => "count fewer such events, or stop the tool that holds them",
            Self::BadBreakpoint => {
                "align the address to a length of 1, 2, 4 or 8; x86 cannot watch reads alone"
            }
            Self::UnknownScale => "give that machine with --machine",
            Self::NoOverflowInterrupt { .. } => "sample by time: `pmuscope record -e cpu-clock`",
            Self::Watchdog => "run `sysctl kernel.nmi_watchdog=0` as root",
            Self::PinnedByAnother { and_watchdog: false } => "stop that tool",
            Self::PinnedByAnother { .. } => {
                "stop that tool, and run `sysctl kernel.nmi_watchdog=0` as root"
            }
            Self::NoTracepoints => "use a kernel built with CONFIG_FTRACE",
            Self::TracefsUnmounted => "run `mount -t tracefs nodev /sys/kernel/tracing` as root",
            Self::TracefsUnreadable => {
                "run as root, or have root run `mount -o remount,gid=GROUP,mode=750 \
                 /sys/kernel/tracing`"
            }
            Self::KptrRestrict { level: 2.. } => "run `sysctl kernel.kptr_restrict=1` as root",
            Self::KptrRestrict { .. } => {
                "run `sysctl kernel.kptr_restrict=0` as root, or get CAP_SYSLOG"
            }
            Self::DescriptorLimit => {
                "run `prlimit --pid $$ --nofile=65536` as root, or set `LimitNOFILE=` in the unit"
            }
            Self::LockedMemory => {
                "end other recordings, raise `ulimit -l`, or run \
                 `sysctl kernel.perf_event_mlock_kb=2048` as root"
            }
            Self::UnknownCpu => "run `pmuscope tables import` on a newer Linux source tree",
            Self::NotToldApart => "record with -M, which samples each event that can be",
            Self::NotFollowed => "record with -a, or on Linux 6.12 or later",
            Self::NoTopdownTree => "`pmuscope stat -M Everyday` gives IPC and miss rates",
            Self::NoDirectReads { is_rdpmc: true } => {
                "run `echo 1 | tee /sys/bus/event_source/devices/cpu*/rdpmc` as root"
            }
            Self::NoDirectReads { .. } => "run `sysctl kernel.perf_user_access=1` as root",
            _ => return None,
        })
    }
}

impl fmt::Display for Missing {
    #[expect(clippy::too_many_lines, reason = "it is a table of the causes")]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::NoPmu { virtualized: true } => {
                "not supported: this virtual machine has no hardware PMU"
            }
            Self::NoPmu { virtualized: false } => "not supported: the kernel found no hardware PMU",
            Self::NoPmuInDeviceTree => "not supported: the device tree describes no PMU",
            Self::NoPerfEvents => "not supported: this kernel has no perf events",
            Self::Unsupported => "not supported by this CPU or kernel",
            Self::NotImplemented => {
                "not supported: this core or virtual machine does not count the event"
            }
            Self::NoSlots => "not supported: this virtual machine or kernel has no `slots` counter",
            Self::NoAnyThread => {
                "not supported: this virtual machine or kernel cannot count both threads of a core"
            }
            Self::BadDefinition => {
                "not supported: its definition does not fit the fields that this kernel offers"
            }
            Self::OnlyCounted => "it cannot be sampled, only read with another event's samples",
            Self::NoSuchEvent => "not supported: this machine has no such event",
            Self::UnknownConstant => "this machine does not tell its value",
            Self::Paranoid { level, allowed_at } => {
                let forbidden = match allowed_at {
                    2.. => "all counting",
                    1 => "counting the kernel side",
                    _ => "counting whole CPUs",
                };
                return write!(
                    f,
                    "not permitted: perf_event_paranoid is {level}, \
                     which forbids {forbidden} to this user"
                );
            }
            Self::NotOwner => "not permitted: this user may not watch that task",
            Self::Seccomp => "not permitted: a seccomp filter blocks perf_event_open",
            Self::Forbidden => "not permitted: a security policy forbids it",
            Self::KernelExcluded => "it only happens in the kernel, which is excluded",
            Self::ClockHasNoSides => "the kernel's clocks cannot time one side alone",
            Self::OtherSide => "the metric's modifier leaves out the side that its formula names",
            Self::GroupTooLarge { accepted } => {
                return write!(
                    f,
                    "its group is too large: \
                     the PMU takes only {accepted} of the events together"
                );
            }
            Self::GroupNeverRan => "never scheduled: its group did not get enough counters at once",
            Self::NeverScheduled => "never scheduled on a counter",
            Self::TooShort => "never scheduled: the time was over before its group's turn",
            Self::SlotsTaken => {
                "never scheduled: another tool holds the one `slots` counter, or others that its \
                 group needs"
            }
            Self::Detached => {
                "not counted: the kernel stops counting a task that runs a set-uid or otherwise \
                 privileged program"
            }
            Self::Busy => "no counter or breakpoint register is free",
            Self::NoSuchCgroup => "there is no such cgroup",
            Self::BadBreakpoint => "the CPU cannot set this breakpoint",
            Self::CpuWentOffline => "the CPU went offline",
            Self::Refused(errno) => return write!(f, "refused by the kernel: {errno}"),
            Self::NotOnTheseCpus => "its PMU counts on none of the chosen CPUs",
            Self::NotStarted => "counting had not started",
            Self::Stopped => "counting was stopped",
            Self::NotTimed => "not timed: CPU times are only known for a whole command",
            Self::NoLatency => {
                "a retirement latency needs sampling, and the table has no typical one"
            }
            Self::DivisionByZero => "division by zero",
            Self::NotCounted => "not counted: it got no counter, or its task did not run there",
            Self::NotInFile => "not in the file",
            Self::OnlyPercentages => {
                "the file has only perf's percentages, which cannot be added up"
            }
            Self::UnknownScale => "the file has it in a unit whose scale only its machine knows",
            Self::NoOverflowInterrupt { lacks_sscofpmf: true } => {
                "not supported: without Sscofpmf, a RISC-V CPU's counters raise no interrupt"
            }
            Self::NoOverflowInterrupt { .. } => "not supported: this PMU has no overflow interrupt",
            Self::Watchdog => "the NMI watchdog holds a counter",
            Self::PinnedByAnother { and_watchdog: false } => {
                "another tool has pinned some of the counters"
            }
            Self::PinnedByAnother { .. } => {
                "another tool has pinned some of the counters, and the NMI watchdog holds one"
            }
            Self::SeveralCoreTypes => {
                "pmuscope reads registers only where all cores are of one type"
            }
            Self::NoTracepoints => "this kernel has no tracefs, which names the tracepoints",
            Self::TracefsUnmounted => "tracefs, which names the tracepoints, is not mounted",
            Self::TracefsUnreadable => {
                "this user may not read /sys/kernel/tracing, which names the tracepoints"
            }
            Self::KptrRestrict { level } => {
                return write!(f, "kptr_restrict is {level}, which hides the kernel's addresses");
            }
            Self::DescriptorLimit => "too few file descriptors",
            Self::LockedMemory => "this user may lock no more memory for the samples",
            Self::UnknownCpu => {
                "no table describes this CPU, so only the kernel's events have names"
            }
            Self::NotToldApart => "cannot be told apart from the code that it alternates with",
            Self::NoCallStacks => "sampled without call stacks",
            Self::NotFollowed => "it ran in a thread or a process that was not followed",
            Self::UnsupportedSystem => "not supported on this operating system or architecture",
            Self::NoTopdownTree => "this CPU's table has no top-down tree",
            Self::NoDirectReads { .. } => "the kernel does not let programs read the counters",
        })
    }
}

#[cfg(all(test, feature = "replay"))]
mod tests {
    use std::string::ToString;

    #[test]
    fn the_names_that_recordings_hold_are_still_read() {
        let recorded = "no_pmu no_pmu_in_device_tree no_perf_events unsupported not_implemented \
            no_slots no_any_thread bad_definition only_counted no_such_event \
            unknown_constant paranoid not_owner seccomp forbidden kernel_excluded \
            clock_has_no_sides other_side group_too_large group_never_ran \
            never_scheduled too_short slots_taken detached busy no_such_cgroup \
            bad_breakpoint cpu_went_offline refused not_on_these_cpus not_started \
            stopped not_timed no_latency division_by_zero not_counted not_in_file \
            unknown_scale only_percentages no_overflow_interrupt watchdog \
            pinned_by_another several_core_types no_tracepoints tracefs_unmounted \
            tracefs_unreadable kptr_restrict descriptor_limit locked_memory unknown_cpu \
            no_topdown_tree no_direct_reads";
        // The error lists every name that serde accepts.
        let accepted = serde_json::from_str::<super::Missing>("\"?\"").unwrap_err().to_string();
        for name in recorded.split(' ') {
            assert!(
                accepted.contains(&std::format!("`{name}`")),
                "keep {name} with `serde(rename)`"
            );
        }
    }
}
