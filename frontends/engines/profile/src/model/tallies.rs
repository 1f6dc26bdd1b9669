//! Adding up the samples that have one origin.
//!
//! They are sorted and merged in batches. A hash table of a large profile fits no cache, and looking
//! each sample up in it would take several times as long.

use std::mem;

use super::{Id, Moment, Origin, StackId, Tally, TallyId, TaskId, ThreadState, Weight, Windows};

const SMALLEST_BATCH: usize = 1 << 15;

/// One event's samples while they are read.
#[derive(Debug, Default)]
pub(crate) struct Tallies {
    /// In the order of their origins, each with an id that stays as others come between them.
    merged: Vec<(Tally, TallyId)>,
    /// The samples that are yet to be merged, and their periods.
    batch: Vec<SortKey>,
    periods: Vec<f64>,
    moments: Vec<Moment>,
    pub(crate) windows: Windows,
    /// How many of the moments and of the windows have a tally's id. The others have a position in the batch.
    settled: [usize; 2],
}

/// A sample's origin and its position in the batch, as one number, which is the quickest to sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey(u128);

impl SortKey {
    fn new(Origin { task, cpu, stack }: Origin, position: usize) -> Self {
        let cpu = cpu.map_or(0, |cpu| cpu.saturating_add(1) as usize);
        let parts = [task.index(), cpu, stack.index(), position];
        Self(parts.into_iter().fold(0, |key, part| key << 32 | part as u128))
    }

    #[expect(clippy::cast_possible_truncation, reason = "it is cut into its parts")]
    fn parts(self) -> (Origin, usize) {
        let [task, cpu, stack, position] = [96, 64, 32, 0].map(|shift| (self.0 >> shift) as u32);
        let (task, stack) = (TaskId::new(task as usize), StackId::new(stack as usize));
        (Origin { task, cpu: cpu.checked_sub(1), stack }, position as usize)
    }
}

impl Tallies {
    /// Adds a sample, and returns what stands for its tally in a window that is added at once.
    pub(crate) fn add(&mut self, origin: Origin, period: f64) -> TallyId {
        if self.batch.len() >= SMALLEST_BATCH.max(self.merged.len()) {
            self.merge();
        }
        self.batch.push(SortKey::new(origin, self.periods.len()));
        self.periods.push(period);
        TallyId::new(self.periods.len() - 1)
    }

    /// As [`add`](Self::add), and keeps the sample's time and its thread's state if they are given.
    pub(crate) fn add_at(
        &mut self,
        origin: Origin,
        period: u64,
        when: Option<(u64, ThreadState)>,
    ) -> TallyId {
        let tally = self.add(origin, period as f64);
        if let Some((time_ns @ 1.., state)) = when {
            self.moments.push(Moment { time_ns, period, tally, state });
        }
        tally
    }

    /// Merges the batch in place, from the end.
    fn merge(&mut self) {
        self.batch.sort_unstable();
        let runs = || self.batch.chunk_by(|a, b| a.0 >> 32 == b.0 >> 32);
        let earlier = self.merged.len();
        let (mut unmoved, mut known) = (earlier, self.merged.iter().peekable());
        let new = runs().map(|run| run[0].parts().0).filter(|&origin| {
            while known.next_if(|it| it.0.origin < origin).is_some() {}
            known.peek().is_none_or(|it| it.0.origin != origin)
        });
        let (mut end, mut ids) = (unmoved + new.count(), vec![TallyId::new(0); self.batch.len()]);
        let Some(first) = self.batch.first() else { return };
        let blank = Tally { origin: first.parts().0, weight: Weight::default() };
        self.merged.resize(end, (blank, TallyId::new(0)));
        for run in runs().rev() {
            let origin = run[0].parts().0;
            while unmoved > 0 && self.merged[unmoved - 1].0.origin >= origin {
                (unmoved, end) = (unmoved - 1, end - 1);
                self.merged[end] = self.merged[unmoved];
            }
            if self.merged.get(end).is_none_or(|it| it.0.origin != origin) {
                // There is as much room as there are new ones to come, and they get the next ids.
                end -= 1;
                self.merged[end] =
                    (Tally { origin, ..blank }, TallyId::new(earlier + end - unmoved));
            }
            let (tally, id) = &mut self.merged[end];
            for position in run.iter().map(|key| key.parts().1) {
                tally.weight += Weight { samples: 1, period: self.periods[position] };
                ids[position] = *id;
            }
        }
        self.batch.clear();
        self.periods.clear();
        self.renumber(&ids);
    }

    /// Gives the moments and the windows that are not settled their tallies' new ids.
    fn renumber(&mut self, ids: &[TallyId]) {
        let all = [self.moments.len(), self.windows.all.len()];
        let [moments, windows] = mem::replace(&mut self.settled, all);
        let of_windows = self.windows.all[windows..].iter_mut().map(|it| &mut it.tally);
        for tally in self.moments[moments..].iter_mut().map(|it| &mut it.tally).chain(of_windows) {
            *tally = ids[tally.index()];
        }
    }

    /// Those of one thread and CPU are together.
    pub(super) fn into_sorted(mut self) -> (Vec<Tally>, Vec<Moment>, Windows) {
        self.merge();
        let mut positions = vec![TallyId::new(0); self.merged.len()];
        for (position, (_, id)) in self.merged.iter().enumerate() {
            positions[id.index()] = TallyId::new(position);
        }
        self.settled = [0, 0];
        self.renumber(&positions);
        (self.merged.into_iter().map(|(tally, _)| tally).collect(), self.moments, self.windows)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn batches_add_up_as_one_table_would_and_each_moment_keeps_its_origin() {
        let origin = |sample: u64| {
            let number = (sample.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33) % (sample / 2 + 1);
            let [task, cpu, stack] =
                [number % 3, number / 3 % 3, number / 9].map(|it| u32::try_from(it).unwrap());
            let (task, stack) = (TaskId::new(task as usize), StackId::new(stack as usize));
            Origin { task, cpu: cpu.checked_sub(1), stack }
        };
        let (mut tallies, mut expected) = (Tallies::default(), BTreeMap::<_, (u64, f64)>::new());
        for sample in 1..=4 * SMALLEST_BATCH as u64 + 1 {
            tallies.add_at(origin(sample), sample, Some((sample, ThreadState::Running)));
            let (samples, period) = expected.entry(origin(sample)).or_default();
            (*samples, *period) = (*samples + 1, *period + sample as f64);
        }
        let (tallies, moments, _) = tallies.into_sorted();
        let sums = tallies.iter().map(|it| (it.origin, (it.weight.samples, it.weight.period)));
        assert!(sums.eq(expected));
        assert!(moments.iter().all(|it| tallies[it.tally.index()].origin == origin(it.time_ns)));
    }
}
