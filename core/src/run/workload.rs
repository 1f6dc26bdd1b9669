//! Starting the measured command, waiting for whatever ends a run, and ending the command.

use core::fmt;
use core::time::Duration;

use super::{Controller, Request};
use crate::{
    Command, Descriptor, Errno, Error, ErrorKind, Exit, Process, Processes, Signal, Target, Wake,
};

/// How long a command that was told to end may take before the results are given anyway.
const GRACE: Duration = Duration::from_secs(2);

/// How many tasks are watched from the start. Any others are watched as these end.
const MOST_WATCHES: usize = 64;

/// What a run measures, and what decides its length: a command, running tasks, or CPUs.
pub struct Workload<'w, P: Processes> {
    processes: &'w P,
    /// `None` if the command itself is measured.
    target: Option<Target<'w>>,
    child: Option<P::Child>,
    child_id: Option<u32>,
    is_released: bool,
    /// A watch on each task of the target. With no command, the run ends when they all have.
    watches: heapless::Vec<P::Watch, MOST_WATCHES>,
    unwatched: &'w [u32],
}

/// The reason that a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The command ended.
    CommandEnded(Exit),
    /// All of the target's tasks ended.
    TasksEnded,
    /// The timeout or the last interval was reached, or no more results were wanted.
    TimeIsUp,
    /// This process was asked to stop.
    Signalled {
        /// The signal that it got.
        signal: Signal,
        /// Whether the terminal sent it, to the command too.
        from_terminal: bool,
    },
}

/// How a workload ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// The command's status as a shell gives it, or 0 if there was no command.
    pub status: u8,
    /// The command ended by itself, and not with 0.
    pub has_failed: bool,
    /// The user cut the run short, so no other should follow.
    pub was_interrupted: bool,
    remark: Option<Remark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Remark {
    Killed(Signal),
    StillRunning(Signal, u32),
}

impl<'w, P: Processes> Workload<'w, P> {
    /// Forks the command, if there is one, and holds it before `exec`.
    ///
    /// With a `target` that is what is measured, for as long as the command runs or, with no
    /// command, as long as any of its tasks lives. With none, the command is measured.
    pub fn new(
        processes: &'w P,
        command: Option<&Command<'_>>,
        target: Option<Target<'w>>,
    ) -> Result<Self, Error> {
        let child = command.map(|command| processes.hold(command)).transpose();
        let child = child.map_err(failed_to("start a process"))?;
        let unwatched = match target {
            Some(Target::Processes(ids) | Target::Threads(ids)) if child.is_none() => ids,
            _ => &[],
        };
        let mut workload = Self {
            processes,
            target,
            child_id: child.as_ref().map(Process::id),
            child,
            is_released: false,
            watches: heapless::Vec::new(),
            unwatched,
        };
        workload.watch_more()?;
        Ok(workload)
    }

    /// What to open counters on, if they are to start `delay` after the command does.
    ///
    /// Once the command runs, that is all that it has started.
    pub fn target(&self, delay: Duration) -> Target<'_> {
        match (self.target, self.child_id) {
            (Some(target), _) => target,
            (None, Some(id)) if self.is_released => Target::ProcessTree(id),
            (None, Some(id)) if delay.is_zero() => Target::Command(id),
            (None, _) => Target::Threads(self.child_id.as_slice()),
        }
    }

    /// Lets the command run, if there is one and it is still held.
    ///
    /// Fails with [`ErrorKind::CannotRun`] if it cannot start.
    pub fn release(&mut self) -> Result<(), Error> {
        self.is_released = true;
        let Some(child) = &mut self.child else { return Ok(()) };
        let Err(errno) = child.release() else { return Ok(()) };
        let status = self.exit()?.map_or(1, |exit| exit.status());
        Err(ErrorKind::CannotRun { errno, status }.into())
    }

    /// Waits for something to end the run. `None` if the deadline came first.
    pub fn wait_until(&mut self, deadline: Option<Duration>) -> Result<Option<Stop>, Error> {
        let processes = self.processes;
        self.wait_by(&|watched| processes.wait_until(deadline, watched))
    }

    /// Waits as [`Workload::wait_until`] does, but returns `None` also when `rings` have samples or
    /// the file descriptor `input` can be read.
    #[doc(hidden)]
    pub fn wait_for_input(
        &mut self,
        deadline: Option<Duration>,
        rings: Option<Descriptor>,
        input: Option<i32>,
    ) -> Result<Option<Stop>, Error> {
        let processes = self.processes;
        self.wait_by(&|watched| processes.wait_for_input(deadline, watched, rings, input))
    }

    fn wait_by(
        &mut self,
        sleep: &impl Fn(Option<&P::Watch>) -> Result<Wake, Errno>,
    ) -> Result<Option<Stop>, Error> {
        let ends_with_tasks = self.child.is_none()
            && matches!(self.target, Some(Target::Processes(_) | Target::Threads(_)));
        loop {
            if let Some(exit) = self.exit()? {
                return Ok(Some(Stop::CommandEnded(exit)));
            }
            self.watch_more()?;
            if ends_with_tasks && self.watches.is_empty() {
                return Ok(Some(Stop::TasksEnded));
            }
            match sleep(self.watches.last()).map_err(failed_to("wait"))? {
                Wake::Timeout => return Ok(None),
                Wake::Stop { signal, from_terminal } => {
                    return Ok(Some(Stop::Signalled { signal, from_terminal }));
                }
                Wake::TaskEnded => drop(self.watches.pop()),
                Wake::Child => {}
            }
        }
    }

    /// Ends the command if it is still running, and gives it two seconds to do so.
    pub fn finish(mut self, stop: Stop) -> Result<Ending, Error> {
        match stop {
            Stop::CommandEnded(exit) => Ok(Ending {
                status: exit.status(),
                has_failed: exit.status() != 0,
                was_interrupted: exit.signal() == Some(Signal::INTERRUPT),
                remark: exit.signal().map(Remark::Killed),
            }),
            Stop::TasksEnded => Ok(Ending::default()),
            Stop::TimeIsUp => self.end_command(Signal::TERMINATE, false),
            Stop::Signalled { signal, from_terminal } => {
                Ok(Ending { was_interrupted: true, ..self.end_command(signal, from_terminal)? })
            }
        }
    }

    /// Asks a command that is still running to end, and does not wait for that.
    pub fn terminate(&self) {
        if let Some(child) = &self.child {
            // A command that may not be signalled goes on running.
            let _ = child.signal(Signal::TERMINATE);
        }
    }

    /// Lets a command that is running go on to its own end, for when the results are lost.
    #[doc(hidden)]
    pub fn outlast(self) -> Result<Ending, Error> {
        self.outlast_answering(&mut ())
    }

    /// Does as [`Workload::outlast`], and answers every request, as the command may wait for that.
    #[doc(hidden)]
    pub fn outlast_answering(mut self, controller: &mut impl Controller) -> Result<Ending, Error> {
        while self.is_released && self.child.is_some() {
            let mut stop = match controller.input() {
                input @ Some(_) => self.wait_for_input(None, None, input)?,
                None => self.wait_until(None)?,
            };
            controller.poll();
            while let Some(request) = controller.next_request() {
                stop = stop.or((request == Request::Stop).then_some(Stop::TimeIsUp));
                controller.acknowledge();
            }
            if let Some(stop) = stop {
                return self.finish(stop);
            }
        }
        Ok(Ending::default())
    }

    fn exit(&mut self) -> Result<Option<Exit>, Error> {
        let Some(child) = &mut self.child else { return Ok(None) };
        child.try_wait().map_err(failed_to("wait for the command"))
    }

    fn watch_more(&mut self) -> Result<(), Error> {
        while !self.watches.is_full()
            && let Some(&id) = self.unwatched.split_off_first()
        {
            let watch = match self.target {
                Some(Target::Threads(_)) => self.processes.watch_thread(id),
                _ => self.processes.watch_process(id),
            };
            match watch {
                Err(Errno::ESRCH) => {}
                watch => self.watches.extend([watch.map_err(failed_to("watch for a task's end"))?]),
            }
        }
        Ok(())
    }

    fn end_command(&mut self, signal: Signal, has_had_it: bool) -> Result<Ending, Error> {
        let Some(child) = &self.child else { return Ok(Ending::default()) };
        let id = child.id();
        if !has_had_it {
            // A command that may not be signalled, such as `sudo`, is one that goes on running.
            let _ = child.signal(signal);
        }
        Ok(match self.wait_until(Some(self.processes.now() + GRACE))? {
            Some(Stop::CommandEnded(exit)) => Ending { status: exit.status(), ..Ending::default() },
            _ => Ending {
                status: signal.status(),
                has_failed: false,
                was_interrupted: true,
                remark: Some(Remark::StillRunning(signal, id)),
            },
        })
    }
}

impl<P: Processes> fmt::Debug for Workload<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workload")
            .field("target", &self.target(Duration::ZERO))
            .finish_non_exhaustive()
    }
}

impl Ending {
    /// A sentence about `program` for the user, if the status does not say it all.
    pub fn remark(self, program: &dyn fmt::Display) -> Option<impl fmt::Display> {
        let remark = self.remark?;
        Some(fmt::from_fn(move |f| match remark {
            Remark::Killed(signal) => write!(f, "{program} was killed by {signal}"),
            Remark::StillRunning(signal, id) => {
                write!(f, "{program} is still running after {signal}, as process {id}")
            }
        }))
    }
}

fn failed_to(action: &'static str) -> impl Fn(Errno) -> Error {
    move |errno| ErrorKind::Process { action, errno }.into()
}
