//! A view's entries, and the trees of those that another tool printed.

use pmuscope_format::grouped;
use pmuscope_profile::{Amount, Entry, Key, Share, Trees, View};
use serde::Serialize;
use serde_json::Value;

use crate::profile::markup::legible;
use crate::profile::metrics::{MetricColumn, legend};
use crate::profile::rounded;
use crate::profile::script::{Texts, mode};

const MOST_ROWS: usize = 20_000;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Table {
    /// What the entries are grouped by.
    name: String,
    notes: Vec<String>,
    has_children: bool,
    columns: Vec<Column>,
    /// The column that the rows come sorted by and whether it descends, unless that is the first.
    order: Option<(usize, bool)>,
    /// By row: perf's `k` for the kernel or `.` for user code, or a space.
    modes: String,
    /// By row, in a printed report.
    printed: Vec<PrintedTree>,
}

#[derive(Serialize)]
struct Column {
    title: String,
    key: Option<String>,
    kind: Kind,
    /// By row: a number, or the position of a text.
    cells: Vec<Value>,
    /// For a metric, by row: the position of the text that is shown. Its cells are only for sorting.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shown: Vec<usize>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Percent,
    Count,
    /// Nanoseconds.
    Time,
    /// The one that says most about an entry.
    Name,
    Detail,
    Metric,
    /// Level 1 of the top-down tree, as a letter for each twentieth.
    Bar,
}

#[derive(Serialize)]
struct PrintedTree {
    /// Each before those below it.
    frames: Vec<PrintedFrame>,
    skipped: bool,
}

/// A frame's depth, name, percentage and period, and the percentage that is `[hit in function]`.
#[derive(Serialize)]
struct PrintedFrame(usize, usize, Option<f64>, Option<f64>, Option<f64>);

impl Table {
    pub(super) fn new<'p>(
        name: String,
        view: &View<'p>,
        shows_periods: bool,
        texts: &mut Texts<'p>,
    ) -> Self {
        let entries = &view.entries()[..view.entries().len().min(MOST_ROWS)];
        let (is_printed, has_children) = (view.event().is_printed(), view.has_children());
        let mut table = Self { name, notes: notes(view), has_children, ..Self::default() };
        table.add_weight("Children", entries, Entry::children);
        let title = if is_printed && !has_children { "Overhead" } else { "Self" };
        table.add_weight(title, entries, Entry::self_weight);
        table.add("Samples", Kind::Count, entries, |it| it.samples().map(Value::from));
        if shows_periods || is_printed {
            // Where there is no percentage, the column before has the period.
            let period = |it: &Entry<'_>| it.self_weight().percent().and(it.self_weight().period());
            let (title, kind) =
                if view.event().is_time() { ("Time", Kind::Time) } else { ("Period", Kind::Count) };
            table.add(title, kind, entries, |it| Some(rounded(period(it)?).into()));
        }
        table.add_metrics(view, entries, texts);
        let columns = view.columns();
        let symbol = view.column(Key::Symbol);
        let name = symbol.or(columns.len().checked_sub(1));
        for at in name.into_iter().chain((0..columns.len()).filter(|&at| Some(at) != name)) {
            table.columns.push(Column {
                title: legible(columns[at].title()),
                key: columns[at].key_name().map(str::to_owned),
                kind: if Some(at) == name { Kind::Name } else { Kind::Detail },
                cells: entries.iter().map(|it| texts.add_cell(view, it, at).into()).collect(),
                shown: Vec::new(),
            });
        }
        if symbol.is_some() {
            table.modes = entries.iter().map(|it| mode(it.is_kernel())).collect();
        }
        if is_printed {
            table.printed = entries.iter().map(|it| PrintedTree::new(view, it, texts)).collect();
        }
        table
    }

    fn add_metrics<'p>(&mut self, view: &View<'p>, entries: &[Entry<'p>], texts: &mut Texts<'p>) {
        let order = view.query().order();
        let first = entries.first().map_or(&[][..], Entry::metrics);
        for (column, title) in MetricColumn::all(first, order.map(|it| it.metric)) {
            if let Some(order) = order.filter(|it| column == MetricColumn::Value(it.metric)) {
                self.order = Some((self.columns.len(), !order.is_ascending));
            }
            self.columns.push(Column {
                title: legible(title),
                key: None,
                kind: if column == MetricColumn::Bar { Kind::Bar } else { Kind::Metric },
                cells: entries.iter().map(|it| column.rank(it.metrics()).into()).collect(),
                shown: entries.iter().map(|it| texts.add(column.text(it.metrics()))).collect(),
            });
        }
        let legend = legend(entries.iter().map(Entry::metrics));
        self.notes.extend((!legend.is_empty()).then(|| legible(legend.join(". ") + ".")));
    }

    /// Adds a column of percentages, or else of periods.
    fn add_weight<'p>(
        &mut self,
        title: &str,
        entries: &[Entry<'p>],
        amount: fn(&Entry<'p>) -> Amount,
    ) {
        let (percent, period) = (|it| amount(it).percent(), |it| amount(it).period());
        if entries.iter().all(|entry| percent(entry).is_some()) {
            let shortened = |percent: f64| Value::from((percent * 1e6).round() / 1e6);
            self.add(title, Kind::Percent, entries, |entry| percent(entry).map(shortened));
        } else {
            self.add(title, Kind::Count, entries, |entry| Some(rounded(period(entry)?).into()));
        }
    }

    /// Adds a column, unless some entry lacks its cell.
    fn add<'e, 'p>(
        &mut self,
        title: &str,
        kind: Kind,
        entries: &'e [Entry<'p>],
        cell: impl FnMut(&'e Entry<'p>) -> Option<Value>,
    ) {
        if let Some(cells) = entries.iter().map(cell).collect() {
            self.columns.push(Column {
                title: title.to_owned(),
                key: None,
                kind,
                cells,
                shown: Vec::new(),
            });
        }
    }
}

/// What a table lacks, and why.
fn notes(view: &View<'_>) -> Vec<String> {
    let warnings = view.warnings().iter().map(|it| format!("Warning: {}.", legible(it)));
    let mut notes: Vec<_> = warnings.collect();
    if view.entries().len() > MOST_ROWS {
        let which = if view.query().order().is_some() { "first" } else { "heaviest" };
        let (most, entries) = (grouped(MOST_ROWS), grouped(view.entries().len()));
        notes.push(format!("The table has the {which} {most} of {entries} entries."));
    }
    notes
}

impl PrintedTree {
    fn new<'p>(view: &View<'p>, entry: &Entry<'p>, texts: &mut Texts<'p>) -> Self {
        let frames = Trees::default().walk(view, entry).map(|step| {
            let branch = step.branch;
            let (name, percent) = (texts.add(branch.name()), branch.percent(Share::Total));
            PrintedFrame(step.depth, name, percent, branch.period(), branch.printed_ending())
        });
        Self { frames: frames.collect(), skipped: entry.is_tree_skipped() }
    }
}
