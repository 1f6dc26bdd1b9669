//! Drawing the rows of a tree.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};

use super::{NodeId, Outline, Tree, ancestry};
use crate::palette::{CURSOR, FAINT};
use crate::text::{cells, draw_char};

const INDENT: u16 = 2;

/// Draws each row's fold mark, and has `draw_row` fill the rest of it.
///
/// `draw_row` returns the part that the cursor should cover.
pub(crate) fn draw_tree(
    screen: &mut Buffer,
    area: Rect,
    (tree, outline): (&impl Tree, &Outline),
    mut draw_row: impl FnMut(&mut Buffer, NodeId, Rect) -> Rect,
) {
    for (row, node) in area.rows().zip(outline.rows(tree, area.height)) {
        // However deep a node is, half the row is left for its name.
        let depth = ancestry(tree, node).skip(1).take((row.width / 2 / INDENT).into()).count();
        let indent = (INDENT * cells(depth + 1)).min(row.width);
        if tree.is_branch(node) && indent >= INDENT {
            let mark = if outline.is_open(node) { '▾' } else { '▸' };
            draw_char(screen, Rect { x: row.x + indent - INDENT, ..row }, mark, FAINT);
        }
        let rest = Rect { x: row.x + indent, width: row.width - indent, ..row };
        let covered = draw_row(screen, node, rest);
        if outline.cursor(tree) == Some(node) {
            let style = CURSOR.fg(Color::Reset).remove_modifier(Modifier::DIM);
            screen.set_style(Rect { width: covered.right() - row.x, ..row }, style);
        }
    }
}
