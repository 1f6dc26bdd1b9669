//! A plan's events, open for sampling.

mod adjustment;
mod buffers;
mod event;
mod group_clock;
mod metrics;
mod opener;
mod options;
mod tracker;

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::rc::Rc;

use pmuscope_core::internal::{Files, cgroup_in, perf_event_hierarchy};
use pmuscope_core::{Counters, Descriptor, Flag, Missing, Plan, PlannedCounter, Sampling, Target};
use pmuscope_format::counter_label;
use pmuscope_perf_data::layout::off_cpu;
use pmuscope_symbols::{Architecture, Search};

use crate::record::Error;
use crate::record::existing::{KernelLayout, Processes};
pub use adjustment::Adjustment;
use buffers::{Buffers, Purpose};
pub(crate) use event::Event;
use opener::{Opened, Opener};
pub use options::Options;
use tracker::Tracker;

/// The open events of a plan that was made with
/// [`set_sampling`](pmuscope_core::Planner::set_sampling), and their buffers. They begin stopped.
pub struct Sampler<'m, S: Sampling> {
    pub(crate) machine: &'m S,
    counters: Counters<'m, Opener<'m, S>>,
    /// Each group's leader comes just before its members.
    pub(crate) events: Vec<Event>,
    pub(crate) buffers: Buffers<'m, S>,
    /// Whether mappings of data are recorded. perf's unwinder reads its rules through them.
    pub(crate) tracks_data: bool,
    pub(crate) options: Options,
    pub(crate) processes: Processes<'m>,
    pub(crate) kernel: Option<KernelLayout>,
    /// If waits are recorded: the threads that were there at the start, each after its process.
    pub(crate) threads: Vec<[u32; 2]>,
    /// Where the machine's programs are found.
    pub(crate) search: Search,
    /// The machine and the plan, if the recording is to hold them.
    plan: Option<String>,
    tracker: Tracker<'m>,
    wakers: Option<Tracker<'m>>,
    adjustments: Vec<(Option<String>, Adjustment)>,
}

impl<'m, S: Sampling> Sampler<'m, S> {
    /// Opens what it can of `plan` on `machine`, and fails with [`Error::Refused`] if that is nothing.
    pub fn open(
        machine: &'m S,
        plan: &Plan<'_>,
        target: Target<'_>,
        mut options: Options,
    ) -> Result<Self, Error> {
        options.can_unwind =
            has_programs(machine) && Architecture::from_name(machine.architecture()).is_some();
        options.unwinds &= options.can_unwind;
        let opener = Opener::new(machine, plan, options);
        let tracks_data = options.largest_stack_copy(plan).is_some() && !options.unwinds;
        // The tracker is first, so that any thread which inherits the events inherits it too. Its
        // failure waits, since the events' own refusal says more.
        let tracking = Buffers::new(&opener, plan, &options).and_then(|buffers| {
            let wakers = options.has_waits.then(|| Tracker::of_wakers(&opener, &buffers)).flatten();
            Ok((Tracker::of_tasks(&opener, target, &buffers, tracks_data)?, wakers, buffers))
        });
        let all_opened = Rc::clone(&opener.opened);
        let counters = Counters::open(opener, plan, target)?;
        let (for_waits, refusals): (Vec<_>, Vec<_>) =
            refusals(plan, &counters).into_iter().partition(|(name, _)| is_for_waits(name));
        let mut asked_for = plan.counters().filter(|&counter| !is_for_waits(&asked_name(counter)));
        if asked_for.all(|counter| counters.descriptors(counter).next().is_none()) {
            return Err(Error::Refused(refusals));
        }
        if let Some((_, why)) = for_waits.iter().find(|(name, _)| name == off_cpu::SWITCHES) {
            return Err(Error::Refused(vec![("context switches".into(), *why)]));
        }
        let (tracker, wakers, buffers) = tracking?;
        let processes = Processes::of(machine, target);
        let left_out =
            refusals.into_iter().map(|(name, why)| (Some(name), Adjustment::LeftOut(why)));
        let lack = match (for_waits.is_empty(), &wakers) {
            (false, _) => Some(Adjustment::OnlyLongWaitsPlaced),
            (true, None) if options.has_waits => Some(Adjustment::WakersUnknown),
            _ => None,
        };
        let general = buffers.shrunk.into_iter().chain(lack).map(|it| (None, it));
        let mut sampler = Self {
            adjustments: left_out.chain(general).collect(),
            threads: if options.has_waits {
                sampled_threads(machine, plan, target, &processes)
            } else {
                Vec::new()
            },
            wakers,
            machine,
            processes,
            events: Vec::new(),
            kernel: None,
            search: Search::new(),
            plan: None,
            counters,
            buffers,
            tracks_data,
            options,
            tracker,
        };
        sampler.add_events(plan, &all_opened.borrow())?;
        sampler.find_kernel();
        Ok(sampler)
    }

    /// Says where the programs of a machine that is not the local one are found.
    pub fn set_search(&mut self, search: Search) {
        self.search = search;
    }

    /// What was changed to make it work, each with the event that it is about, if it is about one.
    pub fn adjustments(&self) -> impl Iterator<Item = (Option<&str>, Adjustment)> {
        self.adjustments.iter().map(|(event, adjustment)| (event.as_deref(), *adjustment))
    }

    pub(crate) fn start(&mut self) -> Result<(), Error> {
        Ok(self.counters.start()?)
    }

    pub(crate) fn stop(&mut self) -> Result<(), Error> {
        Ok(self.counters.stop()?)
    }

    /// How many records of forks, names and mappings were lost, if the kernel counts that.
    pub(crate) fn tracking_losses(&self) -> Option<u64> {
        self.tracker.losses()
    }

    fn add_events(
        &mut self,
        plan: &Plan<'_>,
        opened: &HashMap<Descriptor, Opened>,
    ) -> Result<(), Error> {
        let counters: Vec<_> = plan.counters().collect();
        for group in counters.chunk_by(|a, b| a.group() == b.group()) {
            let first = self.events.len();
            for &counter in group {
                self.add_event(counter, opened)?;
            }
            // Those that a weak group has lost go after those that it has kept.
            if let Some(rest) = self.events.get_mut(first + 1..) {
                rest.sort_by_key(|event| !event.is_member);
                let apart = rest.iter().filter(|event| !event.is_member);
                self.adjustments
                    .extend(apart.map(|it| (Some(it.name.clone()), Adjustment::LeftGroup)));
            }
        }
        self.add_group_clocks(opened)?;
        if let Some(Tracker { attr, sample_attr, descriptors, .. }) = &self.wakers {
            let (ids, descriptors) = (self.ids(descriptors)?, descriptors.clone());
            let (name, attr, sample_attr) = (off_cpu::WAKERS.into(), *attr, *sample_attr);
            let (is_member, cpus, planned) = (false, Vec::new(), None);
            self.events.push(Event {
                name,
                attr,
                sample_attr,
                ids,
                is_member,
                descriptors,
                cpus,
                planned,
            });
        }
        // In the file, the tracker's records are the first event's, which spares readers an event
        // that has no samples. All events end such records in the same way.
        let tracker_ids = self.ids(&self.tracker.descriptors)?;
        if let Some(first) = self.events.first_mut() {
            first.ids.extend(tracker_ids);
            first.sample_attr = first.sample_attr.tracking(self.tracks_data);
        }
        Ok(())
    }

    fn add_event(
        &mut self,
        counter: PlannedCounter<'_>,
        opened: &HashMap<Descriptor, Opened>,
    ) -> Result<(), Error> {
        let descriptors: Vec<_> = self.counters.descriptors(counter).collect();
        let opened: Vec<_> = descriptors.iter().filter_map(|it| opened.get(it)).collect();
        let Some(first) = opened.first() else { return Ok(()) };
        let name = asked_name(counter);
        let purpose = if name == off_cpu::SWITCHES { Purpose::Switches } else { Purpose::Samples };
        for (&descriptor, opened) in descriptors.iter().zip(&opened) {
            self.buffers.attach(descriptor, opened.cpu, purpose)?;
        }
        let mut event = Event::new(counter, &opened, descriptors.clone(), self.ids(&descriptors)?);
        if name == off_cpu::SWITCHES && self.options.copies_waiting_stacks() {
            event.sample_attr = event.sample_attr.of_blocked_threads(self.machine.architecture());
        }
        if is_for_waits(&name) {
            event.name = name;
        } else {
            let partial = self.counters.refusal(counter).map(Adjustment::Partial);
            let adjustments = event::adjustments(counter, first).chain(partial);
            self.adjustments.extend(adjustments.map(|it| (Some(name.clone()), it)));
        }
        self.events.push(event);
        Ok(())
    }

    fn ids(&self, descriptors: &[Descriptor]) -> Result<Vec<u64>, Error> {
        let ids = descriptors.iter().map(|&descriptor| self.machine.event_id(descriptor));
        ids.collect::<Result<_, _>>().map_err(Error::while_trying_to("learn an event's id"))
    }

    fn find_kernel(&mut self) {
        if self.events.iter().any(|event| !event.attr.has(Flag::ExcludeKernel)) {
            self.kernel = KernelLayout::read(self.machine);
            self.adjustments
                .extend(self.kernel.is_none().then_some((None, Adjustment::KernelHidden)));
        }
    }
}

impl<S: Sampling> fmt::Debug for Sampler<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler").field("events", &self.events).finish_non_exhaustive()
    }
}

/// Whether real programs run on the machine, whose files and memory can be read.
pub(crate) fn has_programs(machine: &impl Sampling) -> bool {
    machine.is_local() || machine.link().is_some()
}

pub(crate) fn is_for_waits(event: &str) -> bool {
    [off_cpu::SWITCHES, off_cpu::STACKS, off_cpu::WAKERS].contains(&event)
}

/// The threads of `processes` that the plan's events are open on.
fn sampled_threads(
    machine: &impl Sampling,
    plan: &Plan<'_>,
    target: Target<'_>,
    processes: &Processes<'_>,
) -> Vec<[u32; 2]> {
    let cgroup = plan.counters().last().and_then(PlannedCounter::cgroup).map(|name| {
        // It may be named from the hierarchy's root, or by its folder.
        let mounts = Files(machine).bytes("/proc/mounts").unwrap_or_default();
        let mounts = String::from_utf8_lossy(&mounts);
        let within =
            perf_event_hierarchy(&mounts).and_then(|it| Path::new(name).strip_prefix(it).ok());
        Path::new("/").join(within.unwrap_or(Path::new(name)))
    });
    let is_sampled = |&[pid, tid]: &[u32; 2]| match (target, &cgroup) {
        (Target::Threads(tids), _) => tids.contains(&tid),
        (_, Some(cgroup)) => {
            let own =
                Files(machine).text(&format!("/proc/{pid}/task/{tid}/cgroup")).unwrap_or_default();
            cgroup_in(&own, "perf_event").is_some_and(|own| Path::new(own).starts_with(cgroup))
        }
        _ => true,
    };
    processes.threads().filter(is_sampled).collect()
}

/// The events that are open nowhere.
fn refusals(
    plan: &Plan<'_>,
    counters: &Counters<'_, impl pmuscope_core::Kernel>,
) -> Vec<(String, Missing)> {
    let closed = plan.counters().filter(|&counter| counters.descriptors(counter).next().is_none());
    let refused = closed.filter_map(|it| Some((asked_name(it), counters.refusal(it)?)));
    plan.unavailable().map(|(name, reason)| (name.to_owned(), reason)).chain(refused).collect()
}

fn asked_name(counter: PlannedCounter<'_>) -> String {
    counter_label(counter, false).to_string()
}
