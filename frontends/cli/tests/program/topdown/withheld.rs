//! The trees that get no verdict, and the status of a run that has no values.

use std::fmt::Write;

use pmuscope_tests::{Files, machines};

use crate::run::{Outcome, folder_with, single_spaced};

const SKYLAKE: &str = "--model skylakex --smt off";
const G: u64 = 1_000_000_000;

type Counts = Vec<(String, u64)>;

fn named(names: &str, counts: &[u64]) -> Counts {
    names.split(' ').map(str::to_owned).zip(counts.iter().copied()).collect()
}

/// In 4,000 million slots.
fn skylake([frontend, issued, retired]: [u64; 3]) -> Counts {
    let names = "cycles int_misc.recovery_cycles idq_uops_not_delivered.core uops_issued.any \
                 uops_retired.retire_slots";
    named(names, &[G, 0, frontend * G / 1000, issued * G / 1000, retired * G / 1000])
}

/// A core type that is bound by its back end.
fn arm_core(pmu: &str, cycles: u64) -> Counts {
    let events = ["cpu_cycles", "stall_frontend", "stall_backend", "inst_retired", "inst_spec"];
    let counts = [100, 5, 60, 30, 31].map(|percent| cycles / 100 * percent);
    events.iter().map(|event| format!("{pmu}/{event}/")).zip(counts).collect()
}

/// A Cortex-A55 as `armv8_pmuv3`, and as `armv8_big` a core that has no table and no stall events.
fn big_little() -> Files {
    let (mut files, pmus) = (machines::arm_board(), "/sys/bus/event_source/devices");
    files.set_midr([0], "0x00000000412fd050").set_midr([1], "0x00000000410fdff0");
    let big = [
        ("type", "11"),
        ("cpus", "1"),
        ("format/event", "config:0-15"),
        ("events/cpu_cycles", "event=0x0011"),
    ];
    for (file, content) in big {
        files.set(format!("{pmus}/armv8_big/{file}"), content);
    }
    files.set(format!("{pmus}/armv8_pmuv3/cpus"), "0");
    files
}

fn run(command: &str, counts: &Counts) -> Outcome {
    let (folder, mut text) = (folder_with(&big_little()), String::new());
    for (event, count) in counts {
        writeln!(text, "{count},,{event},1000000000,100.00,,").unwrap();
    }
    folder.write("counts.csv", text);
    folder.sh(&format!("pmuscope {command} --import counts.csv"))
}

/// All that was written, with the wrapping undone.
fn words(command: &str, counts: &Counts) -> String {
    let outcome = run(command, counts);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    single_spaced(&[outcome.stdout, outcome.stderr].join(" "))
}

#[track_caller]
fn assert_withheld(flags: &str, counts: &Counts, cause: &str) {
    for format in ["text", "jsonl", "html", "toplev"] {
        let text = words(&format!("topdown {flags} --format {format}"), counts);
        assert!(text.contains("no verdict") && text.contains(cause), "{text}");
        for advice in ["<==", "pmuscope record", "The bottleneck", r#""bottleneck":true"#] {
            assert!(!text.contains(advice), "{text}");
        }
    }
}

#[test]
fn cycles_with_nothing_issued_or_retired_get_no_verdict() {
    for counts in [[0, 0, 0], [400, 0, 0], [400, 1000, 0], [0, 1000, 900]] {
        assert_withheld(SKYLAKE, &skylake(counts), "stayed at 0");
    }
}

#[test]
fn a_core_that_never_stalls_gets_no_verdict() {
    let names = "cpu_cycles ic_dep_stall iutlb_dep_stall other_iq_dep_stall decode_dep_stall \
                 ld_dep_stall st_dep_stall agu_dep_stall simd_dep_stall other_interlock_stall";
    assert_withheld("--model cortex-a53", &named(names, &[G, 0, 0, 0, 0, 0, 0, 0, 0, 0]), "at 0");
}

#[test]
fn shares_far_out_of_range_get_no_verdict_and_noise_keeps_it() {
    assert_withheld(SKYLAKE, &skylake([1200, 5800, 5600]), "tma_");
    let noisy = words(&format!("topdown {SKYLAKE}"), &skylake([400, 900, 1020]));
    assert!(noisy.contains("-3.0%"), "{noisy}");
    assert!(noisy.contains("bottleneck is tma_backend_bound"), "{noisy}");
}

#[test]
fn stat_marks_a_dead_count_and_the_metrics_that_read_it() {
    let suspects = |flags: &str, counts: &Counts| {
        let text = run(&format!("stat {flags} --format jsonl"), counts).stdout;
        let rows = text.lines().map(|line| line.parse::<serde_json::Value>().unwrap());
        let suspects = rows.filter(|row| row["trust"] == "suspect");
        suspects.map(|row| row["name"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let found = suspects(&format!("{SKYLAKE} -M TopdownL1"), &skylake([400, 1000, 0]));
    assert_eq!(found[..3], ["uops_retired.retire_slots", "tma_bad_speculation", "tma_retiring"]);
    assert_eq!(suspects("", &named("cycles instructions", &[G, 0]))[0], "instructions");
    // A kernel thread has no user side, and a few cycles prove nothing.
    assert_eq!(suspects("", &named("cycles instructions:u", &[G, 0])), [""; 0]);
    assert_eq!(suspects("", &named("cycles instructions", &[500, 0])), [""; 0]);
}

#[test]
fn a_core_type_with_no_tree_is_named_and_the_one_that_hardly_ran_has_no_verdict() {
    let with_big = |percent: u64| {
        let big = named("armv8_big/cpu_cycles/", &[percent * G]);
        [arm_core("armv8_pmuv3", (100 - percent) * G), big].concat()
    };
    assert_withheld("--machine machine", &with_big(99), "armv8_big");
    let text = words("topdown --machine machine", &with_big(40));
    assert!(text.contains("The bottleneck is backend_bound"), "{text}");
    assert!(text.contains("armv8_big did 40.0% of the work, and has no tree"), "{text}");
    assert!(!words("topdown --machine machine", &with_big(0)).contains("armv8_big"));
}

#[test]
fn a_tree_with_no_values_exits_with_1() {
    for format in ["text", "jsonl", "html", "toplev"] {
        let outcome = run(&format!("topdown {SKYLAKE} --format {format}"), &named("cycles", &[G]));
        assert_eq!(outcome.status, 1);
        assert!(outcome.stderr.contains("no values: not in the file"), "{}", outcome.stderr);
    }
}

#[test]
fn counts_from_a_guest_with_no_slots_have_a_tree() {
    let names = "topdown.slots_p idq_uops_not_delivered.core topdown.backend_bound_slots \
                 uops_retired.slots int_misc.uop_dropping";
    let counts = named(names, &[10 * G, 5 * G, 2 * G, 2 * G, 0]);
    let text = words("topdown --model sapphirerapids", &counts);
    assert!(text.contains("tma_frontend_bound 50.0%") && text.contains("pmuscope's own"), "{text}");
}

#[test]
fn counts_of_a_core_in_no_table_that_hold_no_tree_still_give_their_metrics() {
    let mut files = machines::arm_board();
    files.set_midr(0..2, "0x00000000410fdff0");
    for (event, code) in [("stall_frontend", 0x23), ("stall_backend", 0x24)] {
        let path = format!("/sys/bus/event_source/devices/armv8_pmuv3/events/{event}");
        files.set(path, format!("event={code:#06x}"));
    }
    let folder = folder_with(&files);
    let counts = "1000,,cycles,1000000000,100.00,,\n2000,,instructions,1000000000,100.00,,\n";
    folder.write("counts.csv", counts);
    let run = |words| folder.sh(&format!("pmuscope {words} --machine machine"));
    run("plan topdown").assert_prints("stall_backend");
    let imported = run("topdown --import counts.csv --format jsonl");
    assert_eq!((imported.status, imported.value("metric", "insn_per_cycle")), (0, 2.0));
}
