use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::iter;
use std::path::Path;

use lzma_rust2::XzReader;
use tar::{Archive, EntryType};

use super::{Files, is_data, key};
use crate::Error;

/// As many links as Linux follows before it gives up.
const LONGEST_CHAIN: usize = 40;

/// Targets by the path of the link.
type Links = BTreeMap<String, String>;

/// Loads the data files in a `.tar.xz` archive. A link to one becomes a copy of it.
pub(super) fn load(path: &Path) -> Result<Files, Error> {
    let file = File::open(path).map_err(|error| Error::new(path.display(), error))?;
    let (mut files, links) =
        unpack(XzReader::new(BufReader::new(file), true)).map_err(|error| {
            Error::new(path.display(), format_args!("not a readable .tar.xz archive: {error}"))
        })?;
    for link in links.keys() {
        let chain = iter::successors(Some(link), |&link| links.get(link));
        let bytes = chain.take(LONGEST_CHAIN).find_map(|target| files.get(target));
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
        let target = entry.link_name()?.unwrap_or_default();
        match entry.header().entry_type() {
            EntryType::Symlink => {
                drop(links.insert(key(&path), key(&path.join("..").join(target))))
            }
            EntryType::Link => drop(links.insert(key(&path), key(&target))),
            EntryType::Regular => drop(entry.read_to_end(files.entry(key(&path)).or_default())?),
            _ => {}
        }
    }
    // The checksum comes after the last entry.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok((files, links))
}
