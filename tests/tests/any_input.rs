//! Whatever is typed and whatever sysfs holds, the answer is a plan or an error that points inside
//! the text. The cases are seeded.

use std::cell::Cell;
use std::time::Duration;

use pmuscope_core::{
    Attr, Catalog, Control, Counters, CpuIdentity, Descriptor, Errno, Error, Kernel, Machine, Plan,
    Planner, Scope, Subject, Target,
};
use pmuscope_tests::counting::{read_after, totals};
use pmuscope_tests::{Sim, machines};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    ",", ",", "/", "/", "/", ":", "{", "}", "=", " ", "'", "*", "?", "[", "]", "!", "-", "\u{e9}",
    "\u{a0}", "cycles", "cs", "r1a8", "r", "slots", "topdown-retiring", "duration_time", "tool",
    "l1d-miss", "cpu", "cpu_core", "imc", "msr", "tsc", "sched", "sched_switch", "mem:", "event=",
    "config1=", "name=", "cpu=", "percore", "0", "4-7", "0x3c", "0xffffffffffffffff",
    "18446744073709551616", "u", "k", "ppp", "D", "W", "R", "rw",
];

/// Events that every x86 machine here has.
const EVENT: &str = "(cycles|instructions|cs|page-faults|r1a8|sched:sched_switch|mem:0x1000:w)\
                     (:(u|k|uk|D|H))?|(msr/tsc|instructions/cmask=[0-9])/[uk]?";

fn check<S: Strategy>(cases: u32, strategy: &S, property: impl Fn(S::Value)) {
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let test = |value| {
        property(value);
        Ok(())
    };
    TestRunner::new(config).run(strategy, test).unwrap();
}

fn sims() -> [Sim; 3] {
    [machines::intel_server, machines::intel_hybrid, machines::virtual_machine].map(|machine| {
        Sim::new(machine().with("/sys/kernel/tracing/events/sched/sched_switch/id", 316), 1)
    })
}

fn pieces(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..=most).prop_map(|pieces| pieces.concat())
}

/// A good list, with some pieces put in at one place.
fn damaged_list() -> impl Strategy<Value = String> {
    let list = format!("({EVENT}),\\{{({EVENT}),({EVENT})\\}}(:W)?");
    let list = prop::string::string_regex(&list).unwrap();
    (list, any::<prop::sample::Index>(), pieces(2)).prop_map(|(mut list, at, pieces)| {
        list.insert_str(at.index(list.len() + 1), &pieces);
        list
    })
}

#[track_caller]
fn assert_points_inside(error: Error, text: &str) {
    assert!(error.span().is_some_and(|span| text.get(span).is_some()), "{error:?}");
}

/// The name of each row, after counting. Every value is finite.
fn count(kernel: &impl Kernel, sim: &Sim, plan: &Plan<'_>, target: Target<'_>) -> Vec<String> {
    let counters = Counters::open(kernel, plan, target).unwrap();
    let results = totals(plan, &read_after(sim, counters, Duration::from_millis(8)));
    let rows = results.counts().chain(results.metrics());
    assert!(rows.clone().filter_map(|row| row.value().ok()).all(f64::is_finite));
    rows.map(|row| row.name().to_owned()).collect()
}

#[test]
fn any_list_of_events_gets_rows_or_a_located_error_and_no_rows() {
    for sim in &sims() {
        let machine = Machine::discover(sim).unwrap();
        let catalog = Catalog::new(&machine);
        check(2000, &prop_oneof![pieces(8), damaged_list()], |list| {
            let mut planner = Planner::new(catalog, sim, Scope::Tasks).unwrap();
            let outcome = planner.add_events(&list);
            let rows = count(sim, sim, &planner.finish().unwrap(), Target::CallingThread);
            assert_eq!(rows.is_empty(), outcome.is_err());
            outcome.unwrap_or_else(|error| assert_points_inside(error, &list));
        });
    }
}

#[test]
fn good_events_get_rows_under_their_own_names_in_a_group_or_not() {
    for sim in &sims() {
        let machine = Machine::discover(sim).unwrap();
        let catalog = Catalog::new(&machine);
        let events = prop::collection::vec(EVENT, 1..8);
        let brackets = select(&[("", ""), ("{", "}"), (" name { ", " }:W")][..]);
        check(300, &(events, brackets), |(mut events, (open, close))| {
            let mut planner = Planner::new(catalog, sim, Scope::AllCpus).unwrap();
            planner.add_events(&format!("{open}{}{close}", events.join(" , "))).unwrap();
            let mut rows = count(sim, sim, &planner.finish().unwrap(), Target::Cpus);
            // A hybrid has a row for each type of core.
            rows.dedup();
            events.dedup();
            assert_eq!(rows, events);
        });
    }
}

#[test]
fn any_list_of_cpus_or_metrics_is_taken_or_gets_a_located_error() {
    let [sim, ..] = &sims();
    let machine = Machine::discover(sim).unwrap();
    let catalog = Catalog::new(&machine);
    check(1000, &"([0-9]|[-, \u{e9}\u{a0}]|4294967295|smi){0,6}", |list| {
        match Planner::new(catalog, sim, Scope::Cpus(&list)) {
            Ok(mut planner) => assert_points_inside(planner.add_metrics(&list).unwrap_err(), &list),
            Err(error) => assert_points_inside(error, &list),
        }
        let outcome = Planner::new(catalog, sim, Scope::Tasks).unwrap().add_metrics(&list);
        outcome.unwrap_or_else(|error| assert_points_inside(error, &list));
    });
}

/// A kernel that gives other content for one of the files that are read.
struct Garbling<'a> {
    sim: &'a Sim,
    reads_before: Cell<Option<u32>>,
    content: &'a [u8],
}

impl Kernel for Garbling<'_> {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        self.sim.open(attr, subject, cpu, leader)
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        self.sim.read(leader, words)
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        self.sim.control(leader, control)
    }

    fn close(&self, descriptor: Descriptor) {
        self.sim.close(descriptor);
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        let reads_before = self.reads_before.get();
        self.reads_before.set(reads_before.and_then(|reads| reads.checked_sub(1)));
        if reads_before != Some(0) {
            return self.sim.read_file(path, buffer);
        }
        buffer[..self.content.len()].copy_from_slice(self.content);
        Ok(self.content.len())
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        self.sim.list_dir(path, visit)
    }

    fn identify_cpu(&self) -> CpuIdentity {
        self.sim.identify_cpu()
    }
}

#[test]
fn one_garbled_file_costs_no_more_than_the_events_that_rest_on_it() {
    #[rustfmt::skip]
    const CONTENTS: &[&[u8]] = &[
        b"", b"0", b"1", b"-1", b"7,0", b"9-3", b"0-99", b"4294967295", b"nan", b"1e999",
        b"\xff\xfe", b"config:63-0", b"config:64", b"event=", b"event=?", b"event=0x100",
    ];
    for sim in &sims()[..2] {
        check(600, &(1..130_u32, select(CONTENTS)), |(reads_before, content)| {
            // The first file is the list of CPUs, without which there is no machine.
            let kernel = Garbling { sim, reads_before: Cell::new(Some(reads_before)), content };
            let machine = Machine::discover(&kernel).unwrap();
            let mut planner =
                Planner::new(Catalog::new(&machine), &kernel, Scope::AllCpus).unwrap();
            for list in ["cycles", "instructions", "imc/cas_count_read/", "topdown-retiring"] {
                planner.add_events(list).unwrap_or_else(|error| assert_points_inside(error, list));
            }
            planner.add_metrics("insn_per_cycle").unwrap();
            planner.add_events("page-faults").unwrap();
            let rows = count(&kernel, sim, &planner.finish().unwrap(), Target::Cpus);
            assert!(rows.iter().any(|name| name == "page-faults"));
        });
    }
}
