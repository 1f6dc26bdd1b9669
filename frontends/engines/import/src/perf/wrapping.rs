//! Joins the pieces of a line that a terminal, a mailer or a JSON formatter has broken up.
//!
//! A line is joined with those after it only if they start no row of their own, and the whole is a
//! line of perf's.

use super::entry::{Confidence, Entry};
use super::form::Form;
use super::names::is_unit;
use super::number::{self, starts_with_digit, timestamp};
use super::words::{split_word, unpadded, without_margin};
use super::{frame, place, table, text};
use crate::Lines;

/// The widths that a terminal can have, even after a log's stamp has been taken off.
const WIDTHS: std::ops::RangeInclusive<usize> = 32..=500;
const USUAL_WIDTH: usize = 80;
/// The width under which a row has more likely lost its padding than its end.
const MIN_LIKELY_WIDTH: usize = 60;
/// The number of fields in a row, from the count to the metric's unit.
const FIELDS_IN_ROW: usize = 7;
const MAX_PIECES_OF_ROW: usize = 5;
/// The most lines that are joined into a JSON object or a title, whose end is plain to see.
const MAX_PIECES: usize = 64;
const LONGEST_JOINED: usize = 64 << 10;

#[derive(Debug, Default)]
pub(super) struct Wrapping {
    /// The width of the widest line that was found to be wrapped.
    width: Option<usize>,
}

/// What the reader knows when it comes to a line.
#[derive(Clone, Copy)]
pub(super) struct Context<'c> {
    pub(super) form: &'c Form,
    pub(super) mark: Option<char>,
    /// Whether only perf prints here.
    pub(super) is_in_table: bool,
}

pub(super) struct Joined {
    pub(super) text: String,
    pub(super) pieces: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Object,
    Title,
    TableHeader,
    Text,
    Separated,
}

impl Wrapping {
    /// The whole of the next line, if it is in pieces. No line is used up.
    #[inline]
    pub(super) fn join(&mut self, lines: &mut Lines, context: Context<'_>) -> Option<Joined> {
        let (line, after) = lines.peek_with_rest()?;
        if is_plainly_whole(line.as_bytes(), after.as_bytes()) {
            return None;
        }
        // The next interval may be long in coming.
        if after.is_empty() && self.width.is_none() && timestamp(unpadded(line)).is_some() {
            return None;
        }
        if is_like_next(line, after, context.form) {
            return None;
        }
        let kind = Kind::of(line)?;
        let (line, next) = lines.peek_with_later(1)?;
        if !self.continues(kind, line, unquoted(next, line), context) {
            return None;
        }
        self.gather(kind, lines, context)
    }

    fn gather(&mut self, kind: Kind, lines: &mut Lines, context: Context<'_>) -> Option<Joined> {
        let mut text = lines.peek_with_rest()?.0.to_owned();
        let width = text.chars().count();
        let has_plain_end = matches!(kind, Kind::Object | Kind::Title);
        let mut whole = None;
        for index in 1..if has_plain_end { MAX_PIECES } else { MAX_PIECES_OF_ROW } {
            let Some((first, next)) = lines.peek_with_later(index) else { break };
            let next = unquoted(next, first);
            if text.len() + next.len() > LONGEST_JOINED
                || !self.continues(kind, &text, next, context)
            {
                break;
            }
            text.extend([if has_lost_space(kind, &text, next) { " " } else { "" }, next]);
            if kind.is_whole(&text, context) {
                whole = Some((text.len(), index + 1));
            }
        }
        let (length, pieces) = whole?;
        text.truncate(length);
        self.width = self.width.max(Some(width));
        Some(Joined { text, pieces })
    }

    /// Whether `next` may be the rest of `start`.
    fn continues(&self, kind: Kind, start: &str, next: &str, context: Context<'_>) -> bool {
        let rest = unpadded(next);
        match kind {
            Kind::Text if rest.is_empty() => !next.is_empty() && self.fills_lines(start),
            _ if rest.is_empty() => false,
            Kind::Object => !is_closed_object(start) && !rest.starts_with('{'),
            Kind::Title => !is_closed_title(start),
            _ if timestamp(rest).is_some() => false,
            Kind::TableHeader => true,
            Kind::Text => frame::parse(rest).is_none() && self.text_continues(start, next, context),
            Kind::Separated => {
                frame::parse(rest).is_none() && self.fields_continue(start, next, context)
            }
        }
    }

    fn text_continues(&self, start: &str, next: &str, context: Context<'_>) -> bool {
        let (row, rest) = (without_margin(start).trim_end(), unpadded(next));
        let after_number = |text: &str| {
            text.trim_start_matches(|it: char| it.is_ascii_digit() || " +-.,%".contains(it)).len()
        };
        if row.rsplit_once(['(', '[']).is_some_and(|(_, inside)| after_number(inside) == 0) {
            return rest[rest.len() - after_number(rest)..].starts_with([')', ']']);
        }
        if row.ends_with("%)") {
            return false;
        }
        if rest.starts_with('(') {
            return true;
        }
        let has_share = rest.trim_end().ends_with("%)") || rest.contains("( +-");
        let is_likely = || {
            let is_wide = context.is_in_table && start.len() >= MIN_LIKELY_WIDTH;
            has_share || is_wide || self.fills_lines(start)
        };
        let own = || text::parse(rest, context.mark);
        let is_row = || matches!(own(), Entry::Count(row) if row.confidence > Confidence::Unlikely);
        let is_indented_number = starts_with_digit(rest) && rest.len() < next.len();
        match row.split_once('#') {
            Some(_) if rest.contains('#') || starts_with_place_or_placeholder(rest) => false,
            // The rest of a metric, such as `5.489 GHz`, looks much like a row.
            Some((_, metric)) if after_number(metric) == 0 => !is_spaced_as_row(rest),
            Some((_, metric)) if metric.contains('%') && is_rest_of_name(next) => true,
            Some(_) => is_likely() && !is_indented_number && !is_row(),
            None => match context.parse_text(row) {
                Entry::Damaged(_) | Entry::Continuation(_) => true,
                Entry::Count(_) | Entry::Group { .. } if rest.starts_with('#') => true,
                Entry::Count(_) => {
                    let continues_word = rest.len() == next.len() && !start.ends_with(' ');
                    (rest.contains('#') && rest.len() == next.len()
                        || continues_word && is_likely())
                        && matches!(own(), Entry::Foreign | Entry::Damaged(_))
                        && !starts_with_place_or_placeholder(rest)
                }
                _ => false,
            },
        }
    }

    fn fields_continue(&self, start: &str, next: &str, context: Context<'_>) -> bool {
        let own = context.form.read(next, context.mark).0;
        // The later terms of a raw event, as in `1,umask=2/,`, pass for a count and its name.
        if matches!(&own, Entry::Count(row)
            if row.reading.shares.running.is_some() && row.name.matches('/').count() % 2 == 0)
        {
            return false;
        }
        match context.form.read(start, context.mark) {
            (Entry::Count(row), form) if row.reading.shares.running.is_some() => {
                let Form::Csv(csv) = form.as_ref().unwrap_or(context.form) else { return false };
                let is_cut = !csv.has_metric_fields(without_margin(start));
                matches!(own, Entry::Foreign | Entry::Count(_)) && self.fills_lines(start)
                    || is_cut && next.contains(&csv.separator) && !matches!(own, Entry::Count(_))
            }
            (Entry::Remark | Entry::Group { .. }, _) => {
                matches!(own, Entry::Foreign) && self.fills_lines(start)
            }
            _ => true,
        }
    }

    /// Whether a text ends at the right margin.
    fn fills_lines(&self, text: &str) -> bool {
        text.chars().count().is_multiple_of(self.width.unwrap_or(USUAL_WIDTH))
    }
}

impl Context<'_> {
    fn parse_text(self, line: &str) -> Entry<'_> {
        let form = if let Form::Table(_) = self.form { self.form } else { &Form::Text };
        form.parse(without_margin(line), self.mark)
    }
}

impl Kind {
    fn of(line: &str) -> Option<Self> {
        let text = without_margin(line);
        Some(if text.starts_with('{') {
            Self::Object
        } else if matches!(number::grouped(text.trim_end()), Some((_, "")))
            && text.len() < line.len()
        {
            // A mailer moves a long name to a line of its own.
            Self::Text
        } else if !WIDTHS.contains(&line.len()) {
            return None;
        } else if text.starts_with(frame::TITLE) {
            Self::Title
        } else if table::may_start_header(text) {
            Self::TableHeader
        } else if text.contains("   ") || text.starts_with('#') || text.contains(" # ") {
            Self::Text
        } else {
            Self::Separated
        })
    }

    fn is_whole(self, text: &str, context: Context<'_>) -> bool {
        let entry = match self {
            Self::Title => return is_closed_title(text),
            Self::Object if !is_closed_object(text) => return false,
            Self::Text => context.parse_text(text),
            _ => context.form.read(text, context.mark).0,
        };
        match entry {
            Entry::TableHeader(_) => true,
            _ if self == Self::TableHeader => false,
            Entry::Count(row) if self == Self::Separated => row.reading.shares.running.is_some(),
            Entry::Count(row) => row.confidence > Confidence::Unlikely,
            Entry::Figures(_) | Entry::Group { .. } | Entry::Continuation(_) => true,
            Entry::Remark => self != Self::Text,
            _ => false,
        }
    }
}

/// Whether a line is plainly not wrapped, as nearly all of a long file are. `after` is the text
/// that follows.
#[inline]
fn is_plainly_whole(line: &[u8], after: &[u8]) -> bool {
    // The rows of an interval start with the same time.
    match (line.first_chunk::<16>(), after.first_chunk::<16>()) {
        (Some(own), Some(next)) if own == next && own[15] != b' ' => true,
        _ => line.ends_with(b"}") || line.ends_with(b"%)"),
    }
}

/// Whether a line and the next each have a metric, or as many fields as each other and a whole row.
fn is_like_next(line: &str, after: &str, form: &Form) -> bool {
    let next = &after[..memchr::memchr(b'\n', after.as_bytes()).unwrap_or(0)];
    match form {
        Form::Text => !line.starts_with('{') && line.contains('#') && next.contains('#'),
        Form::Csv(csv) => {
            let [own, others] = [line, next].map(|text| {
                memchr::memchr_iter(csv.separator.as_bytes()[0], text.as_bytes()).count()
            });
            own == others && own + 1 >= FIELDS_IN_ROW
        }
        Form::Json | Form::Table(_) => false,
    }
}

fn is_closed_object(text: &str) -> bool {
    text.trim_end_matches([' ', ',']).ends_with('}')
}

fn is_closed_title(text: &str) -> bool {
    ["':", " runs):"].iter().any(|end| text.trim_end().ends_with(end))
}

fn starts_with_place_or_placeholder(text: &str) -> bool {
    text.starts_with("<n") || place::location(split_word(text).0).is_some_and(|it| it.1.is_empty())
}

/// Whether a line may be the end of a node's name, as `ion_mispredicts` is.
fn is_rest_of_name(line: &str) -> bool {
    line.contains('_')
        && line.trim_end().bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn is_spaced_as_row(text: &str) -> bool {
    let (count, rest) = split_word(text);
    starts_with_digit(count)
        && (text[count.len()..].starts_with("    ") || is_unit(split_word(rest).0))
}

/// Whether the line was broken at a space, which was then dropped.
fn has_lost_space(kind: Kind, start: &str, next: &str) -> bool {
    let last_word = start.rsplit(' ').next().unwrap_or_default();
    let ends_count = starts_with_digit(last_word) && next.starts_with(char::is_alphabetic);
    let ends_word = next.starts_with(['#', '(']) || is_unit(last_word) || ends_count;
    start.ends_with("<not") && !next.starts_with(' ') || kind == Kind::Text && ends_word
}

/// A piece without a mailer's quoting, which is that of the first.
fn unquoted<'l>(piece: &'l str, first: &str) -> &'l str {
    let Some(last_mark) = first[..first.len() - without_margin(first).len()].rfind('>') else {
        return piece;
    };
    let rest = piece.strip_prefix(&first[..=last_mark]).unwrap_or(piece);
    rest.strip_prefix(' ').unwrap_or(rest)
}
