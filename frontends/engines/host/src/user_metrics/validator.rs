//! Finding what is wrong with the user's metrics, together and on one machine.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use pmuscope_core::internal::Interpreter;
use pmuscope_core::{ErrorKind, MetricInfo};
use pmuscope_expr::{Fault, Function, Name, Symbol, faults};
use pmuscope_tablegen::MetricFile;

use super::finding::Finding;
use super::metric::{FORMULA, NAME, UserMetric};
use crate::diagnostics::in_formula;
use crate::failure::Failure;
use crate::formula_symbols::{Mention, mentions, symbols_in};
use crate::host::{Host, Origin};
use crate::message::{Message, shortened};

/// The user's metrics on one machine, with what is wrong with them.
pub struct Validator {
    /// The host, with all of `metrics` in its catalog.
    pub(super) host: Host,
    /// The metrics that parse, without the duplicates.
    metrics: Vec<UserMetric>,
    /// The indices of the metrics that have a finding.
    faulty: HashSet<usize>,
    /// The names, in lower case, of the entries that do not parse.
    unparsed: HashSet<String>,
    findings: Vec<Finding>,
    entries: usize,
}

impl Validator {
    /// Finds all that can be wrong with the metrics in `files`.
    pub fn in_full(host: &Host, files: &[PathBuf]) -> Result<Self, Failure> {
        let mut validator = Self::new(host.clone(), files, &[])?;
        validator.check_chains()?;
        validator.check_symbols(|_| true)?;
        let absent = validator.metrics.iter().filter_map(|metric| validator.absence(metric));
        validator.findings.extend(absent.collect::<Vec<_>>());
        Ok(validator)
    }

    /// Finds syntax errors, duplicates and cycles. A typed metric replaces its namesakes in files.
    pub(super) fn new(
        host: Host,
        files: &[PathBuf],
        typed: &[UserMetric],
    ) -> Result<Self, Failure> {
        let (mut metrics, mut findings) = (typed.to_vec(), Vec::new());
        let replaced: HashSet<_> = typed.iter().map(UserMetric::key).collect();
        for path in files {
            let file = MetricFile::open(path)?;
            if file.metrics().is_empty() && file.problems().is_empty() {
                return Err(Failure::cannot(format_args!("{}: no metrics in it", path.display())));
            }
            findings.extend(file.problems().iter().map(|it| Finding::of_problem(path, it)));
            metrics
                .extend(UserMetric::all_in(path, &file).filter(|it| !replaced.contains(&it.key())));
        }
        let names = findings.iter().filter_map(|it| it.place.metric.as_deref());
        let unparsed = names.map(str::to_ascii_lowercase).collect();
        let entries = metrics.len() + findings.len();
        let mut validator =
            Self { host, metrics, faulty: HashSet::new(), unparsed, findings, entries };
        validator.remove_duplicates();
        validator.define_metrics();
        validator.check_cycles()?;
        Ok(validator)
    }

    /// The faults, in the order of their places.
    pub fn findings(&self) -> impl ExactSizeIterator<Item = &Finding> {
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|finding| &finding.place);
        findings.into_iter()
    }

    /// How many metrics were written, sound or not.
    pub fn entries(&self) -> usize {
        self.entries
    }

    /// Takes away the faulty metrics and those that use them. Returns the names that are lost.
    pub(super) fn leave_out_faulty(&mut self) -> HashSet<String> {
        let (mut definitions, mut users) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (index, metric) in self.sound() {
            *definitions.entry(metric.key()).or_insert(0) += 1;
            for (name, ..) in metric.names() {
                users.entry(name.to_ascii_lowercase()).or_default().push(index);
            }
        }
        let faulty = self.faulty.iter().map(|&index| self.metrics[index].key());
        let mut pending: Vec<_> = faulty.chain(self.unparsed.iter().cloned()).collect();
        pending.sort_unstable();
        let mut lost = HashSet::new();
        while let Some(name) = pending.pop() {
            if definitions.get(&name).is_some_and(|&sound| sound > 0) {
                continue;
            }
            for index in users.remove(&name).unwrap_or_default() {
                if !self.faulty.contains(&index) {
                    let user = &self.metrics[index];
                    definitions.entry(user.key()).and_modify(|sound| *sound -= 1);
                    pending.push(user.key());
                    let cause = Message::new("it uses a metric that is left out");
                    self.findings.push(user.finding_at(&name, cause));
                    self.faulty.insert(index);
                }
            }
            lost.insert(name);
        }
        self.define_metrics();
        lost
    }

    /// Why the machine lacks a metric of this name, if it is only for want of its PMU.
    pub(super) fn absence_of(&self, name: &str) -> Option<Finding> {
        let metric = self.metrics.iter().find(|it| it.parsed.name().eq_ignore_ascii_case(name))?;
        self.absence(metric).filter(|_| self.host.catalog().metrics_named(name).next().is_none())
    }

    fn absence(&self, metric: &UserMetric) -> Option<Finding> {
        let pmu = metric.parsed.pmu().filter(|_| instances(&self.host, metric).next().is_none())?;
        let cause = format!("the machine has no PMU {}", shortened(pmu));
        Some(metric.finding("Unit", Message::new(cause)))
    }

    fn sound(&self) -> impl Iterator<Item = (usize, &UserMetric)> {
        self.metrics.iter().enumerate().filter(|(index, _)| !self.faulty.contains(index))
    }

    fn define_metrics(&mut self) {
        self.host.set_metrics(self.sound().map(|(_, it)| it.definition.clone()).collect());
    }

    fn faults(&self) -> Vec<Fault> {
        faults(&self.metrics.iter().map(|metric| metric.parsed.clone()).collect::<Vec<_>>())
    }

    fn remove_duplicates(&mut self) {
        let mut duplicates = HashSet::new();
        for fault in self.faults() {
            let Fault::Duplicate { first, second } = fault else { continue };
            let (original, copy) = (&self.metrics[first], &self.metrics[second]);
            let mut message = Message::new("duplicate name: an earlier metric has it")
                .pointing_at(copy.parsed.name(), 0..copy.parsed.name().len());
            if !original.place.is_typed() {
                message = message.hint(format_args!("the first is at {}", original.place));
            }
            self.findings.push(copy.finding(NAME, message));
            duplicates.insert(second);
        }
        let mut indices = 0..;
        self.metrics.retain(|_| indices.next().is_some_and(|index| !duplicates.contains(&index)));
    }

    fn check_cycles(&mut self) -> Result<(), Failure> {
        let mut interpreter = self.host.interpreter()?;
        for fault in self.faults() {
            let Fault::Cycle(members) = fault else { continue };
            let name = |&index: &usize| self.metrics[index].parsed.name();
            let names: Vec<_> = members.iter().chain(&members[..1]).map(name).collect();
            let first = &self.metrics[members[0]];
            // A metric may be named after the event, or the vendor's metric, that it reads.
            let own_name = Symbol::Name(Name::new(names[0]));
            if members.len() == 1
                && instances(&self.host, first).all(|it| interpreter.meaning(own_name, it).is_ok())
            {
                continue;
            }
            let cause = format!("a cycle of metrics: {}", shortened(&names.join(" -> ")));
            self.findings.push(first.finding_at(names[1], Message::new(cause)));
            self.faulty.extend(members);
        }
        Ok(())
    }

    /// Looks up every literal, and all other symbols of the metrics that `is_thorough` selects.
    ///
    /// Left unchecked, an unknown event only makes its metric's row missing.
    pub(super) fn check_symbols(
        &mut self,
        is_thorough: impl Fn(&UserMetric) -> bool,
    ) -> Result<(), Failure> {
        let mut interpreter = self.host.interpreter()?;
        let mut found = Vec::new();
        for metric in &self.metrics {
            found.push(if is_thorough(metric) {
                self.unknown_symbols(metric, &mut interpreter)
            } else {
                self.unknown_literals(metric, &mut interpreter)
            });
        }
        for (index, findings) in found.into_iter().enumerate().filter(|it| !it.1.is_empty()) {
            self.faulty.insert(index);
            self.findings.extend(findings);
        }
        Ok(())
    }

    /// Finds chains that are too long, and the cycles that pass through several PMUs.
    fn check_chains(&mut self) -> Result<(), Failure> {
        let mut interpreter = self.host.interpreter()?;
        // Every user of a known cycle would be found to have it.
        let has_cycle = !self.faulty.is_empty();
        let findings = self.metrics.iter().filter_map(|metric| {
            let mut outcomes =
                instances(&self.host, metric).map(|it| interpreter.calculate(it, |_| Some(1.0)));
            let error = outcomes.find_map(Result::err)?;
            let message = Message::new(error).pointing_at(&metric.formula, error.span()?);
            let is_new = !(has_cycle && error.kind() == ErrorKind::MetricCycle);
            is_new.then(|| metric.finding(FORMULA, message))
        });
        self.findings.extend(findings.collect::<Vec<_>>());
        Ok(())
    }

    fn unknown_literals<'v>(
        &'v self,
        metric: &'v UserMetric,
        interpreter: &mut Interpreter<'v>,
    ) -> Vec<Finding> {
        let Some(instance) = instances(&self.host, metric).next() else { return Vec::new() };
        let mut findings = Vec::new();
        for (field, text) in metric.formulas() {
            for (symbol, span) in symbols_in(text) {
                if let Symbol::Literal(_) = symbol
                    && let Err(error) = interpreter.meaning(symbol, instance)
                {
                    let message = in_formula(error, symbol, text, span, &self.host);
                    findings.push(metric.finding(field, message));
                }
            }
        }
        findings
    }

    fn unknown_symbols<'v>(
        &'v self,
        metric: &'v UserMetric,
        interpreter: &mut Interpreter<'v>,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (field, text) in metric.formulas() {
            let mut reported = HashSet::new();
            for instance in instances(&self.host, metric) {
                for mention in mentions(interpreter, text, instance, is_guard) {
                    if let Err(error) = mention.meaning
                        && !self.is_excused(&mention, metric)
                        && reported.insert(mention.symbol)
                    {
                        let message =
                            in_formula(error, mention.symbol, text, mention.span, &self.host);
                        findings.push(metric.finding(field, message));
                    }
                }
            }
        }
        findings
    }

    fn is_excused(&self, mention: &Mention<'_>, metric: &UserMetric) -> bool {
        let name = mention.symbol.to_string().to_ascii_lowercase();
        // A metric's own name is sound in its threshold, and a cycle in its formula.
        let is_own = name == metric.key() || self.unparsed.contains(&name);
        let lacks_only_pmu = mention.meaning.is_err_and(|it| it.kind() == ErrorKind::AbsentPmu);
        mention.is_ruled_out || is_own || lacks_only_pmu && self.host.origin == Origin::Assumed
    }
}

fn instances<'v>(host: &'v Host, metric: &'v UserMetric) -> impl Iterator<Item = MetricInfo<'v>> {
    host.catalog().instances(&metric.definition)
}

/// Whether a symbol tests for an event or a CPU. A misspelling behind `#smt_on` is wrong on every machine.
fn is_guard(symbol: Symbol<'_>) -> bool {
    matches!(symbol, Symbol::Call(Function::HasEvent | Function::StrcmpCpuidStr, _))
}
