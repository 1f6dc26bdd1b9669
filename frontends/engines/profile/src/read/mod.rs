//! Reading a profile, whatever its kind.

mod data;
mod input;
mod sink;
mod stack_check;
mod text;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;
use std::{fmt, mem};

pub(crate) use data::{Code, LiveDecoder, code_of};
use input::{Counting, UntilCut};
use pmuscope_import::{Lines, decompress};
use pmuscope_perf_data::read::{Form, START, form};
use pmuscope_symbols::Search;
pub use pmuscope_symbols::{Debuginfod, Download};
pub use sink::{Frame, Sample, SampleSink, SampleValue, Stack, Switch, Task, ThreadState};

use crate::{Error, Event, Profile};

/// How far a [`Reader`] has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress<'f> {
    /// So many more bytes of the input have been read.
    Read(u64),
    /// The input is read, and symbols are being looked up.
    Naming,
    /// A file is being downloaded. That can also happen later, when a function is annotated.
    Download(Download<'f>),
}

/// Reads `perf.data`, the reports of perf and simpleperf, `perf script` text and folded stacks.
///
/// The kind is told from the content, which may be compressed with gzip, xz or zstd. An input that is
/// cut short gives what it holds and a [warning](Profile::warnings). One with no samples is an error.
#[derive(Clone)]
#[expect(clippy::struct_excessive_bools, reason = "each is a setting")]
pub struct Reader {
    search: Search,
    has_symfs: bool,
    wants_callers: bool,
    wants_inlined: bool,
    wants_lines: bool,
    /// Whether copies of the stack are unwound.
    pub(crate) unwinds: bool,
    /// When the input was last written, if it is a file.
    written: Option<SystemTime>,
    naming: Naming,
    progress: Arc<dyn Fn(Progress<'_>) + Send + Sync>,
}

#[derive(Clone, Copy, Debug)]
struct Naming {
    demangles: bool,
    shows_addresses: bool,
}

impl Reader {
    /// One that keeps whole stacks, and looks for symbols where they were recorded.
    pub fn new() -> Self {
        Self {
            search: Search::new(),
            has_symfs: false,
            wants_callers: true,
            wants_inlined: true,
            wants_lines: false,
            unwinds: true,
            written: None,
            naming: Naming { demangles: true, shows_addresses: true },
            progress: Arc::new(|_| ()),
        }
    }

    /// Looks for programs and libraries under this folder, which stands for the recorded root.
    #[must_use]
    pub fn symfs(self, folder: impl Into<PathBuf>) -> Self {
        Self { search: self.search.symfs(folder), has_symfs: true, ..self }
    }

    /// Takes the kernel's symbols from a copy of `/proc/kallsyms`.
    #[must_use]
    pub fn kallsyms(self, file: impl Into<PathBuf>) -> Self {
        Self { search: self.search.kallsyms(file), ..self }
    }

    /// Takes the kernel's symbols from its ELF image.
    #[must_use]
    pub fn vmlinux(self, file: impl Into<PathBuf>) -> Self {
        Self { search: self.search.vmlinux(file), ..self }
    }

    /// Asks these servers, if any, for the files that this machine lacks. The default is to ask none.
    #[must_use]
    pub fn debuginfod(self, servers: Option<Debuginfod>) -> Self {
        Self { search: self.search.debuginfod(servers), ..self }
    }

    /// Whether a recording's call stacks are read. It is quicker without.
    #[must_use]
    pub fn callers(self, wants_callers: bool) -> Self {
        Self { wants_callers, ..self }
    }

    /// Whether call stacks get the inlined functions that debug information names.
    #[must_use]
    pub fn inlined(self, wants_inlined: bool) -> Self {
        Self { wants_inlined, ..self }
    }

    /// Whether a recording's frames get their source lines, which [`Key::Srcline`](crate::Key::Srcline)
    /// needs. By default they do not.
    #[must_use]
    pub fn lines(self, wants_lines: bool) -> Self {
        Self { wants_lines, ..self }
    }

    /// Whether a recording's C++ and Rust symbols are demangled.
    #[must_use]
    pub fn demangle(mut self, demangles: bool) -> Self {
        self.naming.demangles = demangles;
        self
    }

    /// Whether code with no symbol is named by its address, or by its function's. If not, all such code
    /// in a library shares a name.
    #[must_use]
    pub fn addresses(mut self, shows_addresses: bool) -> Self {
        self.naming.shows_addresses = shows_addresses;
        self
    }

    /// Calls `report` as the work goes on.
    #[must_use]
    pub fn on_progress(self, report: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        let report = Arc::new(report);
        let progress = Arc::clone(&report);
        let search = self.search.on_download(move |download| report(Progress::Download(download)));
        Self { search, progress, ..self }
    }

    /// Reads a file from its start, or a pipe.
    pub fn read_file(&self, mut file: File) -> Result<Profile, Error> {
        if !file.metadata()?.is_file() {
            return self.read(file);
        }
        let reader = &self.for_file(&file)?;
        file.rewind()?;
        if form(&start_of(&mut file)?)? == Some(Form::File) {
            return with_samples(data::merged(reader, |sink| {
                data::read_file(&file, &[], reader, sink)
            })?);
        }
        file.rewind()?;
        reader.read(file)
    }

    /// Reads the folder that `perf record` makes with `--threads` or `--kcore`.
    pub fn read_folder(&self, folder: &Path) -> Result<Profile, Error> {
        let mut file = File::open(folder.join("data")).map_err(|error| {
            Error::new(format_args!("it is a folder, and its file `data` cannot be read: {error}"))
        })?;
        if form(&start_of(&mut file)?)? != Some(Form::File) {
            return Err(Error::new("it is a folder, and its file `data` is no recording"));
        }
        let parts = (0..).map(|number| folder.join(format!("data.{number}")));
        let parts: Vec<_> = parts.take_while(|part| part.exists()).collect();
        let reader = &self.for_file(&file)?;
        with_samples(data::merged(reader, |sink| data::read_file(&file, &parts, reader, sink))?)
    }

    /// Reads a stream. The file form of `perf.data` ends in what is needed first, so it is copied to
    /// a temporary file.
    pub fn read(&self, input: impl Read + 'static) -> Result<Profile, Error> {
        let is_cut = Rc::new(Cell::new(false));
        let mut input =
            UntilCut { input: decompress(self.counting(input))?.0, is_cut: Rc::clone(&is_cut) };
        let start = start_of(&mut input)?;
        let form = form(&start)?;
        let mut input = Cursor::new(start).chain(input);
        let mut profile = match form {
            Some(Form::File) => {
                let mut copy = tempfile::tempfile().map_err(uncopied)?;
                io::copy(&mut input, &mut copy).map_err(uncopied)?;
                let quiet = Self { progress: Arc::new(|_| ()), ..self.clone() };
                data::merged(&quiet, |sink| data::read_file(&copy, &[], &quiet, sink))?
            }
            Some(Form::Pipe(offset)) => {
                data::merged(self, |sink| data::read_pipe(input, offset, self, sink))?
            }
            None => text::read(Lines::new(input)?, self, None)?,
        };
        if is_cut.get() {
            let cause = "its compressed stream is truncated";
            profile.warn(cause);
            profile.incompleteness = Some(cause.into());
        }
        with_samples(profile)
    }

    /// Gives `sink` the samples and context switches of a `perf.data`, or the samples of `perf script`
    /// text, and returns the warnings. Only the form for pipes, and text, can come from a pipe.
    pub fn stream(&self, mut file: File, sink: &mut dyn SampleSink) -> Result<Vec<String>, Error> {
        let start = start_of(&mut file)?;
        let form = form(&start)?;
        if form == Some(Form::File) {
            return Ok(data::read_file(&file, &[], self, sink)?.metadata.warnings);
        }
        let input = self.counting(Cursor::new(start).chain(file));
        if let Some(Form::Pipe(offset)) = form {
            return Ok(data::read_pipe(input, offset, self, sink)?.metadata.warnings);
        }
        Ok(text::read(Lines::new(input)?, self, Some(sink))?.warnings)
    }

    /// The same, taking no binary that is newer than `file` unless its build id is the recorded one.
    fn for_file(&self, file: &File) -> io::Result<Self> {
        let status = file.metadata()?;
        let search = self.search.clone().recorded(status.modified()?, status.uid());
        Ok(Self { search, written: Some(status.modified()?), ..self.clone() })
    }

    fn counting<R: Read>(&self, input: R) -> Counting<R> {
        Counting { input, progress: Arc::clone(&self.progress) }
    }
}

impl Default for Reader {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("search", &self.search).finish_non_exhaustive()
    }
}

fn start_of(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    input.take(START).read_to_end(&mut start)?;
    Ok(start)
}

#[expect(clippy::needless_pass_by_value, reason = "it is for `map_err`")]
fn uncopied(error: io::Error) -> Error {
    Error::new(format_args!("cannot copy it to a temporary file: {error}"))
}

fn with_samples(mut profile: Profile) -> Result<Profile, Error> {
    if profile.events.iter().all(Event::is_empty) {
        let causes = mem::take(&mut profile.warnings).into_iter().map(|it| format!("; {it}"));
        return Err(Error::new(format_args!("it holds no samples{}", causes.collect::<String>())));
    }
    Ok(profile)
}

/// The last part of a path.
fn file_name(path: &str) -> &str {
    path.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or(path)
}

/// What perf calls a kernel module: `[snd_hda]` for `/lib/modules/snd-hda.ko.xz`.
fn module_name(path: &str) -> Option<String> {
    let (name, compression) = file_name(path).rsplit_once(".ko")?;
    matches!(compression, "" | ".gz" | ".xz" | ".zst")
        .then(|| format!("[{}]", name.replace('-', "_")))
}
