//! The files of one import, which are replaced whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use pmuscope_core::Table;
use tempfile::{Builder, NamedTempFile};

use super::{Origin, if_present, remove};
use crate::{Descriptions, Error, Source, pack};

/// The place for one architecture's import: its source, and the table packed from that.
#[derive(Debug)]
pub(super) struct Slot {
    pub(super) origin: Origin,
    pub(super) architecture: &'static str,
    source: PathBuf,
    cache: PathBuf,
    loaded: OnceLock<Result<Option<Vec<u8>>, Error>>,
}

impl Slot {
    pub(super) fn new(root: &Path, part: &str, origin: Origin, architecture: &'static str) -> Self {
        Self {
            origin,
            architecture,
            source: root.join(format!("{part}/{architecture}.json")),
            cache: root.join(format!("cache/{part}-{architecture}.table")),
            loaded: OnceLock::new(),
        }
    }

    /// The table, if one was imported. It is read from disk once.
    pub(super) fn table(&self) -> Result<Option<Table<'_>>, Error> {
        let bytes = self.loaded.get_or_init(|| self.load()).as_ref().map_err(Clone::clone)?;
        let table = bytes.as_deref().map(Table::from_bytes).transpose();
        table.map_err(|error| Error::new(self.cache.display(), error))
    }

    /// Writes a new source and its table. The cache comes first, since a wrong one does no harm.
    pub(super) fn stage(
        &mut self,
        source: &Source,
        table: &[u8],
    ) -> Result<[StagedFile; 2], Error> {
        self.loaded.take();
        let source = StagedFile::new(&self.source, source.to_bundle().as_bytes())?;
        Ok([stage_cache(&self.cache, table, &source.metadata)?, source])
    }

    /// Removes the import, and says whether there was one.
    pub(super) fn clear(&mut self) -> Result<bool, Error> {
        self.loaded.take();
        remove(&self.cache)?;
        remove(&self.source)
    }

    fn load(&self) -> Result<Option<Vec<u8>>, Error> {
        let Some(source) = if_present(&self.source, fs::metadata(&self.source))? else {
            return Ok(None);
        };
        match read_cache(&self.cache, &source) {
            Some(table) => Ok(Some(table)),
            None => self.rebuild(&source).map(Some),
        }
    }

    fn rebuild(&self, metadata: &Metadata) -> Result<Vec<u8>, Error> {
        let place = self.source.display();
        let bundle = fs::read(&self.source).map_err(|error| Error::new(&place, error))?;
        let read = self.origin.read(&Source::from_bundle(&self.source, &bundle)?);
        let read = read.map_err(|error| Error::new(&place, error))?;
        let architecture = read.iter().find(|it| it.name() == self.architecture);
        let architecture =
            architecture.ok_or_else(|| Error::new(&place, "it has no mapfile; import it again"))?;
        let table = architecture.pack(Descriptions::WithVendors)?;
        // A store that cannot be written is slow, but still right.
        let _ = stage_cache(&self.cache, &table, metadata).and_then(StagedFile::commit);
        Ok(table)
    }
}

/// The table in a cache, if it is intact and this release packed it from that source file.
fn read_cache(path: &Path, source: &Metadata) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path).ok()?;
    let (table, stored) = bytes.split_last_chunk()?;
    let length = (checksum(table, source) == *stored).then_some(table.len())?;
    bytes.truncate(length);
    Some(bytes)
}

fn stage_cache(path: &Path, table: &[u8], source: &Metadata) -> Result<StagedFile, Error> {
    StagedFile::new(path, &[table, &checksum(table, source)].concat())
}

/// The checksum that follows a cached table. It also covers who packed the table and from what, so one
/// comparison finds a cache that is damaged, another release's, or left from an earlier import.
fn checksum(table: &[u8], source: &Metadata) -> [u8; 4] {
    let modified = source.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let mut hasher = flate2::Crc::new();
    // Our own metrics and descriptions may change with any release.
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    hasher.update(&pack::VERSION.to_le_bytes());
    hasher.update(&source.len().to_le_bytes());
    hasher.update(&modified.unwrap_or_default().as_nanos().to_le_bytes());
    hasher.update(table);
    hasher.sum().to_le_bytes()
}

/// A file's next content, written beside it. Dropping this leaves the file as it was.
pub(super) struct StagedFile {
    file: NamedTempFile,
    destination: PathBuf,
    /// The new file's length and time of modification, which a rename keeps.
    metadata: Metadata,
}

impl StagedFile {
    pub(super) fn new(destination: &Path, content: &[u8]) -> Result<Self, Error> {
        let stage = || -> io::Result<Self> {
            let folder = destination.parent().unwrap_or(destination);
            fs::create_dir_all(folder)?;
            // An ordinary temporary file would be closed to other users, whatever the umask.
            let mut file = Builder::new().make_in(folder, |path| File::create_new(path))?;
            // Its own way of writing would put the temporary name in an error.
            file.as_file_mut().write_all(content)?;
            file.as_file().sync_all()?;
            let metadata = file.as_file().metadata()?;
            Ok(Self { file, destination: destination.to_owned(), metadata })
        };
        stage().map_err(|error| Error::new(destination.display(), error))
    }

    /// Replaces the file in one step.
    pub(super) fn commit(self) -> Result<(), Error> {
        let Self { file, destination, .. } = self;
        file.persist(&destination).map_err(|it| Error::new(destination.display(), it.error))?;
        Ok(())
    }
}
