//! The limits on CPU time of a process's cgroups, and how much they held it back.

use std::collections::BTreeMap;
use std::path::Path;

use pmuscope_core::internal::Files;

use crate::why::accounts::Throttling;

/// The limited cgroups that the subject has been seen in.
pub(super) struct Limits<'k> {
    files: Files<'k>,
    /// Where the `cpu` controller is mounted, and the cgroup that is at the top there.
    mount: Option<[String; 2]>,
    current: String,
    /// By folder: the first reading and the latest, which outlasts a cgroup that goes with its command.
    readings: BTreeMap<String, [Throttling; 2]>,
}

impl<'k> Limits<'k> {
    pub(super) fn new(files: Files<'k>) -> Self {
        let mounts = files.bytes("/proc/self/mountinfo").unwrap_or_default();
        let mount = cpu_mount(&String::from_utf8_lossy(&mounts));
        Self { files, mount, current: String::new(), readings: BTreeMap::new() }
    }

    /// Reads the limits again, with any that the process has come under.
    pub(super) fn follow(&mut self, pid: Option<u32>) {
        let text = pid.and_then(|pid| self.files.text(&format!("/proc/{pid}/cgroup")));
        if let Some((cgroup, [folder, top])) =
            text.as_deref().and_then(cpu_cgroup).zip(self.mount.as_ref())
            && cgroup != self.current
        {
            cgroup.clone_into(&mut self.current);
            for name in Path::new(cgroup).ancestors() {
                let Ok(within) = name.strip_prefix(top) else { break };
                let folder = format!("{folder}/{}", within.display());
                if let Some(first) = read(self.files, &folder, &name.to_string_lossy()) {
                    self.readings.entry(folder).or_insert([first.clone(), first]);
                }
            }
        }
        for (folder, [first, latest]) in &mut self.readings {
            if let Some(now) = read(self.files, folder, &first.cgroup) {
                *latest = now;
            }
        }
    }

    /// The limit that held it back for longest, if any did.
    pub(super) fn worst(&self) -> Option<Throttling> {
        let rises = self.readings.values().map(|[first, latest]| Throttling {
            seconds: latest.seconds - first.seconds,
            periods: latest.periods.saturating_sub(first.periods),
            throttled_periods: latest.throttled_periods.saturating_sub(first.throttled_periods),
            ..latest.clone()
        });
        rises.filter(|it| it.seconds > 0.0).max_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }
}

/// A cgroup's counts so far, in either version's files. `None` if it has no limit.
fn read(files: Files<'_>, folder: &str, cgroup: &str) -> Option<Throttling> {
    let text = |name| files.text(&format!("{folder}/{name}"));
    let limit = text("cpu.max")
        .or_else(|| Some(text("cpu.cfs_quota_us")? + &text("cpu.cfs_period_us")?))?;
    let mut limit = limit.split_whitespace().map(|it| it.parse::<u64>().ok());
    let (quota, period, stat) = (limit.next()??, limit.next()??, text("cpu.stat")?);
    let field = |key| stat.lines().find_map(|it| it.strip_prefix(key)?.parse::<u64>().ok());
    let nanoseconds =
        field("throttled_usec ").map(|it| it.saturating_mul(1000)).or(field("throttled_time "))?;
    Some(Throttling {
        cgroup: cgroup.into(),
        quota: quota as f64 / period.max(1) as f64,
        seconds: nanoseconds as f64 / 1e9,
        periods: field("nr_periods ")?,
        throttled_periods: field("nr_throttled ")?,
    })
}

fn has_cpu(list: &str) -> bool {
    list.split(',').any(|it| it == "cpu")
}

/// The folder of the hierarchy that has the controller, and the cgroup at its top.
fn cpu_mount(mountinfo: &str) -> Option<[String; 2]> {
    let mounted = |is_wanted: fn(&str, &str) -> bool| {
        mountinfo.lines().find_map(|line| {
            let [_, _, _, top, folder, .., kind, _, options] = *line.split(' ').collect::<Vec<_>>()
            else {
                return None;
            };
            is_wanted(kind, options).then(|| [folder, top].map(str::to_owned))
        })
    };
    mounted(|kind, options| kind == "cgroup" && has_cpu(options))
        .or_else(|| mounted(|kind, _| kind == "cgroup2"))
}

/// The process's cgroup in that hierarchy.
fn cpu_cgroup(text: &str) -> Option<&str> {
    let lines = || text.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    lines().find(|it| has_cpu(it.0)).or_else(|| lines().find(|it| it.0.is_empty())).map(|it| it.1)
}

#[cfg(test)]
mod tests {
    use pmuscope_tests::{Sim, machines};

    use super::*;

    #[test]
    fn a_limit_of_the_second_version_is_found_above_the_process() {
        let stat = |periods, usec| {
            format!("nr_periods {periods}\nnr_throttled {periods}\nthrottled_usec {usec}\n")
        };
        let machine = |periods, usec| {
            let files = machines::virtual_machine()
                .with(
                    "proc/self/mountinfo",
                    "1 2 0:3 / /sys/fs/cgroup rw shared:4 - cgroup2 none rw",
                )
                .with("proc/7/cgroup", "0::/pod/app")
                .with("sys/fs/cgroup/pod/app/cpu.max", "max 100000")
                .with("sys/fs/cgroup/pod/cpu.max", "50000 100000")
                .with("sys/fs/cgroup/pod/cpu.stat", stat(periods, usec));
            Sim::new(files, 1)
        };
        let (before, after) = (machine(10, 1_000_000), machine(14, 1_500_000));
        let mut limits = Limits::new(Files(&before));
        limits.follow(Some(7));
        assert_eq!(limits.worst(), None);
        limits.files = Files(&after);
        limits.follow(None);
        let expected = Throttling {
            cgroup: "/pod".into(),
            quota: 0.5,
            seconds: 0.5,
            periods: 4,
            throttled_periods: 4,
        };
        assert_eq!(limits.worst(), Some(expected));
    }
}
