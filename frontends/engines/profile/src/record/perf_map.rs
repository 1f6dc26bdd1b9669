//! The file `/tmp/perf-PID.map` of a process that generates code, as that process sees it.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use pmuscope_core::Sampling;
use pmuscope_core::internal::{Files, TaskStat};
use pmuscope_symbols::Search;
use rustix::fs::{Mode, OFlags};

/// A process's start is told in ticks, and a file's times lag the clock by up to one.
const TICKS_OF_DOUBT: Duration = Duration::from_millis(30);

/// Where a process's map is, and what it must be like.
pub(super) struct PerfMap {
    pid: u32,
    /// Its `/tmp`, which stays in reach after its mount namespace has gone. Only a local one has it.
    folder: Option<File>,
    /// Its id in its own PID namespace.
    own_pid: u32,
    owner: Option<u32>,
    started: SystemTime,
}

impl PerfMap {
    /// Looks at a process that mapped generated code at `time`, or has it mapped now.
    pub(super) fn locate(machine: &impl Sampling, pid: u32, time: Option<SystemTime>) -> Self {
        let files = Files(machine);
        let open =
            |path: &str| rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
        // Of one that has ended already, it is only known when it ran.
        let folder = machine
            .is_local()
            .then(|| open(&format!("/proc/{pid}/root/tmp")).or_else(|_| open("/tmp")));
        let ids = files.field(&format!("/proc/{pid}/status"), "NSpid").unwrap_or_default();
        Self {
            pid,
            folder: folder.and_then(Result::ok).map(File::from),
            own_pid: ids.split_whitespace().last().and_then(|id| id.parse().ok()).unwrap_or(pid),
            owner: user_of(files, &pid).or_else(|| user_of(files, &"self")),
            started: start_of(files, pid).or(time).unwrap_or_else(SystemTime::now) - TICKS_OF_DOUBT,
        }
    }

    /// Opens the map if there is one, or says why it is not to be used.
    pub(super) fn open(self, files: Files<'_>, search: &Search) -> Result<Option<File>, String> {
        let name = format!("perf-{}.map", self.own_pid);
        let opened = if let Some(folder) = &self.folder {
            let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
            let file = rustix::fs::openat(folder, name, flags, Mode::empty()).map(File::from);
            file.map_err(io::Error::from).and_then(|file| Ok((Some(file.metadata()?.uid()), file)))
        } else {
            let paths = [format!("/proc/{}/root/tmp/{name}", self.pid), format!("/tmp/{name}")];
            search
                .fetch(&paths.map(Into::into))
                .map(|(file, status)| (status.map(|it| it.owner), file))
        };
        let (owner, file) = match opened {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened.map_err(|error| error.to_string())?,
        };
        let status = file.metadata().map_err(|error| error.to_string())?;
        // A server may have changed its user, before or after it made the file.
        if let Some(owner) = owner
            .filter(|&it| ![Some(0), self.owner, user_of(files, &self.pid)].contains(&Some(it)))
        {
            Err(format!("it belongs to the user {owner}, and its process does not"))
        } else if !status.modified().is_ok_and(|modified| modified >= self.started) {
            Err("it is older than its process".into())
        } else if status.is_file() {
            Ok(Some(file))
        } else {
            Err("it is not a regular file".into())
        }
    }
}

/// The user who owns the files that a process makes.
fn user_of(files: Files<'_>, process: &dyn std::fmt::Display) -> Option<u32> {
    files.field(&format!("/proc/{process}/status"), "Uid")?.split_whitespace().last()?.parse().ok()
}

fn start_of(files: Files<'_>, pid: u32) -> Option<SystemTime> {
    let uptime = files.text("/proc/uptime")?.split(' ').next()?.parse().ok()?;
    let boot = SystemTime::now().checked_sub(Duration::try_from_secs_f64(uptime).ok()?)?;
    boot.checked_add(TaskStat::of_process(files.0, pid)?.started())
}
