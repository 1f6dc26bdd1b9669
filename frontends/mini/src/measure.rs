//! Counting: from opening the counters to the last line of the results and the recording.

use core::ffi::CStr;
use core::fmt::{self, Write};
use core::ops::ControlFlow;

use pmuscope_core::internal::Descendants;
use pmuscope_core::{
    Aggregation, Catalog, Command, Counters, Ending, Error, ErrorKind, Missing, Plan, Results, Run,
    Scope, Snapshot, Target, Timing, Topdown, Workload,
};
use pmuscope_sys::internal::descriptor_limit;
use pmuscope_sys::{Linux, Signals, raise_descriptor_limit};

use crate::args::{Args, Verb};
use crate::output::{CANNOT_BE_DONE, Failure, lossy, say};
use crate::printer::Printer;
use crate::saver::Saver;
use crate::{LINUX, capacity};

/// Counts the plan and writes the results. Returns the exit status.
pub(crate) fn run(
    args: &Args<'_>,
    environment: &[&CStr],
    plan: &Plan<'_>,
    catalog: Catalog<'_>,
    storage: &mut capacity::Counting,
) -> Result<u8, Failure> {
    let topdown = Topdown::new_in(plan, catalog, &mut storage.topdown)?;
    if args.verb == Verb::Topdown && topdown.is_empty() {
        return Err(Failure::cannot(&"this build has no top-down tree for this CPU"));
    }
    let command = Command::new(args.operands, environment)
        .with_descriptor_limit(descriptor_limit()?)
        .with_output_to_standard_error(args.saves_to_standard_output());
    // If the limit stays too low, opening the counters says so.
    let _ = raise_descriptor_limit();
    let (signals, command) = (Signals::block()?, (!args.operands.is_empty()).then_some(&command));
    let workload = Workload::new(&signals, command, target(args))?;

    let target = workload.target(Timing::default().delay);
    let descendants = Descendants::of_in(&LINUX, target, &mut storage.processes)?;
    let target = descendants.with(target);
    let counters = Counters::open_in(LINUX, plan, target, &mut storage.counters)?;
    let snapshots = [&mut storage.snapshot, &mut storage.other_snapshot].map(Snapshot::new_in);
    let mut run = Run::new_in(counters, plan, target, &LINUX, &mut storage.run, snapshots)?;
    let mut results = Results::new_in(plan, Aggregation::All, &mut storage.results)?;
    results.evaluate(run.latest())?;
    if !results.is_countable() {
        if let Some((name, reason)) = results.refusals().next() {
            explain(&name, reason);
        }
        return Err(Failure::cannot(&"nothing can be counted"));
    }

    descendants.notes().for_each(|note| say(&note));

    let (title, mut line) = (title(args), [0; capacity::LINE_BYTES]);
    let printer = Printer::new(args, &title, &topdown)?;
    let saver =
        args.recording.map(|file| Saver::open(file, plan, &title, &mut line)).transpose()?;
    Measurement { args, topdown: &topdown, results, printer, saver }.count(&mut run, workload)
}

/// Where the counts go.
struct Measurement<'m> {
    args: &'m Args<'m>,
    topdown: &'m Topdown<'m>,
    results: Results<'m>,
    printer: Printer<'m>,
    saver: Option<Saver<'m>>,
}

impl Measurement<'_> {
    fn count(
        &mut self,
        run: &mut Run<'_, Linux>,
        mut workload: Workload<'_, Signals>,
    ) -> Result<u8, Failure> {
        let (mut timing, mut written) = (Timing::default(), Ok(()));
        timing.interval = self.args.interval;
        let stop = run.count(self.results.plan(), &mut workload, timing, &mut |earlier, later| {
            written = self.end_interval(earlier, later);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let stop = match written.and(stop.map_err(|error| self.failure(error))) {
            Ok(stop) => stop,
            Err(failure) => return workload.outlast().map_err(Failure::from).and(Err(failure)),
        };
        let ending = workload.finish(stop)?;
        if let Some(remark) = ending.remark(&"the command") {
            say(&remark);
        }
        self.conclude(run.latest(), ending).or_else(Failure::unless_closed_pipe)?;
        match self.topdown.missing(&self.results).filter(|_| self.args.verb == Verb::Topdown) {
            Some(reason) => {
                explain(&"no node has a value", reason);
                Ok(if ending.status == 0 { CANNOT_BE_DONE } else { ending.status })
            }
            None => Ok(ending.status),
        }
    }

    /// The failure for an error of the run. A command that cannot start gives the status
    /// that a shell would.
    fn failure(&self, error: Error) -> Failure {
        match (error.kind(), self.args.operands) {
            (ErrorKind::CannotRun { errno, status }, [program, ..]) => {
                Failure::new(status, &format_args!("cannot run '{}': {errno}", lossy(program)))
            }
            _ => error.into(),
        }
    }

    fn end_interval(
        &mut self,
        earlier: Option<&Snapshot<'_>>,
        later: &Snapshot<'_>,
    ) -> Result<(), Failure> {
        let has_command = !self.args.operands.is_empty();
        let unless_run_goes_on = |failure: Failure| {
            if has_command { failure.unless_closed_pipe() } else { Err(failure) }
        };
        if let Some(saver) = &mut self.saver {
            saver.add_interval(later).or_else(unless_run_goes_on)?;
        }
        self.results.evaluate_interval(earlier, later)?;
        self.printer.write(&self.results, later.elapsed()).or_else(unless_run_goes_on)
    }

    /// Finishes the recording and prints the totals, even if the recording cannot be written.
    fn conclude(&mut self, total: &Snapshot<'_>, ending: Ending) -> Result<(), Failure> {
        let saved = match self.saver.take() {
            Some(saver) => saver.finish(total, ending),
            None => Ok(()),
        };
        self.results.evaluate(total)?;
        if self.args.interval.is_none() {
            self.printer.write(&self.results, None)?;
        }
        self.printer.write_notes(&self.results).and(saved)
    }
}

/// What to count, or `None` if that is the command.
fn target<'a>(args: &'a Args<'_>) -> Option<Target<'a>> {
    match args.scope() {
        Scope::Tasks => args.tasks(),
        _ => Some(Target::Cpus),
    }
}

/// Says why something has no value, and how to get one.
fn explain(what: &dyn fmt::Display, reason: Missing) {
    say(&format_args!("{what}: {reason}"));
    if let Some(fix) = reason.remedy() {
        say(&format_args!("to fix: {fix}"));
    }
}

/// The results' title, which says what is counted. One that is too long is cut after a whole word.
fn title(args: &Args<'_>) -> heapless::String<{ capacity::TITLE_BYTES }> {
    let mut title = heapless::String::new();
    let _ = match (args.scope(), args.tasks()) {
        (Scope::Cpus(list), _) => write!(title, "CPU {list}"),
        (Scope::Tasks, None) => (args.operands.iter().enumerate())
            .try_for_each(|(at, word)| {
                write!(title, "{}{}", if at == 0 { "'" } else { " " }, lossy(word))
            })
            .and_then(|()| title.write_str("'")),
        (_, Some(tasks @ (Target::Processes(ids) | Target::Threads(ids)))) => {
            let kind = if matches!(tasks, Target::Threads(_)) { "thread" } else { "process" };
            (ids.iter().enumerate())
                .try_for_each(|(at, id)| write!(title, "{} {id}", if at == 0 { kind } else { "," }))
        }
        _ => title.write_str("the whole system"),
    };
    title
}
