//! Groups that fit, that do not, and that fit and never run.

use pmuscope_core::{Attr, Missing, Note, Row, Target, Trust};
use pmuscope_tests::{Sim, machines};

use crate::scenario::{
    Bench, SYSTEM, Scenario, THREAD, assert_near, board, notes, raw_events, server,
};

const PID: u32 = 100;

/// Arm's driver judges a group by how its leader is opened, which differs from target to target.
fn check_on_each_target(sim: fn() -> Sim, events: &str, check: impl Fn(&Bench<'_, '_>)) {
    let with_process = || {
        let sim = sim();
        sim.spawn(PID, &[PID + 1]);
        sim
    };
    let of_task = |target| Scenario { target, ..THREAD };
    for subject in
        [THREAD, SYSTEM, of_task(Target::Command(PID)), of_task(Target::Processes(&[PID]))]
    {
        Scenario { events, ..subject }.play(with_process, |bench| {
            bench.start().sim.exec(PID);
            bench.work(1000).total();
            check(bench);
        });
    }
}

#[test]
fn a_group_that_just_fits_is_exact() {
    check_on_each_target(board, &format!("{{{},cycles}}", raw_events(6)), |bench| {
        assert!(bench.results.counts().map(Row::trust).eq([Trust::Exact; 7]));
    });
}

#[test]
fn a_group_too_large_says_how_many_fit_and_spares_the_others() {
    for (sim, accepted) in [(board as fn() -> Sim, 6), (server, 4)] {
        check_on_each_target(sim, &format!("{{{}}},r20", raw_events(7)), |bench| {
            assert_eq!(bench.counts()[..7], [Err(Missing::GroupTooLarge { accepted }); 7]);
            assert_eq!(bench.row("r20").trust(), Trust::Exact);
        });
    }
}

#[test]
fn a_weak_group_too_large_is_broken_up() {
    check_on_each_target(board, &format!("{{{}}}:W", raw_events(7)), |bench| {
        for (code, row) in (1..).zip(bench.results.counts()) {
            let truth = bench.sim.true_count(&Attr::new(Attr::RAW, code));
            assert_near(row.value().unwrap(), truth as f64, 0.01);
            assert_eq!(row.trust(), Trust::Scaled);
        }
        assert_eq!(notes(bench.row("r6")), []);
        assert_eq!(notes(bench.row("r7")), [Note::LeftGroup]);
    });
}

#[test]
fn a_weak_group_that_fits_stays_whole() {
    Scenario { events: "{r1,r2,r3}:W,{r4,r5,r6}:W", ..THREAD }.check(server, |bench| {
        for row in bench.results.counts() {
            assert_eq!((row.running(), notes(row)), (Some(0.5), vec![]));
        }
    });
}

fn server_with_watchdog() -> Sim {
    Sim::new(machines::intel_server().with("/proc/sys/kernel/nmi_watchdog", 1), 1)
}

#[test]
fn a_group_that_the_watchdog_starves_never_runs() {
    check_on_each_target(server_with_watchdog, "{cycles,r1,r2,r3,r4}", |bench| {
        assert_eq!(bench.counts(), [Err(Missing::GroupNeverRan); 5]);
    });
}

#[test]
fn the_groups_of_metrics_leave_the_watchdog_its_counter() {
    Scenario { metrics: "TopdownL1,TopdownL2", ..THREAD }.check(server_with_watchdog, |bench| {
        assert_eq!(bench.results.metrics().count(), 12);
        assert_eq!(bench.results.metrics().find(|row| row.value().is_err()).map(Row::name), None);
    });
}

#[test]
fn a_metrics_group_is_broken_up_where_a_hypervisor_keeps_some_counters() {
    let sim = || server().with_counters("cpu", 1).with_rate(|_, _| 1000.0);
    Scenario { metrics: "branch_miss_rate", ..THREAD }.check(sim, |bench| {
        let row = bench.row("branch_miss_rate");
        assert_eq!((row.value(), notes(row)), (Ok(100.0), vec![Note::DifferentTimes]));
    });
}

#[test]
fn a_pinned_group_that_loses_its_counters_is_missing() {
    Scenario { events: "{r1,r2,r3}:D,{r4,r5}:D", ..THREAD }.check(server, |bench| {
        assert_eq!(bench.row("r1").trust(), Trust::Exact);
        assert_eq!(bench.counts()[3..], [Err(Missing::Busy); 2]);
    });
}

#[test]
fn an_unsupported_member_or_leader_does_not_take_its_group_along() {
    for events in ["{cycles,ref-cycles,instructions}", "{ref-cycles,cycles,instructions}"] {
        check_on_each_target(board, events, |bench| {
            assert_eq!(bench.row("ref-cycles").value(), Err(Missing::Unsupported));
            assert_eq!(bench.row("instructions").trust(), Trust::Exact);
        });
    }
}

#[test]
fn a_group_stays_pinned_when_its_leader_is_unsupported() {
    let events = &format!("{{ref-cycles,r20}}:D,{}", raw_events(10));
    Scenario { events, ..THREAD }
        .check(board, |bench| assert_eq!(bench.row("r20").trust(), Trust::Exact));
}

#[test]
fn top_down_shares_go_down_with_a_group_too_large() {
    let sim = || Sim::new(machines::intel_hybrid(), 1).with_counters("cpu_core", 1);
    let events = "{cpu_core/r1/,cpu_core/r2/,cpu_core/topdown-retiring/}";
    Scenario { events, ..SYSTEM }.check(sim, |bench| {
        assert_eq!(bench.counts(), [Err(Missing::GroupTooLarge { accepted: 3 }); 4]);
    });
}
