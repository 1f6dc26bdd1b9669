//! Finding the symbols of the recorded kernel and its modules.

mod kallsyms;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::elf::Elf;
use crate::found::{Found, Placement};
use crate::search::{check_build, open_build};
use crate::{BuildId, Problem, ProblemKind, Search};
use kallsyms::Kallsyms;

const RUNNING: &str = "/proc/kallsyms";

/// The lists read so far. The kernel and all its modules share one.
#[derive(Debug, Default)]
pub(crate) struct Kernels(Mutex<HashMap<PathBuf, Result<Arc<Kallsyms>, Problem>>>);

impl Kernels {
    /// The kernel with build `id`, whose symbol `anchor` was at `address`.
    pub(crate) fn kernel(
        &self,
        search: &Search,
        id: Option<BuildId>,
        anchor: &str,
        address: u64,
    ) -> Result<Found, Problem> {
        let placement = |now: Option<u64>| {
            Placement::Moved(now.filter(|_| address != 0).map_or(0, |at| at.wrapping_sub(address)))
        };
        let from_list = |path: &Path| {
            let list = self.list(search, path)?;
            Ok(Found::listed(list.table.clone(), placement(list.address_of(anchor))))
        };
        let from_image = |image: Elf| {
            let placement = placement(image.address_of(anchor));
            Found::image(image, placement)
        };
        if let Some(path) = &search.kallsyms {
            return from_list(path);
        }
        if let Some(path) = &search.vmlinux {
            return open_build(path, id).map(from_image);
        }
        if let Some(image) = id.and_then(|id| search.kernel_image(id)) {
            return Ok(from_image(image));
        }
        if search.remote.is_some() {
            return from_list(RUNNING.as_ref());
        }
        let running = check_running(search, "the running kernel", BuildId::of_kernel(), id);
        running.and_then(|()| from_list(RUNNING.as_ref())).or_else(|problem| {
            let cached = search.cached(id, "kallsyms").and_then(|path| from_list(&path).ok());
            let downloaded = || search.download_debug_file(id, "vmlinux".as_ref()).map(from_image);
            cached.or_else(downloaded).ok_or(problem)
        })
    }

    /// The module with build `id` that was loaded from `path` at `start`.
    pub(crate) fn module(
        &self,
        search: &Search,
        id: Option<BuildId>,
        path: &Path,
        start: u64,
    ) -> Result<Found, Problem> {
        let from_list = |path: &Path, distance| {
            Ok(Found::listed(self.list(search, path)?.table.clone(), Placement::Moved(distance)))
        };
        if let Some(path) = &search.kallsyms {
            return from_list(path, 0);
        }
        if search.remote.is_some() {
            return from_list(RUNNING.as_ref(), 0);
        }
        let name = module_name(path);
        let loaded = load_address(&name).ok_or_else(|| {
            Problem::new(ProblemKind::Missing, path.display(), "the module is not loaded")
        });
        let running = loaded.and_then(|now| {
            check_running(search, path.display(), BuildId::of_module(&name), id)?;
            from_list(RUNNING.as_ref(), now.wrapping_sub(start))
        });
        running.or_else(|problem| {
            let image = search.image(path, id).map_err(|_| problem)?;
            Ok(Found::image(image, Placement::Moved(start.wrapping_neg())))
        })
    }

    fn list(&self, search: &Search, path: &Path) -> Result<Arc<Kallsyms>, Problem> {
        let mut lists = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let open = || match search.remote {
            Some(_) if path == RUNNING => search.fetch(&[path.into()]).map(|(file, _)| file),
            _ => fs::File::open(path),
        };
        lists
            .entry(path.to_owned())
            .or_insert_with(|| Kallsyms::read(path, open()).map(Arc::new))
            .clone()
    }
}

/// Refuses a part of the running kernel that is not the recorded one.
fn check_running(
    search: &Search,
    name: impl std::fmt::Display,
    running: Option<BuildId>,
    recorded: Option<BuildId>,
) -> Result<(), Problem> {
    if recorded.is_none() && !search.may_be_this_kernel() {
        return Err(Problem::new(ProblemKind::Missing, name, "another kernel was recorded"));
    }
    check_build(name, running, recorded)
}

/// A module's name: `snd_pcm` for `[snd_pcm]` or for `/lib/modules/6.1/snd-pcm.ko.xz`.
fn module_name(path: &Path) -> String {
    let file = path.file_prefix().unwrap_or_default().to_string_lossy();
    file.trim_matches(['[', ']']).replace('-', "_")
}

fn load_address(module: &str) -> Option<u64> {
    let modules = fs::read_to_string("/proc/modules").ok()?;
    let line = modules.lines().find(|line| line.split(' ').next() == Some(module))?;
    u64::from_str_radix(line.split(' ').find_map(|word| word.strip_prefix("0x"))?, 16).ok()
}
