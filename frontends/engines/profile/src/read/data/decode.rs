//! What each record means.

use std::sync::Arc;

use pmuscope_core::SampleAttr;
use pmuscope_perf_data::layout::{RECORD_HEADER_BYTES, kind, misc};
use pmuscope_perf_data::read::RecordSink;
use pmuscope_perf_data::{Attr, Change, Dialect, Metadata, Mode, RawRecord, RawSample, words};
use pmuscope_symbols::{Architecture, Registers};

use super::chain::{Hashers, user_frames, with_user_frames};
use super::delivery::Naming;
use super::events::{Events, Role};
use super::machine::Machine;
use super::naming::Names;
use super::placer::Placer;
use super::replay::Replayed;
use super::stage::{Batch, Stage};
use super::timeline::{EventId, Reading, Record, UnplacedSample, UserStack, UserState};
use super::waits::Place;
use crate::model::Id;
use crate::{Reader, ThreadState};

/// So many bytes of records make a batch, unless a round ends sooner.
const BATCH_BYTES: usize = 512 << 10;

/// What is known of a recording once its samples have gone to the sink.
pub(super) struct Decoded {
    pub(super) metadata: Metadata,
    pub(super) machine: Machine,
    pub(super) placer: Placer,
    pub(super) names: Names,
    pub(super) lost_samples: u64,
}

#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct Decoder<S> {
    reader: Reader,
    /// Whether samples keep their tracepoints' fields.
    keeps_fields: bool,
    /// `None` until they are needed, since a pipe names them after listing them.
    events: Option<Arc<Events>>,
    pub(super) metadata: Arc<Metadata>,
    hashers: Hashers,
    batch: Batch,
    batch_bytes: usize,
    /// Whether the later stages may still be using the metadata.
    is_ahead: bool,
    /// The bytes that the records are in, if they stay, so that stacks need not be copied out of them.
    pub(super) round: Option<Arc<Vec<u8>>>,
    /// Whether rounds order the records. They do not across several files, each of which starts at the beginning of time.
    pub(super) trusts_rounds: bool,
    pub(super) next: S,
    /// Newer recorders say it both ways: as it happens, and for each event at the end.
    lost_records: u64,
    lost_samples: Option<u64>,
    samples: u64,
    unmatched_samples: u64,
    has_hardware_trace: bool,
    has_deferred_chains: bool,
    stacks_not_unwound: u64,
}

impl<S: Stage> Decoder<S> {
    pub(super) fn new(metadata: Arc<Metadata>, reader: &Reader, naming: &Naming, next: S) -> Self {
        Self {
            reader: reader.clone(),
            keeps_fields: matches!(naming, Naming::AtOnce(_)) || !reader.fields.is_empty(),
            events: None,
            next,
            metadata,
            hashers: Hashers::default(),
            batch: Batch::default(),
            is_ahead: true,
            batch_bytes: 0,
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

    /// Tells the stages of the events if they are new, and returns their roles.
    fn take_events(&mut self) -> &[Role] {
        if self.events.as_ref().is_none_or(|it| it.roles.len() != self.metadata.attrs.len()) {
            self.hand_on();
            self.events = Some(Arc::new(Events::new(&self.metadata, &self.reader)));
            self.batch.events.clone_from(&self.events);
        }
        self.events.as_ref().map_or(&[], |events| &events.roles)
    }

    fn take_sample(&mut self, record: RawRecord<'_>) -> Option<()> {
        self.samples += 1;
        let id = self.metadata.attrs.first()?.id_in_sample(record.body);
        let Some(event) = self.metadata.event_with(id) else {
            self.unmatched_samples += 1;
            return Some(());
        };
        let sample = RawSample::parse(&self.metadata.attrs[event], record.body)?;
        let role = self.take_events()[event];
        let mode = if role == Role::Waited { Mode::User } else { Mode::of(record.misc) };
        let RawSample { pid, tid, cpu, time, raw, period, .. } = sample;
        if !raw.is_empty() && (self.keeps_fields || role == Role::Waking) {
            self.add(time, Record::Raw(raw.into()));
        }
        let mut own_event = Some(EventId::new(event));
        // perf weighs a sample by the counters that were read with it, and simpleperf does not.
        if self.metadata.dialect == Dialect::Perf {
            for (id, count) in sample.counters(self.metadata.attrs[event].read_format) {
                own_event = None;
                match self.metadata.event_with(Some(id)).map(EventId::new) {
                    Some(event) => {
                        self.add(time, Record::Reading(Reading { event, tid, id, count }));
                    }
                    None => self.unmatched_samples += 1,
                }
            }
        }
        // The function that waited is some way up from where its thread left the CPU.
        let is_wait = matches!(role, Role::Leaving | Role::Blocked | Role::Waited);
        self.add_stack(event, &sample, mode, self.reader.wants_callers || is_wait);
        let place = Place { pid, tid, cpu };
        self.add(
            time,
            Record::Sample(UnplacedSample { place, event: own_event, period, chain: None }),
        );
        Some(())
    }

    /// Adds the chain, or the copy of the stack, of the sample that comes next.
    fn add_stack(&mut self, event: usize, sample: &RawSample<'_>, mode: Mode, wants_callers: bool) {
        let (&RawSample { pid, ip, time, .. }, with_calls) = (sample, &mut Vec::new());
        let mut chain = if wants_callers { sample.chain } else { &[] };
        if wants_callers && let Some(state) = self.user_state(event, sample) {
            let (number, chain, frames) = (self.samples, words(chain).collect(), Vec::new());
            let stack = UserStack { number, pid, ip, mode, chain, state, frames };
            return self.add(time, Record::UserStack(Box::new(stack)));
        }
        if wants_callers && sample.calls().next().is_some() {
            // The hardware's calls are given as return addresses would be: past the instruction's start.
            let calls = sample.calls().map(|call| call.wrapping_add(1));
            let user = [user_frames(words(chain)).next().unwrap_or(ip)].into_iter().chain(calls);
            with_calls.extend(with_user_frames(words(chain), user).flat_map(u64::to_le_bytes));
            chain = with_calls;
        }
        self.batch.recorded.add(self.batch.records.len(), ip, mode, chain, &self.hashers);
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
            Some(round) => {
                (Arc::clone(round), sample.stack.as_ptr().addr() - round.as_ptr().addr())
            }
            None => (Arc::new(sample.stack.to_vec()), 0),
        };
        Some(UserState::Copied(Box::new(registers?), bytes, start..start + sample.stack.len()))
    }

    fn add(&mut self, time: u64, record: Record) {
        self.batch.records.push((time, record));
    }

    /// Gives the next stage the records so far.
    pub(super) fn hand_on(&mut self) {
        self.batch_bytes = 0;
        self.next.take(&mut self.batch, &self.metadata);
    }

    pub(super) fn finish(mut self) -> Decoded {
        self.batch.is_last = true;
        self.hand_on();
        let Replayed { mut machine, placer, names, has_left_out_sums } = self.next.finish();
        let lost = self.lost_samples.unwrap_or(self.lost_records);
        let has_waits = self.events.is_some_and(|events| events.has_waits());
        let with_waits = if has_waits { ", and perhaps waits with them" } else { "" };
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
                    "{} stacks are not unwound: only those of x86-64, Arm and riscv64 can be",
                    self.stacks_not_unwound
                ),
            ),
        ];
        let mut metadata = Arc::into_inner(self.metadata).expect("the stages have ended");
        metadata
            .warnings
            .extend(remarks.into_iter().filter_map(|(applies, it)| applies.then_some(it)));
        machine.date_processes(None, self.reader.written);
        if let Err(problem) = machine.dsos.load_names(&metadata) {
            metadata.warnings.push(problem.to_string());
        }
        Decoded { metadata, machine, placer, names, lost_samples: lost }
    }
}

impl<S: Stage> RecordSink for Decoder<S> {
    fn take(&mut self, record: RawRecord<'_>) -> Option<()> {
        if self.batch_bytes >= BATCH_BYTES {
            self.hand_on();
        }
        if !self.next.wants_more() {
            return None;
        }
        self.batch_bytes += RECORD_HEADER_BYTES + record.body.len();
        self.is_ahead = true;
        if record.kind == kind::SAMPLE { self.take_sample(record) } else { self.take_other(record) }
    }

    fn end_round(&mut self) {
        if self.trusts_rounds {
            (self.batch.ends_round, self.is_ahead) = (true, true);
            self.hand_on();
        }
    }

    fn metadata(&mut self) -> &mut Metadata {
        if std::mem::take(&mut self.is_ahead) {
            self.batch.is_awaited = true;
            self.hand_on();
        }
        Arc::get_mut(&mut self.metadata).expect("the stages have given back all batches")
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
