//! The readers of the vendors' own files, against Linux's tables for the same CPUs.

use std::collections::BTreeMap;
use std::time::Duration;

use pmuscope_core::{Attr, Catalog, Machine, Model, Planner, Scope, Table, Target};
use pmuscope_tablegen::{Architecture, Descriptions, Source};
use pmuscope_tests::{Files, Sim, counting, needs};

fn read(archive: &str) -> Option<(Architecture, Vec<u8>)> {
    let path = needs::shared()?.join("vendor").join(archive);
    let architecture = Source::open(&path).unwrap().read().unwrap().remove(0);
    let table = architecture.pack(Descriptions::Own).unwrap();
    Some((architecture, table))
}

fn builtin(cpu_id: &str) -> Option<Model<'static>> {
    Table::builtin().find_map(|table| table.model_for(cpu_id))
}

/// The terms of each event, by its PMU and its name.
fn encodings(model: Model<'_>) -> BTreeMap<(&str, &str), Vec<(&str, u64)>> {
    let events = model.units().flat_map(|unit| unit.events().map(move |event| (unit.pmu(), event)));
    events.map(|(pmu, event)| ((pmu, event.name()), event.terms().collect())).collect()
}

/// How many events of a table's model are encoded as Linux has them, and the names of those that it lacks.
fn compare<'t>(table: Table<'t>, cpu_id: &str) -> (usize, Vec<&'t str>) {
    let linux = encodings(builtin(cpu_id).unwrap());
    let (shared, new): (Vec<_>, Vec<_>) = encodings(table.model_for(cpu_id).unwrap())
        .into_iter()
        .partition(|(key, _)| linux.contains_key(key));
    let differing: Vec<_> = shared
        .iter()
        .filter(|(key, terms)| linux[key] != *terms)
        .map(|it| (it, &linux[&it.0]))
        .collect();
    assert!(differing.is_empty(), "{cpu_id}: {differing:x?}");
    (shared.len(), new.into_iter().map(|((_, name), _)| name).collect())
}

#[test]
fn intels_files_give_linuxs_encodings() {
    let Some((architecture, bytes)) = read("intel-perfmon.tar.xz") else { return };
    let table = Table::from_bytes(&bytes).unwrap();
    let found = ["GenuineIntel-6-8F-8", "GenuineIntel-6-97-2", "GenuineIntel-6-BE-0"]
        .map(|id| compare(table, id));
    // Intel's files for Alder Lake are one version newer than those that Linux's were made from.
    assert_eq!(found.map(|(shared, new)| (shared, new.len())), [(698, 0), (563, 4), (244, 4)]);

    let left_out: Vec<_> = architecture.left_out().map(ToString::to_string).collect();
    let names = left_out.iter().filter_map(|reason| reason.split(['(', ')']).nth(1));
    let expected = [
        "UNC_M2M_CMS_CLOCKTICKS",
        "UNC_M2HBM_CMS_CLOCKTICKS",
        "Info_Thread_Slots_Utilization",
        "Info_System_Power",
    ];
    assert!(names.eq(expected), "{left_out:#?}");
}

#[test]
fn arms_files_give_linuxs_encodings() {
    for archive in ["arm-data.tar.xz", "arm-telemetry.tar.xz"] {
        let Some((_, bytes)) = read(archive) else { return };
        let table = Table::from_bytes(&bytes).unwrap();
        for (name, cpu_id) in table.cpu_names() {
            let (shared, _) = compare(table, cpu_id);
            assert!(shared >= 30, "{name}");
        }
    }
}

/// The value of each metric, when each event happens at a rate that follows from its encoding.
fn values(catalog: Catalog<'_>) -> BTreeMap<String, f64> {
    let rate = |attr: &Attr| 1e6 * (1000 + (attr.config() ^ attr.config1()) % 997) as f64;
    let files =
        Files::default().with("/sys/devices/system/cpu/online", catalog.machine().online_cpus());
    let sim = Sim::new(files, 0).accepting_everything().with_rate(move |attr, _| rate(attr));
    let mut planner = Planner::new(catalog, &sim, Scope::AllCpus).unwrap();
    for metric in catalog.metrics() {
        planner.add_metrics(metric.name()).unwrap();
    }
    let plan = planner.finish().unwrap();
    let results = counting::count(&sim, &plan, Target::Cpus, Duration::from_secs(2));
    results
        .metrics()
        .filter_map(|row| Some((row.name().to_lowercase(), row.value().ok()?)))
        .collect()
}

#[test]
fn intels_metrics_give_the_values_of_linuxs() {
    let Some((_, bytes)) = read("intel-perfmon.tar.xz") else { return };
    let machine = Machine::assume("sapphirerapids", Table::builtin()).unwrap();
    let linux = values(Catalog::new(&machine));
    let intel = values(Catalog::with_table(&machine, Table::from_bytes(&bytes).unwrap()));
    let shared: Vec<_> =
        linux.iter().filter_map(|(name, value)| Some((name, value, intel.get(name)?))).collect();
    let differing =
        shared.iter().filter(|(_, a, b)| (*a - *b).abs() > 1e-4 * a.abs()).map(|it| it.0);
    // Intel has changed these formulas since.
    assert_eq!(
        differing.collect::<Vec<_>>(),
        ["tma_info_frontend_dsb_coverage", "tma_lock_latency", "tma_split_loads"]
    );
    assert_eq!(shared.len(), 281);
}
