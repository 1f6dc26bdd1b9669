//! The entries and trees of another tool's report.

use std::ops::Range;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::branch::Rest;
use super::{Branch, Entry, Query};
use crate::model::{PrintedRow, Printout, Weight};
use crate::{Amount, Cell, Column, Error, Key, Profile};

/// The rows that pass the filters, with only the columns of `keys` if there are any.
pub(super) fn table<'p>(
    profile: &'p Profile,
    printout: &'p Printout,
    keys: &[Key],
    query: &Query,
    warnings: &mut Vec<String>,
) -> Result<(Vec<Column>, Vec<Entry<'p>>), Error> {
    if query.is_relative || !query.through.is_empty() {
        return Err(Error::new("a printed report has no samples to work percentages out from"));
    }
    let column = |key| printout.columns.iter().position(|column| column.key() == Some(key));
    let entry = |(number, row)| entry(profile, printout, number, row);
    let mut entries: Vec<_> = printout.rows.iter().enumerate().map(entry).collect();
    for filter in &query.filters {
        let cell = |entry: &Entry<'p>| Some(entry.cells[column(filter.key)?]);
        let filter = filter.resolved(entries.iter().filter_map(|entry| cell(entry)?.text()));
        entries.retain(|entry| cell(entry).is_some_and(|it| filter.accepts(it)));
    }
    let has_children = entries.iter().any(|entry| entry.children.is_known());
    if query.children == Some(true) && !has_children && !entries.is_empty() {
        warnings.push("the report was printed without children".to_owned());
    }

    let mut columns = printout.columns.clone();
    let mut keeps_children = query.children != Some(false);
    let printed_rows = entries.len();
    if !keys.is_empty() {
        let kept: Vec<_> = keys.iter().filter_map(|&key| column(key)).collect();
        columns = kept.iter().map(|&at| columns[at].clone()).collect();
        entries = regroup(entries, &kept);
    }
    let were_merged = entries.len() < printed_rows;
    if were_merged {
        if has_children || !printout.frames.is_empty() {
            warnings.push("rows were merged, and printed children and trees do not add up".into());
        }
        keeps_children = false;
        for entry in &mut entries {
            (entry.has_tree, entry.is_tree_skipped) = (false, false);
        }
    }
    if !keeps_children && (has_children || were_merged) {
        entries.retain(|it| {
            it.self_weight.size() > 0.0 || it.samples.is_some_and(|samples| samples > 0)
        });
        for entry in &mut *entries {
            entry.children = Amount::default();
        }
        entries.sort_by(Entry::order);
    }
    Ok((columns, entries))
}

fn entry<'p>(
    profile: &'p Profile,
    printout: &Printout,
    number: usize,
    row: &PrintedRow,
) -> Entry<'p> {
    let cell = |(&name, column): (_, &Column)| {
        let text: &'p str = &profile.code.names[name];
        match column.key() {
            Some(Key::Pid | Key::Tid | Key::Cpu) => {
                text.parse().map_or(Cell::Text(text), Cell::Number)
            }
            _ => Cell::Text(text),
        }
    };
    Entry {
        cells: row.cells.iter().zip(&printout.columns).map(cell).collect(),
        self_weight: row.self_weight,
        children: row.children,
        samples: row.samples,
        function: None,
        is_kernel: row.is_kernel,
        is_tree_skipped: row.is_tree_skipped,
        metrics: Vec::new(),
        has_tree: !row.frames.is_empty(),
        source: number,
    }
}

/// Keeps the cells at these positions, and adds up the entries that differed only in the others.
fn regroup<'p>(entries: Vec<Entry<'p>>, kept: &[usize]) -> Vec<Entry<'p>> {
    let mut groups = IndexMap::<_, Entry<'p>, DefaultHashBuilder>::default();
    for entry in entries {
        let cells: Vec<_> = kept.iter().map(|&at| entry.cells[at]).collect();
        let sum = |a: Option<f64>, b: Option<f64>| Some(a? + b?);
        if let Some(group) = groups.get_mut(&cells) {
            group.self_weight.period = sum(group.self_weight.period, entry.self_weight.period);
            group.self_weight.percent = sum(group.self_weight.percent, entry.self_weight.percent);
            group.samples = group.samples.zip(entry.samples).and_then(|(a, b)| a.checked_add(b));
        } else {
            groups.insert(cells.clone(), Entry { cells, ..entry });
        }
    }
    groups.into_values().collect()
}

/// The topmost of these frames, which are at `depth`.
pub(super) fn branches<'p>(
    profile: &'p Profile,
    printout: &Printout,
    frames: Range<usize>,
    depth: usize,
) -> Vec<Branch<'p>> {
    let mut branches = Vec::new();
    let mut at = frames.start;
    while at < frames.end {
        let frame = printout.frames[at];
        branches.push(Branch {
            name: &profile.code.names[frame.name],
            function: None,
            of_total: frame.amount,
            of_parent: frame.amount,
            weight: Weight::default(),
            is_whole: !frame.amount.is_known() && frame.descendants + 1 == frames.len(),
            printed_ending: frame.ending,
            rest: Rest::Printed { frame: at, depth },
        });
        at += 1 + frame.descendants;
    }
    branches
}
