//! What the library adds to a program.

use std::fs;

use anyhow::Result;
use xshell::cmd;

use super::Comparison;
use crate::{cross, workspace_root};

const WITHOUT: &str = r#"fn main() { println!("{}", std::env::args().count()); }"#;
const WITH: &str = r#"
    fn main() -> Result<(), pmuscope_region::Error> {
        let mut region = pmuscope_region::Region::generic("page-faults,branches", "insn_per_cycle")?;
        let lap = region.enter();
        println!("{}", std::env::args().count());
        drop(lap);
        region.results()?.rows().for_each(|row| println!("{row}"));
        Ok(())
    }"#;

/// The profiles, which are those of the workspace.
const PROFILES: &str = "
    [profile.release]\n codegen-units = 1\n lto = true\n strip = true\n
    [profile.small]\n inherits = 'release'\n opt-level = 'z'\n panic = 'abort'\n";

/// The growth of a stripped program by one region of generic events.
pub(super) fn sizes() -> Result<Vec<Comparison>> {
    let shell = cross::shell()?;
    let project = shell.create_dir("target/bench/embedding")?;
    let manifest = format!(
        "[package]\nname = 'embedding'\nedition = '2024'\n[workspace]\n{PROFILES}\
         [dependencies]\npmuscope-region.path = '{}/frontends/region'\n",
        workspace_root().display()
    );
    shell.copy_file("Cargo.lock", &project)?;
    shell.change_dir(&project);
    for (file, text) in
        [("Cargo.toml", &*manifest), ("src/bin/with.rs", WITH), ("src/bin/without.rs", WITHOUT)]
    {
        shell.write_file(file, text)?;
    }
    let growth = |name, profile: &str| {
        cmd!(shell, "cargo build --quiet --profile={profile} --target-dir=target").quiet().run()?;
        let bytes = |program| fs::metadata(project.join("target").join(profile).join(program));
        let growth = bytes("with")?.len().saturating_sub(bytes("without")?.len());
        Ok(Comparison::new(name, growth as f64 / 1e3, 200.0, "kB", 1.0))
    };
    [
        growth("a region of generic events, built for size, against 200 kB", "small"),
        growth("the same, built for speed", "release"),
    ]
    .into_iter()
    .collect()
}
