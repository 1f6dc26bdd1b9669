//! Sending the rings' records.
//!
//! A sweep notes how far each ring is filled, and then sends that much, a chunk at a time. Room is
//! given back only as it is sent, so with a slow link the rings fill and the kernel counts the loss.

use pmuscope_core::Errno;
use pmuscope_core::internal::AttrWords;
use pmuscope_sys::Ring;

use crate::link::Sender;
use crate::protocol::{CHUNK_BYTES, MOST_RINGS, RECORD_WINDOW, Reply};
use crate::slots::Slots;
use crate::sys::{self, MILLISECOND};

const SWEEPING_PERIOD: u64 = 50 * MILLISECOND;

const RECORD_SAMPLE: u64 = 9;
/// A sample's fields before its copy of the stack take less than this, unless the chain is unusually long.
const MOST_BYTES_BEFORE_STACK: usize = 4096;

struct Mapped {
    ring: Ring,
    wakes: bool,
    has_stacks: bool,
    /// The bytes that the present sweep has yet to send.
    unsent: usize,
}

pub(crate) struct Rings {
    mapped: Slots<Mapped, MOST_RINGS>,
    /// The tag of the sweep that is going on, and the time at which it began.
    sweep: Option<(u32, u64)>,
    next_tag: u32,
    next_sweep: u64,
    /// The bytes that have been sent and not yet taken.
    in_transit: u64,
}

impl Rings {
    pub(crate) const fn new() -> Self {
        Self { mapped: Slots::new(), sweep: None, next_tag: 0, next_sweep: 0, in_transit: 0 }
    }

    pub(crate) fn map(
        &mut self,
        number: u16,
        attr: &AttrWords,
        cpu: u32,
        capacity: u32,
        wakes: bool,
    ) -> Result<(), Errno> {
        let ring = Ring::new(attr, cpu, capacity as usize)?;
        *self.mapped.slot(number)? = Some(Mapped { ring, wakes, has_stacks: false, unsent: 0 });
        if wakes {
            // Among many busy threads we would get too little time to sweep.
            sys::raise_priority();
        }
        Ok(())
    }

    pub(crate) fn unmap(&mut self, number: u16) {
        self.mapped.take(number);
    }

    pub(crate) fn attach(
        &mut self,
        event: i32,
        number: u16,
        copies_stacks: bool,
    ) -> Result<(), Errno> {
        let mapped = self.mapped.get(number)?;
        mapped.has_stacks |= copies_stacks;
        sys::redirect(event, mapped.ring.descriptor())
    }

    /// The descriptors that can be read when a sweep is due.
    pub(crate) fn descriptors(&mut self) -> impl Iterator<Item = i32> {
        self.mapped.iter().filter(|it| it.1.wakes).map(|it| it.1.ring.descriptor())
    }

    /// Has the next sweep start as soon as it can, and end with `tag` unless that is 0.
    pub(crate) fn hurry(&mut self, tag: u32) {
        (self.next_sweep, self.next_tag) = (0, self.next_tag.max(tag));
    }

    pub(crate) fn note_taken(&mut self, bytes: u32) {
        self.in_transit = self.in_transit.saturating_sub(bytes.into());
    }

    /// When there is next something to do.
    pub(crate) fn deadline(&mut self) -> u64 {
        let may_start = self.in_transit < RECORD_WINDOW && self.mapped.iter().next().is_some();
        match self.sweep {
            None if may_start || self.next_tag != 0 => self.next_sweep,
            None => u64::MAX,
            Some(_) => 0,
        }
    }

    /// Starts a sweep if one is due, and sends a chunk of it.
    pub(crate) fn send_some(&mut self, now: u64, sender: &mut Sender) {
        if self.sweep.is_none() && self.deadline() <= now {
            let mut has_records = false;
            for (_, mapped) in self.mapped.iter() {
                mapped.unsent = Unread(mapped.ring.unread()).len();
                has_records |= mapped.unsent > 0;
            }
            let tag = core::mem::take(&mut self.next_tag);
            self.sweep = (has_records || tag != 0).then_some((tag, now));
            self.next_sweep = now + SWEEPING_PERIOD;
        }
        let (Some((tag, time)), mut sent) = (self.sweep, 0) else { return };
        for (number, mapped) in self.mapped.iter() {
            while mapped.unsent > 0 {
                if sent >= CHUNK_BYTES {
                    return;
                }
                let [len, unused] = mapped.send_next(number, sender);
                mapped.ring.free(len);
                mapped.unsent -= len;
                (sent, self.in_transit) = (sent + len - unused, self.in_transit + len as u64);
            }
        }
        sender.send(&Reply::Swept { tag, time }, &[]);
        self.sweep = None;
    }
}

impl Mapped {
    /// Sends a chunk, or else one record without the unused room of its stack. Returns both lengths.
    fn send_next(&self, ring: u16, sender: &mut Sender) -> [usize; 2] {
        let unread = Unread(self.ring.unread());
        let len =
            if self.has_stacks { usize::from(unread.half_words(0)[3]).max(8) } else { CHUNK_BYTES };
        let len = len.min(self.unsent);
        let unused = if self.has_stacks { unread.unused_room(len) } else { 0 };
        let resumed = if unused > 0 { len - 8 } else { len };
        for (mut at, end, unused) in [(0, resumed - usize::from(unused), unused), (resumed, len, 0)]
        {
            while at < end {
                let piece = unread.from(at);
                let piece = &piece[..piece.len().min(end - at).min(CHUNK_BYTES)];
                at += piece.len();
                sender.send(
                    &Reply::Records { ring, unused: if at == end { unused } else { 0 } },
                    piece,
                );
            }
        }
        [len, unused.into()]
    }
}

/// The two pieces of a ring. They part between two words.
#[derive(Clone, Copy)]
struct Unread<'r>([&'r [u8]; 2]);

impl<'r> Unread<'r> {
    fn len(self) -> usize {
        self.0[0].len() + self.0[1].len()
    }

    /// The bytes from `at` to the end of its piece.
    fn from(self, at: usize) -> &'r [u8] {
        let [first, second] = self.0;
        at.checked_sub(first.len())
            .map_or_else(|| first.get(at..), |at| second.get(at..))
            .unwrap_or_default()
    }

    fn word(self, at: usize) -> u64 {
        self.from(at).first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes))
    }

    fn half_words(self, at: usize) -> [u16; 4] {
        [0, 16, 32, 48].map(|shift| (self.word(at) >> shift & 0xffff) as u16)
    }

    /// How many bytes before the last word of the first record hold nothing.
    ///
    /// A copy of the stack ends a sample, as the size of its room, the room, and the bytes used. Most of
    /// the room is unused as a rule. Another word may look like that size, so the last that does is taken:
    /// if it is wrong, it is within the stack, and less is left out.
    fn unused_room(self, len: usize) -> u16 {
        let Some(end) = len.checked_sub(16).filter(|_| self.word(0) & 0xffff_ffff == RECORD_SAMPLE)
        else {
            return 0;
        };
        let (mut room, mut at) = (0, 8);
        while at < end.min(MOST_BYTES_BEFORE_STACK) {
            if self.word(at) == (end - at) as u64 {
                room = self.word(at);
            }
            at += 8;
        }
        room.saturating_sub(self.word(len - 8)).try_into().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    /// The unused bytes that are found in a sample of these words, wherever the ring wraps.
    fn unused(words: &[u64]) -> u16 {
        let bytes: Vec<_> =
            [&[RECORD_SAMPLE], words].concat().iter().flat_map(|it| it.to_le_bytes()).collect();
        let at_split = |at| Unread(bytes.split_at(at).into()).unused_room(bytes.len());
        assert!((8..bytes.len()).step_by(8).all(|at| at_split(at) == at_split(0)));
        at_split(0)
    }

    #[test]
    fn only_the_unused_room_of_a_stack_is_left_out() {
        assert_eq!(unused(&[7, 32, 1, 0, 0, 0, 8]), 24);
        assert_eq!(unused(&[7, 32, 1, 2, 3, 4, 32]), 0);
        assert_eq!(unused(&[7, 0]), 0, "no stack was copied");
        assert_eq!(unused(&[40, 32, 1, 0, 0, 0, 8]), 24, "a register looks like the size");
        assert_eq!(unused(&[7, 32, 24, 0, 0, 0, 8]), 16, "a word of the stack does");
    }
}
