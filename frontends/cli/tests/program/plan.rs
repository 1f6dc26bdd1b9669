//! `plan stat`.

use pmuscope_tests::machines;

use crate::run::{folder_with, sh};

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
fn the_command_is_not_run() {
    assert!(!sh("pmuscope plan stat -e task-clock -- echo ran").text().contains("ran"));
}
