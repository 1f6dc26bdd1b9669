//! The profiles of one side, and what they say of a function.

use std::slice;

use pmuscope_format::{grouped, whole};
use pmuscope_profile::{FunctionWeight, View};

use crate::poisson::Estimate;
use crate::welch::Mean;

/// The before or the after of a comparison of profiles.
#[derive(Clone, Copy, Debug)]
pub struct Sampled<'v, 'p> {
    title: &'v str,
    /// One for each run.
    pub(crate) views: &'v [View<'p>],
    assumed_period: Option<f64>,
    /// Why the profiles are not of whole runs.
    pub(crate) incompleteness: Option<&'v str>,
}

/// The weight of a function on one side.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Weight {
    /// The mean of the runs, if each has a value.
    pub(crate) value: Option<f64>,
    /// The estimate from the numbers of samples. `None` unless every run counts its samples.
    pub(crate) estimate: Option<Estimate>,
    /// The mean over the runs. `None` unless there are several.
    pub(crate) mean: Option<Mean>,
}

impl<'v, 'p> Sampled<'v, 'p> {
    /// The view is sorted by symbol alone. If it counts children, so does the comparison.
    pub fn new(title: &'v str, view: &'v View<'p>) -> Self {
        Self::of_runs(title, slice::from_ref(view))
    }

    /// A side made of several runs of the same work, whose spread shows the noise from run to run.
    pub fn of_runs(title: &'v str, views: &'v [View<'p>]) -> Self {
        Self { title, views, assumed_period: None, incompleteness: None }
    }

    /// What one sample weighs, if the input does not count its samples.
    #[must_use]
    pub fn assume_period(self, assumed_period: Option<f64>) -> Self {
        Self { assumed_period, ..self }
    }

    /// Gives the reason, if there is one, why some run was not done or recorded in full. Every value is
    /// then suspect, with that as its note.
    #[must_use]
    pub fn suspect(self, reason: Option<&'v str>) -> Self {
        Self { incompleteness: reason, ..self }
    }

    /// `loads` has the function's load in each run, and `wholes` that of the event.
    pub(crate) fn weight(
        &self,
        loads: &[Option<FunctionWeight<'_>>],
        wholes: &[FunctionWeight<'_>],
        as_share: bool,
    ) -> Weight {
        let runs = || self.views.iter().zip(loads).zip(wholes);
        let values = runs().map(|((view, &load), _)| value(view, load, as_share));
        let Some(value) = mean(values.clone()) else { return Weight::default() };
        let steps = runs().map(|((view, load), whole)| {
            let period = load.unwrap_or(*whole).sample_period().or(self.assumed_period)?;
            Some(if as_share { 100.0 * period / view.total()? } else { period })
        });
        let count = self.views.len() as f64;
        let estimate = mean(steps).map(|step| Estimate { value, step: step / count });
        let mean = u32::try_from(self.views.len()).ok().filter(|&runs| runs > 1).map(|runs| {
            let squares: f64 = values.flatten().map(|it| (it - value).powi(2)).sum();
            // A few runs with a few samples each may agree by chance.
            let of_sampling = estimate.map_or(0.0, |it| it.value * it.step);
            let variance = of_sampling.max(squares / (count - 1.0) / count);
            Mean { value, standard_error: variance.sqrt(), runs }
        });
        Weight { value: Some(value), estimate, mean }
    }

    pub(crate) fn total(&self) -> Option<f64> {
        mean(self.views.iter().map(View::total))
    }

    pub(crate) fn caption(&self) -> String {
        let events = || self.views.iter().map(View::event);
        let samples = events().map(|event| {
            let samples = event.samples().map(|samples| samples as f64);
            samples.or_else(|| Some((event.period()? / self.assumed_period?).round()))
        });
        let samples: Option<f64> = samples.sum();
        let samples = samples.map_or("uncounted".to_owned(), |it| grouped(whole(it)).to_string());
        let event = events().find_map(|event| event.name());
        let event = event.map(|name| format!(" of {name}")).unwrap_or_default();
        let runs = self.views.len();
        let runs = if runs > 1 { format!("{runs} runs, ") } else { String::new() };
        format!("{} ({runs}{samples} samples{event})", self.title)
    }
}

/// A function that was never sampled weighs 0, but a printed report may just have left it out.
fn value(view: &View<'_>, load: Option<FunctionWeight<'_>>, as_share: bool) -> Option<f64> {
    match load.map(|load| load.amount()) {
        Some(amount) if as_share => amount.percent(),
        Some(amount) => amount.period(),
        None => (!view.event().is_printed()).then_some(0.0),
    }
}

/// None unless there are values, and all are known.
fn mean(values: impl ExactSizeIterator<Item = Option<f64>>) -> Option<f64> {
    let count = values.len();
    Some(values.sum::<Option<f64>>()? / count as f64).filter(|_| count > 0)
}
