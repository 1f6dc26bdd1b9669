//! Telling apart why the kernel says no, and making do where that is possible.

use pmuscope_core::{Attr, ErrorKind, Flag, Missing, Note, Row, Trust};
use pmuscope_tests::{Files, Sim, machines};

use crate::scenario::{PARANOID, SYSTEM, Scenario, THREAD, board, notes, raw_events, server};

fn user_on(machine: fn() -> Files, level: i8) -> impl Fn() -> Sim {
    move || {
        let files = machine().with(PARANOID, level);
        let rate = |attr: &Attr, _| if attr.has(Flag::ExcludeKernel) { 900.0 } else { 1000.0 };
        Sim::new(files, 1).unprivileged().with_rate(rate)
    }
}

fn user(level: i8) -> impl Fn() -> Sim {
    user_on(machines::intel_server, level)
}

#[test]
fn paranoid_1_allows_both_sides_of_a_task() {
    Scenario { events: "cycles,context-switches", ..THREAD }.check(user(1), |bench| {
        for row in bench.results.counts() {
            assert_eq!((row.value(), notes(row)), (Ok(1000.0), vec![]));
        }
    });
}

#[test]
fn paranoid_2_leaves_the_user_side_and_the_rows_say_so() {
    let events = "page-faults,branches:u,task-clock";
    Scenario { events, metrics: "insn_per_cycle", ..THREAD }.check(user(2), |bench| {
        let outcome = |name| (bench.value(name), notes(bench.row(name)));
        assert_eq!(outcome("page-faults"), (900.0, vec![Note::UserOnly]));
        assert_eq!(outcome("insn_per_cycle"), (1.0, vec![Note::UserOnly]));
        assert_eq!(outcome("branches:u"), (900.0, vec![]));
        assert_eq!(outcome("task-clock"), (1000.0, vec![Note::ClockIncludesKernel]));
    });
}

#[test]
fn a_user_side_count_over_the_whole_clock_is_mixed() {
    Scenario { metrics: "cycles_frequency", ..THREAD }.check(user(2), |bench| {
        let row = bench.row("cycles_frequency");
        assert_eq!(row.trust(), Trust::Mixed);
        assert!(notes(row).contains(&Note::DifferentSides));
    });
}

#[test]
fn paranoid_2_forbids_what_has_no_user_side() {
    let events = "cycles:k,cycles:uk,context-switches,cpu-migrations,msr/tsc/";
    Scenario { events, ..THREAD }.check(user(2), |bench| {
        let refusal = Err(Missing::Paranoid { level: 2, allowed_at: 1 });
        assert_eq!(bench.counts(), [refusal; 5]);
    });
}

#[test]
fn paranoid_2_is_not_blamed_for_what_root_cannot_count_either() {
    let scenario = Scenario { events: "cycles:p,stalled-cycles-backend", ..THREAD };
    for sim in [&server as &dyn Fn() -> Sim, &user(2)] {
        scenario.check(sim, |bench| {
            assert_eq!(bench.counts(), [Err(Missing::Unsupported); 2]);
        });
    }
    Scenario { events: &format!("{{{}}}", raw_events(5)), ..THREAD }.check(user(2), |bench| {
        assert_eq!(bench.row("r5").value(), Err(Missing::GroupTooLarge { accepted: 4 }));
    });
}

#[test]
fn paranoid_3_and_4_forbid_everything() {
    for level in [3, 4] {
        Scenario { events: "cycles:u,task-clock", ..THREAD }.check(user(level), |bench| {
            let refusal = Err(Missing::Paranoid { level, allowed_at: 2 });
            assert_eq!(bench.counts(), [refusal; 2]);
        });
    }
}

#[test]
fn whole_cpus_need_paranoid_0() {
    let scenario = Scenario { events: "cycles", ..SYSTEM };
    for level in 1..=4 {
        scenario.check(user(level), |bench| {
            let refusal = Missing::Paranoid { level, allowed_at: 0 };
            assert_eq!(bench.row("cycles").value(), Err(refusal));
        });
    }
    scenario.check(user(0), |bench| assert_eq!(bench.value("cycles"), 8000.0));
}

#[test]
fn context_switches_with_the_kernel_excluded_are_missing() {
    Scenario { events: "cs:u,migrations:u,cs:k", ..THREAD }.check(server, |bench| {
        assert_eq!(bench.row("cs:u").value(), Err(Missing::KernelExcluded));
        assert_eq!(bench.row("migrations:u").value(), Err(Missing::KernelExcluded));
        assert!(bench.value("cs:k") > 0.0);
    });
}

#[test]
fn a_virtual_machine_without_a_pmu_is_named_whoever_asks() {
    let root = || Sim::new(machines::virtual_machine(), 1);
    let events = "cycles,r1a8,cpu/event=0xc0/,inst_retired.any,LLC-loads,page-faults";
    for sim in [&root as &dyn Fn() -> Sim, &user_on(machines::virtual_machine, 2)] {
        Scenario { events, metrics: "insn_per_cycle,tma_retiring", ..THREAD }.check(sim, |bench| {
            assert!(bench.value("page-faults") > 0.0);
            for name in events.split(',').take(5).chain(["insn_per_cycle", "tma_retiring"]) {
                let refusal = Missing::NoPmu { virtualized: true };
                assert_eq!(bench.row(name).value(), Err(refusal), "{name}");
            }
        });
    }
}

#[test]
fn the_default_events_are_what_this_user_can_count_here() {
    let scenario = Scenario { defaults: true, derived: true, ..THREAD };
    scenario.check(user_on(machines::virtual_machine, 2), |bench| {
        let rows = bench.results.counts().chain(bench.results.metrics());
        let names: Vec<_> = rows.map(Row::name).collect();
        assert_eq!(names, ["task-clock", "page-faults", "CPUs_utilized", "page_faults_per_second"]);
        let left_out: Vec<_> = bench.results.left_out().collect();
        assert_eq!(left_out.len(), 8);
        let expected = ("context-switches", Missing::Paranoid { level: 2, allowed_at: 1 });
        assert_eq!(left_out[0], expected);
        assert_eq!(left_out[2], ("cpu-cycles", Missing::NoPmu { virtualized: true }));
    });
}

#[test]
fn a_default_event_that_a_metric_asks_for_still_explains_that_metric() {
    let sim = || Sim::new(machines::arm_board(), 1);
    Scenario { defaults: true, metrics: "branch_miss_rate", ..THREAD }.check(sim, |bench| {
        let row = bench.row("branch_miss_rate");
        assert_eq!(row.value(), Err(Missing::Unsupported));
        assert_eq!(row.missing_input(), Some("branch-misses"));
    });
}

#[test]
fn too_few_descriptors_is_an_error_that_says_how_many_would_do() {
    for (sim, needed) in [(server as fn() -> Sim, 32), (board, 8)] {
        let scenario = Scenario { events: "{r1,r2,r3},cs", ..SYSTEM };
        for limit in 0..needed {
            let error = scenario.error(|| sim().with_descriptor_limit(limit));
            assert_eq!(error.kind(), ErrorKind::TooFewDescriptors { needed: needed as u64 });
        }
        let sim = || sim().with_descriptor_limit(needed);
        scenario.check(sim, |bench| assert_eq!(bench.sim.open_descriptors(), needed));
    }
}

#[test]
fn one_driver_with_an_unreadable_mask_does_not_spoil_the_machine() {
    let sim = || {
        let files =
            machines::intel_server().with("/sys/bus/event_source/devices/power/cpumask", "-1");
        Sim::new(files, 1)
    };
    Scenario { events: "power/energy-pkg/,cycles", ..SYSTEM }.check(sim, |bench| {
        assert_eq!(bench.row("power/energy-pkg/").value(), Err(Missing::NotOnTheseCpus));
        assert_eq!(bench.row("cycles").trust(), Trust::Exact);
    });
}
