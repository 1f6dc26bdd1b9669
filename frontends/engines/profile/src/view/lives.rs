//! When each of a view's threads was seen, and how often.

use std::ops::Range;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::View;
use crate::ThreadState;
use crate::model::Id;

/// A thread of a [timed](crate::Event::is_timed) event.
#[derive(Clone, Debug)]
pub struct ThreadLife<'p> {
    /// The id of its process.
    pub pid: Option<i32>,
    /// Its own id.
    pub tid: Option<i32>,
    /// The name that it had in its last sample.
    pub comm: Option<&'p str>,
    /// The time that has its samples and its waits. It is empty if none of them has a time.
    pub span: Range<u64>,
}

impl<'p> View<'p> {
    /// The threads, and for each of [`stacks`](Self::stacks) the position of its own.
    pub fn lives(&self) -> (Vec<ThreadLife<'p>>, Vec<usize>) {
        let tallies = self.selection().map(|it| &*it.tallies).unwrap_or_default();
        let task = |stack: usize| self.profile.tasks[tallies[stack].origin.task.index()];
        let mut lives = IndexMap::<_, _, DefaultHashBuilder>::default();
        let position = |stack| {
            let (pid, tid) = (task(stack).pid, task(stack).tid);
            let entry = lives.entry((pid, tid));
            (entry.index(), entry.or_insert(ThreadLife { pid, tid, comm: None, span: 0..0 })).0
        };
        let thread_of: Vec<_> = (0..tallies.len()).map(position).collect();
        let has_lengths = self.event().part().is_some();
        for sample in self.samples_in_time() {
            let life = &mut lives[thread_of[sample.stack]];
            let start = sample.time_ns.saturating_sub(if has_lengths { sample.period } else { 0 });
            life.span.start = if life.span.is_empty() { start } else { life.span.start.min(start) };
            if sample.time_ns >= life.span.end {
                life.span.end = sample.time_ns.saturating_add(1);
                life.comm = task(sample.stack).comm.map(|it| &*self.profile.code.names[it]);
            }
        }
        (lives.into_values().collect(), thread_of)
    }

    /// The usual time between two samples of a running thread. `None` if no thread has two. It is the
    /// lower quartile, since a longer gap may have a wait in it.
    pub fn sampling_interval_ns(&self) -> Option<u64> {
        let (lives, thread_of) = self.lives();
        let mut latest = vec![None; lives.len()];
        let running = self.samples_in_time().filter(|it| it.state == ThreadState::Running);
        let gaps = running.filter_map(|it| {
            let gap = it.time_ns.checked_sub(latest[thread_of[it.stack]].replace(it.time_ns)?)?;
            Some(if self.event().is_time() { it.period } else { gap })
        });
        let mut gaps: Vec<_> = gaps.filter(|&it| it > 0).collect();
        let quartile = gaps.len().checked_sub(1)? / 4;
        Some(*gaps.select_nth_unstable(quartile).1)
    }
}
