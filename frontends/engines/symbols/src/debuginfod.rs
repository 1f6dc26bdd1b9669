//! Downloading files by build id, through elfutils' `debuginfod-find`.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStderr, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use crate::{BuildId, Problem, ProblemKind};

const PROGRAM: &str = "debuginfod-find";
const DEFAULT_SECONDS: u64 = 30;

/// The bytes that must arrive within each timeout, as in elfutils.
const LEAST_PROGRESS: u64 = 100 << 10;

/// The errors that are about one file, and not about the servers.
const MISSES: [&str; 3] = ["No such file or directory", "File too large", "File name too long"];

/// The debuginfod servers that a [`Search`](crate::Search) may ask for files.
///
/// Once they have failed, neither this nor its clones ask them again.
#[derive(Clone, Debug)]
pub struct Debuginfod {
    timeout: Duration,
    /// Why they failed. It is locked during a download, so that only one thread waits in vain.
    failure: Arc<Mutex<Option<String>>>,
}

/// How far a download has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Download<'f> {
    /// The servers have been asked, and may be sending.
    Running {
        /// The file that is wanted, or whose debug file is.
        file: &'f Path,
        /// The bytes received and those expected, once the servers have told.
        bytes: Option<(u64, u64)>,
    },
    /// The download is over, with or without a file.
    Ended,
}

/// What is told of downloads.
#[derive(Clone, Default)]
pub(crate) struct Listener(pub(crate) Option<Arc<Report>>);

type Report = dyn Fn(Download<'_>) + Send + Sync;

/// The files that a server has for one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Artifact {
    Executable,
    DebugFile,
    Source,
}

impl Debuginfod {
    /// The servers of `$DEBUGINFOD_URLS`, if it names any. They have failed once less than 100 KiB
    /// has arrived in `$DEBUGINFOD_TIMEOUT` seconds, by default 30.
    pub fn from_env() -> Option<Self> {
        env::var("DEBUGINFOD_URLS").ok().filter(|urls| !urls.trim().is_empty())?;
        let seconds = env::var("DEBUGINFOD_TIMEOUT").ok().and_then(|it| it.parse().ok());
        let timeout = Duration::from_secs(seconds.filter(|&it| it > 0).unwrap_or(DEFAULT_SECONDS));
        Some(Self { timeout, failure: Arc::default() })
    }

    /// The copy in the cache of an artifact of build `id`. `file` is the path of the source, or else
    /// of the binary.
    pub(crate) fn fetch(
        &self,
        artifact: Artifact,
        id: BuildId,
        file: &Path,
        listener: &Listener,
    ) -> Option<PathBuf> {
        // What was downloaded before still serves when the servers are down.
        if let Some(path) = cached(artifact, id) {
            return Some(path);
        }
        let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        if failure.is_some() {
            return None;
        }
        let mut command = Command::new(PROGRAM);
        command.args(["--verbose", artifact.name(), &id.to_string()]);
        command.args((artifact == Artifact::Source).then_some(file));
        let report = |bytes| listener.tell(Download::Running { file, bytes });
        report(None);
        let outcome = self.run(command, report);
        listener.tell(Download::Ended);
        outcome.unwrap_or_else(|cause| {
            *failure = Some(cause);
            None
        })
    }

    /// Why the servers are no longer asked.
    pub(crate) fn problem(&self) -> Option<Problem> {
        let failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        Some(Problem::new(ProblemKind::Unreadable, "debuginfod", failure.as_ref()?))
    }

    /// The path that the program prints, or `None` if the servers lack the file.
    fn run(
        &self,
        mut command: Command,
        report: impl Fn(Option<(u64, u64)>),
    ) -> Result<Option<PathBuf>, String> {
        let unrun = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => format!("{PROGRAM}, of elfutils, is not installed"),
            _ => format!("cannot run {PROGRAM}: {error}"),
        };
        command.env("LC_ALL", "C");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(unrun)?;
        let last_line = child.stderr.take().and_then(|messages| self.follow(messages, report));
        let Some(last_line) = last_line else {
            child.kill().and_then(|()| child.wait()).map_err(unrun)?;
            let seconds = self.timeout.as_secs();
            return Err(format!("the servers stalled for {seconds} s (see DEBUGINFOD_TIMEOUT)"));
        };
        let output = child.wait_with_output().map_err(unrun)?;
        if output.status.success() {
            Ok(Some(OsString::from_vec(output.stdout.trim_ascii_end().to_vec()).into()))
        } else if MISSES.iter().any(|miss| last_line.ends_with(miss)) {
            Ok(None)
        } else if let Some(cause) = last_line.strip_prefix("Server query failed: ") {
            Err(format!("the servers cannot be asked: {cause}"))
        } else {
            Err(format!("{PROGRAM} failed ({})", output.status))
        }
    }

    /// Reports the program's progress to its end, and returns its last message. `None` if it stalls.
    fn follow(&self, messages: ChildStderr, report: impl Fn(Option<(u64, u64)>)) -> Option<String> {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = BufReader::new(messages).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        let (mut last_line, mut since, mut goal) = (String::new(), Instant::now(), LEAST_PROGRESS);
        loop {
            last_line = match receiver.recv_timeout(self.timeout.checked_sub(since.elapsed())?) {
                Ok(line) => line,
                Err(RecvTimeoutError::Disconnected) => return Some(last_line),
                Err(RecvTimeoutError::Timeout) => return None,
            };
            if let Some((received, size)) = progress(&last_line) {
                // Without a size, the first number may only count its turns of waiting.
                report((size > 0).then_some((received, size)));
                if received >= goal {
                    (since, goal) = (Instant::now(), received.saturating_add(LEAST_PROGRESS));
                }
            }
        }
    }
}

impl Listener {
    fn tell(&self, download: Download<'_>) {
        if let Some(report) = &self.0 {
            report(download);
        }
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Listener")
    }
}

impl Artifact {
    fn name(self) -> &'static str {
        match self {
            Self::Executable => "executable",
            Self::DebugFile => "debuginfo",
            Self::Source => "source",
        }
    }
}

/// The numbers of `Progress RECEIVED / SIZE`.
fn progress(line: &str) -> Option<(u64, u64)> {
    let (received, size) = line.strip_prefix("Progress ")?.split_once(" / ")?;
    Some((received.parse().ok()?, size.parse().ok()?))
}

/// The file that the cache of debuginfod's clients holds. It keeps a miss as an empty file, and the
/// names that it gives to sources depend on its version.
fn cached(artifact: Artifact, id: BuildId) -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let in_home = |name| Some(env::home_dir()?.join(name));
    let cache = variable("DEBUGINFOD_CACHE_PATH")
        .or_else(|| in_home(".debuginfod_client_cache").filter(|older| older.exists()))
        .or_else(|| {
            Some(variable("XDG_CACHE_HOME").or(in_home(".cache"))?.join("debuginfod_client"))
        })?;
    let path = cache.join(id.to_string()).join(artifact.name());
    (artifact != Artifact::Source && fs::metadata(&path).ok()?.len() > 0).then_some(path)
}
