//! The library that the kernel maps into every process, which has no file.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use crate::elf::Elf;
use crate::search::{check_build, open_build};
use crate::source::VDSO;
use crate::{BuildId, Problem, ProblemKind, Search};

/// The copy in the build-id cache, or else this process's if it is the recorded one.
pub(crate) fn find(search: &Search, id: Option<BuildId>) -> Result<Elf, Problem> {
    if let Some(cached) = search.cached(id, "vdso").and_then(|path| open_build(&path, id).ok()) {
        return Ok(cached);
    }
    let vdso = own().filter(|_| id.is_some() || search.may_be_this_kernel());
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
    let maps = fs::read("/proc/self/maps").ok()?;
    let maps = String::from_utf8_lossy(&maps);
    let line = maps.lines().find(|line| line.ends_with(VDSO))?;
    let (start, end) = line.split(' ').next()?.split_once('-')?;
    let [start, end] = [start, end].map(|digits| u64::from_str_radix(digits, 16).ok());
    let mut image = vec![0; usize::try_from(end?.checked_sub(start?)?).ok()?];
    File::open("/proc/self/mem").ok()?.read_exact_at(&mut image, start?).ok()?;
    Elf::new(VDSO.into(), image.into()).ok()
}
