//! Which of a file's counts a formula reads, and what it says when they do not suit it.

use std::fmt::Write;

use serde_json::json;

use crate::run::{Outcome, sh_with};

/// Imports `-x,` rows, each given as its fields up to the event and its percentage running.
fn import(rows: &[(&str, &str)], flags: &str) -> Outcome {
    let mut file = String::new();
    for (start, running) in rows {
        writeln!(file, "{start},1000,{running},,").unwrap();
    }
    sh_with(&[("in", &file)], &format!("pmuscope stat --import in --format jsonl {flags}"))
}

fn import_whole(rows: &[&str], flags: &str) -> Outcome {
    import(&rows.iter().map(|&row| (row, "100.00")).collect::<Vec<_>>(), flags)
}

#[test]
fn an_event_is_found_by_its_name_an_alias_or_its_encoding() {
    let spellings = [
        ["cycles", "instructions"],
        ["cpu-cycles", "INST_RETIRED.ANY_P"],
        ["cpu/cycles/", "cpu/instructions/"],
        ["cpu/event=0x3c,umask=0x0/", "cpu/umask=0,event=192/"],
        ["r3c", "r00c0"],
    ];
    for [cycles, instructions] in spellings {
        let rows = [&*format!("100,,{cycles}"), &format!("250,,{instructions}")];
        let outcome = import_whole(&rows, "--model skylakex -M insn_per_cycle");
        assert_eq!(outcome.value("metric", "insn_per_cycle"), 2.5);
        assert_eq!(outcome.column("count", "name"), [cycles, instructions]);
    }
}

#[test]
fn a_formula_reads_the_copy_that_was_counted_with_its_other_inputs() {
    let formulas = "-M 'ipc = instructions / cycles, bpc = branches / cycles'";
    // Groups show by their shares of the time, or else by their order.
    for [first, second] in [["40.00", "60.00"], ["50.00", "50.00"]] {
        let rows = [
            ("100,,cycles", first),
            ("200,,instructions", first),
            ("1000,,cycles", second),
            ("500,,branches", second),
        ];
        let outcome = import(&rows, formulas);
        assert_eq!(outcome.column("metric", "value"), [2.0, 0.5], "{first}");
        assert_eq!(outcome.column("metric", "trust"), ["scaled"; 2]);
    }
}

#[test]
fn inputs_from_different_groups_make_a_mixed_metric() {
    let outcome = import(&[("100,,cycles", "40.00"), ("200,,instructions", "60.00")], "");
    let row = outcome.row("metric", "insn_per_cycle");
    assert_eq!(row["trust"], "mixed");
    assert_eq!(row["notes"], json!(["its inputs were counted at different times"]));
}

#[test]
fn a_formula_sees_a_count_without_the_scale_of_its_unit() {
    let rows = [
        "2.50,msec,task-clock",
        "3.00,MiB,uncore_imc/cas_count_read/",
        "0.50,Joules,power/energy-pkg/",
    ];
    let formulas = r"-M 't = task\-clock, m = uncore_imc@cas_count_read@, e = power@energy\-pkg@'";
    for model in ["", "--model skylakex"] {
        let outcome = import_whole(&rows, &format!("{formulas} {model}"));
        assert_eq!(outcome.column("count", "value"), [2.5, 3.0, 0.5]);
        let raw = ["t", "m", "e"].map(|name| outcome.value("metric", name));
        assert_eq!(raw, [2.5e6, 3.0 * 16_384.0, 2_147_483_648.0]);
    }
}

#[test]
fn a_unit_of_unknown_scale_gives_no_metric() {
    let outcome = import_whole(&["3.00,MiB,fabric/reads/"], "-M 'x = fabric@reads@'");
    assert_eq!(outcome.value("count", "fabric/reads/"), 3.0);
    assert!(outcome.row("metric", "x")["notes"][0].as_str().unwrap().contains("scale"));
}

#[test]
fn the_instances_of_an_uncore_pmu_are_added_up() {
    let formulas = "-M 'sum = unc_cha_clockticks, n = source_count(unc_cha_clockticks)'";
    for spelling in ["uncore_cha_N/unc_cha_clockticks/", "unc_cha_clockticks [uncore_cha_N]"] {
        let rows = [1, 2, 3].map(|n| format!("{n}0,,{}", spelling.replace('N', &n.to_string())));
        let outcome = import_whole(&rows.each_ref().map(String::as_str), formulas);
        assert_eq!(["sum", "n"].map(|name| outcome.value("metric", name)), [60.0, 3.0]);
    }
}

#[test]
fn modifiers_that_disagree_give_a_metric_only_on_request() {
    let rows = ["100,,cycles", "200,,instructions:u"];
    assert!(!import_whole(&rows, "").text().contains("insn_per_cycle"));
    let row = import_whole(&rows, "-M insn_per_cycle").row("metric", "insn_per_cycle");
    assert_eq!(row["trust"], "mixed");
    assert!(row["notes"][0].as_str().unwrap().contains("different modifiers"));
}

#[test]
fn a_formula_prefers_the_copies_whose_modifiers_agree() {
    let rows = ["100,,cycles", "50,,cycles:u", "200,,instructions:u"];
    let outcome = import_whole(&rows, "-M 'insn_per_cycle, share = cycles:u / cycles'");
    assert_eq!(["insn_per_cycle", "share"].map(|name| outcome.value("metric", name)), [4.0, 0.5]);
}

#[test]
fn each_side_that_has_the_counts_gets_a_metric() {
    let rows = [
        "40,,cycles:k",
        "16,,instructions:k",
        "200,,cycles:u",
        "500,,instructions:u",
        "240,,cycles",
        "120,,instructions",
    ];
    let names = ["insn_per_cycle:k", "insn_per_cycle:u", "insn_per_cycle"];
    for flags in ["", "-M insn_per_cycle"] {
        let outcome = import_whole(&rows, flags);
        assert_eq!(outcome.column("metric", "name"), names);
        assert_eq!(outcome.column("metric", "value"), [0.4, 2.5, 0.5]);
    }
    assert_eq!(import_whole(&rows, "-M insn_per_cycle,insn_per_cycle:u").rows("metric").len(), 3);
    assert_eq!(import_whole(&rows[1..4], "").value("metric", "insn_per_cycle"), 2.5);
}

#[test]
fn no_formula_splits_time_by_a_clock() {
    let rows = ["2.00,msec,task-clock:u", "2.00,msec,task-clock:k", "8,,faults:u", "2,,faults:k"];
    let outcome = import_whole(&rows, "");
    assert_eq!(outcome.column("count", "trust"), ["mixed", "mixed", "exact", "exact"]);
    assert_eq!(outcome.rows("metric"), [json!(null); 0]);
    let outcome = import_whole(&rows, r"-M 'user = task\-clock:u / task\-clock'");
    assert!(outcome.row("metric", "user")["notes"][0].to_string().contains("one side alone"));
}

#[test]
fn a_tree_keeps_its_nodes_where_the_file_has_both_sides() {
    let side = "200,,slots:S,9,100.00,,\n90,,topdown-retiring:S,9,100.00,,\n16,,topdown-bad-spec:S,9,100.00,,\n\
                70,,topdown-fe-bound:S,9,100.00,,\n24,,topdown-be-bound:S,9,100.00,,\n";
    let file = side.replace('S', "u") + &side.replace('S', "k");
    assert_eq!(level_1(&file, "--model tigerlake").0, ["35.0", "8.0", "12.0", "45.0"]);
}

#[test]
fn each_cgroup_has_its_own_metrics() {
    let rows = ["100,,cycles,web", "10,,cycles,db", "200,,instructions,web", "5,,instructions,db"];
    let outcome = import_whole(&rows, "");
    assert_eq!(outcome.column("metric", "cgroup"), ["web", "db"]);
    assert_eq!(outcome.column("metric", "value"), [2.0, 0.5]);
}

#[test]
fn each_core_type_has_its_own_metrics() {
    let rows = [
        "100,,cpu_core/cycles/",
        "10,,cpu_atom/cycles/",
        "200,,cpu_core/instructions/",
        "5,,cpu_atom/instructions/",
    ];
    let outcome = import_whole(&rows, "");
    assert_eq!(outcome.column("metric", "pmu"), ["cpu_core", "cpu_atom"]);
    assert_eq!(outcome.column("metric", "value"), [2.0, 0.5]);
}

#[test]
fn an_event_that_is_printed_for_each_core_type_takes_the_order_of_the_named_ones() {
    let rows =
        ["10,,cpu_atom/cycles/", "100,,cpu_core/cycles/", "5,,instructions", "200,,instructions"];
    let outcome = import_whole(&rows, "--model alderlake -M insn_per_cycle");
    assert_eq!(outcome.column("metric", "pmu"), ["cpu_core", "cpu_atom"]);
    assert_eq!(outcome.column("metric", "value"), [2.0, 0.5]);
}

/// The percentages of level 1 and their notes, in the tree's order.
fn level_1(file: &str, flags: &str) -> (Vec<String>, String) {
    let line = format!("pmuscope topdown --import in --format jsonl -v {flags}");
    let outcome = sh_with(&[("in", file)], &line);
    let roots = outcome.rows("metric").into_iter().filter(|row| row["level"] == 1);
    let percent = |value: Option<f64>| value.map_or("none".into(), |it| format!("{it:.1}"));
    let notes = outcome.column("metric", "notes").last().map(ToString::to_string);
    (roots.map(|row| percent(row["value"].as_f64())).collect(), notes.unwrap_or_default())
}

#[test]
fn perfs_percentages_stand_in_for_the_counts_that_it_hides() {
    let comments = "  100      cycles   #  1.0 GHz
        TopdownL1   #  64.3 %  tma_backend_bound\n  #  7.2 %  tma_bad_speculation
                    #  13.0 %  tma_frontend_bound\n  #  15.4 %  tma_retiring\n";
    let table = "  retiring  bad speculation  frontend bound  backend bound\n\
                 S0-C0  2  15.4%  7.2%  13.0%  64.3%\n";
    for (file, model) in [(comments, "sapphirerapids"), (table, "skylakex")] {
        let (percentages, notes) = level_1(file, &format!("--model {model}"));
        assert_eq!(percentages, ["13.0", "7.2", "64.3", "15.4"]);
        assert!(notes.contains("perf printed"), "{notes}");
    }
    sh_with(&[("in", table)], "pmuscope stat --import in").assert_fails(2, "--model NAME");
    let hybrid = sh_with(&[("in", table)], "pmuscope topdown --import in --model alderlake");
    hybrid.assert_fails(2, "type of core");
}

#[test]
fn perfs_percentages_are_never_added_up() {
    let table =
        "# time  %  tma_retiring\n1.000000000  10.0\n2.000000000  20.0\n3.000000000  30.0\n";
    let line = "pmuscope stat --import in --format jsonl --model icelake -M tma_retiring --summary";
    let outcome = sh_with(&[("in", table)], line);
    assert_eq!(outcome.column("metric", "value"), [json!(10), json!(20), json!(30), json!(null)]);
    assert!(outcome.column("metric", "notes")[3].to_string().contains("cannot be added up"));
}

#[test]
fn the_shares_of_slots_do_without_corrections_that_the_file_lacks() {
    let file = "200,,slots,9,100.00,,\n90,,topdown-retiring,9,100.00,,\n16,,topdown-bad-spec,9,100.00,,\n\
                70,,topdown-fe-bound,9,100.00,,\n24,,topdown-be-bound,9,100.00,,\n";
    assert_eq!(level_1(file, "--model tigerlake").0, ["35.0", "8.0", "12.0", "45.0"]);
    let line = "pmuscope stat --import in --format jsonl --model tigerlake \
                -M 'tma_frontend_bound, x = INT_MISC.UOP_DROPPING'";
    let outcome = sh_with(&[("in", file)], line);
    assert_eq!(outcome.column("metric", "trust"), ["mixed", "missing"]);
    let corrected = format!("{file}10,,INT_MISC.UOP_DROPPING,9,100.00,,\n");
    assert_eq!(level_1(&corrected, "--model tigerlake").0[0], "30.0");
}

#[test]
fn a_metric_names_the_event_that_the_file_lacks() {
    let outcome = import_whole(&["100,,cycles"], "-M insn_per_cycle");
    let row = outcome.row("metric", "insn_per_cycle");
    assert_eq!((&row["value"], &row["trust"]), (&json!(null), &json!("missing")));
    assert_eq!(row["notes"], json!(["instructions: not in the file"]));
}

#[test]
fn the_cpus_that_have_the_events_are_suggested() {
    let rows = ["100,,ls_not_halted_cyc", "50,,de_no_dispatch_per_slot.smt_contention"];
    let unknown = import_whole(&rows, "").stderr;
    assert!(unknown.contains("amdzen4") && !unknown.contains("amdzen3"), "{unknown}");
    import_whole(&rows, "--model skylakex").assert_says("better: amdzen4");
    assert!(!import_whole(&rows, "--model amdzen4").stderr.contains("better"));
    assert_eq!(import_whole(&["100,,cycles"], "").stderr, "");
}

#[test]
fn a_vendors_metric_asks_for_the_cpu() {
    import_whole(&["100,,cycles"], "-M TopdownL1").assert_fails(2, "--model NAME");
}

#[test]
fn smt_is_taken_to_be_off_only_if_the_events_show_it() {
    let plain = ["100,,cycles", "200,,instructions"];
    let outcome = import_whole(&plain, "--model skylakex");
    assert!(outcome.stderr.contains("SMT on") && !outcome.text().contains("coreipc"));
    let outcome = import_whole(&plain, "--model skylakex --smt off");
    assert_eq!(outcome.value("metric", "tma_info_core_coreipc"), 2.0);

    // With SMT, the slots would come from the cycles of both threads.
    let outcome =
        import_whole(&["100,,cycles", "80,,idq_uops_not_delivered.core"], "--model skylakex");
    outcome.assert_says("SMT off");
    assert_eq!(outcome.value("metric", "tma_frontend_bound"), 20.0);
}
