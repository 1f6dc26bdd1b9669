//! The limits on CPU time of a process's cgroups, and how much they held it back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use pmuscope_core::internal::{Files, cgroup_in};

use crate::why::accounts::Throttling;

/// The limited cgroups that the subject has been seen in.
pub(super) struct Limits<'k> {
    files: Files<'k>,
    /// Where the `cpu` controller is mounted, and the cgroup that is at the top there.
    mount: Option<[String; 2]>,
    /// The cgroups that its processes have been in.
    seen: BTreeSet<String>,
    /// By folder: the first reading and the latest, which outlasts a cgroup that goes with its command.
    readings: BTreeMap<String, [Throttling; 2]>,
}

impl<'k> Limits<'k> {
    pub(super) fn new(files: Files<'k>) -> Self {
        let mounts = files.bytes("/proc/self/mountinfo").unwrap_or_default();
        let mount = cpu_mount(&String::from_utf8_lossy(&mounts));
        Self { files, mount, seen: BTreeSet::new(), readings: BTreeMap::new() }
    }

    /// Reads the limits again, with any that these processes have come under.
    pub(super) fn follow(&mut self, pids: impl Iterator<Item = u32>) {
        let Some([folder, top]) = &self.mount else { return };
        for text in pids.filter_map(|pid| self.files.text(&format!("/proc/{pid}/cgroup"))) {
            // One outside our namespace is not below the cgroups that we can see.
            let is_visible =
                |it: &&str| Path::new(it).components().all(|it| it != Component::ParentDir);
            let cgroup = cgroup_in(&text, "cpu").filter(is_visible);
            let new = cgroup.filter(|&it| self.seen.insert(it.to_owned()));
            for name in new.into_iter().flat_map(|it| Path::new(it).ancestors()) {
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

/// The folder of the hierarchy that has the controller, and the cgroup at its top.
fn cpu_mount(mountinfo: &str) -> Option<[String; 2]> {
    let mounted = |is_wanted: fn(&str, &str) -> bool| {
        mountinfo.lines().find_map(|line| {
            let [_, _, _, top, folder, .., kind, _, options] = *line.split(' ').collect::<Vec<_>>()
            else {
                return None;
            };
            is_wanted(kind, options).then(|| [folder, top].map(unescaped))
        })
    };
    mounted(|kind, options| kind == "cgroup" && options.split(',').any(|it| it == "cpu"))
        .or_else(|| mounted(|kind, _| kind == "cgroup2"))
}

fn unescaped(field: &str) -> String {
    let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
    escapes.iter().fold(field.to_owned(), |text, (escape, own)| text.replace(escape, own))
}

#[cfg(test)]
mod tests {
    use pmuscope_tests::{Sim, machines};

    use super::*;

    #[test]
    fn a_limit_of_the_second_version_is_found_above_any_process_that_is_within_the_mount() {
        let stat = |periods, usec| {
            format!("nr_periods {periods}\nnr_throttled {periods}\nthrottled_usec {usec}\n")
        };
        let machine = |periods, usec| {
            let files = machines::virtual_machine()
                .with(
                    "proc/self/mountinfo",
                    "1 2 0:3 /a\\134b /sys/fs/cgroup rw shared:4 - cgroup2 none rw",
                )
                .with("proc/7/cgroup", "0::/a\\b/../other")
                .with("proc/9/cgroup", "0::/a\\b/pod/app")
                .with("sys/fs/cgroup/pod/app/cpu.max", "max 100000")
                .with("sys/fs/cgroup/pod/cpu.max", "50000 100000")
                .with("sys/fs/cgroup/pod/cpu.stat", stat(periods, usec));
            Sim::new(files, 1)
        };
        let (before, after) = (machine(10, 1_000_000), machine(14, 1_500_000));
        let mut limits = Limits::new(Files(&before));
        limits.follow([7, 8, 9].into_iter());
        assert_eq!(limits.worst(), None);
        limits.files = Files(&after);
        limits.follow([].into_iter());
        let expected = Throttling {
            cgroup: "/a\\b/pod".into(),
            quota: 0.5,
            seconds: 0.5,
            periods: 4,
            throttled_periods: 4,
        };
        assert_eq!(limits.worst(), Some(expected));
        assert!(limits.seen.iter().all(|it| !it.contains("other")));
    }
}
