//! The files of the vendors' event data, wherever they came from.

mod format;
mod load;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, btree_map};
use std::path::Path;

use serde_json::{Value, json};

pub use self::format::Format;
use self::load::Files;
pub(crate) use self::load::XZ_MAGIC;
use crate::Error;

pub(crate) const ARCHITECTURES: [&str; 5] = ["x86", "arm64", "riscv", "powerpc", "s390"];

/// Event data in any of the [`Format`]s, in memory.
#[derive(Clone, Debug)]
pub struct Source {
    name: Option<String>,
    /// The files' texts, without byte-order marks or carriage returns. Linux's are by their paths
    /// under `arch`, and the others are in their [`Format::folder`].
    files: BTreeMap<String, String>,
}

impl Source {
    /// Loads a folder, a `.tar.xz` archive or one of Arm's files, following symbolic links.
    ///
    /// It may be anything that contains data in any of the formats, up to a whole Linux tree or a
    /// folder of several vendors' repositories. Fails if it cannot be read or has no such data.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::among(&load::load(path)?).ok_or_else(|| {
            let problem = "no pmu-events data here, and none of Intel's or Arm's: expected a \
                           mapfile.csv of Linux's or of intel/perfmon's with the files that it names, \
                           or Arm's JSON file for a core";
            Error::new(path.display(), problem)
        })
    }

    /// The source that is one file, if that is one of Arm's.
    pub(crate) fn of_file(path: &Path, json: &str) -> Option<Self> {
        let name = path.file_stem().unwrap_or_default().display();
        Self::among(&[(format!("{name}.json"), json.into())].into())
    }

    fn among(files: &Files) -> Option<Self> {
        let files = format::recognise(files);
        let source = Self::from_files(files.iter().map(|(path, bytes)| (path.as_str(), bytes)));
        Some(source).filter(|_| !files.is_empty())
    }

    /// Adds the files of another source, in the formats that this one has none of.
    #[must_use]
    pub fn join(mut self, mut other: Self) -> Self {
        let known: Vec<_> = Format::ALL.into_iter().filter(|&it| self.has(it)).collect();
        other.files.retain(|path, _| !known.contains(&Format::of(path)));
        self.files.append(&mut other.files);
        self
    }

    /// Whether any of it is in this format.
    pub fn has(&self, format: Format) -> bool {
        self.files.keys().any(|path| Format::of(path) == format)
    }

    /// Takes the contents of files by their paths under `arch`, such as `x86/mapfile.csv`.
    pub fn from_files<'p>(files: impl IntoIterator<Item = (&'p str, impl AsRef<[u8]>)>) -> Self {
        let files = files.into_iter().map(|(path, bytes)| {
            (path.to_owned(), pmuscope_text::to_string(bytes.as_ref()).replace("\r\n", "\n"))
        });
        Self { name: None, files: files.collect() }
    }

    /// Sets the name that its tables will give as their source.
    ///
    /// Otherwise that is the release of each format if the data is recognised, or else a fingerprint.
    #[must_use]
    pub fn with_name(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// One architecture's part, under the name that it has in the whole.
    pub(crate) fn only(&self, architecture: &str, name: &str) -> Self {
        let folders = Format::ALL.into_iter().filter_map(|format| format.folder(architecture));
        let files = folders.flat_map(|folder| self.files_under(folder));
        let files = files.map(|(path, text)| (path.clone(), text.clone()));
        Self { name: Some(name.to_owned()), files: files.collect() }
    }

    /// The name that was given to all of it.
    pub(crate) fn given_name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The name of its data in one format: a release, or else a fingerprint.
    pub(crate) fn release(&self, format: Format) -> String {
        // FNV-1a, which unlike the standard library's hash is the same in every Rust release.
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        let files = self.files.iter().filter(|(path, _)| Format::of(path) == format);
        for text in files.flat_map(<[&String; 2]>::from) {
            for &byte in text.as_bytes() {
                hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            }
        }
        format.release(hash)
    }

    /// The lines that hold the vendors' descriptions, among other things.
    pub(crate) fn prose(&self) -> impl Iterator<Item = &str> {
        let lines = self.files.values().flat_map(|text| text.lines());
        lines.filter(|line| line.contains("escri") || line.contains("\"title\""))
    }

    pub(crate) fn has_folder(&self, folder: &str) -> bool {
        self.files_under(folder).next().is_some()
    }

    pub(crate) fn file(&self, path: &str) -> Option<&str> {
        self.files.get(path).map(String::as_str)
    }

    /// The paths and contents of the JSON files under a folder, at any depth, in order of path.
    pub(crate) fn json_under(&self, folder: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        let files = self.files_under(folder);
        let json = files.filter(|(path, _)| Path::new(path).extension() == Some("json".as_ref()));
        json.map(|(path, text)| (path.as_str(), text.as_str()))
    }

    /// The JSON files directly in a folder, each with its path.
    pub(crate) fn json_in(&self, folder: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        let length = folder.len();
        self.json_under(folder).filter(move |(path, _)| path.rfind('/') == Some(length))
    }

    /// The source as one JSON document, so that one rename replaces it.
    ///
    /// Users' stores hold these, so every later release must read them.
    pub(crate) fn to_bundle(&self) -> String {
        json!({ "source": self.name, "files": self.files }).to_string()
    }

    /// Reads the bundle that the file at `path` held.
    pub(crate) fn from_bundle(path: &Path, bundle: &[u8]) -> Result<Self, Error> {
        let read = || -> serde_json::Result<Self> {
            let mut fields: serde_json::Map<String, Value> = serde_json::from_slice(bundle)?;
            let mut take = |field| fields.remove(field).unwrap_or_default();
            Ok(Self {
                name: Some(serde_json::from_value(take("source"))?),
                files: serde_json::from_value(take("files"))?,
            })
        };
        read().map_err(|error| {
            Error::new(path.display(), format_args!("damaged ({error}); import it again"))
        })
    }

    fn files_under(&self, folder: &str) -> btree_map::Range<'_, String, String> {
        // `0` is the character after `/`.
        self.files.range(format!("{folder}/")..format!("{folder}0"))
    }
}
