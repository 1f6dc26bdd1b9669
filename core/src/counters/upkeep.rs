//! What a [`Run`](crate::Run) does to counters while they count.

use super::opener::Opener;
use super::{Counters, HEADER_WORDS, Member, OpenGroup, Phase};
use crate::kernel::control_at;
use crate::plan::Placement;
use crate::{Control, Descriptor, Error, Kernel, Link, Note, Plan, Step, Target, When};

impl<K: Kernel> Counters<'_, K> {
    pub(crate) fn kernel(&self) -> &K {
        &self.kernel
    }

    /// The threads that the counters were opened on.
    pub(crate) fn threads(&self) -> &[u32] {
        &self.lists.threads
    }

    /// The open groups, each with its members, of which there is at least one.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (&OpenGroup, &[Member])> {
        self.lists.groups.iter().map(|group| (group, self.lists.members.run(group.members)))
    }

    /// Adds a read of each group to a link's batch or schedule, in the order of [`Counters::read`].
    pub(crate) fn submit_reads(
        &self,
        link: &dyn Link,
        when: When,
        step: fn(Descriptor) -> Step<'static>,
    ) {
        for group in self.lists.groups.iter().rev() {
            link.submit(when, step(group.leader));
        }
    }

    pub(crate) fn has_note(&self, note: Note) -> bool {
        self.lists.base.iter().any(|cell| cell.outcome.is_ok_and(|notes| notes.has(note)))
    }

    pub(crate) fn has_pinned(&self) -> bool {
        self.lists.groups.iter().any(|group| group.is_pinned)
    }

    /// Starts or stops, in every thread, the group that this counter of the plan leads.
    pub(crate) fn switch(
        &mut self,
        leader: u32,
        control: Control,
        when: When,
    ) -> Result<(), Error> {
        for at in 0..self.lists.groups.len() {
            let group = self.lists.groups[at];
            if self.lists.members.run(group.members)[0].counter == leader {
                self.lists.groups[at].was_switched = true;
                control_at(&self.kernel, when, group.leader, control)?;
            }
        }
        Ok(())
    }

    /// Goes on after a pause, with the groups whose leaders in the plan are `wanted`.
    pub(crate) fn resume(&mut self, wanted: impl Fn(u32) -> bool) -> Result<(), Error> {
        self.phase = Phase { starts: self.phase.starts + 1, is_counting: true };
        let mut groups = self.groups().filter(|(_, members)| wanted(members[0].counter));
        groups.try_for_each(|(group, _)| self.control(group, Control::Enable))
    }

    /// Lets pinned groups that lost their counters try again, where a clock tells what they missed.
    pub(crate) fn revive_pinned(&self, plan: &Plan<'_>) -> Result<(), Error> {
        for (group, members) in self.groups() {
            let leader = plan.counter(members[0].counter);
            let has_clock = leader.follows_tasks()
                || leader.placement == Placement::WholeCpus && plan.stops_with_cpu(leader);
            if group.is_pinned && !group.was_switched && has_clock {
                self.control(group, Control::Enable)?;
            }
        }
        Ok(())
    }

    /// Closes the groups that the kernel took off a CPU as it went offline, and keeps their counts.
    pub(crate) fn close_cpu(&mut self, plan: &Plan<'_>, cpu: u32) {
        for at in (0..self.lists.groups.len()).rev() {
            let members = self.lists.groups[at].members;
            let leader = self.lists.members.run(members)[0];
            if !plan.stops_with_cpu(plan.counter(leader.counter)) || leader.cpu(plan) != Some(cpu) {
                continue;
            }
            // The kernel has made each member a group of its own.
            for member in self.lists.members.run(members).iter().rev() {
                let words = &mut self.words;
                let is_read = self.kernel.read(member.descriptor, words) == Ok(HEADER_WORDS + 1);
                if let (true, Some(cell)) = (is_read, self.lists.base.get_mut(member.cell as usize))
                {
                    cell.add(words[3], words[1], words[2]);
                }
                self.kernel.close(member.descriptor);
            }
            self.lists.members.remove(members.range());
            self.lists.groups.remove(at..at + 1);
            for later in &mut self.lists.groups[at..] {
                later.members = later.members.moved_down(members.len());
            }
        }
    }

    /// Opens and starts again what [`Counters::close_cpu`] closed, and returns one of the leaders.
    pub(crate) fn reopen_cpu(
        &mut self,
        plan: &Plan<'_>,
        cpu: u32,
    ) -> Result<Option<Descriptor>, Error> {
        let first = self.lists.groups.len();
        Opener::new(&self.kernel, plan, Target::Cpus, &mut self.lists).reopen(cpu)?;
        let groups = &self.lists.groups[first..];
        groups.iter().try_for_each(|group| self.control(group, Control::Enable))?;
        Ok(groups.first().map(|group| group.leader))
    }
}

impl Member {
    /// Whether it is one of the plan's counters, and not a sampler.
    pub(crate) fn is_counted(&self) -> bool {
        self.cell != Self::NO_CELL
    }

    /// The CPU that it is open on. `None` if it follows its task.
    pub(crate) fn cpu(&self, plan: &Plan<'_>) -> Option<u32> {
        let counter = plan.counter(self.counter);
        let cpus = plan.cpus_of(counter);
        let cpu = cpus.get((self.cell - counter.first_cell) as usize).copied();
        cpu.filter(|_| counter.placement != Placement::FollowsTask)
    }
}
