//! What `list` prints.

use std::fmt::{self, Write};

use pmuscope_host::list::{Entries, Users};
use pmuscope_host::{Access, Description};

use crate::{Detail, JsonLines, Listing, Words};

/// Writes a row for each entry. `access` finds those that this user cannot count.
pub fn write_jsonl(
    out: &mut dyn Write,
    entries: &Entries<'_>,
    access: &mut Access<'_>,
) -> fmt::Result {
    for &event in &entries.events {
        let description = entries.glossary.of_event(event);
        JsonLines.write_event(out, event, whole(&description), access.of_event(event))?;
    }
    for name in &entries.tracepoints {
        JsonLines.write_tracepoint(out, name, access.of_tracepoint(name))?;
    }
    for &metric in &entries.metrics {
        let description = entries.glossary.of_metric(metric);
        JsonLines.write_metric(out, metric, whole(&description), access.of_metric(metric))?;
    }
    entries.groups.values().try_for_each(|it| JsonLines.write_group(out, it.name, &it.metrics))
}

/// Writes the entries under their titles. `access` finds those that this user cannot count.
pub fn write_text(
    out: &mut dyn Write,
    entries: &Entries<'_>,
    detail: Detail,
    access: &mut Access<'_>,
) -> fmt::Result {
    let (mut listing, is_described) = (Listing::new(detail), detail != Detail::Names);
    let words = if detail == Detail::Full || entries.are_chosen { whole } else { brief };
    let users = if detail == Detail::Full { entries.users() } else { Users::default() };
    for events in entries.events.chunk_by(|a, b| a.pmu() == b.pmu()) {
        listing.write_title(out, format_args!("Events of {}", events[0].pmu()))?;
        for &event in events {
            let description = is_described.then(|| entries.glossary.of_event(event));
            let listing = listing.refused(access.of_event(event));
            listing.write_event(
                out,
                event,
                description.as_ref().map(words).unwrap_or_default(),
                &users.of(event),
            )?;
        }
    }
    if !entries.tracepoints.is_empty() {
        listing.write_title(out, "Tracepoints")?;
        for name in &entries.tracepoints {
            listing.refused(access.of_tracepoint(name)).write_entry(out, name, "")?;
        }
    }
    for metrics in entries.metrics.chunk_by(|a, b| a.pmu() == b.pmu()) {
        match metrics[0].pmu() {
            Some(pmu) => listing.write_title(out, format_args!("Metrics of {pmu}"))?,
            None => listing.write_title(out, "Metrics")?,
        }
        for &metric in metrics {
            let description = is_described.then(|| entries.glossary.of_metric(metric));
            listing.refused(access.of_metric(metric)).write_metric(
                out,
                metric,
                description.as_ref().map(words).unwrap_or_default(),
            )?;
        }
    }
    if !entries.groups.is_empty() {
        listing.write_title(out, "Metric groups")?;
    }
    entries.groups.values().try_for_each(|it| listing.write_group(out, it.name, &it.metrics))?;
    listing.write_reasons(out)
}

fn whole<'d>(description: &'d Description<'_>) -> Words<'d> {
    Words { description: description.text(), vendors: description.vendors() }
}

/// The first sentence, for a list of everything.
fn brief<'d>(description: &'d Description<'_>) -> Words<'d> {
    let first_sentence = |text: &'d str| {
        let mut ends = text.match_indices(". ").map(|(at, _)| at + 1);
        let end = ends.find(|&end| text[end + 1..].starts_with(char::is_uppercase));
        &text[..end.unwrap_or(text.len())]
    };
    Words { description: description.text().map(first_sentence), vendors: None }
}
