//! Fetching a guest's kernel and busybox from Debian, without touching the host's packages.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

/// The first release with riscv64. Its kernel is 6.12.
const SUITE: &str = "trixie";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// The paths of the kernel and of busybox in `folder`, fetched if they are not there yet.
pub(super) fn fetch(
    shell: &Shell,
    folder: &Path,
    architecture: &str,
    kernel_package: &str,
) -> Result<[PathBuf; 2]> {
    let [kernel, busybox] = ["kernel", "busybox"].map(|name| folder.join(name));
    if !(kernel.exists() && busybox.exists()) {
        eprintln!("Fetching Debian's kernel and busybox for {architecture}");
        let apt = Apt::new(shell, folder.join("apt"), architecture)?;
        let boot = shell.read_dir(apt.unpack(&apt.image_behind(kernel_package)?)?.join("boot"))?;
        let image = boot.iter().find(|path| path.to_string_lossy().contains("/boot/vmlinu"));
        fs::rename(image.context("the kernel's package has no image")?, &kernel)?;
        fs::rename(apt.unpack("busybox-static")?.join("usr/bin/busybox"), &busybox)?;
        shell.remove_path(apt.state)?;
    }
    Ok([kernel, busybox])
}

/// apt with a state of its own. The host's settings, such as a proxy, still apply.
struct Apt<'a> {
    shell: &'a Shell,
    state: PathBuf,
    architecture: &'a str,
}

impl<'a> Apt<'a> {
    fn new(shell: &'a Shell, state: PathBuf, architecture: &'a str) -> Result<Self> {
        shell.remove_path(&state)?;
        shell.create_dir(state.join("lists/partial"))?;
        shell.write_file(state.join("status"), "")?;
        let source = format!("deb [signed-by={KEYRING}] {} {SUITE} main\n", mirror(shell)?);
        shell.write_file(state.join("sources.list"), source)?;
        let apt = Self { shell, state, architecture };
        apt.command("apt-get").args(["update", "--error-on=any"]).run()?;
        Ok(apt)
    }

    /// The package of the current version, which a metapackage depends on.
    fn image_behind(&self, metapackage: &str) -> Result<String> {
        let relations = self.command("apt-cache").args(["depends", metapackage]).read()?;
        (relations.lines().filter_map(|line| line.trim().strip_prefix("Depends: ")))
            .find(|package| package.starts_with("linux-image-"))
            .map(str::to_owned)
            .with_context(|| format!("{metapackage} depends on no kernel"))
    }

    /// Downloads a package, and returns the folder that holds its files.
    fn unpack(&self, package: &str) -> Result<PathBuf> {
        let folder = self.shell.create_dir(self.state.join(package))?;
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
