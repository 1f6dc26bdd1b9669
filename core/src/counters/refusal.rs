//! From the kernel's error number to its cause. One number has many, so this tries things out.

use super::attempt::Site;
use crate::kernel::Files;
use crate::machine::lacks_sscofpmf;
use crate::plan::CounterEntry;
use crate::{Attr, Errno, Flag, Kernel, Machine, Missing, Rate, Subject};

pub(super) fn explain(
    kernel: &dyn Kernel,
    machine: &Machine<'_>,
    counter: &CounterEntry,
    site: Site<'_>,
    errno: Errno,
) -> Missing {
    let is_cgroup = matches!(site.subject, Subject::Cgroup(_));
    let is_on_core = machine.pmu(counter.pmu).is_core();
    match errno {
        // A filter may claim that there is no such call, but the kernel's settings give it away.
        Errno::ENOSYS if machine.paranoid().is_some() && is_filtered(kernel) => Missing::Seccomp,
        Errno::ENOSYS => Missing::NoPerfEvents,
        // Permission is checked first, and getting it would not help.
        _ if is_on_core && !machine.has_core_pmu() => machine.no_pmu(),
        Errno::EACCES | Errno::EPERM => why_forbidden(kernel, machine, counter, site, errno),
        Errno::ENODEV
            if site.subject == Subject::Everything && !site.allows(kernel, Attr::DUMMY) =>
        {
            Missing::CpuWentOffline
        }
        Errno::EINVAL if counts_whole_core(machine, counter) => Missing::NoAnyThread,
        Errno::ENOENT | Errno::ENOTDIR | Errno::EBADF
            if is_cgroup && !site.allows(kernel, Attr::DUMMY) =>
        {
            Missing::NoSuchCgroup
        }
        Errno::EOPNOTSUPP if is_on_core && can_only_be_counted(kernel, counter.attr, site) => {
            Missing::NoOverflowInterrupt { lacks_sscofpmf: lacks_sscofpmf(Files(kernel)) }
        }
        Errno::EBUSY | Errno::ENOSPC => Missing::Busy,
        // Before 6.3 the structure ends before `config3`.
        Errno::E2BIG if counter.attr.config3() != 0 => Missing::Unsupported,
        Errno::EINVAL if counter.attr.pmu_type() == Attr::BREAKPOINT => Missing::BadBreakpoint,
        Errno::ENOENT | Errno::ENODEV | Errno::ENXIO | Errno::EINVAL | Errno::EOPNOTSUPP => {
            Missing::Unsupported
        }
        _ => Missing::Refused(errno),
    }
}

/// Levels above 2 forbid everything on Debian's, Ubuntu's and Android's kernels, and no more than
/// 2 on others, so the level alone does not tell.
fn why_forbidden(
    kernel: &dyn Kernel,
    machine: &Machine<'_>,
    counter: &CounterEntry,
    site: Site<'_>,
    errno: Errno,
) -> Missing {
    let level = machine.paranoid().unwrap_or(i8::MIN);
    let is_task = matches!(site.subject, Subject::Thread(_));
    let may_watch = |subject| Site { subject, cpu: None, ..site }.allows(kernel, Attr::DUMMY);
    let allowed_at = match (may_watch(Subject::Thread(0)), is_task) {
        // The level refuses with `EACCES`, and containers' filters with `EPERM`.
        (false, _) if (level <= 2 || errno == Errno::EPERM) && is_filtered(kernel) => {
            return Missing::Seccomp;
        }
        (false, _) if level <= 2 => return Missing::Forbidden,
        (_, false) => 0,
        (true, true) if !may_watch(site.subject) => return Missing::NotOwner,
        _ if counts_whole_core(machine, counter) => 0,
        (false, true) if counter.attr.has(Flag::ExcludeUser) => 1,
        (false, true) => 2,
        (true, true) => 1,
    };
    if level > allowed_at { Missing::Paranoid { level, allowed_at } } else { Missing::Forbidden }
}

/// Intel's `AnyThread` shows what the sibling thread runs, so it needs the right to count a CPU.
fn counts_whole_core(machine: &Machine<'_>, counter: &CounterEntry) -> bool {
    machine.is_intel()
        && machine.pmu(counter.pmu).is_core()
        && counter.attr.pmu_type() == machine.pmu(counter.pmu).pmu_type()
        && counter.attr.config() & Attr::ANY_THREAD != 0
}

fn is_filtered(kernel: &dyn Kernel) -> bool {
    let has_filter = |status: &str| status.lines().any(|line| line == "Seccomp:\t2");
    Files(kernel).read(format_args!("/proc/self/status"), has_filter) == Ok(true)
}

fn can_only_be_counted(kernel: &dyn Kernel, attr: Attr, site: Site<'_>) -> bool {
    let counted = attr.with_rate(Rate::Period(0));
    attr.rate().is_some()
        && attr.precise_ip() == 0
        && [counted, counted.for_user_side()].into_iter().any(|attr| site.allows(kernel, attr))
}
