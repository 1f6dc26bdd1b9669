//! Limiting counters to cgroups.

use pmuscope_core::{ErrorKind, Missing, Note, Row};
use pmuscope_tests::{Sim, machines};

use crate::scenario::{CGROUP_ROOT, SYSTEM, Scenario, THREAD, notes};

fn with_cgroups() -> Sim {
    let mut files = machines::intel_server();
    for name in ["web", "batch"] {
        files.set(format!("{CGROUP_ROOT}/{name}/cgroup.procs"), "");
    }
    Sim::new(files, 1).with_rate(|_, _| 1000.0)
}

#[test]
fn one_cgroup_applies_to_every_event_and_metric() {
    let scenario =
        Scenario { events: "cs", metrics: "insn_per_cycle", cgroups: &["web"], ..SYSTEM };
    scenario.check(with_cgroups, |bench| {
        let rows = bench.results.counts().chain(bench.results.metrics());
        assert_eq!(rows.map(Row::cgroup).collect::<Vec<_>>(), [Some("web"); 4]);
        assert_eq!((bench.value("cs"), bench.value("insn_per_cycle")), (8000.0, 1.0));
    });
}

#[test]
fn several_cgroups_are_paired_with_the_events_in_order() {
    let scenario = Scenario { events: "r1,r1,r1,r1", cgroups: &["web", "", "batch"], ..SYSTEM };
    scenario.check(with_cgroups, |bench| {
        let cgroups: Vec<_> = bench.results.counts().map(Row::cgroup).collect();
        assert_eq!(cgroups, [Some("web"), None, Some("batch"), None]);
    });
}

#[test]
fn an_absent_cgroup_is_told_from_an_unsupported_event() {
    let events = "cycles,stalled-cycles-backend";
    Scenario { events, cgroups: &["absent", "web"], ..SYSTEM }.check(with_cgroups, |bench| {
        assert_eq!(bench.counts(), [Err(Missing::NoSuchCgroup), Err(Missing::Unsupported)]);
    });
}

#[test]
fn an_uncore_unit_says_that_it_ignores_the_cgroup() {
    let scenario = Scenario { events: "imc/clockticks/", cgroups: &["web"], ..SYSTEM };
    scenario.check(with_cgroups, |bench| {
        assert_eq!(notes(bench.row("imc/clockticks/")), [Note::WholeSystem]);
    });
}

#[test]
fn pairings_that_cannot_work_are_refused() {
    let two = Scenario { cgroups: &["web", "batch"], ..SYSTEM };
    for scenario in [
        Scenario { events: "r1", ..two },
        Scenario { events: "{r1,r2}", ..two },
        Scenario { metrics: "insn_per_cycle", ..two },
        Scenario { events: "r1", cgroups: &["web"], ..THREAD },
    ] {
        assert!(matches!(scenario.error(with_cgroups).kind(), ErrorKind::Cgroups(_)));
    }
}
