//! The flags that say whose activity is counted.

use std::ffi::OsString;

use clap::{ArgMatches, Args, Command, Error, FromArgMatches, value_parser};
use pmuscope_core::Scope;
use pmuscope_host::Subject;

const WHOLE_CPUS: [&str; 3] = ["all_cpus", "cpu", "cgroup"];

#[derive(Debug, Args)]
#[command(next_help_heading = "Whom to count")]
pub(crate) struct TargetArgs {
    /// Count running processes, with all their threads and children
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = value_parser!(u32).range(1..=i32::MAX.into()))]
    #[arg(conflicts_with_all = WHOLE_CPUS)]
    pub(crate) pid: Vec<u32>,
    /// Count running threads
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = value_parser!(u32).range(1..=i32::MAX.into()))]
    #[arg(conflicts_with_all = WHOLE_CPUS, conflicts_with = "pid")]
    pub(crate) tid: Vec<u32>,
    /// Count everything on every CPU, which is the default when there is no command
    #[arg(short, long)]
    all_cpus: bool,
    /// Count everything on these CPUs, such as `0-3,8`
    #[arg(short = 'C', long, value_name = "LIST")]
    cpu: Option<String>,
    /// Count only in a cgroup; several are paired with the events in order
    #[arg(short = 'G', long, value_name = "NAME", value_delimiter = ',')]
    cgroup: Vec<String>,
    /// The command to count. With one of the flags above it only says for how long
    #[arg(trailing_var_arg = true)]
    pub(crate) command: Vec<OsString>,
}

impl TargetArgs {
    pub(crate) fn scope(&self, has_other_commands: bool) -> Scope<'_> {
        let has_tasks = has_other_commands
            || !(self.command.is_empty() && self.pid.is_empty() && self.tid.is_empty());
        match &self.cpu {
            Some(list) => Scope::Cpus(list),
            None if has_tasks && !self.all_cpus && self.cgroup.is_empty() => Scope::Tasks,
            None => Scope::AllCpus,
        }
    }

    pub(crate) fn subject(&self) -> Subject {
        match self.scope(false) {
            Scope::Tasks if !self.pid.is_empty() => Subject::Processes(self.pid.clone()),
            Scope::Tasks if !self.tid.is_empty() => Subject::Threads(self.tid.clone()),
            Scope::Tasks => Subject::Command(self.command.clone()),
            Scope::Cpus(list) => Subject::Cpus(list.to_owned()),
            _ => Subject::System,
        }
    }

    pub(crate) fn cgroups(&self) -> Vec<&str> {
        self.cgroup.iter().map(String::as_str).collect()
    }
}

/// Which events a `-G` is for, which follows from where it stands.
///
/// As in perf, a `-G` with one name is for the events before it. With none there, it is for all.
///
/// It has no flag of its own, and must be flattened before `-e` and `-G`, which use up their matches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CgroupReach {
    /// How many lists of `-e` are in the cgroup, if there are others that are not.
    pub(crate) lists: Option<usize>,
}

impl FromArgMatches for CgroupReach {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let cgroups: Vec<_> = places("cgroup").collect();
        let [cgroup] = cgroups[..] else { return Ok(Self { lists: None }) };
        let first_after = places("events").position(|place| place > cgroup);
        Ok(Self { lists: first_after.filter(|&before| before > 0) })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|reach| *self = reach)
    }
}

impl Args for CgroupReach {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
