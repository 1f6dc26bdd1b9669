//! What is done with results, whether they are counted now or read from a file.

use std::fmt::Display;
use std::ops::Deref;
use std::time::Duration;

use pmuscope_core::{Aggregation, Error, Plan, Results, Snapshot};

use crate::failure::Failure;
use crate::host::Host;

/// The receiver of results, whether they are counted now or read from a file.
pub trait ResultSink {
    /// Chooses one or more aggregations for a plan's results. `recorded` is an imported file's.
    fn aggregations(
        &mut self,
        plan: &Plan<'_>,
        host: &Host,
        recorded: Option<Aggregation>,
    ) -> Result<Vec<Aggregation>, Failure>;

    /// Starts a section: the first results, or ones with other rows or another subject.
    fn begin(&mut self, title: String) -> Result<(), Failure>;

    /// Starts the section of one of a program's named regions.
    fn begin_region(&mut self, _name: &str, title: String) -> Result<(), Failure> {
        self.begin(title)
    }

    /// Takes the results of an interval that ended at `time`, or a total.
    fn take(&mut self, results: &ResultSet<'_>, time: Option<Duration>) -> Result<(), Failure>;

    /// Takes rows that are all missing, when the kernel has refused everything.
    fn take_refusals(&mut self, _results: &Results<'_>) -> Result<(), Failure> {
        Ok(())
    }

    /// Takes a note for the user.
    fn note(&mut self, note: &dyn Display) -> Result<(), Failure>;
}

/// The results of the same counts, in one or more aggregations. It dereferences to the first.
pub struct ResultSet<'r> {
    first: Results<'r>,
    others: Vec<Results<'r>>,
}

impl<'r> ResultSet<'r> {
    pub(crate) fn new(plan: &'r Plan<'r>, aggregations: &[Aggregation]) -> Result<Self, Error> {
        let first = Results::new(plan, aggregations.first().copied().unwrap_or_default())?;
        let others = aggregations.iter().skip(1).map(|&it| Results::new(plan, it));
        Ok(Self { first, others: others.collect::<Result<_, _>>()? })
    }

    /// The results in this aggregation. `None` if it was not asked for.
    pub fn by(&self, aggregation: Aggregation) -> Option<&Results<'r>> {
        self.all().find(|it| it.aggregation() == aggregation)
    }

    /// The results in each aggregation.
    pub fn all(&self) -> impl Iterator<Item = &Results<'r>> + Clone {
        [&self.first].into_iter().chain(&self.others)
    }

    /// Evaluates the interval between two snapshots, or from the start if `earlier` is `None`.
    pub(crate) fn evaluate(
        &mut self,
        earlier: Option<&Snapshot<'_>>,
        later: &Snapshot<'_>,
    ) -> Result<(), Error> {
        self.all_mut().try_for_each(|results| results.evaluate_interval(earlier, later))
    }

    pub(crate) fn add_run(&mut self, snapshot: &Snapshot<'_>) -> Result<(), Error> {
        self.all_mut().try_for_each(|results| results.add_run(snapshot))
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Results<'r>> {
        [&mut self.first].into_iter().chain(&mut self.others)
    }
}

impl<'r> Deref for ResultSet<'r> {
    type Target = Results<'r>;

    fn deref(&self) -> &Results<'r> {
        &self.first
    }
}
