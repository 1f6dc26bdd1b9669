//! Works out what each symbol means among the metrics of one PMU.

use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::HashMap;

use crate::{Function, Metric, Op, Symbol};

/// What a symbol means. Metrics are known by their index in the set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Referent {
    Metric(usize),
    /// An event, a literal or a call, numbered so that equal meanings have equal numbers.
    Input(usize),
}

/// Picks out the references to metrics.
pub(super) fn metrics_among(referents: &[Option<Referent>]) -> impl Iterator<Item = usize> {
    referents.iter().filter_map(|referent| match referent {
        Some(Referent::Metric(index)) => Some(*index),
        _ => None,
    })
}

/// The meanings of the names seen so far.
#[derive(Default)]
pub(super) struct Scope {
    referents: HashMap<(Role, String), Referent>,
    /// Reused, so that only a new name allocates.
    key: (Role, String),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Role {
    #[default]
    Name,
    Literal,
    Argument(Function),
}

impl Scope {
    /// Names a metric, or returns the one that has the name already. As in perf, the first wins.
    pub(super) fn define(&mut self, name: &str, index: usize) -> Option<usize> {
        self.set_key(Role::Name, name);
        match *self.referents.entry(self.key.clone()).or_insert(Referent::Metric(index)) {
            Referent::Metric(first) if first != index => Some(first),
            _ => None,
        }
    }

    /// Returns the referent at each postfix position that holds a symbol.
    pub(super) fn resolve_all(&mut self, metric: &Metric) -> Vec<Option<Referent>> {
        let resolve =
            |op| if let Op::Symbol(symbol) = op { Some(self.resolve(symbol)) } else { None };
        metric.formula.ops().map(resolve).collect()
    }

    fn resolve(&mut self, symbol: Symbol<'_>) -> Referent {
        match symbol {
            Symbol::Name(name) => self.set_key(Role::Name, name.spelling()),
            Symbol::Literal(name) => self.set_key(Role::Literal, name),
            Symbol::Call(function, name) => self.set_key(Role::Argument(function), name.spelling()),
        }
        self.referents.get(&self.key).copied().unwrap_or_else(|| {
            let input = Referent::Input(self.referents.len());
            self.referents.insert(self.key.clone(), input);
            input
        })
    }

    /// Folds the case of a name but not of its modifiers, since `cycles:h` is not `cycles:H`.
    fn set_key(&mut self, role: Role, spelling: &str) {
        let (key_role, text) = &mut self.key;
        *key_role = role;
        text.clear();
        text.extend(spelling.split('\\'));
        let modifiers =
            text.bytes().rposition(|byte| matches!(byte, b':' | b'@')).unwrap_or(text.len());
        text[..modifiers].make_ascii_lowercase();
    }
}
