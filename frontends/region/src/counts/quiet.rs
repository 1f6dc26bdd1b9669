//! Waiting for a command in a program whose signals are not ours to take.

use core::cell::OnceCell;
use core::time::Duration;

use pmuscope_core::{Clock, Command, Errno, Processes, Wake};
use pmuscope_sys::{Child, Signals, Watch};

/// Linux's processes, with a watch on the child in place of `SIGCHLD`.
pub(super) struct Quiet {
    signals: Signals,
    child: OnceCell<Watch>,
}

impl Quiet {
    pub(super) fn new() -> Result<Self, Errno> {
        Ok(Self { signals: Signals::unblocked()?, child: OnceCell::new() })
    }
}

impl Clock for Quiet {
    fn now(&self) -> Duration {
        self.signals.now()
    }
}

impl Processes for Quiet {
    type Child = Child;
    type Watch = Watch;

    fn hold(&self, command: &Command<'_>) -> Result<Child, Errno> {
        let child = self.signals.hold(command)?;
        self.child.set(Watch::process(child.id())?).map_err(|_| Errno::EBUSY)?;
        Ok(child)
    }

    fn watch_process(&self, pid: u32) -> Result<Watch, Errno> {
        Watch::process(pid)
    }

    fn watch_thread(&self, tid: u32) -> Result<Watch, Errno> {
        Watch::thread(tid)
    }

    fn wait_until(
        &self,
        deadline: Option<Duration>,
        watched: Option<&Watch>,
    ) -> Result<Wake, Errno> {
        let wake = self.signals.wait_until(deadline, watched.or(self.child.get()))?;
        Ok(if wake == Wake::TaskEnded && watched.is_none() { Wake::Child } else { wake })
    }
}
