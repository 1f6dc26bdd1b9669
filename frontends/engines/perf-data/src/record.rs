//! Records, and the fields of those that change a machine's threads and mappings.

use crate::bytes::{Bytes, Put, words};
use crate::layout::{KERNEL_PID, MMAP2_IDENTITY, PROT_EXEC, RECORD_HEADER_BYTES, kind, misc};

/// simpleperf's mark, in a mapping's protection, of generated code.
const PROT_GENERATED: u32 = 0x4000;
/// `perf inject --jit` gives its file's mode as the protection, and this is `S_IFREG`.
const PROT_INJECTED: u32 = 0o100_000;
const SYMBOL_IS_GONE: u16 = 1;

/// A record whose body is not yet parsed.
#[derive(Clone, Copy, Debug, Default)]
pub struct RawRecord<'b> {
    /// Its [type](kind).
    pub kind: u32,
    /// Its [flags](misc).
    pub misc: u16,
    /// What follows its header.
    pub body: &'b [u8],
}

impl<'b> RawRecord<'b> {
    /// Takes all that follows the header as the body, and also returns the size that it states.
    pub fn parse(bytes: &'b [u8]) -> Option<(Self, usize)> {
        let mut bytes = Bytes(bytes);
        let (kind, misc, size) = (bytes.u32()?, bytes.u16()?, bytes.u16()?);
        let high_bits = if kind >= kind::KERNEL_SYMBOL { usize::from(misc) << 16 } else { 0 };
        Some((Self { kind, misc, body: bytes.0 }, high_bits | usize::from(size)))
    }

    /// Takes a record off the front of `bytes`. `None` if they do not start with a whole one.
    pub fn take(bytes: &mut &'b [u8]) -> Option<Self> {
        let (record, size) = Self::parse(bytes)?;
        let body = bytes.get(RECORD_HEADER_BYTES..size)?;
        *bytes = &bytes[size..];
        Some(Self { body, ..record })
    }

    /// How many records or samples a `LOST` or a `LOST_SAMPLES` reports. `None` if it is too short.
    pub fn lost(self) -> Option<u64> {
        words(self.body).nth(usize::from(self.kind == kind::LOST))
    }

    /// How many bytes follow it that its size does not count.
    pub(crate) fn payload(self) -> u64 {
        match self.kind {
            // Old simpleperf has the data inside the record, and perf only its length and padding.
            kind::TRACING_DATA if self.body.len() <= 8 => Bytes(self.body).u32().map(u64::from),
            kind::AUXTRACE => Bytes(self.body).u64(),
            _ => None,
        }
        .unwrap_or_default()
    }
}

/// Whose address space an address is in.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Mode {
    /// The kernel's.
    Kernel,
    /// A process's.
    User,
    /// A hypervisor's or a guest's.
    Other,
}

impl Mode {
    /// The mode that a record's `misc` states.
    pub fn of(misc: u16) -> Self {
        match misc & 7 {
            misc::KERNEL => Self::Kernel,
            misc::USER => Self::User,
            _ => Self::Other,
        }
    }
}

/// A change to the recorded machine's threads or mappings.
#[derive(Debug)]
#[expect(missing_docs, reason = "the fields are those of the kernel's records")]
pub enum Change {
    /// Something was mapped.
    Map(Map),
    /// A thread took a name, perhaps as it started a program.
    Comm { pid: i32, tid: i32, name: String, is_exec: bool },
    /// A thread or a process started.
    Fork { pid: i32, parent_pid: i32, tid: i32, parent_tid: i32, inherits_mappings: bool },
    /// A thread ended.
    Exit { tid: i32 },
    /// The kernel generated code, such as a BPF program.
    KernelSymbol { start: u64, length: u64, name: String },
}

impl Change {
    /// Parses a record. `None` if it is too short, and `Some(None)` if it changes nothing that is kept.
    pub fn parse(record: RawRecord<'_>) -> Option<Option<Self>> {
        let mut body = Bytes(record.body);
        Some(match record.kind {
            kind::MMAP | kind::MMAP2 => Some(Self::Map(Map::parse(record)?)),
            kind::COMM => Some(Self::Comm {
                pid: body.i32()?,
                tid: body.i32()?,
                name: body.text().into(),
                is_exec: record.misc & misc::COMM_EXEC != 0,
            }),
            kind::FORK => Some(Self::Fork {
                pid: body.i32()?,
                parent_pid: body.i32()?,
                tid: body.i32()?,
                parent_tid: body.i32()?,
                inherits_mappings: record.misc & misc::FORK_EXEC == 0,
            }),
            kind::EXIT => Some(Self::Exit { tid: Bytes(record.body.get(8..)?).i32()? }),
            kind::KSYMBOL => {
                let (start, length, _, flags) =
                    (body.u64()?, body.u32()?, body.u16()?, body.u16()?);
                let symbol =
                    Self::KernelSymbol { start, length: length.into(), name: body.text().into() };
                (flags & SYMBOL_IS_GONE == 0).then_some(symbol)
            }
            _ => None,
        })
    }
}

/// The fields of an `MMAP` or `MMAP2` record: a range of addresses, and what is mapped there.
#[derive(Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are those of the kernel's record")]
pub struct Mapping<'p> {
    pub pid: u32,
    pub start: u64,
    pub len: u64,
    pub offset: u64,
    pub device: [u32; 2],
    pub inode: u64,
    pub generation: u64,
    pub protection: u32,
    pub flags: u32,
    pub path: &'p [u8],
}

impl<'p> Mapping<'p> {
    /// Parses a record in place. `None` if it is too short.
    pub fn parse(record: RawRecord<'p>) -> Option<Self> {
        let mut body = Bytes(record.body);
        let (pid, _tid) = (body.u32()?, body.u32()?);
        let (start, len, offset) = (body.u64()?, body.u64()?, body.u64()?);
        let protection = if record.misc & misc::MMAP_DATA == 0 { PROT_EXEC } else { 0 };
        let mut this = Self { pid, start, len, offset, protection, ..Self::default() };
        if record.kind == kind::MMAP2 {
            (this.device, this.inode, this.generation) =
                ([body.u32()?, body.u32()?], body.u64()?, body.u64()?);
            (this.protection, this.flags) = (body.u32()?, body.u32()?);
        }
        Some(Self { path: body.0.split(|&byte| byte == 0).next()?, ..this })
    }

    /// Appends an `MMAP2` record.
    pub fn put(&self, out: &mut Vec<u8>) {
        let Self { pid, device: [major, minor], .. } = *self;
        let (tid, side) = if pid == KERNEL_PID { (0, misc::KERNEL) } else { (pid, misc::USER) };
        let mut body = Vec::new();
        body.u32(pid).u32(tid).u64(self.start).u64(self.len).u64(self.offset);
        body.u32(major).u32(minor).u64(self.inode).u64(self.generation);
        body.u32(self.protection).u32(self.flags).padded(self.path);
        body.trailer(pid, tid, 0);
        let content = if self.protection & PROT_EXEC == 0 { misc::MMAP_DATA } else { 0 };
        out.record(kind::MMAP2, side | content, &body);
    }
}

/// A [`Mapping`] that outlives its record, with what else the record says.
#[derive(Debug)]
#[expect(missing_docs, reason = "the fields are those of the kernel's record")]
pub struct Map {
    pub mode: Mode,
    pub pid: i32,
    pub tid: i32,
    pub start: u64,
    pub length: u64,
    pub offset: u64,
    pub path: String,
    pub build_id: Vec<u8>,
    /// The inode and its generation, or zeros.
    pub inode: (u64, u64),
    pub is_code: bool,
    pub is_generated: bool,
}

impl Map {
    /// Parses an `MMAP` or `MMAP2` record. `None` if it is too short.
    pub fn parse(record: RawRecord<'_>) -> Option<Self> {
        let Mapping { pid, start, len, offset, inode, generation, protection, path, .. } =
            Mapping::parse(record)?;
        let (mut build_id, mut inode) = (Vec::new(), (inode, generation));
        if record.kind == kind::MMAP2
            && record.misc & misc::MMAP_BUILD_ID != 0
            && let Some(id) = build_id_in(record.body.get(MMAP2_IDENTITY)?)
        {
            (build_id, inode) = (id.to_vec(), (0, 0));
        }
        Some(Self {
            mode: Mode::of(record.misc),
            pid: pid.cast_signed(),
            tid: Bytes(record.body.get(4..)?).i32()?,
            start,
            length: len,
            offset,
            path: String::from_utf8_lossy(path).into(),
            build_id,
            inode,
            is_code: protection & (PROT_EXEC | PROT_INJECTED) != 0,
            is_generated: protection & PROT_GENERATED != 0,
        })
    }
}

/// The build id in an `MMAP2` that is flagged as having one. `None` if it has a device after all: the
/// kernel leaves the flag set for other events once another profiler's has been given an id.
fn build_id_in(identity: &[u8]) -> Option<&[u8]> {
    /// A length below this may be a disk's major number, as 8 often is. An id is followed by zeros.
    const SHORT: u32 = 16;
    let mut identity = Bytes(identity);
    let len = identity.u32()?;
    let id = identity.take(len.into())?;
    (len >= SHORT || identity.0.iter().all(|&byte| byte == 0)).then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::write::records_in;

    /// A mapping, as a reader finds it once `flags` are set and the file is named by any `id`.
    fn read(mapping: &Mapping<'_>, flags: u16, id: Option<&[u8]>) -> Map {
        let mut bytes = Vec::new();
        mapping.put(&mut bytes);
        let mut pending = records_in(&mut bytes).next().unwrap();
        id.inspect(|id| pending.set_build_id(id));
        let record = pending.record();
        Map::parse(RawRecord { misc: record.misc | flags, ..record }).unwrap()
    }

    #[test]
    fn a_device_that_is_flagged_as_a_build_id_stays_a_device() {
        for major in [0, 8, 254, 259] {
            let mapping =
                Mapping { device: [major, 1], inode: 7, generation: 9, ..Mapping::default() };
            let map = read(&mapping, misc::MMAP_BUILD_ID, None);
            assert_eq!((map.build_id, map.inode), (vec![], (7, 9)), "{major}");
        }
        for len in [8, 16, 20] {
            let id = vec![5; len];
            assert_eq!(read(&Mapping::default(), 0, Some(&id)).build_id, id);
        }
    }

    #[test]
    fn what_perf_injects_is_code_under_any_umask() {
        let is_code =
            |protection| read(&Mapping { protection, ..Mapping::default() }, 0, None).is_code;
        assert_eq!([0o100_644, 0o100_600, 5, 3].map(is_code), [true, true, true, false]);
    }
}
