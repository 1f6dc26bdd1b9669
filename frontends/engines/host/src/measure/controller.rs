//! What needs attention while a run waits: the commands of `--control`, and the threads' rings.

use std::time::Duration;

use pmuscope_core::Clock;
use pmuscope_core::internal::{Controller, Request};

use super::threads::SplitsThreads;
use crate::control::Control;

pub(super) struct RunController<'a> {
    control: Option<&'a Control>,
    threads: Option<&'a dyn SplitsThreads>,
    clock: &'a dyn Clock,
    next_drain: Duration,
}

impl<'a> RunController<'a> {
    pub(super) fn new(
        control: Option<&'a Control>,
        threads: Option<&'a dyn SplitsThreads>,
        clock: &'a dyn Clock,
    ) -> Self {
        let next_drain =
            clock.now() + threads.map(SplitsThreads::draining_period).unwrap_or_default();
        Self { control, threads, clock, next_drain }
    }
}

impl Controller for RunController<'_> {
    fn input(&self) -> Option<i32> {
        self.control?.input()
    }

    fn deadline(&self) -> Option<Duration> {
        self.threads.map(|_| self.next_drain)
    }

    fn poll(&mut self) {
        if let Some(control) = &mut self.control {
            control.poll();
        }
        if let Some(threads) = self.threads.filter(|_| self.next_drain <= self.clock.now()) {
            threads.drain();
            self.next_drain = self.clock.now() + threads.draining_period();
        }
    }

    fn next_request(&mut self) -> Option<Request> {
        self.control?.next_request()
    }

    fn cost_of_exits(&self, most_exits: u64) -> Duration {
        self.threads.map_or(Duration::ZERO, |threads| threads.cost_of_exits(most_exits))
    }

    fn acknowledge(&mut self) {
        if let Some(control) = &mut self.control {
            control.acknowledge();
        }
    }
}
