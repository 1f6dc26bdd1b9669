//! Finding the profile and reading it.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressDrawTarget, ProgressStyle};
use pmuscope_format::plain;
use pmuscope_profile::{Download, Error, Input, Profile, Progress, Reader, SampleSink};

use crate::failure::{CANNOT_BE_DONE, Failure};
use crate::message::Message;

const USUAL_FILE: &str = "perf.data";
/// A reading that is over by then shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(300);

/// The file to read, or `-` for standard input. As in perf, that is meant when no file is named and
/// something comes in on it.
pub fn chosen(file: Option<PathBuf>) -> PathBuf {
    let is_redirected = || {
        let kind = standard_input().and_then(|it| it.metadata()).map(|it| it.file_type());
        kind.is_ok_and(|kind| kind.is_fifo() || kind.is_file())
            && (!Path::new(USUAL_FILE).exists()
                || io::stdin().lock().fill_buf().is_ok_and(|it| !it.is_empty()))
    };
    file.unwrap_or_else(|| if is_redirected() { "-" } else { USUAL_FILE }.into())
}

/// An input's name, for messages.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

fn standard_input() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> io::Result<File> {
    if path == "-" { standard_input() } else { File::open(path) }
}

/// Reads a profile. Ctrl-C needs no handling, since nothing has been written and a temporary file has
/// no name.
pub fn read(path: &Path, reader: Reader) -> Result<Profile, Failure> {
    read_open(open_or_explain(path)?, path, reader).map_err(|error| explain(&name(path), &error))
}

/// Gives `sink` the samples of a profile, and returns the warnings.
pub fn stream(
    path: &Path,
    reader: &Reader,
    sink: &mut (dyn SampleSink + Send),
) -> Result<Vec<String>, Failure> {
    let (input, _) = input(open_or_explain(path)?, path);
    reader.stream(input, sink).map_err(|error| explain(&name(path), &error))
}

fn open_or_explain(path: &Path) -> Result<File, Failure> {
    open(path).map_err(|error| {
        let message = Message::new(format_args!("cannot open {}: {error}", name(path)));
        let hint =
            (path == USUAL_FILE).then_some("make one with `pmuscope record`, or name a file");
        message.failure(CANNOT_BE_DONE).with_hints(hint)
    })
}

/// Reads the profile of a file or a folder that is open.
pub fn read_open(file: File, path: &Path, reader: Reader) -> Result<Profile, Error> {
    let (input, length) = input(file, path);
    with_progress(reader, length, |reader| reader.read_input(input))
}

/// What an open file is as an input, and its length if it has one.
fn input(file: File, path: &Path) -> (Input, Option<u64>) {
    let length = file.metadata().ok().filter(Metadata::is_file).map(|it| it.len());
    let input = match (path == "-", length) {
        // What `chosen` looked at is in the buffer of standard input, and a pipe cannot go back.
        (true, None) => Input::Stream(Box::new(io::stdin())),
        (false, _) if path.is_dir() => Input::Folder(path.into()),
        _ => Input::File(file),
    };
    (input, length)
}

/// Shows on a terminal how far `read` has got, of an input that has `length` bytes if that is known.
pub fn with_progress(
    reader: Reader,
    length: Option<u64>,
    read: impl FnOnce(Reader) -> Result<Profile, Error>,
) -> Result<Profile, Error> {
    let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden());
    let reader =
        if io::stderr().is_terminal() { reader.on_progress(shown_on(bar.clone())) } else { reader };
    let profile = read(reader);
    bar.finish_and_clear();
    profile
}

fn shown_on(bar: ProgressBar) -> impl Fn(Progress<'_>) {
    let template = match bar.length() {
        Some(_) => " {spinner} {msg}{prefix} {wide_bar} {bytes} of {total_bytes} ",
        None => " {spinner} {msg}{prefix} {bytes} ",
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = bar.with_style(style).with_message("reading");
    move |progress| {
        match progress {
            Progress::Read(bytes) => bar.inc(bytes),
            // By now a browser may have the screen.
            Progress::Download(_) if bar.is_finished() => return,
            Progress::Download(download) => bar.set_prefix(described(download)),
            _ => bar.set_message("looking up symbols"),
        }
        if bar.is_hidden() && bar.elapsed() > QUIET_TIME {
            bar.set_draw_target(ProgressDrawTarget::stderr());
            bar.enable_steady_tick(QUIET_TIME / 3);
        }
    }
}

fn described(download: Download<'_>) -> String {
    let Download::Running { file, bytes } = download else { return String::new() };
    let name = plain(file.file_name().unwrap_or_default().display());
    match bytes {
        Some((received, size)) => format!(
            " ({name}: {}% of {})",
            received.saturating_mul(100) / size.max(1),
            HumanBytes(size)
        ),
        None => format!(" ({name}: asking debuginfod)"),
    }
}

/// The failure for an error in the input of this name.
pub fn explain(name: &str, error: &Error) -> Failure {
    let place = match (error.line(), error.offset()) {
        (Some(line), _) => format!("{name}, line {line}"),
        (_, Some(offset)) => format!("{name}, offset {offset}"),
        _ => name.to_owned(),
    };
    Message::new(error)
        .at(place)
        .failure(CANNOT_BE_DONE)
        .with_hints(error.text().into_iter().chain(error.hint()))
}
