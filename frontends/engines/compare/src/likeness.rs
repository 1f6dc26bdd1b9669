//! Checking that profiles are alike enough to be compared.

use std::collections::HashMap;

use pmuscope_format::{grouped, precise};
use pmuscope_host::Message;
use pmuscope_profile::{FunctionWeight, View};

use crate::Named;

/// Shares of unnamed samples that differ by more points than this get a warning.
const UNLIKE_SYMBOLS: f64 = 5.0;
/// Totals that differ by more than this factor may be of unequal amounts of work.
const UNLIKE_TOTALS: f64 = 2.0;
/// A greater factor is more likely of other units or other work than of a fix.
const GREATEST_FIX: f64 = 1000.0;
/// The least share of a total with which a function tells what has changed.
const TELLING_SHARE: f64 = 0.1;

/// A warning for each file with many more unnamed samples: the functions of a stripped build would seem to have cost nothing.
pub(crate) fn unlike_symbols(files: &[Named<'_>], views: &[View<'_>]) -> Vec<Message> {
    let unnamed = views.iter().map(|view| {
        let unnamed = view.function_weights().into_iter().find(FunctionWeight::is_unnamed);
        unnamed.and_then(|it| it.amount().percent()).unwrap_or(0.0)
    });
    let unnamed: Vec<_> = unnamed.collect();
    let others = unnamed.iter().copied().fold(f64::INFINITY, f64::min);
    let unlike = files.iter().zip(unnamed).filter(|&(_, share)| share > others + UNLIKE_SYMBOLS);
    let warning = |((name, _), share): (&Named<'_>, f64)| {
        let remark = format_args!(
            "{share:.0}% of it has no symbol, against {others:.0}% of the other, so its functions may only seem lighter"
        );
        Message::new(remark).at(name)
    };
    unlike.map(warning).collect()
}

/// Advice to compare shares, if the sides seem to be of unequal amounts of work.
///
/// Less work makes every function lighter. A fix makes one lighter, or leaves some as they were.
pub(crate) fn unlike_work([before, after]: [&[View<'_>]; 2]) -> Option<String> {
    let mut sides = [Weights::of("before", before)?, Weights::of("after", after)?];
    sides.sort_by(|a, b| a.total.total_cmp(&b.total));
    let [smaller, larger] = sides;
    let factor = larger.total / smaller.total;
    let has_stayed = |(name, weight): (&str, f64)| {
        larger
            .functions
            .get(name)
            .is_some_and(|other| (other / weight).ln().abs() < factor.ln() / 2.0)
    };
    let is_in_one_function = larger.telling().count() == 1;
    let is_fix = factor < GREATEST_FIX && (is_in_one_function || smaller.telling().any(has_stayed));
    (factor > UNLIKE_TOTALS && factor.is_finite() && !is_fix).then(|| {
        format!(
            "the total {} is {} times the total {}; \
             if the amounts of work differ, compare shares with --normalize",
            larger.side,
            grouped(precise(factor, 0)),
            smaller.side
        )
    })
}

/// The mean periods of one side's runs.
struct Weights<'p> {
    side: &'static str,
    total: f64,
    functions: HashMap<&'p str, f64>,
}

impl<'p> Weights<'p> {
    fn of(side: &'static str, views: &[View<'p>]) -> Option<Self> {
        let (runs, mut functions) = (views.len() as f64, HashMap::new());
        let total = views.iter().map(View::total).sum::<Option<f64>>()? / runs;
        for weight in views.iter().flat_map(View::function_weights) {
            *functions.entry(weight.name()).or_default() +=
                weight.amount().period().unwrap_or(0.0) / runs;
        }
        Some(Self { side, total, functions })
    }

    fn telling(&self) -> impl Iterator<Item = (&'p str, f64)> {
        let functions = self.functions.iter().map(|(&name, &weight)| (name, weight));
        functions.filter(|&(_, weight)| weight >= TELLING_SHARE * self.total)
    }
}

/// Why the periods of the two cannot be compared.
pub(crate) fn unlike_periods(views: &[View<'_>; 2]) -> Option<String> {
    let [before, after] = views.each_ref().map(View::event);
    match (before.name(), after.name()) {
        (Some(old), Some(new)) if old != new => Some(format!("the events are {old} and {new}")),
        (Some(_), None) | (None, Some(_)) => Some("only one of the two names its event".to_owned()),
        _ if before.includes_off_cpu() != after.includes_off_cpu() => {
            Some("only one of the two includes the time off the CPU".to_owned())
        }
        _ if views.iter().any(|view| view.total().is_none()) => {
            Some("a report has no total".to_owned())
        }
        _ => None,
    }
}
