//! Keys to give a browser, and its screen as text.

use proptest::prelude::*;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use crate::input::{Input, Motion};

/// A line feed is Enter.
pub(crate) fn typed(keys: &str) -> impl Iterator<Item = Input> {
    keys.chars().map(|key| match key {
        '\n' => Input::Enter,
        '\t' => Input::Tab,
        '\x1b' => Input::Escape,
        _ => Input::Char(key),
    })
}

/// Mostly one of `keys`, and else Enter, Escape, a motion or a click.
pub(crate) fn any_input(keys: &str) -> impl Strategy<Value = Input> + use<> {
    let motions = [Motion::Pages(1), Motion::Lines(-3), Motion::Last, Motion::Left, Motion::Right];
    prop_oneof![
        6 => prop::sample::select(typed(keys).collect::<Vec<_>>()),
        3 => prop::sample::select(vec![Input::Enter, Input::Enter, Input::Escape, Input::Backspace]),
        2 => prop::sample::select(motions.to_vec()).prop_map(Input::Move),
        1 => (0..90_u16, 0..30_u16).prop_map(|at| Input::Click(Position::from(at))),
    ]
}

pub(crate) fn text_of(screen: &Buffer) -> String {
    let line = |row: Rect| row.positions().map(|at| screen[at].symbol()).collect::<String>();
    screen.area.rows().map(|row| line(row).trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}
