//! Work that a lap hands to other threads. These look at the whole process, so they are one test.

#[path = "library/work.rs"]
mod work;

use std::thread;
use std::time::Duration;

use pmuscope_region::{Missing, Note, Region, Regions, Request, Results, Trust};
use pmuscope_sys::internal::thread_time;
use pmuscope_tests::needs;
use work::{fault, value};

const FAULTS: &str = "page-faults:u";

fn burn() {
    let start = thread_time(0).unwrap();
    while thread_time(0).unwrap() < start + Duration::from_millis(30) {}
}

fn on_new_thread(work: impl FnOnce() + Send) {
    thread::scope(|scope| scope.spawn(work).join().unwrap());
}

#[track_caller]
fn assert_notes(results: &Results<'_>, trust: Trust, notes: &[Note]) {
    let row = results.row(FAULTS).unwrap();
    assert!(row.trust() == trust && row.notes().eq(notes.iter().copied()), "{row}");
}

#[test]
fn threads() {
    if needs::perf_events() {
        one_region_notices_who_did_the_work();
        named_regions_notice_work_that_is_in_none_of_them();
        the_whole_process_has_old_and_new_threads();
        a_thread_with_no_descriptors_left_has_missing_rows();
    }
}

fn one_region_notices_who_did_the_work() {
    let mut region = Region::open(FAULTS, "").unwrap();
    region.start();
    on_new_thread(burn);
    region.stop();
    assert_notes(
        &region.results().unwrap(),
        Trust::Mixed,
        &[Note::OneThread, Note::UncountedThreads],
    );

    region.reset();
    region.start();
    burn();
    region.stop();
    assert_notes(&region.results().unwrap(), Trust::Exact, &[Note::OneThread]);
}

fn named_regions_notice_work_that_is_in_none_of_them() {
    let regions = Regions::open(FAULTS, "").unwrap();
    let check = |name, trust, notes: &[Note]| {
        assert_notes(regions.report().region(name).unwrap().inclusive(), trust, notes);
    };
    let outer = regions.enter("outer");
    on_new_thread(|| {
        let _inner = regions.enter("inner");
        burn();
    });
    drop(outer);
    check("inner", Trust::Exact, &[Note::OneThread]);
    let report = regions.report();
    let outer = report.region("outer").unwrap();
    assert!(outer.inclusive().row(FAULTS).unwrap().notes().count() == 2, "{report}");

    let lap = regions.enter("handing");
    on_new_thread(burn);
    drop(lap);
    check("handing", Trust::Mixed, &[Note::OneThread, Note::UncountedThreads]);
}

fn the_whole_process_has_old_and_new_threads() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.broadcast(|_| fault(1));
    let request = Request::new(FAULTS, "").whole_process();
    let (mut region, regions) = (request.region().unwrap(), request.regions().unwrap());
    let laps = (region.enter(), regions.enter("all"));
    pool.broadcast(|_| fault(200));
    on_new_thread(|| fault(400));
    drop(laps);
    let report = regions.report();
    for results in [&region.results().unwrap(), report.region("all").unwrap().inclusive()] {
        assert!((1000.0..1100.0).contains(&value(results, FAULTS).unwrap()), "{report}");
        assert_notes(results, Trust::Exact, &[]);
    }

    on_new_thread(|| drop(regions.enter("all")));
    let report = regions.report();
    assert_notes(report.region("all").unwrap().inclusive(), Trust::Mixed, &[Note::OverlappingLaps]);
}

fn a_thread_with_no_descriptors_left_has_missing_rows() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let regions = Regions::open(FAULTS, "").unwrap();
    drop(regions.enter("lap"));
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: Some(0), ..limit }).unwrap();
    on_new_thread(|| {
        drop(regions.enter("lap"));
        assert!(regions.attach().is_err());
    });
    setrlimit(Resource::Nofile, limit).unwrap();
    let report = regions.report();
    assert_eq!(
        value(report.region("lap").unwrap().inclusive(), FAULTS),
        Err(Missing::DescriptorLimit)
    );
}
