//! The `profile.proto` that pprof reads.

use indexmap::IndexSet;
use pmuscope_profile::{Cell, Key, SampledStack, StackFrame, View};
use prost::Message;

use super::Report;

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = 1)]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = 2)]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = 3)]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = 4)]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = 5)]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = 6)]
    strings: Vec<String>,
    #[prost(uint64, repeated, tag = 13)]
    comments: Vec<u64>,
    #[prost(uint64, tag = 14)]
    default_sample_type: u64,
}

#[derive(Message)]
struct ValueType {
    #[prost(uint64, tag = 1)]
    name: u64,
    #[prost(uint64, tag = 2)]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = 1)]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = 2)]
    values: Vec<i64>,
    #[prost(message, repeated, tag = 3)]
    labels: Vec<Label>,
}

#[derive(Message)]
struct Label {
    #[prost(uint64, tag = 1)]
    key: u64,
    #[prost(uint64, tag = 2)]
    text: u64,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 3)]
    end: u64,
    #[prost(uint64, tag = 5)]
    path: u64,
    /// It keeps pprof from looking for symbols of its own.
    #[prost(bool, tag = 7)]
    has_functions: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 2)]
    mapping: u64,
    #[prost(uint64, tag = 3)]
    address: u64,
    #[prost(message, repeated, tag = 4)]
    lines: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = 1)]
    function: u64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 2)]
    name: u64,
}

#[derive(Default)]
struct Export {
    strings: IndexSet<String>,
    profile: Profile,
}

impl Report<'_, '_> {
    /// The views' samples as pprof's protocol buffer, not yet compressed. Each event gives a count of
    /// samples and a period, which is rounded to a whole number. A printed report has no samples.
    pub fn to_pprof(&self) -> Vec<u8> {
        let Some(first) = self.views.first() else { return Vec::new() };
        let mut export = Export::default();
        export.string("");
        export.add_code(first.profile());
        let views = self.views.iter().filter(|view| !view.event().is_empty());
        let columns: Vec<_> = views.map(|view| (view, export.add_types(view))).collect();
        for (view, period_column) in columns {
            for stack in view.stacks() {
                export.add_sample(stack, period_column, view.event().samples().is_some());
            }
        }
        let comments =
            first.profile().command_line().map(|it| export.string(it)).into_iter().collect();
        let strings = export.strings.into_iter().collect();
        Profile { strings, comments, ..export.profile }.encode_to_vec()
    }
}

/// The id of what is at a position. pprof keeps 0 for none.
fn id(position: usize) -> u64 {
    position as u64 + 1
}

impl Export {
    fn string(&mut self, text: &str) -> u64 {
        self.strings.insert_full(text.to_owned()).0 as u64
    }

    fn add_code<'p>(&mut self, source: &'p pmuscope_profile::Profile) {
        let (mut paths, mut functions) = (IndexSet::new(), IndexSet::new());
        let location = |frame: StackFrame<'p>| Location {
            id: id(frame.number),
            mapping: frame.function.path().map_or(0, |path| id(paths.insert_full(path).0)),
            address: frame.address,
            lines: vec![Line { function: id(functions.insert_full(frame.function).0) }],
        };
        self.profile.locations = source.frames().map(location).collect();
        for (id, path) in (1..).zip(paths) {
            let path = self.string(path);
            self.profile.mappings.push(Mapping { id, end: u64::MAX, path, has_functions: true });
        }
        for (id, function) in (1..).zip(functions) {
            let name = self.string(function.name());
            self.profile.functions.push(Function { id, name });
        }
    }

    /// Returns the position of the period, which follows the count of samples if there is one.
    fn add_types(&mut self, view: &View<'_>) -> usize {
        let event = view.event();
        let name = event.name().unwrap_or("weight");
        let is_time = event.includes_off_cpu()
            || ["cpu-clock", "task-clock"].iter().any(|it| name.starts_with(it));
        let mut add = |name: &str, unit| {
            let (name, unit) = (self.string(name), self.string(unit));
            self.profile.sample_types.push(ValueType { name, unit });
            name
        };
        if event.samples().is_some() {
            add(&format!("{name}_samples"), "count");
        }
        let period = add(name, if is_time { "nanoseconds" } else { "count" });
        if self.profile.default_sample_type == 0 {
            self.profile.default_sample_type = period;
        }
        self.profile.sample_types.len() - 1
    }

    #[expect(clippy::cast_possible_truncation, reason = "pprof has only whole numbers")]
    fn add_sample(&mut self, stack: SampledStack<'_, '_>, period_column: usize, has_count: bool) {
        let mut values = vec![0; self.profile.sample_types.len()];
        values[period_column] = stack.period().round() as i64;
        if has_count {
            values[period_column - 1] = stack.samples().cast_signed();
        }
        let labels = [Key::Comm, Key::Pid, Key::Tid].into_iter().filter_map(|key| {
            let cell = Some(stack.cell(key)).filter(|&cell| cell != Cell::Unknown)?;
            Some(Label { text: self.string(&cell.to_string()), key: self.string(key.name()) })
        });
        let labels = labels.collect();
        let locations = stack.frames().map(|frame| id(frame.number)).collect();
        self.profile.samples.push(Sample { locations, values, labels });
    }
}
