//! A view's entries, and the trees of those that another tool printed.

use serde::Serialize;
use serde_json::Value;

use super::Texts;
use crate::write::markup::legible;
use crate::write::{Trees, rounded};
use crate::{Entry, Key, Share, View};

pub(super) const MOST_ROWS: usize = 20_000;

#[derive(Default, Serialize)]
pub(super) struct Table {
    columns: Vec<Column>,
    /// By row, in a printed report.
    printed: Vec<PrintedTree>,
}

#[derive(Serialize)]
struct Column {
    title: String,
    kind: Kind,
    /// By row: a number, or the position of a text.
    cells: Vec<Value>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Percent,
    Count,
    /// The one that says most about an entry.
    Name,
    Detail,
}

#[derive(Serialize)]
struct PrintedTree {
    /// Each one's depth, name, percentage and period, before those below it.
    frames: Vec<(usize, usize, Option<f64>, Option<f64>)>,
    skipped: bool,
}

impl Table {
    pub(super) fn new(view: &View<'_>, shows_periods: bool, texts: &mut Texts) -> Self {
        let entries = &view.entries()[..view.entries().len().min(MOST_ROWS)];
        let mut table = Self::default();
        table.add_weight(
            "Children",
            entries,
            |it| it.children().percent(),
            |it| it.children().period(),
        );
        table.add_weight("Self", entries, |it| it.own().percent(), |it| it.own().period());
        table.add("Samples", Kind::Count, entries, |it| it.samples().map(Value::from));
        if shows_periods {
            table
                .add("Period", Kind::Count, entries, |it| Some(rounded(it.own().period()?).into()));
        }
        let columns = view.columns();
        let symbol = columns.iter().position(|column| column.key() == Some(Key::Symbol));
        let name = symbol.or(columns.len().checked_sub(1));
        for at in name.into_iter().chain((0..columns.len()).filter(|&at| Some(at) != name)) {
            let kind = if Some(at) == name { Kind::Name } else { Kind::Detail };
            table.add(columns[at].title(), kind, entries, |it| {
                Some(texts.add(it.cells()[at]).into())
            });
        }
        if view.event().is_printed() {
            table.printed = entries.iter().map(|it| PrintedTree::new(view, it, texts)).collect();
        }
        table
    }

    /// As percentages, or else as periods.
    fn add_weight(
        &mut self,
        title: &str,
        entries: &[Entry<'_>],
        percent: fn(&Entry<'_>) -> Option<f64>,
        period: fn(&Entry<'_>) -> Option<f64>,
    ) {
        if entries.iter().all(|entry| percent(entry).is_some()) {
            let shortened = |percent: f64| Value::from((percent * 1e6).round() / 1e6);
            self.add(title, Kind::Percent, entries, |entry| percent(entry).map(shortened));
        } else {
            self.add(title, Kind::Count, entries, |entry| Some(rounded(period(entry)?).into()));
        }
    }

    /// Unless some entry lacks the cell.
    fn add(
        &mut self,
        title: &str,
        kind: Kind,
        entries: &[Entry<'_>],
        cell: impl FnMut(&Entry<'_>) -> Option<Value>,
    ) {
        let cells = entries.iter().map(cell).collect::<Option<_>>();
        self.columns.extend(cells.map(|cells| Column { title: legible(title), kind, cells }));
    }
}

impl PrintedTree {
    fn new<'p>(view: &View<'p>, entry: &Entry<'p>, texts: &mut Texts) -> Self {
        let frames = Trees::default().walk(view, entry).map(|step| {
            let branch = step.branch;
            (step.depth, texts.add(branch.name()), branch.percent(Share::Total), branch.period())
        });
        Self { frames: frames.collect(), skipped: entry.is_tree_skipped() }
    }
}
