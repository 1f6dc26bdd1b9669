//! A program whose page faults, and the stacks that they happen under, are known beforehand.

use std::collections::BTreeMap;
use std::path::Path;

use pmuscope_tests::needs;

use crate::run::{Folder, Outcome};

pub(crate) const SOURCE: &str = include_str!("known_program.c");

pub(crate) const WITH_FRAME_POINTERS: &str = "-O0 -g -mno-omit-leaf-frame-pointer";
pub(crate) const OPTIMIZED: &str = "-O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls";

/// Takes a sample at each of its faults, into buffers that hold them all however busy the machine is.
pub(crate) const EACH_FAULT: &str = "-q -e page-faults:u -c 1 -m 16M";

/// The faults in `touch`, by stack, without the C library's frames.
pub(crate) const STACKS: [(&str, u64); 7] = [
    ("main;outer;touch", 20),
    ("main;outer;inner;touch", 30),
    ("main;recurse;recurse;recurse;touch", 10),
    ("main;realigned;touch", 6),
    ("worker;touch", 7),
    ("main;sort;compare;touch", 4),
    ("main;interrupted;handler;touch", 3),
];
pub(crate) const FAULTS: u64 = 80;

/// A folder in which `./known` is the program.
pub(crate) struct Known(Folder);

impl Known {
    /// Builds the program. `None` if the test must be skipped.
    #[track_caller]
    pub(crate) fn built_with(flags: &str) -> Option<Self> {
        Self::of(SOURCE, flags)
    }

    /// The program, for a test that also needs perf.
    #[track_caller]
    pub(crate) fn beside_perf(flags: &str) -> Option<Self> {
        needs::perf().and(Self::built_with(flags))
    }

    /// Builds another program.
    #[track_caller]
    pub(crate) fn of(source: &str, flags: &str) -> Option<Self> {
        let is_known_cpu = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
        let can_build = needs::require(is_known_cpu, "x86-64 or arm64") && needs::program("gcc");
        if !can_build || !needs::perf_events() {
            return None;
        }
        let known = Self(Folder::with(&[("known.c", source)]));
        known.run(&format!("gcc {flags} -w -pthread -Wl,--build-id -o known known.c"));
        Some(known)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.0.path()
    }

    /// Runs a line of shell in the folder, which is also its home, so that no cache is shared.
    pub(crate) fn sh(&self, line: &str) -> Outcome {
        let clean = "export HOME=$PWD LC_ALL=C DEBUGINFOD_URLS=; unset PERF_BUILDID_DIR";
        self.0.sh(&format!("{clean}; set -e; {line}"))
    }

    /// Runs a line of shell that must succeed.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) {
        self.sh(line).text();
    }

    /// The stacks that perf finds in `perf.data`.
    pub(crate) fn stacks_by_perf(&self) -> BTreeMap<String, u64> {
        let script = self.sh("perf script -F ip,sym --no-inline");
        let samples = script.text().split("\n\n").map(|sample| {
            let names = sample.lines().rev().filter_map(|line| line.split_whitespace().nth(1));
            (names.collect(), 1)
        });
        own_stacks(samples)
    }
}

/// Adds up the stacks that end in `touch`, each from the outermost frame, by the program's own frames.
pub(crate) fn own_stacks<'s>(
    stacks: impl Iterator<Item = (Vec<&'s str>, u64)>,
) -> BTreeMap<String, u64> {
    let is_own =
        |name: &&str| STACKS.iter().any(|(stack, _)| stack.split(';').any(|it| it == *name));
    let mut sums = BTreeMap::new();
    for (names, count) in stacks {
        let own: Vec<_> = names.into_iter().filter(is_own).collect();
        if own.last() == Some(&"touch") {
            *sums.entry(own.join(";")).or_default() += count;
        }
    }
    sums
}

/// Asserts that these are exactly the [`STACKS`].
#[track_caller]
pub(crate) fn assert_unwound(found: &BTreeMap<String, u64>) {
    assert_eq!(found, &STACKS.map(|(stack, count)| (stack.to_owned(), count)).into());
}

/// Asserts the total, and all stacks but the last two, which pass through a C library that may have no frame pointers.
#[track_caller]
pub(crate) fn assert_followed(found: &BTreeMap<String, u64>) {
    for (stack, count) in &STACKS[..5] {
        assert_eq!(found.get(*stack), Some(count), "{stack} in {found:#?}");
    }
    assert_eq!(found.values().sum::<u64>(), FAULTS, "{found:#?}");
}
