//! Counting: from opening the counters to the last line of the results and the recording.

use core::ffi::CStr;
use core::fmt::{self, Write};
use core::time::Duration;

use pmuscope_core::{
    Aggregation, Catalog, Counters, Missing, Occasion, Plan, Recorder, Results, Scope, Snapshot,
    Target, Topdown,
};
use pmuscope_sys::{Linux, now};

use crate::args::{Args, Verb};
use crate::failure::{Failure, say};
use crate::output::Output;
use crate::printer::Printer;
use crate::run::{Run, Stop};
use crate::value::lossy;
use crate::{LINUX, capacity};

/// Returns the exit status.
pub(crate) fn run(
    args: &Args<'_>,
    environment: &[&CStr],
    plan: &Plan<'_>,
    catalog: Catalog<'_>,
) -> Result<u8, Failure> {
    let mut tree_storage = capacity::Topdown::new();
    let topdown = Topdown::new_in(plan, catalog, &mut tree_storage)?;
    if args.verb == Verb::Topdown && topdown.is_empty() {
        return Err(Failure::cannot(&"this build has no top-down tree for this CPU"));
    }
    let mut run = Run::prepare(args, environment)?;
    let mut counter_storage = capacity::Counters::new();
    let mut counters = Counters::open_in(LINUX, plan, run.target(), &mut counter_storage)?;
    let mut result_storage = capacity::Results::new();
    let mut results = Results::new_in(plan, Aggregation::All, &mut result_storage)?;
    let (mut first, mut second) = (capacity::Snapshot::new(), capacity::Snapshot::new());
    let mut latest = Snapshot::new_in(&mut first);
    counters.read(&mut latest)?;
    results.evaluate(&latest)?;
    check_countable(&results)?;

    // Only now that nothing else can be wrong are the files replaced.
    let (title, mut line) = (title(args), [0; capacity::LINE_BYTES]);
    let printer = Printer::new(args, &title, &topdown)?;
    let mut saver = None;
    if let Some(destination) = args.recording {
        let (output, occasion) =
            (Output::open(destination)?, Occasion::new(&title, Aggregation::All));
        let mut buffer = Some(&mut line);
        let mut recorder = None;
        output.emit(&mut |out| {
            let buffer = buffer.take().ok_or(fmt::Error)?;
            Recorder::start(out, buffer, plan, &LINUX, occasion).map(|it| recorder = Some(it))
        })?;
        saver = recorder.map(|recorder| (recorder, output));
    }
    let previous = Snapshot::new_in(&mut second);
    Measurement { args, counters, results, previous, latest, printer, saver }.count(&mut run)
}

struct Measurement<'m> {
    args: &'m Args<'m>,
    counters: Counters<'m, Linux>,
    results: Results<'m>,
    previous: Snapshot<'m>,
    latest: Snapshot<'m>,
    printer: Printer<'m>,
    saver: Option<(Recorder<'m>, Output<'m>)>,
}

impl Measurement<'_> {
    fn count(&mut self, run: &mut Run<'_>) -> Result<u8, Failure> {
        self.previous.copy_from(&self.latest)?;
        self.counters.start()?;
        let start = now()?;
        run.release()?;
        let mut tick = self.args.interval.map(|_| start);
        let stop = loop {
            // Ticks keep to multiples of the period, so that they do not drift.
            while let (Some(tick), Some(period)) = (&mut tick, self.args.interval)
                && *tick <= now()?
            {
                *tick += period;
            }
            let stop = run.wait_until(tick)?;
            if stop.is_some() {
                self.counters.stop()?;
            }
            let time = now()?.saturating_sub(start);
            self.counters.read(&mut self.latest)?;
            self.latest.set_elapsed(time);
            tick.map_or(Ok(()), |_| self.end_interval(time))?;
            if let Some(stop) = stop {
                break stop;
            }
        };
        if let (Stop::CommandEnded(exit), Target::Command(_)) = (stop, run.target()) {
            self.latest.set_cpu_times(exit.user_time(), exit.system_time());
        }
        let status = run.finish(stop)?;
        self.conclude(status).map(|()| status)
    }

    fn end_interval(&mut self, time: Duration) -> Result<(), Failure> {
        if let Some((recorder, output)) = &mut self.saver {
            output.emit(&mut |out| recorder.add_interval(out, &self.latest))?;
        }
        match self.previous.elapsed() {
            Some(_) => self.results.evaluate_between(&self.previous, &self.latest)?,
            None => self.results.evaluate(&self.latest)?,
        }
        self.previous.copy_from(&self.latest)?;
        self.printer.write(&self.results, Some(time))
    }

    /// The results are printed even if the recording cannot be written.
    fn conclude(&mut self, status: u8) -> Result<(), Failure> {
        let saved = self.saver.take().map_or(Ok(()), |(recorder, output)| {
            let mut recorder = Some(recorder);
            output.emit(&mut |out| {
                let mut recorder = recorder.take().ok_or(fmt::Error)?;
                recorder.add_total(out, &self.latest)?;
                recorder.finish(out, status)
            })
        });
        self.results.evaluate(&self.latest)?;
        if self.args.interval.is_none() {
            self.printer.write(&self.results, None)?;
        }
        self.printer.write_notes(&self.results).and(saved)
    }
}

/// Fails if the kernel refused everything, so that no command is run in vain.
fn check_countable(results: &Results<'_>) -> Result<(), Failure> {
    let rows = results.rows();
    if rows.clone().any(|row| !row.value().is_err_and(Missing::is_refusal)) {
        return Ok(());
    }
    let mut refused = rows.filter_map(|row| Some((row.name(), row.value().err()?)));
    if let Some((name, reason)) = refused.next().or_else(|| results.left_out().next()) {
        say(&format_args!("{name}: {reason}"));
        reason.remedy().inspect(|fix| say(&format_args!("to fix: {fix}")));
    }
    Err(Failure::cannot(&"nothing can be counted"))
}

/// What is counted. One that is too long is cut after a whole word.
fn title(args: &Args<'_>) -> heapless::String<{ capacity::TITLE_BYTES }> {
    let mut title = heapless::String::new();
    let _ = match (args.scope(), &args.pids[..]) {
        (Scope::Cpus(list), _) => write!(title, "CPU {list}"),
        (Scope::Tasks, []) => (args.operands.iter().enumerate())
            .try_for_each(|(at, word)| {
                write!(title, "{}{}", if at == 0 { "'" } else { " " }, lossy(word))
            })
            .and_then(|()| title.write_str("'")),
        (Scope::Tasks, [first, others @ ..]) => write!(title, "process {first}")
            .and_then(|()| others.iter().try_for_each(|pid| write!(title, ", {pid}"))),
        _ => title.write_str("the whole system"),
    };
    title
}
