//! Where `stat`'s results go.

use std::fmt::Display;
use std::time::Duration;

use pmuscope_core::{Aggregation, Plan, Results};
use pmuscope_host::output::Destination;
use pmuscope_host::{Failure, Host, Message, ResultSet, ResultSink};

use super::args::StatArgs;
use super::printer::Printer;

/// Opens the output only once there will be something to put in it.
pub(super) struct Viewer<'a> {
    args: &'a StatArgs,
    destination: Destination<'a>,
    printer: Option<Printer<'a>>,
}

impl<'a> Viewer<'a> {
    pub(super) fn new(args: &'a StatArgs, destination: Destination<'a>) -> Self {
        Self { args, destination, printer: None }
    }
}

impl ResultSink for Viewer<'_> {
    fn aggregations(
        &mut self,
        _: &Plan<'_>,
        _: &Host,
        recorded: Option<Aggregation>,
    ) -> Result<Vec<Aggregation>, Failure> {
        Ok(vec![self.args.rows.aggregation().or(recorded).unwrap_or_default()])
    }

    fn begin(&mut self, title: String) -> Result<(), Failure> {
        let (layout, title) = (&self.args.layout, title.leak());
        if let Some(printer) = &mut self.printer {
            return printer.begin_anew(layout, title);
        }
        self.printer = Some(Printer::open(layout, title, self.destination)?);
        Ok(())
    }

    fn take(&mut self, results: &ResultSet<'_>, time: Option<Duration>) -> Result<(), Failure> {
        if let Some(printer) = &mut self.printer {
            printer.write(results, time)?;
        }
        Ok(())
    }

    fn take_refusals(&mut self, results: &Results<'_>) -> Result<(), Failure> {
        if let Some(printer) = &mut self.printer {
            printer.write_refusals(results)?;
        }
        Ok(())
    }

    fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        if let Some(printer) = &mut self.printer {
            return printer.note(note);
        }
        Message::new(note).print();
        Ok(())
    }
}
