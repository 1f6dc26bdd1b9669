//! The flags of a comparison, which `diff` and `stat --compare` share.

use std::fmt;

use clap::Args;
use pmuscope_compare::{Comparison, Gate, Limit};
use pmuscope_host::output::Output;
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message};

/// One of a comparison's writers.
pub(crate) type ComparisonFormat = fn(&Comparison, &mut dyn fmt::Write) -> fmt::Result;

#[derive(Debug, Args)]
#[command(next_help_heading = "Comparing")]
pub(crate) struct LimitArgs {
    /// Exit with 3 if an event, a metric or a function rose by more than this; may be repeated
    #[arg(long, value_name = "NAME=PERCENT")]
    pub(crate) fail_above: Vec<Limit>,
    /// The same if it fell by more than this
    #[arg(long, value_name = "NAME=PERCENT")]
    pub(crate) fail_below: Vec<Limit>,
    /// Let a change that is past a limit pass if it is not significant
    #[arg(long)]
    pub(crate) only_significant: bool,
}

impl LimitArgs {
    pub(crate) fn gate(&self) -> Gate<'_> {
        let (above, below) = (&self.fail_above, &self.fail_below);
        Gate { above, below, only_significant: self.only_significant }
    }

    /// Writes a comparison, and holds it to the limits. Returns the exit status.
    pub(crate) fn deliver(
        &self,
        comparison: &Comparison,
        format: ComparisonFormat,
        mut output: Output<'_>,
    ) -> Result<u8, Failure> {
        // A gate holds whether or not anyone reads the table.
        output.emit(|out| format(comparison, out)).or_else(Failure::unless_closed_pipe)?;
        if !comparison.has_matches() {
            let message = Message::new("the two have no event or metric in common");
            return Err(message
                .hint("if only their locations differ, add --global")
                .failure(CANNOT_BE_DONE));
        }
        self.gate().judge(comparison, Message::print)
    }
}
