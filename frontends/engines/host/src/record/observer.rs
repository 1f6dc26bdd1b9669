//! What goes along with a recording, and looks at the run by other means than samples.

use std::time::Duration;

use pmuscope_core::internal::Descendants;
use pmuscope_core::{Processes, Stop, Target, Workload};

use crate::failure::Failure;
use crate::measure::Launcher;

/// Is told of each step of a recorded run. Its times are those of the workload's clock.
pub(crate) trait Observer {
    /// May change how the command starts.
    fn prepare(&mut self, _launcher: &mut Launcher) {}

    /// Notes the running descendants that are sampled too.
    fn take_in(&mut self, _descendants: &Descendants<'_>) {}

    /// Says whether to try again with no metrics, after the events of those could not be opened.
    fn does_without_metrics(&mut self, _failure: &Failure) -> bool {
        false
    }

    /// Notes that the run is about to start.
    fn begin(&mut self, _target: Target<'_>, _now: Duration) {}

    /// Takes its turn, about ten times a second.
    fn look(&mut self) {}

    /// Notes the end of the run, and returns the accounts to store with it.
    fn end(&mut self, _stop: Stop, _now: Duration) -> Vec<u8> {
        Vec::new()
    }

    /// Clears up once the recording is whole. `started` are the processes that were forked during it.
    fn tidy(&mut self, _started: &[u32]) {}

    /// Takes over a run of which nothing can be sampled, and returns the exit status.
    fn run_alone<P: Processes>(
        &mut self,
        refusal: Failure,
        _launcher: &Launcher,
        _workload: Workload<'_, P>,
        _descendants: &Descendants<'_>,
        _clock: &P,
    ) -> Result<u8, Failure> {
        Err(refusal)
    }
}

impl Observer for () {}
