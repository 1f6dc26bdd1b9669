//! Moving records from the rings to the file.

use std::collections::HashMap;
use std::ffi::OsString;

use pmuscope_core::{Descriptor, Sampling};
use pmuscope_perf_data::layout::kind;
use pmuscope_perf_data::write::{self, Output, Progress, Writer};
use pmuscope_perf_data::{Mapping, words};

use crate::read::LiveDecoder;
use crate::record::builds::Builds;
use crate::record::sampler::Event;
use crate::record::{Error, Sampler, Summary, description};
use crate::{Reader, SampleSink};

/// Writes the records of a [`Sampler`] to a `perf.data`, or gives its samples to a sink.
///
/// After each call a file is a whole `perf.data`, also if the call failed for want of space.
pub struct SampleRecorder<'m, S: Sampling> {
    sampler: Sampler<'m, S>,
    writer: Option<Writer>,
    decoder: Option<LiveDecoder<'m>>,
    builds: Builds,
    /// The records that are not written yet.
    pending: Vec<u8>,
    /// The index of the event that has each id.
    event_of_id: HashMap<u64, usize>,
    samples: Vec<u64>,
    summary: Summary,
    /// What the file is to say once it is finished.
    ending: Progress,
}

impl<'m, S: Sampling> SampleRecorder<'m, S> {
    /// Writes the header, and the threads and mappings that are there already.
    ///
    /// `command_line` is the recorder's own, which readers show.
    pub fn new(
        sampler: Sampler<'m, S>,
        output: Output,
        command_line: &[OsString],
    ) -> Result<Self, Error> {
        let host = description::describe(sampler.machine, &sampler.events)?;
        let events: Vec<_> = sampler.events.iter().map(Event::description).collect();
        let writer = Writer::new(output, &events, host, command_line).map_err(Error::Write)?;
        Self::with_parts(sampler, Some(writer), None)
    }

    /// A recorder that writes no file, and gives the samples to `sink` as `reader` would from one.
    ///
    /// A sample comes at the second [`save`](Self::save) after it, when nothing older can follow.
    pub fn streaming(
        sampler: Sampler<'m, S>,
        reader: &Reader,
        sink: &'m mut dyn SampleSink,
    ) -> Result<Self, Error> {
        let host = description::describe(sampler.machine, &sampler.events)?;
        let events: Vec<_> = sampler.events.iter().map(Event::description).collect();
        let decoder = LiveDecoder::new(write::metadata(&events, &host), reader, sink);
        Self::with_parts(sampler, None, Some(decoder))
    }

    fn with_parts(
        sampler: Sampler<'m, S>,
        writer: Option<Writer>,
        decoder: Option<LiveDecoder<'m>>,
    ) -> Result<Self, Error> {
        let events = sampler.events.iter().enumerate();
        let ids = events.flat_map(|(index, event)| event.ids.iter().map(move |&id| (id, index)));
        let mut recorder = Self {
            writer,
            decoder,
            builds: Builds::default(),
            pending: Vec::new(),
            event_of_id: ids.collect(),
            samples: vec![0; sampler.events.len()],
            summary: Summary::default(),
            ending: Progress::Finished,
            sampler,
        };
        recorder.describe_existing();
        recorder.save().map(|()| recorder)
    }

    /// Starts sampling. A command's own events start at its `exec`, so release it after this.
    pub fn start(&mut self) -> Result<(), Error> {
        self.sampler.start()
    }

    /// What to [wait on](pmuscope_core::Workload::wait_for_samples) for the time to [`save`](Self::save).
    pub fn rings(&self) -> Descriptor {
        self.sampler.buffers.watch
    }

    /// Writes the records that have come since the last call.
    pub fn save(&mut self) -> Result<(), Error> {
        self.sampler.buffers.drain_into(&mut self.pending);
        if self.pending.is_empty() {
            return Ok(());
        }
        self.review_pending();
        write::put_end_of_round(&mut self.pending);
        if let Some(decoder) = &mut self.decoder {
            decoder.take(&self.pending);
        }
        let written = match &mut self.writer {
            Some(writer) => writer.append(&self.pending),
            None => Ok(()),
        };
        self.pending.clear();
        written.map_err(Error::Write)
    }

    /// Has the finished file say that the command failed with this status, so that it does not pass
    /// for the profile of a whole run.
    pub fn set_command_failed(&mut self, status: u8) {
        self.ending = Progress::CommandFailed(status);
    }

    /// Stops sampling, and writes the rest.
    pub fn finish(mut self) -> Result<Summary, Error> {
        self.sampler.stop()?;
        self.save()?;
        self.count_losses();
        self.save()?;
        if let Some(decoder) = self.decoder {
            decoder.finish();
        }
        let bytes = match self.writer {
            Some(writer) => {
                writer.finish(self.builds.table(), self.ending).map_err(Error::Write)?
            }
            None => 0,
        };
        let events = self.sampler.events.iter().zip(self.samples);
        let sampled = events.filter(|(event, _)| event.attr.rate().is_some());
        let events = sampled.map(|(event, samples)| (event.name.clone(), samples)).collect();
        let were_buffers_crowded = self.sampler.buffers.were_crowded;
        Ok(Summary { events, were_buffers_crowded, bytes, ..self.summary })
    }

    fn describe_existing(&mut self) {
        let Sampler { kernel, processes, tracks_data, .. } = &self.sampler;
        if let Some(kernel) = kernel {
            kernel.put(&mut self.pending);
        }
        processes.put(&mut self.pending, *tracks_data);
    }

    /// Counts the records, and gives the mappings their build ids.
    fn review_pending(&mut self) {
        for mut pending in write::records_in(&mut self.pending) {
            let record = pending.record();
            match record.kind {
                kind::SAMPLE => {
                    let id = words(record.body).next();
                    if let Some(&event) = id.and_then(|id| self.event_of_id.get(&id)) {
                        self.samples[event] += 1;
                    }
                }
                kind::MMAP2 => {
                    if let Some(id) = Mapping::parse(record)
                        .and_then(|it| self.builds.of(self.sampler.machine, &it))
                    {
                        pending.set_build_id(id.as_bytes());
                    }
                }
                kind::LOST => self.summary.lost_samples += record.lost().unwrap_or(0),
                kind::THROTTLE => self.summary.throttlings += 1,
                _ => {}
            }
        }
    }

    /// A ring reports a loss only with its next record, and not whose it was. Since Linux 6.0 each
    /// event knows its own.
    fn count_losses(&mut self) {
        let events = self.sampler.events.iter();
        let losses: Option<Vec<_>> =
            events.map(|it| Some((*it.ids.first()?, it.losses(self.sampler.machine)?))).collect();
        let Some((losses, others)) = losses.zip(self.sampler.tracking_losses()) else { return };
        self.summary.lost_samples = losses.iter().map(|(_, lost)| lost).sum();
        self.summary.lost_other_records = others;
        for (id, lost) in losses.into_iter().filter(|&(_, lost)| lost > 0) {
            write::put_lost_samples(&mut self.pending, id, lost);
        }
    }
}

impl<S: Sampling> std::fmt::Debug for SampleRecorder<'_, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SampleRecorder").field("sampler", &self.sampler).finish_non_exhaustive()
    }
}
