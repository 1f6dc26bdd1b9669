//! Finding the profile and reading it.

use std::fs::{File, Metadata};
use std::io::{self, BufRead};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use indicatif::HumanBytes;
use pmuscope_profile::{Download, Error, Input, Profile, Progress as Step, Reader, SampleSink};

use crate::failure::{CANNOT_BE_DONE, Failure};
use crate::message::Message;
use crate::progress::{self, Progress};
use crate::why;

const USUAL_FILE: &str = "perf.data";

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

/// The length of an input that is a regular file, and so has an end that is sure to come.
pub fn length(path: &Path) -> Option<u64> {
    let path = if path == "-" { Path::new("/dev/stdin") } else { path };
    path.metadata().ok().filter(Metadata::is_file).map(|it| it.len())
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
    let (input, length) = input(open_or_explain(path)?, path);
    with_progress(reader.clone(), length, |reader| reader.stream(input, sink))
        .map_err(|error| explain(&name(path), &error))
}

fn open_or_explain(path: &Path) -> Result<File, Failure> {
    open(path).map_err(|error| {
        let message = Message::new(format_args!("cannot open {}: {error}", name(path)));
        let hint = (path == USUAL_FILE).then(|| {
            if Path::new(why::USUAL_FILE).exists() {
                format!("for what `why` recorded, add -i {}", why::USUAL_FILE)
            } else {
                "make one with `pmuscope record`, or name a file".to_owned()
            }
        });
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
pub fn with_progress<T>(reader: Reader, length: Option<u64>, read: impl FnOnce(Reader) -> T) -> T {
    let _progress = Progress::reading(length);
    read(reader.on_progress(|step| match step {
        Step::Read(bytes) => progress::advance(bytes),
        Step::Download(Download::Running { file, bytes: Some((received, size)) }) => {
            let percent = received.saturating_mul(100) / size.max(1);
            progress::wait_for(file, format_args!("{percent}% of {}", HumanBytes(size)));
        }
        Step::Download(Download::Running { file, .. }) => {
            progress::wait_for(file, "asking debuginfod");
        }
        Step::Download(Download::Ended) => progress::stop_waiting(),
        _ => progress::rename("looking up symbols"),
    }))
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
