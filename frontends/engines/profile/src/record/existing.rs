//! What was there before the recording began, which the kernel does not report.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};

use pmuscope_core::internal::{Files, each_descendant};
use pmuscope_core::{Kernel, Target};
use pmuscope_perf_data::Mapping;
use pmuscope_perf_data::layout::{KERNEL_PATH, KERNEL_PID, PROT_EXEC};
use pmuscope_perf_data::write::put_comm;

const MOST_KALLSYMS_BYTES: u64 = 256 << 20;
const MAP_SHARED: u32 = 1;
const MAP_PRIVATE: u32 = 2;

/// The processes that a target's tasks belong to.
pub(crate) struct Processes<'k> {
    files: Files<'k>,
    ids: Vec<u32>,
    /// Whether it is a held command, whose mappings will be gone before its first sample.
    pub(crate) awaits_exec: bool,
}

impl<'k> Processes<'k> {
    pub(crate) fn of(kernel: &'k dyn Kernel, target: Target<'_>) -> Self {
        let files = Files(kernel);
        let process_of = |task: &dyn std::fmt::Display| {
            files.field(&format!("/proc/{task}/status"), "Tgid")?.parse::<u32>().ok()
        };
        let ids = match target {
            Target::Command(pid) => vec![pid],
            Target::Processes(tasks) | Target::Family(tasks) | Target::Threads(tasks) => {
                let ids: BTreeSet<_> = tasks.iter().filter_map(|task| process_of(task)).collect();
                ids.into_iter().collect()
            }
            Target::CallingThread => process_of(&"self").into_iter().collect(),
            Target::ProcessTree(root) => {
                let mut ids = vec![root];
                // If the link is lost, the run ends at its first wait.
                let _ = each_descendant(files, &[root], None, &mut |pid| {
                    ids.push(pid);
                    Ok(())
                });
                ids
            }
            _ => files.numbers("/proc"),
        };
        Self { files, ids, awaits_exec: matches!(target, Target::Command(_)) }
    }

    /// All their threads, each by the id of its process and its own.
    pub(crate) fn threads(&self) -> impl Iterator<Item = [u32; 2]> {
        let threads = |pid| self.files.numbers(&format!("/proc/{pid}/task")).into_iter();
        self.ids.iter().flat_map(move |&pid| threads(pid).map(move |tid| [pid, tid]))
    }

    /// Appends the names of their threads, their mappings of code, and perhaps those of data.
    pub(crate) fn put(&self, out: &mut Vec<u8>, with_data: bool) {
        let of_process =
            |pid| [format!("/proc/{pid}/task/*/comm"), format!("/proc/{pid}/task/{pid}/maps")];
        // If the link is lost, the run ends at its first wait.
        let _ = self.files.fetch(self.ids.iter().flat_map(of_process));
        for &pid in &self.ids {
            let threads = self.files.numbers(&format!("/proc/{pid}/task"));
            let read = |tid, name| self.files.bytes(&format!("/proc/{pid}/task/{tid}/{name}")).ok();
            for &tid in &threads {
                if let Some(name) = read(tid, "comm") {
                    put_comm(out, pid, tid, name.strip_suffix(b"\n").unwrap_or(&name));
                }
            }
            if self.awaits_exec {
                continue;
            }
            // A main thread that has ended before the others has no mappings.
            let maps =
                threads.iter().filter_map(|&tid| read(tid, "maps")).find(|it| !it.is_empty());
            for mapping in mappings(pid, &maps.unwrap_or_default()) {
                if with_data || mapping.protection & PROT_EXEC != 0 {
                    mapping.put(out);
                }
            }
        }
    }
}

/// The mappings in a `maps` file.
pub(super) fn mappings(pid: u32, maps: &[u8]) -> impl Iterator<Item = Mapping<'_>> {
    maps.split(|&byte| byte == b'\n').filter_map(move |line| mapping(pid, line))
}

/// `START-END PERMISSIONS OFFSET MAJOR:MINOR INODE   PATH`, of which the path may be any bytes.
fn mapping(pid: u32, line: &[u8]) -> Option<Mapping<'_>> {
    let mut fields = line.splitn(6, |&byte| byte == b' ');
    let mut text = || str::from_utf8(fields.next()?).ok();
    let (range, permissions, offset, device, inode) = (text()?, text()?, text()?, text()?, text()?);
    let ((start, end), (major, minor)) = (range.split_once('-')?, device.split_once(':')?);
    let bit = |letter, bit| if permissions.contains(letter) { bit } else { 0 };
    let path = fields.next().unwrap_or_default().trim_ascii_start();
    Some(Mapping {
        pid,
        start: hex(start)?,
        len: hex(end)?.checked_sub(hex(start)?)?,
        offset: hex(offset)?,
        device: [hex(major)?.try_into().ok()?, hex(minor)?.try_into().ok()?],
        inode: inode.parse().ok()?,
        generation: 0,
        protection: bit('r', 1) | bit('w', 2) | bit('x', PROT_EXEC),
        flags: bit('s', MAP_SHARED) | bit('p', MAP_PRIVATE),
        // The kernel's records call them this, whatever name their process has given them.
        path: if path.is_empty() || path.starts_with(b"[anon:") { b"//anon" } else { path },
    })
}

pub(super) fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok()
}

/// Where the kernel and its modules are loaded.
#[derive(Debug)]
pub(crate) struct KernelLayout {
    anchor: String,
    start: u64,
    /// The name, the start and the length of each.
    modules: Vec<(String, u64, u64)>,
}

impl KernelLayout {
    /// Reads it from `/proc`. `None` if the addresses are hidden.
    pub(crate) fn read(kernel: &dyn Kernel) -> Option<Self> {
        // The kernel takes a tenth of a second to list all its symbols, and this one is early.
        let mut lines = BufReader::with_capacity(
            64 << 10,
            Kallsyms { kernel, position: 0 }.take(MOST_KALLSYMS_BYTES),
        )
        .lines()
        .map_while(Result::ok);
        let line = lines.find(|line| line.ends_with(" _text") || line.ends_with(" _stext"))?;
        let start = hex(line.split(' ').next()?).filter(|&start| start != 0)?;
        let modules = Files(kernel).bytes("/proc/modules").unwrap_or_default();
        let modules = String::from_utf8_lossy(&modules).lines().filter_map(module).collect();
        Some(Self { anchor: line.rsplit(' ').next()?.to_owned(), start, modules })
    }

    pub(crate) fn put(&self, out: &mut Vec<u8>) {
        let mut put = |path: String, start, len, offset| {
            let (pid, protection, path) = (KERNEL_PID, PROT_EXEC, path.as_bytes());
            Mapping { pid, start, len, offset, protection, path, ..Mapping::default() }.put(out);
        };
        let Self { anchor, start, modules } = self;
        let above = modules.iter().map(|&(_, start, _)| start).filter(|other| other > start);
        let end = above.min().unwrap_or(u64::MAX);
        put(format!("{KERNEL_PATH}{anchor}"), *start, end - start, *start);
        // A module's size includes its data, which since 6.4 is elsewhere.
        for (name, start, len) in modules {
            let gaps = modules.iter().filter_map(|(_, other, _)| other.checked_sub(*start));
            put(format!("[{name}]"), *start, gaps.filter(|&gap| gap > 0).fold(*len, u64::min), 0);
        }
    }
}

/// The kernel's list of its symbols, read a range at a time.
struct Kallsyms<'k> {
    kernel: &'k dyn Kernel,
    position: u64,
}

impl Read for Kallsyms<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.kernel.read_file_at("/proc/kallsyms", self.position, buffer);
        read.inspect(|&len| self.position += len as u64).map_err(io::Error::other)
    }
}

/// `NAME SIZE USERS DEPENDENTS STATE ADDRESS`.
fn module(line: &str) -> Option<(String, u64, u64)> {
    let [name, size, _, _, _, address, ..] = *line.split(' ').collect::<Vec<_>>() else {
        return None;
    };
    Some((name.to_owned(), hex(address)?, size.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use pmuscope_perf_data::write::records_in;

    use super::*;

    #[test]
    fn a_path_may_have_spaces_or_be_absent() {
        let named = mapping(7, b"1000-3000 r-xp 00002000 fe:01 42     /opt/my app/\xff").unwrap();
        assert_eq!((named.start, named.len, named.offset), (0x1000, 0x2000, 0x2000));
        assert_eq!((named.device, named.inode, named.protection), ([0xfe, 1], 42, 5));
        assert_eq!(named.path, b"/opt/my app/\xff");
        assert_eq!(mapping(7, b"1000-3000 rwxp 00000000 00:00 0 ").unwrap().path, b"//anon");
    }

    #[test]
    fn the_kernel_and_its_modules_do_not_overlap() {
        let modules = "a 8192 1 b, Live 0x5000 (E)\nb 4096 0 - Live 0x6000\nlow 16 0 - Live 0x10";
        let modules = modules.lines().filter_map(module).collect();
        let mut bytes = Vec::new();
        KernelLayout { anchor: "_text".into(), start: 0x1000, modules }.put(&mut bytes);
        let ranges = records_in(&mut bytes).map(|record| {
            let Mapping { path, start, len, .. } = Mapping::parse(record.record()).unwrap();
            format!("{} {start:x}+{len:x}", path.escape_ascii())
        });
        assert_eq!(
            ranges.collect::<Vec<_>>(),
            ["[kernel.kallsyms]_text 1000+4000", "[a] 5000+1000", "[b] 6000+1000", "[low] 10+10"]
        );
    }
}
