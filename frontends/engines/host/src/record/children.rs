//! Noticing that the work is in processes which the sampled ones had started before.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use pmuscope_core::Kernel;
use pmuscope_core::internal::{Files, TaskStat};

use crate::message::Message;

/// Less CPU time than this is within the error of the kernel's ticks.
const LEAST_TELLING: Duration = Duration::from_millis(50);
const MOST_NAMED: usize = 8;

/// The CPU time of processes that were attached to, and of the descendants that they had by then.
pub(super) struct Children<'k> {
    kernel: &'k dyn Kernel,
    sampled: &'k [u32],
    /// The first and the latest state of each.
    states: BTreeMap<u32, [TaskStat; 2]>,
}

impl<'k> Children<'k> {
    pub(super) fn of(kernel: &'k dyn Kernel, sampled: &'k [u32]) -> Self {
        let mut children = HashMap::<_, Vec<_>>::new();
        let has_files = !sampled.is_empty() && Files(kernel).fetch(["/proc/*/stat"]).is_ok();
        let all = if has_files { Files(kernel).numbers("/proc") } else { Vec::new() };
        for pid in all {
            if let Some(state) = TaskStat::of_process(kernel, pid) {
                children.entry(state.parent).or_default().push(pid);
            }
        }
        // The recorder may be among them, as when a shell records itself.
        let own = has_files
            .then(|| Files(kernel).field("/proc/self/status", "Tgid")?.parse().ok())
            .flatten();
        let (mut states, mut waiting) = (BTreeMap::new(), sampled.to_vec());
        while let Some(pid) = waiting.pop() {
            if Some(pid) != own {
                states.extend(TaskStat::of_process(kernel, pid).map(|state| (pid, [state; 2])));
                waiting.extend(children.remove(&pid).unwrap_or_default());
            }
        }
        Self { kernel, sampled, states }
    }

    /// Reads the times of those that still live.
    pub(super) fn look(&mut self) {
        for (&pid, [first, latest]) in &mut self.states {
            let now = TaskStat::of_process(self.kernel, pid);
            *latest = now.filter(|now| now.started() == first.started()).unwrap_or(*latest);
        }
    }

    /// A warning, if the descendants have done a tenth or more of all the work.
    pub(super) fn warning(&self) -> Option<Message> {
        let used = self
            .states
            .iter()
            .map(|(&pid, [first, latest])| (latest.cpu_time.saturating_sub(first.cpu_time), pid));
        let (own, mut others): (Vec<_>, Vec<_>) =
            used.partition(|(_, pid)| self.sampled.contains(pid));
        let [own_time, time] = [&own, &others].map(|it| it.iter().map(|it| it.0).sum::<Duration>());
        if time < LEAST_TELLING.max(own_time / 9) {
            return None;
        }
        others.retain(|it| !it.0.is_zero());
        others.sort_unstable_by(|a, b| b.cmp(a));
        let pids = own.iter().chain(others.iter().take(MOST_NAMED)).map(|it| it.1.to_string());
        let percent = 100.0 * time.div_duration_f64(time + own_time);
        let cause = format!(
            "{percent:.0}% of the CPU time was in child processes that were running already, and -p does not follow those"
        );
        Some(Message::new(cause).hint(format_args!(
            "name them too, as in -p {}, or use -a",
            pids.collect::<Vec<_>>().join(",")
        )))
    }
}
