use super::descendants::each_descendant;
use crate::kernel::Files;
use crate::storage::List;
use crate::{Errno, Error, ErrorKind};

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
    /// Every thread of this process and of its descendants, and all that they start from now on.
    ProcessTree(u32),
    /// A process that is held just before `exec`. It and its children are counted from there.
    Command(u32),
    /// None, for a plan whose [`Scope`](crate::Scope) is CPUs.
    Cpus,
    /// The plan's CPUs, limited to this cgroup in place of the plan's, so that one plan serves many.
    Cgroup(&'a str),
    /// The same as [`Processes`](Self::Processes), but any other than the first may have ended.
    Family(&'a [u32]),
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
            Self::Processes(pids) | Self::Family(pids) => pids.iter().try_for_each(|&pid| {
                let may_be_gone = matches!(self, Self::Family([first, ..]) if *first != pid);
                match add_threads(files, pid, threads)? {
                    Err(_) if !may_be_gone => Err(ErrorKind::TaskGone(pid).into()),
                    _ => Ok(()),
                }
            }),
            Self::ProcessTree(root) => add_tree(files, root, threads),
            Self::Cpus | Self::Cgroup(_) => Ok(()),
        }?;
        threads.sort_unique(0);
        Ok(())
    }

    pub(crate) fn follows_children(self) -> bool {
        self != Self::CallingThread
    }
}

/// The inner error is that of listing the process.
fn add_threads(
    files: Files<'_>,
    pid: u32,
    threads: &mut List<'_, u32>,
) -> Result<Result<(), Errno>, Error> {
    files.each_name(format_args!("/proc/{pid}/task"), &mut |name| {
        threads.extend(name.parse().ok()).map(drop)
    })
}

fn add_tree(files: Files<'_>, root: u32, threads: &mut List<'_, u32>) -> Result<(), Error> {
    if add_threads(files, root, threads)?.is_err() || threads.is_empty() {
        return Err(ErrorKind::TaskGone(root).into());
    }
    // One that has just ended has no threads to count.
    each_descendant(files, &[root], None, &mut |pid| add_threads(files, pid, threads).map(drop))
}
