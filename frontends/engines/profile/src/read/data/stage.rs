//! Handing batches of records from one stage of the reading to the next, which may be on another thread.

use std::mem;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope, ScopedJoinHandle};

use pmuscope_perf_data::Metadata;

use super::chain::{ChainLink, RecordedChains};
use super::events::Events;
use super::replay::Replayed;
use super::timeline::Record;
use crate::Error;

/// Records with their times, and what must be known before they are taken.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct Batch {
    /// The events, if they have changed.
    pub(super) events: Option<Arc<Events>>,
    /// Before the records are ordered: the samples' chains.
    pub(super) recorded: RecordedChains,
    /// Afterwards: whether the chains so far are forgotten, and the nodes that they have gained.
    pub(super) renumbers_chains: bool,
    pub(super) chains: Vec<ChainLink>,
    pub(super) records: Vec<(u64, Record)>,
    pub(super) ends_round: bool,
    pub(super) is_last: bool,
    /// Whether all stages must be done with it before the reading goes on, so that the metadata can change.
    pub(super) is_awaited: bool,
}

/// What takes batches.
pub(super) trait Stage {
    /// Takes what `batch` holds, and leaves it empty.
    fn take(&mut self, batch: &mut Batch, metadata: &Arc<Metadata>);

    fn wants_more(&self) -> bool;

    fn finish(self) -> Replayed;
}

/// A batch on its way to a thread, or back from it so that its memory is used again.
type Message = (Batch, Arc<Metadata>);

/// A stage on a thread of its own. It gets the same batches as it would without, so the result is the same.
pub(super) struct Threaded<'scope> {
    sent: Sender<Message>,
    returned: Receiver<Message>,
    /// How many batches it has, and how many it may have when the caller goes on.
    ahead: usize,
    most_ahead: usize,
    has_stopped: bool,
    thread: ScopedJoinHandle<'scope, Replayed>,
}

impl<'scope> Threaded<'scope> {
    pub(super) fn spawn<S: Stage>(
        scope: &'scope Scope<'scope, '_>,
        most_ahead: usize,
        stage: impl FnOnce() -> S + Send + 'scope,
    ) -> Result<Self, Error> {
        let ((sent, batches), (done, returned)) = (mpsc::channel::<Message>(), mpsc::channel());
        let thread = thread::Builder::new().spawn_scoped(scope, move || {
            let mut stage = stage();
            for (mut batch, metadata) in batches {
                stage.take(&mut batch, &metadata);
                if !stage.wants_more() || done.send((batch, metadata)).is_err() {
                    break;
                }
            }
            stage.finish()
        });
        let thread =
            thread.map_err(|it| Error::new(format_args!("cannot start a thread: {it}")))?;
        Ok(Self { sent, returned, ahead: 0, most_ahead, has_stopped: false, thread })
    }
}

impl Stage for Threaded<'_> {
    fn take(&mut self, batch: &mut Batch, metadata: &Arc<Metadata>) {
        let most_ahead = if batch.is_awaited { 0 } else { self.most_ahead };
        self.has_stopped |= self.sent.send((mem::take(batch), Arc::clone(metadata))).is_err();
        self.ahead += 1;
        while self.ahead > most_ahead {
            self.ahead -= 1;
            match self.returned.recv() {
                Ok((empty, _)) => *batch = empty,
                Err(_) => self.has_stopped = true,
            }
        }
    }

    fn wants_more(&self) -> bool {
        !self.has_stopped
    }

    fn finish(self) -> Replayed {
        drop(self.sent);
        self.thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}
