//! Building the x86 guests' kernel: Debian's source, with the emulated PMU of `tests/guests/x86`.

use std::path::{Path, PathBuf};
use std::{fs, thread};

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use super::debian::{Apt, STABLE};

const PACKAGE: &str = "linux-source-6.12";
const CONFIG: &str = "tests/guests/x86/fakepmu.config";

/// Our files, and the folders of the kernel's source that they go in.
const SOURCES: [(&str, &str); 2] = [
    ("tests/guests/x86/fakepmu.c", "arch/x86/events"),
    ("tests/guests/x86/fakepmu.h", "arch/x86/include/asm"),
];

/// Text that is added to one of Linux's files, before the only line that holds `anchor`.
#[derive(Debug)]
struct Hook {
    file: &'static str,
    anchor: &'static str,
    text: &'static str,
}

const INCLUDE: &str = "#include <asm/fakepmu.h>";

const HOOKS: [Hook; 3] = [
    Hook {
        file: "arch/x86/events/Makefile",
        anchor: "probe.o",
        text: "obj-y += fakepmu.o\nCFLAGS_fakepmu.o += -Werror",
    },
    // Every PMU driver includes this header.
    Hook { file: "arch/x86/events/perf_event.h", anchor: "<asm/intel_ds.h>", text: INCLUDE },
    // Alder Lake's driver asks this function for the type of each core.
    Hook {
        file: "arch/x86/kernel/cpu/intel.c",
        anchor: "get_this_hybrid_cpu_type(void)",
        text: INCLUDE,
    },
];

/// The path of the kernel. It is built unless the user's cache has one with the same inputs.
pub(super) fn kernel(shell: &Shell) -> Result<PathBuf> {
    let apt = Apt::new(shell, STABLE, "amd64")?;
    let mut inputs = format!("{}\n{HOOKS:?}\n", apt.version(PACKAGE)?);
    for file in SOURCES.map(|(file, _)| file).into_iter().chain([CONFIG]) {
        inputs += &shell.read_file(file)?;
    }
    let hash = cmd!(shell, "sha256sum").stdin(inputs).read()?;
    let cache = xdg::BaseDirectories::with_prefix("pmuscope-board").create_cache_directory("")?;
    let kernel = cache.join(format!("x86-kernel-{hash:.16}"));

    if !kernel.exists() {
        eprintln!("Building {}, which takes some minutes", kernel.display());
        // It is on the cache's file system, so that the kernel appears there whole or not at all.
        let scratch = tempfile::tempdir_in(&cache)?;
        let folder = scratch.path();
        let tarball = apt.unpack(PACKAGE, folder)?.join(format!("usr/src/{PACKAGE}.tar.xz"));
        cmd!(shell, "tar --extract --file {tarball} --directory {folder}").quiet().run()?;
        fs::rename(build(shell, &folder.join(PACKAGE))?, &kernel)?;
    }
    Ok(kernel)
}

fn build(shell: &Shell, source: &Path) -> Result<PathBuf> {
    for (file, folder) in SOURCES {
        shell.copy_file(file, source.join(folder))?;
    }
    for hook in &HOOKS {
        let file = source.join(hook.file);
        let original = shell.read_file(&file).context("a file that is hooked has moved")?;
        shell.write_file(&file, hook.apply(&original)?)?;
    }
    let jobs = thread::available_parallelism()?.to_string();
    let make = || cmd!(shell, "make --silent --jobs={jobs} --directory={source}").quiet();
    shell.copy_file(CONFIG, source.join("kernel/configs"))?;
    for target in ["tinyconfig", "fakepmu.config"] {
        make().arg(target).ignore_stdout().run()?;
    }
    make().arg("bzImage").run()?;
    Ok(source.join("arch/x86/boot/bzImage"))
}

impl Hook {
    fn apply(&self, original: &str) -> Result<String> {
        let Self { file, anchor, text } = self;
        let places: Vec<_> = original.match_indices(anchor).map(|(place, _)| place).collect();
        let [place] = places[..] else {
            bail!(
                "{file} of {PACKAGE} has `{anchor}` {} times, not once; change the hook in {}",
                places.len(),
                file!()
            );
        };
        let line = original[..place].rfind('\n').map_or(0, |end| end + 1);
        let (before, after) = original.split_at(line);
        Ok(format!("{before}{text}\n{after}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_goes_before_its_anchor_wherever_that_is_and_needs_exactly_one() {
        let hook = Hook { file: "a.c", anchor: "main(", text: "ours" };
        assert_eq!(hook.apply("int main()\n").unwrap(), "ours\nint main()\n");
        assert_eq!(hook.apply("a\nb\nint main()\n").unwrap(), "a\nb\nours\nint main()\n");
        for (source, times) in [("int other()", "0 times"), ("main(\nmain(", "2 times")] {
            let error = hook.apply(source).unwrap_err().to_string();
            assert!(error.starts_with("a.c") && error.contains(times), "{error}");
        }
    }
}
