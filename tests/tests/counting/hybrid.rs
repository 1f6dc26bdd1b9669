//! CPUs with two types of core. CPUs 0 to 3 are `cpu_core`, and 4 to 7 `cpu_atom`.

use pmuscope_core::{Aggregation, Attr, Missing, Note, Row, Trust};
use pmuscope_tests::{Sim, machines};

use crate::scenario::{Bench, SYSTEM, Scenario, THREAD, assert_near, notes};

const ATOM: u32 = 4;

/// Three instructions a cycle on a large core, and one on a small one.
fn hybrid() -> Sim {
    let is_instructions = |attr: &Attr| attr.config() == 0xc0;
    Sim::new(machines::intel_hybrid(), 1)
        .with_rate(move |attr, cpu| if is_instructions(attr) && cpu < ATOM { 3e3 } else { 1e3 })
}

fn work_on_both_types(bench: &mut Bench<'_, '_>) {
    bench.start().work(600).sim.place(0, Some(ATOM));
    bench.work(2400).total();
}

fn by_type<'b>(
    bench: &'b Bench<'_, '_>,
    name: &str,
) -> Vec<(&'b str, Result<f64, Missing>, Trust)> {
    let describe = |row: Row<'b>| (row.pmu().unwrap(), row.value(), row.trust());
    bench.rows(name).into_iter().map(describe).collect()
}

#[test]
fn time_on_the_other_type_is_not_multiplexing() {
    Scenario { metrics: "insn_per_cycle", ..THREAD }.play(hybrid, |bench| {
        work_on_both_types(bench);
        let exactly = |core, atom| {
            [("cpu_core", Ok(core), Trust::Exact), ("cpu_atom", Ok(atom), Trust::Exact)]
        };
        assert_eq!(by_type(bench, "instructions"), exactly(1800.0, 2400.0));
        assert_eq!(by_type(bench, "insn_per_cycle"), exactly(3.0, 1.0));
    });
}

#[test]
fn multiplexing_is_scaled_to_the_time_on_the_events_own_type() {
    let events = "cpu_core/r1/,cpu_core/r2/";
    let sim = || hybrid().with_counters("cpu_core", 1);
    Scenario { events, ..THREAD }.play(sim, |bench| {
        work_on_both_types(bench);
        let row = bench.row("cpu_core/r1/");
        assert_eq!((row.value(), row.trust()), (Ok(600.0), Trust::Scaled));
        assert_near(row.running().unwrap(), 0.5, 1e-9);
    });
}

#[test]
fn a_type_that_the_task_never_ran_on_has_a_true_zero_and_no_ratio() {
    Scenario { metrics: "insn_per_cycle", ..THREAD }.check(hybrid, |bench| {
        let [count, ratio] = ["instructions", "insn_per_cycle"].map(|name| bench.rows(name)[1]);
        assert_eq!((count.value(), notes(count)), (Ok(0.0), vec![Note::Idle]));
        assert_eq!((ratio.value(), notes(ratio)), (Err(Missing::DivisionByZero), vec![Note::Idle]));
    });
}

#[test]
fn an_event_starved_on_its_own_type_is_not_taken_for_idle() {
    let sim = || hybrid().with_counters("cpu_core", 1);
    Scenario { events: "cpu_core/r1/D,cpu_core/r2/", ..THREAD }.play(sim, |bench| {
        work_on_both_types(bench);
        assert_eq!(bench.row("cpu_core/r2/").value(), Err(Missing::NeverScheduled));
    });
}

#[test]
fn an_event_limited_to_some_cpus_is_not_scaled_for_the_time_elsewhere() {
    let scenario = Scenario { events: "cpu_atom/instructions,cpu=4-5,name=small/", ..THREAD };
    scenario.play(hybrid, |bench| {
        work_on_both_types(bench);
        assert_eq!(by_type(bench, "small"), [("cpu_atom", Ok(2400.0), Trust::Exact)]);
    });
}

#[test]
fn one_types_count_over_all_the_time_is_mixed() {
    Scenario { metrics: "cycles_frequency", ..SYSTEM }.check(hybrid, |bench| {
        let rows = bench.rows("cycles_frequency");
        assert_eq!(rows.into_iter().map(notes).collect::<Vec<_>>(), [[Note::OtherCoreTypes]; 2]);
    });
}

#[test]
fn each_cpu_has_the_rows_of_its_own_type() {
    let scenario = Scenario { metrics: "insn_per_cycle", aggregation: Aggregation::Cpu, ..SYSTEM };
    scenario.check(hybrid, |bench| {
        let expected = "CPU0=3 CPU1=3 CPU2=3 CPU3=3 CPU4=1 CPU5=1 CPU6=1 CPU7=1";
        assert_eq!(bench.by_location("insn_per_cycle"), expected);
    });
}

#[test]
fn on_one_cpu_the_clock_is_that_of_the_cpus_own_type() {
    let scenario =
        Scenario { metrics: "cycles_frequency", aggregation: Aggregation::Cpu, ..SYSTEM };
    scenario.check(hybrid, |bench| {
        let grades: Vec<_> = bench.rows("cycles_frequency").into_iter().map(Row::trust).collect();
        assert_eq!(grades, [Trust::Exact; 8]);
    });
}

#[test]
fn top_down_shares_get_the_leader_that_the_kernel_demands() {
    let sim = || Sim::new(machines::intel_hybrid(), 1);
    Scenario { events: "topdown-retiring,topdown-be-bound", ..SYSTEM }.check(sim, |bench| {
        let retiring = bench.rows("topdown-retiring")[0].value().unwrap();
        assert_near(retiring / bench.value("slots"), 0.4, 1e-9);
        assert!(bench.results.counts().map(Row::trust).eq([Trust::Exact; 5]));
    });
}
