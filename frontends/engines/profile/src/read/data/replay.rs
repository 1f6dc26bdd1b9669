//! Following a recording through time, and giving its samples to a sink.

use hashbrown::HashMap;
use pmuscope_perf_data::Metadata;

use super::dso::Dsos;
use super::machine::Machine;
use super::placer::Placer;
use super::read_ahead::ReadAhead;
use super::timeline::{Reading, Record, UnplacedSample};
use crate::Reader;
use crate::model::{Id, Link};
use crate::read::sink::{Frame, Sample, SampleSink, SampleValue, Stack, Task};

pub(super) struct Replay<'r> {
    sink: &'r mut dyn SampleSink,
    pub(super) machine: Machine,
    pub(super) placer: Placer,
    read_ahead: Option<ReadAhead>,
    /// The last value of each counter, by its id and, if threads have their own, by thread.
    counters: HashMap<(u64, Option<i32>), u64>,
    /// The values of the next sample.
    values: Vec<SampleValue>,
}

impl<'r> Replay<'r> {
    pub(super) fn new(reader: &Reader, metadata: &Metadata, sink: &'r mut dyn SampleSink) -> Self {
        sink.begin(metadata);
        Self {
            sink,
            machine: Machine::new(Dsos::new(reader.search.clone())),
            placer: Placer::default(),
            read_ahead: ReadAhead::new(reader, metadata),
            counters: HashMap::new(),
            values: Vec::new(),
        }
    }

    pub(super) fn apply(&mut self, time_ns: u64, record: Record, metadata: &Metadata) {
        match record {
            Record::Change(change) => self.machine.apply(time_ns, *change, metadata.dialect),
            Record::Switch(switch) => self.sink.switch(&switch),
            Record::Reading(reading) => self.add_rise(reading, metadata),
            Record::Sample(sample) => {
                self.values.extend(sample.value);
                if !self.values.is_empty() {
                    self.deliver(time_ns, &sample, metadata);
                    self.values.clear();
                }
            }
        }
    }

    /// Gives the next sample the counter's rise since it was last read.
    fn add_rise(&mut self, Reading { event, tid, id, count }: Reading, metadata: &Metadata) {
        let thread = metadata.attrs[event].is_inherited().then_some(tid);
        let period = count.saturating_sub(self.counters.insert((id, thread), count).unwrap_or(0));
        if period > 0 {
            self.values.push(SampleValue { event, period });
        }
    }

    /// Places a sample in the threads and mappings of its time, and gives it to the sink.
    fn deliver(&mut self, time_ns: u64, sample: &UnplacedSample, metadata: &Metadata) {
        let UnplacedSample { pid, tid, cpu, .. } = *sample;
        let task = self.machine.task(pid, tid);
        self.machine.now_ns = self.machine.now_ns.max(time_ns);
        let Some(stack) = self.placer.stack(time_ns, sample, &self.machine, metadata) else {
            return;
        };
        if let Some(read_ahead) = &mut self.read_ahead {
            read_ahead.follow(&self.placer.locations, &self.machine.dsos, metadata);
        }
        let (placer, dsos) = (&self.placer, &self.machine.dsos);
        let frame = |id| {
            let Link { parent, value } = placer.stacks[id];
            let location = placer.locations[value];
            let path = location.dso.map(|dso| dsos.all[dso].path.as_str());
            (Frame { path, position: location.position, name: None }, parent)
        };
        self.sink.sample(&Sample {
            time_ns,
            task: Task {
                pid,
                tid,
                comm: self.machine.tasks[task.index()].comm.as_deref(),
                id: task,
            },
            cpu,
            stack: Stack { id: stack, frame: &frame },
            values: &self.values,
        });
    }
}
