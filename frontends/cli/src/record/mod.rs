//! `pmuscope record`: samples into a `perf.data` file.

pub(crate) mod args;
mod events;
mod file;
mod summary;

use std::env;
use std::time::{Duration, Instant};

use pmuscope_core::{Errno, Missing, Signal, Stop, Workload};
use pmuscope_host::output::Destination;
use pmuscope_host::{Failure, Launcher, Message, reasons_and_remedies, while_trying_to};
use pmuscope_profile::record::{Error, SampleRecorder};
use pmuscope_sys::Signals;

use self::args::RecordArgs;
use file::RecordingFile;

/// The most that a killed run loses.
const SAVING_PERIOD: Duration = Duration::from_millis(100);

/// Returns the exit status.
pub(crate) fn run(args: &RecordArgs) -> Result<u8, Failure> {
    let destination = Destination::named(Some(&args.output), false);
    let destination = destination.unwrap_or(Destination::StandardOutput);
    let failed = |error| failure(error, destination);
    destination.spare_arguments(&args.target.command)?;
    let (file, output) = RecordingFile::create(destination)?;

    let mut launcher = Launcher::new(&args.target.command)?;
    launcher.prints_to_standard_error = destination == Destination::StandardOutput;
    let signals = Signals::block().map_err(while_trying_to("wait for signals"))?;
    let subject = args.target.subject();
    let mut workload = launcher.hold(&signals, &subject)?;
    let sampler = events::open(args, workload.target(args.delay), &failed)?;
    let command_line: Vec<_> = env::args_os().collect();
    let mut recording = match SampleRecorder::new(sampler, output, &command_line).map_err(failed) {
        // Whether the command runs must not depend on how soon a reader leaves.
        Err(Failure::ClosedPipe) => {
            workload.release().map_err(|error| launcher.failure(error))?;
            return give_up(workload, Failure::ClosedPipe);
        }
        recording => recording?,
    };

    if args.delay.is_zero() {
        recording.start().map_err(failed)?;
    }
    workload.release().map_err(|error| launcher.failure(error))?;
    // Only now that nothing else can be wrong is an older recording moved aside.
    let stop = file
        .put_in_place()
        .and_then(|()| sample(args, &mut workload, &signals, &mut recording, &failed));
    // A command that is interrupted or terminated was meant to end there.
    if let Ok(Stop::CommandEnded(exit)) = stop
        && exit.status() != 0
        && !matches!(exit.signal(), Some(Signal::INTERRUPT | Signal::TERMINATE))
    {
        recording.set_command_failed(exit.status());
    }
    let finished = stop.and_then(|stop| Ok((stop, recording.finish().map_err(failed)?)));
    let (stop, summary) = match finished {
        Ok(finished) => finished,
        Err(failure) => return give_up(workload, failure),
    };
    let ending = launcher.finish(workload, stop)?;
    ending.remarks.iter().for_each(|remark| Message::new(remark).print());
    summary::print(&summary, destination, args.quiet);
    Ok(ending.status)
}

/// Saves records until the run ends.
fn sample(
    args: &RecordArgs,
    workload: &mut Workload<'_, Signals>,
    signals: &Signals,
    recording: &mut SampleRecorder,
    failed: &impl Fn(Error) -> Failure,
) -> Result<Stop, Failure> {
    let mut save_for = |recording: &mut SampleRecorder, span: Option<Duration>| {
        let end = span.map(|span| Instant::now() + span);
        while end.is_none_or(|end| Instant::now() < end) {
            let left =
                end.map_or(SAVING_PERIOD, |end| end.saturating_duration_since(Instant::now()));
            let (timeout, alarm) = (Some(left.min(SAVING_PERIOD)), Some(recording.alarm()));
            if let Some(stop) =
                workload.wait_by(&|task| signals.wait_for_alarm(timeout, task, alarm))?
            {
                return Ok(Some(stop));
            }
            recording.save().map_err(failed)?;
        }
        Ok::<_, Failure>(None)
    };
    if !args.delay.is_zero() {
        if let Some(stop) = save_for(recording, Some(args.delay))? {
            Message::new("the run ended before the delay of -D was over").print();
            return Ok(stop);
        }
        recording.start().map_err(failed)?;
    }
    Ok(save_for(recording, args.timeout)?.unwrap_or(Stop::TimeIsUp))
}

/// Says so at once, since the command may go on for long.
fn give_up(workload: Workload<'_, Signals>, failure: Failure) -> Result<u8, Failure> {
    let (is_quiet, status) = (matches!(failure, Failure::ClosedPipe), failure.report());
    let ending = workload.outlast()?;
    Ok(if is_quiet { ending.status } else { status })
}

fn failure(error: Error, destination: Destination<'_>) -> Failure {
    match error {
        Error::Write(error) => pmuscope_host::output::failure(destination, &error),
        Error::System { action, errno: errno @ Errno::EMFILE } => while_trying_to(action)(errno),
        Error::Refused(ref events) => {
            let reasons = reasons_and_remedies(events.iter().map(|(name, why)| (name, *why)));
            let may_count = events.iter().any(|&(_, why)| why == Missing::Unsupported);
            let counting = may_count.then_some("some events can only be counted: try `stat`");
            Failure::cannot(&error).with_hints(reasons).with_hints(counting)
        }
        Error::LockedMemory => Failure::cannot(error).with_hints(Missing::LockedMemory.remedy()),
        _ => Failure::cannot(error),
    }
}
