//! `report --format firefox`. `frontends/report/web/tests` gives it to that profiler's own reader.

use serde_json::{Value, json};

use crate::run::sh_with;

/// `perf script` text with a sample of each event, period and function, a millisecond apart.
fn script(samples: &[(&str, u64, &str)]) -> String {
    let lines = |(&(event, period, name), at): (&(&str, u64, &str), u32)| {
        format!("a 7/8 1.{at:03}000: {period} {event}:\n\t1000 {name} (/a)\n\n")
    };
    samples.iter().zip(0..).map(lines).collect()
}

fn exported(script: &str) -> Value {
    let outcome =
        sh_with(&[("in", script)], "pmuscope report in -o a.json.gz && gzip -dc a.json.gz");
    serde_json::from_str(outcome.text()).unwrap()
}

#[test]
fn a_clock_weighs_milliseconds_and_is_the_cpu_time() {
    let profile = exported(&script(&[("cpu-clock", 250_000, "f"), ("cpu-clock", 250_000, "g")]));
    let samples = &profile["threads"][0]["samples"];
    assert_eq!(samples["weightType"], "tracing-ms");
    assert_eq!(samples["weight"], json!([0, 0.25, 0.25]));
    assert_eq!(samples["threadCPUDelta"], json!([0, 250, 250]));
    assert_eq!(profile["meta"]["interval"], 0.25);
}

#[test]
fn other_events_weigh_their_periods_and_only_cycles_tell_of_the_cpu() {
    let samples = [("cycles", 10, "f"), ("cycles", 30, "g"), ("page-faults", 5, "f")];
    let profile = exported(&script(&samples));
    let [cycles, faults] = [0, 1].map(|track| &profile["threads"][track]);
    assert_eq!(cycles["samples"]["weight"], json!([0.5, 1.5]));
    assert_eq!(cycles["samples"]["threadCPUDelta"], json!([1000, 1000]));
    assert_eq!([&faults["name"], &faults["pid"]], ["a (page-faults)", "7"]);
    assert_eq!(faults["samples"]["weight"], json!([1]));
    assert!(faults["samples"].get("threadCPUDelta").is_none());
}

#[test]
fn functions_at_one_address_keep_their_names_whatever_those_hold() {
    let name = r#""weight":[1000]"#;
    let profile = exported(&script(&[("cycles", 1, name), ("cycles", 1, "g")]));
    let thread = &profile["threads"][0];
    let text = |at: &Value| &thread["stringArray"][usize::try_from(at.as_u64().unwrap()).unwrap()];
    let names: Vec<_> = thread["funcTable"]["name"].as_array().unwrap().iter().map(text).collect();
    assert_eq!(names, [name, "g"]);
}

#[test]
fn a_library_has_its_build_id() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/profiles/pmuscope.data");
    let outcome = sh_with(&[], &format!("pmuscope report --format firefox '{file}'"));
    let profile: Value = serde_json::from_str(outcome.text()).unwrap();
    assert_eq!(
        ["path", "codeId", "breakpadId"].map(|field| &profile["libs"][0][field]),
        [
            "/opt/faults",
            "2a1359bd3181a27c7f69ddd56720fe7a6551e534",
            "BD59132A81317CA27F69DDD56720FE7A0"
        ]
    );
    assert_eq!(profile["meta"]["symbolicated"], true);
}

#[test]
fn inputs_without_times_are_refused() {
    let printed = "Event: cpu-cycles (type 0, config 0)\nSamples: 1\nEvent count: 1\n\n\
        Overhead  Symbol\n100.00%   lex\n";
    for (input, cause) in [("main;lex 3\n", "have no times"), (printed, "a printed report")] {
        sh_with(&[("in", input)], "pmuscope report --format firefox in").assert_fails(1, cause);
    }
}
