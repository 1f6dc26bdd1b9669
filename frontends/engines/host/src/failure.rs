//! Why a command ends early, and with what status.

use std::fmt::Display;

use pmuscope_core::Errno;

use crate::message::Message;

/// The exit status of a sound request that cannot be met.
pub const CANNOT_BE_DONE: u8 = 1;
/// The exit status of a mistake in the request.
pub const WRONG_USAGE: u8 = 2;
/// The exit status of a comparison that is past a limit.
pub const REGRESSION: u8 = 3;

/// Why a command ends early.
#[derive(Clone, Debug)]
pub enum Failure {
    /// An error to show the user.
    Error {
        /// The exit status.
        status: u8,
        /// The cause and its hints.
        message: Message,
    },
    /// The reader of the results has closed its pipe.
    ClosedPipe,
}

impl Failure {
    /// A failure with the status [`CANNOT_BE_DONE`].
    pub fn cannot(cause: impl Display) -> Self {
        Message::new(cause).failure(CANNOT_BE_DONE)
    }

    /// A failure with the status [`WRONG_USAGE`].
    pub fn usage(cause: impl Display) -> Self {
        Message::new(cause).failure(WRONG_USAGE)
    }

    /// Adds a line to the message for each hint.
    #[must_use]
    pub fn with_hints(self, hints: impl IntoIterator<Item: Display>) -> Self {
        let Self::Error { status, message } = self else { return self };
        hints.into_iter().fold(message, Message::hint).failure(status)
    }

    /// The first line of the message.
    pub fn cause(&self) -> String {
        let Self::Error { message, .. } = self else { return "the pipe is closed".into() };
        message.to_string().lines().next().unwrap_or_default().to_owned()
    }

    /// Ignores a closed pipe, which does not change the exit status once the command has ended.
    pub fn unless_closed_pipe(self) -> Result<(), Self> {
        if matches!(self, Self::ClosedPipe) { Ok(()) } else { Err(self) }
    }
}

impl Message {
    /// A failure with this message and exit status.
    pub fn failure(self, status: u8) -> Failure {
        Failure::Error { status, message: self }
    }
}

impl From<pmuscope_core::Error> for Failure {
    fn from(error: pmuscope_core::Error) -> Self {
        Self::cannot(error)
    }
}

impl From<pmuscope_tablegen::Error> for Failure {
    fn from(error: pmuscope_tablegen::Error) -> Self {
        Self::cannot(error)
    }
}

/// Says what was being done when a system call failed.
pub fn while_trying_to(action: &str) -> impl FnOnce(Errno) -> Failure {
    move |errno| match errno {
        Errno::EMFILE => Message::new(format_args!("cannot {action}: too few file descriptors"))
            .hint("raise the limit with `ulimit -n`")
            .failure(CANNOT_BE_DONE),
        _ => Failure::cannot(format_args!("cannot {action}: {errno}")),
    }
}
