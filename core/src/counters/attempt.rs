//! Opening one counter, with the least change that makes the kernel take it.

use super::Target;
use crate::plan::{CounterEntry, Modes};
use crate::trust::Notes;
use crate::{Attr, Descriptor, Errno, Flag, Kernel, Note, Subject};

/// Where a group is opened.
#[derive(Clone, Copy)]
pub(super) struct Site<'s> {
    pub(super) subject: Subject<'s>,
    pub(super) cpu: Option<u32>,
    /// The position of the CPU among the counter's.
    pub(super) place: u32,
}

impl Site<'_> {
    /// Where a snapshot keeps what `counter` reads here.
    pub(super) fn cell(self, counter: &CounterEntry) -> u32 {
        counter.first_cell + self.place
    }

    /// Whether an event can be opened here.
    pub(super) fn allows(self, kernel: &dyn Kernel, attr: Attr) -> bool {
        kernel.open(&attr, self.subject, self.cpu, None).map(|open| kernel.close(open)).is_ok()
    }
}

/// What first starts a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Start {
    OnRequest,
    AtExec,
}

/// A counter's place in its group.
#[derive(Clone, Copy)]
pub(super) enum GroupRole {
    /// The group's leader. It takes the flags of the planned leader, which may have been refused.
    Leader {
        start: Start,
        leader_attr: Attr,
    },
    Member(Descriptor),
}

pub(super) struct Attempt<'a> {
    pub(super) kernel: &'a dyn Kernel,
    pub(super) counter: &'a CounterEntry,
    pub(super) site: Site<'a>,
    pub(super) is_on_core: bool,
    pub(super) target: Target<'a>,
}

impl Attempt<'_> {
    /// The notes say what was changed.
    pub(super) fn open(&self, role: GroupRole) -> Result<(Descriptor, Notes), Errno> {
        let (mut attr, leader) = self.attr_and_leader(role);
        let mut notes = Notes::default();
        loop {
            let names_sides = attr.has(Flag::ExcludeGuest) || attr.has(Flag::ExcludeHost);
            let opened = self.kernel.open(&attr, self.site.subject, self.site.cpu, leader);
            match (opened, self.note_for_user_side()) {
                (Ok(descriptor), _) => return Ok((descriptor, notes)),
                (Err(Errno::EACCES | Errno::EPERM), Some(note))
                    if !attr.has(Flag::ExcludeKernel) =>
                {
                    attr = attr.for_user_side();
                    notes.add(note);
                }
                // `:P` asks for as little skid as the PMU has, and drivers refuse more in many ways.
                (Err(_), _) if attr.may_skid_more && attr.precise_ip() > 0 => {
                    attr = attr.with_precise_ip(attr.precise_ip() - 1);
                }
                // Apple's cores cannot count guests, and want to be told not to.
                (Err(Errno::EOPNOTSUPP), _) if !names_sides => {
                    attr = attr.with(Flag::ExcludeGuest, true);
                    notes.add(Note::GuestsExcluded);
                }
                // A RISC-V PMU that cannot sample cannot exclude either, and the first refusal stands.
                (Err(Errno::EINVAL), _)
                    if notes.has(Note::GuestsExcluded) && attr.rate().is_some() =>
                {
                    return Err(Errno::EOPNOTSUPP);
                }
                // The PMU cannot tell the sides apart, so what is lacking is the permission.
                (Err(Errno::EINVAL | Errno::EOPNOTSUPP), _)
                    if notes.has(Note::UserOnly) && !self.pmu_tells_sides_apart() =>
                {
                    return Err(Errno::EACCES);
                }
                (Err(errno), _) => return Err(errno),
            }
        }
    }

    /// What is tried first, and the leader to open it with.
    pub(super) fn attr_and_leader(&self, role: GroupRole) -> (Attr, Option<Descriptor>) {
        let inherits = self.is_for_task() && self.target.follows_children();
        let attr = self.counter.attr.with(Flag::Inherit, inherits);
        match role {
            GroupRole::Member(leader) => (attr, Some(leader)),
            GroupRole::Leader { start, leader_attr } => {
                let attr = attr
                    .with(Flag::Disabled, true)
                    .with(Flag::EnableOnExec, start == Start::AtExec)
                    .with(Flag::Pinned, leader_attr.has(Flag::Pinned))
                    .with(Flag::Exclusive, leader_attr.has(Flag::Exclusive));
                (attr, None)
            }
        }
    }

    fn is_for_task(&self) -> bool {
        matches!(self.site.subject, Subject::Thread(_))
    }

    /// What to say if the counter is opened for the user side only. None if that would not do.
    pub(super) fn note_for_user_side(&self) -> Option<Note> {
        match self.counter.modes {
            Modes::Separable if self.is_for_task() => Some(Note::UserOnly),
            Modes::Ignored if self.is_for_task() => Some(Note::ClockIncludesKernel),
            _ => None,
        }
    }

    /// The kernel's own PMUs can. A core's can if it counts cycles for the user side alone.
    fn pmu_tells_sides_apart(&self) -> bool {
        self.counter.attr.is_of_kernel_pmu()
            || self.is_on_core && self.site.allows(self.kernel, Attr::USER_CYCLES)
    }
}
