//! `stat --import` on what perf really wrote: the metrics must come out as it printed them.

use std::fs;
use std::path::{Path, PathBuf};

use pmuscope_tests::{Files, needs};
use serde_json::Value;

use crate::run::{Folder, Outcome, folder_with, sh};

/// The published samples, each with its flags and what perf printed there, in our order and units.
///
/// Left out are the figures that the samples' notes call wrong, and those whose formula needs an
/// event or a time that the file lacks.
#[rustfmt::skip]
const PUBLISHED: &[(&str, &str, &str)] = &[
    ("amd-interval-space-grouping.txt", "--model amdzen4", "\
        bad_speculation_mispredicts=5.5 bad_speculation_pipeline_restarts=0.0 bad_speculation=5.5 \
        retiring=63.5 backend_bound_cpu=4.4 backend_bound_memory=7.8 backend_bound=12.3 \
        retiring_fastpath=63.4 retiring_microcode=0.0 frontend_bound=18.6 \
        frontend_bound_bandwidth=7.1 frontend_bound_latency=11.5 smt_contention=0.3"),
    ("amd-zen4-detailed.txt", "", "\
        CPUs_utilized=10.141 page_faults_per_second=2554 cycles_frequency=5.489 \
        frontend_cycles_idle=0.0072 insn_per_cycle=0.13 stalled_cycles_per_instruction=0.05 \
        branch_frequency=67.399 branch_miss_rate=0.06 l1d_miss_rate=11.65"),
    ("amd-zen4-topdown-l2.txt", "--model amdzen4", "\
        bad_speculation_mispredicts=0.0 bad_speculation_pipeline_restarts=0.0 \
        backend_bound_cpu=4.8 backend_bound_memory=89.7 retiring_fastpath=2.2 \
        retiring_microcode=0.1 frontend_bound_bandwidth=0.1 frontend_bound_latency=0.7"),
    ("arm-apple-m1-two-pmus.txt", "", ""),
    ("arm-neoverse-n2-topdown-l1.txt", "--model neoverse-n2", "retiring=5.1"),
    ("intel-broadwell-repeat-dot-grouping.txt", "", "\
        CPUs_utilized=0.999 cs_per_second=15 page_faults_per_second=154 cycles_frequency=3.120 \
        insn_per_cycle=0.52 branch_frequency=263.870 branch_miss_rate=0.01 l1d_miss_rate=0.98 \
        llc_miss_rate=11.10"),
    // perf divided `cpu_atom`'s counts by `cpu_core`'s, so those two ratios are from the counts.
    ("intel-hybrid-default.csv", "", "\
        cs_per_second=5.226 migrations_per_second=1.026 page_faults_per_second=2.271 \
        insn_per_cycle=1.07,0.37 branch_frequency=0.057301,0.006701 branch_miss_rate=2.07,9.68"),
    ("intel-hybrid-default.json", "", "\
        cs_per_second=4.789922 migrations_per_second=0.995308 page_faults_per_second=2.270547 \
        cycles_frequency=0.000199,0.000094 insn_per_cycle=0.741336,0.375 \
        branch_frequency=0.029340,0.006050 branch_miss_rate=3.389521,9.59"),
    ("intel-hybrid-dot-grouping.txt", "", "\
        cycles_frequency=3.308,4.508 insn_per_cycle=1.31,2.22 CPUs_utilized=0.999 \
        cs_per_second=9.991 branch_frequency=489.7,518.5 branch_miss_rate=0.31,0.27 \
        dtlb_miss_rate=0.01,0.01 llc_miss_rate=0.00,69.62"),
    ("intel-interval-per-cpu-decimal-comma.csv", "", ""),
    ("intel-per-core-not-counted.txt", "--model tigerlake -M UNCORE_FREQ", "UNCORE_FREQ=2.61"),
    ("per-cpu-ipc.txt", "", "insn_per_cycle=0.43,0.77,0.50,0.63"),
];

fn import(file: &Path, flags: &str) -> Outcome {
    sh(&format!("pmuscope stat --format jsonl --import '{}' {flags}", file.display()))
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    files.retain(|file| {
        file.extension().is_some_and(|it| it == "txt" || it == "csv" || it == "json")
    });
    files.sort();
    files
}

pub(crate) fn saved_machine(shared: &Path, name: &str) -> Folder {
    let text = fs::read_to_string(shared.join(format!("oracle/machines/{name}.txt"))).unwrap();
    folder_with(&Files::parse(&text))
}

fn values(metrics: &[Value], name: &str) -> Vec<f64> {
    let rows = metrics.iter().filter(|row| row["name"] == name);
    rows.filter_map(|row| row["value"].as_f64()).collect()
}

/// Whether `value` rounds to the digits of `printed`.
fn prints_as(value: f64, printed: &str) -> bool {
    let decimals = printed.split_once('.').map_or(0, |(_, digits)| digits.len());
    let half_step = 0.5 / 10_f64.powi(decimals.try_into().unwrap());
    (value - printed.parse::<f64>().unwrap()).abs() <= half_step * 1.0001
}

#[test]
fn published_samples_give_the_metrics_that_perf_printed() {
    let Some(shared) = needs::shared() else { return };
    let files = files_in(&shared.join("stat-samples"));
    assert_eq!(files.len(), PUBLISHED.len());
    for (file, (name, flags, figures)) in files.iter().zip(PUBLISHED) {
        assert!(file.ends_with(name), "{name}");
        let outcome = import(file, flags);
        assert!(outcome.text().contains(r#""kind":"count""#), "{name}");
        for (metric, printed) in figures.split_whitespace().filter_map(|it| it.split_once('=')) {
            let found = values(&outcome.rows("metric"), metric);
            let agree = found.len() == printed.split(',').count()
                && found.iter().zip(printed.split(',')).all(|(&value, it)| prints_as(value, it));
            assert!(agree, "{name}: {metric} is {found:?}, not {printed}");
        }
    }
}

#[test]
fn counts_scaled_from_one_percent_are_suspect_and_so_are_their_metrics() {
    let Some(shared) = needs::shared() else { return };
    let outcome = import(&shared.join("stat-samples/intel-hybrid-dot-grouping.txt"), "");
    let rows = [outcome.rows("count"), outcome.rows("metric")].concat();
    assert_eq!(rows.iter().filter(|row| row["pmu"] == "cpu_atom").count(), 16);
    for row in rows {
        assert_eq!(row["trust"] == "suspect", row["pmu"] == "cpu_atom", "{row}");
    }
}

/// Each metric's name and value in a file of any form, found without our reader.
fn printed_metrics(file: &Path) -> Vec<(String, String)> {
    let (text, form) = (fs::read_to_string(file).unwrap(), file.extension().unwrap());
    let metric = |line: &str| {
        let (value, unit) = if form == "json" {
            let row: Value = serde_json::from_str(line).ok()?;
            (row["metric-value"].as_str()?.to_owned(), row["metric-unit"].as_str()?.to_owned())
        } else if form == "csv" {
            let mut fields = line.rsplit(',');
            fields.next().zip(fields.next()).map(|(unit, value)| (value.into(), unit.into()))?
        } else {
            let (value, unit) = line.split_once(" # ")?.1.trim().split_once(' ')?;
            (value.into(), unit.into())
        };
        let name = unit.split_whitespace().last()?.to_owned();
        value.parse::<f64>().is_ok().then_some((name, value))
    };
    text.lines().filter_map(metric).collect()
}

/// Imports every output of one machine, and returns how many of perf's figures were matched.
fn match_outputs(shared: &Path, machine: &str) -> usize {
    let (folder, mut matched) = (saved_machine(shared, machine), 0);
    for file in files_in(&shared.join("oracle/stat-output")) {
        let name = file.file_name().unwrap().to_str().unwrap();
        let Some((run, form)) = name.strip_prefix(machine).and_then(|it| it[1..].split_once('.'))
        else {
            continue;
        };
        let import = |flags: &str| {
            let line =
                format!("pmuscope stat --format jsonl --import '{}' {flags}", file.display());
            folder.sh(&line)
        };
        if run.ends_with("metric-only") {
            assert!(import("").failure(2).contains("percentages need their CPU"), "{name}");
            let outcome = import("--machine machine");
            let shown = ["tma_retiring", "tma_fetch_latency"].map(|it| outcome.value("metric", it));
            assert!(prints_as(shown[0], "31.0"), "{name}: {shown:?}");
            assert!(prints_as(shown[1], "14.0"), "{name}: {shown:?}");
            continue;
        }
        // Only text has the elapsed time.
        let lacks_input =
            |metric: &str| run == "default" && metric == "CPUs_utilized" && form != "txt";
        let printed = printed_metrics(&file);
        let model = run.starts_with("topdown").then(|| format!("--model {machine}"));
        for flags in model.into_iter().chain(["--machine machine".into()]) {
            let outcome = import(&flags);
            assert!(outcome.text().contains(r#""kind":"count""#), "{name}");
            let mut metrics = outcome.rows("metric");
            for (metric, value) in &printed {
                let is_it = |row: &Value| {
                    row["name"] == *metric
                        && row["value"].as_f64().is_some_and(|it| prints_as(it, value))
                };
                // Each of our rows answers for one figure only.
                let found = metrics.iter().position(is_it).map(|at| metrics.remove(at));
                let expected = lacks_input(metric);
                assert_eq!(found.is_none(), expected, "{name} {flags}: {metric} {value}");
            }
        }
        matched += printed.iter().filter(|(metric, _)| !lacks_input(metric)).count();
    }
    matched
}

#[test]
fn outputs_of_intel_servers_give_the_metrics_that_perf_printed() {
    let Some(shared) = needs::shared() else { return };
    assert_eq!(["skylakex", "sapphirerapids"].map(|it| match_outputs(&shared, it)), [56, 346]);
}

#[test]
fn outputs_of_hybrid_amd_and_arm_cpus_give_the_metrics_that_perf_printed() {
    let Some(shared) = needs::shared() else { return };
    let machines = ["alderlake", "amdzen4", "neoverse-n2"];
    assert_eq!(machines.map(|it| match_outputs(&shared, it)), [66, 39, 12]);
}

#[test]
fn toplevs_raw_encodings_give_a_whole_first_level() {
    let Some(shared) = needs::shared() else { return };
    let files = files_in(&shared.join("toplev/input"));
    assert_eq!(files.len(), 8);
    for file in files {
        let outcome = import(&file, "--model skylakex --global");
        let smt_is_off = ["l2-nosmt-I.csv", "l3-single.csv"].iter().any(|it| file.ends_with(it));
        assert_eq!(outcome.stderr.contains("SMT off"), smt_is_off, "{}", outcome.stderr);
        let metrics = outcome.rows("metric");
        let level = ["frontend_bound", "bad_speculation", "backend_bound", "retiring"]
            .map(|node| values(&metrics, &format!("tma_{node}"))[0]);
        // The nodes may read different groups, and each group has 1% of noise.
        assert!((level.iter().sum::<f64>() - 100.0).abs() < 1.0, "{file:?} {level:?}");
    }
}

#[test]
fn toplevs_worked_example_comes_out_the_same() {
    let Some(shared) = needs::shared() else { return };
    let folder = saved_machine(&shared, "skylakex");
    let machine = folder.path().join("machine");
    let flags = format!("--machine '{}' --per-core -M tma_frontend_bound", machine.display());
    let row = &import(&shared.join("toplev/input/l2-r.csv"), &flags).rows("metric")[1];
    assert_eq!(row["location"], "S0-C1");
    assert!(prints_as(row["value"].as_f64().unwrap(), "47.37"), "{row}");
}
