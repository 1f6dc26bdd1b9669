//! The guests of `cargo xtask board`.

use super::debian::STABLE;
use super::guest::{Guest, Kernel, Platform, TreeChange};
use super::program::Program;
use crate::cross::Target;
use crate::dist::Architecture;

/// The slowest come first, so that none is left to run alone at the end.
pub(super) const ALL: &[Guest] = &[
    SAPPHIRE_RAPIDS,
    SKYLAKE_X,
    CORTEX_A53,
    ALDER_LAKE,
    // The first core that QEMU gives stall events. They stay at 0.
    Guest { name: "cortex-a76", cpu: "cortex-a76", ..ARM },
    ICE_LAKE_X,
    ZEN_4,
    // KVM offers version 2 of Intel's PMU, with three fixed counters and so no `slots`.
    Guest {
        name: "sapphirerapids-vm",
        cpu: "vendor=GenuineIntel,family=6,model=143,stepping=8,hypervisor=on",
        arguments: "fakepmu=sapphirerapids fakepmu.version=2 fakepmu.fixed=3 \
                    fakepmu.capabilities=0x2000",
        ..X86
    },
    Guest {
        name: "icelakex-vm",
        cpu: "vendor=GenuineIntel,family=6,model=106,stepping=6,hypervisor=on",
        arguments: "fakepmu=icelakex fakepmu.version=2 fakepmu.fixed=3 fakepmu.capabilities=0x2000",
        ..X86
    },
    // Version 2 cannot count both threads of a core either.
    Guest {
        name: "skylakex-vm",
        cpu: "vendor=GenuineIntel,family=6,model=85,stepping=4,hypervisor=on",
        arguments: "fakepmu=skylakex fakepmu.version=2 fakepmu.capabilities=0x2000",
        ..X86
    },
    TWO_PMUS,
    // Its driver refuses a generic event that names a PMU.
    Guest {
        name: "two-pmus-6.1",
        kernel: Kernel::Debian { suite: "bookworm", package: ARM_KERNEL },
        ..TWO_PMUS
    },
    Guest { name: "arm-no-pmu", cpu: "cortex-a53,pmu=off", topology: "-smp 2", ..ARM },
    Guest { name: "arm-no-interrupt", device_tree: Some(TreeChange::NoPmuInterrupt), ..ARM },
    // No table describes this core. The two features would only slow the boot.
    Guest { name: "arm-unknown", cpu: "max,pauth=off,sve=off", ..ARM },
    Guest {
        name: "x86-no-pmu",
        cpu: "vendor=GenuineIntel,family=6,model=143,stepping=8,hypervisor=on",
        ..X86
    },
    RISCV,
    Guest { name: "remote-arm64", platform: &REMOTE_ARM64, ..ARM },
    Guest {
        name: "remote-armv7",
        platform: &REMOTE_ARMV7,
        kernel: Kernel::Debian { suite: STABLE, package: "linux-image-armmp" },
        cpu: "cortex-a15",
        ..ARM
    },
    Guest { name: "remote-riscv64", platform: &REMOTE_RISCV64, ..RISCV },
];

/// The x86 CPUs on bare metal. Each is named as its folder in the vendors' data, but for AMD's prefix.
pub(crate) const X86_CPUS: [&Guest; 5] =
    [&SAPPHIRE_RAPIDS, &ALDER_LAKE, &ICE_LAKE_X, &SKYLAKE_X, &ZEN_4];

const ARM_KERNEL: &str = "linux-image-cloud-arm64";
const SMOKE_TEST: &str = "check smoke; check mini_counted instructions";

/// Counts are exact only with one CPU.
const ARM: Guest = Guest {
    name: "",
    platform: &ARM64,
    kernel: Kernel::Debian { suite: STABLE, package: ARM_KERNEL },
    cpu: "cortex-a53",
    topology: "-smp 1",
    arguments: "",
    device_tree: None,
    script: "",
};

const CORTEX_A53: Guest = Guest { name: "cortex-a53", script: SMOKE_TEST, ..ARM };

const RISCV: Guest = Guest {
    name: "riscv64",
    platform: &RISCV64,
    kernel: Kernel::Debian { suite: STABLE, package: "linux-image-riscv64" },
    cpu: "rv64,sscofpmf=true",
    script: SMOKE_TEST,
    ..ARM
};

const TWO_PMUS: Guest = Guest {
    name: "two-pmus-6.12",
    topology: "-smp 2",
    device_tree: Some(TreeChange::TwoPmus),
    ..ARM
};

const X86: Guest = Guest {
    platform: &AMD64,
    kernel: Kernel::Fakepmu,
    topology: "-smp 2,sockets=1,cores=1,threads=2",
    ..ARM
};

const SKYLAKE_X: Guest = Guest {
    name: "skylakex",
    cpu: "vendor=GenuineIntel,family=6,model=85,stepping=4",
    arguments: "fakepmu=skylakex",
    script: SMOKE_TEST,
    ..X86
};

const ICE_LAKE_X: Guest = Guest {
    name: "icelakex",
    cpu: "vendor=GenuineIntel,family=6,model=106,stepping=6",
    arguments: "fakepmu=icelakex",
    ..X86
};

const SAPPHIRE_RAPIDS: Guest = Guest {
    name: "sapphirerapids",
    cpu: "vendor=GenuineIntel,family=6,model=143,stepping=8",
    arguments: "fakepmu=sapphirerapids",
    ..X86
};

/// CPUs 0 and 1 are the threads of a P core, and 2 and 3 are E cores.
const ALDER_LAKE: Guest = Guest {
    name: "alderlake",
    cpu: "vendor=GenuineIntel,family=6,model=151,stepping=2",
    topology: "-smp 2,sockets=1,cores=3,threads=2,maxcpus=6 \
               -device qemu64-x86_64-cpu,socket-id=0,core-id=1,thread-id=0 \
               -device qemu64-x86_64-cpu,socket-id=0,core-id=2,thread-id=0",
    arguments: "fakepmu=alderlake possible_cpus=4",
    ..X86
};

const ZEN_4: Guest = Guest {
    name: "zen4",
    cpu: "vendor=AuthenticAMD,family=25,model=17,stepping=1",
    arguments: "fakepmu=zen4",
    ..X86
};

const ARM64: Platform = Platform {
    architecture: "arm64",
    emulator: "qemu-system-aarch64",
    machine: "virt",
    cpu_prefix: "",
    arguments: "console=ttyAMA0",
    programs: &[
        Program::ArmChecks,
        Program::ArmFull,
        // QEMU's 32-bit Arm machine has no PMU, so the 64-bit one runs these too.
        Program::SmokeTest(Target::BARE_ARMV7),
        Program::Mini(Target::BARE_ARMV7, "pmuscope-mini-armv7"),
        Program::Mini(Target::BARE_AARCH64, "pmuscope-mini"),
    ],
    is_remote: false,
};

const RISCV64: Platform = Platform {
    architecture: "riscv64",
    emulator: "qemu-system-riscv64",
    arguments: "console=ttyS0",
    programs: &[
        Program::SmokeTest(Target::BARE_RISCV64),
        Program::Mini(Target::BARE_RISCV64, "pmuscope-mini"),
    ],
    ..ARM64
};

/// The agents of these are under other names, since a check installs the right one.
const REMOTE_ARM64: Platform = Platform {
    programs: &[
        Program::Mini(Target::BARE_AARCH64, "pmuscope-mini"),
        Program::Agent(Architecture::Aarch64, "agent"),
        Program::Agent(Architecture::Armv7, "agent-armv7"),
        Program::Subjects("aarch64-linux-gnu", ""),
        Program::Subjects("arm-linux-gnueabihf", "-armv7"),
    ],
    is_remote: true,
    ..ARM64
};

const REMOTE_ARMV7: Platform = Platform {
    architecture: "armhf",
    emulator: "qemu-system-arm",
    programs: &[
        Program::Mini(Target::BARE_ARMV7, "pmuscope-mini"),
        Program::Agent(Architecture::Armv7, "agent"),
        Program::Subjects("arm-linux-gnueabihf", ""),
    ],
    ..REMOTE_ARM64
};

const REMOTE_RISCV64: Platform = Platform {
    programs: &[
        Program::Mini(Target::BARE_RISCV64, "pmuscope-mini"),
        Program::Agent(Architecture::Riscv64, "agent"),
        Program::Subjects("riscv64-linux-gnu", ""),
    ],
    is_remote: true,
    ..RISCV64
};

/// With a nanosecond for each instruction, the TSC runs at 1 GHz.
const AMD64: Platform = Platform {
    architecture: "amd64",
    emulator: "qemu-system-x86_64",
    machine: "q35",
    cpu_prefix: "qemu64,level=0x1a,hypervisor=off,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdtscp,\
                 model-id=Emulated CPU @ 1.00GHz,",
    arguments: "console=ttyS0 reboot=t no_timer_check tsc=reliable tsc_early_khz=1000000",
    programs: &[
        Program::Host("guest-checks"),
        Program::Host("pmuscope"),
        Program::Host("pmuscope-mini"),
        Program::Host("examples/smoke"),
        Program::Agent(Architecture::X86_64, "pmuscope-agent"),
    ],
    is_remote: false,
};
