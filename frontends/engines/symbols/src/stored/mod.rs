//! The names that a recording stores, so that it needs no other file.

mod format;
mod save;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use prost::Message;

use crate::contents::Contents;
use crate::elf::Elf;
use crate::mapped::Stamp;
use crate::source::Kind;
use crate::{CodeLoad, Frame, JitClock, JitDump, Problem, ProblemKind, Source, Symbol};
pub(crate) use save::save;

/// The most bytes that the frames of one address take. In a damaged file they may form a circle.
const MOST_FRAME_BYTES: usize = 1 << 20;

/// What was found of one source when the recording ended.
#[derive(Debug)]
pub(crate) struct Stored {
    /// Its places are sorted by position.
    binary: format::Binary,
    /// The address and the index of each place, in order.
    by_address: Vec<(u64, usize)>,
    pub(crate) jitdump: Option<JitDump>,
    pub(crate) problem: Option<Problem>,
}

/// What is stored of one address.
#[derive(Clone, Copy)]
pub(crate) struct Place<'s> {
    binary: &'s format::Binary,
    place: &'s format::Place,
}

/// Decodes what [`save`] gave. It leaves out kinds of source that a later version has added.
pub(crate) fn load(bytes: &[u8]) -> Result<Vec<(Source, Stored)>, Problem> {
    let unreadable = |cause| Problem::new(ProblemKind::Unreadable, "the recording", cause);
    match format::Names::decode(bytes) {
        Ok(format::Names { version: format::VERSION, binaries }) => Ok(binaries
            .into_iter()
            .filter_map(|it| Some((source(&it)?, Stored::new(it))))
            .collect()),
        Ok(names) if names.version > format::VERSION => {
            Err(unreadable("its names are in a later version's format"))
        }
        _ => Err(unreadable("its names are damaged")),
    }
}

fn source(binary: &format::Binary) -> Option<Source> {
    let (path, address) = (PathBuf::from(OsStr::from_bytes(&binary.path)), binary.address);
    let kind = match binary.kind {
        format::ELF => Kind::Elf(path),
        format::VDSO => Kind::Vdso,
        format::KERNEL => Kind::Kernel { anchor: path.to_str()?.to_owned(), address },
        format::MODULE => Kind::Module { path, start: address },
        format::JIT_MAP => Kind::JitMap(path),
        format::JITDUMP => Kind::JitDump(path),
        _ => return None,
    };
    Some(
        Source::new(kind)
            .with_build_id(&binary.build_id)
            .with_inode(binary.inode, binary.generation),
    )
}

impl Stored {
    fn new(mut binary: format::Binary) -> Self {
        binary.places.sort_by_key(|place| place.position);
        let mut by_address: Vec<_> =
            binary.places.iter().map(format::Place::address).zip(0..).collect();
        by_address.sort_unstable();
        let jitdump = binary.jitdump.take().map(|it| {
            let load =
                |&[time, address, len, offset]: &[u64; 4]| CodeLoad { time, address, len, offset };
            let mut loads: Vec<_> =
                it.loads.as_chunks().0.iter().map(load).filter(|it| it.len > 0).collect();
            loads.sort_by_key(|load| load.time);
            JitDump {
                loads,
                clock: if it.counts_cycles { JitClock::Cycles } else { JitClock::Monotonic },
            }
        });
        let problem = binary.problem.take().map(|it| {
            let kind = format::PROBLEM_KINDS.iter().find(|(code, _)| *code == it.kind);
            Problem::new(kind.map_or(ProblemKind::Unreadable, |it| it.1), it.file, it.cause)
        });
        Self { binary, by_address, jitdump, problem }
    }

    /// Whether no position was found, as when the file was missing.
    pub(crate) fn is_empty(&self) -> bool {
        self.binary.places.is_empty()
    }

    pub(crate) fn locate(&self, position: u64) -> Option<u64> {
        let places = &self.binary.places;
        Some(places[places.binary_search_by_key(&position, |it| it.position).ok()?].address())
    }

    pub(crate) fn place(&self, address: u64) -> Option<Place<'_>> {
        let at = self.by_address.binary_search_by_key(&address, |it| it.0).ok()?;
        Some(Place { binary: &self.binary, place: &self.binary.places[self.by_address[at].1] })
    }

    /// Why the file that was found is not the one that these names are of.
    pub(crate) fn doubt_of(&self, contents: &Contents) -> Option<&'static str> {
        let is_changed = |stored: &format::Stamp| {
            let Some(now) = contents.image().and_then(Elf::metadata).map(Stamp::of) else {
                return false;
            };
            // A copy under the symfs has a time of its own.
            let is_copy = contents.finder.search.symfs.is_some();
            now.size != stored.size
                || !is_copy
                    && (now.seconds, now.nanoseconds) != (stored.seconds, stored.nanoseconds)
        };
        let is_moved =
            |place: &format::Place| contents.locate(place.position) != Some(place.address());
        let is_other_log = |stored: &JitDump| {
            contents
                .jitdump()
                .is_some_and(|file| file.jitdump.loads.first() != stored.loads.first())
        };
        if self.binary.is_refused
            && contents.source.build_id.is_none()
            && contents.image().is_some()
        {
            Some("no build id was recorded, and the mapped file was another")
        } else if self.binary.stamp.as_ref().is_some_and(is_changed) {
            Some("no build id was recorded, and its size or its time has changed since")
        } else if self.binary.places.first().is_some_and(is_moved) {
            // The kernel's list and its image differ so, as do the lists of two boots.
            Some("its addresses are not those of the recording's names")
        } else if self.jitdump.as_ref().is_some_and(is_other_log) {
            Some("it is another process's")
        } else {
            None
        }
    }
}

impl<'s> Place<'s> {
    pub(crate) fn symbol(self) -> Option<Symbol<'s>> {
        let &format::Symbol { name, start, len, is_synthetic } =
            numbered(&self.binary.symbols, self.place.symbol)?;
        let (name, end) = (numbered(&self.binary.strings, name)?, start.checked_add(len)?);
        (start..end).contains(&self.place.address()).then_some(Symbol {
            start,
            end,
            name,
            is_synthetic,
        })
    }

    /// Its frames, from the innermost.
    pub(crate) fn frames(self) -> Vec<Frame> {
        let (mut frames, mut next, mut bytes) = (Vec::new(), self.place.frame, 0);
        while let Some(frame) = numbered(&self.binary.frames, next) {
            let texts =
                [frame.name, frame.file].map(|number| numbered(&self.binary.strings, number));
            bytes += size_of::<Frame>() + texts.iter().flatten().map(|it| it.len()).sum::<usize>();
            if bytes > MOST_FRAME_BYTES {
                return Vec::new();
            }
            let [name, file] =
                texts.map(|it| it.map(|it| String::from_utf8_lossy(it).into_owned()));
            frames.push(Frame { name, file, line: Some(frame.line).filter(|&line| line > 0) });
            next = frame.outer;
        }
        frames
    }
}

/// The item with a number that counts from 1.
fn numbered<T>(items: &[T], number: u32) -> Option<&T> {
    items.get((number as usize).checked_sub(1)?)
}
