//! `stat --import` on perf's output: where it comes from, how it is added up and where it goes.

use pmuscope_tests::{machines, needs};
use serde_json::{Value, json};

use crate::run::{Folder, Outcome, folder_with, sh, sh_with};

const IMPORT: &str = "pmuscope stat --format jsonl --import";
const TOTAL: &str = "100,,cycles,9,100.00,,\n250,,instructions,9,100.00,,\n";
const INTERVALS: &str = "\
1.000000000,100,,cycles,9,100.00,,
1.000000000,300,,instructions,9,100.00,,
3.000000000,300,,cycles,9,100.00,,
3.000000000,300,,instructions,9,100.00,,
";

/// Some 2,000 page faults, so that the count has a grouping character.
pub(crate) const FAULTS: &str = "dd if=/dev/zero of=/dev/null bs=8M count=1 status=none";

fn import(file: &str, flags: &str) -> Outcome {
    sh_with(&[("in", file)], &format!("{IMPORT} in {flags}"))
}

fn located(outcome: &Outcome) -> String {
    let describe = |row: &Value| format!("{}={}", row["location"].as_str().unwrap(), row["value"]);
    outcome.rows("count").iter().map(describe).collect::<Vec<_>>().join(" ")
}

#[test]
fn standard_input_is_read_with_or_without_compression() {
    let expected = import(TOTAL, "");
    assert_eq!(expected.value("metric", "insn_per_cycle"), 2.5);
    for filter in ["cat", "gzip", "xz", "zstd"] {
        if needs::program(filter) {
            let line = format!("{filter} <in | tee packed | {IMPORT} - && {IMPORT} packed");
            assert_eq!(sh_with(&[("in", TOTAL)], &line).text(), expected.text().repeat(2));
        }
    }
}

#[test]
fn summary_adds_a_total_whose_metrics_are_of_the_sums() {
    assert_eq!(import(INTERVALS, "").column("metric", "value"), [3.0, 1.0]);
    let outcome = import(INTERVALS, "--summary");
    assert_eq!(outcome.column("metric", "value"), [3.0, 1.0, 1.5]);
    assert_eq!(outcome.column("metric", "time"), [json!(1), json!(3), json!(null)]);
    let rates = import(INTERVALS, "--summary -M 'rate = instructions / duration_time'");
    assert_eq!(rates.column("metric", "value"), [300.0, 150.0, 200.0]);
}

#[test]
fn perfs_own_summary_is_not_added_again() {
    let file = format!(
        "{INTERVALS}summary,400,,cycles,9,100.00,,\nsummary,600,,instructions,9,100.00,,\n"
    );
    for flags in ["", "--summary"] {
        assert_eq!(import(&file, flags).column("metric", "value"), [3.0, 1.0, 1.5]);
    }
}

#[test]
fn the_summary_has_every_thread_that_came_and_went() {
    let row = |time: u32, tid: u32| format!("{time}.000000000,w-{tid},1,,cycles,9,100.00,,\n");
    let file: Vec<_> = (1..=60).flat_map(|time| [row(time, 100), row(time, time)]).collect();
    let mut totals = import(&file.concat(), "--summary").rows("count");
    totals.retain(|row| row["time"].is_null());
    let values: Vec<_> = totals.iter().map(|row| row["value"].as_u64().unwrap()).collect();
    let expected = ([vec![1; 60], vec![60]].concat(), &json!("TID100"));
    assert_eq!((values, &totals[60]["location"]), expected);
}

#[test]
fn appended_runs_each_have_their_metrics_and_are_repeats_to_diff() {
    let file = format!("{TOTAL}{}", TOTAL.replace(",9,", ",8,").replace("250", "350"));
    assert_eq!(import(&file, "").column("metric", "value"), [2.5, 3.5]);
    let outcome = sh_with(&[("in", &file)], "pmuscope diff in in --format jsonl");
    assert_eq!(outcome.row("change", "instructions")["before"], 300.0);
}

#[test]
fn a_run_without_events_gives_its_times() {
    let file = " Performance counter stats for 'make':\n\n  4.250000000 seconds time elapsed\n";
    assert_eq!(import(file, "").value("timer", "duration_time"), 4.25e9);
}

#[test]
fn simpleperfs_multiplexed_counts_are_suspect() {
    let trust = |comment: &str, warning: &str| {
        let file = format!(
            "Performance counter statistics:\n  2,000,000  cpu-cycles  # {comment}\n  \
             1.000000(ms)  task-clock  #\nTotal test time: 1.0 seconds.\n{warning}"
        );
        import(&file, "").column("count", "trust")
    };
    let warning =
        "simpleperf W It seems the number of hardware events are more than the number of\n";
    assert_eq!(trust("2.000000 GHz", ""), ["exact", "exact"]);
    for (comment, warning) in [("2.000000 GHz", warning), ("4.000000 GHz", ""), ("  (50%)", "")] {
        assert_eq!(trust(comment, warning), ["suspect", "exact"], "{comment}");
    }
}

#[test]
fn a_recording_may_be_in_utf_16_or_in_a_log() {
    if !needs::perf_events() {
        return;
    }
    let folder = Folder::new();
    let line = format!("pmuscope stat -e faults:u -o out --save raw true && {IMPORT} raw");
    let clean = folder.sh(&line);
    let text = folder.read("raw");
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let logged = text.lines().flat_map(|line| format!("[   12.345678] {line}\r\n").into_bytes());
    for saved in [wide, logged.collect::<Vec<_>>()] {
        folder.write("raw", saved);
        assert_eq!(folder.sh(&format!("{IMPORT} raw")).text(), clean.text());
    }
}

#[test]
fn a_recording_tells_a_killed_command_from_one_that_timed_out() {
    if !needs::perf_events() {
        return;
    }
    let status_of_gate = |run: &str, filter: &str| {
        let save = "pmuscope stat -e task-clock -o out --save";
        let gate = "pmuscope diff a - --fail-above task-clock=1e9";
        sh_with(&[], &format!("{save} a true; {save} b {run}; {filter} <b | {gate}")).status
    };
    let killed = "sh -c 'kill -TERM $$'";
    assert_eq!(status_of_gate(killed, "cat"), 1);
    assert_eq!(status_of_gate("--timeout 50 sleep 60", "cat"), 0);
    assert_eq!(status_of_gate(killed, r#"sed 's/,"failed":true//'"#), 0);
}

#[test]
fn wide_output_numbers_the_columns_that_have_one_name() {
    let file = "1,,a,9,100.00,,\n2,,time,9,100.00,,\n3,,a,9,100.00,,\n4,,a,web,9,100.00,,\n";
    let outcome = sh_with(&[("in", file)], "pmuscope stat --import in --format wide");
    assert_eq!(outcome.text(), "time,location,a,time #2,a #2,a in web\n,all,1,2,3,4\n");
}

#[test]
fn cpus_are_added_up_as_their_machine_has_them() {
    let folder = folder_with(&machines::intel_server());
    let rows = (0..8).map(|cpu| format!("CPU{cpu},{},,cycles,9,100.00,,\n", 1 << cpu));
    folder.write("in", rows.collect::<Vec<_>>().concat());
    let import = |flags| folder.sh(&format!("{IMPORT} in {flags}"));
    assert_eq!(located(&import("--global")), "all=255");
    assert_eq!(located(&import("--machine machine --per-socket")), "S0=51 S1=204");
    let expected = "S0-C0=17 S0-C1=34 S1-C0=68 S1-C1=136";
    assert_eq!(located(&import("--machine machine --per-core")), expected);
    for flags in ["--per-core", "--per-socket --model skylakex"] {
        import(flags).assert_fails(1, "give its machine with --machine");
    }
    let line = format!("echo CPU8,1,,cycles,9,100.00,, | {IMPORT} - --machine machine --per-core");
    folder.sh(&line).assert_fails(1, "a CPU that the machine");
}

#[test]
fn sums_can_be_added_up_further_but_not_divided() {
    let cores = "S0-D0-C0,2,1,,cycles,9,100.00,,\nS0-D0-C1,2,2,,cycles,9,100.00,,\n\
                 S1-D0-C0,2,4,,cycles,9,100.00,,\n";
    assert_eq!(located(&import(cores, "--per-socket")), "S0=3 S1=4");
    let sockets = "S0,4,1,,cycles,9,100.00,,\n";
    for (file, flag) in [(cores, "-A"), (sockets, "--per-core"), (TOTAL, "--per-socket")] {
        assert!(import(file, flag).failure(1).contains("cannot be divided"), "{flag}");
    }
}

#[test]
fn a_bad_file_gets_its_line_and_what_was_expected() {
    let cut = import(&TOTAL[..TOTAL.len() - 12], "");
    assert!(cut.failure(1).starts_with("pmuscope: in, line 2: expected "), "{cut:#?}");
    let prose = import("Exit status:\n 0  if OK,\n", "");
    assert!(prose.failure(1).starts_with("pmuscope: in, line 1: it has no counts"), "{prose:#?}");
    sh(&format!("{IMPORT} no-such-file")).assert_fails(1, "cannot read no-such-file");
}

#[test]
fn an_ambiguous_number_names_the_flag_that_settles_it() {
    let file = "  1.234 msec task-clock\n";
    import(file, "").assert_fails(1, "--decimal-mark");
    assert_eq!(import(file, "--decimal-mark .").value("count", "task-clock"), 1.234);
    assert_eq!(import(file, "--decimal-mark ,").value("count", "task-clock"), 1234.0);
}

#[test]
fn flags_that_only_counting_has_are_refused() {
    for flag in ["-e cycles", "-a", "-I 10", "--interval-count 2", "--save out", "-r 2", "true"] {
        assert_ne!(import(TOTAL, flag).failure(2), "", "{flag}");
    }
}

#[test]
fn output_never_overwrites_its_input() {
    let lines = [
        "pmuscope stat --import in -o in",
        "pmuscope stat --import in -o ./in --append",
        "ln -s in link; pmuscope stat --import in -o link",
        "ln in link; pmuscope stat --import link -o in",
        "pmuscope stat --import - -o in <in",
        "pmuscope stat --import in >>in",
        "pmuscope stat --metrics-file in --save in true",
        "cp in other; pmuscope diff other in -o in",
        "cp in other; pmuscope diff - other -o in <in",
    ];
    for line in lines {
        let outcome =
            sh_with(&[("in", TOTAL)], &format!("{line}; status=$?; cat in; exit $status"));
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, TOTAL), "{line}");
        assert!(outcome.stderr.contains("is also an input"), "{line}");
    }
}

#[test]
fn a_file_without_counts_leaves_the_output_as_it_was() {
    let outcome =
        sh_with(&[("in", "hello\n"), ("out", "kept")], &format!("{IMPORT} in -o out || cat out"));
    assert_eq!(outcome.text(), "kept");
}

#[test]
fn our_own_output_for_scripts_imports_again() {
    if !needs::system_wide_events() {
        return;
    }
    let counts = |outcome: &Outcome| {
        let keys = ["name", "location", "unit", "trust"].map(|it| outcome.column("count", it));
        (keys, outcome.column("count", "value").iter().map(|it| it.as_f64().unwrap()).collect())
    };
    for form in ["-x,", "-x ';'", "-j"] {
        for mode in ["", "-r 2", "-I 10 --summary", "-a -A", "-a --per-core -I 10"] {
            let folder = Folder::new();
            let events = "-e cpu-clock,software/config=2,config1=0/,cs";
            let line = format!("pmuscope stat {form} {mode} {events} -o out --save raw sleep 0.02");
            folder.sh(&line).text();
            let [(keys, values), (true_keys, true_values)]: [(_, Vec<f64>); 2] =
                ["out", "raw"].map(|it| counts(&folder.sh(&format!("{IMPORT} {it}"))));
            assert!(values.len() >= 3 && keys == true_keys, "{line}: {keys:?}");
            // A mean is printed as a whole number.
            assert!(values.iter().zip(&true_values).all(|(a, b)| (a - b).abs() <= 0.5), "{line}");
        }
    }
}

/// `LOCPATH` finds the locale in the folder, so the machine need not have it.
fn perf_imports_under(locale: &str, decimal_mark: char) {
    if needs::perf().is_none() || !needs::perf_events() {
        return;
    }
    let folder = Folder::new();
    let build = format!("[ {locale} = C ] || localedef -i {locale} -f UTF-8 ./{locale}");
    if !needs::require(folder.sh(&build).status == 0, "localedef and locale sources") {
        return;
    }
    for form in ["", "-x';'", "-x,", "-j"] {
        for mode in ["", "-r 2"] {
            let perf = format!("perf stat {form} {mode} -e faults,task-clock -o out {FAULTS}");
            let line = format!("export LOCPATH=$PWD LC_ALL={locale}; {perf} && {IMPORT} out");
            let outcome = folder.sh(&line);
            let file = folder.read("out");
            assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""), "{file}");

            let [faults, clock] = [0, 1].map(|row| outcome.rows("count")[row]["value"].to_string());
            let before = |word| {
                let line = file.lines().find(|line| line.contains(word)).unwrap();
                let is_kept = |c: &char| c.is_ascii_digit() || *c == decimal_mark;
                let kept: String =
                    line.split_once(word).unwrap().0.chars().filter(is_kept).collect();
                kept.trim_end_matches(decimal_mark).replace(decimal_mark, ".")
            };
            assert!(before("msec").contains('.'), "perf did not take the locale: {file}");
            for (found, printed) in [(faults, before("faults")), (clock, before("msec"))] {
                let expected = printed.parse::<f64>().unwrap();
                assert_eq!(found.parse::<f64>().unwrap(), expected, "{file}");
            }
        }
    }
}

#[test]
fn the_installed_perf_imports_in_the_c_locale() {
    perf_imports_under("C", '.');
}

#[test]
fn the_installed_perf_imports_in_german() {
    perf_imports_under("de_DE", ',');
}

#[test]
fn the_installed_perf_imports_in_french() {
    perf_imports_under("fr_FR", ',');
}
