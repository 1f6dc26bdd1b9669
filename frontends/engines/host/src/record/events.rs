//! Opening the events to sample, with a clock in place of cycles where the PMU cannot.

use pmuscope_core::{Missing, Planner, Sampling, Scope, Target};
use pmuscope_profile::record::{Adjustment, Error, Sampler};

use super::RecordRequest;
use crate::caveat::grouped;
use crate::failure::Failure;
use crate::host::Host;
use crate::message::Message;
use crate::planning::{add_event_lists, add_metric_lists, plan_once};
use crate::topdown::{NodeOptions, Selection};

/// The default event: cycles, with as little skid as the PMU has.
const USUAL_EVENT: &str = "cycles:P";
/// The default beside waits: a time too, and seldom enough to be unwound on every CPU.
const USUAL_CLOCK: &str = "cpu-clock/freq=1000,name=cpu-clock/";

/// The clock that weighs the entries of a recording with metrics, and times its other events.
const CLOCK: &str = "cpu-clock";

/// The metrics that a recording is to give for each function. By default there are none.
#[derive(Clone, Copy, Debug, Default)]
pub struct MetricRequest<'r> {
    /// Lists of the names of metrics and metric groups.
    pub lists: &'r [String],
    /// The deepest level of the top-down tree, if that is wanted.
    pub topdown: Option<u8>,
}

impl MetricRequest<'_> {
    /// Whether it asks for none.
    pub fn is_empty(self) -> bool {
        self.lists.is_empty() && self.topdown.is_none()
    }

    pub(crate) fn add_to(self, planner: &mut Planner<'_>, host: &Host) -> Result<(), Failure> {
        planner.set_thresholds(false);
        match self.topdown {
            Some(level) => {
                let options = NodeOptions { level: Some(level), ..NodeOptions::default() };
                Selection::new(options, level, false).add_to(planner, host, self.lists)
            }
            None => add_metric_lists(planner, host, self.lists),
        }
    }
}

/// Opens the events. The notes say how they differ from what was asked for.
pub(super) fn open<'m, S: Sampling>(
    request: &RecordRequest<'_>,
    host: &Host,
    machine: &'m S,
    target: Target<'_>,
) -> Result<(Sampler<'m, S>, Vec<Message>), Failure> {
    let wait_events = request.options.wait_events();
    // A thread that goes to another CPU or cgroup would seem to wait.
    if wait_events.is_some()
        && (matches!(request.scope, Scope::Cpus(_)) || request.cgroups.len() > 1)
    {
        return Err(Failure::usage(
            "--off-cpu follows whole threads, so it takes no -C and only one cgroup",
        ));
    }
    let has_metrics = !request.metrics.is_empty();
    let open = |lists: &[String]| {
        let plan = plan_once(host, request.scope, |planner| {
            if has_metrics {
                planner.set_sampling_for_metrics(request.rate);
            } else {
                planner.set_sampling(request.rate);
            }
            add_event_lists(planner, host, lists, request.cgroups, request.lists_in_cgroup)?;
            if has_metrics {
                if !lists.iter().any(|list| has_own_clock(list)) {
                    planner.add_events(CLOCK)?;
                }
                request.metrics.add_to(planner, host)?;
            }
            Ok(wait_events.iter().try_for_each(|list| planner.add_events(list))?)
        })?;
        let opened =
            Sampler::open(machine, &plan, target, request.options.with_metrics(has_metrics));
        Ok::<_, Failure>(opened.and_then(|mut sampler| {
            sampler.set_search(host.running_machine().search(request.symfs));
            if has_metrics {
                sampler.keep_plan(plan)?;
            }
            Ok(sampler)
        }))
    };
    let usual = match (&wait_events, request.rate) {
        _ if has_metrics => [CLOCK.to_owned()],
        (None, _) => [USUAL_EVENT.to_owned()],
        (Some(_), None) => [USUAL_CLOCK.to_owned()],
        (Some(_), Some(_)) => [CLOCK.to_owned()],
    };
    let lists = if request.event_lists.is_empty() { &usual } else { request.event_lists };
    let mut opened = open(lists)?;
    let mut notes = Vec::new();
    if let (Err(error), Some(modifiers)) = (&opened, modifiers_of_cycles(lists)) {
        // If only the precision was refused, the user is told so, and can sample plain cycles.
        let reason = if modifiers.contains('p') {
            let plain = open(&[with_modes("cycles", modifiers)])?;
            plain.err().as_ref().and_then(why_cycles_cannot_be_sampled)
        } else {
            why_cycles_cannot_be_sampled(error)
        };
        if let Some(reason) = reason {
            let clock = with_modes("cpu-clock", modifiers);
            notes.push(Message::new(format_args!("sampling {clock} in place of cycles: {reason}")));
            opened = open(&[clock])?;
        }
    }
    let sampler = opened.map_err(|error| request.failure(error))?;
    let adjustments = sampler.adjustments().map(|(event, it)| (event.unwrap_or_default(), it));
    notes.extend(grouped(adjustments).into_iter().map(|(it, events)| note(it, &events)));
    Ok((sampler, notes))
}

/// Whether a list of events has a clock that is in no group.
fn has_own_clock(list: &str) -> bool {
    let mut outside = list.split('{').map(|part| part.rsplit('}').next().unwrap_or_default());
    outside.any(|part| {
        part.split([',', ':', '/']).any(|it| [CLOCK, "task-clock"].contains(&it.trim()))
    })
}

/// The modifiers of `cycles`, if that is the only event.
fn modifiers_of_cycles(lists: &[String]) -> Option<&str> {
    let [list] = lists else { return None };
    let (name, modifiers) = list.trim().split_once(':').unwrap_or((list.trim(), ""));
    let is_cycles = ["cycles", "cpu-cycles"].iter().any(|it| name.eq_ignore_ascii_case(it));
    (is_cycles && modifiers.chars().all(char::is_alphabetic)).then_some(modifiers)
}

/// `event` in the modes that `modifiers` choose.
fn with_modes(event: &str, modifiers: &str) -> String {
    let modes: String = modifiers.matches(['u', 'k']).collect();
    if modes.is_empty() { event.into() } else { format!("{event}:{modes}") }
}

/// The cause, if it lies in the PMU, so that a clock can stand in.
fn why_cycles_cannot_be_sampled(error: &Error) -> Option<Missing> {
    let Error::Refused(refused) = error else { return None };
    refused.iter().map(|&(_, reason)| reason).find(|reason| {
        matches!(
            reason,
            Missing::NoPmu { .. }
                | Missing::NoPmuInDeviceTree
                | Missing::NoOverflowInterrupt { .. }
                | Missing::NotImplemented
                | Missing::Unsupported
        )
    })
}

fn note(adjustment: Adjustment, events: &str) -> Message {
    let message = Message::new(adjustment);
    let message = if events.is_empty() { message } else { message.at(events) };
    match adjustment {
        Adjustment::LeftOut(reason) | Adjustment::Partial(reason) => match reason.remedy() {
            Some(fix) => message.hint(format_args!("to fix: {fix}")),
            None => message,
        },
        _ => message,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_stands_in_whenever_the_pmu_is_the_cause() {
        // The first type of core is not among the CPUs of `-C`.
        let cause = |reason| {
            let refused = [Missing::NotOnTheseCpus, reason].map(|it| ("cycles".to_owned(), it));
            why_cycles_cannot_be_sampled(&Error::Refused(refused.into()))
        };
        for reason in [
            Missing::NoPmu { virtualized: true },
            Missing::NoPmuInDeviceTree,
            Missing::NoOverflowInterrupt { lacks_sscofpmf: false },
            Missing::Unsupported,
        ] {
            assert_eq!(cause(reason), Some(reason));
        }
        assert_eq!(cause(Missing::Paranoid { level: 3, allowed_at: 2 }), None);
    }
}
