//! A view's timeline, as `web/data.js` describes it.

use pmuscope_format::grouped;
use pmuscope_profile::{Activity, Timeline};
use serde::Serialize;
use serde_json::Number;

use crate::profile::markup::legible;

/// The level of a state that fills its column.
const FULL: u32 = 15;
/// The thread of the lane of those that have none of their own.
const OTHER_THREADS: i64 = -1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Times {
    start: String,
    column_time: u64,
    columns: usize,
    lanes: Vec<Lane>,
    threads: Vec<usize>,
    stretches: Vec<Number>,
    step: Option<f64>,
}

#[derive(Serialize)]
struct Lane {
    name: String,
    thread: Option<i64>,
    tid: Option<i32>,
    levels: [String; 3],
}

impl Times {
    pub(super) fn new(timeline: Timeline<'_>) -> Self {
        let Timeline { all, others, .. } = &timeline;
        let mut lanes = Vec::new();
        if all.threads > 1 {
            lanes.push(Lane::new(
                format!("all {} threads", grouped(all.threads)),
                None,
                &all.cells,
            ));
        }
        for (number, lane) in &timeline.lanes {
            let name = [lane.comm.map(legible), lane.tid.or(lane.pid).map(|it| it.to_string())];
            let name = name.into_iter().flatten().collect::<Vec<_>>().join(" ");
            let name = if name.is_empty() { "samples".to_owned() } else { name };
            let thread = i64::try_from(*number).ok();
            lanes.push(Lane { tid: lane.tid, ..Lane::new(name, thread, &lane.cells) });
        }
        if others.threads > 0 {
            let name = format!("{} more", grouped(others.threads));
            lanes.push(Lane::new(name, Some(OTHER_THREADS), &others.cells));
        }
        let mut previous = 0;
        let stretches = timeline.stretches.iter().flat_map(|it| {
            let further = it.stack - std::mem::replace(&mut previous, it.stack);
            let period = short(it.period.unwrap_or_default());
            [further.into(), it.columns.start.into(), it.columns.len().into(), period]
        });
        Self {
            start: timeline.start_ns.to_string(),
            column_time: timeline.column_ns,
            columns: all.cells.len(),
            lanes,
            stretches: stretches.collect(),
            threads: timeline.threads,
            step: timeline.step,
        }
    }
}

/// A period in few digits. Only those of estimates have fractions, and none is below 1.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is rounded")]
fn short(period: f64) -> Number {
    let fine = (period < 100.0 && period.fract() != 0.0).then(|| (period * 100.0).round() / 100.0);
    fine.and_then(Number::from_f64).unwrap_or((period.round() as u64).into())
}

impl Lane {
    fn new(name: String, thread: Option<i64>, cells: &[Activity]) -> Self {
        let mut texts: [String; 3] = Default::default();
        for cell in cells {
            for (text, level) in texts.iter_mut().zip(levels(cell)) {
                text.extend(char::from_digit(level, FULL + 1));
            }
        }
        Self {
            name,
            thread,
            tid: None,
            levels: texts.map(|it| it.trim_end_matches('0').to_owned()),
        }
    }
}

/// The heights of the states. One that is there at all can be seen, and together they fit.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is a share")]
fn levels(cell: &Activity) -> [u32; 3] {
    let shares = [cell.running, cell.runnable, cell.waiting];
    let mut levels =
        shares.map(|it| ((it.min(1.0) * FULL as f32).round() as u32).max((it > 0.0).into()));
    while levels.iter().sum::<u32>() > FULL {
        levels.iter_mut().max().into_iter().for_each(|highest| *highest -= 1);
    }
    levels
}
