//! The metrics of each entry, from its counts of all the profile's events.

mod input;
mod windows;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use hashbrown::HashMap;
use pmuscope_core::internal::SampledCount;
use pmuscope_core::{
    Aggregation, Breakdown, Missing, Node, Note, Results, Topdown, Trust, Verdict,
};

use self::input::{Count, Input};
use self::windows::stays;
use super::{Entry, Grouping, MetricOrder, Query, SampledStack, Selection, View};
use crate::model::{FunctionId, Weight};
use crate::{Cell, Column, Event, Function, Key, Metric, Profile, TimePart};

/// The fewest samples that an entry needs, of the event that it has most of, to be believed.
const ENOUGH_SAMPLES: u64 = 20;
/// From standard errors to the half of a 95% interval.
const COVERAGE: f64 = 1.96;

/// One metric of one entry.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MetricValue {
    /// Which it is.
    pub metric: Arc<Metric>,
    /// The value in the metric's unit, or why there is none.
    pub value: Result<f64, Missing>,
    /// How far the true value may be from it, with 95% confidence.
    pub margin: Option<f64>,
    /// How far it can be believed.
    pub trust: Trust,
    /// The reasons for that.
    pub notes: Vec<Note>,
    /// The input for want of which there is no value.
    pub missing_input: Option<String>,
    /// The least share of the time in which its events had a counter.
    pub running: Option<f64>,
    /// Whether it is past the point at which its vendor thinks it worth a look.
    pub over_threshold: Option<bool>,
    /// For a top-down node: its share of the whole, which is 1, and the margin of that.
    pub share: Option<(f64, f64)>,
    /// Whether it is the entry's [cause](Meter::cause).
    pub is_cause: bool,
    /// Whether it is a node of the tree that stands for the entry: that of the core type which did most
    /// of the work, if its level 1 can be believed.
    pub is_in_main_tree: bool,
}

impl MetricValue {
    /// The reasons for its trust in words: why it has no value, or else its notes.
    pub fn reasons(&self) -> impl Iterator<Item = String> {
        let missing = self.value.err().map(|reason| {
            let input = self.missing_input.as_ref().map(|it| format!("{it}: ")).unwrap_or_default();
            let remedy = reason.remedy().map(|it| format!("; {it}")).unwrap_or_default();
            format!("{input}{reason}{remedy}")
        });
        missing.into_iter().chain(self.notes.iter().map(Note::to_string))
    }

    /// The value, unless it is suspect.
    pub fn believed(&self) -> Option<f64> {
        self.value.ok().filter(|_| self.trust < Trust::Suspect)
    }
}

/// What computes the metrics of a view's entries. They include the children if the view does.
pub struct Meter<'p> {
    profile: &'p Profile,
    topdown: Topdown<'p>,
    results: Results<'p>,
    inputs: Vec<Input<'p>>,
    counts: HashMap<Identity<'p>, Vec<(usize, Count)>>,
}

/// What an entry is known by among the samples of any event.
type Identity<'p> = (Vec<Cell<'p>>, Option<FunctionId>);

impl<'p> View<'p> {
    /// What gives its entries' metrics. `None` if the profile has none, or they mean nothing here, as
    /// for waits. Making it goes through the samples of every event.
    pub fn meter(&self) -> Option<Meter<'p>> {
        let keys: Vec<_> = self.columns.iter().map(Column::key).collect::<Option<_>>()?;
        self.meter_by(&keys, self.selection()?.has_children)
    }

    /// The meter of its samples, grouped in another way.
    pub(crate) fn meter_by(&self, keys: &[Key], has_children: bool) -> Option<Meter<'p>> {
        let query = self.query.clone().sort(keys.iter().copied()).children(has_children);
        let has_run = self.event().part() != Some(TimePart::OffCpu);
        has_run.then(|| Meter::new(self.profile, &query, keys, self.event().has_stacks))?
    }

    /// Gives the entries their metrics, and perhaps the order of one.
    pub(super) fn measure_entries(&mut self) {
        let Some(mut meter) = self.meter() else { return };
        for entry in &mut self.entries {
            entry.metrics = meter.measure(entry);
        }
        let Some(MetricOrder { metric, is_ascending }) = self.query.order else { return };
        let key = |entry: &Entry<'p>| {
            let value = entry.metrics.get(metric).and_then(MetricValue::believed);
            value.map_or(f64::INFINITY, |it| if is_ascending { it } else { -it })
        };
        self.entries.sort_by(|a, b| key(a).total_cmp(&key(b)));
    }
}

impl<'p> Meter<'p> {
    fn new(profile: &'p Profile, query: &Query, keys: &[Key], has_stacks: bool) -> Option<Self> {
        let formulas = profile.formulas.as_deref()?;
        let inputs = Input::all(profile, formulas);
        let lacks_key = |event: &Event| keys.iter().any(|key| !event.keys.contains(key));
        if inputs.iter().any(|it| !it.event.is_empty() && lacks_key(it.event)) {
            return None;
        }
        let mut meter = Self {
            profile,
            topdown: Topdown::new(&formulas.plan, formulas.catalog.get()).ok()?,
            results: Results::new(&formulas.plan, Aggregation::All).ok()?,
            inputs,
            counts: HashMap::new(),
        };
        for input in 0..meter.inputs.len() {
            let event = meter.inputs[input].event;
            if query.children == Some(true) && has_stacks && !event.has_stacks {
                meter.inputs[input].otherwise.value = Err(Missing::NoCallStacks);
            } else if !event.counting.is_only_read {
                meter.add(input, query, keys);
            }
        }
        Some(meter)
    }

    /// Takes the counts of an event, and of the group that it reads.
    fn add(&mut self, input: usize, query: &Query, keys: &[Key]) {
        let (event, query) = (self.inputs[input].event, &self.inputs[input].narrow(query));
        let grouping = Grouping::new(Selection::new(self.profile, event, query), keys);
        let (members, stays) = if event.windows.all.is_empty() {
            Default::default()
        } else {
            stays(&grouping, event, query.during.as_ref())
        };
        let input_of = |number| {
            let is_it = |it: &Input<'_>| it.event.counting.number == Some(number);
            self.inputs.iter().position(|it| it.position.is_some() && is_it(it))
        };
        let members: Vec<_> = members.into_iter().map(input_of).collect();
        for (group, (function, weight)) in
            grouping.weights().enumerate().filter(|it| it.1.1.samples > 0)
        {
            let function = keys.contains(&Key::Symbol).then_some(function);
            let counts =
                self.counts.entry(identity(grouping.cells(group, keys), function)).or_default();
            if let Some((stay, read)) =
                stays.get(group).and_then(|stay| Some((stay, stay.counts()?)))
            {
                let count = |(value, error)| Count {
                    value: Ok(value),
                    error,
                    samples: stay.within,
                    includes_kernel: stay.includes_kernel(),
                };
                counts.extend(
                    members.iter().zip(read).filter_map(|(&input, it)| Some((input?, count(it)))),
                );
                if members.contains(&Some(input)) {
                    continue;
                }
            } else {
                let is_only_read = |&member: &usize| self.inputs[member].otherwise.value.is_err();
                let untold = members.iter().flatten().copied().filter(is_only_read);
                counts.extend(untold.map(|member| (member, self.inputs[member].otherwise)));
            }
            counts.push((input, Count::of(weight, self.inputs[input].running)));
        }
    }

    /// The metrics of an entry of the view, in the order of [`Profile::metrics`].
    pub fn measure(&mut self, entry: &Entry<'p>) -> Vec<MetricValue> {
        let counts = self.counts.get(&identity(entry.cells.clone(), entry.function));
        self.values(&counts.cloned().unwrap_or_default())
    }

    /// The metrics of the samples whose stacks `is_wanted` chooses. Events that were only read with
    /// another's samples have no stacks, and so no value.
    pub fn measure_stacks(
        &mut self,
        is_wanted: impl Fn(SampledStack<'_, 'p>) -> bool,
    ) -> Vec<MetricValue> {
        let query = Query::new().sort([Key::Comm]).children(false);
        let count = |(at, input): (usize, &Input<'p>)| {
            input.otherwise.value.ok()?;
            let view = View::new(self.profile, input.number, &input.narrow(&query)).ok()?;
            let wanted = view.stacks().filter(|&stack| is_wanted(stack));
            let weight: Weight =
                wanted.map(|it| Weight { samples: it.samples(), period: it.period() }).sum();
            (weight.samples > 0).then(|| (at, Count::of(weight, input.running)))
        };
        let counts: Vec<_> = self.inputs.iter().enumerate().filter_map(count).collect();
        self.values(&counts)
    }

    /// The metrics of each part of the code. `part_of` tells that from an entry's cells.
    pub(crate) fn measure_parts<K: Ord>(
        &mut self,
        part_of: impl Fn(&[Cell<'p>]) -> Option<K>,
    ) -> BTreeMap<K, Vec<MetricValue>> {
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for (part, counts) in
            self.counts.iter().filter_map(|((cells, _), it)| Some((part_of(cells)?, it)))
        {
            parts.entry(part).or_default().extend(counts);
        }
        parts.into_iter().map(|(part, counts)| (part, self.values(&counts))).collect()
    }

    fn values(&mut self, counts: &[(usize, Count)]) -> Vec<MetricValue> {
        self.evaluate(counts);
        let rows = self.results.by_location().take(1).flat_map(|(_, rows)| rows);
        let rows = rows.filter(|row| row.is_metric()).zip(self.profile.metrics());
        let mut values: Vec<_> = rows
            .map(|(row, metric)| MetricValue {
                metric: Arc::clone(metric),
                value: row.value(),
                margin: row.standard_error().map(|error| COVERAGE * error),
                trust: row.trust(),
                notes: row.notes().collect(),
                missing_input: row.missing_input().map(Into::into),
                running: row.running(),
                over_threshold: row.over_threshold(),
                share: None,
                is_cause: false,
                is_in_main_tree: false,
            })
            .collect();
        let (cause, main) = (self.cause(), self.main_tree());
        for node in self.breakdowns().flat_map(Breakdown::nodes) {
            let Some(value) = node.row().metric_position().and_then(|at| values.get_mut(at)) else {
                continue;
            };
            value.is_in_main_tree =
                main.is_some_and(|it| node.row().pmu().is_none_or(|pmu| pmu == it.pmu()));
            (value.trust, value.notes) = (node.trust(), node.notes().collect());
            value.share = node.share().ok().map(|share| (share, node.margin().unwrap_or(0.0)));
            (value.over_threshold, value.is_cause) =
                (node.is_over_threshold(), Some(node) == cause);
        }
        values
    }

    /// The top-down trees of the entry that was measured last, one for each type of core.
    pub fn breakdowns(&self) -> impl Iterator<Item = Breakdown<'_>> {
        self.topdown.breakdowns(&self.results)
    }

    /// The deepest node that can be believed of the entry that was measured last.
    ///
    /// It is on the way to the bottleneck of the core type that did most of the work. It and all nodes
    /// above it are at least twice their margins.
    pub fn cause(&self) -> Option<Node<'_>> {
        let (Verdict::Bottleneck(deepest) | Verdict::Open { within: Some(deepest), .. }) =
            self.main_tree()?.verdict()
        else {
            return None;
        };
        let is_clear =
            |node: Node<'_>| node.share().is_ok_and(|it| it >= 2.0 * node.margin().unwrap_or(0.0));
        deepest.ancestry().find(|node| node.ancestry().all(is_clear))
    }

    /// What keeps the tree of the entry that was measured last from being believed, if anything does.
    pub fn doubt(&self) -> Option<Note> {
        let Verdict::Suspect { note, .. } = self.busiest_tree()?.verdict() else { return None };
        Some(note)
    }

    fn main_tree(&self) -> Option<Breakdown<'_>> {
        self.busiest_tree().filter(|it| !it.verdict().is_withheld())
    }

    fn busiest_tree(&self) -> Option<Breakdown<'_>> {
        let work = |it: &Breakdown<'_>| it.work_share().unwrap_or(0.0);
        self.breakdowns().max_by(|a, b| work(a).total_cmp(&work(b)))
    }

    fn evaluate(&mut self, parts: &[(usize, Count)]) {
        let mut sums = vec![None::<Count>; self.inputs.len()];
        for &(input, part) in parts {
            sums[input] = Some(sums[input].map_or(part, |sum| sum.plus(part)));
        }
        let counts: Vec<_> = sums
            .iter()
            .zip(&self.inputs)
            .map(|(sum, input)| sum.unwrap_or(input.otherwise))
            .collect();
        let inputs = counts.iter().zip(&self.inputs);
        let inputs = inputs.filter_map(|(count, input)| Some((count, input, input.position?)));
        let estimates = inputs.clone().map(|it| it.0).filter(|count| count.error > 0.0);
        let are_few = estimates.map(|count| count.samples).max() < Some(ENOUGH_SAMPLES);
        let (mut planned, mut cpu_time) = (Vec::<Option<SampledCount>>::new(), None);
        for (count, input, position) in inputs {
            let sampled = input.scale(*count, &counts);
            let sampled = sampled.with(Note::FewSamples, are_few && count.error > 0.0);
            let sampled = sampled.read(input.event.counting.keeps_windows);
            let sampled = sampled.with(Note::IncludesKernel, count.includes_kernel);
            let sampled = input.flaw.map_or(sampled, |flaw| sampled.with(flaw, true));
            planned.resize(planned.len().max(position + 1), None);
            planned[position] =
                Some(planned[position].map_or(sampled, |other| other.plus(sampled)));
            cpu_time = cpu_time.or(input.event.is_time().then_some(sampled));
        }
        self.results.evaluate_samples(&planned, cpu_time);
    }
}

impl fmt::Debug for Meter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Meter").field("metrics", &self.profile.metrics()).finish_non_exhaustive()
    }
}

/// Functions of one name are apart only where a symbol table says that they are.
fn identity<'p>(cells: Vec<Cell<'p>>, function: Option<Function<'_>>) -> Identity<'p> {
    (cells, function.filter(|it| it.start().is_some()).map(|it| it.id))
}
