//! Where files are looked for.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{env, fs};

use crate::debuginfod::{Artifact, Listener};
use crate::elf::Elf;
use crate::remote::fetched;
use crate::{BuildId, Debuginfod, Download, Problem, ProblemKind, RemoteFiles};

/// Where distributions install separate debug files.
const DEBUG_ROOT: &str = "/usr/lib/debug";

/// The root of a remote machine that has no symfs. Nothing can be under it.
const NOWHERE: &str = "/dev/null";

/// Where a [`Symbolizer`](crate::Symbolizer) looks for files.
#[derive(Clone, Debug, Default)]
pub struct Search {
    pub(crate) symfs: Option<PathBuf>,
    cache: Option<PathBuf>,
    release: Option<String>,
    pub(crate) kallsyms: Option<PathBuf>,
    pub(crate) vmlinux: Option<PathBuf>,
    pub(crate) debuginfod: Option<Debuginfod>,
    pub(crate) remote: Option<Arc<dyn RemoteFiles>>,
    listener: Listener,
    /// When the recording was last written, and whose it is.
    pub(crate) written: Option<SystemTime>,
    pub(crate) owner: Option<u32>,
}

impl Search {
    /// The recorded paths, `/usr/lib/debug`, the running kernel, and perf's build-id cache:
    /// `$PERF_BUILDID_DIR`, or else `~/.debug`.
    pub fn new() -> Self {
        let in_home = || Some(env::home_dir()?.join(".debug"));
        let cache = env::var_os("PERF_BUILDID_DIR").map(PathBuf::from).or_else(in_home);
        Self { cache, ..Self::default() }
    }

    /// Takes every path to be under `folder`, which stands for the recorded machine's root.
    #[must_use]
    pub fn symfs(self, folder: impl Into<PathBuf>) -> Self {
        Self { symfs: Some(folder.into()), ..self }
    }

    /// Takes the recorded machine to be another, from which what is in no cache and no symfs is fetched.
    #[must_use]
    pub fn remote(self, files: Arc<dyn RemoteFiles>) -> Self {
        Self { remote: Some(files), ..self }
    }

    /// Takes `folder` as the build-id cache.
    #[must_use]
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache: Some(folder.into()), ..self }
    }

    /// Takes the kernel's symbols from a copy of `/proc/kallsyms`, or from a `System.map`.
    #[must_use]
    pub fn kallsyms(self, file: impl Into<PathBuf>) -> Self {
        Self { kallsyms: Some(file.into()), ..self }
    }

    /// Takes the kernel's symbols from its ELF image.
    #[must_use]
    pub fn vmlinux(self, file: impl Into<PathBuf>) -> Self {
        Self { vmlinux: Some(file.into()), ..self }
    }

    /// Gives the recorded kernel's release, as `uname -r` prints it. It finds that kernel's image,
    /// and without a build id it says whether the running kernel will do.
    #[must_use]
    pub fn release(self, release: &str) -> Self {
        Self { release: Some(release.to_owned()), ..self }
    }

    /// Gives the time and the owner of the recording's file. Without a symfs, a file with no recorded
    /// build id that is newer is not used, and a JIT's file of this owner is.
    #[must_use]
    pub fn recorded(self, written: SystemTime, owner: u32) -> Self {
        Self { written: Some(written), owner: Some(owner), ..self }
    }

    /// Asks these servers, if any, for what is not on this machine. The default is to ask none.
    #[must_use]
    pub fn debuginfod(self, servers: Option<Debuginfod>) -> Self {
        Self { debuginfod: servers, ..self }
    }

    /// Calls `report` as each download goes on. There is one at a time.
    #[must_use]
    pub fn on_download(self, report: impl Fn(Download<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Listener(Some(Arc::new(report))), ..self }
    }

    /// Downloads an artifact of build `id`. `file` is the path of the source, or else of the binary.
    pub(crate) fn download(
        &self,
        artifact: Artifact,
        id: Option<BuildId>,
        file: &Path,
    ) -> Option<PathBuf> {
        self.debuginfod.as_ref()?.fetch(artifact, id?, file, &self.listener)
    }

    /// Downloads the debug file of the build `id` of `file`.
    pub(crate) fn download_debug_file(&self, id: Option<BuildId>, file: &Path) -> Option<Elf> {
        first_build(self.download(Artifact::DebugFile, id, file), id)
    }

    /// Where the recorded machine's `path` is.
    pub(crate) fn rooted(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        let nowhere = self.remote.as_ref().map(|_| Path::new(NOWHERE));
        let Some(root) = self.symfs.as_deref().or(nowhere) else { return path.to_owned() };
        // As on that machine, nothing is above the root.
        let mut below = PathBuf::new();
        for component in path.components() {
            match component {
                Component::Normal(name) => below.push(name),
                Component::ParentDir => drop(below.pop()),
                _ => {}
            }
        }
        root.join(below)
    }

    /// Whether nothing says that the recording is of another kernel than the running one.
    pub(crate) fn may_be_this_kernel(&self) -> bool {
        let is_running = |release: &String| {
            fs::read_to_string("/proc/sys/kernel/osrelease").is_ok_and(|own| own.trim() == release)
        };
        self.symfs.is_none()
            && self.remote.is_none()
            && self.release.as_ref().is_none_or(is_running)
    }

    /// The file called `name` that the build-id cache keeps for `id`.
    pub(crate) fn cached(&self, id: Option<BuildId>, name: &str) -> Option<PathBuf> {
        Some(self.cache.as_ref()?.join(by_build_id(id?)).join(name))
    }

    /// The build `id` of the program or library that was at `path`.
    pub(crate) fn image(&self, path: &Path, id: Option<BuildId>) -> Result<Elf, Problem> {
        open_build(&self.rooted(path), id).or_else(|problem| {
            // A bare file name is too little to go by without an id.
            let flat = id.and(self.symfs.as_ref()).zip(path.file_name());
            let flat = flat.map(|(root, name)| root.join(name));
            first_build(
                self.cached(id, "elf").into_iter().chain(flat).chain(fetched(id, "elf")),
                id,
            )
            .or_else(|| first_build(self.download(Artifact::Executable, id, path), id))
            .ok_or(problem)
        })
    }

    /// The ELF image of the kernel with build `id`, where distributions and builds leave it.
    pub(crate) fn kernel_image(&self, id: BuildId) -> Option<Elf> {
        let mut paths = vec![installed_debug_file(id), "/boot/vmlinux".into(), "vmlinux".into()];
        if let Some(release) = &self.release {
            paths.extend([
                format!("/boot/vmlinux-{release}").into(),
                format!("/lib/modules/{release}/build/vmlinux").into(),
                format!("{DEBUG_ROOT}/boot/vmlinux-{release}").into(),
                format!("{DEBUG_ROOT}/lib/modules/{release}/vmlinux").into(),
            ]);
        }
        let paths = paths.iter().map(|path| self.rooted(path));
        first_build(paths.chain(self.cached(Some(id), "elf")), Some(id))
    }

    /// The separate debug file on this machine of `image`, which was recorded at `path`.
    pub(crate) fn debug_file(&self, image: &Elf, path: &Path) -> Option<Elf> {
        let id = image.build_id();
        let link = image.debug_link();
        let mut paths = Vec::from_iter(id.map(|id| self.rooted(installed_debug_file(id))));
        paths.extend(self.cached(id, "debug").into_iter().chain(fetched(id, "debug")));
        let mirror = Path::new(DEBUG_ROOT).join(path.strip_prefix("/").unwrap_or(path));
        if let Some((name, _)) = &link {
            paths.extend(self.is_here(image).then(|| image.path().with_file_name(name)));
            paths.push(self.rooted(path.with_file_name(name)));
            paths.push(self.rooted(path.with_file_name(".debug").join(name)));
            paths.push(self.rooted(mirror.with_file_name(name)));
        }
        paths.extend([self.rooted(mirror.with_added_extension("debug")), self.rooted(mirror)]);

        let belongs = |file: &Elf| match id {
            Some(_) => file.build_id() == id,
            None => link.as_ref().is_some_and(|(_, checksum)| file.checksum() == *checksum),
        };
        let others = paths.iter().filter(|other| *other != image.path());
        others.filter_map(|path| Elf::open(path).ok()).find(belongs).or_else(|| {
            let installed = installed_debug_file(id.filter(|_| self.remote.is_some())?);
            self.fetch_elf((&installed, std::slice::from_ref(&installed)), (id, 0), "debug").ok()
        })
    }

    /// Whether a file's path is one of this machine's. One that has just been fetched has its remote one.
    pub(crate) fn is_here(&self, file: &Elf) -> bool {
        self.remote.is_none()
            || self.symfs.as_ref().is_some_and(|root| file.path().starts_with(root))
    }

    /// The file into which `dwz` moved what `debug_file` shares with others.
    pub(crate) fn supplement(&self, debug_file: &Elf) -> Option<Elf> {
        let (ref path, id) = debug_file.supplement_link()?;
        let linked = if path.is_absolute() || !self.is_here(debug_file) {
            self.rooted(path)
        } else {
            fs::canonicalize(debug_file.path()).ok()?.with_file_name(path)
        };
        first_build([linked, self.rooted(installed_debug_file(id))], Some(id))
            .or_else(|| self.download_debug_file(Some(id), path))
    }
}

/// Opens the ELF file at `path`, unless it is another build than `id`.
pub(crate) fn open_build(path: &Path, id: Option<BuildId>) -> Result<Elf, Problem> {
    let file = Elf::open(path)?;
    check_build(path.display(), file.build_id(), id)?;
    Ok(file)
}

/// Refuses a `file` whose id is not the recorded one.
pub(crate) fn check_build(
    file: impl std::fmt::Display,
    found: Option<BuildId>,
    recorded: Option<BuildId>,
) -> Result<(), Problem> {
    let detail = match (found, recorded) {
        (Some(found), Some(recorded)) if found != recorded => {
            format!("its build id is {found}, and {recorded} was recorded")
        }
        (None, Some(recorded)) => format!("it has no build id, and {recorded} was recorded"),
        _ => return Ok(()),
    };
    Err(Problem::new(ProblemKind::Mismatch, file, detail))
}

fn first_build(paths: impl IntoIterator<Item = PathBuf>, id: Option<BuildId>) -> Option<Elf> {
    paths.into_iter().find_map(|path| open_build(&path, id).ok())
}

fn by_build_id(id: BuildId) -> String {
    let digits = id.to_string();
    format!(".build-id/{}/{}", &digits[..2], &digits[2..])
}

fn installed_debug_file(id: BuildId) -> PathBuf {
    format!("{DEBUG_ROOT}/{}.debug", by_build_id(id)).into()
}
