//! The choice of samples, and of how they are grouped.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashSet;

use crate::model::{FunctionId, Name};
use crate::{Cell, Function, Key, Sample};

/// Which samples a [`View`](crate::View) takes, and how it groups them.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub(super) keys: Vec<Key>,
    pub(super) children: Option<bool>,
    pub(super) filters: Vec<Filter>,
    pub(super) through: Vec<FunctionId>,
    pub(super) during: Option<Range<u64>>,
    pub(super) max_stack: Option<usize>,
    pub(super) percent_limit: f64,
    pub(super) is_relative: bool,
    pub(super) has_metrics: bool,
    pub(super) order: Option<MetricOrder>,
}

/// The order of entries by a metric. Those whose value is suspect or missing come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MetricOrder {
    /// The metric's position in [`Profile::metrics`](crate::Profile::metrics).
    pub metric: usize,
    /// Whether the lowest value comes first.
    pub is_ascending: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Filter {
    pub(super) key: Key,
    values: Arc<HashSet<String>>,
}

impl Query {
    /// All samples, by command, library and symbol, with children if there are call stacks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether it names its sort keys.
    pub fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    /// Makes one entry for each combination of these keys. With none, the usual ones.
    #[must_use]
    pub fn sort(mut self, keys: impl IntoIterator<Item = Key>) -> Self {
        self.keys.clear();
        for key in keys {
            if !self.keys.contains(&key) {
                self.keys.push(key);
            }
        }
        self
    }

    /// Whether entries also count the samples of what they call, and are ordered by that.
    #[must_use]
    pub fn children(self, children: bool) -> Self {
        Self { children: Some(children), ..self }
    }

    /// Keeps what has one of these values. A library also goes by its path and its file's name, and
    /// a function by its name without the parameters. Where no function has a name, it is taken for a
    /// short one, such as `lex` for `parser::lex<u8>`. As in perf, percentages stay shares of the whole
    /// event, but for a filter of CPUs.
    #[must_use]
    pub fn only(mut self, key: Key, values: impl IntoIterator<Item: Into<String>>) -> Self {
        let values = Arc::new(values.into_iter().map(Into::into).collect());
        self.filters.push(Filter { key, values });
        self
    }

    /// Keeps the samples that have this function, of the same profile, on their stack.
    #[must_use]
    pub fn through(mut self, function: Function<'_>) -> Self {
        self.through.push(function.id);
        self
    }

    /// Keeps the samples of this part of the [span](crate::Profile::span), and as much of a wait as
    /// lies in it. Percentages are then of those. The event must be [timed](crate::Event::is_timed).
    #[must_use]
    pub fn during(self, range: Range<u64>) -> Self {
        Self { during: Some(range), ..self }
    }

    /// The range that it keeps, if it was given one.
    pub fn range(&self) -> Option<Range<u64>> {
        self.during.clone()
    }

    /// Keeps only so many of each stack's innermost frames, and at least one.
    #[must_use]
    pub fn max_stack(self, frames: usize) -> Self {
        Self { max_stack: Some(frames.max(1)), ..self }
    }

    /// Whether the entries get their [metrics](crate::Entry::metrics). By default they do not.
    #[must_use]
    pub fn with_metrics(self, has_metrics: bool) -> Self {
        Self { has_metrics, ..self }
    }

    /// Orders the entries by a metric, which gives them their metrics, or with `None` by their weight.
    #[must_use]
    pub fn order_by(self, order: Option<MetricOrder>) -> Self {
        Self { order, has_metrics: self.has_metrics || order.is_some(), ..self }
    }

    /// The metric that it orders by, if any.
    pub fn order(&self) -> Option<MetricOrder> {
        self.order
    }

    /// Leaves out the entries below this percentage.
    #[must_use]
    pub fn percent_limit(self, percent_limit: f64) -> Self {
        Self { percent_limit, ..self }
    }

    /// Whether percentages are of the own samples of the entries that the filters leave, and not of the whole event.
    #[must_use]
    pub fn relative(self, is_relative: bool) -> Self {
        Self { is_relative, ..self }
    }

    /// Whether a sample of a stream passes the filters. Those of code go by the frame that it counts
    /// for, and a function by any of its spellings.
    pub fn keeps(&self, sample: &Sample<'_>) -> bool {
        let function = || sample.stack.self_frame().map(|frame| frame.function);
        self.filters.iter().all(|filter| {
            let has_text =
                |text: Option<&str>| text.is_some_and(|it| filter.accepts(Cell::Text(it)));
            let has_number = |number: i64| filter.accepts(Cell::Number(number));
            match filter.key {
                Key::Comm => has_text(sample.task.comm),
                Key::Pid => has_number(sample.task.pid.into()),
                Key::Tid => has_number(sample.task.tid.into()),
                Key::Cpu => sample.cpu.is_some_and(|cpu| has_number(cpu.into())),
                Key::Dso => {
                    function().is_some_and(|it| has_text(it.library()) || has_text(it.path()))
                }
                Key::Symbol => function().is_some_and(|function| {
                    Name::new(function.name())
                        .short_spellings()
                        .any(|it| filter.values.contains(it))
                }),
                _ => false,
            }
        })
    }
}

impl Filter {
    pub(super) fn accepts(&self, cell: Cell<'_>) -> bool {
        let text = match cell {
            Cell::Text(text) => text,
            other => &other.to_string(),
        };
        let has = |name: &str| self.values.contains(name);
        let is_path = matches!(self.key, Key::Dso | Key::Srcline);
        has(text) || is_path && text.match_indices('/').any(|(at, _)| has(&text[at + 1..]))
    }

    /// The same filter, with the whole name of each function that it means among `names`.
    pub(super) fn resolved<'n>(&self, names: impl Iterator<Item = &'n str>) -> Self {
        if self.key != Key::Symbol {
            return self.clone();
        }
        // A long name has many spellings, and hashing them all would take the square of its length.
        let longest = self.values.iter().map(String::len).max().unwrap_or_default();
        let is_wanted =
            |spelling: &&str| spelling.len() <= longest && self.values.contains(*spelling);
        let (mut full, mut short) = (Vec::new(), Vec::new());
        for text in names {
            let name = Name::new(text);
            full.extend(name.full_spellings().filter(is_wanted).map(|it| (it, text)));
            short.extend(name.short_spellings().filter(is_wanted).map(|it| (it, text)));
        }
        let taken: HashSet<_> = full.iter().map(|&(spelling, _)| spelling).collect();
        short.retain(|(spelling, _)| !taken.contains(spelling));
        let values = full.into_iter().chain(short).map(|(_, text)| text.to_owned()).collect();
        Self { key: self.key, values: Arc::new(values) }
    }
}

/// Which way a call tree runs. The names are perf's, and say what comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// From callers down to what they call.
    Caller,
    /// From a function up to its callers.
    Callee,
}
