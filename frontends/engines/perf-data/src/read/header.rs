//! The sections of the file form.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use super::framing::Framer;
use super::unpack::{self, RecordSink};
use crate::bytes::{Bytes, words};
use crate::layout::{FILE_HEADER_BYTES, SECTION_BYTES, feature};
use crate::{Attr, Error, Metadata};

/// An event type is an id and a name of 64 bytes.
const EVENT_TYPE_SIZE: usize = 72;

/// The header of the file form.
#[derive(Debug)]
pub struct Header {
    file_length: u64,
    attr_size: u64,
    attrs: Section,
    data: Section,
    event_types: Section,
    features: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
struct Section {
    offset: u64,
    size: u64,
}

impl Section {
    fn parse(bytes: &mut Bytes<'_>) -> Option<Self> {
        Some(Self { offset: bytes.u64()?, size: bytes.u64()? })
    }

    fn end(self) -> u64 {
        self.offset.saturating_add(self.size)
    }

    /// `None` if it does not lie within the file.
    fn read(self, file: &File, file_length: u64) -> Result<Option<Vec<u8>>, Error> {
        let size = usize::try_from(self.size).ok().filter(|_| self.end() <= file_length);
        let Some(mut bytes) = size.map(|size| vec![0; size]) else { return Ok(None) };
        file.read_exact_at(&mut bytes, self.offset)?;
        Ok(Some(bytes))
    }
}

impl Header {
    /// Reads the header of `file`.
    pub fn read(file: &File) -> Result<Self, Error> {
        let file_length = file.metadata()?.len();
        let bytes = Section { offset: 0, size: FILE_HEADER_BYTES }.read(file, file_length)?;
        let header = bytes.and_then(|bytes| Self::parse(&bytes, file_length));
        header.ok_or_else(|| Error::new("it ends in its header").at(file_length))
    }

    /// Whether the samples are in other files beside it.
    pub fn has_parts(&self) -> bool {
        self.features.contains(&feature::DIRECTORY_FORMAT)
    }

    fn parse(bytes: &[u8], file_length: u64) -> Option<Self> {
        let bytes = &mut Bytes(bytes.get(16..)?);
        Some(Self {
            file_length,
            attr_size: bytes.u64()?,
            attrs: Section::parse(bytes)?,
            data: Section::parse(bytes)?,
            event_types: Section::parse(bytes)?,
            features: (0..)
                .step_by(64)
                .zip(words(bytes.0))
                .flat_map(|(first, word)| {
                    (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| first + bit)
                })
                .collect(),
        })
    }

    /// The size of the records is written last, so a run that was killed leaves it at 0.
    fn is_unfinished(&self) -> bool {
        self.data.size == 0
    }

    /// The part of `file` that holds the records.
    pub fn records<'f>(&self, mut file: &'f File) -> Result<impl Read + use<'f>, Error> {
        file.seek(SeekFrom::Start(self.data.offset))?;
        Ok(file.take(if self.is_unfinished() { u64::MAX } else { self.data.size }))
    }

    /// Gives `sink` the records, from what [`records`](Self::records) returned.
    pub fn read_records(
        &self,
        mut records: impl Read,
        sink: &mut impl RecordSink,
    ) -> Result<(), Error> {
        let truncation = unpack::read(&mut records, &mut Framer::at(self.data.offset), sink)?;
        if let Some(cause) = self.incompleteness().or(truncation) {
            sink.metadata().set_incomplete(cause);
        }
        Ok(())
    }

    fn incompleteness(&self) -> Option<String> {
        let (length, end) = (self.file_length, self.data.end());
        if self.is_unfinished() {
            Some("the recording was not finished; it is read up to its last whole record".into())
        } else {
            (length < end).then(|| {
                format!("it is truncated: it has {length} bytes, and its records went on to {end}")
            })
        }
    }

    /// Reads the sections that describe the recording.
    pub fn metadata(&self, file: &File) -> Result<Metadata, Error> {
        let mut metadata = Metadata::with_features(&self.features);
        self.read_attrs(file, &mut metadata)?;
        let event_types = self.event_types.read(file, self.file_length)?.unwrap_or_default();
        for event_type in event_types.chunks_exact(EVENT_TYPE_SIZE) {
            metadata.take_event_type(Bytes(event_type));
        }
        if self.incompleteness().is_none() {
            self.read_features(file, &mut metadata)?;
        }
        Ok(metadata)
    }

    /// Reads the events. Each is followed by the section of its ids.
    fn read_attrs(&self, file: &File, metadata: &mut Metadata) -> Result<(), Error> {
        let damaged =
            || Error::new("its list of events is damaged or cut short").at(self.attrs.offset);
        let attrs = self.attrs.read(file, self.file_length)?.ok_or_else(damaged)?;
        let attr_size = self.attr_size.checked_sub(SECTION_BYTES).ok_or_else(damaged)?;
        let mut attrs = Bytes(&attrs);
        // The lists do not overlap, so together they are no longer than the file.
        let mut room = self.file_length;
        while !attrs.is_empty() {
            let attr = attrs.take(attr_size).and_then(Attr::parse).ok_or_else(damaged)?;
            let ids = Section::parse(&mut attrs).ok_or_else(damaged)?;
            room = room.checked_sub(ids.size).ok_or_else(damaged)?;
            metadata.add_attr(attr, &ids.read(file, self.file_length)?.ok_or_else(damaged)?);
        }
        Ok(())
    }

    /// Reads the features. The samples can do without them, so a fault is only a warning.
    fn read_features(&self, file: &File, metadata: &mut Metadata) -> Result<(), Error> {
        let mut place = Section { offset: self.data.end(), size: SECTION_BYTES };
        for &feature in &self.features {
            let section = place.read(file, self.file_length)?;
            let section = section.and_then(|bytes| Section::parse(&mut Bytes(&bytes)));
            let Some(section) = section.filter(|it| it.end() <= self.file_length) else {
                let warning = "it is truncated after its records, so names may be missing";
                metadata.warnings.push(warning.to_owned());
                break;
            };
            if Metadata::uses(feature) {
                let body = section.read(file, self.file_length)?.unwrap_or_default();
                metadata.take_feature(feature, Bytes(&body), section.offset);
            }
            place.offset = place.end();
        }
        Ok(())
    }
}
