//! Putting records in time order.
//!
//! Each CPU has a buffer of its own, and a recorder empties them in turn. Once it has been round them
//! all again, nothing can come that is older than the newest record of the round before.

use std::ops::Range;
use std::sync::Arc;

use pmuscope_perf_data::{Change, Mode};
use pmuscope_symbols::Registers;

use super::chain::ChainId;
use super::waits::Place;
use crate::ThreadState;
use crate::model::ids;

ids!(EventId);

/// A decoded record. Each is moved several times, so they are small.
#[derive(Debug)]
pub(super) enum Record {
    Sample(UnplacedSample),
    /// A counter that was read with the sample that follows. They have one time, and the sort is
    /// stable, so they stay together and a sample needs no list of its own.
    Reading(Reading),
    /// The fields of the tracepoint whose sample follows.
    Raw(Box<[u8]>),
    /// The stack of the sample that follows, which cannot be unwound until the mappings of its time are known.
    UserStack(Box<UserStack>),
    /// What a thread does from now on. `None` if it is no longer watched.
    Switch(Place, Option<ThreadState>),
    Change(Box<Change>),
}

/// A sample whose addresses are not yet placed in their mappings.
#[derive(Clone, Copy, Debug)]
pub(super) struct UnplacedSample {
    pub(super) place: Place,
    /// `None` if its events and periods come from the [`Record::Reading`]s just before it.
    pub(super) event: Option<EventId>,
    pub(super) period: u64,
    /// `None` until it is sorted, and if it has a [`Record::UserStack`].
    pub(super) chain: Option<ChainId>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub(super) event: EventId,
    pub(super) tid: i32,
    pub(super) id: u64,
    pub(super) count: u64,
}

#[derive(Debug)]
pub(super) struct UserStack {
    /// The position of its sample among all in the input, from 1.
    pub(super) number: u64,
    pub(super) pid: i32,
    pub(super) ip: u64,
    pub(super) mode: Mode,
    pub(super) chain: Vec<u64>,
    pub(super) state: UserState,
    /// The user's part of its chain, once it is unwound.
    pub(super) frames: Vec<u64>,
}

/// What a sample has of its thread's user side, beside the chain.
#[derive(Debug)]
pub(super) enum UserState {
    /// The registers, and some bytes of which this range is the copy of the stack.
    Copied(Box<Registers>, Arc<Vec<u8>>, Range<usize>),
    /// arm64's link register.
    Link(u64),
}

#[derive(Debug, Default)]
pub(super) struct Timeline {
    waiting: Vec<(u64, Record)>,
    newest: u64,
    /// The newest time at the end of the previous round.
    settled: u64,
}

impl Timeline {
    pub(super) fn add(&mut self, time: u64, record: Record) {
        self.newest = self.newest.max(time);
        self.waiting.push((time, record));
    }

    /// The chains of the samples that are waiting.
    pub(super) fn chains_mut(&mut self) -> impl Iterator<Item = &mut ChainId> {
        self.waiting.iter_mut().filter_map(|(_, record)| match record {
            Record::Sample(sample) => sample.chain.as_mut(),
            _ => None,
        })
    }

    /// Takes out the records that nothing older can follow.
    pub(super) fn end_round(&mut self) -> impl Iterator<Item = (u64, Record)> {
        let settled = std::mem::replace(&mut self.settled, self.newest);
        self.until(settled)
    }

    pub(super) fn until(&mut self, limit: u64) -> impl Iterator<Item = (u64, Record)> + use<'_> {
        self.waiting.sort_by_key(|&(time, _)| time);
        let due = self.waiting.partition_point(|&(time, _)| time <= limit);
        self.waiting.drain(..due)
    }
}
