//! The call-graph browser: its state.

mod calls;
mod columns;
mod flame;
mod keys;
mod list;
mod listing;
mod live;
mod panels;
mod table;
#[cfg(test)]
mod tests;
mod timeline;

use std::fmt::{self, Display};
use std::io;
use std::rc::Rc;
use std::time::Duration;

use pmuscope_profile::annotate::{Annotation, Annotator};
use pmuscope_profile::{Layout, Query, Share, Trees, View};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::input::Input;
use crate::page::Page;
use crate::terminal::{self, App};
use crate::{Departure, Look};
use columns::Counts;
use flame::Flame;
use list::Neighbours;
use listing::Listing;
pub use live::LiveProfile;
use panels::Panes;
use table::{Choices, Narrowing, Table};
use timeline::{Picker, Timeline};

/// Folds, zooms and annotates the call trees of a profile, which it borrows.
pub struct ProfileBrowser<'p> {
    title: String,
    warnings: Vec<String>,
    annotator: Annotator,
    /// The tab of each event: its table, and then each that was zoomed into.
    tabs: Vec<(Table<'p>, Vec<Table<'p>>)>,
    tab: usize,
    /// What covers the table, of which the last is shown. Escape takes it away.
    layers: Vec<Layer<'p>>,
    /// Where the user is in the timeline, while that has the keys.
    picker: Option<Picker>,
    /// Whether it shows a running sampler.
    is_live: bool,
    share: Share,
    screen: Rect,
    /// A message that is shown until the next key.
    notice: Option<String>,
}

enum Layer<'p> {
    Neighbours(Box<Neighbours<'p>>),
    Flame(Flame<'p>),
    Listing(Box<Listing>),
    Page(Page),
}

/// What a [`ProfileBrowser`] starts with.
#[derive(Clone, Debug, Default)]
pub struct ProfileOptions {
    /// The query that the views were made with, which zooming narrows.
    pub query: Query,
    /// The order and the share of the call trees, or `None` for a plain list. Unless they have a
    /// threshold, every branch is shown.
    pub trees: Option<Trees>,
    /// Whether there is a column of sample counts.
    pub shows_samples: bool,
    /// Whether there is a column of periods.
    pub shows_periods: bool,
    /// What the user should know about the input.
    pub warnings: Vec<String>,
    /// What `a` annotates with.
    pub annotator: Annotator,
}

impl<'p> ProfileBrowser<'p> {
    /// A browser with a tab for each view. `None` if there is no view. `title` names the input.
    pub fn new(views: Vec<View<'p>>, title: impl Display, options: ProfileOptions) -> Option<Self> {
        let ProfileOptions { query, trees, shows_samples, shows_periods, warnings, annotator } =
            options;
        let choices = Choices {
            query,
            zooms: Vec::new(),
            sorted_by: None,
            order: trees.and_then(|trees| trees.order),
            threshold: trees.map(|trees| trees.threshold.unwrap_or(0.0)),
            counts: Counts { samples: shows_samples, periods: shows_periods },
        };
        let is_fractal = trees.is_some_and(|trees| trees.layout == Layout::Fractal);
        Some(Self {
            title: title.to_string(),
            warnings,
            annotator,
            tab: (0..views.len()).min_by_key(|&at| views[at].entries().is_empty())?,
            tabs: views
                .into_iter()
                .map(|it| (Table::new(Rc::new(it), choices.clone()), Vec::new()))
                .collect(),
            layers: Vec::new(),
            picker: None,
            is_live: false,
            share: if is_fractal { Share::Parent } else { Share::Total },
            screen: Rect::default(),
            notice: None,
        })
    }

    /// Starts on an annotated function, from which Escape leads to the table.
    pub fn show(&mut self, annotation: Annotation) {
        let height = Panes::for_listing(self).body.height;
        self.layers.push(Layer::Listing(Box::new(Listing::new(annotation, height))));
    }

    /// Takes over the terminal, as [`Browser::run`](crate::Browser::run) does.
    pub fn run(mut self, look: Look) -> io::Result<Departure> {
        terminal::run(&mut self, look)
    }

    fn table(&self) -> &Table<'p> {
        let (whole, zoomed) = &self.tabs[self.tab];
        zoomed.last().unwrap_or(whole)
    }

    /// Zooms in by each step, as far as that leaves a row. Says whether it did to the end.
    fn zoom_by(&mut self, steps: impl IntoIterator<Item = Narrowing>) -> bool {
        steps.into_iter().all(|step| {
            let table =
                self.table().narrowed(step, None).map_err(|notice| self.notice = Some(notice));
            table.map(|table| self.tabs[self.tab].1.push(table)).is_ok()
        })
    }

    fn table_mut(&mut self) -> &mut Table<'p> {
        let (whole, zoomed) = &mut self.tabs[self.tab];
        zoomed.last_mut().unwrap_or(whole)
    }
}

impl App for ProfileBrowser<'_> {
    fn resize(&mut self, screen: Rect) {
        self.screen = screen;
        self.fit();
    }

    fn handle(&mut self, input: Input) -> bool {
        let goes_on = self.press(input);
        self.fit();
        goes_on
    }

    fn advance(&mut self) -> Option<Duration> {
        None
    }

    fn draw(&self, screen: &mut Buffer) {
        panels::draw(self, screen);
    }
}

impl ProfileBrowser<'_> {
    /// Makes what has come into sight.
    fn fit(&mut self) {
        let (width, mut picker) = (self.screen.width, self.picker);
        let table = self.table_mut();
        if table.timeline.as_ref().map(|it| it.columns) != Timeline::columns_in(width) {
            table.timeline = Timeline::new(table.view(), width);
        }
        match (&mut picker, &table.timeline) {
            (Some(picker), Some(timeline)) => picker.fit(timeline),
            _ => picker = None,
        }
        self.picker = picker;
        let body = Panes::of(self).body;
        match self.layers.last_mut() {
            Some(Layer::Flame(flame)) => flame.lay_out(body),
            Some(_) => {}
            None => {
                let Table { list, columns, .. } = self.table_mut();
                columns::fit(columns, body.width);
                list.follow_cursor(body.width);
                list.open_what_is_in_sight(body.height);
            }
        }
    }
}

impl fmt::Debug for ProfileBrowser<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProfileBrowser").field("title", &self.title).finish_non_exhaustive()
    }
}
