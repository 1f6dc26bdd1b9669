//! A plan's events, open for sampling.

mod adjustment;
mod buffers;
mod event;
mod opener;
mod options;
mod tracker;

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use pmuscope_core::{Counters, Descriptor, Flag, Missing, Plan, PlannedCounter, Sampling, Target};
use pmuscope_format::counter_label;

use pmuscope_symbols::Architecture;

use crate::record::Error;
use crate::record::existing::{KernelLayout, Processes};
pub use adjustment::Adjustment;
use buffers::Buffers;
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
    tracker: Tracker<'m>,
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
        options.unwinds &=
            machine.is_local() && Architecture::from_name(machine.architecture()).is_some();
        let opener = Opener::new(machine, options);
        let tracks_data = options.largest_stack_copy(plan).is_some() && !options.unwinds;
        // The tracker is first, so that any thread which inherits the events inherits it too. Its
        // failure waits, since the events' own refusal says more.
        let tracking = Buffers::new(&opener, plan, &options).and_then(|buffers| {
            let cpus = plan.machine().online_cpus().as_slice();
            Ok((Tracker::open(&opener, target, cpus, &buffers, tracks_data)?, buffers))
        });
        let all_opened = Rc::clone(&opener.opened);
        let counters = Counters::open(opener, plan, target)?;
        let refusals = refusals(plan, &counters);
        if plan.counters().all(|counter| counters.descriptors(counter).next().is_none()) {
            return Err(Error::Refused(refusals));
        }
        let (tracker, buffers) = tracking?;
        let processes = Processes::of(machine, target);
        let left_out =
            refusals.into_iter().map(|(name, why)| (Some(name), Adjustment::LeftOut(why)));
        let mut sampler = Self {
            adjustments: left_out.chain(buffers.shrunk.map(|shrunk| (None, shrunk))).collect(),
            machine,
            processes,
            events: Vec::new(),
            kernel: None,
            counters,
            buffers,
            tracks_data,
            options,
            tracker,
        };
        sampler.add_events(plan, &all_opened.take())?;
        sampler.find_kernel();
        Ok(sampler)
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
        for (&descriptor, opened) in descriptors.iter().zip(&opened) {
            self.buffers.attach(descriptor, opened.cpu)?;
        }
        let partial = self.counters.refusal(counter).map(Adjustment::Partial);
        let adjustments = event::adjustments(counter, first).chain(partial);
        self.adjustments.extend(adjustments.map(|it| (Some(asked_name(counter)), it)));
        let ids = self.ids(&descriptors)?;
        self.events.push(Event::new(counter, first, descriptors, ids));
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
