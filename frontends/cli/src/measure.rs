//! The wiring that `stat` and `topdown` share: where results go, and counting on this machine.

use std::ffi::OsString;

use pmuscope_core::Processes;
use pmuscope_host::output::Destination;
use pmuscope_host::{
    Failure, Host, LOCAL, Launcher, Measurement, Message, Schedule, Splitter, Subject, WRONG_USAGE,
    local_processes,
};

use crate::args::{CatalogArgs, StartArgs};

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
    (schedule, start): (Schedule, &StartArgs),
    splits_threads: bool,
    recording: Option<Destination<'_>>,
) -> Result<Measurement<'a, impl Processes + use<>>, Failure> {
    let control = start.open_control()?;
    let mut launcher = Launcher::new(command)?;
    launcher.prints_to_standard_error = recording == Some(Destination::StandardOutput);
    if let Some(recording) = recording {
        recording.check()?;
    }
    let threads = splits_threads.then(|| Box::new(Splitter::new(LOCAL, host.machine())) as _);
    let processes = local_processes()?;
    Ok(Measurement { host, subject, command, schedule, launcher, processes, control, threads })
}
