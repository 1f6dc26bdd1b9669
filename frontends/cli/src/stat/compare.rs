//! `stat --compare`: the verdict on two commands that are run alternately.

use pmuscope_compare::{Comparison, Side};
use pmuscope_core::Plan;
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{Alternation, Failure, Host, Message, Runs};

use super::args::StatArgs;
use crate::measure;

/// Returns the exit status.
pub(super) fn run(
    args: &StatArgs,
    host: &Host,
    plan: &Plan<'_>,
    commands: &[String; 2],
    destination: Destination<'_>,
) -> Result<u8, Failure> {
    let (subject, schedule) = (args.target.subject(), args.timing.schedule());
    let measurement =
        measure::measurement(host, subject, &[], (schedule, &args.timing.start), false, None)?;
    let mut alternation = Alternation::new(&measurement, plan, commands, args.aggregation())?;
    let output = Output::open(destination, Readers::Owner)?;
    let ending = alternation.run()?;

    let [before, after] = alternation.sides.each_ref().map(|runs| {
        let side = Side::new(&runs.title, &runs.results);
        match runs.failures() {
            Some(failures) => side.suspect(&failures),
            None => side,
        }
    });
    let verdict = args.limits.deliver(
        &Comparison::new(&before, &after),
        args.layout.comparison_format(),
        output,
    );
    let failures = alternation.sides.iter().filter_map(Runs::failures);
    ending.remarks.iter().cloned().chain(failures).for_each(|remark| Message::new(remark).print());
    verdict.map(|status| if ending.status == 0 { status } else { ending.status })
}
