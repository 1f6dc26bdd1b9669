//! Counting on a running machine: keeping the open counters in step with what is wanted.

use std::collections::HashMap;
use std::time::Duration;

use pmuscope_core::internal::{Descendants, next_tick};
use pmuscope_core::{
    Aggregation, Catalog, CounterProbe, Counters, Error, Kernel, Plan, RecordingHeader, Results,
    Run, Topdown,
};
use pmuscope_host::{Ending, Host, Saver, Subject, Supervisor};

use super::history::History;
use super::request::{Faults, Kind, Quantity, Request};
use super::tick::{Tick, kind_of, useful_aggregations};
use super::unavailable::Unavailable;

/// How often the subject's end and the link's are looked for while nothing is counted.
const IDLE_PERIOD: Duration = Duration::from_millis(500);

/// The counts of a running machine.
pub(super) struct Live<'s> {
    host: &'s Host,
    pub(super) supervisor: &'s mut dyn Supervisor,
    /// Its failure is shown, and stops only the recording.
    pub(super) saver: Saver<'s>,
    pub(super) period: Duration,
    subject: Subject,
    /// When the subject was chosen, from which times are told.
    origin: Duration,
    ending: Option<String>,
    request: Request<'s>,
    open: Option<OpenCounters<'s>>,
    probe: CounterProbe,
    faults: Faults,
    /// What keeps the whole request from being counted.
    fault: Option<Unavailable>,
    /// The outcome of each trial open, by its class of quantities.
    refusals: HashMap<String, Option<Unavailable>>,
}

/// One plan's counters, which are read once a tick and never stopped.
struct OpenCounters<'s> {
    plan: Plan<'s>,
    run: Run<'s, &'s dyn Kernel>,
    /// The clock's times at the start, and at the end of this interval.
    started: Duration,
    due: Duration,
    is_recorded: bool,
}

impl<'s> Live<'s> {
    pub(super) fn new(
        host: &'s Host,
        supervisor: &'s mut dyn Supervisor,
        saver: Saver<'s>,
        period: Duration,
    ) -> Self {
        Self {
            host,
            supervisor,
            saver,
            period,
            subject: Subject::System,
            origin: Duration::ZERO,
            ending: None,
            request: Request::NOTHING,
            open: None,
            probe: CounterProbe::new(),
            faults: Faults::new(),
            fault: None,
            refusals: HashMap::new(),
        }
    }

    pub(super) fn subject(&self) -> &Subject {
        &self.subject
    }

    pub(super) fn ending(&self) -> Option<&str> {
        self.ending.as_deref()
    }

    /// Whether the link to the machine has been lost.
    pub(super) fn is_lost(&self) -> bool {
        self.host.is_lost()
    }

    pub(super) fn watch(&mut self, subject: Subject) {
        self.close();
        self.refusals.clear();
        (self.subject, self.origin) = (subject, self.host.clock().now());
        (self.request, self.ending) = (Request::NOTHING, None);
        self.try_opening(String::new(), &Kind::Event.named("cpu-clock"));
    }

    /// Why not even a software clock can be counted for the subject.
    pub(super) fn general_refusal(&self) -> Option<&Unavailable> {
        self.refusal("")
    }

    /// Tries a quantity, unless one of its class has been.
    pub(super) fn try_opening(&mut self, class: String, quantity: &Quantity) {
        self.refusals.entry(class).or_insert_with(|| {
            match self.host.refusal(&self.subject, |planner| quantity.add_to(planner)) {
                Ok(None) => None,
                Ok(Some((reason, input))) => {
                    Some(Unavailable::of_missing(reason, input.as_deref()))
                }
                Err(error) => Some(error.into()),
            }
        });
    }

    pub(super) fn refusal(&self, class: &str) -> Option<&Unavailable> {
        self.refusals.get(class)?.as_ref()
    }

    /// What keeps a quantity of the request from having any rows.
    pub(super) fn fault(&self, quantity: &Quantity) -> Option<&Unavailable> {
        self.faults.get(quantity).or(self.fault.as_ref())
    }

    /// Reads the counters if that is due, changes them if the request has changed, and says how long
    /// to wait. Without `history`, what is read is only saved.
    pub(super) fn advance(
        &mut self,
        request: Request<'s>,
        history: Option<&mut History>,
    ) -> Option<Duration> {
        let has_link = self.host.kernel().link().is_some() && !self.is_lost();
        if self.ending.is_some() {
            return has_link.then_some(IDLE_PERIOD);
        }
        self.ending = if self.is_lost() {
            Some("The link was lost".into())
        } else {
            self.supervisor.ending(&self.subject)
        };
        if let Err(error) = self.tick(history) {
            self.fault = Some(error.into());
        }
        if self.ending.is_some() {
            self.close();
        } else if request != self.request {
            self.close();
            self.request = request;
            self.fault = self.open().err().map(Unavailable::from);
        }
        match (&self.open, &self.subject) {
            (Some(open), _) => Some(open.due.saturating_sub(self.host.clock().now())),
            (None, Subject::System | Subject::Cpus(_)) => has_link.then_some(IDLE_PERIOD),
            (None, _) => Some(IDLE_PERIOD),
        }
    }

    /// Does what the run has due between two ticks, and says when to do so again.
    pub(super) fn poll(&mut self) -> Option<Duration> {
        let OpenCounters { plan, run, .. } = self.open.as_mut()?;
        if let Err(error) = run.poll(plan) {
            self.fault = Some(error.into());
            return None;
        }
        Some(run.deadline()?.saturating_sub(self.host.clock().now()))
    }

    fn open(&mut self) -> Result<(), Error> {
        self.faults.clear();
        if self.request == Request::NOTHING {
            return Ok(());
        }
        let host = self.host;
        let plan = self.probe.fit(host.kernel(), || {
            let mut planner = host.planner(self.subject.scope())?;
            self.faults = self.request.add_to(&mut planner)?;
            Ok::<_, Error>(planner)
        })?;
        if let Some(target) = self.subject.target().or(self.supervisor.command_target()) {
            let descendants = Descendants::of(host.kernel(), target);
            let target = descendants.with(target);
            let counters = Counters::open(host.kernel(), &plan, target)?;
            let mut run = Run::new(counters, &plan, target, host.clock())?;
            let started = run.start(&plan)?;
            let due = started + self.period;
            self.open = Some(OpenCounters { plan, run, started, due, is_recorded: false });
        }
        Ok(())
    }

    /// Ends the interval, if that is due or the subject has ended.
    fn tick(&mut self, history: Option<&mut History>) -> Result<(), Error> {
        let now = self.host.clock().now();
        let Some(open) = self.open.as_mut().filter(|it| now >= it.due || self.ending.is_some())
        else {
            return Ok(());
        };
        open.due = open.started + next_tick(open.run.elapsed(), self.period);
        open.run.read(&open.plan)?;
        if let Some(history) = history {
            let mut tick = Tick::at(now.saturating_sub(self.origin));
            open.evaluate(&self.request, self.host.catalog(), &mut tick)?;
            history.add(tick);
        }
        if !std::mem::replace(&mut open.is_recorded, true) {
            let title = self.subject.to_string();
            let header = RecordingHeader::new(&title, Aggregation::All);
            let _ = self.saver.start(&open.plan, self.host.kernel(), header, &[]);
        }
        let _ = self.saver.add_interval(&open.plan, open.run.latest());
        Ok(())
    }

    fn close(&mut self) {
        if let Some(open) = self.open.take().filter(|it| it.is_recorded) {
            let _ = self.saver.finish(&open.plan, &Ending::default());
        }
    }
}

impl Drop for Live<'_> {
    fn drop(&mut self) {
        self.close();
    }
}

impl OpenCounters<'_> {
    /// Fills `tick` with what happened between the last two reads.
    pub(super) fn evaluate(
        &self,
        request: &Request<'_>,
        catalog: Catalog<'_>,
        tick: &mut Tick,
    ) -> Result<(), Error> {
        let plan = &self.plan;
        let (aggregations, topdown) = match request {
            Request::Quantities(_) => (useful_aggregations(plan), None),
            Request::Topdown(_) => (vec![Aggregation::All], Some(Topdown::new(plan, catalog)?)),
        };
        for aggregation in aggregations {
            let mut results = Results::new(plan, aggregation)?;
            results.evaluate_interval(self.run.previous(), self.run.latest())?;
            tick.add_rows(&results, |row| request.has(kind_of(row), row.name()));
            for tree in topdown.iter().flat_map(|topdown| topdown.breakdowns(&results)) {
                tick.add_tree(tree);
            }
        }
        Ok(())
    }
}
