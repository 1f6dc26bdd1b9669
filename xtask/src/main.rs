//! The project's chores, run as `cargo xtask COMMAND`.

mod bench;
mod board;
mod cross;
mod gen_tables;
mod hot_code;

use std::path::Path;

use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Measure each speed and memory target beside its peer
    Bench,
    /// Run our code on real PMU drivers, in QEMU
    Board,
    /// Check the crates that must build for other architectures, or with no operating system
    Cross,
    /// Compile the vendors' event data into the tables in core/data
    GenTables(gen_tables::Options),
    /// List the functions of a short run, which the linker then keeps together
    HotCode,
}

fn main() -> anyhow::Result<()> {
    match Chore::parse() {
        Chore::Bench => bench::run(),
        Chore::Board => board::run(),
        Chore::Cross => cross::run(),
        Chore::GenTables(options) => gen_tables::run(&options),
        Chore::HotCode => hot_code::run(),
    }
}

/// The workspace's top folder.
fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
