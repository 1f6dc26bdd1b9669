//! Gives each row of the file its place and column.

use std::collections::HashMap;

use pmuscope_core::{GivenCount, Location};

use super::entry::{Reading, Row};
use crate::block::MAX_CELLS;
use crate::{Block, Column};

const MAX_PLACES: usize = 1 << 16;
const MAX_COLUMNS: usize = 1 << 16;
/// How many unused columns or places a grid keeps, beyond as many as it uses.
const SPARE: usize = 16;

/// The columns and places of one output, and the rows of its current block.
#[derive(Debug, Default)]
pub(super) struct Grid {
    columns: Vec<Column>,
    places: Vec<Location>,
    events: Vec<Event>,
    place_indices: HashMap<Location, usize>,
    /// The index of each event, by name and cgroup.
    event_indices: HashMap<(String, String), usize>,
    cells: Vec<Cell>,
    readings: Vec<Reading>,
    /// The previous block's rows, which the next most likely repeats.
    previous: Vec<Cell>,
}

/// A name in a cgroup.
#[derive(Debug, Default)]
struct Event {
    /// A column for each time that it is repeated.
    columns: Vec<usize>,
    /// How many cells the current block has filled at each place.
    filled: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cell {
    place: usize,
    event: usize,
    column: usize,
}

impl Grid {
    pub(super) fn rows(&self) -> usize {
        self.cells.len()
    }

    /// The number of rows in this output's previous block, or 0.
    pub(super) fn previous_rows(&self) -> usize {
        self.previous.len()
    }

    pub(super) fn reading(&mut self, row: usize) -> &mut Reading {
        &mut self.readings[row]
    }

    /// A row of the current block, without its time.
    pub(super) fn row(&self, index: usize) -> Row<'_> {
        let Cell { place, column, .. } = self.cells[index];
        let Column { name, unit, cgroup, .. } = &self.columns[column];
        let row = Row::new(self.places[place], name.into(), unit, self.readings[index]);
        Row { cgroup: cgroup.into(), ..row }
    }

    /// The numbers of counts in this block and in the previous one, and whether their last are for
    /// the same cell. perf leaves out a figure that it cannot compute, so those tell nothing.
    pub(super) fn compare_with_previous(&self) -> (usize, usize, bool) {
        let has_counts = self.columns.iter().any(|column| !column.is_figure);
        let [own, previous] = [&self.cells, &self.previous].map(|cells| {
            let counts =
                cells.iter().filter(|it| !has_counts || !self.columns[it.column].is_figure);
            counts.fold((0, None), |(rows, _), cell| (rows + 1, Some((cell.place, cell.column))))
        });
        (own.0, previous.0, own.1 == previous.1)
    }

    /// Whether a row is for the same place and event as the block's first.
    pub(super) fn starts_with(&self, row: &Row<'_>) -> bool {
        self.cells.first().is_some_and(|&cell| self.is_for(cell, row))
    }

    /// Adds a row, or says which limit it is over.
    pub(super) fn push(&mut self, row: &Row<'_>) -> Result<(), &'static str> {
        let (place, event) = match self.previous.get(self.cells.len()) {
            Some(&cell) if self.is_for(cell, row) => (cell.place, cell.event),
            _ => (self.place(row.location), self.event(row)),
        };
        let Event { columns, filled } = &mut self.events[event];
        if filled.len() <= place {
            filled.resize(place + 1, 0);
        }
        let repeat = filled[place] as usize;
        if repeat == columns.len() {
            columns.push(self.columns.len());
            let [name, unit, cgroup] = [&row.name, &row.unit, &row.cgroup].map(ToString::to_string);
            self.columns.push(Column { name, unit, cgroup, is_figure: row.reading.is_figure });
        }
        filled[place] += 1;
        self.cells.push(Cell { place, event, column: columns[repeat] });
        self.readings.push(row.reading);
        match (self.places.len(), self.columns.len()) {
            (places, _) if places > MAX_PLACES => Err("65,536 CPUs or threads"),
            (_, columns) if columns > MAX_COLUMNS => Err("65,536 events"),
            (places, columns) if places.saturating_mul(columns) > MAX_CELLS => {
                Err("16,777,216 counts in a block (events times CPUs or threads)")
            }
            _ => Ok(()),
        }
    }

    fn is_for(&self, cell: Cell, row: &Row<'_>) -> bool {
        let Column { name, cgroup, .. } = &self.columns[cell.column];
        // Comparing empty strings hands `memcmp` a dangling pointer, which some CPUs are slow over.
        let has_cgroup = !cgroup.is_empty() || !row.cgroup.is_empty();
        self.places[cell.place] == row.location
            && *name == row.name
            && (!has_cgroup || *cgroup == row.cgroup)
    }

    fn place(&mut self, location: Location) -> usize {
        *self.place_indices.entry(location).or_insert_with(|| {
            self.places.push(location);
            self.places.len() - 1
        })
    }

    fn event(&mut self, row: &Row<'_>) -> usize {
        let key = (row.name.to_string(), row.cgroup.to_string());
        *self.event_indices.entry(key).or_insert_with(|| {
            self.events.push(Event::default());
            self.events.len() - 1
        })
    }

    /// Moves the rows into `block`, which is as the last call left it.
    pub(super) fn empty_into(&mut self, block: &mut Block) {
        if self.is_mostly_unused() {
            let mut fresh = Self::default();
            // It has fewer columns and places than this one, which is within the limits.
            let _ = (0..self.rows()).try_for_each(|index| fresh.push(&self.row(index)));
            *self = fresh;
        }
        self.reshape(block);
        let width = self.columns.len();
        for (cell, reading) in self.cells.iter().zip(self.readings.drain(..)) {
            block.counts[cell.place * width + cell.column] = reading.count();
            self.events[cell.event].filled[cell.place] = 0;
        }
        std::mem::swap(&mut self.cells, &mut self.previous);
        self.cells.clear();
    }

    /// Whether most columns or places have no row. Threads and cgroups come and go, and if all were
    /// kept, each interval would cost more than the last.
    fn is_mostly_unused(&self) -> bool {
        let has_many_unused = |all: usize, index: fn(&Cell) -> usize| {
            let mut is_used = vec![false; all];
            for cell in &self.cells {
                is_used[index(cell)] = true;
            }
            all > 2 * is_used.iter().filter(|&&it| it).count() + SPARE
        };
        self.places.len() * self.columns.len() > 2 * self.cells.len()
            && (has_many_unused(self.places.len(), |cell| cell.place)
                || has_many_unused(self.columns.len(), |cell| cell.column))
    }

    /// Gives `block` these columns and places, and no counts but in cells that have a row. Its time
    /// follows what changed.
    fn reshape(&self, block: &mut Block) {
        let width = self.columns.len();
        if self.previous.is_empty() {
            block.columns.clear();
            block.places.clear();
        }
        if block.columns.len() == width {
            // As a rule the same cells are about to be filled again.
            let same = self.previous.iter().zip(&self.cells).take_while(|(old, new)| old == new);
            for cell in &self.previous[same.count()..] {
                block.counts[cell.place * width + cell.column] = GivenCount::ABSENT;
            }
        } else {
            block.counts.clear();
        }
        block.columns.extend_from_slice(&self.columns[block.columns.len()..]);
        block.places.extend_from_slice(&self.places[block.places.len()..]);
        if block.places.is_empty() {
            block.places.push(Location::All);
        }
        block.counts.resize(self.places.len() * width, GivenCount::ABSENT);
    }
}
