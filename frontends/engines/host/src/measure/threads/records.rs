//! The records that tell of threads, and taking them from a ring.

use pmuscope_core::SampleRing;
use pmuscope_core::internal::ThreadReading;

const COMM: u32 = 3;
const EXIT: u32 = 4;
const FORK: u32 = 7;
const READ: u32 = 8;

const HEADER_BYTES: usize = 8;
/// A tracker's record ends with its time, the CPU and the event's id.
const FROM_TIME_TO_END: usize = 24;

/// What happened to a thread.
pub(super) enum Change {
    StartedBy(u32),
    Named(String),
    Ended,
}

/// Shows `take` the kind and the body of each new record, and returns how many bytes they had.
pub(super) fn drain(ring: &mut impl SampleRing, mut take: impl FnMut(u32, &[u8])) -> usize {
    ring.drain(|pieces| {
        let joined;
        let mut rest = if pieces[1].is_empty() {
            pieces[0]
        } else {
            joined = pieces.concat();
            &joined
        };
        while let Some(&[a, b, c, d, _, _, low, high]) = rest.first_chunk()
            && let size = usize::from(u16::from_le_bytes([low, high]))
            && let Some(body) = rest.get(HEADER_BYTES..size)
        {
            take(u32::from_le_bytes([a, b, c, d]), body);
            rest = &rest[size..];
        }
        pieces[0].len() + pieces[1].len()
    })
}

/// The time of a tracker's record, the thread that it is about, and what happened to that.
pub(super) fn change(kind: u32, body: &[u8]) -> Option<(u64, u32, Change)> {
    let time = word(body, body.len().checked_sub(FROM_TIME_TO_END)?)?;
    match kind {
        FORK => Some((time, half(body, 8)?, Change::StartedBy(half(body, 12)?))),
        EXIT => Some((time, half(body, 8)?, Change::Ended)),
        COMM => {
            let name = body.get(8..)?.split(|&byte| byte == 0).next()?;
            Some((time, half(body, 4)?, Change::Named(String::from_utf8_lossy(name).into_owned())))
        }
        _ => None,
    }
}

/// The thread that has ended, and what its copy of a counter had.
///
/// A leader's record has what is left of its group, itself first. A member's has only its own value.
pub(super) fn exit(kind: u32, body: &[u8], is_leader: bool) -> Option<(u32, ThreadReading)> {
    if kind != READ {
        return None;
    }
    let value = word(body, if is_leader { 32 } else { 8 })?;
    let (time_enabled, time_running) = (word(body, 16)?, word(body, 24)?);
    Some((half(body, 4)?, ThreadReading { value, time_enabled, time_running }))
}

fn word(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn half(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}
