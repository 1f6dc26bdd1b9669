//! Makes a `perf.data` with exactly the records that a test wants.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

pub(crate) const KERNEL: u16 = 1;
pub(crate) const USER: u16 = 2;
pub(crate) const IN_KERNEL: u64 = 128_u64.wrapping_neg();
pub(crate) const IN_USER: u64 = 512_u64.wrapping_neg();

/// The address, the thread, the time, the call chain and the period.
const SAMPLE_TYPE: u64 = 0b1_0010_0111;
const BRANCH_STACK: u64 = 1 << 11;
const CALL_STACK: u64 = 1 << 11;
const SAMPLE_ID_ALL: u64 = 1 << 18;
const ATTR_SIZE: u64 = 96;

/// It has one event, `cpu-clock`, and each process has one thread.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recording {
    pub(crate) records: Vec<u8>,
    pub(crate) has_hardware_calls: bool,
}

pub(crate) fn bytes(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn twice(pid: u64) -> u64 {
    pid << 32 | pid
}

fn padded(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(8), 0);
    bytes
}

impl Recording {
    pub(crate) fn record(mut self, kind: u32, misc: u16, body: &[u8]) -> Self {
        let size = u16::try_from(8 + body.len()).unwrap();
        self.records.extend(
            [&kind.to_le_bytes(), &misc.to_le_bytes()[..], &size.to_le_bytes(), body].concat(),
        );
        self
    }

    fn timed(
        self,
        kind: u32,
        misc: u16,
        (time, pid): (u64, u64),
        fields: &[u64],
        text: &str,
    ) -> Self {
        self.record(kind, misc, &[bytes(fields), padded(text), bytes(&[twice(pid), time])].concat())
    }

    pub(crate) fn comm(self, time: u64, pid: u64, name: &str) -> Self {
        self.timed(3, USER, (time, pid), &[twice(pid)], name)
    }

    /// A page, from the start of the file.
    pub(crate) fn map(self, time: u64, pid: u64, start: u64, path: &str) -> Self {
        self.timed(1, USER, (time, pid), &[twice(pid), start, 0x1000, 0], path)
    }

    pub(crate) fn map_kernel(self, start: u64, offset: u64, path: &str) -> Self {
        self.timed(1, KERNEL, (0, 0), &[u32::MAX.into(), start, 0x1000, offset], path)
    }

    pub(crate) fn kernel_symbol(self, time: u64, start: u64, name: &str) -> Self {
        self.timed(17, 0, (time, 0), &[start, 0x100], name)
    }

    pub(crate) fn fork(self, time: u64, parent: u64, pid: u64) -> Self {
        let ids = parent << 32 | pid;
        self.record(7, 0, &bytes(&[ids, ids, time, twice(pid), time]))
    }

    /// `chain` starts with a context, and then the sample's address.
    pub(crate) fn sample_with(
        self,
        time: u64,
        pid: u64,
        period: u64,
        chain: &[u64],
        more: &[u64],
    ) -> Self {
        let fields = [chain[1], twice(pid), time, period, chain.len() as u64];
        let misc = if chain[0] == IN_KERNEL { KERNEL } else { USER };
        self.record(9, misc, &bytes(&[&fields, chain, more].concat()))
    }

    pub(crate) fn sample(self, time: u64, pid: u64, period: u64, stack: &[u64]) -> Self {
        self.sample_with(time, pid, period, &[&[IN_USER], stack].concat(), &[])
    }

    pub(crate) fn round(self) -> Self {
        self.record(68, 0, &[])
    }

    /// The same records in one zstd frame, cut into compressed records of at most `piece` bytes.
    pub(crate) fn compressed(&self, piece: usize) -> Self {
        let frame = compress_to_vec(self.records.as_slice(), CompressionLevel::Fastest);
        frame.chunks(piece).fold(Self::default(), |all, piece| all.record(81, 0, piece))
    }

    pub(crate) fn attr(&self) -> Vec<u8> {
        let (more, branches) =
            if self.has_hardware_calls { (BRANCH_STACK, CALL_STACK) } else { (0, 0) };
        bytes(&[
            ATTR_SIZE << 32 | 1,
            0,
            1,
            SAMPLE_TYPE | more,
            0,
            SAMPLE_ID_ALL,
            0,
            0,
            0,
            branches,
            0,
            0,
        ])
    }

    pub(crate) fn pipe(&self) -> Vec<u8> {
        let attr = Self::default().record(64, 0, &self.attr());
        [b"PERFILE2".as_slice(), &bytes(&[16]), &attr.records, &self.records].concat()
    }

    pub(crate) fn file(&self) -> Vec<u8> {
        let (entry, size) = (ATTR_SIZE + 16, self.records.len() as u64);
        let header = bytes(&[104, entry, 104, entry, 104 + entry, size, 0, 0, 0, 0, 0, 0]);
        [b"PERFILE2".as_slice(), &header, &self.attr(), &bytes(&[0, 0]), &self.records].concat()
    }
}
