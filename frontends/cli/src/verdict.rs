//! Printing a comparison, and holding it to the user's limits.

use pmuscope_compare::{CheckError, Comparison, Limit, Side};
use pmuscope_host::output::Output;
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message, REGRESSION, WRONG_USAGE};

use crate::args::{ComparisonFormat, LimitArgs};

/// Returns the exit status.
pub(crate) fn deliver(
    before: &Side,
    after: &Side,
    format: ComparisonFormat,
    limits: &LimitArgs,
    output: Output<'_>,
) -> Result<u8, Failure> {
    deliver_comparison(&Comparison::new(before, after), format, limits, output)
}

/// The same for any comparison.
pub(crate) fn deliver_comparison(
    comparison: &Comparison,
    format: ComparisonFormat,
    limits: &LimitArgs,
    mut output: Output<'_>,
) -> Result<u8, Failure> {
    let written = output.emit(|out| match format {
        ComparisonFormat::Text => comparison.write_text(out),
        ComparisonFormat::Markdown => comparison.write_markdown(out),
        ComparisonFormat::Jsonl => comparison.write_jsonl(out),
    });
    // A gate holds whether or not anyone reads the table.
    written.or_else(Failure::unless_closed_pipe)?;
    if !comparison.has_matches() {
        let message = Message::new("the two have no event or metric in common");
        return Err(message
            .hint("if only their locations differ, add --global")
            .failure(CANNOT_BE_DONE));
    }
    judge(comparison, limits)
}

/// Says which limits are passed, and returns the exit status.
pub(crate) fn judge(comparison: &Comparison, limits: &LimitArgs) -> Result<u8, Failure> {
    let (mut status, mut is_undecided) = (0, false);
    for (limit, direction) in limits.each() {
        let breaches = comparison
            .check(limit, direction)
            .map_err(|error| explain(&error, limit, comparison))?;
        for breach in breaches {
            Message::new(breach).print();
            match breach.is_significant() {
                Some(false) if limits.only_significant => {}
                None if limits.only_significant => is_undecided = true,
                _ => status = REGRESSION,
            }
        }
    }
    Ok(if status == 0 && is_undecided { CANNOT_BE_DONE } else { status })
}

/// Why a limit has nothing to judge, if one has not.
pub(crate) fn objection(comparison: &Comparison, limits: &LimitArgs) -> Option<String> {
    let error = limits.each().find_map(|(limit, way)| comparison.check(limit, way).err());
    error.as_ref().map(CheckError::to_string)
}

fn explain(error: &CheckError, limit: &Limit, comparison: &Comparison) -> Failure {
    if !error.is_unknown_name() {
        return Failure::cannot(error);
    }
    let names = comparison.names();
    Message::new(error)
        .suggesting(
            limit.name(),
            names.iter().map(String::as_str),
            "a limit takes a name from the table",
        )
        .failure(WRONG_USAGE)
}
