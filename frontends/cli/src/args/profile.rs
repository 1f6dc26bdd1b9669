//! The flags that the commands about profiles share.

use std::path::{Path, PathBuf};

use clap::Args;
use pmuscope_host::Failure;
use pmuscope_profile::annotate::Annotator;
use pmuscope_profile::{Debuginfod, Reader};

#[derive(Debug, Args)]
#[command(next_help_heading = "Symbols")]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct SymbolArgs {
    /// Look for programs and libraries under this folder
    #[arg(long, value_name = "DIR")]
    pub(crate) symfs: Option<PathBuf>,
    /// A copy of the recorded machine's /proc/kallsyms
    #[arg(long, value_name = "FILE")]
    pub(crate) kallsyms: Option<PathBuf>,
    /// The recorded kernel's ELF image
    #[arg(short = 'k', long, value_name = "FILE")]
    pub(crate) vmlinux: Option<PathBuf>,
    /// Leave inlined functions out of call stacks
    #[arg(long, overrides_with = "inline")]
    pub(crate) no_inline: bool,
    #[arg(long, hide = true)]
    inline: bool,
    /// Show C++ and Rust names as the linker has them
    #[arg(long, overrides_with = "demangle")]
    pub(crate) no_demangle: bool,
    #[arg(long, hide = true)]
    demangle: bool,
    /// Give all of a library's code that has no symbol one entry
    #[arg(long)]
    pub(crate) no_show_ip: bool,
}

impl SymbolArgs {
    pub(crate) fn reader(&self) -> Result<Reader, Failure> {
        type Setter = fn(Reader, PathBuf) -> Reader;
        let mut reader = Reader::new()
            .debuginfod(Debuginfod::from_env())
            .inlined(!self.no_inline)
            .demangle(!self.no_demangle)
            .addresses(!self.no_show_ip);
        let paths: [(_, _, Setter); 3] = [
            ("--symfs", &self.symfs, Reader::symfs),
            ("--kallsyms", &self.kallsyms, Reader::kallsyms),
            ("--vmlinux", &self.vmlinux, Reader::vmlinux),
        ];
        for (flag, path, set) in paths {
            let Some(path) = path else { continue };
            path.metadata()
                .map_err(|it| Failure::cannot(format_args!("{flag} {}: {it}", path.display())))?;
            reader = set(reader, path.clone());
        }
        Ok(reader)
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The browser and annotation")]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct ScreenArgs {
    /// Write text, even to a terminal
    #[arg(long, alias = "stdio2", overrides_with = "tui")]
    stdio: bool,
    /// Open the browser, which is the default on a terminal
    #[arg(long, visible_alias = "gui")]
    tui: bool,
    /// Draw with nothing but ASCII, whatever the locale and TERM say
    #[arg(long)]
    pub(crate) ascii: bool,
    /// Disassemble with this program [default: in process for x86 and arm64, else an objdump on the path]
    #[arg(long, value_name = "PROGRAM")]
    objdump: Option<PathBuf>,
    /// Show no source lines between instructions
    #[arg(long)]
    no_source: bool,
}

impl ScreenArgs {
    /// Whether the browser is meant. It is not by default if a format or an output is named.
    pub(crate) fn wants_browser(
        &self,
        has_format: bool,
        output: Option<&Path>,
    ) -> Result<bool, Failure> {
        let is_possible = crate::screen::is_available();
        match (self.tui, has_format || output.is_some()) {
            (true, true) => Err(Failure::usage("the browser has no --format and no -o")),
            (true, false) if !is_possible => {
                Err(Failure::cannot("the browser needs a terminal; --stdio writes text"))
            }
            (_, is_written) => Ok(is_possible && !is_written && !self.stdio),
        }
    }

    pub(crate) fn annotator(&self) -> Annotator {
        self.objdump.iter().fold(Annotator::new(), Annotator::objdump).source(!self.no_source)
    }
}
