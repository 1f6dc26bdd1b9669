//! What each name and each spelling of events opens: attributes, CPUs, groups and leaders.

use pmuscope_core::{Catalog, Error, ErrorKind, Flag, Plan, PlannedCounter};
use pmuscope_tests::Sim;
use serde_json::Value;

use crate::recorded::{
    Encoding, EncodingRow, MACHINES, Oracle, encoding_of, hex, plan_events, text,
};
use crate::tally::{AGREES, Tally, Verdict, same};

const LACKS_PMU: &str = "both reject it: the machine lacks its unit";

#[test]
fn every_name_opens_what_perf_opens() {
    let Some(oracle) = Oracle::find() else { return };
    let mut tally = Tally::default();
    for name in MACHINES {
        let (sim, machine) = oracle.machine(name);
        let catalog = Catalog::new(&machine);
        let mut rows = oracle.encodings(name);
        rows.sort_by(|a, b| (&a.name, &a.pmu).cmp(&(&b.name, &b.pmu)));
        for rows in rows.chunk_by(|a, b| a.name == b.name) {
            let verdict = compare(catalog, &sim, rows);
            tally.add(format_args!("{name} {}", rows[0].name), rows.len(), verdict);
        }
    }
    tally.assert_is(&[(AGREES, 13_740), (LACKS_PMU, 270)]);
}

fn compare(catalog: Catalog<'_>, sim: &Sim, rows: &[EncodingRow]) -> Verdict {
    let name = &rows[0].name;
    let plan = plan_events(catalog, sim, name).map_err(|error| error.kind());
    if rows[0].encoding.is_none() {
        return same(&plan.err(), &Some(ErrorKind::AbsentPmu)).map(|()| LACKS_PMU);
    }
    let plan = plan.map_err(|kind| format!("{kind:?}"))?;
    // The `slots` that leads a top-down event is among the syntax cases.
    let named = plan.counters().filter(|counter| counter.name() == name);
    let mut ours: Vec<_> =
        named.map(|counter| (counter.pmu(), Some(encoding_of(counter.attr())))).collect();
    ours.sort_unstable();
    let perfs: Vec<_> = rows.iter().map(|row| (row.pmu.as_str(), row.encoding)).collect();
    same(&ours, &perfs).map(|()| AGREES)
}

const BOTH_REJECT: &str = "both reject it";
const CARELESS: &str = "perf lets a mistake pass, and we point at it";
const ONE_CORE_TYPE: &str = "perf opens a raw code on one core type, and we on each";

/// Each machine and raw code, with the spelling that names the PMU of each core type.
const RAW_CODES: [(&str, &str, &str); 2] = [
    ("alderlake", "r1a8", "cpu_core/r1a8/,cpu_atom/r1a8/"),
    ("rk3588", "r11", "armv8_cortex_a55/event=0x11/,armv8_cortex_a76/event=0x11/"),
];

/// Each with the text from the mistake on.
const MISTAKES: [(&str, &str); 2] = [("{cycles,instructions", ""), ("cpu/event=-1/", "-1/")];

const FLAGS: [(&str, Flag); 8] = [
    ("exclude_user", Flag::ExcludeUser),
    ("exclude_kernel", Flag::ExcludeKernel),
    ("exclude_hv", Flag::ExcludeHv),
    ("exclude_idle", Flag::ExcludeIdle),
    ("exclude_host", Flag::ExcludeHost),
    ("exclude_guest", Flag::ExcludeGuest),
    ("pinned", Flag::Pinned),
    ("exclusive", Flag::Exclusive),
];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Opened<'a> {
    pmu: &'a str,
    encoding: Encoding,
    breakpoint_type: u64,
    precise_ip: u64,
    flags: Vec<&'static str>,
    cpus: Vec<u64>,
}

#[test]
fn every_spelling_opens_perfs_groups() {
    let Some(oracle) = Oracle::find() else { return };
    let mut tally = Tally::default();
    for name in MACHINES {
        let (sim, machine) = oracle.machine(name);
        for case in oracle.json_lines(&format!("encodings/{name}.syntax.jsonl")) {
            let spec = text(&case["spec"]);
            let plan = plan_events(Catalog::new(&machine), &sim, spec);
            let verdict = match RAW_CODES.iter().find(|it| (it.0, it.1) == (name, spec)) {
                Some((.., on_each)) => {
                    let expected = plan_events(Catalog::new(&machine), &sim, on_each).unwrap();
                    same(&our_groups(&plan.unwrap()), &our_groups(&expected))
                        .map(|()| ONE_CORE_TYPE)
                }
                None => compare_spelling(&case, plan),
            };
            tally.add(format_args!("{name} {spec}"), 1, verdict);
        }
    }
    tally.assert_is(&[(AGREES, 243), (BOTH_REJECT, 40), (CARELESS, 2), (ONE_CORE_TYPE, 2)]);
}

fn compare_spelling(case: &Value, plan: Result<Plan<'_>, Error>) -> Verdict {
    let spec = text(&case["spec"]);
    let error = plan.as_ref().err().and_then(|error| spec.get(error.span()?.start..));
    if let Some(&(_, mistake)) = MISTAKES.iter().find(|(careless, _)| *careless == spec) {
        return same(&error, &Some(mistake)).map(|()| CARELESS);
    }
    let Some(events) = case["events"].as_array() else {
        return error.map(|_| BOTH_REJECT).ok_or("no located error".to_owned());
    };
    let plan = plan.map_err(|error| error.to_string())?;
    same(&our_groups(&plan), &perfs_groups(events)).map(|()| AGREES)
}

/// The order within a group matters. That between groups does not, and perf's follows `readdir`.
fn our_groups<'a>(plan: &'a Plan<'_>) -> Vec<Vec<Opened<'a>>> {
    let counters: Vec<_> = plan.counters().collect();
    let groups = counters.chunk_by(|a, b| a.group() == b.group());
    sorted(groups.map(|group| group.iter().copied().map(ours).collect()))
}

fn perfs_groups(events: &[Value]) -> Vec<Vec<Opened<'_>>> {
    let led_by = |leader| events.iter().filter(move |event| event["leader"] == leader).map(perfs);
    let groups = (0..events.len()).map(|leader| led_by(leader).collect::<Vec<_>>());
    sorted(groups.filter(|group| !group.is_empty()))
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items
}

fn ours(counter: PlannedCounter<'_>) -> Opened<'_> {
    let attr = counter.attr();
    Opened {
        pmu: counter.pmu(),
        encoding: encoding_of(attr),
        breakpoint_type: attr.breakpoint_type().into(),
        precise_ip: attr.precise_ip().into(),
        flags: FLAGS.iter().filter(|(_, flag)| attr.has(*flag)).map(|(name, _)| *name).collect(),
        cpus: counter.cpus().unwrap().as_slice().iter().map(|&cpu| cpu.into()).collect(),
    }
}

fn perfs(event: &Value) -> Opened<'_> {
    let number = |value: &Value| value.as_u64().unwrap_or_else(|| hex(text(value)));
    Opened {
        pmu: text(&event["pmu"]),
        encoding: ["type", "config", "config1", "config2"].map(|field| number(&event[field])),
        breakpoint_type: number(&event["bp_type"]),
        precise_ip: number(&event["precise_ip"]),
        flags: FLAGS.iter().map(|(name, _)| *name).filter(|&name| event[name] == 1).collect(),
        cpus: event["cpus"].as_array().unwrap().iter().map(number).collect(),
    }
}
