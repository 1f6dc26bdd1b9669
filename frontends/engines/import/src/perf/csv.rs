//! A line of `perf stat -x`:
//!
//! `[time] [place [cpus]] count [unit] event [cgroup] [error%] [run-time running [error%] metric unit]`

use std::time::Duration;

use pmuscope_core::{Location, Missing};

use super::entry::{A_COUNT, A_NAME, Confidence, Entry, Metric, Reading, Row, placeholder};
use super::fields::{Fields, punctuation, split_ungrouped, take_grouped, text_of};
use super::names::{
    can_be_event, has_percentage, is_like_event, is_metric_group, is_unit, split_old_unit,
};
use super::number::{self, Grouped, starts_with_digit};
use super::place;
use super::tail::{Tail, find_old_tail, find_tail};

const A_TAIL: &str = "the run time and the percentage running after the event";

/// What the lines of one output have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Dialect {
    pub(super) separator: String,
    /// Whether the run time and the share running follow the event, as they do since 4.1.
    pub(super) has_run_times: bool,
}

#[derive(Clone, Copy)]
struct Prefix {
    time: Option<Duration>,
    location: Location,
    cpus: u32,
}

impl Dialect {
    pub(super) fn parse<'l>(&self, line: &'l str) -> Entry<'l> {
        let mut fields = Fields::new(line, &self.separator);
        let time = take_time(&mut fields);
        let mut located = fields;
        let location = located.parse(place::location).unwrap_or(Location::All);
        let cpus = if place::is_sum(location) { take_cpus(&mut located, location) } else { 0 };
        let entry = self.row(located, Prefix { time, location, cpus });
        let is_perfs = |it: &_| matches!(it, Entry::Count(_) | Entry::Remark | Entry::Group { .. });
        if is_perfs(&entry) {
            return entry;
        }
        let of_thread = |(location, rest): (Location, &'l str)| {
            let fields = fields.after(rest.strip_prefix('"').unwrap_or(rest))?;
            let entry = self.row(fields, Prefix { time, location, cpus: 0 });
            (is_perfs(&entry) || matches!(entry, Entry::Damaged(A_TAIL))).then_some(entry)
        };
        place::threads(fields.rest()).find_map(of_thread).unwrap_or(entry)
    }

    /// Whether a row goes on to the two fields of a metric.
    pub(super) fn has_metric_fields(&self, line: &str) -> bool {
        let mut fields = Fields::new(line, &self.separator);
        fields.find(|&field| can_be_event(field) && place::location(field).is_none());
        find_tail(fields).is_some_and(|(_, _, after)| after.count() >= 2)
    }

    /// The metric in the last two fields, if it may be a percentage.
    pub(super) fn metric<'l>(&self, line: &'l str) -> Option<Metric<'l>> {
        if !has_percentage(line) {
            return None;
        }
        let mut fields = line.rsplit(&self.separator).map(|it| it.trim_matches([' ', '"']));
        let label = fields.find(|field| !field.is_empty()).filter(|it| !starts_with_digit(it))?;
        let (last, before) = (fields.next()?, fields.next().unwrap_or(""));
        // Under a decimal comma it takes two fields. A spreadsheet leaves `100` of a share.
        let is_split = self.separator == "," && last.len() == 1 && !matches!(before, "" | "100");
        let value = if is_split { number::plain(&format!("{before}.{last}")) } else { None };
        Some(Metric { value: value.or_else(|| number::plain(last))?, label, location: None })
    }

    fn row<'l>(&self, start: Fields<'l, '_>, prefix: Prefix) -> Entry<'l> {
        let has_prefix = prefix.time.is_some() || prefix.location != Location::All;
        let mut after_value = start;
        let Some((value, grouped)) = take_value(&mut after_value) else {
            return without_count(start, has_prefix);
        };
        let (unit, name_start) = self.split_unit(after_value);
        let mut fields = name_start;
        let name = fields.next().unwrap_or("");
        let has_empty_unit = unit.is_empty() && name_start.rest().len() < after_value.rest().len();
        let is_like_row =
            has_prefix || value.is_err() || is_unit(unit) || self.has_run_times && has_empty_unit;
        let found = if self.has_run_times { find_tail(fields) } else { find_old_tail(fields) };
        let (name_end, Tail { shares, time_running_ns }, _) = match found {
            Some(found) if can_be_event(name) => found,
            _ if !is_like_row => return Entry::Foreign,
            _ => return Entry::Damaged(if can_be_event(name) { A_TAIL } else { A_NAME }),
        };
        let (name, cgroup) = if name_end.rest().len() == fields.rest().len() {
            (name, "")
        } else {
            self.name_and_cgroup(name_start.up_to(name_end))
        };
        let (name, unit) = split_old_unit(name, unit);
        let punctuation =
            grouped.map(|count| punctuation(count, unit, name_end)).unwrap_or_default();
        // A mangled time passes for a count, and its row must be refused and not skipped.
        let is_likely = is_like_row || is_like_event(name) || punctuation.is_mixed;
        let is_marked = self.has_run_times || prefix.time.is_some() || value.is_err();
        Entry::Count(Row {
            time: prefix.time,
            location: prefix.location,
            name: text_of(name),
            unit: text_of(unit),
            cgroup: text_of(cgroup),
            reading: Reading { shares, time_running_ns, cpus: prefix.cpus, ..Reading::new(value) },
            confidence: Confidence::of(is_likely, is_marked),
            punctuation,
        })
    }

    /// Splits off the unit, for which old versions have no field.
    #[inline]
    fn split_unit<'l, 's>(&self, start: Fields<'l, 's>) -> (&'l str, Fields<'l, 's>) {
        let mut after = start;
        let unit = after.next().unwrap_or("");
        let is_name = || {
            let is_last_word = !after.peek().is_some_and(can_be_event);
            is_last_word || unit.contains('=') || !self.has_run_times && is_like_event(unit)
        };
        if !unit.is_empty() && !is_unit(unit) && is_name() { ("", start) } else { (unit, after) }
    }

    /// Splits an event's name from its cgroup. perf does not quote a name that holds the separator.
    fn name_and_cgroup<'l>(&self, text: &'l str) -> (&'l str, &'l str) {
        let separator = self.separator.as_str();
        let is_in_names = matches!(separator, ":" | "-" | "_" | "." | "=");
        let start = Fields::new(text, separator);
        let mut fields = start;
        let mut is_in_terms = false;
        while let Some(field) = fields.next() {
            if field.starts_with('"') {
                break;
            }
            is_in_terms ^= field.bytes().filter(|&byte| byte == b'/').count() % 2 == 1;
            let rest = fields.rest();
            let continues = is_in_terms && rest.contains('/')
                || is_in_names && rest.starts_with(char::is_alphanumeric)
                || rest.starts_with(['[', '(']);
            if !continues {
                break;
            }
        }
        (start.up_to(fields), fields.rest().trim_end_matches(separator).trim_ascii())
    }
}

/// Takes an interval's time. A summary's rows say `summary` instead, or nothing.
fn take_time<'l>(fields: &mut Fields<'l, '_>) -> Option<Duration> {
    let mut after = *fields;
    // Its padding may be within quotes.
    let seconds = |text: &'l str| {
        number::seconds(text.trim_ascii_start()).map(|(time, places, rest)| ((time, places), rest))
    };
    let Some((time, decimals)) = after.parse(seconds) else {
        fields.parse(|text| Some(((), text.strip_prefix("summary")?)));
        return None;
    };
    // A spreadsheet drops the last zeros, and then only the next field tells a time from a count.
    let mut next = after;
    if decimals < 9 && next.parse(place::location).is_none() && take_value(&mut next).is_none() {
        return None;
    }
    *fields = after;
    Some(time)
}

/// Takes the number of CPUs that were added up. A `percore` event among CPUs has none.
fn take_cpus(fields: &mut Fields<'_, '_>, location: Location) -> u32 {
    let mut after = *fields;
    let Some(cpus) = after.next().and_then(|field| field.parse().ok()) else { return 0 };
    let next = after.take(2).find(|field| !field.is_empty());
    if matches!(location, Location::Core { .. }) && next.is_some_and(can_be_event) {
        return 0;
    }
    *fields = after;
    cpus
}

/// Takes the count. Under a decimal comma, it fills two of the fields that commas separate.
#[inline]
fn take_value(fields: &mut Fields<'_, '_>) -> Option<(Result<f64, Missing>, Option<Grouped>)> {
    (fields.parse(split_ungrouped).map(|value| (Ok(value), None)))
        .or_else(|| fields.parse(placeholder).map(|reason| (Err(reason), None)))
        .or_else(|| {
            // One such as `1,234` that was typed without quotes fills several fields.
            let count = take_grouped(fields).or_else(|| fields.parse(number::grouped))?;
            Some((Ok(count.value), Some(count)))
        })
        .or_else(|| fields.parse(number::split_plain).map(|value| (Ok(value), None)))
}

/// Reads a line that has no count. One for a metric or a group of them leaves that field empty.
fn without_count<'l>(fields: Fields<'l, '_>, has_prefix: bool) -> Entry<'l> {
    let mut rest = fields;
    let is_empty = rest.next() == Some("");
    let has_event = rest.nth(1).is_some_and(can_be_event) && find_tail(rest).is_some();
    if is_empty && !has_event && { fields }.nth(3).is_some() {
        match { fields }.find(|field| is_metric_group(field.trim_start_matches('"'))) {
            Some(heading) => {
                let shares = find_tail(fields).map(|(_, tail, _)| tail.shares).unwrap_or_default();
                Entry::Group { heading, shares }
            }
            None => Entry::Remark,
        }
    } else if has_prefix || has_event || fields.rest().starts_with("<not") {
        Entry::Damaged(A_COUNT)
    } else {
        Entry::Foreign
    }
}
