//! One run: from opening the counters to the end of the command.

use std::time::{Duration, Instant};

use pmuscope_core::{Counters, Snapshot};
use pmuscope_sys::{Child, Linux};

use super::{Ending, Session, Stop, Subject, Turns, Vigil};
use crate::failure::Failure;

/// A few turns of multiplexing. Where reading is slow a slice is longer, so that it costs 1%.
const SHORTEST_SLICE: Duration = Duration::from_millis(10);
const READS_IN_A_SLICE: u32 = 100;

/// Is given the snapshots at an interval's start (none for the first) and end, and its end's time.
pub(super) type OnInterval<'f> =
    &'f mut dyn FnMut(Option<&Snapshot<'_>>, &Snapshot<'_>, Duration) -> Result<(), Failure>;

/// Open counters, and the command that is held until they start.
pub(crate) struct Run<'a> {
    session: &'a Session<'a>,
    vigil: Vigil<'a>,
    counters: Counters<'static, Linux>,
    latest: Snapshot<'static>,
    /// How long the next slice is, if there are any.
    slice: Option<Duration>,
    /// The counting starts with the command, and so the command's CPU times are of the same work.
    is_from_start: bool,
}

/// What has become of a subject that was watched for a while.
pub(crate) enum Glimpse {
    Running(Ongoing),
    Ended(Ending, Box<Snapshot<'static>>),
}

/// The command that goes on, if the subject has one.
pub(crate) struct Ongoing(pub(super) Option<Child>);

impl<'a> Run<'a> {
    pub(super) fn new(
        session: &'a Session<'a>,
        vigil: Vigil<'a>,
        counters: Counters<'static, Linux>,
    ) -> Self {
        let slice =
            (session.turns == Turns::Sliced && session.plan.parts() > 1).then_some(SHORTEST_SLICE);
        let is_from_start = session.timing.delay.is_zero();
        Self { session, vigil, counters, latest: Snapshot::new(), slice, is_from_start }
    }

    pub(super) fn joined_late(self) -> Self {
        Self { is_from_start: false, ..self }
    }

    /// A snapshot that has no counts yet, but says which counters the kernel refused.
    pub(crate) fn refusals(&mut self) -> Result<Snapshot<'static>, Failure> {
        let mut snapshot = Snapshot::new();
        self.counters.read(&mut snapshot)?;
        Ok(snapshot)
    }

    /// Counts until the run ends, and returns the totals.
    pub(super) fn count(
        mut self,
        on_interval: OnInterval<'_>,
    ) -> Result<(Ending, Snapshot<'static>), Failure> {
        let delay = self.session.timing.delay;
        if !delay.is_zero() {
            self.vigil.release()?;
            if let Some(stop) = self.vigil.wait_until(Some(Instant::now() + delay), None)? {
                let (total, mut ending) = (self.refusals()?, self.vigil.finish(stop)?);
                ending.remarks.push("the run ended before the delay of -D was over".into());
                return Ok((ending, total));
            }
        }
        let start = self.start()?;
        let stop = self.count_from(start, on_interval)?;
        self.conclude(stop)
    }

    /// Counts for at most `span`, and leaves the subject running.
    pub(crate) fn glimpse(
        mut self,
        span: Duration,
    ) -> Result<(Glimpse, Snapshot<'static>), Failure> {
        let start = self.start()?;
        let stop = self.count_until(Some(start + span))?;
        self.counters.stop()?;
        self.read(start.elapsed())?;
        let Some(stop) = stop else {
            return Ok((Glimpse::Running(Ongoing(self.vigil.into_child())), self.latest));
        };
        let ((ending, total), mut copy) = (self.conclude(stop)?, Snapshot::new());
        copy.copy_from(&total)?;
        Ok((Glimpse::Ended(ending, Box::new(total)), copy))
    }

    fn start(&mut self) -> Result<Instant, Failure> {
        self.counters.start()?;
        let start = Instant::now();
        self.vigil.release().map(|()| start)
    }

    fn count_from(&mut self, start: Instant, on_interval: OnInterval<'_>) -> Result<Stop, Failure> {
        let timing = self.session.timing;
        let mut previous = Snapshot::new();
        let mut intervals = 0;
        loop {
            let tick = timing.interval.map(|period| next_multiple(start.elapsed(), period));
            let due = tick.into_iter().chain(timing.timeout).min();
            intervals += 1;
            let is_last = due == timing.timeout
                || timing.interval_count.is_some_and(|count| intervals >= count.get().into());
            let stop = self.count_until(due.map(|due| start + due))?;
            let stop = stop.or(is_last.then_some(Stop::TimeIsUp));
            if stop.is_some() {
                self.counters.stop()?;
            }
            let time = start.elapsed();
            self.read(time)?;
            if tick.is_some()
                && let Err(failure) =
                    on_interval((intervals > 1_u64).then_some(&previous), &self.latest, time)
            {
                return Ok(Stop::Unwritable(failure));
            }
            if let Some(stop) = stop {
                return Ok(stop);
            }
            previous.copy_from(&self.latest)?;
        }
    }

    /// Waits, and ends each slice on the way. Gives nothing if the deadline came first.
    fn count_until(&mut self, deadline: Option<Instant>) -> Result<Option<Stop>, Failure> {
        loop {
            let due =
                self.slice.map(|slice| Instant::now() + slice).into_iter().chain(deadline).min();
            let stop = self.vigil.wait_until(due, None)?;
            if stop.is_some() || due == deadline {
                return Ok(stop);
            }
            let before = Instant::now();
            self.read(Duration::ZERO)?;
            // One slow read, as when this process loses its CPU, does not make every slice long.
            let affordable = SHORTEST_SLICE.max(READS_IN_A_SLICE * before.elapsed());
            self.slice = self.slice.map(|slice| affordable.min(2 * slice));
        }
    }

    fn read(&mut self, elapsed: Duration) -> Result<(), Failure> {
        self.counters.read(&mut self.latest)?;
        self.latest.set_elapsed(elapsed);
        Ok(self.slice.map_or(Ok(()), |_| self.latest.end_slice())?)
    }

    fn conclude(mut self, stop: Stop) -> Result<(Ending, Snapshot<'static>), Failure> {
        let mut total = std::mem::take(&mut self.latest);
        if let (Stop::CommandEnded(exit), Subject::Command(_), true) =
            (&stop, self.session.subject, self.is_from_start)
        {
            total.set_cpu_times(exit.user_time(), exit.system_time());
        }
        Ok((self.vigil.finish(stop)?, total))
    }
}

/// Ticks keep to multiples of the period, so that they do not drift. A missed one is skipped.
fn next_multiple(time: Duration, period: Duration) -> Duration {
    Duration::from_nanos_u128((time.as_nanos() / period.as_nanos() + 1) * period.as_nanos())
}
