//! What all runs of one plan share, and how each is opened.

use pmuscope_core::{Counters, ErrorKind, Plan, Snapshot, Target};
use pmuscope_sys::{Child, Linux, Signals};

use super::family::family_of;
use super::run::{OnInterval, Ongoing, Run};
use super::{Ending, Launcher, Subject, Vigil};
use crate::args::TimingArgs;
use crate::failure::Failure;

/// How often a running command's processes are listed, as one may end before its counters are open.
const ATTEMPTS_TO_ATTACH: usize = 5;

pub(crate) struct Session<'a> {
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) subject: Subject<'a>,
    pub(crate) timing: &'a TimingArgs,
    pub(crate) launcher: Launcher,
    pub(crate) signals: &'a Signals,
    pub(crate) turns: Turns,
}

/// How groups share the counters, if there are too many.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Turns {
    Multiplexed,
    /// Multiplexed, and read in short slices to tell the error of that.
    Sliced,
    /// The command is run once for each.
    RunByRun,
}

impl Session<'_> {
    /// Opens the counters for a new run, or for the first part of one.
    pub(crate) fn prepare(&self) -> Result<Run<'_>, Failure> {
        self.prepare_part(0)
    }

    /// Counts a whole run, with no intervals.
    pub(crate) fn run_once(&self) -> Result<(Ending, Snapshot<'static>), Failure> {
        self.complete(self.prepare()?, &mut |_, _, _| Ok(()))
    }

    /// Counts a run that is prepared, and then its other parts.
    pub(super) fn complete(
        &self,
        run: Run<'_>,
        on_interval: OnInterval<'_>,
    ) -> Result<(Ending, Snapshot<'static>), Failure> {
        let (mut overall, mut total) = run.count(on_interval)?;
        for part in (1..self.plan.parts()).filter(|_| self.turns == Turns::RunByRun) {
            if overall.was_interrupted {
                break;
            }
            let (ending, snapshot) = self.prepare_part(part)?.count(on_interval)?;
            // Part of a run cannot be set against whole ones.
            if !ending.was_interrupted {
                total.add_part(&snapshot);
            }
            overall = overall.followed_by(ending);
        }
        Ok((overall, total))
    }

    /// Opens the counters on what another plan has counted so far. A command that has ended since
    /// is run again.
    pub(crate) fn resume(&self, ongoing: Ongoing) -> Result<Run<'_>, Failure> {
        let (Subject::Command(_), Ongoing(Some(child))) = (self.subject, &ongoing) else {
            return self.open(ongoing.0, 0);
        };
        let attach =
            |_| Counters::open(Linux::new(), self.plan, Target::Processes(&family_of(child.id())));
        let is_gone = |opened: &Result<_, pmuscope_core::Error>| matches!(opened, Err(it) if matches!(it.kind(), ErrorKind::TaskGone(_)));
        match (0..ATTEMPTS_TO_ATTACH).map(attach).find(|opened| !is_gone(opened)) {
            Some(counters) => Ok(Run::new(self, self.vigil(ongoing.0)?, counters?).joined_late()),
            None => self.prepare(),
        }
    }

    fn prepare_part(&self, part: usize) -> Result<Run<'_>, Failure> {
        self.open(self.launcher.hold(self.signals)?, part)
    }

    fn open(&self, child: Option<Child>, part: usize) -> Result<Run<'_>, Failure> {
        let vigil = self.vigil(child)?;
        let target = vigil.target(self.timing.delay);
        let counters = match self.turns {
            Turns::RunByRun => Counters::open_part(Linux::new(), self.plan, target, part)?,
            Turns::Multiplexed | Turns::Sliced => Counters::open(Linux::new(), self.plan, target)?,
        };
        Ok(Run::new(self, vigil, counters))
    }

    fn vigil(&self, child: Option<Child>) -> Result<Vigil<'_>, Failure> {
        Vigil::new(self.subject, &self.launcher, self.signals, child)
    }
}
