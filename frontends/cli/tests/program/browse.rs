//! The live browser, in a real terminal.

use std::fs;
use std::path::PathBuf;

use pmuscope_tests::{Terminal, needs};

use crate::run::{EXAMPLE, Folder, PROGRAM, sh, wait_until};

/// Touches new pages without end.
const LOAD: &str = "sh -c 'while :; do dd if=/dev/zero of=/dev/null bs=16M count=1; done'";

/// A terminal in a folder whose `./pmuscope` writes its process number to `pid`.
#[track_caller]
fn open() -> Option<(Folder, Terminal)> {
    let script = format!("#!/bin/sh\necho $$ >pid; exec '{PROGRAM}' \"$@\"");
    let folder = Folder::with(&[("pmuscope", &script)]);
    folder.sh("chmod +x pmuscope").text();
    Terminal::open(folder.path()).map(|terminal| (folder, terminal))
}

fn process_of(folder: &Folder) -> PathBuf {
    PathBuf::from("/proc").join(folder.read("pid").trim())
}

fn open_counters(folder: &Folder) -> usize {
    let descriptors = fs::read_dir(process_of(folder).join("fd")).unwrap().flatten();
    let targets = descriptors.filter_map(|it| fs::read_link(it.path()).ok());
    targets.filter(|target| target.ends_with("anon_inode:[perf_event]")).count()
}

/// The rate on the line of the total.
fn total(screen: &str) -> Option<f64> {
    let line = screen.lines().find(|line| line.contains("total "))?;
    let number = line.strip_suffix("/s")?.rsplit(' ').next()?;
    number.replace(',', "").replace('k', "e3").replace('M', "e6").parse().ok()
}

#[test]
fn page_faults_are_found_and_seen_to_rise_under_load() {
    let Some((folder, terminal)) = open().filter(|_| needs::system_wide_events()) else { return };
    // The shell waits for a line, and then becomes the load. The other tests do not disturb it.
    terminal.start(&format!("mkfifo go; ./pmuscope browse -- sh -c \"read line <go; {LOAD}\""));
    terminal.wait_for("PMUs").enter("spage-faults").wait_for("Search: page-faults");
    terminal.press(&["Enter"]);
    terminal.wait_until(|screen| total(screen).filter(|&rate| rate == 0.0));
    folder.sh("echo >go").text();
    terminal.wait_until(|screen| total(screen).filter(|&rate| rate > 1000.0));
    assert!(terminal.screen().contains(['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█']));

    terminal.enter("wwhole system").wait_for("CPU0");
    terminal.wait_until(|it| total(it).filter(|&rate| rate > 1000.0));
    terminal.press(&["C-q"]).wait_for("records out");
    assert_eq!(terminal.restored(), 0);
}

#[test]
fn a_bare_pmuscope_browses_on_a_terminal_and_follows_its_size() {
    let Some((_folder, terminal)) = open() else { return };
    let right_edge = |screen: &str| screen.lines().find(|it| it.ends_with("q quit")).map(str::len);
    terminal.start("./pmuscope").wait_until(|it| right_edge(it).filter(|&edge| edge == 80));
    terminal.resize(120, 40).wait_until(|it| right_edge(it).filter(|&edge| edge == 120));
    terminal.resize(3, 2).resize(80, 24).wait_until(|it| right_edge(it).filter(|&edge| edge == 80));
    terminal.quit();
}

#[test]
fn a_serial_line_with_no_size_gets_ascii_without_colour() {
    let Some((_folder, terminal)) = open().filter(|_| needs::perf_events()) else { return };
    terminal.start(
        "stty rows 0 columns 0; TERM=vt100 NO_COLOR=1 ./pmuscope browse -e task-clock sleep 99",
    );
    let screen = terminal.wait_for("total").wait_for("q quit").styled_screen();
    assert!(screen.is_ascii() && !screen.contains("\x1b[38"), "{screen}");
    assert_eq!(terminal.press(&["C-c"]).restored(), 0);
}

#[test]
fn a_signal_gives_the_terminal_back() {
    let Some((folder, terminal)) = open() else { return };
    for (signal, status) in [("TERM", 143), ("HUP", 129), ("INT", 130), ("QUIT", 131)] {
        terminal.start("./pmuscope browse").wait_for("PMUs");
        folder.sh(&format!("kill -{signal} $(cat pid)")).text();
        assert_eq!(terminal.restored(), status);
    }
    terminal.start("./pmuscope browse").wait_for("PMUs").press(&["C-z"]).restored();
    terminal.start("fg").wait_for("PMUs");
    terminal.quit();
}

#[test]
fn a_terminal_that_hangs_up_ends_the_browser() {
    let Some((folder, terminal)) = open() else { return };
    terminal.start("./pmuscope browse").wait_for("PMUs");
    let process = process_of(&folder);
    drop(terminal);
    wait_until(|| !process.join("exe").exists());
}

#[test]
fn choosing_a_thousand_events_in_turn_leaks_no_descriptor() {
    let Some((folder, terminal)) = open().filter(|_| needs::system_wide_events()) else { return };
    terminal.start("./pmuscope browse -C 0").wait_for("PMUs").enter("smajor-faults");
    for _ in 0..10 {
        terminal.press(&["Enter", "Down", "Enter", "Up"].repeat(50));
    }
    terminal.enter("scpu-clock").press(&["Enter"]).wait_for("msec/s");
    assert_eq!(open_counters(&folder), 1);
}

#[test]
fn what_was_watched_is_saved_for_every_command_that_imports() {
    let Some((folder, terminal)) = open().filter(|_| needs::system_wide_events()) else { return };
    terminal.start("./pmuscope browse -I 20 --save run.jsonl").wait_for("PMUs");
    terminal.enter("spage-faults").press(&["Enter"]).wait_until(total);
    terminal.enter("scpu-clock").press(&["Enter"]).wait_for("msec/s");
    terminal.quit();

    let mut names =
        folder.sh("pmuscope stat --import run.jsonl --format jsonl").column("count", "name");
    names.dedup();
    assert_eq!(names, ["page-faults", "cpu-clock"]);
    folder.sh("pmuscope diff run.jsonl run.jsonl").assert_fails(1, "several recordings");
    terminal.start("./pmuscope browse --import - <run.jsonl").wait_for("msec/s").wait_for("CPU0");
    terminal.type_in(&"<".repeat(99)).wait_for("  1 of ").enter("spage-faults").wait_until(total);
    terminal.quit();

    terminal.start("./pmuscope browse --save run.jsonl").wait_for("PMUs").type_in("q");
    terminal.wait_for("is not written");
    folder.sh("test -s run.jsonl").text();
}

#[test]
fn counts_are_shown_while_they_still_come_through_a_pipe() {
    let Some((_folder, terminal)) = open().filter(|_| needs::system_wide_events()) else {
        return;
    };
    terminal.start(
        "./pmuscope stat -a -e cs -I 50 --save - -o /dev/null | ./pmuscope browse --import -",
    );
    terminal.wait_until(|screen| {
        let ticks = screen.lines().next()?.strip_suffix('+')?.rsplit(' ').next()?;
        ticks.parse().ok().filter(|&ticks: &u32| ticks > 3)
    });
    terminal.quit();
}

#[test]
fn perfs_output_and_the_example_can_be_browsed() {
    let Some((folder, terminal)) = open() else { return };
    let counts = "0.5,CPU0,100,,cs,5,100.00,,\n0.5,CPU1,300,,cs,5,100.00,,\n\
                  1.0,CPU0,50,,cs,5,100.00,,\n1.0,CPU1,<not counted>,,cs,0,0.00,,\n";
    folder.write("perf.csv", counts);
    terminal.start("./pmuscope browse --import perf.csv");
    terminal.wait_for("2 of 2").wait_for("no value").type_in(",").wait_for("600/s");
    assert_eq!(terminal.wait_until(total), 800.0);
    terminal.quit();

    terminal.start(&format!("./pmuscope browse --import {EXAMPLE}")).wait_for("synthetic");
    terminal.type_in("3").wait_for("The bottleneck is tma_dram_bound");
    terminal.type_in("<").wait_for("The bottleneck is tma_branch_mispredicts");
}

#[test]
fn a_commands_output_and_status_come_after_the_browser() {
    let Some((_folder, terminal)) = open() else { return };
    terminal.start("./pmuscope browse sh -c 'echo one$$ >&2; exit 7'");
    terminal.wait_for("'sh' has ended with status 7");
    terminal.type_in("q").wait_for("\none");
    assert_eq!(terminal.restored(), 7);
}

#[test]
fn an_unprivileged_user_is_offered_a_command_of_their_own() {
    let is_usual = sh("cat /proc/sys/kernel/perf_event_paranoid").stdout.trim() == "2";
    let Some((folder, terminal)) = open().filter(|_| needs::root() && is_usual) else {
        return;
    };
    folder.sh(&format!("cp '{PROGRAM}' copy; chmod a+rx . copy")).text();
    terminal.start("setpriv --reuid 65534 --regid 65534 --clear-groups ./copy browse -e faults");
    terminal.wait_for("Press w to watch").wait_for("perf_event_paranoid is 2");
    terminal.enter(&format!("wenv {LOAD}")).wait_for("user side only");
    terminal.wait_until(|screen| total(screen).filter(|&rate| rate > 0.0));
    terminal.quit();
}

#[test]
fn mistakes_are_told_before_the_screen_is_taken() {
    sh("pmuscope browse").assert_fails(1, "`pmuscope list`");
    let Some((_folder, terminal)) = open() else { return };
    for (arguments, cause, status) in [
        ("-e page-fault", "did you mean page-faults?", 2),
        ("-p 2147483647", "has the id 2147483647", 1),
        ("-C 99999", "CPU", 2),
        ("-G web", "has no -G", 2),
        ("--save -", "give --save a file", 2),
        ("--save absent/run.jsonl", "cannot write to absent/run.jsonl", 1),
        ("--import absent", "cannot read absent", 1),
        ("--import pid", "pid", 1),
        ("--model amdzen4 true", "only the running machine", 2),
        ("./absent", "cannot run './absent'", 127),
    ] {
        terminal.start(&format!("./pmuscope browse {arguments}")).wait_for("pmuscope: ");
        terminal.wait_for(cause);
        assert_eq!(terminal.restored(), status, "{arguments}");
    }
}
