//! Giving a metric's modifiers, such as the `u` of `TopdownL1:u`, to the events that it reads.

use pmuscope_expr::Name;

use super::Context;
use crate::plan::draft::timer_in;
use crate::plan::{CounterEntry, Draft};
use crate::resolve::Generic;
use crate::syntax::{EventName, EventSpec, Modifiers, NAME_TOO_LONG, parse_event, spell};
use crate::{Error, Missing};

/// The number of combinations of the five exclude bits that [`Modifiers::filters_of`] reads.
const MOST_FILTERS: usize = 1 << 5;

/// An event of a formula, as it is to be counted.
pub(super) struct Filtered {
    pub(super) name: EventName,
    /// Why it cannot be counted for the side that is asked for.
    pub(super) missing: Option<Missing>,
    /// Whether it is counted for both sides, though its metric is for one.
    pub(super) counts_both_sides: bool,
}

impl Filtered {
    pub(super) fn new(
        draft: &Draft<'_>,
        name: Name<'_>,
        context: Context<'_>,
    ) -> Result<Self, Error> {
        let (mut name, asked) = (spell(name)?, context.filters);
        let has_filters = !asked.is_empty();
        let is_affected = |it: &EventSpec<'_>| {
            timer_in(it).is_none() && (has_filters || it.modifiers.is_one_sided())
        };
        let Some(spec) = parse_event(&name).ok().filter(is_affected) else {
            return Ok(Self { name, missing: None, counts_both_sides: false });
        };
        // The kernel's clocks open with the exclude bits, and count both sides all the same. Uncore
        // PMUs and `msr` refuse the bits. A name that does not resolve is reported when it is added.
        let (mut is_clock, mut refuses_filters) = (false, false);
        let _ = draft.resolver.resolve(&spec, context.core(), &mut |encoded, _| {
            is_clock |= Generic::of(encoded.attr).is_clock();
            refuses_filters |= !encoded.pmu.is_core() && !encoded.attr.is_of_kernel_pmu();
            Ok(())
        });
        // A derived metric takes a clock's row as it is, with its note.
        let splits_time =
            spec.modifiers.is_one_sided() || asked.is_one_sided() && context.adds_events;
        // A clock's samples, unlike its count, are taken only on the sides that are asked for.
        let missing = if is_clock && splits_time && !draft.purpose.is_sampling() {
            Some(Missing::ClockHasNoSides)
        } else {
            spec.modifiers.exceed(asked).then_some(Missing::OtherSide)
        };
        if !refuses_filters {
            for letter in spec.in_metric(asked).suffix() {
                name.push(letter.into()).map_err(|_| NAME_TOO_LONG)?;
            }
        }
        Ok(Self { name, missing, counts_both_sides: has_filters && refuses_filters })
    }
}

/// The different filters that some counters have, after the empty one.
pub(super) fn sides_of(counters: &[CounterEntry]) -> heapless::Vec<Modifiers, MOST_FILTERS> {
    let mut sides = heapless::Vec::from_array([Modifiers::default()]);
    for filters in counters.iter().map(|counter| Modifiers::filters_of(counter.attr)) {
        if !sides.contains(&filters) {
            sides.extend([filters]);
        }
    }
    sides
}
