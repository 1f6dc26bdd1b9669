//! What each symbol means among the metrics of one PMU, and the order of their references.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;

use crate::{Function, Metric, Op, Symbol};

pub(super) struct References {
    /// What each metric's symbols refer to, by postfix position.
    pub(super) referents: Vec<Vec<Option<Referent>>>,
    /// The metrics whose meaning is certain, each after those that it refers to.
    ///
    /// That leaves out cycles, shared names, templates with a `?`, and all that refers to them.
    pub(super) order: Vec<usize>,
    /// The length of the longest chain of metrics that leads to each metric.
    pub(super) levels_above: Vec<usize>,
}

impl References {
    /// Resolves the metrics of one PMU.
    pub(super) fn new(metrics: &[&mut Metric]) -> Self {
        let mut scope = Scope::default();
        let mut is_certain: Vec<_> = metrics.iter().map(|metric| !is_template(metric)).collect();
        for (index, metric) in metrics.iter().enumerate() {
            if let Some(namesake) = scope.define(&metric.name, index) {
                (is_certain[index], is_certain[namesake]) = (false, false);
            }
        }
        let referents = metrics.iter().map(|metric| scope.resolve_all(metric)).collect();
        let mut references =
            Self { referents, order: Vec::new(), levels_above: vec![0; metrics.len()] };
        references.sort(&is_certain);
        references.measure_chains();
        references
    }

    /// Orders the metrics by Kahn's algorithm, which never reaches those on a cycle.
    fn sort(&mut self, is_certain: &[bool]) {
        let mut users = vec![Vec::new(); is_certain.len()];
        let mut awaited: Vec<_> = is_certain.iter().map(|&certain| usize::from(!certain)).collect();
        for (user, referents) in self.referents.iter().enumerate() {
            for used in metrics_among(referents) {
                users[used].push(user);
                awaited[user] += 1;
            }
        }
        let mut ready: Vec<_> = (0..awaited.len()).filter(|&metric| awaited[metric] == 0).collect();
        while let Some(metric) = ready.pop() {
            self.order.push(metric);
            for &user in &users[metric] {
                awaited[user] -= 1;
                ready.extend((awaited[user] == 0).then_some(user));
            }
        }
    }

    fn measure_chains(&mut self) {
        for &user in self.order.iter().rev() {
            for used in metrics_among(&self.referents[user]) {
                self.levels_above[used] = self.levels_above[used].max(self.levels_above[user] + 1);
            }
        }
    }
}

/// perf makes one instance for each value of a `?`, but only if it sees one in the metric's text.
fn is_template(metric: &Metric) -> bool {
    metric
        .formula
        .ops()
        .any(|op| matches!(op, Op::Symbol(Symbol::Name(name)) if name.spelling().contains('?')))
}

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
