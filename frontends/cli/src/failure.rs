//! Why the program ends early, and with what status.

use std::fmt::Display;

use pmuscope_core::Errno;

use crate::message::Message;

pub(crate) const CANNOT_BE_DONE: u8 = 1;
pub(crate) const WRONG_USAGE: u8 = 2;
pub(crate) const REGRESSION: u8 = 3;

#[derive(Debug)]
pub(crate) enum Failure {
    Said {
        status: u8,
        message: Message,
    },
    /// Whoever read the results has had enough.
    ClosedPipe,
}

impl Failure {
    pub(crate) fn cannot(cause: impl Display) -> Self {
        Message::new(cause).failure(CANNOT_BE_DONE)
    }

    pub(crate) fn usage(cause: impl Display) -> Self {
        Message::new(cause).failure(WRONG_USAGE)
    }

    pub(crate) fn with_hints(self, hints: impl IntoIterator<Item: Display>) -> Self {
        let Self::Said { status, message } = self else { return self };
        hints.into_iter().fold(message, Message::hint).failure(status)
    }

    /// Its first line.
    pub(crate) fn cause(&self) -> String {
        let Self::Said { message, .. } = self else { return "the pipe is closed".into() };
        message.to_string().lines().next().unwrap_or_default().to_owned()
    }

    /// A closed pipe after the command has ended does not change the exit status.
    pub(crate) fn unless_closed_pipe(self) -> Result<(), Self> {
        if matches!(self, Self::ClosedPipe) { Ok(()) } else { Err(self) }
    }

    /// Prints the message and returns the exit status.
    pub(crate) fn report(self) -> u8 {
        let Self::Said { status, message } = self else { return 0 };
        message.print();
        status
    }
}

impl Message {
    pub(crate) fn failure(self, status: u8) -> Failure {
        Failure::Said { status, message: self }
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
pub(crate) fn while_trying_to(action: &str) -> impl FnOnce(Errno) -> Failure {
    move |errno| match errno {
        Errno::EMFILE => Message::new(format_args!("cannot {action}: too few file descriptors"))
            .hint("raise the limit with `ulimit -n`")
            .failure(CANNOT_BE_DONE),
        _ => Failure::cannot(format_args!("cannot {action}: {errno}")),
    }
}
