//! One page that holds a report and the script that shows it. `web/data.js` describes the data.

mod stacks;
mod table;

use std::fmt::{self, Display, Write};

use pmuscope_report::grouped;
use serde::Serialize;
use stacks::Stacks;
use table::{MOST_ROWS, Table};

use super::Report;
use super::colour::KINDS;
use super::markup::{bundle, escaped, facts, legible, percentage};
use crate::model::{Id, Pool, ids};
use crate::{Order, Share, View};

const BODY: &str = include_str!("../../../web/page.html");
const STYLE: &str = include_str!("../../../web/page.css");
const MODULES: [&str; 8] = [
    include_str!("../../../web/data.js"),
    include_str!("../../../web/pattern.js"),
    include_str!("../../../web/elements.js"),
    include_str!("../../../web/calls.js"),
    include_str!("../../../web/trees.js"),
    include_str!("../../../web/table.js"),
    include_str!("../../../web/flame.js"),
    include_str!("../../../web/page.js"),
];
/// The browser itself holds the page to using no network.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

ids!(TextId);

/// Each name once, for all the events.
#[derive(Default)]
struct Texts(Pool<TextId, String>);

impl Texts {
    fn add(&mut self, text: impl Display) -> usize {
        self.0.add(legible(text)).index()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    texts: Vec<String>,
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
    has_children: bool,
    has_trees: bool,
    table: Table,
    stacks: Option<Stacks>,
}

impl Report<'_, '_> {
    /// Writes a page that needs no other file and no network, with a tab for each view: a flame graph,
    /// and the table with its call trees.
    ///
    /// Of a large profile it holds the heaviest entries and a fair choice of the stacks, and says so.
    pub fn write_html(&self, out: &mut dyn Write, title: &str) -> fmt::Result {
        let mut texts = Texts::default();
        let trees = self.trees.unwrap_or_default();
        let page = Page {
            events: self.views.iter().map(|view| self.tab(view, &mut texts)).collect(),
            texts: texts.0.into_values().collect(),
            legend: KINDS.map(|(kind, [from, to])| (kind, from.towards(to, 0.5).to_string())),
            shows_callers: trees.order == Some(Order::Callee),
            of_parent: trees.share() == Share::Parent,
        };
        // Only a `<` could end the element, and JSON has them only in strings.
        let data = serde_json::to_string(&page).map_err(|_| fmt::Error)?.replace('<', r"\u003c");
        let profile = self.views.first().map(|view| view.profile);
        let origin = profile.into_iter().flat_map(|it| [it.command_line(), it.architecture()]);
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
{BODY}<script type="application/json" id="data">{data}</script>
<script>
{script}
</script>
</html>"#,
            title = escaped(title),
            origin = escaped(origin.flatten().collect::<Vec<_>>().join(" \u{b7} ")),
            script = bundle(&MODULES),
        )
    }

    fn tab(&self, view: &View<'_>, texts: &mut Texts) -> Tab {
        let event = view.event();
        let stacks = (!event.is_printed()).then(|| Stacks::new(view, texts));
        Tab {
            name: legible(event.name().unwrap_or("samples")),
            facts: facts(view).iter().map(legible).collect(),
            notes: notes(view, stacks.as_ref()).iter().map(legible).collect(),
            total: view.total(),
            has_children: view.has_children(),
            has_trees: event.has_stacks() && !event.is_printed(),
            table: Table::new(view, self.shows_periods, texts),
            stacks,
        }
    }
}

/// What the page lacks, and why.
fn notes(view: &View<'_>, stacks: Option<&Stacks>) -> Vec<String> {
    let (event, entries) = (view.event(), view.entries().len());
    let warnings = view.profile.warnings().iter().chain(view.warnings());
    let mut notes: Vec<_> = warnings.map(|warning| format!("Warning: {warning}.")).collect();
    if event.is_empty() {
        notes.push("This event has no samples.".to_owned());
    } else if event.is_printed() {
        notes.push(
            "A printed report does not hold its samples' stacks, so there is no flame graph. \
             Any call trees are as they were printed."
                .to_owned(),
        );
    } else if !event.has_stacks() {
        notes.push("No call stacks were recorded. Record with -g for call trees.".to_owned());
    }
    if entries > MOST_ROWS {
        let (most, entries) = (grouped(MOST_ROWS), grouped(entries));
        notes.push(format!("The table has the heaviest {most} of {entries} entries."));
    }
    if let Some((step, total)) = stacks.and_then(Stacks::step).zip(view.total()) {
        notes.push(format!(
            "To keep the page small, stacks under {} of the total are thinned: some stand for the \
             rest. The flame graph and the trees are estimates in steps of that size. The table is exact.",
            percentage(100.0 * step / total),
        ));
    }
    notes
}
