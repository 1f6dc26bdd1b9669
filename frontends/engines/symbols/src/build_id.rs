//! The hash by which a linker tells one build from another.

use std::fmt;
use std::fs;
use std::io::{Read, Seek};

use object::elf::{FileHeader32, FileHeader64, NT_GNU_BUILD_ID, PT_NOTE};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};

/// A GNU build id, cut to the 20 bytes that the kernel and perf keep.
///
/// Older recordings pad shorter ids with zeros, so trailing zeros make no difference to equality.
#[derive(Clone, Copy, Debug, Eq)]
pub struct BuildId {
    padded: [u8; Self::MAX_LEN],
    len: usize,
}

impl BuildId {
    const MAX_LEN: usize = 20;

    /// The id with these bytes. `None` if all are zero, which is how recordings say that there is none.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        let len = bytes.len().min(Self::MAX_LEN);
        let mut padded = [0; Self::MAX_LEN];
        padded[..len].copy_from_slice(&bytes[..len]);
        (padded != [0; Self::MAX_LEN]).then_some(Self { padded, len })
    }

    /// The build id of a program or a library. The file is read and not mapped, so it may be changing.
    pub fn read(file: impl Read + Seek) -> Option<Self> {
        let file = ReadCache::new(file);
        Self::in_segments::<FileHeader64<_>>(&file)
            .or_else(|| Self::in_segments::<FileHeader32<_>>(&file))
    }

    /// The build id of the running kernel.
    pub fn of_kernel() -> Option<Self> {
        Self::in_notes(&fs::read("/sys/kernel/notes").ok()?)
    }

    /// The build id of a loaded module.
    pub(crate) fn of_module(name: &str) -> Option<Self> {
        Self::in_notes(&fs::read(format!("/sys/module/{name}/notes/.note.gnu.build-id")).ok()?)
    }

    /// The id itself.
    pub fn as_bytes(&self) -> &[u8] {
        &self.padded[..self.len]
    }

    fn in_segments<H: FileHeader<Endian = Endianness>>(
        file: &ReadCache<impl Read + Seek>,
    ) -> Option<Self> {
        let header = H::parse(file).ok()?;
        let endian = header.endian().ok()?;
        let segments = header.program_headers(endian, file).ok()?.iter();
        let mut notes = segments.filter(|segment| segment.p_type(endian) == PT_NOTE);
        notes.find_map(|segment| Self::in_notes(segment.data(endian, file).ok()?))
    }

    /// Finds the id among bare ELF notes of this machine's byte order.
    pub fn in_notes(mut notes: &[u8]) -> Option<Self> {
        loop {
            let (header, rest) = notes.split_first_chunk::<12>()?;
            let (words, _) = header.as_chunks::<4>();
            let [name_len, body_len, kind] = [0, 1, 2].map(|i| u32::from_ne_bytes(words[i]));
            let padded = |len: u32| Some(len.checked_next_multiple_of(4)? as usize);
            let (name, rest) = rest.split_at_checked(padded(name_len)?)?;
            if kind == NT_GNU_BUILD_ID && name == b"GNU\0" {
                return Self::new(rest.get(..body_len as usize)?);
            }
            notes = rest.get(padded(body_len)?..)?;
        }
    }
}

impl PartialEq for BuildId {
    fn eq(&self, other: &Self) -> bool {
        self.padded == other.padded
    }
}

impl std::hash::Hash for BuildId {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.padded.hash(state);
    }
}

impl fmt::Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_bytes().iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_makes_no_difference_and_zeros_are_no_id() {
        assert_eq!(BuildId::new(&[1, 2]), BuildId::new(&[1, 2, 0, 0]));
        assert_ne!(BuildId::new(&[1, 2]), BuildId::new(&[1, 2, 3]));
        assert_eq!(BuildId::new(&[7; 32]), BuildId::new(&[7; 20]));
        assert_eq!(BuildId::new(&[0; 20]), None);
    }

    #[test]
    fn the_id_is_found_after_other_notes_of_its_type() {
        let header = |words: [u32; 3]| words.map(u32::to_ne_bytes).concat();
        let notes = [&header([4, 1, 3])[..], b"Xen\0x\0\0\0", &header([4, 2, 3]), b"GNU\0\xab\x01"]
            .concat();
        assert_eq!(BuildId::in_notes(&notes).unwrap().to_string(), "ab01");
        assert_eq!(BuildId::in_notes(&notes[..notes.len() - 1]), None);
    }
}
