//! The flags that choose among a profile's samples.

use std::fs::File;

use clap::Args;
use pmuscope_core::CpuList;
use pmuscope_host::Failure;
use pmuscope_profile::{Key, Query, TimeFilter};

const LIST_LIMIT_MIB: u32 = 64;

#[derive(Debug, Args)]
pub(crate) struct TimeArgs {
    /// Only this part of a profile: 1.5s,3s from its first sample, 10%-30%, 10%/2, or the seconds that
    /// `script` prints
    #[arg(long, value_name = "START,END", allow_hyphen_values = true)]
    pub(crate) time: Option<TimeFilter>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Filters")]
pub(crate) struct FilterArgs {
    /// Only this event, by its name or its number from 0
    #[arg(short, long, value_name = "NAME")]
    pub(crate) event: Option<String>,
    /// Only threads with these names
    #[arg(short, long, value_name = "LIST", alias = "comm")]
    pub(crate) comms: Vec<String>,
    /// Only these processes
    #[arg(long, value_name = "LIST", alias = "pids", value_delimiter = ',')]
    pub(crate) pid: Vec<i32>,
    /// Only these threads
    #[arg(long, value_name = "LIST", alias = "tids", value_delimiter = ',')]
    pub(crate) tid: Vec<i32>,
    /// Only these CPUs, such as 0,4-7
    #[arg(short = 'C', long, value_name = "LIST")]
    pub(crate) cpu: Option<String>,
    /// Only these programs and libraries
    #[arg(short, long, value_name = "LIST", alias = "dso")]
    pub(crate) dsos: Vec<String>,
    /// Only these functions; a name may lack its path and its parameters
    #[arg(short = 'S', long, value_name = "LIST", alias = "symbol")]
    pub(crate) symbols: Vec<String>,
    #[command(flatten)]
    pub(crate) time: TimeArgs,
}

impl FilterArgs {
    /// Adds the filters to `query`, but for the event and the time. `symbols` are the names of `-S`.
    pub(crate) fn narrow(&self, query: Query, symbols: Vec<String>) -> Result<Query, Failure> {
        let numbers = |ids: &[i32]| ids.iter().map(i32::to_string).collect();
        let lists = [
            (Key::Comm, names(&self.comms)?),
            (Key::Pid, numbers(&self.pid)),
            (Key::Tid, numbers(&self.tid)),
            (Key::Cpu, self.cpu.as_deref().map(cpus).transpose()?.unwrap_or_default()),
            (Key::Dso, names(&self.dsos)?),
            (Key::Symbol, symbols),
        ];
        Ok(only(query, lists))
    }
}

/// Adds a filter for each list that is not empty.
pub(crate) fn only<const N: usize>(query: Query, lists: [(Key, Vec<String>); N]) -> Query {
    let given = lists.into_iter().filter(|(_, values)| !values.is_empty());
    given.fold(query, |query, (key, values)| query.only(key, values))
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
