//! Getting at the records that are inside others: compressed, or split into pieces.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::mem;

use super::framing::Framer;
use super::zstd::Inflater;
use crate::bytes::Bytes;
use crate::layout::kind;
use crate::{Error, Metadata, RawRecord};

/// Small enough to stay in the processor's cache from being read to being decoded.
const CHUNK: usize = 256 << 10;
/// Recorders list their events first, and only pipes that were joined have more. A reader goes through
/// them all again for each of those.
const MOST_LATE_EVENTS: usize = 1024;

/// What takes the records of a recording, in the order of the file.
pub trait RecordSink {
    /// Takes one of the kernel's records, or an `AUXTRACE`. `None` if it is too short.
    fn take(&mut self, record: RawRecord<'_>) -> Option<()>;

    /// Notes that the recorder has emptied every CPU's buffer once more.
    fn end_round(&mut self);

    /// Where the recorder's own records go.
    fn metadata(&mut self) -> &mut Metadata;
}

/// Gives `sink` all the records of an input. If it ends inside one, returns a warning of that.
pub(crate) fn read(
    input: &mut dyn Read,
    framer: &mut Framer,
    sink: &mut dyn RecordSink,
) -> Result<Option<String>, Error> {
    let mut unpacker = Unpacker::default();
    let (mut buffer, mut filled) = (vec![0; CHUNK], 0);
    loop {
        if filled == buffer.len() {
            buffer.resize(2 * filled, 0);
        }
        filled += match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(Error::from(error).at(framer.offset)),
        };
        let used = framer.split(&buffer[..filled], |record, offset| {
            unpacker.take(record, offset, sink).map_err(|error| error.at(offset))
        })?;
        buffer.copy_within(used..filled, 0);
        filled -= used;
    }
    let is_whole = unpacker.finish(sink).map_err(|error| error.at(framer.offset))?;
    let is_whole = is_whole && framer.may_end_with(&buffer[..filled]);
    let offset = framer.offset;
    Ok((!is_whole).then(|| format!("it is truncated: the record at offset {offset} is not whole")))
}

/// Gives `sink` records that are whole and not compressed, as a recorder has them.
pub fn read_whole_records(bytes: &[u8], sink: &mut dyn RecordSink) -> Result<(), Error> {
    Framer::at(0).split(bytes, |record, offset| deliver(record, offset, sink)).map(drop)
}

#[derive(Default)]
struct Unpacker {
    inflater: Inflater,
    inflated: Vec<u8>,
    framer: Framer,
    /// Where rounds ended, as offsets in the inflated stream that it has yet to reach.
    rounds: VecDeque<u64>,
    /// The offset of the latest compressed record.
    offset: u64,
    joiner: Joiner,
}

impl Unpacker {
    fn take(
        &mut self,
        record: RawRecord<'_>,
        offset: u64,
        sink: &mut dyn RecordSink,
    ) -> Result<(), Error> {
        let mut body = Bytes(record.body);
        let compressed = match record.kind {
            kind::COMPRESSED => record.body,
            kind::COMPRESSED2 => body
                .u64()
                .and_then(|size| body.take(size))
                .ok_or_else(|| Error::new("it is damaged: a compressed record is too short"))?,
            kind::FINISHED_ROUND if self.inflater.lag() > 0 => {
                self.postpone_round();
                return Ok(());
            }
            _ => return self.joiner.take(record, offset, sink),
        };
        self.offset = offset;
        self.inflater.feed(compressed);
        while self.inflater.next_block(&mut self.inflated)? {
            self.hand_over(sink)?;
        }
        Ok(())
    }

    /// The inflater holds a window back, so the round's last records have not come out yet. Until it
    /// has filled one it is not known where the round ends, and then two rounds count as one.
    fn postpone_round(&mut self) {
        let inflated = self.framer.offset + self.inflated.len() as u64;
        if inflated > 0 {
            self.rounds.push_back(inflated + self.inflater.lag());
        }
    }

    fn hand_over(&mut self, sink: &mut dyn RecordSink) -> Result<(), Error> {
        let used = self.framer.split(&self.inflated, |record, position| {
            while self.rounds.pop_front_if(|end| *end <= position).is_some() {
                sink.end_round();
            }
            self.joiner.take(record, self.offset, sink)
        })?;
        self.inflated.drain(..used);
        Ok(())
    }

    /// Returns whether the last record was whole.
    fn finish(&mut self, sink: &mut dyn RecordSink) -> Result<bool, Error> {
        let was_whole = self.inflater.finish(&mut self.inflated)?;
        self.hand_over(sink)?;
        Ok(was_whole && self.inflated.is_empty() && self.joiner.pieces.is_empty())
    }
}

#[derive(Default)]
struct Joiner {
    /// The pieces so far of a record that simpleperf found too long.
    pieces: Vec<u8>,
    late_events: LateEvents,
}

impl Joiner {
    fn take(
        &mut self,
        record: RawRecord<'_>,
        offset: u64,
        sink: &mut dyn RecordSink,
    ) -> Result<(), Error> {
        let joined;
        let whole = match record.kind {
            kind::SPLIT => {
                self.pieces.extend_from_slice(record.body);
                return Ok(());
            }
            kind::SPLIT_END => {
                joined = mem::take(&mut self.pieces);
                let Some((whole, _)) = RawRecord::parse(&joined) else { return Ok(()) };
                whole
            }
            _ => record,
        };
        self.late_events.count(whole)?;
        deliver(whole, offset, sink)
    }
}

/// How many events have been listed since the first sample. `None` before that.
#[derive(Default)]
struct LateEvents(Option<usize>);

impl LateEvents {
    fn count(&mut self, record: RawRecord<'_>) -> Result<(), Error> {
        match (record.kind, &mut self.0) {
            (kind::SAMPLE | kind::SWITCH | kind::SWITCH_CPU_WIDE, None) => self.0 = Some(0),
            (kind::ATTR, Some(MOST_LATE_EVENTS)) => {
                return Err(Error::new(format_args!(
                    "it lists events after its first sample, over the limit of {MOST_LATE_EVENTS}"
                )));
            }
            (kind::ATTR, Some(count)) => *count += 1,
            _ => {}
        }
        Ok(())
    }
}

fn deliver(record: RawRecord<'_>, offset: u64, sink: &mut dyn RecordSink) -> Result<(), Error> {
    let taken = match record.kind {
        ..kind::ATTR | kind::AUXTRACE => sink.take(record),
        kind::FINISHED_ROUND => {
            sink.end_round();
            Some(())
        }
        _ => sink.metadata().take_record(record, offset),
    };
    taken.ok_or_else(|| {
        let kind = record.kind;
        Error::new(format_args!("it is damaged: a record of type {kind} lacks what it should hold"))
    })
}
