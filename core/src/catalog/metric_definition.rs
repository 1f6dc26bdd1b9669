use core::cmp::Ordering;
use core::ops::Deref;

use pmuscope_expr::Constraint;

use crate::Error;
use crate::sort::sort_by;
use crate::syntax::metric_items;

/// A metric of the caller's own, for [`Catalog::with_metrics`](crate::Catalog::with_metrics).
///
/// ```
/// use pmuscope_core::{Catalog, Machine, MetricDefinition, Planner, Scope};
///
/// let kernel = pmuscope_sys::Linux::new();
/// let machine = Machine::discover(&kernel)?;
/// let mut mine = [MetricDefinition::new("major", r"major\-faults / faults").with_unit(100.0, "%")];
/// let catalog = Catalog::new(&machine).with_metrics(&mut mine);
///
/// let mut planner = Planner::new(catalog, &kernel, Scope::Tasks)?;
/// planner.add_metrics("major")?;
/// assert_eq!(planner.finish()?.counters().count(), 2);
/// # Ok::<(), pmuscope_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MetricDefinition<'a> {
    pub(super) name: Str<'a>,
    pub(super) formula: Str<'a>,
    pub(super) threshold: Option<Str<'a>>,
    pub(super) scale: f64,
    pub(super) unit: Str<'a>,
    pub(super) description: Str<'a>,
    pub(super) groups: Str<'a>,
    pub(super) pmu: Option<Str<'a>>,
    pub(super) constraint: Option<Constraint>,
    /// Whether it is from a list of `-M`, and so hides one from a file.
    is_typed: bool,
    /// Its place among the definitions before they were sorted.
    position: usize,
}

/// A string that is borrowed or shared. A clone has the same address, by which a formula is known.
#[derive(Clone, Debug)]
pub(super) enum Str<'a> {
    Borrowed(&'a str),
    #[cfg(feature = "alloc")]
    Shared(alloc::sync::Arc<str>),
}

impl<'a> From<&'a str> for Str<'a> {
    fn from(text: &'a str) -> Self {
        Self::Borrowed(text)
    }
}

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            #[cfg(feature = "alloc")]
            Self::Shared(text) => text,
        }
    }
}

impl<'a> MetricDefinition<'a> {
    /// A metric for every core type. The formula is not read until the metric is used.
    pub const fn new(name: &'a str, formula: &'a str) -> Self {
        Self {
            name: Str::Borrowed(name),
            formula: Str::Borrowed(formula),
            threshold: None,
            scale: 1.0,
            unit: Str::Borrowed(""),
            description: Str::Borrowed(""),
            groups: Str::Borrowed(""),
            pmu: None,
            constraint: None,
            is_typed: false,
            position: 0,
        }
    }

    /// The metrics that a list of `-M` defines, such as `cpi` in `TopdownL1, cpi = cycles / instructions`.
    ///
    /// Give them to the catalog, and then the same list to the planner. An error has a span in `list`.
    pub fn typed_in(list: &'a str) -> impl Iterator<Item = Result<Self, Error>> {
        metric_items(list).filter_map(|item| match item {
            Ok(item) => {
                Some(Ok(Self { is_typed: true, ..Self::new(item.name.text, item.formula?.text) }))
            }
            Err(error) => Some(Err(error)),
        })
    }

    /// Sets a formula over unscaled metrics that is not zero when this one deserves attention.
    #[must_use]
    pub fn with_threshold(self, threshold: &'a str) -> Self {
        Self { threshold: Some(Str::Borrowed(threshold)), ..self }
    }

    /// Sets what the formula's result is multiplied by, and the unit that it then has.
    #[must_use]
    pub fn with_unit(self, scale: f64, unit: &'a str) -> Self {
        Self { scale, unit: Str::Borrowed(unit), ..self }
    }

    /// Says what the metric means.
    #[must_use]
    pub fn with_description(self, description: &'a str) -> Self {
        Self { description: Str::Borrowed(description), ..self }
    }

    /// Sets the groups that it belongs to, with `;` between them.
    #[must_use]
    pub fn with_groups(self, groups: &'a str) -> Self {
        Self { groups: Str::Borrowed(groups), ..self }
    }

    /// Ties it to one core type or uncore unit, such as `cpu_atom` or `uncore_imc`.
    ///
    /// A machine without that PMU does not have the metric.
    #[must_use]
    pub fn with_pmu(self, pmu: &'a str) -> Self {
        Self { pmu: Some(Str::Borrowed(pmu)), ..self }
    }

    /// Says when its events cannot be counted as one group.
    #[must_use]
    pub fn with_constraint(self, constraint: Constraint) -> Self {
        Self { constraint: Some(constraint), ..self }
    }

    /// Turns the definition into one that has a copy of its strings, and so can be stored. Allocates.
    #[cfg(feature = "alloc")]
    pub fn into_owned(self) -> MetricDefinition<'static> {
        let copy = |text: Str<'_>| Str::Shared((*text).into());
        MetricDefinition {
            name: copy(self.name),
            formula: copy(self.formula),
            threshold: self.threshold.map(copy),
            scale: self.scale,
            unit: copy(self.unit),
            description: copy(self.description),
            groups: copy(self.groups),
            pmu: self.pmu.map(copy),
            constraint: self.constraint,
            is_typed: self.is_typed,
            position: self.position,
        }
    }

    /// Sorts definitions by name. Of those of one name the first wins: one that was typed, then one that
    /// is tied to a PMU, and then the earliest.
    pub(super) fn sort(definitions: &mut [Self]) {
        for (position, definition) in definitions.iter_mut().enumerate() {
            definition.position = position;
        }
        let precedence = |it: &Self| (!it.is_typed, it.pmu.is_none(), it.position);
        sort_by(definitions, |a, b| {
            a.compare_name(&b.name).then(precedence(a).cmp(&precedence(b))).is_lt()
        });
    }

    /// The definitions in `sorted` that have this name.
    pub(super) fn named<'s>(sorted: &'s [Self], name: &str) -> &'s [Self] {
        let from = &sorted[sorted.partition_point(|it| it.compare_name(name).is_lt())..];
        &from[..from.partition_point(|it| it.compare_name(name).is_eq())]
    }

    fn compare_name(&self, other: &str) -> Ordering {
        let [own, other] =
            [&*self.name, other].map(|name| name.bytes().map(|byte| byte.to_ascii_lowercase()));
        own.cmp(other)
    }
}
