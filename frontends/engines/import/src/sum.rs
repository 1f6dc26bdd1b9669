//! The total of an output's intervals.

use std::collections::HashMap;

use pmuscope_core::{GivenCount, Location};

use crate::block::{Heading, MAX_CELLS};
use crate::{Block, Column, Error};

/// Adds up intervals whose columns and places may differ, in time that follows their size.
#[derive(Debug, Default)]
pub(crate) struct Sum {
    /// The total, but for its counts.
    total: Block,
    /// The counts at each place, for as many of the first columns as it has.
    rows: Vec<Vec<GivenCount>>,
    place_indices: HashMap<Location, usize>,
    /// A column that a block repeats has an index for each time.
    column_indices: HashMap<Column, Vec<usize>>,
    /// The last interval's columns and places, and where in the total they are.
    last: Block,
    last_columns: Vec<usize>,
    last_places: Vec<usize>,
}

impl Sum {
    pub(crate) fn add(&mut self, interval: &Block) -> Result<(), Error> {
        if !interval.has_rows_of(&self.last) {
            self.make_room_for(interval);
            if self.total.places.len().saturating_mul(self.total.columns.len()) > MAX_CELLS {
                let limit = "the total of the intervals is over the limit of 16,777,216 counts";
                return Err(Error::new(limit).at(interval.line()));
            }
        }
        let rows = interval.counts.chunks(interval.columns.len().max(1));
        for (&place, counts) in self.last_places.iter().zip(rows) {
            let row = &mut self.rows[place];
            row.resize(self.total.columns.len(), GivenCount::ABSENT);
            for (&column, &count) in self.last_columns.iter().zip(counts) {
                row[column] = row[column].followed_by(count);
            }
        }
        self.total.output = interval.output;
        self.total.heading = Heading { time: None, ..interval.heading.clone() };
        self.total.heading.elapsed = interval.time_as_elapsed();
        Ok(())
    }

    pub(crate) fn finish(self) -> Block {
        let Self { mut total, rows, .. } = self;
        for mut row in rows {
            row.resize(total.columns.len(), GivenCount::ABSENT);
            total.counts.extend(row);
        }
        total
    }

    fn make_room_for(&mut self, interval: &Block) {
        let Block { columns, places, .. } = &mut self.total;
        self.last_places.clear();
        for &place in &interval.places {
            self.last_places.push(*self.place_indices.entry(place).or_insert_with(|| {
                places.push(place);
                places.len() - 1
            }));
        }
        self.rows.resize(places.len(), Vec::new());
        self.last_columns.clear();
        let mut times_seen: HashMap<&Column, usize> = HashMap::new();
        for column in &interval.columns {
            let indices = self.column_indices.entry(column.clone()).or_default();
            let seen = times_seen.entry(column).or_default();
            if *seen == indices.len() {
                indices.push(columns.len());
                columns.push(column.clone());
            }
            self.last_columns.push(indices[*seen]);
            *seen += 1;
        }
        self.last.columns.clone_from(&interval.columns);
        self.last.places.clone_from(&interval.places);
    }
}
