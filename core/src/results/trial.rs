//! Finding out whether this user can count something, by opening it.

use alloc::string::String;

use crate::{Counters, Error, Kernel, Missing, Plan, Results, Snapshot, Target};

#[doc(hidden)]
impl Plan<'_> {
    /// Why none of the plan's metrics can be had, or none of its events if it has no metrics.
    ///
    /// With the reason comes the event that a metric lacks. The counters are opened and closed, and
    /// never started. Fails as [`Counters::open`] does. Allocates.
    pub fn refusal(
        &self,
        kernel: &dyn Kernel,
        target: Target<'_>,
    ) -> Result<Option<(Missing, Option<String>)>, Error> {
        let mut snapshot = Snapshot::new();
        Counters::open(kernel, self, target)?.read(&mut snapshot)?;
        let results = Results::of(self, &snapshot)?;

        let has_metrics = self.metrics().next().is_some();
        let mut first = None;
        for row in results.counts().filter(|_| !has_metrics).chain(results.metrics()) {
            match row.value() {
                Err(reason) if reason.is_refusal() => {
                    first.get_or_insert_with(|| (reason, row.missing_input().map(Into::into)));
                }
                _ => return Ok(None),
            }
        }
        Ok(first)
    }
}
