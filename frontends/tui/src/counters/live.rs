//! Counting on this machine: keeping the open counters in step with what is wanted.

use std::collections::HashMap;
use std::time::Duration;

use pmuscope_core::{CounterProbe, Error, ErrorKind, Target};

use super::access::refusal;
use super::history::History;
use super::order::{Bench, Faults, Order};
use super::quantity::{Kind, Quantity};
use super::sampler::Sampler;
use super::subject::{Subject, System};
use super::tick::Tick;
use super::trouble::Trouble;

/// How often a command's processes are listed, as one may end before its counters are open.
const ATTEMPTS_TO_ATTACH: usize = 5;

/// How often the subject's end is looked for while nothing is counted.
const IDLE_PERIOD: Duration = Duration::from_millis(500);

pub(super) struct Live<'s> {
    pub(super) bench: Bench,
    pub(super) system: &'s mut dyn System,
    pub(super) period: Duration,
    subject: Subject,
    /// When the subject was chosen, from which times are told.
    origin: Duration,
    ending: Option<String>,
    order: Order,
    sampler: Option<Sampler>,
    due: Duration,
    probe: CounterProbe,
    faults: Faults,
    /// What keeps the whole order from being counted.
    fault: Option<Trouble>,
    /// What trying has shown, by the name of a class of quantities that fare alike.
    refusals: HashMap<String, Option<Trouble>>,
    /// Why the recording has stopped.
    pub(super) save_fault: Option<String>,
}

impl<'s> Live<'s> {
    pub(super) fn new(
        bench: Bench,
        system: &'s mut dyn System,
        subject: Subject,
        period: Duration,
    ) -> Self {
        let mut live = Self {
            bench,
            origin: system.now(),
            system,
            period,
            subject: Subject::System,
            ending: None,
            order: Order::NOTHING,
            sampler: None,
            due: Duration::ZERO,
            probe: CounterProbe::new(),
            faults: Faults::new(),
            fault: None,
            refusals: HashMap::new(),
            save_fault: None,
        };
        live.watch(subject);
        live
    }

    pub(super) fn subject(&self) -> &Subject {
        &self.subject
    }

    pub(super) fn ending(&self) -> Option<&str> {
        self.ending.as_deref()
    }

    pub(super) fn watch(&mut self, subject: Subject) {
        self.close();
        self.refusals.clear();
        (self.subject, self.origin) = (subject, self.system.now());
        (self.order, self.ending) = (Order::NOTHING, None);
        self.try_opening("", &Kind::Event.named("cpu-clock"));
    }

    /// Why not even a software clock can be counted for the subject.
    pub(super) fn general_refusal(&self) -> Option<&Trouble> {
        self.refusal("")
    }

    /// Tries a quantity, unless one of its class has been.
    pub(super) fn try_opening(&mut self, class: &str, quantity: &Quantity) {
        if !self.refusals.contains_key(class) {
            self.refusals.insert(class.to_owned(), refusal(self.bench, &self.subject, quantity));
        }
    }

    pub(super) fn refusal(&self, class: &str) -> Option<&Trouble> {
        self.refusals.get(class)?.as_ref()
    }

    /// What keeps a quantity that was ordered from having any rows.
    pub(super) fn fault(&self, quantity: &Quantity) -> Option<&Trouble> {
        self.faults.get(quantity).or(self.fault.as_ref())
    }

    /// Reads the counters if that is due, changes them if the order has changed, and says how long
    /// to wait. Without `history`, what is read is only saved.
    pub(super) fn advance(
        &mut self,
        order: Order,
        history: Option<&mut History>,
    ) -> Option<Duration> {
        if self.ending.is_some() {
            return None;
        }
        self.ending = self.system.ending(&self.subject);
        let now = self.system.now();
        if (now >= self.due || self.ending.is_some())
            && let Err(error) = self.tick(now, history)
        {
            self.fault = Some(error.into());
        }
        if self.ending.is_some() {
            self.close();
        } else if order != self.order {
            self.close();
            self.order = order;
            self.fault = self.open().err().map(Trouble::from);
        }
        match (&self.sampler, &self.subject) {
            (Some(_), _) => Some(self.due.saturating_sub(self.system.now())),
            (None, Subject::System | Subject::Cpus(_)) => None,
            (None, _) => Some(IDLE_PERIOD),
        }
    }

    fn open(&mut self) -> Result<(), Error> {
        self.faults.clear();
        if self.order == Order::NOTHING {
            return Ok(());
        }
        let mut attempts = 0;
        self.sampler = Some(loop {
            attempts += 1;
            match self.open_once() {
                Err(error)
                    if matches!(error.kind(), ErrorKind::TaskGone(_))
                        && attempts < ATTEMPTS_TO_ATTACH => {}
                outcome => break outcome?,
            }
        });
        self.due = self.system.now() + self.period;
        Ok(())
    }

    fn open_once(&mut self) -> Result<Sampler, Error> {
        let (plan, faults) = self.bench.plan(&self.order, self.subject.scope(), &mut self.probe)?;
        self.faults = faults;
        let family;
        let target = match &self.subject {
            Subject::System | Subject::Cpus(_) => Target::Cpus,
            Subject::Processes(pids) => Target::Processes(pids),
            Subject::Threads(tids) => Target::Threads(tids),
            Subject::Command(_) => {
                family = self.system.family();
                Target::Processes(&family)
            }
        };
        Sampler::start(self.bench, plan, &self.order, target, || self.system.now())
    }

    fn tick(&mut self, now: Duration, history: Option<&mut History>) -> Result<(), Error> {
        let Some(sampler) = &mut self.sampler else { return Ok(()) };
        sampler.read(now)?;
        // After a late tick comes a whole one, since a sliver of time would give a wild rate.
        let on_time = self.due + self.period;
        self.due = if on_time >= now + self.period / 2 { on_time } else { now + self.period };
        if let Some(history) = history {
            let mut tick = Tick::at(now.saturating_sub(self.origin));
            sampler.evaluate(&self.order, &mut tick)?;
            history.add(tick);
        }
        if self.system.is_saving() && self.save_fault.is_none() {
            let lines = sampler.record(self.bench.kernel, &self.subject.to_string());
            let lines = lines.ok_or_else(|| "a line of the recording is over 1 MiB".to_owned());
            self.save_fault = lines.and_then(|lines| self.system.save(&lines)).err();
        }
        Ok(())
    }

    fn close(&mut self) {
        let last_line = self.sampler.take().and_then(Sampler::finish);
        if let Some(line) = last_line.filter(|_| self.save_fault.is_none()) {
            self.save_fault = self.system.save(&line).err();
        }
    }
}

impl Drop for Live<'_> {
    fn drop(&mut self) {
        self.close();
    }
}
