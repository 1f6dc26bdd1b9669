//! The CPU time and memory of whole commands, beside perf's.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wait4::{ResourceUsage, Wait4};

use super::{Comparison, median};

const ROUNDS: usize = 101;

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let (stat, list) = (Usages::of(&["stat", "--", "true"])?, Usages::of(&["list"])?);
    let cpu_ms = |usage: &ResourceUsage| (usage.utime + usage.stime).as_secs_f64() * 1e3;
    let memory_mb = |usage: &ResourceUsage| usage.maxrss as f64 / 1e6;
    Ok(vec![
        stat.compare("`stat -- true`, CPU time, against perf", cpu_ms, "ms", 0.2),
        stat.compare("`stat -- true`, peak memory, against perf", memory_mb, "MB", 0.3),
        list.compare("`list`, CPU time, against perf", cpu_ms, "ms", 0.2),
    ])
}

/// What each program used in each round, the measured command included.
struct Usages {
    ours: Vec<ResourceUsage>,
    perf: Vec<ResourceUsage>,
}

impl Usages {
    fn of(arguments: &[&str]) -> Result<Self> {
        let pmuscope = env::current_exe()?.with_file_name("pmuscope");
        // Taking turns gives both the same share of any disturbance.
        let round =
            |_| Ok((usage(pmuscope.as_ref(), arguments)?, usage("perf".as_ref(), arguments)?));
        let (ours, perf) = (0..ROUNDS).map(round).collect::<Result<_>>()?;
        Ok(Self { ours, perf })
    }

    fn compare(
        &self,
        name: &'static str,
        figure: fn(&ResourceUsage) -> f64,
        unit: &'static str,
        at_most: f64,
    ) -> Comparison {
        let [ours, peer] =
            [&self.ours, &self.perf].map(|all| median(all.iter().map(figure).collect()));
        Comparison { name, ours, peer, unit, at_most }
    }
}

fn usage(program: &OsStr, arguments: &[&str]) -> Result<ResourceUsage> {
    let mut command = Command::new(program);
    command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null());
    // Cargo's library path would send each program's loader on a search that users never see.
    command.env_remove("LD_LIBRARY_PATH");
    // Setting an id makes this a `fork`. After a `vfork`, our own memory would count as its peak.
    command.gid(fs::metadata("/proc/self")?.gid());
    let child = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;
    let ended = child.wait4()?;
    ensure!(ended.status.success(), "{command:?} ended with {}", ended.status);
    Ok(ended.rusage)
}
