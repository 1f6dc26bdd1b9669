//! The wiring that `stat` and `topdown` share: where results go, and counting on a running machine.

use std::ffi::OsString;

use pmuscope_host::output::Destination;
use pmuscope_host::{
    Failure, Host, Launcher, Measurement, Message, RunningProcesses, Schedule, Subject,
    WRONG_USAGE, thread_splitter,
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

/// A measurement on the machine of `host`. Fails if the recording could not be written.
pub(crate) fn measurement<'a>(
    host: &'a Host,
    subject: Subject,
    command: &'a [OsString],
    (schedule, start): (Schedule, &StartArgs),
    splits_threads: bool,
    recording: Option<Destination<'_>>,
) -> Result<Measurement<'a, RunningProcesses<'a>>, Failure> {
    let control = start.open_control()?;
    let mut launcher = Launcher::new(host, command)?;
    launcher.prints_to_standard_error = recording == Some(Destination::StandardOutput);
    if let Some(recording) = recording {
        recording.check()?;
    }
    let machine = host.running_machine();
    let processes = machine.processes()?;
    let threads = splits_threads.then(|| thread_splitter(machine, host.machine(), &processes));
    Ok(Measurement { host, subject, command, schedule, launcher, processes, control, threads })
}
