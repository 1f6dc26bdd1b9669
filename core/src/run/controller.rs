//! What has a say in a run besides its workload.

use core::time::Duration;

/// What a [`Controller`] asks of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// To count from now on.
    Enable,
    /// To count nothing from now on.
    Disable,
    /// To end the run.
    Stop,
    /// Only to answer.
    Ping,
}

/// A source of requests, or anything else that needs attention while a run waits. `()` is none.
pub trait Controller {
    /// The file descriptor that can be read when it has requests.
    fn input(&self) -> Option<i32> {
        None
    }

    /// The clock's time by which [`Controller::poll`] should be called.
    fn deadline(&self) -> Option<Duration> {
        None
    }

    /// Takes in what has come, without waiting.
    fn poll(&mut self) {}

    /// The oldest request that has been taken in and not yet handed out.
    fn next_request(&mut self) -> Option<Request> {
        None
    }

    /// Says that the last request has taken effect.
    fn acknowledge(&mut self) {}

    /// The most CPU time that it can have added to the ends of the tasks, which are never counted.
    /// No more than `most_exits` tasks have ended.
    fn cost_of_exits(&self, _most_exits: u64) -> Duration {
        Duration::ZERO
    }
}

impl Controller for () {}
