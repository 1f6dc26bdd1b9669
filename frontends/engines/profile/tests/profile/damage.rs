//! Inputs that are cut short or damaged.

use std::fs;

use pmuscope_profile::{Profile, Query, Trees};
use pmuscope_report::profile::Report;
use pmuscope_tests::needs;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use crate::recordings::shell;
use crate::texts::{FOLDED, PERF_REPORT, SCRIPT, SIMPLEPERF};
use crate::{read, seeded, try_read, views};

/// Those that are quick to read, of each kind.
const PUBLIC: [&str; 10] = [
    "perf-data/arm64-zstd.data",
    "perf-data/pipe-unaligned-record.data",
    "perf-data/x86_64-branch-stack.data",
    "perf-data/x86_64-group.data",
    "perf-data/x86_64-lost-samples.data",
    "simpleperf-data/added-counter.data",
    "simpleperf-data/callchain-records.data",
    "simpleperf-data/two-events.data",
    "known-stacks/perf.children.flat.callee.txt",
    "known-stacks/perf.children.fractal.caller.txt",
];

fn inputs() -> Vec<Vec<u8>> {
    let mut inputs = vec![shell().file(), shell().pipe(), shell().compressed(40).pipe()];
    inputs.extend([SIMPLEPERF, PERF_REPORT, SCRIPT, FOLDED].map(Vec::from));
    if let Some(shared) = needs::shared() {
        inputs.extend(PUBLIC.map(|name| fs::read(shared.join("profiles").join(name)).unwrap()));
    }
    inputs
}

fn write_everything(profile: &Profile) {
    let (views, mut text) = (views(profile, &Query::new()), String::new());
    let trees = Some(Trees::default());
    let report = Report { trees, shows_samples: true, shows_periods: true, ..Report::new(&views) };
    report.write_text(&mut text).unwrap();
    assert!(text.lines().any(|line| !line.starts_with('#')));
    report.write_jsonl(&mut text).unwrap();
    report.write_folded(&mut text).unwrap();
    assert!(!report.to_pprof().is_empty());
}

fn samples(profile: &Profile) -> u64 {
    profile.events().iter().filter_map(pmuscope_profile::Event::samples).sum()
}

#[test]
fn a_truncated_file_gives_what_it_holds_and_a_warning() {
    for input in inputs().into_iter().filter(|it| it.starts_with(b"PERFILE2\x68")) {
        let (whole, mut held) = (samples(&read(&input)), 0);
        // Ours are small enough to cut at every length.
        let step = if input.len() < 4000 { 1 } else { input.len() / 60 };
        for length in (0..input.len()).step_by(step).chain([input.len() - 1]) {
            let Ok(profile) = try_read(&input[..length]) else {
                assert_eq!(held, 0, "a shorter part was read");
                continue;
            };
            assert!(profile.warnings().iter().any(|it| it.contains("truncated")), "{length}");
            assert!(samples(&profile) >= held);
            held = samples(&profile);
        }
        assert_eq!(held, whole);
    }
}

#[test]
fn a_text_or_a_pipe_is_read_wherever_it_is_cut_after_its_first_sample() {
    let texts = [SIMPLEPERF, PERF_REPORT, SCRIPT, FOLDED].map(Vec::from);
    for input in texts.into_iter().chain([shell().pipe()]) {
        for length in input.len() * 2 / 3..input.len() {
            write_everything(&read(&input[..length]));
        }
    }
}

#[test]
fn damage_never_panics() {
    let bytes = prop_oneof![
        any::<u8>(),
        Just(0),
        Just(0xff),
        prop::sample::select(b" \n-|#%;:".as_slice())
    ];
    for input in inputs() {
        // What describes a recording is at its two ends.
        let place = |(at, part): (Index, u8)| match part {
            0 => at.index(input.len().min(500)),
            1 => input.len() - 1 - at.index(input.len().min(3000)),
            _ => at.index(input.len()),
        };
        let changes = vec(((any::<Index>(), 0..3_u8).prop_map(place), bytes.clone()), 1..5);
        let check = |changes: Vec<(usize, u8)>| {
            let mut input = input.clone();
            for (at, byte) in changes {
                input[at] = byte;
            }
            try_read(input).iter().for_each(write_everything);
            Ok(())
        };
        TestRunner::new(seeded(80)).run(&changes, check).unwrap();
    }
}
