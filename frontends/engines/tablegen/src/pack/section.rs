//! A section being written: rows of integers, cut into runs, and packed to the bit.

use std::collections::HashMap;

/// The widths that a directory entry has room for: a run end's, then each column's.
const WIDTHS: usize = 12;
pub(super) const ENTRY_LENGTH: usize = 4 * size_of::<u32>() + WIDTHS;

/// Rows of `N` columns. Whatever is added twice is stored once.
#[derive(Default)]
pub(super) struct Section<const N: usize> {
    rows: Vec<[u64; N]>,
    run_ends: Vec<[u64; 1]>,
    run_numbers: HashMap<Vec<[u64; N]>, u64>,
    row_numbers: HashMap<[u64; N], u64>,
}

impl<const N: usize> Section<N> {
    /// Adds a run and returns its number.
    pub(super) fn run(&mut self, rows: Vec<[u64; N]>) -> u64 {
        *self.run_numbers.entry(rows).or_insert_with_key(|rows| {
            self.rows.extend(rows);
            self.run_ends.push([self.rows.len() as u64]);
            self.run_ends.len() as u64 - 1
        })
    }

    /// Adds a run that no other equals, and returns the number of its first row.
    pub(super) fn new_run(&mut self, rows: impl Iterator<Item = [u64; N]>) -> usize {
        let start = self.rows.len();
        self.rows.extend(rows);
        self.run_ends.push([self.rows.len() as u64]);
        start
    }

    /// Adds a row outside any run and returns its number. No run may be added after it.
    pub(super) fn row(&mut self, row: [u64; N]) -> u64 {
        *self.row_numbers.entry(row).or_insert_with(|| {
            self.rows.push(row);
            self.rows.len() as u64 - 1
        })
    }

    /// Appends the data to `table`, no column narrower than `min_width`, and returns its entry.
    pub(super) fn write(&self, min_width: u8, table: &mut Vec<u8>) -> Vec<u8> {
        let rows_at = table.len();
        let column_widths = write_rows(&self.rows, min_width, table);
        let run_ends_at = table.len();
        let run_end_width = write_rows(&self.run_ends, 1, table);

        let words = [rows_at, self.rows.len(), run_ends_at, self.run_ends.len()];
        let mut entry: Vec<u8> = words.into_iter().flat_map(word).collect();
        entry.extend(run_end_width.into_iter().chain(column_widths));
        entry.resize(ENTRY_LENGTH, 0);
        entry
    }
}

/// A length or an offset. One too large for the format leaves a table that fails validation.
pub(super) fn word(value: usize) -> [u8; 4] {
    u32::try_from(value).unwrap_or(u32::MAX).to_le_bytes()
}

/// Appends rows with each column as narrow as it can be, and returns the widths.
fn write_rows<const N: usize>(rows: &[[u64; N]], min_width: u8, table: &mut Vec<u8>) -> [u8; N] {
    let widths = std::array::from_fn(|column| {
        let largest = rows.iter().map(|row| row[column]).max().unwrap_or(0);
        (min_width..64).find(|width| largest >> width == 0).unwrap_or(64)
    });
    let (mut pending, mut pending_width) = (0_u128, 0);
    for (&cell, width) in rows.iter().flat_map(|row| row.iter().zip(widths)) {
        pending |= u128::from(cell) << pending_width;
        pending_width += width;
        while pending_width >= 8 {
            table.push(pending.to_le_bytes()[0]);
            pending >>= 8;
            pending_width -= 8;
        }
    }
    if pending_width > 0 {
        table.push(pending.to_le_bytes()[0]);
    }
    widths
}
