//! The records that a recorder makes up, and its changes to the kernel's.

use std::time::SystemTime;

use crate::layout::{
    KERNEL_PID, LONGEST_BUILD_ID, MMAP2_IDENTITY, RECORD_HEADER_BYTES, UPDATE_OF_ACCOUNTS,
    UPDATE_OF_NAMES, UPDATE_OF_PLACE, UPDATE_OF_PLAN, UPDATE_OF_START, UPDATE_OF_TOTALS, kind,
    misc,
};
use crate::sample::{ABI_32, ABI_64};
use crate::{Planned, Put, RawRecord, RawSample, Totals};

/// Appends a record of a thread's name.
pub fn put_comm(out: &mut Vec<u8>, pid: u32, tid: u32, name: &[u8]) {
    let mut body = Vec::new();
    body.u32(pid).u32(tid).padded(name).trailer(pid, tid, 0);
    out.record(kind::COMM, 0, &body);
}

/// Appends a record of a context switch, whose kind `misc` says.
pub fn put_switch(out: &mut Vec<u8>, event_id: u64, [pid, tid]: [u32; 2], time: u64, misc: u16) {
    let cpu = 0;
    out.record(kind::SWITCH, misc, Vec::new().u32(pid).u32(tid).u64(time).u64(cpu).u64(event_id));
}

/// Where a blocked thread was, as `/proc` tells.
#[derive(Debug)]
pub struct BlockedThread {
    /// The id of its process, and its own.
    pub ids: [u32; 2],
    /// A time at which it was blocked.
    pub time: u64,
    /// Its instruction pointer.
    pub ip: u64,
    /// That and its stack pointer, in the order of a sample's registers.
    pub registers: [u64; 2],
    /// Whether it is of a 32-bit program.
    pub is_narrow: bool,
    /// Its memory from the stack pointer up, in whole words. `None` if the event has no stacks.
    pub stack: Option<Vec<u8>>,
}

impl BlockedThread {
    /// The most bytes of stack that its sample has room for.
    pub const MOST_BYTES: usize = 65_400;

    /// Appends it as a sample of an event that has a period of 1.
    pub fn put(&self, out: &mut Vec<u8>, event_id: u64) {
        let Self { ids: [pid, tid], time, ip, registers: [first, second], .. } = *self;
        let (cpu, period) = (0, 1);
        let mut body = Vec::new();
        body.u64(event_id).u64(ip).u32(pid).u32(tid).u64(time).u64(cpu).u64(period);
        if let Some(stack) = &self.stack {
            let (frames, len) = (0, stack.len() as u64);
            let abi = if self.is_narrow { ABI_32 } else { ABI_64 };
            body.u64(frames).u64(abi).u64(first).u64(second).u64(len).bytes(stack);
            body.extend((len > 0).then_some(len.to_le_bytes()).iter().flatten());
        }
        out.record(kind::SAMPLE, misc::USER, &body);
    }
}

/// Appends a record of how many samples an event lost.
pub fn put_lost_samples(out: &mut Vec<u8>, event_id: u64, count: u64) {
    let mut body = Vec::new();
    body.u64(count).trailer(0, 0, event_id);
    out.record(kind::LOST_SAMPLES, 0, &body);
}

/// Appends the record that says when a recording started, and that it will end with names.
pub fn put_start(out: &mut Vec<u8>, event_id: u64, time: SystemTime) {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let nanoseconds = since_1970.as_nanos().try_into().unwrap_or(u64::MAX);
    out.record(
        kind::EVENT_UPDATE,
        0,
        Vec::new().u64(UPDATE_OF_START).u64(event_id).u64(nanoseconds),
    );
}

/// Appends the records that hold the names of the sampled addresses.
pub fn put_names(out: &mut Vec<u8>, event_id: u64, names: &[u8]) {
    put_in_pieces(out, UPDATE_OF_NAMES, event_id, names);
}

/// Appends the records that hold the machine and the plan of the metrics.
pub fn put_plan(out: &mut Vec<u8>, event_id: u64, plan: &str) {
    put_in_pieces(out, UPDATE_OF_PLAN, event_id, plan.as_bytes());
}

/// Appends the records that hold the kernel's accounts of the run.
pub fn put_accounts(out: &mut Vec<u8>, event_id: u64, accounts: &[u8]) {
    put_in_pieces(out, UPDATE_OF_ACCOUNTS, event_id, accounts);
}

/// Appends the record of an event's place in that plan.
pub fn put_place(out: &mut Vec<u8>, event_id: u64, Planned { event, is_input, clock }: Planned) {
    let mut body = Vec::new();
    body.u64(UPDATE_OF_PLACE).u64(event_id).count(event).u32(is_input.into());
    body.count(clock.map_or(0, |it| it + 1)).u32(0);
    out.record(kind::EVENT_UPDATE, 0, &body);
}

/// Appends the record of what an event has counted.
pub fn put_totals(out: &mut Vec<u8>, event_id: u64, totals: Totals) {
    let mut body = Vec::new();
    body.u64(UPDATE_OF_TOTALS).u64(event_id);
    body.u64(totals.count).u64(totals.enabled_ns).u64(totals.running_ns);
    out.record(kind::EVENT_UPDATE, 0, &body);
}

fn put_in_pieces(out: &mut Vec<u8>, update: u64, event_id: u64, bytes: &[u8]) {
    for piece in bytes.chunks(60_000) {
        let mut body = Vec::new();
        body.u64(update).u64(event_id).count(piece.len()).bytes(piece);
        body.resize(body.len().next_multiple_of(8), 0);
        out.record(kind::EVENT_UPDATE, 0, &body);
    }
}

/// Appends a sample that ends with a copy of the stack, without the room that the copy left unused.
pub fn put_trimmed(out: &mut Vec<u8>, record: RawRecord<'_>, sample: &RawSample<'_>) {
    let before = &record.body[..record.body.len() - sample.left[3]];
    let stack = &sample.stack[..sample.stack.len() & !7];
    let (start, len) = (out.len(), stack.len() as u64);
    out.record(record.kind, record.misc, before);
    out.u64(len).bytes(stack).extend((len > 0).then_some(len.to_le_bytes()).iter().flatten());
    let size = u16::try_from(out.len() - start).unwrap_or(u16::MAX);
    out[start + 6..][..2].copy_from_slice(&size.to_le_bytes());
}

/// Appends a sample with `chain` in place of its call chain, its registers and its stack.
///
/// Returns `false`, and appends nothing, if a record cannot hold that.
pub fn put_unwound(
    out: &mut Vec<u8>,
    record: RawRecord<'_>,
    sample: &RawSample<'_>,
    chain: &[u64],
) -> bool {
    let [at_chain, after_chain, at_registers, _] = sample.left.map(|left| record.body.len() - left);
    let mut body = record.body[..at_chain].to_vec();
    body.u64(chain.len() as u64).extend(chain.iter().flat_map(|word| word.to_le_bytes()));
    out.record(record.kind, record.misc, body.bytes(&record.body[after_chain..at_registers]))
}

/// Tells a reader that every ring has been drained once more, so that it may sort what came before.
pub fn put_end_of_round(out: &mut Vec<u8>) {
    out.record(kind::FINISHED_ROUND, 0, &[]);
}

/// Appends an entry of the table of build ids. `side` is [`misc::KERNEL`] or [`misc::USER`].
pub fn put_build_id(out: &mut Vec<u8>, side: u16, id: &[u8], path: &[u8]) {
    let (len, padded) = build_id_fields(id);
    let mut body = Vec::new();
    body.u32(KERNEL_PID).bytes(&padded).bytes(&len).padded(path);
    out.record(0, side | misc::BUILD_ID_SIZE, &body);
}

/// One whole record that is yet to be written, header and all.
#[derive(Debug)]
pub struct PendingRecord<'r>(&'r mut [u8]);

/// The records that `bytes` consists of.
pub fn records_in(mut bytes: &mut [u8]) -> impl Iterator<Item = PendingRecord<'_>> {
    std::iter::from_fn(move || {
        let (_, size) = RawRecord::parse(bytes)?;
        bytes.split_off_mut(..size.max(RECORD_HEADER_BYTES)).map(PendingRecord)
    })
}

impl PendingRecord<'_> {
    /// The record, to be read.
    pub fn record(&self) -> RawRecord<'_> {
        RawRecord::parse(self.0).unwrap_or_default().0
    }

    /// Sets the generation of an `MMAP2` record's inode, which tells one content of a file from another.
    pub fn set_generation(&mut self, generation: u64) {
        if let Some(identity) = self.0[RECORD_HEADER_BYTES..].get_mut(MMAP2_IDENTITY) {
            identity[16..].copy_from_slice(&generation.to_le_bytes());
        }
    }

    /// Makes an `MMAP2` record name its file by build id, in place of device and inode.
    pub fn set_build_id(&mut self, id: &[u8]) {
        let misc = self.record().misc | misc::MMAP_BUILD_ID;
        let Some(identity) = self.0[RECORD_HEADER_BYTES..].get_mut(MMAP2_IDENTITY) else { return };
        let (len, padded) = build_id_fields(id);
        identity.copy_from_slice(&[&len[..], &padded].concat());
        self.0[4..6].copy_from_slice(&misc.to_le_bytes());
    }
}

/// A build id's length in four bytes, and its bytes in twenty.
fn build_id_fields(id: &[u8]) -> ([u8; 4], [u8; LONGEST_BUILD_ID]) {
    let (id, mut padded) = (&id[..id.len().min(LONGEST_BUILD_ID)], [0; LONGEST_BUILD_ID]);
    padded[..id.len()].copy_from_slice(id);
    ([u8::try_from(id.len()).unwrap_or(0), 0, 0, 0], padded)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mapping;

    #[test]
    fn a_mapping_is_read_as_it_was_written() {
        let mapping = Mapping {
            pid: 1,
            start: 2,
            len: 3,
            offset: 4,
            device: [5, 6],
            inode: 7,
            generation: 8,
            protection: 5,
            flags: 2,
            path: b"/8 bytes",
        };
        let mut bytes = Vec::new();
        put_comm(&mut bytes, 1, 1, b"sh");
        mapping.put(&mut bytes);
        let records: Vec<_> = records_in(&mut bytes).collect();
        assert_eq!(
            records.iter().map(|it| it.record().kind).collect::<Vec<_>>(),
            [kind::COMM, kind::MMAP2]
        );
        assert_eq!(Mapping::parse(records[1].record()), Some(mapping));
    }
}
