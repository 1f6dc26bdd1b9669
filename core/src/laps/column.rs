//! What is known of one counter on one thread, and above all its baseline: what it counts of our
//! own reads.
//!
//! A lap is made of spans, each from one read of the counters to the next, and so each holds the cost
//! of one read. A plain lap is one span, and each lap within it makes two more.

use core::sync::atomic::{AtomicU32, Ordering};

use super::reader::Reading;
use super::sum::Sum;
use crate::counters::Outcome;
use crate::sort::sort_by_key;
use crate::{Errno, Missing};

/// How many empty laps a baseline is the median of. The first few are slow, and that leaves them out.
pub(super) const TRIALS: usize = 17;
const FEWEST_TRIALS: usize = 5;

/// A baseline that varies can double, as when the caches are cold.
const VARYING_BASELINES: u64 = 2;
/// One that does not is still off by a part, since the reads are compiled anew at each place.
const STEADY_PARTS: u64 = 8;
/// Where the baseline is not known, a lap must last this many reads for that not to matter.
const READS_THAT_DROWN_ONE: u64 = 100;

/// [`Missing::Busy`] and [`Missing::CpuWentOffline`], beside the error numbers of other failures.
const BUSY: u32 = 1 << 16;
const OFFLINE: u32 = 2 << 16;

#[derive(Debug)]
pub(crate) struct Column {
    outcome: Outcome,
    /// Why a read has failed, or 0. Another thread may be reporting meanwhile.
    loss: AtomicU32,
    has_baseline: bool,
    /// What it counts in an empty lap.
    of_lap: u64,
    /// What an empty lap adds to the lap around it.
    of_inner_lap: u64,
    /// The least count of a span that can be told from the baseline. `None` if that is not known, as
    /// the counter was waiting for its turn, or for another type of core.
    resolution: Option<u64>,
    /// The nanoseconds of the quickest empty lap.
    read_ns: u64,
    trials: heapless::Vec<u32, TRIALS, u8>,
}

impl Column {
    pub(super) fn new(outcome: Outcome, has_baseline: bool) -> Self {
        Self {
            outcome,
            loss: AtomicU32::new(0),
            has_baseline,
            of_lap: 0,
            of_inner_lap: 0,
            resolution: Some(0),
            read_ns: u64::MAX,
            trials: heapless::Vec::new(),
        }
    }

    /// Takes the baseline off what was counted in so many spans.
    #[inline]
    pub(super) fn net(&self, gross: Reading, spans: u64) -> Reading {
        let of_inner = if spans == 1 { 0 } else { self.of_inner_lap.wrapping_mul(spans - 1) / 2 };
        let cost = self.of_lap.wrapping_add(of_inner);
        Reading { value: gross.value.wrapping_sub(gross.part_of(cost)), ..gross }
    }

    /// The net reading of some laps, with what it takes to judge it.
    pub(super) fn sum(&self, net: Reading, spans: u64) -> Sum {
        let is_short = || {
            let enough = self.read_ns.saturating_mul(spans).saturating_mul(READS_THAT_DROWN_ONE);
            net.running > 0 && net.enabled < enough
        };
        let doubt = match self.resolution {
            Some(resolution) => net.part_of(resolution.saturating_mul(spans)),
            None if is_short() => net.value.saturating_add(1),
            None => 0,
        };
        let outcome = self.outcome.and_then(|notes| match self.loss.load(Ordering::Relaxed) {
            0 if spans == 0 => Err(Missing::NotStarted),
            0 => Ok(notes),
            BUSY => Err(Missing::Busy),
            OFFLINE => Err(Missing::CpuWentOffline),
            number => Err(Missing::Refused(number.try_into().map_or(Errno::EIO, Errno::new))),
        });
        Sum { outcome, net, doubt }
    }

    /// Leaves it with no value, for the reason that a read gave.
    #[cold]
    pub(super) fn lose(&self, reason: Missing) {
        let code = match reason {
            Missing::Refused(errno) => errno.number().into(),
            Missing::Busy => BUSY,
            _ => OFFLINE,
        };
        self.loss.store(code, Ordering::Relaxed);
    }

    pub(super) fn forget_loss(&self) {
        self.loss.store(0, Ordering::Relaxed);
    }

    /// Takes in the net reading of a lap that had no work in it.
    pub(super) fn add_trial(&mut self, lap: Reading) {
        self.read_ns = self.read_ns.min(lap.enabled);
        if self.has_baseline && lap.running == lap.enabled {
            let _ = self.trials.push(lap.value.cast_signed().max(0).try_into().unwrap_or(u32::MAX));
        }
    }

    /// Sets the baseline, from trials of empty laps.
    pub(super) fn settle_lap(&mut self) {
        let quartiles = self.take_quartiles();
        self.of_lap = quartiles.map_or(0, |[_, median, _]| median);
        self.resolution = match quartiles {
            Some([low, median, high]) if low == high => Some(median / STEADY_PARTS),
            Some([.., high]) => Some(high * VARYING_BASELINES),
            None => (!self.has_baseline).then_some(0),
        };
    }

    /// Sets the baseline of a lap within another, from trials that each held one.
    #[cfg(feature = "alloc")]
    pub(super) fn settle_inner_lap(&mut self) {
        self.of_inner_lap = self.take_quartiles().map_or(2 * self.of_lap, |[_, median, _]| median);
    }

    fn take_quartiles(&mut self) -> Option<[u64; 3]> {
        let mut trials = core::mem::take(&mut self.trials);
        sort_by_key(&mut trials, |&count| count);
        let quartile = |number: usize| trials[number * trials.len() / 4].into();
        (trials.len() >= FEWEST_TRIALS).then(|| [1, 2, 3].map(quartile))
    }
}

impl Reading {
    /// As much of a count over its whole time as falls in the time that it ran.
    #[inline]
    fn part_of(self, whole: u64) -> u64 {
        if self.running >= self.enabled { whole } else { scaled(whole, self.running, self.enabled) }
    }
}

#[cold]
#[inline(never)]
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is a count")]
fn scaled(whole: u64, running: u64, enabled: u64) -> u64 {
    (whole as f64 * running as f64 / enabled as f64) as u64
}
