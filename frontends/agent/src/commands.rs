//! The commands that the agent has started.

use core::ffi::CStr;

use pmuscope_core::{Command, Descriptor, Errno, Exit, Signal};
use pmuscope_sys::{Child, Signals};

use crate::protocol::{MOST_CHILDREN, MOST_WORDS, Reply};
use crate::slots::Slots;
use crate::sys::{self, MILLISECOND, nanoseconds};

/// How often a command is looked at in the second that it has to end, once the link is lost.
const LOOKS_OF_GRACE: usize = 100;

pub(crate) struct Commands {
    /// Each that has not been reaped, with the time of its release.
    children: Slots<(Child, u64), MOST_CHILDREN>,
    /// The soft limit from before it was raised for the counters.
    pub(crate) descriptor_limit: u64,
}

impl Commands {
    pub(crate) const fn new() -> Self {
        Self { children: Slots::new(), descriptor_limit: 0 }
    }

    /// Forks a child in a process group of its own, and returns its id.
    pub(crate) fn hold(
        &mut self,
        number: u16,
        (mut bytes, arguments): (&[u8], u16),
        streams: [Option<Descriptor>; 3],
        signals: &Signals,
    ) -> Result<u64, Errno> {
        let mut words = heapless::Vec::<_, MOST_WORDS>::new();
        while let Ok(word) = CStr::from_bytes_until_nul(bytes) {
            words.push(word).map_err(|_| Errno::E2BIG)?;
            bytes = &bytes[word.count_bytes() + 1..];
        }
        let (arguments, environment) =
            words.split_at_checked(arguments.into()).ok_or(Errno::EINVAL)?;
        let command = Command::new(arguments, environment).with_streams(streams).with_own_group();
        let child = Child::hold(&command.with_descriptor_limit(self.descriptor_limit), signals)?;
        Ok(self.children.slot(number)?.insert((child, 0)).0.id().into())
    }

    pub(crate) fn release(&mut self, number: u16, now: u64) -> Result<(), Errno> {
        let (child, released) = self.children.get(number)?;
        *released = now;
        child.release()
    }

    pub(crate) fn forget(&mut self, number: u16) {
        self.children.take(number);
    }

    pub(crate) fn signal(&mut self, number: u16, signal: Signal, to_group: bool) {
        if let Ok((child, _)) = self.children.get(number) {
            sys::kill(child.id(), to_group, signal);
        }
    }

    /// The news of a child that has ended, if one has.
    pub(crate) fn reap(&mut self, time: u64) -> Option<Reply> {
        let ended = |(number, (child, released)): (u16, &mut (Child, u64))| {
            Some((number, child.try_wait().ok()??, *released))
        };
        let (child, exit, released): (_, Exit, _) = self.children.iter().find_map(ended)?;
        self.forget(child);
        Some(Reply::Exited {
            child,
            time,
            lifetime: time.saturating_sub(released),
            status: exit.status(),
            signal: exit.signal().map(Signal::number),
            cpu_times: [exit.user_time(), exit.system_time()].map(nanoseconds),
            usage: exit.usage(),
        })
    }

    /// Ends every command with all of its group: as a terminal that hangs up does, and then by force.
    pub(crate) fn end_all(&mut self) {
        for (_, (child, _)) in self.children.iter() {
            sys::kill(child.id(), true, Signal::HANGUP);
            for _ in 0..LOOKS_OF_GRACE {
                if child.try_wait() != Ok(None) {
                    break;
                }
                sys::poll(&mut [], 10 * MILLISECOND);
            }
            // A group's id is not used again while it has a member.
            sys::kill(child.id(), true, Signal::KILL);
        }
    }
}
