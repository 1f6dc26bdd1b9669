//! `-p` means the same in every command: a process, with the descendants that it has and gets.

use pmuscope_tests::needs;

use crate::known_program::{EACH_FAULT, FAULTS, Known, OPTIMIZED};

/// Starts the program as a grandchild of `$!`. It waits until `GO` is run.
const START: &str = r#"rm -f in out; mkfifo in out
    sh -c 'sh -c "./known wait <>in >out; true"; true' >/dev/null 2>&1 & exec 3<out; read _ <&3"#;
const GO: &str = "sh -c 'echo >in; cat <&3 >/dev/null'";

#[test]
fn a_grandchild_that_runs_already_is_measured() {
    let Some(known) = Known::built_with(OPTIMIZED) else { return };
    let attach = |words: &str| known.sh(&format!("{START}; pmuscope {words} -p $! {GO}"));
    let sampled = |flags: &str| {
        attach(&format!("record {EACH_FAULT} {flags}")).text();
        known
            .sh("pmuscope report --format jsonl -s symbol")
            .rows("entry")
            .iter()
            .find(|it| it["symbol"] == "touch")
            .map(|it| it["self"].clone())
    };
    assert_eq!([sampled(""), sampled("--no-inherit")], [Some(FAULTS.into()), None]);

    let counted = attach("stat -e page-faults:u --format jsonl -o -");
    assert!(counted.value("count", "page-faults:u") >= FAULTS as f64, "{counted:#?}");
    counted.assert_says("-p takes in 2 running child processes");

    let run = &attach("why --format jsonl -o -").rows("run")[0];
    assert!(run["threads"].as_u64() >= Some(4), "{run}");
}

#[test]
fn a_shell_that_measures_itself_leaves_out_the_measuring() {
    if needs::perf_events() {
        let counted = crate::run::sh("pmuscope stat -e page-faults:u -p $$ true; true");
        assert!(counted.status == 0 && !counted.stderr.contains("child"), "{counted:#?}");
    }
}

#[test]
fn another_users_child_is_left_out_and_the_rest_is_counted() {
    if !needs::root() || !needs::perf_events() {
        return;
    }
    // The shell gives up root after it has started its child.
    let nobody =
        "setpriv --reuid 65534 --regid 65534 --clear-groups env XDG_DATA_HOME=/nonexistent";
    let line = format!(
        "chmod 755 .; ln '{0}' . || cp '{0}' .
        sh -c 'sleep 60 & echo $! >child; exec {nobody} sleep 60' >/dev/null 2>&1 &
        until grep -q '(sleep)' /proc/$!/stat; do :; done
        {nobody} ./pmuscope stat -e page-faults:u -p $! true; status=$?; kill $! $(cat child); exit $status",
        crate::run::PROGRAM
    );
    let counted = crate::run::sh_with(&[], &line);
    if needs::require(!counted.stderr.contains("perf_event_paranoid"), "perf_event_paranoid at 2") {
        assert_eq!(counted.status, 0, "{counted:#?}");
        counted.assert_says("-p leaves out 1 running child process");
    }
}
