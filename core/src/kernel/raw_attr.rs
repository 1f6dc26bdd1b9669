//! The kernel's `perf_event_attr`.

use super::attr::PRECISE_IP_SHIFT;
use super::{Attr, Rate};

/// The bits of `sample_type`, named as after `PERF_SAMPLE_`.
#[expect(missing_docs, reason = "perf_event_open(2) describes each")]
pub mod sample_type {
    pub const IP: u64 = 1;
    pub const TID: u64 = 1 << 1;
    pub const TIME: u64 = 1 << 2;
    pub const ADDR: u64 = 1 << 3;
    pub const READ: u64 = 1 << 4;
    pub const CALLCHAIN: u64 = 1 << 5;
    pub const ID: u64 = 1 << 6;
    pub const CPU: u64 = 1 << 7;
    pub const PERIOD: u64 = 1 << 8;
    pub const STREAM_ID: u64 = 1 << 9;
    pub const RAW: u64 = 1 << 10;
    pub const BRANCH_STACK: u64 = 1 << 11;
    pub const REGS_USER: u64 = 1 << 12;
    pub const STACK_USER: u64 = 1 << 13;
    pub const IDENTIFIER: u64 = 1 << 16;
}

/// The bits of `read_format`, named as after `PERF_FORMAT_`.
#[expect(missing_docs, reason = "perf_event_open(2) describes each")]
pub mod read_format {
    /// `TOTAL_TIME_ENABLED` and `TOTAL_TIME_RUNNING`.
    pub const TIMES: u64 = 0b11;
    pub const ID: u64 = 1 << 2;
    pub const GROUP: u64 = 1 << 3;
    pub const LOST: u64 = 1 << 4;
}

const FLAG_FREQ: u64 = 1 << 10;

/// Published sizes of the structure, each named for its last field.
const SIZE_TO_CONFIG1: u32 = 64;
const SIZE_TO_CONFIG2: u32 = 72;
pub(super) const SIZE_TO_SIG_DATA: u32 = 128;
const SIZE_TO_CONFIG3: u32 = 136;

/// A `perf_event_attr` as a kernel lays it out.
pub type AttrWords = [u64; SIZE_TO_CONFIG3 as usize / 8];

/// The fields that we use of `perf_event_attr`, as of Linux 6.3.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "perf_event_open(2) describes each")]
pub struct RawAttr {
    /// The event, with its rate and its encoding. Its flags are replaced by `flags`.
    pub event: Attr,
    pub size: u32,
    pub sample_type: u64,
    pub read_format: u64,
    pub flags: u64,
    pub wakeup_bytes: u32,
    pub sample_regs_user: u64,
    pub sample_stack_user: u32,
    pub clockid: u32,
}

impl From<&Attr> for RawAttr {
    fn from(attr: &Attr) -> Self {
        let is_frequency = matches!(attr.rate(), Some(Rate::Frequency(_)));
        Self {
            event: *attr,
            // The oldest layout that has every field in use, so that the oldest kernels take it.
            size: match (attr.config2(), attr.config3()) {
                (0, 0) => SIZE_TO_CONFIG1,
                (_, 0) => SIZE_TO_CONFIG2,
                _ => SIZE_TO_CONFIG3,
            },
            read_format: read_format::GROUP | read_format::TIMES,
            flags: u64::from(attr.flags) | if is_frequency { FLAG_FREQ } else { 0 },
            ..Self::default()
        }
    }
}

impl RawAttr {
    /// The member of [`Kernel::open_group_reader`](super::Kernel::open_group_reader).
    pub fn of_group_reader(attr: &Attr) -> Self {
        // Linux 6.12 lets children inherit such a member if its samples name their thread.
        Self { sample_type: sample_type::READ | sample_type::TID, ..Self::from(attr) }
    }

    /// The same with Arm's `rdpmc` bit set. Before Linux 5.17 it is ignored.
    #[must_use]
    pub const fn with_arm_user_access(mut self) -> Self {
        self.event.configs[1] |= 1 << 1;
        self
    }

    /// The structure as a little-endian kernel lays it out.
    pub fn to_words(&self) -> AttrWords {
        let halves = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let Attr { pmu_type, breakpoint_type, configs, max_stack, .. } = self.event;
        let (Rate::Frequency(rate) | Rate::Period(rate)) =
            self.event.rate().unwrap_or(Rate::Period(0));
        [
            halves(pmu_type, self.size),
            configs[0],
            rate,
            self.sample_type,
            self.read_format,
            self.flags,
            halves(self.wakeup_bytes, breakpoint_type),
            configs[1],
            configs[2],
            0, // branch_sample_type
            self.sample_regs_user,
            halves(self.sample_stack_user, self.clockid),
            0, // sample_regs_intr
            halves(0, max_stack.into()),
            0, // aux_sample_size
            0, // sig_data
            configs[3],
        ]
    }

    /// The structure as this target's kernel lays it out.
    pub fn to_native_words(&self) -> AttrWords {
        if cfg!(target_endian = "big") { self.to_big_endian_words() } else { self.to_words() }
    }

    /// There the first field of a word is its high end, and so is the first bit-field.
    fn to_big_endian_words(self) -> AttrWords {
        let mut words = self.to_words();
        for pair in [0, 6, 11] {
            words[pair] = words[pair].rotate_left(32);
        }
        // `precise_ip` moves as a whole, and keeps the order of its two bits.
        let precise_ip = self.flags >> PRECISE_IP_SHIFT & 0b11;
        let others = self.flags ^ precise_ip << PRECISE_IP_SHIFT;
        words[5] = others.reverse_bits() | precise_ip << (62 - PRECISE_IP_SHIFT);
        words[13] = u64::from(self.event.max_stack) << 16;
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn size_reaches_the_last_field_in_use() {
        let size = |configs| {
            let mut attr = Attr::default();
            attr.configs = configs;
            RawAttr::from(&attr).to_words()[0] >> 32
        };
        assert_eq!([[0xc0, 1, 0, 0], [0, 0, 8, 0], [0, 0, 0, 1]].map(size), [64, 72, 136]);
    }

    #[test]
    fn a_big_endian_kernel_finds_each_field_at_its_offset() {
        let mut attr = Attr::new(4, 0x11).with(crate::Flag::Disabled, true).for_user_side();
        (attr.breakpoint_type, attr.max_stack) = (3, 0x102);
        let raw = RawAttr { clockid: 7, ..RawAttr::from(&attr.with_precise_ip(2)) };
        let words = raw.to_big_endian_words().map(u64::to_be_bytes);
        let bytes = words.as_flattened();
        assert_eq!(bytes[..16], [0, 0, 0, 4, 0, 0, 0, 64, 0, 0, 0, 0, 0, 0, 0, 0x11]);
        // From the top: disabled, exclude_kernel and exclude_hv; then the high bit of precise_ip.
        assert_eq!(bytes[40..43], [0b1000_0110, 0b0000_0001, 0]);
        assert_eq!([bytes[55], bytes[95], bytes[108], bytes[109]], [3, 7, 1, 2]);
    }
}
