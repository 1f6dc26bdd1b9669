//! Reading a group into a snapshot, beside the `read` system call alone.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use pmuscope_core::{
    Catalog, Control, Counters, Descriptor, Flag, Kernel, Machine, Plan, Planner, Scope, Snapshot,
    Subject, Target,
};
use pmuscope_sys::Linux;

use super::{Comparison, median};

/// Software events are the quickest to read, and so show our share at its largest.
const GROUP: &str = "{task-clock,page-faults,minor-faults,major-faults}:u";
pub(super) const ROUNDS: usize = 1001;
const READS_IN_ROUND: u32 = 500;

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let linux = Linux::new();
    let machine = Machine::discover(&linux)?;
    let mut planner = Planner::new(Catalog::new(&machine), &linux, Scope::Tasks)?;
    planner.add_events(GROUP)?;
    let plan = planner.finish()?;
    let mut counters = Counters::open(linux, &plan, Target::CallingThread)?;
    counters.start()?;
    let twin = open_by_hand(linux, &plan)?;

    let (mut snapshot, mut words) = (Snapshot::new(), [0; 16]);
    let round = |_| {
        let ours = mean_ns(|| counters.read(black_box(&mut snapshot)).is_ok())?;
        Ok((ours, mean_ns(|| linux.read(twin[0], black_box(&mut words)).is_ok())?))
    };
    let (ours, bare) = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    for counter in twin {
        linux.close(counter);
    }
    let name = "reading a group of four, against a bare read()";
    Ok(vec![Comparison { name, ours: median(ours), peer: median(bare), unit: "ns", at_most: 1.05 }])
}

fn open_by_hand(linux: Linux, plan: &Plan<'_>) -> Result<Vec<Descriptor>> {
    let mut group = Vec::new();
    for counter in plan.counters() {
        let attr = counter.attr().with(Flag::Disabled, group.is_empty());
        group.push(linux.open(&attr, Subject::Thread(0), None, group.first().copied())?);
    }
    linux.control(group[0], Control::Enable)?;
    Ok(group)
}

pub(super) fn mean_ns(mut read: impl FnMut() -> bool) -> Result<f64> {
    let start = Instant::now();
    ensure!((0..READS_IN_ROUND).all(|_| read()), "a read failed");
    Ok(start.elapsed().as_secs_f64() * 1e9 / f64::from(READS_IN_ROUND))
}
