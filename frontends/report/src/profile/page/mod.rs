//! One page that holds a report and the script that shows it. `web/data.js` describes the data.

mod groupings;
mod heat;
mod table;
mod times;

use std::fmt::{self, Write};

use pmuscope_profile::{Error, Key, Order, Profile, Share, View};
use serde::Serialize;

use super::Report;
use super::colour::KINDS;
use super::markup::{escaped, facts, legible, percentage, stack_warning};
use super::script::{Stacks, Texts, bundle, data_element};
use groupings::groupings;
use heat::{Colouring, colourings};
use table::Table;
use times::Times;

const BODY: &str = include_str!("../../../web/page.html");
const STYLE: &str = include_str!("../../../web/page.css");
const MODULES: [&str; 14] = [
    include_str!("../../../web/data.js"),
    include_str!("../../../web/cache.js"),
    include_str!("../../../web/pattern.js"),
    include_str!("../../../web/names.js"),
    include_str!("../../../web/keys.js"),
    include_str!("../../../web/elements.js"),
    include_str!("../../../web/calls.js"),
    include_str!("../../../web/trees.js"),
    include_str!("../../../web/table.js"),
    include_str!("../../../web/flame.js"),
    include_str!("../../../web/selection.js"),
    include_str!("../../../web/timeline.js"),
    include_str!("../../../web/sheet.js"),
    include_str!("../../../web/page.js"),
];
/// The browser itself holds the page to using no network.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'p> {
    texts: Texts<'p>,
    events: Vec<Tab>,
    legend: [(&'static str, String); 3],
    shows_callers: bool,
    of_parent: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tab {
    name: String,
    facts: Vec<String>,
    notes: Vec<String>,
    total: Option<f64>,
    is_time: bool,
    has_trees: bool,
    tables: Vec<Table>,
    stacks: Option<Stacks>,
    times: Option<Times>,
    colourings: Vec<Colouring>,
}

impl<'p> Report<'_, 'p> {
    /// Writes a page that needs no other file and no network, with a tab for each view: a timeline if
    /// it is timed, a flame graph, and tables by function, library, thread and so on, with their call trees.
    ///
    /// Of a large profile it holds the heaviest entries and a fair choice of the stacks, and says so.
    pub fn write_html(&self, out: &mut dyn Write, title: &str) -> fmt::Result {
        let mut texts = Texts::default();
        let trees = self.trees.unwrap_or_default();
        let events: Result<_, _> = self.views.iter().map(|it| self.tab(it, &mut texts)).collect();
        let data = data_element(&Page {
            // Only keys that an event has are asked for, so grouping cannot fail.
            events: events.map_err(|_| fmt::Error)?,
            texts,
            legend: KINDS.map(|(kind, [from, to])| (kind, from.towards(to, 0.5).to_string())),
            shows_callers: trees.order == Some(Order::Callee),
            of_parent: trees.share() == Share::Parent,
        })?;
        writeln!(
            out,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{STYLE}</style>
<h1>{title}</h1>
<p id="origin">{origin}</p>
{BODY}{data}
<script>
{script}
</script>
</html>"#,
            title = escaped(title),
            origin =
                escaped(self.views.first().map(|view| origin(view.profile())).unwrap_or_default()),
            script = bundle(&MODULES),
        )
    }

    fn tab(&self, view: &View<'p>, texts: &mut Texts<'p>) -> Result<Tab, Error> {
        let event = view.event();
        let mut tables = Vec::new();
        for grouping in groupings(view) {
            let regrouped = grouping.keys.map(|keys| view.query().clone().sort(keys));
            let regrouped = regrouped.map(|query| view.with(&query)).transpose()?;
            let view = regrouped.as_ref().unwrap_or(view);
            tables.push(Table::new(grouping.name, view, self.shows_periods, texts));
        }
        let (stacks, times) = stacks(view, texts)?;
        Ok(Tab {
            name: legible(event.name().unwrap_or("samples")),
            facts: facts(view).iter().map(legible).collect(),
            notes: notes(view, stacks.as_ref()).iter().map(legible).collect(),
            total: view.total(),
            is_time: event.is_time(),
            has_trees: event.has_stacks() && !event.is_printed(),
            tables,
            stacks,
            times,
            colourings: colourings(view, texts),
        })
    }
}

/// How and where the profile was recorded, labelled as in the text.
fn origin(profile: &Profile) -> String {
    let facts = [("cmdline", profile.command_line()), ("arch", profile.architecture())];
    let facts = facts.iter().filter_map(|&(label, value)| Some(format!("{label}: {}", value?)));
    facts.collect::<Vec<_>>().join(" \u{b7} ")
}

/// The stacks, with the cells for every key that a table may have, and their times. A printed report
/// has none.
fn stacks<'p>(
    view: &View<'p>,
    texts: &mut Texts<'p>,
) -> Result<(Option<Stacks>, Option<Times>), Error> {
    let event = view.event();
    if event.is_printed() || event.is_empty() {
        return Ok((None, None));
    }
    // Addresses and lines would split most stacks, and only a table that was asked for has them.
    let is_used = |key| !matches!(key, Key::Address | Key::Srcline) || view.column(key).is_some();
    let keys = event.keys().iter().copied().filter(|&key| is_used(key));
    let (of_samples, of_frames): (Vec<_>, Vec<_>) = keys.partition(|key| key.is_of_sample());
    let every_entry =
        view.with(&view.query().clone().sort(of_frames).percent_limit(0.0).with_metrics(false))?;
    let (thinned, timeline) = every_entry.stacks_in_time(&of_samples);
    Ok((
        Some(Stacks::new(&every_entry, thinned, Some(&of_samples), texts)),
        timeline.map(Times::new),
    ))
}

/// What the page lacks, and why.
fn notes(view: &View<'_>, stacks: Option<&Stacks>) -> Vec<String> {
    let event = view.event();
    let warnings = view.profile().warnings().iter();
    let mut notes: Vec<_> = warnings.map(|warning| format!("Warning: {warning}.")).collect();
    notes.extend(stack_warning(view));
    if event.is_empty() {
        notes.push("This event has no samples.".to_owned());
    } else if event.is_printed() {
        notes.push(
            "A printed report does not hold its samples' stacks, so there is no flame graph. \
             Any call trees are as they were printed: simpleperf's have shares of the parent, and \
             perf's have shares of the total unless they are fractal."
                .to_owned(),
        );
    } else if !event.has_stacks() {
        notes.push(
            "No call stacks were recorded. Record with --call-graph dwarf for call trees."
                .to_owned(),
        );
    }
    if let Some((step, total)) = stacks.and_then(|it| it.step).zip(view.total()) {
        notes.push(format!(
            "To keep the page small, stacks under {} of the total are thinned: some stand for the \
             rest. The flame graph, the trees and the share of a search are estimates in steps of that \
             size. The tables of the whole profile are exact.",
            percentage(100.0 * step / total),
        ));
    }
    notes
}
