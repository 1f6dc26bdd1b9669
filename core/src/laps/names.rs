//! Finding a region by its name, with room that is reserved once.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

/// The most bytes in a name.
pub(super) const LONGEST_NAME: usize = 248;

/// The names of one thread's regions, numbered from 0.
#[derive(Debug)]
pub(super) struct Names {
    /// A hash table of each region's number plus one. It is never over half full.
    table: Vec<usize>,
    places: Vec<Range<usize>>,
    bytes: Vec<u8>,
    most: usize,
}

/// Where the table has room for a name that it lacks.
#[derive(Clone, Copy)]
pub(super) struct Vacancy(usize);

impl Names {
    pub(super) fn new(most: usize) -> Self {
        Self {
            table: vec![0; (2 * most).next_power_of_two()],
            places: Vec::with_capacity(most),
            bytes: Vec::with_capacity(most * LONGEST_NAME),
            most,
        }
    }

    /// It is inlined so that a literal is hashed and compared as a constant.
    #[inline(always)]
    pub(super) fn find(&self, name: &str) -> Result<usize, Vacancy> {
        const FNV_PRIME: u32 = 0x0100_0193;
        let hash =
            name.bytes().fold(0, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(FNV_PRIME));
        let mut at = (hash ^ hash >> 16) as usize;
        loop {
            at &= self.table.len() - 1;
            let region = self.table[at].checked_sub(1).ok_or(Vacancy(at))?;
            if self.bytes[self.places[region].clone()] == *name.as_bytes() {
                return Ok(region);
            }
            at += 1;
        }
    }

    pub(super) fn has_room_for(&self, name: &str) -> bool {
        self.places.len() < self.most && name.len() <= LONGEST_NAME
    }

    /// Adds a name that there is room for, and returns its number. Allocates nothing.
    pub(super) fn add(&mut self, name: &str, Vacancy(at): Vacancy) -> usize {
        self.places.push(self.bytes.len()..self.bytes.len() + name.len());
        self.bytes.extend(name.as_bytes());
        self.table[at] = self.places.len();
        self.places.len() - 1
    }
}
