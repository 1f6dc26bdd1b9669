//! `pmuscope doctor`: what works here, and why not the rest.

pub(crate) mod args;

use pmuscope_host::doctor::{Checkup, Live, Verification, save};
use pmuscope_host::output::{Destination, resolve};
use pmuscope_host::{CANNOT_BE_DONE, Failure, Host, Message, Origin, Progress};
use pmuscope_report::commands::doctor;

use self::args::DoctorArgs;

/// Returns the exit status. Finding faults is the job done; only wrong counts are a failure.
pub(crate) fn run(args: &DoctorArgs) -> Result<u8, Failure> {
    let host = Host::new(args.remote.choose(args.catalog.options()))?;
    let live = Live::of(host.running_machine());
    if let Some(folder) = &args.save {
        let (name, _progress) = (folder.display(), Progress::of("saving the machine"));
        resolve(folder)
            .and_then(|folder| save(host.kernel(), &folder))
            .map_err(|error| Failure::cannot(format_args!("cannot save into {name}: {error}")))?;
        Message::new(format_args!("saved this machine in {name}, for --machine")).print();
    }
    let progress = Progress::of("trying what works");
    let checkup = match host.origin {
        Origin::Live => Checkup::by_trying(&live, host.catalog()),
        _ => Checkup::from_files(host.kernel(), host.catalog()),
    };
    let verification = args.verify.then(|| Verification::of(&live, host.catalog()));
    drop(progress);
    // What could not be tried must not pass for a fault of the machine.
    args.remote.unless_lost(Ok(0))?;
    if let Some(it) = Destination::named(args.results.output.as_deref(), false) {
        it.spare(&args.catalog.metrics_files)?;
    }
    let written = args.results.write(
        None,
        |out| doctor::write_text(&checkup, verification.as_ref(), out),
        |out| doctor::write_jsonl(&checkup, verification.as_ref(), out),
    );
    written.or_else(Failure::unless_closed_pipe)?;
    Ok(if verification.is_none_or(|it| it.is_believable()) { 0 } else { CANNOT_BE_DONE })
}
