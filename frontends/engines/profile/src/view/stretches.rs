//! When the thinned stacks were sampled, in few enough numbers for a page.

use std::iter::successors;
use std::ops::Range;

use hashbrown::HashMap;

use super::thinning::{Sieve, first_step};
use super::{Activity, Lane, Thinned, TimedSample, View};
use crate::Key;
use crate::model::Id;

const MOST_COLUMNS: u64 = 500;
const MOST_LANES: usize = 200;
/// About how many stretches are kept.
const MOST_STRETCHES: usize = 100_000;

/// A view's threads and its [thinned stacks](Thinned) over time, in columns of equal length. All
/// the views of a profile have the same columns.
#[derive(Debug)]
pub struct Timeline<'p> {
    /// The start of the first column, by the recording's clock.
    pub start_ns: u64,
    /// The length of a column, which is a round number.
    pub column_ns: u64,
    /// The sum of all the threads.
    pub all: Crowd,
    /// The busiest threads, each with a number that it has in every view of the profile.
    pub lanes: Vec<(usize, Lane<'p>)>,
    /// The sum of the other threads.
    pub others: Crowd,
    /// The number of the thread of each of the stacks' contexts.
    pub threads: Vec<usize>,
    /// The samples, or a fair choice of them, in the order of their stacks.
    pub stretches: Vec<Stretch>,
    /// What a stretch weighs in all if it stands for others. `None` if every one is there.
    pub step: Option<f64>,
}

/// Several threads in one lane.
#[derive(Debug)]
pub struct Crowd {
    /// How many there are.
    pub threads: usize,
    /// Their activity as shares of the busiest column's. Where any run, the waiting ones have the
    /// room that is left, since idle threads would otherwise hide the rest.
    pub cells: Vec<Activity>,
}

/// Columns in each of which a stack has the same period.
#[derive(Debug)]
pub struct Stretch {
    /// The position among the thinned stacks.
    pub stack: usize,
    /// The columns.
    pub columns: Range<u16>,
    /// The period in each. `None` if together they weigh the step.
    pub period: Option<f64>,
}

/// A stack, its first column and the one after its last.
type Place = (usize, u16, u16);

/// Columns of equal length.
struct Grid {
    span: Range<u64>,
    column_ns: u64,
    columns: u16,
    /// Whether a sample lasts for its period, as in [`Query::during`](crate::Query::during).
    has_lengths: bool,
}

impl<'p> View<'p> {
    /// The [thinned stacks](Self::thinned_stacks), and their timeline if the samples have more
    /// than one time. `context_keys` must tell the threads apart.
    pub fn stacks_in_time(&self, context_keys: &[Key]) -> (Thinned<'p>, Option<Timeline<'p>>) {
        let Some(grid) = self.grid() else {
            return (self.thinned_stacks(Some(context_keys)), None);
        };
        let mut kept = HashMap::new();
        let thinned = self.thin(Some(context_keys), Some(&mut kept));
        let tallies = self.selection().map(|it| &*it.tallies).unwrap_or_default();
        let kept: Vec<_> = tallies.iter().map(|tally| kept.get(&tally.origin).copied()).collect();

        let thread_numbers: HashMap<_, _> =
            self.profile.tasks.iter().map(|it| (it.pid, it.tid)).zip(0..).collect();
        let mut threads = vec![0; thinned.contexts.len()];
        for (tally, kept) in tallies.iter().zip(&kept) {
            let Some((stack, _)) = kept else { continue };
            let task = self.profile.tasks[tally.origin.task.index()];
            threads[thinned.stacks[*stack].context] = thread_numbers[&(task.pid, task.tid)];
        }

        let mut periods = HashMap::<Place, f64>::new();
        for sample in self.samples_in_time() {
            let Some((stack, scale)) = kept[sample.stack] else { continue };
            for (columns, period) in grid.parts(&sample).filter(|it| it.1 > 0) {
                *periods.entry((stack, columns.start, columns.end)).or_default() +=
                    scale * period as f64;
            }
        }
        let (stretches, step) = stretches(periods.into_iter().collect());

        let columns = grid.columns.into();
        let mut lanes = self.lanes(grid.span.clone(), columns);
        let all = Crowd::new(&lanes, columns);
        let others = Crowd::new(&lanes.split_off(lanes.len().min(MOST_LANES)), columns);
        let numbered = |it: Lane<'p>| (thread_numbers[&(it.pid, it.tid)], it);
        let timeline = Timeline {
            start_ns: grid.span.start,
            column_ns: grid.column_ns,
            all,
            lanes: lanes.into_iter().map(numbered).collect(),
            others,
            threads,
            stretches,
            step,
        };
        (thinned, Some(timeline))
    }

    fn grid(&self) -> Option<Grid> {
        let Range { start, end } = self.profile.span().filter(|_| self.event().is_timed())?;
        let length = end.checked_sub(start).filter(|&it| it > 1)?;
        let powers = successors(Some(1_u64), |it| it.checked_mul(10));
        let mut round = powers.flat_map(|power| [1, 2, 5].map(|it| power.saturating_mul(it)));
        let column_ns = round.find(|&it| length.div_ceil(it) <= MOST_COLUMNS)?;
        let columns = length.div_ceil(column_ns);
        Some(Grid {
            span: start..start.saturating_add(columns.saturating_mul(column_ns)),
            column_ns,
            columns: columns.try_into().ok()?,
            has_lengths: self.event().part().is_some(),
        })
    }
}

impl Grid {
    fn column(&self, time_ns: u64) -> u16 {
        let column = time_ns.saturating_sub(self.span.start) / self.column_ns;
        u16::try_from(column).unwrap_or(u16::MAX).min(self.columns - 1)
    }

    fn edge(&self, column: u16) -> u64 {
        self.span.start + u64::from(column) * self.column_ns
    }

    /// The columns of a sample, with its period in each. A wait has a start, a middle and an end.
    fn parts(&self, sample: &TimedSample) -> impl Iterator<Item = (Range<u16>, u64)> + use<> {
        let end = sample.time_ns;
        let start = if self.has_lengths { end.saturating_sub(sample.period) } else { end };
        let (first, last) = (self.column(start), self.column(end));
        let parts = if first == last {
            [(first..first + 1, sample.period), (0..0, 0), (0..0, 0)]
        } else {
            [
                (first..first + 1, self.edge(first + 1) - start),
                (first + 1..last, self.column_ns),
                (last..last + 1, end - self.edge(last)),
            ]
        };
        parts.into_iter().filter(|(columns, _)| !columns.is_empty())
    }
}

/// The stretches, sampled again as the stacks are if there are too many, and the step.
fn stretches(mut periods: Vec<(Place, f64)>) -> (Vec<Stretch>, Option<f64>) {
    periods.sort_unstable_by_key(|&(place, _)| place);
    let weight = |&((_, first, end), period): &(Place, f64)| period * f64::from(end - first);
    let step = (periods.len() > MOST_STRETCHES)
        .then(|| first_step(&periods.iter().map(weight), MOST_STRETCHES).ceil());
    let mut sieve = Sieve::new(step.unwrap_or_default());
    let stretch = |it @ &((stack, first, end), period): &(Place, f64)| {
        let period = step.is_none_or(|step| weight(it) >= step).then_some(period);
        sieve.keeps(weight(it)).then_some(Stretch { stack, columns: first..end, period })
    };
    (periods.iter().filter_map(stretch).collect(), step)
}

impl Crowd {
    fn new(lanes: &[Lane<'_>], columns: usize) -> Self {
        let mut cells = vec![Activity::default(); columns];
        for lane in lanes {
            for (sum, cell) in cells.iter_mut().zip(&lane.cells) {
                sum.running += cell.running;
                sum.runnable += cell.runnable;
                sum.waiting += cell.waiting;
            }
        }
        let waits_count = if cells.iter().any(|it| it.running > 0.0) { 0.0 } else { 1.0 };
        let heights = cells.iter().map(|it| it.running + it.runnable + waits_count * it.waiting);
        let peak = heights.fold(1.0, f32::max);
        for cell in &mut cells {
            cell.running /= peak;
            cell.runnable /= peak;
            cell.waiting = (cell.waiting / peak).min(1.0 - cell.running - cell.runnable).max(0.0);
        }
        Self { threads: lanes.len(), cells }
    }
}
