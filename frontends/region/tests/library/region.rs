//! One region.

use std::time::Duration;

use pmuscope_region::{
    ErrorKind, Medium, Missing, Region, RegionStorage, Request, ResultStorage, Trust,
};
use pmuscope_tests::needs;

use crate::work::{fault, value};

#[test]
fn laps_add_up_and_what_is_between_them_does_not() {
    if !needs::perf_events() {
        return;
    }
    for events in ["page-faults:u", "{task-clock,page-faults}:u"] {
        let mut region = Request::new(events, "").independent_threads().region().unwrap();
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
    assert_eq!(message("", "k = page-faults / 2"), r#"unknown event: "page""#);
    assert_eq!(
        message("", "k = 1, k = 2"),
        r#"expected one formula for this name, which the catalog has: "k""#
    );
    assert!(message("", "k = 1 >= 2").starts_with("the metric's formula is wrong"));
}

#[test]
fn lent_storage_takes_no_allocation() {
    let allocations = allocation_counter::measure(|| {
        let mut storage = RegionStorage::<Medium>::new();
        let mut region =
            Region::open_in("faults", "insn_per_cycle, k = faults / 2", &mut storage).unwrap();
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

#[test]
fn a_row_shows_all_that_is_known_of_it() {
    if !needs::perf_events() {
        return;
    }
    let request = Request::new("cs:u,major-faults:u", r"k = major\-faults:u / 0");
    let mut region = request.independent_threads().region().unwrap();
    drop(region.enter());
    let rows: Vec<_> = region.results().unwrap().rows().map(|row| row.to_string()).collect();
    let expected = [
        "cs:u: missing: it only happens in the kernel, which is excluded; to fix: count it without `:u`",
        "major-faults:u: 0 (exact) [each lap counts only the thread that ran it]",
        "k: missing: division by zero",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn formulas_and_files_give_metrics_with_or_without_the_tables() {
    if !needs::perf_events() {
        return;
    }
    let json = r#"[{"MetricName": "half", "MetricExpr": "page\\-faults / 2", "ScaleUnit": "10x"},
                   {"MetricName": "HALF", "MetricExpr": "0"}, {"MetricName": "all", "MetricExpr": "0"},
                   {"MetricName": "broken", "MetricExpr": "1 +"}]"#;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json).unwrap();
    for new in [Request::new, Request::generic] {
        let request = new("", "half, all = max(2 * half, 1), page_faults_per_second");
        let mut region = request.metrics_file(&file).unwrap().region().unwrap();
        region.start();
        fault(20);
        region.stop();
        let results = region.results().unwrap();
        let faults = value(&results, "page-faults").unwrap();
        assert!(faults >= 20.0 && value(&results, "page_faults_per_second").unwrap() > 0.0);
        assert_eq!(
            [value(&results, "half"), value(&results, "all")],
            [Ok(5.0 * faults), Ok(faults)]
        );
    }
    let broken = Request::new("", "broken").metrics_json(json).unwrap().region().unwrap_err();
    assert!(matches!(broken.kind(), ErrorKind::Formula(_)), "{broken}");
    let absent = Request::new("", "").metrics_file("/no/such.json").unwrap_err().to_string();
    assert_eq!(
        absent,
        r#"cannot read the file of metrics: no such file or directory (ENOENT): "such.json""#
    );
}

#[test]
fn the_spread_of_a_count_and_of_a_metric_is_that_of_the_laps() {
    if !needs::perf_events() {
        return;
    }
    let mut region = Region::open("page-faults:u", r"half = page\-faults:u / 2").unwrap();
    fault(1);
    // Most of these are not among the kept laps.
    for lap in 0..1000 {
        let _lap = region.enter();
        fault([(500, 0), (700, 40)].iter().find(|it| it.0 == lap).map_or(8, |it| it.1));
    }
    let totals = region.totals().unwrap();
    let (faults, half) = (totals.spread("page-faults:u").unwrap(), totals.spread("half").unwrap());
    let extra = faults.median - 8.0;
    assert!((0.0..3.0).contains(&extra), "{faults:?}");
    assert_eq!((faults.least, faults.interval), (extra, Some((faults.median, faults.median))));
    assert!((40.0..45.0).contains(&faults.greatest), "{faults:?}");
    assert_eq!(half.median, faults.median / 2.0);
}
