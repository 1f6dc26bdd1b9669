//! The counter browser: its state, and how that follows the time.

mod catalog_tree;
mod command;
mod history;
mod item;
mod keys;
mod live;
mod panels;
mod picker;
mod pins;
mod replay;
mod request;
#[cfg(test)]
mod tests;
mod tick;
mod topdown;
mod unavailable;

use std::fmt::Display;
use std::io;
use std::time::Duration;

use pmuscope_core::Catalog;
use pmuscope_host::{Glossary, Host, RecordingSink, Saver, Subject, Supervisor};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
pub use replay::Replay;

use crate::input::Input;
use crate::page::Page;
use crate::search::Search;
use crate::terminal::{self, App};
use crate::tree::{NodeId, Outline, Tree};
use crate::{Departure, Look};
use catalog_tree::CatalogTree;
use history::{Granularity, History};
use live::Live;
use panels::Panes;
use picker::Picker;
use pins::Pins;
use replay::Updates;
use request::{Kind, Quantity, Request};
use topdown::Trees;
use unavailable::Unavailable;

/// How many ticks of live counts are kept, which is more than a screen is wide.
const LIVE_TICKS: usize = 256;

/// The terminal browser that finds any event or metric, and watches it on every CPU.
pub struct Browser<'s> {
    source: Source<'s>,
    history: History,
    screen: Rect,
    look: Look,
    view: View,
    overlay: Option<Overlay>,
    /// Something to say until the next key.
    notice: Option<String>,

    catalog_tree: CatalogTree<'s>,
    outline: Outline,
    search: Search,
    hides_refused: bool,
    /// What Enter was last pressed on.
    chosen: Option<Quantity>,
    pins: Pins,
    trees: Trees<'s>,

    granularity: Granularity,
    /// The tick that is shown, unless that is always the latest.
    paused_at: Option<usize>,
    metric_arguments: Vec<String>,
}

/// Where the values come from.
enum Source<'s> {
    Live(Box<Live<'s>>),
    Replay(&'s mut Updates),
    /// No counts, as the machine of this name is not the running one.
    Tables(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum View {
    Explore,
    Pinned,
    Topdown,
}

enum Overlay {
    Page(Page),
    Picker(Picker),
}

impl<'s> Browser<'s> {
    /// A browser that counts on a live host, and reads the counters every `period`.
    ///
    /// If the subject is a command, `supervisor` has started it.
    pub fn live(
        host: &'s Host,
        supervisor: &'s mut dyn Supervisor,
        recording: Option<&'s mut dyn RecordingSink>,
        subject: Subject,
        period: Duration,
    ) -> Self {
        let mut live = Box::new(Live::new(host, supervisor, Saver::new(recording), period));
        live.watch(subject);
        Self::new(CatalogTree::of_machine(host.catalog(), Some(host.kernel())), Source::Live(live))
    }

    /// A browser that shows the tables of a saved or an assumed machine, and counts nothing.
    pub fn exploring(catalog: Catalog<'s>, title: impl Display) -> Self {
        Self::new(CatalogTree::of_machine(catalog, None), Source::Tables(title.to_string()))
    }

    /// A browser that shows a file's counts as they are read.
    pub fn replaying(replay: &'s mut Replay) -> Self {
        let Replay { catalog, glossary, updates, .. } = replay;
        let mut browser = Self::new(CatalogTree::empty(catalog.get()), Source::Replay(updates));
        browser.set_glossary(std::mem::take(glossary));
        Self { history: History::new(usize::MAX), ..browser }
    }

    fn new(mut catalog_tree: CatalogTree<'s>, source: Source<'s>) -> Self {
        let mut outline = Outline::default();
        if let Some(first) = catalog_tree.child(None, 0) {
            outline.open(&mut catalog_tree, first);
        }
        Self {
            source,
            history: History::new(LIVE_TICKS),
            screen: Rect::default(),
            look: Look::default(),
            view: View::Explore,
            overlay: None,
            notice: None,
            trees: Trees::new(catalog_tree.catalog),
            catalog_tree,
            outline,
            search: Search::default(),
            hides_refused: false,
            chosen: None,
            pins: Pins::default(),
            granularity: Granularity::default(),
            paused_at: None,
            metric_arguments: Vec::new(),
        }
    }

    /// Sets the descriptions for the events and metrics whose table has none.
    pub fn set_glossary(&mut self, glossary: Glossary) {
        self.catalog_tree.glossary = glossary;
    }

    /// Sets the arguments that `stat` would need to know the user's own metrics.
    pub fn set_metric_arguments(&mut self, arguments: Vec<String>) {
        self.metric_arguments = arguments;
    }

    /// Pins events and metrics by the names of their rows. If there are any, it starts on them.
    pub fn pin(&mut self, events: Vec<String>, metrics: Vec<String>) {
        for (kind, names) in [(Kind::Event, events), (Kind::Metric, metrics)] {
            for name in names {
                self.pins.add(kind.named(name));
                self.view = View::Pinned;
            }
        }
    }

    /// Takes over the terminal until the user quits or a signal comes, and then gives it back.
    ///
    /// Its threads go on reading keys and signals, so the process should end soon after.
    pub fn run(mut self, look: Look) -> io::Result<Departure> {
        self.look = look;
        terminal::run(&mut self, look)
    }

    fn live_source(&self) -> Option<&Live<'s>> {
        if let Source::Live(live) = &self.source { Some(live) } else { None }
    }

    /// The tick that is shown.
    fn now(&self) -> Option<usize> {
        self.paused_at.or(self.history.ticks().next_back())
    }

    /// The quantity whose CPUs are shown. What is only read from a file needs no Enter.
    fn charted(&self) -> Option<Quantity> {
        match (self.view, &self.source) {
            (View::Pinned, _) => self.pins.current().cloned(),
            (_, Source::Replay(_)) => {
                self.catalog_tree.quantity(self.outline.cursor(&self.catalog_tree)?)
            }
            _ => self.chosen.clone(),
        }
    }

    /// Another way to divide the chart's CPUs, if there is one.
    fn next_granularity(&self) -> Option<Granularity> {
        let trace = self.history.trace(&self.charted()?).filter(|_| self.view != View::Topdown)?;
        let shown = trace.nearest_granularity(self.granularity)?;
        trace.nearest_granularity(shown.next()).filter(|&next| next != shown)
    }

    fn refusal(&self, node: NodeId) -> Option<&Unavailable> {
        self.live_source()?.refusal(&self.catalog_tree.class(node)?)
    }

    /// What should be counted now. Top-down is counted alone, since it needs all the counters.
    fn request(&self) -> Request<'s> {
        if self.view == View::Topdown && self.trees.current().is_some() {
            return Request::Topdown(self.trees.opened());
        }
        let mut quantities: Vec<_> =
            self.pins.quantities.iter().chain(&self.chosen).cloned().collect();
        quantities.sort();
        quantities.dedup();
        Request::Quantities(quantities)
    }

    fn try_opening(&mut self, nodes: impl IntoIterator<Item = NodeId>) {
        let Source::Live(live) = &mut self.source else { return };
        for node in nodes {
            if let Some((class, quantity)) =
                self.catalog_tree.class(node).zip(self.catalog_tree.quantity(node))
            {
                live.try_opening(class, &quantity);
            }
        }
    }

    /// Makes the trees those of the quantities that have been read from a file.
    fn list_imported(&mut self) {
        self.catalog_tree.replace(&self.history.quantities());
        self.outline = Outline::default();
        for root in self.catalog_tree.items.children(None).to_vec() {
            self.outline.open(&mut self.catalog_tree, root);
        }
        if let Some(first) =
            (0..self.catalog_tree.items.len()).find(|&it| self.catalog_tree.quantity(it).is_some())
        {
            self.outline.reveal(&self.catalog_tree, first, u16::MAX);
        }
        self.search = Search::default();
        self.trees.narrow_to(&self.history);
    }
}

impl App for Browser<'_> {
    fn resize(&mut self, screen: Rect) {
        self.screen = screen;
    }

    fn handle(&mut self, input: Input) -> bool {
        self.press(input)
    }

    fn poll(&mut self) -> Option<Duration> {
        let Source::Live(live) = &mut self.source else { return None };
        live.poll()
    }

    fn advance(&mut self) -> Option<Duration> {
        let (request, known) = (self.request(), self.history.quantities().len());
        let wait = match &mut self.source {
            Source::Live(live) => {
                let is_kept = |it: &Quantity| {
                    it.kind == Kind::Share || self.pins.has(it) || self.chosen.as_ref() == Some(it)
                };
                let wait =
                    live.advance(request, self.paused_at.is_none().then_some(&mut self.history));
                self.history.retain(is_kept);
                wait
            }
            Source::Replay(replay) => {
                let wait = replay.advance(&mut self.history);
                if self.history.quantities().len() > known {
                    self.list_imported();
                }
                wait
            }
            Source::Tables(_) => None,
        };
        let list = Panes::of(self).list;
        self.pins.refresh(&self.history, list.height);
        if self.view == View::Explore {
            self.try_opening(self.outline.rows(&self.catalog_tree, list.height));
        }
        wait
    }

    fn draw(&self, screen: &mut Buffer) {
        panels::draw(self, screen);
    }
}
