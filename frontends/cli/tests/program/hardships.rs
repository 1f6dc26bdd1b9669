//! Work that is slow or is cut short: by a signal, a full disk, a lost link or a limit.

use std::fmt::Write;
use std::path::Path;

use pmuscope_tests::{Terminal, needs};

use crate::run::{Folder, Outcome, PROGRAM};

/// A folder with an older result in `w/out`, and inputs whose results take some hundred kilobytes.
fn with_inputs() -> Folder {
    let (mut samples, mut counts) = (String::new(), String::new());
    for second in 1..4000 {
        writeln!(samples, "a 1 {second}.000000: 1 cycles: 1000 main (/a)").unwrap();
        writeln!(counts, "{second}.000000000,7,,cs,9,100.00,,").unwrap();
    }
    Folder::with(&[("w/out", "precious\n"), ("samples", &samples), ("counts", &counts)])
}

const EXPORTS: [&str; 3] =
    ["script samples", "stat --import counts --format jsonl", "list --model skylakex"];

/// The limit on a file's size kills at a known place, as any signal may.
#[test]
fn a_signal_in_the_middle_of_an_export_leaves_only_the_older_file() {
    let folder = with_inputs();
    for words in EXPORTS {
        let line = format!("(ulimit -c 0; ulimit -f 200; pmuscope {words} -o w/out); kill -l $?");
        let outcome = folder.sh(&format!("{line}; head -c 99 w/out; ls -A w"));
        assert_eq!(outcome.stdout, "XFSZ\nprecious\nout\n", "{words}: {outcome:?}");
    }
}

/// Runs a line of shell while `w` is a disk of 100 KiB.
fn on_small_disk(line: &str) -> Outcome {
    let mount = "mount -t tmpfs -o size=100k none w; echo precious >w/out";
    with_inputs().sh(&format!("unshare -m sh -c '{mount}; {line}'"))
}

#[test]
fn a_disk_that_fills_leaves_no_part_of_an_export_or_of_a_saved_machine() {
    if !needs::root() {
        return;
    }
    let exports = EXPORTS.map(|words| format!("{words} -o w/out"));
    for words in exports.iter().map(String::as_str).chain(["doctor --save w/machine"]) {
        let outcome = on_small_disk(&format!("pmuscope {words}; cat w/out; find w -type f"));
        outcome.assert_says("No space left");
        assert_eq!(outcome.stdout, "precious\nw/out\n", "{words}");
    }
}

#[test]
fn a_disk_that_fills_leaves_whole_rows_of_what_cannot_be_made_again() {
    if !needs::root() {
        return;
    }
    let outcome =
        on_small_disk("cat counts | pmuscope stat --import - -o w/a.jsonl; cat w/a.jsonl");
    outcome.assert_says("No space left");
    assert!(outcome.stdout.ends_with("}\n") && outcome.rows("count").len() > 100);
}

#[test]
fn help_that_cannot_be_written_is_an_error() {
    Folder::new().sh("pmuscope why --help >/dev/full").assert_fails(1, "No space left");
}

#[test]
fn lack_of_memory_is_named() {
    let stacks = "awk 'BEGIN { while (1) printf \"%s%d%0999d 1\\n\", \"f\", ++n, 0 }'";
    let outcome = Folder::new()
        .sh(&format!("{stacks} | (ulimit -d 20000; RAYON_NUM_THREADS=1 pmuscope report -)"));
    outcome.assert_fails(1, "pmuscope: out of memory");
}

#[test]
fn slow_work_is_shown_on_a_terminal_and_leaves_no_trace_there() {
    let folder = with_inputs();
    let Some(terminal) = Terminal::open(folder.path()) else { return };
    folder.sh("mkfifo slow").text();
    let list = r#"echo '[{"EventName": "a", "BriefDescription": "b"}]'"#;
    for (words, work, input) in
        [("script slow", " reading ", "cat samples"), ("tables import slow", " importing", list)]
    {
        folder.write("feed", format!("exec >slow; until rm go; do sleep 0.02; done; {input}"));
        folder.sh("sh feed >/dev/null 2>&1 &").text();
        terminal.start(&format!("'{PROGRAM}' {words} -o w/out")).wait_for(work);
        folder.write("go", "");
        terminal.wait_for("status 0.");
        assert!(!terminal.screen().contains(work), "{}", terminal.screen());
        assert_eq!(terminal.restored(), 0);
    }
}

#[test]
fn an_idle_browser_shows_that_its_link_is_lost() {
    let (folder, agent) = (Folder::new(), Path::new(PROGRAM).with_file_name("pmuscope-agent"));
    let is_ready = needs::require(agent.exists(), "`cargo test --workspace`");
    let Some(terminal) = Terminal::open(folder.path()).filter(|_| is_ready) else { return };
    folder.write("link", format!("echo $$ >pid; exec '{}'", agent.display()));
    terminal.start(&format!("'{PROGRAM}' browse --remote 'sh link'")).wait_for("q quit");
    folder.sh("kill -9 $(cat pid)").text();
    terminal.wait_for("The link was lost").type_in("q").wait_for("`sh link` has ended");
    assert_eq!(terminal.restored(), 1);
}

#[test]
fn few_descriptors_are_not_taken_for_a_missing_transport() {
    let outcome = Folder::new().sh("ulimit -n 10; pmuscope list --remote 'sh -c \"exit 9\"'");
    outcome.assert_fails(1, "exit status: 9");
}
