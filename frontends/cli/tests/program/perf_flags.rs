//! What is taken from perf or toplev means what it means there.

use serde_json::{Value, json};

use crate::run::{sh, sh_with};

/// The metrics that `topdown` would compute on Skylake-X.
fn planned_topdown(flags: &str) -> Vec<Value> {
    let plan = sh(&format!("pmuscope plan topdown --model skylakex --format jsonl {flags} true"));
    assert_eq!(plan.status, 0, "{plan:#?}");
    plan.column("planned_metric", "name")
}

#[test]
fn one_cgroup_is_for_the_events_before_it() {
    for (flags, cgroups) in [
        ("-e cs,faults -G a -e cs", json!(["a", "a", null])),
        ("-e cs -e faults -G a", json!(["a", "a"])),
        ("-G a -e cs -e faults", json!(["a", "a"])),
        ("-e cs -G a -e faults -G b", json!(["a", "b"])),
    ] {
        let plan = sh(&format!("pmuscope plan stat --model skylakex --format jsonl {flags}"));
        assert_eq!(Value::from(plan.column("counter", "cgroup")), cgroups, "{flags}");
    }
}

#[test]
fn the_mean_of_counts_is_whole_in_perfs_csv() {
    // The first run alone starts a program, so the mean is hardly ever whole.
    let work = "sh -c '[ -e ran ] || touch ran'";
    let outcome = sh(&format!("pmuscope stat -r 31 -e faults,minor-faults,cs -x, -o - -- {work}"));
    let counts = outcome.stdout.lines().filter(|line| !line.starts_with('#'));
    let counts: Vec<_> =
        counts.map(|line| line.split(',').next().unwrap().parse::<u64>()).collect();
    assert!(counts.len() == 3 && counts.iter().all(Result::is_ok), "{outcome:#?}");
}

#[test]
fn a_filter_takes_names_from_a_file() {
    let files = [
        ("stacks", "main;lex 40\nmain;f(a, b) 30\nmain;emit 20\nmain;flush 10\n"),
        ("wanted", "\u{feff}lex\r\n\r\nf(a, b)\r\n"),
        ("empty", "\n"),
    ];
    let report = |list: &str| {
        let report = "pmuscope report --format jsonl -g none --no-children";
        sh_with(&files, &format!("{report} -S '{list}' stacks"))
    };
    for list in ["file://wanted,flush", "flush;file://wanted"] {
        assert_eq!(report(list).column("entry", "symbol"), ["lex", "f(a, b)", "flush"]);
    }
    report("file://absent").assert_fails(1, "cannot read absent");
    report("file://empty").assert_fails(1, "lists no names");
}

#[test]
fn toplevs_selectors_choose_by_path_and_level() {
    let planned = planned_topdown;
    let expected = ["tma_frontend_bound", "tma_fetch_latency", "tma_fetch_bandwidth"];
    assert_eq!(planned("--nodes '!+Frontend_Bound*/2,+MUX'"), expected);
    let below = planned("--nodes '!+Memory_Bound.*'");
    for (name, is_there) in
        [("tma_dram_bound", true), ("tma_mem_latency", true), ("tma_core_bound", false)]
    {
        assert_eq!(below.contains(&json!(name)), is_there, "{name}");
    }
    assert_eq!(planned("--metric-group +Summary,+Flops"), planned("-M Summary,Flops"));
}

#[test]
fn the_first_selector_that_names_a_node_decides() {
    let has_bandwidth = |nodes: &str| {
        planned_topdown(&format!("-l1 --nodes '{nodes}'")).contains(&json!("tma_fetch_bandwidth"))
    };
    assert!(has_bandwidth("+Frontend_Bound*/2,-Fetch_Bandwidth,"));
    assert!(!has_bandwidth("-Fetch_Bandwidth*,+Frontend_Bound*/2"));
}

#[test]
fn a_caret_adds_related_nodes_and_metrics() {
    let [alone, related] =
        ["", "^"].map(|it| planned_topdown(&format!("--nodes '!+DSB_Switches{it}'")));
    assert_eq!(alone, ["tma_frontend_bound", "tma_fetch_latency", "tma_dsb_switches"]);
    for (name, is_there) in
        [("tma_lcp", true), ("tma_info_frontend_dsb_coverage", true), ("tma_divider", false)]
    {
        assert_eq!(related.contains(&json!(name)), is_there, "{name}");
    }
}

#[test]
fn a_metric_group_brings_its_nodes_ancestors_or_is_left_out() {
    assert!(planned_topdown("-l1 -M tma_dram_bound").contains(&json!("tma_memory_bound")));
    let has_gflops = |flags| planned_topdown(flags).contains(&json!("tma_info_system_gflops"));
    assert!(
        has_gflops("-m") && !has_gflops("-m --metric-group -Flops") && !has_gflops("-m -M ^Flops")
    );
}

#[test]
fn a_metrics_modifier_goes_to_its_events() {
    for (flags, excludes_user) in [
        ("stat -M TopdownL1:u", false),
        ("stat -M TopdownL1:k", true),
        ("topdown --user", false),
        ("topdown --kernel", true),
    ] {
        for model in ["skylakex", "sapphirerapids", "alderlake", "amdzen4", "neoverse-n2"] {
            let flags = if model == "amdzen4" {
                flags.replace("Topdown", "Pipeline")
            } else {
                flags.into()
            };
            let plan = sh(&format!("pmuscope plan {flags} --model {model} --format jsonl true"));
            let counters = plan.rows("counter");
            assert!(counters.len() > 3, "{plan:#?}");
            for counter in counters {
                let excluded = [&counter["exclude_user"], &counter["exclude_kernel"]];
                assert_eq!(excluded, [excludes_user, !excludes_user], "{model} {flags}: {counter}");
            }
        }
    }
    sh("pmuscope stat -M insn_per_cycle:p true").assert_fails(2, "a metric takes u, k");
}

#[test]
fn counts_of_several_sides_give_a_metric_for_each() {
    let planned = |events: &str| {
        let plan =
            sh(&format!("pmuscope plan stat --model skylakex --format jsonl -e {events} true"));
        plan.column("planned_metric", "name")
    };
    let expected = ["insn_per_cycle:k", "insn_per_cycle:u"];
    assert_eq!(planned("'{cycles,instructions}:k,{cycles,instructions}:u'"), expected);
    assert_eq!(planned("cycles:k,cycles:u,instructions:u"), ["insn_per_cycle"]);
    assert!(planned("cycles:k,instructions:u").is_empty());
    assert!(planned("task-clock:u,task-clock:k,faults:u,faults:k").is_empty());
}

#[test]
fn a_clock_does_not_pass_for_one_sides_time() {
    let metrics = r"'own = task\-clock:u / duration_time,CPUs_utilized:u,all = faults,all:u'";
    let outcome =
        sh(&format!("pmuscope stat --format jsonl -o - -e task-clock:u -M {metrics} true"));
    let says = |row: Value, text: &str| assert!(row["notes"].to_string().contains(text), "{row}");
    assert_eq!(outcome.row("count", "task-clock:u")["trust"], "mixed");
    says(outcome.row("count", "task-clock:u"), "the time of both sides");
    for name in ["own", "CPUs_utilized:u"] {
        assert_eq!(outcome.row("metric", name)["trust"], "missing");
        says(outcome.row("metric", name), "cannot time one side");
    }
    assert_eq!(outcome.value("metric", "all:u"), outcome.value("count", "faults:u"));
    says(outcome.row("metric", "all:u"), "user side only");
}

#[test]
fn a_formula_that_names_the_other_side_has_no_value() {
    let outcome = sh("pmuscope stat --format jsonl -o - -M 'own = faults:u / faults,own:k' true");
    assert!(outcome.row("metric", "own:k")["notes"].to_string().contains("leaves out the side"));
}

#[test]
fn perfs_subcommands_of_stat_are_not_run_as_programs() {
    sh("pmuscope stat record -e faults true").assert_fails(2, "--save");
}

#[test]
fn serve_refuses_two_events_of_one_name() {
    let events = "software/config=2,name=x/,software/config=3,name=x/";
    let outcome = sh(&format!("pmuscope serve --listen 127.0.0.1:0 -e {events}"));
    outcome.assert_fails(2, "different events are named 'x'");
}
