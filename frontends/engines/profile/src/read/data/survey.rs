//! A quick pass over a recording, for what a reader would otherwise learn too late.

use pmuscope_perf_data::layout::kind;
use pmuscope_perf_data::read::RecordSink;
use pmuscope_perf_data::{Metadata, RawRecord};

use super::replay::TIME_OF_SUMS;
use crate::model::TimeSpan;

/// All that a recording says of itself, with the names at its end, and the span of its samples.
#[derive(Default)]
pub(in crate::read) struct Survey {
    pub(super) metadata: Metadata,
    pub(in crate::read) span: TimeSpan,
}

impl RecordSink for Survey {
    fn take(&mut self, record: RawRecord<'_>) -> Option<()> {
        let time_ns = match record.kind {
            kind::SAMPLE => self.metadata.sample_with(record, u64::MAX).map(|(_, it)| it.time),
            kind::SWITCH | kind::SWITCH_CPU_WIDE => {
                self.metadata.attrs.first().and_then(|attr| attr.time_in_trailer(record.body))
            }
            _ => None,
        };
        self.span.add(time_ns.filter(|&time| time < TIME_OF_SUMS).unwrap_or(0));
        Some(())
    }

    fn end_round(&mut self) {}

    fn metadata(&mut self) -> &mut Metadata {
        &mut self.metadata
    }
}
