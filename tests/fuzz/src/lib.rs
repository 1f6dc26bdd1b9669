//! What the targets do with an input that was accepted: all that the program would.

use std::io::Cursor;
use std::time::Duration;

use pmuscope_core::{Counters, Plan, Results, Target};
use pmuscope_profile::{Input, Profile, Query, Reader, Trees, View};
use pmuscope_report::profile::{FlameGraph, Report, SampleFormat, SampleWriter};
use pmuscope_report::{JsonLines, Layout};
use pmuscope_tests::Sim;
use pmuscope_tests::counting::{read_after, totals};

/// The first `N` parts of an input, between which stands a line of `====`. Those that it lacks are empty.
#[must_use]
pub fn parts<const N: usize>(mut rest: &[u8]) -> [&[u8]; N] {
    const SEPARATOR: &[u8] = b"\n====\n";
    std::array::from_fn(|_| {
        let end =
            rest.windows(SEPARATOR.len()).position(|it| it == SEPARATOR).unwrap_or(rest.len());
        let part = &rest[..end];
        rest = rest.get(end + SEPARATOR.len()..).unwrap_or_default();
        part
    })
}

/// Counts a plan for a moment, and writes its rows.
pub fn count(sim: &Sim, plan: &Plan<'_>) {
    let Ok(counters) = Counters::open(sim, plan, Target::CallingThread) else { return };
    write_rows(&totals(plan, &read_after(sim, counters, Duration::from_millis(8))));
}

/// Checks that each value is a number, and writes them.
pub fn write_rows(results: &Results<'_>) {
    let rows = results.counts().chain(results.metrics());
    assert!(rows.filter_map(|row| row.value().ok()).all(f64::is_finite));
    JsonLines.write(&mut String::new(), results, None).unwrap();
}

/// Reads a profile, with no symbols from this machine, and writes it in every format.
pub fn report(input: &[u8]) {
    let reader = Reader::new().symfs("/nonexistent").timed(true);
    let Ok(profile) = reader.read(Cursor::new(input.to_vec())) else { return };
    write_views(&profile, input.len().is_multiple_of(2));
}

/// Writes each sample of a profile, as `script` does.
pub fn script(input: &[u8]) {
    let is_jsonl = input.len().is_multiple_of(2);
    let format = SampleFormat { is_jsonl, shows_switches: true, ..SampleFormat::default() };
    let (input, mut emit) = (Input::Stream(Box::new(Cursor::new(input.to_vec()))), |_: &str| true);
    let mut writer = SampleWriter::new(format, &mut emit);
    drop((Reader::new().symfs("/nonexistent").stream(input, &mut writer), writer.finish()));
}

/// Writes a view of each event in every format.
pub fn write_views(profile: &Profile, has_children: bool) {
    let query = Query::new().children(has_children);
    let views: Vec<_> =
        (0..profile.events().len()).filter_map(|it| View::new(profile, it, &query).ok()).collect();
    let trees = Some(Trees::default());
    let report = Report { trees, shows_samples: true, shows_periods: true, ..Report::new(&views) };
    let out = &mut String::new();
    report.write_text(out).unwrap();
    assert!(!out.contains(|it: char| it.is_control() && it != '\n'));
    report.write_jsonl(out).unwrap();
    report.write_folded(out).unwrap();
    report.write_html(out, "").unwrap();
    report.write_firefox(out, "").unwrap();
    drop(report.to_pprof());
    for view in &views {
        FlameGraph::new("", view).write_svg(out).unwrap();
    }
}
