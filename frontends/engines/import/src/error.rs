use std::fmt;

/// The most of a line that an error shows.
const MAX_CHARACTERS_SHOWN: usize = 200;

/// Why a file cannot be read.
///
/// It prints as what was expected. The line's number, its text and a remedy come separately.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    message: String,
    line: Option<u64>,
    text: Option<String>,
    hint: Option<&'static str>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), line: None, text: None, hint: None }))
    }

    pub(crate) fn at(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    pub(crate) fn with_text(mut self, text: &str) -> Self {
        let printable = |c: char| if c.is_control() && c != '\t' { '\u{fffd}' } else { c };
        let mut characters = text.trim().chars().map(printable);
        let mut shown: String = characters.by_ref().take(MAX_CHARACTERS_SHOWN).collect();
        shown.extend(characters.next().map(|_| "..."));
        self.0.text = Some(shown);
        self
    }

    pub(crate) fn with_hint(mut self, hint: &'static str) -> Self {
        self.0.hint = Some(hint);
        self
    }

    /// The number of the line at fault, from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The line at fault, shortened and safe to print.
    pub fn text(&self) -> Option<&str> {
        self.0.text.as_deref()
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
