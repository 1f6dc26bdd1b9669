//! Making the samples that a sink is given: placed, within the time that is wanted, and perhaps named.

use std::sync::Arc;

use pmuscope_perf_data::Metadata;

use super::chain::End;
use super::dso::Dsos;
use super::events::Events;
use super::machine::Machine;
use super::naming::Names;
use super::placer::Placer;
use super::read_ahead::ReadAhead;
use super::survey::Survey;
use super::timeline::{UnplacedSample, UserStack};
use super::waits::{Interval, Place};
use crate::model::{FrameId, StackId};
use crate::read::sink::{Sample, SampleSink, SampleValue, Stack, Switch, Task};
use crate::{Reader, ThreadState, TimePart};

/// When a sink's frames get their names.
#[derive(Clone)]
pub(in crate::read) enum Naming {
    /// Not while it is given them.
    Later,
    /// As they come, with what the end of the recording says if that has been read.
    AtOnce(Option<Arc<Survey>>),
}

/// A sample whose addresses are placed in their mappings.
#[derive(Clone, Copy)]
pub(super) struct Placed<'s> {
    pub(super) time_ns: u64,
    pub(super) place: Place,
    pub(super) ip: u64,
    pub(super) stack: StackId,
    pub(super) raw: &'s [u8],
}

pub(super) struct Delivery<'r> {
    pub(super) sink: &'r mut dyn SampleSink,
    pub(super) reader: Reader,
    pub(super) events: Arc<Events>,
    pub(super) machine: Machine,
    pub(super) placer: Placer,
    pub(super) names: Names,
    pub(super) naming: Naming,
    /// Whether waits that have no time were left out for lying in no window.
    pub(super) has_left_out_sums: bool,
    read_ahead: Option<ReadAhead>,
    frames: Vec<FrameId>,
}

impl<'r> Delivery<'r> {
    pub(super) fn new(
        reader: &Reader,
        metadata: &Metadata,
        naming: Naming,
        sink: &'r mut dyn SampleSink,
    ) -> Self {
        sink.begin(metadata);
        let machine = Machine::new(Dsos::new(reader.search.clone()));
        if let Naming::AtOnce(Some(survey)) = &naming {
            // Damaged names are reported when the reading gets to them.
            let _ = machine.dsos.load_names(&survey.metadata);
        }
        Self {
            sink,
            reader: reader.clone(),
            events: Events::new(metadata, reader).into(),
            machine,
            placer: Placer::default(),
            names: Names::default(),
            has_left_out_sums: false,
            read_ahead: ReadAhead::new(reader, metadata)
                .filter(|_| matches!(naming, Naming::Later)),
            naming,
            frames: Vec::new(),
        }
    }

    /// Places a sample in the mappings of its time.
    pub(super) fn place(
        &mut self,
        time_ns: u64,
        sample: &UnplacedSample,
        user: Option<&UserStack>,
        metadata: &Metadata,
    ) -> Option<StackId> {
        self.machine.now_ns = self.machine.now_ns.max(time_ns);
        let stack = self.placer.stack(
            time_ns,
            sample,
            user,
            &self.machine,
            self.naming.metadata(metadata),
        )?;
        if let Some(read_ahead) = &mut self.read_ahead {
            read_ahead.follow(&self.placer.locations, &self.machine.dsos, metadata);
        }
        Some(stack)
    }

    /// Gives the sink a sample, which may stand for so much running.
    pub(super) fn sample(
        &mut self,
        sample: Placed<'_>,
        values: &mut Vec<SampleValue>,
        running_ns: Option<u64>,
        metadata: &Metadata,
    ) {
        if self.reader.window.as_ref().is_some_and(|window| !window.contains(sample.time_ns)) {
            values.clear();
        }
        if let Some((_, length_ns)) = running_ns.and_then(|it| self.clip(sample.time_ns, it)) {
            values.extend(self.parts(TimePart::OnCpu, length_ns));
        }
        if !values.is_empty() {
            self.give(sample, values, ThreadState::Running, None, metadata);
        }
    }

    /// Gives the sink an interval, if there is one. Its stack ends in frames that say what the thread did.
    pub(super) fn interval(
        &mut self,
        interval: Option<Interval>,
        waker: Option<&str>,
        metadata: &Metadata,
    ) {
        let Some(Interval { place, end_ns, length_ns, state, stack, is_start }) = interval else {
            return;
        };
        let Some((time_ns, length_ns)) = self.clip(end_ns, length_ns) else {
            return self.has_left_out_sums |= end_ns == 0;
        };
        let mut label =
            |stack, text: &str, end| self.placer.label(stack, text, end, &mut self.machine.dsos);
        let (part, stack) = if state == ThreadState::Running {
            (TimePart::OnCpu, label(None, "[not sampled]", Some(End::Complete)))
        } else {
            let (text, end) = if is_start {
                ("[not started]", End::Complete)
            } else {
                ("[place unknown]", End::Unseen)
            };
            let mut stack = stack.unwrap_or_else(|| label(None, text, Some(end)));
            let text = if state == ThreadState::Waiting { "[waiting]" } else { "[runnable]" };
            stack = label(Some(stack), text, None);
            let woken = waker.map(|name| label(Some(stack), &format!("[woken by {name}]"), None));
            (TimePart::OffCpu, woken.unwrap_or(stack))
        };
        let sample = Placed { time_ns, place, ip: 0, stack, raw: &[] };
        self.give(sample, &self.parts(part, length_ns), state, waker, metadata);
    }

    pub(super) fn switch(
        &mut self,
        time_ns: u64,
        Place { pid, tid, cpu }: Place,
        state: ThreadState,
    ) {
        if self.reader.window.as_ref().is_none_or(|window| window.contains(time_ns)) {
            let id = self.machine.task(pid, tid);
            let task = Task { pid, tid, comm: self.machine.comm(id), id };
            self.sink.switch(&Switch { time_ns, task, cpu, state });
        }
    }

    fn clip(&self, end_ns: u64, length_ns: u64) -> Option<(u64, u64)> {
        self.reader
            .window
            .as_ref()
            .map_or(Some((end_ns, length_ns)), |it| it.clip(end_ns, length_ns))
    }

    fn parts(&self, part: TimePart, period: u64) -> [SampleValue; 2] {
        [part, TimePart::Wall].map(|it| SampleValue { event: self.events.position(it), period })
    }

    fn give(
        &mut self,
        Placed { time_ns, place: Place { pid, tid, cpu }, ip, stack, raw }: Placed<'_>,
        values: &[SampleValue],
        state: ThreadState,
        waker: Option<&str>,
        metadata: &Metadata,
    ) {
        if let Naming::AtOnce(survey) = &self.naming {
            let new = self.placer.locations.values_from(self.names.len());
            if new.len() > 0 {
                let last_ns = survey.as_ref().and_then(|it| it.span.0).map(|[_, last]| last);
                self.machine.date_processes(last_ns, self.reader.written);
                let metadata = self.naming.metadata(metadata);
                let has_stacks = self.events.has_stacks();
                self.names.add(
                    new.copied(),
                    &self.machine.dsos,
                    metadata,
                    &self.reader,
                    has_stacks,
                );
            }
            self.frames.clear();
            self.frames.extend(self.names.frames(&self.placer.stacks, stack));
        }
        let id = self.machine.task(pid, tid);
        self.sink.sample(&Sample {
            time_ns,
            task: Task { pid, tid, comm: self.machine.comm(id), id },
            cpu,
            ip,
            stack: Stack { id: Some(stack), frames: &self.frames, code: &self.names.code },
            values,
            state,
            waker,
            raw,
            events: &self.events.all,
        });
    }
}

impl Naming {
    /// All that the recording says of itself if that has been read, or else what it has said `so_far`.
    pub(super) fn metadata<'m>(&'m self, so_far: &'m Metadata) -> &'m Metadata {
        match self {
            Self::AtOnce(Some(survey)) => &survey.metadata,
            _ => so_far,
        }
    }
}
