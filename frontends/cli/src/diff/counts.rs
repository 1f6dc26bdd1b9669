//! Comparing the counts of two files.

use std::fmt::Display;
use std::time::Duration;

use pmuscope_compare::Side;
use pmuscope_core::{Aggregation, Plan};
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{Extent, Failure, Host, Import, Message, ResultSet, ResultSink, Writer};

use super::Source;
use super::args::DiffArgs;
use crate::verdict;

/// Keeps the total of a file.
struct Keeper {
    name: String,
    aggregation: Option<Aggregation>,
    side: Option<Side>,
}

/// Returns the exit status.
pub(super) fn compare(
    args: &DiffArgs,
    [before, after]: &[Side; 2],
    destination: Destination<'_>,
) -> Result<u8, Failure> {
    let format = args.format.of_table().unwrap_or_default();
    verdict::deliver(
        before,
        after,
        format,
        &args.limits,
        Output::open(destination, Readers::Owner)?,
    )
}

pub(super) fn read(args: &DiffArgs, source: &Source<'_>) -> Result<Side, Failure> {
    let import = Import {
        path: source.path,
        file: args.file.options(),
        catalog: args.catalog.options(),
        metrics: &args.metrics,
        wants_thresholds: false,
        topdown: None,
        extent: Extent::OneTotal,
    };
    let mut keeper =
        Keeper { name: import.name(), aggregation: args.rows.aggregation(), side: None };
    let writer = import.read_from(source.rewound()?, &mut keeper)?;
    let side = keeper
        .side
        .ok_or_else(|| Failure::cannot(format_args!("{} has no counts", import.name())))?;
    Ok(match writer {
        Writer::Perf => side.rounded_errors(),
        Writer::Pmuscope { status: Some(_), has_failed: false } => side,
        Writer::Pmuscope { status: Some(status), .. } => {
            side.suspect(&format!("the command failed, with the status {status}"))
        }
        Writer::Pmuscope { status: None, .. } => side.suspect("the recording stops short"),
    })
}

impl ResultSink for Keeper {
    fn aggregations(
        &mut self,
        _: &Plan<'_>,
        _: &Host,
        own: Option<Aggregation>,
    ) -> Result<Vec<Aggregation>, Failure> {
        Ok(vec![self.aggregation.or(own).unwrap_or_default()])
    }

    fn begin(&mut self, _: String) -> Result<(), Failure> {
        Ok(())
    }

    fn take(&mut self, results: &ResultSet<'_>, _: Option<Duration>) -> Result<(), Failure> {
        self.side = Some(Side::new(&self.name, results));
        Ok(())
    }

    fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        Message::new(note).at(&self.name).print();
        Ok(())
    }
}
