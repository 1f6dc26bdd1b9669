//! The cost of reading counters.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use perf_event::events::Software;
use perf_event::{Builder, Group};
use pmuscope_core::{
    Catalog, Control, Counters, Descriptor, Flag, Kernel, Machine, Plan, Planner, Scope, Snapshot,
    Subject, Target,
};
use pmuscope_region::Region;
use pmuscope_sys::Linux;

use super::{Comparison, median};

/// Software events are the quickest to read, and so show our share at its largest.
const GROUP: &str = "{task-clock,page-faults,minor-faults,major-faults}:u";
const ROUNDS: usize = 1001;
const READS_IN_ROUND: u32 = 500;

/// Reading a group into a snapshot, beside the `read` system call alone.
pub(super) fn group_read() -> Result<Vec<Comparison>> {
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

fn mean_ns(mut read: impl FnMut() -> bool) -> Result<f64> {
    let start = Instant::now();
    ensure!((0..READS_IN_ROUND).all(|_| read()), "a read failed");
    Ok(start.elapsed().as_secs_f64() * 1e9 / f64::from(READS_IN_ROUND))
}

const EIGHT: [(&str, Software); 8] = [
    ("task-clock", Software::TASK_CLOCK),
    ("page-faults", Software::PAGE_FAULTS),
    ("minor-faults", Software::PAGE_FAULTS_MIN),
    ("major-faults", Software::PAGE_FAULTS_MAJ),
    ("alignment-faults", Software::ALIGNMENT_FAULTS),
    ("emulation-faults", Software::EMULATION_FAULTS),
    ("context-switches", Software::CONTEXT_SWITCHES),
    ("cpu-migrations", Software::CPU_MIGRATIONS),
];

/// A lap of a region, beside two reads by the `perf-event` crate.
pub(super) fn region() -> Result<Vec<Comparison>> {
    let mut counter = Builder::new().kind(Software::TASK_CLOCK).build()?;
    counter.enable()?;
    let one = compare("reading one event, against perf-event", "task-clock", || {
        black_box(counter.read_count_and_time()).is_ok()
    })?;
    drop(counter);

    let mut group = Group::new()?;
    let members = EIGHT.map(|(_, event)| Builder::new().group(&mut group).kind(event).build());
    let _members = members.into_iter().collect::<Result<Vec<_>, _>>()?;
    group.enable()?;
    let events = format!("{{{}}}", EIGHT.map(|(name, _)| name).join(","));
    let eight = compare("reading a group of eight, against perf-event", &events, || {
        black_box(group.read()).is_ok()
    })?;
    Ok(vec![one, eight])
}

/// Our side also takes the differences and adds them up, which the peer leaves to its caller.
fn compare(name: &'static str, events: &str, mut read: impl FnMut() -> bool) -> Result<Comparison> {
    let mut region = Region::open(events, "")?;
    let round = |_| {
        let lap = mean_ns(|| {
            drop(black_box(&mut region).enter());
            true
        })?;
        Ok((lap / 2.0, mean_ns(|| read() && read())? / 2.0))
    };
    let (ours, peer) = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    ensure!(region.results()?.rows().all(|row| row.value().is_ok()), "not all of {events} counted");
    Ok(Comparison { name, ours: median(ours), peer: median(peer), unit: "ns", at_most: 1.0 })
}
