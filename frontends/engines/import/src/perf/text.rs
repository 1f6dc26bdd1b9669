//! A line of perf's table:
//!
//! `[time] [place [cpus]] count [unit] event [cgroup] [# metric] [( +- error% )] [(running%)]`

use std::time::Duration;

use pmuscope_core::Location;

use super::entry::{A_COUNT, A_NAME, Confidence, Entry, Punctuation, Reading, Row, placeholder};
use super::names::{can_be_event, is_like_event, is_metric_group, is_unit, is_whole_unit};
use super::number::{self, split_digits, starts_with_digit};
use super::place;
use super::trailer::{Trailer, split_trailer};
use super::words::{ends_word, split_word, starts_remark, unpadded};

#[derive(Clone, Copy)]
struct Context {
    time: Option<Duration>,
    location: Location,
    cpus: u32,
    trailer: Trailer,
    known_mark: Option<char>,
}

pub(super) fn parse(line: &str, known_mark: Option<char>) -> Entry<'_> {
    let (time, line) = match number::timestamp(line) {
        Some((time, rest)) if ends_word(rest) => (Some(time), unpadded(rest)),
        _ => (None, line),
    };
    let Some((words, trailer)) = split_trailer(line) else {
        return Entry::Damaged("a whole percentage in brackets at the end");
    };
    let (location, cpus, rest) = split_place(words);
    let context = Context { time, location, cpus, trailer, known_mark };
    let entry = row(rest, context);
    if !matches!(entry, Entry::Foreign | Entry::Damaged(_)) {
        return entry;
    }
    let threads = place::threads(words).filter(|(_, rest)| ends_word(rest));
    threads
        .map(|(location, rest)| row(unpadded(rest), Context { location, cpus: 0, ..context }))
        .find(|entry| {
            matches!(entry, Entry::Count(_) | Entry::Continuation(_) | Entry::Group { .. })
        })
        .unwrap_or(entry)
}

fn split_place(words: &str) -> (Location, u32, &str) {
    let Some((location, after)) = place::location(words).filter(|(_, rest)| ends_word(rest)) else {
        return (Location::All, 0, words);
    };
    let rest = unpadded(after);
    let (digits, after_digits) = split_digits(rest);
    let next = unpadded(after_digits);
    // A `percore` event among CPUs names its core, but no number of CPUs.
    let is_count = || {
        let is_padded = after.len() - rest.len() > 1;
        let is_group = after_digits.len() - next.len() <= 3 && !after_digits.starts_with("  ");
        is_padded && is_group && split_digits(next).0.len() == 3
            || can_be_event(split_word(next).0) && !is_metric_group(next)
    };
    let has_cpus = place::is_sum(location)
        && ends_word(after_digits)
        && !(matches!(location, Location::Core { .. }) && is_count());
    match digits.parse() {
        Ok(cpus) if has_cpus => (location, cpus, next),
        _ => (location, 0, rest),
    }
}

fn row(words: &str, context: Context) -> Entry<'_> {
    let Context { time, location, cpus, trailer, known_mark } = context;
    let (value, number, after) = match (placeholder(words), number::grouped(words)) {
        (Some((reason, after)), _) if ends_word(after) => (Err(reason), None, after),
        (_, Some((number, after))) if ends_word(after) => (Ok(number.value), Some(number), after),
        _ => return without_count(words, context),
    };
    let rest = unpadded(after);
    if rest.starts_with("seconds ") {
        return Entry::Foreign;
    }
    let is_spaced = after.len() - rest.len() > 1;
    let Some([unit, name, cgroup]) = unit_name_and_cgroup(rest, is_spaced) else {
        return Entry::Damaged(A_NAME);
    };
    let shown = number.and_then(|number| number.mark);
    let is_whole = is_whole_unit(unit);
    let has_fraction = number.is_some_and(|number| number.has_fraction);
    if is_whole && has_fraction && known_mark.or(trailer.mark).is_some_and(|m| Some(m) != shown) {
        return Entry::Damaged("a count with three digits in each group");
    }
    let is_sure = time.is_some() || value.is_err();
    let is_likely = is_sure || is_spaced && unit.is_empty() || is_unit(unit) || is_like_event(name);
    let ambiguity = number.and_then(|number| number.ambiguity);
    let implied = number.filter(|_| is_whole).and_then(number::Grouped::mark_if_whole);
    Entry::Count(Row {
        time,
        location,
        name: name.into(),
        unit: unit.into(),
        cgroup: cgroup.into(),
        reading: Reading { shares: trailer.shares, cpus, ..Reading::new(value) },
        confidence: Confidence::of(is_likely, is_sure || trailer.is_present()),
        punctuation: Punctuation {
            shown: shown.or(trailer.mark).or(implied),
            ambiguity: ambiguity.filter(|_| !is_whole),
            is_mixed: false,
        },
    })
}

/// Splits the words after a count. perf puts one space between a count and its unit, and more where
/// there is no unit.
fn unit_name_and_cgroup(words: &str, is_spaced: bool) -> Option<[&str; 3]> {
    let (first, after_first) = split_word(words);
    let has_unit = is_unit(first)
        || !is_spaced && !is_like_event(first) && can_be_event(split_word(after_first).0);
    let (mut unit, words) = if has_unit { (first, after_first) } else { ("", words) };
    let (mut name, mut rest) = if has_unit { split_word(words) } else { (first, after_first) };
    if let Some(after) = rest.strip_prefix("(msec)") {
        (unit, rest) = ("msec", unpadded(after));
    }
    if rest.starts_with('[') {
        let (pmu, after) = split_word(rest);
        pmu.strip_suffix(']')?;
        name = &words[..words.len() - rest.len() + pmu.len()];
        rest = after;
    }
    let (cgroup, extra) = match split_word(rest) {
        ("", _) => ("", ""),
        (word, _) if starts_remark(word) => ("", ""),
        (cgroup, extra) if starts_remark(split_word(extra).0) => (cgroup, ""),
        words => words,
    };
    let is_whole = can_be_event(name) && extra.is_empty() && !cgroup.starts_with('(');
    (is_whole && (!has_unit || can_be_event(unit) || unit == "%")).then_some([unit, name, cgroup])
}

fn without_count(words: &str, context: Context) -> Entry<'_> {
    let Context { time, location, trailer, .. } = context;
    let is_marked = trailer.is_present();
    let (first, rest) = split_word(words);
    let is_heading = first.starts_with(char::is_uppercase)
        && first.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && (rest.is_empty() || rest.starts_with('('));
    let is_like_row = || {
        let is_spaced = words[first.len()..].starts_with("  ");
        let is_no_number = matches!(first.to_lowercase().trim_start_matches('-'), "nan" | "inf");
        let has_event = rest.split_whitespace().take(2).any(is_like_event);
        starts_with_digit(first)
            || first.starts_with("<n")
            || is_no_number
            || is_marked && (has_event || is_like_event(first))
            || is_spaced && has_event
    };
    if words.is_empty() && (is_marked || time.is_some()) {
        Entry::Continuation(trailer.shares)
    } else if is_heading && (is_marked || is_metric_group(first)) {
        Entry::Group { heading: words, shares: trailer.shares }
    } else if time.is_some() || location != Location::All || is_like_row() {
        Entry::Damaged(A_COUNT)
    } else {
        Entry::Foreign
    }
}
