//! The call-graph browser on a running sampler: one browser for each profile, which takes up where
//! the last left off.

use std::io;
use std::time::Duration;

use pmuscope_host::Update;
use pmuscope_profile::{Profile, Share, View};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::table::{Choices, Table};
use super::{Layer, ProfileBrowser, ProfileOptions};
use crate::input::Input;
use crate::search::Search;
use crate::terminal::{App, Session};
use crate::{Departure, Look};

/// How often it looks for a newer profile.
const POLLING_PERIOD: Duration = Duration::from_millis(100);

/// Shows the profiles of a running sampler, each as it comes.
pub struct LiveProfile<'l> {
    /// What is sampled.
    pub title: String,
    /// What each browser starts with.
    pub options: ProfileOptions,
    /// Gives the latest profile, if there has been one since it was last called.
    pub next: &'l dyn Fn() -> Option<Update>,
    /// Gives a profile's tabs, of which there is at least one.
    pub views: &'l dyn for<'p> Fn(&'p Profile) -> Vec<View<'p>>,
    /// Saves a view, and returns a sentence on how that went.
    pub save: &'l dyn Fn(&View<'_>) -> String,
}

/// One profile's browser.
struct Live<'l, 'p> {
    source: &'l LiveProfile<'l>,
    browser: ProfileBrowser<'p>,
    /// Why no other profile will come, if none will.
    ending: Option<&'p str>,
    is_paused: bool,
    next: Option<Update>,
}

/// What the user has done to a browser, by names that hold in another profile.
struct Bookmark {
    event: Option<String>,
    share: Share,
    choices: Choices,
    has_children: bool,
    search: Search,
    open: Vec<Vec<String>>,
    cursor: Option<(Vec<String>, usize)>,
    /// The frame that a flame graph is zoomed into, and the one under its cursor.
    flame: Option<[Vec<String>; 2]>,
    notice: Option<String>,
}

impl LiveProfile<'_> {
    /// Takes over the terminal, starting with `update`, until the user leaves.
    pub fn run(&self, mut update: Update, look: Look) -> io::Result<Departure> {
        let (mut session, mut bookmark) = (Session::open(look)?, None);
        loop {
            let Some(mut live) = Live::new(self, &update, session.area(), bookmark) else {
                return Ok(Departure::Quit);
            };
            let departure = session.run(&mut live)?;
            let (None, Some(next)) = (departure, live.next.take()) else {
                return Ok(departure.unwrap_or(Departure::Quit));
            };
            bookmark = Some(Bookmark::of(live.browser));
            update = next;
        }
    }
}

impl<'l, 'p> Live<'l, 'p> {
    fn new(
        source: &'l LiveProfile<'l>,
        update: &'p Update,
        area: Rect,
        bookmark: Option<Bookmark>,
    ) -> Option<Self> {
        let mut browser =
            ProfileBrowser::new((source.views)(&update.profile), "", source.options.clone())?;
        (browser.is_live, browser.screen) = (true, area);
        if let Some(bookmark) = bookmark {
            bookmark.restore(&mut browser);
        }
        let mut live = Self {
            source,
            browser,
            ending: update.ending.as_deref(),
            is_paused: false,
            next: None,
        };
        live.entitle();
        Some(live)
    }

    /// Whether the screen may change. It holds still for a closer look, and while a search is typed.
    fn is_following(&self) -> bool {
        !self.is_paused
            && matches!(self.browser.layers[..], [] | [Layer::Flame(_)])
            && !self.browser.table().search.is_typing()
    }

    fn entitle(&mut self) {
        let title = &self.source.title;
        self.browser.title = match self.ending {
            Some(ending) => ending.to_owned(),
            None if self.is_following() => format!("{title}, live"),
            None => format!("{title}, paused"),
        };
    }
}

impl App for Live<'_, '_> {
    fn resize(&mut self, screen: Rect) {
        self.browser.resize(screen);
    }

    fn handle(&mut self, input: Input) -> bool {
        let browser = &mut self.browser;
        let has_keys = !matches!(browser.layers.last(), Some(Layer::Page(_) | Layer::Listing(_)))
            && !browser.table().search.is_typing();
        match input {
            Input::Char('Z') if has_keys => self.is_paused = !self.is_paused,
            Input::Char('P') if has_keys => {
                browser.notice = Some((self.source.save)(browser.table().view()));
            }
            _ if browser.handle(input) => {}
            _ => return false,
        }
        self.entitle();
        true
    }

    fn advance(&mut self) -> Option<Duration> {
        None
    }

    fn poll(&mut self) -> Option<Duration> {
        if self.ending.is_some() || !self.is_following() {
            return None;
        }
        self.next = (self.source.next)();
        Some(POLLING_PERIOD)
    }

    fn is_over(&self) -> bool {
        self.next.is_some()
    }

    fn draw(&self, screen: &mut Buffer) {
        self.browser.draw(screen);
    }
}

impl Bookmark {
    fn of(mut browser: ProfileBrowser<'_>) -> Self {
        let search = std::mem::take(&mut browser.table_mut().search);
        let Table { list, choices, .. } = browser.table();
        let mut open: Vec<_> = list.outline.opened().map(|node| list.calls.path(node)).collect();
        open.sort_by_key(Vec::len);
        let flame = browser.layers.iter().find_map(|layer| match layer {
            Layer::Flame(flame) => Some([flame.zoomed, flame.cursor].map(|it| flame.path(it))),
            _ => None,
        });
        Self {
            event: list.calls.view.event().name().map(str::to_owned),
            share: browser.share,
            choices: choices.clone(),
            has_children: list.calls.view.has_children() || list.calls.view.entries().is_empty(),
            search,
            open,
            cursor: list.outline.position().map(|(node, rows)| (list.calls.path(node), rows)),
            flame,
            notice: browser.notice.clone(),
        }
    }

    fn restore(self, browser: &mut ProfileBrowser<'_>) {
        let is_same =
            |(table, _): &(Table<'_>, _)| table.view().event().name() == self.event.as_deref();
        browser.tab = browser.tabs.iter().position(is_same).unwrap_or(browser.tab);
        (browser.share, browser.notice) = (self.share, self.notice);
        let (Choices { zooms, sorted_by, order, .. }, table) = (self.choices, browser.table_mut());
        if table.view().has_children() && !self.has_children {
            // It has stacks, so it can do without children.
            let _ = table.toggle_children(0);
        }
        *table =
            Table::new(table.view().clone(), Choices { sorted_by, order, ..table.choices.clone() });
        browser.zoom_by(zooms);
        let Table { list, search, .. } = browser.table_mut();
        for path in &self.open {
            if let Some(node) = list.calls.follow(path) {
                list.outline.open(&mut list.calls, node);
            }
        }
        if let Some((path, rows_above)) = self.cursor
            && let Some(node) =
                (1..=path.len()).rev().find_map(|len| list.calls.follow(&path[..len]))
        {
            list.outline.set_position(node, rows_above);
        }
        *search = self.search;
        search.refresh(&list.calls);
        if let Some([zoomed, cursor]) = self.flame {
            browser.show_flame();
            if let Some(Layer::Flame(flame)) = browser.layers.last_mut() {
                (flame.zoomed, flame.cursor) = (flame.find(&zoomed), flame.find(&cursor));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use pmuscope_profile::{Query, Reader, Trees};

    use super::*;
    use crate::testing::{text_of, typed};

    fn update(stacks: &'static str) -> Update {
        Update { profile: Reader::new().read(Cursor::new(stacks)).unwrap(), ending: None }
    }

    fn views(profile: &Profile) -> Vec<View<'_>> {
        vec![View::new(profile, 0, &Query::new()).unwrap()]
    }

    /// The screen of a second profile after these keys in a first. `None` if it would not be shown.
    fn later_screen(keys: &str) -> Option<String> {
        let source = LiveProfile {
            title: "all".into(),
            options: ProfileOptions { trees: Some(Trees::default()), ..ProfileOptions::default() },
            next: &|| Some(update("main;parse;lex 1\nmain;parse;peek 3\nmain;eval 6\n")),
            views: &views,
            save: &|view| format!("saved {}", view.entries().len()),
        };
        let area = Rect::new(0, 0, 60, 16);
        let first = update("main;parse;lex 6\nmain;parse;peek 2\nmain;eval 2\n");
        let mut live = Live::new(&source, &first, area, None)?;
        live.resize(area);
        assert!(typed(keys).all(|input| live.handle(input)));
        live.poll();
        let second = live.next.take()?;
        let mut live = Live::new(&source, &second, area, Some(Bookmark::of(live.browser)))?;
        live.resize(area);
        let mut screen = Buffer::empty(area);
        live.draw(&mut screen);
        Some(text_of(&screen) + "\ncursor: " + live.browser.function().map_or("", |it| it.name()))
    }

    #[test]
    fn the_open_rows_and_the_cursor_follow_their_functions() {
        let screen = later_screen("j\nj").unwrap();
        assert!(screen.contains("30.00% peek") && screen.ends_with("cursor: lex"), "{screen}");
    }

    #[test]
    fn zooms_flame_graphs_and_notices_stay() {
        let screen = later_screen("jzP").unwrap();
        assert!(screen.contains("Only function parse") && screen.contains("saved 4"), "{screen}");
        assert!(!screen.contains("eval"), "{screen}");
        assert!(later_screen("fjj\n").unwrap().contains("zoomed into parse"));
        assert!(later_screen("o").unwrap().contains("Overhead"));
    }

    #[test]
    fn it_holds_still_while_it_is_paused_or_looked_at_closely() {
        for keys in ["Z", "b", "?", "sle"] {
            assert_eq!(later_screen(keys), None, "{keys}");
        }
        assert!(later_screen("ZZ").is_some());
    }
}
