//! The processes that those which are attached to have started already.
//!
//! The kernel hands counters on only to later children. A server's work is as a rule in earlier ones.

use core::{fmt, iter};

use super::Target;
use crate::kernel::{Files, field};
use crate::process::TaskStat;
use crate::storage::List;
use crate::{Attr, Errno, Error, ErrorKind, Kernel, Subject};

/// Ids that are used again could make a circle of parents. Processes are seldom nested a tenth as deep.
const MOST_GENERATIONS: usize = 1024;

const WHAT: &str = "processes";

/// Some running processes, with their descendants at one moment.
#[derive(Debug)]
pub struct Descendants<'s> {
    /// The processes that were named, and then the others.
    family: List<'s, u32>,
    followed: usize,
    /// How many this user may not measure, such as those of a set-uid program.
    refused: usize,
}

impl<'s> Descendants<'s> {
    /// Finds those of a target of processes. Any other target has none.
    #[cfg(feature = "alloc")]
    pub fn of(kernel: &dyn Kernel, target: Target<'_>) -> Self {
        let mut found = Self { family: List::growing(WHAT), followed: 0, refused: 0 };
        // If the link is lost or `/proc` cannot be read, opening the counters says so.
        let _ = found.add(kernel, target);
        found
    }

    /// The same as [`Descendants::of`], with no allocator. Fails if `storage` is too small.
    pub fn of_in(
        kernel: &dyn Kernel,
        target: Target<'_>,
        storage: &'s mut heapless::VecView<u32>,
    ) -> Result<Self, Error> {
        let mut found = Self { family: List::fixed(storage, WHAT), followed: 0, refused: 0 };
        found.add(kernel, target).map(|()| found)
    }

    fn add(&mut self, kernel: &dyn Kernel, target: Target<'_>) -> Result<(), Error> {
        let Target::Processes(named @ [first, ..]) = target else { return Ok(()) };
        let files = Files(kernel);
        files.fetch(["/proc/*/stat"])?;
        // This program may be among them, as when a shell measures itself.
        let own =
            files.read(format_args!("/proc/self/status"), |it| field(it, "Tgid")?.parse().ok());
        let is_refused = |pid| {
            let opened = kernel.open(&Attr::DUMMY, Subject::Thread(pid), None, None);
            matches!(opened.map(|it| kernel.close(it)), Err(Errno::EACCES | Errno::EPERM))
        };
        let mut is_all_refused = None;
        self.family.extend(named.iter().copied())?;
        each_descendant(files, named, own.ok().flatten(), &mut |pid| {
            // Where all is refused, `why` still polls them.
            if is_refused(pid) && !*is_all_refused.get_or_insert_with(|| is_refused(*first)) {
                self.refused += 1;
                return Ok(());
            }
            self.followed += 1;
            self.family.push(pid).map(drop)
        })
    }

    /// What to open counters on, in place of the `target` that they were found for.
    pub fn with<'t>(&'t self, target: Target<'t>) -> Target<'t> {
        if self.followed == 0 { target } else { Target::Family(&self.family) }
    }

    /// How many are measured.
    pub fn followed(&self) -> usize {
        self.followed
    }

    /// Notes on those that are measured, and on those that cannot be.
    pub fn notes(&self) -> impl Iterator<Item = impl fmt::Display> {
        let kinds = [
            (self.followed, "takes in", ""),
            (self.refused, "leaves out", " that this user may not measure"),
        ];
        kinds.into_iter().filter(|&(count, ..)| count > 0).map(|(count, verb, cause)| {
            let plural = if count == 1 { "" } else { "es" };
            fmt::from_fn(move |f| {
                write!(f, "-p {verb} {count} running child process{plural}{cause}")
            })
        })
    }
}

/// Visits each running descendant of `roots`, other than `skipped` and those below it.
pub fn each_descendant(
    files: Files<'_>,
    roots: &[u32],
    skipped: Option<u32>,
    visit: &mut dyn FnMut(u32) -> Result<(), Error>,
) -> Result<(), Error> {
    let stat_of = |pid| TaskStat::of_process(files.0, pid);
    // If a root is gone there are none, so that opening the counters names it.
    let born = roots.iter().map(|&root| stat_of(root).map(|it| it.start_time)).min();
    let Some(born) = born.flatten() else { return Ok(()) };
    // No descendant is older than its root, so most processes take one look.
    let parent_of =
        |&pid: &u32| stat_of(pid).filter(|it| it.start_time >= born).map(|it| it.parent);
    let listed = files.each_name(format_args!("/proc"), &mut |name| {
        let Ok(pid) = name.parse() else { return Ok(()) };
        let nearest = iter::successors(Some(pid), parent_of)
            .take(MOST_GENERATIONS)
            .find(|it| roots.contains(it) || Some(*it) == skipped);
        if nearest.is_some_and(|it| it != pid && roots.contains(&it)) { visit(pid) } else { Ok(()) }
    })?;
    listed.map_err(|errno| ErrorKind::Process { action: "list the processes", errno }.into())
}
