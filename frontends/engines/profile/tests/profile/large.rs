//! A recording with more samples and frames than a batch, a round or a stream keeps.

use std::collections::BTreeMap;
use std::io::Cursor;

use pmuscope_profile::{Entry, Input, Key, Query, Sample, SampleSink, StackFrame, Trees, View};
use pmuscope_report::profile::Report;

use crate::recording::Recording;
use crate::{read, reader, views};

const SAMPLES: u64 = 12_000;
const ROUND: u64 = 3000;
/// From this sample on, the second process has another file at the same addresses.
const REMAPPED: u64 = 7001;

/// A sample's process, and its addresses from the innermost. Many share their callers, and some are equal.
fn sample(number: u64) -> (u64, Vec<u64>) {
    let dice = |it: u64| (it + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
    let path = dice(number) % 5000;
    let callers = (0..=dice(number / 2) % 60)
        .map(|depth| dice(path >> 12_u64.saturating_sub(depth) ^ depth) % 64);
    let frames = callers.chain([dice(number) % 2]).map(|it| 0x1010 + 8 * it);
    (10 + number % 2, frames.collect::<Vec<_>>().into_iter().rev().collect())
}

/// Each process has a buffer, and those are emptied in turn.
fn recording() -> Vec<u8> {
    let mut recording = Recording::default().map(1, 10, 0x1000, "/a").map(1, 11, 0x1000, "/a");
    for first in (0..SAMPLES).step_by(ROUND.try_into().unwrap()) {
        for number in (0..2).flat_map(|cpu| (first + cpu..first + ROUND).step_by(2)) {
            if number == REMAPPED {
                recording = recording.map(2 * number + 9, 11, 0x1000, "/b");
            }
            let (pid, stack) = sample(number);
            recording = recording.sample(2 * number + 10, pid, number + 1, &stack);
        }
        recording = recording.round();
    }
    recording.file()
}

type Frames = Vec<(char, u64)>;

fn expected(number: u64) -> Frames {
    let (pid, stack) = sample(number);
    let file = if pid == 11 && number >= REMAPPED { 'b' } else { 'a' };
    stack.into_iter().map(|address| (file, address - 0x1000)).collect()
}

fn found<'p>(frames: impl Iterator<Item = StackFrame<'p>>) -> Frames {
    frames.map(|it| (it.function.path().unwrap().chars().last().unwrap(), it.address)).collect()
}

#[test]
fn a_stream_gives_each_sample_its_own_stack_in_time_order() {
    struct Stacks(Vec<Frames>);
    impl SampleSink for Stacks {
        fn sample(&mut self, sample: &Sample<'_>) {
            self.0.push(found(sample.stack.frames()));
        }
    }
    let mut stacks = Stacks(Vec::new());
    reader().stream(Input::Stream(Box::new(Cursor::new(recording()))), &mut stacks).unwrap();
    assert!(stacks.0.into_iter().eq((0..SAMPLES).map(expected)));
}

#[test]
fn a_profile_gives_each_stack_and_each_frame_the_sum_of_its_samples() {
    let (mut stacks, mut children) = (BTreeMap::new(), BTreeMap::new());
    for number in 0..SAMPLES {
        let (mut frames, period) = (expected(number), (number + 1) as f64);
        *stacks.entry(frames.clone()).or_insert(0.0) += period;
        frames.sort_unstable();
        frames.dedup();
        for (file, address) in frames {
            *children.entry(format!("{file} {address:#018x}")).or_insert(0.0) += period;
        }
    }
    let profile = read(recording());
    let view = View::new(&profile, 0, &Query::new().sort([Key::Dso, Key::Symbol])).unwrap();
    let mut merged = BTreeMap::new();
    view.stacks().for_each(|it| *merged.entry(found(it.frames())).or_insert(0.0) += it.period());
    assert!(merged == stacks);
    let row = |it: &Entry<'_>| {
        (format!("{} {}", it.cells()[0], it.cells()[1]), it.children().period().unwrap())
    };
    assert_eq!(view.entries().iter().map(row).collect::<BTreeMap<_, _>>(), children);
}

#[test]
fn a_report_is_the_same_on_any_number_of_threads() {
    let recording = recording();
    let report = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let (profile, mut text) = (read(&recording), String::new());
            let views = views(&profile, &Query::new());
            Report { trees: Some(Trees::default()), ..Report::new(&views) }
                .write_text(&mut text)
                .unwrap();
            text
        })
    };
    let alone = report(1);
    assert!(alone.contains("%--0x") && alone == report(5));
}
