//! `tables`, and what an import changes for the other commands.

use serde_json::json;

use crate::run::{Folder, Outcome, sh};

/// A home with a `pmu-events` folder that knows one CPU of the future.
fn home() -> Folder {
    let entries = json!([
        {"EventName": "WARP_STALL", "EventCode": "0x1234", "BriefDescription": "Waits to warp"},
        {"MetricName": "warp_share", "MetricExpr": "WARP_STALL / cycles"},
    ]);
    Folder::with(&[
        ("pmu-events/arch/arm64/mapfile.csv", "0x00000000410fdff0,v1,arm/future,core\n"),
        ("pmu-events/arch/arm64/arm/future/warp.json", &entries.to_string()),
    ])
}

fn run(home: &Folder, line: &str) -> Outcome {
    home.sh(&format!("unset XDG_DATA_HOME; export HOME=$PWD; {line}"))
}

fn plan(home: &Folder) -> Outcome {
    run(home, "pmuscope plan stat --model future -e warp_stall --format jsonl")
}

#[test]
fn the_built_in_tables_name_their_source() {
    let outcome = sh("pmuscope tables --format jsonl");
    let expected = ["x86", "arm64", "riscv", "powerpc", "s390"];
    assert_eq!(outcome.column("table", "architecture"), expected);
    let sources = outcome.column("table", "source");
    assert_eq!(sources[0], "Linux 7.2.13, intel/perfmon 6dadedf3");
    assert_eq!(sources[2..], ["Linux 7.2.13"; 3]);
    sh("pmuscope tables").assert_prints("Linux 7.2.13");
    let models = sh("pmuscope tables --models --format jsonl");
    assert_eq!(models.row("model", "skylakex")["cpu_id"], "GenuineIntel-6-55-4");
}

#[test]
fn an_import_adds_a_cpu_until_it_is_forgotten() {
    let home = home();
    plan(&home).failure(2);
    let imported =
        run(&home, "pmuscope tables import pmu-events --format jsonl && rm -r pmu-events");
    assert_eq!(imported.column("table", "origin"), ["imported"]);

    assert_eq!(plan(&home).row("counter", "warp_stall")["config"], "0x1234");
    let listed = run(&home, "pmuscope list --model future warp --format jsonl");
    assert_eq!(listed.row("event", "warp_stall")["description"], "Waits to warp");
    assert_eq!(listed.column("definition", "name"), ["warp_share"]);
    run(&home, "pmuscope list --model neoverse-n2 stall_slot").text();

    run(&home, "pmuscope tables forget ARM64").text();
    plan(&home).failure(2);
}

#[test]
fn intels_own_files_are_imported_and_what_cannot_be_encoded_is_named() {
    let events = json!({"Events": [
        {"EventName": "BR_INST_RETIRED.FAR_BRANCH", "EventCode": "0xc4", "UMaskExt": "0x01",
         "BriefDescription": "Far away"},
        {"EventName": "ODD", "EventCode": "0xc4", "UMaskExt2": "0x01"},
    ]});
    let home = Folder::with(&[
        ("perfmon/mapfile.csv", "GenuineIntel-18-F,V1,/NEW/events/newlake_core.json,core,,,\n"),
        ("perfmon/NEW/events/newlake_core.json", &events.to_string()),
    ]);
    run(&home, "pmuscope tables import perfmon").assert_says("entry 2 (ODD), field UMaskExt2");
    let name = "br_inst_retired.far_branch";
    let plan = run(&home, &format!("pmuscope plan stat --model newlake -e {name} --format jsonl"));
    assert_eq!(plan.row("counter", name)["config"], "0x100000000c4");
    let listed = run(&home, "pmuscope list --model newlake 'far away' --format jsonl");
    assert_eq!(listed.row("event", name)["vendor_description"], "Far away");
    assert!(listed.row("event", name)["description"].is_string());
}

#[test]
fn the_packed_form_is_only_a_cache() {
    let home = home();
    run(&home, "pmuscope tables import pmu-events && rm -r pmu-events").text();
    home.write(".local/share/pmuscope/tables/v1/cache/events-arm64.table", "another release's");
    let plan = plan(&home);
    let expected = (vec![json!("0x1234")], String::new());
    assert_eq!((plan.column("counter", "config"), plan.stderr), expected);
}

#[test]
fn a_failed_import_names_the_entry_and_changes_nothing() {
    let home = home();
    run(&home, "pmuscope tables import pmu-events").text();
    let bad = r#"[{"EventName": "X", "EventCode": "z"}]"#;
    home.write("pmu-events/arch/arm64/arm/future/bad.json", bad);
    let outcome = run(&home, "pmuscope tables import pmu-events");
    outcome.assert_fails(1, "bad.json, entry 1 (X), field EventCode");
    plan(&home).text();
}

#[test]
fn a_damaged_import_is_reported_once_and_stops_nothing() {
    let home = home();
    home.write(".local/share/pmuscope/tables/v1/events/arm64.json", "{");
    let outcome = run(&home, "pmuscope list --model neoverse-n2 stall_slot");
    outcome.assert_prints("stall_slot");
    assert_eq!(outcome.stderr.matches("going on without what was imported").count(), 1);
}

#[test]
fn descriptions_come_from_perf_list_through_a_pipe() {
    let home = home();
    let list = json!([{"EventName": "l1d.replacement", "Unit": "cpu", "BriefDescription": "Lines \u{1b}in"}]);
    home.write("list.json", list.to_string());
    run(&home, "cat list.json | pmuscope tables import -").text();
    run(&home, "pmuscope list --model skylakex l1d.replacement").assert_prints(r"Lines \u{1b}in");
}
