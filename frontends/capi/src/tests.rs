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
