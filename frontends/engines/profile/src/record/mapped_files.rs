//! The very files that the sampled processes map.
//!
//! A file is opened when its mapping is first seen, and kept. By the end of the run its process may
//! be gone with its mount namespace, and a build may have put another file at its path.
//!
//! One that changed in the last hour is copied, since a build may overwrite it in place. A process
//! that lives for about a millisecond, in a namespace that ends with it, can be gone too soon.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use pmuscope_core::Sampling;
use pmuscope_core::internal::Files;
use pmuscope_perf_data::layout::{KERNEL_PATH, KERNEL_PID, misc};
use pmuscope_perf_data::write::{PendingRecord, put_build_id};
use pmuscope_perf_data::{Map, Mapping};
use pmuscope_symbols::ProblemKind::{Mismatch, Missing};
use pmuscope_symbols::{BuildId, Search, Source, Symbolizer};
use rustix::fs::{Mode, OFlags};

use super::existing::mappings;
use super::perf_map::PerfMap;
use crate::read::{Code, code_of};

/// A file that was changed this lately may be overwritten in place by the next build, so it is copied.
const RECENT: Duration = Duration::from_hours(1);
const MOST_BYTES_OF_A_COPY: u64 = 16 << 20;
const MOST_BYTES_COPIED: u64 = 256 << 20;
/// Linkers put the build id at the start of a file, and the kernel looks only in its first page.
const BYTES_WITH_BUILD_ID: usize = 16 << 10;
/// How many ancestors may lend their root folder to a process that has ended.
const MOST_ANCESTORS: usize = 8;
/// The kinds of file system on which `stat` gives another device than a mapping has.
const BTRFS_AND_OVERLAYFS: [u64; 2] = [0x9123_683e, 0x794c_7630];

const NOT_REACHED: &str =
    "the file that was mapped had been replaced, or was out of reach, when it was recorded";

/// The files of the mappings that have been seen.
pub(super) struct MappedFiles {
    /// It gets each file at once, for unwinding.
    pub(super) symbolizer: Arc<Symbolizer>,
    search: Search,
    kept: HashMap<Source, Kept>,
    perf_maps: HashMap<Source, PerfMap>,
    /// By device, inode and time of change.
    build_ids: HashMap<(u64, u64, SystemTime), Option<BuildId>>,
    parents: HashMap<u32, u32>,
    bytes_copied: u64,
    vdso: OnceLock<Option<(u64, BuildId)>>,
    /// The entries of the file's table of build ids.
    listed: BTreeSet<Vec<u8>>,
}

enum Kept {
    /// With its time of modification, which must stay the same.
    Binary(File, Option<SystemTime>),
    Growing(File),
    /// Where on another machine it may be fetched from, with its build id if it has one.
    Remote(Vec<PathBuf>, Option<BuildId>),
    NotReached,
}

impl MappedFiles {
    pub(super) fn new(search: &Search) -> Self {
        Self {
            symbolizer: Arc::new(Symbolizer::new(search.clone())),
            search: search.clone(),
            kept: HashMap::new(),
            perf_maps: HashMap::new(),
            build_ids: HashMap::new(),
            parents: HashMap::new(),
            bytes_copied: 0,
            vdso: OnceLock::new(),
            listed: BTreeSet::new(),
        }
    }

    pub(super) fn add_fork(&mut self, pid: u32, parent: u32) {
        self.parents.insert(pid, parent);
    }

    /// The processes whose forks have been seen.
    pub(super) fn forked(&self) -> Vec<u32> {
        self.parents.keys().copied().collect()
    }

    /// Keeps the file of an `MMAP2` record, and has the record identify it.
    ///
    /// `time` is that of the mapping, or `None` if it was there when it was looked at.
    pub(super) fn add(
        &mut self,
        machine: &impl Sampling,
        record: &mut PendingRecord<'_>,
        time: Option<SystemTime>,
    ) -> Option<()> {
        let map = Map::parse(record.record()).filter(|map| map.is_code)?;
        let (mut id, path) = (BuildId::new(&map.build_id), map.path.clone());
        let mapping = Mapping::parse(record.record())?;
        if mapping.pid == KERNEL_PID || path == "[vdso]" {
            let id = self.of_kernel(machine, &mapping)?;
            record.set_build_id(id.as_bytes());
            return Some(());
        }
        match code_of(map)? {
            Code::File(source) | Code::JitDump(source) if !machine.is_local() => {
                let paths = self.paths(&mapping).filter(|path| !path.ends_with("exe")).collect();
                id = self.locate(machine, (source, id), paths, record);
            }
            Code::Generated(source) => {
                self.perf_maps
                    .entry(source)
                    .or_insert_with(|| PerfMap::locate(machine, mapping.pid, time));
            }
            Code::JitDump(source) => {
                let (file, _) = self.open_by_inode(&mapping, None)?;
                self.kept.insert(source, Kept::Growing(file));
            }
            Code::File(source) if id.is_some() && self.kept.contains_key(&source) => {}
            Code::File(source) if id.is_some() => {
                let is_mapped = |file: &File| BuildId::read(file) == id;
                let found = self.paths(&mapping).filter_map(|it| open(&it)).find(is_mapped);
                if let Some(file) = found {
                    self.keep(source, file);
                }
            }
            Code::File(_) => {
                let file = self.open_by_inode(&mapping, time);
                id = self.identify(record, file);
            }
        }
        record.set_build_id(id?.as_bytes());
        self.list(misc::USER, id?, path.as_bytes());
        Some(())
    }

    /// The section of `perf.data` that lists the build ids.
    pub(super) fn table(&self) -> Vec<u8> {
        self.listed.iter().flatten().copied().collect()
    }

    /// A symbolizer that has the files that are still as they were mapped, and the perf maps.
    pub(super) fn into_symbolizer(self, machine: &impl Sampling) -> Symbolizer {
        let symbolizer = Symbolizer::new(self.search.clone());
        for (source, kept) in self.kept {
            match kept {
                Kept::Binary(file, then) if modified(&file) == then => {
                    symbolizer.provide(source, file);
                }
                Kept::Binary(..) => {
                    symbolizer.refuse(source, Mismatch, "it was overwritten while it was recorded");
                }
                Kept::Growing(file) => symbolizer.provide(source, file),
                Kept::Remote(paths, _) => symbolizer.suggest(source, paths),
                Kept::NotReached => symbolizer.refuse(source, Mismatch, NOT_REACHED),
            }
        }
        for (source, map) in self.perf_maps {
            match map.open(Files(machine), &self.search) {
                Ok(Some(file)) => symbolizer.provide(source, file),
                Ok(None) => symbolizer.refuse(source, Missing, "it was not found"),
                Err(cause) => symbolizer.refuse(source, Mismatch, &cause),
            }
        }
        symbolizer
    }

    /// Notes where a file of another machine is, and returns its build id. It is fetched only if an
    /// address in it is looked up.
    fn locate(
        &mut self,
        machine: &impl Sampling,
        (source, id): (Source, Option<BuildId>),
        paths: Vec<PathBuf>,
        record: &mut PendingRecord<'_>,
    ) -> Option<BuildId> {
        if let Some(Kept::Remote(_, id)) = self.kept.get(&source) {
            return *id;
        }
        let read = |path: &PathBuf| {
            let (mut start, path) = (vec![0; BYTES_WITH_BUILD_ID], path.to_str()?);
            let len = machine.read_file(path, &mut start).ok()?;
            Some(BuildId::read(io::Cursor::new(&start[..len])))
        };
        let id = id.or_else(|| paths.iter().find_map(read)?);
        self.kept.insert(source, Kept::Remote(paths.clone(), id));
        id.inspect(|id| record.set_build_id(id.as_bytes()));
        let (Code::File(source) | Code::JitDump(source)) = code_of(Map::parse(record.record())?)?
        else {
            return id;
        };
        self.symbolizer.suggest(source.clone(), paths.clone());
        self.kept.insert(source, Kept::Remote(paths, id));
        id
    }

    /// Has a record that gave an inode name what was found of its file, and returns its build id.
    fn identify(
        &mut self,
        record: &mut PendingRecord<'_>,
        found: Option<(File, Metadata)>,
    ) -> Option<BuildId> {
        let mut id = None;
        // An inode's number is used again, and its content may change.
        let mut generation = u64::MAX;
        if let Some((file, status)) = &found {
            let key = (status.dev(), status.ino(), changed(status));
            id = *self.build_ids.entry(key).or_insert_with(|| BuildId::read(file));
            generation = status
                .mtime()
                .wrapping_mul(1_000_000_000)
                .wrapping_add(status.mtime_nsec())
                .cast_unsigned();
        }
        match id {
            Some(id) => record.set_build_id(id.as_bytes()),
            None => record.set_generation(generation),
        }
        let Code::File(source) = code_of(Map::parse(record.record())?)? else { return id };
        match found {
            _ if self.kept.contains_key(&source) => {}
            Some((file, _)) => self.keep(source, file),
            None => drop(self.kept.insert(source, Kept::NotReached)),
        }
        id
    }

    fn keep(&mut self, source: Source, file: File) {
        let file = self.copy_if_recent(&file).unwrap_or(file);
        if let Ok(same) = file.try_clone() {
            self.symbolizer.provide(source.clone(), same);
        }
        let modified = modified(&file);
        self.kept.insert(source, Kept::Binary(file, modified));
    }

    fn copy_if_recent(&mut self, mut file: &File) -> Option<File> {
        let status = file.metadata().ok()?;
        let room = MOST_BYTES_OF_A_COPY.min(MOST_BYTES_COPIED - self.bytes_copied);
        if status.len() > room || changed(&status).elapsed().is_ok_and(|age| age > RECENT) {
            return None;
        }
        self.bytes_copied += status.len();
        let mut copy = tempfile::tempfile().ok()?;
        io::Seek::rewind(&mut file).and_then(|()| io::copy(&mut file, &mut copy)).ok()?;
        let then = status.modified().ok().filter(|&then| modified(file) == Some(then))?;
        copy.set_modified(then).ok().map(|()| copy)
    }

    /// Opens the file that has the mapping's inode, unless it has changed since `time`.
    fn open_by_inode(
        &self,
        mapping: &Mapping<'_>,
        time: Option<SystemTime>,
    ) -> Option<(File, Metadata)> {
        self.paths(mapping).enumerate().find_map(|(position, path)| {
            // Overlayfs may add high bits to the number.
            let has_inode =
                |status: &Metadata| (status.ino() ^ mapping.inode).trailing_zeros() >= 32;
            let file = open(fs::metadata(&path).is_ok_and(|it| has_inode(&it)).then_some(&path)?)?;
            let status = file.metadata().ok().filter(has_inode)?;
            let kind = rustix::fs::fstatfs(&file).ok().and_then(|it| u64::try_from(it.f_type).ok());
            let is_on_device = status.dev()
                == rustix::fs::makedev(mapping.device[0], mapping.device[1])
                || kind.is_some_and(|kind| BTRFS_AND_OVERLAYFS.contains(&kind));
            // The first two paths lead to what the process holds, which changes if it is deleted.
            let is_unchanged = position < 2 || time.is_none_or(|time| changed(&status) <= time);
            (is_on_device && is_unchanged).then_some((file, status))
        })
    }

    /// Where a mapping's file may be: held by its process, or at its path as that process, one of
    /// its ancestors or we see it.
    fn paths(&self, mapping: &Mapping<'_>) -> impl Iterator<Item = PathBuf> {
        let Mapping { pid, start, len, path, .. } = *mapping;
        let path = Path::new(OsStr::from_bytes(path.strip_suffix(b" (deleted)").unwrap_or(path)));
        let held = [
            format!("/proc/{pid}/map_files/{start:x}-{:x}", start.wrapping_add(len)),
            format!("/proc/{pid}/exe"),
        ];
        let family = std::iter::successors(Some(pid), |pid| self.parents.get(pid).copied());
        let roots =
            family.take(1 + MOST_ANCESTORS).map(|pid| PathBuf::from(format!("/proc/{pid}/root")));
        let rooted = roots.map(move |root| root.join(path.strip_prefix("/").unwrap_or(path)));
        held.map(PathBuf::from).into_iter().chain(rooted).chain([path.to_owned()])
    }

    /// The build id of the kernel, of a module or of the vdso.
    fn of_kernel(&mut self, machine: &impl Sampling, mapping: &Mapping<'_>) -> Option<BuildId> {
        let (name, notes) = match mapping.path {
            // It stays out of the table: perf would then look for it in its cache and nowhere else.
            b"[vdso]" => {
                // A 32-bit program has a vdso of its own, and no address above 4 GiB.
                let is_narrow = |start| u32::try_from(start).is_ok();
                let (start, id) = (*self.vdso.get_or_init(|| own_vdso(machine)))?;
                return (is_narrow(start) == is_narrow(mapping.start)).then_some(id);
            }
            path if path.starts_with(KERNEL_PATH.as_bytes()) => {
                (KERNEL_PATH.as_bytes(), "/sys/kernel/notes".into())
            }
            path @ [b'[', module @ .., b']'] => (
                path,
                format!("/sys/module/{}/notes/.note.gnu.build-id", str::from_utf8(module).ok()?),
            ),
            _ => return None,
        };
        let id = BuildId::in_notes(&Files(machine).bytes(&notes).ok()?)?;
        self.list(misc::KERNEL, id, name);
        Some(id)
    }

    fn list(&mut self, side: u16, id: BuildId, path: &[u8]) {
        let mut entry = Vec::new();
        put_build_id(&mut entry, side, id.as_bytes(), path);
        self.listed.insert(entry);
    }
}

/// Opens a regular file. Another process chose the path, so it may lead to a pipe or a device.
fn open(path: &Path) -> Option<File> {
    let path = Some(path).filter(|path| path.is_file())?;
    let flags = OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    file.metadata().ok()?.is_file().then_some(file)
}

fn modified(file: &File) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

/// When a file's content or its inode last changed, which no program can set back.
fn changed(status: &Metadata) -> SystemTime {
    let (seconds, nanoseconds) = (status.ctime().try_into(), status.ctime_nsec().try_into());
    SystemTime::UNIX_EPOCH + Duration::new(seconds.unwrap_or(0), nanoseconds.unwrap_or(0))
}

/// The address and the id of the vdso in the process that makes the machine's system calls.
fn own_vdso(machine: &impl Sampling) -> Option<(u64, BuildId)> {
    let maps = Files(machine).bytes("/proc/self/maps").ok()?;
    let start = mappings(0, &maps).find(|it| it.path == b"[vdso]")?.start;
    let mut image = vec![0; BYTES_WITH_BUILD_ID];
    let len = machine.read_file_at("/proc/self/mem", start, &mut image).ok()?;
    Some((start, BuildId::read(io::Cursor::new(&image[..len]))?))
}
