//! The usual form of `perf.data`: a header, the events, the records, and an index of sections.
//!
//! perf writes the header's sizes and the sections last, and cannot open what a killed run leaves.
//! Here the sections are also written first, and the header and the index follow each batch of
//! records, so the file is whole at every moment.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use pmuscope_core::SampleAttr;

use super::description::{Description, Ending, Event, Progress};
use crate::Put;
use crate::layout::{FILE_HEADER_BYTES, MAGIC, SECTION_BYTES, feature};

const EVENT_BYTES: u64 = SampleAttr::SIZE as u64 + SECTION_BYTES;

pub(crate) struct Seekable {
    file: File,
    description: Description,
    /// The offset and the size of the list of events.
    events: (u64, u64),
    records_start: u64,
    records_end: u64,
    /// The index of the sections before the records.
    early_index: Vec<u8>,
}

impl Seekable {
    pub(crate) fn new(
        file: File,
        events: &[Event<'_>],
        mut about: Description,
    ) -> io::Result<Self> {
        let (mut front, mut list) = (Vec::new(), Vec::new());
        for event in events {
            list.bytes(&event.sample_attr.to_bytes());
            put_section(
                &mut list,
                &mut front,
                FILE_HEADER_BYTES,
                &event.id_bytes().collect::<Vec<_>>(),
            );
        }
        let events = (FILE_HEADER_BYTES + front.len() as u64, list.len() as u64);
        front.extend(list);
        about.set_progress(Progress::Unfinished);
        let early_index = put_sections(&about, &mut front, FILE_HEADER_BYTES);
        front.resize(front.len().next_multiple_of(8), 0);
        file.write_all_at(&front, FILE_HEADER_BYTES)?;

        let start = FILE_HEADER_BYTES + front.len() as u64;
        let (records_start, records_end) = (start, start);
        let this =
            Self { file, description: about, events, records_start, records_end, early_index };
        this.seal(&this.early_index).map(|()| this)
    }

    pub(crate) fn append(&mut self, records: &[u8]) -> io::Result<()> {
        let end = self.records_end;
        // The records overwrite the index, so for a moment the file has no sections.
        let appended = self.write_header(0).and_then(|()| {
            self.file.write_all_at(records, end)?;
            self.records_end = end + records.len() as u64;
            self.seal(&self.early_index)
        });
        appended.inspect_err(|_| self.go_back_to(end))
    }

    pub(crate) fn finish(mut self, ending: Ending) -> io::Result<u64> {
        self.description.set_progress(ending.progress);
        self.description.0.insert(feature::BUILD_IDS, ending.build_ids);
        if let Some(times) = ending.sample_times {
            self.description.0.insert(feature::SAMPLE_TIMES, times.map(u64::to_le_bytes).concat());
        }
        let index_bytes = SECTION_BYTES * self.description.0.len() as u64;
        let mut sections = Vec::new();
        let mut tail =
            put_sections(&self.description, &mut sections, self.records_end + index_bytes);
        tail.extend(sections);
        let sealed = self.write_header(0).and_then(|()| self.seal(&tail));
        if let Err(error) = sealed {
            self.description.0.remove(&feature::BUILD_IDS);
            self.description.0.remove(&feature::SAMPLE_TIMES);
            self.go_back_to(self.records_end);
            return Err(error);
        }
        Ok(self.records_end + tail.len() as u64)
    }

    /// Makes the file whole again after a failed write. The index fitted there before.
    fn go_back_to(&mut self, end: u64) {
        self.records_end = end;
        let _ = self.file.set_len(end + self.early_index.len() as u64);
        let _ = self.seal(&self.early_index);
    }

    /// Puts `tail`, which starts with an index, after the records, and then says that it is there.
    fn seal(&self, tail: &[u8]) -> io::Result<()> {
        self.file.write_all_at(tail, self.records_end)?;
        self.write_header(self.description.0.keys().map(|&feature| 1 << feature).sum())
    }

    fn write_header(&self, features: u64) -> io::Result<()> {
        let mut header = Vec::new();
        header
            .bytes(MAGIC)
            .u64(FILE_HEADER_BYTES)
            .u64(EVENT_BYTES)
            .u64(self.events.0)
            .u64(self.events.1);
        header.u64(self.records_start).u64(self.records_end - self.records_start);
        // A section that is no longer used, and 256 bits of features.
        header.bytes(&[0; 16]).u64(features).bytes(&[0; 24]);
        self.file.write_all_at(&header, 0)
    }
}

/// Appends the sections to `out`, which starts at `offset` in the file, and returns their index.
fn put_sections(description: &Description, out: &mut Vec<u8>, offset: u64) -> Vec<u8> {
    let mut index = Vec::new();
    for section in description.0.values() {
        put_section(&mut index, out, offset, section);
    }
    index
}

fn put_section(index: &mut Vec<u8>, out: &mut Vec<u8>, offset: u64, section: &[u8]) {
    index.u64(offset + out.len() as u64).u64(section.len() as u64);
    out.bytes(section);
}
