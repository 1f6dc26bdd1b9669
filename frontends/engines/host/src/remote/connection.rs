//! The two threads that carry frames, and waiting for what they bring.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::process::{ChildStdin, ChildStdout};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use pmuscope_agent::protocol::{self, Request, test_pattern};
use pmuscope_core::Errno;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::greeting::CLEAN_LINKS;
use super::inbox::{Inbox, Loss};
use super::transport::Transport;
use crate::failure::Failure;
use crate::message::Message;

/// The agent speaks every second, so after this many the link is taken to be lost.
const MOST_SILENT_SECONDS: u32 = 30;

/// How long a request that nobody waits on stays for others to join it. In a packet of their own
/// they might have to wait for the first to be acknowledged.
const LINGER: Duration = Duration::from_millis(1);

pub(super) struct Connection {
    inbox: Mutex<Inbox>,
    has_news: Condvar,
    /// The second can be read when there is news, for a wait that also takes signals.
    wakeup: (UnixStream, UnixStream),
    outbox: Mutex<Outbox>,
    has_requests: Condvar,
    /// Each is held while its channel carries a file.
    pub(super) channels: [Mutex<()>; 2],
    /// When the first ping was sent.
    pub(super) started: Instant,
    name: String,
    loss: Arc<OnceLock<Message>>,
}

#[derive(Default)]
struct Outbox {
    bytes: Vec<u8>,
    is_urgent: bool,
    is_closed: bool,
}

impl Connection {
    pub(super) fn start(
        input: ChildStdin,
        output: ChildStdout,
        transport: &Transport,
    ) -> Result<Arc<Self>, Failure> {
        let start = || {
            let wakeup = UnixStream::pair()?;
            wakeup.0.set_nonblocking(true).and(wakeup.1.set_nonblocking(true))?;
            let (inbox, has_news, outbox, has_requests, channels) = Default::default();
            let (name, loss, started) = (transport.name(), transport.loss.clone(), Instant::now());
            let this = Arc::new(Self {
                inbox,
                has_news,
                wakeup,
                outbox,
                has_requests,
                channels,
                started,
                name,
                loss,
            });
            // It tests the way there, and times a round trip.
            let tag = this.inbox().next_tag();
            this.send(&Request::Ping { tag }, &test_pattern());
            let (writer, reader) = (Arc::clone(&this), Arc::clone(&this));
            thread::Builder::new().spawn(move || writer.write_all(input))?;
            thread::Builder::new().spawn(move || reader.lose(reader.read_all(output)))?;
            io::Result::Ok(this)
        };
        start().map_err(|error| Failure::cannot(format_args!("cannot serve the link: {error}")))
    }

    pub(super) fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends a request soon. Its payload must fit in a frame.
    pub(super) fn send(&self, request: &Request, payload: &[u8]) {
        let _ = self.try_send(request, payload);
    }

    pub(super) fn try_send(&self, request: &Request, payload: &[u8]) -> Result<(), Errno> {
        let head = protocol::head(request, payload).ok_or(Errno::E2BIG)?;
        let mut outbox = self.outbox();
        if outbox.is_closed {
            return Err(Errno::ENOLINK);
        } else if outbox.bytes.is_empty() {
            self.has_requests.notify_one();
        }
        outbox.bytes.extend(head.iter().chain(payload));
        Ok(())
    }

    /// Sends a request that gets an [answer](Self::answer).
    pub(super) fn ask(&self, request: &Request, payload: &[u8]) -> Result<(), Errno> {
        let mut inbox = self.inbox();
        self.try_send(request, payload).map(|()| inbox.unanswered += 1)
    }

    pub(super) fn answer(&self) -> Result<u64, Errno> {
        self.wait(|inbox| inbox.answers.pop_front())?
    }

    /// Waits until the agent has done all that was sent, and returns its time then.
    pub(super) fn ping(&self) -> Result<Duration, Errno> {
        let tag = self.inbox().next_tag();
        self.send(&Request::Ping { tag }, &[]);
        self.wait(|inbox| (inbox.pong.0 == tag).then_some(inbox.pong.1))
    }

    /// Sends all that waits, and sleeps until `look` finds something or the link is lost.
    pub(super) fn wait<T>(
        &self,
        mut look: impl FnMut(&mut Inbox) -> Option<T>,
    ) -> Result<T, Errno> {
        self.hurry();
        let mut inbox = self.inbox();
        loop {
            match look(&mut inbox) {
                Some(found) => return Ok(found),
                None if inbox.loss.is_some() => return Err(Errno::ENOLINK),
                None => inbox = self.has_news.wait(inbox).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }

    /// Sends all that waits, at once.
    pub(super) fn hurry(&self) {
        let mut outbox = self.outbox();
        if !outbox.bytes.is_empty() {
            outbox.is_urgent = true;
            self.has_requests.notify_one();
        }
    }

    /// Wakes those who wait for a change of the inbox.
    pub(super) fn announce(&self) {
        self.has_news.notify_all();
        // If it is full, it can be read already.
        let _ = (&self.wakeup.0).write(&[0]);
    }

    /// The descriptor that can be read once there is news.
    pub(super) fn wakeup(&self) -> i32 {
        self.wakeup.1.as_raw_fd()
    }

    /// Whether there has been news since the last call.
    pub(super) fn take_wakeup(&self) -> bool {
        (&self.wakeup.1).read(&mut [0; 4096]).is_ok()
    }

    pub(super) fn quit(&self) {
        self.send(&Request::Quit, &[]);
        self.lose(Loss::Quit);
    }

    fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.outbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the link. The agent then finds its input closed.
    pub(super) fn lose(&self, loss: Loss) {
        let (name, mut inbox) = (&self.name, self.inbox());
        let cause = match *inbox.loss.get_or_insert(loss) {
            Loss::Quit => None,
            Loss::Closed => Some(Message::new(format_args!("{name} has ended"))),
            Loss::Silent => Some(Message::new(format_args!(
                "nothing has come for {MOST_SILENT_SECONDS} seconds"
            ))),
            Loss::Interrupted => Some(
                Message::new("it was closed by a signal, while a file was being fetched")
                    .hint("with --symfs DIR, the programs are read from there"),
            ),
            Loss::Mangled(way) => Some(
                Message::new(format_args!("{name} mangles bytes on their way {way}"))
                    .hint(CLEAN_LINKS),
            ),
            Loss::Breach(what) => Some(Message::new(format_args!("the agent has sent {what}"))),
        };
        cause.map(|cause| self.loss.set(cause.at("the link was lost")));
        drop(inbox);
        let mut outbox = self.outbox();
        (outbox.is_closed, outbox.is_urgent) = (true, true);
        self.has_requests.notify_one();
        self.announce();
    }

    /// A failed write shows soon enough in the reader, which knows more of its cause.
    fn write_all(&self, mut input: ChildStdin) -> Option<()> {
        loop {
            let outbox = self
                .has_requests
                .wait_while(self.outbox(), |it| it.bytes.is_empty() && !it.is_closed);
            let (mut outbox, _) = self
                .has_requests
                .wait_timeout_while(outbox.ok()?, LINGER, |it| !it.is_urgent)
                .ok()?;
            let (bytes, is_closed) = (std::mem::take(&mut outbox.bytes), outbox.is_closed);
            outbox.is_urgent = false;
            drop(outbox);
            input.write_all(&bytes).ok().filter(|()| !is_closed)?;
        }
    }

    /// Reads until the link ends, and returns why it did.
    fn read_all(&self, mut output: ChildStdout) -> Loss {
        let (mut bytes, mut chunk, mut silent_seconds) = (Vec::new(), vec![0; 64 << 10], 0);
        // Seconds are counted, so that the time for which this process was stopped is not.
        while silent_seconds < MOST_SILENT_SECONDS {
            let second = Timespec { tv_sec: 1, tv_nsec: 0 };
            if poll(&mut [PollFd::new(&output, PollFlags::IN)], Some(&second)) != Ok(1) {
                silent_seconds += 1;
                continue;
            }
            let Ok(len @ 1..) = output.read(&mut chunk) else { return Loss::Closed };
            bytes.extend(&chunk[..len]);
            let mut inbox = self.inbox();
            let (taken, has_keepalive) =
                (inbox.take_in(&bytes), std::mem::take(&mut inbox.has_keepalive));
            drop(inbox);
            match taken {
                Ok(len) => drop(bytes.drain(..len)),
                Err(loss) => return loss,
            }
            if has_keepalive {
                self.send(&Request::Ping { tag: 0 }, &[]);
            }
            self.announce();
            silent_seconds = 0;
        }
        Loss::Silent
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").field("name", &self.name).finish_non_exhaustive()
    }
}
