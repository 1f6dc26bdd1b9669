//! The rows that the layouts take, and their numbers as toplev writes them.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;
use core::fmt::{self, Display};

/// A node of the tree or a metric, with its value. It borrows its text.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the marks are independent")]
pub struct Row<'r> {
    /// Whether it is a node, whose value is a fraction.
    pub is_node: bool,
    /// A label such as `S0-C1`. A bare number is a CPU, which CSV writes as `CPU0`.
    pub location: &'r str,
    /// The area, such as `BE/Mem`. A metric's may be empty.
    pub area: &'r str,
    /// A metric's name, or a node's dotted path.
    pub name: &'r str,
    /// The unit, such as `% Slots`.
    pub unit: &'r str,
    /// The value, which is finite.
    pub value: Option<f64>,
    /// The standard deviation, on the scale of the value.
    pub deviation: f64,
    /// The percentage of the time that its counters ran, if that is known.
    pub running_percent: Option<f64>,
    /// Whether it is below its threshold.
    pub is_below: bool,
    /// Whether it is the bottleneck of its location.
    pub is_bottleneck: bool,
    /// Whether its location was idle. Only CSV shows this.
    pub is_idle: bool,
    /// What it means. A writer prints this for the first row of that name that has one.
    pub description: &'r str,
    /// The events that find the code behind it, with spaces between them.
    pub sampling_events: &'r str,
}

impl<'r> Row<'r> {
    /// A node, by its dotted path. A `fraction` of 1 is 100%.
    pub fn node(area: &'r str, path: &'r str, unit: &'r str, fraction: Option<f64>) -> Self {
        Self { is_node: true, ..Self::metric(area, path, unit, fraction) }
    }

    /// A metric. A value that is not finite counts as missing.
    pub fn metric(area: &'r str, name: &'r str, unit: &'r str, value: Option<f64>) -> Self {
        Self {
            is_node: false,
            location: "",
            area,
            name,
            unit,
            value: value.filter(|value| value.is_finite()),
            deviation: 0.0,
            running_percent: Some(100.0),
            is_below: false,
            is_bottleneck: false,
            is_idle: false,
            description: "",
            sampling_events: "",
        }
    }

    /// The `MUX` row: the lowest running percentage at a location.
    pub fn mux(percent: f64) -> Self {
        Self::metric("", "MUX", "%", Some(percent))
    }

    /// The path of a node's parent.
    pub(super) fn parent(&self) -> Option<&'r str> {
        self.name.rsplit_once('.').filter(|_| self.is_node).map(|(parent, _)| parent)
    }
}

/// One node or metric at every location.
pub(super) struct Series<'s> {
    pub(super) first: &'s Row<'s>,
    by_location: BTreeMap<&'s str, &'s Row<'s>>,
}

impl<'s> Series<'s> {
    /// The series of these rows in the order of the columns layouts: by name, and those without an area
    /// last.
    pub(super) fn sorted(rows: &'s [Row<'s>]) -> Vec<Self> {
        let mut all = BTreeMap::new();
        for row in rows {
            let series = all
                .entry((row.area.is_empty(), row.name, row.area))
                .or_insert_with(|| Self { first: row, by_location: BTreeMap::new() });
            series.by_location.insert(row.location, row);
        }
        all.into_values().collect()
    }

    pub(super) fn at(&self, location: &str) -> Option<&'s Row<'s>> {
        self.by_location.get(location).copied()
    }

    /// The row whose description is shown: a caller may describe a node only where it is the bottleneck.
    pub(super) fn described(&self) -> &'s Row<'s> {
        self.rows().find(|row| !row.description.is_empty()).unwrap_or(self.first)
    }

    /// The deviation of the mean, with the locations taken as independent.
    pub(super) fn deviation(&self) -> f64 {
        let root_of_squares = self.measured().map(|row| row.deviation).fold(0.0, libm::hypot);
        root_of_squares / self.measured().count().max(1) as f64
    }

    pub(super) fn lowest_running_percent(&self) -> Option<f64> {
        self.measured().filter_map(|row| row.running_percent).reduce(f64::min)
    }

    pub(super) fn is_missing(&self) -> bool {
        self.measured().next().is_none()
    }

    fn measured(&self) -> impl Iterator<Item = &'s Row<'s>> {
        self.rows().filter(|row| row.value.is_some())
    }

    fn rows(&self) -> impl Iterator<Item = &'s Row<'s>> {
        self.by_location.values().copied()
    }
}

/// A number with the fewest digits that read back as the same, and `.0` after a whole one.
pub(super) fn shortest(value: f64) -> impl Display {
    fmt::from_fn(move |f| f.write_str(zmij::Buffer::new().format(value)))
}

/// Rounds as printing does, which multiplying by 100 would not.
pub(super) fn to_hundredths(value: f64) -> f64 {
    format!("{value:.2}").parse().unwrap_or(value)
}

pub(super) fn bracketed(running_percent: f64) -> impl Display {
    fmt::from_fn(move |f| write!(f, "[{running_percent:4.1}%]"))
}
