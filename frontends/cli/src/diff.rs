//! `pmuscope diff`: compares the counts of two files.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use pmuscope_compare::Side;
use pmuscope_core::{Aggregation, Plan};

use crate::args::DiffArgs;
use crate::audience::{Audience, ResultSet};
use crate::failure::Failure;
use crate::host::Host;
use crate::import::{Extent, Import, Writer};
use crate::message::Message;
use crate::output::{Destination, Output};
use crate::verdict;

/// Keeps the total of a file.
struct Keeper {
    name: String,
    aggregation: Option<Aggregation>,
    side: Option<Side>,
}

/// Returns the exit status.
pub(crate) fn run(args: &DiffArgs) -> Result<u8, Failure> {
    if args.before == Path::new("-") && args.after == Path::new("-") {
        return Err(Failure::usage("only one of the two can come from standard input"));
    }
    let destination =
        Destination::named(args.output.as_deref(), false).unwrap_or(Destination::StandardOutput);
    destination
        .spare([&args.before, &args.after].into_iter().chain(&args.catalog.metrics_files))?;
    let (before, after) = (read(args, &args.before)?, read(args, &args.after)?);
    verdict::deliver(&before, &after, args.format, &args.limits, Output::open(destination)?)
}

fn read(args: &DiffArgs, path: &Path) -> Result<Side, Failure> {
    let import = Import {
        path,
        file: &args.file,
        catalog: &args.catalog,
        metrics: &args.metrics,
        wants_thresholds: false,
        topdown: None,
        extent: Extent::OneTotal,
    };
    let mut keeper =
        Keeper { name: import.name(), aggregation: args.rows.aggregation(), side: None };
    let writer = import.play(&mut keeper)?;
    let side = keeper
        .side
        .ok_or_else(|| Failure::cannot(format_args!("{} has no counts", import.name())))?;
    Ok(if writer == Writer::Perf { side.rounded_errors() } else { side })
}

impl Audience for Keeper {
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
