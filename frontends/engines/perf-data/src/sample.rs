//! The fields of a sample, read in place.

use pmuscope_core::internal::{
    read_format::GROUP, read_format::ID, read_format::LOST, read_format::TIMES,
};

use crate::bytes::{Bytes, halves, words};
use crate::{Attr, sample_type as field};

// The bits of `branch_sample_type`.
const CALL_STACK: u64 = 1 << 11;
const HAS_HARDWARE_INDEX: u64 = 1 << 17;
const HAS_COUNTERS: u64 = 1 << 19;

/// A branch is its source, its target and flags.
const BRANCH_WORDS: usize = 3;
pub(crate) const ABI_32: u64 = 1;
pub(crate) const ABI_64: u64 = 2;

/// A sample's fields, borrowed from its record.
#[derive(Debug, Default)]
pub struct RawSample<'b> {
    /// The sampled address.
    pub ip: u64,
    /// The process, or -1.
    pub pid: i32,
    /// The thread, or -1.
    pub tid: i32,
    /// The time in nanoseconds, or 0.
    pub time: u64,
    /// The CPU, if it was recorded.
    pub cpu: Option<u32>,
    /// How many events the sample stands for.
    pub period: u64,
    counters: &'b [u8],
    /// The words of the call chain.
    pub chain: &'b [u8],
    /// The fields of a tracepoint, or what a BPF program gave.
    pub raw: &'b [u8],
    /// The calls that the hardware remembers, with `--call-graph lbr`.
    calls: &'b [u8],
    /// The user registers, in a word each.
    pub registers: &'b [u8],
    /// Whether those are of a 32-bit program.
    pub is_narrow: bool,
    /// The copy of the user stack.
    pub stack: &'b [u8],
    /// How many bytes of the record are left at the call chain, after it, at the registers and at the stack.
    pub(crate) left: [usize; 4],
}

impl<'b> RawSample<'b> {
    /// Parses the body of a sample of `attr`. `None` if it is too short.
    pub fn parse(attr: &Attr, body: &'b [u8]) -> Option<Self> {
        let body = &mut Bytes(body);
        let mut word =
            |field, otherwise| if attr.has(field) { body.u64() } else { Some(otherwise) };
        let (_, ip, ids) =
            (word(field::IDENTIFIER, 0)?, word(field::IP, 0)?, word(field::TID, !0)?);
        let time = word(field::TIME, 0)?;
        let _ = (word(field::ADDR, 0)?, word(field::ID, 0)?, word(field::STREAM_ID, 0)?);
        let (cpu, period) = (word(field::CPU, 0)?, word(field::PERIOD, attr.period)?);
        let (pid, tid) = halves(ids);
        let mut sample = Self {
            ip,
            pid: pid.cast_signed(),
            tid: tid.cast_signed(),
            time,
            cpu: attr.has(field::CPU).then_some(halves(cpu).0),
            period,
            ..Self::default()
        };
        sample.parse_lists(attr, body)?;
        if !sample.raw.is_empty() && attr.is_perfs_off_cpu() {
            sample.parse_wait()?;
        }
        Some(sample)
    }

    /// Since 6.16 perf has a wait in the raw data. The usual fields are of whichever thread ran then.
    fn parse_wait(&mut self) -> Option<()> {
        let mut wait = Bytes(self.raw);
        (self.pid, self.tid, self.period) = (wait.i32()?, wait.i32()?, wait.u64()?);
        self.chain = wait.u64().and_then(|count| wait.take_words(count))?;
        self.ip = words(self.chain).nth(1).unwrap_or(0);
        Some(())
    }

    fn parse_lists(&mut self, attr: &Attr, body: &mut Bytes<'b>) -> Option<()> {
        if attr.has(field::READ) {
            self.counters = counters(attr.read_format, body)?;
        }
        self.left[0] = body.0.len();
        if attr.has(field::CALLCHAIN) {
            self.chain = body.u64().and_then(|count| body.take_words(count))?;
        }
        self.left[1] = body.0.len();
        if attr.has(field::RAW) {
            self.raw = body.sized()?.0;
        }
        if attr.has(field::BRANCH_STACK) {
            let has = |bit| u64::from(attr.branch_sample_type & bit != 0);
            let count = body.u64()?;
            body.take_words(has(HAS_HARDWARE_INDEX))?;
            let branches = body.take_words(count.checked_mul(BRANCH_WORDS as u64)?)?;
            body.take_words(count * has(HAS_COUNTERS))?;
            self.calls = if has(CALL_STACK) == 1 { branches } else { &[] };
        }
        self.left[2] = body.0.len();
        if attr.has(field::REGS_USER) {
            let abi = body.u64()?;
            let count = if abi == 0 { 0 } else { attr.user_registers.count_ones() };
            (self.registers, self.is_narrow) = (body.take_words(count.into())?, abi != ABI_64);
        }
        self.left[3] = body.0.len();
        if attr.has(field::STACK_USER) {
            let mut room = Bytes(body.u64().and_then(|size| body.take(size))?);
            if !room.is_empty() {
                self.stack = room.take(body.u64()?)?;
            }
        }
        Some(())
    }

    /// The id and the value of each counter that was read with the sample, if they have ids.
    pub fn counters(&self, format: u64) -> impl Iterator<Item = (u64, u64)> {
        let id_at =
            if format & GROUP == 0 { 1 + (format & TIMES).count_ones() as usize } else { 1 };
        let length = 8 * (id_at + 1 + usize::from(format & LOST != 0));
        let counters = if format & ID == 0 { &[] } else { self.counters };
        counters
            .chunks_exact(length)
            .filter_map(move |it| words(it).nth(id_at).zip(words(it).next()))
    }

    /// The addresses of the call instructions, the innermost first.
    pub fn calls(&self) -> impl Iterator<Item = u64> {
        words(self.calls).step_by(BRANCH_WORDS)
    }
}

fn counters<'b>(format: u64, body: &mut Bytes<'b>) -> Option<&'b [u8]> {
    let times = u64::from((format & TIMES).count_ones());
    let each = 1 + u64::from((format & (ID | LOST)).count_ones());
    if format & GROUP == 0 {
        return body.take_words(times + each);
    }
    let count = body.u64()?;
    body.take_words(times)?;
    body.take_words(count.checked_mul(each)?)
}
