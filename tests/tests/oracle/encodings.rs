//! What each event name opens, on each PMU instance.

use pmuscope_core::{Catalog, ErrorKind};
use pmuscope_tests::Sim;

use crate::recorded::{EncodingRow, MACHINES, Oracle, encoding_of, plan_events};
use crate::tally::{AGREES, Tally, Verdict, same};

const BOTH_REJECT: &str = "both reject it: the machine lacks its unit";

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
    tally.assert_is(&[(AGREES, 13_740), (BOTH_REJECT, 270)]);
}

fn compare(catalog: Catalog<'_>, sim: &Sim, rows: &[EncodingRow]) -> Verdict {
    let name = &rows[0].name;
    let plan = plan_events(catalog, sim, name).map_err(|error| error.kind());
    if rows[0].encoding.is_none() {
        return same(&plan.err(), &Some(ErrorKind::AbsentPmu)).map(|()| BOTH_REJECT);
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
