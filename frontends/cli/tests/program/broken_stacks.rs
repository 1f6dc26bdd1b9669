//! `report` measures the stacks that are broken, and names the remedy for the main cause.

use serde_json::Value;

use crate::known_program::Known;
use crate::run::sh_with;

/// Nearly all of its page faults are under `DEPTH` calls of `ROOM` bytes, half of them in a thread.
const SOURCE: &str = r"
#include <pthread.h>
#include <sys/mman.h>
#ifndef DEPTH
#define DEPTH 2
#endif
#ifndef ROOM
#define ROOM 16
#endif
__attribute__((noinline)) void *down(void *depth) {
    volatile char room[ROOM];
    if ((long)depth < DEPTH) down((char *)depth + 1);
    else for (char *page = mmap(0, 4096000, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *end = page + 4096000;
              page < end; page += 4096) {
        *(volatile char *)page = 1;
    }
    room[0] = 1;
    return 0;
}
int main() {
    pthread_t thread;
    down(0);
    pthread_create(&thread, 0, down, 0);
    pthread_join(thread, 0);
}
";

const SOUND: &str = "-O0 -mno-omit-leaf-frame-pointer";

/// The share and the remedy for a build and a way to record it.
fn measured(build: &str, record: &str, report: &str) -> Option<(f64, Value)> {
    let known = Known::of(SOURCE, build)?;
    known.run(&format!("pmuscope record -q -e page-faults:u -c 11 -m 32M {record} ./known"));
    let row =
        known.sh(&format!("pmuscope report --format jsonl {report}")).rows("profile").remove(0);
    Some((row["broken_stacks"].as_f64().unwrap(), row["remedy"].clone()))
}

#[test]
fn a_sound_program_has_next_to_none_even_if_it_is_stripped() {
    let builds = [SOUND, &format!("{SOUND} -s"), &format!("{SOUND} -s -static")];
    for (build, record) in
        builds.map(|it| (it, "-g")).into_iter().chain([("-O2", "--call-graph dwarf")])
    {
        let Some((share, remedy)) = measured(build, record, "") else { return };
        assert!(share < 0.05 && remedy.is_null(), "{build} {record}: {share} {remedy}");
    }
}

#[test]
fn each_cause_gets_its_own_remedy() {
    let deep = format!("{SOUND} -DDEPTH=300");
    let limit = std::fs::read_to_string("/proc/sys/kernel/perf_event_max_stack");
    let cases = [
        (
            true,
            "-O1 -fomit-frame-pointer",
            "-g",
            "--call-graph dwarf, or build with frame pointers",
        ),
        (true, "-O1 -fomit-frame-pointer -s", "-g", "no frame pointers"),
        (limit.is_ok_and(|it| it.trim() == "127"), &deep, "-g", "perf_event_max_stack"),
        (true, &deep, "--call-graph fp,20", "any limit that was given to record"),
        (true, "-O1 -DROOM=8000", "--call-graph dwarf,4096", "a larger --call-graph dwarf,BYTES"),
        (true, "-O1 -DROOM=8000", "--call-graph dwarf,4096 --no-unwind", "dwarf,BYTES"),
    ];
    for (_, build, record, expected) in cases.into_iter().filter(|it| it.0) {
        // On arm64 the C library's frame pointer is left alone, so the chain only skips callers.
        if build.contains("-fomit") && !cfg!(target_arch = "x86_64") {
            continue;
        }
        let Some((share, remedy)) = measured(build, record, "--no-children") else { return };
        let fits = remedy.as_str().is_some_and(|it| it.contains(expected));
        assert!(share > 0.9 && fits, "{build} {record}: {share} {remedy}");
    }
}

/// `perf script` text of samples, each its thread, its period and its frames from the innermost.
fn script(samples: &[(u32, u32, &str)]) -> String {
    let sample = |(at, &(tid, period, frames)): (usize, &(u32, u32, &str))| {
        let frames: Vec<_> = frames.split(", ").map(|frame| format!("\t{frame}\n")).collect();
        format!("app 1/{tid} 1.{at}: {period} cycles:\n{}\n", frames.concat())
    };
    samples.iter().enumerate().map(sample).collect::<Vec<_>>().concat()
}

/// Of a period of 100, 25 is broken.
fn quarter_broken() -> String {
    script(&[
        (
            1,
            5,
            "10 f (/app), 20 main (/app), 2724a [unknown] (/lib/libc.so.6), 3f3d [unknown] ([unknown])",
        ),
        (1, 20, "30 compare (/app), 40000 [unknown] (/lib/libc.so.6)"),
        (1, 10, "50 [unknown] (/lib/ld-linux-x86-64.so.2)"),
        (2, 20, "10 f (/app), 60 work (/app), 891f5 [unknown] (/lib/libc.so.6)"),
        (2, 5, "ffffffff81000010 read ([kernel.kallsyms]), 891f5 [unknown] (/lib/libc.so.6)"),
        (
            3,
            20,
            "ffffffff81000020 worker ([kernel.kallsyms]), ffffffff81000030 ret_from_fork ([kernel.kallsyms])",
        ),
        (4, 20, "70 main.spin (/go), 80 runtime.goexit.abi0 (/go)"),
    ])
}

#[test]
fn a_text_is_judged_by_its_outermost_frames_and_its_data_is_no_caller() {
    let sh = |flags| sh_with(&[("s", &quarter_broken())], &format!("pmuscope report s {flags}"));
    let row = sh("--format jsonl").rows("profile").remove(0);
    assert_eq!((&row["broken_stacks"], &row["duration"]), (&0.25.into(), &0.6.into()));
    assert!(sh("--format folded").text().contains("app;0x000000000002724a;main;f 5\n"));
}

#[test]
fn every_format_has_the_share_and_the_remedy() {
    let sh = |line: &str| sh_with(&[("s", &quarter_broken())], line);
    let said = "25.0% of the stacks are broken: they end early; build with frame pointers";
    for format in ["text", "html", "svg", "pprof | gzip -dc | tr -cd '[:print:]'"] {
        sh(&format!("pmuscope report s --format {format}")).assert_prints(said);
    }
    sh("pmuscope report s --format folded").assert_says("25.0% of the stacks are broken");
}

#[test]
fn an_input_that_cannot_tell_has_no_share() {
    let printed = "Event: e (type 0, config 0)\n\nOverhead  Symbol\n100.00%   main\n";
    for input in [
        "f;g 1\n",
        "app 1 1.0: 1 cycles:  401000 f (/app)\n",
        "app 1 1.0: 1 cycles:\n\t10 f\n",
        printed,
    ] {
        let outcome = sh_with(&[("s", input)], "pmuscope report s --format jsonl");
        assert_eq!(outcome.column("profile", "broken_stacks"), [Value::Null], "{input}");
    }
}
