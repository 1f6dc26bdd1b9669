//! A tree of calls with what the user has done to it.

use std::collections::HashSet;
use std::rc::Rc;

use pmuscope_profile::{Function, Order, Share, View};
use ratatui::layout::Rect;

use super::calls::Calls;
use crate::input::Input;
use crate::tree::{NodeId, Outline, Tree, ancestry, indent_of};

/// How many columns `<` and `>` scroll by.
const SCROLL_STEP: u16 = 16;

pub(super) struct List<'p> {
    pub(super) calls: Calls<'p>,
    pub(super) outline: Outline,
    /// The columns that the user has scrolled by, and those that keep a deep cursor in sight.
    offset: u16,
    following: u16,
    opening: Option<Opening>,
}

/// A request to open a whole tree. All of it would not fit in memory, so its rows are opened as they
/// come into sight.
struct Opening {
    /// The entry whose rows are opened. `None` for all entries.
    under: Option<NodeId>,
    /// The rows that have been opened, so that the user can close one again.
    done: HashSet<NodeId>,
}

impl<'p> List<'p> {
    pub(super) fn new(calls: Calls<'p>) -> Self {
        Self { calls, outline: Outline::default(), offset: 0, following: 0, opening: None }
    }

    pub(super) fn cursor(&self) -> Option<NodeId> {
        self.outline.cursor(&self.calls)
    }

    pub(super) fn function(&self) -> Option<Function<'p>> {
        self.calls.function(self.cursor()?)
    }

    /// Says whether Enter was pressed on a row that has nothing to open.
    pub(super) fn press(&mut self, input: Input, area: Rect) -> bool {
        let Some(cursor) = self.cursor() else { return false };
        match input {
            Input::Char('e') => self.open_all(Some(cursor)),
            Input::Char('E') => self.open_all(None),
            Input::Char('C') => self.close_all(cursor, area.height),
            Input::Char('H') => self.open_hottest_path(cursor, area.height),
            _ if scroll_sideways(input, &mut self.offset) => return false,
            Input::Enter if !self.calls.is_branch(cursor) => return true,
            _ if self.outline.navigate(input, &mut self.calls, area) => {
                if let Some(chosen) = self.cursor() {
                    self.outline.toggle(&mut self.calls, chosen);
                }
            }
            _ => {}
        }
        self.follow_cursor(area.width);
        self.open_what_is_in_sight(area.height);
        false
    }

    fn open_all(&mut self, under: Option<NodeId>) {
        self.opening = Some(Opening { under, done: HashSet::new() });
    }

    pub(super) fn open_what_is_in_sight(&mut self, height: u16) {
        let Some(Opening { under, done }) = &mut self.opening else { return };
        // A page more, so that paging down does not leap over rows that are yet to be opened.
        while let Some(node) =
            self.outline.rows(&self.calls, height.saturating_mul(2)).into_iter().find(|&it| {
                under.is_none_or(|top| ancestry(&self.calls, it).any(|above| above == top))
                    && done.insert(it)
            })
        {
            self.outline.open(&mut self.calls, node);
        }
    }

    fn close_all(&mut self, cursor: NodeId, height: u16) {
        (self.outline, self.opening) = (Outline::default(), None);
        let entry = ancestry(&self.calls, cursor).last().unwrap_or(cursor);
        self.outline.reveal(&self.calls, entry, height);
    }

    fn open_hottest_path(&mut self, mut node: NodeId, height: u16) {
        loop {
            self.outline.open(&mut self.calls, node);
            let Some(child) = self.calls.hottest_child(node) else { break };
            node = child;
        }
        self.outline.reveal(&self.calls, node, height);
    }

    /// Scrolls sideways if a row's start would be out of sight, or leave its name no room.
    pub(super) fn follow_cursor(&mut self, width: u16) {
        let Some(cursor) = self.cursor() else { return };
        let indent = indent_of(&self.calls, cursor);
        if !(self.following..=self.following.saturating_add(width / 2)).contains(&indent) {
            self.following = indent.saturating_sub(width / 4);
        }
    }

    /// The columns that a row has on a screen of this width. `None` once the user has scrolled
    /// sideways, to read names in full.
    pub(super) fn room_for(&self, node: NodeId, width: u16) -> Option<usize> {
        let right = usize::from(width) + usize::from(self.following);
        (self.offset == 0).then(|| right.saturating_sub(indent_of(&self.calls, node).into()))
    }

    /// How many columns are out of sight on the left.
    pub(super) fn scrolled(&self) -> u16 {
        self.offset.saturating_add(self.following)
    }
}

/// Says whether it was a key for scrolling sideways.
pub(super) fn scroll_sideways(input: Input, scrolled: &mut u16) -> bool {
    match input {
        Input::Char('>' | '.') => *scrolled = scrolled.saturating_add(SCROLL_STEP),
        Input::Char('<' | ',') => *scrolled = scrolled.saturating_sub(SCROLL_STEP),
        _ => return false,
    }
    true
}

/// The callers and the callees of one function, side by side.
pub(super) struct Neighbours<'p> {
    pub(super) function: Function<'p>,
    /// The percentage of the total.
    pub(super) percent: Option<f64>,
    /// The callers, and then the callees.
    pub(super) sides: [List<'p>; 2],
    pub(super) active: usize,
}

impl<'p> Neighbours<'p> {
    pub(super) fn new(view: &Rc<View<'p>>, function: Function<'p>) -> Self {
        let sides = [Order::Callee, Order::Caller].map(|order| {
            let mut list = List::new(Calls::around(Rc::clone(view), function, order));
            if let Some(heaviest) = list.cursor() {
                list.outline.open(&mut list.calls, heaviest);
            }
            list
        });
        let percent =
            view.root_at(function, Order::Caller).and_then(|root| root.percent(Share::Total));
        Self { function, percent, active: sides[0].cursor().map_or(1, |_| 0), sides }
    }
}
