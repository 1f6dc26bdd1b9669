//! A file to compare, and telling from its content what it holds.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use pmuscope_import::Input;
use pmuscope_profile::{Profile, Reader};

use crate::args::DiffArgs;
use crate::failure::Failure;
use crate::report::input;

/// It can be read more than once: a pipe is copied to a temporary file.
pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    pub(super) name: String,
    file: File,
}

impl<'a> Source<'a> {
    pub(super) fn open(path: &'a Path) -> Result<Self, Failure> {
        let open = || {
            let mut file = input::open(path)?;
            if path != "-" && (path.is_file() || path.is_dir()) {
                return Ok(file);
            }
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut file, &mut copy).map(|_| copy)
        };
        let name = input::name(path);
        Ok(Self { path, file: open().map_err(|error| unreadable(&name, &error))?, name })
    }

    pub(super) fn rewound(&self) -> Result<File, Failure> {
        let file = (&self.file).rewind().and_then(|()| self.file.try_clone());
        file.map_err(|error| unreadable(&self.name, &error))
    }

    /// `None` for counts, and for what is neither: the reader of counts will say what is wrong with it.
    pub(super) fn profile(
        &self,
        args: &DiffArgs,
        reader: &Reader,
    ) -> Result<Option<Profile>, Failure> {
        let has_counts = match Input::open(self.rewound()?, args.file.decimal_mark) {
            Ok(Input::Recording(_)) => true,
            Ok(Input::Perf(mut counts)) => matches!(counts.next_block(), Ok(Some(_))),
            Err(_) => false,
        };
        if has_counts {
            return Ok(None);
        }
        match input::read_open(self.rewound()?, self.path, reader.clone()) {
            Ok(profile) => Ok(Some(profile)),
            Err(error) if error.is_unknown_kind() => Ok(None),
            Err(error) => Err(input::explain(&self.name, &error)),
        }
    }
}

fn unreadable(name: &str, error: &io::Error) -> Failure {
    Failure::cannot(format_args!("cannot read {name}: {error}"))
}
