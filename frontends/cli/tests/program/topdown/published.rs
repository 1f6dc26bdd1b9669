//! What toplev and perf made of the same counts.

use std::fs;
use std::path::Path;

use pmuscope_tests::needs;

use super::readings::Readings;
use crate::run::{sh, sh_in};
use crate::samples::saved_machine;

const LEVELS_1_AND_2: &str = "Frontend_Bound Fetch_Latency Fetch_Bandwidth \
    Bad_Speculation Branch_Mispredicts Machine_Clears Backend_Bound Memory_Bound Core_Bound \
    Retiring Light_Operations Heavy_Operations";

/// Returns how many of toplev's values and bottlenecks were matched.
fn compare(name: &str, ours: &Readings, theirs: &Readings) -> [usize; 2] {
    let is_shallow = |node: &str| LEVELS_1_AND_2.split(' ').any(|it| it == node);
    let values: Vec<_> = theirs.0.iter().filter(|((_, node), _)| is_shallow(node)).collect();
    for &(key, (percent, _)) in &values {
        let own = ours.0.get(key).unwrap_or_else(|| panic!("{name}: no {key:?}")).0;
        assert!((own - percent).abs() <= 2.0, "{name}: {key:?} is {own}, not {percent}");
    }
    // toplev leaves out the idle locations.
    let is_shown = |place| theirs.0.keys().any(|(known, _)| known == place);
    let marked: Vec<_> = ours.bottlenecks().filter(|(place, _)| is_shown(place)).collect();
    assert_eq!(marked, theirs.bottlenecks().collect::<Vec<_>>(), "{name}");
    assert!(values.len() + marked.len() > 0, "{name}");
    [values.len(), marked.len()]
}

/// Runs a line of `cases.tsv`, and compares each file that it writes.
fn run_case(folder: &Path, toplev: &Path, case: &str) -> Vec<[usize; 2]> {
    let [output, input, cpus, flags] = case.split('\t').collect::<Vec<_>>()[..] else {
        panic!("{case}")
    };
    let smt = if cpus.ends_with("1t") { "off" } else { "on" };
    // With -v, a node that the noise puts just under its threshold is there too.
    let more = if flags.contains(" -v") { "" } else { "-v" };
    let line = format!(
        "rm -rf out; mkdir out; pmuscope topdown --machine machine --smt {smt} --format toplev \
         --import '{}' -o out/{output} {} {more}",
        toplev.join("input").join(input).display(),
        flags.replace(';', r"\;"),
    );
    sh_in(folder, &line).text();
    let read = |file: &Path| Readings::of(&fs::read_to_string(file).unwrap(), flags);
    let files = fs::read_dir(folder.join("out")).unwrap().map(Result::unwrap);
    files
        .map(|it| {
            compare(output, &read(&it.path()), &read(&toplev.join("output").join(it.file_name())))
        })
        .collect()
}

#[test]
fn toplevs_cases_give_its_values_and_its_bottlenecks() {
    let Some(shared) = needs::shared() else { return };
    let (folder, toplev) = (saved_machine(&shared, "skylakex"), shared.join("toplev"));
    let cases = fs::read_to_string(toplev.join("cases.tsv")).unwrap();
    let files: Vec<_> =
        cases.lines().skip(1).flat_map(|case| run_case(folder.path(), &toplev, case)).collect();
    assert_eq!(files.len(), fs::read_dir(toplev.join("output")).unwrap().count());
    assert_eq!([0, 1].map(|kind| files.iter().map(|file| file[kind]).sum::<usize>()), [1331, 259]);
}

#[test]
fn the_zen_4_sample_is_bound_by_memory_whatever_its_missing_node_was() {
    let Some(shared) = needs::shared() else { return };
    let file = shared.join("stat-samples/amd-zen4-topdown-l2.txt");
    for model in ["--model amdzen4", ""] {
        let outcome =
            sh(&format!("pmuscope topdown --format jsonl --import '{}' {model}", file.display()));
        assert_eq!(format!("{:.1}", outcome.value("metric", "backend_bound_memory")), "89.7");
        assert_eq!(outcome.column("verdict", "node"), ["backend_bound_memory"]);
        assert_eq!(outcome.row("metric", "backend_bound_memory")["bottleneck"], true);
        let contention = outcome.row("metric", "smt_contention");
        assert!(contention["trust"] == "missing" && contention["value"].is_null(), "{contention}");
    }
}
