//! The simulated machine at the far end of a slow link.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use pmuscope_core::{
    Attr, Clock, Command, Control, CpuIdentity, Descriptor, Errno, Kernel, Link, Processes, Step,
    Subject, Wake,
};

use super::Sim;
use super::script::{Scripted, ScriptedChild};

type Readings = HashMap<Descriptor, Result<Vec<u64>, Errno>>;

/// A [`Sim`] and its command, for which each call that was not in a batch takes a round trip.
pub struct SlowLink<'p, 's> {
    sim: &'s Sim,
    command: &'p Scripted<'s>,
    round_trip: Duration,
    round_trips: Cell<u32>,
    lost_at: Duration,
    steps: RefCell<Steps>,
}

#[derive(Default)]
struct Steps {
    opens: Vec<(Attr, Option<u32>)>,
    paths: Vec<String>,
    /// The controls, and as `None` the reads, by their times. The batch has no time.
    waiting: BTreeMap<Option<Duration>, Vec<(Descriptor, Option<Control>)>>,
    /// When the steps for each time were carried out, and what they read.
    done: BTreeMap<Option<Duration>, (Duration, Readings)>,
    arrived: Readings,
}

impl<'p, 's> SlowLink<'p, 's> {
    /// A link that is lost once the clock reaches `lost_at`.
    pub fn new(
        sim: &'s Sim,
        command: &'p Scripted<'s>,
        round_trip: Duration,
        lost_at: Duration,
    ) -> Self {
        Self {
            sim,
            command,
            round_trip,
            round_trips: Cell::new(0),
            lost_at,
            steps: RefCell::default(),
        }
    }

    /// How often the caller has had to wait for a whole round trip.
    pub fn round_trips(&self) -> u32 {
        self.round_trips.get()
    }

    /// Lets the command and the schedule go on until `end`, or until the command exits.
    fn run_until(&self, end: Option<Duration>) -> Result<Wake, Errno> {
        loop {
            let next = self.steps.borrow().waiting.keys().find_map(|&at| at);
            let next = next.filter(|&at| end.is_none_or(|end| at <= end));
            let wake = self.command.wait_until(next.or(end), None)?;
            if self.now() >= self.lost_at {
                return Err(Errno::ENOLINK);
            } else if wake != Wake::Timeout || next.is_none() {
                return Ok(wake);
            }
            self.carry_out(next);
        }
    }

    fn pass(&self, end: Duration) -> Result<(), Errno> {
        while self.run_until(Some(end))? != Wake::Timeout {}
        Ok(())
    }

    fn carry_out(&self, at: Option<Duration>) {
        let (mut steps, mut readings) = (self.steps.borrow_mut(), Readings::new());
        for (leader, control) in steps.waiting.remove(&at).unwrap_or_default() {
            if let Some(control) = control {
                self.sim.control(leader, control).expect("the group is open");
            } else {
                let mut words = [0; 64];
                let read = self.sim.read(leader, &mut words);
                readings.insert(leader, read.map(|len| words[..len].to_vec()));
            }
        }
        steps.done.insert(at, (self.now(), readings));
    }

    fn wait_unless(&self, was_in_batch: bool) -> Result<(), Errno> {
        self.round_trips.set(self.round_trips.get() + u32::from(!was_in_batch));
        self.pass(self.now() + self.round_trip * u32::from(!was_in_batch))
    }

    fn wait_for_path(&self, path: &str) -> Result<(), Errno> {
        let covers = |pattern: &String| {
            let mut names = pattern.split('/');
            path.split('/').all(|name| names.next().is_some_and(|it| it == "*" || it == name))
        };
        let was_in_batch = self.steps.borrow().paths.iter().any(covers);
        self.wait_unless(was_in_batch)
    }

    fn cancel(&self, leader: Descriptor) {
        for steps in self.steps.borrow_mut().waiting.values_mut() {
            steps.retain(|step| step.0 != leader);
        }
    }
}

impl Link for SlowLink<'_, '_> {
    fn lead_time(&self) -> Duration {
        10 * self.round_trip
    }

    fn submit(&self, at: Option<Duration>, step: Step<'_>) {
        let mut steps = self.steps.borrow_mut();
        match step {
            Step::Open { attr, cpu, .. } => steps.opens.push((attr, cpu)),
            Step::ReadFiles(path) => steps.paths.push(path.to_owned()),
            Step::Control(leader, to) => {
                steps.waiting.entry(at).or_default().push((leader, Some(to)));
            }
            Step::Read(leader) => steps.waiting.entry(at).or_default().push((leader, None)),
            _ => unimplemented!("{step:?}"),
        }
    }

    fn complete(&self, at: Option<Duration>) -> Result<Duration, Errno> {
        if let Some(at) = at {
            self.pass(at + self.round_trip / 2)?;
        } else {
            self.carry_out(None);
            self.wait_unless(false)?;
        }
        let mut steps = self.steps.borrow_mut();
        let (time, readings) = steps.done.remove(&at).expect("there were steps for this time");
        steps.arrived = readings;
        Ok(time)
    }
}

impl Kernel for SlowLink<'_, '_> {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        let was_in_batch = self.steps.borrow().opens.contains(&(*attr, cpu));
        self.wait_unless(was_in_batch)?;
        self.sim.open(attr, subject, cpu, leader)
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        let arrived = self.steps.borrow_mut().arrived.remove(&leader);
        self.wait_unless(arrived.is_some())?;
        let Some(reading) = arrived.transpose()? else { return self.sim.read(leader, words) };
        words[..reading.len()].copy_from_slice(&reading);
        Ok(reading.len())
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        self.cancel(leader);
        self.sim.control(leader, control)
    }

    fn close(&self, descriptor: Descriptor) {
        self.cancel(descriptor);
        self.sim.close(descriptor);
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.wait_for_path(path)?;
        self.sim.read_file(path, buffer)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        self.wait_for_path(path)?;
        self.sim.list_dir(path, visit)
    }

    fn identify_cpu(&self) -> CpuIdentity {
        self.sim.identify_cpu()
    }

    fn link(&self) -> Option<&dyn Link> {
        Some(self)
    }
}

impl Clock for SlowLink<'_, '_> {
    fn now(&self) -> Duration {
        self.sim.now()
    }
}

impl<'p, 's> Processes for SlowLink<'p, 's> {
    type Child = ScriptedChild<'p, 's>;
    type Watch = u32;

    fn hold(&self, command: &Command<'_>) -> Result<Self::Child, Errno> {
        self.wait_unless(false)?;
        self.command.hold(command)
    }

    fn watch_process(&self, pid: u32) -> Result<u32, Errno> {
        self.command.watch_process(pid)
    }

    fn watch_thread(&self, tid: u32) -> Result<u32, Errno> {
        self.command.watch_thread(tid)
    }

    fn wait_until(&self, deadline: Option<Duration>, _: Option<&u32>) -> Result<Wake, Errno> {
        self.run_until(deadline)
    }
}
