//! Parsing the output of `perf stat` on one thread, while another works out its metrics.

use std::sync::mpsc::{self, Receiver};
use std::thread;

use pmuscope_import::{Block, Error, PerfReader};

use crate::failure::Failure;

type Next = Result<Option<Block>, Error>;

/// A [`PerfReader`] that is up to two blocks ahead of its caller.
pub(super) struct ReadAhead {
    /// Each block, and where it ends a run of like ones, the notes on those.
    blocks: Receiver<(Next, Vec<String>)>,
    notes: Vec<String>,
}

impl ReadAhead {
    /// The thread is never joined, since it may be waiting for a pipe when no more is wanted.
    pub(super) fn spawn(mut reader: Box<PerfReader>) -> Result<Self, Failure> {
        let (sender, blocks) = mpsc::sync_channel(1);
        let read = move || {
            let mut first: Option<Block> = None;
            loop {
                let next = reader.next_block().map(Option::<&_>::cloned);
                let (block, mut notes) = (next.as_ref().ok().and_then(Option::as_ref), Vec::new());
                if !block.zip(first.as_ref()).is_some_and(|(it, first)| is_alike(it, first))
                    && std::mem::replace(&mut first, block.cloned()).is_some()
                {
                    notes = reader.take_notes();
                }
                if sender.send((next, notes)).is_err() || first.is_none() {
                    break;
                }
            }
        };
        let thread = thread::Builder::new().spawn(read);
        thread.map_err(|error| Failure::cannot(format_args!("cannot start a thread: {error}")))?;
        Ok(Self { blocks, notes: Vec::new() })
    }

    /// The next block. It must not be asked for after the end or an error.
    pub(super) fn next_block(&mut self) -> Next {
        let (next, notes) = self.blocks.recv().expect("the thread sends the end or an error");
        self.notes.extend(notes);
        next
    }

    pub(super) fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }
}

/// Whether two blocks can have one plan and one title.
pub(super) fn is_alike(block: &Block, other: &Block) -> bool {
    block.has_rows_of(other) && block.subject() == other.subject()
}
