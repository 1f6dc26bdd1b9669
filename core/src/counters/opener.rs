//! Opening a plan's groups on each CPU and thread, and making do where the kernel refuses.

use super::refusal::{Site, explain};
use super::{CounterLists, Member, OpenGroup, Outcome, Target};
use crate::kernel::Files;
use crate::plan::{CounterEntry, Grouping, Modes, Placement};
use crate::storage::short_text;
use crate::trust::Notes;
use crate::{Descriptor, Errno, Error, ErrorKind, Flag, Kernel, Missing, Note, Plan, Subject};

const MAX_PATH_BYTES: u32 = 4096;

pub(super) struct Opener<'o, 's> {
    pub(super) kernel: &'o dyn Kernel,
    pub(super) plan: &'o Plan<'o>,
    pub(super) target: Target<'o>,
    pub(super) lists: &'o mut CounterLists<'s>,
}

impl Opener<'_, '_> {
    pub(super) fn open_all(&mut self) -> Result<(), Error> {
        self.target.list_threads(Files(self.kernel), &mut self.lists.threads)?;
        if self.plan.counts_tasks == self.lists.threads.is_empty() {
            return Err(ErrorKind::WrongTarget.into());
        }
        self.lists.outcomes.extend((0..self.plan.cells).map(|_| Ok(Notes::default())))?;
        self.plan.groups().try_for_each(|group| self.open_everywhere(group))
    }

    fn open_everywhere(&mut self, group: &[u32]) -> Result<(), Error> {
        let plan = self.plan;
        let leader = plan.counter(group[0]);
        let mut cpus = (0..).zip(plan.cpus_of(leader).iter().copied().map(Some));
        match leader.placement {
            Placement::FollowsTask => self.open_on_threads(group, 0, None),
            Placement::TaskOnCpus => {
                cpus.try_for_each(|(place, cpu)| self.open_on_threads(group, place, cpu))
            }
            Placement::WholeCpus => cpus.try_for_each(|(place, cpu)| {
                self.open_group(group, Site { subject: Subject::Everything, cpu, place })
            }),
            Placement::CgroupOnCpus => {
                let [root, name] = [plan.cgroup_root, plan.event(leader.event).heading.cgroup]
                    .map(|text| plan.text(text));
                let path = short_text::<{ MAX_PATH_BYTES as usize }>(format_args!("{root}/{name}"))
                    .ok_or(ErrorKind::Limit { what: "bytes in a path", max: MAX_PATH_BYTES })?;
                cpus.try_for_each(|(place, cpu)| {
                    self.open_group(group, Site { subject: Subject::Cgroup(&path), cpu, place })
                })
            }
        }
    }

    fn open_on_threads(
        &mut self,
        group: &[u32],
        place: u32,
        cpu: Option<u32>,
    ) -> Result<(), Error> {
        let mut any_lives = false;
        for index in 0..self.lists.threads.len() {
            let subject = Subject::Thread(self.lists.threads[index]);
            match (self.open_group(group, Site { subject, cpu, place }), self.target) {
                // A process's threads come and go.
                (Err(error), Target::Processes(_)) if error.is_task_gone() => {}
                (opened, _) => any_lives = opened.map(|()| true)?,
            }
        }
        if any_lives { Ok(()) } else { Err(ErrorKind::TaskGone(self.lists.threads[0]).into()) }
    }

    fn open_group(&mut self, group: &[u32], site: Site<'_>) -> Result<(), Error> {
        let plan = self.plan;
        let counters = group.iter().map(|&index| plan.counter(index));
        self.open_together(&mut counters.clone(), site, false)?;
        for counter in counters {
            if self.has_left_group(counter, site) {
                self.open_together(&mut [counter].into_iter(), site, true)?;
            }
        }
        Ok(())
    }

    /// Opens one group in the kernel, of the counters that have left theirs or of the others.
    fn open_together(
        &mut self,
        counters: &mut dyn Iterator<Item = &CounterEntry>,
        site: Site<'_>,
        strays: bool,
    ) -> Result<(), Error> {
        let first = self.lists.members.next_index();
        let mut too_large = None;
        for counter in counters {
            if self.has_left_group(counter, site) != strays {
                continue;
            }
            let leader = self.lists.members.get(first as usize).map(|leader| leader.descriptor);
            let joined = match too_large {
                Some(_) => self.refuse_if_alone(counter, site).map(|refused| !refused),
                None => self.join(counter, site, leader),
            };
            let is_crowded_out =
                joined.inspect_err(|_| self.lists.close_from(first as usize, self.kernel))?;
            if is_crowded_out && counter.grouping == Grouping::Strict {
                let accepted = self.lists.members.since(first).len().try_into().unwrap_or(u8::MAX);
                let reason = *too_large.insert(Missing::GroupTooLarge { accepted });
                self.record(counter.first_cell + site.place, Err(reason));
            } else if is_crowded_out {
                let notes = Notes::default().with(Note::LeftGroup, true);
                self.record(counter.first_cell + site.place, Ok(notes));
            }
        }
        match too_large {
            Some(reason) => self.give_up(first, reason),
            None => self.keep_group(first, site)?,
        }
        Ok(())
    }

    /// Adds a counter to a group. Says whether it failed only because of that group.
    fn join(
        &mut self,
        counter: &CounterEntry,
        site: Site<'_>,
        leader: Option<Descriptor>,
    ) -> Result<bool, Error> {
        match self.open_counter(counter, site, leader) {
            Ok((descriptor, notes)) => {
                let cell = counter.first_cell + site.place;
                let kept = self.lists.members.push(Member { descriptor, cell });
                kept.inspect_err(|_| self.kernel.close(descriptor))?;
                self.record(cell, Ok(notes));
                Ok(false)
            }
            Err(_) if leader.is_some() => Ok(!self.refuse_if_alone(counter, site)?),
            Err(errno) => self.refuse(counter, site, errno).map(|()| false),
        }
    }

    /// Tries a counter by itself, and says whether it is refused even so.
    fn refuse_if_alone(&mut self, counter: &CounterEntry, site: Site<'_>) -> Result<bool, Error> {
        match self.open_counter(counter, site, None) {
            Ok((descriptor, _)) => {
                self.kernel.close(descriptor);
                Ok(false)
            }
            Err(errno) => self.refuse(counter, site, errno).map(|()| true),
        }
    }

    fn refuse(
        &mut self,
        counter: &CounterEntry,
        site: Site<'_>,
        errno: Errno,
    ) -> Result<(), Error> {
        match (errno, site.subject) {
            (Errno::ESRCH, Subject::Thread(id)) => Err(ErrorKind::TaskGone(id).into()),
            (Errno::EMFILE | Errno::ENFILE, _) => {
                let needed = self.plan.descriptors(self.lists.threads.len());
                Err(ErrorKind::TooFewDescriptors { needed }.into())
            }
            _ => {
                let reason = explain(self.kernel, self.plan.machine, counter, site, errno);
                self.record(counter.first_cell + site.place, Err(reason));
                Ok(())
            }
        }
    }

    fn keep_group(&mut self, first: u32, site: Site<'_>) -> Result<(), Error> {
        let members = self.lists.members.since(first);
        let Some(leader) = self.lists.members.run(members).first() else { return Ok(()) };
        let awaits_exec = self.awaits_exec(site);
        self.lists
            .groups
            .push(OpenGroup { leader: leader.descriptor, members, awaits_exec })
            .map(drop)
    }

    fn give_up(&mut self, first: u32, reason: Missing) {
        for index in self.lists.members.since(first).range() {
            self.record(self.lists.members[index].cell, Err(reason));
        }
        self.lists.close_from(first as usize, self.kernel);
    }

    /// Opens a counter, with the least change that makes the kernel take it.
    fn open_counter(
        &self,
        counter: &CounterEntry,
        site: Site<'_>,
        leader: Option<Descriptor>,
    ) -> Result<(Descriptor, Notes), Errno> {
        let is_task = matches!(site.subject, Subject::Thread(_));
        let mut attr = (counter.attr)
            .with(Flag::Disabled, leader.is_none())
            .with(Flag::EnableOnExec, leader.is_none() && self.awaits_exec(site))
            .with(Flag::Inherit, is_task && self.target.follows_children());
        let user_side = match counter.modes {
            Modes::Separable if is_task => Some(Note::UserOnly),
            Modes::Ignored if is_task => Some(Note::ClockIncludesKernel),
            _ => None,
        };
        let mut notes = Notes::default();
        loop {
            let names_sides = attr.has(Flag::ExcludeGuest) || attr.has(Flag::ExcludeHost);
            match (self.kernel.open(&attr, site.subject, site.cpu, leader), user_side) {
                (Ok(descriptor), _) => return Ok((descriptor, notes)),
                (Err(Errno::EACCES | Errno::EPERM), Some(note))
                    if !attr.has(Flag::ExcludeKernel) =>
                {
                    attr = attr.with(Flag::ExcludeKernel, true).with(Flag::ExcludeHv, true);
                    notes.add(note);
                }
                // Apple's cores cannot count guests, and want to be told not to.
                (Err(Errno::EOPNOTSUPP), _) if !names_sides => {
                    attr = attr.with(Flag::ExcludeGuest, true);
                    notes.add(Note::GuestsExcluded);
                }
                // The PMU cannot tell the sides apart, so what is lacking is the permission.
                (Err(Errno::EINVAL | Errno::EOPNOTSUPP), _) if notes.has(Note::UserOnly) => {
                    return Err(Errno::EACCES);
                }
                (Err(errno), _) => return Err(errno),
            }
        }
    }

    fn awaits_exec(&self, site: Site<'_>) -> bool {
        matches!((self.target, site.subject), (Target::Command(_), Subject::Thread(_)))
    }

    fn has_left_group(&self, counter: &CounterEntry, site: Site<'_>) -> bool {
        let outcome = self.lists.outcomes[(counter.first_cell + site.place) as usize];
        outcome.is_ok_and(|notes| notes.has(Note::LeftGroup))
    }

    /// A sum over only some of the threads would be wrong, so one refusal decides for all.
    fn record(&mut self, cell: u32, outcome: Outcome) {
        let known = &mut self.lists.outcomes[cell as usize];
        *known = known.and_then(|notes| Ok(notes.union(outcome?)));
    }
}
