//! `cargo xtask capi`: installing the C library, and using it as a C or C++ project would.

use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::cross;

pub(crate) const EXAMPLES: &str = "frontends/capi/examples";

/// As `frontends/capi/build.rs` names it.
const SONAME: &str = "libpmuscope.so.0";
const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Where `lib` and `include` go
    #[arg(long, value_name = "DIR", default_value = "target/capi")]
    prefix: PathBuf,

    /// Install nothing, and run the C, C++ and Python examples on a debug build
    #[arg(long, conflicts_with = "prefix")]
    check: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = cross::shell()?;
    if options.check {
        return run_examples(&shell, EXAMPLES.as_ref());
    }
    cmd!(shell, "cargo build --release --package=pmuscope-capi").run()?;
    let prefix = path::absolute(&options.prefix)?;
    install(&shell, "target/release".as_ref(), &prefix)?;
    println!("Build with PKG_CONFIG_PATH={}/lib/pkgconfig", prefix.display());
    Ok(())
}

/// Runs the C and Python examples on the shared library, and the C++ one on the static.
pub(crate) fn run_examples(shell: &Shell, examples: &Path) -> Result<()> {
    cmd!(shell, "cargo build --package=pmuscope-capi").run()?;
    let temporary = shell.create_temp_dir()?;
    let (prefix, program) = (temporary.path(), temporary.path().join("example"));
    install(shell, "target/debug".as_ref(), prefix)?;
    let _search = shell.push_env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));

    let flags = cmd!(shell, "pkg-config --cflags --libs pmuscope").read()?;
    let _libraries = shell.push_env("LD_LIBRARY_PATH", prefix.join("lib"));
    for example in shell.read_dir(examples)? {
        match example.extension().and_then(|it| it.to_str()) {
            Some("c") => {
                cmd!(shell, "cc -std=c99 -pthread {STRICT...} -o {program} {example}")
                    .args(flags.split_whitespace())
                    .run()?;
                cmd!(shell, "valgrind --quiet --error-exitcode=9 --leak-check=full {program}")
                    .run()?;
                // Valgrind cannot follow the way in which a command is started.
                cmd!(shell, "{program} true").run()?;
            }
            Some("py") => {
                let printed = cmd!(shell, "python3 {example}").read()?;
                ensure!(
                    printed.contains("sort: 10 laps") && !printed.contains("nan%"),
                    "{printed}"
                );
            }
            _ => {}
        }
    }

    shell.remove_path(prefix.join("lib/libpmuscope.so"))?;
    let flags = cmd!(shell, "pkg-config --static --cflags --libs pmuscope").read()?;
    cmd!(shell, "c++ -std=c++17 {STRICT...} -o {program} {examples}/scope.cpp")
        .args(flags.split_whitespace())
        .run()?;
    Ok(cmd!(shell, "{program}").run()?)
}

fn install(shell: &Shell, built: &Path, prefix: &Path) -> Result<()> {
    let lib = shell.create_dir(prefix.join("lib"))?;
    let include = shell.create_dir(prefix.join("include"))?;
    shell.copy_file("frontends/capi/include/pmuscope.h", include)?;
    shell.copy_file(built.join("libpmuscope_capi.a"), lib.join("libpmuscope.a"))?;
    // Writing over a shared library would crash the programs that have it loaded.
    shell.remove_path(lib.join("libpmuscope.so"))?;
    shell.remove_path(lib.join(SONAME))?;
    shell.copy_file(built.join("libpmuscope_capi.so"), lib.join(SONAME))?;
    symlink(SONAME, lib.join("libpmuscope.so"))?;
    let description = (shell.read_file("frontends/capi/pmuscope.pc.in")?)
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"));
    Ok(shell.write_file(lib.join("pkgconfig/pmuscope.pc"), description)?)
}
