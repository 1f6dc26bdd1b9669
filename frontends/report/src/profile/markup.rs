//! The text of a page or a flame graph: names that stay text, numbers, and facts about a view.

use std::fmt::Display;

use pmuscope_format::{duration, grouped, plain, precise};
use pmuscope_profile::View;

use super::period;

/// Text with its control characters spelt out, and also the two others that XML forbids.
pub(super) fn legible(text: impl Display) -> String {
    plain(text).to_string().replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}

/// Text escaped for an element or a quoted attribute, in HTML or XML.
pub(crate) fn escaped(text: impl Display) -> String {
    html_escape::encode_quoted_attribute(&legible(text)).into_owned()
}

/// A weight of a view's event: a time with its unit, or a number with commas between the thousands.
pub(super) fn quantity(view: &View<'_>, weight: f64) -> String {
    if view.event().is_time() {
        return duration(weight).to_string();
    }
    let digits = period(weight).to_string();
    if digits.len() > 24 { format!("{weight:.3e}") } else { grouped(digits).to_string() }
}

/// A threshold, to three digits at most.
pub(super) fn percentage(percent: f64) -> String {
    let digits = precise(percent, 1).to_string();
    format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
}

/// How much was sampled, and how much of that the filters leave.
pub(super) fn facts(view: &View<'_>) -> Vec<String> {
    let (event, mut facts) = (view.event(), Vec::new());
    facts.extend(event.samples().map(|samples| format!("{} samples", grouped(samples))));
    facts.extend(event.period().map(|total| match event.name() {
        _ if event.includes_off_cpu() => format!("{} on and off the CPU", quantity(view, total)),
        Some(name) => format!("{} {name}", quantity(view, total)),
        None => format!("total {}", quantity(view, total)),
    }));
    let span = view.profile().duration();
    facts.extend(span.map(|span| format!("over {}", duration(span.as_nanos() as f64))));
    let broken = event.broken_stacks().map(|broken| 100.0 * broken.share());
    facts.extend(broken.map(|percent| format!("{percent:.1}% broken stacks")));
    let lost = view.profile().lost_samples().filter(|&lost| lost > 0);
    facts.extend(lost.map(|lost| format!("{} lost", grouped(lost))));
    if view.is_filtered() {
        let left = view.whole().amount().period().zip(event.period());
        let left = left.filter(|&(_, total)| total > 0.0).map(|(left, total)| 100.0 * left / total);
        facts.extend(left.map(|left| format!("the filters leave {}", percentage(left))));
    }
    if let Some(total) = view.total().filter(|&total| Some(total) != event.period()) {
        facts.push(format!("percentages are of {}", quantity(view, total)));
    }
    facts
}

/// The warning that a view's stacks are broken, if enough of them are.
pub(super) fn stack_warning(view: &View<'_>) -> Option<String> {
    let broken = view.event().broken_stacks().filter(|it| it.remedy().is_some())?;
    Some(format!("Warning: {broken}."))
}
