//! The library that the kernel maps into every process, which has no file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use crate::elf::Elf;
use crate::search::{check_build, open_build};
use crate::source::VDSO;
use crate::{BuildId, Problem, ProblemKind, Search};

/// The copy in the build-id cache, or else that of this process or of an agent, if it is the recorded one.
pub(crate) fn find(search: &Search, id: Option<BuildId>) -> Result<Elf, Problem> {
    if let Some(cached) = search.cached(id, "vdso").and_then(|path| open_build(&path, id).ok()) {
        return Ok(cached);
    }
    let vdso = match &search.remote {
        Some(remote) => id.and_then(|_| {
            read(|path, range, bytes| remote.copy(path.as_ref(), range, bytes).ok().map(drop))
        }),
        None => own().filter(|_| id.is_some() || search.may_be_this_kernel()),
    };
    let vdso = vdso.ok_or(Problem::new(ProblemKind::Missing, VDSO, "it is another kernel's"))?;
    check_build(VDSO, vdso.build_id(), id)?;
    Ok(vdso)
}

impl BuildId {
    /// The build id of the vdso which the running kernel gives to programs of this one's word size.
    pub fn of_vdso() -> Option<Self> {
        own()?.build_id()
    }
}

/// This process's vdso.
fn own() -> Option<Elf> {
    read(|path, range, bytes| {
        let mut file = File::open(path).ok()?;
        file.seek(SeekFrom::Start(range.start)).ok()?;
        file.take(range.end - range.start).read_to_end(bytes).ok().map(drop)
    })
}

/// The vdso of the process for which `copy` reads a range of a file.
fn read(copy: impl Fn(&str, Range<u64>, &mut Vec<u8>) -> Option<()>) -> Option<Elf> {
    const MOST_BYTES: u64 = 64 << 20;
    let (mut maps, mut image) = (Vec::new(), Vec::new());
    copy("/proc/self/maps", 0..MOST_BYTES, &mut maps)?;
    let maps = String::from_utf8_lossy(&maps);
    let line = maps.lines().find(|line| line.ends_with(VDSO))?;
    let (start, end) = line.split(' ').next()?.split_once('-')?;
    let [start, end] = [start, end].map(|digits| u64::from_str_radix(digits, 16).ok());
    end?.checked_sub(start?).filter(|&len| len < MOST_BYTES)?;
    copy("/proc/self/mem", start?..end?, &mut image)?;
    Elf::new(VDSO.into(), image.into()).ok()
}
