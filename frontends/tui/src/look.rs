//! Fitting a finished screen to what the terminal can show.

use std::env;

use ratatui::buffer::Buffer;
use ratatui::style::Color;

/// Terminals whose fonts lack the block characters.
const PLAIN_TERMINALS: [&str; 4] = ["vt", "ansi", "dumb", "linux"];

/// The characters that the panels draw with, and what stands for each in ASCII.
const STAND_INS: [(&str, &str); 10] = [
    ("▁▂▃▄▅▆▇█", ".,:-=+*#"),
    ("▏▎▍▌▋▊▉", "...===="),
    ("░▒▓▚", ":+%x"),
    ("─│┌┐└┘├┤┬┴", "-|++++++++"),
    ("▸▾▲×", "+-^x"),
    ("←→↑↓", "<>^v"),
    ("┄", "_"),
    ("●", "*"),
    ("·", "?"),
    ("…", "~"),
];

/// What a terminal can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Look {
    has_unicode: bool,
    has_colour: bool,
}

/// Unicode and colour.
impl Default for Look {
    fn default() -> Self {
        Self { has_unicode: true, has_colour: true }
    }
}

impl Look {
    /// What `NO_COLOR`, `TERM` and the locale say. An unset locale is taken to be UTF-8.
    pub fn from_environment() -> Self {
        Self::from_variables(|name| env::var(name).ok().filter(|value| !value.is_empty()))
    }

    pub(crate) fn from_variables(value_of: impl Fn(&str) -> Option<String>) -> Self {
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(&value_of);
        let terminal = value_of("TERM").unwrap_or_default();
        Self {
            has_unicode: locale
                .is_none_or(|it| it.to_lowercase().replace('-', "").contains("utf8"))
                && !PLAIN_TERMINALS.iter().any(|plain| terminal.starts_with(plain)),
            has_colour: value_of("NO_COLOR").is_none(),
        }
    }

    /// Limits the look to ASCII.
    #[must_use]
    pub fn in_ascii(self) -> Self {
        Self { has_unicode: false, ..self }
    }

    /// Whether two colours can share a cell.
    pub(crate) fn is_rich(self) -> bool {
        self.has_unicode && self.has_colour
    }

    pub(crate) fn apply(self, screen: &mut Buffer) {
        for cell in &mut screen.content {
            if !self.has_colour {
                cell.set_fg(Color::Reset).set_bg(Color::Reset);
            }
            if !self.has_unicode && !cell.symbol().is_ascii() {
                cell.set_char(stand_in(cell.symbol()).unwrap_or('?'));
            }
        }
    }
}

fn stand_in(symbol: &str) -> Option<char> {
    let mut pairs = STAND_INS.iter().flat_map(|(drawn, ascii)| drawn.chars().zip(ascii.chars()));
    pairs.find(|(drawn, _)| symbol.starts_with(*drawn)).map(|(_, ascii)| ascii)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_decides() {
        let look = |variables: &[(&str, &str)]| {
            let value_of = |name: &str| variables.iter().find(|it| it.0 == name);
            let look = Look::from_variables(|name| Some(value_of(name)?.1.into()));
            (look.has_unicode, look.has_colour)
        };
        assert_eq!(look(&[("TERM", "xterm")]), (true, true));
        assert_eq!(look(&[("LANG", "de_DE.utf8"), ("NO_COLOR", "1")]), (true, false));
        assert_eq!(look(&[("LANG", "C.UTF-8"), ("LC_ALL", "C")]), (false, true));
        assert_eq!(look(&[("LANG", "C.UTF-8"), ("TERM", "vt220")]), (false, true));
    }

    #[test]
    fn each_character_has_one_stand_in() {
        assert!(STAND_INS.iter().all(|(drawn, ascii)| drawn.chars().count() == ascii.len()));
    }
}
