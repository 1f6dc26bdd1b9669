//! `cargo xtask board`: our code on real PMU drivers, in QEMU.
//!
//! To put another binary in a guest, add a [`Program`] to it below. To add a check, write it in
//! `tests/src/bin/guest-checks`.

mod debian;
mod guest;
mod initramfs;
mod program;
mod recording;

use anyhow::{Result, ensure};

use self::guest::Guest;
use self::program::{Artifact, Program};
use crate::cross::{self, Target};
use crate::dist::Architecture;

const CORTEX_A53: Guest = Guest {
    architecture: "arm64",
    kernel_package: "linux-image-cloud-arm64",
    emulator: "qemu-system-aarch64",
    cpu: "cortex-a53",
    cpus: "1",
    console: "ttyAMA0",
    programs: &[
        Program {
            target: Target::AARCH64,
            package: "pmuscope-tests",
            artifact: Artifact::Binary("guest-checks"),
        },
        Program {
            target: Target::AARCH64,
            package: "pmuscope",
            artifact: Artifact::Full(Architecture::Aarch64),
        },
        // QEMU's 32-bit Arm machine has no PMU, so the 64-bit one runs this too.
        smoke_test(Target::BARE_ARMV7),
        mini(Target::BARE_ARMV7, "pmuscope-mini-armv7"),
        mini(Target::BARE_AARCH64, "pmuscope-mini"),
    ],
    // If the checks cannot even be listed, that must fail and not leave an empty loop.
    checks: "check smoke
                 check mini_counted instructions
                 names=$(guest-checks | grep -v -e ^topdown -e ^no_pmu) || check false
                 for name in $names; do check guest-checks $name; done",
};

const GUESTS: [Guest; 4] = [
    CORTEX_A53,
    // The first that QEMU gives stall events.
    Guest {
        cpu: "cortex-a76",
        checks: "names=$(guest-checks | grep ^topdown) || check false
                 for name in $names; do check guest-checks $name; done",
        ..CORTEX_A53
    },
    Guest {
        cpu: "cortex-a53,pmu=off",
        cpus: "2",
        checks: "names=$(guest-checks | grep ^no_pmu) || check false
                 for name in $names; do check guest-checks $name; done",
        ..CORTEX_A53
    },
    Guest {
        architecture: "riscv64",
        kernel_package: "linux-image-riscv64",
        emulator: "qemu-system-riscv64",
        cpu: "rv64,sscofpmf=true",
        cpus: "1",
        console: "ttyS0",
        programs: &[smoke_test(Target::BARE_RISCV64), mini(Target::BARE_RISCV64, "pmuscope-mini")],
        checks: "check smoke; check mini_counted instructions",
    },
];

const fn smoke_test(target: Target) -> Program {
    Program { target, package: "pmuscope-sys", artifact: Artifact::Example("smoke") }
}

const fn mini(target: Target, name: &'static str) -> Program {
    Program { target, package: "pmuscope-mini", artifact: Artifact::Mini(name) }
}

pub(crate) fn run() -> Result<()> {
    let shell = cross::shell()?;
    let (mut passed, mut failed) = (0, 0);
    for guest in &GUESTS {
        for line in recording::judge(&shell, guest.run(&shell)?)? {
            println!("{}: {line}", guest.cpu);
            passed += usize::from(line.starts_with(initramfs::PASSED));
            failed += usize::from(line.starts_with(initramfs::FAILED));
        }
    }
    println!("board: {passed} passed, {failed} failed");
    ensure!(failed == 0, "some checks failed in a guest");
    Ok(())
}
