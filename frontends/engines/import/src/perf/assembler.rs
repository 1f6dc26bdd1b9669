//! Puts lines together into blocks.

use std::collections::HashSet;
use std::mem;

use pmuscope_core::GivenCount;

use super::decimal_mark::DecimalMark;
use super::diagnosis::{Diagnosis, Kind};
use super::draft::{CUT_SHORT, Draft, Ending, Gap, Start, has_timestamp, is_complete};
use super::entry::{Confidence, Entry, Row, Shares, Timer};
use super::figures::FigureContext;
use super::form::Form;
use super::grid::Grid;
use super::runs;
use super::words::without_margin;
use super::wrapping::Context;
use crate::block::Heading;
use crate::lines::Line;
use crate::skipped::Skipped;
use crate::{Block, Error};

pub(super) enum Step {
    Taken,
    /// The line ends a block, and is to be offered again once that has been used.
    BlockFirst,
}

#[derive(Debug, Default)]
pub(super) struct Assembler {
    form: Form,
    draft: Draft,
    grid: Grid,
    mark: DecimalMark,
    skipped: Skipped,
    figures: FigureContext,
    diagnosis: Diagnosis,
    ending: Ending,
    notes: Vec<String>,
    block: Block,
    /// How many outputs have given a block.
    outputs: u32,
    /// Whether the current form is `-x`, and has given a block.
    has_csv_block: bool,
}

impl Assembler {
    pub(super) fn new(decimal_mark: Option<char>) -> Self {
        Self { mark: DecimalMark::new(decimal_mark), ..Self::default() }
    }

    pub(super) fn block(&self) -> &Block {
        &self.block
    }

    pub(super) fn take_notes(&mut self) -> Vec<String> {
        let skipped = self.skipped.take_note("perf's output");
        skipped.into_iter().chain(self.notes.drain(..)).collect()
    }

    pub(super) fn take_skipped(&mut self) -> Skipped {
        mem::take(&mut self.skipped)
    }

    #[inline]
    pub(super) fn context(&self) -> Context<'_> {
        Context { form: &self.form, mark: self.mark.known(), is_in_table: self.draft.is_in_table() }
    }

    /// The runs that the last block consists of, each as an output. The list is empty if it is one
    /// run.
    pub(super) fn split_runs(&mut self) -> Vec<Block> {
        let Heading { time: None, subject: None, elapsed: None, line, .. } = self.block.heading
        else {
            return Vec::new();
        };
        let mut runs = runs::split(&self.block);
        for run in runs.iter_mut().skip(1) {
            (run.output, self.outputs) = (self.outputs, self.outputs.saturating_add(1));
        }
        if let count @ 2.. = runs.len() {
            self.notes.push(format!(
                "the events from line {line} on repeat, and are read as {count} runs"
            ));
        }
        runs
    }

    pub(super) fn take(&mut self, line: Line<'_>) -> Result<Step, Error> {
        let mut entry = self.form.parse(without_margin(line.text), self.mark.known());
        let new_form = self.form.reconsider(line.text, self.mark.known(), &mut entry);
        if !line.has_newline && new_form.is_none() {
            self.ending.check_open_line(line, &entry, &self.form, &self.draft)?;
        }
        if self.has_no_counts() {
            self.diagnosis.examine(line);
        }
        let start = match &entry {
            Entry::Count(row) if !self.accepts(row, new_form.as_ref(), line) => {
                let entry = self.form.parse(without_margin(line.text), self.mark.known());
                return self.reject(&entry, line);
            }
            Entry::Count(_) | Entry::Figures(_) if new_form.is_some() => Some(Start::Output),
            Entry::Count(row) => self.draft.started_by(row, &self.grid),
            Entry::Figures(rows) => self.draft.started_by(&rows[0], &self.grid),
            Entry::TableHeader(_) if self.grid.rows() > 0 && !self.draft.is_interval() => {
                Some(Start::Output)
            }
            Entry::Title { .. } => self.draft.started_by_title(),
            Entry::Started => Some(Start::Output),
            Entry::Damaged(_) | Entry::Foreign => return self.reject(&entry, line),
            _ => None,
        };
        if let Some(start) = start
            && self.close(start, self.is_kept_before(&entry, new_form.is_some()))?
        {
            return Ok(Step::BlockFirst);
        }
        if let Some(form) = new_form {
            (self.form, self.has_csv_block) = (form, false);
        }
        self.apply(&entry, line)?;
        if self.figures.wants(&entry, self.draft.is_interval())
            && let Some(figure) = self.figures.figure(&self.form, line.text, &self.grid)
        {
            self.add_row(&Row { time: self.draft.heading.time, ..figure }, line)?;
        }
        Ok(Step::Taken)
    }

    /// Ends the input, and returns whether there is a last block.
    pub(super) fn finish(&mut self) -> Result<bool, Error> {
        let may_be_prose = self.outputs == 0 && !self.draft.is_proven && !self.draft.names_event;
        if (self.has_no_counts() || may_be_prose) && !self.draft.has_only_times() {
            return Err(self.diagnosis.error());
        }
        self.notes.extend(self.ending.check_block(&self.draft, &self.grid)?);
        self.close(Start::Output, self.draft.is_proven || self.outputs == 0 || self.has_csv_block)
    }

    /// Closes the block after an error, and returns whether the rows before that make one.
    pub(super) fn close_if_complete(&mut self, error: &Error) -> bool {
        is_complete(&self.draft, &self.grid, error)
            && self.close(Start::Output, true).unwrap_or(false)
    }

    pub(super) fn has_no_counts(&self) -> bool {
        self.outputs == 0 && self.grid.rows() == 0
    }

    /// Whether the draft is kept when this entry ends it. Nothing proves an old `count,event` to be
    /// perf's, so it is kept unless something surer follows.
    fn is_kept_before(&self, entry: &Entry<'_>, is_new_form: bool) -> bool {
        let is_rerun = matches!(entry, Entry::Started | Entry::Count(Row { time: None, .. }));
        self.draft.is_proven || matches!(self.form, Form::Csv(_)) && is_rerun && !is_new_form
    }

    fn accepts(&self, row: &Row<'_>, new_form: Option<&Form>, line: Line<'_>) -> bool {
        let form = new_form.unwrap_or(&self.form);
        let is_in_pmuscope_table = self.diagnosis.kind == Kind::PmuscopeTable
            && matches!(form, Form::Text)
            && row.time.is_none()
            && !self.draft.has_title();
        !is_in_pmuscope_table && self.draft.accepts(row, form, new_form.is_some(), line.text)
    }

    /// Skips a line that gives no count, unless it should have given one.
    fn reject(&mut self, entry: &Entry<'_>, line: Line<'_>) -> Result<Step, Error> {
        let may_name_metrics = self.has_no_counts() && self.diagnosis.is_below_metric_names;
        if let Entry::Damaged(lack) = entry
            && !may_name_metrics
            && self.draft.is_damaged_by(&self.form, line.text)
        {
            return Err(self.damage(line, lack));
        }
        self.skipped.add(line);
        (self.draft.gap, self.draft.awaiting_shares) = (Gap::Foreign, None);
        self.draft.has_lost_rows |= !self.draft.has_footer();
        Ok(Step::Taken)
    }

    fn damage(&self, line: Line<'_>, lack: &str) -> Error {
        if self.has_no_counts() && self.diagnosis.kind == Kind::MetricOnly {
            return self.diagnosis.error();
        }
        let error = line.error(format!("expected {lack}"));
        if line.has_newline { error } else { error.with_hint(CUT_SHORT) }
    }

    fn apply(&mut self, entry: &Entry<'_>, line: Line<'_>) -> Result<(), Error> {
        let draft = &mut self.draft;
        match *entry {
            Entry::Count(ref row) => {
                let index = self.grid.rows();
                draft.awaiting_shares = (row.reading.shares == Shares::default()).then_some(index);
                self.figures.note_row(index);
                self.add_row(row, line)?;
            }
            Entry::Continuation(shares) => self.add_shares(shares),
            Entry::Group { heading, shares } => {
                draft.awaiting_shares = (shares == Shares::default()).then_some(self.grid.rows());
                self.figures.note_group(heading, shares);
            }
            Entry::TableHeader(ref table) => self.form = Form::Table(table.clone()),
            Entry::Figures(ref rows) => self.add_figures(rows, line)?,
            Entry::Title { subject, runs } => {
                (self.form, self.has_csv_block, draft.is_proven) = (Form::Text, false, true);
                (draft.heading.subject, draft.heading.runs) = (Some(subject.into()), runs);
                (draft.heading.line, draft.has_lost_rows) = (line.number, false);
            }
            Entry::Footer { timer, nanoseconds, mark } if !draft.is_interval() => {
                self.add_timer(timer, nanoseconds);
                self.mark.learn(mark);
                if let Form::Table(_) = self.form {
                    self.form = Form::Text;
                }
            }
            Entry::Blank => {
                draft.gap = draft.gap.max(Gap::Blank);
                return Ok(());
            }
            _ => draft.awaiting_shares = None,
        }
        self.skipped.use_line(line.number);
        Ok(())
    }

    /// Gives percentages to the rows that await them. perf prints a count's after the last of its
    /// metrics.
    fn add_shares(&mut self, shares: Shares) {
        if shares != Shares::default()
            && let Some(first) = self.draft.awaiting_shares.take()
        {
            for row in first..self.grid.rows() {
                let reading = self.grid.reading(row);
                reading.shares =
                    Shares { error: shares.error.filter(|_| !reading.is_figure), ..shares };
            }
            self.figures.note_shares(shares);
        }
    }

    fn add_figures(&mut self, rows: &[Row<'_>], line: Line<'_>) -> Result<(), Error> {
        if rows.iter().map(|row| &row.name).collect::<HashSet<_>>().len() < rows.len() {
            let error = line.error(
                "the table has a node for each type of core, and does not say which is which",
            );
            return Err(error.with_hint("run perf with `-M TopdownL1` in place of --topdown"));
        }
        rows.iter().try_for_each(|row| self.add_row(row, line))
    }

    fn add_timer(&mut self, timer: Timer, nanoseconds: GivenCount) {
        let Heading { elapsed, user, system, .. } = &mut self.draft.heading;
        match timer {
            Timer::Elapsed => elapsed.get_or_insert(nanoseconds),
            Timer::User => user.get_or_insert(nanoseconds),
            Timer::System => system.get_or_insert(nanoseconds),
        };
        self.draft.is_proven |= self.grid.rows() > 0 || self.draft.has_only_times();
    }

    fn add_row(&mut self, row: &Row<'_>, line: Line<'_>) -> Result<(), Error> {
        let index = self.grid.rows();
        if index == 0 && self.grid.previous_rows() == 0 {
            self.ending.note_first_row(&self.form, without_margin(line.text));
            self.check_line_above(row, line)?;
        }
        if row.punctuation.is_mixed {
            let error = line
                .error("expected the same decimal mark in the count as in the numbers after it");
            return Err(error.with_hint("a spreadsheet may have taken its decimals for thousands"));
        }
        self.grid.push(row).map_err(|limit| line.error(format!("over the limit of {limit}")))?;
        self.mark.note_row(index, row.punctuation, line);
        self.draft.note_row(row, line);
        Ok(())
    }

    /// Fails if the line above is a damaged row. Only an output's first whole row shows what one looks
    /// like.
    fn check_line_above(&self, row: &Row<'_>, line: Line<'_>) -> Result<(), Error> {
        if let Some(above) = self.skipped.just_before(line.number)
            && row.confidence == Confidence::Certain
            && let Entry::Damaged(lack) = self.form.parse(without_margin(above.text), None)
            && (self.form != Form::Text || row.time.is_some() && has_timestamp(above.text))
        {
            return Err(above.error(format!("expected {lack}")));
        }
        Ok(())
    }

    /// Ends the draft, and returns whether it became the block.
    fn close(&mut self, next: Start, is_kept: bool) -> Result<bool, Error> {
        let draft = mem::take(&mut self.draft);
        let has_block = (self.grid.rows() > 0 || draft.has_only_times()) && is_kept;
        self.figures = FigureContext::default();
        if has_block {
            self.publish(draft.heading)?;
        } else if self.grid.rows() > 0 {
            self.skipped.add_range(draft.heading.line..=draft.last_row_line);
        }
        if next == Start::Output {
            self.grid = Grid::default();
            self.mark.forget();
        }
        Ok(has_block)
    }

    fn publish(&mut self, heading: Heading) -> Result<(), Error> {
        self.mark.settle(&mut self.grid)?;
        if heading.runs.is_some() {
            // The table leaves out a deviation of zero.
            for row in 0..self.grid.rows() {
                let reading = self.grid.reading(row);
                reading.shares.error = reading.shares.error.or((!reading.is_figure).then_some(0.0));
            }
        }
        self.outputs = self.outputs.saturating_add((self.grid.previous_rows() == 0).into());
        self.has_csv_block = matches!(self.form, Form::Csv(_));
        self.grid.empty_into(&mut self.block);
        (self.block.heading, self.block.output) = (heading, self.outputs - 1);
        Ok(())
    }
}
