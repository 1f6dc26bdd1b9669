//! Adding up CPUs. On the server, CPU n shares a core with n + 4, and socket 0 has 0, 1, 4 and 5.

use pmuscope_core::{Aggregation, ErrorKind, Missing, Note, Scope, Trust};
use pmuscope_tests::Sim;

use crate::scenario::{SYSTEM, Scenario, notes, server, steady_server};

/// Each CPU retires 1,800 instructions a second, and CPU n takes 100 (n + 1) cycles for them.
fn uneven_server() -> Sim {
    server().with_rate(|attr, cpu| match attr.config() {
        0xc0 => 1800.0,
        _ => 100.0 * f64::from(cpu + 1),
    })
}

#[test]
fn counts_are_added_up_by_location() {
    for (aggregation, expected) in [
        (Aggregation::All, "all=3600"),
        (Aggregation::Socket, "S0=1400 S1=2200"),
        (Aggregation::Core, "S0-C0=600 S0-C1=800 S1-C0=1000 S1-C1=1200"),
        (
            Aggregation::Cpu,
            "CPU0=100 CPU1=200 CPU2=300 CPU3=400 CPU4=500 CPU5=600 CPU6=700 CPU7=800",
        ),
    ] {
        Scenario { events: "cycles", aggregation, ..SYSTEM }
            .check(uneven_server, |bench| assert_eq!(bench.by_location("cycles"), expected));
    }
}

#[test]
fn a_metric_is_the_ratio_of_the_sums_and_not_the_mean_of_the_ratios() {
    for (aggregation, expected) in [
        (Aggregation::All, "all=4".to_owned()),
        (Aggregation::Socket, format!("S0={} S1={}", 72.0 / 14.0, 72.0 / 22.0)),
        (Aggregation::Core, "S0-C0=6 S0-C1=4.5 S1-C0=3.6 S1-C1=3".to_owned()),
    ] {
        let scenario = Scenario { metrics: "insn_per_cycle", aggregation, ..SYSTEM };
        scenario.check(uneven_server, |bench| {
            assert_eq!(bench.by_location("insn_per_cycle"), expected);
        });
    }
}

#[test]
fn each_cpu_is_scaled_by_its_own_share_before_the_sum() {
    let sim = || uneven_server().with_counters("cpu", 1);
    Scenario { events: "r1,cpu/r2,cpu=7/", ..SYSTEM }.check(sim, |bench| {
        let row = bench.row("r1");
        assert_eq!((row.value(), row.running()), (Ok(3600.0), Some(7.5 / 8.0)));
    });
}

#[test]
fn a_cpu_that_never_got_a_counter_makes_the_sum_suspect() {
    let sim = || steady_server().with_counters("cpu", 1);
    Scenario { events: "r1,cpu/r2,cpu=7/D", ..SYSTEM }.check(sim, |bench| {
        let row = bench.row("r1");
        assert_eq!((row.value(), notes(row)), (Ok(8000.0), vec![Note::Extrapolated]));
    });
}

#[test]
fn only_the_chosen_cpus_count() {
    let scope = Scope::Cpus("1,5-6");
    let scenario = Scenario { events: "cycles", scope, aggregation: Aggregation::Core, ..SYSTEM };
    scenario.check(uneven_server, |bench| {
        assert_eq!(bench.by_location("cycles"), "S0-C1=800 S1-C0=700");
    });
}

#[test]
fn a_cpu_that_does_not_exist_is_pointed_at() {
    let error = Scenario { scope: Scope::Cpus("0,6-9"), ..SYSTEM }.error(server);
    assert_eq!((error.kind(), error.span()), (ErrorKind::NoSuchCpu(8), Some(2..5)));
}

#[test]
fn percore_adds_up_the_threads_of_each_core() {
    let events = "cpu/event=0x3c,percore,name=clock/";
    Scenario { events, aggregation: Aggregation::Cpu, ..SYSTEM }.check(uneven_server, |bench| {
        assert_eq!(bench.by_location("clock"), "S0-C0=600 S0-C1=800 S1-C0=1000 S1-C1=1200");
    });
}

#[test]
fn a_cpu_that_goes_offline_is_missing_and_the_sum_says_so() {
    let play = |aggregation, check: &dyn Fn(pmuscope_core::Row<'_>)| {
        Scenario { events: "{r1,r2},r3", aggregation, ..SYSTEM }.play(steady_server, |bench| {
            bench.start().work(1000).total();
            bench.sim.set_cpu_offline(7);
            bench.work(1000).interval();
            for name in ["r1", "r2", "r3"] {
                check(*bench.rows(name).last().unwrap());
            }
        });
    };
    play(Aggregation::Cpu, &|row| assert_eq!(row.value(), Err(Missing::CpuWentOffline)));
    play(Aggregation::All, &|row| {
        assert_eq!((row.value(), row.trust()), (Ok(7000.0), Trust::Suspect));
    });
}
