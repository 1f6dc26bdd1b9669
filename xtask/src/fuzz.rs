//! `cargo xtask fuzz`: runs the targets in `tests/fuzz`, which needs `cargo-fuzz` and a C++ compiler.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::{cross, workspace_root};

/// A target, its longest input, and the folders that it starts from where they exist.
const TARGETS: [(&str, usize, &[&str]); 15] = [
    ("agent_replies", 2048, &[]),
    ("agent_requests", 512, &[]),
    ("binary", 4096, &["tests/fuzz/seeds/binary"]),
    ("control", 1 << 13, &["tests/fuzz/seeds/control"]),
    ("events", 512, &["tests/fuzz/seeds/events"]),
    ("formula", 1024, &["tests/fuzz/seeds/formula"]),
    ("metric_file", 2048, &["tests/fuzz/seeds/metric_file"]),
    ("perf_data", 1 << 15, &["../shared/profiles/perf-data", "../shared/profiles/simpleperf-data"]),
    ("perf_stat", 4096, &["../shared/stat-samples", "../shared/oracle/stat-output"]),
    ("profile_text", 4096, &["../shared/profiles"]),
    ("recording", 1 << 15, &["tests/data"]),
    ("sections", 1 << 14, &["tests/fuzz/seeds/sections"]),
    ("table", 1 << 16, &["core/data"]),
    ("tracepoint", 4096, &["tests/fuzz/seeds/tracepoint"]),
    ("vendor", 1 << 13, &["tests/fuzz/seeds/vendor"]),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only these [default: all]
    #[arg(value_parser = TARGETS.map(|(name, ..)| name))]
    targets: Vec<String>,

    /// How long each runs
    #[arg(long, default_value_t = 300)]
    seconds: u32,
}

pub(crate) fn run(Options { targets, seconds }: &Options) -> Result<()> {
    let (shell, mut failed) = (cross::shell()?, Vec::new());
    let _apart = shell.push_env("CARGO_TARGET_DIR", workspace_root().join("target/fuzz"));
    for (name, longest, seeds) in TARGETS {
        if !targets.is_empty() && !targets.iter().any(|it| it == name) {
            continue;
        }
        let corpus = shell.create_dir(Path::new("target/fuzz/corpus").join(name))?;
        let seeds = seeds.iter().filter(|folder| shell.path_exists(folder));
        let limits = [format!("-max_total_time={seconds}"), format!("-max_len={longest}")];
        // The parsers have no unsafe code, so overflow checks find more than a sanitizer would.
        let fuzz = cmd!(shell, "cargo fuzz run --fuzz-dir=tests/fuzz --sanitizer=none")
            .args(["--debug-assertions", name])
            .arg(corpus);
        let fuzz = fuzz.args(seeds).args(["--", "-timeout=5", "-malloc_limit_mb=512"]).args(limits);
        failed.extend(fuzz.run().err().map(|_| name));
    }
    let failed = failed.join(", ");
    ensure!(failed.is_empty(), "{failed} failed; the inputs are in tests/fuzz/artifacts");
    Ok(())
}
