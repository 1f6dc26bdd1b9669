//! Opening a plan's groups on each CPU and thread, and making do where the kernel refuses.

use super::attempt::{Attempt, GroupRole, Site, Start};
use super::refusal::explain;
use super::sampler::Sampler;
use super::{Cell, CounterLists, Member, OpenGroup, Outcome, Target};
use crate::kernel::{Files, complete, link_of};
use crate::plan::{CounterEntry, Grouping, Placement};
use crate::storage::{Run, short_text};
use crate::trust::Notes;
use crate::{
    Attr, Descriptor, Errno, Error, ErrorKind, Flag, Kernel, Link, Missing, Note, Plan, Step,
    Subject, When,
};

const MAX_PATH_BYTES: u32 = 4096;

pub(super) struct Opener<'o, 's> {
    kernel: &'o dyn Kernel,
    plan: &'o Plan<'o>,
    target: Target<'o>,
    lists: &'o mut CounterLists<'s>,
    /// Chosen for the first group that needs one.
    sampler: Option<Sampler>,
    /// While this is set, groups are not opened, but added to its batch.
    batch: Option<&'o dyn Link>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Joined {
    Yes,
    /// The kernel takes it, but not in this group.
    CrowdedOut,
    Refused,
}

impl<'o, 's> Opener<'o, 's> {
    pub(super) fn new(
        kernel: &'o dyn Kernel,
        plan: &'o Plan<'o>,
        target: Target<'o>,
        lists: &'o mut CounterLists<'s>,
    ) -> Self {
        Self { kernel, plan, target, lists, sampler: None, batch: None }
    }

    pub(super) fn open_all(&mut self, part: Option<usize>) -> Result<(), Error> {
        self.target.list_threads(Files(self.kernel), &mut self.lists.threads)?;
        if self.plan.counts_tasks() == self.lists.threads.is_empty() {
            return Err(ErrorKind::WrongTarget.into());
        }
        self.lists
            .base
            .extend((0..self.plan.outline.cells).map(|_| Cell::new(Ok(Notes::default()))))?;
        if let Some(link) = link_of(self.kernel) {
            self.batch = Some(link);
            self.open_part(part)?;
            self.batch = None;
            complete(link, When::Now)?;
        }
        self.open_part(part)
    }

    /// Opens the groups of one of the plan's parts, or of all.
    fn open_part(&mut self, part: Option<usize>) -> Result<(), Error> {
        let (plan, part) = (self.plan, part.filter(|_| self.plan.parts() > 1));
        for group in plan.groups() {
            let is_own = part.and_then(|part| Some(plan.part_of(group)? == part));
            if let Some(is_own) = is_own {
                let separate_run = Notes::default().with(Note::SeparateRun, true);
                for counter in group.iter().map(|&index| plan.counter(index)) {
                    let outcome = if is_own { Ok(separate_run) } else { Err(Missing::NotStarted) };
                    self.lists.base[counter.cells()].fill(Cell::new(outcome));
                }
            }
            if is_own != Some(false) {
                self.open_on_cpus(group, None)?;
            }
        }
        Ok(())
    }

    /// Opens again, on a CPU that has been offline, the groups that went with it.
    pub(super) fn reopen(&mut self, cpu: u32) -> Result<(), Error> {
        let plan = self.plan;
        let mut lost = plan.groups().filter(|group| plan.stops_with_cpu(plan.counter(group[0])));
        lost.try_for_each(|group| self.open_on_cpus(group, Some(cpu)))
    }

    /// Opens a group on all of its CPUs, or on the `only` one.
    fn open_on_cpus(&mut self, group: &[u32], only: Option<u32>) -> Result<(), Error> {
        let plan = self.plan;
        let leader = plan.counter(group[0]);
        let cpus = (0..).zip(plan.cpus_of(leader).iter().copied().map(Some));
        let mut cpus = cpus.filter(|&(_, cpu)| only.is_none() || cpu == only);
        match leader.placement {
            Placement::FollowsTask => self.open_on_threads(group, 0, None),
            Placement::TaskOnCpus => {
                cpus.try_for_each(|(place, cpu)| self.open_on_threads(group, place, cpu))
            }
            Placement::WholeCpus => cpus.try_for_each(|(place, cpu)| {
                self.open_group(group, Site { subject: Subject::Everything, cpu, place })
            }),
            Placement::CgroupOnCpus => {
                let [root, name] =
                    [plan.outline.cgroup_root, plan.event(leader.event).heading.cgroup]
                        .map(|text| plan.text(text));
                let name = if let Target::Cgroup(other) = self.target { other } else { name };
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
                (Err(error), Target::Processes(_) | Target::ProcessTree(_) | Target::Family(_))
                    if error.is_task_gone() => {}
                (opened, _) => any_lives = opened.map(|()| true)?,
            }
        }
        if any_lives { Ok(()) } else { Err(ErrorKind::TaskGone(self.lists.threads[0]).into()) }
    }

    fn open_group(&mut self, group: &[u32], site: Site<'_>) -> Result<(), Error> {
        if let Some(link) = self.batch {
            if self.needs_trial_open(group, site) {
                self.submit(link, group, site, Start::AtExec);
            }
            self.submit(link, group, site, self.start_at(site));
            return Ok(());
        }
        if self.needs_trial_open(group, site) {
            let first = self.lists.members.len();
            self.open_members(group, site, Start::AtExec)?;
            self.lists.close_from(first, self.kernel);
        }
        let start = self.start_at(site);
        let members = self.open_members(group, site, start)?;
        let members = self.add_sampler(members, site)?;
        self.keep_group(members, start, self.leader_flags(group))?;
        for (index, counter) in group.iter().map(|&index| (index, self.plan.counter(index))) {
            if self.outcome(counter, site).is_ok_and(|notes| notes.has(Note::LeftGroup)) {
                let first = self.lists.members.next_index();
                let flags = self.leader_flags(&[index]);
                self.join(index, site, GroupRole::Leader { start, leader_attr: flags })?;
                self.keep_group(self.lists.members.since(first), start, flags)?;
            }
        }
        Ok(())
    }

    /// Adds to a batch the first attempt at each of a group's counters.
    fn submit(&self, link: &dyn Link, group: &[u32], site: Site<'_>, start: Start) {
        let mut role = GroupRole::Leader { start, leader_attr: self.leader_flags(group) };
        for &index in group {
            let (attr, leader) = self.attempt(index, site).attr_and_leader(role);
            let Site { subject, cpu, .. } = site;
            link.submit(When::Now, Step::Open { attr, subject, cpu, is_member: leader.is_some() });
            role = GroupRole::Member(Descriptor::new(0));
        }
        // If it is forbidden, these tell why.
        if let ([index], Subject::Thread(_)) = (group, site.subject)
            && self.attempt(*index, site).note_for_user_side().is_none()
            && self.plan.machine.paranoid() > Some(1)
        {
            for subject in [Subject::Thread(0), site.subject] {
                link.submit(
                    When::Now,
                    Step::Open { attr: Attr::DUMMY, subject, cpu: None, is_member: false },
                );
            }
        }
    }

    fn attempt<'a>(&self, index: u32, site: Site<'a>) -> Attempt<'a>
    where
        'o: 'a,
    {
        let counter = self.plan.counter(index);
        let is_on_core = self.plan.machine.pmu(counter.pmu).is_core();
        Attempt { kernel: self.kernel, counter, is_on_core, site, target: self.target }
    }

    /// The attribute whose `pinned` and `exclusive` a group's leader is to have.
    fn leader_flags(&self, group: &[u32]) -> Attr {
        let attr = self.plan.counter(group[0]).attr;
        let outranks_cpus = self.plan.outline.outranks_cpus && self.plan.core_of(group).is_some();
        attr.with(Flag::Pinned, attr.has(Flag::Pinned) || outranks_cpus)
    }

    /// Ends a group that has shares of `slots` with a sampler, or else notes that it has none.
    fn add_sampler(&mut self, members: Run, site: Site<'_>) -> Result<Run, Error> {
        let plan = self.plan;
        let is_share = |member: &&Member| plan.counter(member.counter).is_share_of_slots();
        let group = self.lists.members.run(members);
        // A group that is being recorded has a sampler of its own.
        let is_sampled = group.iter().any(|it| plan.counter(it.counter).attr.rate().is_some());
        let needs_sampler = !is_sampled && group.iter().any(|it| is_share(&it));
        let Some(&leader) = group.first().filter(|_| needs_sampler) else { return Ok(members) };
        let counter = plan.counter(leader.counter);
        let mut slots = counter.attr;
        if self.outcome(counter, site).is_ok_and(|notes| notes.has(Note::UserOnly)) {
            slots = slots.for_user_side();
        }
        slots =
            slots.with(Flag::Inherit, counter.follows_tasks() && self.target.follows_children());
        let choose = || Sampler::choose(self.kernel, slots, !plan.counts_reference_cycles());
        let sampler = *self.sampler.get_or_insert_with(choose);
        if let Some(descriptor) = sampler.open(self.kernel, slots, site, leader.descriptor) {
            let kept =
                self.lists.members.push(Member { descriptor, cell: Member::NO_CELL, ..leader });
            kept.inspect_err(|_| self.kernel.close(descriptor))?;
        } else if counter.placement != Placement::WholeCpus || plan.parts() > 1 {
            for share in self.lists.members.run(members).iter().filter(is_share) {
                let cell = &mut self.lists.base[share.cell as usize];
                cell.outcome = cell.outcome.map(|notes| notes.with(Note::RoundedShares, true));
            }
        }
        Ok(self.lists.members.since(members.start()))
    }

    /// Arm's driver leaves a stopped leader out when it checks that a group fits, unless an `exec`
    /// will start it. It would accept one member too many, and the group would never run. So the
    /// group is first opened as if for an `exec`, only to learn who is refused.
    fn needs_trial_open(&self, group: &[u32], site: Site<'_>) -> bool {
        let is_arm = |&index: &u32| self.plan.machine.pmu(self.plan.counter(index).pmu).is_arm();
        group.len() > 1 && self.start_at(site) == Start::OnRequest && group.iter().any(is_arm)
    }

    /// Opens, as one group in the kernel, the counters that have been neither refused nor moved out.
    fn open_members(&mut self, group: &[u32], site: Site<'_>, start: Start) -> Result<Run, Error> {
        let plan = self.plan;
        let counters = group.iter().map(|&index| plan.counter(index));
        let first = self.lists.members.next_index();
        let mut is_too_large = false;
        for (&index, counter) in group.iter().zip(counters.clone()) {
            if !self.outcome(counter, site).is_ok_and(|notes| !notes.has(Note::LeftGroup)) {
                continue;
            }
            let role = match self.lists.members.get(first as usize) {
                Some(leader) => GroupRole::Member(leader.descriptor),
                None => GroupRole::Leader { start, leader_attr: self.leader_flags(group) },
            };
            let joined = self.join(index, site, role);
            if joined.inspect_err(|_| self.lists.close_from(first as usize, self.kernel))?
                == Joined::CrowdedOut
            {
                self.record(counter, site, Ok(Notes::default().with(Note::LeftGroup, true)));
                is_too_large |= counter.grouping == Grouping::Strict;
            }
        }
        if is_too_large {
            let accepted = self.lists.members.since(first).len().try_into().unwrap_or(u8::MAX);
            self.lists.close_from(first as usize, self.kernel);
            for counter in counters {
                self.record(counter, site, Err(Missing::GroupTooLarge { accepted }));
            }
        }
        Ok(self.lists.members.since(first))
    }

    fn join(&mut self, index: u32, site: Site<'_>, role: GroupRole) -> Result<Joined, Error> {
        let (counter, attempt) = (self.plan.counter(index), self.attempt(index, site));
        let errno = match (attempt.open(role), role) {
            (Ok((descriptor, notes)), _) => {
                let member = Member { descriptor, counter: index, cell: site.cell(counter) };
                let kept = self.lists.members.push(member);
                kept.inspect_err(|_| self.kernel.close(descriptor))?;
                self.record(counter, site, Ok(notes));
                return Ok(Joined::Yes);
            }
            (Err(errno), GroupRole::Leader { .. }) => errno,
            // Only trying it alone tells whether the group was in the way.
            (Err(_), GroupRole::Member(_)) => {
                match attempt
                    .open(GroupRole::Leader { start: Start::OnRequest, leader_attr: counter.attr })
                {
                    Ok((descriptor, _)) => {
                        self.kernel.close(descriptor);
                        return Ok(Joined::CrowdedOut);
                    }
                    Err(errno) => errno,
                }
            }
        };
        self.refuse(counter, site, errno).map(|()| Joined::Refused)
    }

    fn refuse(
        &mut self,
        counter: &CounterEntry,
        site: Site<'_>,
        errno: Errno,
    ) -> Result<(), Error> {
        match (errno, site.subject) {
            (Errno::ESRCH, Subject::Thread(id)) => Err(ErrorKind::TaskGone(id).into()),
            (Errno::ENOLINK, _) => Err(ErrorKind::LinkLost.into()),
            (Errno::EMFILE | Errno::ENFILE, _) => {
                let needed = self.plan.descriptors(self.lists.threads.len());
                Err(ErrorKind::TooFewDescriptors { needed }.into())
            }
            _ => {
                let reason = explain(self.kernel, self.plan.machine(), counter, site, errno);
                self.record(counter, site, Err(reason));
                Ok(())
            }
        }
    }

    fn keep_group(&mut self, members: Run, start: Start, flags: Attr) -> Result<(), Error> {
        let Some(leader) = self.lists.members.run(members).first() else { return Ok(()) };
        let (leader, is_pinned) = (leader.descriptor, flags.has(Flag::Pinned));
        let group = OpenGroup { leader, members, start, is_pinned, was_switched: false };
        self.lists.groups.push(group).map(drop)
    }

    fn start_at(&self, site: Site<'_>) -> Start {
        match (self.target, site.subject) {
            (Target::Command(_), Subject::Thread(_)) => Start::AtExec,
            _ => Start::OnRequest,
        }
    }

    fn outcome(&self, counter: &CounterEntry, site: Site<'_>) -> Outcome {
        self.lists.base[site.cell(counter) as usize].outcome
    }

    /// A sum over only some of the threads would be wrong, so one refusal decides for all.
    fn record(&mut self, counter: &CounterEntry, site: Site<'_>, outcome: Outcome) {
        let known = &mut self.lists.base[site.cell(counter) as usize].outcome;
        *known = known.and_then(|notes| Ok(notes.union(outcome?)));
    }
}
