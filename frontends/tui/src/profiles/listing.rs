//! An annotated function as rows: its instructions, with the source lines between them.

use pmuscope_profile::annotate::{Annotation, Instruction};
use ratatui::layout::Rect;

use super::list::scroll_sideways;
use crate::input::Input;
use crate::search::{Fit, Match, Query, Search, Searchable};
use crate::tree::{NodeId, Outline, Tree};

pub(super) struct Listing {
    pub(super) rows: Rows,
    pub(super) outline: Outline,
    pub(super) search: Search,
    pub(super) scrolled: u16,
    /// The rows that have samples, from the hottest.
    hottest: Vec<NodeId>,
}

pub(super) struct Rows {
    pub(super) annotation: Annotation,
    /// The instruction of each row, and whether the row is the source line above it.
    rows: Vec<(usize, bool)>,
}

impl Listing {
    /// A listing with its cursor on the hottest instruction.
    pub(super) fn new(annotation: Annotation, height: u16) -> Self {
        let instructions = annotation.instructions().iter().enumerate();
        let rows = instructions.flat_map(|(at, it)| {
            it.source.as_ref().map(|_| (at, true)).into_iter().chain([(at, false)])
        });
        let rows = Rows { rows: rows.collect(), annotation };
        let hottest = rows.annotation.hottest().into_iter().map(|at| rows.row_of(at)).collect();
        let (outline, search) = Default::default();
        let mut listing = Self { rows, outline, search, scrolled: 0, hottest };
        listing.go_to(listing.hottest.first().copied(), height);
        listing
    }

    /// Handles a key, and says whether the search used it.
    pub(super) fn press(&mut self, input: Input, area: Rect) -> bool {
        if self.search.press(input, &self.rows, &mut self.outline, area.height) {
            return true;
        }
        let count = self.hottest.len();
        let by_heat = |step: usize| {
            self.hottest.get(self.rank().map_or(0, |rank| (rank + step) % count)).copied()
        };
        let target = match input {
            Input::Tab | Input::Char('n') => by_heat(1),
            Input::BackTab | Input::Char('p') => by_heat(count.saturating_sub(1)),
            Input::Char('H') => self.hottest.first().copied(),
            Input::Enter => self.jump().map(|(_, to)| to),
            _ => {
                if !scroll_sideways(input, &mut self.scrolled) {
                    self.outline.navigate(input, &mut self.rows, area);
                }
                None
            }
        };
        self.go_to(target, area.height);
        false
    }

    /// How many rows are hotter than the one under the cursor, if that has samples.
    pub(super) fn rank(&self) -> Option<usize> {
        self.hottest.iter().position(|&row| Some(row) == self.outline.cursor(&self.rows))
    }

    /// The rows of the jump under the cursor and of its target.
    pub(super) fn jump(&self) -> Option<(NodeId, NodeId)> {
        let cursor = self.outline.cursor(&self.rows)?;
        let (instruction, false) = self.rows.get(cursor) else { return None };
        Some((cursor, self.rows.row_of(self.rows.annotation.position_of(instruction.jump?)?)))
    }

    fn go_to(&mut self, row: Option<NodeId>, height: u16) {
        if let Some(row) = row {
            self.outline.reveal(&self.rows, row, height);
        }
    }
}

impl Rows {
    /// A row's instruction, and whether the row is its source line.
    pub(super) fn get(&self, row: NodeId) -> (&Instruction, bool) {
        let (at, is_source) = self.rows[row];
        (&self.annotation.instructions()[at], is_source)
    }

    fn row_of(&self, instruction: usize) -> NodeId {
        self.rows.partition_point(|&(at, _)| at <= instruction).saturating_sub(1)
    }
}

impl Tree for Rows {
    fn child_count(&self, parent: Option<NodeId>) -> usize {
        parent.map_or(self.rows.len(), |_| 0)
    }

    fn child(&self, parent: Option<NodeId>, position: usize) -> Option<NodeId> {
        (position < self.child_count(parent)).then_some(position)
    }

    fn place(&self, node: NodeId) -> (Option<NodeId>, usize) {
        (None, node)
    }
}

impl Searchable for Rows {
    fn find(&self, query: &Query) -> Vec<Match> {
        let is_found = |&row: &NodeId| match self.get(row) {
            (instruction, true) => {
                instruction.source.as_ref().is_some_and(|it| query.is_in(&it.to_string()))
            }
            (instruction, false) => {
                query.is_in(&format!("{:x} {}", instruction.address, instruction.text()))
            }
        };
        (0..self.rows.len()).filter(is_found).map(|node| Match { node, fit: Fit::InName }).collect()
    }
}
