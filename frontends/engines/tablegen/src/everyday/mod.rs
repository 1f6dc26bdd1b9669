//! The project's own metrics, which have the same names and meanings on every CPU.
//!
//! They are part of the compiler, so that a table that a user imports has them too. A model gets
//! those that its events can give: none is estimated from a part of what it names.

mod bandwidth;
mod events;
#[cfg(test)]
mod tests;

use pmuscope_expr::{Expr, event};

use crate::Error;
use crate::model::{DEFAULT_CORE, Event, Metric, Unit, Units, is_core};

pub(crate) const GROUP: &str = "Everyday";

/// Events whose counts add up to one quantity.
type Sum = &'static [&'static str];

/// An everyday metric, without its formula.
#[derive(Clone, Copy)]
struct Definition {
    name: &'static str,
    unit: &'static str,
}

/// Gives a model the everyday metrics that its events allow.
pub(crate) fn add(architecture: &str, units: &mut Units) -> Result<(), Error> {
    let sums_for = match architecture {
        "x86" => events::x86_sums,
        "arm64" => events::arm_sums,
        "riscv" => events::riscv_sums,
        "powerpc" => events::power_sums,
        "s390" => events::z_sums,
        _ => return Ok(()),
    };
    let uncore = || units.0.iter().filter(|((pmu, _), _)| !is_core(pmu)).map(|(_, unit)| unit);
    let uncore_has = |name: &str| uncore().any(|unit| can_count(unit, name));

    let mut metrics = Vec::new();
    for ((pmu, _), core) in units.0.iter().filter(|((pmu, _), _)| is_core(pmu)) {
        let has = |name: &str| {
            can_count(core, name)
                || uncore_has(name)
                || architecture == "arm64" && events::arm_implies(core, name)
        };
        let count = |miss: Miss| sums_for(miss).iter().find_map(|sum| add_up(sum, has));
        metrics.extend(miss_rates(count).map(|metric| (pmu.clone(), metric)));
    }
    let bandwidths = bandwidth::formulas(uncore_has).into_iter();
    metrics.extend(bandwidths.map(|metric| (DEFAULT_CORE.to_owned(), metric)));

    for (pmu, (definition, formula)) in metrics {
        define(units.get_or_add(&pmu, None), definition, &formula)?;
    }
    Ok(())
}

/// Adds instructions per cycle to the group. It needs only generic events, and so is in the common
/// table already.
pub(crate) fn add_common(units: &mut Units) {
    if let Some(metric) = units.get_or_add(DEFAULT_CORE, None).metrics.get_mut("insn_per_cycle") {
        metric.groups.push(GROUP.to_owned());
    }
}

/// Adds a metric to a core. The names are Arm's and Intel's, so a vendor may have the metric
/// already. Its formula stays, to agree with perf, and it joins the group unless another unit shows
/// that it means another thing.
fn define(core: &mut Unit, definition: Definition, formula: &Expr) -> Result<(), Error> {
    let Definition { name, unit } = definition;
    let formula = formula.to_formula().map_err(|error| Error::new(name, error))?;
    let ours = || Metric::new(name, &formula).with_scale(1.0, unit);
    let metric = core.metrics.entry(name.to_owned()).or_insert_with(ours);
    if metric.scale.unit == unit {
        metric.groups.push(GROUP.to_owned());
    }
    Ok(())
}

/// The sum of some events, or `None` unless all of them can be counted.
fn add_up(sum: Sum, has: impl Fn(&str) -> bool) -> Option<Expr> {
    let total = sum.iter().map(|name| event(name)).reduce(|total, next| total + next);
    total.filter(|_| sum.iter().all(|name| has(name)))
}

fn can_count(unit: &Unit, name: &str) -> bool {
    // Bonnell's file gives the number of page walks the encoding of their duration.
    let duration =
        name.strip_suffix("_walks").and_then(|it| unit.events.get(&format!("{it}_cycles")));
    let is_distinct = |event: &Event| duration.is_none_or(|duration| duration.terms != event.terms);
    unit.events.get(name).is_some_and(|event| !event.is_deprecated && is_distinct(event))
}

/// A kind of miss.
#[derive(Clone, Copy)]
enum Miss {
    Branch,
    L1Data,
    L1Code,
    L2,
    LastLevel,
    /// A miss of data in every level of TLB, so that the page tables are walked.
    DataWalk,
    CodeWalk,
    /// Page walks for instructions and data together.
    AnyWalk,
    FirstDataTlb,
    FirstCodeTlb,
}

const MISS_RATES: [(Miss, &str); 10] = [
    (Miss::Branch, "branch_mpki"),
    (Miss::L1Data, "l1d_cache_mpki"),
    (Miss::L1Code, "l1i_cache_mpki"),
    (Miss::L2, "l2_cache_mpki"),
    (Miss::LastLevel, "ll_cache_mpki"),
    (Miss::DataWalk, "dtlb_mpki"),
    (Miss::CodeWalk, "itlb_mpki"),
    (Miss::AnyWalk, "l2_tlb_mpki"),
    (Miss::FirstDataTlb, "l1d_tlb_mpki"),
    (Miss::FirstCodeTlb, "l1i_tlb_mpki"),
];

impl Miss {
    /// The kind of miss that this one replaces. Some cores cannot count page walks by kind. They
    /// get other metrics under other names, since a first-level TLB may miss a hundred times as often.
    fn substitute_for(self) -> Option<Self> {
        match self {
            Self::AnyWalk | Self::FirstDataTlb => Some(Self::DataWalk),
            Self::FirstCodeTlb => Some(Self::CodeWalk),
            _ => None,
        }
    }
}

/// A metric for each miss that `count` has a formula for.
fn miss_rates(count: impl Fn(Miss) -> Option<Expr>) -> impl Iterator<Item = (Definition, Expr)> {
    MISS_RATES.into_iter().filter_map(move |(miss, name)| {
        let is_needed = miss.substitute_for().and_then(&count).is_none();
        let misses = count(miss).filter(|_| is_needed)?;
        // Not `d_ratio`: where nothing ran there is no value, rather than no misses.
        let formula = 1000 * misses / event("instructions");
        Some((Definition { name, unit: "MPKI" }, formula))
    })
}
