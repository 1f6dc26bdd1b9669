//! Recordings of the simulated PMU: a replay has every row of the live run, whatever the machine.

use std::fmt::{self, Write};
use std::time::Duration;

use pmuscope_core::{
    Aggregation, Catalog, Counters, Machine, MetricInfo, Plan, Planner, Recorded, RecordedPlan,
    Recorder, RecordingHeader, RecordingReader, Results, Row, Scope, Snapshot, Table,
};
use pmuscope_tests::{Files, Sim, machines};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

use crate::scenario::{SYSTEM, Scenario, THREAD, notes, raw_events, server};

/// Written by version 1, and never to be written again. A later version adds a file of its own.
///
/// Two groups are multiplexed on a simulated board, each with its own `cycles`. In a second, CPU 0 has
/// 1,000 cycles, 2,000 instructions and 50 of each raw event, and CPU 1 twice as many.
pub(crate) const FROZEN: &str = include_str!("../../data/recording-v1.jsonl");

/// What `Recorder::start` says is enough.
const BUFFER: usize = 8 << 10;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// All that a layout can ask of each row.
fn rows(results: &Results<'_>) -> Vec<String> {
    let describe = |row: Row<'_>| {
        let beside: Vec<_> = row.metrics_beside().map(Row::name).collect();
        let heading =
            (row.pmu(), row.needs_pmu(), row.cgroup(), row.unit(), row.is_shown(), beside);
        let times = (row.running(), row.time_running_ns(), row.readings(), row.is_whole());
        let verdict = (notes(row), row.missing_input(), row.over_threshold());
        format!("{row:?} {heading:?} {times:?} {verdict:?}")
    };
    results.counts().chain(results.metrics()).map(describe).collect()
}

/// Counts two intervals of a second, with `between` between them. Gives the live rows of those and
/// of the total, and the recording.
fn record(scenario: Scenario<'_>, sim: &Sim, between: fn(&Sim)) -> (Vec<String>, String) {
    let machine = Machine::discover(sim).unwrap();
    let mut planner = Planner::new(Catalog::new(&machine), sim, scenario.scope).unwrap();
    scenario.add_to(&mut planner).unwrap();
    let plan = planner.finish().unwrap();
    let mut counters = Counters::open(sim, &plan, scenario.target).unwrap();
    let mut snapshots = [Snapshot::new(), Snapshot::new()];
    counters.start().unwrap();
    for (seconds, snapshot) in (1..).zip(&mut snapshots) {
        sim.advance(Duration::from_secs(1));
        counters.read(snapshot).unwrap();
        snapshot.set_elapsed(Duration::from_secs(seconds));
        between(sim);
    }

    let (mut text, buffer) = (String::with_capacity(1 << 20), &mut [0; BUFFER]);
    let header = RecordingHeader::new("a simulation", scenario.aggregation);
    let allocations = allocation_counter::measure(|| {
        let mut recorder = Recorder::start(&mut text, buffer, &plan, sim, header).unwrap();
        snapshots.iter().try_for_each(|it| recorder.add_interval(&mut text, it)).unwrap();
        recorder.add_total(&mut text, &snapshots[1]).unwrap();
        recorder.add_note(&mut text, &format_args!("a \"{}\"", "note")).unwrap();
        recorder.finish(&mut text, 0).unwrap();
    });
    assert_eq!(allocations.count_total, 0);

    let mut results = Results::new(&plan, scenario.aggregation).unwrap();
    let [first, second] = &snapshots;
    let periods = [(None, first), (Some(first), second), (None, second)];
    let live = periods.map(|(start, end)| evaluate(&mut results, start, end, rows).unwrap());
    (live.concat(), text)
}

fn evaluate(
    results: &mut Results<'_>,
    start: Option<&Snapshot<'_>>,
    end: &Snapshot<'_>,
    describe: fn(&Results<'_>) -> Vec<String>,
) -> Outcome<Vec<String>> {
    results.evaluate_interval(start, end)?;
    Ok(describe(results))
}

/// How a recording is read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Replay {
    /// These take the place of the recorded ones.
    metrics: Option<&'static str>,
    aggregation: Option<Aggregation>,
}

impl Replay {
    pub(crate) fn of(
        self,
        text: &str,
        describe: fn(&Results<'_>) -> Vec<String>,
    ) -> Outcome<Vec<String>> {
        let (mut reader, mut lines) = (RecordingReader::new(), text.lines());
        let (machine, recorded) = loop {
            let line = lines.next().ok_or("there is no plan")?;
            if let Some(Recorded::Head(machine, recorded)) = reader.read_line(line)? {
                break (machine, recorded);
            }
        };
        let aggregation = self.aggregation.unwrap_or(recorded.aggregation());
        let no_files = Sim::new(machines::arm_board(), 0);
        let plan = self.plan(*recorded, &machine, &no_files)?;
        let (mut results, mut rows) = (Results::new(&plan, aggregation)?, Vec::new());
        for line in lines {
            rows.extend(match reader.read_line(line)? {
                Some(Recorded::Interval(start, end)) => {
                    evaluate(&mut results, start, end, describe)?
                }
                Some(Recorded::Total(end)) => evaluate(&mut results, None, end, describe)?,
                _ => continue,
            });
        }
        Ok(rows)
    }

    fn plan<'a>(
        self,
        recorded: RecordedPlan,
        machine: &'a Machine<'a>,
        sim: &'a Sim,
    ) -> Outcome<Plan<'a>> {
        let catalog = Catalog::new(machine);
        let Some(metrics) = self.metrics else { return Ok(recorded.into_plan(catalog, sim)?) };
        let mut planner = recorded.into_planner(catalog, sim)?;
        planner.add_metrics(metrics)?;
        Ok(planner.finish()?)
    }
}

/// `signs` are in the live rows or the recording, and show that the scenario is what it is meant to be.
#[track_caller]
fn assert_replays(scenario: Scenario<'_>, sim: &Sim, between: fn(&Sim), signs: &[&str]) {
    let (live, text) = record(scenario, sim, between);
    assert_eq!(Replay::default().of(&text, rows).unwrap(), live);
    for sign in signs {
        assert!(text.contains(sign) || live.concat().contains(sign), "no {sign} in {live:#?}");
    }
}

const TOP_DOWN: Scenario<'_> = Scenario { metrics: "TopdownL1,TopdownL2", ..SYSTEM };
const HYBRID: Scenario<'_> =
    Scenario { defaults: true, derived: true, metrics: "TopdownL1", ..THREAD };
const UNCORE: Scenario<'_> = Scenario {
    events: "uncore_imc/cas_count_read/,power/energy-pkg/,msr/tsc/,duration_time",
    metrics: "insn_per_cycle",
    ..SYSTEM
};

fn hybrid() -> Sim {
    Sim::new(machines::intel_hybrid(), 1)
}

#[test]
fn multiplexed_groups_replay_with_their_copies() {
    for aggregation in [Aggregation::All, Aggregation::Socket, Aggregation::Core, Aggregation::Cpu]
    {
        let scenario = Scenario { aggregation, ..TOP_DOWN };
        assert_replays(scenario, &server(), |_| (), &["copy_of", "Scaled", "threshold"]);
    }
}

#[test]
fn a_hybrid_cpu_replays_with_its_residency_clock() {
    assert_replays(HYBRID, &hybrid(), |sim| sim.place(0, Some(4)), &["times_residency", "Idle"]);
}

#[test]
fn the_core_types_behind_one_pmu_replay_apart() {
    let sim = Sim::new(machines::arm_shared_pmu(), 1);
    let signs = ["armv8_pmuv3_cortex_a55", "armv8_pmuv3_cortex_a76"];
    assert_replays(HYBRID, &sim, |sim| sim.place(0, Some(2)), &signs);
}

#[test]
fn smt_that_linux_switched_off_is_recorded() {
    let files = machines::intel_server().with("/sys/devices/system/cpu/smt/control", "off");
    let (_, text) = record(Scenario { events: "cycles", ..THREAD }, &Sim::new(files, 1), |_| ());
    let mut reader = RecordingReader::new();
    let is_switched_off = text.lines().find_map(|line| match reader.read_line(line).unwrap() {
        Some(Recorded::Head(machine, _)) => Some(machine.is_smt_switched_off()),
        _ => None,
    });
    assert_eq!(is_switched_off, Some(true));
}

#[test]
fn uncore_units_replay_with_their_scales() {
    let per_socket = Scenario { aggregation: Aggregation::Socket, ..UNCORE };
    assert_replays(per_socket, &server(), |_| (), &["MiB", "Joules", "files_of"]);
    let beside_a_task = Scenario { scope: THREAD.scope, target: THREAD.target, ..UNCORE };
    assert_replays(beside_a_task, &server(), |_| (), &["WholeSystem"]);
}

#[test]
fn refusals_replay_with_their_reasons() {
    let events = &format!("cycles,cs,stalled-cycles-backend,{{{}}}", raw_events(5));
    let scenario = Scenario { events, metrics: "insn_per_cycle", ..THREAD };
    let signs = ["UserOnly", "Paranoid", "Unsupported", "GroupTooLarge"];
    assert_replays(scenario, &server().unprivileged(), |_| (), &signs);
    assert_replays(scenario, &Sim::new(machines::virtual_machine(), 1), |_| (), &["NoPmu"]);
    let per_cpu = Scenario { events: "cycles", aggregation: Aggregation::Cpu, ..SYSTEM };
    assert_replays(per_cpu, &server(), |sim| sim.set_cpu_offline(3), &["CpuWentOffline"]);
}

#[test]
fn a_recording_is_divided_as_if_it_had_been_counted_so() {
    let (_, text) = record(TOP_DOWN, &server(), |_| ());
    let (live, _) =
        record(Scenario { aggregation: Aggregation::Core, ..TOP_DOWN }, &server(), |_| ());
    let replay = Replay { aggregation: Some(Aggregation::Core), metrics: None };
    assert_eq!(replay.of(&text, rows).unwrap(), live);
}

#[test]
fn metrics_that_are_bound_anew_get_the_live_values() {
    // Several groups may hold all of a metric's inputs. Any will do, and the last digits differ.
    let values = |results: &Results<'_>| {
        let value = |row: Row<'_>| format!("{} {:.4?} {:?}", row.name(), row.value(), row.trust());
        results.metrics().map(value).collect()
    };
    let both_types = Scenario { metrics: "TopdownL1", ..SYSTEM };
    for (scenario, sim) in [(TOP_DOWN, server()), (both_types, hybrid())] {
        let (_, text) = record(scenario, &sim, |_| ());
        let anew = Replay { metrics: Some(scenario.metrics), aggregation: None };
        assert_eq!(anew.of(&text, values).unwrap(), Replay::default().of(&text, values).unwrap());
    }
}

struct Discard;

impl Write for Discard {
    fn write_str(&mut self, _: &str) -> fmt::Result {
        Ok(())
    }
}

#[test]
fn the_documented_buffer_holds_every_metric_of_every_model() {
    for (model, _) in Table::builtin().flat_map(Table::cpu_names) {
        let machine = Machine::assume(model, Table::builtin()).unwrap();
        let (catalog, mut files) = (Catalog::new(&machine), Files::default());
        files.set("/sys/devices/system/cpu/online", machine.online_cpus());
        let sim = Sim::new(files, 0).accepting_everything();
        let mut planner = Planner::new(catalog, &sim, Scope::Tasks).unwrap();
        catalog.metrics().map(MetricInfo::name).try_for_each(|it| planner.add_metrics(it)).unwrap();
        let (plan, header) =
            (planner.finish().unwrap(), RecordingHeader::new("", Aggregation::All));
        let start =
            |size| Recorder::start(&mut Discard, &mut vec![0; size], &plan, &sim, header).is_ok();
        assert!(start(BUFFER) && !start(64), "{model}");
    }
}

/// What takes the place of a number, a word or a sign.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "", "0", "0", "1", "1", "2", "3", "7", "9", "64", "4294967295", "18446744073709551615", "1e999",
    "true", "false", "null", "core", "uncore", "hidden", "default", "event", "formula", "aggr_nr",
    "if", "whole_cpus", "task_on_cpus", "never", "counter", "metric", "start", "total", "interval",
];

/// Changes a piece of a line, or drops, doubles or moves the line.
fn mangle(lines: &mut Vec<String>, (line, place, piece, how): (Index, Index, &str, u8)) {
    let (at, other) = (line.index(lines.len()), place.index(lines.len()));
    match how {
        0 => drop(lines.remove(at)),
        1 => lines.insert(other, lines[at].clone()),
        2 => lines.swap(at, other),
        _ => {
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            let is_like = |word: &&str| {
                word.starts_with(char::is_numeric) == piece.starts_with(char::is_numeric)
            };
            let text = &lines[at];
            let words: Vec<_> =
                text.split(|c| !is_word(c)).filter(|it| !it.is_empty()).filter(is_like).collect();
            if let Some(word) = (!words.is_empty()).then(|| place.get(&words)) {
                let start = word.as_ptr().addr() - text.as_ptr().addr();
                lines[at] = [&text[..start], piece, &text[start + word.len()..]].concat();
            }
        }
    }
}

#[test]
fn a_mangled_recording_gives_rows_or_an_error() {
    let recordings = [
        FROZEN.to_owned(),
        record(Scenario { metrics: "insn_per_cycle", ..THREAD }, &hybrid(), |_| ()).1,
        record(UNCORE, &server(), |_| ()).1,
    ];
    let aggregations = [Aggregation::All, Aggregation::Core, Aggregation::Cpu].map(Some);
    let replays =
        (select(&[None, None, Some("insn_per_cycle")][..]), select(aggregations.to_vec()));
    let changes =
        prop::collection::vec((any::<Index>(), any::<Index>(), select(PIECES), 0..16_u8), 1..4);
    let config = ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let evaluated = std::cell::Cell::new(0);
    let inputs = (0..3_usize, replays, changes);
    let outcome =
        TestRunner::new(config).run(&inputs, |(which, (metrics, aggregation), changes)| {
            let mut lines = recordings[which].lines().map(String::from).collect();
            for change in changes {
                mangle(&mut lines, change);
            }
            let rows = Replay { metrics, aggregation }.of(&lines.join("\n"), rows);
            evaluated.set(evaluated.get() + u32::from(rows.is_ok()));
            Ok(())
        });
    outcome.unwrap();
    // Otherwise only the parser would have been tried.
    assert!(evaluated.get() > 100, "{evaluated:?}");
}
