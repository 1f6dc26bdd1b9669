use std::path::Path;

use pmuscope_core::{Catalog, Machine, MetricDefinition, Table};

use super::phrasebook::{self, Phrasebook};
use super::{Glossary, OwnDescriptions, PACK, home};
use crate::{Descriptions, Error, Source};

fn pack(files: &[&str]) -> Result<OwnDescriptions, Error> {
    let named = files.iter().enumerate().map(|(at, &text)| (format!("x86/{at}.txt"), text.into()));
    phrasebook::pack(&named.collect::<Vec<_>>()).map(OwnDescriptions)
}

/// What some files say about a name on `MODEL/PMU`.
fn said(files: &[&str], name: &str, place: &str) -> Option<String> {
    let (model, pmu) = place.split_once('/').unwrap();
    Phrasebook::open(pack(files).unwrap().as_bytes(), "x86/").describe(name, home(model, pmu))
}

const LOADS: &str = "\
# Loads
=small */cpu_atom,bonnell
load.*  Loads that {}.
  hit  hit
  hit @small  hit a small cache
  far_hit  hit far away
  all  -
  bank#  went to bank #
load.odd  An odd one.
load.hit.*  Hits {}.
  slow  that were slow
rank#.*  Reads of rank #, {}.
+hit  shared hit
+far  far
+miss  missed
";

#[test]
fn the_most_particular_line_describes_a_name() {
    for (name, place, expected) in [
        ("load.odd", "skylake/cpu", Some("An odd one.")),
        ("load.hit", "skylake/cpu", Some("Loads that hit.")),
        ("load.hit", "bonnell/cpu", Some("Loads that hit a small cache.")),
        ("load.hit", "alderlake/cpu_atom", Some("Loads that hit a small cache.")),
        ("load.hit.slow", "skylake/cpu", Some("Hits that were slow.")),
        ("load.far_hit.all.miss", "skylake/cpu", Some("Loads that hit far away, missed.")),
        ("load.bank12", "skylake/cpu", Some("Loads that went to bank 12.")),
        ("rank3.far_hit", "skylake/cpu", Some("Reads of rank 3, far, shared hit.")),
        ("load.hit.unknown", "skylake/cpu", None),
        ("load.all", "skylake/cpu", None),
        ("load", "skylake/cpu", None),
    ] {
        assert_eq!(said(&[LOADS], name, place).as_deref(), expected, "{name} on {place}");
    }
}

#[test]
fn a_scope_wins_from_any_file_and_parts_stay_in_theirs() {
    let files = [LOADS, "load.odd @sky*  Odd here.\nstore.*  Stores that {}."];
    assert_eq!(said(&files, "load.odd", "skylakex/cpu").unwrap(), "Odd here.");
    assert_eq!(said(&files, "store.miss", "skylakex/cpu"), None);
}

#[test]
fn a_malformed_line_is_located() {
    for (line, problem) in [
        ("alone", "then a text"),
        ("a @skylake", "then a text"),
        ("  phrase  Of nothing.", "needs a family"),
        ("a.*  No place.", "one `{}`"),
        ("a*  No {}.", "ends in"),
        ("A  Upper.", "lower case"),
    ] {
        let message = pack(&[&format!("# A comment\n\n{line}")]).unwrap_err().to_string();
        assert!(
            message.starts_with("x86/0.txt, line 3: ") && message.contains(problem),
            "{message}"
        );
    }
}

fn source() -> Source {
    let events = r#"[{"EventName": "A.B",
        "BriefDescription": "Counts the very many lines that were read from far away"}]"#;
    Source::from_files([
        ("x86/mapfile.csv", "AuthenticAMD-1,v1,zen,core"),
        ("x86/zen/a.json", events),
    ])
}

/// The faults of some files, apart from the driver's events that they leave undescribed.
fn faults(files: &[&str]) -> Vec<String> {
    let faults = |files| pack(files).unwrap().faults(&source().read().unwrap(), &source());
    let of_driver = faults(&["a.b  Fine."]);
    faults(files).iter().filter(|it| !of_driver.contains(it)).map(Error::to_string).collect()
}

#[test]
fn the_check_finds_each_kind_of_fault() {
    assert_eq!(faults(&["a.c  Another."]), ["a.b on zen/cpu: it has no description"]);
    assert_eq!(
        faults(&["a.b  One.", "a.b  Two."]),
        ["x86/1.txt, line 1: x86/0.txt, line 1 has `a.b` already"]
    );
    assert_eq!(
        faults(&["a.b @z*,zon  One."]),
        ["x86/0.txt, line 1: the scope `zon` fits no model"]
    );
}

#[test]
fn the_check_finds_eight_copied_words_even_across_phrases() {
    let copied = faults(&["a.*  The VERY many lines, {}.\n  b  that were read from"]);
    assert_eq!(
        copied,
        ["a.b: a vendor also says \"the very many lines that were read from\"; reword it"]
    );
    assert_eq!(faults(&["a.b  The very many lines that were read."]), [""; 0]);
}

#[test]
fn a_table_holds_descriptions_only_when_asked_to() {
    let mut architecture = source().read().unwrap().remove(0);
    let has = |table: Vec<u8>| String::from_utf8_lossy(&table).contains("Our words");
    assert!(!has(architecture.pack(Descriptions::Own).unwrap()));
    pack(&["a.b  Our words."]).unwrap().add_to(&mut architecture);
    assert!(has(architecture.pack(Descriptions::Own).unwrap()));
}

#[test]
fn the_linked_pack_is_that_of_the_files() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/descriptions");
    assert!(OwnDescriptions::pack(&folder).unwrap().reads_as(PACK), "run `cargo xtask gen-tables`");
    assert!(!pack(&[LOADS]).unwrap().reads_as(PACK));
}

#[test]
fn everything_that_a_cpu_lists_is_described() {
    let tables =
        Table::builtin().filter(|it| ["x86", "arm64", "riscv"].contains(&it.architecture()));
    for (cpu, _) in tables.flat_map(Table::cpu_names) {
        let machine = Machine::assume(cpu, Table::builtin()).unwrap();
        let (catalog, glossary) = (Catalog::new(&machine), Glossary::new(Catalog::new(&machine)));
        let events = catalog.events().map(|it| (it.name(), glossary.of_event(it)));
        let metrics = catalog.metrics().map(|it| (it.name(), glossary.of_metric(it)));
        for (name, description) in events.chain(metrics) {
            assert!(description.text().is_some_and(|it| !it.contains("{}")), "{cpu} {name}");
        }
    }
}

#[test]
fn a_users_metric_is_not_described_as_its_namesake() {
    let machine = Machine::assume("skylake", Table::builtin()).unwrap();
    let mut own = [MetricDefinition::new("branch_mpki", "1").with_groups("Everyday")];
    let catalog = Catalog::new(&machine).with_metrics(&mut own);
    let metric = catalog.metrics_named("branch_mpki").next().unwrap();
    assert_eq!(Glossary::new(catalog).of_metric(metric).text(), None);
}
