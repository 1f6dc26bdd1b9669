//! The lines that perf puts around its counts.

use pmuscope_core::GivenCount;

use super::entry::{Entry, Timer};
use super::number::{self, starts_with_digit};
use super::trailer::split_trailer;
use super::words::{unpadded, without_arrow};
use crate::lines::is_code_fence;

pub(super) const TITLE: &str = "Performance counter stats for ";

const REMARKS: [&str; 8] = [
    "Some events weren't counted.",
    "echo 0 > /proc/sys/kernel/nmi_watchdog",
    "perf stat ...",
    "echo 1 > /proc/sys/kernel/nmi_watchdog",
    "The events in group usually have to be from the same PMU.",
    "Events enabled",
    "Events disabled",
    "[ perf stat: executing run",
];

pub(super) fn parse(line: &str) -> Option<Entry<'_>> {
    if let Some(comment) = line.strip_prefix('#') {
        return self::comment(unpadded(comment));
    }
    // A fence within a quotation has a margin.
    if is_code_fence(line) {
        return Some(Entry::Blank);
    }
    if REMARKS.iter().any(|remark| line.starts_with(remark)) || is_table_row(line) {
        return Some(Entry::Remark);
    }
    title(line).or_else(|| footer(line))
}

/// Reads a comment, or gives `None` if it is a metric.
fn comment(text: &str) -> Option<Entry<'_>> {
    let number = text.trim_start_matches('-');
    if text.starts_with("started on ") {
        Some(Entry::Started)
    } else if starts_with_digit(number) || text.ends_with("%)") {
        None
    } else if text.contains("perf stat ") {
        Some(Entry::Foreign) // It is root's prompt.
    } else {
        Some(Entry::Remark)
    }
}

/// Whether a line is one run of `--table`: `0.0063 (+0.0016) ####`.
fn is_table_row(line: &str) -> bool {
    line.split_once(" (").is_some_and(|(time, rest)| {
        number::plain(time).is_some() && rest.starts_with(['+', '-']) && rest.contains(") #")
    })
}

fn title(line: &str) -> Option<Entry<'_>> {
    let subject = line.split_once(TITLE)?.1.trim_end();
    let subject = subject.strip_suffix(':').unwrap_or(subject);
    let counted = subject.strip_suffix(" runs)").and_then(|rest| rest.rsplit_once(" ("));
    Some(match counted.and_then(|(subject, runs)| Some((subject, runs.parse().ok()?))) {
        Some((subject, runs)) => Entry::Title { subject, runs: Some(runs) },
        None => Entry::Title { subject, runs: None },
    })
}

fn footer(line: &str) -> Option<Entry<'_>> {
    let (numbers, rest) = line.split_once("seconds ")?;
    let (words, trailer) = split_trailer(without_arrow(rest))?;
    let timer = match words {
        "time elapsed" => Timer::Elapsed,
        "user" => Timer::User,
        "sys" => Timer::System,
        _ => return None,
    };
    let (mean, deviation) = numbers.split_once("+-").unwrap_or((numbers, ""));
    let seconds = number::plain(mean.trim())?;
    let error = (trailer.shares.error.map(|percent| percent / 100.0))
        .or_else(|| Some(number::plain(deviation.trim())? / seconds).filter(|e| e.is_finite()));
    let count = GivenCount::new(Ok(Some((seconds * 1e9).round()).filter(|ns| ns.is_finite())?));
    let nanoseconds = error.map_or(count, |error| count.with_relative_error(error));
    Some(Entry::Footer { timer, nanoseconds, mark: number::mark_of(mean) })
}
