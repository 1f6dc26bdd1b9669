//! Reading counters by `mrs`, with no system call.

use std::fs;

use pmuscope_core::{Catalog, Control, Flag, Kernel, Machine, Planner, Scope, Subject};
use pmuscope_region::{Direct, Region};
use pmuscope_sys::Linux;

use crate::counting::{LENGTH, assert_within_one_percent};
use crate::known_loop::spin;
use crate::pipeline::instruction_counters;

pub(crate) fn with_user_access<T>(run: impl FnOnce() -> T) -> T {
    let allow = |setting| fs::write("/proc/sys/kernel/perf_user_access", setting).unwrap();
    allow("1");
    let outcome = run();
    allow("0");
    outcome
}

fn values(region: &Region<'_>) -> Vec<f64> {
    region.results().unwrap().rows().map(|row| row.value().unwrap()).collect()
}

/// Each word of a direct read lies between those of the system calls around it, also once the
/// 32-bit registers have wrapped.
pub(crate) fn agrees_with_the_system_call() {
    let linux = Linux::new();
    let machine = Machine::discover(&linux).unwrap();
    let mut planner = Planner::new(Catalog::new(&machine), &linux, Scope::Tasks).unwrap();
    planner.add_events("{instructions:u,cycles:u,instructions:k}").unwrap();
    let plan = planner.finish().unwrap();
    with_user_access(|| {
        let (direct, mut group) = (Direct::new(&plan), Vec::new());
        for counter in plan.counters() {
            let attr = counter.attr().with(Flag::Disabled, group.is_empty());
            group.push(
                direct.open(&attr, Subject::Thread(0), None, group.first().copied()).unwrap(),
            );
        }
        direct.control(group[0], Control::Enable).unwrap();
        for length in [2, 1000, 2_200_000_000] {
            spin(length);
            let kernels: [&dyn Kernel; 4] = [&linux, &direct, &direct, &linux];
            let [before, first, second, after] = kernels.map(|kernel| {
                let mut words = [0; 6];
                assert_eq!(kernel.read(group[0], &mut words), Ok(6));
                words
            });
            let reads = [before, first, second, after];
            assert!((0..6).all(|word| reads.is_sorted_by_key(|read| read[word])), "{reads:?}");
            assert!(after[3] - before[3] < 2000, "{reads:?}");
            assert_eq!(first[5], second[5], "the kernel ran between two direct reads");
        }
    });
}

/// The page then claims that the registers can be read, but has no index.
pub(crate) fn falls_back_while_access_is_off() {
    let mut region = Region::open("{instructions:u,instructions:k}", "").unwrap();
    let lap = region.enter();
    spin(LENGTH);
    drop(lap);
    let values = values(&region);
    assert_within_one_percent([values[0]]);
    assert!(values[1] > 0.0);
}

pub(crate) fn laps_are_exact_and_never_enter_the_kernel() {
    with_user_access(|| {
        let mut region = Region::open("instructions:u,instructions:k", "").unwrap();
        // The first lap faults its code in, and a timer may interrupt any other.
        let excess = [1000, 10_000, 20_000].map(|length| {
            let laps = (0..5).map(|_| {
                region.reset();
                let lap = region.enter();
                spin(length);
                drop(lap);
                values(&region)
            });
            laps.filter(|values| values[1] == 0.0).last().expect("each lap entered the kernel")[0]
                - length as f64
        });
        println!("{} instructions beyond the loop's", excess[0]);
        // The reads are compiled anew at each place, so the baseline is a little off.
        assert!((-60.0..60.0).contains(&excess[0]), "{excess:?}");
        assert_eq!(excess, [excess[0]; 3]);
    });
}

/// A counter that is waiting for its time slice has no register, so these mix both ways of reading.
pub(crate) fn multiplexed_laps_scale_back() {
    with_user_access(|| {
        let mut region = Region::open(&instruction_counters(10), "").unwrap();
        for _ in 0..10 {
            let _lap = region.enter();
            spin(LENGTH / 10);
        }
        assert_within_one_percent(values(&region));
    });
}
