//! From `record`'s flags to open events.

use pmuscope_core::{Missing, Target};
use pmuscope_host::{Failure, Host, Message, add_event_lists, grouped, plan_once};
use pmuscope_profile::record::{Adjustment, Error, Sampler};

use super::args::RecordArgs;
use crate::args::CatalogArgs;

/// With as little skid as the PMU has.
const USUAL_EVENT: &str = "cycles:P";

/// Opens the events, and says how they differ from what was asked for.
pub(super) fn open(
    args: &RecordArgs,
    target: Target<'_>,
    failed: &impl Fn(Error) -> Failure,
) -> Result<Sampler, Failure> {
    let (host, cgroups) =
        (Host::without_user_metrics(CatalogArgs::default().options())?, args.target.cgroups());
    let open = |lists: &[String]| {
        let plan = plan_once(&host, args.target.scope(false), |planner| {
            planner.set_sampling(args.rate());
            add_event_lists(planner, &host, lists, &cgroups, args.cgroup_reach.lists)
        })?;
        Ok::<_, Failure>(Sampler::open(&plan, target, args.options()))
    };
    let usual = [USUAL_EVENT.to_owned()];
    let lists = if args.events.is_empty() { &usual } else { &args.events[..] };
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
    let sampler = opened.map_err(failed)?;
    let adjustments = sampler.adjustments().map(|(event, it)| (event.unwrap_or_default(), it));
    notes.extend(grouped(adjustments).into_iter().map(|(it, events)| note(it, &events)));
    notes.iter().filter(|_| !args.quiet).for_each(Message::print);
    Ok(sampler)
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
        Adjustment::LeftOut(reason) | Adjustment::Partial(reason) => {
            reason.remedy().iter().fold(message, |it, fix| it.hint(format_args!("to fix: {fix}")))
        }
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
