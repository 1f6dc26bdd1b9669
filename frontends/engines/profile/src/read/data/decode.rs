//! What each record means.

use std::rc::Rc;

use pmuscope_core::SampleAttr;
use pmuscope_perf_data::layout::{kind, misc};
use pmuscope_perf_data::read::RecordSink;
use pmuscope_perf_data::{Attr, Change, Dialect, Metadata, Mode, RawRecord, RawSample, words};
use pmuscope_symbols::{Architecture, Registers};

use super::chain::{user_frames, with_user_frames};
use super::delivery::{Delivery, Naming};
use super::events::{Events, Role};
use super::machine::Machine;
use super::naming::Names;
use super::placer::Placer;
use super::replay::Replay;
use super::timeline::{Reading, Record, Timeline, Trace, UnplacedSample, UserStack, UserState};
use super::waits::Place;
use crate::{Reader, SampleSink, SampleValue, ThreadState};

/// What is known of a recording once its samples have gone to the sink.
pub(super) struct Decoded {
    pub(super) metadata: Metadata,
    pub(super) machine: Machine,
    pub(super) placer: Placer,
    pub(super) names: Names,
    pub(super) lost_samples: u64,
}

#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct Decoder<'r> {
    reader: Reader,
    /// Past so many frames the stacks are forgotten, for a sink that keeps none.
    pub(super) most_frames: usize,
    /// Whether the events are yet to be taken from the metadata. A pipe names them after listing them.
    awaits_events: bool,
    pub(super) metadata: Metadata,
    pub(super) timeline: Timeline,
    /// The bytes that the records are in, if they stay, so that stacks need not be copied out of them.
    pub(super) round: Option<Rc<Vec<u8>>>,
    /// Whether rounds order the records. They do not across several files, each of which starts at the beginning of time.
    pub(super) trusts_rounds: bool,
    pub(super) replay: Replay<'r>,
    /// Newer recorders say it both ways: as it happens, and for each event at the end.
    lost_records: u64,
    lost_samples: Option<u64>,
    samples: u64,
    unmatched_samples: u64,
    has_hardware_trace: bool,
    has_deferred_chains: bool,
    stacks_not_unwound: u64,
}

impl<'r> Decoder<'r> {
    pub(super) fn new(
        metadata: Metadata,
        reader: &Reader,
        naming: Naming,
        sink: &'r mut dyn SampleSink,
    ) -> Self {
        Self {
            reader: reader.clone(),
            most_frames: usize::MAX,
            awaits_events: true,
            replay: Replay::new(Delivery::new(reader, &metadata, naming, sink)),
            metadata,
            timeline: Timeline::default(),
            round: None,
            trusts_rounds: true,
            lost_records: 0,
            lost_samples: None,
            samples: 0,
            unmatched_samples: 0,
            has_hardware_trace: false,
            has_deferred_chains: false,
            stacks_not_unwound: 0,
        }
    }

    fn take_other(&mut self, record: RawRecord<'_>) -> Option<()> {
        match record.kind {
            kind::LOST => self.lost_records = self.lost_records.saturating_add(record.lost()?),
            kind::LOST_SAMPLES if record.misc & misc::LOST_TO_FILTER == 0 => {
                self.lost_samples =
                    Some(self.lost_samples.unwrap_or(0).saturating_add(record.lost()?));
            }
            kind::AUXTRACE => self.has_hardware_trace = true,
            kind::CALLCHAIN_DEFERRED => self.has_deferred_chains = true,
            _ => {}
        }
        let id = self.metadata.attrs.first().and_then(|first| first.id_in_trailer(record.body));
        let attr = self.metadata.attrs.get(self.metadata.event_with(id).unwrap_or_default());
        let time = attr.and_then(|attr| attr.time_in_trailer(record.body)).unwrap_or_default();
        if let Some(change) = Change::parse(record)? {
            self.add(time, Record::Change(Box::new(change)));
        } else if let Some(switch) = attr.and_then(|attr| switch_in(record, attr)) {
            self.take_events();
            self.add(time, switch);
        }
        Some(())
    }

    fn take_events(&mut self) {
        let events = &mut self.replay.delivery.events;
        if std::mem::take(&mut self.awaits_events)
            || events.roles.len() != self.metadata.attrs.len()
        {
            *events = Events::new(&self.metadata, &self.reader);
        }
    }

    fn take_sample(&mut self, record: RawRecord<'_>) -> Option<()> {
        self.take_events();
        self.samples += 1;
        let id = self.metadata.attrs.first()?.id_in_sample(record.body);
        let Some(event) = self.metadata.event_with(id) else {
            self.unmatched_samples += 1;
            return Some(());
        };
        let sample = RawSample::parse(&self.metadata.attrs[event], record.body)?;
        let role = self.replay.delivery.events.roles[event];
        let mode = if role == Role::Waited { Mode::User } else { Mode::of(record.misc) };
        // The function that waited is some way up from where its thread left the CPU.
        let trace =
            self.trace(event, &sample, mode, self.reader.wants_callers || role == Role::Leaving);
        let RawSample { pid, tid, cpu, time, raw, .. } = sample;
        let is_streamed = matches!(self.replay.delivery.naming, Naming::AtOnce(_));
        if !raw.is_empty()
            && (is_streamed || role == Role::Waking || !self.reader.fields.is_empty())
        {
            self.add(time, Record::Raw(raw.into()));
        }
        let mut value = Some(SampleValue { event, period: sample.period });
        // perf weighs a sample by the counters that were read with it, and simpleperf does not.
        if self.metadata.dialect == Dialect::Perf {
            for (id, count) in sample.counters(self.metadata.attrs[event].read_format) {
                value = None;
                match self.metadata.event_with(Some(id)) {
                    Some(event) => {
                        self.add(time, Record::Reading(Reading { event, tid, id, count }));
                    }
                    None => self.unmatched_samples += 1,
                }
            }
        }
        self.add(
            time,
            Record::Sample(UnplacedSample { place: Place { pid, tid, cpu }, value, trace }),
        );
        if self.replay.delivery.placer.frames() > self.most_frames {
            self.replay.forget_stacks(self.timeline.chains_mut());
            // Those of samples that are waiting stay, and must not be gone through again and again.
            self.most_frames = self.most_frames.max(2 * self.replay.delivery.placer.frames());
        }
        Some(())
    }

    fn trace(
        &mut self,
        event: usize,
        sample: &RawSample<'_>,
        mode: Mode,
        wants_callers: bool,
    ) -> Trace {
        let ip = sample.ip;
        let recorded = if wants_callers { sample.chain } else { &[] };
        let chain = || words(recorded);
        if wants_callers && let Some(state) = self.user_state(event, sample) {
            return Trace::Registers(Box::new(UserStack {
                number: self.samples,
                ip,
                mode,
                chain: chain().collect(),
                state,
            }));
        }
        let (chains, dialect) = (&mut self.replay.delivery.placer.chains, self.metadata.dialect);
        if !wants_callers || sample.calls().next().is_none() {
            return Trace::Chain(chains.add_recorded(ip, mode, recorded, dialect));
        }
        // The hardware's calls are given as return addresses would be: past the instruction's start.
        let calls = sample.calls().map(|call| call.wrapping_add(1));
        let user = [user_frames(chain()).next().unwrap_or(ip)].into_iter().chain(calls);
        Trace::Chain(chains.add(ip, mode, with_user_frames(chain(), user), dialect))
    }

    /// What the user's frames are to be found from. `None` if the chain is all that there is.
    fn user_state(&mut self, event: usize, sample: &RawSample<'_>) -> Option<UserState> {
        if sample.registers.is_empty() && sample.stack.is_empty() || !self.reader.unwinds {
            return None;
        }
        // A file that was cut short has lost the name, and is most likely this machine's.
        let name = self.metadata.architecture.as_deref().unwrap_or(std::env::consts::ARCH);
        let (architecture, mask) =
            (Architecture::from_name(name), self.metadata.attrs[event].user_registers);
        if sample.stack.is_empty() {
            let has_link = architecture == Some(Architecture::Aarch64)
                && !sample.is_narrow
                && mask & SampleAttr::LINK_REGISTER != 0;
            let position = (mask & (SampleAttr::LINK_REGISTER - 1)).count_ones() as usize;
            return words(sample.registers).nth(position).filter(|_| has_link).map(UserState::Link);
        }
        let read =
            if sample.is_narrow { Registers::from_narrow_sample } else { Registers::from_sample };
        let registers = architecture.and_then(|it| read(it, mask, sample.registers));
        self.stacks_not_unwound += u64::from(registers.is_none());
        let (bytes, start) = match &self.round {
            Some(round) => (Rc::clone(round), sample.stack.as_ptr().addr() - round.as_ptr().addr()),
            None => (Rc::new(sample.stack.to_vec()), 0),
        };
        Some(UserState::Copied(Box::new(registers?), bytes, start..start + sample.stack.len()))
    }

    /// simpleperf's records are in order already, and what perf makes up has no time.
    fn add(&mut self, time: u64, record: Record) {
        let is_timed = self.metadata.attrs.first().is_some_and(Attr::is_timed);
        if is_timed && self.metadata.dialect == Dialect::Perf && time != 0 && time != u64::MAX {
            self.timeline.add(time, record);
        } else {
            self.replay.apply(time, record, &self.metadata);
        }
    }

    pub(super) fn finish(mut self) -> Decoded {
        for (time, record) in self.timeline.until(u64::MAX) {
            self.replay.apply(time, record, &self.metadata);
        }
        self.replay.finish(&self.metadata);
        let Delivery { mut machine, placer, names, events, has_left_out_sums, .. } =
            self.replay.delivery;
        let lost = self.lost_samples.unwrap_or(self.lost_records);
        let with_waits = if events.has_waits() { ", and perhaps waits with them" } else { "" };
        let remarks = [
            (lost > 0, format!("{lost} samples were lost while it was recorded{with_waits}")),
            (
                has_left_out_sums,
                "the waits that perf added up have no times, and are left out".to_owned(),
            ),
            (
                self.unmatched_samples > 0,
                format!(
                    "{} samples are of none of its events, and are left out",
                    self.unmatched_samples
                ),
            ),
            (self.has_hardware_trace, "its hardware trace is not decoded".to_owned()),
            (self.has_deferred_chains, "its deferred user call chains are not read".to_owned()),
            (
                self.stacks_not_unwound > 0,
                format!(
                    "{} stacks are not unwound: only x86-64 and arm64 ones can be",
                    self.stacks_not_unwound
                ),
            ),
        ];
        self.metadata
            .warnings
            .extend(remarks.into_iter().filter_map(|(applies, it)| applies.then_some(it)));
        machine.date_processes(None, self.reader.written);
        if let Err(problem) = machine.dsos.load_names(&self.metadata) {
            self.metadata.warnings.push(problem.to_string());
        }
        Decoded { metadata: self.metadata, machine, placer, names, lost_samples: lost }
    }
}

impl RecordSink for Decoder<'_> {
    fn take(&mut self, record: RawRecord<'_>) -> Option<()> {
        if !self.replay.delivery.sink.wants_more() {
            return None;
        }
        if record.kind == kind::SAMPLE { self.take_sample(record) } else { self.take_other(record) }
    }

    fn end_round(&mut self) {
        if !self.trusts_rounds {
            return;
        }
        for (time, record) in self.timeline.end_round() {
            self.replay.apply(time, record, &self.metadata);
        }
        self.replay.delivery.sink.end_round();
    }

    fn metadata(&mut self) -> &mut Metadata {
        &mut self.metadata
    }
}

/// The context switch that `record` reports. `None` if it is none, or does not say whose.
fn switch_in(record: RawRecord<'_>, attr: &Attr) -> Option<Record> {
    if !matches!(record.kind, kind::SWITCH | kind::SWITCH_CPU_WIDE) {
        return None;
    }
    let state = match (record.misc & misc::SWITCH_OUT, record.misc & misc::SWITCH_OUT_PREEMPT) {
        (0, misc::SWITCH_UNWATCHED) => None,
        (0, _) => Some(ThreadState::Running),
        (_, 0) => Some(ThreadState::Waiting),
        _ => Some(ThreadState::Runnable),
    };
    let (pid, tid) = attr.task_in_trailer(record.body)?;
    Some(Record::Switch(Place { pid, tid, cpu: attr.cpu_in_trailer(record.body) }, state))
}
