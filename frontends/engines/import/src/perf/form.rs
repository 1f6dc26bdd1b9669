//! Recognises which of perf's forms a line is in.

use std::mem;

use super::csv::Dialect;
use super::entry::{Confidence, Entry, Metric, Table};
use super::tail::two_decimals;
use super::words::{marked_row, without_margin};
use super::{frame, json, number, table, text, trailer};

const LONGEST_SEPARATOR: usize = 16;
const MAX_SEPARATORS_TRIED: usize = 8;
/// The separators to try on a line that shows none, being old or having been through a spreadsheet.
const USUAL_SEPARATORS: [&str; 5] = [",", ";", "\t", "|", ":"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Text,
    Csv(Dialect),
    Json,
    Table(Table),
}

impl Form {
    /// Reads a line in this form if it can. A count in another form comes with that form.
    pub(super) fn read<'l>(&self, line: &'l str, mark: Option<char>) -> (Entry<'l>, Option<Self>) {
        let mut entry = self.parse(without_margin(line), mark);
        let form = self.reconsider(line, mark, &mut entry);
        (entry, form)
    }

    /// The second step of [`Form::read`], for a caller that has parsed the line. An entry is large,
    /// and most stay as they are.
    #[inline]
    pub(super) fn reconsider<'l>(
        &self,
        line: &'l str,
        mark: Option<char>,
        entry: &mut Entry<'l>,
    ) -> Option<Self> {
        if matches!(entry, Entry::Count(row) if row.confidence == Confidence::Certain) {
            return None;
        }
        let form;
        (*entry, form) = self.read_again(line, mark, mem::replace(entry, Entry::Blank));
        form
    }

    fn read_again<'l>(
        &self,
        line: &'l str,
        mark: Option<char>,
        entry: Entry<'l>,
    ) -> (Entry<'l>, Option<Self>) {
        let text = without_margin(line);
        if text.is_empty() {
            return (Entry::Blank, None);
        }
        match &entry {
            Entry::Damaged(_) if is_spreadsheet_error(text) => return (entry, None),
            _ if is_spreadsheet_error(text) => return (Entry::Foreign, None),
            Entry::Figures(_) | Entry::Group { .. } => return (entry, None),
            Entry::Remark | Entry::Continuation(_) if !text.starts_with('#') => {
                return (entry, None);
            }
            Entry::Foreign if self.is_metric_after_blanks(line) => return (Entry::Remark, None),
            _ => {}
        }
        if let Self::Csv(dialect) = self
            && dialect.separator == "\t"
            && line.starts_with('\t')
            && let entry @ (Entry::Remark | Entry::Group { .. }) = dialect.parse(line)
        {
            // The first field is empty, and was taken for a margin.
            return (entry, None);
        }
        if let Some(entry) =
            table::header(text).map(Entry::TableHeader).or_else(|| frame::parse(text))
        {
            return (entry, None);
        }
        let best = self.best_reading(text, entry, mark);
        if confidence(&best.0).is_some() {
            return best;
        }
        let within = |row, least| {
            let found = self.best_reading(row, self.parse(row, mark), mark);
            (confidence(&found.0) >= Some(least)).then_some(found)
        };
        (marked_row(text).and_then(|row| within(row, Confidence::Likely)))
            .or_else(|| within(row_after_other_output(text)?, Confidence::Certain))
            .unwrap_or(best)
    }

    /// The metric at the end of a line that has no margin.
    pub(super) fn metric<'l>(&self, line: &'l str) -> Option<Metric<'l>> {
        match self {
            Self::Text => trailer::metric(line),
            Self::Csv(dialect) => dialect.metric(line),
            Self::Json => json::metric(line),
            Self::Table(_) => None,
        }
    }

    /// The likeliest reading of a line in any form. `entry` is that in this form, and wins a tie.
    fn best_reading<'l>(
        &self,
        line: &'l str,
        entry: Entry<'l>,
        mark: Option<char>,
    ) -> (Entry<'l>, Option<Self>) {
        // What is left of a damaged row often passes for an older or a looser form.
        let is_damaged = matches!(entry, Entry::Damaged(_)) && *self != Self::Text;
        let is_loose = |form: &Self| {
            matches!(form, Self::Text | Self::Csv(Dialect { has_run_times: false, .. }))
        };
        let mut best = (entry, None);
        for form in candidates(line).filter(|form| form != self && !(is_damaged && is_loose(form)))
        {
            let other = form.parse(line, mark);
            if confidence(&other) > confidence(&best.0) {
                best = (other, Some(form));
            }
        }
        best
    }

    /// Reads a line that has no margin, in this form only.
    pub(super) fn parse<'l>(&self, line: &'l str, mark: Option<char>) -> Entry<'l> {
        match self {
            Self::Text => text::parse(line, mark),
            Self::Csv(dialect) => dialect.parse(line),
            Self::Json => json::parse(line),
            Self::Table(table) => table.parse(line),
        }
    }

    /// Whether a line starts with a metric's empty fields, which pass for a margin where blanks
    /// separate.
    fn is_metric_after_blanks(&self, line: &str) -> bool {
        let Self::Csv(Dialect { separator, .. }) = self else { return false };
        line.split(separator.as_str()).take(4).filter(|field| field.is_empty()).count() == 4
    }
}

/// Whether a line starts with an error such as `#DIV/0!`, which stands where a count was and starts no
/// comment.
fn is_spreadsheet_error(line: &str) -> bool {
    ["#DIV/0!", "#N/A", "#NUM!", "#REF!", "#VALUE!"].iter().any(|error| line.starts_with(error))
}

/// The row after the output of a program that printed no newline.
fn row_after_other_output(line: &str) -> Option<&str> {
    if line.starts_with('{') || number::timestamp(line).is_some() {
        return None;
    }
    let mut words = line.match_indices(' ').map(|(space, _)| &line[space + 1..]);
    let object = line.find("{\"").map(|brace| &line[brace..]);
    object.or_else(|| words.find(|rest| number::timestamp(rest).is_some()))
}

fn confidence(entry: &Entry<'_>) -> Option<Confidence> {
    match entry {
        Entry::Count(row) => Some(row.confidence),
        Entry::Figures(_) => Some(Confidence::Certain),
        _ => None,
    }
}

/// The forms that a line may be in, the strictest first.
fn candidates(line: &str) -> impl Iterator<Item = Form> {
    let csv = |separator: &str, has_run_times| {
        Form::Csv(Dialect { separator: separator.to_owned(), has_run_times })
    };
    let new = separators(line).take(MAX_SEPARATORS_TRIED).map(move |found| csv(found, true));
    let usual = USUAL_SEPARATORS.into_iter().filter(|usual| line.contains(usual));
    let loose = usual.flat_map(move |by| [csv(by, true), csv(by, false)]);
    [Form::Json].into_iter().chain(new).chain([Form::Text]).chain(loose)
}

/// Whatever may stand between a run time and a percentage, as in `1000;100.00`.
fn separators(line: &str) -> impl Iterator<Item = &str> {
    let bytes = line.as_bytes();
    let starts_number = |&at: &usize| bytes[at].is_ascii_digit() && !bytes[at - 1].is_ascii_digit();
    let percentages =
        (1..bytes.len()).filter(starts_number).filter(|&at| two_decimals(&line[at..]).is_some());
    percentages.flat_map(|at| after_digit(&line[..at]).into_iter().chain(doubled(&line[..at])))
}

/// What follows the last digit, without padding.
fn after_digit(text: &str) -> Option<&str> {
    let length = text.bytes().rev().take(LONGEST_SEPARATOR).position(|b| b.is_ascii_digit())?;
    let between = text[text.len() - length..].trim_matches('"');
    [between.trim_matches(' '), between].into_iter().find(|separator| !separator.is_empty())
}

/// What comes twice at the end, as it does around an empty run time.
fn doubled(text: &str) -> Option<&str> {
    let mut splits =
        (1..LONGEST_SEPARATOR).filter_map(|n| text.split_at_checked(text.len().checked_sub(n)?));
    splits
        .find(|(before, last)| before.ends_with(last))
        .map(|(_, last)| last)
        .filter(|&last| last != " ")
}
