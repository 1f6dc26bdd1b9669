//! From the kernel's error number to its cause. One number has many, so this tries things out.

use super::attempt::Site;
use crate::plan::CounterEntry;
use crate::{Attr, Errno, Kernel, Machine, Missing, Subject};

pub(super) fn explain(
    kernel: &dyn Kernel,
    machine: &Machine<'_>,
    counter: &CounterEntry,
    site: Site<'_>,
    errno: Errno,
) -> Missing {
    let is_cgroup = matches!(site.subject, Subject::Cgroup(_));
    match errno {
        Errno::ENOSYS => Missing::NoPerfEvents,
        // Permission is checked first, and getting it would not help.
        _ if machine.pmu(counter.pmu).is_core() && !machine.has_core_pmu() => machine.no_pmu(),
        Errno::EACCES | Errno::EPERM => why_forbidden(kernel, machine, site),
        Errno::ENOENT | Errno::ENOTDIR | Errno::EBADF
            if is_cgroup && !site.allows(kernel, Attr::DUMMY) =>
        {
            Missing::NoSuchCgroup
        }
        Errno::EBUSY | Errno::ENOSPC => Missing::Busy,
        Errno::EINVAL if counter.attr.pmu_type() == Attr::BREAKPOINT => Missing::BadBreakpoint,
        Errno::ENOENT | Errno::ENODEV | Errno::ENXIO | Errno::EINVAL | Errno::EOPNOTSUPP => {
            Missing::Unsupported
        }
        _ => Missing::Refused(errno),
    }
}

/// Levels above 2 forbid everything on Debian's, Ubuntu's and Android's kernels, and no more than
/// 2 on others, so the level alone does not tell.
fn why_forbidden(kernel: &dyn Kernel, machine: &Machine<'_>, site: Site<'_>) -> Missing {
    let level = machine.paranoid().unwrap_or(i8::MIN);
    let is_task = matches!(site.subject, Subject::Thread(_));
    let may_watch = |subject| Site { subject, cpu: None, ..site }.allows(kernel, Attr::DUMMY);
    let allowed_at = match (may_watch(Subject::Thread(0)), is_task) {
        (false, _) if level <= 2 => return Missing::Forbidden,
        (_, false) => 0,
        (false, true) => 2,
        (true, true) if may_watch(site.subject) => 1,
        (true, true) => return Missing::NotOwner,
    };
    if level > allowed_at { Missing::Paranoid { level, allowed_at } } else { Missing::Forbidden }
}
