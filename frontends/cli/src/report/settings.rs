//! What the flags of `report` come to.

use std::fs::File;
use std::path::{Path, PathBuf};

use pmuscope_core::CpuList;
use pmuscope_host::Failure;
use pmuscope_profile::{Key, Order, Query, Reader, Trees};

use super::args::{ReportArgs, ReportFormat};
use crate::args::call_graph;

/// perf sorts by these, where here the order is always by weight.
const WEIGHT_KEYS: [&str; 2] = ["overhead", "overhead_children"];
const LIST_LIMIT_MIB: u32 = 64;

pub(crate) struct Settings {
    pub(crate) file: Option<PathBuf>,
    pub(crate) reader: Reader,
    pub(crate) query: Query,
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
        let mut reader = args.symbols.reader()?.lines(wants_lines);
        if is_flat && !browses {
            // JSON Lines always say how many stacks are broken, which takes no inlined frames.
            reader = reader.callers(args.format == ReportFormat::Jsonl);
            reader = reader.inlined(wants_lines && !args.symbols.no_inline);
        }
        let query = query(args, keys, symbols.clone())?;
        Ok(Self { file, reader, query, symbols, trees, asks_for_trees, browses })
    }
}

fn query(args: &ReportArgs, keys: Vec<Key>, symbols: Vec<String>) -> Result<Query, Failure> {
    let (table, filters) = (&args.table, &args.filters);
    let mut query = Query::new()
        .sort(keys)
        .percent_limit(table.percent_limit.unwrap_or_default())
        .relative(filters.percentage == "relative");
    if table.children || table.no_children {
        query = query.children(table.children);
    }
    if let Some(frames) = table.max_stack {
        query = query.max_stack(frames as usize);
    }
    let numbers = |ids: &[i32]| ids.iter().map(i32::to_string).collect();
    let lists = [
        (Key::Comm, names(&filters.comms)?),
        (Key::Pid, numbers(&filters.pid)),
        (Key::Tid, numbers(&filters.tid)),
        (Key::Cpu, filters.cpu.as_deref().map(cpus).transpose()?.unwrap_or_default()),
        (Key::Dso, names(&filters.dsos)?),
        (Key::Symbol, symbols),
    ];
    let given = lists.into_iter().filter(|(_, values)| !values.is_empty());
    Ok(given.fold(query, |query, (key, values)| query.only(key, values)))
}

/// As in perf, a list that starts with `+` adds to the usual keys.
fn sort_keys(list: &str) -> Result<Vec<Key>, Failure> {
    let (mut keys, list) = match list.strip_prefix('+') {
        Some(more) => (vec![Key::Comm, Key::Dso, Key::Symbol], more),
        None => (Vec::new(), list),
    };
    for name in list.split([',', ' ']).filter(|name| !name.is_empty()) {
        if !WEIGHT_KEYS.contains(&name) {
            keys.push(name.parse().map_err(Failure::usage)?);
        } else if !keys.is_empty() {
            let cause =
                "after another key, perf orders rows by that key; here the heaviest is first";
            return Err(Failure::usage(format_args!("--sort {name}: {cause}")));
        }
    }
    Ok(keys)
}

fn cpus(list: &str) -> Result<Vec<String>, Failure> {
    let ranges: Result<Vec<_>, _> = CpuList::ranges(list).collect();
    let ranges = ranges.map_err(|error| Failure::usage(format_args!("-C: {error}")))?;
    Ok(ranges.into_iter().flatten().map(|cpu| cpu.to_string()).collect())
}

/// perf puts commas between names and simpleperf semicolons. A C++ name may hold commas, so a
/// list is cut both ways. As in perf, `file://PATH` stands for the lines of that file.
pub(crate) fn names(lists: &[String]) -> Result<Vec<String>, Failure> {
    let mut names = Vec::new();
    for list in lists {
        for name in list.split(',').chain(list.split(';')).map(str::trim) {
            match name.strip_prefix("file://") {
                Some(path) if path.contains([',', ';']) => {}
                Some(path) => names.extend(names_in(path)?),
                None => names.push(name.to_owned()),
            }
        }
    }
    Ok(names)
}

fn names_in(path: &str) -> Result<Vec<String>, Failure> {
    let text = File::open(path)
        .and_then(|file| pmuscope_text::read_to_string(file, LIST_LIMIT_MIB))
        .map_err(|error| Failure::cannot(format_args!("cannot read {path}: {error}")))?;
    let lines = text.split(['\n', '\r']).map(str::trim);
    let names: Vec<_> = lines.filter(|line| !line.is_empty()).map(str::to_owned).collect();
    if names.is_empty() {
        return Err(Failure::cannot(format_args!("{path} lists no names")));
    }
    Ok(names)
}
