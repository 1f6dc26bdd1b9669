//! Any format of a tracepoint prints any sample. A NUL parts the two.

#![no_main]

use pmuscope_perf_data::read::{self, RecordSink};
use pmuscope_perf_data::{Metadata, Put, RawRecord, layout::kind};

struct Sink(Metadata);

impl RecordSink for Sink {
    fn take(&mut self, _: RawRecord<'_>) -> Option<()> {
        Some(())
    }

    fn end_round(&mut self) {}

    fn metadata(&mut self) -> &mut Metadata {
        &mut self.0
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&it| it == 0);
    let (format, raw) = (parts.next().unwrap(), parts.next().unwrap_or(&[0; 32]));
    let (mut data, mut records) = (Vec::new(), Vec::new());
    data.u32(0).bytes(b"\x17\x08\x44tracing0.6\0\0\x08").u32(4096);
    data.bytes(b"header_page\0").u64(0).bytes(b"header_event\0").u64(0);
    data.u32(1).u64(format.len() as u64).bytes(format).bytes(&[0; 12]);
    records.record(kind::ATTR, 0, Vec::new().u32(2).u32(64).bytes(&[0; 56]));
    records.record(kind::TRACING_DATA, 0, &data);
    let mut sink = Sink(Metadata::default());
    read::read_whole_records(&records, &mut sink).unwrap();
    if let Some(tracepoint) = sink.0.tracepoint(&sink.0.attrs[0]) {
        std::hint::black_box(tracepoint.text(raw).to_string());
    }
});
