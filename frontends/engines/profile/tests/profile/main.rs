//! The crate, used as a library on inputs whose content is known.

mod damage;
mod large;
mod recorded;
mod recording;
mod recordings;
mod stream;
mod texts;
mod views;
mod waits;

use std::io::Cursor;

use pmuscope_profile::{Error, Profile, Query, Reader, View};
use pmuscope_report::profile::Report;
use proptest::test_runner::{Config, RngSeed};

/// With no symbols from this machine.
fn reader() -> Reader {
    Reader::new().symfs("/nonexistent")
}

fn try_read(input: impl AsRef<[u8]>) -> Result<Profile, Error> {
    reader().read(Cursor::new(input.as_ref().to_vec()))
}

#[track_caller]
fn read(input: impl AsRef<[u8]>) -> Profile {
    try_read(input).unwrap()
}

fn views<'p>(profile: &'p Profile, query: &Query) -> Vec<View<'p>> {
    (0..profile.events().len()).map(|event| View::new(profile, event, query).unwrap()).collect()
}

/// The lines of one event's folded stacks, with addresses shortened.
fn folded(profile: &Profile, event: usize) -> Vec<String> {
    let mut text = String::new();
    Report::new(&views(profile, &Query::new())[event..=event]).write_folded(&mut text).unwrap();
    text.lines().map(|line| line.replace("0x000000000000", "")).collect()
}

/// The cells of the first event's entries, each followed by its own period.
fn own(profile: &Profile, query: &Query) -> Vec<String> {
    let view = View::new(profile, 0, &query.clone().children(false)).unwrap();
    let row = |entry: &pmuscope_profile::Entry<'_>| {
        let cells = entry.cells().iter().map(ToString::to_string);
        cells
            .chain(entry.self_weight().period().map(|it| it.to_string()))
            .collect::<Vec<_>>()
            .join(" ")
    };
    view.entries().iter().map(row).collect()
}

/// The same cases every time.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
