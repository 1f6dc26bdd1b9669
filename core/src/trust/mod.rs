//! What a number means: how far it can be believed, and why.

mod missing;

use core::fmt;

pub use missing::Missing;

/// The grade of a value, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trust {
    /// Every input was counted the whole time.
    Exact,
    /// The inputs were counted together for part of the time, and scaled up.
    Scaled,
    /// The inputs were counted at different times, or the formula is an approximation.
    Mixed,
    /// The value is impossible, or rests on too little. It is never clamped or hidden.
    Suspect,
    /// There is no value.
    Missing,
}

impl Trust {
    /// The grade as one lower-case word.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Scaled => "scaled",
            Self::Mixed => "mixed",
            Self::Suspect => "suspect",
            Self::Missing => "missing",
        }
    }
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Declares each note with its grade, its name in recordings, which must never change, and its text.
macro_rules! notes {
    ($($name:ident($trust:ident, $recorded:literal) = $text:literal,)*) => {
        /// Something that a reader of a value should know.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[cfg_attr(feature = "recording", derive(serde::Serialize))]
        #[cfg_attr(feature = "replay", derive(serde::Deserialize))]
        pub enum Note {
            $(#[doc = concat!("\"", $text, "\"")]
            #[cfg_attr(feature = "recording", serde(rename = $recorded))]
            $name,)*
        }

        impl Note {
            const ALL: &[Self] = &[$(Self::$name),*];

            /// The best grade that a value with this note can have.
            pub fn trust(self) -> Trust {
                match self {
                    $(Self::$name => Trust::$trust,)*
                }
            }

            /// The note in a few words.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }
        }
    };
}

notes! {
    UserOnly(Exact, "user_only") = "user side only: this user may not count the kernel side",
    ClockIncludesKernel(Exact, "clock_includes_kernel") = "opened for the user side, but this clock runs in the kernel too",
    GuestsExcluded(Exact, "guests_excluded") = "virtual machines are left out, as this PMU requires",
    LeftGroup(Exact, "left_group") = "counted apart from its group, which does not fit the counters",
    WholeSystem(Exact, "whole_system") = "this PMU counts for the whole machine, not for one task or cgroup",
    SharedUnit(Exact, "shared_unit") = "counted by a unit that serves more CPUs than those named",
    Gauge(Exact, "gauge") = "a level at the time of reading, added up over the CPUs shown",
    Idle(Exact, "idle") = "the task did not run here in this time",
    SeparateRun(Exact, "own_run") = "each group of events was counted in a run of its own",
    ForWholeCores(Exact, "for_whole_cores") = "with SMT, its formula is for whole cores",
    OfUserSide(Exact, "of_user_side") = "computed from counts of the user side only",
    OfKernelSide(Exact, "of_kernel_side") = "computed from counts of the kernel side only",
    ScaledAcrossCoreTypes(Scaled, "scaled_across_core_types") = "perf also scaled it up for the time on other core types, so do not add the types",
    DifferentModifiers(Mixed, "different_modifiers") = "its inputs have different modifiers, and so are of different work",
    DifferentTimes(Mixed, "different_times") = "its inputs were counted at different times",
    DifferentSubjects(Mixed, "different_subjects") = "it combines a task's or a core's counts with those of a shared unit",
    DifferentSides(Mixed, "different_sides") = "it combines user-side counts with time that includes the kernel's",
    ClockIgnoresSides(Mixed, "clock_ignores_sides") = "the kernel's clocks ignore :u and :k, and give the time of both sides",
    BothSides(Mixed, "both_sides") = "an input's PMU cannot tell the user side from the kernel's, and counted both",
    OtherCoreTypes(Mixed, "other_core_types") = "it combines one core type's counts with all CPUs'",
    SharedCore(Mixed, "shared_core") = "estimated from one thread of a shared core",
    AssumedTopology(Mixed, "assumed_topology") = "it takes the machine to have only the CPUs that the file names, or one socket",
    OurModel(Mixed, "our_model") = "the formula is pmuscope's own, and has not been validated on silicon",
    Fallback(Mixed, "fallback") = "the formula is pmuscope's own, as the usual one needs events that are not available here",
    TypicalLatency(Mixed, "typical_latency") = "it uses the vendor's typical latency, not a measured one",
    RoundedShares(Mixed, "rounded_shares") = "the CPU rounds these shares at each context switch, so they may favour the start of the run",
    PerfsFigure(Mixed, "perfs_figure") = "it rests on a percentage that perf printed, as the file lacks the counts behind that",
    Uncorrected(Mixed, "uncorrected") = "the file lacks the events for Intel's corrections, so it is computed without them, as older versions of perf do",
    Unscaled(Suspect, "unscaled") = "it was multiplexed, and simpleperf does not scale counts up, so it is too low",
    LostCounter(Suspect, "lost_counter") = "it lost its counter to another pinned event, and is scaled up from the time that it had",
    Detached(Suspect, "detached") = "its tasks used CPU time that was not counted, as when the kernel stops counting a set-uid program",
    CpuWasOffline(Suspect, "cpu_was_offline") = "a CPU went offline, and was not counted for part of the time",
    BarelyCounted(Suspect, "barely_counted") = "scaled up from under 2% of the time",
    Extrapolated(Suspect, "extrapolated") = "some CPUs or runs never got a counter, and the others stand in for them",
    Partial(Suspect, "partial") = "some CPUs or units could not be counted, and are not in the sum",
    DeadCounter(Suspect, "dead_counter") = "a counter stayed at 0 while the CPU ran, as when a hypervisor filters its event",
    Inconsistent(Suspect, "inconsistent") = "the nodes of level 1 do not add up to the whole",
    OutOfRange(Suspect, "out_of_range") = "outside its possible range",
    Unsplit(Exact, "unsplit") = "what the kernel did not tell apart by thread",
    MayBeExchanged(Suspect, "may_be_exchanged") = "before Linux 6.12, multiplexed counts can be exchanged between a new thread and one that it starts",
    LateStarts(Mixed, "late_starts") = "on this kernel, a new thread's own counts lack its first moments",
    Sampled(Scaled, "sampled") = "estimated from samples",
    FewSamples(Suspect, "few_samples") = "it rests on too few samples",
    MissedSamples(Suspect, "missed_samples") = "over a tenth of an input was counted and not sampled",
    IncludesKernel(Mixed, "includes_kernel") = "it includes the kernel's work between the samples",
    MayBeMultiplexed(Mixed, "may_be_multiplexed") = "the recording does not say whether its events took turns",
    OneThread(Exact, "one_thread") = "each lap counts only the thread that ran it",
    OtherThreadsRan(Exact, "other_threads_ran") = "other threads of the process worked too",
    UncountedThreads(Mixed, "uncounted_threads") = "other threads did most of the process's work; count the whole process if that was for these laps",
    OverlappingLaps(Mixed, "overlapping_laps") = "the laps of several threads each counted the whole process",
    MissedThreads(Suspect, "missed_threads") = "threads that started while the counters were being opened may not be counted",
    ShortLaps(Suspect, "short_laps") = "too short to tell from the cost of reading the counters",
    SkippedLaps(Suspect, "skipped_laps") = "some laps were skipped: their names were too many or too long, or they nested too deep",
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A set of [`Note`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Notes(u64);

impl Notes {
    pub(crate) fn with(self, note: Note, applies: bool) -> Self {
        Self(self.0 | u64::from(applies) << note as u32)
    }

    pub(crate) fn without(self, note: Note) -> Self {
        Self(self.0 & !(1 << note as u32))
    }

    pub(crate) fn add(&mut self, note: Note) {
        *self = self.with(note, true);
    }

    /// Those of the notes that are among `kept`.
    pub(crate) fn only(self, kept: &[Note]) -> Self {
        kept.iter().fold(Self::default(), |notes, &note| notes.with(note, self.has(note)))
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn has(self, note: Note) -> bool {
        self.0 >> note as u32 & 1 == 1
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Note> + Clone {
        // Each step drops the lowest bit.
        let sets = core::iter::successors(Some(self.0), |set| Some(set & set.wrapping_sub(1)));
        sets.map_while(|set| Note::ALL.get(set.trailing_zeros() as usize).copied())
    }
}
