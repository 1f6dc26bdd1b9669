//! One interval's rows, copied out of the results so that they outlive their plan.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::time::Duration;

use pmuscope_core::{
    Aggregation, Breakdown, Location, Missing, Node, Note, Plan, Results, Row, Trust,
};
use pmuscope_report::conclusion;

use super::request::{Kind, Quantity};

/// Where a value is from: some CPUs, and a PMU if several have the same name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) location: Location,
    pub(super) pmu: Option<String>,
}

/// One value, with how far it can be trusted.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) value: Result<f64, Missing>,
    pub(super) trust: Trust,
    pub(super) running: Option<f32>,
    /// The worst notes, worst first.
    pub(super) notes: [Option<Note>; 3],
    pub(super) rank: Rank,
}

/// What a top-down tree makes of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rank {
    Plain,
    UnderThreshold,
    Bottleneck,
}

/// A quantity's values in one tick.
#[derive(Debug, Default)]
pub(super) struct Reading {
    /// The unit, such as `/s`, `MiB/s` or `%`. Only a value tells whether it is a rate.
    pub(super) unit: Option<String>,
    /// The input for want of which a metric has no value.
    pub(super) lacking: Option<String>,
    pub(super) samples: BTreeMap<Place, Sample>,
}

/// One interval's values.
#[derive(Debug, Default)]
pub(super) struct Tick {
    /// When the interval ended.
    pub(super) time: Duration,
    pub(super) readings: BTreeMap<Quantity, Reading>,
    /// The conclusion of each top-down tree, by its PMU.
    pub(super) verdicts: Vec<(String, String)>,
}

impl Tick {
    pub(super) fn at(time: Duration) -> Self {
        Self { time, ..Self::default() }
    }

    pub(super) fn add_rows(&mut self, results: &Results<'_>, is_wanted: impl Fn(Row<'_>) -> bool) {
        for row in results.counts().chain(results.metrics()).filter(|&row| is_wanted(row)) {
            let name = match row.cgroup() {
                Some(cgroup) => format!("{} in {cgroup}", row.name()),
                None => row.name().to_owned(),
            };
            let pmu = row.pmu().filter(|_| row.needs_pmu());
            let unit = format_args!("{}{}", row.unit(), row.rate().map_or("", |_| "/s"));
            self.add(kind_of(row).named(name), &unit, row, pmu, Sample::of_row(row));
        }
    }

    pub(super) fn add_tree(&mut self, tree: Breakdown<'_>) {
        for node in tree.nodes() {
            let (quantity, sample) = (Kind::Share.named(node.name()), Sample::of_node(node));
            self.add(quantity, &"%", node.row(), Some(tree.pmu()), sample);
        }
        let others = tree.left_out().filter(|it| it.pmu() != tree.pmu()).map(|it| format!("{it}."));
        let sentences: Vec<_> =
            [conclusion(tree.verdict()).to_string()].into_iter().chain(others).collect();
        self.verdicts.push((tree.pmu().to_owned(), sentences.join(" ")));
    }

    fn add(
        &mut self,
        quantity: Quantity,
        unit: &dyn Display,
        row: Row<'_>,
        pmu: Option<&str>,
        sample: Sample,
    ) {
        let reading = self.readings.entry(quantity).or_default();
        if reading.unit.is_none() && sample.value.is_ok() {
            reading.unit = Some(unit.to_string());
        }
        if reading.lacking.is_none() {
            reading.lacking = row.missing_input().map(str::to_owned);
        }
        // An event that two groups count has two rows, of which the first is the one asked for.
        let place = Place { location: row.location(), pmu: pmu.map(str::to_owned) };
        reading.samples.entry(place).or_insert(sample);
    }
}

/// The total, and each other way to add up the CPUs that would tell something new.
pub(super) fn useful_aggregations(plan: &Plan<'_>) -> Vec<Aggregation> {
    let machine = plan.machine();
    let cpus = machine.online_cpus().as_slice().iter();
    let sockets: BTreeSet<_> =
        cpus.filter_map(|&cpu| Location::socket(machine.core_and_thread(cpu)?.0)).collect();
    let parts = [
        (Aggregation::Cpu, true),
        (Aggregation::Core, machine.is_smt_active()),
        (Aggregation::Socket, sockets.len() > 1),
    ];
    let parts = parts.into_iter().filter(|&(_, tells)| tells && !plan.counts_tasks());
    [Aggregation::All].into_iter().chain(parts.map(|(aggregation, _)| aggregation)).collect()
}

pub(super) fn kind_of(row: Row<'_>) -> Kind {
    if row.is_metric() { Kind::Metric } else { Kind::Event }
}

impl Sample {
    fn of_row(row: Row<'_>) -> Self {
        #[expect(clippy::cast_possible_truncation, reason = "it is shown as a whole percentage")]
        Self {
            value: row.rate().map_or_else(|| row.value(), Ok),
            trust: row.trust(),
            running: row.running().map(|share| share as f32),
            notes: worst(row.notes()),
            rank: Rank::Plain,
        }
    }

    fn of_node(node: Node<'_>) -> Self {
        let rank = match node.is_over_threshold() {
            _ if node.is_bottleneck() => Rank::Bottleneck,
            Some(false) => Rank::UnderThreshold,
            _ => Rank::Plain,
        };
        let (value, notes) = (node.share().map(|share| 100.0 * share), worst(node.notes()));
        Self { value, trust: node.trust(), notes, rank, ..Self::of_row(node.row()) }
    }
}

fn worst<const N: usize>(notes: impl Iterator<Item = Note>) -> [Option<Note>; N] {
    let mut notes: Vec<_> = notes.collect();
    notes.sort_by_key(|note| Reverse(note.trust()));
    std::array::from_fn(|index| notes.get(index).copied())
}
