//! Each metric, from the counts which perf saw: planned and counted on a PMU that gives those, and
//! calculated directly.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use pmuscope_core::internal::{Calculation, Interpreter};
use pmuscope_core::{
    Attr, Catalog, Flag, Machine, Missing, Plan, PlannedCounter, Planner, Row, Scope, Target,
};
use pmuscope_expr::Symbol;
use pmuscope_tests::counting::count;
use pmuscope_tests::{Files, Sim};
use serde_json::Value;

use crate::recorded::{
    Encoding, MACHINES_WITH_METRICS, Oracle, encoding_of, hex, plan_events, text,
};
use crate::tally::{AGREES, Tally, Verdict, close_to, same};

const NO_FALLBACK: &str = "perf falls back to 0 for want of an event, and we name the event";
const REPLACED: &str =
    "perf ORs a term into an event, and we replace the field as the vendor means";

/// The one such event on these machines, and the fields that it stands for.
const WITH_TERM: &str = "OCR.DEMAND_RFO.L3_MISS/offcore_rsp=0x103b800002/";
const MEANT_FIELDS: &str = "cpu/event=0x2a,umask=0x1,offcore_rsp=0x103b800002/";
const MEANT_CONFIG1: u64 = 0x10_3b80_0002;

const RUN: Duration = Duration::from_millis(1250);
const TSC_HZ: u64 = 2_000_000_000;

#[test]
fn alder_lake_has_perfs_values() {
    replay("alderlake", &[(AGREES, 723), (NO_FALLBACK, 8)]);
}

#[test]
fn zen_4_has_perfs_values() {
    replay("amdzen4", &[(AGREES, 186)]);
}

#[test]
fn neoverse_n2_has_perfs_values() {
    replay("neoverse-n2", &[(AGREES, 148)]);
}

#[test]
fn sapphire_rapids_has_perfs_values() {
    replay("sapphirerapids", &[(AGREES, 666), (REPLACED, 10)]);
}

#[test]
fn skylake_x_has_perfs_values() {
    replay("skylakex", &[(AGREES, 711)]);
}

fn replay(name: &str, expected: &[(&'static str, usize)]) {
    let Some(oracle) = Oracle::find() else { return };
    let mut files = oracle.files(name);
    let as_recorded = Bench::new(files.clone());
    files.set("sys/devices/system/cpu/smt/active", 0);
    let without_smt = Bench::new(files);

    let mut tally = Tally::default();
    for row in oracle.metrics(name).iter().filter(|row| row["origin"] != "generated") {
        let verdict = match text(&row["scenario"]) {
            "system" => as_recorded.compare(row, Scope::AllCpus),
            "system-nosmt" => without_smt.compare(row, Scope::AllCpus),
            "process" => as_recorded.compare(row, Scope::Tasks),
            other => Err(format!("unknown scenario {other}")),
        };
        let subject = format_args!("{} {} {}", row["metric"], row["pmu"], row["scenario"]);
        tally.add(subject, 1, verdict);
    }
    tally.assert_is(expected);
}

/// An event, and whether it leaves out the user side and the kernel side.
type Event = (Encoding, bool, bool);

fn event_of(attr: Attr) -> Event {
    (encoding_of(attr), attr.has(Flag::ExcludeUser), attr.has(Flag::ExcludeKernel))
}

/// What each event counts on each CPU in a run.
type Counts = HashMap<(Event, u32), u64>;

struct Bench {
    sim: Sim,
    machine: Machine<'static>,
    counts: Rc<RefCell<Counts>>,
}

impl Bench {
    fn new(files: Files) -> Self {
        let counts = Rc::new(RefCell::new(Counts::new()));
        let given = Rc::clone(&counts);
        let rate = move |attr: &Attr, cpu| {
            let count = given.borrow().get(&(event_of(*attr), cpu)).copied();
            count.unwrap_or_default() as f64 / RUN.as_secs_f64()
        };
        let sim = Sim::new(files, 0).accepting_everything().with_tsc_hz(TSC_HZ).with_rate(rate);
        Self { machine: Machine::discover(&sim).unwrap(), sim, counts }
    }

    fn compare(&self, recorded: &Value, scope: Scope<'_>) -> Verdict {
        let mut planner = Planner::new(Catalog::new(&self.machine), &self.sim, scope).unwrap();
        planner.add_metrics(text(&recorded["metric"])).map_err(|error| error.to_string())?;
        let plan = planner.finish().unwrap();
        opens_perfs_events(&plan, recorded)?;

        // Where perf names no core type, the row of each must follow from the same counts.
        let named = text(recorded.get("on_pmu").unwrap_or(&recorded["pmu"]));
        let target = if scope == Scope::Tasks { Target::CallingThread } else { Target::Cpus };
        let mut verdict = Err(format!("no row on {named}"));
        for (index, (name, pmu)) in plan.metrics().enumerate() {
            if recorded["metric"] == name && (named == "default_core" || pmu == Some(named)) {
                self.load_counts(recorded, pmu.unwrap_or(named), scope)?;
                let results = count(&self.sim, &plan, target, RUN);
                verdict = Ok(judge(results.metrics().nth(index).unwrap(), recorded)?);
            }
        }
        let mut ids = recorded["counts"].as_object().into_iter().flat_map(|sums| sums.keys());
        let has_term = ids.any(|id| id.replace('@', "/") == WITH_TERM);
        verdict.map(|rule| if has_term { REPLACED } else { rule })
    }

    /// Shares out each of perf's sums among the PMU instances and CPUs that make it up.
    fn load_counts(&self, recorded: &Value, pmu: &str, scope: Scope<'_>) -> Result<(), String> {
        let mut counts = self.counts.borrow_mut();
        counts.clear();
        let sums = recorded["counts"].as_object().unwrap();
        for (id, sum) in sums.iter().filter(|(id, _)| *id != "duration_time") {
            let name = id.replace('@', "/");
            let name = if name == WITH_TERM { MEANT_FIELDS } else { &name };
            let plan = plan_events(Catalog::new(&self.machine), &self.sim, name)
                .map_err(|error| format!("{id}: {error}"))?;
            let places = places(&plan, pmu, scope);
            let (sum, len) = (sum.as_u64().unwrap(), places.len() as u64);
            counts.extend(places.into_iter().zip((0..).map(|index| (sum + index) / len)));
        }
        Ok(())
    }
}

/// Where the one event of `plan` counts for a metric of `pmu`. The simulated task stays on CPU 0.
fn places(plan: &Plan<'_>, pmu: &str, scope: Scope<'_>) -> Vec<(Event, u32)> {
    let name = plan.counters().map(PlannedCounter::name).max_by_key(|&name| name != "slots");
    let named = plan.counters().filter(|counter| Some(counter.name()) == name);
    let is_on_own_pmu = named.clone().any(|counter| counter.pmu() == pmu);
    let of_counter = |counter: PlannedCounter<'_>| {
        let cpus = if scope == Scope::Tasks { &[0] } else { counter.cpus().unwrap().as_slice() };
        cpus.iter().map(|&cpu| (event_of(counter.attr()), cpu)).collect::<Vec<_>>()
    };
    named.filter(|counter| !is_on_own_pmu || counter.pmu() == pmu).flat_map(of_counter).collect()
}

/// The groups are our own, but the events in them are perf's, no more and no fewer.
fn opens_perfs_events(plan: &Plan<'_>, recorded: &Value) -> Result<(), String> {
    let Some(opened) = recorded["opened"].as_array() else { return Ok(()) };
    let perfs: BTreeSet<Event> = (opened.iter())
        .map(|event| {
            let [config, config1] = [&event[4], &event[5]].map(|word| hex(text(word)));
            let config1 = if event[1] == WITH_TERM { MEANT_CONFIG1 } else { config1 };
            ([event[3].as_u64().unwrap(), config, config1, 0], event[6] == "k", event[6] == "u")
        })
        .collect();
    let ours: BTreeSet<_> = plan.counters().map(|counter| event_of(counter.attr())).collect();
    let [extra, lacking] = [&ours - &perfs, &perfs - &ours];
    if ours == perfs { Ok(()) } else { Err(format!("opens {extra:x?} and not {lacking:x?}")) }
}

fn judge(row: Row<'_>, recorded: &Value) -> Verdict {
    let Some(value) = recorded["value"].as_f64() else {
        return same(&row.value().ok(), &None).map(|()| AGREES);
    };
    let perf_counted_nothing = recorded["counts"].as_object().unwrap().is_empty();
    if value == 0.0 && perf_counted_nothing && row.value().is_err() {
        let outcome = (row.value(), row.missing_input().is_some());
        return same(&outcome, &(Err(Missing::NoSuchEvent), true)).map(|()| NO_FALLBACK);
    }
    close_to(row.value().map_err(|reason| format!("{:?} {reason}", row.missing_input()))?, value)?;
    same(row.unit(), text(&recorded["unit"]))?;
    let verdict = recorded["threshold"].as_str().map(|verdict| verdict == "bad");
    same(&row.over_threshold(), &verdict).map(|()| AGREES)
}

/// Each metric, calculated from the counts and literals that perf saw, with no PMU.
#[test]
fn given_counts_lead_to_perfs_values() {
    let Some(oracle) = Oracle::find() else { return };
    let mut tally = Tally::default();
    for name in MACHINES_WITH_METRICS {
        let (sim, machine) = oracle.machine(name);
        let catalog = Catalog::new(&machine);
        let mut interpreter = Interpreter::new(catalog, &sim).unwrap();
        let rows = oracle.metrics(name);
        for row in rows.iter().filter(|row| row["origin"] != "generated" && row["status"] == "ok") {
            let pmu = text(row.get("on_pmu").unwrap_or(&row["pmu"]));
            let mut metrics = catalog.metrics_named(text(&row["metric"])).filter(|metric| {
                row["metric"] == metric.name()
                    && (pmu == "default_core" || metric.default_pmu().is_selected_by(pmu))
            });
            let metric = metrics.next().unwrap();
            let given = |symbol: Symbol<'_>| match symbol {
                Symbol::Literal(_) => row["literals"][symbol.to_string().to_lowercase()].as_f64(),
                _ => row["counts"][symbol.to_string()].as_f64(),
            };
            let verdict = match interpreter.calculate(metric, given) {
                Ok(Calculation::Value(value)) => {
                    close_to(value * metric.scale(), row["value"].as_f64().unwrap())
                }
                other => Err(format!("{other:?}")),
            };
            tally.add(format_args!("{name} {}", metric.name()), 1, verdict.map(|()| AGREES));
        }
    }
    tally.assert_is(&[(AGREES, 2452)]);
}
