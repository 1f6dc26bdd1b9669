//! A kernel for the core to open a sampled plan on.
//!
//! The core decides what is opened where, and makes do when the kernel refuses, just as it does for
//! counting. This adds what sampling needs to each event, and remembers what was finally opened.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use pmuscope_core::internal::Files;
use pmuscope_core::{
    Attr, Control, Descriptor, Errno, Flag, Kernel, Rate, SampleAttr, Sampling, Subject,
};

use super::Options;

/// `cpu-clock` and `task-clock`.
const CLOCKS: [u64; 2] = [0, 1];

/// The kernel samples a clock no more often than this, whatever period it is said to have.
const SHORTEST_CLOCK_PERIOD_NS: u64 = 10_000;

/// The software event that counts nothing, on the side that needs no privilege.
pub(super) const DUMMY: Attr =
    Attr::new(Attr::SOFTWARE, 9).with(Flag::ExcludeKernel, true).with(Flag::ExcludeHv, true);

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
}

/// A machine that opens a plan's events for sampling.
pub(super) struct Opener<'m, S> {
    pub(super) machine: &'m S,
    options: Options,
    max_frequency: u64,
    max_stack: u16,
    counts_losses: bool,
    pub(super) opened: Rc<RefCell<HashMap<Descriptor, Opened>>>,
}

impl<'m, S: Sampling> Opener<'m, S> {
    pub(super) fn new(machine: &'m S, options: Options) -> Self {
        let probe = SampleAttr::new(&DUMMY).counting_losses();
        // An old kernel finds the format invalid before it looks at the rest.
        let probed = machine
            .open_sampled(&probe, Subject::Thread(0), 0, None)
            .map(|event| machine.close(event));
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
            counts_losses: probed != Err(Errno::EINVAL),
            opened: Rc::default(),
        }
    }

    pub(super) fn sample_attr(&self, attr: &Attr) -> SampleAttr {
        let plain = SampleAttr::new(attr);
        if self.counts_losses { plain.counting_losses() } else { plain }
    }

    fn within_limits(&self, attr: Attr) -> Attr {
        let is_clock = attr.pmu_type() == Attr::SOFTWARE && CLOCKS.contains(&attr.config());
        match attr.rate() {
            Some(Rate::Frequency(hertz)) => {
                attr.with_rate(Rate::Frequency(hertz.min(self.max_frequency)))
            }
            Some(Rate::Period(nanoseconds)) if is_clock => {
                attr.with_rate(Rate::Period(nanoseconds.max(SHORTEST_CLOCK_PERIOD_NS)))
            }
            _ => attr,
        }
    }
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
        let Some(cpu) = cpu.filter(|_| attr.rate().is_some() || attr.reads_group()) else {
            return self.machine.open(attr, subject, cpu, leader);
        };
        let would_inherit =
            attr.has(Flag::Inherit) && attr.inherits().unwrap_or(self.options.follows_children);
        // Before 6.12 the kernel refuses both at once, and older readers still get the sums wrong.
        let has_left_children = would_inherit && attr.reads_group();
        let attr =
            self.within_limits(*attr).with(Flag::Inherit, would_inherit && !has_left_children);
        let (stacks, max_stack) = self.options.stacks_of(&attr);
        let is_max_stack_lowered = max_stack > Some(self.max_stack);
        let attr = attr.with_max_stack(max_stack.unwrap_or(0).min(self.max_stack));
        let sample_attr = self.sample_attr(&attr).with_stacks(stacks, self.machine.architecture());
        let descriptor = self.machine.open_sampled(&sample_attr, subject, cpu, leader)?;
        let opened =
            Opened { attr, sample_attr, cpu, leader, has_left_children, is_max_stack_lowered };
        self.opened.borrow_mut().insert(descriptor, opened);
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
        self.opened.borrow_mut().remove(&descriptor);
        self.machine.close(descriptor);
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.machine.read_file(path, buffer)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        self.machine.list_dir(path, visit)
    }
}
