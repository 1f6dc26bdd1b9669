//! Second formulas for metrics whose events a virtual machine may lack.
//!
//! The planner takes one only where the vendor's formula cannot be counted.

use pmuscope_expr::{Expr, event};

use super::builtin;
use crate::Error;
use crate::model::Unit;

/// Level 1's shares of `slots`, in the order in which Intel's formulas add them up.
const LEVEL_1: [&str; 4] =
    ["topdown-fe-bound", "topdown-bad-spec", "topdown-retiring", "topdown-be-bound"];

/// Adds fallback formulas to a core that has its tree.
pub(super) fn add(architecture: &str, core: &mut Unit) -> Result<(), Error> {
    match architecture {
        "x86" => add_by_substitution(core),
        "arm64" => add_by_cycles(core),
        _ => Ok(()),
    }
}

/// Keeps Intel's formulas, and replaces the events that KVM does not offer.
fn add_by_substitution(core: &mut Unit) -> Result<(), Error> {
    let mut substitutes = without_slots(core);
    substitutes.extend(without_any_thread());
    substitutes.retain(|(_, replacement)| builtin::can_count(core, replacement));
    for metric in core.metrics.values_mut() {
        let text = metric.formula.replace('\\', "").to_ascii_lowercase();
        if !substitutes.iter().any(|(name, _)| text.contains(name)) {
            continue;
        }
        // A formula that does not parse is reported when it is used.
        let Ok(formula) = metric.formula.parse() else { continue };
        if let Some(fallback) = substitute(&formula, &substitutes) {
            let text = fallback.to_formula().map_err(|error| Error::new(&metric.name, error))?;
            metric.fallback = Some(text);
        }
    }
    Ok(())
}

/// The formula with its events replaced, or `None` if it has none that has a substitute.
fn substitute(formula: &Expr, substitutes: &[(&str, Expr)]) -> Option<Expr> {
    let mut respelt = formula.clone();
    for name in formula.events(|_| None) {
        let lower = name.to_string().to_ascii_lowercase();
        let bare = lower.strip_prefix("cpu_core@").map_or(&*lower, |it| it.trim_end_matches('@'));
        if substitutes.iter().any(|&(known, _)| known == bare) {
            respelt = respelt.substitute(&name.spelling().parse().ok()?, &event(bare));
        }
    }
    // Replacing the sum as a whole spares each node the other three's counters.
    let mut replaced = respelt.substitute(&builtin::sum(&LEVEL_1), &event("slots"));
    for (name, replacement) in substitutes {
        replaced = replaced.substitute(&event(name), replacement);
    }
    (replaced != *formula).then_some(replaced)
}

/// The substitutes on general counters for `slots` and its shares. Of two for a name, the first is
/// better.
fn without_slots(core: &Unit) -> Vec<(&'static str, Expr)> {
    let [slots, backend, retiring] =
        ["TOPDOWN.SLOTS_P", "TOPDOWN.BACKEND_BOUND_SLOTS", "UOPS_RETIRED.SLOTS"].map(event);
    let mut substitutes = vec![
        ("slots", slots.clone()),
        ("topdown.slots", slots.clone()),
        ("topdown-be-bound", backend.clone()),
        ("topdown-retiring", retiring.clone()),
        ("topdown-br-mispredict", event("TOPDOWN.BR_MISPREDICT_SLOTS")),
        ("topdown-mem-bound", event("TOPDOWN.MEMORY_BOUND_SLOTS")),
        ("topdown-heavy-ops", event("UOPS_RETIRED.HEAVY")),
    ];
    for family in ["IDQ_UOPS_NOT_DELIVERED", "IDQ_BUBBLES"] {
        let frontend = event(&format!("{family}.CORE"));
        let rest = slots.clone() - frontend.clone() - backend.clone() - retiring.clone();
        substitutes.extend([("topdown-fe-bound", frontend), ("topdown-bad-spec", rest)]);
        // It counts the cycles in which every slot is empty, so its `cmask` is the core's width.
        let starved = format!("{family}.CYCLES_0_UOPS_DELIV.CORE");
        let terms = core.events.get(&starved.to_ascii_lowercase()).map_or(&[][..], |it| &it.terms);
        if let Some(&(_, width)) = terms.iter().find(|(term, _)| term == "cmask") {
            substitutes.push(("topdown-fetch-lat", Expr::from(width as f64) * event(&starved)));
        }
    }
    substitutes
}

/// The substitutes for the events that count both threads of a core. Summed over the two threads,
/// they give the same.
fn without_any_thread() -> [(&'static str, Expr); 3] {
    let [alone, all] =
        ["CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", "CPU_CLK_UNHALTED.REF_XCLK"].map(event);
    let cycles = event("CPU_CLK_UNHALTED.THREAD") * (1 + alone.clone() / all.clone());
    [
        ("cpu_clk_unhalted.thread_any", cycles),
        ("cpu_clk_unhalted.ref_xclk_any", all + alone),
        ("int_misc.recovery_cycles_any", 2 * event("INT_MISC.RECOVERY_CYCLES")),
    ]
}

/// Gives a level 1 that counts stalled slots our model that counts stalled cycles.
fn add_by_cycles(core: &mut Unit) -> Result<(), Error> {
    let roots: Vec<_> = core.tree.iter().filter(|node| node.level == 1).collect();
    let mut formulas = roots.iter().filter_map(|root| core.metrics.get(&root.name));
    if !formulas.any(|metric| metric.formula.to_ascii_lowercase().contains("stall_slot")) {
        return Ok(());
    }
    for root in roots {
        let (Some(metric), Some(share)) =
            (core.metrics.get_mut(&root.name), builtin::arm_share_of_cycles(root.category))
        else {
            continue;
        };
        let is_fraction = root.share_scale == 1.0;
        let value = if is_fraction { share } else { Expr::from(1.0 / root.share_scale) * share };
        metric.fallback = Some(value.to_formula().map_err(|error| Error::new(&root.name, error))?);
    }
    Ok(())
}
