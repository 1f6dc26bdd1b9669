//! `pmuscope manuals`: man pages and completions, from the definitions of the flags.

use std::path::Path;
use std::{fs, io};

use clap::CommandFactory;
use clap_complete::{Generator, Shell};
use pmuscope_host::Failure;

use super::Cli;

pub(crate) fn run(folder: &Path) -> Result<(), Failure> {
    write(folder).map_err(|error| {
        Failure::cannot(format_args!("cannot write to {}: {error}", folder.display()))
    })
}

fn write(folder: &Path) -> io::Result<()> {
    let folder = pmuscope_host::output::resolve(folder)?;
    let [pages, completions] = ["man", "completions"].map(|name| folder.join(name));
    [&pages, &completions].into_iter().try_for_each(fs::create_dir_all)?;
    clap_mangen::generate_to(Cli::command(), pages)?;
    [Shell::Bash, Shell::Fish, Shell::Zsh].into_iter().try_for_each(|shell| {
        // In memory first, since the generator panics if a write fails.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "pmuscope", &mut script);
        fs::write(completions.join(shell.file_name("pmuscope")), script)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_of_each_command_are_there() {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path()).unwrap();
        for file in ["man/pmuscope-topdown.1", "completions/pmuscope.bash", "completions/_pmuscope"]
        {
            assert!(
                fs::read_to_string(folder.path().join(file)).unwrap().contains("drilldown"),
                "{file}"
            );
        }
    }
}
