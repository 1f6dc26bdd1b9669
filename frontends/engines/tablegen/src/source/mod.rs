//! The files of a `pmu-events/arch` folder, wherever they came from.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, btree_map};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::iter;
use std::path::Path;

use lzma_rust2::XzReader;
use serde_json::{Value, json};
use tar::Archive;
use walkdir::WalkDir;

use crate::Error;

pub(crate) const ARCHITECTURES: [&str; 5] = ["x86", "arm64", "riscv", "powerpc", "s390"];

/// The fingerprints of known releases, since the data does not name its release.
const RELEASES: [(u64, &str); 1] = [(0xec63_ccbc_1dbd_17ac, "Linux 7.2.13")];

/// Contents by path, with `/` between folders.
type Files = BTreeMap<String, Vec<u8>>;

/// The JSON files and mapfiles of Linux's `tools/perf/pmu-events/arch`, in memory.
#[derive(Clone, Debug)]
pub struct Source {
    name: Option<String>,
    /// The files' texts by path under `arch`, without byte-order marks or carriage returns.
    files: BTreeMap<String, String>,
}

impl Source {
    /// Loads a folder or a `.tar.xz` archive, following symbolic links.
    ///
    /// It may be one architecture's folder, `arch`, or anything that contains that, up to a whole
    /// Linux tree. Fails if it cannot be read or has no architecture's `mapfile.csv`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let files = if path.is_dir() { load_folder(path) } else { load_archive(path) }?;
        let root = files.keys().find_map(|file| root_of_mapfile(file)).ok_or_else(|| {
            let folders = ARCHITECTURES.join(", ");
            let problem = format!("no pmu-events data here: no mapfile.csv in any of {folders}");
            Error::new(path.display(), problem)
        })?;
        let under_root =
            files.iter().filter_map(|(file, bytes)| Some((file.strip_prefix(root)?, bytes)));
        Ok(Self::from_files(under_root))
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
    /// Otherwise that is the Linux release if the data is recognised, or else a fingerprint.
    #[must_use]
    pub fn with_name(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// One architecture's part, under the name of the whole.
    pub(crate) fn only(&self, architecture: &str) -> Self {
        let files = self.files_under(architecture).map(|(path, text)| (path.clone(), text.clone()));
        Self { name: Some(self.name()), files: files.collect() }
    }

    pub(crate) fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| {
            let fingerprint = self.fingerprint();
            match RELEASES.iter().find(|(known, _)| *known == fingerprint) {
                Some(&(_, release)) => release.to_owned(),
                None => format!("pmu-events {fingerprint:016x}"),
            }
        })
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
        json!({ "source": self.name(), "files": self.files }).to_string()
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

    /// The hash of all files. It is FNV-1a, which unlike the standard library's hash is the same in
    /// every Rust release.
    fn fingerprint(&self) -> u64 {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        for text in self.files.iter().flat_map(<[&String; 2]>::from) {
            for &byte in text.as_bytes() {
                hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            }
        }
        hash
    }
}

/// What comes before the architecture's folder, if this is the path of a mapfile.
fn root_of_mapfile(path: &str) -> Option<&str> {
    let folder = path.strip_suffix("/mapfile.csv")?;
    let root = ARCHITECTURES.iter().find_map(|name| folder.strip_suffix(name))?;
    (root.is_empty() || root.ends_with('/')).then_some(root)
}

fn is_data(path: &Path) -> bool {
    path.extension() == Some("json".as_ref()) || path.ends_with("mapfile.csv")
}

/// A relative path as a key of [`Files`], with `.` and `..` resolved.
fn key(path: &Path) -> String {
    use std::path::Component::{Normal, ParentDir};

    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Normal(part) => parts.push(part.to_string_lossy()),
            ParentDir => drop(parts.pop()),
            _ => {}
        }
    }
    parts.join("/")
}

/// Loads the data files under a folder, by paths that start with the folder's name.
fn load_folder(folder: &Path) -> Result<Files, Error> {
    // Spares a walk through the rest of a Linux tree.
    let in_linux = folder.join("tools/perf/pmu-events/arch");
    let folder = if in_linux.is_dir() { &in_linux } else { folder };
    // An architecture is known by its folder's name, which a path such as `.` does not show.
    let real = fs::canonicalize(folder).map_err(|error| Error::new(folder.display(), error))?;
    let name = Path::new(real.file_name().unwrap_or_default());

    let mut files = Files::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(|error| Error::new(folder.display(), error))?;
        let path = entry.path();
        if entry.file_type().is_file() && is_data(path) {
            let bytes = fs::read(path).map_err(|error| Error::new(path.display(), error))?;
            files.insert(key(&name.join(path.strip_prefix(folder).unwrap_or(path))), bytes);
        }
    }
    Ok(files)
}

pub(crate) const XZ_MAGIC: &[u8] = b"\xfd7zXZ\0";

/// The most links that are followed: as many as Linux follows before it gives up.
const MAX_LINKS: usize = 40;

/// Targets by the path of the link.
type Links = BTreeMap<String, String>;

/// Loads the data files in a `.tar.xz` archive. A link to one becomes a copy of it.
fn load_archive(path: &Path) -> Result<Files, Error> {
    let file = File::open(path).map_err(|error| Error::new(path.display(), error))?;
    let (mut files, links) =
        unpack(XzReader::new(BufReader::new(file), true)).map_err(|error| {
            Error::new(path.display(), format_args!("not a readable .tar.xz archive: {error}"))
        })?;
    for link in links.keys() {
        let chain = iter::successors(Some(link), |&link| links.get(link));
        let bytes = chain.take(MAX_LINKS).find_map(|target| files.get(target));
        let bytes = bytes.ok_or_else(|| Error::new(link, "the link leads to no file"))?;
        files.insert(link.clone(), bytes.clone());
    }
    Ok(files)
}

fn unpack(tar: impl Read) -> io::Result<(Files, Links)> {
    let (mut files, mut links) = (Files::new(), Links::new());
    let mut archive = Archive::new(tar);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if !is_data(&path) {
            continue;
        }
        let kind = entry.header().entry_type();
        if kind.is_file() {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            files.insert(key(&path), bytes);
        } else if let Some(target) = entry.link_name()? {
            // A symbolic link starts from its own folder, and a hard one from the archive's top.
            let start = path.parent().filter(|_| kind.is_symlink()).unwrap_or(Path::new(""));
            links.insert(key(&path), key(&start.join(target)));
        }
    }
    // The checksum comes after the last entry.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok((files, links))
}
