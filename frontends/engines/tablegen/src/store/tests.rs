use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use pmuscope_core::{Catalog, Machine, MetricInfo, Table};
use pmuscope_tests::{Sim, machines};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::{Origin, Store, architecture_of};

const CACHE: &str = "store/tables/v1/cache/events-x86.table";
const SOURCE: &str = "store/tables/v1/events/x86.json";
const EVENTS: &str = r#"[
    {"EventName": "NEW.EVENT", "EventCode": "0x12", "BriefDescription": "On the new event"},
    {"EventName": "L1D.REPLACEMENT", "EventCode": "0x51", "BriefDescription": "On replacements"},
    {"EventName": "INST_RETIRED.ANY", "BriefDescription": "On instructions"}
]"#;

/// A folder with `arch`, which has one x86 model, and room for `store`.
struct Home(TempDir);

impl Home {
    fn with_model(mapfile: &str) -> Self {
        let home = Self(TempDir::new().unwrap());
        home.write("arch/x86/mapfile.csv", mapfile);
        home.write("arch/x86/futurelake/cache.json", EVENTS);
        home
    }

    /// With a CPU imported that no built-in table knows.
    fn imported() -> Self {
        let home = Self::with_model("GenuineIntel-6-F0,v1,futurelake,core");
        home.store().import(&home.path("arch")).unwrap();
        home
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn store(&self) -> Store {
        Store::new(self.path("store"))
    }

    fn stored_files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = WalkDir::new(self.path("store")).into_iter().flatten().map(DirEntry::into_path);
        paths.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect()
    }
}

/// What was imported about an event: nothing if it is unknown, and `-` if there are no words.
fn listed(store: &Store, cpu: &str, event: &str) -> Option<String> {
    let machine = Machine::assume(cpu, store.tables().unwrap()).ok()?;
    let event = store.catalog(&machine).unwrap().events().find(|it| it.name() == event)?;
    let imported = store.glossary(&machine).unwrap().imported;
    Some(event.description().or(imported.of_event(event)).unwrap_or("-").to_owned())
}

fn knows_new_event(store: &Store) -> bool {
    listed(store, "futurelake", "new.event").is_some_and(|text| text == "On the new event")
}

#[test]
fn empty_store_gives_the_built_in_tables_and_writes_nothing() {
    let home = Home::with_model("");
    let mut store = home.store();
    assert_eq!(listed(&store, "skylake", "l1d.replacement").unwrap(), "-");
    assert!(store.summaries().iter().all(|it| it.as_ref().unwrap().origin == Origin::BuiltIn));
    assert_eq!(store.forget(None), Ok(false));
    assert!(!home.path("store").exists());
    assert!(Store::new(home.path("arch/x86/mapfile.csv")).tables().is_ok(), "a file for a home");
}

#[test]
fn imported_cpu_is_known_with_our_descriptions_first() {
    let home = Home::imported();
    let store = home.store();
    assert!(knows_new_event(&store));
    let machine = Machine::assume("futurelake", store.tables().unwrap()).unwrap();
    let (catalog, glossary) = (store.catalog(&machine).unwrap(), store.glossary(&machine).unwrap());
    let said = |name| glossary.of_event(catalog.events().find(|it| it.name() == name).unwrap());
    let (known, new) = (said("inst_retired.any"), said("new.event"));
    assert!(known.text().unwrap().starts_with("Instructions"));
    assert_eq!(known.vendors(), Some("On instructions"));
    assert_eq!((new.text(), new.vendors()), (Some("On the new event"), None));

    let summary = store.summaries().pop().unwrap().unwrap();
    assert_eq!((summary.origin, summary.architecture.as_deref()), (Origin::Imported, Some("x86")));
    assert_eq!((summary.models, summary.events), (1, 3));
    assert!(summary.source.starts_with("pmu-events "));
}

#[test]
fn imported_table_comes_first_and_the_built_in_one_covers_the_rest() {
    let home = Home::with_model("GenuineIntel-6-4E,v1,futurelake,core");
    let mut store = home.store();
    assert_eq!(listed(&store, "GenuineIntel-6-4E-3", "new.event"), None);
    store.import(&home.path("arch/x86")).unwrap();
    assert!(listed(&store, "GenuineIntel-6-4E-3", "new.event").is_some());
    assert!(listed(&store, "icelake", "l2_rqsts.miss").is_some());
}

/// The encoding of an event on each PMU that has it.
fn encodings(store: &Store, machine: &Machine<'_>, name: &str) -> Vec<String> {
    let events = store.catalog(machine).unwrap().events().filter(|it| it.name() == name);
    events.map(|it| format!("{} {}", it.pmu(), it.encoding().unwrap())).collect()
}

#[test]
fn an_import_wins_name_by_name_and_the_cpu_keeps_the_rest() {
    let home = Home::with_model("GenuineIntel-6-97,v1,futurelake,core");
    let mut store = home.store();
    store.import(&home.path("arch")).unwrap();
    let machine = Machine::assume("alderlake", store.tables().unwrap()).unwrap();
    assert_eq!(
        encodings(&store, &machine, "l1d.replacement"),
        ["cpu_core event=0x51", "cpu_atom event=0x51"]
    );
    assert_eq!(encodings(&store, &machine, "l2_rqsts.miss"), ["cpu_core event=0x24,umask=0x3f"]);
    let nodes = |catalog: Catalog<'_>| {
        catalog.machine().pmus().map(|pmu| catalog.topdown_nodes(pmu).count()).collect::<Vec<_>>()
    };
    assert_eq!(nodes(store.catalog(&machine).unwrap()), nodes(Catalog::new(&machine)));
}

#[test]
fn an_imported_tree_is_not_mixed_with_the_built_in_one() {
    let home = Home::with_model("GenuineIntel-6-4E,v1,futurelake,core");
    let metrics =
        r#"[{"MetricName": "tma_retiring", "MetricExpr": "1", "MetricGroup": "TopdownL1"}]"#;
    home.write("arch/x86/futurelake/metrics.json", metrics);
    let mut store = home.store();
    store.import(&home.path("arch")).unwrap();
    let machine = Machine::assume("futurelake", store.tables().unwrap()).unwrap();
    let names: Vec<_> = store.catalog(&machine).unwrap().metrics().map(MetricInfo::name).collect();
    assert!(names.iter().filter(|name| name.starts_with("tma_")).eq(&["tma_retiring"]));
    assert!(names.contains(&"smi_num"));
}

#[test]
fn each_type_of_core_has_the_table_that_knows_it() {
    let home = Home::with_model("");
    let file = r#"{"cpu": "New", "cpuid": "0x41dff", "architecture": "armv9-a",
                   "events": [{"name": "WARP", "code": 291}]}"#;
    home.write("new.json", file);
    let mut store = home.store();
    store.import(&home.path("new.json")).unwrap();

    let mut files = machines::arm_big_little("6.12.0");
    files.set_midr(2..4, "0x00000000410fdff0");
    let machine = Machine::discover(&Sim::new(files, 0)).unwrap();
    assert_eq!(encodings(&store, &machine, "warp"), ["armv8_cortex_a76 event=0x123"]);
    assert_eq!(encodings(&store, &machine, "stall_backend_ld"), ["armv8_cortex_a55 event=0xe7"]);
}

#[test]
fn catalog_reads_no_other_architecture() {
    let home = Home::imported();
    home.write("store/tables/v1/events/arm64.json", "damaged");
    let store = home.store();
    let machine = Machine::assume("skylake", Table::builtin()).unwrap();
    assert!(store.catalog(&machine).is_ok() && store.tables().is_err());
}

#[test]
fn good_cache_is_used_as_it_is() {
    let home = Home::imported();
    let modified = || fs::metadata(home.path(CACHE)).unwrap().modified().unwrap();
    let before = modified();
    assert!(knows_new_event(&home.store()));
    assert_eq!(modified(), before);
}

#[test]
fn bad_cache_is_rebuilt() {
    let home = Home::imported();
    let good = fs::read(home.path(CACHE)).unwrap();
    let flipped = |at: usize| [&good[..at], &[good[at] ^ 2], &good[at + 1..]].concat();
    let (other_version, bit_rot) = (flipped(8), flipped(good.len() / 2));
    for bad in [&[][..], &good[..100], &other_version, &bit_rot] {
        home.write(CACHE, bad);
        assert!(knows_new_event(&home.store()));
        assert_eq!(fs::read(home.path(CACHE)).unwrap(), good);
    }
    fs::remove_dir_all(home.path("store/tables/v1/cache")).unwrap();
    assert!(knows_new_event(&home.store()) && home.path(CACHE).exists());
}

#[test]
fn cache_that_cannot_be_written_is_done_without() {
    let home = Home::imported();
    fs::remove_dir_all(home.path("store/tables/v1/cache")).unwrap();
    home.write("store/tables/v1/cache", "in the way");
    assert!(knows_new_event(&home.store()));
}

/// Users' disks hold this layout, so this test must never need a change.
#[test]
fn first_layout_opens_whatever_the_cache_holds() {
    let home = Home::imported();
    let bundle = r#"{"source": "Linux 9.9", "files": {
        "x86/mapfile.csv": "GenuineIntel-6-F1,v1,nextlake,core",
        "x86/nextlake/a.json": "[{\"EventName\": \"A\", \"BriefDescription\": \"On A\"}]"}}"#;
    home.write(SOURCE, bundle);
    let store = home.store();
    assert_eq!(listed(&store, "nextlake", "a").unwrap(), "On A");
    assert_eq!(store.tables().unwrap()[0].source(), "Linux 9.9");
}

#[test]
fn damaged_source_is_named_and_can_be_forgotten() {
    let home = Home::imported();
    for damaged in ["", "[]", "{}", r#"{"source": "", "files": {}}"#] {
        home.write(SOURCE, damaged);
        let error = home.store().summaries().pop().unwrap().unwrap_err().to_string();
        assert!(error.contains("x86.json") && error.ends_with("import it again"), "{error}");
    }
    let mut store = home.store();
    assert!(store.forget(Some("x86")).unwrap() && store.tables().is_ok());
}

#[test]
fn failed_import_names_the_cause_and_changes_nothing() {
    let home = Home::imported();
    let before = home.stored_files();
    let refusal = |path| home.store().import(&home.path(path)).unwrap_err().to_string();

    home.write("arch/x86/futurelake/cache.json", "[]");
    home.write("arch/s390/mapfile.csv", "IBM,v1,z,core");
    home.write("arch/s390/z/basic.json", r#"[{"EventName": "A", "EventCode": "0xZZ"}]"#);
    assert!(refusal("arch").contains("s390/z/basic.json, entry 1 (A), field EventCode: `0xZZ`"));
    assert!(refusal("arch/x86/futurelake").contains("no pmu-events data"));
    assert!(refusal("arch/x86/mapfile.csv").contains("nor the output of `perf list -j`"));
    assert!(refusal("arch/x86/futurelake/cache.json").contains("describes no event"));
    home.write("lone_core.json", r#"{"Header": {}, "Events": []}"#);
    assert!(refusal("lone_core.json").contains("name the folder that has `mapfile.csv`"));
    assert!(refusal("absent").contains("absent"));
    assert_eq!(home.stored_files(), before);
}

#[test]
fn descriptions_alone_leave_the_tables_as_they_were() {
    let home = Home::with_model("GenuineIntel-6-4E,v1,futurelake,core");
    let mut store = home.store();
    let summaries = store.import_descriptions(&home.path("arch")).unwrap();
    assert_eq!(summaries[0].origin, Origin::Descriptions);
    let described = listed(&store, "GenuineIntel-6-4E-3", "l1d.replacement");
    assert_eq!(described.unwrap(), "On replacements");
    assert_eq!(listed(&store, "GenuineIntel-6-4E-3", "new.event"), None);
    assert_eq!(listed(&store, "icelake", "l1d.replacement").unwrap(), "-");
}

#[test]
fn perf_list_describes_by_name_and_core_type() {
    let home = Home::with_model("");
    let list = r#"[
        {"Unit": "cpu_atom", "EventName": "baclears.any", "BriefDescription": "Small"},
        {"Unit": "cpu_core", "EventName": "cpu_core/baclears.any/", "BriefDescription": "B",
         "PublicDescription": "Big"},
        {"EventName": "cycles", "EventAlias": "cpu-cycles", "EventType": "Hardware event"},
        {"MetricName": "TMA_INFO_THREAD_CPI", "MetricExpr": "1", "BriefDescription": "Pace"}
    ]"#;
    home.write("list.json", format!("\u{feff}{list}"));
    let mut store = home.store();
    let summary = store.import(&home.path("list.json")).unwrap().remove(0);
    assert_eq!((summary.architecture.as_deref(), summary.events, summary.metrics), (None, 1, 1));

    let machine = Machine::assume("alderlake", store.tables().unwrap()).unwrap();
    let (catalog, glossary) = (store.catalog(&machine).unwrap(), store.glossary(&machine).unwrap());
    let events = catalog.events().filter(|event| event.name() == "baclears.any");
    let texts: BTreeMap<_, _> =
        events.map(|it| (it.pmu(), glossary.imported.of_event(it))).collect();
    assert_eq!(texts, [("cpu_atom", Some("Small")), ("cpu_core", Some("Big"))].into());
    let cpi = catalog.metrics().find(|metric| metric.name() == "tma_info_thread_cpi").unwrap();
    assert_eq!(glossary.of_metric(cpi).vendors(), Some("Pace"));
}

#[test]
fn forgetting_takes_one_architecture_or_everything() {
    let home = Home::imported();
    let mut store = home.store();
    store.import(&home.path("arch/x86/futurelake/cache.json")).unwrap();
    assert_eq!(store.forget(Some("arm64")), Ok(false));
    assert!(store.forget(Some("x68")).unwrap_err().to_string().contains("x86, arm64"));
    assert!(knows_new_event(&store));

    assert_eq!(store.forget(Some("x86")), Ok(true));
    assert!(!knows_new_event(&store));
    assert_eq!(store.forget(None), Ok(true));
    assert!(home.stored_files().is_empty());
}

#[test]
fn every_known_cpu_is_traced_to_its_architecture() {
    assert_eq!(Table::builtin().count(), 5);
    for table in Table::builtin() {
        for (name, cpu_id) in table.cpu_names() {
            let machine = Machine::assume(cpu_id, [table]).unwrap();
            assert_eq!(architecture_of(&machine), table.architecture(), "{name}");
        }
    }
}

#[test]
fn an_arm_core_may_name_no_implementer() {
    let files = machines::virtual_machine().with("cpuid", "0x00000000000f0510");
    assert_eq!(architecture_of(&Machine::discover(&Sim::new(files, 0)).unwrap()), "arm64");
}
