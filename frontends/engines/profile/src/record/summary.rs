//! What a recording came to.
//!
//! Since Linux 6.0 the losses are exact for each event. Before, they include other records, and
//! lack any from the last moment.

use pmuscope_core::Errno;

/// What a finished recording holds, and what it lacks.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub(crate) events: Vec<(String, u64)>,
    pub(crate) lost_samples: u64,
    pub(crate) lost_other_records: u64,
    pub(crate) were_buffers_crowded: bool,
    pub(crate) throttlings: u64,
    pub(crate) switches: Option<u64>,
    pub(crate) stack_refusal: Option<Errno>,
    pub(crate) bytes: u64,
    pub(crate) processes: Vec<u32>,
}

impl Summary {
    /// The name of each event that is sampled, with the number of its samples.
    pub fn events(&self) -> impl Iterator<Item = (&str, u64)> {
        self.events.iter().map(|(name, samples)| (name.as_str(), *samples))
    }

    /// The samples of all events.
    pub fn samples(&self) -> u64 {
        self.events().map(|(_, samples)| samples).sum()
    }

    /// The samples that the kernel could not deliver. Before Linux 6.0 this includes the other records.
    pub fn lost_samples(&self) -> u64 {
        self.lost_samples
    }

    /// The records of forks, names and mappings that found their buffer full.
    pub fn lost_other_records(&self) -> u64 {
        self.lost_other_records
    }

    /// Whether a buffer was ever near full. If not, what was lost are ticks that a clock missed.
    pub fn were_buffers_crowded(&self) -> bool {
        self.were_buffers_crowded
    }

    /// How often the kernel stopped an event until the next tick, for interrupting too often.
    pub fn throttlings(&self) -> u64 {
        self.throttlings
    }

    /// How often a thread left its CPU, if waits were recorded.
    pub fn switches(&self) -> Option<u64> {
        self.switches
    }

    /// Why the stack of a blocked thread could not be read, if one could not.
    pub fn stack_refusal(&self) -> Option<Errno> {
        self.stack_refusal
    }

    /// The processes that were forked during the recording, in no order.
    pub fn processes(&self) -> &[u32] {
        &self.processes
    }

    /// The length of the output.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}
