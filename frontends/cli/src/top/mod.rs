//! `top`: what is hot right now.

pub(crate) mod args;

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Seek};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{
    Failure, Host, HostOptions, Message, Progress, RecordRequest, Update, Watch, profiles,
};
use pmuscope_profile::{Key, Profile, Query, Reader, Trees, View};
use pmuscope_report::profile::Report;
use pmuscope_tui::{LiveProfile, ProfileOptions};

use self::args::TopArgs;
use crate::args::Format;
use crate::args::filter::{names, only};
use crate::report::settings::sort_keys;
use crate::screen;

/// What is printed again and again leaves out the entries below this percentage.
const PRINTED_LIMIT: f64 = 0.5;

/// Returns the exit status.
pub(crate) fn run(args: &TopArgs) -> Result<u8, Failure> {
    let browses = args.screen.wants_browser(args.format.is_some(), args.output.as_deref())?;
    let query = query(args, browses)?;
    let (subject, cgroups) = (args.sampling.target.subject(), args.sampling.target.cgroups());
    let request = RecordRequest {
        timeout: args.timeout,
        symfs: args.other.symfs()?,
        ..args.sampling.request(&subject, &cgroups)
    };
    let host =
        Host::without_user_metrics(args.other.remote.choose(HostOptions::new(Message::print)))?;
    let machine = host.running_machine();
    let reader = Reader::new().inlined(args.inline);
    let watch = |show: &mut dyn FnMut(Update), goes_on: &dyn Fn() -> bool| {
        let watch = Watch {
            reader: &reader,
            interval: args.interval(),
            half_life: args.half_life,
            show,
            goes_on,
        };
        // The browser handles the signals itself.
        let processes = if browses { machine.background_processes() } else { machine.processes() };
        request.watch(&host, machine, &processes?, watch)
    };
    let progress = Progress::of("sampling");
    let (status, transcript) = if browses {
        browse(args, &query, &subject.to_string(), watch)?
    } else {
        print(args, &query, watch)?
    };
    drop(progress);
    if let Some(mut transcript) = transcript {
        // This fails if the terminal has gone, and then there is nobody to tell.
        let _ = transcript.rewind().and_then(|()| io::copy(&mut transcript, &mut io::stderr()));
    }
    Ok(status)
}

/// The exit status, and what the command printed.
type Ending = Result<(u8, Option<File>), Failure>;

fn query(args: &TopArgs, browses: bool) -> Result<Query, Failure> {
    let keys = sort_keys(args.sort.as_deref().unwrap_or_default())?;
    if let Some(key) = keys.iter().find(|key| matches!(key, Key::Field(_) | Key::Srcline)) {
        let keys = "comm, pid, tid, cpu, dso, symbol and vaddr_in_file";
        return Err(Failure::usage(format_args!(
            "`top` cannot sort by `{}`, only by {keys}",
            key.name()
        )));
    }
    let limit = args.percent_limit.unwrap_or(if browses { 0.0 } else { PRINTED_LIMIT });
    let query = Query::new().sort(keys).percent_limit(limit);
    let query = if args.no_children { query.children(false) } else { query };
    let lists = [(Key::Comm, &args.comms), (Key::Dso, &args.dsos), (Key::Symbol, &args.symbols)];
    let [comms, dsos, symbols] = lists.map(|(key, list)| names(list).map(|names| (key, names)));
    Ok(only(query, [comms?, dsos?, symbols?]))
}

/// A live profile has every key that `top` takes, so making its views cannot fail.
fn tabs<'p>(profile: &'p Profile, query: &Query) -> Vec<View<'p>> {
    profiles::tabs(profile, None, query).unwrap_or_default()
}

fn print(
    args: &TopArgs,
    query: &Query,
    watch: impl Fn(&mut dyn FnMut(Update), &dyn Fn() -> bool) -> Ending,
) -> Ending {
    let destination = Destination::or_standard_output(args.output.as_deref());
    destination.spare_arguments(&args.sampling.target.command)?;
    let (mut output, written) = (Output::open(destination, Readers::Owner)?, RefCell::new(Ok(())));
    let mut show = |Update { profile, .. }| {
        let views = profiles::views(&profile, None, query).unwrap_or_default();
        let width = screen::width().filter(|_| destination == Destination::StandardOutput);
        let report = Report { shows_periods: args.shows_periods, width, ..Report::new(&views) };
        *written.borrow_mut() = output.emit(|out| match args.format.unwrap_or_default() {
            Format::Text => report.write_text(out).and_then(|()| out.write_char('\n')),
            Format::Jsonl => report.write_jsonl(out),
        });
    };
    let ending = watch(&mut show, &|| written.borrow().is_ok())?;
    written.into_inner().map(|()| ending)
}

/// The browser has a thread of its own, so that the rings are drained whatever it does. It starts with
/// the first profile, and so not at all if nothing can be sampled.
fn browse(
    args: &TopArgs,
    query: &Query,
    title: &str,
    watch: impl Fn(&mut dyn FnMut(Update), &dyn Fn() -> bool) -> Ending,
) -> Ending {
    let (latest, is_over) = (Mutex::new(None), AtomicBool::new(false));
    let latest = || latest.lock().unwrap_or_else(PoisonError::into_inner);
    let browser = |first| {
        let options = ProfileOptions {
            query: query.clone(),
            trees: Some(Trees::default()),
            shows_periods: args.shows_periods,
            annotator: args.screen.annotator(),
            ..ProfileOptions::default()
        };
        let (title, next) = (title.to_owned(), &|| latest().take());
        let live = LiveProfile {
            title,
            options,
            next,
            views: &|profile| tabs(profile, query),
            save: &save,
        };
        let status = screen::show(args.screen.ascii, |look| live.run(first, look));
        is_over.store(true, Ordering::Relaxed);
        status
    };
    thread::scope(|scope| {
        let mut thread = None;
        let mut show = |update| match thread {
            None => {
                let started = thread::Builder::new().spawn_scoped(scope, || browser(update));
                thread = Some(started.inspect_err(|_| is_over.store(true, Ordering::Relaxed)));
            }
            Some(_) => *latest() = Some(update),
        };
        let ending = watch(&mut show, &|| !is_over.load(Ordering::Relaxed));
        if ending.is_err() {
            // A profile with no event ends the browser.
            *latest() = Some(Update { profile: Profile::default(), ending: None });
        }
        let thread = thread
            .transpose()
            .map_err(|error| Failure::cannot(format_args!("cannot start a thread: {error}")))?;
        let joined =
            thread.map(|thread| thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        let ((status, transcript), own) = (ending?, joined.transpose()?);
        Ok((own.filter(|&it| it != 0).unwrap_or(status), transcript))
    })
}

/// Writes a view's stacks to a new file in this folder.
fn save(view: &View<'_>) -> String {
    let mut names = (1..u32::MAX).map(|number| PathBuf::from(format!("top-{number}.folded")));
    let path = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
    let output = Output::open(Destination::or_standard_output(Some(&path)), Readers::Owner);
    let report = Report::new(std::slice::from_ref(view));
    match output.and_then(|mut output| output.emit(|out| report.write_folded(out))) {
        Err(Failure::Error { message, .. }) => message.to_string(),
        _ => format!("Saved. `pmuscope report {}` opens it.", path.display()),
    }
}
