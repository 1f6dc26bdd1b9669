//! The other machine's processes, and waiting for them and for our own signals at once.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use pmuscope_agent::protocol::{Action, NOW, Request};
use pmuscope_core::{Command, Errno, Exit, Process, Signal, Wake, When};
use pmuscope_sys::Signals;

use super::connection::Connection;
use super::inbox::{ChildNews, Inbox};
use super::{Numbers, Remote, streams};

/// A child of the agent's.
pub struct RemoteChild {
    connection: Arc<Connection>,
    numbers: Rc<Numbers>,
    held: Rc<Cell<Option<(u16, bool)>>>,
    number: u16,
    pid: u32,
    has_own_group: bool,
    is_released: bool,
}

/// A task whose end the agent reports.
pub struct RemoteWatch {
    connection: Arc<Connection>,
    numbers: Rc<Numbers>,
    number: u16,
}

impl Remote {
    /// The command gets the agent's own limit on descriptors. All commands have the streams of the first.
    pub(crate) fn hold(&self, command: &Command<'_>) -> Result<RemoteChild, Errno> {
        if !self.has_streams.replace(true) {
            streams::open(&self.connection, command.streams())?;
        }
        let words = command.arguments().iter().chain(command.environment());
        let words: Vec<u8> = words.flat_map(|word| word.to_bytes_with_nul()).copied().collect();
        let arguments = command.arguments().len().try_into().map_err(|_| Errno::E2BIG)?;
        let mut child = RemoteChild {
            connection: self.connection.clone(),
            numbers: self.children.clone(),
            held: self.held.clone(),
            number: self.children.take()?,
            pid: 0,
            has_own_group: command.has_own_group(),
            is_released: false,
        };
        self.connection.inbox().children.insert(child.number, ChildNews::default());
        let pid = self.call(&Request::Hold { child: child.number, arguments }, &words)?;
        child.pid = pid.try_into().map_err(|_| Errno::EIO)?;
        self.held.set(Some((child.number, false)));
        Ok(child)
    }

    pub(crate) fn watch(&self, id: u32, is_thread: bool) -> Result<RemoteWatch, Errno> {
        let number = self.watches.take()?;
        let watch = RemoteWatch {
            connection: self.connection.clone(),
            numbers: self.watches.clone(),
            number,
        };
        self.connection.inbox().watches.insert(number, None);
        if self.call(&Request::Watch { watch: number, id, is_thread }, &[])? == 1 {
            return Err(Errno::ESRCH);
        }
        Ok(watch)
    }

    /// Waits as [`Processes::wait_for_input`](pmuscope_core::Processes::wait_for_input) does.
    pub(crate) fn wait(
        &self,
        signals: &Signals,
        deadline: Option<Duration>,
        watched: Option<&RemoteWatch>,
        wakes_for_samples: bool,
        input: Option<i32>,
    ) -> Result<Wake, Errno> {
        self.fetched.take();
        self.connection.hurry();
        let mut timeout = Some(Duration::ZERO);
        loop {
            let wake =
                signals.wait_or_poll(timeout, None, [Some(self.connection.wakeup()), input])?;
            if let Wake::Stop { signal, from_terminal } = wake {
                // A command there is in no terminal's foreground.
                if let Some((child, _)) = self.held.get().filter(|_| from_terminal) {
                    self.connection.send(
                        &Request::Signal { child, signal: signal.number(), to_group: true },
                        &[],
                    );
                }
                return Ok(wake);
            }
            let has_input = !self.connection.take_wakeup()
                && input.is_some()
                && timeout != Some(Duration::ZERO);
            let mut inbox = self.connection.inbox();
            let has_samples = wakes_for_samples && std::mem::take(&mut inbox.has_new_sweep);
            match news(&mut inbox, deadline, watched) {
                Ok(wake) if inbox.loss.is_none() || wake != Wake::Timeout => return Ok(wake),
                _ if inbox.loss.is_some() => return Err(Errno::ENOLINK),
                Err(left) if !has_samples && !has_input => timeout = left,
                _ => return Ok(Wake::Timeout),
            }
        }
    }
}

/// The first thing that has happened by the agent's clock, or else how long the deadline has to go.
fn news(
    inbox: &mut Inbox,
    deadline: Option<Duration>,
    watched: Option<&RemoteWatch>,
) -> Result<Wake, Option<Duration>> {
    let now = inbox.now();
    // If reads are scheduled for the deadline, it has come when they have.
    let (passed, left) = match deadline.map(|it| (it, inbox.reads.get(&When::At(it)))) {
        Some((_, Some(reads))) => (reads.is_whole().then_some(reads.time), None),
        Some((deadline, None)) => {
            ((deadline <= now).then_some(deadline), Some(deadline.saturating_sub(now)))
        }
        None => (None, None),
    };
    let is_first = |time: Duration| passed.is_none_or(|passed| time <= passed);
    // What a command has printed comes before what we say of it.
    let has_output = inbox.outputs.iter().any(|output| output.unwritten > 0);
    let is_news =
        |child: &&mut ChildNews| !child.is_exit_told && child.exit.is_some_and(|it| is_first(it.1));
    if let Some(child) = inbox.children.values_mut().find(is_news) {
        child.is_exit_told = !has_output;
        return if has_output { Err(None) } else { Ok(Wake::Child) };
    }
    if watched.and_then(|watch| *inbox.watches.get(&watch.number)?).is_some_and(is_first) {
        return Ok(Wake::TaskEnded);
    }
    passed.map(|_| Wake::Timeout).ok_or(left)
}

impl Process for RemoteChild {
    fn id(&self) -> u32 {
        self.pid
    }

    fn release(&mut self) -> Result<(), Errno> {
        if std::mem::replace(&mut self.is_released, true) {
            return Ok(());
        }
        if self.held.replace(Some((self.number, true))) != Some((self.number, true)) {
            self.connection
                .send(&Request::Act { time: NOW, action: Action::Release, on: self.number }, &[]);
        }
        self.connection.wait(|inbox| {
            let child = inbox.children.get_mut(&self.number)?;
            child.is_exit_told |= child.released?.is_err();
            child.released
        })?
    }

    fn signal(&self, signal: Signal) -> Result<(), Errno> {
        let request = Request::Signal {
            child: self.number,
            signal: signal.number(),
            to_group: self.has_own_group,
        };
        self.connection.try_send(&request, &[])
    }

    fn try_wait(&mut self) -> Result<Option<Exit>, Errno> {
        let inbox = self.connection.inbox();
        let child = inbox.children.get(&self.number).filter(|child| child.is_exit_told);
        match child.and_then(|child| child.exit) {
            None if inbox.loss.is_some() => Err(Errno::ENOLINK),
            exit => Ok(exit.map(|(exit, _)| exit)),
        }
    }
}

impl Drop for RemoteChild {
    fn drop(&mut self) {
        self.held.update(|held| held.filter(|it| it.0 != self.number));
        self.connection.inbox().children.remove(&self.number);
        self.connection.send(&Request::Forget { child: self.number }, &[]);
        self.numbers.give_back(self.number);
    }
}

impl Drop for RemoteWatch {
    fn drop(&mut self) {
        self.connection.inbox().watches.remove(&self.number);
        self.connection.send(&Request::Unwatch { watch: self.number }, &[]);
        self.numbers.give_back(self.number);
    }
}
