//! One file of descriptions.
//!
//! A line is a key in lower case, any `@scopes`, and the text. Lines that start with `# ` are
//! comments.
//!
//! ```text
//! inst_retired.any  Instructions that completed.
//! mem_load_retired.*  Completed loads that {}.
//!   l1_hit  found their data in the L1 cache
//!   l1_hit @atom  found their data in the small core's L1 cache
//! unc_m_rd_cas_rank#.*  Reads from DRAM rank #: {}.
//!   bank#  bank # only
//! +drd  demand data reads
//! =atom */cpu_atom,silvermont,goldmont*
//! ```
//!
//! - `NAME` describes an event or a metric, and `metric:NAME` only a metric.
//! - `START.*` or `START_*` is a family: the sentence for every name that starts so, with one `{}`
//!   for the rest of the name.
//! - An indented line is a phrase of the family above it, and `+PART` one for every family of the
//!   file.
//! - A `#` in a key matches one number, which takes the place of `#` in that line's text.
//! - `@A,B` limits a line to models, as `MODEL` or `MODEL/PMU`, with `*` as a wildcard. Cores that
//!   share a table have its name, such as `neoverse-n2-v2`.
//! - `=NAME A,B` names a list of scopes, for that file.
//!
//! A name's own line beats a family, a longer family beats a shorter one, and a line whose scope
//! fits beats one with no scope. The rest of a name is cut at each `.` and `_`, and matched from
//! the left, the longest run of pieces first and the family's phrases before the file's. The
//! phrases are joined with commas, and one that is `-` adds nothing. If a piece has no phrase, the
//! family does not describe the name.
//!
//! The folder `common` has what is the same on every CPU, and the events that are named with their
//! PMU, as `msr/tsc`. A top-down node with no line is described by its `means` line in
//! `data/topdown`. `cargo xtask describe MODEL PREFIX` prints what the files say.

use std::ops::Range;

/// The kinds of line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    /// The description of one name.
    Name,
    /// The sentence for all names that start alike.
    Family,
    /// A phrase of the family on this line.
    PhraseOf(usize),
    /// A phrase for any family of the file.
    Part,
    /// A list of scopes.
    Set,
}

/// A file, with its lines in the order of kind and key.
#[derive(Clone, Debug, Default)]
pub(super) struct Chapter {
    text: String,
    lines: Vec<Line>,
}

/// Where the parts of a line are in its file. The key is without the signs of its kind.
#[derive(Clone, Debug)]
struct Line {
    number: usize,
    kind: Kind,
    key: Range<usize>,
    scopes: Range<usize>,
    words: Range<usize>,
}

/// A line of a file.
#[derive(Clone, Copy)]
pub(super) struct Entry<'c> {
    pub(super) chapter: &'c Chapter,
    line: &'c Line,
}

/// A line's number, and what is wrong with it.
pub(super) type Fault = (usize, &'static str);

/// A file without its comments and padding. Its lines keep their numbers.
pub(super) fn condense(file: &str) -> String {
    let mut text = String::new();
    for line in file.lines() {
        if !(line.starts_with("# ") || matches!(line.trim(), "" | "#")) {
            text += if line.starts_with(char::is_whitespace) { " " } else { "" };
            text += &line.split_whitespace().collect::<Vec<_>>().join(" ");
        }
        text.push('\n');
    }
    text
}

impl Chapter {
    /// Reads what [`condense`] gave.
    pub(super) fn parse(text: String) -> Result<Self, Fault> {
        let (mut lines, mut family, mut start) = (Vec::new(), None, 0);
        for (number, line) in (1..).zip(text.split('\n')) {
            if !line.is_empty() {
                let line = Line::parse(number, start, line, family).map_err(|it| (number, it))?;
                family = if line.kind == Kind::Family { Some(number) } else { family };
                lines.push(line);
            }
            start += line.len() + 1;
        }
        lines.sort_by_key(|line| (line.kind, &text[line.key.clone()]));
        Ok(Self { text, lines })
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.lines.iter().map(|line| Entry { chapter: self, line })
    }

    /// The entries that have a key, in the file's order.
    pub(super) fn find<'c>(
        &'c self,
        kind: Kind,
        key: &str,
    ) -> impl Iterator<Item = Entry<'c>> + use<'c> {
        let order = |line: &Line| (line.kind, &self.text[line.key.clone()]).cmp(&(kind, key));
        let from = &self.lines[self.lines.partition_point(|line| order(line).is_lt())..];
        let count = from.iter().take_while(|line| order(line).is_eq()).count();
        from[..count].iter().map(|line| Entry { chapter: self, line })
    }
}

impl Line {
    /// Reads the line that is at `start` in its file, below the family on the line `family`.
    fn parse(
        number: usize,
        start: usize,
        line: &str,
        family: Option<usize>,
    ) -> Result<Self, &'static str> {
        const NO_TEXT: &str = "expected a key, and then a text";
        let (key, rest) = line.trim_start().split_once(' ').ok_or(NO_TEXT)?;
        let (scopes, words) = match rest.strip_prefix('@') {
            Some(rest) => rest.split_once(' ').ok_or(NO_TEXT)?,
            None => (&rest[..0], rest),
        };
        let (kind, key) = if line.starts_with(' ') {
            (Kind::PhraseOf(family.ok_or("an indented phrase needs a family above it")?), key)
        } else if let Some(key) = key.strip_prefix('+') {
            (Kind::Part, key)
        } else if let Some(key) = key.strip_prefix('=') {
            (Kind::Set, key)
        } else if let Some(key) = key.strip_suffix('*') {
            if !key.ends_with(['.', '_']) || words.matches("{}").count() != 1 {
                return Err("a family's key ends in `.*` or `_*`, and its text has one `{}`");
            }
            (Kind::Family, key)
        } else {
            (Kind::Name, key)
        };
        if key.contains(|it: char| it.is_ascii_uppercase()) {
            return Err("a key is in lower case");
        }
        let [key, scopes, words] = [key, scopes, words].map(|part| {
            let at = start + (part.as_ptr().addr() - line.as_ptr().addr());
            at..at + part.len()
        });
        Ok(Self { number, kind, key, scopes, words })
    }
}

impl<'c> Entry<'c> {
    pub(super) fn line_number(self) -> usize {
        self.line.number
    }

    pub(super) fn kind(self) -> Kind {
        self.line.kind
    }

    pub(super) fn key(self) -> &'c str {
        &self.chapter.text[self.line.key.clone()]
    }

    pub(super) fn words(self) -> &'c str {
        &self.chapter.text[self.line.words.clone()]
    }

    /// The patterns of the models that it is limited to, with the file's named lists written out.
    pub(super) fn scopes(self) -> impl Iterator<Item = &'c str> {
        self.chapter.text[self.line.scopes.clone()].split_terminator(',').flat_map(move |scope| {
            self.chapter.find(Kind::Set, scope).next().map_or(scope, Self::words).split(',')
        })
    }

    pub(super) fn is_scoped(self) -> bool {
        !self.line.scopes.is_empty()
    }
}
