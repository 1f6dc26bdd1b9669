//! The project's chores, run as `cargo xtask COMMAND`.

mod api;
mod bench;
mod board;
mod capi;
mod cross;
mod describe;
mod dist;
mod fuzz;
mod gen_tables;
mod package;
mod sweep;

use std::path::Path;

use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Check that the libraries still serve what was written for an earlier commit
    Api(api::Options),
    /// Measure each speed and memory target beside its peer
    Bench(bench::Options),
    /// Run our code on Linux's own PMU drivers, in QEMU
    Board(board::Options),
    /// Install the C library, with its header and pkg-config file
    Capi(capi::Options),
    /// Check the crates that must build for other architectures, or with no operating system
    Cross,
    /// Show the descriptions of a model's events and metrics, as their files now have them
    Describe(describe::Options),
    /// Build the static programs, into target/dist
    Dist(dist::Options),
    /// Run the fuzz target of each parser
    Fuzz(fuzz::Options),
    /// Compile the vendors' event data into the tables in core/data, and pack the descriptions
    GenTables(gen_tables::Options),
    /// Package the crates, and run the examples on the packages and on a Git URL
    Package,
    /// Count every metric of the x86 guests' CPUs, and compare each with its true value
    Sweep(sweep::Options),
}

fn main() -> anyhow::Result<()> {
    match Chore::parse() {
        Chore::Api(options) => api::run(&options),
        Chore::Bench(options) => bench::run(&options),
        Chore::Board(options) => board::run(&options),
        Chore::Capi(options) => capi::run(&options),
        Chore::Cross => cross::run(),
        Chore::Describe(options) => describe::run(&options),
        Chore::Dist(options) => dist::run(&options),
        Chore::Fuzz(options) => fuzz::run(&options),
        Chore::GenTables(options) => gen_tables::run(&options),
        Chore::Package => package::run(),
        Chore::Sweep(options) => sweep::run(&options),
    }
}

/// The workspace's top folder.
fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
