//! What the user has done to a tree: which nodes are open, and where the cursor is.

use std::collections::HashSet;
use std::iter::successors;

use ratatui::layout::{Position, Rect};

use super::{NodeId, Tree, ancestry};
use crate::input::{Input, Motion};

/// The cursor and the open nodes of a tree. It has no list of rows, so a step costs the same in a tree
/// of any size.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    open: HashSet<NodeId>,
    /// The node under the cursor. Until it moves it is `None`, which means the first root.
    cursor: Option<NodeId>,
    /// How many rows should be shown above the cursor.
    rows_above: usize,
}

impl Outline {
    /// Takes a key for a tree that is drawn in `area`, and says whether a row was chosen.
    pub(crate) fn navigate(&mut self, input: Input, tree: &mut impl Tree, area: Rect) -> bool {
        match (input, input.motion()) {
            (Input::Enter, _) => return true,
            (Input::Click(at), _) => return self.click(tree, area, at),
            (Input::Char('c'), _) => self.collapse(tree, area.height),
            (Input::Char('n'), _) => self.go(tree, Motion::Lines(1), area.height),
            (Input::Char('p'), _) => self.go(tree, Motion::Lines(-1), area.height),
            (_, Some(motion)) => self.go(tree, motion, area.height),
            (_, None) => {}
        }
        false
    }

    /// The node under the cursor. `None` only in an empty tree.
    pub(crate) fn cursor(&self, tree: &impl Tree) -> Option<NodeId> {
        self.cursor.or_else(|| tree.child(None, 0))
    }

    pub(crate) fn is_open(&self, node: NodeId) -> bool {
        self.open.contains(&node)
    }

    /// The open nodes, in no order.
    pub(crate) fn opened(&self) -> impl Iterator<Item = NodeId> {
        self.open.iter().copied()
    }

    /// The node that the user has moved to, and how many rows are above it on the screen.
    pub(crate) fn position(&self) -> Option<(NodeId, usize)> {
        Some((self.cursor?, self.rows_above))
    }

    /// Goes back to a [position](Self::position), which must have no closed node above it.
    pub(crate) fn set_position(&mut self, node: NodeId, rows_above: usize) {
        (self.cursor, self.rows_above) = (Some(node), rows_above);
    }

    /// The nodes on a screen of `height` rows, which is as full as the tree allows.
    pub(crate) fn rows(&self, tree: &impl Tree, height: u16) -> Vec<NodeId> {
        let (height, cursor) = (usize::from(height), self.cursor(tree));
        let onward: Vec<_> = successors(cursor, |&it| self.next(tree, it)).take(height).collect();
        let wanted_above = self.rows_above.min(height.saturating_sub(1)).max(height - onward.len());
        let above = successors(cursor, |&it| self.previous(tree, it)).skip(1).take(wanted_above);
        let mut rows: Vec<_> = above.collect();
        rows.reverse();
        rows.extend(onward);
        rows.truncate(height);
        rows
    }

    pub(crate) fn go(&mut self, tree: &mut impl Tree, motion: Motion, height: u16) {
        let Some(cursor) = self.cursor(tree) else { return };
        let rows = motion.rows(height);
        let target = match motion {
            Motion::Right if !self.is_open(cursor) => return self.open(tree, cursor),
            Motion::Left if self.open.remove(&cursor) => return,
            Motion::Right => tree.child(Some(cursor), 0),
            Motion::Left => tree.parent(cursor),
            Motion::First => tree.child(None, 0),
            Motion::Last => self.last_under(tree, None),
            _ => {
                let step =
                    |&it: &_| if rows < 0 { self.previous(tree, it) } else { self.next(tree, it) };
                successors(Some(cursor), step).take(rows.unsigned_abs() + 1).last()
            }
        };
        // Off the screen, it scrolls no further than it must.
        let is_down = rows > 0 || motion == Motion::Right;
        let edge = if is_down { usize::from(height) } else { 0 };
        self.move_to(tree, target.unwrap_or(cursor), height, edge);
    }

    /// Opens the nodes above one, and puts the cursor on it.
    pub(crate) fn reveal(&mut self, tree: &impl Tree, node: NodeId, height: u16) {
        self.open.extend(ancestry(tree, node).skip(1));
        self.move_to(tree, node, height, usize::from(height / 2));
    }

    /// Puts the cursor on `node`, for when the row under it has gone. `node` must have no closed node
    /// above it.
    pub(crate) fn put_cursor(&mut self, node: NodeId) {
        self.cursor = Some(node);
    }

    /// Moves the cursor to a row that was clicked, and says whether there was one.
    pub(crate) fn click(&mut self, tree: &impl Tree, area: Rect, at: Position) -> bool {
        let row = usize::from(at.y.saturating_sub(area.y));
        let node = self.rows(tree, area.height).get(row).copied().filter(|_| area.contains(at));
        if node.is_some() {
            (self.cursor, self.rows_above) = (node, row);
        }
        node.is_some()
    }

    pub(crate) fn open(&mut self, tree: &mut impl Tree, node: NodeId) {
        if tree.is_branch(node) {
            tree.unfold(node);
            self.open.insert(node);
        }
    }

    pub(crate) fn toggle(&mut self, tree: &mut impl Tree, node: NodeId) {
        if !self.open.remove(&node) {
            self.open(tree, node);
        }
    }

    /// Closes the branch that the cursor is on or in.
    pub(crate) fn collapse(&mut self, tree: &mut impl Tree, height: u16) {
        if self.cursor(tree).is_some_and(|cursor| !self.is_open(cursor)) {
            self.go(tree, Motion::Left, height);
        }
        if let Some(cursor) = self.cursor(tree) {
            self.open.remove(&cursor);
        }
    }

    /// Closes all but `node` and those above it.
    pub(crate) fn close_others(&mut self, tree: &impl Tree, node: NodeId) {
        self.open.retain(|&open| ancestry(tree, node).any(|it| it == open));
    }

    fn move_to(&mut self, tree: &impl Tree, node: NodeId, height: u16, otherwise_row: usize) {
        let row = self.rows(tree, height).iter().position(|&it| it == node);
        (self.cursor, self.rows_above) = (Some(node), row.unwrap_or(otherwise_row));
    }

    fn next(&self, tree: &impl Tree, node: NodeId) -> Option<NodeId> {
        let inside = tree.child(Some(node), 0).filter(|_| self.is_open(node));
        inside.or_else(|| {
            let mut places = ancestry(tree, node).map(|it| tree.place(it));
            places.find_map(|(parent, position)| tree.child(parent, position + 1))
        })
    }

    fn previous(&self, tree: &impl Tree, node: NodeId) -> Option<NodeId> {
        let (parent, position) = tree.place(node);
        let Some(before) = position.checked_sub(1) else { return parent };
        self.last_under(tree, tree.child(parent, before))
    }

    /// The last row under a node, or of the whole tree.
    fn last_under(&self, tree: &impl Tree, mut node: Option<NodeId>) -> Option<NodeId> {
        while node.is_none_or(|it| self.is_open(it))
            && let Some(last) = tree.child_count(node).checked_sub(1)
        {
            node = Some(tree.child(node, last)?);
        }
        node
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::tree::Arena;

    /// Roots with no children, of which it counts each look.
    struct Flat(usize, Cell<usize>);

    impl Tree for Flat {
        fn child_count(&self, parent: Option<NodeId>) -> usize {
            parent.map_or(self.0, |_| 0)
        }

        fn child(&self, parent: Option<NodeId>, position: usize) -> Option<NodeId> {
            self.1.set(self.1.get() + 1);
            (position < self.child_count(parent)).then_some(position)
        }

        fn place(&self, node: NodeId) -> (Option<NodeId>, usize) {
            (None, node)
        }
    }

    /// 0 has 1 and 3, 1 has 2, and 4 stands alone.
    fn nested() -> Arena<()> {
        let mut tree = Arena::default();
        for parent in [None, Some(0), Some(1), Some(0), None] {
            tree.add(parent, ());
        }
        tree
    }

    #[test]
    fn a_step_looks_at_as_many_nodes_in_a_tree_of_any_size() {
        let looks = |size| {
            let (mut tree, mut outline) = (Flat(size, Cell::new(0)), Outline::default());
            for motion in [Motion::Pages(1), Motion::Last, Motion::Lines(-1), Motion::First] {
                outline.go(&mut tree, motion, 20);
            }
            tree.1.get()
        };
        assert_eq!(looks(100), looks(1_000_000_000));
    }

    #[test]
    fn it_scrolls_only_when_the_cursor_would_leave_the_screen() {
        let (mut tree, mut outline) = (Flat(10, Cell::new(0)), Outline::default());
        let mut after = |lines| {
            outline.go(&mut tree, Motion::Lines(lines), 3);
            outline.rows(&tree, 3)
        };
        assert_eq!(
            [2, 1, -2, -1, 99].map(&mut after),
            [[0, 1, 2], [1, 2, 3], [1, 2, 3], [0, 1, 2], [7, 8, 9]]
        );
    }

    #[test]
    fn revealing_opens_the_way_and_collapsing_closes_it() {
        let (mut tree, mut outline) = (nested(), Outline::default());
        outline.reveal(&tree, 2, 9);
        assert_eq!(outline.rows(&tree, 9), [0, 1, 2, 3, 4]);
        outline.collapse(&mut tree, 9);
        assert_eq!((outline.cursor(&tree), outline.rows(&tree, 9)), (Some(1), vec![0, 1, 3, 4]));
        outline.collapse(&mut tree, 9);
        assert_eq!((outline.cursor(&tree), outline.rows(&tree, 9)), (Some(0), vec![0, 4]));
    }

    #[test]
    fn hiding_keeps_the_way_to_what_is_shown() {
        let (mut tree, mut outline) = (nested(), Outline::default());
        tree.show_only(|id, ()| id == 3);
        outline.reveal(&tree, 3, 9);
        assert_eq!(outline.rows(&tree, 9), [0, 3]);
    }
}
