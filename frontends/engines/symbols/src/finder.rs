//! Finding the file of a source, and refusing one that is not the recorded one.

use std::fs::{self, File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::elf::Elf;
use crate::found::{Found, Placement};
use crate::jitdump::DumpFile;
use crate::kernel::Kernels;
use crate::mapped::Stamp;
use crate::search::check_build;
use crate::source::Kind;
use crate::{MappedFile, Problem, ProblemKind, Search, Source, jit, vdso};

/// How far a file's time may lag behind the clock. Some file systems keep whole seconds.
const TIME_SLACK: Duration = Duration::from_secs(2);

/// The search that all of a symbolizer's binaries share.
#[derive(Debug)]
pub(crate) struct Finder {
    pub(crate) search: Search,
    kernels: Kernels,
}

/// What a recorder knows of a source's file.
#[derive(Debug)]
pub(crate) enum Given {
    /// The very file, and how it was when it was given.
    File(File, Option<Stamp>),
    /// Where on a remote machine the file may be.
    Paths(Vec<PathBuf>),
    /// Why no file may be used.
    Refusal(ProblemKind, String),
}

impl Finder {
    pub(crate) fn new(search: Search) -> Self {
        Self { search, kernels: Kernels::default() }
    }

    pub(crate) fn find(&self, source: &Source, given: Option<Given>) -> Result<Found, Problem> {
        let (search, id) = (&self.search, source.build_id);
        let mut remote_paths = Vec::from_iter(source.path().map(Path::to_owned));
        let given = match given {
            Some(Given::Refusal(kind, cause)) => return Err(source.mismatch(cause).of_kind(kind)),
            Some(Given::File(file, stamp)) => Some((file, stamp)),
            Some(Given::Paths(paths)) => {
                remote_paths = paths;
                None
            }
            None => None,
        };
        let given = match &source.kind {
            Kind::JitMap(path) | Kind::JitDump(path)
                if given.is_none() && search.remote.is_some() =>
            {
                let fetched = search.fetch(&remote_paths);
                Some((fetched.map_err(|error| Problem::from_io(path.display(), &error))?.0, None))
            }
            _ => given,
        };
        let mapped = |image| Found::image(image, Placement::FileOffset);
        match &source.kind {
            Kind::Elf(path) if search.remote.is_some() => {
                let fetch = || search.fetch_elf((path, &remote_paths), (id, source.inode), "elf");
                match search.image(path, id) {
                    Ok(copy) if search.has_fuller_file(&copy, &remote_paths) => {
                        fetch().or(Ok(copy))
                    }
                    found => found.or_else(|_| fetch()),
                }
                .map(mapped)
            }
            Kind::Elf(path) => self.image(source, path, given).map(mapped),
            Kind::Vdso => vdso::find(search, id).map(mapped),
            Kind::Kernel { anchor, address } => self.kernels.kernel(search, id, anchor, *address),
            Kind::Module { path, start } => self.kernels.module(search, id, path, *start),
            Kind::JitMap(path) => {
                let text = self.jit_file(source, &search.rooted(path), given)?;
                let table = jit::table(&pmuscope_text::to_string(&text));
                Ok(Found::listed(Arc::new(table), Placement::Moved(0)))
            }
            Kind::JitDump(path) => {
                let path = search.rooted(path);
                DumpFile::new(&path, self.jit_file(source, &path, given)?).map(Found::jitdump)
            }
        }
    }

    fn image(
        &self,
        source: &Source,
        path: &Path,
        given: Option<(File, Option<Stamp>)>,
    ) -> Result<Elf, Problem> {
        let Some((file, stamp)) = given else {
            let image = self.search.image(path, source.build_id)?;
            let metadata = image.metadata().filter(|_| source.build_id.is_none());
            self.refuse_for(path, metadata.and_then(|it| self.doubt_of_image(source, it)))?;
            return Ok(image);
        };
        let image = Elf::new(path.to_owned(), map(&file, path)?.into())?;
        check_build(path.display(), image.build_id(), source.build_id)?;
        if source.build_id.is_none() && image.metadata().map(Stamp::of) != stamp {
            return Err(
                source.mismatch("it has no build id, and was overwritten during the recording")
            );
        }
        Ok(image)
    }

    /// A JIT map or a jitdump. It is named only by a process's number, which others have had, and
    /// may be in a folder that anyone can write to.
    fn jit_file(
        &self,
        source: &Source,
        path: &Path,
        given: Option<(File, Option<Stamp>)>,
    ) -> Result<MappedFile, Problem> {
        if let Some((file, _)) = given {
            return map(&file, path);
        }
        let file =
            MappedFile::open(path).map_err(|error| Problem::from_io(path.display(), &error))?;
        self.refuse_for(path, self.doubt_of_jit_file(source, path, file.metadata()))?;
        Ok(file)
    }

    /// Why a file with no recorded build id is not the recorded one.
    fn doubt_of_image(&self, source: &Source, file: &Metadata) -> Option<&'static str> {
        // On btrfs and overlayfs, `stat` may add high bits to the inode.
        if source.inode != 0 && (file.ino() ^ source.inode).trailing_zeros() < 32 {
            Some("no build id was recorded, and it has another inode than the recorded file")
        } else if file.modified().ok()? > self.search.written? {
            Some("no build id was recorded, and it was modified after the recording")
        } else {
            None
        }
    }

    /// Why a JIT's file may not be the recorded process's.
    fn doubt_of_jit_file(
        &self,
        source: &Source,
        path: &Path,
        file: &Metadata,
    ) -> Option<&'static str> {
        let is_before = |time: Option<SystemTime>| {
            let age = time.zip(file.modified().ok()).map(|(time, it)| time.duration_since(it));
            matches!(age, Some(Ok(age)) if age > TIME_SLACK)
        };
        let this_user = fs::metadata("/proc/self").ok().map(|process| process.uid());
        if path.is_symlink() {
            Some("it is a symbolic link")
        } else if ![Some(0), self.search.owner, this_user].contains(&Some(file.uid())) {
            Some("it belongs to another user")
        } else if is_before(source.not_older_than) {
            Some("it is older than its process")
        } else if is_before(boot_time()) {
            Some("it is older than this boot")
        } else {
            None
        }
    }

    /// Refuses the file at `path` if there is a doubt, unless the user has said where the files are.
    fn refuse_for(&self, path: &Path, doubt: Option<&str>) -> Result<(), Problem> {
        match doubt.filter(|_| self.search.symfs.is_none()) {
            Some(doubt) => {
                let cause = format_args!("{doubt}; `--symfs /` takes it anyway");
                Err(Problem::new(ProblemKind::Mismatch, path.display(), cause))
            }
            None => Ok(()),
        }
    }
}

fn map(file: &File, path: &Path) -> Result<MappedFile, Problem> {
    MappedFile::new(file).map_err(|error| Problem::from_io(path.display(), &error))
}

fn boot_time() -> Option<SystemTime> {
    let stat = fs::read_to_string("/proc/stat").ok()?;
    let seconds = stat.lines().find_map(|line| line.strip_prefix("btime "))?.parse().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds))
}
