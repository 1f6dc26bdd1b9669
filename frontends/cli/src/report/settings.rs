//! What the flags of `report` come to.

use std::path::{Path, PathBuf};

use pmuscope_host::Failure;
use pmuscope_profile::{Key, Order, Query, Reader, Trees};

use super::args::{ReportArgs, ReportFormat};
use crate::args::call_graph;
use crate::args::filter::names;

/// perf sorts by these, where here the order is always by weight.
const WEIGHT_KEYS: [&str; 2] = ["overhead", "overhead_children"];

pub(crate) struct Settings {
    pub(crate) file: Option<PathBuf>,
    pub(crate) reader: Reader,
    pub(crate) query: Query,
    pub(crate) keys: Vec<Key>,
    /// The names that `-S` gives.
    pub(crate) symbols: Vec<String>,
    pub(crate) trees: Option<Trees>,
    pub(crate) asks_for_trees: bool,
    pub(crate) browses: bool,
}

impl Settings {
    pub(crate) fn new(args: &ReportArgs) -> Result<Self, Failure> {
        let mut file = args.file.clone().or(args.input.clone());
        let words = args.table.call_graph.as_deref();
        let trees = match words.map(|words| (words, call_graph::parse(words))) {
            None => Some(Trees::default()),
            Some((_, Ok(trees))) => trees,
            // In `report -g perf.data`, the file looks like the flag's value.
            Some((name, Err(_))) if file.is_none() && (name == "-" || Path::new(name).exists()) => {
                file = Some(name.into());
                Some(Trees::default())
            }
            Some((_, Err(cause))) => return Err(Failure::usage(format_args!("-g: {cause}"))),
        };
        let table = &args.table;
        let asks_for_trees =
            trees.is_some() && (words.is_some() || table.inverted || table.full_callgraph);
        let trees =
            trees.filter(|_| asks_for_trees || args.format == ReportFormat::Text).map(|mut it| {
                it.order = it.order.or(table.inverted.then_some(Order::Caller));
                it.threshold =
                    it.threshold.or(table.percent_limit).or(table.full_callgraph.then_some(0.0));
                it
            });
        let is_table = matches!(args.format, ReportFormat::Text | ReportFormat::Jsonl);
        let browses =
            args.screen.wants_browser(args.format != ReportFormat::Text, args.output.as_deref())?;
        let is_flat = is_table && table.no_children && trees.is_none();
        let (keys, symbols) =
            (sort_keys(table.sort.as_deref().unwrap_or_default())?, names(&args.filters.symbols)?);
        let wants_lines = keys.contains(&Key::Srcline) || args.format == ReportFormat::Pprof;
        let mut reader = args
            .symbols
            .reader()?
            .lines(wants_lines)
            .fields(&keys)
            .for_metrics(!args.metrics.request().is_empty());
        reader = reader
            .during(args.filters.time.time.clone())
            .timed(browses || matches!(args.format, ReportFormat::Html | ReportFormat::Firefox));
        if is_flat && !browses {
            // JSON Lines always say how many stacks are broken, which takes no inlined frames.
            reader = reader.callers(args.format == ReportFormat::Jsonl);
            reader = reader.inlined(wants_lines && !args.symbols.no_inline);
        }
        let query = query(args, keys.clone(), symbols.clone())?;
        Ok(Self { file, reader, query, keys, symbols, trees, asks_for_trees, browses })
    }
}

fn query(args: &ReportArgs, keys: Vec<Key>, symbols: Vec<String>) -> Result<Query, Failure> {
    let table = &args.table;
    let mut query = Query::new()
        .sort(keys)
        .with_metrics(!matches!(args.format, ReportFormat::Folded | ReportFormat::Pprof))
        .percent_limit(table.percent_limit.unwrap_or_default())
        .relative(args.percentage == "relative");
    if table.children || table.no_children {
        query = query.children(table.children);
    }
    if let Some(frames) = table.max_stack {
        query = query.max_stack(frames as usize);
    }
    args.filters.narrow(query, symbols)
}

/// As in perf, a list that starts with `+` adds to the usual keys. Any other name is taken for a field.
pub(crate) fn sort_keys(list: &str) -> Result<Vec<Key>, Failure> {
    let (mut keys, list) = match list.strip_prefix('+') {
        Some(more) => (vec![Key::Comm, Key::Dso, Key::Symbol], more),
        None => (Vec::new(), list),
    };
    for name in list.split([',', ' ']).filter(|name| !name.is_empty()) {
        if !WEIGHT_KEYS.contains(&name) {
            keys.push(
                name.parse()
                    .or_else(|error| Key::field(name).ok_or(error))
                    .map_err(Failure::usage)?,
            );
        } else if !keys.is_empty() {
            let cause =
                "after another key, perf orders rows by that key; here the heaviest is first";
            return Err(Failure::usage(format_args!("--sort {name}: {cause}")));
        }
    }
    Ok(keys)
}
