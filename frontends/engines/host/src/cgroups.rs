//! Finding the cgroup hierarchy, and the cgroups that are in it now.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path};

use glob::Pattern;
use pmuscope_core::Missing;
use pmuscope_core::internal::perf_event_hierarchy;

use crate::failure::Failure;
use crate::host::{Host, Origin};

const USUAL_CGROUP_ROOT: &str = "/sys/fs/cgroup";

/// The local machine's cgroups that some names or wildcards match.
#[derive(Clone, Debug)]
pub struct Cgroups {
    root: String,
    patterns: Vec<String>,
}

impl Cgroups {
    /// The cgroups that `names` match, where `*`, `?` and `[...]` are as in a shell.
    ///
    /// Fails if a name without a wildcard is no cgroup now, since that is likely a mistake.
    pub fn new(host: &Host, names: &[String]) -> Result<Self, Failure> {
        let root = cgroup_root(host)?;
        let patterns = names.iter().map(|it| pattern_for(&root, it)).collect::<Result<_, _>>()?;
        Ok(Self { root, patterns })
    }

    /// The folder of the hierarchy.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// The cgroups that exist now: each name with its inode, which tells a cgroup from an earlier one
    /// of the same name.
    pub fn present(&self) -> BTreeMap<String, u64> {
        let paths = self.patterns.iter().filter_map(|pattern| glob::glob(pattern).ok()).flatten();
        let named = paths.flatten().filter_map(|path| {
            let folder = path.metadata().ok().filter(std::fs::Metadata::is_dir)?;
            let name = path.strip_prefix(&self.root).ok()?.to_str()?;
            Some((if name.is_empty() { "/" } else { name }.to_owned(), folder.ino()))
        });
        named.collect()
    }
}

fn pattern_for(root: &str, name: &str) -> Result<String, Failure> {
    let name = Path::new(name.trim());
    let within = name.strip_prefix(root).or_else(|_| name.strip_prefix("/")).unwrap_or(name);
    let (folder, text) = (Path::new(root).join(within), within.to_string_lossy());
    let stays_within = within.components().all(|part| part != Component::ParentDir);
    let pattern = if stays_within && folder.is_dir() {
        Pattern::escape(&text)
    } else if stays_within && text.contains(['*', '?', '[']) {
        text.to_string()
    } else {
        let cause = format!("{}: {}", folder.display(), Missing::NoSuchCgroup);
        let hint = "a name with a wildcard waits for its cgroup to come";
        return Err(Failure::cannot(cause).with_hints([hint]));
    };
    match Pattern::new(&pattern) {
        Ok(_) => Ok(format!("{}/{pattern}", Pattern::escape(root))),
        Err(error) => Err(Failure::usage(format_args!("cannot read '{text}': {}", error.msg))),
    }
}

/// The folder of the cgroup hierarchy that has the `perf_event` controller.
pub(crate) fn cgroup_root(host: &Host) -> Result<String, Failure> {
    if host.origin != Origin::Live {
        return Ok(USUAL_CGROUP_ROOT.to_owned());
    }
    let mounts = pmuscope_core::internal::Files(host.kernel())
        .bytes("/proc/mounts")
        .map_err(|error| Failure::cannot(format_args!("cannot read /proc/mounts: {error}")))?;
    perf_event_hierarchy(&String::from_utf8_lossy(&mounts)).map(str::to_owned).ok_or_else(|| {
        Failure::cannot("no cgroup hierarchy is mounted; run `mount -t cgroup2 none DIR` as root")
    })
}
