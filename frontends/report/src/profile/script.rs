//! The script of a page or a flame graph, and the data that it reads: the stacks, from which it works
//! out trees and the share of a search, and their texts.

use std::fmt::{self, Display};

use indexmap::IndexSet;
use pmuscope_profile::{Column, Entry, Function, Key, Site, Thinned, ThinnedStack, View};
use serde::{Serialize, Serializer};

use super::colour::Colour;
use super::markup::legible;
use super::rounded;

type Label = (usize, Option<usize>, usize, char);

/// The stacks as `web/data.js` describes them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stacks {
    /// Each a name, a library, a colour and a [`mode`].
    labels: Vec<Label>,
    site_keys: Vec<String>,
    /// Each a label, and its cells for `site_keys` if it counts for an entry.
    sites: Vec<(usize, Option<Vec<usize>>)>,
    context_keys: Vec<String>,
    /// Each the cells of some samples for `context_keys`.
    contexts: Vec<Vec<usize>>,
    list: Vec<Stack>,
    /// The weight of a stack that stands for others.
    pub(super) step: Option<f64>,
}

/// How many frames it shares with the one before; its other frames' sites, from the outermost; how
/// many of the innermost are inlined; its context; and its weight, unless that is the step.
#[derive(Serialize)]
struct Stack(usize, Vec<usize>, usize, usize, Option<f64>);

impl Stacks {
    /// With `context_keys`, the stacks have the cells that tie them to the rows of a table: each
    /// frame's for the keys of `view`, and each sample's for those.
    pub(super) fn new<'p>(
        view: &View<'p>,
        thinned: Thinned<'p>,
        context_keys: Option<&[Key]>,
        texts: &mut Texts<'p>,
    ) -> Self {
        let Thinned { sites, contexts, stacks, step } = thinned;
        let contexts = contexts.iter().map(|cells| cells.iter().map(|it| texts.add(it)).collect());
        let (contexts, mut labels) = (contexts.collect(), IndexSet::new());
        let site = |site| (labels.insert_full(label(site, texts)).0, cells(view, site, texts));
        let stack = |it: ThinnedStack| {
            Stack(it.shared, it.sites, it.inlined, it.context, it.period.map(rounded))
        };
        let site_keys = view.columns().iter().filter_map(Column::key_name);
        Self {
            sites: sites.iter().map(site).collect(),
            labels: labels.into_iter().collect(),
            site_keys: site_keys.filter(|_| context_keys.is_some()).map(str::to_owned).collect(),
            context_keys: context_keys
                .unwrap_or_default()
                .iter()
                .map(|key| key.name().to_owned())
                .collect(),
            contexts,
            list: stacks.into_iter().map(stack).collect(),
            step,
        }
    }
}

fn label<'p>(site: &Site<'p>, texts: &mut Texts<'p>) -> Label {
    let colour = texts.add(Colour::of(site));
    match *site {
        Site::Context(ref name) => (texts.add(name), None, colour, mode(None)),
        Site::Code(function, _) => {
            let mode = mode(function.library().map(|_| function.is_kernel()));
            (texts.add_name(function), function.library().map(|it| texts.add(it)), colour, mode)
        }
    }
}

/// perf's mark for the kernel or for user code.
pub(super) fn mode(is_kernel: Option<bool>) -> char {
    match is_kernel {
        Some(true) => 'k',
        Some(false) => '.',
        None => ' ',
    }
}

/// The cells of the entry that a frame counts for, if there is one.
fn cells<'p>(view: &View<'p>, site: &Site<'p>, texts: &mut Texts<'p>) -> Option<Vec<usize>> {
    let &Site::Code(_, Some(row)) = site else { return None };
    let entry = &view.entries()[row];
    Some((0..view.columns().len()).map(|column| texts.add_cell(view, entry, column)).collect())
}

/// A list of texts, which the rest of the data refers to by position.
#[derive(Default)]
pub(super) struct Texts<'p>(IndexSet<(String, Option<Function<'p>>)>);

impl<'p> Texts<'p> {
    pub(super) fn add(&mut self, text: impl Display) -> usize {
        self.0.insert_full((legible(text), None)).0
    }

    /// Adds a function's name. Functions of one name that a symbol table tells apart have an entry
    /// each, so they get a position each.
    pub(super) fn add_name(&mut self, function: Function<'p>) -> usize {
        self.0.insert_full((legible(function.name()), function.start().map(|_| function))).0
    }

    /// Adds what an entry of `view` has in a column.
    pub(super) fn add_cell(&mut self, view: &View<'_>, entry: &Entry<'p>, column: usize) -> usize {
        match (view.columns()[column].key(), entry.function()) {
            (Some(Key::Symbol), Some(function)) => self.add_name(function),
            _ => self.add(entry.cells()[column]),
        }
    }
}

impl Serialize for Texts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|(text, _)| text))
    }
}

/// The element that holds a script's data, for HTML or XML. JSON has the characters of markup only in
/// strings, where they can be escaped.
pub(super) fn data_element(data: &impl Serialize) -> Result<String, fmt::Error> {
    let json = serde_json::to_string(data).map_err(|_| fmt::Error)?;
    let json = json.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026");
    Ok(format!(r#"<script type="application/json" id="data">{json}</script>"#))
}

/// JavaScript modules as one script. They have no top-level name in common, and an import is one line.
pub(super) fn bundle(modules: &[&str]) -> impl Display {
    fmt::from_fn(move |f| {
        let lines = modules.iter().flat_map(|module| module.lines());
        let mut lines = lines.filter(|line| !line.starts_with("import "));
        f.write_str("'use strict';\n{\n")?;
        lines
            .try_for_each(|line| writeln!(f, "{}", line.strip_prefix("export ").unwrap_or(line)))?;
        f.write_str("}")
    })
}
