//! The sink that adds up equal stacks, and makes a profile of them.

use hashbrown::HashMap;
use pmuscope_perf_data::{Attr, Dialect, Metadata, sample_type};

use super::decode::Decoded;
use super::machine::Thread;
use super::naming;
use crate::model::{Flaw, Origin, Tallies, Task, TimeSpan};
use crate::read::sink::{Sample, SampleSink, SampleValue};
use crate::read::stack_check::{self, Method};
use crate::{Event, Key, Profile, Progress, Reader};

const CONTEXT_SWITCH: &str = "sched:sched_switch";

#[derive(Default)]
pub(super) struct Merger {
    /// The samples of each event.
    tallies: Vec<Tallies>,
    span: TimeSpan,
    /// With off-CPU time: the event whose samples go to all the others.
    switches: Option<usize>,
    /// With off-CPU time: each thread's last sample, whose weight is not known until its next.
    unweighed: HashMap<i32, (u64, usize, Origin)>,
}

impl SampleSink for Merger {
    fn begin(&mut self, metadata: &Metadata) {
        let is_switch = |attr| metadata.name_of(attr).starts_with(CONTEXT_SWITCH);
        let switches = metadata.attrs.iter().rposition(is_switch);
        self.switches = switches.filter(|&at| at > 0 && metadata.traces_off_cpu);
        self.tallies.resize_with(metadata.attrs.len(), Tallies::default);
    }

    fn sample(&mut self, sample: &Sample<'_>) {
        self.span.add(sample.time_ns);
        let origin = Origin { task: sample.task.id, cpu: sample.cpu, stack: sample.stack.id };
        for &SampleValue { event, period } in sample.values {
            if event >= self.tallies.len() {
                self.tallies.resize_with(event + 1, Tallies::default);
            }
            if self.switches.is_some() {
                self.weigh_previous(sample.task.tid, (sample.time_ns, event, origin));
            } else {
                self.tallies[event].add(origin, period as f64);
            }
        }
    }
}

impl Merger {
    /// Weighs a thread's previous sample by the time until `next`, as `--trace-offcpu` intends.
    fn weigh_previous(&mut self, tid: i32, next @ (now, ..): (u64, usize, Origin)) {
        let Some((then, event, origin)) = self.unweighed.insert(tid, next) else { return };
        let elapsed_ns = now.saturating_sub(then).max(1) as f64;
        for (other, tallies) in self.tallies.iter_mut().enumerate() {
            if other == event || Some(event) == self.switches {
                tallies.add(origin, elapsed_ns);
            }
        }
    }

    /// Names the addresses, and makes the profile.
    pub(super) fn finish(mut self, decoded: Decoded, reader: &Reader) -> Profile {
        let Decoded { mut metadata, machine, placer, lost_samples } = decoded;
        (reader.progress)(Progress::Naming);
        let mut profile =
            Profile { lost_samples: Some(lost_samples), span: self.span, ..Profile::default() };
        let mut methods = Vec::new();
        self.tallies.resize_with(metadata.attrs.len(), Tallies::default);
        let tallies = std::mem::take(&mut self.tallies);
        for (number, (attr, tallies)) in metadata.attrs.iter().zip(tallies).enumerate() {
            let event = self.event(attr, &metadata, reader).with_tallies(tallies);
            if Some(number) != self.switches && !(attr.is_dummy() && event.is_empty()) {
                profile.events.push(event);
                methods.push(method(attr, &metadata));
            }
        }
        for Thread { pid, tid, comm } in machine.tasks {
            let unnamed = || {
                if metadata.dialect == Dialect::Simpleperf {
                    "unknown".into()
                } else {
                    format!(":{tid}")
                }
            };
            let comm = Some(profile.code.names.add(comm.unwrap_or_else(unnamed).into()));
            profile.tasks.push(Task { pid: Some(pid), tid: Some(tid), comm });
        }
        for warning in metadata.warnings.drain(..) {
            profile.warn(warning);
        }
        metadata.embedded.sort();
        let endings = naming::name(placer, &machine.dsos, &metadata, reader, &mut profile);
        stack_check::measure(&mut profile, &endings, methods.into_iter());
        if pmuscope_symbols::MappedFile::was_any_cut_short() {
            profile.warn(
                "a binary was cut short while it was being read, so names may be missing"
                    .to_owned(),
            );
        }
        Profile {
            command_line: metadata.command_line,
            architecture: metadata.architecture,
            incompleteness: metadata.incompleteness,
            ..profile
        }
    }

    fn event(&self, attr: &Attr, metadata: &Metadata, reader: &Reader) -> Event {
        let mut keys = vec![Key::Comm, Key::Pid, Key::Tid, Key::Dso, Key::Symbol, Key::Address];
        keys.extend(attr.has(sample_type::CPU).then_some(Key::Cpu));
        keys.extend(reader.wants_lines.then_some(Key::Srcline));
        // The members of a group have the stacks of the leader, which takes their samples.
        let has_chains = |attr: &Attr| attr.has(sample_type::CALLCHAIN | sample_type::STACK_USER);
        let is_led = attr.period == 0
            && metadata.attrs.iter().any(|it| it.has(sample_type::READ) && has_chains(it));
        Event {
            name: Some(metadata.name_of(attr)),
            includes_off_cpu: self.switches.is_some(),
            has_stacks: reader.wants_callers && (has_chains(attr) || is_led),
            keys,
            ..Event::default()
        }
    }
}

/// How an event's chains were made. simpleperf leaves no sign of having unwound them.
fn method(attr: &Attr, metadata: &Metadata) -> Method {
    let flaw = match metadata.dialect {
        Dialect::Perf if attr.has(sample_type::STACK_USER) => Flaw::NoUnwindRules,
        Dialect::Perf => Flaw::NoFramePointers,
        Dialect::Simpleperf => Flaw::Unknown,
    };
    Method { flaw, most_frames: Some(attr.max_stack).filter(|&frames| frames > 0) }
}
