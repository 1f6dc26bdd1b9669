//! `stat --save`, and importing what it wrote.

use std::fs;
use std::process::Stdio;

use pmuscope_tests::needs;

use crate::refusals::unprivileged;
use crate::run::{Folder, Outcome, PROGRAM, command, sh_with, wait_until};

const IMPORT: &str = "pmuscope stat --format jsonl --import";

/// Two intervals and a total, of a machine whose CPUs 0 and 1 are each a core.
const FROZEN: &str = include_str!("../../../../tests/data/recording-v1.jsonl");

fn import(recording: &str, flags: &str) -> Outcome {
    sh_with(&[("in", recording)], &format!("{IMPORT} in {flags}"))
}

/// The live results, and the recording.
fn record(flags: &str) -> (Outcome, String) {
    let folder = Folder::new();
    let stat = format!("pmuscope stat --format jsonl -o - --save saved {flags}");
    let live = folder.sh(&stat);
    assert!(!live.rows("count").is_empty(), "{live:#?}");
    (live, folder.read("saved"))
}

#[track_caller]
fn assert_replays(flags: &str) {
    let (live, recording) = record(flags);
    let replay = import(&recording, "");
    assert_eq!((replay.text(), &replay.stderr), (live.stdout.as_str(), &live.stderr), "{flags}");
}

/// The number of the first line that has `word`, and the text before it.
fn before(word: &str) -> (usize, &'static str) {
    let text = &FROZEN[..=FROZEN[..FROZEN.find(word).unwrap()].rfind('\n').unwrap()];
    (text.lines().count() + 1, text)
}

#[test]
fn a_recording_of_a_command_gives_exactly_the_live_results() {
    if !needs::perf_events() {
        return;
    }
    for flags in [
        "true",
        "-r 3 false",
        "-I 10 sleep 0.03",
        "-I 10 --summary -D 15 sleep 0.04",
        "-e cycles,cs:u,faults,duration_time,user_time true",
        r"-M 'CPUs_utilized, x = faults / task\-clock / 3 if #smt_on else min(faults, 0.1)' true",
    ] {
        assert_replays(flags);
    }
}

#[test]
fn a_recording_of_whole_cpus_gives_exactly_the_live_results() {
    if needs::system_wide_events() {
        for flags in ["-a -A true", "-a --per-core -I 10 --interval-count 2", "-C 0 -r 2 true"] {
            assert_replays(flags);
        }
    }
}

#[test]
fn a_recording_keeps_what_an_unprivileged_user_was_denied() {
    let Some(live) = unprivileged("--format jsonl --save - -e faults,cs true 2>&1") else {
        return;
    };
    let is_result = |line: &&str| line.contains(r#""trust":"#);
    let (results, recording): (Vec<_>, Vec<_>) =
        live.text().split_inclusive('\n').partition(is_result);
    let replay = import(&recording.concat(), "");
    assert_eq!(replay.text(), results.concat());
    assert!(replay.text().contains("user side only") && replay.text().contains("paranoid is 2"));
}

#[test]
fn a_recording_can_be_divided_in_another_way() {
    if !needs::system_wide_events() {
        return;
    }
    let (live, recording) = record("-a -e faults true");
    let per_cpu = import(&recording, "-A");
    assert_eq!(per_cpu.column("count", "location")[0], "CPU0");
    let sum: f64 = per_cpu.column("count", "value").iter().map(|it| it.as_f64().unwrap()).sum();
    assert_eq!(sum, live.value("count", "faults"));

    let (_, recording) = record("-e faults true");
    import(&recording, "-A").assert_fails(2, "counted tasks");
}

#[test]
fn new_metrics_are_computed_from_the_recorded_counts() {
    let outcome =
        import(FROZEN, "-M 'cpi = cycles / instructions, n = #num_cpus_online, x = faults'");
    assert_eq!(outcome.value("metric", "n"), 2.0);
    assert_eq!(outcome.value("metric", "cpi"), 0.5);
    assert_eq!(outcome.row("metric", "x")["notes"][0], "faults: not in the file");
}

#[test]
fn flags_that_describe_perfs_output_are_refused() {
    for flag in ["--model skylakex", "--runs 3", "--smt off", "--decimal-mark ,"] {
        assert!(import(FROZEN, flag).failure(2).contains("a recording"), "{flag}");
    }
}

#[test]
fn a_killed_run_opens_up_to_its_last_whole_interval() {
    if !needs::system_wide_events() {
        return;
    }
    let folder = Folder::new();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap_or_default();
    let mut stat = command(PROGRAM);
    stat.args("stat -a -e cs -I 10 --timeout 1min --format jsonl -o live --save saved".split(' '));
    let mut stat = stat.current_dir(folder.path()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| read("live").lines().count() >= 3);
    stat.kill().unwrap();
    stat.wait().unwrap();

    let replay = import(&read("saved"), "");
    assert!(replay.text().starts_with(&read("live")), "{replay:#?}");
    replay.assert_says("stops short");
}

#[test]
fn a_cut_recording_gives_its_whole_intervals_or_an_error() {
    let whole = import(FROZEN, "");
    let rows = whole.text().split_inclusive('\n');
    let first_rows: String = rows.filter(|row| row.contains(r#""time":1,"#)).collect();
    let first_interval = before(r#""kind":"interval""#).1.len();
    let second_interval = FROZEN.rfind(r#"{"kind":"interval""#).unwrap();
    for length in [20, before(r#""kind":"start""#).1.len(), first_interval, first_interval + 30] {
        let outcome = import(&FROZEN[..length], "");
        let line = FROZEN[..length].lines().count();
        outcome.assert_fails(1, &format!("line {line}: expected "));
    }
    for length in [second_interval - 30, second_interval, second_interval + 30] {
        let outcome = import(&FROZEN[..length], "");
        assert_eq!(outcome.text(), first_rows);
        outcome.assert_says("stops short");
    }
}

#[test]
fn the_total_of_intervals_needs_no_line_of_its_own() {
    let last_interval = FROZEN.rfind(r#"{"kind":"interval""#).unwrap();
    let end = last_interval + FROZEN[last_interval..].find('\n').unwrap();
    let ended = format!("{}\n{{\"kind\":\"end\",\"status\":0}}\n", &FROZEN[..end]);
    assert_eq!(import(&ended, "--summary").text(), import(FROZEN, "--summary").text());

    let empty = format!("{}{{\"kind\":\"end\",\"status\":0}}\n", before(r#""kind":"reading""#).1);
    import(&empty, "").assert_fails(1, "expected counts");
}

#[test]
fn damage_is_pointed_at() {
    let damages = [
        (r#""enabled_ns""#, r#""enabled""#),
        (r#""counter":1,"#, r#""counter":2,"#),
        (r#""postfix":"event:"#, r#""postfix":"event:99"#),
        (r#"{"kind":"metric""#, r#"{"kind:"metric""#),
    ];
    for (good, bad) in damages {
        let outcome = import(&FROZEN.replacen(good, bad, 1), "");
        let place = format!("in, line {}: expected ", before(good).0);
        outcome.assert_fails(1, &place);
    }
    let headless = import(FROZEN.split_once('\n').unwrap().1, "");
    headless.assert_fails(1, "line 1: expected the whole first line of a recording");
    let stray = format!("{FROZEN}{}", FROZEN.split_once('\n').unwrap().1);
    import(&stray, "").assert_says("nothing after the end");
}

#[test]
fn recordings_that_follow_each_other_are_played_in_turn() {
    assert_eq!(import(&FROZEN.repeat(2), "").text(), import(FROZEN, "").text().repeat(2));
}

#[test]
fn a_newer_version_is_refused_by_its_number() {
    let outcome = import(&FROZEN.replacen(r#""version":1"#, r#""version":2"#, 1), "");
    outcome.assert_fails(1, "has version 2");
}

#[test]
fn unknown_kinds_and_fields_are_passed_over() {
    let extended = FROZEN.replace("}\n", ",\"later\":[{\"a\":1}]}\n{\"kind\":\"later\",\"b\":2}\n");
    assert_eq!(import(&extended, "").text(), import(FROZEN, "").text());
}

#[test]
fn a_recording_is_found_in_the_log_of_a_console() {
    let log = format!("Welcome\n\n# ./count\n{FROZEN}Power down\n").replace('\n', "\r\n");
    let outcome = import(&log, "");
    assert_eq!(outcome.text(), import(FROZEN, "").text());
    let last = log.lines().count();
    outcome.assert_says(&format!(", {last}, which are not part of the recording"));
}

#[test]
fn saving_to_standard_output_moves_the_commands_output_aside() {
    if !needs::perf_events() {
        return;
    }
    let outcome =
        sh_with(&[], &format!("pmuscope stat -e faults --save - echo hello | {IMPORT} -"));
    assert!(outcome.value("count", "faults") > 0.0);
    assert!(outcome.stderr.starts_with("hello\n") && !outcome.stderr.contains("skipped"));
}

#[test]
fn a_recording_that_cannot_be_written_costs_no_other_file() {
    if !needs::perf_events() {
        return;
    }
    for flags in
        ["--save no/such -o old", "--save . -o old", "--save old -o no/such", "--save old -o ./old"]
    {
        let line = format!("pmuscope stat -e faults {flags} echo ran || cat old");
        assert_eq!(sh_with(&[("old", "kept")], &line).text(), "kept", "{flags}");
    }
}
