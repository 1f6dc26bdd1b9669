//! Gives each row of the file its place and column.

use std::collections::HashMap;

use pmuscope_core::{GivenCount, Location};

use super::entry::{Reading, Row};
use crate::{Block, Column};

const MOST_PLACES: usize = 1 << 16;
const MOST_COLUMNS: usize = 1 << 16;
const MOST_CELLS: usize = 1 << 24;

/// The columns and places of one output, and the rows of its current block.
#[derive(Debug, Default)]
pub(super) struct Grid {
    columns: Vec<Column>,
    places: Vec<Location>,
    events: Vec<Event>,
    place_indices: HashMap<Location, usize>,
    /// By name and cgroup.
    event_indices: HashMap<(String, String), usize>,
    cells: Vec<Cell>,
    readings: Vec<Reading>,
    /// The previous block's rows, which the next most likely repeats.
    previous: Vec<Cell>,
}

/// A name in a cgroup.
#[derive(Debug, Default)]
struct Event {
    /// One for each time that it is repeated.
    columns: Vec<usize>,
    /// For each place, how many of them the current block has filled.
    filled: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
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

    /// Whether the last row is for the same cell as the previous block's last.
    pub(super) fn ends_as_before(&self) -> bool {
        let last = |cells: &[Cell]| cells.last().map(|cell| (cell.place, cell.column));
        last(&self.cells) == last(&self.previous)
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
            self.columns.push(Column { name, unit, cgroup });
        }
        filled[place] += 1;
        self.cells.push(Cell { place, event, column: columns[repeat] });
        self.readings.push(row.reading);
        match (self.places.len(), self.columns.len()) {
            (places, _) if places > MOST_PLACES => Err("65,536 CPUs or threads"),
            (_, columns) if columns > MOST_COLUMNS => Err("65,536 events"),
            (places, columns) if places.saturating_mul(columns) > MOST_CELLS => {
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
        self.reshape(block);
        let width = self.columns.len();
        for (cell, reading) in self.cells.iter().zip(self.readings.drain(..)) {
            block.counts[cell.place * width + cell.column] = reading.count();
            self.events[cell.event].filled[cell.place] = 0;
        }
        std::mem::swap(&mut self.cells, &mut self.previous);
        self.cells.clear();
    }

    /// Gives `block` these columns and places and no counts, in time that follows what changed.
    fn reshape(&self, block: &mut Block) {
        let width = self.columns.len();
        if self.previous.is_empty() {
            block.shape += u64::from(block.columns != self.columns || block.places != self.places);
            block.columns.clear();
            block.places.clear();
        } else {
            let has_grown = block.columns.len() < width || block.places.len() < self.places.len();
            block.shape += u64::from(has_grown);
        }
        if block.columns.len() == width {
            for cell in &self.previous {
                block.counts[cell.place * width + cell.column] = GivenCount::ABSENT;
            }
        } else {
            block.counts.clear();
        }
        block.columns.extend_from_slice(&self.columns[block.columns.len()..]);
        block.places.extend_from_slice(&self.places[block.places.len()..]);
        block.counts.resize(self.places.len() * width, GivenCount::ABSENT);
    }
}
