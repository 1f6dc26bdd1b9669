//! A `profile` for each event, then its `entry` rows, each followed by its `metric` and `frame` rows.

use std::fmt::{self, Write};

use pmuscope_format::JsonObject;
use pmuscope_profile::{BrokenStacks, Cell, Entry, Trees, View};

use super::metrics::write_rows;
use super::{Report, rounded};

impl Report<'_, '_> {
    /// Writes one object a line. Weights and percentages are at full precision.
    pub fn write_jsonl(&self, out: &mut dyn Write) -> fmt::Result {
        for view in self.views {
            write_profile(out, view)?;
            self.write_entries(out, view, |out, row| {
                let entry = &view.entries()[row];
                write_entry(out, view, entry)?;
                write_rows(out, entry.metrics(), |row| add_keys(row, view, entry))?;
                match self.trees {
                    Some(trees) => write_frames(out, view, entry, trees),
                    None => Ok(()),
                }
            })?;
        }
        Ok(())
    }
}

fn write_profile(out: &mut dyn Write, view: &View<'_>) -> fmt::Result {
    let (event, profile) = (view.event(), view.profile());
    JsonObject::row(out, "profile")
        .bare("event", view.number())
        .text_or_null("name", event.name())
        .bare_or_null("samples", event.samples())
        .number("period", event.period().map(rounded))
        .number("duration", profile.duration().map(|it| it.as_secs_f64()))
        .number("broken_stacks", event.broken_stacks().map(BrokenStacks::share))
        .text_or_null("remedy", event.broken_stacks().and_then(BrokenStacks::remedy))
        .bare("off_cpu", event.includes_off_cpu() || event.runnable().is_some())
        .number("runnable", event.runnable())
        .bare_or_null("lost", profile.lost_samples())
        .text_or_null("arch", profile.architecture())
        .text_or_null("cmdline", profile.command_line())
        .end()
}

fn add_keys(object: &mut JsonObject<'_>, view: &View<'_>, entry: &Entry<'_>) {
    object.bare("event", view.number());
    let cells = view.columns().iter().zip(entry.cells());
    for (key, cell) in cells.filter_map(|(column, cell)| Some((column.key_name()?, cell))) {
        match cell {
            Cell::Number(number) => object.bare(key, number),
            Cell::Unknown => object.bare(key, "null"),
            _ => object.text(key, cell),
        };
    }
}

fn write_entry(out: &mut dyn Write, view: &View<'_>, entry: &Entry<'_>) -> fmt::Result {
    let mut object = JsonObject::row(out, "entry");
    add_keys(&mut object, view, entry);
    let cells = || view.columns().iter().zip(entry.cells());
    let others = || cells().filter(|(column, _)| column.key().is_none());
    if others().next().is_some() {
        object
            .texts("other", || others().map(|(column, cell)| format!("{}={cell}", column.title())));
    }
    if entry.is_tree_skipped() {
        object.bare("tree_skipped", true);
    }
    object
        .bare_or_null("samples", entry.samples())
        .number("self", entry.self_weight().period().map(rounded))
        .number("children", entry.children().period().map(rounded))
        .number("self_percent", entry.self_weight().percent())
        .number("children_percent", entry.children().percent())
        .end()
}

fn write_frames<'p>(
    out: &mut dyn Write,
    view: &View<'p>,
    entry: &Entry<'p>,
    trees: Trees,
) -> fmt::Result {
    trees.walk(view, entry).try_for_each(|step| {
        JsonObject::row(out, "frame")
            .text("name", step.branch.name())
            .bare("depth", step.depth)
            .number("percent", step.branch.percent(trees.share()))
            .number("period", step.branch.period().map(rounded))
            .end()
    })
}
