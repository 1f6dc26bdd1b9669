//! The whole of `stat` and `topdown` on the simulated PMU, whose true counts are known.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::Cursor;
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;

use pmuscope_core::{Aggregation, Attr, Plan, Scope, Topdown, Trust};
use pmuscope_host::{
    Alternation, Background, Extent, Failure, FileOptions, Host, HostOptions, Import, Launcher,
    Measurement, Message, Multiplexing, NodeOptions, RecordingSink, ResultSet, ResultSink,
    Schedule, Selection, StatRequest, Subject, Supervisor, TopdownRequest, drill_down,
};
use pmuscope_tests::{Scripted, Sim, machines};

static COMMAND: LazyLock<[OsString; 1]> = LazyLock::new(|| ["script".into()]);

/// The shares of the slots that follow from [`rate`].
const LEVEL_1: [(&str, f64); 4] = [
    ("tma_frontend_bound", 0.6),
    ("tma_bad_speculation", 0.05),
    ("tma_backend_bound", 0.15),
    ("tma_retiring", 0.2),
];
const FRONTEND: [(&str, f64); 2] = [("tma_fetch_latency", 0.5), ("tma_fetch_bandwidth", 0.1)];

/// Events a second on a Skylake core of 1 GHz, which has four slots in a cycle.
fn rate(attr: &Attr, _cpu: u32) -> f64 {
    match attr.config() {
        // Cycles, and micro-operations issued.
        0 | 0x3c | 0x010e => 1e9,
        // Slots with no micro-operation delivered, and cycles with none at all.
        0x019c => 2.4e9,
        0x0400_019c => 0.5e9,
        // Slots retired.
        0x02c2 => 0.8e9,
        // Cycles of recovery.
        0x010d => 0.0,
        _ => 1e6,
    }
}

/// Keeps the results that it is given.
#[derive(Default)]
struct Kept {
    host: Option<Host>,
    /// The end of each interval, or `None` for a total, with the first count and the number of runs.
    counts: Vec<(Option<Duration>, f64, u32)>,
    /// The latest shares of the top-down nodes.
    shares: BTreeMap<String, f64>,
    is_multiplexed: bool,
    notes: Vec<String>,
}

impl ResultSink for Kept {
    fn aggregations(
        &mut self,
        _: &Plan<'_>,
        host: &Host,
        _: Option<Aggregation>,
    ) -> Result<Vec<Aggregation>, Failure> {
        self.host = Some(host.clone());
        Ok(vec![Aggregation::All])
    }

    fn begin(&mut self, _: String) -> Result<(), Failure> {
        Ok(())
    }

    fn take(&mut self, results: &ResultSet<'_>, time: Option<Duration>) -> Result<(), Failure> {
        let first = results.counts().next().unwrap();
        self.counts.push((time, first.value().unwrap(), results.runs()));
        self.is_multiplexed |= results.counts().any(|row| row.trust() == Trust::Scaled);
        let topdown = Topdown::new(results.plan(), self.host.as_ref().unwrap().catalog())?;
        for node in topdown.breakdowns(results).flat_map(pmuscope_core::Breakdown::nodes) {
            self.shares.insert(node.name().into(), node.share().unwrap());
        }
        Ok(())
    }

    fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        self.notes.push(note.to_string());
        Ok(())
    }
}

struct Text<'t>(&'t mut String);

impl RecordingSink for Text<'_> {
    fn write(&mut self, lines: &str) -> Result<(), Failure> {
        self.0.push_str(lines);
        Ok(())
    }
}

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

fn no_warning(warning: &Message) {
    panic!("{warning}");
}

fn machine() -> (Rc<Sim>, Host) {
    let sim = Rc::new(Sim::new(machines::intel_server(), 1).with_rate(rate));
    (sim.clone(), Host::running(sim, no_warning).unwrap())
}

/// Processes whose commands last for each of `times` in turn, in milliseconds.
fn lasting<'s>(sim: &'s Sim, times: &'s [u64]) -> Scripted<'s> {
    let mut steps = times.iter().cycle().flat_map(|&time| [Some(ms(time)), None]);
    Scripted::new(sim, move || steps.next().flatten())
}

fn measurement<P>(host: &Host, processes: P, schedule: Schedule) -> Measurement<'_, P> {
    let (command, subject) = (&*COMMAND, Subject::Command(COMMAND.to_vec()));
    let launcher = Launcher::new(host, command).unwrap();
    Measurement {
        host,
        subject,
        command,
        schedule,
        launcher,
        processes,
        control: None,
        threads: None,
    }
}

fn instructions(host: &Host) -> Plan<'static> {
    let request = StatRequest {
        scope: Scope::Tasks,
        event_lists: &["instructions".into()],
        metric_lists: &[],
        wants_thresholds: true,
        cache_detail: 0,
        cgroups: &[],
        lists_in_cgroup: None,
    };
    request.plan(host, true).unwrap().0.into_owned()
}

/// Counts instructions, and returns the results and their recording.
fn record(times: &[u64], schedule: Schedule) -> (Kept, String) {
    let (sim, host) = machine();
    let (processes, plan) = (lasting(&sim, times), instructions(&host));
    let measurement = measurement(&host, &processes, schedule);
    let session = measurement.session(&plan, Multiplexing::Scaled);
    let (mut live, mut text) = (Kept::default(), String::new());
    assert_eq!(measurement.count(&session, None, &mut live, Some(Text(&mut text))).unwrap(), 0);
    assert_eq!((sim.open_descriptors(), &live.notes), (0, &Vec::new()));
    (live, text)
}

fn import(text: String, metrics: &[String], sink: &mut Kept) {
    let import = Import {
        path: Path::new("recording"),
        file: FileOptions::default(),
        catalog: HostOptions::new(no_warning),
        metrics,
        topdown: None,
        wants_thresholds: true,
        extent: Extent::AsMade,
    };
    import.read_from(Cursor::new(text), sink).unwrap();
}

/// Counts instructions, and checks that the recording of that gives the same results.
fn stat(times: &[u64], schedule: Schedule) -> Vec<(Option<Duration>, f64, u32)> {
    let ((live, text), mut replayed) = (record(times, schedule), Kept::default());
    import(text, &[], &mut replayed);
    assert_eq!(replayed.counts, live.counts);
    live.counts
}

/// Counts two levels. Also returns the note of drilling down.
fn topdown(times: &[u64], drills: bool, multiplexing: Multiplexing) -> (Kept, Option<String>) {
    let (sim, host) = &machine();
    topdown_of(host, &lasting(sim, times), Schedule::default(), drills, multiplexing)
}

fn topdown_of(
    host: &Host,
    processes: &Scripted<'_>,
    schedule: Schedule,
    drills: bool,
    multiplexing: Multiplexing,
) -> (Kept, Option<String>) {
    let measurement = measurement(host, processes, schedule);
    let request =
        TopdownRequest { host, scope: Scope::Tasks, metric_lists: &[], cgroups: &[], smt: None };
    let options = NodeOptions { level: Some(2), single_thread: true, ..NodeOptions::default() };
    let selection = Selection::new(options, 2, drills);
    let (plan, trial, coverage) = if drills {
        let drilled = drill_down(&request, selection, &measurement).unwrap();
        (drilled.plan, drilled.trial, drilled.coverage)
    } else {
        (request.plan(&selection, true).unwrap().0, None, None)
    };
    let (session, mut kept) = (measurement.session(&plan, multiplexing), Kept::default());
    assert_eq!(measurement.count(&session, trial, &mut kept, None::<Text<'_>>).unwrap(), 0);
    for (name, share) in LEVEL_1.into_iter().chain(FRONTEND) {
        assert!((kept.shares[name] - share).abs() < 0.001, "{name}: {:?}", kept.shares);
    }
    (kept, coverage)
}

#[test]
fn intervals_and_their_total_are_counted_and_saved() {
    let mut schedule = Schedule { summary: true, ..Schedule::default() };
    schedule.timing.interval = Some(ms(100));
    let counts: Vec<_> = stat(&[250], schedule).iter().map(|it| (it.0, it.1)).collect();
    let intervals = [(100, 1e5), (200, 1e5), (250, 5e4)].map(|(end, count)| (Some(ms(end)), count));
    assert_eq!(counts, [&intervals[..], &[(None, 2.5e5)]].concat());
}

#[test]
fn repeats_give_the_mean_and_are_saved() {
    let schedule = Schedule { repeat: Some(3), ..Schedule::default() };
    assert_eq!(stat(&[100, 200, 600], schedule), [(None, 3e5, 3)]);
}

#[test]
fn many_recordings_in_one_file_take_no_more_memory_than_a_few() {
    let (_, text) = record(&[100], Schedule::default());
    let peak_bytes = |recordings| {
        let (text, mut kept) = (text.repeat(recordings), Kept::default());
        kept.counts.reserve(recordings);
        let metrics = ["twice = 2 * instructions".into()];
        let memory = allocation_counter::measure(|| import(text, &metrics, &mut kept));
        assert_eq!(kept.counts.len(), recordings);
        memory.bytes_max
    };
    let few = peak_bytes(50);
    assert!(peak_bytes(500) <= few);
}

#[test]
fn compared_commands_run_alternately_and_each_gets_its_own_mean() {
    let (sim, host) = machine();
    let (processes, plan) = (lasting(&sim, &[100, 400, 300, 600]), instructions(&host));
    let schedule = Schedule { repeat: Some(2), ..Schedule::default() };
    let measurement = measurement(&host, &processes, schedule);
    let commands = ["old".into(), "new".into()];
    let mut alternation =
        Alternation::new(&measurement, &plan, &commands, Aggregation::All).unwrap();
    assert_eq!(alternation.run().unwrap().status, 0);
    let means = alternation.sides.each_ref().map(|side| {
        (&*side.title, side.results.counts().next().unwrap().value(), side.results.runs())
    });
    assert_eq!(means, [("'old'", Ok(2e5), 2), ("'new'", Ok(5e5), 2)]);
}

#[test]
fn a_background_command_is_watched_without_waiting() {
    let (sim, host) = machine();
    let processes = &lasting(&sim, &[100]);
    let mut background = Background::new(&host, &processes).unwrap();
    let (command, task) =
        (Subject::Command(COMMAND.to_vec()), Subject::Processes(vec![Scripted::COMMAND]));
    background.start(&*COMMAND).unwrap();
    assert_eq!([&command, &task].map(|it| background.ending(it)), [None, None]);
    sim.advance(ms(100));
    assert_eq!(background.ending(&command).unwrap(), "'script' has ended with status 0");
    assert_eq!(background.ending(&task).unwrap(), "There is no process 100 any more");
    assert!(background.check_tasks(&task).is_err());
}

#[test]
fn a_user_is_offered_their_other_processes_newest_first() {
    let mut files = machines::intel_server();
    for (name, pid, user, words) in [
        ("self", 9, 1000, "pmuscope"),
        ("9", 9, 1000, "pmuscope"),
        ("7", 7, 1000, "editor\0notes"),
        ("12", 12, 1000, "shell"),
        ("1", 1, 0, "init"),
    ] {
        files.set(format!("/proc/{name}/status"), format!("Tgid:\t{pid}\nUid:\t0\t{user}\t0\t0"));
        files.set(format!("/proc/{name}/cmdline"), words);
    }
    let sim = Rc::new(Sim::new(files, 1));
    let (processes, host) = (&lasting(&sim, &[]), Host::running(sim.clone(), no_warning).unwrap());
    let offered = Background::new(&host, &processes).unwrap().processes();
    let offered: Vec<_> = offered.iter().map(|(pid, words)| (*pid, words.trim())).collect();
    assert_eq!(offered, [(12, "shell"), (7, "editor notes")]);
}

#[test]
fn two_levels_are_multiplexed_in_one_run() {
    let (kept, _) = topdown(&[1000], false, Multiplexing::WithError);
    assert_eq!((kept.shares.len(), kept.is_multiplexed), (12, true));
}

#[test]
fn without_multiplexing_the_same_shares_come_from_several_runs() {
    let (kept, _) = topdown(&[100], false, Multiplexing::RunByRun);
    assert_eq!((kept.shares.len(), kept.is_multiplexed), (12, false));
}

#[test]
fn drilling_down_a_long_run_opens_only_the_bottleneck() {
    let (kept, coverage) = topdown(&[2000], true, Multiplexing::WithError);
    assert_eq!(kept.shares.len(), LEVEL_1.len() + FRONTEND.len());
    assert!(coverage.unwrap().starts_with("the first 1.0 s went"));
}

#[test]
fn drilling_down_runs_a_short_command_once_for_each_level() {
    let (kept, coverage) = topdown(&[300], true, Multiplexing::WithError);
    assert_eq!(kept.shares.len(), LEVEL_1.len() + FRONTEND.len());
    assert!(coverage.unwrap().starts_with("the command was run 2 times"));
}

/// Drills down a run that is bound by the back end for 2 s, and then by the front end for 8 s.
/// The shares must be those of the second phase, with the parts of the front end.
fn after_a_long_start(schedule: Schedule) -> (Kept, Option<String>) {
    let is_starting = Rc::new(Cell::new(true));
    let phase = Rc::clone(&is_starting);
    let sim = Sim::new(machines::intel_server(), 1).with_rate(move |attr, cpu| {
        if phase.get() && attr.config() & 0xffff == 0x019c { 0.0 } else { rate(attr, cpu) }
    });
    let sim = Rc::new(sim);
    let mut phases = [(true, 2000), (false, 8000)].into_iter();
    let processes = Scripted::new(&sim, move || {
        let (starts, time) = phases.next()?;
        is_starting.set(starts);
        Some(ms(time))
    });
    let host = Host::running(sim.clone(), no_warning).unwrap();
    topdown_of(&host, &processes, schedule, true, Multiplexing::WithError)
}

#[test]
fn drilling_down_follows_a_bottleneck_that_moves() {
    let (kept, coverage) = after_a_long_start(Schedule::default());
    assert!(kept.shares.contains_key("tma_memory_bound") && coverage.is_some());
}

#[test]
fn drilling_down_starts_after_the_delay() {
    let mut schedule = Schedule::default();
    schedule.timing.delay = ms(2000);
    let (kept, _) = after_a_long_start(schedule);
    assert_eq!(kept.shares.len(), LEVEL_1.len() + FRONTEND.len());
}
