//! Tells apart the runs of `-x` or `-j` that were appended to one file, with no line between them.

use std::collections::HashSet;
use std::ops::Range;

use pmuscope_core::GivenCount;

use crate::Block;

/// The ratio of running times that tells two runs apart. One run's counters start and stop a little
/// apart.
const MIN_TIME_RATIO: f64 = 1.01;

/// The runs that a total without a title consists of. The list is empty if it is one run.
pub(super) fn split(block: &Block) -> Vec<Block> {
    let runs = repeats(block).or_else(|| different_runs(block)).unwrap_or_default();
    let of_columns = |run: Range<usize>| {
        let rows = block.counts.chunks(block.columns.len());
        let (mut places, mut counts) = (Vec::new(), Vec::new());
        for (&place, row) in block.places.iter().zip(rows) {
            places.push(place);
            counts.extend_from_slice(&row[run.clone()]);
        }
        let (columns, heading) = (block.columns[run].to_vec(), block.heading.clone());
        Block { columns, places, counts, heading, output: block.output }
    };
    runs.into_iter().map(of_columns).collect()
}

/// The columns of each run, if a block has the same events over and over. Copies that ran for the same
/// time to the nanosecond are one run.
fn repeats(block: &Block) -> Option<Vec<Range<usize>>> {
    let (columns, width) = (&block.columns, block.columns.len());
    let mut lengths = (1..=width / 2).filter(|&length| width.is_multiple_of(length));
    let length = lengths.find(|&length| columns[length..] == columns[..width - length])?;
    let [first, second] = [0, length].map(|column| time_running(block, column));
    let runs = (0..width).step_by(length).map(|start| start..start + length);
    (first.is_none() || first != second).then(|| runs.collect())
}

/// The columns of each run, if the runs have different lists that start with the same event. Groups
/// of one run do too, but those that were not multiplexed all ran for the same time.
fn different_runs(block: &Block) -> Option<Vec<Range<usize>>> {
    let columns = &block.columns;
    let starts: Vec<_> = (0..columns.len()).filter(|&at| columns[at] == columns[0]).collect();
    let ends = starts.iter().skip(1).copied().chain([columns.len()]);
    let runs: Vec<_> = starts.iter().zip(ends).map(|(&start, end)| start..end).collect();
    let has_own_time = |pair: &[usize]| {
        let times = time_running(block, pair[0]).zip(time_running(block, pair[1]));
        times.is_some_and(|(one, other)| one.max(other) > MIN_TIME_RATIO * one.min(other))
    };
    let is_list = |run: &Range<usize>| {
        run.len() > 1 && columns[run.clone()].iter().collect::<HashSet<_>>().len() == run.len()
    };
    let is_whole = |count: &GivenCount| count.value().is_err() || count.running() == 1.0;
    let are_runs = runs.len() > 1
        && starts.windows(2).all(has_own_time)
        && runs.iter().all(is_list)
        && block.counts.iter().all(is_whole);
    are_runs.then_some(runs)
}

/// The running time of the first count from this column on that has one.
fn time_running(block: &Block, column: usize) -> Option<f64> {
    block.counts[column..].iter().find_map(|count| count.time_running_ns().filter(|&it| it > 0.0))
}
