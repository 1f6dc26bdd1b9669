//! Each metric, calculated from the counts and literals that perf saw.

use pmuscope_core::{Calculation, Catalog, Planner, Scope};
use pmuscope_expr::Symbol;

use crate::recorded::{MACHINES_WITH_METRICS, Oracle, text};
use crate::tally::{AGREES, Tally, close_to};

#[test]
fn given_counts_lead_to_perfs_values() {
    let Some(oracle) = Oracle::find() else { return };
    let mut tally = Tally::default();
    for name in MACHINES_WITH_METRICS {
        let (sim, machine) = oracle.machine(name);
        let catalog = Catalog::new(&machine);
        let mut planner = Planner::new(catalog, &sim, Scope::AllCpus).unwrap();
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
            let verdict = match planner.calculate(metric, given) {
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
