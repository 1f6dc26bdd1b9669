//! A line of `perf stat -j`.
//!
//! No JSON parser takes them all. perf writes `100,00` under a decimal comma, and some versions
//! leave out commas and braces.

use std::borrow::Cow;
use std::time::Duration;

use pmuscope_core::{Location, Missing};
use serde::de::IgnoredAny;

use super::entry::{
    A_COUNT, A_NAME, Confidence, Entry, Metric, Punctuation, Reading, Row, Shares, placeholder,
};
use super::{names, number, place};

const WHOLE_OBJECT: &str = "a whole JSON object";

/// The values of the keys that matter, as written but for quotes.
#[derive(Default)]
struct Members<'l> {
    time: Option<&'l str>,
    place: Option<(&'l str, &'l str)>,
    cpus: Option<&'l str>,
    value: Option<&'l str>,
    unit: &'l str,
    event: Option<&'l str>,
    cgroup: &'l str,
    error: Option<&'l str>,
    run_time: Option<&'l str>,
    running: Option<&'l str>,
    metric_value: Option<&'l str>,
    metric_unit: &'l str,
    group: Option<&'l str>,
    has_remark: bool,
    /// The nodes and percentages of `--topdown`.
    figures: Vec<(&'l str, &'l str)>,
}

pub(super) fn parse(line: &str) -> Entry<'_> {
    if !line.starts_with(['{', '"']) {
        let has_row = line.contains("\"counter-value\"") || line.contains("\"event-runtime\"");
        return if has_row { Entry::Damaged(WHOLE_OBJECT) } else { Entry::Foreign };
    }
    let mut members = Members::default();
    let is_whole = members.read(line).is_some();
    let is_row = members.value.is_some() || members.event.is_some() && members.running.is_some();
    let has_prefix = members.time.is_some() || members.place.is_some();
    let is_cut = !is_whole && (has_prefix || line.starts_with("{\"counter-"));
    if is_row && is_whole {
        members.row().map_or_else(Entry::Damaged, Entry::Count)
    } else if let Some(heading) = members.group.filter(|_| !is_row) {
        let shares = Shares { running: members.running.and_then(number), error: None };
        Entry::Group { heading, shares }
    } else if is_whole && !members.figures.is_empty() {
        members.figures().map_or_else(Entry::Damaged, Entry::Figures)
    } else if !is_row && members.has_remark {
        Entry::Remark
    } else if is_row || is_cut || line.contains("\"counter-value\"") {
        Entry::Damaged(WHOLE_OBJECT)
    } else {
        Entry::Foreign
    }
}

pub(super) fn metric(line: &str) -> Option<Metric<'_>> {
    let mut members = Members::default();
    members.read(Some(line).filter(|line| names::has_percentage(line))?)?;
    let (value, label) = (number(members.metric_value?)?, members.metric_unit);
    Some(Metric { value, label, location: members.place.and_then(location) })
}

impl<'l> Members<'l> {
    fn read(&mut self, line: &'l str) -> Option<()> {
        let mut rest = line;
        loop {
            let is_filler = |byte| matches!(byte, b' ' | b',' | b'{' | b'}' | b'\t');
            let Some(start) = rest.bytes().position(|byte| !is_filler(byte)) else {
                let is_left_open = self.running.is_some() && rest.contains(',');
                return (rest.contains('}') || is_left_open).then_some(());
            };
            let (key, after) = split_string(&rest[start..])?;
            let after = after.trim_ascii_start().strip_prefix(':')?.trim_ascii_start();
            let value;
            (value, rest) = split_value(after)?;
            self.set(key, value)?;
        }
    }

    fn set(&mut self, key: &'l str, value: &'l str) -> Option<()> {
        match key {
            // A second count means that two lines ran together.
            "counter-value" => return self.value.replace(value).is_none().then_some(()),
            "interval" => self.time = Some(value),
            "cpu" | "core" | "socket" | "die" | "cluster" | "cache" | "node" | "thread" => {
                self.place = Some((key, value));
            }
            "aggregate-number" | "counters" => self.cpus = Some(value),
            "unit" => self.unit = value,
            "event" => self.event = Some(value),
            "cgroup" => self.cgroup = value,
            "variance" => self.error = Some(value),
            "event-runtime" => self.run_time = Some(value),
            "pcnt-running" => self.running = Some(value),
            "metric-value" => (self.metric_value, self.has_remark) = (Some(value), true),
            "metric-unit" => self.metric_unit = value,
            "metricgroup" => self.group = Some(value),
            "note" => self.has_remark = true,
            _ if self.value.is_none() && !self.has_remark => {
                self.figures.extend(names::node(key).map(|node| (node, value)));
            }
            _ => {}
        }
        Some(())
    }

    #[inline]
    fn time_and_place(&self) -> Result<(Option<Duration>, Location), &'static str> {
        let time = self.time.map(|time| seconds(time).ok_or("seconds as the `interval`"));
        let place = self.place.map(|place| location(place).ok_or("a CPU, core or the like"));
        Ok((time.transpose()?, place.transpose()?.unwrap_or(Location::All)))
    }

    fn figures(&self) -> Result<Vec<Row<'l>>, &'static str> {
        let (time, location) = self.time_and_place()?;
        let rows = self.figures.iter().map(|&(node, percent)| {
            let percent = number(percent.trim_end_matches('%')).ok_or(Missing::NotCounted);
            let row = Row::figure(location, node.to_owned(), percent);
            Row { time, cgroup: unescaped(self.cgroup), ..row }
        });
        Ok(rows.collect())
    }

    fn row(&self) -> Result<Row<'l>, &'static str> {
        let value = self.value.ok_or(A_COUNT)?;
        let value = match placeholder(value) {
            Some((reason, _)) => Err(reason),
            None => Ok(number(value).ok_or(A_COUNT)?),
        };
        let (time, location) = self.time_and_place()?;
        let running = self.running.map(|share| number(share).ok_or("a number as `pcnt-running`"));
        let reading = Reading {
            shares: Shares { running: running.transpose()?, error: self.error.and_then(number) },
            time_running_ns: self.run_time.and_then(number),
            cpus: self.cpus.and_then(|cpus| cpus.parse().ok()).unwrap_or(0),
            ..Reading::new(value)
        };
        Ok(Row {
            time,
            location,
            name: unescaped(self.event.filter(|name| !name.is_empty()).ok_or(A_NAME)?),
            unit: unescaped(self.unit),
            cgroup: unescaped(self.cgroup),
            reading,
            confidence: Confidence::Certain,
            punctuation: Punctuation::default(),
        })
    }
}

/// Reads a number, which may have an exponent if the line went through `jq`.
fn number(text: &str) -> Option<f64> {
    number::plain(text).or_else(|| text.parse().ok().filter(|value: &f64| value.is_finite()))
}

fn seconds(text: &str) -> Option<Duration> {
    match number::seconds(text) {
        Some((time, _, "")) => Some(time),
        _ => Duration::try_from_secs_f64(number(text)?).ok(),
    }
}

fn location((key, value): (&str, &str)) -> Option<Location> {
    match (key, place::location(value)) {
        (_, Some((location, ""))) => Some(location),
        ("cpu", _) => value.parse().ok().map(Location::Cpu),
        ("thread", _) => value.rsplit('-').next()?.parse().ok().map(Location::Thread),
        _ => None,
    }
}

fn split_string(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('"')?;
    let mut is_escaped = false;
    let end = text.bytes().position(|byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    })?;
    Some((&text[..end], &text[end + 1..]))
}

fn split_value(text: &str) -> Option<(&str, &str)> {
    if text.starts_with('"') {
        return split_string(text);
    }
    if text.starts_with(['[', '{']) {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        return text.split_at_checked(values.byte_offset());
    }
    let end = text.bytes().position(|byte| matches!(byte, b' ' | b'"' | b'}'));
    let value = text[..end.unwrap_or(text.len())].trim_end_matches(',');
    Some(text.split_at(value.len()))
}

/// A string's text. perf itself escapes nothing, so a backslash that starts no escape stands for
/// itself.
fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(|byte| byte == b'\\') {
        return text.into();
    }
    serde_json::from_str::<String>(&format!("\"{text}\"")).map_or(text.into(), Cow::Owned)
}
