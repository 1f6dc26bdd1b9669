//! The shares that single threads have in a snapshot.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Counters, Snapshot, ThreadReading};
use crate::{Descriptor, Kernel, Note};

/// What one thread counted in a run, or in one interval of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ThreadCounts {
    /// The thread's id.
    pub tid: u32,
    /// The last name that it had. It is empty if that is not known.
    pub name: String,
    /// Its share of each of the snapshot's [readings](Counters::readings).
    pub readings: Vec<ThreadReading>,
}

/// The threads whose counts are known. Whatever else the snapshot has is of other threads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Split {
    pub(crate) threads: Vec<ThreadCounts>,
    /// Whether they are of the whole run so far, and not of its last interval.
    ///
    /// An interval leaves out the threads that ended before it, so that its cost does not grow.
    pub(crate) covers_run: bool,
}

#[doc(hidden)]
impl<K: Kernel> Counters<'_, K> {
    /// Each open counter, with the position of the reading that it adds to in a snapshot.
    pub fn readings(&self) -> impl Iterator<Item = (Descriptor, usize)> {
        let counted = self.lists.members.iter().filter(|member| member.is_counted());
        counted.map(|member| (member.descriptor, member.cell as usize))
    }
}

#[doc(hidden)]
impl Snapshot<'_> {
    /// Says which threads its counts are of: in the whole run, or else in the interval that it ends.
    ///
    /// Each thread comes with the nanoseconds that a [`Run`](crate::Run)'s clock gave it, or 0.
    pub fn set_threads(
        &mut self,
        threads: impl Iterator<Item = (ThreadCounts, u64)>,
        covers_run: bool,
    ) {
        let cells = self.cells();
        let threads = threads.map(|(mut thread, clock)| {
            thread.readings.resize(cells.len(), ThreadReading::default());
            // A group's own time stands still while a rotation has it disabled.
            for (reading, total) in thread.readings.iter_mut().zip(cells) {
                if total.time_running < total.time_enabled {
                    reading.time_enabled = reading.time_enabled.max(clock);
                }
            }
            thread
        });
        self.split = Some(Split { threads: threads.collect(), covers_run });
    }

    /// Marks every count as one that the kernel may have exchanged, if any was multiplexed.
    pub fn doubt_multiplexed(&mut self) {
        let applies = self.cells().iter().any(|cell| cell.time_running < cell.time_enabled);
        self.note_all(Note::MayBeExchanged, applies);
    }

    /// Says whether some of its threads were counted by themselves only from after their start.
    pub fn note_late_starts(&mut self, applies: bool) {
        self.note_all(Note::LateStarts, applies);
    }

    fn note_all(&mut self, note: Note, applies: bool) {
        for cell in self.cells_mut() {
            cell.outcome = cell.outcome.map(|notes| notes.with(note, applies));
        }
    }
}
