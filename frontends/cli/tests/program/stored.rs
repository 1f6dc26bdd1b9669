//! What users stored with a release opens, and gives what that release gave.

use std::fs;

use serde_json::Value;

use crate::run::sh_with;

const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/release-0.1.0");

/// Rows may have gained fields since, and notes may be worded anew.
#[track_caller]
fn assert_same_rows(name: &str, arguments: &str) {
    let line = format!("cp -r '{RELEASE}'/* .; XDG_DATA_HOME=$PWD/data pmuscope {arguments}");
    let outcome = sh_with(&[], &format!("{line} --format jsonl"));
    let rows = |text: &str| -> Vec<Value> {
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let mut expected = rows(&fs::read_to_string(format!("{RELEASE}/{name}.expected")).unwrap());
    // The release showed the word of data that ends a chain as a caller, which has no samples.
    expected.retain(|row| row["dso"] != "[unknown]" || row["samples"] != 0);
    let printed = rows(outcome.text());
    assert_eq!(printed.len(), expected.len(), "{outcome:#?}");
    for (printed, expected) in printed.iter().zip(&expected) {
        for (key, value) in expected.as_object().unwrap() {
            if key == "notes" {
                assert_eq!(printed[key].as_array().map(Vec::len), value.as_array().map(Vec::len));
            } else {
                assert_eq!(&printed[key], value, "{key} of {printed}");
            }
        }
    }
}

#[test]
fn a_recording() {
    assert_same_rows("counts", "stat --import counts.jsonl");
}

#[test]
fn imported_tables() {
    assert_same_rows("data", "list --model future warp");
}

#[test]
fn a_saved_machine() {
    assert_same_rows("machine", "plan stat --machine machine -a -e cs,msr/tsc/");
}

#[test]
fn a_profile() {
    assert_same_rows("perf", "report -g none -s comm,dso perf.data");
}
