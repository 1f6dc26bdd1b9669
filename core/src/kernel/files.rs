//! Reading the small text files of `/sys` and `/proc`.

#[cfg(feature = "alloc")]
use alloc::{string::String, vec::Vec};
use core::fmt::Arguments;
use core::str::FromStr;

use super::{Errno, Kernel, Step, When, complete, link_of};
use crate::Error;
use crate::storage::short_text;

/// A sysfs file holds at most a page.
const PAGE_BYTES: usize = 4096;

type Path = heapless::String<512>;

/// A kernel seen as a tree of files.
#[derive(Clone, Copy)]
pub struct Files<'k>(pub &'k dyn Kernel);

impl Files<'_> {
    /// Has a machine behind a link read all the files at `paths` in one batch. A `*` is any name.
    ///
    /// They are then answered from that, until the next batch or wait.
    pub fn fetch(self, paths: impl IntoIterator<Item: AsRef<str>>) -> Result<(), Error> {
        let Some(link) = link_of(self.0) else { return Ok(()) };
        for path in paths {
            link.submit(When::Now, Step::ReadFiles(path.as_ref()));
        }
        complete(link, When::Now).map(drop)
    }

    /// Hands the first page of a file, trimmed, to `use_text`.
    pub(crate) fn read<T>(
        self,
        path: Arguments<'_>,
        use_text: impl FnOnce(&str) -> T,
    ) -> Result<T, Errno> {
        let mut page = [0; PAGE_BYTES];
        self.read_into(path, &mut page).map(use_text)
    }

    /// Reads as much of a file as fits in `buffer`, and trims it.
    pub(crate) fn read_into<'b>(
        self,
        path: Arguments<'_>,
        buffer: &'b mut [u8],
    ) -> Result<&'b str, Errno> {
        let len = self.0.read_file(&formatted(path)?, buffer)?;
        let bytes = buffer.get(..len).ok_or(Errno::EIO)?;
        let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        // Intel's hybrid driver pads some events' files with NUL bytes.
        Ok(text.split_once('\0').map_or(text, |(text, _)| text).trim())
    }

    /// The number that a file holds.
    pub fn number<T: FromStr>(self, path: Arguments<'_>) -> Option<T> {
        self.read(path, |text| text.parse().ok()).ok()?
    }

    /// Visits each name in a directory. The outer error is the first that `visit` returns.
    pub(crate) fn each_name(
        self,
        path: Arguments<'_>,
        visit: &mut dyn FnMut(&str) -> Result<(), Error>,
    ) -> Result<Result<(), Errno>, Error> {
        let mut visited = Ok(());
        let listed = formatted(path).and_then(|path| {
            self.0.list_dir(&path, &mut |name| visited = visited.and_then(|()| visit(name)))
        });
        visited.map(|()| listed)
    }
}

#[cfg(feature = "alloc")]
impl Files<'_> {
    /// The whole of a file. It is read again into more room until it fits, so it is of one moment.
    pub fn bytes(self, path: &str) -> Result<Vec<u8>, Errno> {
        let mut bytes = alloc::vec![0; 16 * PAGE_BYTES];
        loop {
            let len = self.0.read_file(path, &mut bytes)?;
            if len < bytes.len() {
                bytes.truncate(len);
                return Ok(bytes);
            }
            bytes.resize(4 * len, 0);
        }
    }

    /// The start of a text file. `None` if it cannot be read.
    pub fn text(self, path: &str) -> Option<String> {
        let mut bytes = alloc::vec![0; 16 * PAGE_BYTES];
        let len = self.0.read_file(path, &mut bytes).ok()?;
        Some(String::from_utf8_lossy(bytes.get(..len)?).into())
    }

    /// The value of a setting in `/proc/sys/kernel`.
    pub fn setting(self, name: &str) -> Option<String> {
        self.read(format_args!("/proc/sys/kernel/{name}"), |text| text.into()).ok()
    }

    /// The first value of a key in a file of `key: value` lines.
    pub fn field(self, path: &str, key: &str) -> Option<String> {
        field(&self.text(path)?, key).map(String::from)
    }

    /// The names in a folder. There are none if it cannot be listed.
    pub fn names(self, folder: &str) -> Vec<String> {
        let mut names = Vec::new();
        let _ = self.0.list_dir(folder, &mut |name| names.push(name.into()));
        names
    }

    /// The names in a folder that are numbers, such as the ids of processes.
    pub fn numbers(self, folder: &str) -> Vec<u32> {
        self.names(folder).iter().filter_map(|name| name.parse().ok()).collect()
    }

    /// Whether the process, one of whose threads has this stack pointer, is a 32-bit program.
    pub fn is_32_bit(self, pid: u32, stack_pointer: u64) -> bool {
        let (path, mut start) = (alloc::format!("/proc/{pid}/exe"), [0; 5]);
        // A 64-bit program seldom has so low a stack, so its file is seldom read.
        stack_pointer >> 32 == 0
            && (self.0.read_file(&path, &mut start).is_err() || start != *b"\x7fELF\x02")
    }
}

/// The first value of a key in a text of `key: value` lines, such as `/proc/cpuinfo`.
pub(crate) fn field<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

fn formatted(path: Arguments<'_>) -> Result<Path, Errno> {
    short_text(path).ok_or(Errno::ENAMETOOLONG)
}

/// The mount point of the `perf_event` controller: cgroup v2's, unless a v1 hierarchy claims it.
#[cfg(feature = "alloc")]
pub fn perf_event_hierarchy(mounts: &str) -> Option<&str> {
    let mounted = |is_wanted: fn(&str, &str) -> bool| {
        mounts.lines().find_map(|line| {
            let [_, folder, kind, options, ..] = *line.split(' ').collect::<Vec<_>>() else {
                return None;
            };
            is_wanted(kind, options).then_some(folder)
        })
    };
    mounted(|kind, options| kind == "cgroup" && options.split(',').any(|it| it == "perf_event"))
        .or_else(|| mounted(|kind, _| kind == "cgroup2"))
}

/// A task's cgroup in the hierarchy that has `controller`, from the text of its `cgroup` file.
#[cfg(feature = "alloc")]
pub fn cgroup_in<'t>(text: &'t str, controller: &str) -> Option<&'t str> {
    let lines = || text.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let first_version = lines().find(|(list, _)| list.split(',').any(|it| it == controller));
    first_version.or_else(|| lines().find(|(list, _)| list.is_empty())).map(|(_, path)| path)
}

#[cfg(all(test, feature = "alloc"))]
mod tests {
    use super::*;

    #[test]
    fn a_task_is_in_the_unified_cgroup_unless_another_has_the_controller() {
        let text = "2:cpuset:/a\n1:cpu,cpuacct:/b\n0::/c:d\n";
        assert_eq!(["cpu", "perf_event"].map(|it| cgroup_in(text, it)), [Some("/b"), Some("/c:d")]);
    }

    #[test]
    fn a_first_version_hierarchy_wins_only_if_it_has_the_controller() {
        let both = "none /cpu cgroup rw,cpu 0 0\nnone /unified cgroup2 rw 0 0\n";
        assert_eq!(perf_event_hierarchy(both), Some("/unified"));
        let claimed = std::format!("{both}none /perf cgroup rw,perf_event 0 0\n");
        assert_eq!(perf_event_hierarchy(&claimed), Some("/perf"));
        assert_eq!(perf_event_hierarchy("proc /proc proc rw 0 0\n"), None);
    }
}
