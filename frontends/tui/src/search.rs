//! Searching a tree as the words are typed, and going round the matches.

use pmuscope_host::list::Keywords;
use ratatui::text::Line;

use crate::input::Input;
use crate::palette::{ALARM, CURSOR, FAINT, KEY, PLAIN};
use crate::text::span;
use crate::tree::{NodeId, Outline, Tree};

/// Words that must all occur, in any letter case. `-` and `_` are alike, as events mix them.
pub(crate) struct Query(Vec<String>);

/// A tree that can be searched. The nodes that it finds are numbered in the order of their rows.
pub(crate) trait Searchable: Tree {
    /// The matches, in order.
    fn find(&self, query: &Query) -> Vec<Match>;

    /// The nearest node at or above this one that could be found.
    fn searchable(&self, node: NodeId) -> NodeId {
        node
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub(crate) node: NodeId,
    pub(crate) fit: Fit,
}

/// How well a search fits an item, from the likeliest to be what is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    WholeName,
    InName,
    /// The name has other words for the same, or the description has the words in a row.
    InMeaning,
    InDescription,
}

#[derive(Default)]
pub(crate) struct Search {
    text: String,
    matches: Vec<Match>,
    /// While the words are being typed, the outline from before.
    origin: Option<Outline>,
}

impl Query {
    pub(crate) fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(normal).collect())
    }

    /// The same words, to find by what they mean. `None` if one looks like a part of a name.
    pub(crate) fn keywords(&self) -> Option<Keywords> {
        let is_plain = self.0.iter().all(|word| word.chars().all(char::is_alphanumeric));
        is_plain.then(|| Keywords::new(&self.0.join(" ")))
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.0 == [normal(name)]
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        let text = normal(text);
        self.0.iter().all(|word| text.contains(word))
    }
}

fn normal(text: &str) -> String {
    text.to_lowercase().replace('-', "_")
}

impl Search {
    fn begin(&mut self, outline: &Outline) {
        *self = Self { origin: Some(outline.clone()), ..Self::default() };
    }

    pub(crate) fn is_typing(&self) -> bool {
        self.origin.is_some()
    }

    pub(crate) fn is_active(&self) -> bool {
        self.is_typing() || !self.text.trim().is_empty()
    }

    pub(crate) fn has_found(&self, node: NodeId) -> bool {
        self.position_of(node).is_ok()
    }

    /// Whether it would find a name that is not among the rows that are searched.
    pub(crate) fn would_find(&self, name: &str) -> bool {
        !self.text.trim().is_empty() && Query::new(&self.text).is_in(name)
    }

    /// Handles a key, and says whether it was one of the search's.
    pub(crate) fn press(
        &mut self,
        input: Input,
        tree: &impl Searchable,
        outline: &mut Outline,
        height: u16,
    ) -> bool {
        match input {
            _ if self.is_typing() => self.type_in(input, tree, outline, height),
            Input::Char('s' | '/') => self.begin(outline),
            Input::Char(key @ ('n' | 'p' | 'N')) if self.is_active() => {
                self.step(tree, outline, key == 'n', height);
            }
            Input::Escape if self.is_active() => *self = Self::default(),
            _ => return false,
        }
        true
    }

    fn type_in(
        &mut self,
        input: Input,
        tree: &impl Searchable,
        outline: &mut Outline,
        height: u16,
    ) {
        let Some(origin) = self.origin.clone() else { return };
        match input {
            Input::Enter => self.origin = None,
            Input::Escape => (*outline, *self) = (origin, Self::default()),
            Input::Move(motion) if motion.rows(1) != 0 => {
                self.step(tree, outline, motion.rows(1) > 0, height);
            }
            _ if input.edit(&mut self.text) => {
                *outline = origin;
                self.refresh(tree);
                self.go_to_first(tree, outline, height);
            }
            _ => {}
        }
    }

    /// Finds the matches again, as after the tree has changed.
    pub(crate) fn refresh(&mut self, tree: &impl Searchable) {
        let query = Query::new(&self.text);
        self.matches = if query.0.is_empty() { Vec::new() } else { tree.find(&query) };
    }

    /// Goes to the next or the previous match, and from the last round to the first.
    fn step(&self, tree: &impl Searchable, outline: &mut Outline, is_onward: bool, height: u16) {
        let Some(cursor) = outline.cursor(tree) else { return };
        let mut round = self.round_from(tree.searchable(cursor));
        let found = if is_onward { round.next() } else { round.rfind(|it| it.node != cursor) };
        if let Some(found) = found {
            outline.reveal(tree, found.node, height);
        }
    }

    /// Goes to the first match after the cursor, of those that fit best.
    fn go_to_first(&self, tree: &impl Searchable, outline: &mut Outline, height: u16) {
        let Some(cursor) = outline.cursor(tree) else { return };
        let round = self.round_from(tree.searchable(cursor));
        if let Some(found) = round.min_by_key(|it| it.fit) {
            outline.reveal(tree, found.node, height);
        }
    }

    /// The matches after a node, and then those up to it.
    fn round_from(&self, node: NodeId) -> impl DoubleEndedIterator<Item = &Match> {
        let (before, after) =
            self.matches.split_at(self.matches.partition_point(|it| it.node <= node));
        after.iter().chain(before)
    }

    fn position_of(&self, node: NodeId) -> Result<usize, usize> {
        self.matches.binary_search_by_key(&node, |it| it.node)
    }

    /// The words, and where the cursor is among the matches.
    pub(crate) fn line(&self, cursor: Option<NodeId>) -> Line<'static> {
        let count = self.matches.len();
        let tally = match (cursor.and_then(|node| self.position_of(node).ok()), count) {
            _ if self.text.trim().is_empty() => span("", FAINT),
            (_, 0) => span("no match", ALARM),
            (Some(position), _) => span(format_args!("{} of {count}", position + 1), FAINT),
            (None, 1) => span("1 match", FAINT),
            (None, _) => span(format_args!("{count} matches"), FAINT),
        };
        let caret = span(" ", if self.is_typing() { CURSOR } else { PLAIN });
        Line::from(vec![
            span("Search: ", KEY),
            span(&self.text, PLAIN),
            caret,
            span(" ", PLAIN),
            tally,
        ])
    }
}
