//! The place of each function between the lowest value of a metric and the highest.

use std::collections::HashMap;

use pmuscope_format::{grouped, precise};
use pmuscope_profile::{Entry, Key, View};

use super::colour::Colour;
use super::metrics::{title, value_text};

/// A function's name and its library.
type Name<'p> = (&'p str, Option<&'p str>);

/// What colours a flame graph by one metric. A function has one value wherever it is called, which
/// includes what it calls, as its boxes do.
#[derive(Clone, Debug)]
pub struct Heat<'p> {
    /// The metric's name, with its unit.
    pub title: String,
    /// The lowest value and the highest.
    range: [f64; 2],
    /// The functions whose value can be believed, each with that as a number and as text.
    values: HashMap<Name<'p>, (f64, String)>,
}

impl<'p> Heat<'p> {
    /// The heat of the metric that a view is ordered by, if any.
    pub fn of(view: &View<'p>) -> Option<Self> {
        Self::of_each(view, [view.query().order()?.metric]).pop()
    }

    /// The heat of each of the metrics with these positions, unless the view has none.
    pub(super) fn of_each(view: &View<'p>, metrics: impl IntoIterator<Item = usize>) -> Vec<Self> {
        let query = view.query().clone().sort([Key::Dso, Key::Symbol]).percent_limit(0.0);
        let query = query.children(view.event().has_stacks()).order_by(None).with_metrics(true);
        let Ok(functions) = view.with(&query) else { return Vec::new() };
        let heat = |metric: usize| {
            let value = |entry: &Entry<'p>| {
                let (function, value) = (entry.function()?, entry.metrics().get(metric)?);
                Some((
                    (function.name(), function.library()),
                    (value.believed()?, value_text(value)),
                ))
            };
            // Of functions with one name, the heaviest stays.
            let values: HashMap<_, _> =
                functions.entries().iter().rev().filter_map(value).collect();
            let range = [f64::min, f64::max]
                .map(|it| values.values().map(|it| it.0).reduce(it).unwrap_or(0.0));
            let title = title(&functions.entries().first()?.metrics().get(metric)?.metric);
            Some(Self { title, range, values })
        };
        metrics.into_iter().filter_map(heat).collect()
    }

    /// A function's place from 0 to 1, and its value as text.
    pub fn at<'h>(&'h self, name: &'h str, library: Option<&'h str>) -> Option<(f64, &'h str)> {
        let ((value, text), [low, high]) = (self.values.get(&(name, library))?, self.range);
        Some((if high > low { (value - low) / (high - low) } else { 0.5 }, text))
    }

    /// The functions that have a value.
    pub(super) fn names(&self) -> Vec<Name<'p>> {
        let mut names: Vec<_> = self.values.keys().copied().collect();
        names.sort_unstable();
        names
    }

    /// The values at both ends and in the middle with their colours, and the colour of no value.
    pub(super) fn legend(&self) -> Vec<(Colour, String)> {
        let [low, high] = self.range;
        let places =
            if high > low { &[0.0, 0.5, 1.0][..] } else { &[0.5][..self.values.len().min(1)] };
        let step = |&place: &f64| {
            (Colour::of_heat(place), grouped(precise(low + place * (high - low), 0)).to_string())
        };
        places
            .iter()
            .map(step)
            .chain([(Colour::NEUTRAL, "no value that can be believed".into())])
            .collect()
    }
}
