//! Compiles regular expressions into automata that need no regex engine to run.
//!
//! This is Glushkov's construction: one state for each range of bytes in the expression, entered
//! only on a byte of that range, and so no empty transitions.

use std::collections::VecDeque;
use std::iter;

use pmuscope_core::internal::State;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

/// The limit on states, since the reader keeps a set of them in one word.
const MAX_STATES: u32 = u64::BITS;

/// An automaton that matches whole strings, starting from state 0.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pattern {
    pub(crate) states: Vec<State>,
}

/// The states at which a part of the expression can begin and end.
#[derive(Clone, Copy)]
struct Fragment {
    first: u64,
    last: u64,
    may_be_empty: bool,
}

impl Fragment {
    const EMPTY: Self = Self { first: 0, last: 0, may_be_empty: true };
    const IMPOSSIBLE: Self = Self { may_be_empty: false, ..Self::EMPTY };

    fn or(self, other: Self) -> Self {
        Self {
            first: self.first | other.first,
            last: self.last | other.last,
            may_be_empty: self.may_be_empty || other.may_be_empty,
        }
    }
}

impl Pattern {
    pub(crate) fn compile(expression: &str) -> Result<Self, String> {
        let mut parser = ParserBuilder::new().unicode(false).utf8(false).build();
        let tree = parser.parse(expression).map_err(|error| match error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            other => other.to_string(),
        })?;

        let mut pattern = Self { states: Vec::new() };
        let start = pattern.range(0, 0)?;
        let body = pattern.fragment(&tree)?;
        let whole = pattern.join(start, body);
        pattern.members(whole.last).for_each(|state| state.accepts = true);
        Ok(pattern)
    }

    /// Some printable strings that match, shortest first.
    pub(crate) fn examples(&self) -> impl Iterator<Item = String> {
        /// Bounds the search, which `.*` would otherwise make exponential.
        const MAX_PENDING: usize = 4096;

        let mut pending = VecDeque::from([(String::new(), self.states[0])]);
        let prefixes = iter::from_fn(move || {
            let (prefix, state) = pending.pop_front()?;
            let steps = (self.states.iter().enumerate())
                .filter(|(index, _)| state.successors >> index & 1 == 1)
                .flat_map(|(_, &next)| (next.lowest..=next.highest).map(move |byte| (byte, next)))
                .filter(|(byte, _)| byte.is_ascii_graphic())
                .map(|(byte, next)| (format!("{prefix}{}", char::from(byte)), next));
            pending.extend(steps.take(MAX_PENDING - pending.len()));
            Some((prefix, state))
        });
        let prefixes = prefixes.take(MAX_PENDING * MAX_STATES as usize);
        prefixes.filter_map(|(text, state)| state.accepts.then_some(text))
    }

    fn fragment(&mut self, tree: &Hir) -> Result<Fragment, String> {
        match tree.kind() {
            // Matching is of whole strings, so anchors add nothing.
            HirKind::Empty | HirKind::Look(Look::Start | Look::End) => Ok(Fragment::EMPTY),
            HirKind::Literal(text) => self.sequence(&text.0, |it, &byte| it.range(byte, byte)),
            HirKind::Class(class) => self.class(class),
            HirKind::Capture(group) => self.fragment(&group.sub),
            HirKind::Concat(parts) => self.sequence(parts, Self::fragment),
            HirKind::Alternation(choices) => choices
                .iter()
                .try_fold(Fragment::IMPOSSIBLE, |any, choice| Ok(any.or(self.fragment(choice)?))),
            HirKind::Repetition(repetition) => self.repetition(repetition),
            HirKind::Look(_) => Err("only the anchors ^ and $ are supported".into()),
        }
    }

    fn range(&mut self, lowest: u8, highest: u8) -> Result<Fragment, String> {
        if self.states.len() == MAX_STATES as usize {
            return Err(format!("the pattern needs more than {MAX_STATES} states"));
        }
        let state = 1 << self.states.len();
        self.states.push(State { lowest, highest, ..State::default() });
        Ok(Fragment { first: state, last: state, may_be_empty: false })
    }

    fn class(&mut self, class: &Class) -> Result<Fragment, String> {
        let bytes = match class {
            Class::Bytes(bytes) => bytes.clone(),
            Class::Unicode(class) => class.to_byte_class().ok_or("only ASCII is supported")?,
        };
        // It would take no state, so nothing would bound its repetition.
        if bytes.ranges().is_empty() {
            return Err("a character class is empty".into());
        }
        bytes.iter().try_fold(Fragment::IMPOSSIBLE, |any, range| {
            Ok(any.or(self.range(range.start(), range.end())?))
        })
    }

    /// Writes out each copy, and lets the last one loop if there is no upper bound.
    fn repetition(&mut self, repetition: &Repetition) -> Result<Fragment, String> {
        let copies = repetition.max.unwrap_or(repetition.min.max(1));
        self.sequence(0..copies, |pattern, index| {
            let copy = pattern.fragment(&repetition.sub)?;
            if repetition.max.is_none() && index + 1 == copies {
                pattern.join(copy, copy);
            }
            Ok(if index < repetition.min { copy } else { copy.or(Fragment::EMPTY) })
        })
    }

    fn sequence<T>(
        &mut self,
        parts: impl IntoIterator<Item = T>,
        compile: impl Fn(&mut Self, T) -> Result<Fragment, String>,
    ) -> Result<Fragment, String> {
        parts.into_iter().try_fold(Fragment::EMPTY, |before, part| {
            let after = compile(self, part)?;
            Ok(self.join(before, after))
        })
    }

    fn join(&mut self, before: Fragment, after: Fragment) -> Fragment {
        self.members(before.last).for_each(|state| state.successors |= after.first);
        Fragment {
            first: before.first | if before.may_be_empty { after.first } else { 0 },
            last: after.last | if after.may_be_empty { before.last } else { 0 },
            may_be_empty: before.may_be_empty && after.may_be_empty,
        }
    }

    fn members(&mut self, set: u64) -> impl Iterator<Item = &mut State> {
        let numbered = self.states.iter_mut().enumerate();
        numbered.filter_map(move |(index, state)| (set >> index & 1 == 1).then_some(state))
    }
}
