//! What each key does to the call-graph browser's state.

use std::rc::Rc;

use pmuscope_profile::annotate::Error;
use pmuscope_profile::{Function, Order, Share};

use super::flame::Flame;
use super::list::Neighbours;
use super::panels::{self, Panes};
use super::table::{NO_METRICS, Table, Zoom};
use super::timeline::{Pick, Picker};
use super::{Layer, ProfileBrowser};
use crate::input::Input;
use crate::page::Page;
use crate::palette::{PLAIN, WARNING};
use crate::text::Prose;

const NO_SAMPLES: &str = "A printed report has no samples for that. Give its perf.data.";

impl<'p> ProfileBrowser<'p> {
    /// Handles a key, and says whether to go on.
    pub(super) fn press(&mut self, input: Input) -> bool {
        self.notice = None;
        let panes = Panes::of(self);
        if self.press_in_timeline(input, &panes) || self.press_on_top(input, &panes) {
            return true;
        }
        match input {
            Input::Char('q') => return false,
            Input::Escape | Input::Backspace => self.go_back(),
            Input::Char('?') | Input::Help => self.show_page("Help", panels::help()),
            Input::Char('i') => self.show_page("About this profile", panels::about(self)),
            _ if matches!(self.layers.last(), Some(Layer::Listing(_))) => {}
            Input::Char('T') if self.table().timeline.is_none() => {
                self.notice = Some("There is no timeline, as the samples have no times.".into());
            }
            Input::Char('T') if !matches!(self.layers.last(), Some(Layer::Neighbours(_))) => {
                self.picker = Some(Picker::default());
            }
            Input::Char('a' | 'A') => self.annotate(),
            Input::Char('M') if !matches!(self.layers.last(), Some(Layer::Neighbours(_))) => {
                self.notice = self.table_mut().choose_next_metric(panes.body.height).err();
                self.redraw_flame();
            }
            Input::Char('b') => self.show_neighbours(),
            Input::Char('%') => {
                self.share = if self.share == Share::Total { Share::Parent } else { Share::Total }
            }
            _ if self.layers.is_empty() => self.press_in_table(input, &panes),
            _ => {}
        }
        true
    }

    /// Gives a key to the timeline if that has the keys or is clicked, and says whether it used it.
    fn press_in_timeline(&mut self, input: Input, panes: &Panes) -> bool {
        let is_clicked = matches!(input, Input::Click(at) if panes.lanes.contains(at));
        let picker = self.picker.or(is_clicked.then(Picker::default));
        let Some((mut picker, timeline)) = picker.zip(self.table().timeline.as_ref()) else {
            return false;
        };
        let pick = picker.press(input, timeline, panes.lanes);
        self.picker = matches!(pick, Pick::Stay).then_some(picker);
        match pick {
            Pick::Zoom(step) => {
                if self.zoom_by([step]) {
                    self.redraw_flame();
                }
                true
            }
            Pick::Stay | Pick::Leave => true,
            Pick::Other => false,
        }
    }

    /// Has a flame graph that is shown follow its table.
    fn redraw_flame(&mut self) {
        if self.layers.pop_if(|layer| matches!(layer, Layer::Flame(_))).is_some() {
            self.layers.clear();
            self.show_flame();
        }
    }

    /// Gives a key to what is shown, and says whether that used it.
    fn press_on_top(&mut self, input: Input, panes: &Panes) -> bool {
        match self.layers.last_mut() {
            None => {
                let Table { search, list, .. } = self.table_mut();
                search.press(input, &list.calls, &mut list.outline, panes.body.height)
            }
            Some(Layer::Page(page)) => {
                if !page.press(input, panes.body) {
                    self.layers.pop();
                }
                true
            }
            Some(Layer::Listing(listing)) => listing.press(input, panes.body),
            Some(Layer::Flame(flame)) => press_in_flame(flame, input, panes),
            Some(Layer::Neighbours(neighbours)) => {
                let sides = panels::sides(panes.body);
                match input {
                    Input::Tab | Input::BackTab => neighbours.active = 1 - neighbours.active,
                    Input::Click(at) => neighbours.active = sides[1].contains(at).into(),
                    _ => {}
                }
                neighbours.sides[neighbours.active].press(input, sides[neighbours.active]);
                false
            }
        }
    }

    fn press_in_table(&mut self, input: Input, panes: &Panes) {
        let (tabs, height) = (self.tabs.len(), panes.body.height);
        match input {
            Input::Tab => self.choose_tab(Some((self.tab + 1) % tabs)),
            Input::BackTab => self.choose_tab(Some((self.tab + tabs - 1) % tabs)),
            Input::Char(digit @ '1'..='9') => self.choose_tab(Some(digit as usize - '1' as usize)),
            Input::Click(at) if panes.header.contains(at) => {
                self.choose_tab(panels::tab_at(self, at));
            }
            Input::Click(at) if panes.titles.contains(at) => {
                if let Some(content) = panels::column_at(self.table(), at) {
                    self.table_mut().sort_by(content);
                }
            }
            Input::Char(key @ ('S' | 'R')) => self.sort(key == 'S'),
            Input::Char('r') if self.table().view().event().is_printed() => {
                self.notice = Some(NO_SAMPLES.into());
            }
            Input::Char('r') => self.table_mut().reverse_trees(height),
            Input::Char('o') => self.notice = self.table_mut().toggle_children(height).err(),
            Input::Char('t') => self.zoom(Zoom::Thread),
            Input::Char('d') => self.zoom(Zoom::Library),
            Input::Char('z') => self.zoom(Zoom::Function),
            Input::Char('f') => self.show_flame(),
            Input::Char('m') => self.show_metrics(),
            _ if self.table_mut().list.press(input, panes.body) => self.annotate(),
            _ => {}
        }
    }

    /// A range and a thread go along to the other event.
    fn choose_tab(&mut self, tab: Option<usize>) {
        let of_timeline = |table: &Table<'_>| {
            table.choices.zooms.iter().filter(|it| it.is_of_timeline()).cloned().collect::<Vec<_>>()
        };
        let chosen = of_timeline(self.table());
        self.tab = tab.filter(|&tab| tab < self.tabs.len()).unwrap_or(self.tab);
        if of_timeline(self.table()) != chosen {
            self.tabs[self.tab].1.clear();
            self.zoom_by(chosen);
        }
    }

    /// Sorts by the next column, or else by the same one in reverse.
    fn sort(&mut self, by_next: bool) {
        let table = self.table_mut();
        let current = table.sorting().map(|(content, _)| content);
        let mut round = table.columns.iter().chain(&table.columns).map(|column| column.content);
        let next = round.by_ref().skip_while(|&it| Some(it) != current).nth(by_next.into());
        if let Some(content) = next {
            table.sort_by(content);
        }
    }

    fn zoom(&mut self, zoom: Zoom) {
        match self.table().zoomed(zoom) {
            Ok(table) => self.tabs[self.tab].1.push(table),
            Err(notice) => self.notice = Some(notice),
        }
    }

    fn go_back(&mut self) {
        if self.layers.pop().is_none() {
            self.tabs[self.tab].1.pop();
        }
    }

    /// The function of the row or the frame under the cursor.
    pub(super) fn function(&self) -> Option<Function<'p>> {
        match self.layers.last() {
            None => self.table().list.function(),
            Some(Layer::Neighbours(it)) => it.sides[it.active].function().or(Some(it.function)),
            Some(Layer::Flame(flame)) => flame.frames[flame.cursor].call.function,
            Some(Layer::Listing(_) | Layer::Page(_)) => None,
        }
    }

    fn annotate(&mut self) {
        let view = self.table().view();
        let annotation = match self.function() {
            Some(function) => self.annotator.annotate(view, function),
            None if view.event().is_printed() => Err(Error::no_addresses()),
            None => return self.notice = Some("This row is not one function.".into()),
        };
        match annotation {
            Ok(annotation) => self.show(annotation),
            Err(error) => {
                let mut prose = Prose::default();
                prose.gap().paragraph(&error, WARNING).gap();
                prose.paragraph(format_args!("To fix: {}.", error.hint()), PLAIN);
                self.show_page("It cannot be annotated", prose);
            }
        }
    }

    fn show_neighbours(&mut self) {
        let view = self.table().view();
        match self.function() {
            _ if view.event().is_printed() => self.notice = Some(NO_SAMPLES.into()),
            _ if !view.event().has_stacks() => {
                self.notice =
                    Some("There are no call stacks. Record with --call-graph dwarf.".into());
            }
            Some(function) => {
                self.layers.push(Layer::Neighbours(Box::new(Neighbours::new(view, function))));
            }
            None => self.notice = Some("This row is not one function.".into()),
        }
    }

    pub(super) fn show_flame(&mut self) {
        let table = self.table();
        match Flame::new(Rc::clone(table.view()), table.choices.order.unwrap_or(Order::Caller)) {
            Some(flame) => self.layers.push(Layer::Flame(flame)),
            None if table.view().event().is_printed() => self.notice = Some(NO_SAMPLES.into()),
            None => self.notice = Some("There are no samples.".into()),
        }
    }

    fn show_metrics(&mut self) {
        let list = &self.table().list;
        let entry = list.cursor().and_then(|node| list.calls.entry_above(node));
        match entry.filter(|entry| !entry.metrics().is_empty()) {
            Some(entry) => self.show_page("Metrics", panels::metrics(self.table().view(), entry)),
            None => self.notice = Some(NO_METRICS.into()),
        }
    }

    fn show_page(&mut self, title: &str, prose: Prose) {
        self.layers.push(Layer::Page(Page::new(title, prose)));
    }
}

/// Gives a key to the flame graph, and says whether that used it.
fn press_in_flame(flame: &mut Flame<'_>, input: Input, panes: &Panes) -> bool {
    match (input, input.motion()) {
        (Input::Enter | Input::Char('z'), _) => flame.zoomed = flame.cursor,
        (Input::Escape | Input::Backspace, _) if flame.zoomed != 0 => flame.zoomed = 0,
        (Input::Click(at), _) => flame.click(panes.body, at),
        (_, Some(motion)) => flame.go(motion, panes.body),
        _ => return false,
    }
    true
}
