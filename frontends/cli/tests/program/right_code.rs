//! Profiles name the code that ran: in containers, after a rebuild, and with the binaries gone.

use std::collections::BTreeMap;

use pmuscope_tests::needs;

use crate::known_program::{EACH_FAULT, Known};

/// A program that takes 40 page faults in `NAME`, under a frame of `DEEP` bytes.
///
/// With an argument, it first says that it is ready and waits for a line. With two, it takes the
/// faults in code that it generates, and lists that in a perf map.
const SOURCE: &str = r#"
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifndef NAME
#define NAME first
#endif
#ifndef DEEP
#define DEEP 64
#endif
__attribute__((noinline)) void NAME(volatile char *page) { *page = 1; }
__attribute__((noinline)) void deep(void (*touch)(volatile char *)) {
    volatile char room[DEEP];
    for (int at = 0; at < DEEP; at++) room[at] = "never-in-a-file "[at % 16];
    for (int fault = 0; fault < 40; fault++) touch(mmap(0, 1, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    room[0] = 0;
}
int main(int argc, char **argv) {
    void (*touch)(volatile char *) = NAME;
    if (argc > 2) {
        char *code = mmap(0, 64, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[64];
        memcpy(code, (void *)NAME, 64);
        __builtin___clear_cache(code, code + 64);
        touch = (void *)code;
        sprintf(path, "/tmp/perf-%d.map", getpid());
        FILE *map = fopen(path, "w");
        fprintf(map, "%lx 40 generated\n", (long)code);
        fclose(map);
    }
    if (argc > 1) { printf("%d\n", getpid()); fflush(stdout); getchar(); }
    deep(touch);
    return 0;
}
"#;

const FLAGS: &str = "-O1 -g -fomit-frame-pointer";
const NO_ID: &str = "-Wl,--build-id=none";

/// Waits until the recorder has seen a program at this path, and so has had its chance to open it.
const UNTIL_SEEN: &str = "until grep -aq $PWD/app perf.data; do sleep 0.02; done 2>/dev/null";

fn programs(flags: &str) -> Option<Known> {
    let known = Known::of(SOURCE, FLAGS)?;
    for name in ["first", "second"] {
        known.run(&format!("gcc {FLAGS} {flags} -DNAME={name} -o {name} known.c"));
    }
    Some(known)
}

fn has_namespaces(known: &Known) -> bool {
    needs::root()
        && needs::require(known.sh("unshare -mpf true && echo yes").stdout == "yes\n", "namespaces")
}

/// The samples in the functions that take the known faults, as in `first 40`.
fn faults(known: &Known) -> String {
    let (report, mut sums) = (known.sh("pmuscope report --format folded"), BTreeMap::new());
    for (stack, count) in report.text().lines().filter_map(|line| line.rsplit_once(' ')) {
        let name = stack.rsplit(';').next().unwrap();
        if ["first", "second", "generated"].contains(&name) {
            *sums.entry(name).or_insert(0) += count.parse::<u32>().unwrap();
        }
    }
    sums.iter().map(|(name, count)| format!("{name} {count}")).collect::<Vec<_>>().join(", ")
}

/// Starts `server`, does `meanwhile`, and records the process while it takes its faults.
fn attach(known: &Known, server: &str, pid: &str, meanwhile: &str) {
    let start =
        format!("rm -f in out; mkfifo in out; {server} <>in >out & exec 3<out; read pid <&3");
    let record = format!("pmuscope record {EACH_FAULT} -p {pid} sh -c 'echo >in; cat <&3'");
    known.run(&format!("{start}; {meanwhile}; {record}; wait"));
}

#[test]
fn a_recording_gives_the_same_report_once_its_program_is_rebuilt_or_gone() {
    for flags in ["", NO_ID] {
        let Some(known) = programs(flags) else { return };
        let record = format!(
            "cp first app; pmuscope record {EACH_FAULT} --call-graph dwarf sh -c './app; {UNTIL_SEEN}'"
        );
        let report = "pmuscope report --stdio -s comm,symbol,srcline 2>&1";
        let before = known.sh(&format!("{record}; {report}"));
        assert!(before.text().contains("known.c:12"), "{before:#?}");
        for change in ["cp second app", "rm app known.c"] {
            assert_eq!(known.sh(&format!("{change}; {report}")).text(), before.text(), "{change}");
        }
        let elsewhere = known.sh(&format!("mkdir empty; {report} --symfs empty"));
        assert_eq!(elsewhere.text(), before.text());
        assert_eq!(faults(&known), "first 40");
    }
}

#[test]
fn two_builds_at_one_path_each_get_their_own_samples() {
    for (flags, replace) in [("", "cp"), ("", "rm app; cp"), (NO_ID, "cp"), (NO_ID, "rm app; cp")] {
        let Some(known) = programs(flags) else { return };
        let script = format!("./app; {UNTIL_SEEN}; {replace} second app; ./app; ./app");
        known.run(&format!("cp first app; pmuscope record {EACH_FAULT} sh -c '{script}'"));
        assert_eq!(faults(&known), "first 40, second 80", "{flags} {replace}");
    }
}

#[test]
fn a_build_that_took_the_place_of_the_one_that_ran_never_lends_its_names() {
    for flags in ["", NO_ID] {
        let Some(known) = programs(flags) else { return };
        // The recorder is stopped, so it sees the mapping only when the other build is there.
        let script = "kill -STOP $PPID; ./app; sleep 0.05; rm app; cp second app; kill -CONT $PPID";
        known.run(&format!("cp first app; pmuscope record {EACH_FAULT} sh -c '{script}'"));
        assert_eq!(faults(&known), "", "{flags}");
        known.sh("pmuscope report --stdio").assert_says("no symbols from");
    }
}

#[test]
fn a_server_whose_binary_was_replaced_keeps_its_names() {
    for flags in ["", NO_ID] {
        let Some(known) = programs(flags) else { return };
        attach(&known, "cp first app; ./app wait", "$pid", "rm app; cp second app");
        assert_eq!(faults(&known), "first 40", "{flags}");
    }
}

#[test]
fn a_container_has_its_own_file_at_a_path_also_once_it_is_gone() {
    for flags in ["", NO_ID] {
        let Some(known) = programs(flags).filter(has_namespaces) else { return };
        let inside = format!("mount --bind first app; ./app; {UNTIL_SEEN}");
        known.run(&format!(
            "cp second app; pmuscope record {EACH_FAULT} unshare -mpf sh -c '{inside}'"
        ));
        assert_eq!(faults(&known), "first 40", "{flags}");
    }
}

#[test]
fn a_container_has_its_own_perf_map_under_its_own_pid() {
    let Some(known) = programs("").filter(has_namespaces) else { return };
    // The folder of the test is under `/tmp` too, so the program is run through its descriptor.
    let inside = "exec 4<first; mount -t tmpfs none /tmp; exec /proc/self/fd/4 wait generate";
    let server = format!("unshare -mpf sh -c '{inside}'");
    attach(&known, &server, "$(cat /proc/$!/task/$!/children)", "[ $pid = 1 ]");
    assert_eq!(faults(&known), "generated 40");
}

#[test]
fn a_perf_map_of_another_user_or_from_before_its_process_is_not_used() {
    let Some(known) = programs("").filter(|_| needs::root()) else { return };
    let cases = [
        ("true", "generated 40", ""),
        ("chown 65534", "", "belongs to the user 65534"),
        ("touch -d '10 seconds ago'", "", "older than its process"),
    ];
    for (change, names, cause) in cases {
        attach(
            &known,
            "./first wait generate",
            "$pid",
            &format!("echo $pid >pid; {change} /tmp/perf-$pid.map"),
        );
        let (found, report) =
            (faults(&known), known.sh("pmuscope report --stdio; rm /tmp/perf-$(cat pid).map"));
        assert_eq!(found, names);
        assert!(report.stderr.contains(cause), "{report:#?}");
    }
}

#[test]
fn a_scripts_function_keeps_its_short_name_across_an_edit() {
    if !needs::perf_events() || !needs::program("node") {
        return;
    }
    let script = "function slow(n) { let t = 0; while (n--) t += n % 7; return t; } slow(3e7);";
    let folder = crate::run::Folder::with(&[("a.js", script)]);
    let why = "pmuscope why -o /dev/null --save";
    folder.sh(&format!("{why} old node a.js && sed -i '1i;' a.js && {why} new node a.js")).text();
    folder.sh("pmuscope report old -S slow -g none").assert_prints("slow /");
    let diff = folder.sh("pmuscope diff old new --percent-limit 0 --format jsonl");
    let mut changes = diff.rows("change");
    changes.retain(|it| it["name"].as_str().unwrap().starts_with("slow "));
    let [change] = &changes[..] else { panic!("{changes:#?}") };
    assert!(change["before"] != 0 && change["after"] != 0, "{change}");
}

#[test]
fn node_is_named_by_its_jitdump_or_else_told_how_to_be() {
    let Some(known) = programs("").filter(|_| needs::program("node")) else { return };
    let script = "function spin() { for (let turn = 0; turn < 3e8; turn++); } spin()";
    let report = |flag| {
        let record = format!(
            "pmuscope record -q -e cpu-clock:u node {flag} -e '{script}'; rm -f jit-*.dump"
        );
        known.sh(&format!("{record}; pmuscope report --stdio"))
    };
    let named = report("--perf-prof");
    let heaviest = named.text().lines().find(|line| line.contains("% ") && !line.starts_with('#'));
    assert!(heaviest.is_some_and(|line| line.contains("spin")), "{named:#?}");
    report("").assert_says("run node with --perf-prof");
}

#[test]
fn a_stack_of_60_kb_reaches_main_and_the_file_holds_none_of_it() {
    let Some(known) = programs("-DDEEP=60000") else { return };
    let holds_stack = |flags| {
        known.run(&format!("pmuscope record {EACH_FAULT} --call-graph dwarf{flags} ./first"));
        known.sh("grep -ac never-in-a-file perf.data || true").text() != "0\n"
    };
    assert!(!holds_stack(""));
    let folded = known.sh("pmuscope report --format folded");
    assert!(folded.text().contains(";main;deep;first 40\n"), "{folded:#?}");
    assert!(holds_stack(" --no-unwind"));
}

#[test]
fn a_compressed_recording_is_smaller_and_gives_the_same_stacks() {
    let Some(known) = programs("") else { return };
    let record = |flags| {
        let size =
            known.sh(&format!("pmuscope record {EACH_FAULT} {flags} ./first; wc -c <perf.data"));
        assert_eq!(faults(&known), "first 40");
        size.text().trim().parse::<u64>().unwrap()
    };
    assert!(
        record("-z --no-unwind --call-graph dwarf") < record("--no-unwind --call-graph dwarf") / 4
    );
}
