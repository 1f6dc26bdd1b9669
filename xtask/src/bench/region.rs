//! A lap of a region, beside two reads by the `perf-event` crate.

use std::hint::black_box;

use anyhow::{Result, ensure};
use perf_event::events::Software;
use perf_event::{Builder, Group};
use pmuscope_region::Region;

use super::group_read::{ROUNDS, mean_ns};
use super::{Comparison, median};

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

pub(super) fn measure() -> Result<Vec<Comparison>> {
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
