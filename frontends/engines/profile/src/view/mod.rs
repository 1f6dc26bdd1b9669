//! Entries and call trees, worked out from a profile that they borrow.

mod branch;
mod entry;
mod forest;
mod function_weight;
mod grouping;
mod lives;
mod merge;
mod meter;
mod places;
mod printed;
mod query;
mod selection;
mod stacks;
mod stretches;
mod thinning;
mod timeline;
mod tree;
mod walk;

pub use branch::{Branch, Share};
pub use entry::Entry;
pub use function_weight::FunctionWeight;
use grouping::Grouping;
pub use lives::ThreadLife;
pub use merge::{Call, Site};
pub use meter::{Meter, MetricValue};
pub use query::{MetricOrder, Order, Query};
use selection::Selection;
pub use stacks::SampledStack;
pub use stretches::{Crowd, Stretch, Timeline};
pub use thinning::{Thinned, ThinnedStack};
pub use timeline::{Activity, Lane, TimedSample};
pub use walk::{Layout, Step, Trees, Value};

use crate::model::Printout;
use crate::{Amount, Column, Error, Event, Function, Key, Profile};

const USUAL_KEYS: [Key; 3] = [Key::Comm, Key::Dso, Key::Symbol];

/// One event's entries.
#[derive(Debug)]
pub struct View<'p> {
    profile: &'p Profile,
    number: usize,
    query: Query,
    columns: Vec<Column>,
    entries: Vec<Entry<'p>>,
    warnings: Vec<String>,
    source: Source<'p>,
}

#[derive(Debug)]
enum Source<'p> {
    Samples(Box<Grouping<'p>>),
    Printout { printout: &'p Printout, max_depth: usize },
}

impl<'p> View<'p> {
    /// Groups the samples of the event with this position in [`Profile::events`].
    ///
    /// It fails if the input does not say what a filter asks about, or has none of the sort keys.
    pub fn new(profile: &'p Profile, number: usize, query: &Query) -> Result<Self, Error> {
        let event =
            profile.events.get(number).ok_or_else(|| Error::new("there is no such event"))?;
        if query.during.is_some() && !event.is_timed() && !event.is_empty() {
            return Err(Error::new("the event's samples have no times"));
        }
        let mut warnings = Vec::new();
        let keys = available_keys(event, query, &mut warnings)?;
        let (columns, mut entries, source) = if let Some(printout) = &event.printout {
            let (columns, entries) =
                printed::table(profile, printout, &keys, query, &mut warnings)?;
            let max_depth = query.max_stack.unwrap_or(usize::MAX);
            (columns, entries, Source::Printout { printout, max_depth })
        } else {
            let usual = USUAL_KEYS.into_iter().filter(|key| event.keys.contains(key));
            let keys = if keys.is_empty() { usual.collect() } else { keys };
            if keys.contains(&Key::Srcline) && !profile.code.has_lines() {
                warnings
                    .push("no code has source lines; build with -g, or install debug files".into());
            }
            let grouping = Box::new(Grouping::new(Selection::new(profile, event, query), &keys));
            let entries = grouping.entries(event, &keys);
            (keys.into_iter().map(Column::of).collect(), entries, Source::Samples(grouping))
        };
        let percent = |amount: Amount| {
            amount.percent.or_else(|| Amount::new(amount.period?, event.period?).percent)
        };
        entries.retain(|it| percent(it.weight()).is_none_or(|it| it >= query.percent_limit));
        let mut view =
            Self { profile, number, query: query.clone(), columns, entries, warnings, source };
        if query.has_metrics {
            view.measure_entries();
        }
        Ok(view)
    }

    /// The same event's samples, taken and grouped by another query.
    pub fn with(&self, query: &Query) -> Result<Self, Error> {
        Self::new(self.profile, self.number, query)
    }

    /// The profile that it is a view of.
    pub fn profile(&self) -> &'p Profile {
        self.profile
    }

    /// The position of its event in [`Profile::events`].
    pub fn number(&self) -> usize {
        self.number
    }

    /// The query that it was made with.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Whether the filters have left any of the event's samples out.
    pub fn is_filtered(&self) -> bool {
        self.query.during.is_some()
            || self.selection().is_some_and(|it| it.tallies.len() < self.event().tallies.len())
    }

    /// The event whose samples these are.
    pub fn event(&self) -> &'p Event {
        &self.profile.events[self.number]
    }

    /// The columns, for each of which an entry has a cell.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The position of a key's column, if it has one.
    pub fn column(&self, key: Key) -> Option<usize> {
        self.columns.iter().position(|column| column.key() == Some(key))
    }

    /// The entries, the heaviest first unless they are [ordered by a metric](Query::order_by).
    pub fn entries(&self) -> &[Entry<'p>] {
        &self.entries
    }

    /// The period that percentages are of.
    pub fn total(&self) -> Option<f64> {
        self.selection().map(|selection| selection.total).or(self.event().period)
    }

    /// How many samples make up [`total`](Self::total), if the input says.
    pub fn samples(&self) -> Option<u64> {
        let all = self.event().samples?;
        Some(self.selection().map_or(all, |selection| selection.samples))
    }

    /// Whether the entries count their children.
    pub fn has_children(&self) -> bool {
        self.entries.first().is_some_and(|entry| entry.children.is_known())
    }

    /// What the query asked for and the input could not give.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Each sampled address of a function, with the periods of its own samples, of the calls that return
    /// to it, and of the interrupts, faults and system calls that do.
    pub fn addresses(&self, function: Function<'_>) -> Vec<(u64, [f64; 3])> {
        self.selection().map(|selection| selection.addresses(function.id)).unwrap_or_default()
    }

    fn selection(&self) -> Option<&Selection<'p>> {
        match &self.source {
            Source::Samples(grouping) => Some(&grouping.selection),
            Source::Printout { .. } => None,
        }
    }
}

/// Those of the query's sort keys that the event has.
fn available_keys(
    event: &Event,
    query: &Query,
    warnings: &mut Vec<String>,
) -> Result<Vec<Key>, Error> {
    if event.is_empty() {
        return Ok(Vec::new());
    }
    let names = |keys: &[Key]| keys.iter().map(Key::name).collect::<Vec<_>>().join(", ");
    let lack = |action: &str, keys: &[Key]| {
        format!("cannot {action} by {}: the input has only {}", names(keys), names(&event.keys))
    };
    if let Some(filter) = query.filters.iter().find(|filter| !event.keys.contains(&filter.key)) {
        return Err(Error::new(lack("filter", &[filter.key])));
    }
    let (present, absent): (Vec<_>, Vec<_>) =
        query.keys.iter().partition(|key| event.keys.contains(key));
    if present.is_empty() && !absent.is_empty() {
        return Err(Error::new(lack("sort", &absent)));
    }
    warnings.extend((!absent.is_empty()).then(|| lack("sort", &absent)));
    Ok(present)
}
