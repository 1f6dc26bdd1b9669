//! Copies of laps, merged over threads, and the rows that come of them.

use alloc::vec;
use alloc::vec::Vec;
use core::time::Duration;

use super::account::{Account, KEPT_LAPS};
use super::column::Column;
use super::reader::Reading;
use super::spread::{Observation, Spread};
use super::sum::{Coverage, Sum, cpu_time};
use crate::plan::{EventEntry, Source};
use crate::trust::Notes;
use crate::{Aggregation, Error, Note, Plan, Results, Row, Snapshot};

/// The laps of one region, on one thread or on several. Each list has an element for each column.
#[derive(Clone, Debug)]
pub struct Laps {
    count: u64,
    threads: usize,
    inclusive: Vec<Sum>,
    exclusive: Vec<Sum>,
    extremes: Vec<Option<[i64; 2]>>,
    /// The kept laps, each with the number that it stands for.
    kept: Vec<(f64, Vec<Sum>)>,
}

impl Laps {
    pub(super) fn copy_of(account: Account<'_>, columns: &[Column], wait: fn()) -> Self {
        let (count, balances) =
            account.read(wait, || (account.laps(), account.balances().collect::<Vec<_>>()));
        let sums = |readings: &mut dyn Iterator<Item = (Reading, u64)>| {
            columns.iter().zip(readings).map(|(it, (net, spans))| it.sum(net, spans)).collect()
        };
        // Each lap is read by itself, or a busy writer might never let a reader through.
        let places = usize::try_from(count).map_or(KEPT_LAPS, |count| count.min(KEPT_LAPS));
        let kept = (0..places).filter_map(|place| {
            let read = || Some(sums(&mut account.kept_lap(place)?.map(|net| (net, 1))));
            Some((count as f64 / places as f64, account.read(wait, read)?))
        });
        Self {
            count,
            threads: 1,
            inclusive: sums(&mut balances.iter().map(|it| it.inclusive)),
            exclusive: sums(&mut balances.iter().map(|it| it.exclusive)),
            extremes: balances.iter().map(|it| it.extremes).collect(),
            kept: kept.collect(),
        }
    }

    pub(super) fn add_note(&mut self, note: Note) {
        for sum in self.inclusive.iter_mut().chain(&mut self.exclusive) {
            sum.outcome = sum.outcome.map(|notes| notes.with(note, true));
        }
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// How many threads ran them.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Takes in those of another thread.
    pub fn merge(&mut self, other: &Self) {
        if self.count == 0 {
            return self.clone_from(other);
        } else if other.count == 0 {
            return;
        }
        (self.count, self.threads) = (self.count + other.count, self.threads + other.threads);
        let own = self.inclusive.iter_mut().chain(&mut self.exclusive);
        own.zip(other.inclusive.iter().chain(&other.exclusive)).for_each(|(own, it)| own.merge(it));
        for (own, &other) in self.extremes.iter_mut().zip(&other.extremes) {
            let both = own.zip(other).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]);
            *own = both.or(*own).or(other);
        }
        self.kept.extend_from_slice(&other.kept);
    }

    /// The CPU time of the laps, without that of the laps within them.
    pub fn own_cpu_time(&self, plan: &Plan<'_>) -> Duration {
        cpu_time(plan, &|cell| {
            self.exclusive[cell].net.enabled.cast_signed().try_into().unwrap_or(0)
        })
    }

    /// The inclusive sums.
    pub fn snapshot(
        &self,
        plan: &Plan<'_>,
        coverage: Coverage,
    ) -> Result<Snapshot<'static>, Error> {
        snapshot(plan, &self.inclusive, coverage)
    }

    fn spreads(&self, plan: &Plan<'_>) -> Result<Vec<Option<Spread>>, Error> {
        let mut results = Results::new(plan, Aggregation::All)?;
        let mut observed = vec![Vec::new(); results.all_rows().count()];
        for &(weight, ref sums) in &self.kept {
            results.evaluate(&snapshot(plan, sums, Coverage::THREAD)?)?;
            for (laps, row) in observed.iter_mut().zip(results.all_rows()) {
                let is_short = row.note_set().has(Note::ShortLaps);
                laps.extend(row.value().map(|value| Observation { value, weight, is_short }));
            }
        }
        let mut spreads: Vec<_> = observed.iter_mut().map(|laps| Spread::of(laps)).collect();
        for (spread, event) in spreads.iter_mut().zip(plan.lists.events.iter()) {
            let extremes =
                only_column(plan, event).and_then(|column| *self.extremes.get(column)?);
            if let Some((spread, extremes)) = spread.as_mut().zip(extremes) {
                let [least, greatest] = extremes.map(|count| count.max(0) as f64 * event.scale);
                spread.least = spread.least.min(least);
                spread.greatest = spread.greatest.max(greatest);
            }
        }
        Ok(spreads)
    }
}

/// The column of an event that has just one.
fn only_column(plan: &Plan<'_>, event: &EventEntry) -> Option<usize> {
    match plan.lists.counters.run(event.counters()) {
        [counter] if counter.places() == 1 => Some(counter.first_cell as usize),
        _ => matches!(event.source, Source::Timer(_)).then_some(plan.outline.cells as usize),
    }
}

fn snapshot(plan: &Plan<'_>, sums: &[Sum], coverage: Coverage) -> Result<Snapshot<'static>, Error> {
    let mut snapshot = Snapshot::new();
    snapshot.set_laps(plan, &mut sums.iter().copied(), coverage).map(|()| snapshot)
}

fn results<'p>(plan: &'p Plan<'p>, sums: &[Sum], coverage: Coverage) -> Result<Results<'p>, Error> {
    Results::of(plan, &snapshot(plan, sums, coverage)?)
}

/// Whether a metric doubles when all counts do, as a sum does and a ratio does not. Allocates.
pub fn is_proportional(plan: &Plan<'_>, name: &str) -> Result<bool, Error> {
    let value = |times: u64| {
        let sum = |column: u64| {
            let (value, time) = (times * (1_000_003 + 7919 * column), times * 1_000_000);
            let net = Reading { value, enabled: time, running: time };
            Sum { outcome: Ok(Notes::default()), net, doubt: 0 }
        };
        let sums: Vec<_> = (0..=plan.outline.cells.into()).map(sum).collect();
        let results = results(plan, &sums, Coverage::THREAD)?;
        let metric = results.metrics().find(|row| row.name() == name);
        Ok::<_, Error>(metric.and_then(|row| row.value().ok()).unwrap_or(f64::NAN))
    };
    Ok((value(2)? / value(1)? - 2.0).abs() < 1e-9)
}

/// What was counted in the laps of one region, on one thread or on all that entered it.
#[derive(Debug)]
pub struct Totals<'t> {
    name: &'t str,
    thread: Option<(u32, &'t str)>,
    laps: u64,
    threads: usize,
    inclusive: Results<'t>,
    exclusive: Results<'t>,
    spreads: Vec<Option<Spread>>,
}

impl<'t> Totals<'t> {
    /// The rows of laps that were counted by this plan. `thread` is an id and a name. Allocates.
    #[doc(hidden)]
    pub fn new(
        plan: &'t Plan<'t>,
        name: &'t str,
        thread: Option<(u32, &'t str)>,
        laps: &Laps,
        coverage: Coverage,
    ) -> Result<Self, Error> {
        Ok(Self {
            name,
            thread,
            laps: laps.count,
            threads: laps.threads,
            inclusive: results(plan, &laps.inclusive, coverage)?,
            exclusive: results(plan, &laps.exclusive, coverage)?,
            spreads: laps.spreads(plan)?,
        })
    }

    /// The region's name, which is empty if it has none.
    pub fn name(&self) -> &'t str {
        self.name
    }

    /// The thread's id and the name that it had at its first entry, if these are of one thread.
    pub fn thread(&self) -> Option<(u32, &'t str)> {
        self.thread
    }

    /// How many laps have ended.
    pub fn laps(&self) -> u64 {
        self.laps
    }

    /// How many threads ran them.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The counts of the laps, with the regions within them, and the metrics of those sums.
    pub fn inclusive(&self) -> &Results<'t> {
        &self.inclusive
    }

    /// The self values: the same without the regions that the thread entered within the laps.
    pub fn exclusive(&self) -> &Results<'t> {
        &self.exclusive
    }

    /// How the inclusive value of the first row of this name varies. `None` if no lap has one.
    pub fn spread(&self, name: &str) -> Option<Spread> {
        self.spread_of(self.inclusive.row(name)?)
    }

    /// How the inclusive value of one of its rows varies. `None` if no lap has one.
    pub fn spread_of(&self, row: Row<'_>) -> Option<Spread> {
        let row = row.in_results(&self.inclusive).filter(|row| row.value().is_ok())?;
        *self.spreads.get(row.position()?)?
    }

    /// Each inclusive row, with the exclusive one of the same event or metric.
    pub fn rows(&self) -> impl Iterator<Item = [Row<'_>; 2]> + Clone {
        self.inclusive.rows().filter_map(|row| Some([row, row.in_results(&self.exclusive)?]))
    }
}
