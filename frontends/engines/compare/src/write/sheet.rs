//! The table that text and Markdown share, with each reason given once.

use std::collections::{BTreeSet, HashMap};

use pmuscope_format::plain;

use super::cells::{COLUMNS, Column, PROFILE_COLUMNS};
use crate::Comparison;
use crate::change::Change;
use crate::measurement::Kind;
use crate::welch::Noise;

pub(super) struct Sheet {
    /// The columns in which some row has something to say.
    pub(super) columns: Vec<&'static Column>,
    pub(super) rows: Vec<Row>,
    /// Numbered from 1.
    pub(super) footnotes: Vec<String>,
    pub(super) conclusions: Vec<String>,
}

pub(super) struct Row {
    /// The row's block of the table: its kind, and whether it is a function that lost.
    pub(super) block: (Kind, bool),
    pub(super) cells: Vec<String>,
    /// The numbers of its footnotes, as ` [1] [2]`.
    pub(super) marks: String,
}

impl Sheet {
    pub(super) fn new(comparison: &Comparison) -> Self {
        let least = comparison.least_shown;
        let is_shown = |change: &&Change| match (change.subject.kind, change.of_total().zip(least))
        {
            (Kind::Function, Some((percent, least))) => percent.abs() >= least,
            _ => true,
        };
        let changes: Vec<_> = comparison.changes.iter().filter(is_shown).collect();
        let is_used = |column: &&Column| changes.iter().any(|row| !(column.cell)(row).is_empty());
        let columns: Vec<_> = if least.is_some() { &PROFILE_COLUMNS } else { &COLUMNS }
            .iter()
            .filter(is_used)
            .collect();
        let (mut numbers, mut footnotes) = (HashMap::new(), Vec::new());
        let mut mark = |note: &String| {
            let number = numbers.entry(note.clone()).or_insert_with(|| {
                footnotes.push(plain(note).to_string());
                footnotes.len()
            });
            format!(" [{number}]")
        };
        let rows = changes.iter().map(|change| Row {
            block: (change.subject.kind, change.is_loss()),
            cells: columns.iter().map(|column| plain((column.cell)(change)).to_string()).collect(),
            marks: change.notes.iter().map(&mut mark).collect(),
        });
        let rows = rows.collect();
        let mut conclusions = conclusions(&comparison.changes);
        let hidden = comparison.changes.len() - changes.len();
        conclusions.extend(least.filter(|_| hidden > 0).map(|least| {
            format!("Functions left out, which changed by under {least}% of the total: {hidden}.")
        }));
        Self { columns, rows, footnotes, conclusions }
    }
}

fn conclusions(changes: &[Change]) -> Vec<String> {
    if changes.iter().all(|change| change.values().is_none()) {
        return vec!["The two sides have no value in common.".to_owned()];
    }
    let doubts: BTreeSet<_> = changes.iter().filter_map(Change::untested_reason).collect();
    let doubts = doubts
        .iter()
        .map(|untested_reason| format!("Cannot tell a change from noise: {untested_reason}."));
    tally(changes).into_iter().chain(doubts).collect()
}

fn tally(changes: &[Change]) -> Option<String> {
    let tests = changes.iter().filter_map(Change::test);
    let noise = tests.clone().next()?.noise;
    let (significant, tested) =
        (tests.clone().filter(|it| it.is_significant).count(), tests.count());
    Some(match noise {
        Noise::Runs if significant == 0 => "No change is significant.".to_owned(),
        Noise::Runs => format!("Significant changes: {significant} of {tested}."),
        Noise::Sampling => format!(
            "Beyond sampling noise: {significant} of {tested}. \
             To allow for the noise from run to run, give several profiles a side."
        ),
    })
}
