//! Where `topdown`'s results go: which trees, and into which files.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pmuscope_core::{
    Aggregation, Breakdown, Location, Missing, Plan, Results, Scope, Topdown, Verdict,
};
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{
    Caveat, Failure, Host, Message, ResultSet, ResultSink, Selection, cpus_of, grouped, shell_words,
};

use super::args::{TopdownArgs, TopdownFormat};
use super::sheet::{Sheet, Subjects};

const NO_TREE: &str = "this CPU has no events that tell why it stalls, so there is no tree; \
                       a low IPC beside a high miss rate is the nearest sign of a bottleneck";

pub(super) struct Viewer<'a> {
    args: &'a TopdownArgs,
    destination: Destination<'a>,
    inputs: Vec<&'a PathBuf>,
    host: Option<Host>,
    /// The ways of adding up that are shown.
    sections: Vec<Aggregation>,
    /// One, or with `--split-output` one for each section.
    sheets: Vec<Sheet<'a>>,
    notes_written: HashSet<String>,
    caveats_seen: HashSet<(String, Caveat)>,
    last_note: Option<String>,
    has_values: bool,
    /// Why the latest results had no values.
    missing: Option<Missing>,
}

impl<'a> Viewer<'a> {
    pub(super) fn new(
        args: &'a TopdownArgs,
        destination: Destination<'a>,
        inputs: Vec<&'a PathBuf>,
    ) -> Self {
        let (notes_written, caveats_seen) = Default::default();
        Self {
            args,
            destination,
            inputs,
            host: None,
            sections: Vec::new(),
            sheets: Vec::new(),
            notes_written,
            caveats_seen,
            last_note: None,
            has_values: false,
            missing: None,
        }
    }

    /// Keeps a note until the results are out.
    pub(super) fn note_later(&mut self, note: Option<String>) {
        self.last_note = note;
    }

    /// Closes the outputs, and then fails if no node ever had a value.
    pub(super) fn finish(mut self) -> Result<(), Failure> {
        if let Some(note) = self.last_note.take() {
            self.note(&note)?;
        }
        self.sheets.into_iter().try_for_each(Sheet::finish)?;
        let Some(reason) = self.missing.filter(|_| !self.has_values) else { return Ok(()) };
        let fix = reason.remedy().map(|fix| format!("to fix: {fix}"));
        Err(Failure::cannot(format_args!("top-down has no values: {reason}")).with_hints(fix))
    }

    /// toplev shows cores where it cannot tell their threads apart. A file keeps its own locations.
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
            None if is_core_wide && self.args.view.format() == TopdownFormat::Toplev => {
                Aggregation::Core
            }
            _ => recorded_as.unwrap_or_default(),
        }
    }

    fn destinations(&self) -> Result<Vec<Destination<'a>>, Failure> {
        let Some(path) = self.args.view.output.as_deref().filter(|_| self.args.view.split_output)
        else {
            return Ok(vec![self.destination]);
        };
        let path = path.to_str().ok_or(Failure::usage("--split-output needs a name in UTF-8"))?;
        let split = |&section| {
            let path = Path::new(pmuscope_report::toplev::split_path(path, section).leak());
            let destination = Some(Destination::File { path, appends: false });
            Destination::for_results(
                destination,
                self.args.recording(),
                &self.args.target.command,
                &self.inputs,
            )
        };
        self.sections.iter().map(split).collect()
    }

    /// With `--core`, a file's other cores are left out.
    fn narrow(&self, breakdowns: &mut Vec<Breakdown<'_>>, host: &Host) -> Result<(), Failure> {
        let Some(list) = self.args.core.as_deref().filter(|_| self.args.import.is_some()) else {
            return Ok(());
        };
        let cpus = cpus_of(list, host.machine())?;
        let places = cpus.iter().flat_map(|&cpu| {
            host.machine()
                .core_and_thread(cpu)
                .map(|(core, _)| core)
                .into_iter()
                .chain([Location::Cpu(cpu)])
        });
        let places: HashSet<_> = places.collect();
        if breakdowns
            .iter()
            .any(|it| !matches!(it.location(), Location::Cpu(_) | Location::Core { .. }))
        {
            return Err(Failure::usage(
                "with --import, --core picks from the rows of --per-core or --per-thread",
            ));
        }
        breakdowns.retain(|it| places.contains(&it.location()));
        Ok(())
    }

    /// toplev's layouts have no room for reasons.
    fn note_caveats(&mut self, breakdowns: &[Breakdown<'_>]) -> Result<(), Failure> {
        for tree in breakdowns.iter().filter(|it| !it.is_idle() && it.verdict().is_withheld()) {
            let cause = match tree.verdict() {
                Verdict::Suspect { node, note } => format!("{} is suspect: {note}", node.name()),
                _ => "it hardly ran".to_owned(),
            };
            self.note(&format_args!("no verdict for {}, as {cause}", tree.pmu()))?;
        }
        let of_nodes = breakdowns
            .iter()
            .flat_map(|it| it.nodes())
            .map(|node| (node.name(), Caveat::about(node.row(), node.notes())));
        let of_metrics = breakdowns
            .iter()
            .flat_map(|it| it.other_metrics())
            .map(|row| (row.name(), Caveat::about(row, row.notes())));
        let caveats = of_nodes
            .chain(of_metrics)
            .filter_map(|(name, caveat)| Some((name.to_owned(), caveat?)));
        let new = grouped(caveats.filter(|caveat| self.caveats_seen.insert(caveat.clone())));
        new.iter().try_for_each(|(caveat, names)| self.note(&format_args!("{names}: {caveat}")))
    }
}

impl ResultSink for Viewer<'_> {
    fn aggregations(
        &mut self,
        plan: &Plan<'_>,
        host: &Host,
        recorded_as: Option<Aggregation>,
    ) -> Result<Vec<Aggregation>, Failure> {
        let is_core_wide = Topdown::new(plan, host.catalog())?.is_core_wide();
        self.host = Some(host.clone());
        self.sections = self.args.view.aggregations();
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
        let Some(host) = self.host.clone() else { return Ok(()) };
        let unfolded = self.args.selection().asked_for(&host)?;
        let unfolded = unfolded.iter().map(|&it| &*it.to_owned().leak()).collect::<Vec<_>>().leak();
        let has_smt = self.args.file.smt.unwrap_or(host.machine().is_smt_active());
        let subjects = &Subjects {
            title: title.leak(),
            target: profiler_target(self.args, &host)?.leak(),
            unfolded,
            host: host.clone(),
            has_smt,
        };
        if self.sheets.is_empty() {
            let has_sections = self.sections.len() > 1 || self.args.view.split_output;
            let open = |destination| {
                Ok(Sheet::new(
                    &self.args.view,
                    subjects,
                    has_sections,
                    Output::open(destination, Readers::Owner)?.held(),
                ))
            };
            self.sheets =
                self.destinations()?.into_iter().map(open).collect::<Result<_, Failure>>()?;
        } else {
            self.sheets.iter_mut().for_each(|sheet| sheet.begin_anew(subjects));
        }
        if Selection::has_tree(&host) { Ok(()) } else { self.note(&NO_TREE) }
    }

    fn take(&mut self, all: &ResultSet<'_>, time: Option<Duration>) -> Result<(), Failure> {
        let Some(host) = self.host.clone() else { return Ok(()) };
        let topdown = Topdown::new(all.plan(), host.catalog())?;
        self.missing = topdown.missing(all);
        self.has_values |= self.missing.is_none();
        if self.has_values {
            self.sheets.iter_mut().for_each(Sheet::release);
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
            let last = self.sheets.len().saturating_sub(1);
            if let Some(sheet) = self.sheets.get_mut(index.min(last)) {
                sheet.write(results, (!topdown.is_empty()).then_some(&breakdowns), time)?;
            }
            if self.args.view.format() == TopdownFormat::Toplev {
                self.note_caveats(&breakdowns)?;
            }
        }
        if self.args.view.format() == TopdownFormat::Toplev {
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
        if let Some(sheet) = self.sheets.first_mut() {
            return sheet.note(note);
        }
        Message::new(note).print();
        Ok(())
    }
}

/// How a profiler is told to watch the same thing, for the same time.
fn profiler_target(args: &TopdownArgs, host: &Host) -> Result<String, Failure> {
    if args.import.is_some() {
        return Ok("-- COMMAND".into());
    }
    let listed = |ids: &[u32]| ids.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let milliseconds = |time: Duration| format!("{}ms", time.as_secs_f64() * 1e3);
    let (target, timing) = (&args.target, &args.timing);
    let (cpus, is_on_all) = match (args.core.as_deref(), target.scope(false)) {
        (Some(list), _) => (listed(&cpus_of(list, host.machine())?), false),
        (None, Scope::Cpus(list)) => (list.to_owned(), false),
        (None, scope) => (String::new(), scope == Scope::AllCpus),
    };
    let flags = [
        ("-C", cpus),
        ("-G", target.cgroups().join(",")),
        ("-p", listed(&target.pid)),
        ("-t", listed(&target.tid)),
        ("-D", Some(timing.delay).filter(|it| !it.is_zero()).map(milliseconds).unwrap_or_default()),
        ("--timeout", timing.timeout.map(milliseconds).unwrap_or_default()),
    ];
    let mut words = Vec::from_iter(is_on_all.then(|| OsString::from("-a")));
    for (flag, value) in flags.into_iter().filter(|(_, value)| !value.is_empty()) {
        words.extend([flag.into(), value.into()]);
    }
    if !target.command.is_empty() {
        words.push("--".into());
        words.extend(target.command.iter().cloned());
    }
    Ok(shell_words(&words))
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    #[test]
    fn the_profiler_watches_the_same_thing_for_the_same_time() {
        let host = Host::assumed("skylakex", Message::print).unwrap();
        let target = |flags: &str| {
            let command = TopdownArgs::augment_args(Command::new("topdown").no_binary_name(true));
            let matches = command.try_get_matches_from(flags.split(' ')).unwrap();
            profiler_target(&TopdownArgs::from_arg_matches(&matches).unwrap(), &host).ok().unwrap()
        };
        assert_eq!(target("-G a;b --timeout 2s"), "-a -G 'a;b' --timeout 2000ms");
        assert_eq!(target("-C 2-3 -D 5 -- make"), "-C 2-3 -D 5ms -- make");
        assert_eq!(target("--core C1-T0"), "-C 2");
        assert_eq!(target("-p 7"), "-p 7");
    }
}
