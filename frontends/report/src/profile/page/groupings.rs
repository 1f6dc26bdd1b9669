//! The sort keys that the page offers a table for.

use pmuscope_profile::Key::{self, Comm, Cpu, Dso, Pid, Srcline, Symbol, Tid};
use pmuscope_profile::{Column, View};

/// The keys, in the order of their columns.
const COLUMNS: [Key; 7] = [Comm, Pid, Tid, Cpu, Dso, Symbol, Srcline];

/// Each grouping's name, the keys that it needs, and those that it also has if the input does.
const USUAL: [(&str, &[Key], &[Key]); 9] = [
    ("function", &[Symbol], &[Dso]),
    ("library", &[Dso], &[]),
    ("command", &[Comm], &[]),
    ("process", &[Pid], &[]),
    ("thread", &[Tid], &[Comm]),
    ("CPU", &[Cpu], &[]),
    ("command and library", &[Comm, Dso], &[]),
    ("command and function", &[Comm, Symbol], &[Dso]),
    ("thread and function", &[Tid, Symbol], &[Comm, Dso]),
];

/// A choice of sort keys, with its name in the page's menu.
pub(super) struct Grouping {
    pub(super) name: String,
    /// `None` for the view as it is.
    pub(super) keys: Option<Vec<Key>>,
}

/// The groupings of a view, starting with the one to show first. That is by function, unless other
/// keys were asked for or the report is a printed one, whose trees are lost where rows merge.
pub(super) fn groupings(view: &View<'_>) -> Vec<Grouping> {
    let event = view.event();
    let is_known = |key: &Key| event.keys().contains(key) && !event.is_empty();
    let mut groupings = Vec::new();
    for (name, needed, optional) in USUAL {
        if needed.iter().all(is_known) {
            // Inlined code counts for another function by line, and the page has one set of stacks.
            let has_lines = needed.contains(&Symbol) && view.column(Srcline).is_some();
            let is_used = |key: &Key| {
                needed.contains(key)
                    || optional.contains(key) && is_known(key)
                    || *key == Srcline && has_lines
            };
            let name = if has_lines { format!("{name}, by line") } else { name.to_owned() };
            let keys = COLUMNS.into_iter().filter(is_used);
            groupings.push(Grouping { name, keys: Some(keys.collect()) });
        }
    }
    if view.query().has_keys() || event.is_printed() || groupings.is_empty() {
        let chosen: Vec<_> = view.columns().iter().filter_map(Column::key).collect();
        let is_chosen =
            |it: &[Key]| it.len() == chosen.len() && it.iter().all(|key| chosen.contains(key));
        let name = match groupings.iter().position(|it| it.keys.as_deref().is_some_and(is_chosen)) {
            Some(equal) => groupings.remove(equal).name,
            None if !view.query().has_keys() => "the printed columns".to_owned(),
            None => chosen.iter().map(Key::name).collect::<Vec<_>>().join(", "),
        };
        groupings.insert(0, Grouping { name, keys: None });
    }
    groupings
}
