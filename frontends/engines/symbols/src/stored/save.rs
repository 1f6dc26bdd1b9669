//! Looking up names, and writing them for a recording to store.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;

use prost::Message;
use rayon::prelude::*;

use super::format;
use crate::contents::Contents;
use crate::elf::Elf;
use crate::mapped::Stamp;
use crate::source::Kind;
use crate::{JitClock, JitDump, Problem, Source};

/// The encoded names of these positions of each binary.
pub(crate) fn save(wanted: &[(&Contents, BTreeSet<u64>)]) -> Vec<u8> {
    let binaries = wanted.par_iter().map(|(contents, positions)| look_up(contents, positions));
    format::Names { version: format::VERSION, binaries: binaries.collect() }.encode_to_vec()
}

fn look_up(contents: &Contents, positions: &BTreeSet<u64>) -> format::Binary {
    let (mut strings, mut symbols, mut frames) =
        (Interner::new(), Interner::new(), Interner::new());
    let place = |&position: &u64| {
        let address = contents.locate(position)?;
        let symbol = contents.symbol(address).map_or(0, |it| {
            let (name, len) = (strings.add(it.name.to_vec()), it.end - it.start);
            symbols.add(format::Symbol {
                name,
                start: it.start,
                len,
                is_synthetic: it.is_synthetic,
            })
        });
        let frame = contents.frames(address).into_iter().rev().fold(0, |outer, it| {
            let [name, file] =
                [it.name, it.file].map(|it| it.map_or(0, |it| strings.add(it.into_bytes())));
            frames.add(format::Frame { name, file, line: it.line.unwrap_or(0), outer })
        });
        let shift = address.wrapping_sub(position).cast_signed();
        Some(format::Place { position, shift, symbol, frame })
    };
    let places = positions.iter().filter_map(place).collect();
    let Source { ref kind, build_id, inode, generation, .. } = contents.source;
    let (kind, path, address) = coded(kind);
    let stamp =
        contents.image().filter(|_| build_id.is_none()).and_then(Elf::metadata).map(Stamp::of);
    format::Binary {
        kind,
        path: path.to_vec(),
        address,
        build_id: build_id.map(|id| id.as_bytes().to_vec()).unwrap_or_default(),
        inode,
        generation,
        stamp: stamp.map(|Stamp { size, seconds, nanoseconds }| format::Stamp {
            size,
            seconds,
            nanoseconds,
        }),
        jitdump: contents.jitdump().map(|file| jitdump(&file.jitdump)),
        is_refused: contents.is_refused(),
        problem: contents.problem().as_ref().map(problem),
        strings: strings.into_values(),
        symbols: symbols.into_values(),
        frames: frames.into_values(),
        places,
    }
}

/// The code, the path and the address of a kind of source.
fn coded(kind: &Kind) -> (u32, &[u8], u64) {
    match kind {
        Kind::Elf(path) => (format::ELF, path.as_os_str().as_bytes(), 0),
        Kind::Vdso => (format::VDSO, &[], 0),
        Kind::Kernel { anchor, address } => (format::KERNEL, anchor.as_bytes(), *address),
        Kind::Module { path, start } => (format::MODULE, path.as_os_str().as_bytes(), *start),
        Kind::JitMap(path) => (format::JIT_MAP, path.as_os_str().as_bytes(), 0),
        Kind::JitDump(path) => (format::JITDUMP, path.as_os_str().as_bytes(), 0),
    }
}

fn jitdump(jitdump: &JitDump) -> format::JitDump {
    let loads = jitdump.loads.iter().flat_map(|it| [it.time, it.address, it.len, it.offset]);
    format::JitDump { counts_cycles: jitdump.clock == JitClock::Cycles, loads: loads.collect() }
}

fn problem(problem: &Problem) -> format::Problem {
    let kind = format::PROBLEM_KINDS.iter().find(|it| it.1 == problem.kind()).map_or(0, |it| it.0);
    format::Problem { kind, file: problem.file().into(), cause: problem.cause().into() }
}

/// Distinct values, which are numbered from 1 as they come.
struct Interner<T>(HashMap<T, u32>);

impl<T: Eq + Hash> Interner<T> {
    fn new() -> Self {
        Self(HashMap::new())
    }

    fn add(&mut self, value: T) -> u32 {
        let next = u32::try_from(self.0.len() + 1).unwrap_or(0);
        *self.0.entry(value).or_insert(next)
    }

    fn into_values(self) -> Vec<T> {
        let mut numbered: Vec<_> = self.0.into_iter().collect();
        numbered.sort_unstable_by_key(|&(_, number)| number);
        numbered.into_iter().map(|(value, _)| value).collect()
    }
}
