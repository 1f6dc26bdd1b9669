//! Reading a profile, whatever its kind.

mod data;
mod input;
mod sink;
pub(crate) mod stack_check;
mod text;

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;
use std::{fmt, mem};

use data::Survey;
pub(crate) use data::{Code, LiveDecoder, NoSink, code_of};
pub use input::Input;
use input::{Content, Counting, Opened};
use pmuscope_import::Lines;
use pmuscope_symbols::Search;
pub use pmuscope_symbols::{Debuginfod, Download};
pub use sink::{Sample, SampleSink, SampleValue, Stack, Switch, Task};

use crate::model::{TimeSpan, Window};
use crate::{Error, Event, Key, Profile, TimeFilter};

const CUT: &str = "its compressed stream is truncated";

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
    unwinds: bool,
    /// Whether context switches are followed, to find the waits.
    finds_waits: bool,
    is_timed: bool,
    takes_accounts_alone: bool,
    wants_metrics: bool,
    fields: Vec<Key>,
    time: Option<TimeFilter>,
    /// What that comes to for the input.
    window: Option<Window>,
    /// When the input was last written, if it is a file.
    written: Option<SystemTime>,
    naming: Naming,
    progress: Arc<dyn Fn(Progress<'_>) + Send + Sync>,
}

#[derive(Clone, Copy, Debug)]
struct Naming {
    demangles: bool,
    shows_addresses: bool,
    shows_script_positions: bool,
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
            finds_waits: true,
            is_timed: false,
            takes_accounts_alone: false,
            wants_metrics: false,
            fields: Vec::new(),
            time: None,
            window: None,
            written: None,
            naming: Naming { demangles: true, shows_addresses: true, shows_script_positions: true },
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

    /// Whether the time of each sample is kept, for [timelines](crate::View::lanes). That takes 24
    /// bytes a sample, so by default it is not.
    #[must_use]
    pub fn timed(self, is_timed: bool) -> Self {
        Self { is_timed, ..self }
    }

    /// Whether [metrics](Profile::set_metrics) will be asked of a recording that has none of its own.
    /// For a group that is read at each sample, that keeps every read.
    #[must_use]
    pub fn for_metrics(self, wants_metrics: bool) -> Self {
        Self { wants_metrics, ..self }
    }

    /// Whether a recording that has [accounts](Profile::accounts) and no sample is read. By default it
    /// is an error.
    #[must_use]
    pub fn accounts_alone(self, takes_accounts_alone: bool) -> Self {
        Self { takes_accounts_alone, ..self }
    }

    /// Reads only the samples of this time, and as much of a wait as lies in it.
    #[must_use]
    pub fn during(self, time: Option<TimeFilter>) -> Self {
        Self { time, ..self }
    }

    /// Keeps samples apart by those of these keys that are [fields](Key::Field).
    #[must_use]
    pub fn fields(self, keys: &[Key]) -> Self {
        let fields = keys.iter().filter(|key| matches!(key, Key::Field(_)));
        Self { fields: fields.copied().collect(), ..self }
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

    /// Whether a JavaScript function's name has its line and its compiler, as V8 writes it. If not, the
    /// name outlasts an edit of the script, and is the same for each of the function's compilations.
    #[must_use]
    pub fn script_positions(mut self, shows_script_positions: bool) -> Self {
        self.naming.shows_script_positions = shows_script_positions;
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
    pub fn read_file(&self, file: File) -> Result<Profile, Error> {
        self.read_input(Input::File(file))
    }

    /// Reads the folder that `perf record` makes with `--threads` or `--kcore`.
    pub fn read_folder(&self, folder: &Path) -> Result<Profile, Error> {
        self.read_input(Input::Folder(folder.into()))
    }

    /// Reads a stream. The file form of `perf.data` ends in what is needed first, so it is copied to
    /// a temporary file.
    pub fn read(&self, input: impl Read + Send + 'static) -> Result<Profile, Error> {
        self.read_input(Input::Stream(Box::new(input)))
    }

    /// Reads any input.
    pub fn read_input(&self, input: Input) -> Result<Profile, Error> {
        let (Opened { content, reader, is_cut, .. }, _) = self.prepare(input, false)?;
        let mut profile = match content {
            Content::Recording(recording) => recording.merge(&reader)?,
            Content::Text(text) => text::read(Lines::new(text)?, &reader, None)?,
        };
        if is_cut.load(Relaxed) {
            profile.warn(CUT);
            profile.incompleteness = Some(CUT.into());
        }
        reader.with_samples(profile)
    }

    /// Gives `sink` the samples and context switches of a `perf.data`, or the samples of `perf script`
    /// text, and returns the warnings. Its memory does not grow with their number. The sink may be
    /// called on another thread, while this one reads on.
    pub fn stream(
        &self,
        input: Input,
        sink: &mut (dyn SampleSink + Send),
    ) -> Result<Vec<String>, Error> {
        let (Opened { content, reader, is_cut, .. }, survey) = self.prepare(input, true)?;
        let warnings = match content {
            Content::Recording(recording) => recording.stream(&reader, survey, sink),
            Content::Text(text) => {
                text::read(Lines::new(text)?, &reader, Some(sink)).map(|it| it.warnings)
            }
        };
        if !sink.wants_more() {
            return Ok(Vec::new());
        }
        Ok(warnings?.into_iter().chain(is_cut.load(Relaxed).then(|| CUT.into())).collect())
    }

    /// Opens an input, after a pass over it if the window or the names depend on its end.
    fn prepare(&self, input: Input, wants_names: bool) -> Result<(Opened, Option<Survey>), Error> {
        crate::threads::start().map_err(Error::new)?;
        let needs_span = self.time.as_ref().is_some_and(TimeFilter::is_relative);
        let mut opened = if needs_span { input.rewindable()? } else { input }.open(self)?;
        let (mut span, mut survey) = (TimeSpan::default(), None);
        let is_recording = matches!(opened.content, Content::Recording(_));
        if (needs_span || wants_names && is_recording) && opened.can_be_read_again() {
            let quiet = opened.reader.quiet();
            let (first, again) = opened.twice();
            match first {
                Content::Recording(it) => {
                    span = survey.insert(it.survey(&quiet, wants_names)?).span;
                }
                Content::Text(text) => span = text::read(Lines::new(text)?, &quiet, None)?.span,
            }
            opened = again()?;
        }
        if let Some(filter) = &self.time {
            let span = span.range().or((!needs_span).then_some(0..0));
            opened.reader.window = Some(filter.window(&span.ok_or_else(no_times)?));
        }
        Ok((opened, survey))
    }

    /// Fails if there is nothing to show, or if the window could not be applied.
    fn with_samples(&self, mut profile: Profile) -> Result<Profile, Error> {
        let is_empty = profile.events.iter().all(Event::is_empty);
        match &self.window {
            Some(_) if is_empty => Err(Error::new("it has no sample in that time").with_hint(
                "a time with a unit, such as 1.5s, is from the first sample; a bare one is as `script` prints it",
            )),
            Some(_) if profile.span.0.is_none() => Err(no_times()),
            None if self.takes_accounts_alone && !profile.accounts.is_empty() => Ok(profile),
            None if is_empty => {
                let causes = mem::take(&mut profile.warnings).into_iter().map(|it| format!("; {it}"));
                Err(Error::new(format_args!("it holds no samples{}", causes.collect::<String>())))
            }
            _ => Ok(profile),
        }
    }

    /// The same, reporting no progress.
    fn quiet(&self) -> Self {
        Self { progress: Arc::new(|_| ()), ..self.clone() }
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

fn no_times() -> Error {
    Error::new("its samples have no times")
        .with_hint("a perf.data has them, and so has the text of `perf script`")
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
