//! The recordings that a program saves of its own regions.

use std::hint::black_box;

use pmuscope_region::Request;
use pmuscope_tests::needs;
use serde_json::json;

use crate::run::Folder;

/// Saves a run whose regions take about so many page faults each.
fn save(folder: &Folder, file: &str, events: &str, faults: &[(&str, usize)]) {
    let regions = Request::new(events, "").independent_threads().regions().unwrap();
    for &(name, times) in faults {
        let mut block = black_box(Box::<[u8]>::new_uninit_slice((times + 32) << 22));
        let _lap = regions.enter(name);
        (1..=times).for_each(|part| _ = black_box(&mut block)[part << 22].write(1));
    }
    regions.report().save(folder.path().join(file)).unwrap();
}

#[test]
fn regions_are_paired_by_name_and_held_to_limits() {
    if !needs::perf_events() {
        return;
    }
    let folder = Folder::new();
    for run in 0..3 {
        save(&folder, &format!("a{run}"), "faults:u", &[("parse", 50 + run), ("sort", 40)]);
        save(&folder, &format!("b{run}"), "faults:u", &[("sort", 40), ("parse", 100 + run)]);
    }
    let imported = folder.sh("pmuscope stat --import b0 --format jsonl");
    assert_eq!(imported.column("count", "value"), [40, 100]);
    folder.sh("pmuscope stat --import b0").assert_prints("Counts for parse (1 lap), from b0");

    let diff = |flags| folder.sh(&format!("cat a? >a; cat b? >b; pmuscope diff a b {flags}"));
    let changes = diff("--format jsonl");
    assert_eq!(changes.column("change", "region"), ["parse", "sort"]);
    assert_eq!(changes.column("change", "after"), [json!(101.0), json!(40.0)]);
    assert_eq!(changes.column("change", "significant")[0], true);
    let breach = diff("--fail-above faults:u=10 --only-significant");
    assert!(breach.status == 3 && breach.stderr.contains("faults:u in parse rose"), "{breach:#?}");
    assert_eq!(diff("--fail-above 'faults:u in parse=10'").status, 3);
    assert_eq!(diff("--fail-above 'faults:u in sort=10'").status, 0);
    assert_eq!(diff("--fail-above 'faults:u in load=10'").status, 2);
    folder.sh("pmuscope diff a0 b0").assert_prints("join the files of 5 runs");

    save(&folder, "other", "task-clock", &[("parse", 1)]);
    folder.sh("cat a0 other | pmuscope stat --import -").assert_fails(1, "with the same events");
}

#[test]
fn a_command_that_the_library_counted_is_imported() {
    if !needs::perf_events() {
        return;
    }
    let (folder, request) = (Folder::new(), Request::new("faults", ""));
    let counts = request.count_command(&["true"]).unwrap();
    counts.save(folder.path().join("saved")).unwrap();
    let imported =
        folder.sh("pmuscope stat --import saved --format jsonl").value("count", "faults");
    assert_eq!(counts.results().unwrap().row("faults").unwrap().value(), Ok(imported));
}
