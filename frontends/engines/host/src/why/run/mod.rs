//! Running the subject once: recorded if anything can be sampled, and else polled.

mod accountant;
mod family;
mod perf_maps;
mod polling;
mod throttling;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use accountant::Accountant;
use perf_maps::PerfMaps;
use pmuscope_core::internal::{Descendants, Files};
use pmuscope_core::{Processes, Rate, Sampling, Scope, Target};
use pmuscope_profile::Reader;
use pmuscope_profile::record::Options;

use super::{Explanation, Gap, explain};
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::Subject;
use crate::output::Destination;
use crate::record::{MetricRequest, RecordRequest};
use crate::topdown::Selection;

/// The name of the recording, unless another is asked for.
pub(crate) const USUAL_FILE: &str = "why.data";

/// A clock, and one page fault in 251. A user who may not sample the kernel has only those to place the
/// faults by.
///
/// No period here is near a round length of time. At 997 Hz, samples take a third of a second to move
/// through a cycle of 1 ms, and until then see only a part of it.
const EVENTS: &str = "cpu-clock/freq=787,name=cpu-clock/,page-faults/period=251,name=page-faults/";

/// That of each of the tree's events, of which up to eight have a counter at once.
const TOPDOWN_RATE: Rate = Rate::Frequency(419);

/// The levels of the tree, each with the most threads times CPUs that it is sampled for. Every event is
/// opened for each of those, and a fork copies them all.
const TOPDOWN_LEVELS: [(u8, usize); 3] = [(3, 16), (2, 256), (1, 1024)];

/// Whom `why` is to look at, and for how long.
#[derive(Clone, Copy)]
pub struct WhyRequest<'r> {
    /// Running processes, with their descendants. With these or a cgroup, a command only says for how long.
    pub pids: &'r [u32],
    /// A cgroup, with those below it.
    pub cgroup: Option<&'r str>,
    /// The words of the command, which are none if nothing is run.
    pub command: &'r [OsString],
    /// How long the run may last.
    pub timeout: Option<Duration>,
    /// Where the recording goes.
    pub recording: &'r Path,
    /// Where a remote machine's programs are looked for, before they are fetched from it.
    pub symfs: Option<&'r Path>,
    /// This program's own command line, which the recording holds.
    pub command_line: &'r [OsString],
}

impl WhyRequest<'_> {
    /// Where the recording goes by default: in the current folder if that can be written, and else
    /// in a new temporary one.
    pub fn usual_recording() -> Result<PathBuf, Failure> {
        if tempfile::tempfile_in(".").is_ok() && file(Path::new(USUAL_FILE)).check().is_ok() {
            return Ok(USUAL_FILE.into());
        }
        let folder = tempfile::Builder::new().prefix("pmuscope-").tempdir().map_err(|error| {
            Failure::cannot(format_args!("found no folder for the recording: {error}"))
                .with_hints(["name a file with --save"])
        })?;
        Ok(folder.keep().join(USUAL_FILE))
    }

    /// Runs on `machine`, which `host` describes, and returns the exit status with the answer.
    pub fn run<P: Processes>(
        &self,
        host: &Host,
        machine: &impl Sampling,
        processes: impl FnOnce() -> Result<P, Failure>,
        reader: Reader,
    ) -> Result<(u8, Explanation), Failure> {
        if self.recording == "-" || self.recording.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(Failure::usage(
                "the recording is read again, so it must go to a regular file",
            ));
        }
        let subject = match (self.cgroup, self.pids) {
            (Some(_), _) => Subject::System,
            (None, []) => Subject::Command(self.command.into()),
            (None, pids) => Subject::Processes(pids.into()),
        };
        let mut command = self.command.to_vec();
        let maps =
            matches!(subject, Subject::Command(_)).then(|| PerfMaps::for_command(&mut command));
        let level = Self::topdown_level(host, &subject);
        let request = RecordRequest {
            event_lists: &[EVENTS.into()],
            metrics: MetricRequest { lists: &[], topdown: level.as_ref().ok().copied() },
            rate: Some(TOPDOWN_RATE),
            options: Options::new().with_waits(true),
            scope: if self.cgroup.is_some() { Scope::AllCpus } else { Scope::Tasks },
            subject: &subject,
            cgroups: self.cgroup.as_slice(),
            lists_in_cgroup: None,
            command: &command,
            delay: Duration::ZERO,
            control: None,
            timeout: self.timeout,
            destination: file(self.recording),
            command_line: self.command_line,
            symfs: self.symfs,
            is_quiet: true,
        };
        let mut accountant = Accountant::new(host, self, &subject, maps, level.err())?;
        let status = request.record_with(host, machine, processes, &mut accountant)?;
        Ok((
            status,
            accountant.polled.map_or_else(|| explain(self.recording, reader, host.warn), Ok)?,
        ))
    }

    /// How deep a top-down tree is sampled, or why none is.
    fn topdown_level(host: &Host, subject: &Subject) -> Result<u8, Gap> {
        let (machine, files) = (host.catalog().machine(), Files(host.kernel()));
        if !machine.has_core_pmu() {
            let remedy = "run on bare metal, or turn on the hypervisor's virtual PMU";
            let remedy = machine.identity().is_virtualized().then_some(remedy);
            return Err(Gap::of_topdown("this machine has no hardware PMU", remedy));
        }
        if !Selection::has_tree(host) {
            return Err(Gap::of_topdown("this CPU has no top-down tree", None));
        }
        let target = subject.target().unwrap_or(Target::Cpus);
        let descendants = Descendants::of(host.kernel(), target);
        let threads: usize = processes_of(&descendants.with(target))
            .iter()
            .map(|pid| files.numbers(&format!("/proc/{pid}/task")).len())
            .sum();
        let copies = threads.max(1) * machine.online_cpus().as_slice().len();
        let level = TOPDOWN_LEVELS.iter().find(|&&(_, most)| copies <= most);
        level.map(|it| it.0).ok_or_else(|| {
            Gap::of_topdown(
                "it has too many threads to sample that in each",
                Some("give its cgroup with -G"),
            )
        })
    }
}

/// The processes that a target names.
fn processes_of<'t>(target: &'t Target<'_>) -> &'t [u32] {
    match target {
        Target::Command(pid) => std::slice::from_ref(pid),
        Target::Processes(pids) | Target::Family(pids) => pids,
        _ => &[],
    }
}

fn file(path: &Path) -> Destination<'_> {
    Destination::File { path, appends: false }
}
