//! `list` and `plan stat`, on saved and assumed machines, which are the same everywhere.

use pmuscope_tests::machines;

use crate::refusals::as_nobody;
use crate::run::{folder_with, sh};

#[test]
fn details_say_what_the_facts_say() {
    let line = "pmuscope list --model skylakex --details br_misp_retired.near_call tma_retiring";
    insta::assert_snapshot!(sh(line).text());
}

#[test]
fn patterns_ignore_case_and_take_wildcards() {
    let names = |pattern: &str| {
        let line = format!("pmuscope list --model skylakex --format jsonl {pattern}");
        sh(&line).column("event", "name")
    };
    assert_eq!(names("'INST_RETIRED.A*'"), ["inst_retired.any", "inst_retired.any_p"]);
    assert_eq!(names("Retired.Any_P"), ["inst_retired.any_p"]);
}

/// The names of the events and metrics that `list` finds, and what it says besides.
fn found(model: &str, words: &str) -> (Vec<serde_json::Value>, String) {
    let outcome = sh(&format!("pmuscope list --model {model} --format jsonl {words}"));
    (
        [outcome.column("event", "name"), outcome.column("definition", "name")].concat(),
        outcome.stderr,
    )
}

#[test]
fn a_phrase_is_found_by_meaning() {
    for (model, phrase, wanted, unwanted) in [
        ("sapphirerapids", "'tlb misses'", "dtlb_load_misses.walk_completed", "l2_rqsts.miss"),
        ("cortex-a76", "--search TLB miss", "dtlb_walk", "l1d_cache_refill"),
        ("skylakex", "'false sharing'", "mem_load_l3_hit_retired.xsnp_hitm", "tma_retiring"),
        ("amdzen4", "'memory bandwidth'", "memory_bandwidth_total", "ex_ret_instr"),
    ] {
        let (names, _) = found(model, phrase);
        assert!(names.contains(&wanted.into()) && !names.contains(&unwanted.into()), "{names:?}");
    }
}

#[test]
fn only_plain_words_that_no_name_has_fall_back_to_meaning() {
    let (names, said) = found("cortex-a7", "false sharing");
    assert!(names.contains(&"ext_snoop".into()) && said.contains("found by what they mean"));
    sh("pmuscope list --model cortex-a7 false_sharing").assert_fails(1, "nothing matches");
}

#[test]
fn a_list_of_everything_has_only_first_sentences() {
    let has_advice = |line: &str| sh(line).text().contains("Divide by cycles");
    assert!(has_advice("pmuscope list --model cortex-a7 instructions"));
    assert!(!has_advice("pmuscope list --model cortex-a7 hw"));
}

#[test]
fn a_group_selects_its_metrics() {
    let outcome = sh("pmuscope list --model skylakex --group topdownl1 --format jsonl");
    assert!(outcome.rows("event").is_empty());
    assert_eq!(outcome.row("definition", "tma_retiring")["unit"], "%");
    let is_member = |groups: &serde_json::Value| groups.to_string().contains("\"TopdownL1\"");
    assert!(outcome.column("definition", "groups").iter().all(is_member));
}

#[test]
fn a_pmu_selects_its_events() {
    let folder = folder_with(&machines::intel_hybrid());
    let outcome = folder.sh("pmuscope list --machine machine --pmu atom --format jsonl");
    let pmus = outcome.column("event", "pmu");
    assert!(pmus.len() > 100 && pmus.iter().all(|pmu| pmu == "cpu_atom"));
}

#[test]
fn a_virtual_machine_lists_what_it_has_and_says_what_it_lacks() {
    let folder = folder_with(&machines::virtual_machine());
    let outcome = folder.sh("pmuscope list --machine machine");
    assert!(outcome.text().contains("task-clock") && !outcome.text().contains("cpu-cycles"));
    outcome.assert_says("no hardware PMU");
}

#[test]
fn what_this_user_cannot_count_is_marked_with_the_reason() {
    let Some(outcome) = as_nobody("list --format jsonl sw") else { return };
    assert!(outcome.row("event", "page-faults")["refused"].is_null());
    let reason = outcome.row("event", "context-switches")["refused"].to_string();
    assert!(reason.contains("perf_event_paranoid is 2"), "{reason}");

    let Some(outcome) = as_nobody("list switches page-faults") else { return };
    let is_marked = |name: &str| {
        let line = outcome.text().lines().find(|line| line.trim_start().starts_with(name));
        line.unwrap().contains("<not permitted>  [1]")
    };
    assert!(is_marked("context-switches") && !is_marked("page-faults"), "{outcome:#?}");
    outcome.assert_prints("to fix: run `sysctl kernel.perf_event_paranoid=1`");
}

#[test]
fn an_identifier_without_its_stepping_gets_the_choices() {
    let outcome = sh("pmuscope list --model GenuineIntel-6-55");
    let choices = "GenuineIntel-6-55-0 is skylakex, GenuineIntel-6-55-5 is cascadelakex";
    outcome.assert_fails(2, choices);
}

#[test]
fn a_model_states_what_was_assumed() {
    let line =
        "pmuscope plan stat --model skylakex -e '{cycles,r1a8}:u' -M tma_frontend_bound true";
    insta::assert_snapshot!(sh(line).text());
}

#[test]
fn a_hybrid_cpu_gets_a_counter_for_each_core_type() {
    let folder = folder_with(&machines::intel_hybrid());
    let line = "pmuscope plan stat --machine machine --format jsonl -a -e inst_retired.any_p:k";
    let outcome = folder.sh(line);
    let mut pmus = outcome.column("counter", "pmu");
    pmus.sort_by_key(ToString::to_string);
    assert_eq!(pmus, ["cpu_atom", "cpu_core"]);
    assert_eq!(outcome.column("counter", "config"), ["0xc0", "0xc0"]);
    assert_eq!(outcome.column("counter", "exclude_user"), [true, true]);
}

#[test]
fn a_plan_does_not_run_the_command() {
    assert!(!sh("pmuscope plan stat -e task-clock -- echo ran").text().contains("ran"));
}
