//! Messages for the user: a cause, the text at fault, and hints.

use std::fmt::{self, Display};
use std::ops::Range;

use pmuscope_format::{JsonObject, plain};

/// How many characters of a long text are shown on each side of a fault.
const CONTEXT: usize = 48;
const MOST_SUGGESTIONS: usize = 5;
const MOST_NAMES: usize = 8;
const NEXT_LINE: &str = "\n    ";

/// A function that shows the user a warning, after which the work goes on.
pub type Warn = fn(&Message);

/// A cause, with the text at fault and what to do about it on further lines.
#[derive(Clone, Debug)]
pub struct Message {
    cause: String,
    excerpt: Option<Box<Excerpt>>,
    hints: Vec<String>,
}

#[derive(Clone, Debug)]
struct Excerpt {
    text: String,
    span: Range<usize>,
}

impl Message {
    /// A message with only a cause.
    pub fn new(cause: impl Display) -> Self {
        Self { cause: cause.to_string(), excerpt: None, hints: Vec::new() }
    }

    /// Says where the cause lies.
    #[must_use]
    pub fn at(self, place: impl Display) -> Self {
        Self { cause: format!("{place}: {}", self.cause), ..self }
    }

    /// Shows `text`, and no other, with carets under `span`.
    #[must_use]
    pub fn pointing_at(self, text: &str, span: Range<usize>) -> Self {
        Self { excerpt: Some(Box::new(Excerpt { text: text.to_owned(), span })), ..self }
    }

    /// Adds a line that says what to do.
    #[must_use]
    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    /// Its cause and its hints.
    pub(crate) fn parts(&self) -> (&str, &[String]) {
        (&self.cause, &self.hints)
    }

    /// Adds its parts to a row of JSON Lines.
    pub(crate) fn add_to(&self, row: &mut JsonObject<'_>) {
        row.text("cause", &self.cause);
        if let Some(Excerpt { text, span }) = self.excerpt.as_deref() {
            row.text("text", text).bare("start", span.start).bare("end", span.end);
        }
        row.texts("hints", || self.hints.iter());
    }

    /// Adds the names that are most like `typed`, or else `otherwise`.
    #[must_use]
    pub fn suggesting<'n>(
        self,
        typed: &str,
        names: impl IntoIterator<Item = &'n str>,
        otherwise: &str,
    ) -> Self {
        match near_matches(typed, names).as_slice() {
            [] => self.hint(otherwise),
            [only] => self.hint(format_args!("did you mean {only}?")),
            [most @ .., last] => {
                self.hint(format_args!("did you mean {} or {last}?", most.join(", ")))
            }
        }
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        plain(&self.cause).fmt(f)?;
        if let Some(excerpt) = &self.excerpt {
            excerpt.fmt(f)?;
        }
        self.hints.iter().try_for_each(|hint| write!(f, "{NEXT_LINE}{}", plain(hint)))
    }
}

impl Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { text, span } = self;
        let (Some(before), Some(fault), Some(after)) =
            (text.get(..span.start), text.get(span.clone()), text.get(span.end..))
        else {
            return write!(f, "{NEXT_LINE}{}", plain(shortened(text)));
        };
        let [before, fault, after] = [end_of(before), shortened(fault), shortened(after)]
            .map(|part| plain(part.replace(['\t', '\r', '\n'], " ")).to_string());
        let (indent, width) = (before.chars().count(), fault.chars().count().max(1));
        write!(f, "{NEXT_LINE}{before}{fault}{after}{NEXT_LINE}{:indent$}{:^<width$}", "", "")
    }
}

/// The first few names, and how many more there are.
pub fn listed(names: &[impl Display]) -> String {
    let joined = |names: &[_]| names.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match names.split_at_checked(MOST_NAMES) {
        Some((shown, rest @ [_, _, ..])) => format!("{} and {} more", joined(shown), rest.len()),
        _ => joined(names),
    }
}

/// The start of a text that may be too long to show.
pub fn shortened(text: &str) -> String {
    match text.char_indices().nth(2 * CONTEXT) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.to_owned(),
    }
}

fn end_of(text: &str) -> String {
    match text.char_indices().nth_back(CONTEXT) {
        Some((cut, _)) => format!("...{}", &text[cut..]),
        None => text.to_owned(),
    }
}

/// The names with the least edit distance from `typed`, or else those that contain it.
fn near_matches<'n>(typed: &str, names: impl IntoIterator<Item = &'n str>) -> Vec<&'n str> {
    let normal = |name: &str| name.to_lowercase().replace(['_', '.'], "-");
    let typed = normal(typed);
    let most_edits = typed.len().div_ceil(4).min(4);
    let rank = |name: &str| {
        let name = normal(name);
        let edits = (name.len().abs_diff(typed.len()) <= most_edits)
            .then(|| strsim::osa_distance(&typed, &name))
            .filter(|&edits| edits <= most_edits);
        edits.or((typed.len() > 2 && name.contains(&typed)).then_some(usize::MAX))
    };
    let mut ranked: Vec<_> =
        names.into_iter().filter_map(|name| Some((rank(name)?, name.len(), name))).collect();
    ranked.sort_unstable();
    ranked.dedup();
    let best = ranked.chunk_by(|a, b| a.0 == b.0).next().unwrap_or_default();
    best.iter().take(MOST_SUGGESTIONS).map(|&(_, _, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn carets_stay_under_the_fault_after_wide_and_control_characters() {
        let message = Message::new("cause").pointing_at("\u{e9}\x1b,bad,x", 4..7);
        assert_eq!(message.to_string(), "cause\n    \u{e9}\\u{1b},bad,x\n            ^^^");
    }

    #[test]
    fn a_long_text_is_cut_around_the_fault() {
        let text = format!("{}!{}", "a".repeat(9000), "b".repeat(9000));
        let message = Message::new("cause").pointing_at(&text, 9000..9001).to_string();
        let lines: Vec<_> = message.lines().collect();
        assert!(lines[1].len() < 200);
        assert_eq!(lines[1].find('!'), lines[2].find('^'));
    }

    #[test]
    fn the_nearest_names_win_over_those_that_only_contain_the_word() {
        let names = ["page-faults", "minor-faults", "cycles", "bus-cycles"];
        assert_eq!(near_matches("PAGE_FAULT", names), ["page-faults"]);
        assert_eq!(near_matches("cylces", names), ["cycles"]);
        assert_eq!(near_matches("faults", names), ["page-faults", "minor-faults"]);
        assert!(near_matches("zz", names).is_empty());
    }
}
