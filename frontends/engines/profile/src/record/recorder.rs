//! Moving records from the rings to a file or a sink.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use pmuscope_core::{Descriptor, ErrorKind, Sampling};
use pmuscope_perf_data::layout::kind;
use pmuscope_perf_data::write::{self, Ending, Host, Output, Progress, Writer};
use pmuscope_perf_data::{Change, Metadata, Put, sample_type, words};

use super::clock::{exact_now_ns, time_of_day};
use super::mapped_files::MappedFiles;
use super::output_thread::{OutputThread, Trailer};
use super::sampler::{Event, is_for_waits};
use super::watcher::Watcher;
use super::{Error, Sampler, Summary, description};
use crate::model::TimeSpan;
use crate::read::LiveDecoder;
use crate::{Reader, SampleSink};

/// How many bytes of records make a round that is handed on without waiting for a `save`.
const ROUND_BYTES: usize = 512 << 10;

/// Writes the records of a [`Sampler`] to a `perf.data`, or gives its samples to a sink.
///
/// A thread of its own does the writing. A file is a whole `perf.data` at every moment, also if space
/// has run out.
pub struct SampleRecorder<'m, S: Sampling> {
    sampler: Sampler<'m, S>,
    consumer: Consumer<'m>,
    /// The events, as they were opened.
    metadata: Metadata,
    files: MappedFiles,
    /// The records that have not been handed on yet.
    pending: Vec<u8>,
    samples: Vec<u64>,
    span: TimeSpan,
    watcher: Option<Watcher<'m>>,
    summary: Summary,
    /// What the file is to say once it is finished.
    ending: Progress,
}

enum Consumer<'m> {
    File(OutputThread),
    Sink(Box<LiveDecoder<'m>>),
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
        let (options, files) = (sampler.options, MappedFiles::new(&sampler.search));
        let host = description::describe(sampler.machine, &sampler.events)?;
        let [own, for_thread] = [(); 2].map(|()| metadata(&sampler.events, &host));
        let unwinds = options.unwinds && own.attrs.iter().any(|it| it.has(sample_type::REGS_USER));
        let mut events: Vec<_> = sampler.events.iter().map(Event::description).collect();
        for event in events.iter_mut().filter(|_| unwinds) {
            event.sample_attr = event.sample_attr.unwound();
        }
        let writer = Writer::new(output, &events, host, command_line, options.compresses);
        let thread = writer.and_then(|it| {
            OutputThread::start(it, for_thread, Arc::clone(&files.symbolizer), unwinds)
        });
        Self::with_consumer(sampler, Consumer::File(thread.map_err(Error::Write)?), own, files)
    }

    /// A recorder that writes no file, and gives the samples to `sink` as `reader` would from one.
    ///
    /// A sample comes at the second [`save`](Self::save) after it, when nothing older can follow.
    pub fn streaming(
        sampler: Sampler<'m, S>,
        reader: &Reader,
        sink: &'m mut dyn SampleSink,
    ) -> Result<Self, Error> {
        let (host, files) = (
            description::describe(sampler.machine, &sampler.events)?,
            MappedFiles::new(&sampler.search),
        );
        let [own, for_decoder] = [(); 2].map(|()| metadata(&sampler.events, &host));
        let decoder = LiveDecoder::naming(for_decoder, reader, Arc::clone(&files.symbolizer), sink);
        Self::with_consumer(sampler, Consumer::Sink(Box::new(decoder)), own, files)
    }

    fn with_consumer(
        sampler: Sampler<'m, S>,
        consumer: Consumer<'m>,
        metadata: Metadata,
        files: MappedFiles,
    ) -> Result<Self, Error> {
        let mut recorder = Self {
            consumer,
            watcher: Watcher::new(&sampler, &metadata),
            span: TimeSpan::default(),
            metadata,
            files,
            pending: Vec::new(),
            samples: vec![0; sampler.events.len()],
            summary: Summary::default(),
            ending: Progress::Finished,
            sampler,
        };
        let event_id = recorder.event_id();
        let Sampler { kernel, processes, tracks_data, .. } = &recorder.sampler;
        write::put_start(&mut recorder.pending, event_id, SystemTime::now());
        recorder.sampler.put_plan(&mut recorder.pending, event_id);
        if let Some(kernel) = kernel {
            kernel.put(&mut recorder.pending);
        }
        processes.put(&mut recorder.pending, *tracks_data);
        recorder.review(0);
        recorder.save().map(|()| recorder)
    }

    /// Starts sampling. A command's own events start at its `exec`, so release it after this.
    pub fn start(&mut self) -> Result<(), Error> {
        if self.watcher.is_none() {
            return self.sampler.start();
        }
        self.take_records();
        let (first, time_ns) = (self.pending.len(), exact_now_ns(self.sampler.machine));
        self.sampler.start()?;
        self.watcher.iter_mut().for_each(|watcher| watcher.start(time_ns, &mut self.pending));
        self.review(first);
        Ok(())
    }

    /// Stops sampling until the next [`start`](Self::start). Forks, names and mappings are still recorded.
    pub fn pause(&mut self) -> Result<(), Error> {
        let stopped = self.sampler.stop();
        let time_ns = exact_now_ns(self.sampler.machine);
        self.sampler.machine.flush_rings();
        self.take_records();
        let first = self.pending.len();
        self.watcher.iter_mut().for_each(|watcher| watcher.stop(time_ns, &mut self.pending));
        self.review(first);
        stopped
    }

    /// How soon it must [`drain`](Self::drain) even if no ring fills, to see where long waits are.
    pub fn patience(&self) -> Duration {
        self.watcher
            .as_ref()
            .and_then(Watcher::patience_ns)
            .map_or(Duration::MAX, Duration::from_nanos)
    }

    /// How many samples the rings have reported lost so far.
    pub fn lost_samples(&self) -> u64 {
        self.summary.lost_samples
    }

    /// Whether a [streaming](Self::streaming) recorder had better be replaced by a new one: because it
    /// has grown large, or because it `has_run_long` and a runtime may have named more of its code.
    pub fn is_stale(&self, has_run_long: bool) -> bool {
        let Consumer::Sink(decoder) = &self.consumer else { return false };
        decoder.is_overgrown() || has_run_long && decoder.has_generated_names()
    }

    /// What to [wait on](pmuscope_core::Workload::wait_for_input) for the time to [`drain`](Self::drain).
    pub fn rings(&self) -> Descriptor {
        self.sampler.buffers.watch
    }

    /// Empties the rings, and opens the files that have been mapped. The records are saved if they are many.
    pub fn drain(&mut self) -> Result<(), Error> {
        self.take_records();
        if self.pending.len() < ROUND_BYTES { Ok(()) } else { self.end_round() }
    }

    /// Empties the rings, and has all records written. Fails if earlier ones could not be.
    pub fn save(&mut self) -> Result<(), Error> {
        self.take_records();
        self.end_round()
    }

    /// Has the finished file say that the command failed with this status, so that it does not pass
    /// for the profile of a whole run.
    pub fn set_command_failed(&mut self, status: u8) {
        self.ending = Progress::CommandFailed(status);
    }

    /// Stores the kernel's accounts of the run, which a reader gets as [`Profile::accounts`](crate::Profile::accounts).
    pub fn add_accounts(&mut self, accounts: &[u8]) {
        let event_id = self.event_id();
        write::put_accounts(&mut self.pending, event_id, accounts);
    }

    /// Stops sampling, and writes the rest, with the names of the sampled addresses.
    ///
    /// If the machine's link is lost, it writes what has arrived, as an unfinished recording.
    pub fn finish(mut self) -> Result<Summary, Error> {
        match self.pause() {
            Err(Error::Counters(error)) if error.kind() == ErrorKind::LinkLost => {
                self.ending = Progress::Unfinished;
            }
            paused => paused?,
        }
        self.save()?;
        self.count_losses();
        self.sampler.put_totals(&mut self.pending);
        self.save()?;
        self.summary.processes = self.files.forked();
        let (machine, event_id, build_ids) =
            (self.sampler.machine, self.event_id(), self.files.table());
        let bytes = match self.consumer {
            Consumer::File(thread) => {
                let symbolizer = self.files.into_symbolizer(machine);
                let ending = Ending { build_ids, sample_times: self.span.0, progress: self.ending };
                let trailer = Trailer { symbolizer, event_id, ending };
                thread.finish(trailer).map_err(Error::Write)?
            }
            Consumer::Sink(decoder) => {
                decoder.finish();
                0
            }
        };
        let events = self.sampler.events.iter().zip(self.samples);
        let sampled =
            events.filter(|(event, _)| event.attr.rate().is_some() && !is_for_waits(&event.name));
        let events = sampled.map(|(event, samples)| (event.name.clone(), samples)).collect();
        let were_buffers_crowded = self.sampler.buffers.were_crowded;
        let (switches, stack_refusal) =
            self.watcher.map_or((None, None), |it| (Some(it.switches), it.refusal));
        Ok(Summary { events, were_buffers_crowded, switches, stack_refusal, bytes, ..self.summary })
    }

    /// The id by which the recorder's own records name the first event.
    fn event_id(&self) -> u64 {
        self.sampler.events.iter().find_map(|event| event.ids.first().copied()).unwrap_or(0)
    }

    fn take_records(&mut self) {
        let first = self.pending.len();
        self.drain_rings();
        let looks = self.watcher.as_mut().map(Watcher::look).unwrap_or_default();
        if !looks.is_empty() {
            self.sampler.machine.flush_rings();
            self.drain_rings();
        }
        if let Some(watcher) = &self.watcher {
            watcher.put(looks, &mut self.pending);
        }
        self.review(first);
    }

    fn drain_rings(&mut self) {
        let unwinds = self.sampler.options.unwinds;
        self.sampler.buffers.drain(|record| {
            if self
                .watcher
                .as_mut()
                .is_some_and(|it| !it.keeps(record, &self.metadata, &mut self.pending))
            {
                return;
            }
            match self.metadata.sample_with(record, sample_type::STACK_USER).filter(|_| unwinds) {
                Some((_, sample)) => write::put_trimmed(&mut self.pending, record, &sample),
                None => drop(self.pending.record(record.kind, record.misc, record.body)),
            }
        });
    }

    fn end_round(&mut self) -> Result<(), Error> {
        match &mut self.consumer {
            Consumer::File(thread) => thread.send(&mut self.pending).map_err(Error::Write)?,
            Consumer::Sink(decoder) => {
                decoder.take(&std::mem::take(&mut self.pending).into());
            }
        }
        Ok(())
    }

    /// Counts the pending records from `first` on, and keeps the files of their mappings.
    fn review(&mut self, first: usize) {
        let mut mappings = Vec::new();
        for pending in write::records_in(&mut self.pending[first..]) {
            let record = pending.record();
            match record.kind {
                kind::SAMPLE => {
                    if let Some(event) = self.metadata.event_with(words(record.body).next()) {
                        self.samples[event] += 1;
                    }
                    // After the id, the address and the thread.
                    self.span.add(words(record.body).nth(3).unwrap_or(0));
                }
                kind::SWITCH | kind::SWITCH_CPU_WIDE => {
                    self.span.add(self.metadata.attrs[0].time_in_trailer(record.body).unwrap_or(0));
                }
                kind::FORK => {
                    if let Some(Some(Change::Fork { pid, parent_pid, .. })) = Change::parse(record)
                        && pid != parent_pid
                    {
                        self.files.add_fork(pid.cast_unsigned(), parent_pid.cast_unsigned());
                    }
                }
                // The fork of its process may be in a later ring.
                kind::MMAP2 => mappings.push(pending),
                kind::LOST => self.summary.lost_samples += record.lost().unwrap_or(0),
                kind::THROTTLE => self.summary.throttlings += 1,
                _ => {}
            }
        }
        let attr = self.metadata.attrs.first().filter(|attr| attr.is_monotonic());
        for mut mapping in mappings {
            let time_ns = attr.and_then(|attr| attr.time_in_trailer(mapping.record().body));
            let machine = self.sampler.machine;
            self.files.add(machine, &mut mapping, time_ns.and_then(|it| time_of_day(machine, it)));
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

fn metadata(events: &[Event], host: &Host) -> Metadata {
    write::metadata(&events.iter().map(Event::description).collect::<Vec<_>>(), host)
}
