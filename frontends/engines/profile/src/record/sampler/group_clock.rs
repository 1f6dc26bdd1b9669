//! The clock that is added to a group of a metric's events, in two cases.
//!
//! Where the events cannot take samples, as with no overflow interrupt, the clock reads them at each of
//! its own. Where groups are multiplexed, it tells for how much of each function's time its group ran:
//! a program that is in step with their turns shows each of them other code.

use std::collections::HashMap;
use std::convert::identity;

use pmuscope_core::{Attr, Descriptor, Errno, Flag, Kernel, Plan, Rate, SampleAttr, Sampling};
use pmuscope_perf_data::Planned;

use super::buffers::Purpose;
use super::opener::{Addition, Opened, Opener, Site, is_clock};
use super::{Event, Sampler};
use crate::record::Error;

/// The events that only formulas need, each with whether its PMU has several groups.
#[derive(Default)]
pub(super) struct Inputs(Vec<(Attr, bool)>);

impl Inputs {
    pub(super) fn of(plan: &Plan<'_>) -> Self {
        let inputs = plan.counters().filter(|it| {
            it.is_input() && !(it.is_uncore() || it.attr().reads_group() || is_clock(&it.attr()))
        });
        let inputs = inputs.map(|input| {
            let mut others = plan.counters().filter(|it| it.group() != input.group());
            (input.attr(), input.is_on_core() && others.any(|it| it.pmu() == input.pmu()))
        });
        Self(inputs.collect())
    }

    pub(super) fn has(&self, attr: &Attr) -> bool {
        self.is_multiplexed(attr).is_some()
    }

    /// The core changes the flags of what it opens, so those are not compared.
    fn is_multiplexed(&self, attr: &Attr) -> Option<bool> {
        let key = |it: &Attr| (it.pmu_type(), it.config(), it.rate());
        self.0.iter().find(|it| key(&it.0) == key(attr)).map(|it| it.1)
    }
}

impl<S: Sampling> Opener<'_, S> {
    /// Opens one of the [`Inputs`] to take its own samples, or else to be read.
    pub(super) fn open_input(&self, attr: &Attr, site: Site<'_>) -> Result<Descriptor, Errno> {
        let counted = attr.with_rate(Rate::Period(0));
        if let Some(leader) = site.leader {
            let leader = self.opened.borrow().get(&leader).copied();
            return match leader.filter(|it| it.attr.rate().is_none()) {
                Some(leader) => {
                    let counted = counted.with(Flag::Inherit, leader.attr.has(Flag::Inherit));
                    self.open_event(&counted, site, identity)
                }
                None => self.open_event(attr, site, identity),
            };
        }
        match self.open_event(attr, site, identity) {
            Ok(leader) if self.inputs.is_multiplexed(attr) == Some(true) => {
                // With no clock, its counts are scaled by its share of the whole run.
                let _ = self.add_clock(leader, site, identity);
                Ok(leader)
            }
            Err(errno @ (Errno::EOPNOTSUPP | Errno::EINVAL)) if attr.precise_ip() == 0 => {
                self.open_to_be_read(&counted, site).map_err(|cause| match cause {
                    Errno::EMFILE | Errno::ENFILE | Errno::ESRCH => cause,
                    _ => errno,
                })
            }
            opened => opened,
        }
    }

    /// Opens the leader of a group with a clock that reads it. It follows children if the kernel can.
    fn open_to_be_read(&self, attr: &Attr, site: Site<'_>) -> Result<Descriptor, Errno> {
        let open = |attr: &Attr| {
            let leader = self.open_event(attr, site, identity)?;
            let clock = self.add_clock(leader, site, SampleAttr::reading_group);
            clock.inspect_err(|_| self.close(leader)).map(|()| leader)
        };
        match open(attr) {
            Err(Errno::EINVAL) if attr.has(Flag::Inherit) => {
                let leader = open(&attr.with(Flag::Inherit, false))?;
                self.note_left_children(leader);
                Ok(leader)
            }
            opened => opened,
        }
    }

    /// Adds a copy of the recording's first clock, so that their samples can be compared.
    fn add_clock(&self, leader: Descriptor, site: Site<'_>, add: Addition) -> Result<(), Errno> {
        let first = self.clock.get().filter(|it| !it.reads_group()).ok_or(Errno::EOPNOTSUPP)?;
        let is_inherited = self.opened.borrow()[&leader].attr.has(Flag::Inherit);
        let attr = [Flag::Disabled, Flag::EnableOnExec, Flag::Pinned, Flag::Exclusive]
            .into_iter()
            .fold(first.with(Flag::Inherit, is_inherited), |attr, flag| attr.with(flag, false));
        let clock = self.open_event(&attr, Site { leader: Some(leader), ..site }, add)?;
        self.opened.borrow_mut().entry(leader).and_modify(|it| it.clock = Some(clock));
        Ok(())
    }
}

impl<S: Sampling> Sampler<'_, S> {
    /// Makes each group's clock an event of the recording, just after its leader.
    pub(super) fn add_group_clocks(
        &mut self,
        opened: &HashMap<Descriptor, Opened>,
    ) -> Result<(), Error> {
        let mut position = None;
        for mut event in std::mem::take(&mut self.events) {
            let descriptors: Vec<_> =
                event.descriptors.iter().filter_map(|it| opened.get(it)?.clock).collect();
            if !event.is_member {
                position = (!descriptors.is_empty()).then_some(self.events.len() + 1);
            }
            event.planned = event.planned.map(|it| Planned { clock: position, ..it });
            let planned = event.planned;
            self.events.push(event);
            let Some(Opened { attr, sample_attr, .. }) = descriptors.first().map(|it| opened[it])
            else {
                continue;
            };
            let cpus: Vec<_> = descriptors.iter().map(|it| opened[it].cpu).collect();
            for (&clock, &cpu) in descriptors.iter().zip(&cpus) {
                self.buffers.attach(clock, cpu, Purpose::Samples)?;
            }
            let (name, ids) =
                (format!("cpu-clock/group={}/", self.events.len() - 1), self.ids(&descriptors)?);
            let is_member = true;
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
        Ok(())
    }
}
