//! The part of a thread's named regions that other threads read.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::Laps;
use super::account::{Account, Line, Word, load, store};
use super::column::Column;
use super::names::LONGEST_NAME;
use crate::Note;

/// A name is a word with its length, and then its bytes.
const NAME_LINES: usize = (size_of::<Word>() + LONGEST_NAME).div_ceil(size_of::<Line>());

/// The regions in which the baseline is measured. They come first, and are not reported.
pub(super) const OWN_REGIONS: [&str; 2] = ["\0outer", "\0inner"];

/// Gives so many lines of zeros, of which it need touch none.
pub(super) type Zeroed = fn(usize) -> Box<[Line]>;

/// The name and the account of each of one thread's regions.
#[derive(Debug)]
pub struct Ledger {
    pub(super) columns: Vec<Column>,
    lines: Box<[Line]>,
    lines_in_region: usize,
    /// How many regions have their names written.
    len: AtomicUsize,
    has_skipped: AtomicBool,
}

impl Ledger {
    pub(super) fn new(columns: Vec<Column>, most: usize, zeroed: Zeroed) -> Self {
        let lines_in_region = NAME_LINES + Account::lines(columns.len(), true);
        let lines = zeroed(most * lines_in_region);
        Self { columns, lines, lines_in_region, len: 0.into(), has_skipped: false.into() }
    }

    /// A copy of each region's laps, in the order of their first entries. Allocates.
    ///
    /// `wait` is called when the thread is in the middle of adding a lap.
    pub fn regions(&self, wait: fn()) -> Vec<(String, Laps)> {
        let copy = |region| {
            let mut laps = Laps::copy_of(self.account(region), &self.columns, wait);
            if self.has_skipped() {
                laps.add_note(Note::SkippedLaps);
            }
            (self.name(region), laps)
        };
        (OWN_REGIONS.len()..self.len.load(Ordering::Acquire)).map(copy).collect()
    }

    /// Whether a lap was not counted, for want of room for its name or its depth.
    pub fn has_skipped(&self) -> bool {
        self.has_skipped.load(Ordering::Relaxed)
    }

    pub(super) fn skip(&self) {
        self.has_skipped.store(true, Ordering::Relaxed);
    }

    /// Adds the next region. All of its memory is touched, so that no lap takes a fault for it.
    pub(super) fn add(&self, region: usize, name: &str) {
        let lines = self.lines_of(region);
        for [first, ..] in lines {
            store(first, 0);
        }
        let words = lines.as_flattened();
        store(&words[0], name.len() as u64);
        for (word, bytes) in words[1..].iter().zip(name.as_bytes().chunks(size_of::<Word>())) {
            store(word, bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)));
        }
        self.len.store(region + 1, Ordering::Release);
    }

    #[inline]
    pub(super) fn account(&self, region: usize) -> Account<'_> {
        Account::new(&self.lines_of(region)[NAME_LINES..], self.columns.len())
    }

    fn name(&self, region: usize) -> String {
        let words = self.lines_of(region).as_flattened();
        let bytes = words[1..].iter().flat_map(|word| load(word).to_le_bytes());
        let bytes = bytes.take(load(&words[0]).try_into().unwrap_or(0));
        String::from_utf8(bytes.collect()).unwrap_or_default()
    }

    #[inline]
    fn lines_of(&self, region: usize) -> &[Line] {
        &self.lines[region * self.lines_in_region..][..self.lines_in_region]
    }
}
