//! What each key does to the browser's state.

use pmuscope_host::Subject;

use super::item::Item;
use super::panels::{self, Panes};
use super::picker::{Picker, list_area};
use super::{Browser, Overlay, Source, View};
use crate::input::Input;
use crate::page::Page;
use crate::palette::PLAIN;
use crate::text::Prose;
use crate::tree::{Tree, ancestry};

/// How many ticks `<` and `>` go at the least.
const LEAP: usize = 10;

impl Browser<'_> {
    /// Handles a key or a click, and says whether to go on.
    pub(super) fn press(&mut self, input: Input) -> bool {
        self.notice = None;
        let panes = Panes::of(self);
        if matches!(input, Input::Char('s' | '/')) && self.overlay.is_none() {
            self.view = View::Explore;
        }
        let searches = self.view == View::Explore;
        match self.overlay.take() {
            Some(Overlay::Page(mut page)) => {
                self.overlay = page.press(input, panes.body).then_some(Overlay::Page(page));
            }
            Some(Overlay::Picker(picker)) => self.press_in_picker(input, picker, &panes),
            None if searches
                && self.search.press(
                    input,
                    &self.catalog_tree,
                    &mut self.outline,
                    panes.list.height,
                ) => {}
            None if input == Input::Char('q') => return false,
            None => self.press_in_any_view(input, &panes),
        }
        true
    }

    fn press_in_picker(&mut self, input: Input, mut picker: Picker, panes: &Panes) {
        let area = list_area(panes.body);
        match input {
            Input::Escape => return,
            Input::Enter => {
                if let Some(subject) = picker.current() {
                    self.watch(subject);
                }
                return;
            }
            Input::Move(motion) => picker.outline.go(&mut picker.choices, motion, area.height),
            Input::Click(at) => drop(picker.outline.click(&picker.choices, area, at)),
            _ if input.edit(&mut picker.typed) => picker.refresh(),
            _ => {}
        }
        self.overlay = Some(Overlay::Picker(picker));
    }

    fn press_in_any_view(&mut self, input: Input, panes: &Panes) {
        let leap = LEAP.max(self.history.ticks().len() / LEAP).cast_signed();
        match input {
            Input::Char('?') | Input::Help => self.show("Help", panels::help()),
            Input::Char('1') => self.view = View::Explore,
            Input::Char('2') => self.view = View::Pinned,
            Input::Char('3') => self.view = View::Topdown,
            Input::Tab => self.view = self.view.next(),
            Input::BackTab => self.view = self.view.next().next(),
            Input::Click(at) if panes.header.contains(at) => {
                self.view = panels::tab_at(self, at).unwrap_or(self.view);
            }
            Input::Char('Z') => {
                self.paused_at = self.now().filter(|_| self.paused_at.is_none());
            }
            Input::Char(',') => self.scrub(-1),
            Input::Char('.') => self.scrub(1),
            Input::Char('<') => self.scrub(-leap),
            Input::Char('>') => self.scrub(leap),
            Input::Char('B') => self.change_granularity(),
            Input::Char('i') => self.show_details(),
            Input::Char('x') => self.show_command(),
            Input::Char('w') => self.offer_subjects(),
            Input::Char('W') => self.run_again(),
            _ => match self.view {
                View::Explore => self.press_in_catalogue(input, panes),
                View::Pinned => self.press_in_pins(input, panes),
                View::Topdown => self.press_in_trees(input, panes),
            },
        }
    }

    fn press_in_catalogue(&mut self, input: Input, panes: &Panes) {
        match input {
            Input::Escape => self.chosen = None,
            Input::Char(' ') => self.pin_current(),
            Input::Char('u') => self.hide_refused(!self.hides_refused),
            _ if self.outline.navigate(input, &mut self.catalog_tree, panes.list) => self.choose(),
            _ => {}
        }
    }

    fn press_in_pins(&mut self, input: Input, panes: &Panes) {
        match (input, self.pins.current().cloned()) {
            (Input::Char(' ') | Input::Backspace, Some(quantity)) => {
                self.pins.toggle(vec![quantity]);
                self.pins.refresh(&self.history, panes.list.height);
            }
            _ => drop(self.pins.outline.navigate(input, &mut self.pins.rows, panes.list)),
        }
    }

    fn press_in_trees(&mut self, input: Input, panes: &Panes) {
        let trees = &mut self.trees;
        let opened = trees.opened().len();
        let is_chosen = trees.outline.navigate(input, &mut trees.parts, panes.list);
        let Some(node) = trees.outline.cursor(&trees.parts) else { return };
        if is_chosen {
            trees.outline.toggle(&mut trees.parts, node);
        }
        if trees.opened().len() > opened && matches!(self.source, Source::Live(_)) {
            trees.concentrate_on(node);
        }
    }

    /// Counts the row under the cursor, and opens or closes it.
    fn choose(&mut self) {
        let Some(node) = self.outline.cursor(&self.catalog_tree) else { return };
        let quantity = self.catalog_tree.quantity(node);
        // The first Enter on a metric that is open only counts it.
        if quantity.is_none() || quantity == self.chosen || !self.outline.is_open(node) {
            self.outline.toggle(&mut self.catalog_tree, node);
        }
        if quantity.is_some() {
            self.chosen = quantity;
            self.resume();
        }
    }

    /// Pins the row under the cursor, or the metrics of a group.
    fn pin_current(&mut self) {
        let Some(node) = self.outline.cursor(&self.catalog_tree) else { return };
        let is_group = matches!(self.catalog_tree.items[node], Item::Group(_));
        let nodes = if is_group { self.catalog_tree.items.children(Some(node)) } else { &[node] };
        let quantities: Vec<_> =
            nodes.iter().filter_map(|&it| self.catalog_tree.quantity(it)).collect();
        if quantities.is_empty() {
            self.notice = Some("An event, a metric or a group of metrics can be pinned.".into());
        }
        self.pins.toggle(quantities);
        self.resume();
    }

    /// Ends a pause, in which what is newly counted could not be seen.
    fn resume(&mut self) {
        if matches!(self.source, Source::Live(_)) {
            self.paused_at = None;
        }
    }

    fn hide_refused(&mut self, is_wanted: bool) {
        let nodes = 0..self.catalog_tree.items.len();
        self.try_opening(nodes.clone().filter(|_| is_wanted));
        let is_kept: Vec<_> = (nodes.map(|node| match self.catalog_tree.quantity(node) {
            _ if !is_wanted || self.catalog_tree.parent(node).is_none() => true,
            quantity => quantity.is_some() && self.refusal(node).is_none(),
        }))
        .collect();
        let cursor = self.outline.cursor(&self.catalog_tree);
        self.catalog_tree.items.show_only(|node, _| is_kept[node]);
        self.hides_refused = is_wanted;
        self.search.refresh(&self.catalog_tree);
        let mut upward = cursor.into_iter().flat_map(|node| ancestry(&self.catalog_tree, node));
        if let Some(node) = upward.find(|&node| self.catalog_tree.items.is_shown(node)) {
            self.outline.put_cursor(node);
        }
    }

    fn scrub(&mut self, ticks: isize) {
        let known = self.history.ticks();
        self.paused_at = self
            .now()
            .map(|now| now.saturating_add_signed(ticks).clamp(known.start, known.end - 1));
    }

    fn change_granularity(&mut self) {
        match self.next_granularity() {
            Some(next) => self.granularity = next,
            None => self.notice = Some("There is no other way to divide what is shown.".into()),
        }
    }

    fn show(&mut self, title: &str, prose: Prose) {
        self.overlay = Some(Overlay::Page(Page::new(title, prose)));
    }

    fn show_details(&mut self) {
        if let Some((title, prose)) = panels::details(self) {
            self.show(&title, prose);
        }
    }

    fn show_command(&mut self) {
        let Some(lines) = self.command_lines() else {
            self.notice = Some("Pin something with Space first.".into());
            return;
        };
        let mut prose = Prose::default();
        lines.iter().fold(prose.gap(), |prose, line| prose.paragraph(line, PLAIN));
        self.show("The command that counts the same", prose);
    }

    fn offer_subjects(&mut self) {
        match self.live_source() {
            Some(live) => {
                self.overlay = Some(Overlay::Picker(Picker::new(live.supervisor.processes())));
            }
            None => self.notice = Some("Only the running machine can be counted.".into()),
        }
    }

    fn run_again(&mut self) {
        match self.live_source().map(|live| live.subject().clone()) {
            Some(command @ Subject::Command(_)) => self.watch(command),
            _ => self.notice = Some("There is no command to run again; w starts one.".into()),
        }
    }

    fn watch(&mut self, subject: Subject) {
        let Source::Live(live) = &mut self.source else { return };
        if let Subject::Command(words) = &subject
            && let Err(failure) = live.supervisor.start(words)
        {
            self.notice = Some(failure.cause());
            return;
        }
        live.watch(subject);
        self.history.clear();
        self.paused_at = None;
        self.hide_refused(self.hides_refused);
    }
}

impl View {
    pub(super) const ALL: [Self; 3] = [Self::Explore, Self::Pinned, Self::Topdown];

    fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }
}
