//! The table of `perf stat --topdown`, as text or `-x`:
//!
//! `[time] [place [cpus]] [cgroup] percentage...`

use pmuscope_core::{Location, Missing};

use super::entry::{Entry, Row, Table};
use super::names::{IN_WORDS, is_node};
use super::number::{self, starts_with_digit};
use super::place;

const EACH_PERCENTAGE: &str = "a percentage under each heading of the table";
const SEPARATORS: [char; 4] = [',', ';', '|', '\t'];
/// The headings of the columns before the percentages.
const PREFIX_HEADINGS: [&str; 13] = [
    "#", "time", "cpu", "cpus", "ctrs", "core", "cluster", "cache", "die", "socket", "node",
    "comm-pid", "cgroup",
];

pub(super) fn may_start_header(line: &str) -> bool {
    !line.contains('.') && split_node(after_prefix(line)).is_some()
}

/// Reads a line that has only the names of top-down nodes.
pub(super) fn header(line: &str) -> Option<Table> {
    let (mut nodes, mut rest) = (Vec::new(), after_prefix(line));
    while !rest.is_empty() {
        let (node, after) = split_node(rest)?;
        nodes.push(node.to_owned());
        rest = after.trim_start_matches(is_filler);
    }
    let separator = line.chars().find(|it| SEPARATORS.contains(it));
    (nodes.len() > 1 || nodes.len() == 1 && line.contains('%'))
        .then_some(Table { nodes, separator })
}

fn is_filler(it: char) -> bool {
    it.is_whitespace() || it == '"' || SEPARATORS.contains(&it)
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(is_filler).unwrap_or(text.len()))
}

fn after_prefix(line: &str) -> &str {
    let mut rest = line.trim_start_matches(is_filler);
    while PREFIX_HEADINGS.iter().any(|prefix| prefix.eq_ignore_ascii_case(split_word(rest).0)) {
        rest = split_word(rest).1.trim_start_matches(is_filler);
    }
    rest
}

fn split_node(text: &str) -> Option<(&str, &str)> {
    if let Some(rest) = text.strip_prefix('%').or_else(|| text.strip_prefix("percent of slots")) {
        return Some(split_word(rest.trim_start())).filter(|(name, _)| is_node(name));
    }
    IN_WORDS.iter().find_map(|&(words, name)| {
        let (start, rest) = text.split_at_checked(words.len())?;
        (start.eq_ignore_ascii_case(words) && split_word(rest).0.is_empty()).then_some((name, rest))
    })
}

impl Table {
    pub(super) fn parse<'l>(&self, line: &'l str) -> Entry<'l> {
        let (time, rest) = match number::timestamp(line) {
            Some((time, rest)) => (Some(time), self.after_cell(rest)),
            None => (None, line),
        };
        let thread = || {
            place::threads(rest).find(|(_, after)| {
                let name = &rest[..rest.len() - after.len()];
                split_word(after).0.is_empty()
                    && name.contains(char::is_alphabetic)
                    && !name.contains(" -")
            })
        };
        let (location, rest) = match place::location(rest).or_else(thread) {
            Some((location, after)) => (location, self.after_cell(after)),
            None => (Location::All, rest),
        };
        let mut cells = self.cells(rest);
        if place::is_sum(location) && !cells.is_empty() {
            cells.remove(0);
        }
        let filled = cells.iter().filter(|it| !it.is_empty()).count();
        let has_cgroup = (filled == 1 || filled > self.nodes.len())
            && cells
                .first()
                .is_some_and(|it| self.percentage(it).is_none() && !starts_with_digit(it));
        let cgroup = if has_cgroup { cells.remove(0) } else { String::new() };
        let has_prefix = time.is_some() || location != Location::All;
        let is_like_value =
            |cell: &String| cell.is_empty() || starts_with_digit(cell.trim_start_matches('-'));
        if !has_prefix && (cells.is_empty() || !cells.iter().all(is_like_value)) {
            return Entry::Foreign;
        }
        // A place that was idle has no percentages.
        if cells.iter().all(String::is_empty) {
            cells = vec![String::new(); self.nodes.len()];
        }
        let rows = self.nodes.iter().zip(&cells).map(|(node, cell)| {
            let row = Row::figure(location, node.clone(), self.percentage(cell)?);
            Some(Row { time, cgroup: cgroup.clone().into(), ..row })
        });
        let has_all =
            cells.get(self.nodes.len()..).is_some_and(|it| it.iter().all(String::is_empty));
        match rows.collect() {
            Some(rows) if has_all => Entry::Figures(rows),
            _ => Entry::Damaged(EACH_PERCENTAGE),
        }
    }

    fn after_cell<'l>(&self, text: &'l str) -> &'l str {
        let text = text.trim_start();
        self.separator.and_then(|it| text.strip_prefix(it)).unwrap_or(text)
    }

    fn cells(&self, text: &str) -> Vec<String> {
        let Some(separator) = self.separator else {
            return text.split_whitespace().map(str::to_owned).collect();
        };
        let cells: Vec<_> = text.split(separator).map(|it| it.trim_matches([' ', '"'])).collect();
        // Under a decimal comma, each percentage takes two of the cells that commas separate.
        let filled = cells.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1);
        match filled.checked_sub(2 * self.nodes.len()) {
            Some(prefix_cells)
                if separator == ',' && self.nodes.len() > 1 && !text.contains('.') =>
            {
                let pairs = cells[prefix_cells..filled].chunks(2).map(|pair| pair.join("."));
                cells[..prefix_cells].iter().map(ToString::to_string).chain(pairs).collect()
            }
            _ => cells.into_iter().map(str::to_owned).collect(),
        }
    }

    /// Reads a cell as a percentage. In text each has a decimal, unless the line was cut.
    fn percentage(&self, cell: &str) -> Option<Result<f64, Missing>> {
        let cell = cell.trim_end_matches('%');
        if matches!(cell, "" | "nan" | "-nan") {
            return Some(Err(Missing::NotCounted));
        }
        number::plain(cell)
            .filter(|_| self.separator.is_some() || cell.contains(['.', ',']))
            .map(Ok)
    }
}
