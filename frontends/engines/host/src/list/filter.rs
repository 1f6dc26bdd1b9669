//! Which entries `list` shows.

use std::iter;

use glob::{MatchOptions, Pattern};
use pmuscope_core::{EventInfo, MetricInfo, Pmu};
use pmuscope_tablegen::{Description, Glossary};

use super::keywords::{Keywords, Relevance};
use crate::failure::{Failure, WRONG_USAGE};
use crate::host::Host;
use crate::message::Message;

/// Which entries are wanted.
#[derive(Clone, Copy, Debug)]
pub struct ListRequest<'a> {
    /// Parts of names, wildcards, phrases to find by meaning, and perf's words for kinds of entry.
    pub patterns: &'a [String],
    /// Whether the patterns together are one phrase, to find by meaning.
    pub by_meaning: bool,
    /// The only PMU.
    pub pmu: Option<&'a str>,
    /// The only metric group.
    pub group: Option<&'a str>,
    /// Whether the events that their vendor advises against are wanted.
    pub deprecated: bool,
}

/// The kinds of entry that perf has a word for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Hardware,
    Software,
    Tracepoint,
    /// Any other event.
    Pmu,
    Metric,
    MetricGroup,
}

impl Kind {
    fn named(word: &str) -> Option<Self> {
        Some(match word.to_ascii_lowercase().as_str() {
            "hw" | "hardware" => Self::Hardware,
            "sw" | "software" => Self::Software,
            "tracepoint" | "tracepoints" => Self::Tracepoint,
            "pmu" => Self::Pmu,
            "metric" | "metrics" => Self::Metric,
            "metricgroup" | "metricgroups" => Self::MetricGroup,
            _ => return None,
        })
    }

    fn of(event: EventInfo<'_>) -> Self {
        match event.pmu() {
            "software" | "tool" => Self::Software,
            _ if event.is_generic() => Self::Hardware,
            _ => Self::Pmu,
        }
    }
}

/// A parsed request. An entry has to be of one of the kinds and to match one of the patterns, if there are any.
pub(super) struct Filter<'a> {
    kinds: Vec<Kind>,
    patterns: Vec<Pattern>,
    phrases: Vec<Keywords>,
    pmus: Option<Vec<Pmu<'a>>>,
    request: ListRequest<'a>,
}

impl<'a> Filter<'a> {
    pub(super) fn new(request: ListRequest<'a>, host: &'a Host) -> Result<Self, Failure> {
        let words = || request.patterns.iter().map(String::as_str);
        let wanted: Vec<_> = words().filter(|word| Kind::named(word).is_none()).collect();
        let (phrases, patterns) = if request.by_meaning && !wanted.is_empty() {
            (vec![Keywords::new(&wanted.join(" "))], Vec::new())
        } else {
            // No name has a space.
            let (phrases, patterns): (Vec<_>, _) =
                wanted.into_iter().partition(|it| it.contains(' '));
            (phrases.into_iter().map(Keywords::new).collect(), patterns)
        };
        Ok(Self {
            kinds: words().filter_map(Kind::named).collect(),
            patterns: patterns.into_iter().map(pattern).collect::<Result<_, _>>()?,
            phrases,
            pmus: request.pmu.map(|name| host.select_pmus(name)).transpose()?,
            request,
        })
    }

    /// Whether it takes only some names.
    pub(super) fn is_selective(&self) -> bool {
        !self.patterns.is_empty() || !self.phrases.is_empty()
    }

    /// Whether its patterns are plain words, which may as well be words of a description.
    pub(super) fn has_plain_words(&self) -> bool {
        let is_plain = |word: &String| word.chars().all(|it| it.is_ascii_alphanumeric());
        !self.patterns.is_empty() && self.request.patterns.iter().all(is_plain)
    }

    /// Whether tracepoints were asked for by more than the lack of a filter.
    pub(super) fn names_tracepoints(&self) -> bool {
        self.kinds.contains(&Kind::Tracepoint)
            || self.patterns.iter().any(|pattern| pattern.as_str().contains(':'))
            || self.request.pmu.is_some() && self.takes_pmu("tracepoint")
    }

    pub(super) fn takes_kind(&self, kind: Kind) -> bool {
        let is_possible = match kind {
            Kind::Metric => true,
            Kind::MetricGroup => self.request.group.is_none() || self.kinds.contains(&kind),
            Kind::Tracepoint => self.request.group.is_none() && self.takes_pmu("tracepoint"),
            _ => self.request.group.is_none(),
        };
        is_possible && (self.kinds.is_empty() || self.kinds.contains(&kind))
    }

    pub(super) fn takes_name(&self, name: &str) -> bool {
        let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        !self.is_selective()
            || self.patterns.iter().any(|pattern| pattern.matches_with(name, any_case))
    }

    /// How well an event fits, if it is wanted.
    pub(super) fn rank_event(
        &self,
        event: EventInfo<'_>,
        glossary: &Glossary,
    ) -> Option<Relevance> {
        let with_pmu = || format!("{}/{}/", event.pmu(), event.name());
        let is_named =
            iter::once(event.name()).chain(event.aliases()).any(|it| self.takes_name(it))
                || event.needs_pmu() && self.takes_name(&with_pmu());
        let is_typed =
            || self.request.patterns.iter().any(|it| it.eq_ignore_ascii_case(event.name()));
        let is_topic = || event.topic().is_some_and(|topic| self.names_topic(topic));
        let is_admitted = self.takes_kind(Kind::of(event))
            && self.takes_pmu(event.pmu())
            && (self.request.deprecated || !event.is_deprecated() || is_typed());
        is_admitted
            .then(|| self.rank(event.name(), is_named || is_topic(), || glossary.of_event(event)))?
    }

    /// Whether a metric is within `--pmu` and `--group`, whatever its name.
    pub(super) fn admits_metric(&self, metric: MetricInfo<'_>) -> bool {
        let has_pmu = match (metric.pmu(), &self.pmus) {
            (_, None) => true,
            (Some(pmu), _) => self.takes_pmu(pmu),
            (None, Some(pmus)) => pmus.iter().any(|pmu| pmu.is_core()),
        };
        let is_in = |wanted: &str| metric.groups().any(|group| group.eq_ignore_ascii_case(wanted));
        has_pmu && self.request.group.is_none_or(is_in)
    }

    /// How well a metric fits, if it is wanted.
    pub(super) fn rank_metric(
        &self,
        metric: MetricInfo<'_>,
        glossary: &Glossary,
    ) -> Option<Relevance> {
        let is_admitted = self.takes_kind(Kind::Metric) && self.admits_metric(metric);
        let is_named =
            self.takes_name(metric.name()) || metric.groups().any(|it| self.names_topic(it));
        is_admitted.then(|| self.rank(metric.name(), is_named, || glossary.of_metric(metric)))?
    }

    /// How well an entry fits. It is described only if its meaning decides.
    fn rank<'d>(
        &self,
        name: &str,
        is_named: bool,
        describe: impl FnOnce() -> Description<'d>,
    ) -> Option<Relevance> {
        if is_named || self.phrases.is_empty() {
            return is_named.then_some(Relevance::Name);
        }
        let description = describe();
        self.phrases.iter().filter_map(|phrase| phrase.relevance(name, &description)).min()
    }

    /// Whether a pattern is the whole name of a heading. A part of it would select too much.
    fn names_topic(&self, topic: &str) -> bool {
        let topic = topic.strip_prefix("legacy ").unwrap_or(topic);
        self.request
            .patterns
            .iter()
            .any(|word| word.eq_ignore_ascii_case(topic) && Kind::named(word).is_none())
    }

    fn takes_pmu(&self, name: &str) -> bool {
        let is_named = |pmu: &Pmu<'_>| pmu.name() == name || pmu.family() == name;
        self.request.pmu == Some(name)
            || self.pmus.as_ref().is_none_or(|pmus| pmus.iter().any(is_named))
    }
}

/// The pattern of a word. One with no wildcard matches anywhere in a name.
fn pattern(word: &str) -> Result<Pattern, Failure> {
    let has_wildcard = word.contains(['*', '?', '[']);
    let text = if has_wildcard || word.is_empty() { word.to_owned() } else { format!("*{word}*") };
    Pattern::new(&text).map_err(|error| {
        let start = word.char_indices().nth(error.pos).map_or(word.len(), |(start, _)| start);
        Message::new(format_args!("bad pattern: {}", error.msg))
            .pointing_at(word, start..start)
            .failure(WRONG_USAGE)
    })
}
