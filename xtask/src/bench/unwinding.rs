//! `record --call-graph dwarf` and the report after it, beside perf and samply, on a C++ program with deep stacks.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::usage::{Usages, cpu_ms, memory_mb, program, usage, wall_ms};
use super::{Comparison, median};

const ROUNDS: usize = 5;

/// It sorts at the leaves of a recursion whose frames come to 30 KB, and prints how long that took
/// and when it ended, in nanoseconds.
const SOURCE: &str = r#"
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <string>
#include <vector>
using namespace std::chrono;
static unsigned long dice = 1;
static unsigned long roll() { return (dice = dice * 0xd1342543de82ef95 + 1) >> 40; }
static size_t leaf() {
    std::vector<std::string> words;
    std::map<std::string, int> counts;
    for (int word = 0; word < 200; word++) words.push_back(std::to_string(roll()));
    std::sort(words.begin(), words.end());
    for (auto &word : words) counts[word]++;
    return counts.size();
}
template <int Way> __attribute__((noinline)) size_t descend(int left) {
    volatile char room[480];
    room[0] = Way;
    return (left == 0 ? leaf() : roll() % 16 ? descend<(Way + 1) % 8>(left - 1) : descend<Way>(left - 1)) + room[0];
}
int main() {
    auto start = steady_clock::now();
    for (int turn = 0; turn < 40000; turn++) dice += descend<0>(40 + turn % 20);
    long took = (steady_clock::now() - start).count(), end = system_clock::now().time_since_epoch().count();
    printf("%ld %ld", took, end);
}
"#;

/// The size of the file in MB, and in milliseconds the program's time and that from its end to the trees.
type Figures = [f64; 3];

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let (shell, folder) = (Shell::new()?, tempfile::tempdir()?);
    shell.change_dir(folder.path());
    shell.write_file("deep.cc", SOURCE)?;
    cmd!(shell, "c++ -O2 -g -o deep deep.cc").quiet().run()?;
    let (mut ours, mut perf) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        ours.push(record_and_report(program, folder.path(), &["dwarf"], true)?);
        // perf's report takes long, and varies little.
        let flags = ["dwarf,32768", "--no-buildid-cache", "-m", "4096"];
        perf.push(record_and_report(
            || Ok(Command::new("perf")),
            folder.path(),
            &flags,
            round == 0,
        )?);
    }
    let of = |runs: &[Figures], figure: usize| median(runs.iter().map(|it| it[figure]).collect());
    let beside_perf = vec![
        Comparison::new(
            "DWARF recording, size against perf's",
            of(&ours, 0),
            of(&perf, 0),
            "MB",
            0.1,
        ),
        Comparison::new("the program's time meanwhile", of(&ours, 1), of(&perf, 1), "ms", 1.0),
        Comparison::new("from its end to the call trees", of(&ours, 2), perf[0][2], "ms", 0.1),
    ];
    Ok(beside_perf.into_iter().chain(beside_samply(folder.path())?).collect())
}

/// Both tools unwind while they record, so a figure is of the whole run. None has a target.
fn beside_samply(folder: &Path) -> Result<Vec<Comparison>> {
    let record = |mut tool: Command, flags: &str, workload: &str| {
        tool.current_dir(folder).env("DEBUGINFOD_URLS", "").args(flags.split(' ')).arg(workload);
        Ok(tool)
    };
    let samply = |workload| record(Command::new("samply"), "record --save-only -r 1000", workload);
    if let Err(error) = usage(samply("true")?) {
        println!("samply is left out, since it does not run here: {}", error.root_cause());
        return Ok(Vec::new());
    }
    let ours = || record(program()?, "record -F 1000 --call-graph dwarf", "./deep");
    let runs = Usages::of_commands(ROUNDS, ours, || samply("./deep"))?;
    Ok(vec![
        runs.compare("recording and unwinding, against samply", wall_ms, "ms", f64::INFINITY),
        runs.compare("the same, CPU time", cpu_ms, "ms", f64::INFINITY),
        runs.compare("the same, peak memory", memory_mb, "MB", f64::INFINITY),
    ])
}

fn record_and_report(
    tool: impl Fn() -> Result<Command>,
    folder: &Path,
    flags: &[&str],
    reports: bool,
) -> Result<Figures> {
    let output = |arguments: &[&[&str]]| {
        let mut command = tool()?;
        command.current_dir(folder).env("DEBUGINFOD_URLS", "").args(arguments.concat());
        let output = command.stderr(Stdio::null()).output()?;
        ensure!(output.status.success(), "{command:?} failed");
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let times = output(&[
        &["record", "-o", "perf.data", "-e", "cpu-clock:u", "-F", "1000", "--call-graph"],
        flags,
        &["./deep"],
    ])?;
    if reports {
        let trees = output(&[&[
            "report",
            "-i",
            "perf.data",
            "--stdio",
            "--children",
            "-g",
            "graph,0.5,caller",
        ]])?;
        let main = trees
            .lines()
            .find(|line| line.trim_end().ends_with("] main"))
            .context("no row for main")?;
        let percent: f64 = main.split('%').next().unwrap_or_default().trim().parse()?;
        ensure!(percent > 95.0, "only {percent}% of the stacks reach main");
    }
    let (run_ns, end) = times.split_once(' ').context("the program printed no times")?;
    let since_end = (SystemTime::UNIX_EPOCH + Duration::from_nanos(end.parse()?)).elapsed()?;
    let size = fs::metadata(folder.join("perf.data"))?.len();
    fs::remove_file(folder.join("perf.data"))?;
    Ok([size as f64 / 1e6, run_ns.parse::<f64>()? / 1e6, since_end.as_secs_f64() * 1e3])
}
