//! The lines that are some other program's, and the note that lists them.

use std::ops::RangeInclusive;

use crate::lines::Line;

const MAX_RANGES: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Skipped {
    ranges: Vec<RangeInclusive<u64>>,
    /// How many lines there was no room to list.
    unlisted: u64,
    /// The last line that was used.
    last_used: u64,
    last_text: String,
    last_number: u64,
}

impl Skipped {
    /// Marks a line as used, which ends a range as a blank line does not.
    pub(crate) fn use_line(&mut self, number: u64) {
        self.last_used = number;
    }

    pub(crate) fn add(&mut self, line: Line<'_>) {
        self.add_range(line.number..=line.number);
        line.text.clone_into(&mut self.last_text);
        self.last_number = line.number;
    }

    /// Adds skipped lines. The range may reach back over others.
    pub(crate) fn add_range(&mut self, lines: RangeInclusive<u64>) {
        let (mut start, mut end) = lines.into_inner();
        let touches = |last: &mut RangeInclusive<u64>, start: u64| {
            self.last_used <= *last.end() || start <= last.end() + 1
        };
        while let Some(last) = self.ranges.pop_if(|last| touches(last, start)) {
            (start, end) = (start.min(*last.start()), end.max(*last.end()));
        }
        if self.ranges.len() < MAX_RANGES {
            self.ranges.push(start..=end);
        } else {
            self.unlisted += end - start + 1;
        }
    }

    /// The line before this one, if it was skipped.
    pub(crate) fn just_before(&self, number: u64) -> Option<Line<'_>> {
        let (text, last) = (self.last_text.as_str(), self.last_number);
        let line = Line { text, number: last, has_newline: true, is_code_fence: false };
        (last > 0 && last + 1 == number).then_some(line)
    }

    /// The note that lists the skipped lines. `what` is what the other lines are.
    pub(crate) fn take_note(&mut self, what: &str) -> Option<String> {
        let is_one = matches!(&self.ranges[..], [only] if only.start() == only.end());
        let show = |range: RangeInclusive<u64>| match range.into_inner() {
            (start, end) if start == end => start.to_string(),
            (start, end) => format!("{start}-{end}"),
        };
        let list = self.ranges.drain(..).map(show).collect::<Vec<_>>().join(", ");
        Some(match std::mem::take(&mut self.unlisted) {
            _ if list.is_empty() => return None,
            0 if is_one => format!("skipped line {list}, which is not {what}"),
            0 => format!("skipped lines {list}, which are not {what}"),
            more => format!("skipped lines {list} and {more} more, which are not {what}"),
        })
    }
}
