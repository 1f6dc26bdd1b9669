//! The bottleneck and the 95% intervals under multiplexing, while the program changes its phase.
//!
//! `--nocapture` prints the figures.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use pmuscope_core::{Aggregation, Counters, Node, Results, Topdown};
use pmuscope_tests::counting::read_after;

use super::lab::{Cpu, node};
use super::profile::{BRANCHES, COMPUTE, FETCH, MEMORY, Phase, Profile};

const RUNS: u64 = 150;

/// How long phases are, in microseconds. A time slice takes 4,000.
const LONG: Range<u64> = 100_000..300_000;
const SHORT: Range<u64> = 1_000..20_000;

/// A second or so, of which every other phase is a long one of `main`.
fn program(main: Profile, lengths: &Range<u64>, rng: &mut Rng) -> Vec<Phase> {
    let (mut phases, mut total) = (Vec::new(), 0);
    while total < 1_000_000 {
        let other = rng.choice([MEMORY, FETCH, BRANCHES, COMPUTE]).unwrap();
        for (profile, weight) in [(main, 4), (other, 1)] {
            let length = rng.u64(lengths.clone()) * weight / 2;
            phases.push((profile, Duration::from_micros(length)));
            total += length;
        }
    }
    phases
}

/// What became of one node's intervals over the runs.
#[derive(Default)]
struct Record {
    name: String,
    held: u64,
    margins: f64,
    squared_errors: f64,
}

/// `bottlenecks` are the vendor's names for those of [`MEMORY`], [`FETCH`] and [`COMPUTE`].
fn check(cpu: &Cpu, deepest: u8, bottlenecks: [&str; 3], lengths: &Range<u64>) {
    let lab = cpu.lab();
    let plan = lab.plan(deepest);
    assert!(plan.parts() > 1, "nothing is multiplexed");
    let mut records: Vec<Record> = Vec::new();
    for (seed, (main, bottleneck)) in
        (0..RUNS).zip([MEMORY, FETCH, COMPUTE].into_iter().zip(bottlenecks).cycle())
    {
        let mut rng = Rng::with_seed(seed);
        let phases = program(main, lengths, &mut rng);
        let truth = Profile::mean(&phases);
        lab.tree(&plan, &lab.run(&plan, &[phases], &mut rng, |_| ()), |tree| {
            let (found, verdict) = (tree.bottleneck().map(Node::name), tree.verdict());
            assert_eq!(found, Some(bottleneck), "seed {seed}: {verdict:?}");
            let known = tree.nodes().filter_map(|it| Some((it, truth.share(it.name())?)));
            records.resize_with(known.clone().count(), Record::default);
            for ((node, truth), record) in known.zip(&mut records) {
                let (error, margin) = (node.share().unwrap() - truth, node.margin().unwrap());
                node.name().clone_into(&mut record.name);
                record.held += u64::from(error.abs() <= margin);
                record.margins += margin;
                record.squared_errors += error * error;
            }
        });
    }
    judge(&records);
}

fn judge(records: &[Record]) {
    let sum = |of: fn(&Record) -> f64| records.iter().map(of).sum::<f64>();
    let intervals = (RUNS * records.len() as u64) as f64;
    let (coverage, margin) =
        (sum(|it| it.held as f64) / intervals, sum(|it| it.margins) / intervals);
    let least = records.iter().min_by_key(|it| it.held).unwrap();
    // What a perfect 95% interval would be, on average.
    let ideal = 1.96 * sum(|it| (it.squared_errors / RUNS as f64).sqrt()) / records.len() as f64;
    println!(
        "{}: {:.1}% held, least {} with {} of {RUNS}; margin {:.2} points, ideally {:.2}",
        std::thread::current().name().unwrap_or_default(),
        100.0 * coverage,
        least.name,
        least.held,
        100.0 * margin,
        100.0 * ideal,
    );
    assert!(records.len() >= 8);
    assert!(coverage >= 0.9 && least.held * 10 >= RUNS * 9);
    assert!(margin < 3.0 * ideal && margin < 0.05);
}

macro_rules! cpus {
    ($($name:ident: $cpu:expr, $deepest:literal, $bottlenecks:expr;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn long_phases_are_within_the_intervals() {
                check(&$cpu, $deepest, $bottlenecks, &LONG);
            }

            #[test]
            fn short_phases_are_within_the_intervals() {
                check(&$cpu, $deepest, $bottlenecks, &SHORT);
            }
        }
    )*};
}

cpus! {
    skylake_x: Cpu::skylake_with_smt(), 2,
        ["tma_memory_bound", "tma_fetch_latency", "tma_core_bound"];
    sapphire_rapids: Cpu::model("sapphirerapids", 6), 3,
        ["tma_dram_bound", "tma_icache_misses", "tma_ports_utilization"];
    zen_4: Cpu::model("amdzen4", 6), 2,
        ["backend_bound_memory", "frontend_bound_latency", "backend_bound_cpu"];
    neoverse_n3: Cpu::model("neoverse-n3", 5), 2,
        ["backend_mem_bound", "frontend_mem_bound", "backend_core_bound"];
}

#[test]
fn a_steady_program_has_no_error_to_speak_of() {
    let lab = Cpu::skylake_with_smt().lab();
    let plan = lab.plan(2);
    lab.tree(&plan, &lab.run_steady(&plan, MEMORY), |tree| {
        assert!(tree.nodes().all(|node| node.margin().unwrap() < 1e-5), "{tree:?}");
    });
}

#[test]
fn there_is_no_interval_without_multiplexing_or_with_too_few_slices() {
    let lab = Cpu::skylake_with_smt().lab();
    for (deepest, milliseconds) in [(1, 500), (2, 25)] {
        let (plan, span) = (lab.plan(deepest), Duration::from_millis(milliseconds));
        lab.tree(&plan, &lab.run_for(&plan, MEMORY, span), |tree| {
            assert!(tree.nodes().all(|node| node.share().is_ok() && node.margin().is_none()));
        });
    }
}

#[test]
fn repeated_runs_give_students_interval() {
    let lab = Cpu::model("amdzen4", 6).lab();
    let plan = lab.plan(2);
    let mut results = Results::new(&plan, Aggregation::All).unwrap();
    for share in [0.1, 0.2, 0.3] {
        lab.enter(&plan, Profile([share, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0 - share, 0.0]));
        let counters = Counters::open(&lab.sim, &plan, lab.target()).unwrap();
        results.add_run(&read_after(&lab.sim, counters, Duration::from_millis(120))).unwrap();
    }
    let topdown = Topdown::new(&plan, lab.catalog()).unwrap();
    let frontend = node(topdown.breakdowns(&results).next().unwrap(), "frontend_bound");
    assert!((frontend.margin().unwrap() - 4.303 * 0.1 / 3_f64.sqrt()).abs() < 1e-6);
}
