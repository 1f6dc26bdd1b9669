//! Recognises which of perf's three forms a line is in.

use super::csv::Dialect;
use super::entry::{Entry, Likeness};
use super::tail::two_decimals;
use super::text::unpadded;
use super::{frame, json, text};

const LONGEST_SEPARATOR: usize = 16;
const MOST_SEPARATORS_TRIED: usize = 8;
/// A line without a run time does not show its separator, so the usual ones are tried.
const OLD_SEPARATORS: [&str; 5] = [",", ";", "\t", "|", ":"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Text,
    Csv(Dialect),
    Json,
}

impl Form {
    /// Reads a line in this form if it can. A count in another form comes with that form.
    pub(super) fn read<'l>(&self, line: &'l str, mark: Option<char>) -> (Entry<'l>, Option<Self>) {
        let text = without_margin(line);
        if text.is_empty() {
            return (Entry::Blank, None);
        }
        let entry = self.parse(text, mark);
        if likeness(&entry) == Some(Likeness::Certain) {
            return (entry, None);
        }
        if let Some(entry) = frame::parse(text) {
            return (entry, None);
        }
        if matches!(entry, Entry::Continuation(_)) || self.is_metric_after_blanks(line, &entry) {
            return (if *self == Self::Text { entry } else { Entry::Remark }, None);
        }
        let is_damaged = matches!(entry, Entry::Damaged(_)) && *self != Self::Text;
        let mut best = (entry, None);
        for form in candidates(text).filter(|form| form != self) {
            // What is left of a damaged row often passes for an older or a looser form.
            let is_looser =
                matches!(form, Self::Text | Self::Csv(Dialect { has_run_times: false, .. }));
            let other = form.parse(text, mark);
            if likeness(&other) > likeness(&best.0) && !(is_damaged && is_looser) {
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
        }
    }

    /// Where spaces or tabs separate, a metric's empty fields were taken for a margin.
    fn is_metric_after_blanks(&self, line: &str, entry: &Entry<'_>) -> bool {
        let Self::Csv(Dialect { separator, .. }) = self else { return false };
        matches!(entry, Entry::Foreign) && line.starts_with(separator.as_str())
    }
}

/// Drops indentation and a mail's quoting.
pub(super) fn without_margin(line: &str) -> &str {
    let mut line = unpadded(line);
    while let Some(rest) = line.strip_prefix('>') {
        line = unpadded(rest);
    }
    line
}

fn likeness(entry: &Entry<'_>) -> Option<Likeness> {
    match entry {
        Entry::Count(row) => Some(row.likeness),
        _ => None,
    }
}

/// The strictest come first.
fn candidates(line: &str) -> impl Iterator<Item = Form> {
    let csv = |separator: &str, has_run_times| {
        Form::Csv(Dialect { separator: separator.to_owned(), has_run_times })
    };
    let new = separators(line).take(MOST_SEPARATORS_TRIED).map(move |found| csv(found, true));
    let old = OLD_SEPARATORS.into_iter().filter(|usual| line.contains(usual));
    [Form::Json].into_iter().chain(new).chain([Form::Text]).chain(old.map(move |by| csv(by, false)))
}

/// Whatever stands between a run time and a percentage, as in `1000;100.00`.
fn separators(line: &str) -> impl Iterator<Item = &str> {
    let bytes = line.as_bytes();
    let starts_number = |&at: &usize| bytes[at].is_ascii_digit() && !bytes[at - 1].is_ascii_digit();
    (1..bytes.len()).filter(starts_number).filter_map(|end| {
        two_decimals(&line[end..])?;
        let digit = bytes[..end].iter().rev().take(LONGEST_SEPARATOR).position(u8::is_ascii_digit);
        let between = line[end - digit?..end].trim_matches('"');
        [between.trim_matches(' '), between].into_iter().find(|separator| !separator.is_empty())
    })
}
