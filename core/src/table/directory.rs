//! Finds the bits of a cell.
//!
//! Whatever lies outside the table reads as zero, so nothing built on this can panic.

use core::ops::Range;

use super::format::{DIRECTORY_AT, ENTRY_LENGTH, Section};

/// Where one section's data lies.
#[derive(Clone, Copy)]
pub(super) struct Entry<'t> {
    table: &'t [u8],
    fields: &'t [u8; ENTRY_LENGTH],
}

impl<'t> Entry<'t> {
    pub(super) fn of(table: &'t [u8], section: Section) -> Self {
        let at = DIRECTORY_AT + section as usize * ENTRY_LENGTH;
        let fields = table.get(at..).and_then(<[u8]>::first_chunk);
        Self { table, fields: fields.unwrap_or(&[0; ENTRY_LENGTH]) }
    }

    pub(super) fn rows_at(self) -> u32 {
        word_at(self.fields, 0)
    }

    pub(super) fn row_count(self) -> u32 {
        word_at(self.fields, 4)
    }

    pub(super) fn run_ends_at(self) -> u32 {
        word_at(self.fields, 8)
    }

    pub(super) fn run_count(self) -> u32 {
        word_at(self.fields, 12)
    }

    pub(super) fn run_end_width(self) -> u8 {
        self.fields[16]
    }

    /// The width of each column, followed by zeros.
    pub(super) fn column_widths(self) -> &'t [u8] {
        &self.fields[17..]
    }

    pub(super) fn row_width(self) -> u64 {
        total(self.column_widths())
    }

    pub(super) fn cell(self, row: u32, column: usize) -> u64 {
        let Some((before, [width, ..])) = self.column_widths().split_at_checked(column) else {
            return 0;
        };
        self.bits(self.rows_at(), u64::from(row) * self.row_width() + total(before), *width)
    }

    /// The rows of a run.
    pub(super) fn run(self, run: u32) -> Range<u32> {
        run.checked_sub(1).map_or(0, |previous| self.run_end(previous))..self.run_end(run)
    }

    /// Rows of a section whose rows are single bytes.
    pub(super) fn bytes(self, Range { start, end }: Range<u32>) -> Option<&'t [u8]> {
        self.table.get(self.rows_at() as usize..)?.get(start as usize..end as usize)
    }

    fn run_end(self, run: u32) -> u32 {
        let width = self.run_end_width();
        let end = self.bits(self.run_ends_at(), u64::from(run) * u64::from(width), width);
        end.try_into().unwrap_or(u32::MAX)
    }

    /// The field of `width` bits that starts `first_bit` bits into the array at `array_at`.
    fn bits(self, array_at: u32, first_bit: u64, width: u8) -> u64 {
        let first_byte = usize::try_from(u64::from(array_at) + first_bit / 8).ok();
        let Some([first, rest @ ..]) = first_byte.and_then(|at| self.table.get(at..)) else {
            return 0;
        };
        let width = u64::from(width.clamp(1, 64));
        let skipped = first_bit % 8;
        let mut value = u64::from(*first) >> skipped;
        let mut filled = 8 - skipped;
        for &byte in rest {
            if filled >= width {
                break;
            }
            value |= u64::from(byte) << filled;
            filled += 8;
        }
        value & (u64::MAX >> (64 - width))
    }
}

/// The 32-bit word at an offset.
pub(super) fn word_at(bytes: &[u8], at: usize) -> u32 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |word| u32::from_le_bytes(*word))
}

fn total(widths: &[u8]) -> u64 {
    widths.iter().copied().map(u64::from).sum()
}
