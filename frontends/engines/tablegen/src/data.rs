//! Reads the project's own lists and its words for top-down nodes, which are in `data/`.

use std::collections::HashMap;
use std::sync::LazyLock;

/// The first word and the rest of each line, except blank lines and `#` comments.
pub(crate) fn entries(file: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = file.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ')).map(|(key, value)| (key, value.trim()))
}

/// The rest of the first line that starts with `key`, or nothing.
pub(crate) fn value<'t>(paragraph: &'t str, key: &str) -> &'t str {
    entries(paragraph).find(|it| it.0 == key).map_or("", |it| it.1)
}

/// The explanations of top-down nodes.
///
/// A paragraph of a file starts with the nodes that it is for, named without Intel's `tma_`. Its
/// lines `means`, `try` and `sample` give the meaning, the advice and the events to choose from.
const TOPDOWN_FILES: [&str; 4] = [
    include_str!("../data/topdown/frontend.txt"),
    include_str!("../data/topdown/speculation.txt"),
    include_str!("../data/topdown/backend.txt"),
    include_str!("../data/topdown/retiring.txt"),
];

/// The meaning of a node, and what to do about it. A part that is lacking is empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct Explanation {
    pub(crate) meaning: &'static str,
    pub(crate) advice: &'static str,
    /// The events to sample, of any CPU, the best first.
    pub(crate) sample_with: &'static str,
}

/// The explanation of a top-down node, which is empty if there is none.
pub(crate) fn explanation(node: &str) -> Explanation {
    static BY_NODE: LazyLock<HashMap<&str, Explanation>> =
        LazyLock::new(|| explanations().collect());
    BY_NODE.get(without_prefix(node)).copied().unwrap_or_default()
}

fn explanations() -> impl Iterator<Item = (&'static str, Explanation)> {
    TOPDOWN_FILES.iter().flat_map(|file| file.split("\n\n")).flat_map(|paragraph| {
        let line = |key| value(paragraph, key);
        let words = Explanation {
            meaning: line("means"),
            advice: line("try"),
            sample_with: line("sample"),
        };
        line("nodes").split_whitespace().map(move |node| (node, words))
    })
}

/// What to try first if several threads run, for a node that their sharing can cause. Each of its
/// choices of events is a list with commas.
pub(crate) fn sharing(node: &str) -> Option<Explanation> {
    let line = |key| value(include_str!("../data/topdown/sharing.txt"), key);
    let is_listed = line("nodes").split_whitespace().any(|it| it == without_prefix(node));
    is_listed.then(|| Explanation { meaning: "", advice: line("try"), sample_with: line("sample") })
}

/// A name without the prefix that all of Intel's have.
pub(crate) fn without_prefix(name: &str) -> &str {
    name.strip_prefix("tma_").unwrap_or(name)
}
