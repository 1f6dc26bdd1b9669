//! The command that runs a program on the other machine.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use crate::failure::{CANNOT_BE_DONE, Failure};
use crate::message::Message;

/// The agent's name, unless the user gives its path.
pub const AGENT: &str = "pmuscope-agent";

/// It must stay in the terminal's foreground, to ask for passwords, and yet outlive a Ctrl-C that is
/// meant for the measured command. It has no redirection, for which dash needs more than ten descriptors.
const WRAPPER: &str = r#"[ "$(command -v "$1")" ] || exit 125; trap '' INT QUIT; exec "$@""#;
const NO_SUCH_TRANSPORT: i32 = 125;

/// How long it has to end by itself.
const GRACE: Duration = Duration::from_secs(2);

/// The value of `--remote`. Its clones share what becomes of the link.
#[derive(Clone, Debug)]
pub struct Transport {
    line: String,
    words: Vec<String>,
    pub(super) agent: Option<String>,
    pub(super) loss: Arc<OnceLock<Message>>,
}

impl FromStr for Transport {
    type Err = &'static str;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        let words = shlex::split(line).ok_or("a quote is not closed")?;
        if words.is_empty() {
            return Err("expected a command that runs a program there, such as 'ssh board'");
        }
        Ok(Self { line: line.trim().into(), words, agent: None, loss: Arc::default() })
    }
}

impl Transport {
    /// The same, with the agent at this path on the other machine.
    #[must_use]
    pub fn with_agent(&self, agent: Option<&str>) -> Self {
        Self { agent: agent.map(Into::into), ..self.clone() }
    }

    /// The outcome of a command that used it. If the link was lost, that is its failure, whatever
    /// else it has come to.
    pub fn unless_lost(&self, outcome: Result<u8, Failure>) -> Result<u8, Failure> {
        self.loss.get().map_or(outcome, |loss| Err(loss.clone().failure(CANNOT_BE_DONE)))
    }

    /// The flags that name it, as a shell takes them.
    pub fn flags(&self) -> Vec<String> {
        let agent = self.agent.iter().flat_map(|path| ["--agent", path]);
        ["--remote", &self.line].into_iter().chain(agent).map(Into::into).collect()
    }

    pub(super) fn name(&self) -> String {
        format!("`{}`", self.line)
    }

    /// Runs `program` on the other machine.
    pub(super) fn run(
        &self,
        program: &str,
    ) -> Result<(TransportProcess, ChildStdin, ChildStdout), Failure> {
        let spawn = || {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", WRAPPER, "sh"]).args(&self.words).arg(program);
            let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            let streams = child.stdin.take().zip(child.stdout.take());
            let (input, output) = streams.ok_or(io::ErrorKind::BrokenPipe)?;
            io::Result::Ok((TransportProcess(child), input, output))
        };
        spawn()
            .map_err(|error| Failure::cannot(format_args!("cannot run {}: {error}", self.name())))
    }

    /// Says that it ended with `status` before its program had answered.
    pub(super) fn ended_early(&self, status: Option<ExitStatus>) -> Message {
        Message::new(match status {
            Some(status) if status.code() == Some(NO_SUCH_TRANSPORT) => {
                format!("cannot run {}: there is no program `{}` here", self.name(), self.words[0])
            }
            Some(status) => format!("{} has ended with no answer ({status})", self.name()),
            None => format!("{} has closed its output with no answer", self.name()),
        })
    }
}

/// The process of a transport. Dropping it waits for a moment, and then kills it.
pub(super) struct TransportProcess(Child);

impl TransportProcess {
    /// How it ended, if it does so soon.
    pub(super) fn status(&mut self) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            match self.0.try_wait() {
                Ok(None) if start.elapsed() < GRACE => thread::sleep(Duration::from_millis(1)),
                status => return status.ok().flatten(),
            }
        }
    }

    pub(super) fn kill(&mut self) {
        // It fails only if it has ended.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Drop for TransportProcess {
    fn drop(&mut self) {
        if self.status().is_none() {
            self.kill();
        }
    }
}
