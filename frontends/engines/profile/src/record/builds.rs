//! The build ids of what is mapped.
//!
//! A file's id is read when its mapping is first seen, and not at the end: by then a build may have
//! replaced it, or the recording may have been killed.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use pmuscope_core::Sampling;
use pmuscope_core::internal::Files;
use pmuscope_perf_data::Mapping;
use pmuscope_perf_data::layout::{KERNEL_PATH, KERNEL_PID, PROT_EXEC, misc};
use pmuscope_perf_data::write::put_build_id;
use pmuscope_symbols::BuildId;

use super::existing::mappings;
use super::ranged_file::RangedFile;

/// A file's device, inode and time of change. A copy over it keeps the first two.
type Identity = (u64, u64, [i64; 2]);

#[derive(Debug, Default)]
pub(crate) struct Builds {
    of_files: HashMap<Identity, Option<BuildId>>,
    vdso: OnceLock<Option<(u64, BuildId)>>,
    /// The entries of the file's table of build ids.
    listed: BTreeSet<Vec<u8>>,
}

impl Builds {
    /// The id of a mapping of code, if it has one that can still be read.
    pub(crate) fn of(&mut self, machine: &impl Sampling, mapping: &Mapping<'_>) -> Option<BuildId> {
        let in_notes = |path: &str| BuildId::in_notes(&Files(machine).bytes(path).ok()?);
        let (side, name, id) = match mapping.path {
            _ if mapping.protection & PROT_EXEC == 0 => return None,
            path if mapping.pid == KERNEL_PID && path.starts_with(KERNEL_PATH.as_bytes()) => {
                (misc::KERNEL, KERNEL_PATH.as_bytes(), in_notes("/sys/kernel/notes")?)
            }
            path @ [b'[', module @ .., b']'] if mapping.pid == KERNEL_PID => {
                let module = str::from_utf8(module).ok()?;
                (
                    misc::KERNEL,
                    path,
                    in_notes(&format!("/sys/module/{module}/notes/.note.gnu.build-id"))?,
                )
            }
            // It stays out of the table: perf would then look for it in its cache and nowhere else.
            b"[vdso]" => {
                // A 32-bit program has a vdso of its own, and no address above 4 GiB.
                let is_narrow = |start| u32::try_from(start).is_ok();
                let own = self.vdso.get_or_init(|| own_vdso(machine));
                return own
                    .filter(|own| is_narrow(own.0) == is_narrow(mapping.start))
                    .map(|own| own.1);
            }
            _ if mapping.inode == 0 => return None,
            path if machine.is_local() => (misc::USER, path, self.of_file(mapping)?),
            path => {
                let file = RangedFile::new(machine, str::from_utf8(path).ok()?, 0);
                (misc::USER, path, BuildId::read(file)?)
            }
        };
        let mut entry = Vec::new();
        put_build_id(&mut entry, side, id.as_bytes(), name);
        self.listed.insert(entry);
        Some(id)
    }

    /// The section of `perf.data` that lists them.
    pub(crate) fn table(&self) -> Vec<u8> {
        self.listed.iter().flatten().copied().collect()
    }

    fn of_file(&mut self, mapping: &Mapping<'_>) -> Option<BuildId> {
        let Mapping { pid, start, len, .. } = *mapping;
        // The others reach into a container, and to a file that has been deleted.
        let paths = [
            mapping.path.to_vec(),
            [format!("/proc/{pid}/root").as_bytes(), mapping.path].concat(),
            format!("/proc/{pid}/map_files/{start:x}-{:x}", start.wrapping_add(len)).into(),
        ];
        let mut paths = paths.iter().map(|path| PathBuf::from(OsStr::from_bytes(path)));
        // On btrfs and overlayfs, `stat` gives another device, and may add high bits to the inode.
        let is_mapped =
            |file: &Metadata| file.is_file() && (file.ino() ^ mapping.inode).trailing_zeros() >= 32;
        let (file, path) =
            paths.find_map(|path| Some((fs::metadata(&path).ok().filter(is_mapped)?, path)))?;
        let identity = (file.dev(), file.ino(), [file.ctime(), file.ctime_nsec()]);
        *self.of_files.entry(identity).or_insert_with(|| BuildId::read(File::open(path).ok()?))
    }
}

/// The address and the id of the vdso in the process that makes the machine's system calls.
fn own_vdso(machine: &impl Sampling) -> Option<(u64, BuildId)> {
    let maps = Files(machine).bytes("/proc/self/maps").ok()?;
    let start = mappings(0, &maps).find(|it| it.path == b"[vdso]")?.start;
    Some((start, BuildId::read(RangedFile::new(machine, "/proc/self/mem", start))?))
}
