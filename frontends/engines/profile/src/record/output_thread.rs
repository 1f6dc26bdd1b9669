//! The thread that unwinds, compresses and writes, so that the rings are drained meanwhile.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::{self, JoinHandle};

use pmuscope_perf_data::Metadata;
use pmuscope_perf_data::write::{self, Ending, Writer};
use pmuscope_symbols::Symbolizer;

use crate::read::{LiveDecoder, NoSink};

/// How many rounds may wait. Past that the rings fill, and the kernel counts what is lost.
const MOST_ROUNDS_WAITING: usize = 256;

/// The handle of a thread that writes a recording.
pub(super) struct OutputThread {
    messages: SyncSender<Message>,
    /// The room of rounds that have been written. New memory would cost more than the unwinding.
    spare: Receiver<Vec<u8>>,
    /// It returns the length of the output. `None` once it has been waited for.
    thread: Option<JoinHandle<io::Result<u64>>>,
}

/// What ends a recording.
pub(super) struct Trailer {
    /// What names the addresses.
    pub(super) symbolizer: Symbolizer,
    pub(super) event_id: u64,
    pub(super) ending: Ending,
}

enum Message {
    Round(Vec<u8>),
    End(Box<Trailer>),
}

impl OutputThread {
    /// Starts it. If it `unwinds`, samples with registers are stored with call chains in their place.
    pub(super) fn start(
        writer: Writer,
        metadata: Metadata,
        symbolizer: Arc<Symbolizer>,
        unwinds: bool,
    ) -> io::Result<Self> {
        let (messages, receiver) = mpsc::sync_channel(MOST_ROUNDS_WAITING);
        let (returned, spare) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            let sink = &mut NoSink;
            let decoder = LiveDecoder::of_addresses(metadata, symbolizer, unwinds, sink);
            write_all(writer, decoder, unwinds, &receiver, &returned)
        });
        let thread =
            thread.map_err(|it| io::Error::other(format!("cannot start a thread: {it}")))?;
        Ok(Self { messages, spare, thread: Some(thread) })
    }

    /// Hands over the records of a round, which may be none. Fails if an earlier one was not written.
    pub(super) fn send(&mut self, records: &mut Vec<u8>) -> io::Result<()> {
        let records = std::mem::replace(records, self.spare.try_recv().unwrap_or_default());
        match self.messages.send(Message::Round(records)) {
            Ok(()) => Ok(()),
            Err(_) => self.join().map(drop),
        }
    }

    /// Waits until all is written, and returns the length of the output.
    pub(super) fn finish(mut self, trailer: Trailer) -> io::Result<u64> {
        // If the thread has ended, it has the error.
        let _ = self.messages.send(Message::End(Box::new(trailer)));
        self.join()
    }

    fn join(&mut self) -> io::Result<u64> {
        let result = self.thread.take().and_then(|thread| thread.join().ok());
        result.unwrap_or_else(|| Err(io::Error::other("the writing has stopped")))
    }
}

impl Drop for OutputThread {
    /// What was handed over is written, even if the recording is never finished.
    fn drop(&mut self) {
        self.messages = mpsc::sync_channel(0).0;
        let _ = self.join();
    }
}

fn write_all(
    mut writer: Writer,
    mut decoder: LiveDecoder<'_>,
    unwinds: bool,
    messages: &Receiver<Message>,
    returned: &Sender<Vec<u8>>,
) -> io::Result<u64> {
    // A round is unwound once the next has shown that no older mapping can come, so it waits here.
    let mut waiting = Arc::default();
    let trailer = loop {
        let (mut round, end) = match messages.recv() {
            Ok(Message::Round(records)) => (Arc::new(records), None),
            last => (Arc::default(), Some(last)),
        };
        decoder.take(&round);
        let mut records = if unwinds {
            std::mem::swap(&mut waiting, &mut round);
            decoder.unwound(&round)
        } else {
            round.to_vec()
        };
        if !records.is_empty() {
            write::put_end_of_round(&mut records);
            writer.append(&records)?;
        }
        if let Some(mut room) = Arc::into_inner(round) {
            room.clear();
            let _ = returned.send(room);
        }
        match end {
            None => {}
            Some(Ok(Message::End(trailer))) => break *trailer,
            Some(_) => return Ok(0),
        }
    };
    crate::threads::start()?;
    let mut records = Vec::new();
    write::put_names(&mut records, trailer.event_id, &decoder.into_names(trailer.symbolizer));
    writer.append(&records)?;
    writer.finish(trailer.ending)
}
