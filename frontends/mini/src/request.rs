//! From the flags of `stat` and `topdown` to a plan.

use core::ffi::CStr;

use pmuscope_core::{Catalog, CounterProbe, Planner, Scope};

use crate::args::{Args, Verb};
use crate::output::{Failure, say};
use crate::{LINUX, capacity, measure};

const USUAL_LEVEL: u8 = 2;

/// Plans until the groups fit the counters that are free, and counts. Returns the exit status.
pub(crate) fn run(
    args: &Args<'_>,
    environment: &[&CStr],
    catalog: Catalog<'_>,
    storage: &mut capacity::Plan,
    counting: &mut capacity::Counting,
) -> Result<u8, Failure> {
    let mut probe = CounterProbe::new();
    let cpu_list = if let Scope::Cpus(list) = args.scope() { list } else { "" };
    // A first planner only checks the list of CPUs, so that a fault in it can be quoted.
    Planner::new_in(catalog, &LINUX, args.scope(), storage)
        .map_err(|error| Failure::in_text(error, cpu_list))?;
    let plan =
        probe.fit_in(catalog, &LINUX, args.scope(), storage, &|planner| match args.verb {
            Verb::Topdown => add_topdown(planner, args, catalog),
            _ => add_counts(planner, args),
        })?;
    if let Some(findings) = probe.findings(catalog.machine()) {
        say(&findings);
    }
    measure::run(args, environment, &plan, catalog, counting)
}

fn add_counts(planner: &mut Planner<'_>, args: &Args<'_>) -> Result<(), Failure> {
    for list in &args.events {
        planner.add_events(list).map_err(|error| Failure::in_text(error, list))?;
    }
    if !args.metrics.is_empty() {
        return add_metrics(planner, args);
    }
    if args.events.is_empty() {
        planner.add_default_events()?;
    }
    Ok(planner.add_derived_metrics()?)
}

fn add_topdown(
    planner: &mut Planner<'_>,
    args: &Args<'_>,
    catalog: Catalog<'_>,
) -> Result<(), Failure> {
    if let Some(reason) = catalog.machine().missing_core_pmu() {
        return Err(Failure::cannot(&format_args!("top-down is {reason}")));
    }
    planner.assume_idle_siblings()?;
    planner.set_thresholds(false);
    planner.add_topdown(|node| node.level() <= args.level.unwrap_or(USUAL_LEVEL))?;
    add_metrics(planner, args)
}

fn add_metrics(planner: &mut Planner<'_>, args: &Args<'_>) -> Result<(), Failure> {
    args.metrics.iter().try_for_each(|list| {
        planner.add_metrics(list).map_err(|error| Failure::in_text(error, list))
    })
}
