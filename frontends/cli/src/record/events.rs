//! From `record`'s flags to open events.

use pmuscope_core::{Missing, Target};
use pmuscope_record::{Adjustment, Error, Sampler};

use crate::args::{CatalogArgs, RecordArgs};
use crate::doubt::grouped;
use crate::failure::Failure;
use crate::host::Host;
use crate::message::Message;
use crate::mistake::explain;
use crate::request::{limit_to_cgroups, plan_once};

/// With as little skid as the PMU has.
const USUAL_EVENT: &str = "cycles:P";

/// Opens the events, and says how they differ from what was asked for.
pub(super) fn open(
    args: &RecordArgs,
    target: Target<'_>,
    failed: &impl Fn(Error) -> Failure,
) -> Result<Sampler, Failure> {
    let (host, cgroups) =
        (Host::without_own_metrics(&CatalogArgs::default())?, args.target.cgroups());
    let open = |lists: &[String]| {
        let plan = plan_once(&host, args.target.scope(false), |planner| {
            planner.set_sampling(args.rate());
            limit_to_cgroups(planner, &host, &cgroups)?;
            let mut add = |list| planner.add_events(list).map_err(|it| explain(it, list, &host));
            lists.iter().map(String::as_str).try_for_each(&mut add)
        })?;
        Ok::<_, Failure>(Sampler::open(&plan, target, args.options()))
    };
    let usual = [USUAL_EVENT.to_owned()];
    let lists = if args.events.is_empty() { &usual } else { &args.events[..] };
    let mut opened = open(lists)?;
    let mut notes = Vec::new();
    if let Some((clock, reason)) = opened.as_ref().err().and_then(|error| stand_in(lists, error)) {
        notes.push(Message::new(format_args!("sampling {clock} in place of cycles: {reason}")));
        opened = open(&[clock])?;
    }
    let sampler = opened.map_err(failed)?;
    let adjustments = sampler.adjustments().map(|(event, it)| (event.unwrap_or_default(), it));
    notes.extend(grouped(adjustments).into_iter().map(|(it, events)| note(it, &events)));
    notes.iter().filter(|_| !args.quiet).for_each(Message::print);
    Ok(sampler)
}

/// The clock that can stand in for `cycles` on a machine that cannot sample them, and why it must.
fn stand_in(lists: &[String], error: &Error) -> Option<(String, Missing)> {
    let ([list], Error::Refused(refused)) = (lists, error) else { return None };
    let (name, modifiers) = list.trim().split_once(':').unwrap_or((list.trim(), ""));
    let is_cycles = ["cycles", "cpu-cycles"].iter().any(|it| name.eq_ignore_ascii_case(it));
    let reason = refused.first()?.1;
    // If only the precision was refused, plain cycles would be the better answer.
    let cannot_sample = matches!(reason, Missing::NoPmu { .. })
        || reason == Missing::Unsupported && !modifiers.contains('p');
    let is_alone = modifiers.chars().all(char::is_alphabetic);
    let modes: String = modifiers.matches(['u', 'k']).collect();
    let clock = if modes.is_empty() { "cpu-clock".into() } else { format!("cpu-clock:{modes}") };
    (is_cycles && is_alone && cannot_sample).then_some((clock, reason))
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
