//! A recording's waits, by the user's function that waited.

use std::collections::BTreeMap;

use pmuscope_profile::{Profile, ThreadState, TimePart, View};

use super::place::Frames;
use super::sampled::{query, read};

/// The nanoseconds in which a recording's threads did not run.
#[derive(Clone, Debug, Default)]
pub struct Waits<'p> {
    /// The time asleep or blocked, by the innermost function of the user's own code, if that is known.
    pub waiting: BTreeMap<Option<&'p str>, f64>,
    /// The time that lacked only a CPU. Where a thread was preempted says nothing of its code.
    pub runnable: f64,
    /// All of the threads' time, running or not.
    pub wall: f64,
}

impl<'p> Waits<'p> {
    /// Adds up the waits. `None` if they were not recorded.
    pub fn of(profile: &'p Profile) -> Option<Self> {
        let event = |part| profile.events().iter().position(|it| it.part() == Some(part));
        let view = View::new(profile, event(TimePart::OffCpu)?, &query()).ok()?;
        let wall = profile.events()[event(TimePart::Wall)?].period().unwrap_or(0.0);
        let (mut waits, frames) = (Self { wall, ..Self::default() }, Frames::of(profile));
        for stack in view.stacks() {
            let (reading, _) = read(stack, &frames);
            let function = reading.place.function().map(|(name, _)| name);
            *match reading.wait {
                Some(ThreadState::Runnable) => &mut waits.runnable,
                _ => waits.waiting.entry(function).or_default(),
            } += stack.period();
        }
        Some(waits)
    }
}
