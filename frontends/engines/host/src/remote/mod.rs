//! A machine at the other end of a command such as `ssh board`, where `pmuscope-agent` serves it.
//!
//! [`Remote`] implements the core's traits in terms of the agent's [protocol](pmuscope_agent::protocol).
//! One thread writes requests, and another reads replies into an [`Inbox`], so the link is served
//! whatever the caller does. Nothing that the agent says is trusted.

mod connection;
mod files;
mod greeting;
mod inbox;
mod install;
mod kernel;
mod opens;
mod processes;
mod sampling;
mod streams;
mod transport;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::ffi::CString;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use connection::Connection;
#[doc(hidden)]
pub use inbox::Inbox;
pub use install::{Installed, install};
use pmuscope_agent::protocol::{MOST_CHILDREN, MOST_COUNTERS, MOST_RINGS, MOST_WATCHES, Request};
use pmuscope_core::{Clock, CpuIdentity, Errno};
use pmuscope_symbols::RemoteFiles;
pub(crate) use processes::{RemoteChild, RemoteWatch};
pub(crate) use sampling::RemoteRing;
pub use transport::{AGENT, Transport};

use crate::failure::Failure;
use crate::message::Warn;

/// A running agent. Dropping it ends the agent, and then its transport.
pub struct Remote {
    connection: Arc<Connection>,
    about: About,
    /// The least that an answer has taken.
    round_trip: Cell<Duration>,
    /// The time of one byte on the link, by the first batch.
    byte_cost: Cell<Option<Duration>>,
    counters: Numbers,
    rings: Rc<Numbers>,
    children: Rc<Numbers>,
    watches: Rc<Numbers>,
    event_ids: RefCell<HashMap<u16, u64>>,
    opens: RefCell<opens::Opens>,
    /// The reads of the steps that were completed last.
    arrived: RefCell<Vec<inbox::Counts>>,
    fetched: RefCell<files::Fetched>,
    /// The latest child, and whether its release has been scheduled.
    held: Rc<Cell<Option<(u16, bool)>>>,
    has_streams: Cell<bool>,
    /// Whether the samples of some event have copies of the stack.
    copies_stacks: Cell<bool>,
    _transport: transport::TransportProcess,
}

/// What the agent has said of its machine.
#[derive(Clone, Debug)]
struct About {
    architecture: &'static str,
    page_size: usize,
    descriptor_limit: u64,
    identity: CpuIdentity,
    environment: Vec<CString>,
}

impl Remote {
    /// Starts the agent, and waits for its hello. Ctrl-C ends the wait.
    pub(crate) fn connect(transport: &Transport, warn: Warn) -> Result<Self, Failure> {
        let (running, connection, about) = greeting::connect(transport, warn)?;
        Ok(Self {
            connection,
            about,
            round_trip: Cell::new(Duration::MAX),
            byte_cost: Cell::new(None),
            counters: Numbers::up_to(MOST_COUNTERS),
            rings: Numbers::up_to(MOST_RINGS).into(),
            children: Numbers::up_to(MOST_CHILDREN).into(),
            watches: Numbers::up_to(MOST_WATCHES).into(),
            event_ids: RefCell::default(),
            opens: RefCell::default(),
            arrived: RefCell::default(),
            fetched: RefCell::default(),
            held: Rc::default(),
            has_streams: Cell::new(false),
            copies_stacks: Cell::new(false),
            _transport: running,
        })
    }

    /// The variables that the agent was started with, each as `NAME=value`.
    pub(crate) fn environment(&self) -> &[CString] {
        &self.about.environment
    }

    pub(crate) fn descriptor_limit(&self) -> u64 {
        self.about.descriptor_limit
    }

    /// The machine's files, for any thread.
    pub(crate) fn files(&self) -> Arc<dyn RemoteFiles> {
        self.connection.clone()
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.connection.inbox().loss.is_some()
    }

    /// Keeps the agent on these CPUs.
    pub(crate) fn move_to(&self, cpus: &[u32]) -> Result<(), Errno> {
        let mut mask = [0_u8; 1024];
        for &cpu in cpus {
            mask.get_mut(cpu as usize / 8).into_iter().for_each(|byte| *byte |= 1 << (cpu % 8));
        }
        self.call(&Request::MoveTo, &mask).map(drop)
    }

    /// Has the agent run the known loop and touch new pages, and returns how long that took.
    pub(crate) fn work(&self, laps: usize, pages: usize) -> Result<Duration, Errno> {
        let [laps, pages] = [laps, pages].map(|it| it.try_into().unwrap_or(u32::MAX));
        self.call(&Request::Work { laps, pages }, &[]).map(Duration::from_nanos)
    }

    /// Sends a request that is answered, and waits for that.
    fn call(&self, request: &Request, payload: &[u8]) -> Result<u64, Errno> {
        let sent = Instant::now();
        self.connection.ask(request, payload)?;
        let answer = self.connection.answer();
        self.round_trip.update(|least| least.min(sent.elapsed()));
        answer
    }
}

impl Clock for Remote {
    fn now(&self) -> Duration {
        self.connection.inbox().now()
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.connection.quit();
    }
}

const RESTING_NUMBERS: usize = 64;

/// The numbers by which the agent knows one kind of thing.
struct Numbers {
    most: usize,
    next: Cell<u16>,
    free: RefCell<VecDeque<u16>>,
}

impl Numbers {
    fn up_to(most: usize) -> Self {
        Self { most, next: Cell::new(0), free: RefCell::default() }
    }

    /// A number rests for a while, so that late news of its last holder is not taken for the next one's.
    fn take(&self) -> Result<u16, Errno> {
        let new = || {
            (usize::from(self.next.get()) < self.most)
                .then(|| self.next.replace(self.next.get() + 1))
        };
        let mut free = self.free.borrow_mut();
        let rested = if free.len() > RESTING_NUMBERS { free.pop_front() } else { None };
        rested.or_else(new).or_else(|| free.pop_front()).ok_or(Errno::EMFILE)
    }

    fn give_back(&self, number: u16) {
        self.free.borrow_mut().push_back(number);
    }
}
