use std::ffi::CStr;
use std::path::Path;
use std::{env, fs, ptr, thread};

use super::*;

#[track_caller]
fn assert_fails(status: PmuscopeStatus, expected: PmuscopeStatus, cause: &str) {
    // SAFETY: the message is terminated, and no call replaces it meanwhile.
    let message = unsafe { CStr::from_ptr(pmuscope_last_error()) }.to_str().unwrap();
    assert!(status == expected && message.contains(cause), "{status:?}: {message}");
}

fn open(events: &CStr) -> (PmuscopeStatus, *mut PmuscopeRegion) {
    let mut region = ptr::dangling_mut();
    // SAFETY: the pointers are valid.
    (unsafe { pmuscope_open(events.as_ptr(), c"".as_ptr(), &raw mut region) }, region)
}

fn evaluate(formula: &CStr) -> (PmuscopeStatus, f64) {
    let (names, values, mut value) = ([c"a-b".as_ptr(), c"#zero".as_ptr()], [6.0, 0.0], 0.0);
    // SAFETY: the pointers are valid, and the arrays have two elements.
    let status = unsafe {
        pmuscope_evaluate(formula.as_ptr(), names.as_ptr(), values.as_ptr(), 2, &raw mut value)
    };
    (status, value)
}

#[test]
fn the_header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let (mut header, path) = (Vec::new(), root.join("include/pmuscope.h"));
    builder.generate().unwrap().write(&mut header);
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &header).unwrap();
    }
    assert!(fs::read(path).unwrap() == header, "run this test again with UPDATE_HEADER=1");
}

#[test]
fn a_failure_has_a_code_and_a_cause_and_leaves_no_handle() {
    for (events, expected, cause) in [
        (c"faults,cyclez", PmuscopeStatus::UnknownName, "cyclez"),
        (c"{faults", PmuscopeStatus::Syntax, "expected"),
        (c"\xff", PmuscopeStatus::BadArgument, "events is not UTF-8"),
    ] {
        let (status, region) = open(events);
        assert_fails(status, expected, cause);
        assert!(region.is_null());
    }
}

#[test]
fn null_is_reported() {
    // SAFETY: null is allowed everywhere.
    unsafe {
        assert_fails(
            pmuscope_start(ptr::null_mut()),
            PmuscopeStatus::BadArgument,
            "region is NULL",
        );
        assert_fails(
            pmuscope_list(None, ptr::null_mut()),
            PmuscopeStatus::BadArgument,
            "visit is NULL",
        );
        pmuscope_close(ptr::null_mut());
    }
    assert!(pmuscope_row_name(None, 0).is_null() && pmuscope_row_value(None, 0).is_nan());
}

#[test]
fn another_thread_is_refused_but_may_close() {
    let address = open(c"faults").1.expose_provenance();
    let other = thread::spawn(move || {
        let region = ptr::with_exposed_provenance_mut(address);
        // SAFETY: the region is open, and nothing else uses it.
        unsafe {
            assert_fails(pmuscope_start(region), PmuscopeStatus::BadArgument, "another thread");
            pmuscope_close(region);
        }
    });
    other.join().unwrap();
}

#[test]
fn a_formula_has_a_value_or_a_cause() {
    assert_eq!(evaluate(cr"a\-b / 4 + #ZERO"), (PmuscopeStatus::Ok, 1.5));
    for (formula, expected, cause) in [
        (c"1 + c", PmuscopeStatus::UnknownName, r#""c" at byte 4"#),
        (c"1 +", PmuscopeStatus::Syntax, "at byte 3"),
        (c"1 / #zero", PmuscopeStatus::NoValue, "divides by zero"),
    ] {
        let (status, value) = evaluate(formula);
        assert_fails(status, expected, cause);
        assert!(value.is_nan());
    }
}

#[test]
fn a_panic_becomes_a_status() {
    assert_fails(status::guarded(|| panic!("on purpose")), PmuscopeStatus::Internal, "bug");
}

#[test]
fn named_regions_give_an_entry_for_each_name_or_thread() {
    let (mut regions, mut report) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the pointers are valid, and each handle is used until it is freed.
    unsafe {
        pmuscope_regions_open(c"duration_time".as_ptr(), c"".as_ptr(), &raw mut regions);
        let shared = &*regions;
        let work = || {
            assert_eq!(pmuscope_enter(shared, c"nap".as_ptr()), PmuscopeStatus::Ok);
            thread::sleep(std::time::Duration::from_millis(2));
            assert_eq!(pmuscope_leave(shared, c"nap".as_ptr()), PmuscopeStatus::Ok);
        };
        work();
        thread::scope(|scope| drop(scope.spawn(work)));
        let stray = pmuscope_leave(regions, c"nap".as_ptr());
        assert_fails(stray, PmuscopeStatus::BadArgument, r#"in no region named "nap""#);
        assert_fails(
            pmuscope_regions_save(regions, c"/no/such".as_ptr()),
            PmuscopeStatus::System,
            "/no/such",
        );

        for (by_thread, entries, laps) in [(false, 1, 2), (true, 2, 1)] {
            pmuscope_regions_report(regions, by_thread, &raw mut report);
            let held = report.as_ref();
            assert_eq!(
                (pmuscope_report_size(held), pmuscope_report_laps(held, 0)),
                (entries, laps)
            );
            assert_eq!(CStr::from_ptr(pmuscope_report_name(held, 0)), c"nap");
            assert_eq!(pmuscope_report_thread(held, 0) != 0, by_thread);
            let spread = pmuscope_row_spread(pmuscope_report_inclusive(held, 0).as_ref(), 0);
            assert!(spread.least > 1.9e6 && spread.low.is_nan(), "{spread:?}");
            assert!(pmuscope_report_exclusive(held, entries).is_null());
            pmuscope_report_free(Some(Box::from_raw(report)));
        }
        pmuscope_regions_close(Some(Box::from_raw(regions)));
    }
}

#[test]
fn a_request_takes_a_file_of_metrics_and_counts_a_command() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, r#"{"MetricName": "six", "MetricExpr": "2 * 3"}"#).unwrap();
    let path = status::c_string(file.path().display());
    let (mut request, mut report) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the pointers are valid, and each handle is used until it is freed.
    unsafe {
        pmuscope_request_new(c"".as_ptr(), c"seven = six + 1".as_ptr(), &raw mut request);
        pmuscope_request_metrics_file(request.as_mut(), path.as_ptr());
        let words = [c"false".as_ptr(), ptr::null()];
        assert_eq!(
            pmuscope_count_command(request, words.as_ptr(), &raw mut report),
            PmuscopeStatus::Ok
        );
        let rows = pmuscope_report_inclusive(report.as_ref(), 0).as_ref();
        assert_eq!(
            (pmuscope_row_value(rows, 0), pmuscope_report_status(report.as_ref())),
            (7.0, 1)
        );
        pmuscope_report_free(Some(Box::from_raw(report)));

        let never = pmuscope_count_cpus(request, c"".as_ptr(), f64::NAN, &raw mut report);
        assert_fails(never, PmuscopeStatus::BadArgument, "seconds");
        assert!(report.is_null());
        pmuscope_request_free(Some(Box::from_raw(request)));
    }
}
