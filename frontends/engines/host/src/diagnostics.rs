//! Turning an error in what the user typed into a message that helps.

use std::ops::Range;

use pmuscope_core::internal::each_tracepoint;
use pmuscope_core::{Error, ErrorKind, EventInfo, MetricInfo, Pmu};
use pmuscope_expr::{Expr, Name, Symbol};

use crate::failure::{CANNOT_BE_DONE, Failure, WRONG_USAGE};
use crate::host::{Host, Origin};
use crate::message::{Message, shortened};

impl Host {
    /// The PMUs that `--pmu` narrows a command to. `default_core` is perf's word for any core type.
    pub fn chosen_pmus(&self, name: Option<&str>) -> Result<Option<Vec<Pmu<'_>>>, Failure> {
        name.filter(|&name| name != "default_core").map(|name| self.select_pmus(name)).transpose()
    }

    /// The PMUs that `--pmu` names. As in perf, `core` and `atom` stand for a hybrid CPU's.
    pub(crate) fn select_pmus(&self, name: &str) -> Result<Vec<Pmu<'_>>, Failure> {
        let spellings = [name.to_owned(), name.to_lowercase(), format!("cpu_{name}")];
        let is_selected = |pmu: &Pmu<'_>| spellings.iter().any(|it| pmu.is_selected_by(it));
        let pmus: Vec<_> = self.machine().pmus().filter(is_selected).collect();
        if pmus.is_empty() && name != "tool" {
            let message = Message::new(format_args!("unknown PMU: {}", shortened(name)));
            return Err(suggest_pmu(message, name, self).failure(WRONG_USAGE));
        }
        Ok(pmus)
    }
}

/// Explains an error whose span is in `text`.
pub fn explain(error: Error, text: &str, host: &Host) -> Failure {
    let is_machines_fault = matches!(
        error.kind(),
        ErrorKind::Tracefs(_) | ErrorKind::AbsentPmu | ErrorKind::BadDefinition
    );
    let status =
        if is_machines_fault || error.span().is_none() { CANNOT_BE_DONE } else { WRONG_USAGE };
    describe(error, text, host).failure(status)
}

/// The failure for a formula that does not parse.
pub fn syntax_error(error: pmuscope_expr::Error, text: &str) -> Failure {
    Message::new(error).pointing_at(text, error.span().range()).failure(WRONG_USAGE)
}

/// Explains why a symbol, which is at `span` in `formula`, has no meaning.
pub(crate) fn in_formula(
    error: Error,
    symbol: Symbol<'_>,
    formula: &str,
    span: Range<usize>,
    host: &Host,
) -> Message {
    match (error.kind(), symbol) {
        (ErrorKind::Formula(cause), _) => Message::new(cause),
        (ErrorKind::UnknownEvent, Symbol::Name(name) | Symbol::Call(_, name)) => {
            suggest_name(name, hyphenated(formula, &span), host)
        }
        (_, Symbol::Name(name) | Symbol::Call(_, name)) => {
            describe(error, &name.to_string().replace('@', "/"), host)
        }
        _ => Message::new(error),
    }
    .pointing_at(formula, span)
}

fn describe(error: Error, text: &str, host: &Host) -> Message {
    let Some(span) = error.span() else { return Message::new(error) };
    let typed = text.get(span.clone()).unwrap_or(text);
    let named = || {
        let message = Message::new(format_args!("{error}: {}", shortened(typed)));
        if typed == text { message } else { message.pointing_at(text, span.clone()) }
    };
    let unnamed = || Message::new(error).pointing_at(text, span.clone());
    match error.kind() {
        ErrorKind::UnknownEvent => suggest_event(named(), typed, host),
        ErrorKind::UnknownMetric if is_calculation(text) => {
            named().hint(format_args!("a formula needs a name: -M 'mine = {}'", shortened(text)))
        }
        ErrorKind::UnknownMetric => suggest_metric(named(), typed, host),
        ErrorKind::UnknownPmu => suggest_pmu(named(), typed, host),
        ErrorKind::UnknownTerm => suggest_term(named(), typed, &text[..span.start], host),
        ErrorKind::UnknownTracepoint => suggest_tracepoint(named(), typed, host),
        ErrorKind::Tracefs(_) => explain_tracefs(error, typed, host).pointing_at(text, span),
        ErrorKind::AbsentPmu => absent_pmu_hint(unnamed(), host),
        ErrorKind::NoSuchCpu(_) => {
            unnamed().hint(format_args!("the online CPUs are {}", host.machine().online_cpus()))
        }
        _ => unnamed(),
    }
}

/// Whether `text` is a formula with an operator. A hyphen alone is more likely part of a name.
fn is_calculation(text: &str) -> bool {
    text.replace('-', "_").parse::<Expr>().is_ok_and(|formula| formula.ops().len() > 1)
}

/// The text at `span`, and all that hyphens join to it.
fn hyphenated<'f>(formula: &'f str, span: &Range<usize>) -> &'f str {
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
    let start = formula[..span.start].trim_end_matches(is_in_name).len();
    let end = formula.len() - formula[span.end..].trim_start_matches(is_in_name).len();
    &formula[start..end]
}

fn suggest_name(name: Name<'_>, hyphenated: &str, host: &Host) -> Message {
    let (typed, catalog) = (name.spelling(), host.catalog());
    let message = Message::new(format_args!("unknown event or metric: {}", shortened(typed)));
    let spelt = |name: &str| name.replace('-', r"\-");
    let names = || catalog.event_names().chain(catalog.metrics().map(MetricInfo::name));
    if hyphenated != typed && names().any(|name| name.eq_ignore_ascii_case(hyphenated)) {
        return message.hint(format_args!("a bare `-` subtracts: write {}", spelt(hyphenated)));
    }
    let names: Vec<_> = names().map(spelt).collect();
    let otherwise = "`pmuscope list` shows this machine's events and metrics";
    message.suggesting(typed, names.iter().map(String::as_str), otherwise)
}

fn suggest_event(message: Message, typed: &str, host: &Host) -> Message {
    if host.catalog().metric_names().any(|name| name.eq_ignore_ascii_case(typed)) {
        return message.hint(format_args!("that is a metric or a group of them: use -M {typed}"));
    }
    message.suggesting(
        typed,
        host.catalog().event_names(),
        "`pmuscope list` shows this machine's events",
    )
}

/// Adds hints to a message about `typed`, which names no metric.
pub(crate) fn suggest_metric(message: Message, typed: &str, host: &Host) -> Message {
    if host.catalog().event_names().any(|name| name.eq_ignore_ascii_case(typed)) {
        return message.hint(format_args!("that is an event: use -e {typed}"));
    }
    let otherwise = "`pmuscope list metric metricgroup` shows this machine's metrics";
    message.suggesting(typed, host.catalog().metric_names(), otherwise)
}

fn suggest_pmu(message: Message, typed: &str, host: &Host) -> Message {
    let mut names: Vec<_> = host.machine().pmus().map(Pmu::family).collect();
    names.dedup();
    let otherwise = format!("this machine's PMUs are {}", names.join(", "));
    absent_pmu_hint(message.suggesting(typed, names, &otherwise), host)
}

fn absent_pmu_hint(message: Message, host: &Host) -> Message {
    match (host.origin, host.machine().missing_core_pmu()) {
        (Origin::Assumed, _) => message.hint("--model has no uncore PMU; --machine can have them"),
        (_, Some(reason)) => message.hint(format_args!("hardware events are {reason}")),
        (_, None) => message,
    }
}

/// Adds hints about an unknown term. `before` is the text up to the term, which ends inside `pmu/`.
fn suggest_term(message: Message, typed: &str, before: &str, host: &Host) -> Message {
    let head = before.rsplit_once('/').map_or("", |(head, _)| head);
    let pmu_name = head.rsplit([',', '{']).next().unwrap_or(head).trim();
    let Some(pmu) = host.machine().pmus().find(|pmu| pmu.is_selected_by(pmu_name)) else {
        return message.suggesting(
            typed,
            host.catalog().event_names(),
            "`pmuscope list` shows the events",
        );
    };
    let fields: Vec<_> = pmu.formats().map(|(field, _)| field).collect();
    let events = host.catalog().events().filter(|event| pmu.is_selected_by(event.pmu()));
    let listing = format!("`pmuscope list --pmu {}` shows its events", pmu.family());
    let otherwise = match fields.as_slice() {
        [] => listing,
        _ => format!("its fields are {}; {listing}", fields.join(", ")),
    };
    message.suggesting(typed, events.map(EventInfo::name).chain(fields), &otherwise)
}

fn suggest_tracepoint(message: Message, typed: &str, host: &Host) -> Message {
    let mut names = Vec::new();
    // The lookup that failed could read tracefs. If this one cannot, there is only less to suggest.
    let _ = each_tracepoint(host.kernel(), |system, name| names.push(format!("{system}:{name}")));
    let otherwise = "`pmuscope list tracepoint` shows this kernel's tracepoints";
    message.suggesting(typed, names.iter().map(String::as_str), otherwise)
}

fn explain_tracefs(error: Error, typed: &str, host: &Host) -> Message {
    let (before_colon, _) = typed.split_once(':').unwrap_or((typed, ""));
    if host.catalog().event_names().any(|name| name.eq_ignore_ascii_case(before_colon)) {
        return Message::new(format_args!("unknown modifier after the event {before_colon}"));
    }
    match host.origin {
        Origin::Live => Message::new(error),
        _ => Message::new("tracepoints are only known on the machine that has them"),
    }
}
