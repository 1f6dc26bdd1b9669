use crate::kernel::Files;
use crate::storage::List;
use crate::{Error, ErrorKind};

/// Which tasks a plan's counters are opened on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target<'a> {
    /// The thread that opens the counters, and nothing that it starts.
    CallingThread,
    /// These threads, and all that they start from now on.
    Threads(&'a [u32]),
    /// Every thread of these processes, and all that they start from now on.
    Processes(&'a [u32]),
    /// A process that is held just before `exec`. It and its children are counted from there.
    Command(u32),
    /// None, for a plan whose [`Scope`](crate::Scope) is CPUs.
    Cpus,
    /// As [`Target::Cpus`], with this cgroup in place of the plan's. So one plan serves many.
    Cgroup(&'a str),
}

impl Target<'_> {
    /// Lists each thread once, however often it is named.
    pub(super) fn list_threads(
        self,
        files: Files<'_>,
        threads: &mut List<'_, u32>,
    ) -> Result<(), Error> {
        match self {
            Self::CallingThread => threads.push(0).map(drop),
            Self::Command(pid) => threads.push(pid).map(drop),
            Self::Threads(tids) => threads.extend(tids.iter().copied()).map(drop),
            Self::Processes(pids) => pids.iter().try_for_each(|&pid| {
                let add =
                    &mut |name: &str| name.parse().map_or(Ok(0), |tid| threads.push(tid)).map(drop);
                let listed = files.each_name(format_args!("/proc/{pid}/task"), add)?;
                listed.map_err(|_| ErrorKind::TaskGone(pid).into())
            }),
            Self::Cpus | Self::Cgroup(_) => Ok(()),
        }?;
        threads.sort_unique(0);
        Ok(())
    }

    pub(super) fn follows_children(self) -> bool {
        self != Self::CallingThread
    }
}
