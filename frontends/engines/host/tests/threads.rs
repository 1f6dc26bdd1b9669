//! `--per-thread` on the simulated PMU, where each thread's true counts are known.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Display;
use std::rc::Rc;
use std::time::Duration;

use pmuscope_core::{Aggregation, Attr, Missing, Note, Plan, Scope, Topdown, Trust};
use pmuscope_host::output::SaveFile;
use pmuscope_host::{
    Attacher, Failure, Host, Launcher, Measurement, Multiplexing, NodeOptions, ResultSet,
    ResultSink, Schedule, Selection, Splitter, StatRequest, Subject, TopdownRequest,
};
use pmuscope_tests::{Scripted, Sim, machines};

const MAIN: u32 = Scripted::COMMAND;

/// Events a second on a Skylake core of 1 GHz. The front end fails on CPU 1, and else the back end.
fn rate(attr: &Attr, cpu: u32) -> f64 {
    match attr.config() {
        0 | 0x3c | 0x010e => 1e9,
        0x019c if cpu == 1 => 2.4e9,
        0x019c => 0.4e9,
        0x02c2 => 0.8e9,
        0x010d => 0.0,
        _ => 1e6,
    }
}

/// The results of an interval or of the total, by location.
#[derive(Debug, Default)]
struct Rows {
    first_counts: BTreeMap<String, (f64, Trust)>,
    frontend_shares: BTreeMap<String, f64>,
    may_be_exchanged: bool,
    missing: Vec<(String, Missing)>,
}

struct Kept(Host, Vec<Rows>, Vec<String>);

impl ResultSink for Kept {
    fn aggregations(
        &mut self,
        _: &Plan<'_>,
        _: &Host,
        _: Option<Aggregation>,
    ) -> Result<Vec<Aggregation>, Failure> {
        Ok(vec![Aggregation::Thread])
    }

    fn begin(&mut self, _: String) -> Result<(), Failure> {
        Ok(())
    }

    fn take(&mut self, results: &ResultSet<'_>, _: Option<Duration>) -> Result<(), Failure> {
        let mut rows = Rows::default();
        for row in results.counts() {
            let place = row.location().to_string();
            rows.missing.extend(row.value().err().map(|reason| (place.clone(), reason)));
            rows.first_counts.entry(place).or_insert_with(|| (row.value().unwrap(), row.trust()));
            rows.may_be_exchanged |= row.notes().any(|note| note == Note::MayBeExchanged);
        }
        let topdown = Topdown::new(results.plan(), self.0.catalog())?;
        for tree in topdown.breakdowns(results) {
            let frontend = tree.roots().find(|node| node.name() == "tma_frontend_bound").unwrap();
            rows.frontend_shares.insert(tree.location().to_string(), frontend.share().unwrap());
        }
        self.1.push(rows);
        Ok(())
    }

    fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        self.2.push(note.to_string());
        Ok(())
    }
}

/// What the command does, and for how many milliseconds it goes on after that.
type Step = (fn(&Sim), u64);

fn server() -> Sim {
    Sim::new(machines::intel_server(), 1).with_rate(rate)
}

/// Counts `events`, or else two levels of top-down.
fn count(sim: Sim, events: Option<&str>, interval_ms: Option<u64>, steps: &[Step]) -> Kept {
    let sim = Rc::new(sim);
    let host = &Host::running(sim.clone(), |warning| panic!("{warning}")).unwrap();
    let mut steps = steps.iter();
    let processes = &Scripted::new(&sim, || {
        let (act, milliseconds) = steps.next()?;
        act(&sim);
        Some(Duration::from_millis(*milliseconds))
    });
    let (scope, event_lists) = (Scope::Tasks, &Vec::from_iter(events.map(String::from)));
    let plan = if events.is_some() {
        let (metric_lists, cgroups) = (&[], &[]);
        let request = StatRequest {
            scope,
            event_lists,
            metric_lists,
            wants_thresholds: true,
            cache_detail: 0,
            cgroups,
            lists_in_cgroup: None,
        };
        request.plan(host, true).unwrap().0.into_owned()
    } else {
        let options = NodeOptions { single_thread: true, ..NodeOptions::default() };
        let request = TopdownRequest { host, scope, metric_lists: &[], cgroups: &[], smt: None };
        request.plan(&Selection::new(options, 2, false), true).unwrap().0.into_owned()
    };
    let (command, mut schedule) = (&[OsString::from("script")], Schedule::default());
    (schedule.timing.interval, schedule.summary) = (interval_ms.map(Duration::from_millis), true);
    let measurement = Measurement {
        host,
        subject: Subject::Command(command.to_vec()),
        command,
        schedule,
        launcher: Launcher::new(host, command).unwrap(),
        processes,
        control: None,
        threads: Some(if sim.reports_exits() {
            Box::new(Splitter::new(&*sim, host.machine()))
        } else {
            Box::new(Attacher::new(&*sim, host.machine()))
        }),
    };
    let mut kept = Kept(host.clone(), Vec::new(), Vec::new());
    let session = measurement.session(&plan, Multiplexing::WithError);
    assert_eq!(measurement.count(&session, None, &mut kept, None::<SaveFile<'_>>).unwrap(), 0);
    drop(measurement);
    assert_eq!(sim.open_descriptors(), 0);
    kept
}

/// Each location with its milliseconds, for each interval and then the total.
fn milliseconds(kept: &Kept) -> Vec<String> {
    let line = |rows: &Rows| {
        let each = rows
            .first_counts
            .iter()
            .map(|(place, (cycles, _))| format!("{place} {:.0}", cycles / 1e6));
        each.collect::<Vec<_>>().join(", ")
    };
    kept.1.iter().map(line).collect()
}

/// 101 runs on CPU 1 for 200 ms, and its child on CPU 2 for 100 ms of that.
const FAMILY: &[Step] = &[
    (|_| {}, 50),
    (
        |sim| {
            sim.fork(MAIN, 101);
            sim.place(101, Some(1));
        },
        50,
    ),
    (
        |sim| {
            sim.fork(101, 102);
            sim.place(102, Some(2));
        },
        100,
    ),
    (|sim| sim.exit(102), 50),
    (
        |sim| {
            sim.exit(101);
            sim.place(MAIN, Some(3));
        },
        50,
    ),
];

#[test]
fn each_thread_has_its_own_exact_count_whatever_cpus_it_ran_on() {
    let kept = count(server(), Some("{cycles,instructions}"), None, FAMILY);
    assert_eq!(milliseconds(&kept), ["TID100 300, TID101 200, TID102 100"]);
    assert!(kept.1[0].first_counts.values().all(|it| it.1 == Trust::Exact), "{:?}", kept.1);
    assert_eq!(kept.2, [""; 0]);
}

#[test]
fn multiplexed_threads_are_scaled_by_their_own_times_and_get_their_own_trees() {
    let kept = count(server(), None, None, FAMILY);
    let Rows { frontend_shares, first_counts, may_be_exchanged, missing } = &kept.1[0];
    for (thread, share) in [("TID100", 0.1), ("TID101", 0.6), ("TID102", 0.1)] {
        assert!((frontend_shares[thread] - share).abs() < 0.001, "{frontend_shares:?}");
        assert_eq!(first_counts[thread].1, Trust::Scaled);
    }
    assert_eq!((frontend_shares.len(), may_be_exchanged), (3, &false));
    assert_eq!(missing, &[]);
    let kept = count(server(), Some("cycles,r1,r2,r3,r4,r5,r6,r7,r8,r9"), None, FAMILY);
    assert_eq!(milliseconds(&kept), ["TID100 300, TID101 200, TID102 100"]);
}

#[test]
fn an_old_kernel_is_doubted_only_where_it_can_exchange_counts() {
    let is_doubted = |events, steps| {
        count(server().without_inherited_group_readers(), events, None, steps).1[0].may_be_exchanged
    };
    assert!(is_doubted(None, FAMILY));
    assert!(!is_doubted(Some("cycles"), FAMILY));
    assert!(!is_doubted(None, &FAMILY[..2]));
}

#[test]
fn a_thread_that_outlasts_the_run_is_among_the_others_with_its_parent() {
    let kept = count(server(), Some("cycles"), None, &FAMILY[..4]);
    assert_eq!(milliseconds(&kept), ["TID102 100, other 450"]);
    assert_eq!(
        kept.2,
        [
            "the rows of `other` have 1 thread still running at the end; `other` also has 1 thread from the start of the run"
        ]
    );
}

#[test]
fn an_interval_has_only_the_threads_whose_share_of_it_is_known() {
    let steps: &[Step] = &[
        (|_| {}, 110),
        (|sim| sim.fork(MAIN, 101), 30),
        (|sim| sim.exit(101), 110),
        (|sim| sim.fork(MAIN, 102), 70),
        (|sim| sim.exit(102), 130),
    ];
    let expected = [
        "TID100 100",
        "TID100 100, TID101 30",
        "other 150",
        "other 120",
        "TID100 50",
        "TID100 450, TID101 30, TID102 70",
    ];
    assert_eq!(milliseconds(&count(server(), Some("cycles"), Some(100), steps)), expected);
}

#[test]
fn threads_that_had_one_id_share_a_row() {
    let life: [Step; 2] = [(|sim| sim.fork(MAIN, 101), 30), (|sim| sim.exit(101), 30)];
    let kept = count(server(), Some("cycles"), None, &life.repeat(2));
    assert_eq!(milliseconds(&kept), ["TID100 120, TID101 60"]);
}

/// The threads of [`FAMILY`] start half a millisecond before they are seen, and 103 ends before that.
#[test]
fn without_reports_new_threads_are_counted_from_when_they_are_seen() {
    let brief: Step = (
        |sim| {
            sim.advance(Duration::from_micros(250));
            sim.fork(MAIN, 103);
            sim.advance(Duration::from_micros(250));
            sim.exit(103);
        },
        50,
    );
    let (steps, sim) = (&[&[brief], &FAMILY[1..]].concat(), || server().without_exit_reports());
    let micros = |kept: &Kept, each: f64| {
        let rows = kept.1[0].first_counts.iter();
        rows.map(|(place, (value, trust))| format!("{place} {:.0} {trust}", value / each))
            .collect::<Vec<_>>()
    };
    let own = ["TID100 300500 mixed", "TID101 199500 mixed", "TID102 99500 mixed"];
    let kept = count(sim(), Some("task-clock,cycles"), None, steps);
    assert_eq!(micros(&kept, 1e-3), [&own[..], &["other 1250 exact"]].concat());
    assert_eq!(kept.1[0].missing, [("other".to_owned(), Missing::NotCounted)]);
    assert!(kept.2[0].starts_with("1 thread ended too soon"), "{:?}", kept.2);
    // These fill the CPU's counters, and so would be multiplexed if each took two.
    assert_eq!(micros(&count(sim(), Some("{cycles,r1,r2,r3,r4}"), None, steps), 1e3), own);
}

#[test]
fn without_reports_time_that_was_missed_does_not_start_a_rotation() {
    let crowd: Step = (
        |sim| {
            (101..120).for_each(|tid| sim.fork(MAIN, tid));
            sim.advance(Duration::from_micros(900));
            (101..120).for_each(|tid| sim.exit(tid));
        },
        1,
    );
    let kept = count(server().without_exit_reports(), Some("cycles,r1,r2,r3"), None, &[crowd; 50]);
    assert_eq!(kept.1[0].first_counts["TID100"].1, Trust::Exact);
}

#[test]
fn without_reports_each_interval_has_its_threads_and_each_thread_its_tree() {
    let kept = count(server().without_exit_reports(), Some("cycles"), Some(120), FAMILY);
    let expected = [
        "TID100 120, TID101 70, TID102 20",
        "TID100 120, TID101 120, TID102 80",
        "TID100 60, TID101 10",
        "TID100 300, TID101 200, TID102 100",
    ];
    assert_eq!(milliseconds(&kept), expected);
    let trusts = kept.1.iter().map(|rows| rows.first_counts["TID101"].1);
    assert!(trusts.eq([Trust::Mixed, Trust::Exact, Trust::Exact, Trust::Mixed]));
    let kept = count(server().without_exit_reports(), None, None, FAMILY);
    for (thread, share) in [("TID100", 0.1), ("TID101", 0.6), ("TID102", 0.1)] {
        assert!((kept.1[0].frontend_shares[thread] - share).abs() < 0.001, "{:?}", kept.1);
    }
}
