//! The metrics of each function, from `record` on the simulated PMU, where the true rates are known.
//!
//! The simulated code has no symbols, so each function is a library of its own.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::File;
use std::rc::Rc;
use std::time::Duration;

use pmuscope_core::{Attr, Category, Missing, Note, Scope, Stacks, Trust};
use pmuscope_host::output::Destination;
use pmuscope_host::profiles::{bind_metrics, bind_recorded_metrics};
use pmuscope_host::{Host, HostOptions, Message, MetricRequest, RecordRequest, Subject};
use pmuscope_profile::record::Options;
use pmuscope_profile::{Key, MetricOrder, MetricValue, Profile, Query, Reader, View};
use pmuscope_tests::{Files, Scripted, Sim, machines};

const COMMAND: u32 = Scripted::COMMAND;
const FUNCTIONS: [&str; 2] = ["fast", "slow"];
const HERTZ: f64 = 2e9;

fn ignore(_: &Message) {}

/// Records `fast` and `slow` in turns of `turn`, both called from `main`. `rate` gives the events in a
/// cycle of either.
fn record(
    files: Files,
    turn: Duration,
    metrics: MetricRequest<'_>,
    rate: fn(&Attr, usize) -> f64,
) -> Profile {
    let running = Rc::new(Cell::new(0));
    let seen = Rc::clone(&running);
    let sim = Rc::new(Sim::new(files, 1).with_rate(move |attr, _| HERTZ * rate(attr, seen.get())));
    let (mut elapsed, mut turns) = (Duration::ZERO, 0_usize);
    let script = Scripted::new(&sim, || {
        for (at, name) in (1..).zip(["fast", "slow", "main"]).filter(|_| turns == 0) {
            sim.map_code(COMMAND, &format!("/nowhere/{name}"), at << 12, 0x1000);
        }
        // The simulator takes samples between steps, so a long turn is many of those.
        let step = turn.min(Duration::from_micros(250));
        running.set(usize::from(elapsed.as_nanos() / turn.as_nanos() % 2 == 1));
        sim.run_code(COMMAND, &[[0x1100, 0x2100][running.get()], 0x3100]);
        (elapsed, turns) = (elapsed + step, turns + 1);
        (elapsed <= Duration::from_secs(2)).then_some(step)
    });
    let (folder, command) = (tempfile::tempdir().unwrap(), [OsString::from("app")]);
    let path = folder.path().join("perf.data");
    let request = RecordRequest {
        event_lists: &[],
        metrics,
        rate: None,
        options: Options::new().with_stacks(Stacks::FramePointers),
        scope: Scope::Tasks,
        subject: &Subject::Command(command.to_vec()),
        cgroups: &[],
        lists_in_cgroup: None,
        command: &command,
        delay: Duration::ZERO,
        control: None,
        timeout: None,
        destination: Destination::or_standard_output(Some(&path)),
        command_line: &[],
        is_quiet: true,
    };
    let host = Host::running(sim.clone(), ignore).unwrap();
    assert_eq!(request.record(&host, &*sim, || Ok(&script)).unwrap(), 0);
    let mut profile = Reader::new().read_file(File::open(&path).unwrap()).unwrap();
    bind_recorded_metrics(&mut profile, ignore).unwrap();
    profile
}

fn view(profile: &Profile, children: bool) -> View<'_> {
    View::new(profile, 0, &Query::new().sort([Key::Dso]).children(children)).unwrap()
}

fn metrics(view: &View<'_>, function: &str) -> Vec<MetricValue> {
    let entry = view.entries().iter().find(|it| it.cells()[0].text() == Some(function)).unwrap();
    view.meter().unwrap().measure(entry)
}

/// `fast` retires 3 instructions in a cycle, and `slow` 0.5. Any other event is one in 100 cycles.
fn instructions(attr: &Attr, function: usize) -> f64 {
    match (attr.pmu_type(), attr.config() & 0xffff) {
        (Attr::HARDWARE, 0) | (_, 0x3c | 0x11) => 1.0,
        (Attr::HARDWARE, 1) | (_, 0xc0 | 0x08) => [3.0, 0.5][function],
        _ => 0.01,
    }
}

fn ipc(files: Files, turn: Duration) -> Profile {
    record(
        files,
        turn,
        MetricRequest { lists: &["insn_per_cycle".into()], topdown: None },
        instructions,
    )
}

#[track_caller]
fn assert_near(value: &MetricValue, truth: f64) {
    let error = (value.value.unwrap() - truth).abs();
    assert!(error < 0.1 * truth && error <= value.margin.unwrap(), "{value:?} is not {truth}");
}

#[test]
fn functions_get_their_own_values_however_fast_they_alternate() {
    for microseconds in [1_000_000, 1000, 20] {
        let profile = ipc(machines::real_arm_board(), Duration::from_micros(microseconds));
        for (function, truth) in FUNCTIONS.into_iter().zip([3.0, 0.5]) {
            let value = &metrics(&view(&profile, false), function)[0];
            assert_near(value, truth);
            assert_eq!((value.trust, &value.notes[..]), (Trust::Scaled, &[Note::Sampled][..]));
        }
    }
}

#[test]
fn children_give_a_caller_the_ratio_of_the_summed_counts() {
    let profile = ipc(machines::intel_server(), Duration::from_millis(1));
    assert_near(&metrics(&view(&profile, true), "main")[0], 1.75);
    let listed: Vec<_> =
        profile.events().iter().filter(|it| it.is_listed()).map(|it| it.name()).collect();
    assert_eq!(listed, [Some("cpu-clock")]);
}

#[test]
fn entries_are_ordered_by_a_metric() {
    let profile = ipc(machines::intel_server(), Duration::from_millis(1));
    for (is_ascending, expected) in
        [(false, ["fast", "main", "slow"]), (true, ["slow", "main", "fast"])]
    {
        let all = view(&profile, true);
        let query = all.query().clone().order_by(Some(MetricOrder { metric: 0, is_ascending }));
        let names: Vec<_> = all
            .with(&query)
            .unwrap()
            .entries()
            .iter()
            .map(|it| it.cells()[0].to_string())
            .collect();
        assert_eq!(names, expected);
    }
}

#[test]
fn multiplexed_events_are_scaled_and_time_is_the_function_s_own() {
    let everyday = MetricRequest { lists: &["Everyday".into()], topdown: Some(2) };
    let mut profile =
        record(machines::intel_server(), Duration::from_millis(100), everyday, instructions);
    let options = HostOptions { machine: None, model: None, metrics_files: &[], warn: ignore };
    let lists = ["rate = instructions / duration_time".to_owned()];
    bind_metrics(&mut profile, options, MetricRequest { lists: &lists, topdown: None }).unwrap();
    for (function, truth) in FUNCTIONS.into_iter().zip([3.0, 0.5]) {
        let value = &metrics(&view(&profile, false), function)[0];
        assert!(value.running.unwrap() < 0.6, "{value:?}");
        assert_near(value, truth * HERTZ);
    }
}

/// Of 6 slots in a cycle, `fast` retires 80%, and `slow` loses 70% to the back end.
fn slots(attr: &Attr, function: usize) -> f64 {
    let shares = match attr.config() & 0xffff {
        0x01a4 | 0x0400 => [1.0, 1.0],
        0x02c2 => [0.8, 0.15],
        0x02a4 => [0.1, 0.7],
        0x019c => [0.05, 0.1],
        _ => [0.001; 2],
    };
    6.0 * shares[function]
}

#[test]
fn intel_s_tree_is_sampled_without_the_shares_of_slots() {
    let level_1 = MetricRequest { lists: &[], topdown: Some(1) };
    let profile = record(machines::intel_hybrid(), Duration::from_micros(20), level_1, slots);
    let view = view(&profile, false);
    for (function, cause, truth) in
        [("fast", Category::Retiring, 80.0), ("slow", Category::Backend, 70.0)]
    {
        let values = metrics(&view, function);
        let value = values.iter().find(|it| it.is_cause).unwrap_or_else(|| panic!("{values:#?}"));
        assert_eq!(value.metric.node.as_ref().unwrap().category, cause);
        assert_near(value, truth);
    }
}

#[test]
fn a_refused_event_is_the_reason_for_no_value() {
    let profile = ipc(machines::virtual_machine(), Duration::from_secs(1));
    let value = &metrics(&view(&profile, false), "fast")[0];
    assert!(matches!(value.value, Err(Missing::NoPmu { .. })), "{value:?}");
}
