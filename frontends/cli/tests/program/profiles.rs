//! `report` on the recordings and reports of perf and simpleperf, against those tools' own results.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pmuscope_tests::needs;
use serde_json::Value;

use crate::run::{Folder, Outcome, PROGRAM, command};

type Rows = BTreeSet<Vec<String>>;

/// The files in these folders whose names end so. There is at least one.
fn files(folders: &[&str], ending: &str) -> Vec<PathBuf> {
    let Some(shared) = needs::shared() else { return Vec::new() };
    let entries =
        folders.iter().flat_map(|it| fs::read_dir(shared.join("profiles").join(it)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths.filter(|path| path.to_str().unwrap().ends_with(ending)).collect();
    assert!(!files.is_empty());
    files
}

/// The expected results were made with no symbols from the machine.
fn report(file: &Path, flags: &str) -> Outcome {
    let nothing = Folder::new();
    let mut report = command(PROGRAM);
    report.env("PERF_BUILDID_DIR", nothing.path()).args(["report", "--symfs"]).arg(nothing.path());
    let outcome: Outcome = report.arg(file).args(flags.split_whitespace()).output().unwrap().into();
    outcome.text();
    outcome
}

/// JSON Lines without the event `off-cpu`, which comes last, and which the recorder's own report lacks.
fn as_recorded(outcome: Outcome) -> Outcome {
    let recorded =
        outcome.stdout.split_inclusive('\n').take_while(|it| !it.contains(r#""name":"off-cpu""#));
    Outcome { stdout: recorded.collect(), ..outcome }
}

fn table(path: &Path) -> Vec<Vec<String>> {
    let text = fs::read_to_string(path).unwrap();
    text.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect()
}

fn cell(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// perf makes up the names that a file lacks, and says that the host was counted.
fn expected(path: &Path) -> Rows {
    let without_host = |mut row: Vec<String>| {
        row[0] = row[0].trim_end_matches(":H").into();
        row
    };
    table(path).into_iter().map(without_host).collect()
}

/// The name of each entry's event, and then these fields.
fn entries(outcome: &Outcome, fields: &[&str]) -> Rows {
    let events = outcome.rows("profile");
    let row = |entry: Value| {
        let event = events.iter().find(|it| it["event"] == entry["event"]).unwrap();
        [&event["name"]].into_iter().chain(fields.iter().map(|&it| &entry[it])).map(cell).collect()
    };
    outcome.rows("entry").into_iter().map(row).collect()
}

#[track_caller]
fn assert_same(ours: &Rows, theirs: &Rows, file: &Path) {
    let differences: Vec<_> =
        ours.symmetric_difference(theirs).map(|it| (ours.contains(it), it)).collect();
    assert!(differences.is_empty(), "{}, true where ours: {differences:#?}", file.display());
}

fn assert_totals(file: &Path, recording: &Path) {
    let outcome = as_recorded(report(file, "--format jsonl --no-children --sort comm,dso"));
    let sampled = outcome.rows("profile").into_iter().filter(|event| event["samples"] != 0);
    let events =
        sampled.map(|it| ["name", "samples", "period"].map(|field| cell(&it[field])).into());
    assert_same(&events.collect(), &expected(&recording.with_extension("events.tsv")), file);
    let ours = entries(&outcome, &["comm", "dso", "samples", "self"]);
    assert_same(&ours, &expected(&recording.with_extension("comm-dso.tsv")), file);
}

#[test]
fn every_recording_gives_its_totals_by_command_and_library() {
    for file in files(&["perf-data", "simpleperf-data"], ".data") {
        assert_totals(&file, &file);
        assert!(!report(&file, "").stderr.contains("truncated"), "{}", file.display());
    }
}

#[test]
fn perf_script_gives_the_totals_of_its_recording() {
    let recordings = files(&["perf-data"], "lost-samples.data");
    for (script, recording) in
        files(&["perf-script"], "lost-samples.perf-script").iter().zip(&recordings)
    {
        assert_totals(script, recording);
    }
}

#[test]
fn embedded_symbols_give_simpleperfs_self_and_children() {
    let mut spelled_otherwise = 0;
    for symbols in files(&["simpleperf-data"], ".symbols.tsv") {
        let file = symbols.with_extension("").with_extension("data");
        let flags = "--format jsonl --sort dso,symbol --children --no-show-ip";
        let outcome = as_recorded(report(&file, flags));
        let ours = entries(&outcome, &["dso", "symbol", "samples", "self", "children"]);
        let theirs = expected(&symbols);
        // `cpp_demangle` loses a parameter pack's `&&`, and puts parentheses elsewhere in expressions.
        let bare = |rows: &Rows| {
            let bare = |cell: &String| cell.replace(['&', '(', ')', ' '], "");
            rows.iter().map(|row| row.iter().map(bare).collect()).collect()
        };
        assert_same(&bare(&ours), &bare(&theirs), &file);
        assert_eq!(ours.len(), theirs.len());
        spelled_otherwise += ours.difference(&theirs).count();
    }
    assert!(spelled_otherwise <= 6, "{spelled_otherwise} names are spelled in another way");
}

/// The lines of a `.tree.tsv`, except `[hit in function]`. A row has only its Self and its symbol.
fn tree_lines(outcome: &Outcome) -> Vec<[String; 4]> {
    let percent = |value: &Value| value.as_f64().map_or(String::new(), |it| format!("{it:.2}"));
    let mut lines = Vec::new();
    for row in outcome.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        if row["kind"] == "frame" {
            lines.push([
                "frame".into(),
                cell(&row["depth"]),
                percent(&row["percent"]),
                cell(&row["name"]),
            ]);
        } else if row["kind"] == "entry" {
            let own =
                row["self_percent"].as_f64().map_or(cell(&row["self"]), |it| format!("{it:.2}%"));
            lines.push(["row".into(), cell(&row["event"]), own, cell(&row["symbol"])]);
            let skipped = ["skipped", "", "", ""].map(str::to_owned);
            lines.extend((row["tree_skipped"] == true).then_some(skipped));
        }
    }
    lines
}

#[test]
fn every_simpleperf_text_gives_its_rows_and_trees() {
    let changed =
        [("crlf", "full-caller"), ("indented", "brief-caller"), ("log-lines", "full-caller")];
    for file in files(&["simpleperf-text", "known-stacks"], ".txt") {
        let name = file.file_name().unwrap().to_str().unwrap();
        if name.starts_with("perf.") {
            continue;
        }
        let original =
            changed.iter().fold(name.to_owned(), |name, (from, to)| name.replace(from, to));
        let mut expected = table(&file.with_file_name(original).with_extension("tree.tsv"));
        expected.retain(|line| line[2] != "self");
        let outcome = report(&file, "-g --format jsonl");
        let ours = tree_lines(&outcome);
        assert_eq!(ours.len(), expected.len(), "{name}");
        for (ours, theirs) in ours.iter().zip(&expected) {
            if theirs[2] == "row" {
                let cells: Vec<_> = theirs[5].split("  ").collect();
                let own = cells[usize::from(!name.contains("flat"))];
                assert_eq!(ours[..3], ["row", &theirs[0], own], "{name}");
                assert!(cells[cells.len() - 2..].contains(&ours[3].as_str()), "{name}: {ours:?}");
            } else {
                assert_eq!(ours[..], theirs[2..], "{name}");
            }
        }
        let warnings = usize::from(expected.iter().any(|line| line[2] == "skipped"));
        assert_eq!(outcome.stderr.lines().count(), warnings, "{name}: {}", outcome.stderr);
    }
}

#[test]
fn folded_stacks_give_their_totals() {
    for totals in files(&["folded"], "totals.tsv") {
        for row in table(&totals) {
            let outcome =
                report(&totals.parent().unwrap().join("..").join(&row[0]), "--format jsonl");
            assert_eq!(cell(&outcome.rows("profile")[0]["period"]), row[2], "{}", row[0]);
        }
    }
}

#[test]
fn perf_script_folds_into_the_known_stacks_and_to_the_totals_of_another_tool() {
    for truth in files(&["known-stacks"], ".folded") {
        let folded = report(&truth.with_extension("perf-script"), "--format folded");
        assert_eq!(folded.stdout, fs::read_to_string(truth).unwrap());
    }
    for script in files(&["perf-script"], ".perf-script") {
        let total = |file| report(file, "--format jsonl").rows("profile")[0]["period"].clone();
        let folded =
            Path::new("../folded").join(script.file_name().unwrap()).with_extension("folded");
        let folded = script.parent().unwrap().join(folded);
        assert_eq!(total(&script), total(if folded.exists() { &folded } else { &script }));
    }
}

/// Each entry's percentages, and each path through its tree with the percentage that is shown for it.
fn paths(outcome: &Outcome) -> Rows {
    let (mut rows, mut path) = (Rows::new(), Vec::<(String, String)>::new());
    for row in outcome.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let percent = |field: &str| row[field].as_f64().map(|it| format!("{it:.2}"));
        if row["kind"] == "entry" {
            let shares = ["self_percent", "children_percent"].map(percent);
            path = vec![(
                format!("{} {shares:?}", row["symbol"]),
                shares.into_iter().flatten().last().unwrap(),
            )];
        } else if row["kind"] == "frame" {
            path.truncate(usize::try_from(row["depth"].as_u64().unwrap()).unwrap() + 1);
            path.push((
                cell(&row["name"]),
                percent("percent").unwrap_or(path.last().unwrap().1.clone()),
            ));
        }
        rows.insert(path.iter().map(|(name, percent)| format!("{name} {percent}")).collect());
    }
    rows
}

/// perf's other modes mix two kinds of stack in one tree, divide by less than the parent, or count
/// the longer stacks in with a shorter one.
#[test]
fn trees_are_perfs_wherever_perf_is_consistent() {
    for script in files(&["known-stacks"], ".perf-script") {
        for (children, order) in
            [("children", "callee"), ("no-children", "callee"), ("no-children", "caller")]
        {
            let perfs = |mode| script.with_file_name(format!("perf.{children}.{mode}.{order}.txt"));
            let ours = |mode, format| {
                report(&script, &format!("--{children} -g {mode},0,{order} --format {format}"))
            };
            let theirs = report(&perfs("graph"), "-g --format jsonl");
            assert_same(&paths(&ours("graph", "jsonl")), &paths(&theirs), &perfs("graph"));
            let lines = |text: &str| {
                let lines = text.lines().filter(|it| !it.starts_with('#') && !it.is_empty());
                let mut lines: Vec<_> = lines.map(|it| it.trim_end().to_owned()).collect();
                lines.sort();
                lines
            };
            let theirs = fs::read_to_string(perfs("folded")).unwrap();
            assert_eq!(lines(&ours("folded", "text").stdout), lines(&theirs));
        }
    }
}

#[test]
fn every_perf_text_gives_each_of_its_rows_and_frames() {
    for file in files(&["known-stacks", "perf-report-text"], ".txt") {
        let text = fs::read_to_string(&file).unwrap();
        if !text.starts_with('#') {
            continue;
        }
        let outcome = report(&file, "-g --format jsonl");
        let lines = text.lines().filter(|it| !it.starts_with('#'));
        let (rows, drawn): (Vec<_>, Vec<_>) =
            lines.partition(|it| it.contains(" [.] ") || it.contains(" [k] "));
        let symbols: Vec<_> =
            rows.iter().map(|row| row.trim_end().rsplit(' ').next().unwrap()).collect();
        assert_eq!(outcome.column("entry", "symbol"), symbols, "{}", file.display());
        let words = drawn.iter().flat_map(|line| line.split([' ', '|', '-', ';']));
        let names: Vec<_> =
            words.filter(|it| !it.is_empty() && !it.ends_with('%') && *it != "[...]").collect();
        assert_eq!(outcome.column("frame", "name"), names, "{}", file.display());
    }
}
