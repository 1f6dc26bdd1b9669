//! The tree, what the flags put in it, and when there can be none.

use pmuscope_tests::machines;
use serde_json::{Value, json};

use super::{on_example, on_server, server};
use crate::run::{Outcome, folder_with, sh, sh_in, sh_with};

/// The names of the total's nodes and metrics.
fn names(outcome: &Outcome) -> Vec<Value> {
    let totals = outcome.rows("metric").into_iter().filter(|row| row["time"].is_null());
    totals.map(|row| row["name"].clone()).collect()
}

#[test]
fn the_manual_shows_what_its_command_prints() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let page = std::fs::read_to_string(format!("{root}/docs/topdown.md")).unwrap();
    let command = page.lines().find_map(|it| it.strip_prefix("pmuscope topdown --import"));
    let outcome = sh_in(root.as_ref(), &format!("pmuscope topdown --import{}", command.unwrap()));
    insta::assert_snapshot!(outcome.text());
    outcome.assert_says("this recording is synthetic");

    let excerpt = &page[page.find(" Top-down for").unwrap()..];
    for line in excerpt.lines().take_while(|&line| line != "```").filter(|it| it.trim() != "...") {
        assert!(outcome.stdout.lines().any(|it| it == line), "{line}");
    }
}

#[test]
fn each_aggregation_has_its_trees() {
    insta::assert_snapshot!(on_server("--per-socket --global --no-desc").text());
}

#[test]
fn a_summary_follows_the_intervals() {
    insta::assert_snapshot!(on_server("-I 1000 --summary --global --only-bottleneck").text());
}

#[test]
fn verbose_unfolds_every_node() {
    let shown = |flags| {
        on_example(flags)
            .text()
            .lines()
            .take_while(|it| !it.contains("The deepest nodes"))
            .filter(|it| it.starts_with("   ") && it.contains('%'))
            .count()
    };
    assert_eq!([shown("-l1"), shown("-l2"), shown("-l2 -v"), shown("-v")], [4, 6, 12, 41]);
    assert_eq!(shown("--only-bottleneck"), 1);
}

#[test]
fn the_deepest_nodes_over_their_thresholds_are_ranked() {
    let ranking = |flags: &str| {
        let mut nodes = on_example(&format!("--format jsonl --summary {flags}")).rows("metric");
        nodes.retain(|node| node["time"].is_null() && !node["rank"].is_null());
        nodes.sort_by_key(|node| node["rank"].as_u64());
        nodes.iter().map(|node| node["name"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(ranking("-l1"), ["tma_backend_bound"]);
    assert_eq!(ranking("-l2"), ["tma_memory_bound", "tma_core_bound"]);
    assert_eq!(ranking("-l3"), ["tma_dram_bound", "tma_core_bound", "tma_l3_bound"]);
}

#[test]
fn nodes_are_added_and_left_out_by_either_name() {
    let chosen = |list: &str| names(&on_example(&format!("--format jsonl -l1 --nodes '{list}'")));
    let expected = ["tma_frontend_bound", "tma_backend_bound"];
    assert_eq!(chosen("-retiring, -tma_*_speculation"), expected);
    assert_eq!(
        chosen("!+Backend_Bound.Memory_Bound.DRAM_Bound,+CLKS"),
        ["tma_backend_bound", "tma_memory_bound", "tma_dram_bound", "tma_info_thread_clks"]
    );
    on_example("--nodes +Dividr").assert_fails(2, "Divider");
}

#[test]
fn a_node_in_json_lines_has_its_place_in_the_tree() {
    let outcome = on_server("--format jsonl --per-socket -I 1000");
    let nodes = outcome.rows("metric");
    assert_eq!(
        nodes[2],
        json!({
            "kind": "metric", "name": "tma_backend_bound", "pmu": "cpu", "location": "S0", "time": 1,
            "value": nodes[2]["value"], "unit": "%", "stddev": null, "running": 1, "trust": "exact",
            "notes": [], "over_threshold": true, "level": 1, "parent": null, "category": "backend",
            "bottleneck": true, "rank": 1, "share": nodes[2]["share"], "low": null, "high": null,
        })
    );
    assert!((nodes[2]["value"].as_f64().unwrap() - 60.0).abs() < 1e-9);
    let categories = ["frontend", "bad_speculation", "backend", "retiring"];
    assert_eq!(outcome.column("metric", "category"), categories.repeat(4));

    let dram = on_example("--format jsonl").row("metric", "tma_dram_bound");
    assert_eq!((&dram["level"], &dram["parent"]), (&json!(3), &json!("tma_memory_bound")));
    assert!(
        ["low", "share", "high"].map(|it| dram[it].as_f64().unwrap()).is_sorted_by(|a, b| a < b)
    );
}

#[test]
fn a_file_that_lacks_events_names_no_bottleneck_that_they_could_change() {
    insta::assert_snapshot!(on_server("-l2 --global --no-desc").text());
    let outcome = on_server("-l2 --global --format jsonl --summary");
    let total = outcome.rows("verdict").pop().unwrap();
    let expected = ["open", "tma_frontend_bound", "tma_fetch_latency"];
    assert_eq!(["verdict", "node", "lacking"].map(|it| total[it].clone()), expected);
    assert!(outcome.column("metric", "bottleneck").iter().all(|it| it == false));
    assert_eq!(outcome.row("metric", "tma_fetch_latency")["trust"], "missing");
}

#[test]
fn a_cpu_without_a_tree_gets_ipc_and_miss_rates() {
    let counts =
        "2000,,cycles,1,100.00\n1000,,instructions,1,100.00\n30,,l1d_cache_refill,1,100.00\n";
    for format in ["--format jsonl", "--json"] {
        let line = format!("pmuscope topdown --model emag --import counts {format}");
        let outcome = sh_with(&[("counts", counts)], &line);
        let found = ["insn_per_cycle", "l1d_cache_mpki"].map(|it| outcome.value("metric", it));
        assert_eq!(found, [0.5, 30.0]);
        outcome.assert_says("so there is no tree");
    }
}

#[test]
fn without_a_pmu_one_line_says_why_and_what_works() {
    let folder = folder_with(&machines::virtual_machine());
    let planned = folder.sh("pmuscope plan topdown --machine machine");
    let lacks_pmu = sh("pmuscope plan topdown").status == 1;
    let counted = lacks_pmu.then(|| sh("pmuscope topdown -- echo ran"));
    for outcome in counted.into_iter().chain([planned]) {
        let [line] = outcome.failure(1).lines().collect::<Vec<_>>()[..] else {
            panic!("{outcome:#?}")
        };
        assert!(
            ["PMU", "`pmuscope stat`", "--import"].iter().all(|it| line.contains(it)),
            "{line}"
        );
    }
}

#[test]
fn the_plan_has_few_groups_for_each_depth() {
    insta::assert_snapshot!(sh("pmuscope plan topdown --model skylakex -a -l1").text());
    for (smt, most) in [("on", [1, 4, 14, 36]), ("off", [1, 2, 7, 19])] {
        for (level, most) in [1, 2, 3, 6].into_iter().zip(most) {
            let line = format!(
                "pmuscope plan topdown --model skylakex -a --smt {smt} -l{level} --format jsonl"
            );
            let counters = sh(&line).rows("counter").into_iter().filter(|it| it["pmu"] == "cpu");
            let mut groups: Vec<_> = counters.map(|it| it["group"].clone()).collect();
            groups.dedup();
            assert!((1..=most).contains(&groups.len()), "{line}: {}", groups.len());
        }
    }
}

#[test]
fn diff_compares_the_nodes_of_two_recordings() {
    // The first interval is of a phase with many mispredictions.
    let outcome = server().sh(r#"zcat example.gz | sed '/"kind":"interval"/q' >start; pmuscope diff --format jsonl start example.gz"#,
    );
    let change = outcome.row("change", "tma_bad_speculation");
    let sides = ["before", "after"].map(|side| format!("{:.1}", change[side].as_f64().unwrap()));
    assert_eq!(sides, ["36.4", "9.3"]);
}

#[test]
fn mistakes_and_the_flags_of_toplev_that_we_lack_are_named() {
    for (flags, words) in [
        ("--xlsx a.xlsx", "--xlsx is a flag of toplev that this command lacks"),
        ("--run-sample", "--run-sample is a flag of toplev that this command lacks"),
        ("--format html -x,", "toplev's layouts; leave out --format"),
        ("--split-output -o -", "needs the name of a file"),
        ("--core C9", "the machine has no core C9"),
    ] {
        assert!(on_server(flags).failure(2).contains(words), "{flags}");
    }
}

/// What is said about counts of a memory-bound Zen 4, with these lines of times.
fn memory_bound(times: &str) -> String {
    let counts = format!(
        " Performance counter stats for './a':

        1000000  ls_not_halted_cyc
        5000000  de_no_dispatch_per_slot.backend_stalls
         400000  de_no_dispatch_per_slot.no_ops_from_frontend
              0  de_no_dispatch_per_slot.smt_contention
         600000  de_src_op_disp.all
         590000  ex_ret_ops
         800000  ex_no_retire.load_not_complete
         900000  ex_no_retire.not_complete\n\n{times}"
    );
    let outcome =
        sh_with(&[("counts", &counts)], "pmuscope topdown -l2 --model amdzen4 --import counts");
    outcome.text().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn advice_considers_sharing_unless_threads_ran_one_at_a_time() {
    let timed =
        |user| format!("2.0 seconds time elapsed\n\n{user} seconds user\n0.0 seconds sys\n");
    let several = memory_bound(&timed("8.0"));
    assert!(
        several.contains("On average 4.0 threads ran at once. Threads that write"),
        "{several}"
    );
    assert!(
        several.contains("To find shared lines: pmuscope record -g -e ls_dmnd_fills_from_sys.")
    );
    assert!(memory_bound("").contains("Does it have several threads? Threads that write"));
    let alone = memory_bound(&timed("1.9"));
    assert!(alone.contains("pack the data") && !alone.contains("shar"), "{alone}");
}

#[test]
fn a_neoverse_leaf_says_what_to_count_next_and_what_to_sample() {
    let counts = [
        ("cpu_cycles", 1000),
        ("stall_slot_backend", 6000),
        ("stall_slot_frontend", 400),
        ("stall_slot", 6400),
        ("op_spec", 1600),
        ("op_retired", 1500),
        ("br_mis_pred", 1),
    ];
    let counts = counts.map(|(name, count)| format!("{count}000,,{name}:u,1,100.00\n")).concat();
    let run = |line: &str| sh_with(&[("counts", &counts)], line);
    let outcome = run("pmuscope topdown --model neoverse-v2 --import counts");
    outcome.assert_prints("To find the code: pmuscope record -g -e stall_slot_backend:uP");
    let (_, next) = outcome.text().split_once("To count next: pmuscope ").unwrap();
    let next = next.split_once(" -- ").unwrap().0;
    assert!(next.starts_with("stat -M DTLB_Effectiveness:u,"), "{next}");
    run(&format!("pmuscope plan {next} --model neoverse-v2 true")).assert_prints("dtlb_walk_ratio");
}
