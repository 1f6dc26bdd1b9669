//! Batches and schedules, for a machine that each call would take a round trip to reach.

use core::time::Duration;

use super::{Attr, Control, Descriptor, Errno, Subject};

/// The connection to a [`Kernel`](super::Kernel) on another machine.
///
/// Calls are handed over as [`Step`]s before they are made. Steps with no time form a batch, which
/// the machine carries out at once. Those with a time form a schedule, which it keeps to by its own
/// clock. The kernel's methods then answer from the results, and only a call that was not handed
/// over costs a round trip of its own. `control` and `close` need not wait for an answer, and
/// drop the steps that are still scheduled for their group.
///
/// Once the link is lost, every call fails with [`Errno::ENOLINK`], which the core reports as
/// [`ErrorKind::LinkLost`](crate::ErrorKind::LinkLost).
pub trait Link {
    /// How long before its time a step should be handed over. It is several round trips.
    fn lead_time(&self) -> Duration;

    /// Adds a step to the batch, or to the schedule for this time of the machine's clock.
    fn submit(&self, at: Option<Duration>, step: Step<'_>);

    /// Waits for the results of the batch, or of the steps for this time, and returns the time at
    /// which the machine took them. Earlier results that were not asked for are dropped.
    fn complete(&self, at: Option<Duration>) -> Result<Duration, Errno>;
}

/// A call that is handed to a [`Link`] as data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step<'a> {
    /// Opens a counter.
    Open {
        /// What it counts.
        attr: Attr,
        /// Whose activity it counts.
        subject: Subject<'a>,
        /// The CPU that it is limited to.
        cpu: Option<u32>,
        /// Whether it joins the group of the step before.
        is_member: bool,
    },
    /// Starts or stops the group of this leader.
    Control(Descriptor, Control),
    /// Reads the group of this leader.
    Read(Descriptor),
    /// Reads the files at this path, in which `*` stands for any name, and lists the folders on the way.
    ReadFiles(&'a str),
}
