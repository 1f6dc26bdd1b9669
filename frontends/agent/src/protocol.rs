//! What pmuscope and its agent say to each other.
//!
//! The agent begins with [`GREETING`], the [`VERSION`], `;` and the [`test_pattern`]. All that follows,
//! in either direction, is frames. A frame has, in little-endian order:
//!
//! | Bytes | Content |
//! | --- | --- |
//! | 2 | The length of the body |
//! | 2 | Its complement, so that a damaged length is noticed at once |
//! | 4 | The body's FNV-1a hash |
//! | | The body: a [`Request`] or a [`Reply`] as numbers in LEB128, and then its payload |
//!
//! pmuscope chooses the numbers of counters, rings, children and watches, so that it can use one
//! before the answer has come. Times are nanoseconds of the agent's `CLOCK_MONOTONIC`.

#![expect(missing_docs, reason = "a message's own comment covers its fields")]

use pmuscope_core::Errno;
use pmuscope_core::internal::AttrWords;
use pmuscope_sys::internal::CpuidLeaves;

use crate::encoding::messages;
pub use crate::encoding::{Decoder, Encoder, Field};

/// The start of the agent's output.
pub const GREETING: &[u8] = b"pmuscope-agent protocol ";
/// The version of this protocol. Both ends must have the same.
pub const VERSION: &[u8] = b"1";

/// The most bytes in a frame.
pub const MOST_FRAME_BYTES: usize = HEADER_BYTES + u16::MAX as usize;
/// The most bytes of a stream, a file or a ring that go in one frame.
pub const CHUNK_BYTES: usize = 16 << 10;
/// How much of each file a [`Request::ReadFiles`] sends.
pub const FETCHED_BYTES: usize = CHUNK_BYTES;

/// How many of each can be open.
pub const MOST_COUNTERS: usize = 16_384;
pub const MOST_RINGS: usize = 2048;
pub const MOST_CHILDREN: usize = 4;
pub const MOST_WATCHES: usize = 128;
/// How many arguments and variables a command can have.
pub const MOST_WORDS: usize = 4096;

/// How many bytes of a command's output, and of records, may be sent and not yet taken.
pub const OUTPUT_WINDOW: u64 = 256 << 10;
pub const RECORD_WINDOW: u64 = 64 << 20;

/// The times of the steps that have none.
pub const NOW: u64 = 0;
pub const AT_EXIT: u64 = u64::MAX;

/// The answer to an [`Opening::Retry`] that was not needed: `ECANCELED`.
pub const NOT_TRIED: Errno = Errno::new(125);

const HEADER_BYTES: usize = 8;

/// What a system call has come to.
pub type Outcome<T> = Result<T, Errno>;

messages! {
    /// What pmuscope asks. Those that are said to be answered get a [`Reply::Answer`], in their order.
    pub enum Request {
        /// Gets a [`Reply::Pong`] once all before it has been done, unless the tag is 0.
        Ping { tag: u32 },
        /// Opens a counter on a task, on the cgroup whose folder is the payload, or else on everything.
        /// It is answered with the event's id.
        Open {
            counter: u16,
            attr: AttrWords,
            task: Option<u32>,
            cpu: Option<u32>,
            leader: Option<u16>,
            opening: Opening,
        },
        Close { counter: u16 },
        /// Acts on a counter or a child, at a time, [`NOW`] or [`AT_EXIT`].
        Act { time: u64, action: Action, on: u16 },
        /// Maps a ring, and is answered. If it `wakes`, the kernel says when to sweep it.
        MapRing { ring: u16, attr: AttrWords, cpu: u32, capacity: u32, wakes: bool },
        UnmapRing { ring: u16 },
        /// Has an event write to a ring, and is answered.
        Attach { counter: u16, ring: u16, copies_stacks: bool },
        /// Sends all that is in the rings, and then [`Reply::Swept`] with this tag.
        Sweep { tag: u32 },
        /// Says that so many bytes of records have been taken.
        RecordsTaken { bytes: u32 },
        /// Makes the commands' streams. An output is a terminal if it has the rows and columns of one.
        OpenStreams { terminals: [Option<[u16; 2]>; 2], are_merged: bool },
        /// Forks a child, and is answered with its id. The payload has its arguments and then its
        /// variables, each ending in a NUL.
        Hold { child: u16, arguments: u16 },
        /// Drops a child. One that is running goes on.
        Forget { child: u16 },
        Signal { child: u16, signal: u8, to_group: bool },
        /// Gives the commands the payload as input, or ends that if it is empty.
        Input,
        /// Says that so many bytes of an output have been taken, or with 0 that nobody reads it.
        OutputTaken { output: u8, bytes: u32 },
        /// Watches for a task's end, and is answered with 1 if that has come.
        Watch { watch: u16, id: u32, is_thread: bool },
        Unwatch { watch: u16 },
        /// Sends a range of the file whose path is the payload. Each of two channels has one at a time.
        ReadFile { channel: u8, offset: u64, len: u64 },
        /// Does [`Step::ReadFiles`](pmuscope_core::Step::ReadFiles) for the payload.
        ReadFiles,
        /// Moves the agent to the CPUs whose mask is the payload, and is answered.
        MoveTo,
        /// Runs the known loop and touches new pages, and is answered with the time that it took.
        Work { laps: u32, pages: u32 },
        /// Ends the agent, and leaves the commands as they are.
        Quit,
    }

    /// How a counter is opened.
    pub enum Opening {
        Plain,
        /// Only if the open before was forbidden.
        Retry,
        GroupReader,
    }

    /// One of the core's [steps](pmuscope_core::Step). `Read` and `Mark` get [`Reply::Counts`].
    #[derive(PartialOrd, Ord)]
    pub enum Action {
        Enable,
        Disable,
        Read,
        Refresh,
        Mark,
        Release,
    }

    /// What the agent says.
    pub enum Reply {
        /// One of the agent's variables, before its hello.
        Variable,
        /// The payload is the machine's name as `uname -m` gives it.
        Hello { time: u64, page_size: u32, descriptor_limit: u64, cpuid: Option<CpuidLeaves> },
        /// With the tag 0 it comes every second by itself, and asks for a sign of life.
        Pong { tag: u32, time: u64 },
        Answer { outcome: Outcome<u64> },
        /// The payload has the words of a read that was `due` at one time and made at another.
        Counts { due: u64, time: u64, counter: u16, outcome: Outcome<()> },
        /// Bytes of a ring, and then so many of an unused room that are left out.
        Records { ring: u16, unused: u16 },
        /// The records so far are whole, and of one moment in all rings.
        Swept { tag: u32, time: u64 },
        Released { child: u16, outcome: Outcome<()> },
        /// A child has been reaped. The usage is in the order of [`Exit::usage`](pmuscope_core::Exit::usage).
        Exited {
            child: u16,
            time: u64,
            lifetime: u64,
            status: u8,
            signal: Option<u8>,
            cpu_times: [u64; 2],
            usage: [u64; 3],
        },
        Output { output: u8 },
        InputTaken,
        TaskEnded { watch: u16, time: u64 },
        Chunk { channel: u8 },
        /// The end of a range, with what the kernel tells of its file.
        FileRead { channel: u8, outcome: Outcome<Option<FileStatus>> },
        /// The payload is the path of an entry in a folder.
        Entry,
        /// The payload is the path of a folder, all of whose entries have been sent.
        Listed { outcome: Outcome<()> },
        /// The payload is a path of this length, and then the start of the file.
        File { path_len: u16, outcome: Outcome<()> },
        /// A frame has arrived damaged, and the agent ends.
        Damaged,
    }
}

/// What tells a file from another that had its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStatus {
    pub owner: u32,
    pub inode: u64,
    /// The whole seconds since it was last written.
    pub age: u32,
}

impl Field for FileStatus {
    fn put(&self, to: &mut Encoder) {
        [self.owner, self.age].put(to);
        self.inode.put(to);
    }

    fn take(from: &mut Decoder<'_>) -> Self {
        let [owner, age] = Field::take(from);
        Self { owner, age, inode: Field::take(from) }
    }
}

/// Every byte, and then what ssh takes for its escape. A link that is not transparent changes it.
pub fn test_pattern() -> [u8; 260] {
    core::array::from_fn(|at| u8::try_from(at).unwrap_or(b"\r\n~~"[at % 4]))
}

/// The start of a frame, which the payload then follows. `None` if that is too long.
pub fn head(message: &impl Field, payload: &[u8]) -> Option<heapless::Vec<u8, 256>> {
    let mut encoder = Encoder(heapless::Vec::from_array([0; HEADER_BYTES]));
    message.put(&mut encoder);
    let (header, message) = encoder.0.split_first_chunk_mut()?;
    let len = u16::try_from(message.len() + payload.len()).ok()?;
    let sum = hash(hash(EMPTY_HASH, message), payload);
    *header = (u64::from(len) | u64::from(!len) << 16 | u64::from(sum) << 32).to_le_bytes();
    Some(encoder.0)
}

/// A message that has arrived.
#[derive(Debug, PartialEq, Eq)]
pub struct Frame<'b, M> {
    pub message: M,
    pub payload: &'b [u8],
    /// The bytes that it took.
    pub len: usize,
}

/// The error of bytes that are no frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damaged;

/// The frame that `bytes` start with. `None` if more must come first.
pub fn parse<M: Field>(bytes: &[u8]) -> Result<Option<Frame<'_, M>>, Damaged> {
    let Some((&[a, b, c, d, sum @ ..], rest)) = bytes.split_first_chunk::<HEADER_BYTES>() else {
        return Ok(None);
    };
    if [a, b] != [!c, !d] {
        return Err(Damaged);
    }
    let Some(body) = rest.get(..u16::from_le_bytes([a, b]).into()) else { return Ok(None) };
    if hash(EMPTY_HASH, body) != u32::from_le_bytes(sum) {
        return Err(Damaged);
    }
    let mut decoder = Decoder { rest: body, is_damaged: false };
    let frame = Frame {
        message: M::take(&mut decoder),
        payload: decoder.rest,
        len: HEADER_BYTES + body.len(),
    };
    if decoder.is_damaged { Err(Damaged) } else { Ok(Some(frame)) }
}

const EMPTY_HASH: u32 = 0x811c_9dc5;

fn hash(so_far: u32, more: &[u8]) -> u32 {
    more.iter().fold(so_far, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(message: &Request, payload: &[u8]) -> std::vec::Vec<u8> {
        [&head(message, payload).unwrap(), payload].concat()
    }

    #[test]
    fn the_longest_message_has_room() {
        let (attr, most) = ([u64::MAX; _], Some(u32::MAX));
        let (counter, opening) = (u16::MAX, Opening::GroupReader);
        let open =
            Request::Open { counter, attr, task: most, cpu: most, leader: Some(counter), opening };
        assert_eq!(parse(&frame(&open, b"/")).unwrap().map(|it| it.message), Some(open));
        assert_eq!(head(&Request::Input, &[0; 1 << 16]), None);
    }

    #[test]
    fn a_part_of_a_frame_waits_and_any_changed_bit_is_noticed() {
        let bytes = frame(&Request::Ping { tag: 1 }, &test_pattern());
        for at in 0..bytes.len() {
            assert_eq!(parse::<Request>(&bytes[..at]), Ok(None));
            for bit in 0..8 {
                let mut changed = bytes.clone();
                changed[at] ^= 1 << bit;
                assert_eq!(parse::<Request>(&changed), Err(Damaged), "{at} {bit}");
            }
        }
    }
}
