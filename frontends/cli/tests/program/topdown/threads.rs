//! A tree for each thread, from a recording of `topdown --per-thread -I 220 --summary` on the simulated PMU.
//!
//! Thread 101 is bound by its front end, and 100 and 102 by their back ends. Only 102 starts and
//! ends within one interval.

use crate::run::{Folder, Outcome};

fn topdown(flags: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("saved.gz", include_bytes!("threads.jsonl.gz"));
    folder.sh(&format!("pmuscope topdown --import saved.gz {flags}"))
}

#[test]
fn each_thread_gets_its_own_verdict() {
    let outcome = topdown("--per-thread --global --format jsonl");
    let totals = outcome.rows("verdict").into_iter().filter(|row| row["time"].is_null());
    let totals: Vec<_> =
        totals.map(|it| format!("{} {}", it["location"], it["node"]).replace('"', "")).collect();
    let expected = [
        "TID100 tma_memory_bound",
        "TID101 tma_fetch_bandwidth",
        "TID102 tma_memory_bound",
        "all tma_memory_bound",
    ];
    assert_eq!(totals, expected);
}

#[test]
fn every_layout_names_the_threads() {
    topdown("").assert_prints("\n workload-101\n");
    topdown("--format html").assert_prints("<h2>workload-101 </h2>");
    topdown("--format jsonl").assert_prints(r#""location":"TID101","comm":"workload""#);
    let csv = topdown("-x,");
    csv.assert_prints("\n0.22,workload-102,Backend_Bound,65.0,");
    csv.assert_prints("\n0.22,other,Backend_Bound,");
}
