//! Fetching kernels, busybox and dropbear from Debian, without touching the host's packages.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use super::initramfs::Files;

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// Older lists may name versions that have left the archive.
const LIFE_OF_LISTS: Duration = Duration::from_hours(24);

/// The path of the kernel that a metapackage depends on.
pub(super) fn kernel(
    shell: &Shell,
    suite: &str,
    architecture: &str,
    metapackage: &str,
) -> Result<PathBuf> {
    fetch_once(shell, suite, architecture, "kernel", |apt, scratch| {
        let files = apt.unpack(&apt.image_behind(metapackage)?, scratch)?;
        let mut boot = shell.read_dir(files.join("boot"))?.into_iter();
        let image = boot.find(|path| path.to_string_lossy().contains("/boot/vmlinu"));
        image.context("the kernel's package has no image")
    })
}

/// The path of a static busybox.
pub(super) fn busybox(shell: &Shell, architecture: &str) -> Result<PathBuf> {
    fetch_once(shell, STABLE, architecture, "busybox", |apt, scratch| {
        Ok(apt.unpack("busybox-static", scratch)?.join("usr/bin/busybox"))
    })
}

/// Dropbear and the libraries that it needs, as a guest's files.
pub(super) fn dropbear(shell: &Shell, architecture: &str) -> Result<Files> {
    const PACKAGES: &str =
        "dropbear-bin libc6 libcrypt1 libgcc-s1 libgmp10 libtomcrypt1 libtommath1 zlib1g";
    let folder = fetch_once(shell, STABLE, architecture, "dropbear", |apt, scratch| {
        let all = shell.create_dir(scratch.join("all"))?;
        for package in PACKAGES.split(' ') {
            let files = apt.unpack(package, &scratch.join(package))?;
            // The loader finds every library in `/lib`, by the name that its link has.
            let wanted = cmd!(
                shell,
                "find {files} ( -name dropbear -o -name *.so.? -o -name *.so.?? ) -xtype f"
            )
            .read()?;
            wanted.lines().try_for_each(|file| shell.copy_file(file, &all))?;
        }
        Ok(all)
    })?;
    let place = |file: PathBuf| {
        let folder = if file.ends_with("dropbear") { "bin" } else { "lib" };
        (Path::new(folder).join(file.file_name().unwrap_or_default()), file)
    };
    Ok(shell.read_dir(folder)?.into_iter().map(place).collect())
}

/// The path of the file `name`. If it is not there yet, `fetch` gets it into a scratch folder.
fn fetch_once(
    shell: &Shell,
    suite: &str,
    architecture: &str,
    name: &str,
    fetch: impl FnOnce(&Apt<'_>, &Path) -> Result<PathBuf>,
) -> Result<PathBuf> {
    let folder = folder_of(shell, suite, architecture)?;
    let file = folder.join(name);
    if !file.exists() {
        eprintln!("Fetching the {name} of Debian {suite} for {architecture}");
        let scratch = tempfile::tempdir_in(folder)?;
        fs::rename(fetch(&Apt::new(shell, suite, architecture)?, scratch.path())?, &file)?;
    }
    Ok(file)
}

fn folder_of(shell: &Shell, suite: &str, architecture: &str) -> Result<PathBuf> {
    Ok(shell.create_dir(format!("target/board/debian/{suite}-{architecture}"))?)
}

/// apt with its state kept apart from the host's. The host's settings, such as a proxy, still apply.
pub(super) struct Apt<'a> {
    shell: &'a Shell,
    state: PathBuf,
    architecture: &'a str,
}

impl<'a> Apt<'a> {
    pub(super) fn new(shell: &'a Shell, suite: &str, architecture: &'a str) -> Result<Self> {
        let state = folder_of(shell, suite, architecture)?.join("apt");
        let apt = Self { shell, state, architecture };
        let stamp = apt.state.join("updated");
        let age = fs::metadata(&stamp).ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if age.is_none_or(|age| age > LIFE_OF_LISTS) {
            shell.create_dir(apt.state.join("lists/partial"))?;
            shell.write_file(apt.state.join("status"), "")?;
            let source = format!("deb [signed-by={KEYRING}] {} {suite} main\n", mirror(shell)?);
            shell.write_file(apt.state.join("sources.list"), source)?;
            apt.command("apt-get").args(["update", "--error-on=any"]).run()?;
            shell.write_file(stamp, "")?;
        }
        Ok(apt)
    }

    /// The version of a package that [`Self::unpack`] would get.
    pub(super) fn version(&self, package: &str) -> Result<String> {
        let record =
            self.command("apt-cache").args(["show", "--no-all-versions", package]).read()?;
        let version = record.lines().find_map(|line| line.strip_prefix("Version: "));
        version.map(str::to_owned).with_context(|| format!("Debian has no {package}"))
    }

    /// The package of the current version, which a metapackage depends on.
    fn image_behind(&self, metapackage: &str) -> Result<String> {
        let relations = self.command("apt-cache").args(["depends", metapackage]).read()?;
        (relations.lines().filter_map(|line| line.trim().strip_prefix("Depends: ")))
            .find(|package| package.starts_with("linux-image-"))
            .map(str::to_owned)
            .with_context(|| format!("{metapackage} depends on no kernel"))
    }

    /// Downloads a package, and returns the folder in `scratch` that holds its files.
    pub(super) fn unpack(&self, package: &str, scratch: &Path) -> Result<PathBuf> {
        let folder = self.shell.create_dir(scratch.join("package"))?;
        let _inside = self.shell.push_dir(&folder);
        self.command("apt-get").args(["download", package]).run()?;
        let archive = self.shell.read_dir(&folder)?;
        cmd!(self.shell, "dpkg-deb --extract {archive...} .").quiet().run()?;
        Ok(folder)
    }

    fn command(&self, tool: &str) -> Cmd<'a> {
        let (state, architecture) = (self.state.display(), self.architecture);
        let settings = [
            format!("Dir::Etc::SourceList={state}/sources.list"),
            format!("Dir::Etc::SourceParts={state}/none"),
            format!("Dir::State::Lists={state}/lists"),
            format!("Dir::State::Status={state}/status"),
            format!("Dir::Cache={state}"),
            // Debian's containers turn this cache off, and each query then parses the lists.
            "Dir::Cache::pkgcache=pkgcache.bin".to_owned(),
            format!("APT::Architecture={architecture}"),
            format!("APT::Architectures={architecture}"),
        ];
        // As root, apt would download as a user who may not be able to write here.
        cmd!(self.shell, "{tool} -qq -o APT::Sandbox::User=root -o Acquire::Languages=none")
            .args(settings.map(|setting| format!("-o{setting}")))
            .quiet()
    }
}

/// The Debian archive that the host uses, unless `DEBIAN_MIRROR` names one.
fn mirror(shell: &Shell) -> Result<String> {
    if let Ok(mirror) = shell.var("DEBIAN_MIRROR") {
        return Ok(mirror);
    }
    let format = "$(COMPONENT) $(REPO_URI)";
    let sources = cmd!(shell, "apt-get indextargets --no-release-info --format {format}").read()?;
    (sources.lines().filter_map(|source| source.strip_prefix("main ")))
        .find(|address| address.ends_with("/debian/"))
        .map(str::to_owned)
        .context("apt's sources have no Debian archive; name one in DEBIAN_MIRROR")
}

/// The first release of Debian with riscv64. Its kernel is 6.12.
pub(super) const STABLE: &str = "trixie";
