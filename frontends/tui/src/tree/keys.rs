//! The keys that every tree has.

use ratatui::layout::Rect;

use super::{Outline, Tree};
use crate::input::{Input, Motion};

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
}
