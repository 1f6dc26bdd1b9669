//! The life of what is counted: starting a command, and waiting for the end.

use core::ffi::CStr;
use core::time::Duration;

use pmuscope_core::{Errno, Scope, Target};
use pmuscope_sys::{
    Child, Command, Exit, Signal, Signals, Wake, Watch, descriptor_limit, now,
    raise_descriptor_limit,
};

use crate::args::Args;
use crate::capacity::REPEATS;
use crate::failure::{Failure, say};
use crate::value::lossy;

/// How long a command that was told to end may take before the results are printed anyway.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) struct Run<'a> {
    args: &'a Args<'a>,
    signals: Signals,
    child: Option<Child>,
    /// With no command, the run ends when all of these have.
    watches: heapless::Vec<Watch, REPEATS>,
}

/// Why counting stops.
#[derive(Clone, Copy)]
pub(crate) enum Stop {
    CommandEnded(Exit),
    TasksEnded,
    Signalled { signal: Signal, from_terminal: bool },
}

impl<'a> Run<'a> {
    /// Forks the command, if there is one, and holds it.
    pub(crate) fn prepare(args: &'a Args<'a>, environment: &[&CStr]) -> Result<Self, Errno> {
        let command = Command::new(args.operands, environment)
            .with_descriptor_limit(descriptor_limit()?)
            .with_output_to_standard_error(args.saves_to_standard_output());
        // If the limit stays too low, opening the counters says so.
        let _ = raise_descriptor_limit();
        let mut run =
            Self { args, signals: Signals::block()?, child: None, watches: heapless::Vec::new() };
        if !args.operands.is_empty() {
            run.child = Some(Child::hold(&command, &run.signals)?);
            return Ok(run);
        }
        for &pid in &args.pids {
            match Watch::process(pid) {
                // Opening its counters says that it has gone.
                Err(Errno::ESRCH) => {}
                watch => run.watches.extend([watch?]),
            }
        }
        Ok(run)
    }

    pub(crate) fn target(&self) -> Target<'a> {
        match &self.child {
            _ if !self.args.pids.is_empty() => Target::Processes(&self.args.pids),
            Some(child) if self.args.scope() == Scope::Tasks => Target::Command(child.id()),
            _ => Target::Cpus,
        }
    }

    /// Lets the command run. If it cannot, the failure has the status that a shell would give.
    pub(crate) fn release(&mut self) -> Result<(), Failure> {
        let (Some(child), [program, ..]) = (&mut self.child, self.args.operands) else {
            return Ok(());
        };
        let Err(errno) = child.release() else { return Ok(()) };
        let status = child.try_wait()?.map_or(1, |exit| exit.status());
        Err(Failure::new(status, &format_args!("cannot run '{}': {errno}", lossy(program))))
    }

    /// Gives nothing if the deadline came first.
    pub(crate) fn wait_until(&mut self, deadline: Option<Duration>) -> Result<Option<Stop>, Errno> {
        loop {
            if let Some(child) = &mut self.child {
                if let Some(exit) = child.try_wait()? {
                    return Ok(Some(Stop::CommandEnded(exit)));
                }
            } else if !self.args.pids.is_empty() && self.watches.is_empty() {
                return Ok(Some(Stop::TasksEnded));
            }
            let time = now()?;
            let timeout = deadline.map(|deadline| deadline.saturating_sub(time));
            match self.signals.wait(timeout, self.watches.last())? {
                Wake::Timeout => return Ok(None),
                Wake::Stop { signal, from_terminal } => {
                    return Ok(Some(Stop::Signalled { signal, from_terminal }));
                }
                Wake::TaskEnded => drop(self.watches.pop()),
                Wake::Child => {}
            }
        }
    }

    /// Passes a signal on to the command, and returns the exit status.
    pub(crate) fn finish(&mut self, stop: Stop) -> Result<u8, Errno> {
        let (signal, id) = match (stop, &self.child) {
            (Stop::CommandEnded(exit), _) => {
                exit.signal()
                    .inspect(|signal| say(&format_args!("the command was killed by {signal}")));
                return Ok(exit.status());
            }
            (Stop::Signalled { signal, from_terminal }, Some(child)) => {
                // A command that may not be signalled is one that goes on running.
                if !from_terminal {
                    let _ = child.signal(signal);
                }
                (signal, child.id())
            }
            _ => return Ok(0),
        };
        if let Some(Stop::CommandEnded(exit)) = self.wait_until(Some(now()? + GRACE))? {
            return Ok(exit.status());
        }
        say(&format_args!("the command is still running after {signal}, as process {id}"));
        Ok(128 + signal.number())
    }
}
