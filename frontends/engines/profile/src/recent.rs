//! A profile of a running sampler, in which recent samples weigh most.

use std::cell::RefCell;
use std::time::Duration;

use hashbrown::HashMap;

use crate::model::{
    Code, Flaw, FrameId, FunctionId, Id, Origin, Pool, StackId, Stacks, Tallies, Task, TaskId,
};
use crate::read::stack_check::{self, Endings, Method};
use crate::{Event, Profile, Sample, SampleSink};

/// The most stacks of an event that go on into the next profile. They are the heaviest.
const MOST_STACKS_KEPT: usize = 20_000;
/// A stack is dropped once its weight has faded to this share of one sample's.
const LEAST_SHARE_OF_SAMPLE: f64 = 1.0 / 16.0;

/// A sink that makes a series of profiles, in each of which the earlier samples have faded. Periods
/// are rates: what is counted in a second. Its memory does not grow with the length of the run.
#[derive(Debug)]
pub struct RecentSamples {
    half_life: Duration,
    /// The seconds that the samples are of, faded as they are.
    seconds: f64,
    events: Vec<Fading>,
    stacks: Interner,
    /// What the stream's stacks have come to since the last profile.
    known: HashMap<StackId, StackId>,
}

#[derive(Debug)]
struct Fading {
    event: Event,
    tallies: Tallies,
    /// The period of a usual sample.
    sample_period: f64,
}

/// The next profile's own copies of its threads and stacks.
#[derive(Debug, Default)]
struct Interner {
    code: Code,
    stacks: Stacks,
    tasks: Pool<TaskId, Task>,
    frames: HashMap<(FunctionId, u64), FrameId>,
    /// What the frames of the code that is being copied from have come to.
    known: HashMap<FrameId, FrameId>,
}

impl RecentSamples {
    /// One in which a sample's weight halves in this time.
    pub fn new(half_life: Duration) -> Self {
        let (events, stacks, known) = Default::default();
        Self { half_life, seconds: 0.0, events, stacks, known }
    }

    /// The profile up to now, when `elapsed` has passed since the last. The samples that follow may
    /// come from another stream.
    pub fn take(&mut self, elapsed: Duration, lost_samples: u64) -> Profile {
        self.seconds += elapsed.as_secs_f64();
        let Interner { code, stacks, tasks, .. } = std::mem::take(&mut self.stacks);
        let (tasks, lost_samples) = (tasks.into_values().collect(), Some(lost_samples));
        let mut profile = Profile { lost_samples, code, stacks, tasks, ..Profile::default() };
        let fading = 0.5_f64.powf(elapsed.div_duration_f64(self.half_life));
        for Fading { event, tallies, sample_period } in &mut self.events {
            let mut event = event.clone().with_tallies(std::mem::take(tallies));
            let mut kept = event.tallies.clone();
            kept.sort_unstable_by(|a, b| b.weight.period.total_cmp(&a.weight.period));
            for tally in kept.into_iter().take(MOST_STACKS_KEPT) {
                let period = fading * tally.weight.period;
                if period >= LEAST_SHARE_OF_SAMPLE * *sample_period {
                    tallies.add(self.stacks.carried(tally.origin, &profile), period);
                }
            }
            event.tallies.iter_mut().for_each(|tally| tally.weight.period /= self.seconds);
            let period = event.period.map(|period| period / self.seconds);
            profile.events.push(Event { samples: None, period, ..event });
        }
        if profile.events.is_empty() {
            profile.events.push(Event::default());
        }
        let method = Method { flaw: Flaw::Unknown, most_frames: None };
        stack_check::measure(&mut profile, &Endings::new(), std::iter::repeat(method));
        self.seconds *= fading;
        self.known.clear();
        self.stacks.known.clear();
        profile
    }

    fn add(&mut self, sample: &Sample<'_>) -> Option<()> {
        let stack = if let Some(&known) = self.known.get(&sample.stack.id?) {
            known
        } else {
            let stack = self.stacks.stack(sample.stack.frames, sample.stack.code)?;
            *self.known.entry(sample.stack.id?).or_insert(stack)
        };
        let comm = sample.task.comm.map(|name| self.stacks.code.names.intern(name));
        let task = self.stacks.tasks.add(Task {
            pid: Some(sample.task.pid),
            tid: Some(sample.task.tid),
            comm,
        });
        for &value in sample.values {
            let (event, period) = (sample.event(value), value.period as f64);
            let position = self.events.iter().position(|it| it.event.name == event.name);
            let position = position.unwrap_or_else(|| {
                self.events.push(Fading {
                    event: event.clone(),
                    tallies: Tallies::default(),
                    sample_period: period,
                });
                self.events.len() - 1
            });
            let fading = &mut self.events[position];
            fading.tallies.add(Origin { task, cpu: sample.cpu, stack }, period);
            fading.sample_period += (period - fading.sample_period) / 64.0;
        }
        Some(())
    }
}

/// The sink is shared, since profiles are taken while a recorder has it.
impl SampleSink for &RefCell<RecentSamples> {
    fn sample(&mut self, sample: &Sample<'_>) {
        self.borrow_mut().add(sample);
    }
}

impl Interner {
    fn carried(&mut self, origin: Origin, earlier: &Profile) -> Origin {
        let task = earlier.tasks[origin.task.index()];
        let comm = task.comm.map(|name| self.code.names.intern(&*earlier.code.names[name]));
        let frames: Vec<_> = earlier.stacks.values(origin.stack).collect();
        let stack = self.stack(&frames, &earlier.code).unwrap_or(origin.stack);
        Origin { task: self.tasks.add(Task { comm, ..task }), stack, ..origin }
    }

    /// The stack of these frames of `from`, the innermost first.
    fn stack(&mut self, frames: &[FrameId], from: &Code) -> Option<StackId> {
        let own = frames.iter().rev().map(|&frame| {
            *self.known.entry(frame).or_insert_with(|| {
                let (function, address) =
                    (self.code.copy(from.function_at(frame)), from.frame(frame).address);
                *self
                    .frames
                    .entry((function, address))
                    .or_insert_with(|| self.code.add_frame(function, address, None))
            })
        });
        self.stacks.intern(own)
    }
}
