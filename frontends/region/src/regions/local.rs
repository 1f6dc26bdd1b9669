//! A thread's own part of some regions.

use alloc::rc::Rc;
use alloc::sync::{Arc, Weak};
use alloc::vec::Vec;
use core::cell::RefCell;

use pmuscope_core::internal::Nest;
use pmuscope_core::{Counters, Missing};
use pmuscope_sys::Direct;
use pmuscope_sys::internal::zeroed_lines;

use super::record::Record;
use super::{Shared, lock};
use crate::Error;
use crate::opening::wall_clock;

std::thread_local! {
    /// One for each set of regions that the thread has entered.
    static ATTACHED: RefCell<Vec<Rc<Local>>> = const { RefCell::new(Vec::new()) };
}

/// A thread's counters and open laps.
///
/// A signal handler or an allocator may enter a region while we are at work. That lap is not counted.
#[derive(Debug)]
pub(super) struct Local {
    /// Being weak, it also keeps other regions from getting the same address.
    regions: Weak<Shared>,
    nest: RefCell<Nest<Direct>>,
    record: Arc<Record>,
    /// Why it has no counters.
    pub(super) failure: Option<Error>,
}

impl Local {
    /// The calling thread's part, which is made if there is none. `None` if the thread is ending.
    #[inline]
    pub(super) fn of(regions: &Arc<Shared>) -> Option<Rc<Self>> {
        let found = ATTACHED.try_with(|attached| {
            let attached = attached.try_borrow().ok()?;
            attached.iter().find(|it| it.is_of(regions)).cloned()
        });
        found.ok()?.or_else(|| Self::attach(regions))
    }

    #[inline]
    fn is_of(&self, regions: &Arc<Shared>) -> bool {
        self.regions.as_ptr() == Arc::as_ptr(regions)
    }

    #[cold]
    fn attach(regions: &Arc<Shared>) -> Option<Rc<Self>> {
        ATTACHED.with(|attached| {
            let mut attached = attached.try_borrow_mut().ok()?;
            attached.retain(|it| it.regions.strong_count() > 0);
            let local = Rc::new(Self::new(regions)?);
            lock(&regions.records).push(Arc::clone(&local.record));
            attached.push(Rc::clone(&local));
            Some(local)
        })
    }

    pub(super) fn detach(regions: &Arc<Shared>) {
        let _ = ATTACHED.try_with(|attached| {
            attached.try_borrow_mut().map(|mut all| all.retain(|it| !it.is_of(regions)))
        });
    }

    fn new(regions: &Arc<Shared>) -> Option<Self> {
        let (plan, mut reach) = (&regions.plan, regions.reach);
        let nest_on = |counters: Counters<'static, Direct>| {
            let leaders = counters.leaders().collect();
            Nest::new(counters, plan, wall_clock, regions.most_names.into(), zeroed_lines)
                .map(|nest| (nest, leaders))
        };
        let ((nest, leaders), failure) = match reach.open(plan).and_then(nest_on) {
            Ok(opened) => (opened, None),
            Err(error) => {
                let reason = error.missing_reason().unwrap_or(Missing::NotFollowed);
                let refused = Counters::refused(Direct::new(plan), plan, reason);
                (nest_on(refused).ok()?, Some(error.into()))
            }
        };
        let record = Arc::new(Record::new(Arc::clone(nest.ledger()), leaders, reach));
        Some(Self { regions: Arc::downgrade(regions), nest: RefCell::new(nest), record, failure })
    }

    #[inline(always)]
    pub(super) fn enter(&self, name: &str) -> Option<usize> {
        self.nest.try_borrow_mut().ok()?.enter(name)
    }

    #[inline(always)]
    pub(super) fn leave(&self, region: usize) {
        if let Ok(mut nest) = self.nest.try_borrow_mut() {
            nest.leave(region);
        }
    }

    #[inline(always)]
    pub(super) fn leave_named(&self, name: &str) -> bool {
        let Ok(mut nest) = self.nest.try_borrow_mut() else { return false };
        match nest.find(name) {
            Some(region) => nest.leave(region),
            // It may be one that there was no room for.
            None => nest.ledger().has_skipped(),
        }
    }
}

/// The record is closed first, so that no other thread uses the counters once they are.
impl Drop for Local {
    fn drop(&mut self) {
        self.record.close();
    }
}
