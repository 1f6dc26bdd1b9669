//! The answer of `why`, as its writers take it.

use std::fmt::Display;
use std::path::PathBuf;

use pmuscope_core::Trust;
use serde::{Deserialize, Serialize};

/// Where a run's time went, why, and what could not be seen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// What was run or watched.
    pub subject: String,
    /// The length of the run.
    pub seconds: Option<f64>,
    /// The time in each state, added over the threads, in the order of [`State::ALL`].
    pub states: [StateTime; 4],
    /// How many threads were seen.
    pub threads: usize,
    /// How many CPUs they could run on.
    pub cpus: Option<u32>,
    /// Sentences on the run as a whole.
    pub remarks: Vec<String>,
    /// The heaviest first. There are none if nothing stands out.
    pub findings: Vec<Finding>,
    /// What could not be seen.
    pub gaps: Vec<Gap>,
    /// The recording that it rests on.
    pub recording: Option<PathBuf>,
}

impl Explanation {
    /// How many CPUs were busy with it, on average.
    pub fn cpus_used(&self) -> Option<f64> {
        let [user, kernel, ..] = self.states.each_ref().map(|it| it.seconds);
        Some((user? + kernel.unwrap_or(0.0)) / self.seconds.filter(|&it| it > 0.0)?)
    }
}

/// What a thread does at any moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// It runs its own code, or a library's.
    User,
    /// It runs in the kernel.
    Kernel,
    /// It could run, and has no CPU.
    Runnable,
    /// It sleeps or is blocked.
    Waiting,
}

impl State {
    /// All four.
    pub const ALL: [Self; 4] = [Self::User, Self::Kernel, Self::Runnable, Self::Waiting];

    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        ["user", "kernel", "runnable", "waiting"][self as usize]
    }
}

/// The time in one state.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StateTime {
    /// The state.
    pub state: State,
    /// `None` if it was not measured.
    pub seconds: Option<f64>,
    /// How far that can be believed.
    pub trust: Trust,
    /// Where it comes from, or why there is none.
    pub source: &'static str,
}

impl StateTime {
    pub(super) fn new(
        state: State,
        seconds: Option<f64>,
        trust: Trust,
        source: &'static str,
    ) -> Self {
        Self {
            state,
            seconds,
            trust: if seconds.is_some() { trust } else { Trust::Missing },
            source,
        }
    }
}

/// One cause of the time that a run took.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The name of a state, or of a top-down node.
    pub cause: String,
    /// The name of the rule that found it.
    pub rule: &'static str,
    /// The cause in a few words.
    pub title: String,
    /// The user's code that it is charged to.
    pub location: Option<Location>,
    /// The name of the thread that had most of it.
    pub program: String,
    /// Its time, added over the threads.
    pub seconds: f64,
    /// How far that can be believed.
    pub trust: Trust,
    /// Sentences with the evidence.
    pub details: Vec<String>,
    /// What to try.
    pub advice: String,
}

/// A place in the user's code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The function.
    pub symbol: String,
    /// Its source file.
    pub file: Option<String>,
    /// The line in that.
    pub line: Option<u32>,
    /// The text of the line, if the file that was built is at hand.
    pub text: Option<String>,
}

/// Something that could not be seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gap {
    /// What it is, and why.
    pub what: String,
    /// What would let it be seen.
    pub remedy: Option<String>,
}

impl Gap {
    pub(super) fn new(what: impl Into<String>, remedy: Option<&str>) -> Self {
        Self { what: what.into(), remedy: remedy.map(str::to_owned) }
    }

    /// The lack of top-down causes.
    pub(super) fn of_topdown(reason: impl Display, remedy: Option<&str>) -> Self {
        Self::new(format!("What holds hot code back, such as cache misses: {reason}"), remedy)
    }
}
