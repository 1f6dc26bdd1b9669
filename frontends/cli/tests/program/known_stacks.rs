//! `record` and `report` together, on a program whose stacks are known.

use std::collections::BTreeMap;

use crate::known_program::{
    EACH_FAULT, FAULTS, Known, OPTIMIZED, WITH_FRAME_POINTERS, assert_followed, assert_unwound,
    own_stacks,
};

fn recorded(build: &str, flags: &str) -> Option<Known> {
    let known = Known::built_with(build)?;
    known.run(&format!("pmuscope record {EACH_FAULT} {flags} ./known"));
    Some(known)
}

/// Each stack from its outermost frame, with its weight.
fn folded(known: &Known, flags: &str) -> Vec<(String, u64)> {
    let report = known.sh(&format!("pmuscope report --format folded {flags}"));
    let lines = report.text().lines().filter_map(|line| line.rsplit_once(' '));
    lines.map(|(stack, weight)| (stack.to_owned(), weight.parse().unwrap())).collect()
}

fn stacks(known: &Known, flags: &str) -> BTreeMap<String, u64> {
    let folded = folded(known, flags);
    // The first name is the thread's.
    own_stacks(folded.iter().map(|(stack, weight)| (stack.split(';').skip(1).collect(), *weight)))
}

fn weight_of(known: &Known, flags: &str, frames: &str) -> u64 {
    folded(known, flags).iter().filter(|(stack, _)| stack.contains(frames)).map(|it| it.1).sum()
}

#[test]
fn frame_pointers_give_the_stacks() {
    let Some(known) = recorded(WITH_FRAME_POINTERS, "-g") else { return };
    assert_followed(&stacks(&known, ""));
}

#[test]
fn unwinding_gives_them_however_the_program_is_linked() {
    for flags in ["", "-no-pie", "-static", "-fno-asynchronous-unwind-tables -fno-unwind-tables"] {
        let Some(known) = recorded(&format!("{OPTIMIZED} {flags}"), "--call-graph dwarf,16384")
        else {
            return;
        };
        println!("{flags}");
        assert_unwound(&stacks(&known, ""));
    }
}

#[test]
fn perfs_recordings_give_them_too() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    known.run(&format!("perf record -o perf.data {EACH_FAULT} --call-graph dwarf,16384 ./known"));
    assert_unwound(&stacks(&known, ""));

    // perf has put the program in its cache.
    known.run("rm known");
    assert_unwound(&stacks(&known, ""));
}

#[test]
fn perf_and_we_get_the_same_totals_from_either_file() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    for recorder in ["pmuscope", "perf"] {
        let run = "sh -c './known; ./known; seq 300000 | sort >/dev/null'";
        known
            .run(&format!("{recorder} record -o perf.data -e page-faults,cpu-clock -F 5000 {run}"));
        let theirs = known.sh("perf report --stdio -q -t '|' -F sample,period,comm,dso");
        let cells = |row: &str| row.split('|').map(str::trim).collect::<Vec<_>>().join(" ");
        let mut theirs: Vec<_> =
            theirs.text().lines().filter(|it| it.contains('|')).map(cells).collect();

        let ours = known.sh("pmuscope report --sort comm,dso --format jsonl").rows("entry");
        let cells = |row: &serde_json::Value| {
            ["samples", "self", "comm", "dso"]
                .map(|key| row[key].to_string().replace('"', ""))
                .join(" ")
        };
        let mut ours: Vec<_> = ours.iter().map(cells).collect();
        ours.sort();
        theirs.sort();
        assert!(ours.len() > 4);
        assert_eq!(ours, theirs, "recorded by {recorder}");
    }
}

#[test]
fn an_inlined_function_is_a_frame_also_from_a_separate_debug_file() {
    let Some(known) = Known::built_with(OPTIMIZED) else { return };
    let split = "objcopy --only-keep-debug known known.debug
                 objcopy --strip-all --add-gnu-debuglink=known.debug known";
    known.run(&format!("{split}; pmuscope record {EACH_FAULT} --call-graph dwarf ./known"));
    assert_eq!(weight_of(&known, "--inline", "touch;poke"), FAULTS);

    known.run(&format!(
        "mv known.debug away; pmuscope record {EACH_FAULT} --call-graph dwarf ./known"
    ));
    assert_eq!(weight_of(&known, "--inline", "touch"), 0);
    // A debug file that comes after the recording names what that could not.
    known.run("mv away known.debug");
    assert_eq!(weight_of(&known, "--inline", "touch;poke"), FAULTS);
}

#[test]
fn a_rebuilt_program_is_reported_and_its_old_copy_can_be_named() {
    let Some(known) = Known::beside_perf(WITH_FRAME_POINTERS) else { return };
    // Our own recording would hold the names.
    known.run(&format!("perf record {EACH_FAULT} -N -o perf.data -g ./known"));
    known.run("mkdir -p old$PWD; mv known old$PWD; gcc -O2 -w -pthread -o known known.c");
    let report = known.sh("pmuscope report --stdio");
    assert!(!report.text().contains("touch") && report.stderr.contains("build id"), "{report:#?}");
    assert_followed(&stacks(&known, "--symfs old"));
}

#[test]
fn a_program_with_no_build_id_is_not_named_from_a_later_file_at_its_path() {
    let build =
        format!("gcc {WITH_FRAME_POINTERS} -w -pthread -Wl,--build-id=none -o known known.c");
    let Some(known) = Known::beside_perf(WITH_FRAME_POINTERS) else { return };
    known.run(&format!("{build}; perf record {EACH_FAULT} -N -o perf.data -g ./known"));
    assert_followed(&stacks(&known, ""));
    known.run(&format!("sleep 0.02; {build} -Dtouch=never_ran"));
    let report = known.sh("pmuscope report --stdio");
    assert!(
        !report.text().contains("never_ran") && report.stderr.contains("--symfs"),
        "{report:#?}"
    );
}

#[test]
fn generated_code_is_named_from_its_map_and_unwound_through() {
    let Some(known) = Known::built_with(WITH_FRAME_POINTERS) else { return };
    for mode in ["fp", "dwarf"] {
        // With --symfs the map need not be in the machine's own /tmp.
        let run = "sh -c 'exec ./known jit root/tmp/perf-$$.map'";
        let record = format!("pmuscope record {EACH_FAULT} --call-graph {mode} {run}");
        known.run(&format!("mkdir -p root/tmp; cp known root; {record}"));
        assert_eq!(weight_of(&known, "--symfs root", "main;generate;JS:*generated code"), 9);
    }
}

#[test]
fn a_stream_can_be_piped_into_the_report() {
    let Some(known) = Known::built_with(WITH_FRAME_POINTERS) else { return };
    let line = format!(
        "pmuscope record {EACH_FAULT} -g -o - ./known | pmuscope report -i - --format jsonl"
    );
    let entries = known.sh(&line).rows("entry");
    let in_touch = entries.iter().filter(|row| row["symbol"] == "touch");
    assert_eq!(in_touch.filter_map(|row| row["self"].as_u64()).sum::<u64>(), FAULTS);
}
