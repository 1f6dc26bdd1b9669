//! The processes that those which are attached to have started already.
//!
//! The kernel hands counters on only to later children. A server's work is as a rule in earlier ones.

use std::collections::{BTreeSet, HashMap};

use pmuscope_core::internal::{Files, TaskStat};
use pmuscope_core::{Attr, Errno, Kernel, Subject, Target};
use pmuscope_format::grouped;

/// Some running processes, with their descendants at one moment.
#[derive(Debug, Default)]
pub struct Descendants {
    /// The processes that were named, and then the others.
    family: Vec<u32>,
    followed: usize,
    /// How many this user may not measure, such as those of a set-uid program.
    refused: usize,
}

impl Descendants {
    /// Finds those of a target of processes. Any other target has none.
    pub fn of(kernel: &dyn Kernel, target: Target<'_>) -> Self {
        let Target::Processes(named @ [first, ..]) = target else { return Self::default() };
        let files = Files(kernel);
        // If the link is lost or a process is gone, opening the counters says so.
        if files.fetch(["/proc/*/stat"]).is_err()
            || named.iter().any(|&pid| TaskStat::of_process(kernel, pid).is_none())
        {
            return Self::default();
        }
        // This program may be among them, as when a shell measures itself.
        let own = files.field("/proc/self/status", "Tgid").and_then(|it| it.parse().ok());
        let mut children = HashMap::<_, Vec<_>>::new();
        for pid in files.numbers("/proc").into_iter().filter(|&pid| Some(pid) != own) {
            if let Some(state) = TaskStat::of_process(kernel, pid) {
                children.entry(state.parent).or_default().push(pid);
            }
        }
        let (mut found, mut waiting) = (BTreeSet::new(), named.to_vec());
        while let Some(pid) = waiting.pop() {
            found.extend((!named.contains(&pid)).then_some(pid));
            waiting.extend(children.remove(&pid).unwrap_or_default());
        }
        let is_refused = |pid| {
            let opened = kernel.open(&Attr::DUMMY, Subject::Thread(pid), None, None);
            matches!(opened.map(|it| kernel.close(it)), Err(Errno::EACCES | Errno::EPERM))
        };
        let count = found.len();
        // Where all is refused, `why` still polls them.
        if count > 0 && !is_refused(*first) {
            found.retain(|&pid| !is_refused(pid));
        }
        let followed = found.len();
        Self {
            family: named.iter().copied().chain(found).collect(),
            followed,
            refused: count - followed,
        }
    }

    /// What to open counters on, in place of the `target` that they were found for.
    pub fn with<'t>(&'t self, target: Target<'t>) -> Target<'t> {
        if self.followed == 0 { target } else { Target::Family(&self.family) }
    }

    /// How many are measured.
    pub(crate) fn followed(&self) -> usize {
        self.followed
    }

    /// Notes on those that are measured, and on those that cannot be.
    pub(crate) fn notes(&self) -> Vec<String> {
        let children = |count: usize| {
            format!(
                "{} running child process{}",
                grouped(count),
                if count == 1 { "" } else { "es" }
            )
        };
        let Self { followed, refused, .. } = *self;
        let notes = [
            (followed > 0).then(|| format!("-p takes in {}", children(followed))),
            (refused > 0).then(|| {
                format!("-p leaves out {} that this user may not measure", children(refused))
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}
