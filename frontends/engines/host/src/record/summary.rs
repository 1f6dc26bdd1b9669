//! What is said when a recording is over.

use indicatif::HumanBytes;
use pmuscope_format::counted;
use pmuscope_profile::record::Summary;

use crate::message::{Message, listed};
use crate::output::Destination;

/// Notes on what was written, and on throttling.
pub(super) fn notes(summary: &Summary, destination: Destination<'_>) -> Vec<Message> {
    let mut notes = Vec::new();
    if summary.throttlings() > 0 {
        let times = counted(summary.throttlings(), "time");
        notes.push(
            Message::new(format_args!(
                "the kernel paused sampling {times}, as it took too much time"
            ))
            .hint("sample less often, with a lower -F or a higher -c"),
        );
    }
    let events =
        summary.events().map(|(name, samples)| format!("{} of {name}", counted(samples, "sample")));
    let events = events.chain(summary.switches().map(|it| counted(it, "wait").to_string()));
    let (events, size) = (listed(&events.collect::<Vec<_>>()), HumanBytes(summary.bytes()));
    notes.push(Message::new(format_args!("wrote {events} to {destination} ({size})")));
    notes
}

/// A warning, if long waits lack their stacks.
pub(super) fn unread_stacks(summary: &Summary) -> Option<Message> {
    let refusal = summary.stack_refusal()?;
    let remedy = match refusal {
        pmuscope_core::Errno::EMFILE => "raise the limit with `ulimit -n`",
        _ => {
            "that needs the right to debug them: give the command itself, or see kernel.yama.ptrace_scope"
        }
    };
    let cause = format!("cannot read the stacks of some blocked threads: {refusal}");
    Some(Message::new(cause).hint(remedy))
}

/// A warning, if samples or other records were lost.
pub(super) fn losses(summary: &Summary, has_link: bool) -> Option<Message> {
    let (samples, others) = (summary.lost_samples(), summary.lost_other_records());
    if samples == 0 && others == 0 {
        return None;
    }
    let kept = summary.samples() + summary.switches().unwrap_or(0);
    let percent = 100.0 * samples as f64 / (samples + kept).max(1) as f64;
    let lost = format!("lost {} ({percent:.1}%)", counted(samples, "sample"));
    if !summary.were_buffers_crowded() && !has_link {
        return Some(Message::new(format_args!("{lost}: the kernel could not keep up the rate")));
    }
    let cause =
        if has_link { "they came faster than the link took them" } else { "a buffer was full" };
    let mut message = Message::new(format_args!("{lost}: {cause}"));
    if others > 0 {
        message = message.hint(format_args!(
            "also {} of tasks and mappings, so some samples may have no name",
            counted(others, "record")
        ));
    }
    Some(message.hint("sample less often, or enlarge the buffers with -m"))
}
