//! Split DWARF, which leaves a unit's functions in a `.dwo` file, or in a `.dwp` package of them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use addr2line::SplitDwarfLoad;
use gimli::{Dwarf, DwarfPackage};

use super::sections::{self, Reader};
use crate::elf::Elf;
use crate::{Problem, ProblemKind, Search};

/// The parts that were split off one binary's debug information.
pub(crate) struct SplitFiles {
    search: Search,
    /// The paths of the binary and of its debug file, which the parts may be beside.
    neighbours: Vec<PathBuf>,
    packages: OnceLock<Vec<DwarfPackage<Reader>>>,
    /// Of those that were met, the first by its text, which does not depend on the threads.
    problem: Mutex<Option<Problem>>,
}

impl SplitFiles {
    pub(crate) fn new(search: Search, mut neighbours: Vec<PathBuf>) -> Self {
        neighbours.dedup();
        Self { search, neighbours, packages: OnceLock::new(), problem: Mutex::default() }
    }

    /// The unit that is `wanted`, from a package or else from its own file.
    pub(super) fn load(&self, wanted: &SplitDwarfLoad<Reader>) -> Option<Arc<Dwarf<Reader>>> {
        let open =
            |path: &PathBuf| sections::package(&Elf::open(&path.with_added_extension("dwp")).ok()?);
        let packages =
            self.packages.get_or_init(|| self.neighbours.iter().filter_map(open).collect());
        let found =
            packages.iter().find_map(|it| it.find_cu(wanted.dwo_id, &wanted.parent).ok()?);
        match found.map_or_else(|| self.own_file(wanted), Ok) {
            Ok(unit) => Some(Arc::new(unit)),
            Err(problem) => {
                let mut kept = self.problem.lock().ok()?;
                *kept = kept.take().into_iter().chain([problem]).min_by_key(Problem::to_string);
                None
            }
        }
    }

    pub(super) fn problem(&self) -> Option<Problem> {
        self.problem.lock().ok()?.clone()
    }

    /// The `.dwo` where the compiler left it, or else beside the binary.
    fn own_file(&self, wanted: &SplitDwarfLoad<Reader>) -> Result<Dwarf<Reader>, Problem> {
        let [folder, name] = [&wanted.comp_dir, &wanted.path]
            .map(|bytes| Path::new(OsStr::from_bytes(bytes.as_deref().unwrap_or_default())));
        open(&self.search.rooted(folder.join(name)), wanted).or_else(|problem| {
            let names = [
                (name.is_relative() && self.search.remote.is_none()).then_some(name.as_os_str()),
                name.file_name(),
            ];
            let beside = |name| self.neighbours.iter().map(move |it| it.with_file_name(name));
            let mut paths = names.into_iter().flatten().flat_map(beside);
            paths.find_map(|path| open(&path, wanted).ok()).ok_or(problem)
        })
    }
}

/// Opens the `.dwo` at `path`, unless it holds another unit than the one that is `wanted`.
fn open(path: &Path, wanted: &SplitDwarfLoad<Reader>) -> Result<Dwarf<Reader>, Problem> {
    let file = Elf::open(path)?;
    let checked = || {
        let mut dwarf = sections::split(&file)?;
        dwarf.make_dwo(&wanted.parent);
        let id = dwarf.unit(dwarf.units().next().ok()??).ok()?.dwo_id?;
        (id == wanted.dwo_id).then_some(dwarf)
    };
    let mismatch = || Problem::new(ProblemKind::Mismatch, path.display(), "it is of another build");
    checked().ok_or_else(mismatch)
}
