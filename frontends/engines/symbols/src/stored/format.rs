//! The protobuf messages in which a recording stores its names.
//!
//! Files keep these for ever: a tag or a code is never given another meaning. A reference to a string,
//! a symbol or a frame counts from 1, and 0 is none.

use prost::Message;

use crate::ProblemKind;

/// The version of the format. It changes only if an older reader would take it wrongly.
pub(super) const VERSION: u32 = 1;

/// The codes of the kinds of source.
pub(super) const ELF: u32 = 1;
pub(super) const VDSO: u32 = 2;
pub(super) const KERNEL: u32 = 3;
pub(super) const MODULE: u32 = 4;
pub(super) const JIT_MAP: u32 = 5;
pub(super) const JITDUMP: u32 = 6;

/// The codes of the kinds of problem.
pub(super) const PROBLEM_KINDS: [(u32, ProblemKind); 5] = [
    (1, ProblemKind::Mismatch),
    (2, ProblemKind::Hidden),
    (3, ProblemKind::Unreadable),
    (4, ProblemKind::Missing),
    (5, ProblemKind::Stripped),
];

#[derive(Message)]
pub(super) struct Names {
    #[prost(uint32, tag = 1)]
    pub(super) version: u32,
    #[prost(message, repeated, tag = 2)]
    pub(super) binaries: Vec<Binary>,
}

#[derive(Message)]
pub(super) struct Binary {
    #[prost(uint32, tag = 1)]
    pub(super) kind: u32,
    /// The path, or the kernel's anchor.
    #[prost(bytes, tag = 2)]
    pub(super) path: Vec<u8>,
    /// Where that anchor, or a module, was.
    #[prost(uint64, tag = 3)]
    pub(super) address: u64,
    #[prost(bytes, tag = 4)]
    pub(super) build_id: Vec<u8>,
    #[prost(uint64, tag = 5)]
    pub(super) inode: u64,
    #[prost(uint64, tag = 6)]
    pub(super) generation: u64,
    /// What identifies an ELF file that has no build id.
    #[prost(message, optional, tag = 7)]
    pub(super) stamp: Option<Stamp>,
    /// Whether the file at its path was known not to be the mapped one.
    #[prost(bool, tag = 8)]
    pub(super) is_refused: bool,
    #[prost(message, optional, tag = 9)]
    pub(super) problem: Option<Problem>,
    #[prost(message, optional, tag = 10)]
    pub(super) jitdump: Option<JitDump>,
    #[prost(bytes, repeated, tag = 11)]
    pub(super) strings: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = 12)]
    pub(super) symbols: Vec<Symbol>,
    #[prost(message, repeated, tag = 13)]
    pub(super) frames: Vec<Frame>,
    #[prost(message, repeated, tag = 14)]
    pub(super) places: Vec<Place>,
}

#[derive(Message)]
pub(super) struct Stamp {
    #[prost(uint64, tag = 1)]
    pub(super) size: u64,
    #[prost(int64, tag = 2)]
    pub(super) seconds: i64,
    #[prost(int64, tag = 3)]
    pub(super) nanoseconds: i64,
}

#[derive(Message)]
pub(super) struct Problem {
    #[prost(uint32, tag = 1)]
    pub(super) kind: u32,
    #[prost(string, tag = 2)]
    pub(super) file: String,
    #[prost(string, tag = 3)]
    pub(super) cause: String,
}

#[derive(Message)]
pub(super) struct JitDump {
    #[prost(bool, tag = 1)]
    pub(super) counts_cycles: bool,
    /// The time, the address, the length and the offset of each load.
    #[prost(uint64, repeated, tag = 2)]
    pub(super) loads: Vec<u64>,
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub(super) struct Symbol {
    /// Its raw name or, if it is synthetic, its file's.
    #[prost(uint32, tag = 1)]
    pub(super) name: u32,
    #[prost(uint64, tag = 2)]
    pub(super) start: u64,
    #[prost(uint64, tag = 3)]
    pub(super) len: u64,
    #[prost(bool, tag = 4)]
    pub(super) is_synthetic: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub(super) struct Frame {
    #[prost(uint32, tag = 1)]
    pub(super) name: u32,
    #[prost(uint32, tag = 2)]
    pub(super) file: u32,
    #[prost(uint32, tag = 3)]
    pub(super) line: u32,
    /// The frame that it was inlined into.
    #[prost(uint32, tag = 4)]
    pub(super) outer: u32,
}

/// What was found at one position.
#[derive(Message)]
pub(super) struct Place {
    #[prost(uint64, tag = 1)]
    pub(super) position: u64,
    /// What is added to the position, with wrapping, to give the address.
    #[prost(sint64, tag = 2)]
    pub(super) shift: i64,
    #[prost(uint32, tag = 3)]
    pub(super) symbol: u32,
    /// The innermost frame.
    #[prost(uint32, tag = 4)]
    pub(super) frame: u32,
}

impl Place {
    pub(super) fn address(&self) -> u64 {
        self.position.wrapping_add_signed(self.shift)
    }
}
