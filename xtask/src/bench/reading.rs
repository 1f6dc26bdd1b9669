//! The cost of reading counters.

use std::array;
use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use perf_event::events::Software;
use perf_event::{Builder, Group};
use pmuscope_core::{
    Catalog, Control, Counters, Descriptor, Flag, Kernel, Machine, Plan, Planner, Scope, Snapshot,
    Subject, Target,
};
use pmuscope_region::{Region, Regions};
use pmuscope_sys::internal::thread_time;
use pmuscope_sys::{Direct, Linux};

use super::{Comparison, median};

/// Software events are the quickest to read, and so show our share at its largest.
const GROUP: &str = "{task-clock,page-faults,minor-faults,major-faults}:u";
/// Where the kernel puts a group changes the time of its reads by a tenth, so all are opened many times.
const OPENINGS: usize = 201;
const ROUNDS: usize = 7;
const READS_IN_ROUND: u32 = 500;

/// Reading a group into a snapshot, beside the `read` system call alone.
pub(super) fn group_read() -> Result<Vec<Comparison>> {
    let linux = Linux::new();
    let machine = Machine::discover(&linux)?;
    let mut planner = Planner::new(Catalog::new(&machine), &linux, Scope::Tasks)?;
    planner.add_events(GROUP)?;
    let plan = planner.finish()?;
    let [ours, bare] = medians(OPENINGS, || {
        let mut counters = Counters::open(linux, &plan, Target::CallingThread)?;
        counters.start()?;
        let (twin, mut snapshot) = (Twin::open(linux, &plan)?, Snapshot::new());
        medians(ROUNDS, || {
            Ok([mean_ns(|| counters.read(black_box(&mut snapshot)).is_ok())?, twin.mean_ns::<1>()?])
        })
    })?;
    let name = "reading a group of four, against a bare read()";
    Ok(vec![Comparison::new(name, ours, bare, "ns", 1.05)])
}

/// The median of each of the figures that are measured together.
fn medians<const N: usize>(
    times: usize,
    mut measure: impl FnMut() -> Result<[f64; N]>,
) -> Result<[f64; N]> {
    let all = (0..times).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    Ok(array::from_fn(|at| median(all.iter().map(|figures| figures[at]).collect())))
}

/// A plan's one group, opened by hand in the same way.
struct Twin<K: Kernel>(K, Vec<Descriptor>);

impl<K: Kernel> Twin<K> {
    fn open(kernel: K, plan: &Plan<'_>) -> Result<Self> {
        let mut group = Vec::new();
        for counter in plan.counters() {
            let attr = counter.attr().with(Flag::Disabled, group.is_empty());
            group.push(kernel.open(&attr, Subject::Thread(0), None, group.first().copied())?);
        }
        kernel.control(group[0], Control::Enable)?;
        Ok(Self(kernel, group))
    }

    /// The time of so many system calls, with no call or return between them.
    fn mean_ns<const READS: usize>(&self) -> Result<f64> {
        let (linux, leader, mut words) = (Linux::new(), self.1[0], [0; 16]);
        mean_ns(|| (0..READS).all(|_| linux.read(leader, black_box(&mut words)).is_ok()))
    }
}

impl<K: Kernel> Drop for Twin<K> {
    fn drop(&mut self) {
        self.1.iter().for_each(|&counter| self.0.close(counter));
    }
}

/// It is CPU time, which other programs disturb less. Each caller gets a loop of its own.
#[inline(never)]
fn mean_ns(mut read: impl FnMut() -> bool) -> Result<f64> {
    let start = thread_time(0)?;
    ensure!((0..READS_IN_ROUND).all(|_| read()), "a read failed");
    Ok(thread_time(0)?.saturating_sub(start).as_secs_f64() * 1e9 / f64::from(READS_IN_ROUND))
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

/// A lap of a region and of a named one, beside two reads by the `perf-event` crate and two bare ones.
pub(super) fn region() -> Result<Vec<Comparison>> {
    let [lap, named, peer, bare] = medians(OPENINGS, || {
        let mut counter = Builder::new().kind(Software::TASK_CLOCK).build()?;
        counter.enable()?;
        laps("task-clock", || black_box(counter.read_count_and_time()).is_ok())
    })?;
    let of_one = [
        Comparison::new("a lap of one event, against perf-event", lap, peer, "ns", 1.0),
        Comparison::new("a named lap of one event, against perf-event", named, peer, "ns", 1.0),
        Comparison::new("the same, against two bare reads", named, bare, "ns", 1.05),
    ];

    let events = format!("{{{}}}", EIGHT.map(|(name, _)| name).join(","));
    let [lap, named, peer, bare] = medians(OPENINGS, || {
        let mut group = Group::new()?;
        let members = EIGHT.map(|(_, event)| Builder::new().group(&mut group).kind(event).build());
        let _members = members.into_iter().collect::<Result<Vec<_>, _>>()?;
        group.enable()?;
        laps(&events, || black_box(group.read()).is_ok())
    })?;
    let of_eight = [
        Comparison::new("a lap of a group of eight, against perf-event", lap, peer, "ns", 1.0),
        Comparison::new("a named lap of eight, against perf-event", named, peer, "ns", 1.0),
        Comparison::new("the same, against two bare reads", named, bare, "ns", 1.05),
    ];
    Ok(of_one.into_iter().chain(of_eight).collect())
}

/// The nanoseconds of a lap, of a named lap, of two calls of `read`, and of two bare reads.
///
/// Our side also takes the differences, corrects them and adds them up, which the peers leave to
/// their callers.
fn laps(events: &str, mut read: impl FnMut() -> bool) -> Result<[f64; 4]> {
    let (mut region, regions) = (Region::open(events, "")?, Regions::open(events, "")?);
    let twin = Twin::open(Direct::new(regions.plan()), regions.plan())?;
    let times = medians(ROUNDS, || {
        let lap = mean_ns(|| {
            drop(black_box(&mut region).enter());
            true
        })?;
        let named = mean_ns(|| {
            drop(black_box(&regions).enter("parse"));
            true
        })?;
        Ok([lap, named, mean_ns(|| read() && read())?, twin.mean_ns::<2>()?])
    })?;
    let (results, report) = (region.results()?, regions.report());
    let named = report.region("parse").context("the region was not entered")?;
    let mut rows = results.rows().chain(named.inclusive().rows());
    ensure!(rows.all(|row| row.value().is_ok()), "not all of {events} counted");
    Ok(times)
}
