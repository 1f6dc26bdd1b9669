//! The metric and the percentages at the end of a line of perf's table.

use std::mem;

use super::entry::{Metric, Shares};
use super::number::{self, starts_with_digit};
use super::words::{unpadded, unpadded_end, without_arrow};

/// The limit on brackets, which is more than a row has, with those in its names.
const MAX_BRACKETS: usize = 8;

/// What follows the event and its cgroup.
#[derive(Clone, Copy, Default)]
pub(super) struct Trailer {
    pub(super) shares: Shares,
    has_metric: bool,
    /// The decimal mark of its numbers.
    pub(super) mark: Option<char>,
}

impl Trailer {
    pub(super) fn is_present(self) -> bool {
        self.has_metric || self.shares != Shares::default()
    }
}

/// Splits a line into its words and its trailer, unless it ends within a bracket.
///
/// A reader's remark at the end is dropped.
#[inline]
pub(super) fn split_trailer(line: &str) -> Option<(&str, Trailer)> {
    split_at_end(line).or_else(|| split_at_end(without_remark(without_arrow(line))))
}

/// The metric of a line, such as `64.3 %  tma_backend_bound`.
pub(super) fn metric(line: &str) -> Option<Metric<'_>> {
    let (_, comment) = without_arrow(line).split_once('#')?;
    let (value, rest) = number::split_plain(unpadded(comment))?;
    let label = rest.split(['(', '[']).next().filter(|it| unpadded(it).starts_with(['%', 'p']))?;
    Some(Metric { value, label, location: None })
}

/// Drops what follows the percentages, unless it may be another row that ran into this one.
fn without_remark(line: &str) -> &str {
    let ends = line.match_indices([')', ']']).map(|(at, _)| at + 1).take(MAX_BRACKETS);
    let mut ends = ends.filter(|&end| split_percent(&line[..end]).is_some());
    let Some(end) = ends.find(|&end| !unpadded(&line[end..]).starts_with(['(', '['])) else {
        return line;
    };
    let remark = unpadded(&line[end..]);
    let is_remark = !starts_with_digit(remark)
        && !remark.contains(|it: char| it.is_control() && it != '\t')
        && !remark.split_once('#').is_some_and(|(_, metric)| starts_with_digit(unpadded(metric)));
    if is_remark { &line[..end] } else { line }
}

fn split_at_end(line: &str) -> Option<(&str, Trailer)> {
    let mut trailer = Trailer::default();
    let (mut rest, mut is_last) = (unpadded_end(line), true);
    while let Some((before, percent)) = split_percent(rest) {
        // perf sets its own off by two spaces, so this one may be part of a remark.
        if mem::take(&mut is_last)
            && !before.ends_with("  ")
            && without_arrow(before).len() < before.len()
        {
            return None;
        }
        let (share, percent) = match percent.strip_prefix("+-") {
            Some(percent) => (&mut trailer.shares.error, unpadded(percent)),
            None => (
                &mut trailer.shares.running,
                percent.strip_prefix("scaled from ").unwrap_or(percent),
            ),
        };
        *share = number::plain(percent);
        trailer.mark = number::mark_of(percent).or(trailer.mark);
        rest = unpadded_end(before);
    }
    if let Some(open) = memchr::memrchr3(b'(', b')', b']', rest.as_bytes()) {
        let inside = rest[open..].strip_prefix('(');
        if inside.is_some_and(|text| text.bytes().all(|byte| b" +-.,%0123456789".contains(&byte))) {
            return None;
        }
        // Something follows a percentage, and to pass over both would make the count exact.
        if rest.contains("%)") || split_percent(&rest[..=open]).is_some() {
            return None;
        }
    }
    let starts_word = |&at: &usize| rest[..at].chars().next_back().is_none_or(char::is_whitespace);
    if let Some(hash) = memchr::memchr_iter(b'#', rest.as_bytes()).find(starts_word) {
        trailer.has_metric = true;
        trailer.mark = trailer.mark.or_else(|| number::mark_of(unpadded(&rest[hash + 1..])));
        rest = unpadded_end(&rest[..hash]);
    }
    Some((rest, trailer))
}

/// Splits off `(50.00%)`, `[50.00%]`, `(scaled from 50.00%)` or `( +- 0.10% )`.
fn split_percent(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_suffix([')', ']'])?.trim_end().strip_suffix('%')?;
    let open = memchr::memrchr2(b'(', b'[', text.as_bytes())?;
    Some((&text[..open], text[open + 1..].trim()))
}
