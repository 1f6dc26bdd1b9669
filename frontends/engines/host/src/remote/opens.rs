//! Opening counters: one at a time, or in a batch whose results wait to be asked for.
//!
//! A batch is a guess at the calls that will follow. Where they differ, the rest of the group is
//! closed first, so that it has just the members that its caller knows of, in their order.

use std::collections::VecDeque;

use pmuscope_agent::protocol::{NOT_TRIED, Opening, Request};
use pmuscope_core::internal::{AttrWords, RawAttr};
use pmuscope_core::{Attr, Descriptor, Errno, Flag, Subject};

use super::Remote;

/// Where a counter is opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Site {
    task: Option<u32>,
    cgroup: String,
    cpu: Option<u32>,
    leader: Option<u16>,
}

impl Site {
    pub(super) fn new(subject: Subject<'_>, cpu: Option<u32>, leader: Option<u16>) -> Self {
        let task = if let Subject::Thread(id) = subject { Some(id) } else { None };
        let cgroup = if let Subject::Cgroup(folder) = subject { folder } else { "" };
        Self { task, cgroup: cgroup.into(), cpu, leader }
    }
}

/// A counter of a batch.
#[derive(Debug)]
struct Batched {
    counter: u16,
    site: Site,
    /// What was tried, in order, with the event's id or the refusal.
    attempts: VecDeque<(Attr, Result<u64, Errno>)>,
}

#[derive(Debug, Default)]
pub(super) struct Opens {
    submitted: Vec<Batched>,
    /// The leader of the latest group among those.
    pub(super) leader: Option<u16>,
    unclaimed: VecDeque<Batched>,
}

impl Remote {
    /// Opens a counter by a round trip of its own.
    pub(super) fn open_now(
        &self,
        attr: &RawAttr,
        site: &Site,
        opening: Opening,
    ) -> Result<Descriptor, Errno> {
        if let Some(leader) = site.leader {
            self.close_unclaimed_members(leader);
            self.arrived.borrow_mut().retain(|counts| counts.0 != leader);
        }
        let counter = self.counters.take()?;
        self.keep(
            counter,
            self.call(&request(counter, attr.to_words(), site, opening), site.cgroup.as_bytes()),
        )
    }

    pub(super) fn submit_open(
        &self,
        attr: Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        is_member: bool,
    ) {
        let mut opens = self.opens.borrow_mut();
        let (counter, leader) = (self.counters.take().ok(), opens.leader.filter(|_| is_member));
        opens.leader = if is_member { leader } else { counter };
        let Some(counter) = counter else { return };
        let site = Site::new(subject, cpu, leader);
        let retries = site.task.is_some() && !attr.has(Flag::ExcludeKernel);
        let retry = retries.then_some((attr.for_user_side(), Opening::Retry));
        let ask = |&(attr, opening): &(Attr, _)| {
            let request = request(counter, RawAttr::from(&attr).to_words(), &site, opening);
            self.connection.ask(&request, site.cgroup.as_bytes()).is_ok()
        };
        let attempts = [(attr, Opening::Plain)].into_iter().chain(retry).filter(ask);
        let attempts = attempts.map(|(attr, _)| (attr, Err(NOT_TRIED))).collect();
        opens.submitted.push(Batched { counter, site, attempts });
    }

    /// Closes what is left of the last batch, and takes the answers to the new one.
    pub(super) fn complete_opens(&self) {
        let Opens { mut submitted, unclaimed, .. } = self.opens.take();
        unclaimed.iter().rev().for_each(|it| self.close_counter(it.counter));
        for Batched { attempts, .. } in &mut submitted {
            for (_, outcome) in &mut *attempts {
                *outcome = self.connection.answer();
            }
            attempts.retain(|attempt| attempt.1 != Err(NOT_TRIED));
        }
        self.opens.borrow_mut().unclaimed = submitted.into();
    }

    /// The batch's result for this call, if it has one. A member must be the very next.
    pub(super) fn claim(&self, attr: &Attr, site: &Site) -> Option<Result<Descriptor, Errno>> {
        let mut opens = self.opens.borrow_mut();
        let is_it = |it: &Batched| {
            it.site == *site && it.attempts.front().is_some_and(|first| first.0 == *attr)
        };
        let reach = if site.leader.is_some() { 1 } else { usize::MAX };
        let position = opens.unclaimed.iter().take(reach).position(is_it)?;
        let skipped: Vec<_> = opens.unclaimed.drain(..position).collect();
        let mut batched = opens.unclaimed.pop_front()?;
        let (counter, (_, outcome), is_last) =
            (batched.counter, batched.attempts.pop_front()?, batched.attempts.is_empty());
        if !is_last {
            opens.unclaimed.push_front(batched);
        }
        drop(opens);
        skipped.iter().rev().for_each(|it| self.close_counter(it.counter));
        Some(match outcome {
            Err(errno) if !is_last => Err(errno),
            outcome => self.keep(counter, outcome),
        })
    }

    /// Takes out of a group the members that its caller has not asked for, and the read that has them.
    pub(super) fn close_unclaimed_members(&self, leader: u16) {
        let mut opens = self.opens.borrow_mut();
        let count = opens.unclaimed.iter().take_while(|it| it.site.leader == Some(leader)).count();
        let members: Vec<_> = opens.unclaimed.drain(..count).collect();
        drop(opens);
        for member in members.iter().rev() {
            self.close_counter(member.counter);
            self.arrived.borrow_mut().retain(|counts| counts.0 != leader);
        }
    }

    fn keep(&self, counter: u16, outcome: Result<u64, Errno>) -> Result<Descriptor, Errno> {
        let id = outcome.inspect_err(|_| {
            self.close_unclaimed_members(counter);
            self.arrived.borrow_mut().retain(|counts| counts.0 != counter);
            self.counters.give_back(counter);
        })?;
        self.event_ids.borrow_mut().insert(counter, id);
        Ok(Descriptor::new(counter.into()))
    }
}

fn request(counter: u16, attr: AttrWords, site: &Site, opening: Opening) -> Request {
    let Site { task, cpu, leader, .. } = *site;
    Request::Open { counter, attr, task, cpu, leader, opening }
}
