//! A program that depends on the library builds for any target, and runs on those that can run here.

use std::env;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::from_source;

const TARGET_DIRECTORY: &str = "target/portable";
const PROGRAM: &str = "frontends/region/examples/anywhere.rs";

/// The targets whose programs would take a linker or a machine that is not here.
const ONLY_CHECKED: [&str; 3] =
    ["aarch64-linux-android", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"];
/// Big-endian, as in many routers. rustup has no library for it.
const MIPS: &str = "mips-unknown-linux-musl";
const I686: &str = "i686-unknown-linux-musl";
const WASM: &str = "wasm32-wasip1";

const RUN_WASM: &str = "
    const wasi = new (require('wasi').WASI)({ version: 'preview1' });
    const code = new WebAssembly.Module(require('fs').readFileSync(process.argv[1]));
    wasi.start(new WebAssembly.Instance(code, { wasi_snapshot_preview1: wasi.wasiImport }));";

pub(super) fn check(shell: &Shell) -> Result<()> {
    // A project of its own, so that the library's dev-dependencies are not built.
    let project = shell.create_dir(Path::new(TARGET_DIRECTORY).join("project"))?;
    let root = crate::workspace_root();
    let manifest = format!(
        "[package]\nname = 'anywhere'\nedition = '2024'\n[workspace]\n[profile.dev]\ndebug = false\n\
         [[bin]]\nname = 'anywhere'\npath = '{root}/{PROGRAM}'\n\
         [dependencies]\npmuscope-region.path = '{root}/frontends/region'\n",
        root = root.display()
    );
    shell.write_file(project.join("Cargo.toml"), manifest)?;
    shell.copy_file("Cargo.lock", &project)?;
    let cargo = |verb: &str, triple: &str| -> Cmd<'_> {
        cmd!(shell, "cargo {verb} --quiet --manifest-path {project}/Cargo.toml --target={triple}")
            .env("CARGO_TARGET_DIR", TARGET_DIRECTORY)
            .env("RUSTFLAGS", "--deny=warnings -Clinker=rust-lld")
    };
    for triple in ONLY_CHECKED {
        cargo("check", triple).run()?;
    }
    let with_std = ["-Zbuild-std=std,panic_abort", "-Zbuild-std-features="];
    from_source(cargo("check", MIPS), with_std).run()?;

    let built = |triple: &str| root.join(TARGET_DIRECTORY).join(triple).join("debug/anywhere");
    cargo("build", WASM).run()?;
    let (program, flags) =
        (built(WASM).with_extension("wasm"), ["--no-warnings", "--eval", RUN_WASM]);
    let printed = cmd!(shell, "node {flags...} {program}").quiet().read()?;
    let is_missing = |line: &str| line.contains("missing: not supported on this operating system");
    ensure!(printed.lines().filter(|line| is_missing(line)).count() == 2, "on {WASM}: {printed}");

    cargo("build", I686).run()?;
    if env::consts::ARCH == "x86_64" {
        let printed = shell.cmd(built(I686)).read()?;
        // The program fills 256 pages.
        let faults = printed.split(' ').nth(1).and_then(|count| count.parse().ok());
        ensure!(matches!(faults, Some(250..300)), "on {I686}: {printed}");
    }
    println!("Built and ran: {I686}, {WASM}");
    println!("Compiled, and never run: {}, {MIPS}", ONLY_CHECKED.join(", "));
    Ok(())
}
