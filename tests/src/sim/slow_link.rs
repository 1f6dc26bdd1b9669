//! The simulated machine at the far end of a slow link.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use pmuscope_core::{
    Attr, Clock, Command, Control, CpuIdentity, Descriptor, Errno, Exit, Kernel, Link, Process,
    Processes, Signal, Step, Subject, Wake, When,
};

use super::Sim;
use super::script::{Scripted, ScriptedChild};

type Readings = Vec<(Descriptor, Result<Vec<u64>, Errno>)>;

/// A [`Sim`] and its command, for which each call that was not in a batch takes a round trip.
pub struct SlowLink<'p, 's> {
    sim: &'s Sim,
    command: &'p Scripted<'s>,
    round_trip: Duration,
    round_trips: Cell<u32>,
    lost_at: Duration,
    steps: RefCell<Steps>,
    child: RefCell<Option<ScriptedChild<'p, 's>>>,
}

#[derive(Default)]
struct Steps {
    opens: Vec<(Attr, Option<u32>)>,
    paths: Vec<String>,
    waiting: BTreeMap<When, Vec<Step<'static>>>,
    /// When the steps for each time were carried out, and what they read.
    done: BTreeMap<When, (Duration, Readings)>,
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
            child: RefCell::default(),
        }
    }

    /// How often the caller has had to wait for a whole round trip.
    pub fn round_trips(&self) -> u32 {
        self.round_trips.get()
    }

    /// Lets the command and the schedule go on until `end`, or until the command exits.
    fn run_until(&self, end: Option<Duration>) -> Result<Wake, Errno> {
        loop {
            let next = self.steps.borrow().waiting.keys().find_map(|&when| time_of(when));
            let next = next.filter(|&at| end.is_none_or(|end| at <= end));
            let wake = self.command.wait_until(next.or(end), None)?;
            if self.sim.now() >= self.lost_at {
                return Err(Errno::ENOLINK);
            }
            match next {
                Some(next) if wake == Wake::Timeout => self.carry_out(When::At(next)),
                _ if wake == Wake::Child => {
                    self.carry_out(When::Exit);
                    return Ok(wake);
                }
                _ => return Ok(wake),
            }
        }
    }

    fn pass(&self, end: Duration) -> Result<(), Errno> {
        while self.run_until(Some(end))? != Wake::Timeout {}
        Ok(())
    }

    fn carry_out(&self, when: When) {
        let (steps, mut readings) =
            (self.steps.borrow_mut().waiting.remove(&when), Readings::new());
        let mut has_result = when == When::Now;
        for step in steps.unwrap_or_default() {
            has_result |= matches!(step, Step::Read(_) | Step::Mark);
            match step {
                Step::Control(leader, control) => {
                    self.sim.control(leader, control).expect("it is open");
                }
                Step::Read(leader) | Step::Refresh(leader) => {
                    let mut words = [0; 64];
                    let read = self.sim.read(leader, &mut words);
                    readings.push((leader, read.map(|len| words[..len].to_vec())));
                }
                Step::Release => self.with_child(Process::release).expect("the command starts"),
                _ => {}
            }
        }
        if has_result {
            self.steps.borrow_mut().done.insert(when, (self.sim.now(), readings));
        }
    }

    fn with_child<T>(&self, call: impl FnOnce(&mut ScriptedChild<'p, 's>) -> T) -> T {
        call(self.child.borrow_mut().as_mut().expect("a command has been held"))
    }

    fn wait_unless(&self, was_in_batch: bool) -> Result<(), Errno> {
        self.round_trips.set(self.round_trips.get() + u32::from(!was_in_batch));
        self.pass(self.sim.now() + self.round_trip * u32::from(!was_in_batch))
    }

    fn wait_for_path(&self, path: &str) -> Result<(), Errno> {
        let covers = |pattern: &String| {
            let mut names = pattern.split('/');
            path.split('/').all(|name| names.next().is_some_and(|it| it == "*" || it == name))
        };
        let was_in_batch = self.steps.borrow().paths.iter().any(covers);
        self.wait_unless(was_in_batch)
    }

    fn cancel(&self, is_dropped: impl Fn(Step<'_>) -> bool) {
        for steps in self.steps.borrow_mut().waiting.values_mut() {
            steps.retain(|&step| !is_dropped(step));
        }
    }
}

fn time_of(when: When) -> Option<Duration> {
    if let When::At(time) = when { Some(time) } else { None }
}

impl Link for SlowLink<'_, '_> {
    fn round_trip(&self) -> Duration {
        self.round_trip
    }

    fn step_cost(&self) -> Duration {
        Duration::ZERO
    }

    fn submit(&self, when: When, step: Step<'_>) {
        let mut steps = self.steps.borrow_mut();
        let step = match step {
            Step::Open { attr, cpu, .. } => return steps.opens.push((attr, cpu)),
            Step::ReadFiles(path) => return steps.paths.push(path.to_owned()),
            Step::Control(leader, control) => Step::Control(leader, control),
            Step::Read(leader) => Step::Read(leader),
            Step::Refresh(leader) => Step::Refresh(leader),
            Step::Mark => Step::Mark,
            Step::Release => Step::Release,
            _ => return,
        };
        steps.waiting.entry(when).or_default().push(step);
    }

    fn complete(&self, when: When) -> Result<Duration, Errno> {
        match when {
            When::At(time) => self.pass(time.max(self.sim.now()))?,
            When::Now => {
                self.carry_out(when);
                self.wait_unless(false)?;
            }
            When::Exit => {}
        }
        let mut steps = self.steps.borrow_mut();
        let (time, readings) = steps.done.remove(&when).expect("there were steps for this time");
        steps.arrived = readings;
        Ok(time)
    }

    fn first_arrived(&self) -> Option<Duration> {
        self.steps.borrow().done.keys().find_map(|&when| time_of(when))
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
        let arrived = self
            .steps
            .borrow_mut()
            .arrived
            .extract_if(.., |it| it.0 == leader)
            .next()
            .map(|it| it.1);
        self.wait_unless(arrived.is_some())?;
        let Some(reading) = arrived.transpose()? else { return self.sim.read(leader, words) };
        words[..reading.len()].copy_from_slice(&reading);
        Ok(reading.len())
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        self.cancel(|step| matches!(step, Step::Control(it, _) if it == leader));
        self.sim.control(leader, control)
    }

    fn close(&self, descriptor: Descriptor) {
        self.cancel(|step| matches!(step, Step::Control(it, _) | Step::Read(it) | Step::Refresh(it) if it == descriptor));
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

impl Clock for &SlowLink<'_, '_> {
    fn now(&self) -> Duration {
        self.sim.now()
    }
}

impl Processes for &SlowLink<'_, '_> {
    type Child = Self;
    type Watch = u32;

    fn hold(&self, command: &Command<'_>) -> Result<Self::Child, Errno> {
        self.wait_unless(false)?;
        self.child.replace(Some(self.command.hold(command)?));
        Ok(self)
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

impl Process for &SlowLink<'_, '_> {
    fn id(&self) -> u32 {
        self.with_child(|child| child.id())
    }

    fn release(&mut self) -> Result<(), Errno> {
        self.with_child(Process::release)
    }

    fn signal(&self, signal: Signal) -> Result<(), Errno> {
        self.with_child(|child| child.signal(signal))
    }

    fn try_wait(&mut self) -> Result<Option<Exit>, Errno> {
        self.with_child(Process::try_wait)
    }
}
