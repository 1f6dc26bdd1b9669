//! A process that is forked first and allowed to exec later.

use core::convert::Infallible;

use pmuscope_core::{Errno, Process};

use crate::abi::SOCK_STREAM;
use crate::disposition::Action;
use crate::exec::Exec;
use crate::fd::{CLOSE_ON_EXEC, Fd};
use crate::limit::set_descriptor_limit;
use crate::syscall::{int, syscall, uninterrupted};
use crate::time::Timeval;
use crate::{Command, Exit, Signal, Signals};

const AF_UNIX: usize = 1;
const MSG_NOSIGNAL: usize = 0x4000;

/// A shell's statuses for a command that did not start.
const STATUS_CANNOT_RUN: u8 = 126;
const STATUS_NOT_FOUND: u8 = 127;

/// A forked process, held just before `exec` so that counters can be opened on it.
///
/// If it is dropped while held, or if this process dies, it ends without running the command. Once
/// released it is on its own: dropping it neither kills it nor waits for it.
#[derive(Debug)]
pub struct Child {
    pid: i32,
    has_own_group: bool,
    state: State,
}

#[derive(Debug)]
enum State {
    /// One byte sent through the socket lets the child go. It answers with an errno, or closes
    /// its end by a successful `exec`.
    Held(Fd),
    Running,
    Reaped(Exit),
}

impl Child {
    /// Forks. It does not allocate, and fails with `EINVAL` if the command has no arguments.
    ///
    /// The command will have the signal mask and actions from before [`Signals::block`], but the
    /// default action for `SIGPIPE`, which Rust's runtime ignores. It inherits the descriptors
    /// that are not closed on `exec`, and so none of this crate's.
    pub fn hold(command: &Command<'_>, signals: &Signals) -> Result<Self, Errno> {
        if command.arguments().is_empty() {
            return Err(Errno::EINVAL);
        }
        let [ours, theirs] = socket_pair()?;
        // SAFETY: with only an exit signal for flags this is `fork`, so no memory is shared. The
        // child never returns, and makes only system calls, so it needs no lock that another
        // thread may have held.
        let pid = int(unsafe { syscall!(clone, Signal::CHILD.number(), 0, 0, 0, 0) }?);
        if pid == 0 {
            drop(ours);
            let Err(error) = exec_when_released(command, signals, &theirs);
            let _ = send(&theirs, &error.number().to_ne_bytes());
            exit(if error == Errno::ENOENT { STATUS_NOT_FOUND } else { STATUS_CANNOT_RUN });
        }
        Ok(Self { pid, has_own_group: command.has_own_group(), state: State::Held(ours) })
    }

    /// The process id, which is also the id of its only thread so far.
    pub const fn id(&self) -> u32 {
        self.pid.cast_unsigned()
    }

    /// Lets the child exec, and returns once it has. Calling this again does nothing.
    ///
    /// If the command cannot start, the error is that of `exec`, and [`Child::try_wait`] has the
    /// status 127 (not found) or 126. A child that was killed first is no error here.
    pub fn release(&mut self) -> Result<(), Errno> {
        let State::Held(socket) = &self.state else { return Ok(()) };
        // This fails only if the child has ended, and then it may still have left a reason.
        let _ = send(socket, &[1]);
        let mut reason = [0; 2];
        let failed = socket.read(&mut reason) == Ok(reason.len());
        self.state = State::Running;
        if failed {
            self.state = State::Reaped(wait_and_reap(self.pid)?);
            return Err(Errno::new(u16::from_ne_bytes(reason)));
        }
        Ok(())
    }

    /// Sends a signal, unless the child has been reaped and its id may be another's.
    pub fn signal(&self, signal: Signal) -> Result<(), Errno> {
        let receiver = match self.state {
            State::Reaped(_) => return Ok(()),
            State::Running if self.has_own_group => -self.pid,
            State::Running | State::Held(_) => self.pid,
        };
        // SAFETY: no memory is passed.
        unsafe { syscall!(kill, receiver, signal.number()) }.map(drop)
    }

    /// Says how the child ended, if it has, without waiting. It may be asked again.
    pub fn try_wait(&mut self) -> Result<Option<Exit>, Errno> {
        if let State::Reaped(exit) = self.state {
            return Ok(Some(exit));
        }
        Ok(try_reap(self.pid)?.inspect(|&exit| self.state = State::Reaped(exit)))
    }
}

impl Process for Child {
    fn id(&self) -> u32 {
        self.id()
    }

    fn release(&mut self) -> Result<(), Errno> {
        self.release()
    }

    fn signal(&self, signal: Signal) -> Result<(), Errno> {
        self.signal(signal)
    }

    fn try_wait(&mut self) -> Result<Option<Exit>, Errno> {
        self.try_wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Closing the socket is not enough: a child held later has a copy of our end.
        if matches!(self.state, State::Held(_)) && self.signal(Signal::KILL).is_ok() {
            let _ = wait_and_reap(self.pid);
        }
    }
}

/// The child's side. What can be done early is, so that little is left for when counters run.
fn exec_when_released(
    command: &Command<'_>,
    signals: &Signals,
    socket: &Fd,
) -> Result<Infallible, Errno> {
    let exec = Exec::new(command)?;
    if let Some(limit) = command.descriptor_limit() {
        set_descriptor_limit(limit)?;
    }
    for (standard, replacement) in command.streams().into_iter().enumerate() {
        if let Some(replacement) = replacement {
            // SAFETY: no memory is passed, and no `Fd` owns a standard descriptor.
            unsafe { syscall!(dup3, replacement.raw(), standard, 0) }?;
        }
    }
    if command.has_own_group() {
        // SAFETY: no memory is passed.
        unsafe { syscall!(setpgid, 0, 0) }?;
    }
    Action::default().install(Signal::PIPE)?;
    if socket.read(&mut [0])? == 0 {
        // The parent has died.
        return Err(Errno::ESRCH);
    }
    signals.restore()?;
    Err(exec.run())
}

/// Unlike a pipe, a socket can be written to a dead peer without raising `SIGPIPE`.
fn socket_pair() -> Result<[Fd; 2], Errno> {
    let mut ends = [0_i32; 2];
    // SAFETY: the kernel writes two `int`s.
    unsafe { syscall!(socketpair, AF_UNIX, SOCK_STREAM | CLOSE_ON_EXEC, 0, ends.as_mut_ptr()) }?;
    Ok(ends.map(Fd::own))
}

fn send(socket: &Fd, bytes: &[u8]) -> Result<usize, Errno> {
    // SAFETY: the kernel reads only `bytes`, and is given no address.
    uninterrupted(|| unsafe {
        syscall!(sendto, socket.raw(), bytes.as_ptr(), bytes.len(), MSG_NOSIGNAL, 0, 0)
    })
}

fn exit(status: u8) -> ! {
    loop {
        // SAFETY: no memory is passed, and the parent's destructors are not the child's to run.
        let _ = unsafe { syscall!(exit_group, status) };
    }
}

const WNOHANG: usize = 1;

/// `rusage`.
#[derive(Default)]
#[repr(C)]
struct Usage {
    user_time: Timeval,
    system_time: Timeval,
    peak_resident_kib: usize,
    unused: [usize; 3],
    /// Minor and major.
    page_faults: [usize; 2],
    transfers: [usize; 6],
    /// Voluntary and not.
    context_switches: [usize; 2],
}

/// Reaps the child if it has ended.
fn try_reap(pid: i32) -> Result<Option<Exit>, Errno> {
    reap(pid, WNOHANG)
}

/// Waits for the child to end, and reaps it.
fn wait_and_reap(pid: i32) -> Result<Exit, Errno> {
    reap(pid, 0)?.ok_or(Errno::ECHILD)
}

fn reap(pid: i32, options: usize) -> Result<Option<Exit>, Errno> {
    let (mut status, mut usage) = (0_i32, Usage::default());
    // SAFETY: the kernel writes one `int` and one `rusage`.
    let reaped = uninterrupted(|| unsafe {
        syscall!(wait4, pid, &raw mut status, options, &raw mut usage)
    })?;
    let [signal_and_core_dump, code, ..] = status.to_le_bytes();
    let signal = signal_and_core_dump & 0x7f;
    let both = |[a, b]: [usize; 2]| a as u64 + b as u64;
    let exit = Exit::new(code, (signal != 0).then_some(Signal::new(signal)))
        .with_cpu_times(usage.user_time.into(), usage.system_time.into())
        .with_faults_and_switches(both(usage.page_faults), both(usage.context_switches))
        .with_peak_resident_kib(usage.peak_resident_kib as u64);
    Ok((reaped != 0).then_some(exit))
}
