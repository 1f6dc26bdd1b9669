//! Units that serve a whole socket. The server has two memory controllers on each of its two.

use pmuscope_core::{Aggregation, Missing, Note, Scope, Trust};

use crate::scenario::{SYSTEM, Scenario, THREAD, notes, server, steady_server};

const CLOCK: &str = "uncore_imc/clockticks/";

#[test]
fn a_unit_is_opened_once_for_each_instance_and_socket() {
    Scenario { events: CLOCK, ..SYSTEM }.check(steady_server, |bench| {
        let row = bench.row(CLOCK);
        assert_eq!((row.value(), row.pmu()), (Ok(4000.0), Some("uncore_imc")));
        assert_eq!((row.readings(), bench.sim.open_descriptors()), (4, 4));
    });
}

#[test]
fn counts_are_in_the_unit_that_sysfs_gives() {
    let sim = || server().with_rate(|_, _| 16384.0);
    Scenario { events: "imc/cas_count_read/", ..SYSTEM }.check(sim, |bench| {
        let row = bench.row("imc/cas_count_read/");
        assert_eq!((row.value(), row.unit(), row.is_whole()), (Ok(4.0), "MiB", false));
    });
}

#[test]
fn a_unit_has_rows_only_where_its_mask_has_a_cpu() {
    let per = |aggregation| Scenario { events: CLOCK, aggregation, ..SYSTEM };
    for (aggregation, expected, said) in [
        (Aggregation::Socket, "S0=2000 S1=2000", vec![]),
        (Aggregation::Core, "S0-C0=2000 S1-C0=2000", vec![Note::SharedUnit]),
        (Aggregation::Cpu, "CPU0=2000 CPU2=2000", vec![Note::SharedUnit]),
    ] {
        per(aggregation).check(steady_server, |bench| {
            assert_eq!(bench.by_location(CLOCK), expected);
            assert_eq!(notes(bench.rows(CLOCK)[0]), said);
        });
    }
}

#[test]
fn chosen_cpus_outside_the_mask_give_no_count() {
    let on = |cpus| Scenario { events: CLOCK, scope: Scope::Cpus(cpus), ..SYSTEM };
    on("1,3").check(steady_server, |bench| {
        assert_eq!(bench.row(CLOCK).value(), Err(Missing::NotOnTheseCpus));
    });
}

#[test]
fn a_unit_says_when_it_serves_more_than_the_chosen_cpus() {
    let on = |cpus| Scenario { events: CLOCK, scope: Scope::Cpus(cpus), ..SYSTEM };
    for (cpus, said) in [("2", vec![Note::SharedUnit]), ("2-3,6-7", vec![])] {
        on(cpus).check(steady_server, |bench| {
            assert_eq!((bench.value(CLOCK), notes(bench.row(CLOCK))), (2000.0, said.clone()));
        });
    }
}

#[test]
fn beside_a_task_a_unit_counts_for_the_whole_machine() {
    Scenario { events: &format!("cycles,{CLOCK}"), ..THREAD }.check(steady_server, |bench| {
        assert_eq!((bench.value("cycles"), bench.value(CLOCK)), (1000.0, 4000.0));
        assert_eq!(notes(bench.row(CLOCK)), [Note::WholeSystem]);
    });
}

#[test]
fn a_group_is_split_by_instance_and_multiplexed_in_each() {
    let events = "{imc/event=1/,imc/event=2/,imc/event=3/,cycles},{imc/event=4/,imc/event=5/}";
    Scenario { events, ..SYSTEM }.check(steady_server, |bench| {
        let row = bench.row("imc/event=5/");
        assert_eq!((row.value(), row.running()), (Ok(4000.0), Some(0.5)));
        assert_eq!(bench.row("cycles").trust(), Trust::Exact);
    });
}

#[test]
fn a_sum_that_lacks_an_instance_is_suspect() {
    const SECOND_CONTROLLER: u32 = 14;
    let sim = || steady_server().without_event(SECOND_CONTROLLER, 0);
    Scenario { events: CLOCK, ..SYSTEM }.check(sim, |bench| {
        let row = bench.row(CLOCK);
        assert_eq!((row.value(), row.trust()), (Ok(2000.0), Trust::Suspect));
        assert_eq!(notes(row), [Note::Partial]);
    });
}

#[test]
fn a_metric_reads_a_units_raw_count_and_the_time_in_seconds() {
    let sim = || server().with_rate(|_, _| 1e6);
    Scenario { metrics: "memory_bandwidth_read", ..SYSTEM }.play(sim, |bench| {
        bench.start().work(500).total();
        let row = bench.row("memory_bandwidth_read");
        assert_eq!((row.value(), row.unit()), (Ok(4.0 * 64.0), "MB/s"));
    });
}
