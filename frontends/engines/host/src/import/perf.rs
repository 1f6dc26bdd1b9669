//! Reading the output of `perf stat`, which does not say what machine it is from.

use std::collections::BTreeSet;
use std::time::Duration;

use pmuscope_core::{Aggregation, ErrorKind, Location, Missing, Plan, Results, Scope};
use pmuscope_import::{Block, Intervals, PerfReader};

use super::read_ahead::{ReadAhead, is_alike};
use super::{Extent, Import, ReadError};
use crate::failure::Failure;
use crate::host::{Host, Origin};
use crate::message::listed;
use crate::result_sink::{ResultSet, ResultSink};

/// The state of the reading, which lasts from one plan to the next.
struct Progress<'p> {
    import: Import<'p>,
    sink: &'p mut dyn ResultSink,
    /// The output that the last block was of, and when its last interval ended.
    output: u32,
    clock: Duration,
    runs: u32,
}

pub(super) fn read(
    import: Import<'_>,
    mut reader: Box<PerfReader>,
    sink: &mut dyn ResultSink,
) -> Result<(), ReadError> {
    reader.set_intervals(match import.extent {
        Extent::AsMade | Extent::Brief => Intervals::AsPrinted,
        Extent::WithTotal => Intervals::WithTotal,
        Extent::OneTotal => Intervals::OnlyTotal,
    });
    let mut progress = Progress { import, sink, output: 0, clock: Duration::ZERO, runs: 0 };
    let mut latest: Option<Fitter<'_>> = None;
    let mut reader = ReadAhead::spawn(reader)?;
    let mut next = reader.next_block()?;
    while let Some(first) = next {
        let fitter = match &latest {
            Some(fitter) if fitter.suits(&first) => fitter,
            _ => latest.insert(Fitter::new(import, &first)?),
        };
        let (plan, notes) = fitter.fit(&first)?;
        let mut results = fitter.results(&plan, &first, progress.sink)?;
        progress.sink.begin(import.title(first.subject()))?;
        let following = progress.read_alike(&first, &mut reader, &mut results);
        for note in notes.into_iter().chain(reader.take_notes()) {
            progress.sink.note(&note)?;
        }
        next = following?;
    }
    Ok(())
}

impl Progress<'_> {
    /// Reads the blocks that have the rows of `first`, and returns the one after them.
    fn read_alike(
        &mut self,
        first: &Block,
        reader: &mut ReadAhead,
        results: &mut ResultSet<'_>,
    ) -> Result<Option<Block>, ReadError> {
        let is_one_total = self.import.extent == Extent::OneTotal;
        self.add_block(first, results)?;
        let mut block = reader.next_block()?;
        while let Some(alike) = block.as_ref().filter(|it| is_alike(it, first)) {
            self.add_block(alike, results)?;
            block = reader.next_block()?;
        }
        match block {
            Some(other) if is_one_total => Err(ReadError::Other(Failure::cannot(format_args!(
                "{}, line {}: this output of perf has another subject or other events than the one before, \
                     so they are not repeats; give each its own file",
                self.import.name(),
                other.line(),
            )))),
            None if is_one_total => {
                self.sink.take(results, None)?;
                Ok(None)
            }
            _ => Ok(block),
        }
    }

    fn add_block(&mut self, block: &Block, results: &mut ResultSet<'_>) -> Result<(), Failure> {
        if std::mem::replace(&mut self.output, block.output()) != block.output() {
            self.clock = Duration::ZERO;
        }
        let Some(time) = block.time() else { return self.add_total(block, results) };
        let start = std::mem::replace(&mut self.clock, time);
        results.evaluate(None, &block.snapshot(start, None))?;
        self.sink.take(results, Some(time))
    }

    fn add_total(&mut self, block: &Block, results: &mut ResultSet<'_>) -> Result<(), Failure> {
        let snapshot = block.snapshot(Duration::ZERO, self.import.file.runs);
        self.runs += 1;
        match self.import.extent {
            Extent::OneTotal if self.runs > 1 => Ok(results.add_run(&snapshot)?),
            Extent::OneTotal => Ok(results.evaluate(None, &snapshot)?),
            Extent::AsMade | Extent::Brief | Extent::WithTotal => {
                results.evaluate(None, &snapshot)?;
                self.sink.take(results, None)
            }
        }
    }
}

/// The machine that perf's output is taken to be from, with the metrics that are wanted of it.
struct Fitter<'f> {
    import: Import<'f>,
    host: Host,
    /// The names of the file's core PMUs, for which the host was made.
    cores: Vec<String>,
    /// The lists of `-M`.
    lists: Vec<String>,
}

/// A guess at the facts that formulas need, and that the file may not state.
#[derive(Clone, Copy)]
struct Guess {
    scope: Scope<'static>,
    smt: bool,
}

impl<'f> Fitter<'f> {
    fn new(import: Import<'f>, block: &Block) -> Result<Self, Failure> {
        let cores = block.core_pmus();
        let host = match (import.catalog.names_machine(), import.topdown) {
            (true, _) => Host::without_user_metrics(import.catalog)?,
            (false, None) => Host::unknown(&cores, import.catalog.warn)?,
            (false, Some(_)) => only_fitting_host(import, block)?,
        };
        let (host, lists) = host.for_counts(import.catalog, import.metrics)?;
        Ok(Self { import, host, cores: cores.into_iter().map(str::to_owned).collect(), lists })
    }

    /// Whether a later block can have the same host.
    fn suits(&self, block: &Block) -> bool {
        self.import.catalog.names_machine() || self.cores == block.core_pmus()
    }

    /// The plan for the blocks that are like this one, and what the user should know of it.
    ///
    /// perf counted the events that its machine's formulas needed, so the guess is taken that
    /// completes the most metrics of `-M`, or else has a use for the most events. That a guess
    /// allows more metrics of the same events is no sign for it.
    fn fit<'b>(&'b self, block: &'b Block) -> Result<(Plan<'b>, Vec<String>), Failure> {
        let Self { host, lists, .. } = self;
        let figures = block.columns().iter().filter(|column| column.is_figure()).count();
        let unused = why_figures_are_unused(block, host);
        if let Some(cause) = unused.filter(|_| figures == block.columns().len()) {
            let name = self.import.name();
            return Err(Failure::usage(format_args!("{name} has no counts, and {cause}")));
        }
        let advice = self.advice(block).or(unused.map(str::to_owned));
        let lack = (host.origin == Origin::Unknown && !lists.is_empty()).then_some(
            "the file does not name its CPU; --model NAME or --machine DIR adds that CPU's metrics",
        );
        let mut best: Option<(usize, Plan<'b>, Guess)> = None;
        for guess in self.guesses(block) {
            let plan = self
                .plan(block, guess)
                .map_err(|failure| failure.with_hints(advice.as_deref().or(lack)))?;
            let (fit, perfect_fit) = if lists.is_empty() && self.import.topdown.is_none() {
                (
                    plan.imported_inputs().collect::<BTreeSet<_>>().len(),
                    block.columns().len() - figures,
                )
            } else {
                count_complete(&plan, block)?
            };
            if best.as_ref().is_none_or(|&(most, ..)| fit > most) {
                best = Some((fit, plan, guess));
            }
            if fit == perfect_fit {
                break;
            }
        }
        let (_, plan, guess) = best.ok_or(Failure::cannot("the file has no counts"))?;
        let assumptions = (host.origin == Origin::Assumed).then(|| self.assumptions(guess));
        Ok((plan, assumptions.into_iter().chain(advice).collect()))
    }

    /// Empty results for a plan of [`Fitter::fit`], in the aggregations that `sink` wants.
    fn results<'r>(
        &self,
        plan: &'r Plan<'r>,
        block: &Block,
        sink: &mut dyn ResultSink,
    ) -> Result<ResultSet<'r>, Failure> {
        let own = block.aggregation();
        let aggregations = sink.aggregations(plan, &self.host, Some(own))?;
        let has_cpus = block.places().iter().any(|place| matches!(place, Location::Cpu(_)));
        let cause = match (ResultSet::new(plan, &aggregations), has_cpus) {
            (Ok(results), _)
                if own == Aggregation::Cpu || !aggregations.contains(&Aggregation::Cpu) =>
            {
                return Ok(results);
            }
            (Err(error), _) if error.kind() != ErrorKind::Aggregation => return Err(error.into()),
            _ if aggregations.contains(&Aggregation::Thread) => {
                "it has no counts of single threads"
            }
            (_, false) => "its counts are added up over more than that already",
            _ if plan.machine().is_assumed() => {
                "it does not say where each CPU is; give its machine with --machine"
            }
            _ => "it has a CPU that the machine of --machine lacks",
        };
        let name = self.import.name();
        Err(Failure::cannot(format_args!("{name} cannot be divided in this way: {cause}")))
    }

    fn guesses(&self, block: &Block) -> impl Iterator<Item = Guess> + use<> {
        let usual = self.host.machine().is_smt_active();
        let may_be_off =
            usual && self.host.origin == Origin::Assumed && self.import.file.smt.is_none();
        let (scopes, first) = (block.scopes(), self.import.file.smt.unwrap_or(usual));
        let settings = [first].into_iter().chain(may_be_off.then_some(false));
        settings.flat_map(move |smt| scopes.iter().map(move |&scope| Guess { scope, smt }))
    }

    fn plan<'b>(&'b self, block: &'b Block, guess: Guess) -> Result<Plan<'b>, Failure> {
        let mut planner = self.host.planner(guess.scope)?;
        planner.override_smt(guess.smt)?;
        planner.set_given(&block.events().collect::<Vec<_>>(), block.places(), block.counts())?;
        self.import.add_metrics(&mut planner, &self.host, &self.lists)?;
        Ok(planner.finish()?)
    }

    fn assumptions(&self, guess: Guess) -> String {
        let machine = self.host.machine();
        let smt = match (guess.smt, self.import.file.smt) {
            (true, None) => "on (or give --smt off)",
            (false, None) if machine.is_smt_active() => {
                "off, which suits the file's events (or give --smt on)"
            }
            (true, _) => "on",
            (false, _) => "off",
        };
        let scope = if guess.scope == Scope::Tasks { "tasks" } else { "whole CPUs" };
        format!("assuming counts of {scope} on the CPU {}, with SMT {smt}", machine.identity().id())
    }

    /// Names the models that have the file's events, unless one of them was given.
    fn advice(&self, block: &Block) -> Option<String> {
        let host = &self.host;
        let models = block.fitting_models(&host.tables());
        let own = host.machine().pmus().filter_map(|pmu| host.catalog().model(pmu));
        let is_given =
            own.into_iter().any(|own| models.iter().any(|(_, model)| model.name() == own.name()));
        let names = listed(&models.iter().map(|(name, _)| name).collect::<Vec<_>>());
        match host.origin {
            _ if models.is_empty() || is_given => None,
            Origin::Unknown => Some(format!(
                "the events are those of {names}; --model NAME adds that CPU's metrics"
            )),
            _ => Some(format!(
                "the events of {} suit another CPU better: {names}",
                self.import.name()
            )),
        }
    }
}

/// The host of the only model that has the block's events, since a tree is one CPU's.
fn only_fitting_host(import: Import<'_>, block: &Block) -> Result<Host, Failure> {
    let warn = import.catalog.warn;
    let models = block.fitting_models(&Host::unknown(&[], warn)?.tables());
    if let [(only, _)] = models[..] {
        return Host::assumed(only, warn);
    }
    let names: Vec<_> = models.iter().map(|(name, _)| name).collect();
    let fitting =
        (!names.is_empty()).then(|| format!("its events are those of {}", listed(&names)));
    let cause = format!(
        "{} does not name its CPU; give it with --model NAME or --machine DIR",
        import.name()
    );
    Err(Failure::usage(cause).with_hints(fitting))
}

fn why_figures_are_unused(block: &Block, host: &Host) -> Option<&'static str> {
    let mut figures = block.events().zip(block.columns()).filter(|(_, column)| column.is_figure());
    let (first, _) = figures.next()?;
    if host.origin == Origin::Unknown {
        Some(
            "perf's top-down percentages need their CPU; give it with --model NAME or --machine DIR",
        )
    } else if host.machine().pmus().filter(|pmu| pmu.is_core()).count() > 1
        && first.core_pmu().is_none()
    {
        Some(
            "perf's top-down percentages do not name their type of core; run perf with `-M TopdownL1`",
        )
    } else {
        None
    }
}

/// How many of a plan's metrics have all their events in the file, and how many there are.
fn count_complete(plan: &Plan<'_>, block: &Block) -> Result<(usize, usize), Failure> {
    let results = Results::of(plan, &block.snapshot(Duration::ZERO, None))?;
    let complete = results.metrics().filter(|row| row.value() != Err(Missing::NotInFile));
    Ok((complete.count(), results.metrics().count()))
}
