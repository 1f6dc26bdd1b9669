//! Adding to a store.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use pmuscope_core::Table;
use pmuscope_sys::Signals;

use super::slot::StagedFile;
use super::{ImportedTexts, Origin, Store, Summary};
use crate::source::XZ_MAGIC;
use crate::{Descriptions, Error, Source};

const LONE_FILE: &str = "this file does not say which CPU it is for; \
                         for Intel's, name the folder that has `mapfile.csv`";

impl Store {
    /// Imports events, metrics and descriptions from anything that [`Source::open`] takes.
    ///
    /// Each architecture there replaces its earlier import, and each CPU in it keeps the built-in
    /// events and metrics that it does not define anew. The output of `perf list -j` is taken
    /// too, but gives only descriptions. Nothing changes unless all of it compiles and is written.
    pub fn import(&mut self, path: &Path) -> Result<Vec<Summary>, Error> {
        self.import_as(Origin::Imported, path)
    }

    /// Imports descriptions alone, which reach the [`Glossary`](crate::Glossary).
    ///
    /// The tables in use stay as they are, so the data may be older than they.
    pub fn import_descriptions(&mut self, path: &Path) -> Result<Vec<Summary>, Error> {
        self.import_as(Origin::Descriptions, path)
    }

    fn import_as(&mut self, origin: Origin, path: &Path) -> Result<Vec<Summary>, Error> {
        let source = match read_plain_file(path).map_err(|it| Error::new(path.display(), it))? {
            None => Source::open(path)?,
            Some(json) => match Source::of_file(path, &json) {
                Some(source) => source,
                None if json.contains("\"Events\"") => {
                    return Err(Error::new(path.display(), LONE_FILE));
                }
                None => return self.import_perf_list(path, &json),
            },
        };
        self.import_source(origin, path, &source)
    }

    fn import_perf_list(&self, path: &Path, json: &str) -> Result<Vec<Summary>, Error> {
        let summary = ImportedTexts::of_perf_list(path, json)?.summary();
        let _blocked = Signals::block();
        StagedFile::new(&self.perf_list, json.as_bytes())?.commit()?;
        Ok(vec![summary])
    }

    fn import_source(
        &mut self,
        origin: Origin,
        path: &Path,
        source: &Source,
    ) -> Result<Vec<Summary>, Error> {
        let architectures =
            origin.read(source).map_err(|error| Error::new(path.display(), error))?;
        let (mut packed, mut summaries) = (Vec::new(), Vec::new());
        for slot in self.slots.iter_mut().filter(|slot| slot.origin == origin) {
            let Some(architecture) = architectures.iter().find(|it| it.name() == slot.architecture)
            else {
                continue;
            };
            let bytes = architecture.pack(Descriptions::WithVendors)?;
            let table =
                Table::from_bytes(&bytes).map_err(|it| Error::new(slot.architecture, it))?;
            let left_out =
                architecture.left_out().filter(|_| origin == Origin::Imported).cloned().collect();
            summaries.push(Summary { left_out, ..Summary::of_table(table, origin) });
            packed.push((source.only(slot.architecture, table.source()), bytes, slot));
        }
        // Ctrl-C waits for the writing, and so leaves no temporary file.
        let (_blocked, mut staged) = (Signals::block(), Vec::new());
        for (source, bytes, slot) in packed {
            staged.extend(slot.stage(&source, &bytes)?);
        }
        staged.into_iter().try_for_each(StagedFile::commit)?;
        Ok(summaries)
    }
}

/// The content of anything but a folder or an archive. It is opened once, so it may be a pipe.
fn read_plain_file(path: &Path) -> io::Result<Option<String>> {
    /// Keeps a disk image, named by mistake, from filling the memory.
    const LIMIT_MIB: u32 = 256;

    if path.is_dir() {
        return Ok(None);
    }
    let mut file = BufReader::new(File::open(path)?);
    if file.fill_buf()?.starts_with(XZ_MAGIC) {
        return Ok(None);
    }
    pmuscope_text::read_to_string(file, LIMIT_MIB).map(Some)
}
