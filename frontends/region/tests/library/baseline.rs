//! Taking the cost of reading off laps, on a kernel where each read costs just so much.

use std::cell::Cell;
use std::time::Duration;

use pmuscope_core::internal::{Coverage, Nest};
use pmuscope_core::{
    Attr, Catalog, Control, Counters, Descriptor, Errno, Kernel, Machine, Plan, Planner, Scope,
    Subject, Target,
};
use pmuscope_region::{Missing, Note, Region, Totals, Trust};
use pmuscope_sys::Linux;
use pmuscope_sys::internal::zeroed_lines;

const READ: u64 = 1000;

/// One counter of a core, which counts once in each nanosecond that it runs.
#[derive(Default)]
struct Costly {
    enabled: Cell<u64>,
    running: Cell<u64>,
    is_waiting: Cell<bool>,
    is_lost: Cell<bool>,
}

impl Costly {
    fn work(&self, time: u64) {
        self.enabled.update(|it| it + time);
        self.running.update(|it| it + if self.is_waiting.get() { 0 } else { time });
    }
}

impl Kernel for Costly {
    fn open(
        &self,
        _: &Attr,
        _: Subject<'_>,
        _: Option<u32>,
        _: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        Ok(Descriptor::new(0))
    }

    fn read(&self, _: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        self.work(READ);
        words[..4].copy_from_slice(&[
            1,
            self.enabled.get(),
            self.running.get(),
            self.running.get(),
        ]);
        Ok(if self.is_lost.get() { 0 } else { 4 })
    }

    fn control(&self, _: Descriptor, _: Control) -> Result<(), Errno> {
        Ok(())
    }

    fn close(&self, _: Descriptor) {}

    fn read_file(&self, _: &str, _: &mut [u8]) -> Result<usize, Errno> {
        Err(Errno::ENOENT)
    }

    fn list_dir(&self, _: &str, _: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        Err(Errno::ENOENT)
    }
}

fn plan() -> Plan<'static> {
    let (machine, linux) = (Machine::generic(&[]).unwrap(), Linux::new());
    let mut planner = Planner::new(Catalog::generic(&machine), &linux, Scope::Tasks).unwrap();
    planner.add_events("instructions").unwrap();
    planner.finish().unwrap().into_owned()
}

/// The value and the grade of laps of these lengths, which are then forgotten.
fn laps(
    region: &mut Region<'_, &Costly>,
    kernel: &Costly,
    lengths: &[u64],
) -> (Result<f64, Missing>, Trust) {
    for &length in lengths {
        let _lap = region.enter();
        kernel.work(length);
    }
    let outcome = region.results().unwrap().rows().map(|it| (it.value(), it.trust())).next();
    region.reset();
    outcome.unwrap()
}

/// Runs words such as `+a 500 -a`: entering, work and leaving. Gives each region's laps, and its
/// inclusive and self counts.
fn nested(script: &str) -> Vec<(String, u64, [f64; 2])> {
    let (kernel, plan) = (Costly::default(), plan());
    let counters = Counters::open(&kernel, &plan, Target::CallingThread).unwrap();
    let mut nest = Nest::new(counters, &plan, Duration::default, 8, zeroed_lines).unwrap();
    for word in script.split(' ') {
        match word.split_at(1) {
            ("+", name) => assert!(nest.enter(name).is_some()),
            ("-", name) => assert!(nest.leave(nest.find(name).unwrap())),
            _ => kernel.work(word.parse().unwrap()),
        }
    }
    let regions = nest.ledger().regions(|| {}).into_iter().map(|(name, laps)| {
        let totals = Totals::new(&plan, "", None, &laps, Coverage::THREAD).unwrap();
        (name, totals.laps(), totals.rows().next().unwrap().map(|row| row.value().unwrap()))
    });
    regions.collect()
}

fn region(name: &str, laps: u64, inclusive: u32, own: u32) -> (String, u64, [f64; 2]) {
    (name.into(), laps, [inclusive.into(), own.into()])
}

#[test]
fn a_lap_has_its_own_work_and_none_of_the_reads() {
    let (kernel, plan) = (Costly::default(), plan());
    let region = &mut Region::with_plan(&kernel, &plan).unwrap();
    assert_eq!(laps(region, &kernel, &[500, 700]), (Ok(1200.0), Trust::Exact));
    assert_eq!(laps(region, &kernel, &[0; 1000]), (Ok(0.0), Trust::Suspect));
    assert_eq!(laps(region, &kernel, &[READ / 10]), (Ok(100.0), Trust::Suspect));
}

#[test]
fn short_laps_among_long_ones_are_marked_in_the_spread() {
    let (kernel, plan) = (Costly::default(), plan());
    let mut region = Region::with_plan(&kernel, &plan).unwrap();
    for length in [1, 9000, 9000, 9000] {
        let _lap = region.enter();
        kernel.work(length);
    }
    assert_eq!(region.totals().unwrap().spread("instructions").unwrap().too_short, 0.25);
    assert!(
        region.report().to_string().contains("27,001      1?  9,000     9,000"),
        "{}",
        region.report()
    );
}

#[test]
fn a_counter_that_waits_is_not_charged_for_the_reads_that_it_missed() {
    let (kernel, plan) = (Costly::default(), plan());
    let mut region = Region::with_plan(&kernel, &plan).unwrap();
    for is_waiting in [true, false, true, false] {
        kernel.is_waiting.set(is_waiting);
        let _lap = region.enter();
        kernel.work(3000);
    }
    assert_eq!(laps(&mut region, &kernel, &[]), (Ok(12_000.0), Trust::Scaled));
}

#[test]
fn with_no_baseline_only_a_long_lap_is_believed() {
    let (kernel, plan) = (Costly { is_waiting: true.into(), ..Costly::default() }, plan());
    let region = &mut Region::with_plan(&kernel, &plan).unwrap();
    kernel.is_waiting.set(false);
    assert_eq!(laps(region, &kernel, &[10 * READ]).1, Trust::Suspect);
    assert_eq!(laps(region, &kernel, &[1000 * READ]).1, Trust::Exact);
}

#[test]
fn one_failed_read_leaves_no_value() {
    let (kernel, plan) = (Costly::default(), plan());
    let mut region = Region::with_plan(&kernel, &plan).unwrap();
    kernel.is_lost.set(true);
    region.start();
    kernel.is_lost.set(false);
    region.stop();
    assert_eq!(laps(&mut region, &kernel, &[5000]).0, Err(Missing::Busy));
    assert_eq!(laps(&mut region, &kernel, &[5000]).0, Ok(5000.0));
}

#[test]
fn an_outer_lap_has_neither_the_reads_of_inner_ones_nor_their_setting_up() {
    let regions = nested("9 +a 100 +b 20 +c 3 -c -b 100 +b 20 -b -a 9 +c 4 -c");
    assert_eq!(regions, [region("a", 1, 243, 200), region("b", 2, 43, 40), region("c", 2, 7, 7)]);
}

#[test]
fn recursion_is_counted_once() {
    assert_eq!(nested("+a 1 +a 2 +a 4 -a -a 8 -a"), [region("a", 1, 15, 15)]);
    let mutual = nested("+a 1 +b 20 +a 300 +b 4000 -b -a -b -a");
    assert_eq!(mutual, [region("a", 1, 4321, 301), region("b", 1, 4320, 4020)]);
}

#[test]
fn a_lap_may_outlast_the_one_around_it() {
    let regions = nested("+all 1 +a 20 +b 300 -a 4000 +c 50000 -b 600000 -c -all");
    let expected = [
        region("all", 1, 654_321, 1),
        region("a", 1, 320, 20),
        region("b", 1, 54_300, 4300),
        region("c", 1, 650_000, 650_000),
    ];
    assert_eq!(regions, expected);
}

#[test]
fn empty_laps_of_a_real_clock_are_marked() {
    if !pmuscope_tests::needs::perf_events() {
        return;
    }
    // Stolen time is counted as the task's, and may fall in any lap, but not in most.
    let mut region = Region::open("task-clock,duration_time", "").unwrap();
    (0..1000).for_each(|_| drop(region.enter()));
    let totals = region.totals().unwrap();
    for name in ["task-clock", "duration_time"] {
        assert!(totals.spread(name).unwrap().too_short > 0.5, "{}", region.report());
    }
    assert!(region.report().to_string().contains(Note::ShortLaps.as_str()));
}
