//! The shapes of `stat`'s output, and where it goes.

use pmuscope_tests::needs;
use serde_json::Value;

use crate::run::{Folder, sh};

const ODD_NAME: &str = r#"-e "software/config=2,name='a,b'/u""#;

#[test]
fn csv_has_perfs_columns_and_quotes_a_name_that_holds_the_separator() {
    if !needs::perf_events() {
        return;
    }
    let outcome = sh(&format!("pmuscope stat -x, -o - {ODD_NAME} -e cs:u -- true"));
    let mut reader = csv::ReaderBuilder::new();
    let records = reader.has_headers(false).from_reader(outcome.text().as_bytes()).into_records();
    let records: Vec<_> = records.map(Result::unwrap).collect();
    assert_eq!((records[0].len(), &records[0][2], &records[0][4]), (7, "a,b", "100.00"));
    assert!(records[0][0].parse::<u64>().unwrap() > 0);
    assert!(records[1][0].starts_with("<not "), "{outcome:#?}");
    outcome.assert_says("only happens in the kernel");
}

#[test]
fn json_has_perfs_keys() {
    if !needs::perf_events() {
        return;
    }
    let outcome = sh(&format!("pmuscope stat -j -o - {ODD_NAME} -- true"));
    let row: Value = serde_json::from_str(outcome.text().lines().next().unwrap()).unwrap();
    assert_eq!((&row["event"], &row["pcnt-running"]), (&"a,b".into(), &100.0.into()));
    assert!(row["counter-value"].as_str().unwrap().parse::<f64>().unwrap() > 0.0);
    assert!(row["event-runtime"].as_u64().unwrap() > 0);
}

#[test]
fn the_table_gives_a_reason_in_place_of_a_count() {
    if !needs::perf_events() {
        return;
    }
    let outcome = sh("pmuscope stat -e page-faults:u,cs:u -- true");
    // A run's figures vary, and its layout does not.
    let figure = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    let lines = outcome.failure(0).lines().map(|line| {
        let words = line.split_whitespace().map(|word| if figure(word) { "N" } else { word });
        words.collect::<Vec<_>>().join(" ")
    });
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_commands_name_cannot_drive_the_terminal() {
    if !needs::perf_events() {
        return;
    }
    let outcome = sh("pmuscope stat -e task-clock -- true \"$(printf '\\033[2J')\"");
    outcome.assert_fails(0, r"true \u{1b}[2J");
}

#[test]
fn a_file_is_replaced_or_added_to_but_not_by_a_run_that_cannot_start() {
    if !needs::perf_events() {
        return;
    }
    let folder = Folder::new();
    let lines_after = |flags: &str| {
        folder.sh(&format!("pmuscope stat -x, -o out {flags} -- true"));
        folder.read("out").lines().count()
    };
    assert_eq!(lines_after("-e page-faults:u"), 1);
    assert_eq!(lines_after("-e page-faults:u --append"), 2);
    assert_eq!(lines_after("-e no-such-event"), 2);
    assert_eq!(lines_after("-e page-faults:u"), 1);
}

#[test]
fn a_full_disk_is_an_error() {
    sh("pmuscope list sw -o /dev/full").assert_fails(1, "cannot write to /dev/full: No space left");
}
