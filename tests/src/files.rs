//! A machine's `/sys` and `/proc`, in memory.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::Path;
use std::{fs, io};

use pmuscope_core::Errno;

pub(crate) const PMUS: &str = "sys/bus/event_source/devices";
pub(crate) const CPUS: &str = "sys/devices/system/cpu";
pub(crate) const PARANOID: &str = "proc/sys/kernel/perf_event_paranoid";
pub(crate) const RELEASE: &str = "proc/sys/kernel/osrelease";
pub(crate) const WATCHDOG: &str = "proc/sys/kernel/nmi_watchdog";

/// A tree of text files. A path may start with `/` or not, and a directory exists while it holds
/// a file.
///
/// The file `cpuid` at the top stands for the instruction: it holds what `identify_cpu` gives.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files(BTreeMap<String, String>);

impl Files {
    /// Reads lines of a path, a tab and the content, in which `\n` and `\t` are escapes.
    pub fn parse(text: &str) -> Self {
        let mut files = Self::default();
        for line in text.lines().filter(|line| !line.is_empty()) {
            let (path, content) = line.split_once('\t').unwrap_or((line, ""));
            files.set(path, content.replace("\\n", "\n").replace("\\t", "\t"));
        }
        files
    }

    /// Creates or replaces a file. A newline is added, as the kernel adds one.
    pub fn set(&mut self, path: impl AsRef<str>, content: impl std::fmt::Display) -> &mut Self {
        self.0.insert(key(path.as_ref()).to_owned(), format!("{content}\n"));
        self
    }

    /// These files, with one created or replaced.
    #[must_use]
    pub fn with(mut self, path: impl AsRef<str>, content: impl std::fmt::Display) -> Self {
        self.set(path, content);
        self
    }

    /// Sets the MIDR of Arm CPUs, which identifies their core.
    pub fn set_midr(&mut self, cpus: impl IntoIterator<Item = u32>, midr: &str) -> &mut Self {
        for cpu in cpus {
            self.set(format!("{CPUS}/cpu{cpu}/regs/identification/midr_el1"), midr);
        }
        self
    }

    /// Removes a file, or a directory with all that it holds.
    pub fn remove(&mut self, prefix: impl AsRef<str>) -> &mut Self {
        let prefix = key(prefix.as_ref());
        self.0.retain(|path, _| !Path::new(path).starts_with(prefix));
        self
    }

    /// A file's content without its last newline.
    pub fn get(&self, path: &str) -> Option<&str> {
        self.0.get(key(path))?.strip_suffix('\n')
    }

    /// Writes the tree under `directory`, in the form of a saved machine.
    pub fn write_to(&self, directory: impl AsRef<Path>) -> io::Result<()> {
        self.0.iter().try_for_each(|(path, content)| {
            let path = directory.as_ref().join(path);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, content)
        })
    }

    /// Whether the kernel is older than this version. One that does not tell is a recent one.
    pub(crate) fn is_kernel_before(&self, version: [u32; 2]) -> bool {
        self.get(RELEASE).is_some_and(|release| {
            release.split(['.', '-']).map_while(|number| number.parse::<u32>().ok()).lt(version)
        })
    }

    pub(crate) fn read(&self, path: &str) -> Result<&[u8], Errno> {
        match self.0.get(key(path)) {
            Some(content) => Ok(content.as_bytes()),
            None if self.list(path).is_ok() => Err(Errno::EISDIR),
            None => Err(Errno::ENOENT),
        }
    }

    /// The names in a directory, found without allocating.
    pub(crate) fn list<'a>(
        &'a self,
        path: &'a str,
    ) -> Result<impl Iterator<Item = &'a str> + use<'a>, Errno> {
        let directory = key(path);
        let mut previous = None;
        let mut names = (self.0.range::<str, _>((Bound::Included(directory), Bound::Unbounded)))
            .map_while(move |(path, _)| path.strip_prefix(directory))
            .filter_map(|rest| rest.strip_prefix('/')?.split('/').next())
            .filter(move |&name| previous.replace(name) != Some(name))
            .peekable();
        match names.peek() {
            Some(_) => Ok(names),
            None if self.0.contains_key(directory) => Err(Errno::ENOTDIR),
            None => Err(Errno::ENOENT),
        }
    }
}

fn key(path: &str) -> &str {
    path.trim_matches('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree() -> Files {
        Files::parse("a/b/one\t1\na/b/two\tx\\ty\\nz\na/b.c\t\na/bc/three\t3\n")
    }

    #[test]
    fn a_directory_lists_each_name_once() {
        let files = tree();
        assert_eq!(files.list("/a").unwrap().collect::<Vec<_>>(), ["b.c", "b", "bc"]);
        assert_eq!(files.list("/a/b/").unwrap().collect::<Vec<_>>(), ["one", "two"]);
        assert_eq!(files.list("/a/b.c").err(), Some(Errno::ENOTDIR));
        assert_eq!(files.read("/a/b"), Err(Errno::EISDIR));
    }

    #[test]
    fn removal_takes_whole_names() {
        assert_eq!(*tree().remove("/a/b"), Files::parse("a/b.c\t\na/bc/three\t3"));
    }

    #[test]
    fn a_written_tree_has_escapes_expanded() {
        let directory = tempfile::tempdir().unwrap();
        tree().write_to(&directory).unwrap();
        assert_eq!(fs::read_to_string(directory.path().join("a/b/two")).unwrap(), "x\ty\nz\n");
    }
}
