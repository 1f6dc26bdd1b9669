//! The named regions of one thread, which nest on one set of counters.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::hint::black_box;
use core::time::Duration;

use super::account::Lap;
use super::column::{Column, TRIALS};
use super::ledger::{Ledger, OWN_REGIONS, Zeroed};
use super::names::{Names, Vacancy};
use super::reader::{Reader, Reading};
use crate::{Counters, Error, Kernel, Plan};

/// How many laps may be open at once.
const MOST_OPEN: usize = 64;

/// Running counters, and the laps that are open on them. Entering and leaving allocate nothing.
#[derive(Debug)]
pub struct Nest<K: Kernel> {
    reader: Reader<'static, K>,
    names: Names,
    stack: Stack,
    ledger: Arc<Ledger>,
}

/// The open laps, outermost first.
#[derive(Debug)]
struct Stack {
    frames: heapless::Vec<Frame, MOST_OPEN>,
    /// For each frame, the readings at its start, and then the sums of the laps that ended within it.
    readings: Vec<Reading>,
    latest: Vec<Reading>,
    /// How often the counters have been read.
    reads: u64,
    /// How many entries are open for which there was no frame.
    beyond: usize,
}

#[derive(Clone, Copy, Debug)]
struct Frame {
    region: usize,
    /// How often the region has been entered and not left. Entering it from itself makes no new lap.
    entries: usize,
    first_read: u64,
    inner_spans: u64,
}

impl<K: Kernel> Nest<K> {
    /// Starts the counters, reserves room for `most` names, and measures the baseline. Allocates.
    pub fn new(
        counters: Counters<'static, K>,
        plan: &Plan<'_>,
        clock: fn() -> Duration,
        most: usize,
        zeroed: Zeroed,
    ) -> Result<Self, Error> {
        let (reader, most) = (Reader::start(counters, plan, clock)?, most + OWN_REGIONS.len());
        let columns: Vec<_> = reader.columns(plan).collect();
        let latest = vec![Reading::default(); columns.len()];
        // Copying writes every page now, where zeroed memory would be faulted in within some lap.
        let readings = black_box(&latest).repeat(2 * MOST_OPEN);
        let stack = Stack { frames: heapless::Vec::new(), readings, latest, reads: 0, beyond: 0 };
        let ledger = Arc::new(Ledger::new(columns, most, zeroed));
        let mut nest = Self { reader, names: Names::new(most), stack, ledger };

        let [outer, inner] = OWN_REGIONS;
        nest.calibrate(Column::settle_lap, |nest| nest.lap(outer, |_| {}));
        nest.calibrate(Column::settle_inner_lap, |nest| {
            nest.lap(outer, |it| it.lap(inner, |_| {}));
        });
        Ok(nest)
    }

    fn calibrate(&mut self, settle: fn(&mut Column), run_lap: impl Fn(&mut Self)) {
        for trial in 1..=TRIALS {
            run_lap(self);
            // The ledger is not shared yet.
            let Some(ledger) = Arc::get_mut(&mut self.ledger) else { return };
            for (column, &lap) in ledger.columns.iter_mut().zip(&self.stack.latest) {
                column.add_trial(lap);
                if trial == TRIALS {
                    settle(column);
                }
            }
        }
    }

    #[inline(always)]
    fn lap(&mut self, name: &str, work: impl FnOnce(&mut Self)) {
        if let Some(region) = self.enter(name) {
            work(self);
            self.leave(region);
        }
    }

    /// What other threads may read.
    pub fn ledger(&self) -> &Arc<Ledger> {
        &self.ledger
    }

    /// The number of a region that has been entered.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.find(name).ok()
    }

    /// Begins a lap, and returns the number of its region. `None` if there is no room for its name.
    #[inline(always)]
    pub fn enter(&mut self, name: &str) -> Option<usize> {
        let region = match self.names.find(name) {
            Ok(region) => region,
            Err(vacancy) => self.add_region(name, vacancy)?,
        };
        if let Some(at_start) = self.stack.push(region, &self.ledger) {
            self.reader.read(&self.ledger.columns, at_start);
        }
        Some(region)
    }

    /// Ends the innermost lap of a region, and says whether there was one.
    #[inline(always)]
    pub fn leave(&mut self, region: usize) -> bool {
        if self.stack.beyond > 0 {
            self.stack.beyond -= 1;
            return true;
        }
        let frames = &mut self.stack.frames;
        let Some(at) = frames.iter().rposition(|frame| frame.region == region) else {
            return false;
        };
        frames[at].entries -= 1;
        if frames[at].entries == 0 {
            self.reader.read(&self.ledger.columns, &mut self.stack.latest);
            self.stack.end(at, &self.ledger);
        }
        true
    }

    /// Sets up a region. That takes page faults, so it is left out of the laps that are open.
    #[cold]
    #[inline(never)]
    fn add_region(&mut self, name: &str, vacancy: Vacancy) -> Option<usize> {
        if !self.names.has_room_for(name) {
            self.ledger.skip();
            return None;
        }
        self.move_starts(|start, now| *start -= now);
        let region = self.names.add(name, vacancy);
        self.ledger.add(region, name);
        self.move_starts(|start, now| *start += now);
        // The gap cuts a span in two.
        self.stack.reads += 1;
        Some(region)
    }

    #[inline(never)]
    fn move_starts(&mut self, apply: fn(&mut Reading, Reading)) {
        let Stack { frames, readings, latest, .. } = &mut self.stack;
        if !frames.is_empty() && !latest.is_empty() {
            self.reader.read(&self.ledger.columns, latest);
            for frame in readings.chunks_mut(2 * latest.len()).take(frames.len()) {
                frame.iter_mut().zip(&*latest).for_each(|(start, &now)| apply(start, now));
            }
        }
    }
}

impl Stack {
    /// Opens a frame, and returns the room for its first readings. `None` if it needs or gets none.
    #[inline]
    fn push(&mut self, region: usize, ledger: &Ledger) -> Option<&mut [Reading]> {
        let depth = self.frames.len();
        if let Some(top) = self.frames.last_mut().filter(|top| top.region == region)
            && self.beyond == 0
        {
            top.entries += 1;
            return None;
        }
        let frame = Frame { region, entries: 1, first_read: self.reads, inner_spans: 0 };
        if self.frames.push(frame).is_err() {
            self.beyond += 1;
            ledger.skip();
            return None;
        }
        self.reads += 1;
        let len = self.latest.len();
        Some(&mut self.readings[2 * depth * len..][..len])
    }

    /// Ends a frame at the latest readings, which become those of its lap.
    fn end(&mut self, at: usize, ledger: &Ledger) {
        let is_innermost = at + 1 == self.frames.len();
        if !is_innermost {
            self.split_next(at, &ledger.columns);
        }
        let (frame, len) = (self.frames[at], self.latest.len());
        let spans = self.reads - frame.first_read;
        self.reads += 1;
        let (outer, own) = self.readings.split_at_mut(2 * at * len);
        let (at_start, inner) = own[..2 * len].split_at_mut(len);
        for ((latest, &start), column) in
            self.latest.iter_mut().zip(&*at_start).zip(&ledger.columns)
        {
            *latest = column.net(*latest - start, spans);
        }

        let (lap, account) = (Lap { net: &self.latest, spans }, ledger.account(frame.region));
        let is_repeat = self.frames[..at].iter().any(|outer| outer.region == frame.region);
        account.write(|| {
            if is_repeat {
                account.add_repeat(lap);
            } else {
                account.add_lap(lap);
            }
            if frame.inner_spans != 0 {
                account.add_inner(Lap { net: inner, spans: frame.inner_spans });
                inner.fill(Reading::default());
            }
        });
        if let Some(parent) = self.frames[..at].last_mut() {
            parent.inner_spans = parent.inner_spans.wrapping_add(spans);
            let sums = &mut outer[(2 * at - 1) * len..];
            sums.iter_mut().zip(lap.net).for_each(|(sum, &net)| *sum += net);
        }

        if is_innermost {
            self.frames.pop();
        } else {
            self.remove(at);
        }
    }

    /// Removes a frame that is not the innermost.
    #[cold]
    #[inline(never)]
    fn remove(&mut self, at: usize) {
        let len = 2 * self.latest.len();
        self.readings[at * len..self.frames.len() * len].rotate_left(len);
        self.frames.remove(at);
    }

    /// Deals with a lap that outlasts the one around it, as when a guard is assigned another.
    ///
    /// What it has so far is within that one. The frame below will get all of it at its end, and this
    /// part also by way of the frame that ends, so it is taken off there once.
    #[cold]
    #[inline(never)]
    fn split_next(&mut self, at: usize, columns: &[Column]) {
        let (len, spans) = (columns.len(), self.reads - self.frames[at + 1].first_read);
        self.frames[at].inner_spans = self.frames[at].inner_spans.wrapping_add(spans);
        if let Some(parent) = self.frames[..at].last_mut() {
            parent.inner_spans = parent.inner_spans.wrapping_sub(spans);
        }
        for (index, column) in columns.iter().enumerate() {
            let start = self.readings[2 * (at + 1) * len + index];
            let so_far = column.net(self.latest[index] - start, spans);
            self.readings[(2 * at + 1) * len + index] += so_far;
            if at > 0 {
                self.readings[(2 * at - 1) * len + index] -= so_far;
            }
        }
    }
}
