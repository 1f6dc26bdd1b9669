//! What the user is told about a mistake.

use std::fmt::Write;

use pmuscope_tests::machines;

use crate::run::folder_with;

/// Each line's status and message, in a folder with a saved Intel server.
pub(crate) fn messages(lines: &[&str]) -> String {
    let folder = folder_with(&machines::intel_server());
    lines.iter().fold(String::new(), |mut transcript, line| {
        let outcome = folder.sh(&format!("pmuscope {line}"));
        let message = outcome.failure(outcome.status);
        writeln!(transcript, "$ {line}\n{message}(status {})\n", outcome.status).unwrap();
        transcript
    })
}

#[test]
fn an_unknown_name_gets_near_matches() {
    insta::assert_snapshot!(messages(&[
        "plan stat --machine machine -e cylces",
        "plan stat --machine machine -e cycles,inst_retired.anyy:u",
        "plan stat --machine machine -e insn_per_cycle",
        "plan stat --machine machine -e cpu/evnt=1/",
        "plan stat --machine machine -e uncore_icm/cas_count_read/",
        "plan stat --machine machine -M insn_per_cycel",
        "plan stat --machine machine -M cycles",
        "plan stat --model skylakx",
        "list --machine machine --pmu cup",
        "list --machine machine --group TopdownL",
        "list --machine machine brnaches",
    ]));
}

#[test]
fn a_syntax_error_is_pointed_at() {
    insta::assert_snapshot!(messages(&[
        "plan stat --machine machine -e '{cycles,instructions'",
        "plan stat --machine machine -e cycles,,instructions",
        "plan stat --machine machine -e cycles:q",
        "plan stat --machine machine -e cpu/event=0x100/",
        "plan stat --machine machine -e cpu/event=1",
        "plan stat --machine machine -e mem:0x1000/3:zz",
        "plan stat --machine machine -C 0,4096",
        "plan stat --machine machine -C 3-1",
    ]));
}

#[test]
fn flags_that_cannot_work_are_refused_by_name() {
    insta::assert_snapshot!(messages(&[
        "stat --per-die true",
        "stat -I 0.5 true",
        "stat -A true",
        "stat --model skylakex true",
        "list --machine nowhere",
    ]));
}
