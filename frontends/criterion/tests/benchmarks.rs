//! Real benchmarks, on the running kernel's software events.

use std::fs;
use std::hint::black_box;
use std::time::Duration;

use criterion::{Bencher, Criterion};
use pmuscope_criterion::{Counter, IterRatio};
use pmuscope_tests::needs;

/// Takes 10 page faults, and one for the block itself: the C library maps one so large afresh.
fn fault() {
    let mut block = black_box(Box::<[u8]>::new_uninit_slice(64 << 20));
    (1..=10).for_each(|part| _ = block[part * (4 << 20)].write(1));
    black_box(block);
}

/// The median that criterion works out.
fn median(counter: Counter, run: fn(&mut Bencher<'_, Counter>)) -> f64 {
    let (folder, brief) = (tempfile::tempdir().unwrap(), Duration::from_millis(50));
    let criterion = Criterion::default().with_measurement(counter).output_directory(folder.path());
    let mut criterion =
        criterion.sample_size(10).nresamples(1001).warm_up_time(brief).measurement_time(brief);
    criterion.bench_function("fault", run);
    let estimates = fs::read(folder.path().join("fault/new/estimates.json")).unwrap();
    let estimates: serde_json::Value = serde_json::from_slice(&estimates).unwrap();
    estimates["median"]["point_estimate"].as_f64().unwrap()
}

#[test]
fn a_count_is_for_each_iteration_and_a_ratio_is_not_divided() {
    if !needs::perf_events() {
        return;
    }
    let counter = |name| Counter::new(name).unwrap();
    assert_eq!(median(counter("page-faults:u"), |it| it.iter(fault)), 11.0);
    assert_eq!(median(counter(r"twice = 2 * page\-faults:u"), |it| it.iter(fault)), 22.0);
    assert_eq!(median(counter("software/config=2/u"), |it| it.iter_ratio(fault)), 11.0);
    let namesake = counter(r"faults = 3 + 0 * faults");
    assert_eq!(median(namesake, |it| it.iter_ratio(fault)), 3.0);
    let ratio = counter(r"share = 3 * minor\-faults:u / page\-faults:u");
    assert_eq!(median(ratio, |it| it.iter_ratio(fault)), 3.0);
}

#[test]
fn a_ratio_refuses_the_loop_that_would_divide_it() {
    if needs::perf_events() {
        let run = || median(Counter::new("page_faults_per_second").unwrap(), |it| it.iter(fault));
        let message = std::panic::catch_unwind(run).unwrap_err().downcast::<String>().unwrap();
        assert!(message.contains("call `iter_ratio`"), "{message}");
    }
}

#[test]
fn what_cannot_be_measured_is_refused_with_its_cause() {
    for (name, cause) in [
        ("cyclez", r#"unknown event: "cyclez""#),
        ("k = page-faults", r#"unknown event: "page""#),
        ("cs:u", "it only happens in the kernel"),
        (" ", "nothing was named"),
    ] {
        let message = Counter::new(name).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
