//! A guest's whole file system: some programs, and an `init` that runs the checks.

use std::fs::{self, File};
use std::io::{BufWriter, Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cpio::NewcBuilder;

/// How a check's verdict starts. QEMU's own exit status says nothing about the guest.
pub(super) const PASSED: &str = "ok      ";
pub(super) const FAILED: &str = "FAILED  ";
const BEGIN: &str = "=== checks begin ===";
const END: &str = "=== checks end ===";

const DIRECTORY: u32 = 0o041_777;
const EXECUTABLE: u32 = 0o100_755;

/// Writes the archive. `programs` go in `/bin`, and must include `busybox`.
pub(super) fn write(image: &Path, programs: &[PathBuf], checks: &str) -> Result<()> {
    let entry =
        |name: &str, mode, content| (NewcBuilder::new(name).mode(mode), Cursor::new(content));
    let mut entries =
        Vec::from(["bin", "dev", "proc", "sys", "tmp"].map(|name| entry(name, DIRECTORY, vec![])));
    entries.push(entry("init", EXECUTABLE, init(checks).into_bytes()));
    for program in programs {
        let name = program.file_name().context("a program has no name")?.display();
        entries.push(entry(&format!("bin/{name}"), EXECUTABLE, fs::read(program)?));
    }
    Ok(cpio::write_cpio(entries.into_iter(), BufWriter::new(File::create(image)?))?.flush()?)
}

/// The part of the console's text that the checks printed, if they ran to their end.
pub(super) fn output_of_checks(console: &str) -> Option<&str> {
    Some(console.split_once(BEGIN)?.1.split_once(END)?.0)
}

fn init(checks: &str) -> String {
    format!(
        r#"#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t tracefs trace /sys/kernel/tracing
dmesg -n 1

check() {{
    if output=$("$@" 2>&1); then verdict='{PASSED}'; else verdict='{FAILED}'; fi
    echo "$verdict$*"
    [ -z "$output" ] || echo "$output" | sed 's/^/        /'
}}
echo '{BEGIN}'
{checks}
echo '{END}'

# Changing the terminal's settings waits for its output to drain.
stty sane
poweroff -f
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guest_that_dies_midway_has_no_output() {
        assert_eq!(output_of_checks(&format!("boot{BEGIN}ok{END}halt")), Some("ok"));
        assert_eq!(output_of_checks(&format!("boot{BEGIN}ok\nKernel panic")), None);
    }
}
