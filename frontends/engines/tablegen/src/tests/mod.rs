//! Tests of the compiler, on small sources. Those that make no sense are here.

mod arm;
mod entries;
mod models;
mod perfmon;

use crate::model::Metric;
use crate::{Architecture, Descriptions, Error, Source};

const MAPFILE: (&str, &str) = ("x86/mapfile.csv", "GenuineIntel-6-F0,v1,futurelake,core\n");
const EVENTS: &str = "x86/futurelake/virtual-memory.json";

/// The one architecture of a source.
fn try_read(files: &[(&str, &str)]) -> Result<Architecture, Error> {
    Ok(Source::from_files(files.iter().copied()).read()?.remove(0))
}

fn read(files: &[(&str, &str)]) -> Architecture {
    try_read(files).unwrap()
}

/// An x86 source with one model, whose one file has these entries.
fn read_entries(json: &str) -> Architecture {
    read(&[MAPFILE, (EVENTS, json)])
}

fn pack(architecture: &Architecture) -> Vec<u8> {
    architecture.pack(Descriptions::Own).unwrap()
}

fn refusal(files: &[(&str, &str)]) -> String {
    try_read(files).unwrap_err().to_string()
}

#[test]
fn bad_field_is_named_with_its_entry_and_file() {
    for (field, value) in [
        ("EventCode", r#""0xZZ""#),
        ("UMask", r#""0x10000000000000000""#),
        ("UMask", "[1]"),
        ("Counter", r#""0,32""#),
        ("Filter", r#""loose""#),
        ("MSRIndex", r#""0x12z""#),
        ("ScaleUnit", r#""MiB""#),
        ("RetirementLatencyMean", r#""NaN""#),
        ("Compat", r#""(""#),
        ("ArchStdEvent", r#""UNHEARD_OF""#),
    ] {
        let json = format!(r#"[{{"EventName": "A"}}, {{"EventName": "B", "{field}": {value}}}]"#);
        let message = refusal(&[MAPFILE, (EVENTS, &json)]);
        let place = format!("{EVENTS}, entry 2 (B), field {field}: ");
        assert!(message.starts_with(&place), "{message}");
    }
}

#[test]
fn incomplete_entries_are_refused() {
    for (json, ending) in [
        (r#"[{"MetricName": "m"}]"#, "entry 1 (m), field MetricExpr: missing"),
        (r#"[{"EventNam": "A"}]"#, "field EventName: missing, and there is no MetricName either"),
    ] {
        assert!(refusal(&[MAPFILE, (EVENTS, json)]).ends_with(ending), "{json}");
    }
}

#[test]
fn bad_json_is_located() {
    for json in ["[\n{,}]", "[\n1]", "[\n"] {
        let message = refusal(&[MAPFILE, (EVENTS, json)]);
        assert!(message.starts_with(EVENTS) && message.contains("line 2"), "{message}");
    }
}

#[test]
fn bad_mapfile_line_is_located() {
    for (line, problem) in [
        ("too,few", "expected a CPU"),
        ("A,v1,elsewhere,core", "x86/elsewhere has no JSON files"),
        ("A[,v1,futurelake,core", "unclosed character class"),
        ("A{4000000000},v1,futurelake,core", "more than 64 states"),
        ("[a&&b]{4000000000},v1,futurelake,core", "class is empty"),
        (r"A\b,v1,futurelake,core", "only the anchors"),
    ] {
        let message = refusal(&[(MAPFILE.0, &format!("# Comment\n{line}")), (EVENTS, "[]")]);
        assert!(message.starts_with("x86/mapfile.csv, line 2"), "{message}");
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn table_that_the_reader_would_refuse_is_not_written() {
    let mut architecture = read_entries("[]");
    architecture.models[0]
        .units
        .get_or_add("cpu_core", None)
        .add_metric(Metric::new(&"m".repeat(256), "1"));
    assert!(architecture.pack(Descriptions::Own).unwrap_err().to_string().contains("too long"));
}

#[test]
fn two_folders_may_not_give_one_model_name() {
    let mapfile = (MAPFILE.0, "A,v1,one/twin,core\nB,v1,other/twin,core");
    let message =
        refusal(&[mapfile, ("x86/one/twin/a.json", "[]"), ("x86/other/twin/a.json", "[]")]);
    assert_eq!(message, "x86/mapfile.csv, line 2: x86/one/twin has the name twin already");
}
