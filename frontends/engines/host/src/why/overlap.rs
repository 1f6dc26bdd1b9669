//! What the threads did at the same time, which tells the waits that cost time from the idle ones.
//!
//! A *stall* is a time in which every thread waits. It is charged to one wait: that which is most
//! likely to hold up the others.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::rules::{Counts, LOCK, Rule};

/// A thread that waits for a lock for this share of the run is an idle one of a pool.
const IDLE_SHARE: f64 = 0.9;

/// The threads' lives and waits, in nanoseconds of one clock.
#[derive(Default)]
pub(super) struct Overlap {
    lives: HashMap<i64, Range<u64>>,
    waits: Vec<Wait>,
}

pub(super) struct Wait {
    pub(super) time: Range<u64>,
    pub(super) rule: &'static Rule,
    /// Whether its thread is the first of a process. The others are more often helpers that tick.
    pub(super) is_main: bool,
    /// The number of its charge.
    pub(super) charge: usize,
}

/// What the overlap comes to. Times are in seconds.
#[derive(Debug, Default)]
pub(super) struct Concurrency {
    /// By charge, the waiting that cost time.
    pub(super) costly: HashMap<usize, f64>,
    /// The time for which threads lacked a CPU because the others had them all.
    pub(super) crowded: f64,
    /// The times in which only one thread could run, in order.
    pub(super) alone: Vec<Range<u64>>,
    pub(super) threads: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Birth,
    Block(usize),
    Wake(usize),
    Death,
}

impl Overlap {
    /// Notes that a thread was there during `time`.
    pub(super) fn see(&mut self, tid: i64, time: Range<u64>) {
        let life = self.lives.entry(tid).or_insert(time.clone());
        *life = life.start.min(time.start)..life.end.max(time.end);
    }

    pub(super) fn add(&mut self, wait: Wait) {
        self.waits.push(wait);
    }

    pub(super) fn sweep(&self, cpus: Option<u32>) -> Concurrency {
        let lives =
            self.lives.values().flat_map(|it| [(it.start, Step::Birth), (it.end, Step::Death)]);
        let waits = self.waits.iter().enumerate();
        let waits = waits
            .flat_map(|(at, it)| [(it.time.start, Step::Block(at)), (it.time.end, Step::Wake(at))]);
        let mut steps: Vec<_> = lives.chain(waits).collect();
        steps.sort_unstable();
        let run_ns = steps.last().zip(steps.first()).map_or(0, |(last, first)| last.0 - first.0);

        let mut found = Concurrency { threads: self.lives.len(), ..Concurrency::default() };
        let mut charge =
            |wait: &Wait, ns: u64| *found.costly.entry(wait.charge).or_default() += seconds(ns);
        for wait in self.waits.iter().filter(|it| it.is_always_costly(run_ns)) {
            charge(wait, wait.length_ns());
        }
        let (mut open, mut alive, mut before) = (BTreeSet::<(_, _, usize)>::new(), 0_usize, 0);
        for (now, step) in steps {
            match alive.saturating_sub(open.len()) {
                _ if now == before => {}
                0 => {
                    let first = open.first().map(|&(.., at)| &self.waits[at]);
                    let is_charged = |it: &&Wait| {
                        it.rule.counts != Counts::Never && !it.is_always_costly(run_ns)
                    };
                    first
                        .filter(is_charged)
                        .into_iter()
                        .for_each(|wait| charge(wait, now - before));
                }
                1 => found.alone.push(before..now),
                active => {
                    let queued = cpus.map_or(0, |cpus| active.saturating_sub(cpus as usize));
                    found.crowded += queued as f64 * seconds(now - before);
                }
            }
            let key = |at: usize| (self.waits[at].rank(), self.waits[at].time.end, at);
            match step {
                Step::Birth => alive += 1,
                Step::Block(at) => _ = open.insert(key(at)),
                Step::Wake(at) => _ = open.remove(&key(at)),
                Step::Death => alive -= 1,
            }
            before = now;
        }
        found
    }
}

impl Wait {
    fn length_ns(&self) -> u64 {
        self.time.end - self.time.start
    }

    fn is_always_costly(&self, run_ns: u64) -> bool {
        let is_idle = *self.rule == LOCK && self.length_ns() as f64 > IDLE_SHARE * run_ns as f64;
        self.rule.counts == Counts::Always && !is_idle
    }

    /// A stall goes to the lowest rank, and within that to the wait that ends first.
    fn rank(&self) -> u8 {
        match self.rule.counts {
            Counts::Always if *self.rule != LOCK => 0,
            Counts::InStalls if self.is_main => 1,
            Counts::Never => 3,
            _ => 2,
        }
    }
}

impl Concurrency {
    /// Whether only one thread could run at that time.
    pub(super) fn is_alone_at(&self, time_ns: u64) -> bool {
        let next = self.alone.partition_point(|it| it.end < time_ns);
        self.alone.get(next).is_some_and(|it| it.start < time_ns)
    }
}

pub(super) fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::why::State;
    use crate::why::rules::Marks;

    const SECOND: u64 = 1_000_000_000;

    /// Each thread lives for ten seconds, and has waits in the named function. The first is the main one.
    fn sweep(threads: &[(&str, &[(u64, u64)])]) -> (Vec<f64>, Concurrency) {
        let mut overlap = Overlap::default();
        for (charge, (function, times)) in threads.iter().enumerate() {
            overlap.see(charge.try_into().unwrap(), 0..10 * SECOND);
            for &(start, end) in *times {
                let rule = Marks::of(function).rule(State::Waiting);
                overlap.add(Wait {
                    time: start * SECOND..end * SECOND,
                    rule,
                    is_main: charge == 0,
                    charge,
                });
            }
        }
        let found = overlap.sweep(Some(2));
        (
            (0..threads.len()).map(|at| found.costly.get(&at).copied().unwrap_or(0.0)).collect(),
            found,
        )
    }

    #[test]
    fn a_stall_goes_to_the_wait_that_holds_up_the_others() {
        let (parent, pool) = (("waitpid", &[(0, 10)][..]), ("pthread_cond_wait", &[(0, 10)][..]));
        assert_eq!(sweep(&[parent, pool, ("usleep", &[(2, 6)])]).0, [0.0, 0.0, 4.0]);
        let ticker = ("usleep", &[(0, 3), (3, 6), (6, 10)][..]);
        assert_eq!(sweep(&[("read", &[(1, 9)]), ticker]).0, [8.0, 0.0]);
        assert_eq!(sweep(&[parent]).0, [0.0]);
    }

    #[test]
    fn a_lock_costs_time_while_others_run_unless_its_thread_is_idle() {
        let lock = "pthread_mutex_lock";
        let (costly, found) = sweep(&[("", &[]), (lock, &[(0, 7)]), (lock, &[(0, 10)])]);
        assert_eq!(costly, [0.0, 7.0, 0.0]);
        assert!(found.is_alone_at(6 * SECOND) && !found.is_alone_at(8 * SECOND));
    }

    #[test]
    fn threads_beyond_the_cpus_queue() {
        assert_eq!(sweep(&[("", &[]), ("", &[]), ("", &[]), ("read", &[(0, 4)])]).1.crowded, 16.0);
    }
}
