use anyhow::Result;
use xshell::Shell;

use crate::cross::Target;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Architecture {
    Aarch64,
    Armv7,
    Riscv64,
    #[value(name = "x86_64")]
    X86_64,
}

impl Architecture {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Aarch64 => "aarch64",
            Self::Armv7 => "armv7",
            Self::Riscv64 => "riscv64",
            Self::X86_64 => "x86_64",
        }
    }

    /// The event table that its `pmuscope-mini` links.
    pub(super) fn table(self) -> &'static str {
        match self {
            Self::Aarch64 | Self::Armv7 => "arm64",
            Self::Riscv64 => "riscv",
            Self::X86_64 => "x86",
        }
    }

    pub(super) fn bare(self) -> Target {
        match self {
            Self::Aarch64 => Target::BARE_AARCH64,
            Self::Armv7 => Target::BARE_ARMV7,
            Self::Riscv64 => Target::BARE_RISCV64,
            Self::X86_64 => Target::BARE_X86_64,
        }
    }

    /// The target of the full program, if that is built: musl where rustup has it, which is smaller.
    pub(crate) fn with_std(self, shell: &Shell) -> Result<Option<Target>> {
        let (musl, gnu) = match self {
            Self::Aarch64 => (Target::MUSL_AARCH64, Target::AARCH64),
            Self::X86_64 => (Target::MUSL_X86_64, Target::X86_64),
            Self::Armv7 | Self::Riscv64 => return Ok(None),
        };
        Ok(Some(if musl.install(shell)? { musl } else { gnu }))
    }
}
