//! What the user does, with the terminals' many spellings of it made one.

use ratatui::crossterm::event::{
    KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Char(char),
    Control(char),
    Enter,
    Escape,
    Backspace,
    Tab,
    BackTab,
    Help,
    Move(Motion),
    Click(Position),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Motion {
    Lines(i8),
    Pages(i8),
    First,
    Last,
    Left,
    Right,
}

impl Input {
    /// The inputs of a key. Escape and a key in quick succession arrive as that key with Alt.
    pub(crate) fn of_key(key: KeyEvent) -> impl Iterator<Item = Self> {
        let escape = key.modifiers.contains(KeyModifiers::ALT).then_some(Self::Escape);
        escape.into_iter().chain(Self::without_alt(key))
    }

    fn without_alt(key: KeyEvent) -> Option<Self> {
        let with_control = key.modifiers.contains(KeyModifiers::CONTROL);
        Some(match key.code {
            // Serial terminals send these for Backspace and Enter.
            KeyCode::Char('h') if with_control => Self::Backspace,
            KeyCode::Char('j') if with_control => Self::Enter,
            KeyCode::Char(letter) if with_control => Self::Control(letter),
            KeyCode::Char(character) => Self::Char(character),
            KeyCode::Enter => Self::Enter,
            KeyCode::Esc => Self::Escape,
            KeyCode::Backspace => Self::Backspace,
            KeyCode::Tab => Self::Tab,
            KeyCode::BackTab => Self::BackTab,
            KeyCode::F(1) => Self::Help,
            KeyCode::Up => Self::Move(Motion::Lines(-1)),
            KeyCode::Down => Self::Move(Motion::Lines(1)),
            KeyCode::PageUp => Self::Move(Motion::Pages(-1)),
            KeyCode::PageDown => Self::Move(Motion::Pages(1)),
            KeyCode::Home => Self::Move(Motion::First),
            KeyCode::End => Self::Move(Motion::Last),
            KeyCode::Left => Self::Move(Motion::Left),
            KeyCode::Right => Self::Move(Motion::Right),
            _ => return None,
        })
    }

    pub(crate) fn of_mouse(mouse: MouseEvent) -> Option<Self> {
        match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => {
                Some(Self::Click(Position::new(mouse.column, mouse.row)))
            }
            MouseEventKind::ScrollUp => Some(Self::Move(Motion::Lines(-3))),
            MouseEventKind::ScrollDown => Some(Self::Move(Motion::Lines(3))),
            _ => None,
        }
    }

    /// The motion that a key stands for, with vi's keys, for where no text is being typed.
    pub(crate) fn motion(self) -> Option<Motion> {
        Some(match self {
            Self::Move(motion) => motion,
            Self::Char('k') => Motion::Lines(-1),
            Self::Char('j') => Motion::Lines(1),
            Self::Control('b' | 'u') => Motion::Pages(-1),
            Self::Control('f' | 'd') => Motion::Pages(1),
            Self::Char('g') => Motion::First,
            Self::Char('G') => Motion::Last,
            Self::Char('h') => Motion::Left,
            Self::Char('l') => Motion::Right,
            _ => return None,
        })
    }

    /// Applies it to a line that is being typed, and says whether it was meant for that.
    pub(crate) fn edit(self, text: &mut String) -> bool {
        match self {
            Self::Char(character) => text.push(character),
            Self::Backspace => drop(text.pop()),
            Self::Control('u') => text.clear(),
            Self::Control('w') => text.truncate(text.trim_end().rfind(' ').map_or(0, |at| at + 1)),
            _ => return false,
        }
        true
    }
}

impl Motion {
    /// How many rows it goes down where `height` of them are shown.
    pub(crate) fn rows(self, height: u16) -> isize {
        let page = isize::try_from(height.saturating_sub(1).max(1)).unwrap_or(1);
        match self {
            Self::Lines(lines) => lines.into(),
            Self::Pages(pages) => isize::from(pages) * page,
            Self::First => isize::MIN,
            Self::Last => isize::MAX,
            Self::Left | Self::Right => 0,
        }
    }
}
