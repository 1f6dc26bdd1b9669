//! The block that is being read, and the rules for what belongs to it and whether it is whole.

use std::mem;

use super::entry::{Confidence, Entry, Row};
use super::form::Form;
use super::grid::Grid;
use super::names::is_like_event;
use super::number::{starts_with_digit, timestamp};
use super::place;
use super::words::without_margin;
use crate::Error;
use crate::block::Heading;
use crate::lines::Line;

#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub(super) struct Draft {
    pub(super) heading: Heading,
    /// Whether a title, a footer or a row has proved the text to be perf's, and not a program's output.
    pub(super) is_proven: bool,
    /// Whether a row has what looks like an event's name, and not just like a word.
    pub(super) names_event: bool,
    /// The line of the last row, or 0 before the first.
    pub(super) last_row_line: u64,
    /// The first of the rows that the percentages of a continuation line would belong to.
    pub(super) awaiting_shares: Option<usize>,
    /// What has come since the last row.
    pub(super) gap: Gap,
    /// Whether a line was skipped between the title and the footer.
    pub(super) has_lost_rows: bool,
    /// Whether a gap has come between two rows, as in a paste with double spacing.
    has_inner_gap: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    #[default]
    None,
    Blank,
    Foreign,
}

/// What a line starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    Block,
    Output,
}

impl Draft {
    pub(super) fn has_footer(&self) -> bool {
        self.heading.elapsed.is_some()
    }

    pub(super) fn has_title(&self) -> bool {
        self.heading.subject.is_some()
    }

    pub(super) fn is_interval(&self) -> bool {
        self.heading.time.is_some()
    }

    /// Whether this is between a title and the blank line after its rows, where only perf prints.
    pub(super) fn is_in_table(&self) -> bool {
        self.has_title() && !self.has_footer() && (self.gap == Gap::None || self.last_row_line == 0)
    }

    /// Whether it is all that `perf stat --null` prints: the times, with no line where rows would be.
    pub(super) fn has_only_times(&self) -> bool {
        self.has_footer() && self.last_row_line == 0 && !self.has_lost_rows
    }

    /// Whether a row is perf's, and not a line of the program that it ran.
    pub(super) fn accepts(&self, row: &Row<'_>, form: &Form, is_new: bool, line: &str) -> bool {
        let is_text = matches!(form, Form::Text);
        let is_foreign = is_text || is_new && row.confidence < Confidence::Certain;
        if self.is_interval() && row.time.is_none() && is_foreign {
            return false;
        }
        match row.confidence {
            Confidence::Certain => true,
            Confidence::Likely => !is_new || !self.is_proven || self.has_footer(),
            Confidence::Unlikely if is_new => false,
            Confidence::Unlikely if is_text => {
                self.is_in_table() && (without_margin(line) != line || row.has_place())
            }
            Confidence::Unlikely => self.last_row_line > 0 && self.gap == Gap::None,
        }
    }

    /// Whether a line that looks like a damaged row is one.
    pub(super) fn is_damaged_by(&self, form: &Form, line: &str) -> bool {
        match form {
            Form::Text if self.is_interval() => has_timestamp(line),
            Form::Text => {
                let has_marks = line.contains(" # ") || line.contains("%)");
                let is_next = self.gap == Gap::None || self.gap == Gap::Blank && has_marks;
                self.is_in_table() || self.is_proven && !self.has_footer() && is_next
            }
            _ => self.is_proven,
        }
    }

    /// What a title starts here. One right after intervals is their summary's.
    pub(super) fn started_by_title(&self) -> Option<Start> {
        if self.last_row_line == 0 && !self.has_title() && !self.has_footer() {
            return None;
        }
        let is_summary = self.is_interval() && self.gap != Gap::Foreign;
        Some(if is_summary { Start::Block } else { Start::Output })
    }

    pub(super) fn started_by(&self, row: &Row<'_>, grid: &Grid) -> Option<Start> {
        if self.has_footer() {
            return Some(Start::Output);
        }
        match (self.heading.time, row.time) {
            (old, new) if old == new && (old.is_some() || self.gap == Gap::None) => None,
            _ if grid.rows() == 0 => None,
            (Some(old), Some(new)) if new > old => Some(Start::Block),
            (Some(_), None) if self.gap != Gap::Foreign => Some(Start::Block),
            (None, None) => {
                // Runs of `-x` or `-j` that were pasted together have nothing but a gap between.
                let is_gap = self.gap == Gap::Foreign || !self.has_inner_gap && grid.rows() > 1;
                (is_gap && !self.has_title() && grid.starts_with(row)).then_some(Start::Output)
            }
            _ => Some(Start::Output),
        }
    }

    pub(super) fn note_row(&mut self, row: &Row<'_>, line: Line<'_>) {
        let is_first = self.last_row_line == 0;
        if is_first {
            (self.heading.time, self.heading.line) = (row.time, line.number);
        }
        self.is_proven |= row.confidence == Confidence::Certain;
        self.names_event = self.names_event || is_like_event(&row.name);
        self.has_inner_gap |= mem::take(&mut self.gap) != Gap::None && !is_first;
        self.last_row_line = line.number;
    }
}

pub(super) fn has_timestamp(line: &str) -> bool {
    line.split_whitespace().any(|word| matches!(timestamp(word), Some((_, ""))))
}

pub(super) const CUT_SHORT: &str = "the file was cut short: remove its last line or last interval";

/// Tells a file that was cut short from one that merely lacks its last newline.
#[derive(Debug, Default)]
pub(super) struct Ending {
    /// Whether the first row of `-x` went on to the fields for a metric.
    has_metric_fields: bool,
    /// The number of the last line, if it has no newline.
    open_line: Option<u64>,
}

impl Ending {
    pub(super) fn note_first_row(&mut self, form: &Form, line: &str) {
        self.has_metric_fields = matches!(form, Form::Csv(csv) if csv.has_metric_fields(line));
    }

    /// Fails if a line without a newline was cut short. It may stop anywhere, even where it looks
    /// like nothing of perf's.
    pub(super) fn check_open_line(
        &mut self,
        line: Line<'_>,
        entry: &Entry<'_>,
        form: &Form,
        draft: &Draft,
    ) -> Result<(), Error> {
        self.open_line = Some(line.number);
        let text = without_margin(line.text);
        let is_one_word = !text.trim_end().contains(' ');
        let starts_place = place::location(text).is_some() || "CPU".starts_with(text);
        let starts_row =
            is_one_word && (starts_with_digit(text) || text.starts_with('<') || starts_place);
        let is_cut = match (form, entry) {
            (_, Entry::Blank | Entry::Damaged(_)) if !matches!(form, Form::Text) => false,
            (Form::Json, _) => text.starts_with('{') && !text.trim_end().ends_with('}'),
            (Form::Csv(csv), Entry::Count(_)) => {
                self.has_metric_fields && !csv.has_metric_fields(text)
            }
            (Form::Csv(_), Entry::Foreign) => starts_row,
            (Form::Text, Entry::Continuation(_)) => !text.contains(['#', '%']),
            (Form::Text, Entry::Foreign | Entry::Damaged(_)) => draft.is_interval() && starts_row,
            _ => false,
        };
        if is_cut && draft.is_proven {
            return Err(line.error("expected the rest of the line").with_hint(CUT_SHORT));
        }
        Ok(())
    }

    /// Checks the last block against the one before, and may have a note about it.
    pub(super) fn check_block(&self, draft: &Draft, grid: &Grid) -> Result<Option<String>, Error> {
        let ((rows, usual, ends_as_before), first) =
            (grid.compare_with_previous(), draft.heading.line);
        let is_short = (1..=usual).contains(&rows) && !ends_as_before;
        match self.open_line {
            Some(line) if is_short => {
                let message = format!("expected {usual} counts from line {first} on, as before");
                Err(Error::new(message).at(line).with_hint(CUT_SHORT))
            }
            None if is_short && rows < usual => Ok(Some(format!(
                "there are only {rows} counts from line {first} on, where there were {usual} before"
            ))),
            Some(line)
                if draft.is_in_table()
                    || draft.is_interval() && draft.awaiting_shares.is_some() =>
            {
                Ok(Some(format!("line {line} has no newline, and may be cut short")))
            }
            _ => Ok(None),
        }
    }
}

/// Whether a block had all its rows when an error came.
pub(super) fn is_complete(draft: &Draft, grid: &Grid, error: &Error) -> bool {
    match draft.heading.time {
        None => draft.has_footer(),
        Some(_) if grid.previous_rows() > 0 => {
            let (rows, usual, ends_as_before) = grid.compare_with_previous();
            rows >= usual && ends_as_before
        }
        // The first interval has no other to compare with, but the damaged line may have a later time.
        Some(time) => error.text().is_some_and(|text| {
            let text = without_margin(text).trim_start_matches("{\"interval\" : ");
            let stamp = text.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or("");
            !format!("{:.9}", time.as_secs_f64()).starts_with(stamp)
        }),
    }
}
