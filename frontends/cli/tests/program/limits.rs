//! Each stated limit from just below and just above, with little memory and CPU time to spend.

use std::fmt::Write;

use pmuscope_tests::{machines, needs};
use serde_json::json;

use crate::run::{Outcome, folder_with, sh_with};

/// A gigabyte of data and a minute. Work that grew faster than its input would pass either.
const CAPS: &str = "ulimit -d 1000000; ulimit -t 60; export RAYON_NUM_THREADS=2";

const KIB: usize = 1024;

fn with_input(text: &str, line: &str) -> Outcome {
    sh_with(&[("input", text)], &format!("{CAPS}; pmuscope {line}"))
}

#[track_caller]
fn assert_refused(outcome: &Outcome, limit: &str) {
    let start: String = outcome.stderr.chars().take(2000).collect();
    assert!(
        matches!(outcome.status, 1 | 2) && start.contains(limit),
        "{}: {start}",
        outcome.status
    );
    assert!(outcome.stderr.len() < 2000, "the message repeats the input");
}

#[test]
fn the_length_of_a_formula() {
    let evaluate = |text: &str| with_input(text, r#"expr eval "$(cat input)""#);
    let longest = format!("10{}", "+1".repeat(32 * KIB - 1));
    assert_eq!(evaluate(&longest).text(), "32777\n");
    assert_refused(&evaluate(&format!("{longest}0")), "64 KiB");
}

#[test]
fn the_nesting_of_a_formula() {
    let nested = |depth| {
        let formula = format!("{}7{}", "(".repeat(depth), ")".repeat(depth));
        with_input(&formula, r#"expr eval "$(cat input)""#)
    };
    assert_eq!(nested(128).text(), "7\n");
    assert_refused(&nested(129), "128");
}

#[test]
fn metrics_that_refer_to_each_other() {
    let chain = |length: usize| {
        let metrics = (0..length).map(|at| {
            let formula = if at + 1 < length { format!("m{} + 1", at + 1) } else { "1".into() };
            json!({"MetricName": format!("m{at}"), "MetricExpr": formula})
        });
        let file = json!(metrics.collect::<Vec<_>>()).to_string();
        with_input(&file, "expr eval m0 --model amdzen4 --metrics-file input")
    };
    assert_eq!(chain(64).text(), "64\n");
    assert_refused(&chain(65), "64");
}

#[test]
fn the_number_of_cpus() {
    let plan = |cpus: u32| {
        let mut files = machines::virtual_machine();
        for list in ["online", "present", "possible"] {
            files.set(format!("sys/devices/system/cpu/{list}"), format_args!("0-{}", cpus - 1));
        }
        let line = format!("{CAPS}; pmuscope plan stat -a -e cs --machine machine");
        folder_with(&files).sh(&line)
    };
    plan(8192).assert_prints("0-8191");
    assert_refused(&plan(u32::MAX), "CPUs");
}

#[test]
fn the_length_of_a_line() {
    for (line, command) in [("7,,NAME,9,100.00,,", "stat --import"), ("main;NAME 7", "report")] {
        let read = |bytes: usize| {
            let name = "x".repeat(bytes + "NAME".len() - line.len());
            with_input(&format!("{}\n", line.replace("NAME", &name)), &format!("{command} input"))
        };
        let longest = read(KIB * KIB);
        assert!(longest.status == 0 && longest.stdout.contains("xxx"), "{}", longest.stderr);
        assert_refused(&read(KIB * KIB + 1), "1 MiB");
    }
}

#[test]
fn a_stack_has_no_limit_and_takes_no_machine_stack() {
    for depth in [16 * KIB, 64 * KIB] {
        let stack = (0..depth).fold(String::new(), |mut all, at| {
            write!(all, "f{at};").unwrap();
            all
        });
        for format in ["text", "jsonl -g", "folded", "flamegraph", "html", "pprof"] {
            let report = format!("report input --no-children --format {format} -o out; wc -c <out");
            let outcome = with_input(&format!("{stack}last 1\n"), &report);
            assert!(outcome.text().trim().parse::<usize>().unwrap() > depth, "{outcome:?}");
            assert_eq!(outcome.stderr, "");
        }
    }
}

#[test]
fn a_stream_may_be_larger_than_memory() {
    let stream = "yes \"main;$(printf %04000d 0) 1\" | head -n 50000 | gzip -1";
    let line = format!("{stream} >input; ulimit -d 100000; pmuscope report input --format jsonl");
    assert_eq!(sh_with(&[], &format!("{CAPS}; {line}")).column("profile", "period"), [50_000]);
}

#[test]
fn a_recording_in_a_pipe_may_be_larger_than_memory() {
    if !needs::perf_events() {
        return;
    }
    // All but the header comes 250 times, which is at least 60 MB.
    let record = "pmuscope record -q -e page-faults:u -c 1 --call-graph dwarf,16384 --no-unwind -o - true >one";
    let stream = "{ cat one; tail -c +17 one >more; yes more | head -n 249 | xargs cat; }";
    let report = "pmuscope report --format jsonl --no-children -g none";
    let line = format!("{record}; {report} one; ulimit -d 60000; {stream} | {report}");
    let samples = sh_with(&[], &format!("{CAPS}; {line}")).column("profile", "samples");
    let samples: Vec<_> = samples.iter().map(|it| it.as_u64().unwrap()).collect();
    assert!(samples[0] > 15, "{}", samples[0]);
    assert_eq!(samples[1..].iter().sum::<u64>(), 250 * samples[0]);
}

#[test]
fn many_events_do_not_each_take_room_for_all_functions() {
    let script = (0..20_000).fold(String::new(), |mut all, at| {
        writeln!(all, "a 1 1.5: 1 e:{}:\n\t{at:16x} f{at} (/a)\n", at % 5000).unwrap();
        all
    });
    let line = format!("{CAPS}; ulimit -d 100000; pmuscope report input --format jsonl -S f7");
    assert_eq!(sh_with(&[("input", &script)], &line).column("entry", "event"), [7]);
    assert_refused(&with_input(&script, "report input --format pprof -o out"), "256");
}

#[test]
fn diff_streams_a_pipe_and_refuses_an_endless_line() {
    let stream = "yes \"main;$(printf %04000d 0) 1\" | head -n 50000";
    let diff = "TMPDIR=/nonexistent pmuscope diff input - --format jsonl";
    let run = |source| {
        let line = format!("{CAPS}; ulimit -d 100000; {source} | {diff}");
        sh_with(&[("input", "main;f 1\n")], &line)
    };
    assert!(run(stream).column("change", "after").contains(&json!(50_000.0)));
    assert_refused(&run("cat /dev/zero"), "1 MiB");
}

#[test]
fn the_size_of_a_list_of_names() {
    assert_refused(&with_input("main;f 1\n", "report input -S file:///dev/zero"), "64 MiB");
    let list = "{ seq 100000; echo f; } | iconv -t UTF-16 >list";
    let stacks = "{ seq -f 'g%g 1' 100000; echo 'f 7'; } >input";
    let line =
        format!("{CAPS}; {list}; {stacks}; pmuscope report input -S file://list --format jsonl");
    assert_eq!(sh_with(&[], &line).column("entry", "symbol"), ["f"]);
}

#[test]
fn the_size_of_a_metrics_file() {
    let mut largest = String::from(r#"{"MetricName": "m", "MetricExpr": "7"}"#);
    largest.push_str(&" ".repeat(64 * KIB * KIB - largest.len()));
    assert_eq!(
        with_input(&largest, "expr eval m --model amdzen4 --metrics-file input").text(),
        "7\n"
    );
    assert_refused(&with_input("", "expr check /dev/zero"), "64 MiB");
}

#[test]
fn the_window_of_a_zstd_frame() {
    const LINE: &str = r"5,,cs,1,100.00,,\n";
    // Two frames, of one raw block of 17 bytes each.
    let import = |window: &str| {
        let frame = format!(r"\050\265\057\375\000{window}\211\000\000{LINE}");
        sh_with(&[], &format!("{CAPS}; printf '{frame}{frame}' | pmuscope stat --import - -x,"))
    };
    assert_eq!(import(r"\210").text().matches("5,,cs,").count(), 2);
    assert_refused(&import(r"\211"), "128 MiB");
}
