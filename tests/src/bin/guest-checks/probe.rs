//! Running one scenario on the real driver and on the simulated one, and comparing what it sees.

use std::fmt::Debug;
use std::panic::Location;
use std::thread;
use std::time::Duration;

use pmuscope_core::{Attr, Descriptor, Kernel, Subject};
use pmuscope_sys::Linux;
use pmuscope_tests::{Reading, Sim};

use crate::known_loop::spin;
use crate::pipeline::{self, Count, Subjects};

/// A hundred rotations. Where they start differs, which is worth up to a few of them.
const WORK: Duration = Duration::from_millis(400);
const TOLERANCE: f64 = 0.03;

/// A kernel, and a record of what a scenario has seen it do.
pub(crate) struct Probe<'a> {
    pub(crate) kernel: &'a dyn Kernel,
    /// None for the real kernel, where time passes by itself.
    sim: Option<&'a Sim>,
    opened: Vec<Descriptor>,
    facts: Vec<(&'static Location<'static>, Fact)>,
}

#[derive(Debug)]
enum Fact {
    Exactly(String),
    Roughly(f64),
}

/// Panics with each difference between `sim` and the real kernel in this scenario.
pub(crate) fn compare(sim: &Sim, scenario: impl Fn(&mut Probe<'_>)) {
    let [real, simulated] =
        [(&Linux::new() as &dyn Kernel, None), (sim, Some(sim))].map(|(kernel, sim)| {
            let mut probe = Probe { kernel, sim, opened: Vec::new(), facts: Vec::new() };
            scenario(&mut probe);
            probe.close_all();
            probe.facts
        });
    let differences: Vec<_> = (real.iter().zip(&simulated).enumerate())
        .filter(|(_, ((_, real), (_, simulated)))| !real.agrees_with(simulated))
        .map(|(index, ((place, real), (_, simulated)))| {
            format!("fact {index}, {place}: Linux {real:?}, simulated {simulated:?}")
        })
        .collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(!real.is_empty() && real.len() == simulated.len());
}

impl Fact {
    fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Exactly(a), Self::Exactly(b)) => a == b,
            (Self::Roughly(a), Self::Roughly(b)) => (a - b).abs() <= TOLERANCE,
            _ => false,
        }
    }
}

impl Probe<'_> {
    /// Records something that both kernels must give alike.
    #[track_caller]
    pub(crate) fn note(&mut self, fact: impl Debug) {
        self.facts.push((Location::caller(), Fact::Exactly(format!("{fact:?}"))));
    }

    /// Tries to open a counter, and records the outcome.
    #[track_caller]
    pub(crate) fn open_on(
        &mut self,
        attr: Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Option<Descriptor> {
        let outcome = self.kernel.open(&attr, subject, cpu, leader);
        self.note(outcome.map(drop));
        outcome.ok().inspect(|&counter| self.opened.push(counter))
    }

    /// The same for the calling thread.
    #[track_caller]
    pub(crate) fn open(&mut self, attr: Attr, leader: Option<Descriptor>) -> Option<Descriptor> {
        self.open_on(attr, Subject::Thread(0), None, leader)
    }

    /// Opens a leader, which must succeed, and tries to add members.
    #[track_caller]
    pub(crate) fn group(&mut self, leader: Attr, members: &[Attr]) -> Descriptor {
        let leader = self.open(leader, None).expect("the leader opens");
        for &member in members {
            self.open(member, Some(leader));
        }
        leader
    }

    /// Records a group's times, and which of its members have counted anything.
    #[track_caller]
    pub(crate) fn read(&mut self, leader: Descriptor) {
        let Reading { time_enabled, time_running, values } = Reading::of(self.kernel, leader);
        self.note(values.iter().map(|&value| value > 0).collect::<Vec<_>>());
        for ns in [time_enabled, time_running] {
            let share = Duration::from_nanos(ns).div_duration_f64(WORK);
            self.facts.push((Location::caller(), Fact::Roughly(share)));
        }
    }

    /// Counts through the core, and records all that each row says but its number.
    #[track_caller]
    pub(crate) fn count(&mut self, subjects: Subjects, events: &str) {
        let counts = pipeline::count(self.kernel, subjects, events, &|| self.work());
        for Count { value, running, trust, notes } in counts {
            self.note((subjects, events, value.map(|value| value > 0.0), trust, notes));
            self.facts.extend(running.map(|share| (Location::caller(), Fact::Roughly(share))));
        }
    }

    pub(crate) fn close(&mut self, counter: Descriptor) {
        self.opened.retain(|&other| other != counter);
        self.kernel.close(counter);
    }

    pub(crate) fn close_all(&mut self) {
        self.opened.drain(..).for_each(|counter| self.kernel.close(counter));
    }

    /// Keeps the calling thread busy for a fixed time.
    pub(crate) fn work(&self) {
        match self.sim {
            Some(sim) => sim.advance(WORK),
            None => spin(WORK.as_nanos().try_into().unwrap()),
        }
    }

    /// Has the calling thread sleep for as long.
    pub(crate) fn sleep(&self) {
        let Some(sim) = self.sim else { return thread::sleep(WORK) };
        sim.place(0, None);
        sim.advance(WORK);
        sim.place(0, Some(0));
    }
}
