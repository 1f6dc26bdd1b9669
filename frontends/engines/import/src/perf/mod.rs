//! Reads what `perf stat` prints: text, `-x` and `-j`. `simpleperf stat` is read here too.
//!
//! A line becomes an [`entry::Entry`] in one of the [`form::Form`]s. The [`Assembler`] decides
//! which entries belong together, and its [`grid::Grid`] gives each count a cell.

mod assembler;
mod csv;
mod decimal_mark;
mod diagnosis;
mod draft;
mod entry;
mod fields;
mod figures;
mod form;
mod frame;
mod grid;
mod json;
mod names;
mod number;
mod place;
mod runs;
mod simpleperf;
mod table;
mod tail;
mod text;
mod trailer;
mod words;
mod wrapping;

use std::collections::VecDeque;

use pmuscope_core::{GivenCount, RecordingReader};

use self::assembler::{Assembler, Step};
use self::simpleperf::SimpleperfReader;
use self::wrapping::Wrapping;
use crate::sum::Sum;
use crate::{Block, Error, Line, Lines, Recording};

/// Reads the output of `perf stat` or `simpleperf stat` a block at a time, in memory that does not
/// grow with the number of intervals.
#[derive(Debug)]
pub struct PerfReader {
    lines: Lines,
    wrapping: Wrapping,
    assembler: Assembler,
    /// The reader that takes over at simpleperf's title, if no counts came before that.
    simpleperf: Option<SimpleperfReader>,
    intervals: Intervals,
    /// The current output's intervals so far, if their total is wanted.
    sum: Option<Sum>,
    /// The last block's output and when it ended. `None` unless that block was an interval.
    last_interval: Option<(u32, GivenCount)>,
    /// Blocks that come before any more is read, and the last of them that was given out.
    queue: VecDeque<Block>,
    dequeued: Block,
    /// How reading ended: at the end of the input, or at the first error.
    outcome: Option<Result<(), Error>>,
}

/// What a [`PerfReader`] gives for an output that has intervals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intervals {
    /// The intervals, and perf's summary if there is one.
    AsPrinted,
    /// The intervals, and then perf's summary or else their sum.
    WithTotal,
    /// The total alone.
    OnlyTotal,
}

impl PerfReader {
    /// A reader of these lines. `decimal_mark` is `.` or `,`. It settles numbers such as `1.234
    /// msec`, and is only needed where nothing else in the file does.
    pub fn new(mut lines: Lines, decimal_mark: Option<char>) -> Result<Self, Error> {
        if decimal_mark.is_some_and(|mark| mark != '.' && mark != ',') {
            return Err(Error::new("expected `.` or `,` as the decimal mark"));
        }
        if let Some(line) = lines.peek()? {
            diagnosis::refuse_perf_data(line)?;
        }
        Ok(Self {
            lines,
            wrapping: Wrapping::default(),
            assembler: Assembler::new(decimal_mark),
            simpleperf: None,
            intervals: Intervals::AsPrinted,
            sum: None,
            last_interval: None,
            queue: VecDeque::new(),
            dequeued: Block::default(),
            outcome: None,
        })
    }

    /// Chooses what becomes of intervals. Call it before the first block is read.
    pub fn set_intervals(&mut self, intervals: Intervals) {
        self.intervals = intervals;
    }

    /// The next interval or total, as soon as the line after it has been read.
    ///
    /// A file without counts is an error, and so is a damaged row. Complete blocks come before the
    /// error, and every later call repeats it.
    pub fn next_block(&mut self) -> Result<Option<&Block>, Error> {
        loop {
            if let Some(block) = self.queue.pop_front() {
                self.dequeued = block;
                return Ok(Some(&self.dequeued));
            }
            match self.outcome.clone() {
                Some(Ok(())) if self.sum.is_some() => self.end_sum(),
                Some(outcome) => return outcome.map(|()| None),
                None if self.advance() => return Ok(Some(self.assembler.block())),
                None => {}
            }
        }
    }

    /// What the user should be told about the lines read since the last call.
    pub fn take_notes(&mut self) -> Vec<String> {
        match &mut self.simpleperf {
            Some(simpleperf) => simpleperf.take_notes(),
            None => self.assembler.take_notes(),
        }
    }

    /// Reads up to the first count, unless a recording starts before it, as on a board's console.
    pub(crate) fn finds_recording(&mut self) -> Result<bool, Error> {
        while self.assembler.has_no_counts()
            && let Some(line) = self.lines.peek()?
        {
            if RecordingReader::recognises(line.text) {
                return Ok(true);
            }
            if simpleperf::is_title(line.text) {
                break;
            }
            // A run without events is a block that has no count.
            if let Some(Step::BlockFirst) = self.take_line()? {
                self.queue.push_back(self.assembler.block().clone());
            }
        }
        Ok(false)
    }

    pub(crate) fn into_recording(mut self) -> Recording {
        Recording::new(self.lines, self.assembler.take_skipped())
    }

    /// Reads a block. Returns whether it is to be given out now, as the assembler has it.
    fn advance(&mut self) -> bool {
        let has_block = match self.read_block() {
            Ok(has_block) => has_block,
            Err(error) => {
                self.outcome = Some(Err(error.clone()));
                self.assembler.close_if_complete(&error)
            }
        };
        match if has_block { self.arrange() } else { Ok(false) } {
            Ok(is_next) => return is_next,
            Err(error) => self.outcome = Some(Err(error)),
        }
        false
    }

    /// Adds up, splits or queues the assembler's block. Returns whether it comes next as it is.
    fn arrange(&mut self) -> Result<bool, Error> {
        let block = self.assembler.block();
        let (output, end) = (block.output(), block.time_as_elapsed());
        let last = std::mem::replace(&mut self.last_interval, end.map(|end| (output, end)));
        let earlier_end = last.filter(|&(earlier, _)| earlier == output).map(|(_, end)| end);
        if earlier_end.is_none() {
            self.end_sum();
        }
        if end.is_none() {
            // perf's own summary stands for the sum.
            self.sum = None;
            let mut totals = self.assembler.split_runs();
            if totals.is_empty() {
                totals.push(self.assembler.block().clone());
                totals[0].heading.elapsed = totals[0].elapsed().or(earlier_end);
            }
            self.queue.extend(totals);
            return Ok(false);
        }
        if self.intervals != Intervals::AsPrinted {
            self.sum.get_or_insert_default().add(self.assembler.block())?;
        }
        let is_wanted = self.intervals != Intervals::OnlyTotal;
        if is_wanted && !self.queue.is_empty() {
            self.queue.push_back(self.assembler.block().clone());
        }
        Ok(is_wanted && self.queue.is_empty())
    }

    fn end_sum(&mut self) {
        self.queue.extend(self.sum.take().map(Sum::finish));
    }

    /// Returns whether the assembler has a new block. One of simpleperf's goes into the queue.
    fn read_block(&mut self) -> Result<bool, Error> {
        loop {
            if self.assembler.has_no_counts() && self.is_at_simpleperf_title()? {
                let skipped = self.assembler.take_skipped();
                let reader = self.simpleperf.get_or_insert_with(|| SimpleperfReader::new(skipped));
                self.queue.push_back(reader.read_table(&mut self.lines)?);
                self.outcome = self.lines.peek()?.is_none().then_some(Ok(()));
                return Ok(false);
            }
            match self.take_line()? {
                Some(Step::Taken) => {}
                Some(Step::BlockFirst) => return Ok(true),
                None => break,
            }
        }
        let has_block = self.assembler.finish()?;
        self.outcome = Some(Ok(()));
        Ok(has_block)
    }

    fn is_at_simpleperf_title(&mut self) -> Result<bool, Error> {
        Ok(self.lines.peek()?.is_some_and(|line| simpleperf::is_title(line.text)))
    }

    /// Offers the next line to the assembler, joined with the rest of it if it was wrapped.
    #[inline]
    fn take_line(&mut self) -> Result<Option<Step>, Error> {
        let joined = self.wrapping.join(&mut self.lines, self.assembler.context());
        let Some(line) = self.lines.peek()? else { return Ok(None) };
        let (text, pieces) = joined.as_ref().map_or((line.text, 1), |it| (&it.text, it.pieces));
        let step = self.assembler.take(Line { text, ..line })?;
        if let Step::Taken = step {
            for _ in 0..pieces {
                self.lines.skip_line()?;
            }
        }
        Ok(Some(step))
    }
}
