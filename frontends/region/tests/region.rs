//! Regions on the running kernel's software events.

use std::hint::black_box;
use std::time::Duration;

use pmuscope_core::ErrorKind;
use pmuscope_region::{Medium, Missing, Region, RegionStorage, ResultStorage, Results, Trust};
use pmuscope_tests::needs;

/// The C library maps so large a block afresh, and each of these parts has a huge page to itself.
fn fault(times: usize) {
    const PART: usize = 4 << 20;
    let mut block = black_box(Box::<[u8]>::new_uninit_slice(32 * PART));
    (1..=times).for_each(|part| _ = block[part * PART].write(1));
    black_box(block);
}

fn value(results: &Results<'_>, name: &str) -> Result<f64, Missing> {
    results.rows().find(|row| row.name() == name).unwrap().value()
}

#[test]
fn laps_add_up_and_what_is_between_them_does_not() {
    if !needs::perf_events() {
        return;
    }
    for events in ["page-faults:u", "{task-clock,page-faults}:u"] {
        let mut region = Region::open(events, "").unwrap();
        for _ in 0..3 {
            fault(30);
            let _lap = region.enter();
            fault(10);
        }
        let results = region.results().unwrap();
        let row = results.rows().last().unwrap();
        assert!((30.0..45.0).contains(&row.value().unwrap()), "{row}");
        assert_eq!((region.laps(), row.trust()), (3, Trust::Exact));
    }
}

#[test]
fn there_is_no_value_until_a_lap_has_ended() {
    if !needs::perf_events() {
        return;
    }
    let mut region = Region::open("page-faults", "").unwrap();
    let faults = |region: &Region<'_>| value(&region.results().unwrap(), "page-faults");
    region.stop();
    region.start();
    assert_eq!(faults(&region), Err(Missing::NotStarted));
    fault(10);
    region.start();
    region.stop();
    assert!(faults(&region).unwrap() >= 10.0);
    region.reset();
    assert_eq!((faults(&region), region.laps()), (Err(Missing::NotStarted), 0));
    drop(region.enter());
    assert!(faults(&region).unwrap() < 10.0);
}

#[test]
fn the_wall_clock_is_read_if_it_is_asked_for() {
    let mut region = Region::open("duration_time", "").unwrap();
    for _ in 0..2 {
        let _lap = region.enter();
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(value(&region.results().unwrap(), "duration_time").unwrap() >= 1e7);
}

#[test]
fn a_mistake_is_quoted() {
    let message = |events, metrics| Region::open(events, metrics).unwrap_err().to_string();
    assert_eq!(message("faults,cyclez", ""), r#"unknown event: "cyclez""#);
    assert_eq!(message("faults", "ipz"), r#"unknown metric or metric group: "ipz""#);
}

#[test]
fn lent_storage_takes_no_allocation() {
    let allocations = allocation_counter::measure(|| {
        let mut storage = RegionStorage::<Medium>::new();
        let mut region = Region::open_in("faults", "insn_per_cycle", &mut storage).unwrap();
        drop(region.enter());
        let mut storage = ResultStorage::<Medium>::new();
        assert_eq!(
            region.results_in(&mut storage).unwrap().rows().next().unwrap().name(),
            "faults"
        );
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn full_storage_is_named() {
    let mut storage =
        RegionStorage::<pmuscope_core::internal::Sizes<512, 1024, 2048, 65536, 1>>::default();
    let error = Region::open_in("faults,task-clock", "", &mut storage).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Full { what: "events", capacity: 1 });
}
