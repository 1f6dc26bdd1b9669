//! The stage that makes equal chains one, so that samples are small, and puts the records in time order.

use std::mem;
use std::sync::Arc;

use pmuscope_perf_data::{Attr, Dialect, Metadata};

use super::chain::Chains;
use super::replay::Replayed;
use super::stage::{Batch, Stage};
use super::timeline::{Record, Timeline};

pub(super) struct Sorter<S> {
    chains: Chains,
    /// Past so many frames the chains are forgotten, for a sink that keeps none.
    most_frames: usize,
    timeline: Timeline,
    sorted: Batch,
    pub(super) next: S,
}

impl<S: Stage> Sorter<S> {
    pub(super) fn new(next: S, most_frames: usize) -> Self {
        let (chains, timeline, sorted) = Default::default();
        Self { chains, most_frames, timeline, sorted, next }
    }
}

impl<S: Stage> Stage for Sorter<S> {
    fn take(&mut self, batch: &mut Batch, metadata: &Arc<Metadata>) {
        let Self { chains, timeline, sorted, .. } = self;
        chains.add_recorded(&mut batch.recorded, metadata.dialect, |position, chain| {
            if let (_, Record::Sample(sample)) = &mut batch.records[position] {
                sample.chain = Some(chain);
            }
        });
        // simpleperf's records are in order already, and what perf makes up has no time.
        let is_timed =
            metadata.attrs.first().is_some_and(Attr::is_timed) && metadata.dialect == Dialect::Perf;
        for (time, record) in batch.records.drain(..) {
            if is_timed && time != 0 && time != u64::MAX {
                timeline.add(time, record);
            } else {
                sorted.records.push((time, record));
            }
        }
        sorted.events = batch.events.take().or(sorted.events.take());
        sorted.ends_round = mem::take(&mut batch.ends_round);
        sorted.is_awaited = mem::take(&mut batch.is_awaited);
        sorted.is_last = batch.is_last;
        if sorted.is_last {
            sorted.records.extend(timeline.until(u64::MAX));
        } else if sorted.ends_round {
            sorted.records.extend(timeline.end_round());
        } else if sorted.records.is_empty() && !sorted.is_awaited {
            return;
        }
        sorted.chains.extend(chains.take_new());
        self.next.take(sorted, metadata);
        if chains.len() > self.most_frames {
            chains.keep(timeline.chains_mut());
            sorted.renumbers_chains = true;
            // Those of samples that are waiting stay, and must not be gone through again and again.
            self.most_frames = self.most_frames.max(2 * chains.len());
        }
    }

    fn wants_more(&self) -> bool {
        self.next.wants_more()
    }

    fn finish(self) -> Replayed {
        // They are freed while the last batch is replayed.
        drop((self.chains, self.timeline));
        self.next.finish()
    }
}
