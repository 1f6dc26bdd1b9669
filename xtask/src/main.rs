//! The project's chores, run as `cargo xtask COMMAND`.

use std::path::Path;

use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {}

fn main() -> anyhow::Result<()> {
    match Chore::parse() {}
}

/// The workspace's top folder.
fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
