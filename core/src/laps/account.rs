//! The laps of one region on one thread. That thread writes, and any other may read meanwhile.
//!
//! The writer never waits. It makes a version number odd while it writes, and a reader tries again
//! if it saw that, or a change.

use core::sync::atomic::{AtomicUsize, Ordering, fence};

use super::reader::Reading;

/// 64 bits, in as many parts as the target's atomics need.
pub(super) type Word = [AtomicUsize; size_of::<u64>() / size_of::<usize>()];

/// The unit of an account's memory. All zeros are an empty account.
pub type Line = [Word; 8];

/// How many laps are kept whole, as a uniform sample of all.
pub(super) const KEPT_LAPS: usize = 128;

const WORDS_IN_READING: usize = 3;

/// Flipping it puts signed numbers in the order of unsigned ones.
const SIGN: u64 = 1 << 63;

#[inline]
pub(super) fn load(word: &Word) -> u64 {
    let parts = word.iter().rev().map(|part| part.load(Ordering::Relaxed) as u64);
    parts.fold(0, |high, part| high.wrapping_shl(usize::BITS) | part)
}

#[inline]
#[expect(clippy::cast_possible_truncation, reason = "each part takes its own bits")]
pub(super) fn store(word: &Word, value: u64) {
    for (index, part) in word.iter().enumerate() {
        part.store((value >> (index * usize::BITS as usize)) as usize, Ordering::Relaxed);
    }
}

#[inline]
fn load_reading([value, enabled, running]: [&Word; 3]) -> Reading {
    Reading { value: load(value), enabled: load(enabled), running: load(running) }
}

#[inline]
fn store_reading([value, enabled, running]: [&Word; 3], reading: Reading) {
    store(value, reading.value);
    store(enabled, reading.enabled);
    store(running, reading.running);
}

#[inline]
fn add_reading(words: [&Word; 3], more: Reading) {
    store_reading(words, load_reading(words) + more);
}

#[inline]
fn add(word: &Word, more: u64) {
    store(word, load(word).wrapping_add(more));
}

/// A view of an account's memory.
#[derive(Clone, Copy)]
pub(super) struct Account<'a> {
    /// The version, the number of laps, their spans, and the spans of the laps within them.
    head: &'a Line,
    /// For each column: its sum, the part of that in inner laps, and its least and greatest lap.
    columns: &'a [Line],
    /// The kept laps, if there is room for them.
    kept: &'a [Word],
}

/// The net readings of a lap, and its number of spans.
#[derive(Clone, Copy)]
pub(super) struct Lap<'l> {
    pub(super) net: &'l [Reading],
    pub(super) spans: u64,
}

/// What an account has of one column.
#[derive(Clone, Copy)]
pub(super) struct Balance {
    pub(super) inclusive: (Reading, u64),
    #[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "only named regions nest"))]
    pub(super) exclusive: (Reading, u64),
    /// The least and the greatest count of the laps that were counted throughout.
    #[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "spreads need an allocator"))]
    pub(super) extremes: Option<[i64; 2]>,
}

impl<'a> Account<'a> {
    /// The size of an account.
    pub(super) fn lines(columns: usize, keeps_laps: bool) -> usize {
        let words = if keeps_laps { KEPT_LAPS * WORDS_IN_READING * columns } else { 0 };
        1 + columns + words.div_ceil(size_of::<Line>() / size_of::<Word>())
    }

    #[inline]
    pub(super) fn new(lines: &'a [Line], columns: usize) -> Self {
        let (columns, kept) = lines[1..].split_at(columns);
        Self { head: &lines[0], columns, kept: kept.as_flattened() }
    }

    #[inline]
    pub(super) fn laps(self) -> u64 {
        load(&self.head[1])
    }

    /// Makes changes that a reader sees all at once.
    #[inline]
    pub(super) fn write(self, change: impl FnOnce()) {
        let version = &self.head[0][0];
        let before = version.load(Ordering::Relaxed);
        version.store(before.wrapping_add(1), Ordering::Relaxed);
        fence(Ordering::Release);
        change();
        version.store(before.wrapping_add(2), Ordering::Release);
    }

    /// Repeats `read` until nothing was written meanwhile. `wait` lets the writer finish.
    #[cfg(feature = "alloc")]
    pub(super) fn read<T>(self, wait: fn(), read: impl Fn() -> T) -> T {
        let version = &self.head[0][0];
        loop {
            let (before, value) = (version.load(Ordering::Acquire), read());
            fence(Ordering::Acquire);
            if before.is_multiple_of(2) && version.load(Ordering::Relaxed) == before {
                return value;
            }
            wait();
        }
    }

    #[inline]
    pub(super) fn add_lap(self, lap: Lap<'_>) {
        let ([_, laps, spans, ..], number) = (self.head, self.laps());
        add(laps, 1);
        add(spans, lap.spans);
        for ([a, b, c, .., least, greatest], &net) in self.columns.iter().zip(lap.net) {
            add_reading([a, b, c], net);
            if net.running == net.enabled {
                // Both are kept as maxima, so that 0 is neither.
                store(least, load(least).max(!(net.value ^ SIGN)));
                store(greatest, load(greatest).max(net.value ^ SIGN));
            }
        }
        if let Some(room) = place_for(number).and_then(|place| self.room(place)) {
            room.iter().zip(lap.net).for_each(|(words, &net)| store_reading(words.each_ref(), net));
        }
    }

    /// Takes out of the region's own counts what laps within it had.
    #[cfg(feature = "alloc")]
    pub(super) fn add_inner(self, inner: Lap<'_>) {
        add(&self.head[3], inner.spans);
        for ([_, _, _, a, b, c, ..], &net) in self.columns.iter().zip(inner.net) {
            add_reading([a, b, c], net);
        }
    }

    /// Gives the region's own counts a lap that is within another of the same region.
    #[cfg(feature = "alloc")]
    pub(super) fn add_repeat(self, lap: Lap<'_>) {
        add(&self.head[3], lap.spans.wrapping_neg());
        for ([_, _, _, a, b, c, ..], &net) in self.columns.iter().zip(lap.net) {
            add_reading([a, b, c], Reading::default() - net);
        }
    }

    pub(super) fn balances(self) -> impl Iterator<Item = Balance> {
        let [spans, inner_spans] = [2, 3].map(|at| load(&self.head[at]));
        self.columns.iter().map(move |[a, b, c, d, e, f, least, greatest]| {
            let inclusive = load_reading([a, b, c]);
            let extremes = [!load(least), load(greatest)].map(|key| (key ^ SIGN).cast_signed());
            Balance {
                inclusive: (inclusive, spans),
                exclusive: (inclusive - load_reading([d, e, f]), spans.wrapping_sub(inner_spans)),
                extremes: (load(greatest) != 0).then_some(extremes),
            }
        })
    }

    /// The readings of a kept lap. `None` if laps are not kept.
    #[cfg(feature = "alloc")]
    pub(super) fn kept_lap(self, place: usize) -> Option<impl Iterator<Item = Reading>> {
        Some(self.room(place)?.iter().map(|words| load_reading(words.each_ref())))
    }

    /// Forgets every lap. The kept ones are overwritten before they are read again.
    pub(super) fn clear(self) {
        let words = self.head[1..].iter().chain(self.columns.as_flattened());
        self.write(|| words.for_each(|word| store(word, 0)));
    }

    #[inline]
    fn room(self, place: usize) -> Option<&'a [[Word; WORDS_IN_READING]]> {
        let len = self.columns.len();
        self.kept.as_chunks().0.get(place * len..(place + 1) * len)
    }
}

/// Where to keep the lap with this number, from 0, so that every lap so far is as likely to be kept.
///
/// This is reservoir sampling, with a hash of the number for its random draw.
#[inline]
fn place_for(number: u64) -> Option<usize> {
    let mixed = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let draw = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let drawn = (u128::from(draw) * (u128::from(number) + 1)) >> u64::BITS;
    let place = if number < KEPT_LAPS as u64 { number.into() } else { drawn };
    place.try_into().ok().filter(|&place| place < KEPT_LAPS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kept_laps_are_from_all_of_the_run_and_keep_to_no_period() {
        let mut kept = [0; KEPT_LAPS];
        for number in 0..100_000 {
            if let Some(place) = place_for(number) {
                kept[place] = number;
            }
        }
        // Each count would be 32, with a standard deviation of 5.
        for quarter in 0..4 {
            let by_time = kept.iter().filter(|&&number| number / 25_000 == quarter).count();
            let by_phase = kept.iter().filter(|&&number| number % 4 == quarter).count();
            assert!((20..45).contains(&by_time) && (20..45).contains(&by_phase), "{kept:?}");
        }
    }
}
