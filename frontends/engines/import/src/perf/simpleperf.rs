//! Reads the tables of `simpleperf stat`, as text or `--csv`:
//!
//! `[thread pid tid] [cpu] count event # comment [(share%)]`

use std::collections::HashMap;

use pmuscope_core::{GivenCount, GivenEvent, Location};

use super::entry::{Reading, Row};
use super::fields::Fields;
use super::grid::Grid;
use super::names::can_be_event;
use super::number::{self, starts_with_digit};
use super::words::without_margin;
use crate::skipped::Skipped;
use crate::{Block, Error, Line, Lines};

const TITLE: &str = "Performance counter statistics";
const FOOTER: &str = "Total test time";
const MULTIPLEXING_WARNING: &str = "It seems the number of hardware events are more than";
/// The least share of the time that passes for all of it. Counters start and stop one after
/// another, and the rates that tell their times are rounded.
const MIN_WHOLE_SHARE: f64 = 0.95;
/// The growth in time from which tables are more likely those of `--interval` than of repeats.
const INTERVAL_GROWTH: f64 = 1.5;

#[derive(Debug, Default)]
pub(super) struct SimpleperfReader {
    skipped: Skipped,
    tables: u32,
    first_time_ns: Option<f64>,
    may_be_intervals: bool,
}

/// A table that is being read.
#[derive(Default)]
struct Table {
    /// The separator of fields. `None` for text.
    separator: Option<char>,
    has_cpu_column: bool,
    counts: Vec<Count>,
    /// The index of each row by thread and name, for a table that has a row for each thread on each
    /// CPU.
    indices: HashMap<(Location, String), usize>,
    is_multiplexed: bool,
    elapsed_ns: Option<f64>,
}

struct Count {
    location: Location,
    cpu: Option<u32>,
    name: String,
    unit: &'static str,
    value: f64,
    /// How long it was counted, as far as its comment tells.
    seconds: Option<f64>,
    /// The percentage of its time that it was counted, which old versions print.
    running: Option<f64>,
}

pub(super) fn is_title(line: &str) -> bool {
    let rest = without_margin(line).trim_start_matches('"').strip_prefix(TITLE);
    rest.is_some_and(|rest| !rest.contains(char::is_alphanumeric))
}

impl SimpleperfReader {
    /// A reader at a title. `skipped` has the lines above the first title.
    pub(super) fn new(skipped: Skipped) -> Self {
        Self { skipped, ..Self::default() }
    }

    pub(super) fn take_notes(&mut self) -> Vec<String> {
        let intervals = std::mem::take(&mut self.may_be_intervals).then(|| {
            "each of simpleperf's tables is read as a run of its own, \
             which those of its --interval are not"
                .to_owned()
        });
        self.skipped.take_note("simpleperf's counts").into_iter().chain(intervals).collect()
    }

    /// Reads from a title up to the next, since a warning about a table comes after it.
    pub(super) fn read_table(&mut self, lines: &mut Lines) -> Result<Block, Error> {
        let title = lines.next_line()?.ok_or(Error::new("expected simpleperf's title"))?;
        let separator = title.text.chars().find(|it| matches!(it, ',' | ';'));
        let separator = separator.or(title.text.ends_with('\t').then_some('\t'));
        let (mut table, first_line) = (Table { separator, ..Table::default() }, title.number);
        self.skipped.use_line(first_line);
        while let Some(line) = lines.peek()?.filter(|line| !is_title(line.text)) {
            if table.take(line)? {
                self.skipped.use_line(line.number);
            } else if !without_margin(line.text).is_empty() {
                self.skipped.add(line);
            }
            lines.skip_line()?;
        }
        if let Some(time) = table.elapsed_ns {
            let first = *self.first_time_ns.get_or_insert(time);
            self.may_be_intervals |= self.tables == 1 && time > INTERVAL_GROWTH * first;
        }
        let mut block = table.into_block().map_err(|error| error.at(first_line))?;
        (block.heading.line, block.output) = (first_line, self.tables);
        self.tables = self.tables.saturating_add(1);
        Ok(block)
    }
}

impl Table {
    /// Returns whether the line is part of the table.
    fn take(&mut self, line: Line<'_>) -> Result<bool, Error> {
        let text = without_margin(line.text);
        self.is_multiplexed |= text.contains(MULTIPLEXING_WARNING);
        if self.elapsed_ns.is_some() || text.contains("time_enabled,") {
            return Ok(false);
        }
        if let Some(rest) = text.trim_start_matches('"').strip_prefix(FOOTER) {
            let seconds =
                number::split_plain(rest.trim_start_matches(|it: char| !it.is_ascii_digit()));
            let (seconds, _) = seconds.ok_or_else(|| line.error("expected a number of seconds"))?;
            self.elapsed_ns = Some((seconds * 1e9).round());
            return Ok(true);
        }
        if text.starts_with('#') && text.contains("event_name") {
            self.has_cpu_column = text.split_whitespace().any(|heading| heading == "cpu");
            return Ok(true);
        }
        let count = match self.separator {
            Some(separator) => separated_row(text, separator),
            None => text_row(text, self.has_cpu_column),
        };
        match count {
            Some(count) => self.add(count),
            None if starts_with_digit(text) || text.contains(" # ") || self.has_cells(text) => {
                return Err(line.error("expected a count and an event's name"));
            }
            None => return Ok(false),
        }
        Ok(true)
    }

    fn has_cells(&self, line: &str) -> bool {
        self.separator.is_some_and(|separator| line.split(separator).nth(3).is_some())
    }

    /// Adds a row. A thread's counts on its CPUs are added up.
    fn add(&mut self, count: Count) {
        if count.cpu.is_some() && matches!(count.location, Location::Thread(_)) {
            let (key, next) = ((count.location, count.name.clone()), self.counts.len());
            if let Some(sum) = self.counts.get_mut(*self.indices.entry(key).or_insert(next)) {
                sum.value += count.value;
                sum.seconds = sum.seconds.zip(count.seconds).map(|(sum, more)| sum + more);
                return;
            }
        }
        self.counts.push(count);
    }

    /// Whether some hardware event had its counter for less time than another event ran.
    fn has_unequal_times(&self) -> bool {
        let mut longest: HashMap<Location, f64> = HashMap::new();
        for count in &self.counts {
            let seconds = longest.entry(count.location).or_default();
            *seconds = seconds.max(count.seconds.unwrap_or(0.0));
        }
        self.counts.iter().filter(|count| needs_counter(&count.name)).any(|count| {
            count.seconds.is_some_and(|it| it < MIN_WHOLE_SHARE * longest[&count.location])
        })
    }

    fn into_block(self) -> Result<Block, Error> {
        if self.counts.is_empty() {
            return Err(Error::new("expected counts below simpleperf's title"));
        }
        let is_multiplexed = self.is_multiplexed || self.has_unequal_times();
        let mut grid = Grid::default();
        for count in &self.counts {
            let is_short = is_multiplexed || count.running.is_some_and(|it| it < 100.0);
            let mut reading = Reading::new(Ok(count.value));
            if is_short && needs_counter(&count.name) {
                (reading.is_unscaled, reading.shares.running) = (true, count.running);
            }
            let row = Row::new(count.location, count.name.as_str().into(), count.unit, reading);
            grid.push(&row).map_err(|limit| Error::new(format!("over the limit of {limit}")))?;
        }
        let mut block = Block::default();
        grid.empty_into(&mut block);
        block.heading.elapsed = self.elapsed_ns.map(|time| GivenCount::new(Ok(time)));
        Ok(block)
    }
}

fn text_row(line: &str, has_cpu_column: bool) -> Option<Count> {
    let (cells, comment) = line.rsplit_once(" #")?;
    let cells: Vec<_> = cells.split_whitespace().collect();
    let comment: Vec<_> = comment.split_whitespace().collect();
    // A thread's name may have spaces and numbers.
    let has_cpu = has_cpu_column || cells.len() == 3;
    count(&cells, has_cpu, &comment)
}

fn separated_row(line: &str, separator: char) -> Option<Count> {
    let separator = separator.to_string();
    let fields = Fields::new(line, &separator);
    let cells: Vec<_> = fields.map(|cell| cell.trim_matches('"')).collect();
    let is_name = |&at: &usize| {
        can_be_event(cells[at]) && !starts_with_digit(cells[at]) && value(cells[at - 1]).is_some()
    };
    let (cells, comment) = cells.split_at((1..cells.len()).find(is_name)? + 1);
    count(cells, matches!(cells.len(), 3 | 6), comment)
}

fn count(cells: &[&str], has_cpu: bool, comment: &[&str]) -> Option<Count> {
    let [prefix @ .., count, name] = cells else { return None };
    let (prefix, cpu) = match prefix {
        [prefix @ .., cpu] if has_cpu => (prefix, Some(cpu.parse().ok()?)),
        _ => (prefix, None),
    };
    let location = match prefix {
        [] => cpu.map_or(Location::All, Location::Cpu),
        [.., pid, tid] if pid.parse::<u32>().is_ok() => Location::Thread(tid.parse().ok()?),
        _ => return None,
    };
    let (value, unit) = value(count).filter(|_| can_be_event(name))?;
    let running =
        comment.iter().find_map(|it| number::plain(it.strip_prefix('(')?.strip_suffix("%)")?));
    let seconds = if unit.is_empty() { seconds(value, comment) } else { Some(value / 1e3) };
    Some(Count { location, cpu, name: (*name).to_owned(), unit, value, seconds, running })
}

/// A count and its unit. simpleperf writes the same in every locale.
fn value(cell: &str) -> Option<(f64, &'static str)> {
    if let Some(milliseconds) = cell.strip_suffix("(ms)") {
        return Some((number::plain(milliseconds)?, "msec"));
    }
    match number::grouped(cell) {
        Some((count, "")) if !count.has_fraction => Some((count.value, "")),
        _ => number::plain(cell).filter(|count| count.fract() == 0.0).map(|count| (count, "")),
    }
}

/// The time for which a count was counted, from the rate in its comment.
fn seconds(count: f64, comment: &[&str]) -> Option<f64> {
    let [rate, unit, ..] = comment else { return None };
    let factor = match *unit {
        "GHz" | "G/sec" => 1e9,
        "M/sec" => 1e6,
        "K/sec" => 1e3,
        "/sec" => 1.0,
        _ => return None,
    };
    // A small rate has too few digits.
    Some(count / (number::plain(rate).filter(|&rate| rate >= 0.1)? * factor))
}

/// Whether an event takes a hardware counter, as software events and tracepoints do not.
fn needs_counter(name: &str) -> bool {
    let name = GivenEvent::new(name, "").bare_name();
    let is_software =
        ["-clock", "-faults", "-switches", "-migrations"].iter().any(|it| name.ends_with(it));
    !is_software && !name.contains(':')
}
