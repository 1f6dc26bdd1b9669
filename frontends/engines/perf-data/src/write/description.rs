//! What a recording says of its machine and its events. perf calls each section a feature.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use pmuscope_core::SampleAttr;

use crate::bytes::Bytes;
use crate::layout::feature;
use crate::{Attr, Metadata, Put};

const VERSION: &str = concat!("pmuscope ", env!("CARGO_PKG_VERSION"));

/// An event of the recording.
#[derive(Clone, Copy, Debug)]
pub struct Event<'e> {
    /// The name that readers show.
    pub name: &'e str,
    /// The attributes with which it was opened.
    pub sample_attr: SampleAttr,
    /// The ids by which records name it.
    pub ids: &'e [u64],
    /// Whether it is in the group of the event before it.
    pub is_member: bool,
}

impl Event<'_> {
    pub(super) fn id_bytes(&self) -> impl Iterator<Item = u8> {
        self.ids.iter().flat_map(|id| id.to_le_bytes())
    }
}

/// What a recording says of its machine. What is `None` is left out.
#[derive(Debug)]
pub struct Host {
    /// The host name.
    pub name: Option<String>,
    /// The kernel's release.
    pub release: Option<String>,
    /// The architecture, as `uname` spells it.
    pub architecture: &'static str,
    /// How many CPUs there can be, and how many are online.
    pub cpu_counts: Option<[usize; 2]>,
    /// The CPU's model name.
    pub cpu_name: Option<String>,
    /// The size of its memory.
    pub memory_kib: Option<u64>,
    /// The formats of the tracepoints, in trace-cmd's layout.
    pub tracing_data: Option<Vec<u8>>,
}

/// What a reader would learn from the header of a recording of these events.
pub fn metadata(events: &[Event<'_>], host: &Host) -> Metadata {
    let mut metadata = Metadata::default();
    (metadata.architecture, metadata.release) =
        (Some(host.architecture.into()), host.release.clone());
    for event in events {
        if let Some(mut attr) = Attr::parse(&event.sample_attr.to_bytes()) {
            attr.name = Some(event.name.into());
            metadata.add_attr(attr, &event.id_bytes().collect::<Vec<_>>());
        }
    }
    let tracing_data = Bytes(host.tracing_data.as_deref().unwrap_or_default());
    metadata.take_feature(feature::TRACING_DATA, tracing_data, 0);
    metadata
}

/// How far a run has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It is going on, or was killed.
    Unfinished,
    /// It ended well.
    Finished,
    /// It is finished, and its command ended with this status.
    CommandFailed(u8),
}

/// What is known of a recording only at its end.
#[derive(Debug)]
pub struct Ending {
    /// The table of build ids.
    pub build_ids: Vec<u8>,
    /// The times of the first sample and the last, if there is one.
    pub sample_times: Option<[u64; 2]>,
    /// How the run ended.
    pub progress: Progress,
}

impl Progress {
    /// The section [`feature::VERSION`]: our version, with a suffix if the run is unfinished or failed.
    pub(crate) fn version(self) -> Vec<u8> {
        string(match self {
            Self::Unfinished => format!("{VERSION} (unfinished)"),
            Self::Finished => VERSION.to_owned(),
            Self::CommandFailed(status) => format!("{VERSION} (command failed: {status})"),
        })
    }
}

#[derive(Debug)]
pub(crate) struct Description(pub(crate) BTreeMap<u64, Vec<u8>>);

impl Description {
    pub(crate) fn new(events: &[Event<'_>], host: Host, command_line: &[OsString]) -> Self {
        let cpu_counts = |[all, online]: [usize; 2]| Vec::new().count(all).count(online).clone();
        let sections = [
            (feature::TRACING_DATA, host.tracing_data),
            (feature::HOSTNAME, host.name.map(string)),
            (feature::RELEASE, host.release.map(string)),
            (feature::VERSION, Some(Progress::Finished.version())),
            (feature::ARCHITECTURE, Some(string(host.architecture))),
            (feature::CPU_COUNTS, host.cpu_counts.map(cpu_counts)),
            (feature::CPU_NAME, host.cpu_name.map(string)),
            (feature::MEMORY_KIB, host.memory_kib.map(|kib| kib.to_le_bytes().into())),
            (feature::COMMAND_LINE, (!command_line.is_empty()).then(|| words(command_line))),
            (feature::EVENTS, Some(event_list(events))),
            (feature::GROUPS, group_list(events)),
        ];
        Self(sections.into_iter().filter_map(|(feature, it)| Some((feature, it?))).collect())
    }

    /// Notes in the version how far the run has got. `perf.data` has no other place for it.
    pub(crate) fn set_progress(&mut self, progress: Progress) {
        self.0.insert(feature::VERSION, progress.version());
    }
}

fn string(text: impl AsRef<[u8]>) -> Vec<u8> {
    let (mut padded, mut out) = (Vec::new(), Vec::new());
    padded.padded(text.as_ref());
    out.count(padded.len()).bytes(&padded);
    out
}

fn words(words: &[OsString]) -> Vec<u8> {
    let mut out = Vec::new();
    out.count(words.len()).extend(words.iter().flat_map(|word| string(word.as_bytes())));
    out
}

fn event_list(events: &[Event<'_>]) -> Vec<u8> {
    let mut out = Vec::new();
    out.count(events.len()).count(SampleAttr::SIZE);
    for event in events {
        out.bytes(&event.sample_attr.to_bytes()).count(event.ids.len()).bytes(&string(event.name));
        out.extend(event.id_bytes());
    }
    out
}

fn group_list(events: &[Event<'_>]) -> Option<Vec<u8>> {
    let (mut count, mut leader, mut entries) = (0, 0, Vec::new());
    for group in events.chunk_by(|_, next| next.is_member) {
        if group.len() > 1 {
            entries.bytes(&string("{anon_group}")).count(leader).count(group.len());
            count += 1;
        }
        leader += group.len();
    }
    (count > 0).then(|| Vec::new().count(count).bytes(&entries).clone())
}
