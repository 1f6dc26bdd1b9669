//! Booting a guest and collecting what it prints.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::program::Program;
use super::{debian, initramfs, recording};

const TIME_LIMIT: &str = "10m";

/// Counts are exact only with one CPU, and with a clock that ticks once for each instruction.
/// Without `-icount` QEMU's Arm PMU does not count instructions at all.
const MACHINE: &str = "-machine virt -m 512 -icount shift=0,sleep=off \
                       -nic none -display none -monitor none -no-reboot";

pub(super) struct Guest {
    /// Debian's name for it.
    pub(super) architecture: &'static str,
    pub(super) kernel_package: &'static str,
    pub(super) emulator: &'static str,
    pub(super) cpu: &'static str,
    pub(super) cpus: &'static str,
    pub(super) console: &'static str,
    pub(super) programs: &'static [Program],
    /// A script for root's shell, in which `check COMMAND` passes if the command succeeds.
    pub(super) checks: &'static str,
}

impl Guest {
    /// Builds, boots, and returns the lines that the checks printed.
    pub(super) fn run(&self, shell: &Shell) -> Result<Vec<String>> {
        let Self { architecture, emulator, cpu, console, .. } = self;
        let folder = shell.create_dir(format!("target/board/{architecture}"))?;
        let [kernel, busybox] = debian::fetch(shell, &folder, architecture, self.kernel_package)?;

        let mut programs = vec![busybox];
        for program in self.programs {
            programs.push(program.build(shell)?);
        }
        let (image, log) = (folder.join("initramfs"), folder.join("console.log"));
        initramfs::write(&image, &programs, &[recording::SCRIPT, self.checks].join("\n"))?;

        // A panic ends the run at once, and the crypto self-tests would double the boot.
        let arguments = format!("console={console} quiet panic=-1 cryptomgr.notests");
        let see_log = || format!("the {architecture} guest did not finish; see {}", log.display());
        cmd!(shell, "timeout --foreground {TIME_LIMIT} {emulator} -cpu {cpu} -serial file:{log}")
            .args(MACHINE.split_whitespace())
            .args(["-smp", self.cpus, "-append", &arguments])
            .args(["-kernel".as_ref(), kernel.as_path(), "-initrd".as_ref(), &image])
            .quiet()
            .run()
            .with_context(see_log)?;

        let transcript = shell.read_binary_file(&log)?;
        let transcript = String::from_utf8_lossy(&transcript);
        let output = initramfs::output_of_checks(&transcript).with_context(see_log)?;
        Ok(output.trim().lines().map(str::to_owned).collect())
    }
}
