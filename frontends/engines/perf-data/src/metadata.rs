//! What a recording says about itself: its events, its machine and its files.

use std::time::{Duration, SystemTime};

use hashbrown::HashMap;

use crate::bytes::{Bytes, words};
use crate::layout::feature::{
    ARCHITECTURE, BUILD_IDS, COMMAND_LINE, EVENTS, RELEASE, SAMPLE_TIMES, SIMPLEPERF_FILES,
    SIMPLEPERF_FILES_2, SIMPLEPERF_META_INFO, TRACING_DATA, VERSION,
};
use crate::layout::{
    LONGEST_BUILD_ID, UPDATE_OF_ACCOUNTS, UPDATE_OF_NAME, UPDATE_OF_NAMES, UPDATE_OF_PLACE,
    UPDATE_OF_PLAN, UPDATE_OF_START, UPDATE_OF_TOTALS, kind, misc,
};
use crate::tracepoint::Tracepoints;
use crate::{Attr, Embedded, Mode, Planned, RawRecord, RawSample, Totals, Tracepoint};

/// Whose conventions a recording follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// perf's, which are pmuscope's too.
    #[default]
    Perf,
    /// simpleperf's: records are in time order, callers' addresses are adjusted, and symbols are embedded.
    Simpleperf,
}

/// What a recording says about itself.
#[derive(Debug, Default)]
pub struct Metadata {
    /// The events, in the file's order.
    pub attrs: Vec<Attr>,
    /// The position in `attrs` of each id that the kernel gave out.
    ids: HashMap<u64, usize>,
    /// Names without modifiers, by type and config. Old files give no type.
    event_types: HashMap<(Option<u32>, u64), String>,
    tracepoints: Tracepoints,
    /// The recorder's command line.
    pub command_line: Option<String>,
    /// The machine's architecture, as `uname` spells it.
    pub architecture: Option<String>,
    /// The kernel's release.
    pub release: Option<String>,
    /// The build id of each path.
    pub build_ids: HashMap<String, Vec<u8>>,
    /// The file that perf took the kernel's build id from.
    pub kernel_path: Option<String>,
    /// Whose conventions it follows.
    pub dialect: Dialect,
    /// Whether simpleperf made it with `--trace-offcpu`.
    pub traces_off_cpu: bool,
    /// Whether pmuscope made it.
    pub is_ours: bool,
    /// The times of its first sample and its last, if it says.
    pub sample_times: Option<[u64; 2]>,
    /// The symbols that it holds.
    pub embedded: Embedded,
    /// When it started, if it is one of ours that ends with the names of its addresses.
    pub started: Option<SystemTime>,
    /// Those names, in the form of `pmuscope-symbols`.
    pub names: Vec<u8>,
    /// The machine and the plan of its metrics, as a recording of counts starts. Empty if it has none.
    pub plan: Vec<u8>,
    /// The kernel's accounts of the run, in the recorder's own form.
    pub accounts: Vec<u8>,
    /// What the user should know about it.
    pub warnings: Vec<String>,
    /// Why it is not the recording of a whole run, if that is known.
    pub incompleteness: Option<String>,
}

impl Metadata {
    /// Starts from the features that the header lists, which it does even if the file has lost their sections.
    pub(crate) fn with_features(features: &[u64]) -> Self {
        let is_simpleperf = features.iter().any(|&it| it >= SIMPLEPERF_FILES);
        let dialect = if is_simpleperf { Dialect::Simpleperf } else { Dialect::Perf };
        Self { dialect, ..Self::default() }
    }

    /// Takes a record that the recorder wrote, and not the kernel. `None` if it is too short.
    pub(crate) fn take_record(&mut self, record: RawRecord<'_>, offset: u64) -> Option<()> {
        let mut body = Bytes(record.body);
        if record.kind >= kind::KERNEL_SYMBOL {
            self.dialect = Dialect::Simpleperf;
        }
        match record.kind {
            kind::ATTR => {
                let size = Bytes(record.body.get(4..)?).u32()?.max(64);
                self.add_attr(Attr::parse(body.take(size.into())?)?, body.0);
            }
            kind::EVENT_TYPE => self.take_event_type(body)?,
            kind::TRACING_DATA | kind::SIMPLEPERF_TRACING_DATA => {
                self.take_feature(TRACING_DATA, Bytes(record.body.get(4..)?), offset);
            }
            kind::BUILD_ID => self.take_build_id(record.misc, body)?,
            kind::EVENT_UPDATE => self.take_update(body)?,
            kind::FEATURE => self.take_feature(body.u64()?, body, offset),
            kind::KERNEL_SYMBOL => self.embedded.take_kallsyms(&body.sized()?.text()),
            kind::DSO => self.embedded.take_file_record(body)?,
            kind::SYMBOL => self.embedded.take_symbol_record(body)?,
            kind::EVENT_ID => {
                for _ in 0..body.u64()? {
                    let (event, id) = (body.u64()?, body.u64()?);
                    self.add_id(id, event)?;
                }
            }
            _ => {}
        }
        Some(())
    }

    pub(crate) fn add_attr(&mut self, attr: Attr, ids: &[u8]) {
        self.ids.extend(words(ids).map(|id| (id, self.attrs.len())));
        self.attrs.push(attr);
    }

    fn add_id(&mut self, id: u64, event: u64) -> Option<()> {
        self.ids.insert(id, usize::try_from(event).ok().filter(|&it| it < self.attrs.len())?);
        Some(())
    }

    /// The position in `attrs` of the event with this id. The records that perf makes up have an id of 0.
    pub fn event_with(&self, id: Option<u64>) -> Option<usize> {
        match id {
            Some(id) if id != 0 && self.attrs.len() > 1 => self.ids.get(&id).copied(),
            _ => (!self.attrs.is_empty()).then_some(0),
        }
    }

    /// The event and the fields of `record`, if it is a sample that has any of `fields`.
    pub fn sample_with<'b>(
        &self,
        record: RawRecord<'b>,
        fields: u64,
    ) -> Option<(usize, RawSample<'b>)> {
        let first = self.attrs.first().filter(|_| record.kind == kind::SAMPLE)?;
        let event = self
            .event_with(first.id_in_sample(record.body))
            .filter(|&it| self.attrs[it].has(fields))?;
        Some((event, RawSample::parse(&self.attrs[event], record.body)?))
    }

    fn event_with_exactly(&self, id: u64) -> Option<usize> {
        self.ids.get(&id).copied()
    }

    /// The name of an event, made from its encoding if the file gives none.
    pub fn name_of(&self, attr: &Attr) -> String {
        let listed = self.event_types.get(&(Some(attr.kind), attr.config));
        let listed =
            listed.or(self.event_types.get(&(None, attr.config)).filter(|_| attr.is_tracepoint()));
        let name = attr.name.clone().unwrap_or_else(|| attr.spelled(listed.map(String::as_str)));
        let is_made_up = attr.name.is_none() && listed.is_none();
        if self.dialect == Dialect::Simpleperf && is_made_up && name.starts_with("cycles") {
            return format!("cpu-{name}");
        }
        name
    }

    /// The format of an event, if it is a tracepoint and the recording holds its format.
    pub fn tracepoint(&self, attr: &Attr) -> Option<&Tracepoint> {
        attr.is_tracepoint().then(|| self.tracepoints.get(attr.config))?
    }

    pub(crate) fn uses(feature: u64) -> bool {
        matches!(
            feature,
            BUILD_IDS
                | TRACING_DATA
                | RELEASE
                | VERSION
                | ARCHITECTURE
                | COMMAND_LINE
                | EVENTS
                | SAMPLE_TIMES
                | SIMPLEPERF_FILES
                | SIMPLEPERF_META_INFO
                | SIMPLEPERF_FILES_2
        )
    }

    pub(crate) fn take_feature(&mut self, feature: u64, body: Bytes<'_>, offset: u64) {
        if !body.is_empty() && self.parse_feature(feature, body).is_none() {
            self.warnings.push(format!(
                "the section at offset {offset} is damaged, so names may be missing"
            ));
        }
    }

    fn parse_feature(&mut self, feature: u64, mut body: Bytes<'_>) -> Option<()> {
        match feature {
            TRACING_DATA => self.tracepoints.take(body)?,
            BUILD_IDS => self.take_build_ids(body)?,
            RELEASE => self.release = Some(body.sized()?.text().into()),
            VERSION => self.take_version(&body.sized()?.text()),
            ARCHITECTURE => self.architecture = Some(body.sized()?.text().into()),
            COMMAND_LINE => {
                let words = (0..body.u32()?).map(|_| Some(body.sized()?.text()));
                let words = words.collect::<Option<Vec<_>>>()?;
                // simpleperf's oldest files have nothing else to tell them by.
                if words.first().is_some_and(|it| file_name_starts_with(it, "simpleperf")) {
                    self.dialect = Dialect::Simpleperf;
                }
                self.command_line = Some(words.join(" "));
            }
            EVENTS => self.take_descriptions(body)?,
            SAMPLE_TIMES => {
                let [first, last] = [body.u64()?, body.u64()?];
                self.sample_times = (1..=last).contains(&first).then_some([first, last]);
            }
            SIMPLEPERF_FILES => self.embedded.take_files(body)?,
            SIMPLEPERF_FILES_2 => self.embedded.take_protobuf_files(body)?,
            SIMPLEPERF_META_INFO => self.take_meta_info(body),
            _ => {}
        }
        Some(())
    }

    /// `pmuscope record` notes after its version a run that did not end well.
    fn take_version(&mut self, version: &str) {
        self.is_ours = version.starts_with("pmuscope");
        if version.ends_with(" (unfinished)") {
            self.set_incomplete("the recording was not finished, so its end is missing".into());
        } else if let Some((_, status)) = version.split_once(" (command failed: ") {
            let status = status.trim_end_matches(')');
            self.set_incomplete(format!("its command failed, with the status {status}"));
        }
    }

    /// Notes why the samples are not those of a whole run.
    pub(crate) fn set_incomplete(&mut self, cause: String) {
        self.warnings.push(cause.clone());
        self.incompleteness.get_or_insert(cause);
    }

    fn take_build_ids(&mut self, mut records: Bytes<'_>) -> Option<()> {
        while !records.is_empty() {
            let (_kind, misc, size) = (records.u32()?, records.u16()?, records.u16()?);
            self.take_build_id(misc, Bytes(records.take(size.checked_sub(8)?.into())?))?;
        }
        Some(())
    }

    fn take_build_id(&mut self, misc: u16, mut body: Bytes<'_>) -> Option<()> {
        let (_pid, id, path) = (body.i32()?, body.take(24)?, body.text());
        let length = if misc & misc::BUILD_ID_SIZE == 0 { usize::MAX } else { id[20].into() };
        let is_kernel = Mode::of(misc) == Mode::Kernel;
        if is_kernel && (path.starts_with("[kernel.") || file_name_starts_with(&path, "vmlinux")) {
            self.kernel_path = Some(path.to_string());
        }
        self.build_ids.insert(path.into(), id[..length.min(LONGEST_BUILD_ID)].to_vec());
        Some(())
    }

    fn take_descriptions(&mut self, mut body: Bytes<'_>) -> Option<()> {
        let (events, attr_size) = (body.u32()?, body.u32()?);
        for position in 0..events as usize {
            let (_attr, id_count, name) =
                (body.take(attr_size.into())?, body.u32()?, body.sized()?.text());
            let id = words(body.take_words(id_count.into())?).next();
            let event = id.and_then(|id| self.event_with_exactly(id)).unwrap_or(position);
            if let Some(attr) = self.attrs.get_mut(event).filter(|_| !name.is_empty()) {
                attr.name = Some(name.into());
            }
        }
        Some(())
    }

    pub(crate) fn take_event_type(&mut self, mut body: Bytes<'_>) -> Option<()> {
        self.event_types.insert((None, body.u64()?), body.text().into());
        Some(())
    }

    fn take_update(&mut self, mut body: Bytes<'_>) -> Option<()> {
        let (kind, id) = (body.u64()?, body.u64()?);
        match (kind, self.event_with_exactly(id)) {
            (UPDATE_OF_NAME, Some(event)) => self.attrs[event].name = Some(body.text().into()),
            (UPDATE_OF_START, _) => {
                self.started =
                    SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(body.u64()?));
            }
            (UPDATE_OF_ACCOUNTS, _) => self.accounts.extend(body.sized()?.0),
            (UPDATE_OF_NAMES, _) => self.names.extend(body.sized()?.0),
            (UPDATE_OF_PLAN, _) => self.plan.extend(body.sized()?.0),
            (UPDATE_OF_PLACE, Some(event)) => {
                self.attrs[event].planned = Some(Planned {
                    event: body.u32()? as usize,
                    is_input: body.u32()? != 0,
                    clock: (body.u32()? as usize).checked_sub(1),
                });
            }
            (UPDATE_OF_TOTALS, Some(event)) => {
                let [count, enabled_ns, running_ns] = [body.u64()?, body.u64()?, body.u64()?];
                self.attrs[event].totals = Some(Totals { count, enabled_ns, running_ns });
            }
            _ => {}
        }
        Some(())
    }

    fn take_meta_info(&mut self, mut pairs: Bytes<'_>) {
        let event_type = |line: &str| {
            let mut fields = line.rsplitn(3, ',');
            let (config, kind) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
            Some(((Some(kind), config), fields.next()?.to_owned()))
        };
        while !pairs.is_empty() {
            match (&*pairs.text(), pairs.text()) {
                ("trace_offcpu", value) => self.traces_off_cpu = value == "true",
                ("event_type_info", lines) => {
                    self.event_types.extend(lines.lines().filter_map(event_type));
                }
                _ => {}
            }
        }
    }
}

fn file_name_starts_with(path: &str, prefix: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.starts_with(prefix))
}
