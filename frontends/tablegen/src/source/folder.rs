use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::{Files, is_data, key};
use crate::Error;

/// Loads the data files under a folder.
pub(super) fn load(folder: &Path) -> Result<Files, Error> {
    // Spares a walk through the rest of a Linux tree.
    let in_linux = folder.join("tools/perf/pmu-events/arch");
    let folder = if in_linux.is_dir() { &in_linux } else { folder };

    let mut files = Files::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(|error| Error::new(folder.display(), error))?;
        let path = entry.path();
        if entry.file_type().is_file() && is_data(path) {
            let bytes = fs::read(path).map_err(|error| Error::new(path.display(), error))?;
            files.insert(key(path.strip_prefix(folder).unwrap_or(path)), bytes);
        }
    }
    Ok(files)
}
