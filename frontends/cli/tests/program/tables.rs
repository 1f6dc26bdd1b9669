//! `tables`, and what an import changes for the other commands.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::run::{Outcome, sh, sh_in};

/// A home with a `pmu-events` folder that knows one CPU of the future.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(TempDir::new().unwrap());
        home.write("pmu-events/arch/arm64/mapfile.csv", "0x00000000410fdff0,v1,arm/future,core\n");
        let entries = json!([
            {"EventName": "WARP_STALL", "EventCode": "0x1234", "BriefDescription": "Waits to warp"},
            {"MetricName": "warp_share", "MetricExpr": "WARP_STALL / cycles"},
        ]);
        home.write("pmu-events/arch/arm64/arm/future/warp.json", &entries.to_string());
        home
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn run(&self, line: &str) -> Outcome {
        sh_in(self.0.path(), &format!("unset XDG_DATA_HOME; export HOME=$PWD; {line}"))
    }

    fn plan(&self) -> Outcome {
        self.run("pmuscope plan stat --model future -e warp_stall --format jsonl")
    }
}

#[test]
fn the_built_in_tables_name_their_source() {
    let outcome = sh("pmuscope tables --format jsonl");
    assert_eq!(
        outcome.column("table", "architecture"),
        ["x86", "arm64", "riscv", "powerpc", "s390"]
    );
    assert_eq!(outcome.column("table", "source"), ["Linux 7.2.13"; 5]);
    assert!(sh("pmuscope tables").text().contains("Linux 7.2.13"));
    let models = sh("pmuscope tables --models --format jsonl");
    assert_eq!(models.row("model", "skylakex")["cpu_id"], "GenuineIntel-6-55-4");
}

#[test]
fn an_import_adds_a_cpu_until_it_is_forgotten() {
    let home = Home::new();
    home.plan().failure(2);
    let imported = home.run("pmuscope tables import pmu-events --format jsonl && rm -r pmu-events");
    assert_eq!(imported.column("table", "origin"), ["imported"]);

    assert_eq!(home.plan().row("counter", "warp_stall")["config"], "0x1234");
    let listed = home.run("pmuscope list --model future warp --format jsonl");
    assert_eq!(listed.row("event", "warp_stall")["description"], "Waits to warp");
    assert_eq!(listed.column("definition", "name"), ["warp_share"]);
    home.run("pmuscope list --model neoverse-n2 stall_slot").text();

    home.run("pmuscope tables forget ARM64").text();
    home.plan().failure(2);
}

#[test]
fn the_packed_form_is_only_a_cache() {
    let home = Home::new();
    home.run("pmuscope tables import pmu-events && rm -r pmu-events").text();
    home.write(".local/share/pmuscope/tables/v1/cache/events-arm64.table", "another release's");
    let plan = home.plan();
    assert_eq!(
        (plan.column("counter", "config"), plan.stderr),
        (vec![json!("0x1234")], String::new())
    );
}

#[test]
fn a_failed_import_names_the_entry_and_changes_nothing() {
    let home = Home::new();
    home.run("pmuscope tables import pmu-events").text();
    home.write(
        "pmu-events/arch/arm64/arm/future/bad.json",
        r#"[{"EventName": "X", "EventCode": "z"}]"#,
    );
    let outcome = home.run("pmuscope tables import pmu-events");
    assert!(outcome.failure(1).contains("bad.json, entry 1 (X), field EventCode"));
    home.plan().text();
}

#[test]
fn a_damaged_import_is_reported_once_and_stops_nothing() {
    let home = Home::new();
    home.write(".local/share/pmuscope/tables/v1/events/arm64.json", "{");
    let outcome = home.run("pmuscope list --model neoverse-n2 stall_slot");
    assert!(outcome.text().contains("stall_slot"));
    assert_eq!(outcome.stderr.matches("going on without what was imported").count(), 1);
}

#[test]
fn descriptions_come_from_perf_list_through_a_pipe() {
    let home = Home::new();
    let list = json!([{"EventName": "l1d.replacement", "Unit": "cpu", "BriefDescription": "Lines \u{1b}in"}]);
    home.write("list.json", &list.to_string());
    home.run("cat list.json | pmuscope tables import -").text();
    let outcome = home.run("pmuscope list --model skylakex l1d.replacement");
    assert!(outcome.text().contains(r"Lines \u{1b}in"), "{outcome:?}");
}
