//! One event's entries, as the user has narrowed and ordered them.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use pmuscope_profile::{Error, Function, Key, MetricOrder, Order, Query, View};
use pmuscope_report::profile::metrics::MetricColumn;

use super::calls::{Calls, Row, Shape};
use super::columns::{Column, Content, Counts, cell, columns};
use super::list::List;
use super::timeline::{Timeline, instant};
use crate::search::Search;
use crate::tree::ancestry;

const NO_ROW: &str = "That would leave no row.";
pub(super) const NO_METRICS: &str = "There are no metrics. Record with -M or --topdown.";

pub(super) struct Table<'p> {
    pub(super) list: List<'p>,
    pub(super) search: Search,
    pub(super) columns: Vec<Column>,
    pub(super) choices: Choices,
    /// `None` until it is first shown, and if the samples have no times.
    pub(super) timeline: Option<Timeline<'p>>,
}

/// All that a table is made from, beside its view.
#[derive(Clone, Debug)]
pub(super) struct Choices {
    pub(super) query: Query,
    /// What has been zoomed into.
    pub(super) zooms: Vec<Narrowing>,
    /// The column that is sorted by, and whether in reverse. `None` for the view's own order.
    pub(super) sorted_by: Option<(Content, bool)>,
    /// The direction of the trees. Unless given, it follows from whether there are children.
    pub(super) order: Option<Order>,
    /// The least percentage that a tree shows. `None` if no trees are wanted.
    pub(super) threshold: Option<f64>,
    pub(super) counts: Counts,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Zoom {
    Thread,
    Library,
    Function,
}

/// One step of zooming in. It goes by names, so that it holds for another event or a later profile.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Narrowing {
    /// The samples that have this cell, and what kind of thing that is in words.
    Cell(&'static str, Key, String),
    /// The stacks through the function of this name.
    Through(String),
    /// A range of the recording's clock, which starts at the time that follows.
    During(Range<u64>, u64),
}

impl Narrowing {
    /// Whether it is of the kind that the timeline makes, which goes for every event.
    pub(super) fn is_of_timeline(&self) -> bool {
        matches!(self, Self::During(..) | Self::Cell(_, Key::Tid, _))
    }
}

impl fmt::Display for Narrowing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cell(kind, _, name) => write!(f, "{kind} {name}"),
            Self::Through(name) => write!(f, "function {name}"),
            Self::During(range, origin) => {
                let [from, to] = [range.start, range.end]
                    .map(|it| instant(it - origin, range.end - range.start));
                write!(f, "from {from} to {to}")
            }
        }
    }
}

impl<'p> Table<'p> {
    pub(super) fn new(view: Rc<View<'p>>, choices: Choices) -> Self {
        let (entries, columns) = (view.entries(), columns(&view, choices.counts));
        let mut rows: Vec<_> = (0..entries.len()).collect();
        if let Some((content, is_reversed)) = choices.sorted_by {
            rows.sort_by(|&a, &b| {
                let order = content.compare(&entries[a], &entries[b]);
                let [a_lacks, b_lacks] = [a, b].map(|row| content.is_lacking(&entries[row]));
                a_lacks.cmp(&b_lacks).then(if is_reversed { order.reverse() } else { order })
            });
        }
        let order = choices.threshold.map(|_| choices.order_in(&view));
        let shape = Shape { order, threshold: choices.threshold.unwrap_or(0.0) };
        Self {
            list: List::new(Calls::of_entries(view, rows, shape)),
            search: Search::default(),
            columns,
            choices,
            timeline: None,
        }
    }

    pub(super) fn view(&self) -> &Rc<View<'p>> {
        &self.list.calls.view
    }

    /// The column that it is sorted by, and whether that is reversed.
    pub(super) fn sorting(&self) -> Option<(Content, bool)> {
        let by_metric = self
            .view()
            .query()
            .order()
            .map(|it| (Content::Metric(MetricColumn::Value(it.metric)), it.is_ascending));
        self.choices.sorted_by.or(by_metric).or(self.columns.first().map(|it| (it.content, false)))
    }

    /// Sorts by a column, or in reverse if it is sorted by that already.
    pub(super) fn sort_by(&mut self, content: Content) {
        let is_reversed = self.sorting() == Some((content, false));
        let choices = Choices { sorted_by: Some((content, is_reversed)), ..self.choices.clone() };
        *self = Self::new(Rc::clone(self.view()), choices);
    }

    pub(super) fn reverse_trees(&mut self, height: u16) {
        let is_from_callers = self.choices.order_in(self.view()) == Order::Caller;
        let order = Some(if is_from_callers { Order::Callee } else { Order::Caller });
        self.replace(
            Self::new(Rc::clone(self.view()), Choices { order, ..self.choices.clone() }),
            height,
        );
    }

    /// Orders the rows by the next metric, or after the last by their weight again.
    pub(super) fn choose_next_metric(&mut self, height: u16) -> Result<(), String> {
        let count = self.view().entries().first().map_or(0, |entry| entry.metrics().len());
        if count == 0 {
            return Err(NO_METRICS.into());
        }
        let metric = self.choices.query.order().map_or(0, |it| it.metric + 1);
        let order = (metric < count).then_some(MetricOrder { metric, is_ascending: false });
        let query = self.choices.query.clone().order_by(order);
        let table = self.requeried(Choices { query, sorted_by: None, ..self.choices.clone() })?;
        self.replace(table, height);
        Ok(())
    }

    pub(super) fn toggle_children(&mut self, height: u16) -> Result<(), String> {
        let had_children = self.view().has_children();
        let query = self.choices.query.clone().children(!had_children);
        let table = self.requeried(Choices { query, sorted_by: None, ..self.choices.clone() })?;
        if table.view().has_children() == had_children
            || !self.view().event().has_stacks() && !self.view().event().is_printed()
        {
            return Err("This input does not tell what its entries called.".into());
        }
        self.replace(table, height);
        Ok(())
    }

    /// The table of only what the cursor is on.
    pub(super) fn zoomed(&self, zoom: Zoom) -> Result<Self, String> {
        let (calls, view) = (&self.list.calls, self.view());
        let node = self.list.cursor().ok_or("There is no row.")?;
        let of_entry = |key| Some((key, cell(view, calls.entry_above(node)?, key)?.to_string()));
        let function = calls.function(node);
        let (kind, found) = match (zoom, calls.row(node)) {
            (Zoom::Thread, _) => {
                ("thread", [Key::Tid, Key::Comm, Key::Pid].into_iter().find_map(of_entry))
            }
            (Zoom::Library, Row::Entry(_)) if function.is_none() => ("library", of_entry(Key::Dso)),
            (Zoom::Library, _) => {
                ("library", function.and_then(|it| Some((Key::Dso, it.library()?.into()))))
            }
            (Zoom::Function, Row::Frame(frame)) => {
                ("function", Some((Key::Symbol, frame.name.into())))
            }
            (Zoom::Function, Row::Entry(_)) => ("function", of_entry(Key::Symbol)),
        };
        let (key, name) = found.ok_or_else(|| format!("This row does not tell its {kind}."))?;
        match function.filter(|_| key == Key::Symbol) {
            Some(function) => self.narrowed(Narrowing::Through(name), Some(function)),
            None => self.narrowed(Narrowing::Cell(kind, key, name), None),
        }
    }

    /// The table after one more step. Without its `function`, a step through one takes the first of that name.
    pub(super) fn narrowed(
        &self,
        step: Narrowing,
        function: Option<Function<'p>>,
    ) -> Result<Self, String> {
        let query = self.choices.query.clone();
        let query = match &step {
            Narrowing::Cell(_, key, name) => query.only(*key, [name]),
            Narrowing::During(range, _) => query.during(range.clone()),
            Narrowing::Through(name) => {
                let mut all = self.view().profile().frames().map(|frame| frame.function);
                let function = function.or_else(|| all.find(|it| it.name() == name));
                query.through(function.ok_or(NO_ROW)?)
            }
        };
        let zooms = [self.choices.zooms.as_slice(), &[step]].concat();
        self.requeried(Choices { query, zooms, ..self.choices.clone() })
    }

    fn requeried(&self, choices: Choices) -> Result<Self, String> {
        let view = self.view().with(&choices.query).map_err(|error: Error| error.to_string())?;
        if view.entries().is_empty() {
            return Err(NO_ROW.into());
        }
        Ok(Self::new(Rc::new(view), choices))
    }

    /// Keeps the cursor on its entry, open if it was, where the other table has that.
    fn replace(&mut self, mut other: Self, height: u16) {
        let calls = &self.list.calls;
        let top = self.list.cursor().and_then(|node| ancestry(calls, node).last());
        let entry = top.and_then(|top| calls.entry_above(top));
        let same = entry.and_then(|entry| {
            other.list.calls.entries().position(|it| it.cells() == entry.cells())
        });
        if let Some((top, same)) = top.zip(same) {
            other.list.outline.reveal(&other.list.calls, same, height);
            if self.list.outline.is_open(top) {
                other.list.outline.open(&mut other.list.calls, same);
            }
        }
        other.search = std::mem::take(&mut self.search);
        other.search.refresh(&other.list.calls);
        *self = other;
    }
}

impl Choices {
    pub(super) fn order_in(&self, view: &View<'_>) -> Order {
        self.order.unwrap_or(if view.has_children() { Order::Caller } else { Order::Callee })
    }
}
