//! A machine on which counters can be opened: this one, or one that an agent serves.
//!
//! Each call goes to one or the other. Being one type, it has the code above it compiled only once.

use std::env;
use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::time::Duration;

use pmuscope_core::{
    Attr, Clock, Command, Control, CpuIdentity, Descriptor, Errno, Exit, Kernel, Link, Process,
    Processes, SampleAttr, SampleRing, Sampling, Signal, Subject, Wake,
};
use pmuscope_symbols::Search;
use pmuscope_sys::{Child, Linux, Ring, Signals, Watch};

use crate::failure::{Failure, while_trying_to};
use crate::remote::{Remote, RemoteChild, RemoteRing, RemoteWatch};

/// A thing of this machine's, or its like on another.
#[derive(Debug)]
pub enum Either<L, R> {
    /// It is of this machine.
    Local(L),
    /// It is of an agent's machine.
    Remote(R),
}

/// A running machine.
pub type Running = Either<Linux, Box<Remote>>;

macro_rules! either {
    ($value:expr, $it:ident => $call:expr) => {
        match $value {
            Either::Local($it) => $call,
            Either::Remote($it) => $call,
        }
    };
}

impl Running {
    /// The means to start and wait for its processes. Blocks the signals that end a run.
    pub fn processes(&self) -> Result<RunningProcesses<'_>, Failure> {
        let signals = Signals::block().map_err(while_trying_to("wait for signals"))?;
        Ok(RunningProcesses { machine: self, signals })
    }

    /// The means to start its processes, for a program that handles signals itself.
    pub fn background_processes(&self) -> Result<RunningProcesses<'_>, Failure> {
        let signals = Signals::unblocked().map_err(while_trying_to("watch processes"))?;
        Ok(RunningProcesses { machine: self, signals })
    }

    /// Raises the soft limit on descriptors to the hard one, and returns that. An agent has done so.
    pub fn raise_descriptor_limit(&self) -> Result<u64, Errno> {
        let remote = self.as_remote();
        remote.map_or_else(pmuscope_sys::raise_descriptor_limit, |it| Ok(it.descriptor_limit()))
    }

    /// The variables that a command starts with, each as `NAME=value`.
    pub(crate) fn environment(&self) -> Vec<CString> {
        let own = env::vars_os().map(|(name, value)| [name, value].join("=".as_ref()));
        let own = own.filter_map(|variable| CString::new(variable.into_vec()).ok());
        self.as_remote().map_or_else(|| own.collect(), |remote| remote.environment().into())
    }

    /// Where the files of its programs are found. Those of another machine may be under `symfs`.
    pub(crate) fn search(&self, symfs: Option<&Path>) -> Search {
        let Some(remote) = self.as_remote() else { return Search::new() };
        symfs.into_iter().fold(Search::new().remote(remote.files()), Search::symfs)
    }
}

impl Kernel for Running {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        either!(self, it => it.open(attr, subject, cpu, leader))
    }

    fn open_group_reader(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Descriptor,
    ) -> Result<Descriptor, Errno> {
        either!(self, it => it.open_group_reader(attr, subject, cpu, leader))
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        either!(self, it => it.read(leader, words))
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        either!(self, it => it.control(leader, control))
    }

    fn close(&self, descriptor: Descriptor) {
        either!(self, it => it.close(descriptor));
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        either!(self, it => it.read_file(path, buffer))
    }

    fn read_file_at(&self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        either!(self, it => it.read_file_at(path, offset, buffer))
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        either!(self, it => it.list_dir(path, visit))
    }

    fn identify_cpu(&self) -> CpuIdentity {
        either!(self, it => it.identify_cpu())
    }

    fn link(&self) -> Option<&dyn Link> {
        either!(self, it => it.link())
    }
}

impl Clock for Running {
    fn now(&self) -> Duration {
        either!(self, it => it.now())
    }
}

impl Sampling for Running {
    type Ring = Either<Ring, RemoteRing>;

    fn architecture(&self) -> &'static str {
        either!(self, it => it.architecture())
    }

    fn page_size(&self) -> usize {
        either!(self, it => it.page_size())
    }

    fn is_local(&self) -> bool {
        either!(self, it => it.is_local())
    }

    fn open_sampled(
        &self,
        attr: &SampleAttr,
        subject: Subject<'_>,
        cpu: u32,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        either!(self, it => it.open_sampled(attr, subject, cpu, leader))
    }

    fn event_id(&self, event: Descriptor) -> Result<u64, Errno> {
        either!(self, it => it.event_id(event))
    }

    fn map_ring(&self, owner: &SampleAttr, cpu: u32, capacity: usize) -> Result<Self::Ring, Errno> {
        match self {
            Self::Local(it) => it.map_ring(owner, cpu, capacity).map(Either::Local),
            Self::Remote(it) => it.map_ring(owner, cpu, capacity).map(Either::Remote),
        }
    }

    fn attach(&self, event: Descriptor, ring: &Self::Ring) -> Result<(), Errno> {
        match (self, ring) {
            (Self::Local(it), Either::Local(ring)) => it.attach(event, ring),
            (Self::Remote(it), Either::Remote(ring)) => it.attach(event, ring),
            _ => Err(Errno::EBADF),
        }
    }

    fn watch_rings(
        &self,
        rings: &mut dyn Iterator<Item = &Self::Ring>,
    ) -> Result<Descriptor, Errno> {
        match self {
            Self::Local(it) => it.watch_rings(&mut rings.filter_map(Either::as_local)),
            Self::Remote(it) => it.watch_rings(&mut rings.filter_map(Either::as_remote)),
        }
    }

    fn flush_rings(&self) {
        either!(self, it => it.flush_rings());
    }
}

impl<L, R> Either<L, R> {
    fn as_local(&self) -> Option<&L> {
        if let Self::Local(it) = self { Some(it) } else { None }
    }

    pub(crate) fn as_remote(&self) -> Option<&R> {
        if let Self::Remote(it) = self { Some(it) } else { None }
    }
}

impl<L: SampleRing, R: SampleRing> SampleRing for Either<L, R> {
    fn drain<T>(&mut self, take: impl FnOnce([&[u8]; 2]) -> T) -> T {
        either!(self, it => it.drain(take))
    }
}

/// The processes of a [`Running`] machine, with the signals that this one gets.
pub struct RunningProcesses<'m> {
    machine: &'m Running,
    signals: Signals,
}

impl Clock for RunningProcesses<'_> {
    fn now(&self) -> Duration {
        self.machine.now()
    }
}

impl RunningProcesses<'_> {
    fn watch(&self, id: u32, is_thread: bool) -> Result<Either<Watch, RemoteWatch>, Errno> {
        match self.machine {
            Either::Local(_) if is_thread => Watch::thread(id).map(Either::Local),
            Either::Local(_) => Watch::process(id).map(Either::Local),
            Either::Remote(it) => it.watch(id, is_thread).map(Either::Remote),
        }
    }
}

impl Processes for RunningProcesses<'_> {
    type Child = Either<Child, RemoteChild>;
    type Watch = Either<Watch, RemoteWatch>;

    fn hold(&self, command: &Command<'_>) -> Result<Self::Child, Errno> {
        match self.machine {
            Either::Local(_) => self.signals.hold(command).map(Either::Local),
            Either::Remote(it) => it.hold(command).map(Either::Remote),
        }
    }

    fn watch_process(&self, pid: u32) -> Result<Self::Watch, Errno> {
        self.watch(pid, false)
    }

    fn watch_thread(&self, tid: u32) -> Result<Self::Watch, Errno> {
        self.watch(tid, true)
    }

    fn wait_until(
        &self,
        deadline: Option<Duration>,
        watched: Option<&Self::Watch>,
    ) -> Result<Wake, Errno> {
        self.wait_for_input(deadline, watched, None, None)
    }

    fn wait_for_input(
        &self,
        deadline: Option<Duration>,
        watched: Option<&Self::Watch>,
        rings: Option<Descriptor>,
        input: Option<i32>,
    ) -> Result<Wake, Errno> {
        match self.machine {
            Either::Local(_) => self.signals.wait_for_input(
                deadline,
                watched.and_then(Either::as_local),
                rings,
                input,
            ),
            Either::Remote(it) => it.wait(
                &self.signals,
                deadline,
                watched.and_then(Either::as_remote),
                rings.is_some(),
                input,
            ),
        }
    }
}

impl<L: Process, R: Process> Process for Either<L, R> {
    fn id(&self) -> u32 {
        either!(self, it => it.id())
    }

    fn release(&mut self) -> Result<(), Errno> {
        either!(self, it => it.release())
    }

    fn signal(&self, signal: Signal) -> Result<(), Errno> {
        either!(self, it => it.signal(signal))
    }

    fn try_wait(&mut self) -> Result<Option<Exit>, Errno> {
        either!(self, it => it.try_wait())
    }
}
