//! A view's samples in time, and what each thread did when.

use std::ops::Range;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::View;
use crate::model::{Id, Moment, Weight, Window};
use crate::{Event, ThreadState};

/// One sample of a [timed](Event::is_timed) event.
#[derive(Clone, Copy, Debug)]
pub struct TimedSample {
    /// Its time by the recording's clock. That of a wait is its end.
    pub time_ns: u64,
    /// Its weight, which for a wait is its length.
    pub period: u64,
    /// What its thread was doing.
    pub state: ThreadState,
    /// The position of its stack among [`View::stacks`].
    pub stack: usize,
}

/// One thread's row of a timeline.
#[derive(Clone, Debug)]
pub struct Lane<'p> {
    /// The id of its process.
    pub pid: Option<i32>,
    /// Its own id.
    pub tid: Option<i32>,
    /// Its last name.
    pub comm: Option<&'p str>,
    /// What it did in each of some equal parts of the time.
    pub cells: Vec<Activity>,
}

/// The shares of a stretch of time that a thread spent in each state, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Activity {
    /// For an event that is no time, this is its weight as a share of the heaviest cell's.
    pub running: f32,
    /// The share in which it could have run.
    pub runnable: f32,
    /// The share in which it slept or was blocked.
    pub waiting: f32,
}

impl Activity {
    fn of(&mut self, state: ThreadState) -> &mut f32 {
        match state {
            ThreadState::Running => &mut self.running,
            ThreadState::Runnable => &mut self.runnable,
            ThreadState::Waiting => &mut self.waiting,
        }
    }
}

impl<'p> View<'p> {
    /// The samples that pass the filters, about in time order. There are none unless the event is timed.
    pub fn samples_in_time(&self) -> impl Iterator<Item = TimedSample> {
        let event = self.event();
        let kept = self.selection().and_then(|selection| selection.positions.as_ref());
        let stacks = kept.filter(|_| event.is_timed()).map(|positions| {
            let mut stacks = vec![None; event.tallies.len()];
            for (stack, &position) in positions.iter().enumerate() {
                stacks[position] = Some(stack);
            }
            stacks
        });
        moments_during(event, self.query.range()).filter_map(move |moment| {
            let Moment { time_ns, period, tally, state } = moment;
            let stack = stacks.as_ref().map_or(Some(tally.index()), |it| it[tally.index()])?;
            Some(TimedSample { time_ns, period, state, stack })
        })
    }

    /// A lane for each thread that has samples, with `span` cut into so many cells. The thread that ran
    /// most comes first.
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "it is for drawing"
    )]
    pub fn lanes(&self, span: Range<u64>, columns: usize) -> Vec<Lane<'p>> {
        let (mut lanes, lane_of) = self.empty_lanes(columns);
        let cell_ns = span.end.saturating_sub(span.start).max(1) as f64 / columns as f64;
        let column = |time: u64| time.saturating_sub(span.start) as f64 / cell_ns;
        let is_time = self.event().is_time();
        for TimedSample { time_ns, period, state, stack } in self.samples_in_time() {
            let (cells, end) = (&mut lanes[lane_of[stack]].cells, column(time_ns));
            if is_time {
                let start = column(time_ns.saturating_sub(period));
                for (at, cell) in
                    cells.iter_mut().enumerate().take(end.ceil() as usize).skip(start as usize)
                {
                    *cell.of(state) += (end.min(at as f64 + 1.0) - start.max(at as f64)) as f32;
                }
            } else if let Some(cell) =
                cells.get_mut(end as usize).filter(|_| span.contains(&time_ns))
            {
                cell.running += period as f32;
            }
        }
        let cells = lanes.iter().flat_map(|lane| &lane.cells);
        let full = if is_time { 1.0 } else { cells.map(|it| it.running).fold(1.0, f32::max) };
        for cell in lanes.iter_mut().flat_map(|lane| &mut lane.cells) {
            cell.running = (cell.running / full).min(1.0);
        }
        // Floats that are not negative have the order of their bits.
        let running = |lane: &Lane<'_>| lane.cells.iter().fold(0.0, |sum, it| sum + it.running);
        lanes.sort_by_cached_key(|lane| std::cmp::Reverse(running(lane).to_bits()));
        lanes
    }

    /// The lanes, and the position of each stack's.
    fn empty_lanes(&self, columns: usize) -> (Vec<Lane<'p>>, Vec<usize>) {
        let mut lanes = IndexMap::<_, _, DefaultHashBuilder>::default();
        let mut lane_of = Vec::new();
        let tallies = self.selection().filter(|_| self.event().is_timed()).map(|it| &*it.tallies);
        for run in tallies.unwrap_or_default().chunk_by(|a, b| a.origin.task == b.origin.task) {
            let task = self.profile.tasks[run[0].origin.task.index()];
            let entry = lanes.entry((task.pid, task.tid));
            lane_of.extend(std::iter::repeat_n(entry.index(), run.len()));
            let cells = || vec![Activity::default(); columns];
            let lane = entry.or_insert_with(|| Lane {
                pid: task.pid,
                tid: task.tid,
                comm: None,
                cells: cells(),
            });
            lane.comm = task.comm.map(|name| &*self.profile.code.names[name]);
        }
        (lanes.into_values().collect(), lane_of)
    }
}

/// By tally: the weight that it has within `range`.
pub(super) fn weights_during(event: &Event, range: Range<u64>) -> Vec<Weight> {
    let mut weights = vec![Weight::default(); event.tallies.len()];
    for moment in moments_during(event, Some(range)) {
        weights[moment.tally.index()] += Weight { samples: 1, period: moment.period as f64 };
    }
    weights
}

/// A part of the threads' time is cut to the range. Any other sample is in it or not.
fn moments_during(event: &Event, range: Option<Range<u64>>) -> impl Iterator<Item = Moment> {
    let window = range.map(|range| Window::new(vec![range]));
    event.moments.iter().filter_map(move |&moment| match &window {
        Some(window) if event.part.is_some() => {
            let (time_ns, period) = window.clip(moment.time_ns, moment.period)?;
            Some(Moment { time_ns, period, ..moment })
        }
        Some(window) => window.contains(moment.time_ns).then_some(moment),
        None => Some(moment),
    })
}
