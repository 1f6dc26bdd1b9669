//! The local machine's processes, and the files that list a machine's.

use pmuscope_core::internal::Files;
use pmuscope_core::{Kernel, Processes};
use pmuscope_sys::{Linux, Signals};

use crate::failure::{Failure, while_trying_to};

/// The machine that this program runs on.
pub const LOCAL: &Linux = &Linux::new();

/// The means to start and wait for local processes. Blocks the signals that end a run.
pub fn local_processes() -> Result<Signals, Failure> {
    Signals::block().map_err(while_trying_to("wait for signals"))
}

/// The means to start local processes, for a program that handles signals itself.
pub fn background_processes() -> Result<impl Processes, Failure> {
    Signals::unblocked().map_err(while_trying_to("watch processes"))
}

/// Raises this process's soft limit on descriptors to the hard one, and returns that.
pub fn raise_descriptor_limit() -> Result<u64, Failure> {
    pmuscope_sys::raise_descriptor_limit()
        .map_err(while_trying_to("raise the limit on descriptors"))
}

/// The ids and command lines of the processes that this user may count, newest first.
///
/// Kernel threads have no command line, and are left out.
pub(crate) fn user_processes(kernel: &dyn Kernel) -> Vec<(u32, String)> {
    let (own_pid, user) = pid_and_user(kernel, "self").unwrap_or_default();
    let describe = |name: &str| {
        let pid = name.parse().ok().filter(|&pid| pid != own_pid)?;
        pid_and_user(kernel, name).filter(|&(_, owner)| user == 0 || owner == user)?;
        let words = Files(kernel).bytes(&format!("/proc/{pid}/cmdline")).ok()?;
        (!words.is_empty()).then(|| (pid, String::from_utf8_lossy(&words).replace('\0', " ")))
    };
    let mut processes = Vec::new();
    // With no `/proc` there is only less to choose from.
    let _ = kernel.list_dir("/proc", &mut |name| processes.extend(describe(name)));
    processes.sort_unstable_by(|a, b| b.cmp(a));
    processes
}

/// The id and the effective user of the process that has this name in `/proc`.
fn pid_and_user(kernel: &dyn Kernel, name: &str) -> Option<(u32, u32)> {
    let status = Files(kernel).text(&format!("/proc/{name}/status"))?;
    let field = |key, column| {
        let line = status.lines().find_map(|line| line.strip_prefix(key))?;
        line.split_whitespace().nth(column)?.parse().ok()
    };
    Some((field("Tgid:", 0)?, field("Uid:", 1)?))
}
