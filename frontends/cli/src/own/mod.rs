//! The user's own metrics: those in files, and those typed in place.

mod asked;
mod finding;
mod metric;
mod review;

use std::path::PathBuf;

pub(crate) use asked::Asked;
pub(crate) use finding::Finding;
pub(crate) use review::Review;

use crate::failure::{Failure, WRONG_USAGE};
use crate::host::Host;

/// Whose events a formula names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Events {
    OfMachine,
    /// One that the file lacks is no mistake: the metric is missing, and names it.
    OfFile,
}

/// Gives the host the sound metrics, and reports the others.
///
/// Fails if one that was asked for is among those, rather than let a vendor's namesake stand in.
pub(crate) fn load(
    host: Host,
    files: &[PathBuf],
    asked: &Asked,
    events: Events,
) -> Result<Host, Failure> {
    if files.is_empty() && asked.typed().is_empty() {
        return Ok(host);
    }
    let mut review = Review::new(host, files, asked.typed())?;
    review.check_symbols(|metric| metric.place.is_typed() && events == Events::OfMachine)?;
    let lost = review.leave_out_faulty();

    let (typed, in_files) = review.findings().partition::<Vec<_>, _>(|it| it.place.is_typed());
    for finding in in_files {
        finding.to_message().hint("this definition is left out").print();
    }
    if let Some(finding) = typed.first() {
        return Err(finding.to_message().failure(WRONG_USAGE));
    }
    for name in asked.names() {
        if lost.contains(&name.to_ascii_lowercase()) {
            return Err(Failure::cannot(format_args!("{name} was left out, as said above")));
        }
        if let Some(finding) = review.absence_of(name) {
            return Err(Failure::cannot(finding.to_message()));
        }
    }
    Ok(review.host())
}
