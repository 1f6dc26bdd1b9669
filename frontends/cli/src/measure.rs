//! The wiring that `stat` and `topdown` share: where results go, and counting on this machine.

use std::ffi::OsString;

use pmuscope_core::Processes;
use pmuscope_host::output::Destination;
use pmuscope_host::{
    Failure, Host, Launcher, Measurement, Message, Schedule, Subject, WRONG_USAGE, local_processes,
};

use crate::args::CatalogArgs;

pub(crate) fn refuse_other_machine(catalog: &CatalogArgs, command: &str) -> Result<(), Failure> {
    if catalog.machine.is_none() && catalog.model.is_none() {
        return Ok(());
    }
    Err(Message::new("only the running machine can be counted")
        .hint(format_args!(
            "--machine and --model go with --import, or with `pmuscope plan {command}`"
        ))
        .failure(WRONG_USAGE))
}

/// A measurement on the local machine. Fails if the recording could not be written.
pub(crate) fn locally<'a>(
    host: &'a Host,
    subject: Subject,
    command: &'a [OsString],
    schedule: Schedule,
    recording: Option<Destination<'_>>,
) -> Result<Measurement<'a, impl Processes + use<>>, Failure> {
    let mut launcher = Launcher::new(command)?;
    launcher.prints_to_standard_error = recording == Some(Destination::StandardOutput);
    if let Some(recording) = recording {
        recording.check()?;
    }
    Ok(Measurement { host, subject, command, schedule, launcher, processes: local_processes()? })
}
