//! The processes that a run is about, and what `/proc` says that they have used.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::iter::successors;
use std::ops::RangeInclusive;
use std::time::Duration;

use pmuscope_core::internal::{Files, TaskStat};

use crate::why::accounts::Transfers;
use crate::why::overlap::seconds;

const ONLINE_CPUS: &str = "/sys/devices/system/cpu/online";
const SIGCHLD_BIT: u64 = 1 << 16;

/// Ticks in user mode and in the kernel, page faults, and the calls and bytes of reads and of writes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage([u64; 7]);

impl Usage {
    /// That of a process, with the children that it has waited for.
    fn of(files: Files<'_>, pid: u32) -> Option<Self> {
        let folder = format!("/proc/{pid}");
        let [own, children] = Self::in_stat(files, &folder)?;
        Some(own.plus(children).plus(Self::in_io(files, &folder)))
    }

    /// That of the children which this process has waited for, give or take a few of our own reads.
    pub(super) fn of_own_children(files: Files<'_>) -> Self {
        let _ = files.fetch(["/proc/self/stat", "/proc/self/io", "/proc/self/task/*/io"]);
        let [_, children] = Self::in_stat(files, "/proc/self").unwrap_or_default();
        let all = children.plus(Self::in_io(files, "/proc/self"));
        let threads = files.numbers("/proc/self/task").into_iter();
        threads
            .map(|tid| Self::in_io(files, &format!("/proc/self/task/{tid}")))
            .fold(all, Self::since)
    }

    /// A process's own times and faults, and those of its children.
    fn in_stat(files: Files<'_>, folder: &str) -> Option<[Self; 2]> {
        let text = files.text(&format!("{folder}/stat"))?;
        // The name is in parentheses, and may hold anything. The faults are the fields from the tenth.
        let fields = text.rsplit(')').next()?.split_whitespace().skip(7).take(8);
        let numbers: Vec<u64> = fields.map(|it| it.parse().ok()).collect::<Option<_>>()?;
        let [minor, their_minor, major, their_major, user, kernel, their_user, their_kernel] =
            numbers[..]
        else {
            return None;
        };
        Some([
            Self([user, kernel, minor + major, 0, 0, 0, 0]),
            Self([their_user, their_kernel, their_minor + their_major, 0, 0, 0, 0]),
        ])
    }

    fn in_io(files: Files<'_>, folder: &str) -> Self {
        let text = files.text(&format!("{folder}/io")).unwrap_or_default();
        let field =
            |key| text.lines().find_map(|it| it.strip_prefix(key)?.parse().ok()).unwrap_or(0);
        Self([0, 0, 0, field("syscr: "), field("rchar: "), field("syscw: "), field("wchar: ")])
    }

    fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].saturating_add(other.0[at])))
    }

    pub(super) fn since(self, before: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].saturating_sub(before.0[at])))
    }

    /// The time in user mode, and in the kernel.
    pub(super) fn times(self) -> [Duration; 2] {
        [self.0[0], self.0[1]].map(|ticks| Duration::from_millis(ticks.saturating_mul(10)))
    }

    pub(super) fn page_faults(self) -> u64 {
        self.0[2]
    }

    /// The reads and the writes, if there were any and the kernel tells.
    pub(super) fn transfers(self) -> [Option<Transfers>; 2] {
        [3, 5].map(|at| {
            (self.0[at] > 0).then_some(Transfers { calls: self.0[at], bytes: self.0[at + 1] })
        })
    }
}

#[derive(Clone, Copy)]
struct Member {
    parent: u32,
    usage: Usage,
    /// Whether it gets the usage of its children, which one that ignores `SIGCHLD` does not.
    waits: bool,
}

/// Some processes and all that they start from now on, or else those of a cgroup.
pub(super) struct Family<'k> {
    files: Files<'k>,
    cgroup: Option<String>,
    /// Each that lives, as it was at the last look.
    members: BTreeMap<u32, Member>,
    /// Each that has ever been a member.
    admitted: BTreeSet<u32>,
    /// The processes that were there at the last look.
    known: HashSet<u32>,
    before: Usage,
    /// The usage of those that have ended, and that no member has waited for.
    ended: Usage,
    /// The CPUs that members may run on. They are read late, as a launcher may narrow them.
    cpus: BTreeSet<u32>,
    /// By thread, the nanoseconds for which it had been runnable at the start, and at the last look.
    queued: BTreeMap<u32, [u64; 2]>,
}

impl<'k> Family<'k> {
    /// `cgroup` is a folder.
    pub(super) fn new(files: Files<'k>, cgroup: Option<String>) -> Self {
        let (members, admitted, known, before, ended, cpus, queued) = Default::default();
        Self { files, cgroup, members, admitted, known, before, ended, cpus, queued }
    }

    pub(super) fn start(&mut self, pids: &[u32]) {
        self.known = self.present().into_iter().collect();
        let first = if self.cgroup.is_some() { self.present() } else { pids.to_vec() };
        for pid in first {
            self.admit(pid, |_| true);
        }
        self.update();
        self.before = self.usage();
        self.queued.values_mut().for_each(|[first, last]| *first = *last);
    }

    pub(super) fn look(&mut self) {
        let (present, is_all_ours) = (self.present(), self.cgroup.is_some());
        for &pid in &present {
            if !self.known.contains(&pid) {
                self.admit(pid, |has_our_parent| has_our_parent || is_all_ours);
            }
        }
        self.known = present.into_iter().collect();
        self.update();
    }

    pub(super) fn usage(&self) -> Usage {
        self.members.values().map(|it| it.usage).fold(self.ended, Usage::plus).since(self.before)
    }

    pub(super) fn living(&self) -> impl Iterator<Item = u32> {
        self.members.keys().copied()
    }

    pub(super) fn ever_seen(&self) -> impl Iterator<Item = u32> {
        self.admitted.iter().copied()
    }

    /// The seconds for which its threads have lacked a CPU, if the scheduler tells.
    pub(super) fn runnable(&self) -> Option<f64> {
        let rises = self.queued.values().map(|[first, last]| last.saturating_sub(*first));
        rises.reduce(u64::saturating_add).map(seconds)
    }

    pub(super) fn cpus(&self) -> Option<u32> {
        self.cpus.len().try_into().ok().filter(|&count| count > 0)
    }

    fn admit(&mut self, pid: u32, is_ours: impl Fn(bool) -> bool) {
        if let Some(TaskStat { parent, .. }) = TaskStat::of_process(self.files.0, pid)
            && is_ours(self.members.contains_key(&parent))
        {
            self.members.entry(pid).or_insert(Member {
                parent,
                usage: Usage::default(),
                waits: true,
            });
            self.admitted.insert(pid);
        }
    }

    fn update(&mut self) {
        let (mut gone, mut lists) = (BTreeMap::new(), BTreeSet::new());
        let of_member = |pid| {
            let names = ["stat", "io", "cgroup", "task/*/status", "task/*/schedstat"];
            names.map(|it| format!("/proc/{pid}/{it}"))
        };
        // If the link is lost, so are the members.
        let _ = self.files.fetch(self.living().flat_map(of_member).chain([ONLINE_CPUS.into()]));
        self.members.retain(|&pid, member| {
            let Some(usage) = Usage::of(self.files, pid) else {
                gone.insert(pid, *member);
                return false;
            };
            // One that is ending no longer tells its reads and writes.
            member.usage = member.usage.plus(usage.since(member.usage));
            let ignored = self.files.field(&format!("/proc/{pid}/task/{pid}/status"), "SigIgn");
            let ignored = ignored.and_then(|mask| u64::from_str_radix(&mask, 16).ok());
            member.waits = ignored.is_none_or(|mask| mask & SIGCHLD_BIT == 0);
            for tid in self.files.numbers(&format!("/proc/{pid}/task")) {
                let folder = format!("/proc/{pid}/task/{tid}");
                lists.extend(self.files.field(&format!("{folder}/status"), "Cpus_allowed_list"));
                let times = self.files.text(&format!("{folder}/schedstat"));
                if let Some(queued) = times.and_then(|it| it.split(' ').nth(1)?.parse().ok()) {
                    self.queued.entry(tid).or_default()[1] = queued;
                }
            }
            true
        });
        // Usage passes to a living member through all the parents that have ended meanwhile.
        let is_passed_on = |member: &Member| {
            let line = successors(Some(member), |it| gone.get(&it.parent).filter(|it| it.waits));
            let heir = line.take(gone.len()).last().and_then(|it| self.members.get(&it.parent));
            heir.is_some_and(|it| it.waits)
        };
        let lost = gone.values().filter(|it| !is_passed_on(it));
        self.ended = lost.map(|it| it.usage).fold(self.ended, Usage::plus);
        // A mask may have CPUs that the machine could have, and does not.
        let online: Vec<_> = ranges(&self.files.text(ONLINE_CPUS).unwrap_or_default()).collect();
        let is_online = |cpu: &u32| online.is_empty() || online.iter().any(|it| it.contains(cpu));
        let cpus: BTreeSet<_> =
            lists.iter().flat_map(|it| ranges(it)).flatten().filter(is_online).collect();
        if !cpus.is_empty() {
            self.cpus = cpus;
        }
    }

    /// All the processes of the machine or of the cgroup, in the order of their ids.
    fn present(&self) -> Vec<u32> {
        let Some(cgroup) = &self.cgroup else { return self.files.numbers("/proc") };
        let (mut pids, mut folders) = (Vec::new(), vec![cgroup.clone()]);
        while let Some(folder) = folders.pop() {
            let Ok(list) = self.files.bytes(&format!("{folder}/cgroup.procs")) else { continue };
            pids.extend(
                String::from_utf8_lossy(&list).lines().filter_map(|it| it.parse::<u32>().ok()),
            );
            let names = self.files.names(&folder).into_iter().filter(|it| it != "." && it != "..");
            folders.extend(names.map(|name| format!("{folder}/{name}")));
        }
        pids.sort_unstable();
        pids
    }
}

/// The parts of a list of CPUs such as `0-3,8`.
fn ranges(list: &str) -> impl Iterator<Item = RangeInclusive<u32>> {
    list.trim().split(',').filter_map(|text| {
        let (low, high) = text.split_once('-').unwrap_or((text, text));
        Some(low.parse().ok()?..=high.parse().ok()?)
    })
}

#[cfg(test)]
mod tests {
    use pmuscope_tests::{Sim, machines};

    use super::*;

    /// A machine with these processes: each an id, its parent, and its own and its children's ticks.
    fn machine(processes: &[[u32; 4]], ignored_signals: u64) -> Sim {
        let mut files = machines::intel_server();
        for [pid, parent, own, children] in processes {
            let stat =
                format!("{pid} (a) S {parent} 0 0 0 0 0 0 0 0 0 {own} 0 {children} 0 0 0 1 0 0");
            files.set(format!("proc/{pid}/stat"), stat);
            for (tid, cpu) in [(*pid, 0), (pid + 100, 1)] {
                let status =
                    format!("SigIgn:\t{ignored_signals:016x}\nCpus_allowed_list:\t{cpu},9999");
                files.set(format!("proc/{pid}/task/{tid}/status"), status);
            }
        }
        Sim::new(files, 1)
    }

    #[test]
    fn children_that_end_together_count_once_whether_or_not_they_are_waited_for() {
        for (ignored, inherited) in [(0, 50), (SIGCHLD_BIT, 0)] {
            let all = [[7, 1, 0, 0], [8, 7, 20, 0], [9, 8, 30, 0]];
            let [first, later @ ..] =
                [&all[..1], &all, &[[7, 1, 0, inherited]]].map(|it| machine(it, ignored));
            let mut family = Family::new(Files(&first), None);
            family.start(&[7]);
            for machine in &later {
                family.files = Files(machine);
                family.look();
                assert_eq!(family.usage().times()[0], Duration::from_millis(500));
            }
        }
    }

    #[test]
    fn a_process_may_use_the_cpus_of_all_its_threads() {
        let machine = machine(&[[7, 1, 0, 0]], 0);
        let mut family = Family::new(Files(&machine), None);
        family.start(&[7]);
        assert_eq!(family.cpus(), Some(2));
    }
}
