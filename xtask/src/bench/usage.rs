//! The time and memory of whole commands.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wait4::{ResourceUsage, Wait4};

use super::{Comparison, median};

pub(super) struct Usage {
    resources: ResourceUsage,
    elapsed: Duration,
}

/// What each program used in each round, its children included.
pub(super) struct Usages {
    ours: Vec<Usage>,
    peer: Vec<Usage>,
}

impl Usages {
    /// Runs the two commands alternately, which gives both the same share of any disturbance.
    pub(super) fn of_commands(
        rounds: usize,
        ours: impl Fn() -> Result<Command>,
        peer: impl Fn() -> Result<Command>,
    ) -> Result<Self> {
        Self::of_runs(rounds, || usage(ours()?), || usage(peer()?))
    }

    /// Like [`Self::of_commands`], for runs that take more than a command.
    pub(super) fn of_runs(
        rounds: usize,
        ours: impl Fn() -> Result<Usage>,
        peer: impl Fn() -> Result<Usage>,
    ) -> Result<Self> {
        let round = |_| Ok((ours()?, peer()?));
        let (ours, peer) = (0..rounds).map(round).collect::<Result<_>>()?;
        Ok(Self { ours, peer })
    }

    pub(super) fn compare(
        &self,
        name: &'static str,
        figure: fn(&Usage) -> f64,
        unit: &'static str,
        at_most: f64,
    ) -> Comparison {
        let [ours, peer] =
            [&self.ours, &self.peer].map(|all| median(all.iter().map(figure).collect()));
        Comparison { name, ours, peer, unit, at_most }
    }
}

/// The release build of `pmuscope`, which lies beside this one.
pub(super) fn program() -> Result<Command> {
    Ok(Command::new(env::current_exe()?.with_file_name("pmuscope")))
}

pub(super) fn cpu_ms(usage: &Usage) -> f64 {
    (usage.resources.utime + usage.resources.stime).as_secs_f64() * 1e3
}

pub(super) fn wall_ms(usage: &Usage) -> f64 {
    usage.elapsed.as_secs_f64() * 1e3
}

pub(super) fn memory_mb(usage: &Usage) -> f64 {
    usage.resources.maxrss as f64 / 1e6
}

pub(super) fn usage(mut command: Command) -> Result<Usage> {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let name = format!("{command:?}");
    wait_for(start(command)?).context(name)
}

pub(super) fn start(mut command: Command) -> Result<(Child, Instant)> {
    // Cargo's library path would send each program's loader on a search that users never see.
    command.env_remove("LD_LIBRARY_PATH");
    // Setting an id makes this a `fork`. After a `vfork`, our own memory would count as its peak.
    command.gid(fs::metadata("/proc/self")?.gid());
    let start = Instant::now();
    Ok((command.spawn().with_context(|| format!("cannot run {command:?}"))?, start))
}

pub(super) fn wait_for((child, start): (Child, Instant)) -> Result<Usage> {
    let ended = child.wait4()?;
    ensure!(ended.status.success(), "it ended with {}", ended.status);
    Ok(Usage { resources: ended.rusage, elapsed: start.elapsed() })
}
