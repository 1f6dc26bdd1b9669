//! Arm's own formats, on small sources.

use pmuscope_core::Table;
use serde_json::{Value, json};

use super::entries::{core, terms};
use super::{pack, read, refusal};
use crate::Source;

fn data(cpu: &str, cpuid: &str, events: &Value) -> String {
    json!({"cpu": cpu, "cpuid": cpuid, "architecture": "armv7-a", "counters": 3, "events": events})
        .to_string()
}

#[test]
fn every_event_with_a_code_gets_a_name() {
    let events = json!([
        {"code": 17, "name": "CPU_CYCLES"},
        {"code": 0x44, "name": "L1D_CACHE_REFILL_INNER"},
        {"code": 0xfe, "description": "Something"},
        {"code": 0xff, "description": "Reserved"},
        {"name": "A_SIGNAL"},
    ]);
    let read = read(&[("arm-data/a.json", &data("Cortex-A8", "0x41c08", &events))]);
    let found = core(&read).events.values().map(|event| format!("{} {}", event.name, terms(event)));
    assert!(found.eq([
        "cpu_cycles event=0x11",
        "imp_0xfe event=0xfe",
        "l2d_cache_refill event=0x44"
    ]));
    assert_eq!(read.cpu_names, [("cortex-a8".into(), "0x00000000410fc080".into())]);
    let layout = &read.rules[0].layouts[0];
    assert_eq!((layout.name, layout.general_counters), ("armv7_cortex_a8", 3));
}

#[test]
fn a_bad_field_is_located() {
    let file = data("New", "0x41dff", &json!([{"code": 1}, {"code": 0x10000}]));
    assert_eq!(
        refusal(&[("arm-data/a.json", &file)]),
        "arm-data/a.json, field /events/1/code: `65536` is too large"
    );
}

fn specification(revision: [u8; 2], width: u8) -> String {
    let metric = |formula: &str| json!({"formula": formula, "units": "percent of cycles"});
    let step = |name, next: &[&str]| json!({"name": name, "next_items": next, "sample_events": []});
    json!({
        "product_configuration": {
            "product_name": "New 1", "implementer": "0x41", "part_num": "0xdff", "num_slots": width,
            "major_revision": revision[0].to_string(), "minor_revision": revision[1].to_string(),
        },
        "events": {"LOCK": {"code": "0x0100"}, "TRACED": {"code": "0x0101", "accesses": ["ETE"]}},
        "metrics": {
            "backend_bound": metric(&format!("STALL_SLOT_BACKEND / ({width} * CPU_CYCLES) * 100")),
            "locks": {"formula": "LOCK / STALL_BACKEND * 100", "units": "percent", "sample_events": ["LOCK"]},
            "of_locks": metric("A / (LOCK - IDLE) * 100"),
            "of_back_end": metric("B / STALL_BACKEND * 100"),
            "of_unknown": metric("C / D * 100"),
        },
        "groups": {"metrics": {"Group": {"metrics": ["of_unknown"]}}},
        "methodologies": {"topdown_methodology": {"decision_tree": {"metrics": [
            step("backend_bound", &["locks"]),
            step("locks", &["of_locks", "of_back_end", "of_unknown", "backend_bound", "Group", "Absent"]),
        ]}}},
    })
    .to_string()
}

#[test]
fn the_method_gives_a_tree_and_what_to_count_below_it() {
    let read = read(&[("arm-telemetry/a.json", &specification([0, 0], 4))]);
    let tree = &core(&read).tree;
    let places = tree.iter().map(|node| (node.name.as_str(), node.level, node.base_level));
    assert!(places.eq([
        ("backend_bound", 1, 0),
        ("locks", 2, 1),
        ("of_locks", 3, 2),
        ("of_back_end", 3, 1)
    ]));
    assert_eq!(tree[1].count_next, ["of_unknown", "backend_bound", "Group"]);
    assert_eq!(tree[1].sample_with, ["lock"]);
    assert!(!core(&read).has_event("traced"));
}

#[test]
fn a_specification_holds_from_its_revision_on() {
    let files = [([0, 2], 4), ([1, 0], 5), ([1, 1], 5)]
        .map(|(revision, width)| specification(revision, width));
    let paths = ["arm-telemetry/a.json", "arm-telemetry/b.json", "arm-telemetry/c.json"];
    let bytes =
        pack(&read(&paths.into_iter().zip(files.iter().map(String::as_str)).collect::<Vec<_>>()));
    let table = Table::from_bytes(&bytes).unwrap();
    let models = ["0x410fdff0", "0x410fdff3", "0x411fdff0", "0x412fdff0"]
        .map(|id| table.model_for(id).unwrap().name());
    assert_eq!(models, ["new-1-r0p2", "new-1-r0p2", "new-1", "new-1"]);
}

#[test]
fn linux_alone_keeps_what_the_earlier_table_had_from_arm() {
    let linux = [
        ("arm64/mapfile.csv", "0x410fd030,v1,arm/cortex-a53,core"),
        ("arm64/arm/cortex-a53/cache.json", r#"[{"EventName": "LOCK", "EventCode": "0x100"}]"#),
    ];
    let specification = specification([0, 0], 4);
    let whole = pack(&read(&[linux[0], linux[1], ("arm-telemetry/a.json", &specification)]));
    let kept =
        Source::from_files(linux).read_keeping(&[Table::from_bytes(&whole).unwrap()]).unwrap();
    assert_eq!(pack(&kept[0]), whole);
}
