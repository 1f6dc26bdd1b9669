//! Drawing the rows of a tree.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{NodeId, Outline, Tree, ancestry};
use crate::palette::{FAINT, KEY, ON_CURSOR};
use crate::text::{cells, draw_char, draw_scrolled};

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
            screen.set_style(Rect { width: covered.right() - row.x, ..row }, ON_CURSOR);
        }
    }
}

/// Draws a tree whose rows are lines of any length, without their first `scrolled` columns.
pub(crate) fn draw_lines(
    screen: &mut Buffer,
    area: Rect,
    (tree, outline): (&impl Tree, &Outline),
    scrolled: u16,
    line_of: impl Fn(NodeId) -> Line<'static>,
) {
    for (row, node) in area.rows().zip(outline.rows(tree, area.height)) {
        let mark = match (tree.is_branch(node), outline.is_open(node)) {
            (false, _) => "  ",
            (true, false) => "+ ",
            (true, true) => "- ",
        };
        let mut line = line_of(node);
        line.spans.insert(0, Span::styled(mark, KEY));
        // The indent is not spelt out, as it may be thousands of columns.
        let indent = indent_of(tree, node);
        let gap = indent.saturating_sub(scrolled).min(row.width);
        draw_scrolled(
            screen,
            Rect { x: row.x + gap, width: row.width - gap, ..row },
            line,
            scrolled.saturating_sub(indent),
        );
        if outline.cursor(tree) == Some(node) {
            screen.set_style(row, ON_CURSOR);
        }
    }
}

pub(crate) fn indent_of(tree: &impl Tree, node: NodeId) -> u16 {
    cells(ancestry(tree, node).skip(1).count()).saturating_mul(INDENT)
}
