//! Booting a guest and collecting what it prints.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::program::{Program, Programs};
use super::{debian, fakepmu, initramfs};

const TIME_LIMIT: &str = "20m";

const OPTIONS: &str = "-m 512 -nodefaults -display none -no-reboot";
/// The clock ticks once for each instruction, and skips the time in which every CPU is halted. So
/// the host's load changes no result. Without `-icount` QEMU's Arm PMU counts no instructions.
const CLOCK: &str = "shift=0,sleep=off";
/// A guest that waits for the host must let that time pass.
const CLOCK_WITH_LINK: &str = "shift=0,sleep=on";

/// A panic ends the run at once, and the crypto self-tests would double the boot.
const ARGUMENTS: &str = "quiet panic=-1 cryptomgr.notests";

/// What the guests of one architecture share.
pub(super) struct Platform {
    /// Debian's name for it.
    pub(super) architecture: &'static str,
    pub(super) emulator: &'static str,
    pub(super) machine: &'static str,
    /// What comes before a guest's own value of `-cpu`.
    pub(super) cpu_prefix: &'static str,
    /// For the kernel's command line.
    pub(super) arguments: &'static str,
    pub(super) programs: &'static [Program],
    /// Whether its checks run on the host, and reach the guest by ssh.
    pub(super) is_remote: bool,
}

pub(super) enum Kernel {
    /// The image that a metapackage depends on.
    Debian { suite: &'static str, package: &'static str },
    /// Our build, with the emulated PMU of `tests/guests/x86`.
    Fakepmu,
}

/// A machine for QEMU, with its kernel.
pub(crate) struct Guest {
    pub(crate) name: &'static str,
    pub(super) platform: &'static Platform,
    pub(super) kernel: Kernel,
    pub(super) cpu: &'static str,
    /// QEMU's options for the number and the places of the CPUs.
    pub(super) topology: &'static str,
    /// For the kernel's command line.
    pub(super) arguments: &'static str,
    pub(super) device_tree: Option<TreeChange>,
    /// Checks in root's shell, where `check COMMAND` passes if the command succeeds.
    pub(super) script: &'static str,
}

/// A guest that is ready to boot.
pub(crate) struct Image {
    guest: &'static Guest,
    kernel: PathBuf,
    pub(super) folder: PathBuf,
}

impl Guest {
    /// Fetches and builds all that the guest needs to run `script`.
    pub(crate) fn prepare(
        &'static self,
        shell: &Shell,
        programs: &mut Programs<'_>,
        script: &str,
    ) -> Result<Image> {
        let architecture = self.platform.architecture;
        let kernel = match self.kernel {
            Kernel::Debian { suite, package } => {
                debian::kernel(shell, suite, architecture, package)?
            }
            Kernel::Fakepmu => fakepmu::kernel(shell)?,
        };
        let mut files = initramfs::Files::new();
        files.insert("bin/busybox".into(), debian::busybox(shell, architecture)?);
        if self.platform.is_remote {
            files.extend(debian::dropbear(shell, architecture)?);
        }
        for program in self.platform.programs {
            files.extend(programs.files_of(*program)?);
        }
        let folder = shell.create_dir(format!("target/board/{}", self.name))?;
        initramfs::write(&folder.join("initramfs"), &files, script)?;
        Ok(Image { guest: self, kernel, folder })
    }
}

impl Image {
    pub(crate) fn name(&self) -> &'static str {
        self.guest.name
    }

    /// The emulator's command, with its console on `serial`.
    pub(super) fn emulator<'a>(&self, shell: &'a Shell, serial: &str) -> Result<Cmd<'a>> {
        let Self { guest, kernel, folder } = self;
        let Platform { emulator, machine, cpu_prefix, .. } = guest.platform;
        let cpu = guest.cpu;
        let qemu = || {
            cmd!(shell, "timeout --foreground {TIME_LIMIT} {emulator}")
                .args(["-machine", machine, "-cpu", &format!("{cpu_prefix}{cpu}")])
                .args(OPTIONS.split_whitespace().chain(guest.topology.split_whitespace()))
                .args(["-icount", if guest.platform.is_remote { CLOCK_WITH_LINK } else { CLOCK }])
                .quiet()
        };

        let [image, tree] = ["initramfs", "dtb"].map(|name| folder.join(name));
        let mut boot = qemu()
            .args(["-append", &[ARGUMENTS, guest.platform.arguments, guest.arguments].join(" ")])
            .args(["-serial", serial])
            .args(["-kernel".as_ref(), kernel.as_path(), "-initrd".as_ref(), &image]);
        if let Some(change) = guest.device_tree {
            let dump = format!("dumpdtb={}", tree.display());
            qemu().args(["-machine", &dump]).ignore_stderr().run()?;
            change.apply(shell, &tree)?;
            boot = boot.arg("-dtb").arg(tree);
        }
        Ok(boot)
    }

    /// Boots, and returns the lines that the script printed.
    pub(crate) fn boot(&self, shell: &Shell) -> Result<Vec<String>> {
        let log = self.folder.join("console.log");
        let boot = self.emulator(shell, &format!("file:{}", log.display()))?;
        let see_log = || format!("the guest did not finish; see {}", log.display());
        // QEMU warns that it has no SMT for AMD's CPU, although Linux finds the two threads.
        let ended = boot.ignore_status().output()?;
        let stderr = String::from_utf8_lossy(&ended.stderr);
        ensure!(ended.status.success(), "{}\n{stderr}", see_log());

        let transcript = shell.read_binary_file(&log)?;
        let transcript = String::from_utf8_lossy(&transcript);
        let output = initramfs::output_of_checks(&transcript).with_context(see_log)?;
        Ok(output.trim().lines().map(str::to_owned).collect())
    }
}

/// A change to the device tree of QEMU's Arm machine.
#[derive(Clone, Copy)]
pub(super) enum TreeChange {
    /// Each of two CPUs gets a PMU of its own, as on big.LITTLE. They count, but nothing is wired
    /// to their interrupts, so they take no samples.
    TwoPmus,
    /// The PMU has no interrupt, as on some boards.
    NoPmuInterrupt,
}

impl TreeChange {
    pub(super) fn apply(self, shell: &Shell, tree: &Path) -> Result<()> {
        let put = |words: &str| cmd!(shell, "fdtput {tree}").args(words.split(' ')).quiet().run();
        match self {
            Self::NoPmuInterrupt => put("--delete /pmu interrupts")?,
            Self::TwoPmus => {
                put("--remove /pmu")?;
                for (cpu, core, interrupt) in [("0", "a55", 200), ("1", "a76", 201)] {
                    let handle = cmd!(shell, "fdtget {tree} /cpus/cpu@{cpu} phandle").read()?;
                    put(&format!("--create /pmu-{core}"))?;
                    put(&format!("--type=s /pmu-{core} compatible arm,cortex-{core}-pmu"))?;
                    put(&format!("/pmu-{core} interrupts 0 {interrupt} 4"))?;
                    put(&format!("/pmu-{core} interrupt-affinity {handle}"))?;
                }
            }
        }
        Ok(())
    }
}
