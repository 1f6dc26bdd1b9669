//! Making sure that the agent is there, of our version, and at the end of a link that changes no byte.

use std::io::Read;
use std::os::fd::AsRawFd;
use std::process::ChildStdout;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pmuscope_agent::protocol::{GREETING, VERSION, test_pattern};
use pmuscope_core::Wake;
use pmuscope_sys::Signals;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::About;
use super::connection::Connection;
use super::transport::{AGENT, Transport, TransportProcess};
use crate::failure::{CANNOT_BE_DONE, Failure, while_trying_to};
use crate::measure::shell_words;
use crate::message::{Message, Warn, shortened};

/// What may come before the expected text, and how long after that the text may be.
const MOST_BANNER_BYTES: usize = 64 << 10;
const PATIENCE: Duration = Duration::from_secs(10);

/// The statuses of a shell that cannot run a program, or find it.
const NOT_RUN: [i32; 2] = [126, 127];

pub(super) const CLEAN_LINKS: &str = "the link must pass all bytes unchanged: use ssh without -t, `adb shell -T`, or a serial port in raw mode";

pub(super) fn connect(
    transport: &Transport,
    warn: Warn,
) -> Result<(TransportProcess, Arc<Connection>, About), Failure> {
    let agent = transport.agent.as_deref().unwrap_or(AGENT);
    let (running, input, output) = transport.run(agent)?;
    let mut start = Start::new(transport, running, output)?;
    let banner = start.until(GREETING).map_err(|failure| start.for_missing_agent(failure))?;
    if !banner.trim_ascii().is_empty() {
        let banner = Message::new(format_args!("skipping a login banner: {}", quoted(&banner)));
        warn(&banner.hint(
            "a start-up file of the board's shell prints it, even when there is no terminal",
        ));
    }
    let version = start.until(b";")?;
    if version != VERSION {
        let [theirs, ours] = [&version, VERSION].map(quoted);
        let cause = format!(
            "the agent is of another version: it has protocol {theirs}, and this program {ours}"
        );
        return Err(start.fail(Message::new(cause).hint(how_to_install(transport))));
    }
    for expected in test_pattern() {
        let arrived = start.byte()?;
        if arrived != expected {
            let cause = format!(
                "{} mangles bytes: {expected:#04x} arrived as {arrived:#04x}",
                transport.name()
            );
            return Err(start.fail(Message::new(cause).hint(CLEAN_LINKS)));
        }
    }
    // The threads inherit the blocked signals, and so never take one from the run.
    let Start { running, output, signals: _signals, .. } = start;
    let connection = Connection::start(input, output, transport)?;
    let about = connection
        .wait(|inbox| inbox.about.clone())
        .map_err(|_| Failure::cannot("the link is lost"))?;
    Ok((running, connection, about))
}

fn how_to_install(transport: &Transport) -> String {
    let flags: Vec<_> = transport.flags().into_iter().map(Into::into).collect();
    format!("to copy the right one there: pmuscope install-agent {}", shell_words(&flags))
}

pub(super) fn quoted(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    format!("\"{}\"", shortened(&text.split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// The first output of a program on the other machine. It may take long, as for a password.
pub(super) struct Start<'t> {
    transport: &'t Transport,
    running: TransportProcess,
    output: ChildStdout,
    signals: Signals,
    /// When the latest byte came, if any has.
    heard: Option<Instant>,
    /// What has come since the last text that was expected.
    text: Vec<u8>,
    was_not_run: bool,
}

impl<'t> Start<'t> {
    pub(super) fn new(
        transport: &'t Transport,
        running: TransportProcess,
        output: ChildStdout,
    ) -> Result<Self, Failure> {
        let signals = Signals::block().map_err(while_trying_to("wait for signals"))?;
        Ok(Self {
            transport,
            running,
            output,
            signals,
            heard: None,
            text: Vec::new(),
            was_not_run: false,
        })
    }

    /// Reads to the end of `expected`, and returns what came before it.
    pub(super) fn until(&mut self, expected: &[u8]) -> Result<Vec<u8>, Failure> {
        while !self.text.ends_with(expected) {
            let byte = self.byte()?;
            self.text.push(byte);
            if self.text.len() > MOST_BANNER_BYTES {
                return Err(self.fail_for_banner());
            }
        }
        self.text.truncate(self.text.len() - expected.len());
        Ok(std::mem::take(&mut self.text))
    }

    /// Waits without a limit for what comes next, as for work that may take long.
    pub(super) fn be_patient(&mut self) {
        self.heard = None;
    }

    /// One at a time, since the frames that follow are another reader's.
    fn byte(&mut self) -> Result<u8, Failure> {
        while poll(&mut [PollFd::new(&self.output, PollFlags::IN)], Some(&Timespec::default()))
            == Ok(0)
        {
            let patience = self.heard.map(|heard| PATIENCE.saturating_sub(heard.elapsed()));
            if patience == Some(Duration::ZERO) {
                return Err(self.fail_for_banner());
            }
            let wake =
                self.signals.wait_or_poll(patience, None, [Some(self.output.as_raw_fd()), None]);
            if let Wake::Stop { signal, .. } = wake.map_err(while_trying_to("wait for the link"))? {
                self.running.kill();
                return Err(
                    Message::new(format_args!("interrupted by {signal}")).failure(signal.status())
                );
            }
        }
        let mut byte = [0];
        if self.output.read_exact(&mut byte).is_err() {
            let status = self.running.status();
            // An old adb gives the shell's complaint as output, and no status.
            let text = String::from_utf8_lossy(&self.text);
            self.was_not_run =
                status.and_then(|it| it.code()).is_some_and(|it| NOT_RUN.contains(&it))
                    || text.contains("not found");
            let said = (!text.trim().is_empty()).then(|| format!("it said {}", quoted(&self.text)));
            return Err(self
                .transport
                .ended_early(status)
                .failure(CANNOT_BE_DONE)
                .with_hints(said));
        }
        self.heard = Some(Instant::now());
        Ok(byte[0])
    }

    fn for_missing_agent(&self, failure: Failure) -> Failure {
        if !self.was_not_run {
            return failure;
        }
        let agent = self.transport.agent.as_deref().unwrap_or(AGENT);
        Failure::cannot(format_args!(
            "the agent is missing: {} finds no `{agent}` to run",
            self.transport.name()
        ))
        .with_hints([how_to_install(self.transport)])
    }

    fn fail_for_banner(&mut self) -> Failure {
        let cause = format!(
            "{} gives a login banner or a prompt, and no answer: {}",
            self.transport.name(),
            quoted(&self.text)
        );
        self.fail(Message::new(cause).hint("it must run the program that is added to its words, and ask for nothing on standard input"))
    }

    fn fail(&mut self, message: Message) -> Failure {
        self.running.kill();
        message.failure(CANNOT_BE_DONE)
    }
}
