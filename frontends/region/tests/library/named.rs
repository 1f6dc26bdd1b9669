//! Named regions.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;

use pmuscope_region::{Missing, Note, Regions, Request, Totals, Trust};
use pmuscope_tests::needs;

use crate::work::{fault, value};

const FAULTS: &str = "page-faults:u";

/// The other tests' threads are at work too.
fn open() -> Option<Regions> {
    needs::perf_events().then(|| Request::new(FAULTS, "").independent_threads().regions().unwrap())
}

#[track_caller]
fn assert_faults(totals: &Totals<'_>, laps: u64, expected: [u32; 2]) {
    let counted = [totals.inclusive(), totals.exclusive()].map(|it| value(it, FAULTS).unwrap());
    let is_near = |at: usize| (1.0..1.15).contains(&(counted[at] / f64::from(expected[at])));
    assert!(totals.laps() == laps && is_near(0) && is_near(1), "{}: {counted:?}", totals.name());
}

#[test]
fn totals_are_by_name_and_by_thread() {
    let Some(regions) = open() else { return };
    let work = |laps| {
        fault(1);
        let _outer = regions.enter("outer");
        fault(100);
        for _ in 0..laps {
            let _inner = regions.enter("inner");
            fault(50);
        }
    };
    thread::scope(|scope| {
        for laps in 1..=4 {
            let named = thread::Builder::new().name(format!("worker{laps}"));
            named.spawn_scoped(scope, move || work(laps)).unwrap();
        }
    });
    let report = regions.report();
    assert_faults(&report.region("outer").unwrap(), 4, [900, 400]);
    assert_faults(&report.region("inner").unwrap(), 10, [500, 500]);
    assert_eq!(report.by_thread().count(), 8);
    for totals in report.by_thread().filter(|it| it.name() == "outer") {
        let laps: u32 = totals.thread().unwrap().1.strip_prefix("worker").unwrap().parse().unwrap();
        assert_faults(&totals, 1, [100 + 50 * laps, 100]);
    }
    let text = format!("{report:#}");
    assert!(
        text.contains("inner: 10 laps on 4 threads") && text.contains("inner: 3 laps on worker3-"),
        "{text}"
    );
}

#[test]
fn entering_allocates_nothing_and_a_new_name_is_not_charged() {
    let Some(regions) = open() else { return };
    let names: Vec<_> = (0..255).map(|number| format!("name {number}")).collect();
    let allocations = allocation_counter::measure(|| {
        let _all = regions.enter("all");
        names.iter().cycle().take(50_000).for_each(|name| drop(regions.enter(name)));
    });
    assert_eq!(allocations.count_total, 0);
    let report = regions.report();
    assert!(report.regions().skip(1).map(|it| it.name()).eq(&names));
    // Their accounts alone take 250 faults.
    let all = report.region("all").unwrap();
    let row = all.inclusive().row(FAULTS).unwrap();
    assert!(row.value().unwrap() < 20.0 && row.trust() == Trust::Exact, "{row}");
}

#[test]
fn a_lap_past_a_limit_is_skipped_and_the_rows_say_so() {
    let too_long = "x".repeat(249);
    let too_deep = ["a", "b"].repeat(33);
    for (names, skips) in [
        (&["a", &too_long[1..]][..], false),
        (&["a", &too_long], true),
        (&["a", "b", "c"], true),
        (&too_deep[2..], false),
        (&too_deep, true),
        (&["a"; 1000], false),
    ] {
        let regions = Request::new("duration_time,faults", "").most_names(2).regions().unwrap();
        for name in names {
            regions.start(name);
        }
        assert!(names.iter().rev().all(|name| regions.stop(name)) && !regions.stop("a"));
        let report = regions.report();
        let totals = report.region("a").unwrap();
        let row = totals.inclusive().row("duration_time").unwrap();
        assert_eq!((totals.laps(), row.notes().any(|it| it == Note::SkippedLaps)), (1, skips));
    }
}

#[test]
fn a_lap_that_is_still_open_has_no_value_and_a_name_stays_text() {
    let Some(regions) = open() else { return };
    assert_eq!(regions.report().to_string().trim(), "No region was entered.");
    let _lap = regions.enter("a\x1b[2J\u{e9}");
    let report = regions.report();
    assert_eq!(
        value(report.regions().next().unwrap().inclusive(), FAULTS),
        Err(Missing::NotStarted)
    );
    assert!(report.to_string().contains("a\\u{1b}[2J\u{e9}: 0 laps"), "{report}");
}

#[test]
fn a_report_of_a_thread_at_work_has_whole_laps() {
    let Some(regions) = open() else { return };
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        let worker = scope.spawn(|| {
            fault(1);
            while !is_done.load(Ordering::Relaxed) {
                let _lap = regions.enter("lap");
                fault(3);
            }
        });
        let mut torn = Vec::new();
        let seen =
            std::iter::repeat_with(|| regions.report()).take_while(|_| !worker.is_finished());
        let counts = seen.filter_map(|report| {
            let totals = report.region("lap")?;
            Some((
                totals.laps() as f64,
                value(totals.inclusive(), FAULTS).ok()?,
                totals.spread(FAULTS)?,
            ))
        });
        torn.extend(counts.take(200).filter(|(laps, faults, it)| *faults < laps * it.least));
        is_done.store(true, Ordering::Relaxed);
        assert!(torn.is_empty(), "{torn:?}");
    });
}

#[test]
fn a_thread_that_outlives_its_regions_can_enter_others() {
    let (send, receive) = mpsc::channel::<Regions>();
    let worker = thread::spawn(move || {
        let laps = receive.iter().map(|regions| {
            drop(regions.enter("once"));
            regions.report().region("once").unwrap().laps()
        });
        laps.collect::<Vec<_>>()
    });
    (0..3).for_each(|_| send.send(Regions::open("faults", "").unwrap()).unwrap());
    drop(send);
    assert_eq!(worker.join().unwrap(), [1; 3]);
}

#[test]
fn top_down_gives_trees_or_the_reason() {
    let regions = Request::new("", "").topdown(1).regions().unwrap();
    drop(regions.enter("lap"));
    let report = regions.report();
    let expected =
        if report.topdown().is_some() { "Top-down for lap: 1 lap" } else { "topdown  [1]" };
    assert!(report.to_string().contains(expected), "{report}");
}
