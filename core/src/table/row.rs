//! Rows and runs, and the typed reading of their cells.

use core::cmp::Ordering;
use core::fmt;
use core::ops::Range;

use super::directory::Entry;
use super::format::{
    EventListColumn, ExcerptColumn, Holds, PairColumn, RealColumn, Section, WordColumn,
};

/// One row of a section.
#[derive(Clone, Copy)]
pub(super) struct Row<'t> {
    table: &'t [u8],
    section: Section,
    index: u32,
}

impl<'t> Row<'t> {
    pub(super) fn first(table: &'t [u8], section: Section) -> Self {
        Self { table, section, index: 0 }
    }

    /// A cell as an integer. One that does not fit, which no valid table has, is zero.
    pub(super) fn number<N: TryFrom<u64> + Default>(self, column: impl Into<usize>) -> N {
        let cell = Entry::of(self.table, self.section).cell(self.index, column.into());
        cell.try_into().unwrap_or_default()
    }

    pub(super) fn flag(self, column: impl Into<usize>) -> bool {
        self.number::<u64>(column) != 0
    }

    pub(super) fn real(self, column: impl Into<usize>) -> f64 {
        f64::from_bits(self.row(column).number(RealColumn::Bits))
    }

    pub(super) fn text(self, column: impl Into<usize>) -> &'t str {
        text(self.table, self.number(column)).unwrap_or_default()
    }

    pub(super) fn optional_text(self, column: impl Into<usize>) -> Option<&'t str> {
        Some(self.text(column)).filter(|text| !text.is_empty())
    }

    pub(super) fn words(self, column: usize) -> impl Iterator<Item = &'t str> {
        self.run(column).map(|row| row.text(WordColumn::Word))
    }

    pub(super) fn pairs(self, column: usize) -> impl Iterator<Item = (&'t str, &'t str)> {
        self.run(column).map(|row| (row.text(PairColumn::Key), row.text(PairColumn::Value)))
    }

    /// The row that a cell refers to.
    pub(super) fn row(self, column: impl Into<usize>) -> Self {
        let (section, index) = self.reference(column.into());
        Self { section, index, ..self }
    }

    /// The run that a cell refers to.
    pub(super) fn run(self, column: impl Into<usize>) -> Run<'t> {
        let (section, index) = self.reference(column.into());
        Run::new(self.table, section, index)
    }

    /// The first column of an event, a metric or anything else that has a name.
    pub(super) fn name(self) -> &'t str {
        match self.section {
            Section::EventLists => self.row(EventListColumn::Event).name(),
            _ => self.text(0_usize),
        }
    }

    fn reference(self, column: usize) -> (Section, u32) {
        match self.section.columns().get(column) {
            Some(&(Holds::RowOf(section) | Holds::RunOf(section))) => {
                (section, self.number(column))
            }
            Some(Holds::AtMost(_) | Holds::Text) | None => (Section::Bytes, 0),
        }
    }
}

/// Shows the name, which is what the types that wrap a row are known by.
impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

/// Consecutive rows of a section.
#[derive(Clone)]
pub(super) struct Run<'t> {
    table: &'t [u8],
    section: Section,
    rows: Range<u32>,
}

impl<'t> Run<'t> {
    pub(super) fn new(table: &'t [u8], section: Section, index: u32) -> Self {
        Self { table, section, rows: Entry::of(table, section).run(index) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The row at a position within the run.
    pub(super) fn get(&self, position: u32) -> Option<Row<'t>> {
        let index = self.rows.start.checked_add(position)?;
        self.rows.contains(&index).then(|| self.row(index))
    }

    /// Searches a run of events or metrics.
    pub(super) fn named(&self, name: &str) -> Option<Row<'t>> {
        let Range { mut start, mut end } = self.rows;
        while start < end {
            let middle = self.row(start.midpoint(end));
            match compare_names(middle.name(), name) {
                Ordering::Less => start = middle.index + 1,
                Ordering::Equal => return Some(middle),
                Ordering::Greater => end = middle.index,
            }
        }
        None
    }

    fn row(&self, index: u32) -> Row<'t> {
        Row { table: self.table, section: self.section, index }
    }
}

impl<'t> Iterator for Run<'t> {
    type Item = Row<'t>;

    fn next(&mut self) -> Option<Row<'t>> {
        self.rows.next().map(|index| self.row(index))
    }
}

/// A text by its number, if it is UTF-8.
pub(super) fn text(table: &[u8], index: u32) -> Option<&str> {
    let bytes = Entry::of(table, Section::Bytes);
    let rows = match index.checked_sub(bytes.run_count()) {
        None => bytes.run(index),
        Some(index) => {
            let excerpt = Row { table, section: Section::Excerpts, index };
            let start: u32 = excerpt.number(ExcerptColumn::Start);
            start..start.checked_add(excerpt.number(ExcerptColumn::Length))?
        }
    };
    str::from_utf8(bytes.bytes(rows)?).ok()
}

/// How many texts there are, excerpts included.
pub(super) fn text_count(table: &[u8]) -> u32 {
    let excerpts = Entry::of(table, Section::Excerpts).row_count();
    Entry::of(table, Section::Bytes).run_count().saturating_add(excerpts)
}

/// The order of events and metrics.
pub(super) fn compare_names(left: &str, right: &str) -> Ordering {
    let fold = |byte: u8| byte.to_ascii_lowercase();
    left.bytes().map(fold).cmp(right.bytes().map(fold))
}
