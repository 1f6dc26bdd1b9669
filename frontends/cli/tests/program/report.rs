//! `report`: its inputs, flags and formats.

use std::collections::BTreeMap;

use pmuscope_tests::{Terminal, needs};
use serde_json::json;

use crate::run::{Folder, Outcome, PROGRAM, sh_with, single_spaced};

const SCRIPT: &str = "\
cc 7/7 [000] 1.1: 60 cycles:u:\n\t10 lex (/lib/x.so)\n\t20 parse(int, char) (/bin/cc)\n\t30 main (/bin/cc)\n
cc 7/8 [001] 1.2: 39 cycles:u:\n\t10 lex (/lib/x.so)\n\t34 main (/bin/cc)\n
ld 9/9 [002] 1.3: 1 cycles:u:\n\t40 main (/bin/ld)\n
ld 9/9 [002] 1.4: 5 faults:\n\t40 main (/bin/ld)\n";

const PRINTED: &str = "Event: e (type 0, config 0)\n\nOverhead  Symbol\n100.00%   main\n";

/// `s` is a profile.
fn sh(line: &str) -> Outcome {
    sh_with(&[("s", SCRIPT), ("printed", PRINTED)], line)
}

/// The lines of the first event's text, with single spaces.
fn shown(flags: &str) -> Vec<String> {
    let outcome = sh(&format!("pmuscope report s -q -e 0 {flags}"));
    let lines = outcome.text().lines().map(single_spaced);
    lines.filter(|line| !matches!(line.as_str(), "" | "|")).collect()
}

#[test]
fn the_profile_may_be_named_or_not_piped_or_compressed() {
    let expected = sh("pmuscope report s");
    insta::assert_snapshot!(expected.text());
    for line in [
        "pmuscope report --stdio -i s",
        "pmuscope report -g s",
        "pmuscope report < s",
        "touch perf.data; cat s | pmuscope report",
        "gzip < s | pmuscope report -i -",
        "mv s perf.data; pmuscope report",
        "mv s perf.data; true | pmuscope report",
        "pmuscope report s -o out && cat out",
    ] {
        assert_eq!(sh(line).text(), expected.text(), "{line}");
    }
}

#[test]
fn a_compressed_file_that_is_cut_short_gives_what_it_holds() {
    let outcome = sh("gzip < s | head -c -6 | pmuscope report");
    assert_eq!(outcome.text(), sh("pmuscope report s").text());
    outcome.assert_says("truncated");
}

#[test]
fn flags_choose_the_columns_and_the_entries() {
    let flat = |flags: &str| shown(&format!("--no-children -g none {flags}"));
    assert_eq!(flat("-n --show-total-period -s pid,comm"), ["99.00% 2 99 7 cc", "1.00% 1 1 9 ld"]);
    assert_eq!(flat("--sort overhead,tid --percent-limit 39"), ["60.00% 7", "39.00% 8"]);
    assert_eq!(flat("-s comm -C 2-3"), ["100.00% ld"]);
    for filter in ["--comms ld", "--pids 9,10", "--tid 9", "-d ld", "-S main"] {
        assert_eq!(flat(&format!("-s comm {filter}")), ["1.00% ld"], "{filter}");
    }
    assert_eq!(flat("-s comm -c ld --percentage relative"), ["100.00% ld"]);
    let expected = ["99.00% 99.00% [.] lex", "60.00% 0.00% [.] parse(int, char)"];
    assert_eq!(shown("-g none -s sym --symbols 'parse(int, char);lex'"), expected);
    assert_eq!(shown("-g none -s dso --max-stack 1"), ["99.00% 99.00% x.so", "1.00% 1.00% ld"]);
}

#[test]
fn flags_choose_how_trees_are_drawn() {
    let tree = |flags: &str| shown(&format!("-s sym -S lex {flags}"))[1..].join(" ");
    assert_eq!(tree(""), "---lex");
    assert_eq!(tree("--no-children"), "---lex |--60.00%--parse(int, char) | main --39.00%--main");
    assert_eq!(tree("-g callee,fractal,50"), "---lex --60.61%--parse(int, char) main");
    assert_eq!(tree("-g callee --percent-limit 50"), "---lex --60.00%--parse(int, char) main");
    let expected = "60 main;parse(int, char);lex 39 main;lex";
    assert_eq!(tree("--no-children -G -g folded,period"), expected);
    assert_eq!(tree("-g flat,callee,count"), "1 lex parse(int, char) main 1 lex main");

    let frames = |flags| {
        sh_with(
            &[("f", "a 999\na;b 1\n")],
            &format!("pmuscope report f -S a --format jsonl {flags}"),
        )
    };
    let counts = ["", "-g", "-g --full-callgraph"].map(|flags| frames(flags).rows("frame").len());
    assert_eq!(counts, [0, 1, 2]);
}

#[test]
fn json_lines_have_each_event_entry_and_frame() {
    let outcome = sh("pmuscope report s --format jsonl -g fractal -s tid,symbol -S parse");
    assert_eq!(outcome.column("profile", "period"), [100, 5]);
    let entry = json!({
        "kind": "entry", "event": 0, "tid": 7, "symbol": "parse(int, char)", "samples": 0,
        "self": 0, "children": 60, "self_percent": 0, "children_percent": 60
    });
    assert_eq!(outcome.rows("entry"), [entry]);
    let lex = json!({"kind": "frame", "name": "lex", "depth": 1, "percent": 100, "period": 60});
    assert_eq!(outcome.rows("frame")[1], lex);
}

#[test]
fn folded_stacks_are_of_one_event() {
    let outcome = sh("pmuscope report s --format folded");
    assert_eq!(outcome.text(), "cc;main;lex 39\ncc;main;parse(int, char);lex 60\nld;main 1\n");
    outcome.assert_says("only cycles:u is folded");
    assert_eq!(sh("pmuscope report s --format folded -e faults").text(), "ld;main 5\n");
}

#[test]
fn go_tool_pprof_opens_the_export() {
    if !needs::program("go") {
        return;
    }
    for (file, flags, expected) in [
        (
            "p",
            "",
            "99 99.00% 99.00% 99 99.00% lex|1 1.00% 100% 100 100% main|0 0% 100% 60 60.00% parse(int, char)",
        ),
        ("p.pb.gz", "-sample_index=faults_samples -tagfocus=comm=ld", "1 100% 100% 1 100% main"),
    ] {
        let top = format!("HOME=$PWD go tool pprof -top {flags} {file}");
        let outcome = sh(&format!("pmuscope report s --format pprof -o {file} && {top}"));
        let rows = outcome.text().lines().skip_while(|line| !line.contains("flat%")).skip(1);
        let rows: Vec<_> = rows.map(single_spaced).collect();
        assert_eq!((rows.join("|").as_str(), outcome.stderr.as_str()), (expected, ""));
    }
}

/// A program of this name that tells its arguments, and then runs `body`.
fn via(name: &str, body: &str, flags: &str) -> Outcome {
    let program = format!("#!/bin/sh\nprintf '<%s>' \"$@\" >&2\n{body}\n");
    sh_with(
        &[(name, &program), ("printed", PRINTED)],
        &format!("chmod +x {name}; pmuscope report --via ./{name} {flags}"),
    )
}

#[test]
fn another_tool_gets_its_arguments_as_they_are() {
    for (name, flag) in [("simpleperf", "--full-callgraph"), ("perf_6.1", "--stdio")] {
        let outcome = via(name, "cat printed", "--format jsonl -- -g '$(x); y'");
        assert_eq!(outcome.stderr, format!("<report><{flag}><-g><$(x); y>"));
        assert_eq!(outcome.column("entry", "symbol"), ["main"]);
    }
    let help = via("simpleperf", "echo ' --its-flag'", "--help");
    assert!(help.text().contains("--percent-limit") && help.text().contains("--its-flag"));
    via("perf", "cat printed; exit 3", "").assert_fails(1, "failed (exit status: 3)");
    via("perf", "true", "").assert_fails(1, "it is empty");
    via("other", "true", "").assert_fails(2, "needs perf or simpleperf");
}

#[test]
fn each_form_of_perfs_recording_agrees_with_its_texts() {
    if needs::perf().is_none() || !needs::perf_events() {
        return;
    }
    let report = "pmuscope report --format jsonl --no-children -s comm,dso";
    let forms = [
        ("-o p", "> /dev/null", "cat p", "-i p"),
        ("-z -o -", "> p", "cat p", "-i - < p"),
        ("--threads -o p", "> /dev/null", "perf script -G -i p", "-i p"),
    ];
    for (flags, redirection, piped, input) in forms {
        let outcome = sh(&format!(
            "perf record -q -N -g -e page-faults:u -c 1 {flags} sh -c 'ls; date' {redirection} && \
             {report} p && {piped} | {report} && \
             {report} --via perf -- --no-children -s comm,dso -n --show-total-period {input}"
        ));
        outcome.text();
        let mut rows = BTreeMap::<_, u32>::new();
        for row in outcome.rows("entry").iter().filter(|row| row["samples"] != 0) {
            *rows
                .entry(["comm", "dso", "samples", "self"].map(|it| row[it].to_string()))
                .or_default() += 1;
        }
        assert!(rows.len() > 4 && rows.values().all(|&readings| readings == 3), "{rows:#?}");
    }
}

#[test]
fn there_is_never_an_empty_report_and_each_refusal_says_why() {
    let cases = [
        ("pmuscope report", 1),
        ("pmuscope report .", 1),
        ("true | pmuscope report", 1),
        ("echo hello | pmuscope report", 1),
        ("printf 'PERFILE2\\20\\0\\0\\0\\0\\0\\0\\0\\1\\0\\0\\0\\0\\0\\3\\0' | pmuscope report", 1),
        ("pmuscope report s -c nobody", 1),
        ("pmuscope report s -e cache", 1),
        ("pmuscope report s --symfs nowhere", 1),
        ("pmuscope report printed --format folded", 1),
        ("pmuscope report printed --sort dso", 1),
        ("pmuscope report --via ./no-perf", 1),
        ("pmuscope report s -o s", 2),
        ("pmuscope report s --sort srcline", 1),
        ("pmuscope report s --sort mem", 2),
        ("pmuscope report s -S prase", 1),
        ("pmuscope report s -g graph,address", 2),
        ("pmuscope report s -g graph,200", 2),
        ("pmuscope report s --hierarchy", 2),
        ("pmuscope report s --csv", 2),
    ];
    let messages = cases.map(|(line, status)| format!("$ {line}\n{}", sh(line).failure(status)));
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn a_terminal_that_gives_no_keys_gets_text() {
    let folder = Folder::new();
    let Some(terminal) = Terminal::open(folder.path()) else { return };
    folder.write("stacks", "main;parse 3\nmain;eval 1\n");
    terminal.start(&format!("setsid -w '{PROGRAM}' report stacks < /dev/null"));
    assert_eq!(terminal.wait_for("--25.00%--eval").restored(), 0);
}

#[test]
fn sort_keys_may_add_to_the_usual_ones_and_a_weight_may_only_lead_them() {
    let script = [("input", "a 7/8 [001] 1.5: 3 cycles:  401000 f (/a)\n")];
    let report =
        |keys| sh_with(&script, &format!("pmuscope report input --format jsonl -s {keys}"));
    assert_eq!(report("+cpu").text(), report("overhead,comm,dso,symbol,cpu").text());
    report("symbol,overhead").assert_fails(2, "the heaviest is first");
}

#[test]
fn a_function_goes_by_a_short_name_unless_another_has_that_in_full() {
    let stacks =
        "a::b::lex<u8>(int) 1\na::b::lex<u8>::{{closure}} 2\nc::run 3\nrun 4\na::relex 5\n";
    let sh = |name: &str| {
        sh_with(&[("f", stacks)], &format!("pmuscope report f --format jsonl -S '{name}'"))
    };
    for name in ["lex", "b::lex", "a::b::lex", "lex<u8>", "lex<u8>(int)"] {
        assert_eq!(sh(name).column("entry", "self"), [1], "{name}");
    }
    assert_eq!(sh("run,relex").column("entry", "self"), [5, 4]);
    sh("rleex").assert_fails(1, "did you mean relex?");
    sh("c::rnu").assert_fails(1, "did you mean c::run?");
}

#[test]
fn a_time_has_its_unit_where_people_read_it() {
    let clock = "a 1 1.0: 35000000 cpu-clock:u:\n\t10 f (/a)\n\na 1 3.5: 1165000000 cpu-clock:u:\n\t20 g (/a)\n";
    let sh = |line: &str| {
        sh_with(&[("s", clock), ("counted", "a 1 1.0: cpu-clock:  401000 f (/a)\n")], line)
    };
    let text = sh("pmuscope report s --show-total-period");
    for part in
        ["# duration: 2.50 s\n", "(approx.): 1200000000\n# CPU time: 1.20 s\n", " 35 ms  a "]
    {
        text.assert_prints(part);
    }
    sh("pmuscope report s --format svg").assert_prints("f (35 ms, 2.92%)");
    sh("pmuscope diff s s").assert_prints("1.20 s  1.20 s");
    sh("pmuscope report s --format folded").assert_prints("a;f 35000000\n");
    assert_eq!(sh("pmuscope report s --format jsonl").column("profile", "period"), [1_200_000_000]);
    assert!(!sh("pmuscope report counted").text().contains("CPU time"));
}

#[test]
fn a_long_name_keeps_its_function_where_it_is_cut_and_is_whole_in_a_pipe() {
    let name = format!("app::Table<{}>::insert(int, char)", "std::string, ".repeat(30));
    let folder = Folder::with(&[("f", &format!("main;{name} 3\n")), ("g", "main 3\n")]);
    folder.sh("pmuscope report f").assert_prints(&name);
    folder.sh("pmuscope report f --format svg").assert_prints("::insert(…)</text>");
    folder.sh("pmuscope diff f g").assert_prints(">::insert(…)\n");
    let Some(terminal) = Terminal::open(folder.path()) else { return };
    let is_cut =
        |line: &str| line.contains("100.00%  app::Table<") && line.ends_with(">::insert(…)");
    for flags in ["--stdio", "--tui"] {
        terminal.enter(&format!("clear; '{PROGRAM}' report f {flags}"));
        let has_keys = |screen: &str| screen.contains("ready$") == (flags == "--stdio");
        terminal.wait_until(|it| (has_keys(it) && it.lines().any(is_cut)).then_some(()));
    }
}
