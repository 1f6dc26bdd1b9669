//! `pmuscope browse`: the live browser, on this machine, on a file or on another CPU's tables.

pub(crate) mod args;

use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use pmuscope_host::output::{Destination, SaveFile};
use pmuscope_host::{
    Background, Failure, Host, Import, Message, Origin, RecordingSink, Subject, Supervisor, explain,
};
use pmuscope_tui::{Browser, Replay};

use self::args::BrowseArgs;
use crate::measure::refuse_other_machine;
use crate::screen;

/// The file of `--save`, and the outcome of the latest write to it.
struct Recording<'a> {
    file: SaveFile<'a>,
    written: Option<Result<(), Failure>>,
}

impl RecordingSink for Recording<'_> {
    fn write(&mut self, lines: &str) -> Result<(), Failure> {
        self.written.insert(self.file.write(lines)).clone()
    }
}

/// Returns the exit status.
pub(crate) fn run(args: BrowseArgs) -> Result<u8, Failure> {
    if !screen::is_available() {
        return Err(Failure::cannot("the browser needs a terminal").with_hints([
            "`pmuscope list` prints the events and metrics, and `pmuscope stat -I 1s` counts them",
        ]));
    }
    if !args.target.cgroups().is_empty() {
        return Err(Failure::usage(
            "the browser has no -G; `pmuscope stat -I 1s -G NAME` watches a cgroup",
        ));
    }
    if let Some(path) = args.recording.import.clone() {
        return replay(args, path);
    }
    if args.file.is_given() {
        return Err(Failure::usage("--runs, --decimal-mark and --smt go with --import"));
    }
    let (host, metric_lists) =
        Host::for_metrics(args.remote.choose(args.catalog.options()), &args.metrics)?;
    let subject = args.target.subject();
    if let Subject::Cpus(list) = &subject {
        host.planner(subject.scope()).map_err(|error| explain(error, list, &host))?;
    }
    // A mistake in the lists must start no command.
    let [events, metrics] = host.row_names(&args.events, &metric_lists)?;
    let show = |mut browser: Browser<'_>| {
        browser.pin(events, metrics);
        browser.set_metric_arguments(metric_arguments(&args));
        browser.set_glossary(host.glossary());
        screen::show(args.ascii, |look| browser.run(look))
    };
    if host.origin == Origin::Live {
        return count(&args, &host, subject, show);
    }
    if subject != Subject::System || !args.target.command.is_empty() {
        refuse_other_machine(&args.catalog, "stat")?;
    }
    let title = match &args.catalog.machine {
        Some(folder) => folder.display().to_string(),
        None => format!("an assumed {}", args.catalog.model.as_deref().unwrap_or_default()),
    };
    show(Browser::exploring(host.catalog(), title))
}

/// Shows live counts, and then what the commands printed. Returns the exit status.
fn count(
    args: &BrowseArgs,
    host: &Host,
    subject: Subject,
    show: impl FnOnce(Browser<'_>) -> Result<u8, Failure>,
) -> Result<u8, Failure> {
    let destination = args.recording.save();
    if destination == Some(Destination::StandardOutput) {
        return Err(Failure::usage("standard output is the browser's screen; give --save a file"));
    }
    if let Some(file) = destination {
        file.spare(&args.catalog.metrics_files).and(file.check())?;
    }
    let mut recording = destination.map(|it| Recording { file: SaveFile::new(it), written: None });
    let processes = host.running_machine().background_processes()?;
    let mut background = Background::new(host, &processes)?;
    background.check_tasks(&subject)?;
    if !args.target.command.is_empty() {
        background.start(&args.target.command)?;
    }
    let sink = recording.as_mut().map(|it| it as &mut dyn RecordingSink);
    let status = show(Browser::live(host, &mut background, sink, subject, args.interval));

    let (commands_status, transcript) = (background.status(), background.transcript.take());
    drop(background);
    if let Some(mut transcript) = transcript {
        // This fails if the terminal has gone, and then there is nobody to tell.
        let _ = transcript.rewind().and_then(|()| io::copy(&mut transcript, &mut io::stdout()));
    }
    let written = recording.and_then(|it| it.written);
    if let (Some(file), None) = (destination, &written) {
        Message::new(format_args!("nothing was counted, so {file} is not written")).print();
    }
    let status = status?;
    written.transpose()?;
    Ok(commands_status.filter(|_| status == 0).unwrap_or(status))
}

/// Shows a file's counts. Returns the exit status.
fn replay(args: BrowseArgs, path: PathBuf) -> Result<u8, Failure> {
    let (title, is_ascii) = (import(&args, &path).name(), args.ascii);
    let mut replay = Replay::start(title, move |sink| import(&args, &path).read(sink).map(drop))?;
    let status = screen::show(is_ascii, |look| Browser::replaying(&mut replay).run(look))?;
    replay.finish().map(|()| status)
}

fn import<'a>(args: &'a BrowseArgs, path: &'a Path) -> Import<'a> {
    args.file.import(path, &args.catalog, &args.metrics)
}

/// The arguments that `stat` would need to know the user's metrics.
fn metric_arguments(args: &BrowseArgs) -> Vec<String> {
    let files = args.catalog.metrics_files.iter();
    let files = files.map(|it| ["--metrics-file".into(), it.display().to_string()]);
    let formulas = args.metrics.iter().filter(|list| list.contains('='));
    files.chain(formulas.map(|it| ["-M".into(), it.clone()])).flatten().collect()
}
