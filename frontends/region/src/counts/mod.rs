//! Counting a command, another process, a cgroup or CPUs, on the core's run loop.

mod quiet;

use alloc::ffi::CString;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::ControlFlow;
use core::time::Duration;
use std::ffi::OsStr;
use std::path::Path;
use std::{env, io};

use pmuscope_core::internal::{Descendants, Files, perf_event_hierarchy};
use pmuscope_core::{
    Aggregation, Command, Counters, Errno, ErrorKind, Missing, Results, Run, Scope, Snapshot,
    Target, Timing, Topdown, Workload,
};
use pmuscope_report::{Layout, Table};
use pmuscope_sys::IS_SUPPORTED;

use crate::opening::LINUX;
use crate::planned::Planned;
use crate::report::write_trees;
use crate::{Error, Request};
use quiet::Quiet;

/// What was counted of a command, a process, a cgroup or CPUs.
///
/// It displays as `pmuscope stat`'s table, or as top-down trees if those were asked for.
#[derive(Debug)]
pub struct Counts {
    plan: Planned<'static>,
    title: String,
    snapshot: Snapshot<'static>,
    status: Option<u8>,
}

/// Each of these waits in the calling thread, and leaves the program's signals as they are.
impl Request<'_> {
    /// Runs a command, and counts it and all that it starts until it ends.
    ///
    /// The first word names the program, which is looked for in the `PATH`. Fails if it cannot be run,
    /// and as [`Request::region`] does.
    ///
    /// ```
    /// # #[cfg(target_os = "linux")] {
    /// let counts = pmuscope_region::Request::new("page-faults", "").count_command(&["ls", "/"])?;
    /// println!("{counts}");
    /// assert_eq!(counts.status(), Some(0));
    /// # }
    /// # Ok::<(), pmuscope_region::Error>(())
    /// ```
    pub fn count_command(&self, words: &[impl AsRef<OsStr>]) -> Result<Counts, Error> {
        let program = words.first().map(|word| word.as_ref().to_string_lossy()).unwrap_or_default();
        let about_program = |kind| Error::about(kind, &program);
        let invalid = || about_program(ErrorKind::CannotRun { errno: Errno::EINVAL, status: 126 });
        let c_string = |word: &OsStr| CString::new(word.as_encoded_bytes()).map_err(|_| invalid());
        let entry = |(name, value): (_, _)| c_string(&[name, value].join(OsStr::new("=")));
        if !IS_SUPPORTED {
            return Err(about_program(ErrorKind::CannotRun { errno: Errno::ENOSYS, status: 126 }));
        }
        let words = words.iter().map(|it| c_string(it.as_ref())).collect::<Result<Vec<_>, _>>()?;
        let variables = env::vars_os().map(entry).collect::<Result<Vec<_>, _>>()?;
        let [words, variables] =
            [&words, &variables].map(|all| all.iter().map(CString::as_c_str).collect::<Vec<_>>());
        words.first().ok_or_else(invalid)?;

        let (plan, command) = (self.plan(Scope::Tasks, None)?, Command::new(&words, &variables));
        Counts::new(plan, format!("'{program}'"), Some(&command), None, None).map_err(|error| {
            let is_programs = matches!(error.kind(), ErrorKind::CannotRun { .. });
            if is_programs { about_program(error.kind()) } else { error.into() }
        })
    }

    /// Counts a running process and all its descendants, until it ends or for at most `limit`.
    ///
    /// The calling process is left out, unless it is the one named, and so is a descendant that this
    /// user may not count. Fails if there is no such process.
    pub fn count_process(&self, pid: u32, limit: Option<Duration>) -> Result<Counts, Error> {
        let (plan, title) = (self.plan(Scope::Tasks, None)?, format!("process {pid}"));
        Ok(Counts::new(plan, title, None, Some(Target::Processes(&[pid])), limit)?)
    }

    /// Counts a cgroup, such as `system.slice/cron.service`, on every CPU for a time.
    ///
    /// If there is no such cgroup, or this user may not count whole CPUs, the rows say so.
    pub fn count_cgroup(&self, name: &str, span: Duration) -> Result<Counts, Error> {
        let mounts = Files(LINUX).bytes("/proc/mounts").unwrap_or_default();
        let mounts = String::from_utf8_lossy(&mounts);
        let root = perf_event_hierarchy(&mounts).unwrap_or("/sys/fs/cgroup");
        // To a plan, an empty name means no cgroup.
        let name = Some(name.strip_prefix(root).unwrap_or(name)).filter(|name| !name.is_empty());
        let name = name.unwrap_or("/");
        let plan = self.plan(Scope::AllCpus, Some((root, &[name])))?;
        Ok(Counts::new(plan, format!("the cgroup {name}"), None, Some(Target::Cpus), Some(span))?)
    }

    /// Counts all that runs on the CPUs of a list such as `0-3,8` for a time. An empty list is every CPU.
    ///
    /// Fails if one of them is not online. If this user may not count whole CPUs, the rows say so.
    pub fn count_cpus(&self, list: &str, span: Duration) -> Result<Counts, Error> {
        let (scope, title) = if list.trim().is_empty() || !IS_SUPPORTED {
            (Scope::AllCpus, "the whole system".into())
        } else {
            (Scope::Cpus(list), format!("CPU {list}"))
        };
        Ok(Counts::new(self.plan(scope, None)?, title, None, Some(Target::Cpus), Some(span))?)
    }
}

impl Counts {
    /// Counts the target, or else the command.
    fn new(
        plan: Planned<'static>,
        title: String,
        command: Option<&Command<'_>>,
        target: Option<Target<'_>>,
        timeout: Option<Duration>,
    ) -> Result<Self, pmuscope_core::Error> {
        let mut snapshot = Snapshot::new();
        if !IS_SUPPORTED {
            Counters::refused(LINUX, &plan, Missing::UnsupportedSystem).read(&mut snapshot)?;
            return Ok(Self { plan, title, snapshot, status: None });
        }
        let processes =
            Quiet::new().map_err(|errno| ErrorKind::Process { action: "wait", errno })?;
        let mut timing = Timing::default();
        timing.timeout = timeout;
        let mut workload = Workload::new(&processes, command, target)?;
        let descendants = Descendants::of(&LINUX, workload.target(timing.delay));
        let target = descendants.with(workload.target(timing.delay));
        let counters = Counters::open(LINUX, &plan, target)?;
        let mut run = Run::new(counters, &plan, target, LINUX)?.with_multiplexing_error();
        let stop =
            run.count(&plan, &mut workload, timing, &mut |_, _| ControlFlow::Continue(()))?;
        let ending = workload.finish(stop)?;
        snapshot.copy_from(run.latest())?;
        Ok(Self { plan, title, snapshot, status: command.map(|_| ending.status) })
    }

    /// The counts and the metrics, added up over all CPUs. Allocates.
    pub fn results(&self) -> Result<Results<'_>, Error> {
        self.results_by(Aggregation::All)
    }

    /// The same for each CPU, core or socket. A task's counters follow it, and so have no rows there.
    pub fn results_by(&self, aggregation: Aggregation) -> Result<Results<'_>, Error> {
        let mut results = Results::new(&self.plan, aggregation)?;
        results.evaluate(&self.snapshot)?;
        Ok(results)
    }

    /// The command's status as a shell gives it. `None` if there was no command.
    pub fn status(&self) -> Option<u8> {
        self.status
    }

    /// The top-down trees, to be given the results. `None` if none were asked for, or could be had.
    pub fn topdown(&self) -> Option<Topdown<'_>> {
        self.plan.topdown()
    }

    /// Writes a recording, as `pmuscope stat --save` does.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.plan.save(path.as_ref(), &self.title, self.status.unwrap_or(0), &|recorder, out| {
            recorder.set_failed(self.status.is_some_and(|status| status != 0));
            recorder.add_total(out, &self.snapshot)
        })
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let results = self.results().map_err(|_| fmt::Error)?;
        match self.topdown() {
            Some(topdown) => write_trees(f, &topdown, [(&self.title[..], &results)]),
            None => Table::new(&self.title).write(f, &results, None),
        }
    }
}
