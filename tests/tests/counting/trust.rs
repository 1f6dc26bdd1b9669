//! Scaling for multiplexing, and what earns each grade.

use pmuscope_core::{Attr, Missing, Note, Trust};

use crate::scenario::{
    SYSTEM, Scenario, THREAD, assert_near, board, notes, raw_events, server, steady_server,
};

const INSTRUCTIONS: u64 = 0xc0;

#[test]
fn what_is_counted_throughout_is_exact() {
    let sim =
        || server().with_rate(|attr, _| if attr.config() == INSTRUCTIONS { 6e9 } else { 4e9 });
    Scenario { metrics: "insn_per_cycle", ..THREAD }.check(sim, |bench| {
        for (name, value) in [("instructions", 6e9), ("cpu-cycles", 4e9), ("insn_per_cycle", 1.5)] {
            let row = bench.row(name);
            assert_eq!((row.value(), row.trust()), (Ok(value), Trust::Exact));
            assert_eq!((row.running(), notes(row)), (Some(1.0), vec![]));
        }
    });
}

#[test]
fn ten_events_on_six_counters_scale_back_to_the_truth() {
    for subject in [THREAD, SYSTEM] {
        Scenario { events: &raw_events(10), ..subject }.check(board, |bench| {
            assert_eq!(bench.results.counts().count(), 10);
            for (code, row) in (1..).zip(bench.results.counts()) {
                let truth = bench.sim.true_count(&Attr::new(Attr::RAW, code));
                assert_near(row.value().unwrap(), truth as f64, 0.01);
                assert_near(row.running().unwrap(), 0.6, 0.01);
                assert_eq!(row.trust(), Trust::Scaled);
            }
        });
    }
}

#[test]
fn software_events_and_pinned_ones_stay_exact_while_others_are_multiplexed() {
    let events = &format!("{},r20:D,page-faults", raw_events(10));
    Scenario { events, ..THREAD }.check(board, |bench| {
        let grades = ["r1", "r20:D", "page-faults"].map(|name| bench.row(name).trust());
        assert_eq!(grades, [Trust::Scaled, Trust::Exact, Trust::Exact]);
    });
}

#[test]
fn a_metric_whose_events_are_multiplexed_together_is_scaled() {
    let alone = std::cell::Cell::new(0.0);
    let scenario = Scenario { metrics: "branch_miss_rate", ..THREAD };
    scenario.check(server, |bench| alone.set(bench.value("branch_miss_rate")));
    Scenario { events: &raw_events(8), ..scenario }.check(server, |bench| {
        let row = bench.row("branch_miss_rate");
        assert_eq!((row.trust(), row.running()), (Trust::Scaled, bench.row("branches").running()));
        assert_near(row.value().unwrap(), alone.get(), 1e-6);
    });
}

#[test]
fn a_metric_whose_events_count_in_different_time_slices_is_mixed() {
    let events = &format!("branches,{},branch-misses", raw_events(6));
    Scenario { events, derived: true, ..THREAD }.check(steady_server, |bench| {
        let row = bench.row("branch_miss_rate");
        assert_eq!((row.value(), row.trust()), (Ok(100.0), Trust::Mixed));
        assert_eq!(notes(row), [Note::DifferentTimes]);
    });
}

#[test]
fn one_thread_of_a_shared_core_is_mixed() {
    let scenario = |subject| Scenario { metrics: "tma_info_core_core_clks", ..subject };
    scenario(THREAD).check(steady_server, |bench| {
        let row = bench.row("tma_info_core_core_clks");
        assert_eq!((row.trust(), notes(row)), (Trust::Mixed, vec![Note::SharedCore]));
    });
    scenario(SYSTEM).check(steady_server, |bench| {
        assert_eq!(bench.row("tma_info_core_core_clks").trust(), Trust::Exact);
    });
}

#[test]
fn a_share_above_the_whole_is_suspect_and_not_clamped() {
    const MISSES: u64 = 0xc5;
    let sim = || server().with_rate(|attr, _| if attr.config() == MISSES { 300.0 } else { 100.0 });
    Scenario { metrics: "branch_miss_rate", ..THREAD }.check(sim, |bench| {
        let row = bench.row("branch_miss_rate");
        assert_eq!((row.value(), row.trust()), (Ok(300.0), Trust::Suspect));
        assert_eq!(notes(row), [Note::OutOfRange]);
    });
}

#[test]
fn a_count_scaled_up_from_under_two_percent_is_suspect() {
    let sim = || steady_server().with_counters("cpu", 1);
    for (events, trust) in [(40, Trust::Scaled), (58, Trust::Suspect)] {
        Scenario { events: &raw_events(events), ..THREAD }.play(sim, |bench| {
            bench.start().work(4 * u64::from(events)).total();
            assert_eq!(bench.row("r1").trust(), trust);
            assert_eq!(bench.value("r1"), 4.0 * f64::from(events));
        });
    }
}

#[test]
fn an_event_that_got_no_time_slice_is_missing() {
    Scenario { events: &raw_events(5), ..THREAD }.play(server, |bench| {
        bench.start().work(1).total();
        let row = bench.row("r5");
        assert_eq!((row.value(), row.trust()), (Err(Missing::TooShort), Trust::Missing));
        assert_eq!(row.running(), Some(0.0));
    });
}

#[test]
fn a_metric_names_the_input_that_it_lacks() {
    Scenario { metrics: "llc_miss_rate,insn_per_cycle", ..THREAD }.check(board, |bench| {
        let row = bench.row("llc_miss_rate");
        assert_eq!((row.value(), row.running()), (Err(Missing::Unsupported), None));
        assert_eq!(row.missing_input(), Some("LLC-load-misses"));
        assert_eq!(bench.row("insn_per_cycle").trust(), Trust::Exact);
    });
}

#[test]
fn a_ratio_of_nothing_is_missing_though_its_counts_are_zero() {
    let sim = || server().with_rate(|_, _| 0.0);
    Scenario { metrics: "insn_per_cycle", ..THREAD }.check(sim, |bench| {
        assert_eq!(bench.row("cpu-cycles").value(), Ok(0.0));
        assert_eq!(bench.row("insn_per_cycle").value(), Err(Missing::DivisionByZero));
    });
}

#[test]
fn no_metric_is_derived_from_events_of_different_modes() {
    for (events, rows) in [("cycles:u,instructions:u", 1), ("cycles:k,instructions:u", 0)] {
        Scenario { events, derived: true, ..THREAD }
            .check(server, |bench| assert_eq!(bench.rows("insn_per_cycle").len(), rows));
    }
}

#[test]
fn a_metric_is_derived_from_the_pair_of_events_that_agree_in_mode() {
    const USER_IPC: f64 = 2.0;
    let rate = |attr: &Attr, _| if attr.config() == INSTRUCTIONS { USER_IPC } else { 1.0 };
    let sim = || server().with_rate(rate);
    let scenario = Scenario { events: "cycles:u,instructions:u,cycles:k", derived: true, ..THREAD };
    scenario.check(sim, |bench| assert_eq!(bench.value("insn_per_cycle"), USER_IPC));
}
