//! `stat --import`: printing the counts of a file.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use pmuscope_core::Results;

use super::printer::Printer;
use crate::args::{LayoutArgs, StatArgs};
use crate::failure::Failure;
use crate::import::{Audience, Extent, Import};
use crate::message::Message;
use crate::output::{Destination, Output};

/// Opens the output only once the file has proved to have counts.
struct Viewer<'a> {
    layout: &'a LayoutArgs,
    destination: Destination<'a>,
    printer: Option<Printer<'a>>,
}

pub(super) fn run(
    args: &StatArgs,
    path: &Path,
    destination: Destination<'_>,
) -> Result<(), Failure> {
    let import = Import {
        path,
        file: &args.file,
        catalog: &args.catalog,
        metrics: &args.metrics,
        wants_thresholds: !args.metric_no_threshold,
        aggregation: args.rows.aggregation(),
        extent: if args.timing.summary { Extent::WithTotal } else { Extent::AsMade },
    };
    import.play(&mut Viewer { layout: &args.layout, destination, printer: None }).map(drop)
}

impl Audience for Viewer<'_> {
    fn begin(&mut self, title: String) -> Result<(), Failure> {
        let title = title.leak();
        if let Some(printer) = &mut self.printer {
            return printer.begin_anew(self.layout, title);
        }
        let output = Output::open(self.destination)?;
        self.printer = Some(Printer::new(self.layout, title, output));
        Ok(())
    }

    fn take(&mut self, results: &Results<'_>, time: Option<Duration>) -> Result<(), Failure> {
        self.printer.as_mut().map_or(Ok(()), |printer| printer.write(results, time))
    }

    fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        if let Some(printer) = &mut self.printer {
            return printer.note(note);
        }
        Message::new(note).print();
        Ok(())
    }
}
