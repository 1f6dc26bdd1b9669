//! What `topdown` prints: which trees, and into which files.

mod options;
mod toplev;
mod writer;

use std::collections::HashSet;
use std::fmt::Display;
use std::time::Duration;

use pmuscope_core::{Aggregation, Breakdown, Location, Missing, Plan, Results, Topdown, Verdict};
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{
    Caveat, Failure, Host, Message, ResultSet, ResultSink, Selection, cpus_of, grouped,
};

use options::Subject;
use writer::Writer;

pub use options::{Format, Options};

const NO_TREE: &str = "this CPU has no events that tell why it stalls, so there is no tree; \
                       a low IPC beside a high miss rate is the nearest sign of a bottleneck";

/// The sink that prints `topdown`'s results.
pub struct Printer<'a> {
    options: Options<'a>,
    destination_of: &'a dyn Fn(Aggregation) -> Result<Destination<'a>, Failure>,
    is_whole: bool,
    subject: Option<Subject>,
    /// The aggregations that are shown.
    sections: Vec<Aggregation>,
    /// One writer, or with `--split-output` one for each section.
    writers: Vec<Writer<'a>>,
    notes_written: HashSet<String>,
    caveats_seen: HashSet<(String, Caveat)>,
    last_note: Option<String>,
    has_values: bool,
    /// Why the latest results had no values.
    missing: Option<Missing>,
}

impl<'a> Printer<'a> {
    /// A printer that has opened nothing. `destination_of` says where a section goes.
    pub fn new(
        options: Options<'a>,
        destination_of: &'a dyn Fn(Aggregation) -> Result<Destination<'a>, Failure>,
    ) -> Self {
        Self {
            options,
            destination_of,
            is_whole: false,
            subject: None,
            sections: Vec::new(),
            writers: Vec::new(),
            notes_written: HashSet::new(),
            caveats_seen: HashSet::new(),
            last_note: None,
            has_values: false,
            missing: None,
        }
    }

    /// Says whether the files are to be [whole](Output::whole).
    #[must_use]
    pub fn whole(self, is_whole: bool) -> Self {
        Self { is_whole, ..self }
    }

    /// Keeps a note until the results are out.
    pub fn note_later(&mut self, note: Option<String>) {
        self.last_note = note;
    }

    /// Closes the outputs, and then fails if no node ever had a value.
    pub fn finish(mut self) -> Result<(), Failure> {
        if let Some(note) = self.last_note.take() {
            self.note(&note)?;
        }
        self.writers.into_iter().try_for_each(Writer::finish)?;
        let Some(reason) = self.missing.filter(|_| !self.has_values) else { return Ok(()) };
        let fix = reason.remedy().map(|fix| format!("to fix: {fix}"));
        Err(Failure::cannot(format_args!("top-down has no values: {reason}")).with_hints(fix))
    }

    /// The aggregation if none is named. toplev shows cores where it cannot tell their threads apart.
    /// A file keeps its locations.
    fn usual_section(
        &self,
        plan: &Plan<'_>,
        is_core_wide: bool,
        recorded_as: Option<Aggregation>,
    ) -> Aggregation {
        match recorded_as {
            Some(Aggregation::Cpu) if is_core_wide && plan.machine().is_assumed() => {
                Aggregation::All
            }
            Some(Aggregation::Cpu) if is_core_wide => Aggregation::Core,
            None if is_core_wide && self.is_toplev() => Aggregation::Core,
            _ => recorded_as.unwrap_or_default(),
        }
    }

    fn is_toplev(&self) -> bool {
        matches!(self.options.format, Format::Toplev(_))
    }

    /// Leaves out the cores of a file that were not asked for.
    fn narrow(&self, breakdowns: &mut Vec<Breakdown<'_>>, host: &Host) -> Result<(), Failure> {
        let Some(list) = self.options.cores else { return Ok(()) };
        let mut places = HashSet::new();
        for cpu in cpus_of(list, host.machine())? {
            places.insert(Location::Cpu(cpu));
            places.extend(host.machine().core_and_thread(cpu).map(|(core, _)| core));
        }
        let is_of_core = |location| matches!(location, Location::Cpu(_) | Location::Core { .. });
        if !breakdowns.iter().all(|it| is_of_core(it.location())) {
            return Err(Failure::usage(
                "with --import, --core picks from the rows of --per-core or --per-thread",
            ));
        }
        breakdowns.retain(|it| places.contains(&it.location()));
        Ok(())
    }

    /// Notes the reasons, for which toplev's layouts have no room.
    fn note_caveats(&mut self, breakdowns: &[Breakdown<'_>]) -> Result<(), Failure> {
        for tree in breakdowns.iter().filter(|it| !it.is_idle() && it.verdict().is_withheld()) {
            let cause = match tree.verdict() {
                Verdict::Suspect { node, note } => format!("{} is suspect: {note}", node.name()),
                _ => "it hardly ran".to_owned(),
            };
            self.note(&format_args!("no verdict for {}, as {cause}", tree.pmu()))?;
        }
        let nodes = breakdowns.iter().flat_map(|it| it.nodes());
        let metrics = breakdowns.iter().flat_map(|it| it.other_metrics());
        let caveats = (nodes.map(|node| (node.name(), Caveat::about(node.row(), node.notes()))))
            .chain(metrics.map(|row| (row.name(), Caveat::about(row, row.notes()))))
            .filter_map(|(name, caveat)| Some((name.to_owned(), caveat?)));
        let new = grouped(caveats.filter(|caveat| self.caveats_seen.insert(caveat.clone())));
        new.iter().try_for_each(|(caveat, names)| self.note(&format_args!("{names}: {caveat}")))
    }
}

impl ResultSink for Printer<'_> {
    fn aggregations(
        &mut self,
        plan: &Plan<'_>,
        host: &Host,
        recorded_as: Option<Aggregation>,
    ) -> Result<Vec<Aggregation>, Failure> {
        let is_core_wide = Topdown::new(plan, host.catalog())?.is_core_wide();
        let (title, unfolded) = Default::default();
        self.subject.get_or_insert_with(|| Subject { host: host.clone(), title, unfolded }).host =
            host.clone();
        self.sections.clone_from(&self.options.aggregations);
        // Where tasks were counted, the threads of --per-thread are theirs and not a core's.
        if plan.counts_tasks() && plan.counters().next().is_some() {
            let by_cpu = self.sections.iter_mut().filter(|it| **it == Aggregation::Cpu);
            by_cpu.for_each(|it| *it = Aggregation::Thread);
        }
        if self.sections.is_empty() {
            self.sections.push(self.usual_section(plan, is_core_wide, recorded_as));
        }
        let needs_cores = is_core_wide
            && !host.machine().is_assumed()
            && self.sections.starts_with(&[Aggregation::Cpu]);
        let cores = Some(Aggregation::Core).filter(|it| needs_cores && !self.sections.contains(it));
        Ok(self.sections.iter().copied().chain(cores).collect())
    }

    fn begin(&mut self, title: String) -> Result<(), Failure> {
        let Some(subject) = &mut self.subject else { return Ok(()) };
        let unfolded = self.options.selection.asked_for(&subject.host)?;
        (subject.title, subject.unfolded) = (title, unfolded.into_iter().map(Into::into).collect());
        self.writers.iter_mut().for_each(Writer::begin_anew);
        if self.writers.is_empty() {
            let files = if self.options.toplev.is_split { self.sections.len() } else { 1 };
            let destinations = self.sections[..files].iter().map(|&it| (self.destination_of)(it));
            for destination in destinations.collect::<Result<Vec<_>, _>>()? {
                let output = Output::open(destination, Readers::Owner)?.held().whole(self.is_whole);
                self.writers.push(Writer::new(&self.options, &subject.title, output));
            }
        }
        if Selection::has_tree(&subject.host) { Ok(()) } else { self.note(&NO_TREE) }
    }

    fn take(&mut self, all: &ResultSet<'_>, time: Option<Duration>) -> Result<(), Failure> {
        let Some(host) = self.subject.as_ref().map(|it| it.host.clone()) else { return Ok(()) };
        let topdown = Topdown::new(all.plan(), host.catalog())?;
        self.missing = topdown.missing(all);
        self.has_values |= self.missing.is_none();
        if self.has_values {
            self.writers.iter_mut().for_each(|writer| writer.output.release());
        }
        for (index, section) in self.sections.clone().into_iter().enumerate() {
            let results: &Results<'_> = all.by(section).unwrap_or(all);
            let cores = all
                .by(Aggregation::Core)
                .filter(|_| section == Aggregation::Cpu && topdown.is_core_wide());
            let mut breakdowns: Vec<_> = match cores {
                Some(cores) => topdown.breakdowns_by_thread(results, cores).collect(),
                None => topdown.breakdowns(results).collect(),
            };
            breakdowns.sort_by_key(|it| it.location());
            self.narrow(&mut breakdowns, &host)?;
            let file = index.min(self.writers.len().saturating_sub(1));
            let trees = (!topdown.is_empty()).then_some(&breakdowns[..]);
            if let (Some(writer), Some(subject)) = (self.writers.get_mut(file), &self.subject) {
                writer.write(&self.options, subject, results, trees, time)?;
            }
            if self.is_toplev() {
                self.note_caveats(&breakdowns)?;
            }
        }
        if self.is_toplev() {
            for core_type in topdown.left_out(all) {
                // Its share changes with every interval, and once is enough.
                let key = (core_type.pmu().to_owned(), Caveat::Missing(core_type.reason(), None));
                if self.caveats_seen.insert(key) {
                    self.note(&core_type)?;
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        if !self.notes_written.insert(note.to_string()) {
            return Ok(());
        }
        if let Some(writer) = self.writers.first_mut() {
            return writer.note(note);
        }
        Message::new(note).print();
        Ok(())
    }
}
