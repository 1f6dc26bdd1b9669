//! Reads the project's own descriptions and lists, which are in `data/`.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::model::Units;

/// The first word and the rest of each line, except blank lines and `#` comments.
pub(crate) fn entries(file: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = file.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ')).map(|(key, value)| (key, value.trim()))
}

/// Gives the project's own descriptions to the events and metrics that have one.
pub(crate) fn add_descriptions(architecture: &str, units: &mut Units) {
    let file = match architecture {
        "common" => include_str!("../data/common-descriptions.txt"),
        "x86" => include_str!("../data/x86-descriptions.txt"),
        "arm64" => include_str!("../data/arm64-descriptions.txt"),
        "riscv" => include_str!("../data/riscv-descriptions.txt"),
        _ => return,
    };
    let builtin: HashMap<_, _> = entries(file).collect();
    for unit in units.0.values_mut() {
        let events = unit.events.values_mut().map(|it| (&it.name, &mut it.description));
        let metrics = unit.metrics.values_mut().map(|it| (&it.name, &mut it.description));
        for (name, description) in events.chain(metrics) {
            description.builtin = builtin.get(name.as_str()).map(|&text| text.to_owned());
        }
    }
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
        let line = |key| entries(paragraph).find(|it| it.0 == key).map_or("", |it| it.1);
        let words = Explanation {
            meaning: line("means"),
            advice: line("try"),
            sample_with: line("sample"),
        };
        line("nodes").split_whitespace().map(move |node| (node, words))
    })
}

/// A name without the prefix that all of Intel's have.
pub(crate) fn without_prefix(name: &str) -> &str {
    name.strip_prefix("tma_").unwrap_or(name)
}
