//! Every built-in model can be assumed, and all that its catalog lists can be planned.

use std::collections::BTreeSet;
use std::time::Duration;

use pmuscope_core::{
    Catalog, ErrorKind, Machine, MetricInfo, Missing, Plan, Planner, Row, Scope, Table, Target,
};
use pmuscope_tests::{Files, Sim, counting};

/// Events of transactional memory, which formulas ask about before they read them.
const OPTIONAL_EVENTS: [&str; 2] = ["cycles-t", "el-start"];

/// Names in the vendors' formulas that none of their tables define.
const VENDORS_MISTAKES: [&str; 1] = ["PEBS"];

fn each_model(mut check: impl FnMut(&str, Catalog<'_>, &Sim)) {
    for (name, _) in Table::builtin().flat_map(Table::cpu_names) {
        let machine = Machine::assume(name, Table::builtin()).unwrap();
        let files = Files::default().with("/sys/devices/system/cpu/online", machine.online_cpus());
        check(name, Catalog::new(&machine), &Sim::new(files, 0).accepting_everything());
    }
}

fn plan_every_metric<'a>(model: &str, catalog: Catalog<'a>, sim: &'a Sim) -> Plan<'a> {
    let mut planner = Planner::new(catalog, sim, Scope::AllCpus).unwrap();
    for name in catalog.metrics().map(MetricInfo::name) {
        assert_eq!(planner.add_metrics(name), Ok(()), "{model} {name}");
    }
    planner.finish().unwrap()
}

#[test]
fn every_event_is_encoded_for_its_pmu() {
    each_model(|model, catalog, sim| {
        for event in catalog.events().filter(|event| event.encoding().is_some()) {
            let spelling = format!("{}/{}/", event.pmu(), event.name());
            let mut planner = Planner::new(catalog, sim, Scope::AllCpus).unwrap();
            assert_eq!(planner.add_events(&spelling), Ok(()), "{model} {spelling}");
            let plan = planner.finish().unwrap();
            let counter = plan.counters().last().map(|counter| (counter.name(), counter.pmu()));
            assert_eq!(counter, Some((spelling.as_str(), event.pmu())), "{model}");
        }
    });
}

#[test]
fn metrics_lack_only_what_an_assumed_machine_cannot_have() {
    let mut unexplained = BTreeSet::new();
    each_model(|model, catalog, sim| {
        let needs_uncore_unit = |name| {
            let outcome = Planner::new(catalog, sim, Scope::AllCpus).unwrap().add_events(name);
            outcome.is_err_and(|error| {
                matches!(error.kind(), ErrorKind::AbsentPmu | ErrorKind::UnknownPmu)
            })
        };
        let plan = plan_every_metric(model, catalog, sim);
        for (name, reason) in plan.unavailable() {
            let is_explained = match reason {
                Missing::NoLatency => name.ends_with('R'),
                Missing::UnknownConstant => name.eq_ignore_ascii_case("#system_tsc_freq"),
                _ => OPTIONAL_EVENTS.contains(&name) || needs_uncore_unit(name),
            };
            if !is_explained {
                unexplained.insert(name.to_owned());
            }
        }
    });
    assert_eq!(Vec::from_iter(unexplained), VENDORS_MISTAKES);
}

#[test]
fn every_metric_gets_a_value_or_names_what_it_lacks() {
    const RUN: Duration = Duration::from_millis(4);
    each_model(|model, catalog, sim| {
        let plan = plan_every_metric(model, catalog, sim);
        let results = counting::count(sim, &plan, Target::Cpus, RUN);

        let listed: BTreeSet<_> = catalog.metrics().map(MetricInfo::name).collect();
        assert_eq!(results.metrics().map(Row::name).collect::<BTreeSet<_>>(), listed);
        for row in results.metrics() {
            let Err(reason) = row.value() else { continue };
            let is_foreseen = plan
                .unavailable()
                .any(|(name, foreseen)| (Some(name), foreseen) == (row.missing_input(), reason));
            assert!(is_foreseen || reason == Missing::DivisionByZero, "{model} {row:?}");
        }
    });
}
