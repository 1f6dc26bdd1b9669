//! A machine's `/sys` and `/proc`, copied into a folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pmuscope_core::{Attr, Control, CpuIdentity, Descriptor, Errno, Kernel, Subject};

/// A kernel that has files but no counters.
pub(crate) struct SavedMachine {
    folder: Option<PathBuf>,
}

impl SavedMachine {
    /// A machine with no files, so that an assumed machine learns nothing from the local one.
    pub(crate) const EMPTY: Self = Self { folder: None };

    pub(crate) fn new(folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()) }
    }

    fn locate(&self, path: &str) -> io::Result<PathBuf> {
        let folder = self.folder.as_ref().ok_or(io::ErrorKind::NotFound)?;
        Ok(folder.join(path.trim_start_matches('/')))
    }
}

impl Kernel for SavedMachine {
    fn open(
        &self,
        _: &Attr,
        _: Subject<'_>,
        _: Option<u32>,
        _: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        Err(Errno::ENOSYS)
    }

    fn read(&self, _: Descriptor, _: &mut [u64]) -> Result<usize, Errno> {
        Err(Errno::EBADF)
    }

    fn control(&self, _: Descriptor, _: Control) -> Result<(), Errno> {
        Err(Errno::EBADF)
    }

    fn close(&self, _: Descriptor) {}

    fn read_file(&self, path: &str, mut buffer: &mut [u8]) -> Result<usize, Errno> {
        let room = buffer.len();
        let file = self.locate(path).and_then(File::open).map_err(errno)?;
        io::copy(&mut file.take(room as u64), &mut buffer).map_err(errno)?;
        Ok(room - buffer.len())
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        for entry in self.locate(path).and_then(fs::read_dir).map_err(errno)? {
            visit(&entry.map_err(errno)?.file_name().to_string_lossy());
        }
        Ok(())
    }

    fn identify_cpu(&self) -> CpuIdentity {
        self.folder.as_deref().map(crate::doctor::saved_identity).unwrap_or_default()
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is made for `map_err`")]
fn errno(error: io::Error) -> Errno {
    let number = error.raw_os_error().and_then(|number| number.try_into().ok());
    number.map_or(Errno::ENOENT, Errno::new)
}
