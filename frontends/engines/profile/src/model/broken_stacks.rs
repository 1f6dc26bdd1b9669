//! How many of an event's stacks cannot be trusted, and what to do about it.

use std::fmt;

/// Less than this is usual, as for the samples in a C library that has no frame pointers.
const USUAL_SHARE: f64 = 0.05;

/// The stacks of an event that are cut short, or are not stacks. It displays as a whole message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BrokenStacks {
    pub(crate) share: f64,
    /// The flaw that has the most of them.
    pub(crate) flaw: Option<Flaw>,
}

/// Why a stack does not reach its thread's first function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Flaw {
    NoFramePointers,
    /// It has as many frames as a chain may have.
    TooManyFrames,
    /// It is deeper than the sample's copy of it.
    StackExhausted,
    NoUnwindRules,
    /// It is of a wait that was seen without its place.
    PlaceUnknown,
    /// It ends early, in an input that does not say how its stacks were found.
    Unknown,
}

impl BrokenStacks {
    /// Their share of the event's period, from 0 to 1.
    pub fn share(self) -> f64 {
        self.share
    }

    /// The main cause and its remedy. `None` if they are too few to matter, which is under 5%.
    pub fn remedy(self) -> Option<&'static str> {
        Some(match self.flaw.filter(|_| self.share >= USUAL_SHARE)? {
            Flaw::NoFramePointers => {
                "code has no frame pointers; record with --call-graph dwarf, or build with frame pointers"
            }
            Flaw::TooManyFrames => {
                "they have the most frames allowed; raise kernel.perf_event_max_stack, and any limit that was given to record or script"
            }
            Flaw::StackExhausted => {
                "they are deeper than their copy; record with a larger --call-graph dwarf,BYTES, though the kernel copies no more than 64 KB"
            }
            Flaw::NoUnwindRules => {
                "code has no unwinding rules, or its file is missing; build with -fasynchronous-unwind-tables, or see --symfs"
            }
            Flaw::PlaceUnknown => {
                "short waits and preemptions have stacks only where kernel.perf_event_paranoid is 1 or less, or for root"
            }
            Flaw::Unknown => {
                "they end early; build with frame pointers, or record with --call-graph dwarf,BYTES and enough bytes"
            }
        })
    }
}

impl fmt::Display for BrokenStacks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}% of the stacks are broken", 100.0 * self.share)?;
        match self.remedy() {
            Some(remedy) => write!(f, ": {remedy}"),
            None => Ok(()),
        }
    }
}
