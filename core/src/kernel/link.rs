//! Batches and schedules, for a machine that each call would take a round trip to reach.

use core::time::Duration;

use super::{Attr, Control, Descriptor, Errno, Kernel, Subject};
use crate::{Error, ErrorKind};

/// The connection to a [`Kernel`] on another machine.
///
/// Calls are handed over as [`Step`]s before they are made. Those for [`When::Now`] form a batch,
/// and the others a schedule, which the machine keeps to by its own clock. The kernel's methods then
/// answer from the results, and only a call that was not handed over costs a round trip of its own.
/// `control` and `close` wait for no answer. The first drops the group's scheduled controls, and the
/// second all its steps.
///
/// Once the link is lost, every call fails with [`Errno::ENOLINK`], which the core reports as
/// [`ErrorKind::LinkLost`]. The core uses a link only if it is built with `alloc`.
pub trait Link {
    /// How long an answer takes. The machine's [clock](crate::Clock) tells the time at which the
    /// latest news left it, so a step for this much later still arrives in time.
    fn round_trip(&self) -> Duration;

    /// For how long one step occupies the link.
    fn step_cost(&self) -> Duration;

    /// Adds a step to the batch or to the schedule.
    fn submit(&self, when: When, step: Step<'_>);

    /// Waits for the results of these steps, and returns the time at which the machine took them.
    /// What is left of the results before is dropped.
    fn complete(&self, when: When) -> Result<Duration, Errno>;

    /// The earliest time whose scheduled reads have arrived, and have not been completed.
    fn first_arrived(&self) -> Option<Duration>;
}

/// When a [`Link`]'s machine carries out a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    /// At once.
    Now,
    /// At this time of its clock.
    At(Duration),
    /// Each time that a child or a watched task ends. It is for reads.
    Exit,
}

/// A call that is handed to a [`Link`] as data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step<'a> {
    /// Opens a counter. If that is forbidden, a thread's is tried for the user side alone.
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
    /// Starts, reads and stops the group that the steps before have opened.
    Try,
    /// Starts or stops the group of this leader.
    Control(Descriptor, Control),
    /// Reads the group of this leader.
    Read(Descriptor),
    /// Reads the group of this leader, and throws the counts away.
    Refresh(Descriptor),
    /// Has a time of the schedule give a result, though it has no reads.
    Mark,
    /// Lets the child that is held run. Its `release` then only waits for the outcome.
    Release,
    /// Reads the files at this path, in which `*` stands for any name, and lists the folders on the way.
    /// If it ends in `/`, it only lists them.
    ReadFiles(&'a str),
}

/// The kernel's link. A program with no allocator has none, and is spared the code for one.
#[inline]
pub(crate) fn link_of<K: Kernel + ?Sized>(kernel: &K) -> Option<&dyn Link> {
    if cfg!(feature = "alloc") { kernel.link() } else { None }
}

/// Completes some of a link's steps.
pub(crate) fn complete(link: &dyn Link, when: When) -> Result<Duration, Error> {
    link.complete(when).map_err(|_| ErrorKind::LinkLost.into())
}

/// Starts or stops a group: now, or by the schedule of the kernel's link.
pub(crate) fn control_at<K: Kernel + ?Sized>(
    kernel: &K,
    when: When,
    leader: Descriptor,
    control: Control,
) -> Result<(), Error> {
    let Some(link) = link_of(kernel).filter(|_| when != When::Now) else {
        return kernel.control(leader, control).map_err(|errno| ErrorKind::Control(errno).into());
    };
    link.submit(when, Step::Control(leader, control));
    Ok(())
}
