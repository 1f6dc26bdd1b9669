//! Loads the data files of a folder or an archive.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::iter;
use std::path::Path;

use pmuscope_import::decompress;
use tar::Archive;
use walkdir::WalkDir;

use crate::Error;

/// Contents by path, with `/` between folders.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

/// The JSON files and mapfiles of a folder or a `.tar.xz` archive, or one JSON file.
pub(super) fn load(path: &Path) -> Result<Files, Error> {
    if path.is_dir() {
        load_folder(path)
    } else if is_data(path) {
        let bytes = fs::read(path).map_err(|error| Error::new(path.display(), error))?;
        Ok([(key(path), bytes)].into())
    } else {
        load_archive(path)
    }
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
        decompress(file).and_then(|(archive, _)| unpack(archive)).map_err(|error| {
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
