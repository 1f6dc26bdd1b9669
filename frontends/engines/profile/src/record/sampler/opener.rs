//! A kernel for the core to open a sampled plan on.
//!
//! The core decides what is opened where, and makes do when the kernel refuses, just as it does for
//! counting. This adds what sampling needs to each event, and remembers what was finally opened.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::convert::identity;
use std::rc::Rc;

use pmuscope_core::internal::Files;
use pmuscope_core::{
    Attr, Control, Descriptor, Errno, Flag, Kernel, Plan, Rate, SampleAttr, Sampling, Subject,
};

use super::Options;
use super::group_clock::Inputs;

/// `cpu-clock` and `task-clock`.
const CLOCKS: [u64; 2] = [0, 1];

/// The kernel samples a clock no more often than this, whatever period it is said to have.
const SHORTEST_CLOCK_PERIOD_NS: u64 = 10_000;

/// An event that is open on one CPU.
#[derive(Clone, Copy, Debug)]
pub(super) struct Opened {
    pub(super) attr: Attr,
    pub(super) sample_attr: SampleAttr,
    pub(super) cpu: u32,
    pub(super) leader: Option<Descriptor>,
    /// It would have followed its task's children, but for reading a group.
    pub(super) has_left_children: bool,
    /// Its call chains were to be deeper than the kernel allows.
    pub(super) is_max_stack_lowered: bool,
    /// The clock that was added to the group which it leads.
    pub(super) clock: Option<Descriptor>,
}

/// Where an event is to be opened.
#[derive(Clone, Copy)]
pub(super) struct Site<'s> {
    pub(super) subject: Subject<'s>,
    pub(super) cpu: u32,
    pub(super) leader: Option<Descriptor>,
}

/// Something to ask for that only newer kernels have.
pub(super) type Addition = fn(SampleAttr) -> SampleAttr;

/// A machine that opens a plan's events for sampling.
pub(super) struct Opener<'m, S> {
    pub(super) machine: &'m S,
    options: Options,
    max_frequency: u64,
    max_stack: u16,
    /// The additions that this kernel knows: for every event, and for the tracker.
    for_all: Vec<Addition>,
    for_tracker: Vec<Addition>,
    pub(super) inputs: Inputs,
    /// The first clock that was opened.
    pub(super) clock: Cell<Option<Attr>>,
    pub(super) opened: Rc<RefCell<HashMap<Descriptor, Opened>>>,
}

impl<'m, S: Sampling> Opener<'m, S> {
    pub(super) fn new(machine: &'m S, plan: &Plan<'_>, options: Options) -> Self {
        // An old kernel finds an attribute invalid before it looks at the rest.
        let is_known = |add: &&Addition| {
            let opened = machine.open_sampled(
                &add(SampleAttr::new(&Attr::DUMMY)),
                Subject::Thread(0),
                0,
                None,
            );
            opened.map(|event| machine.close(event)) != Err(Errno::EINVAL)
        };
        let known = |additions: [Addition; 2]| additions.iter().filter(is_known).copied().collect();
        let files = Files(machine);
        Self {
            machine,
            options,
            max_frequency: files
                .number(format_args!("/proc/sys/kernel/perf_event_max_sample_rate"))
                .unwrap_or(u64::MAX),
            max_stack: files
                .number(format_args!("/proc/sys/kernel/perf_event_max_stack"))
                .unwrap_or(u16::MAX),
            for_all: known([SampleAttr::counting_losses, SampleAttr::with_monotonic_clock]),
            for_tracker: known([SampleAttr::with_build_ids, SampleAttr::with_kernel_symbols]),
            inputs: if options.has_metrics { Inputs::of(plan) } else { Inputs::default() },
            clock: Cell::default(),
            opened: Rc::default(),
        }
    }

    pub(super) fn sample_attr(&self, attr: &Attr) -> SampleAttr {
        let attr = self.for_all.iter().fold(SampleAttr::new(attr), |attr, add| add(attr));
        if self.options.has_metrics { attr.with_times() } else { attr }
    }

    pub(super) fn tracker_attr(&self, attr: &Attr, with_data: bool) -> SampleAttr {
        self.for_tracker
            .iter()
            .fold(self.sample_attr(attr).tracking(with_data), |attr, add| add(attr))
    }

    /// Opens an event with its stacks, within the kernel's limits, and remembers it.
    pub(super) fn open_event(
        &self,
        attr: &Attr,
        site: Site<'_>,
        add: Addition,
    ) -> Result<Descriptor, Errno> {
        let inherits =
            attr.has(Flag::Inherit) && attr.inherits().unwrap_or(self.options.follows_children);
        let attr = self.within_limits(*attr).with(Flag::Inherit, inherits);
        match self.open_as_it_is(attr, site, add) {
            // Before 6.12 the kernel refuses both at once.
            Err(Errno::EINVAL) if inherits && attr.reads_group() => {
                let event = self.open_as_it_is(attr.with(Flag::Inherit, false), site, add)?;
                self.note_left_children(event);
                Ok(event)
            }
            opened => opened,
        }
    }

    pub(super) fn note_left_children(&self, event: Descriptor) {
        self.opened.borrow_mut().entry(event).and_modify(|it| it.has_left_children = true);
    }

    fn open_as_it_is(
        &self,
        attr: Attr,
        Site { subject, cpu, leader }: Site<'_>,
        add: Addition,
    ) -> Result<Descriptor, Errno> {
        let (stacks, max_stack) = self.options.stacks_of(&attr);
        let is_max_stack_lowered = max_stack > Some(self.max_stack);
        let attr = attr.with_max_stack(max_stack.unwrap_or(0).min(self.max_stack));
        let mut sample_attr =
            add(self.sample_attr(&attr)).with_stacks(stacks, self.machine.architecture());
        if self.options.brings_switches(&attr) {
            sample_attr = sample_attr.with_switches();
        }
        let descriptor = self.machine.open_sampled(&sample_attr, subject, cpu, leader)?;
        let opened = Opened {
            attr,
            sample_attr,
            cpu,
            leader,
            has_left_children: false,
            is_max_stack_lowered,
            clock: None,
        };
        self.opened.borrow_mut().insert(descriptor, opened);
        Ok(descriptor)
    }

    fn within_limits(&self, attr: Attr) -> Attr {
        match attr.rate() {
            Some(Rate::Frequency(hertz)) => {
                attr.with_rate(Rate::Frequency(hertz.min(self.max_frequency)))
            }
            Some(Rate::Period(nanoseconds)) if is_clock(&attr) => {
                attr.with_rate(Rate::Period(nanoseconds.max(SHORTEST_CLOCK_PERIOD_NS)))
            }
            _ => attr,
        }
    }
}

pub(super) fn is_clock(attr: &Attr) -> bool {
    attr.pmu_type() == Attr::SOFTWARE && CLOCKS.contains(&attr.config())
}

impl<S: Sampling> Kernel for Opener<'_, S> {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        // The core also opens counters only to learn why another was refused.
        let Some(cpu) = cpu else { return self.machine.open(attr, subject, cpu, leader) };
        if attr.rate().is_none() && !attr.reads_group() {
            return self.machine.open_sampled(&self.sample_attr(attr), subject, cpu, leader);
        }
        let site = Site { subject, cpu, leader };
        if self.inputs.has(attr) {
            return self.open_input(attr, site);
        }
        let descriptor = self.open_event(attr, site, identity)?;
        self.clock.set(self.clock.get().or(is_clock(attr).then_some(*attr)));
        Ok(descriptor)
    }

    /// A sampled event is not read in the form that the core expects.
    fn read(&self, _: Descriptor, _: &mut [u64]) -> Result<usize, Errno> {
        Err(Errno::EOPNOTSUPP)
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        self.machine.control(leader, control)
    }

    fn close(&self, descriptor: Descriptor) {
        let opened = self.opened.borrow_mut().remove(&descriptor);
        if let Some(clock) = opened.and_then(|it| it.clock) {
            self.close(clock);
        }
        self.machine.close(descriptor);
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.machine.read_file(path, buffer)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        self.machine.list_dir(path, visit)
    }
}
