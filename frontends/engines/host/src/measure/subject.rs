//! Whose activity is counted.

use std::ffi::OsString;
use std::fmt;

use pmuscope_core::{Scope, Target};

use crate::message::shortened;

/// Whose activity is counted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A command, by its words, with its children.
    Command(Vec<OsString>),
    /// Running processes, with all their threads and their descendants.
    Processes(Vec<u32>),
    /// Running threads.
    Threads(Vec<u32>),
    /// Everything on every CPU.
    System,
    /// Everything on a list of CPUs, such as `0-3,8`.
    Cpus(String),
}

impl Subject {
    /// The scope of a plan for it.
    pub fn scope(&self) -> Scope<'_> {
        match self {
            Self::System => Scope::AllCpus,
            Self::Cpus(list) => Scope::Cpus(list),
            Self::Command(_) | Self::Processes(_) | Self::Threads(_) => Scope::Tasks,
        }
    }

    /// What the counters are opened on. `None` if that is the command.
    pub fn target(&self) -> Option<Target<'_>> {
        match self {
            Self::Command(_) => None,
            Self::Processes(pids) => Some(Target::Processes(pids)),
            Self::Threads(tids) => Some(Target::Threads(tids)),
            Self::System | Self::Cpus(_) => Some(Target::Cpus),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |ids: &[u32]| ids.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        let (one, many, list) = match self {
            Self::System => return f.write_str("the whole system"),
            Self::Command(words) => {
                return write!(f, "'{}'", shortened(&words.join(" ".as_ref()).to_string_lossy()));
            }
            Self::Processes(pids) => ("process", "processes", listed(pids)),
            Self::Threads(tids) => ("thread", "threads", listed(tids)),
            Self::Cpus(list) => ("CPU", "CPUs", list.clone()),
        };
        write!(f, "{} {list}", if list.contains([',', '-']) { many } else { one })
    }
}
