//! One plan's open counters, read once a tick and never stopped.

use std::collections::BTreeSet;
use std::time::Duration;

use pmuscope_core::{
    Aggregation, Catalog, Counters, Error, Kernel, Location, Occasion, Plan, Recorder, Results,
    Snapshot, Target, Topdown,
};
use self_cell::{MutBorrow, self_cell};

use super::order::{Bench, Order};
use super::tick::{Tick, kind_of};

/// The longest line that a recording may have. Only the pages that are used take memory.
const LINE_BYTES: usize = 1 << 20;

self_cell!(
    struct Planned {
        owner: (Plan<'static>, MutBorrow<Vec<u8>>),
        #[not_covariant]
        dependent: Readers,
    }
);

/// All that borrows the plan.
struct Readers<'p> {
    /// The total comes first.
    results: Vec<Results<'p>>,
    topdown: Option<Topdown<'p>>,
    recorder: Option<Recorder<'p>>,
}

pub(super) struct Sampler {
    planned: Planned,
    counters: Counters<'static, &'static dyn Kernel>,
    started: Duration,
    earlier: Option<Snapshot<'static>>,
    latest: Option<Snapshot<'static>>,
}

impl Sampler {
    /// Starts counting. `now` is asked once the counters run.
    pub(super) fn start(
        Bench { kernel, catalog }: Bench,
        plan: Plan<'static>,
        order: &Order,
        target: Target<'_>,
        now: impl Fn() -> Duration,
    ) -> Result<Self, Error> {
        let mut counters = Counters::open(kernel, &plan, target)?;
        let owner = (plan, MutBorrow::new(vec![0; LINE_BYTES]));
        let planned = Planned::try_new(owner, |(plan, _)| Readers::new(plan, catalog, order))?;
        counters.start()?;
        Ok(Self { planned, counters, started: now(), earlier: None, latest: None })
    }

    pub(super) fn read(&mut self, now: Duration) -> Result<(), Error> {
        std::mem::swap(&mut self.earlier, &mut self.latest);
        let snapshot = self.latest.get_or_insert_default();
        self.counters.read(snapshot)?;
        snapshot.set_elapsed(now.saturating_sub(self.started));
        Ok(())
    }

    /// Fills `tick` with what happened between the last two reads.
    pub(super) fn evaluate(&mut self, order: &Order, tick: &mut Tick) -> Result<(), Error> {
        let Some(latest) = &self.latest else { return Ok(()) };
        self.planned.with_dependent_mut(|_, Readers { results, topdown, .. }| {
            for results in results {
                match &self.earlier {
                    Some(earlier) => results.evaluate_between(earlier, latest)?,
                    None => results.evaluate(latest)?,
                }
                tick.add_rows(results, |row| order.has(kind_of(row), row.name()));
                let trees = topdown.iter().flat_map(|topdown| topdown.breakdowns(results));
                trees.for_each(|tree| tick.add_tree(tree));
            }
            Ok(())
        })
    }

    /// The recording's lines for the last read. The first has the machine and the plan before it.
    pub(super) fn record(&mut self, kernel: &dyn Kernel, subject: &str) -> Option<String> {
        let (latest, mut lines) = (self.latest.as_ref()?, String::new());
        let written = self.planned.with_dependent_mut(|(plan, buffer), readers| {
            if self.earlier.is_none() {
                let occasion = Occasion::new(subject, Aggregation::All);
                let recorder =
                    Recorder::start(&mut lines, buffer.borrow_mut(), plan, kernel, occasion);
                readers.recorder = recorder.ok();
            }
            readers.recorder.as_mut()?.add_interval(&mut lines, latest).ok()
        });
        written.map(|()| lines)
    }

    /// Closes the counters, and gives the recording's last line if one was begun.
    pub(super) fn finish(mut self) -> Option<String> {
        let mut lines = String::new();
        let written =
            self.planned.with_dependent_mut(|_, it| it.recorder.take()?.finish(&mut lines, 0).ok());
        written.map(|()| lines)
    }
}

impl<'p> Readers<'p> {
    fn new(plan: &'p Plan<'p>, catalog: Catalog<'p>, order: &Order) -> Result<Self, Error> {
        let (aggregations, topdown) = match order {
            Order::Quantities(_) => (telling_aggregations(plan), None),
            Order::Topdown(_) => (vec![Aggregation::All], Some(Topdown::new(plan, catalog)?)),
        };
        let results = aggregations.into_iter().map(|it| Results::new(plan, it));
        Ok(Self { results: results.collect::<Result<_, _>>()?, topdown, recorder: None })
    }
}

/// The total, and each other way to add up the CPUs that would tell something new.
pub(super) fn telling_aggregations(plan: &Plan<'_>) -> Vec<Aggregation> {
    let machine = plan.machine();
    let cpus = machine.online_cpus().as_slice().iter();
    let sockets: BTreeSet<_> =
        cpus.filter_map(|&cpu| Location::socket(machine.seat_of(cpu)?.0)).collect();
    let parts = [
        (Aggregation::Cpu, true),
        (Aggregation::Core, machine.is_smt_active()),
        (Aggregation::Socket, sockets.len() > 1),
    ];
    let parts = parts.into_iter().filter(|&(_, tells)| tells && !plan.counts_tasks());
    [Aggregation::All].into_iter().chain(parts.map(|(aggregation, _)| aggregation)).collect()
}
