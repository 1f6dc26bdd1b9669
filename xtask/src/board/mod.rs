//! `cargo xtask board`: our code on Linux's own PMU drivers, in QEMU.
//!
//! To add a guest, or to put another program in one, see [`guests`]. To add a check, write it in
//! `tests/src/bin/guest-checks`, whose table says in which guests it runs.

mod debian;
mod fakepmu;
mod guest;
pub(crate) mod guests;
mod initramfs;
mod program;
mod remote;
mod selection;

use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use self::guest::{Guest, Image, Kernel};
pub(crate) use self::initramfs::{FAILED, PASSED};
pub(crate) use self::program::Programs;
use crate::cross;

/// Each guest keeps one of the host's CPUs busy, however many it has itself.
const GUESTS_AT_A_TIME: usize = 2;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only these guests, and only the checks whose names start so [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// List the guests and their checks, and run nothing
    #[arg(long)]
    list: bool,

    /// Build what the guests need, and run nothing
    #[arg(long, conflicts_with = "list")]
    build: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = cross::shell()?;
    let mut programs = Programs::new(&shell)?;
    let checks = program::on_host("guest-checks");
    let table = cmd!(shell, "{checks}").read()?;
    let mut selected = selection::select(&table, &options.names)?;
    if options.list {
        for (guest, checks) in selected {
            println!("{}: {}", guest.name, checks.join(" "));
        }
        return Ok(());
    }

    if options.build {
        // A kernel's build can use all cores, and so is left until other work has freed them.
        selected.sort_by_key(|(guest, _)| matches!(guest.kernel, Kernel::Fakepmu));
    }
    let mut images = Vec::new();
    for (guest, checks) in selected {
        if guest.platform.is_remote {
            images.push((guest.prepare(&shell, &mut programs, &remote::script())?, checks));
            continue;
        }
        let checks = checks.iter().map(|name| format!("check guest-checks {name}"));
        let mut script = vec![RECORD_WITH_MINI.to_owned(), guest.script.to_owned()];
        script.extend(checks);
        images.push((guest.prepare(&shell, &mut programs, &script.join("\n"))?, Vec::new()));
    }
    if options.build {
        return Ok(());
    }
    let lines =
        in_parallel(&images, |shell, (image, on_host)| Ok(report(shell, image, on_host)))?.concat();

    let failures: Vec<_> = lines.iter().filter(|(_, line)| line.starts_with(FAILED)).collect();
    let passed = lines.iter().filter(|(_, line)| line.starts_with(PASSED)).count();
    println!("board: {passed} passed, {} failed", failures.len());
    for (guest, line) in &failures {
        println!("{guest}: {line}");
    }
    ensure!(failures.is_empty(), "some checks failed in a guest");
    Ok(())
}

/// Boots a guest and prints its verdicts, or those of the checks `on_host`. A guest that does not finish is one more failure.
fn report(shell: &Shell, image: &Image, on_host: &[&str]) -> Vec<(&'static str, String)> {
    let (name, start) = (image.name(), Instant::now());
    let lines = match on_host {
        [] => image.boot(shell).and_then(|lines| compare_recording(shell, lines)),
        checks => remote::run_checks(shell, image, checks),
    };
    let mut lines = lines.unwrap_or_else(|error| vec![format!("{FAILED}{error:#}")]);
    lines.push(format!("took {} s", start.elapsed().as_secs()));
    let labelled: Vec<_> = lines.iter().map(|line| format!("{name}: {line}")).collect();
    println!("{}", labelled.join("\n"));
    lines.into_iter().map(|line| (name, line)).collect()
}

/// Calls `run` for each job, a few at a time, and returns the outcomes in no particular order.
pub(crate) fn in_parallel<J: Sync, T: Send>(
    jobs: &[J],
    run: impl Fn(&Shell, &J) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let queue = Mutex::new(jobs.iter());
    let next = || queue.lock().ok()?.next();
    let work = || -> Result<Vec<T>> {
        let shell = cross::shell()?;
        std::iter::from_fn(next).map(|job| run(&shell, job)).collect()
    };
    thread::scope(|scope| {
        let mut outcomes = Vec::new();
        for worker in [(); GUESTS_AT_A_TIME].map(|()| scope.spawn(work)) {
            outcomes.extend(worker.join().expect("a worker does not panic")?);
        }
        Ok(outcomes)
    })
}

const RECORDED: &str = "recorded: ";
const PRINTED: &str = "printed: ";

/// The script that every guest starts with. Its recording leaves by the console, the only way out.
const RECORD_WITH_MINI: &str = "
    pmuscope-mini stat -e instructions,cycles,page-faults --format jsonl -o /tmp/rows --save - \\
        -- ls -R /sys/bus/event_source 2>/dev/null | sed 's/^/recorded: /'
    sed 's/^/printed: /' /tmp/rows
    mini_counted() { grep -q \"$1.*value.:[1-9].*exact\" /tmp/rows; }";

/// Replaces what [`RECORD_WITH_MINI`] printed with a verdict: whether the full program, on the
/// host, imports the recording to the rows that `pmuscope-mini` printed.
fn compare_recording(shell: &Shell, mut lines: Vec<String>) -> Result<Vec<String>> {
    let [recorded, printed] = [RECORDED, PRINTED].map(|prefix| {
        let marked = lines.extract_if(.., |line| line.starts_with(prefix));
        marked.map(|line| line[prefix.len()..].to_owned()).collect::<Vec<_>>().join("\n")
    });
    let pmuscope = program::on_host("pmuscope");
    let imported = cmd!(shell, "{pmuscope} stat --import - --format jsonl")
        .stdin(recorded + "\n")
        .ignore_status()
        .read()?;
    let name = "the host has the same rows from the recording";
    if !printed.is_empty() && imported == printed {
        lines.push(format!("{PASSED}{name}"));
    } else {
        lines.push(format!("{FAILED}{name}\nin the guest:\n{printed}\non the host:\n{imported}"));
    }
    Ok(lines)
}
