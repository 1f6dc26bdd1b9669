//! `perf.data`, as perf, simpleperf and pmuscope write it.
//!
//! Records are read as a stream, in three stages that each have a thread. The decoder parses them. The
//! sorter makes equal call chains one, so that what waits to be put in time order is small. The replay
//! places each chain in its process's mappings once, and gives the samples to a sink. Each address is
//! named once: at the end for a profile, or else when it first comes.

mod chain;
mod decode;
mod delivery;
mod dso;
mod events;
mod generated;
mod live;
mod machine;
mod merge;
mod missing_names;
mod namer;
mod naming;
mod placer;
mod read_ahead;
mod replay;
mod sorter;
mod space;
mod stage;
mod survey;
mod timeline;
mod unwinding;
mod waits;

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::thread;

use decode::{Decoded, Decoder};
use delivery::{Delivery, Naming};
pub(crate) use live::{Code, LiveDecoder, NoSink, code_of};
use merge::Merger;
use pmuscope_perf_data::read::{self, Header, RecordSink};
use pmuscope_perf_data::{Dialect, Metadata};
use replay::Replay;
use sorter::Sorter;
use stage::Threaded;
pub(super) use survey::Survey;

use crate::model::{Task, TimeSpan};
use crate::{Error, Profile, Reader, SampleSink};

/// A stream keeps this many frames of stacks, a few megabytes, before it starts afresh.
const MOST_FRAMES_STREAMED: usize = 1 << 16;

/// How many batches may wait for the sorter, and for the replay. Each of the latter is a whole round.
const BATCHES_AHEAD: usize = 6;
const ROUNDS_AHEAD: usize = 2;

/// A recording in either form.
pub(super) enum Recording {
    /// The usual form, with the files of records that `perf record --threads` puts beside it.
    File(Rc<File>, Vec<PathBuf>),
    /// The form for pipes, with the offset of its first record.
    Pipe(Box<dyn Read + Send>, u64),
}

impl Recording {
    /// Merges its samples into a profile.
    pub(super) fn merge(self, reader: &Reader) -> Result<Profile, Error> {
        let mut merger = Merger::new(reader);
        let decoded = self.decode(reader, &Naming::Later, &mut merger)?;
        Ok(merger.finish(decoded))
    }

    /// Gives `sink` its samples, with their names, and returns the warnings.
    pub(super) fn stream(
        self,
        reader: &Reader,
        survey: Option<Survey>,
        sink: &mut (dyn SampleSink + Send),
    ) -> Result<Vec<String>, Error> {
        let naming = Naming::AtOnce(survey.map(Arc::new));
        let Decoded { mut metadata, machine, mut names, .. } =
            self.decode(reader, &naming, sink)?;
        let mut profile =
            Profile { warnings: std::mem::take(&mut metadata.warnings), ..Profile::default() };
        for thread in &machine.tasks {
            let comm = thread.comm.as_deref().map(|name| names.code.names.intern(name));
            profile.tasks.push(Task { pid: Some(thread.pid), tid: Some(thread.tid), comm });
        }
        profile.code = names.code;
        missing_names::warn(&names.addresses, &machine.dsos, &metadata, &mut profile);
        Ok(profile.warnings)
    }

    /// Finds its span, and if it `wants_names`, the names that its records hold. Those are read only if
    /// the header does not say enough.
    pub(super) fn survey(self, reader: &Reader, wants_names: bool) -> Result<Survey, Error> {
        let metadata = self.header()?;
        let span = TimeSpan(metadata.sample_times);
        let has_names = metadata.is_ours || metadata.dialect == Dialect::Simpleperf;
        let mut survey = Survey { metadata, span };
        if span.0.is_none() || wants_names && has_names {
            self.read_records(&reader.quiet(), &mut survey)?;
        }
        survey.metadata.embedded.sort();
        Ok(survey)
    }

    fn decode(
        self,
        reader: &Reader,
        naming: &Naming,
        sink: &mut (dyn SampleSink + Send),
    ) -> Result<Decoded, Error> {
        let is_streamed = matches!(naming, Naming::AtOnce(_));
        let most_frames = if is_streamed { MOST_FRAMES_STREAMED } else { usize::MAX };
        let metadata = Arc::new(self.header()?);
        let (at_start, threads) = (Arc::clone(&metadata), rayon::current_num_threads());
        let own_naming = naming.clone();
        let replay = move || {
            let delivery = Delivery::new(reader, &at_start, own_naming, sink);
            Replay::new(delivery, most_frames, threads)
        };
        thread::scope(|scope| {
            let replay = Threaded::spawn(scope, ROUNDS_AHEAD, replay)?;
            let sorter =
                Threaded::spawn(scope, BATCHES_AHEAD, move || Sorter::new(replay, most_frames))?;
            let mut decoder = Decoder::new(metadata, reader, naming, sorter);
            decoder.trusts_rounds = !matches!(&self, Self::File(_, parts) if !parts.is_empty());
            self.read_records(reader, &mut decoder).inspect_err(|_| decoder.hand_on())?;
            Ok(decoder.finish())
        })
    }

    /// What it says before its records.
    fn header(&self) -> Result<Metadata, Error> {
        let Self::File(file, parts) = self else { return Ok(Metadata::default()) };
        let header = Header::read(file)?;
        if header.has_parts() && parts.is_empty() {
            let error = Error::new("it is one part of a recording by `perf record --threads`");
            return Err(error.with_hint("name the folder that holds all the parts"));
        }
        Ok(header.metadata(file)?)
    }

    fn read_records(self, reader: &Reader, sink: &mut impl RecordSink) -> Result<(), Error> {
        match self {
            Self::Pipe(input, offset) => read::read_pipe(input, offset, sink)?,
            Self::File(file, parts) => {
                let header = Header::read(&file)?;
                header.read_records(reader.counting(header.records(&file)?), sink)?;
                for part in parts {
                    read::read_part(reader.counting(File::open(part)?), sink)?;
                }
            }
        }
        Ok(())
    }
}
