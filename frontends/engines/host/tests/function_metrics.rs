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
    record_on(Sim::new(files, 1), [COMMAND; 2], turn, metrics, rate)
}

/// The same, with each function in one of `processes`.
fn record_on(
    sim: Sim,
    processes: [u32; 2],
    turn: Duration,
    metrics: MetricRequest<'_>,
    rate: fn(&Attr, usize) -> f64,
) -> Profile {
    let running = Rc::new(Cell::new(0));
    let seen = Rc::clone(&running);
    let sim = Rc::new(sim.with_rate(move |attr, _| HERTZ * rate(attr, seen.get())));
    let (mut elapsed, mut turns) = (Duration::ZERO, 0_usize);
    let script = Scripted::new(&sim, || {
        for (at, name) in (1..).zip(["fast", "slow", "main"]).filter(|_| turns == 0) {
            sim.map_code(COMMAND, &format!("/nowhere/{name}"), at << 12, 0x1000);
        }
        // The simulator takes samples between steps, so a long turn is many of those.
        let step = turn.min(Duration::from_micros(250));
        running.set(usize::from(elapsed.as_nanos() / turn.as_nanos() % 2 == 1));
        let process = processes[running.get()];
        if processes[1] != COMMAND {
            if turns == 0 {
                sim.fork(COMMAND, processes[1]);
            }
            for other in processes {
                sim.place(other, (other == process).then_some(0));
            }
        }
        sim.run_code(process, &[[0x1100, 0x2100][running.get()], 0x3100]);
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
        symfs: None,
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
    let options = HostOptions::new(ignore);
    let lists = ["rate = instructions / duration_time".to_owned()];
    bind_metrics(&mut profile, options, MetricRequest { lists: &lists, topdown: None }).unwrap();
    for (function, truth) in FUNCTIONS.into_iter().zip([3.0, 0.5]) {
        let value = &metrics(&view(&profile, false), function)[0];
        assert!(value.running.unwrap() < 0.6, "{value:?}");
        assert_near(value, truth * HERTZ);
    }
}

#[test]
fn a_program_in_step_with_the_multiplexing_gets_its_own_values_or_none() {
    let everyday = MetricRequest { lists: &["Everyday".into()], topdown: Some(2) };
    let options = HostOptions::new(ignore);
    let (lists, mut values) = (["rate = instructions / duration_time".to_owned()], 0);
    // The groups take turns of 4 ms.
    for milliseconds in [2, 3, 4, 6, 8, 10, 12, 16] {
        let turn = Duration::from_millis(milliseconds);
        let mut profile = record(machines::intel_server(), turn, everyday, instructions);
        bind_metrics(&mut profile, options, MetricRequest { lists: &lists, topdown: None })
            .unwrap();
        for (function, truth) in FUNCTIONS.into_iter().zip([3.0, 0.5]) {
            let value = &metrics(&view(&profile, false), function)[0];
            if let Some(rate) = value.believed() {
                let error = (rate - truth * HERTZ).abs();
                assert!(error <= value.margin.unwrap(), "{milliseconds} ms: {value:?}");
                values += 1;
            }
        }
    }
    assert!(values >= 12, "{values}");
}

/// The instructions per cycle of both functions, on a board whose counters take no samples.
fn read_ipc(sim: Sim, processes: [u32; 2], turn: Duration) -> (Profile, [MetricValue; 2]) {
    let ipc = MetricRequest { lists: &["insn_per_cycle".into()], topdown: None };
    let profile = record_on(sim.without_overflow_interrupt(), processes, turn, ipc, instructions);
    let values = FUNCTIONS.map(|it| metrics(&view(&profile, false), it).remove(0));
    (profile, values)
}

fn board() -> Sim {
    Sim::new(machines::real_arm_board(), 1)
}

#[test]
fn events_that_cannot_take_samples_are_read_by_a_clock() {
    for processes in [[COMMAND; 2], [COMMAND, COMMAND + 1]] {
        let (profile, values) = read_ipc(board(), processes, Duration::from_millis(100));
        for (value, truth) in values.iter().zip([3.0, 0.5]) {
            assert_near(value, truth);
        }
        assert_eq!(profile.unfollowed_share(), None);
    }
    for value in read_ipc(board(), [COMMAND; 2], Duration::from_micros(20)).1 {
        assert_eq!(value.value, Err(Missing::NotToldApart));
    }
}

#[test]
fn an_old_kernel_reads_what_it_can_follow_and_the_rest_is_measured() {
    let (sim, turn) = (board().without_inherited_group_readers(), Duration::from_millis(100));
    let (profile, [parent, child]) = read_ipc(sim, [COMMAND, COMMAND + 1], turn);
    assert_near(&parent, 3.0);
    assert!(parent.running.unwrap() > 0.99, "{parent:?}");
    assert_eq!(child.value, Err(Missing::NotFollowed));
    assert!((profile.unfollowed_share().unwrap() - 0.5).abs() < 0.01);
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
