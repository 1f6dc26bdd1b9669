//! The `profile.proto` that pprof reads.

use indexmap::{IndexMap, IndexSet};
use pmuscope_profile::{Cell, Key, SampledStack, View};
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
    #[prost(uint64, tag = 10)]
    duration_ns: u64,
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
    #[prost(uint64, tag = 6)]
    build_id: u64,
    /// It keeps pprof from looking for symbols of its own.
    #[prost(bool, tag = 7)]
    has_functions: bool,
    #[prost(bool, tag = 8)]
    has_files: bool,
    #[prost(bool, tag = 9)]
    has_lines: bool,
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
    #[prost(uint32, tag = 2)]
    number: u32,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 2)]
    name: u64,
    #[prost(uint64, tag = 4)]
    file: u64,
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
        let broken = self.views.iter().map(View::event).filter_map(|event| {
            Some(format!("{}: {}", event.name().unwrap_or("weight"), event.broken_stacks()?))
        });
        let comments = first.profile().command_line().map(str::to_owned).into_iter().chain(broken);
        let comments = comments.map(|comment| export.string(&comment)).collect();
        let duration_ns = first.profile().duration().and_then(|it| it.as_nanos().try_into().ok());
        let strings = export.strings.into_iter().collect();
        Profile {
            strings,
            comments,
            duration_ns: duration_ns.unwrap_or_default(),
            ..export.profile
        }
        .encode_to_vec()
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
        let binary_of = |function: pmuscope_profile::Function<'p>| {
            let build_id = function.binary().and_then(|it| Some(it.build_id()?.to_string()));
            Some((function.path()?, build_id))
        };
        // pprof takes the first mapping for the program.
        let is_program = |path: &str| path.starts_with('/') && !path.contains(".so");
        let mut of_user = source.frames().map(|it| it.function).filter(|it| !it.is_kernel());
        let program = of_user.find(|it| it.path().is_some_and(is_program));
        let mut binaries: IndexSet<_> = program.and_then(binary_of).into_iter().collect();
        // Each function and source file, with its mapping.
        let mut functions = IndexMap::new();
        for frame in source.frames() {
            let (file, number) = frame.line.unwrap_or_default();
            let entry = functions.entry((frame.function, file));
            let lines = vec![Line { function: id(entry.index()), number }];
            let mapping = *entry.or_insert_with(|| {
                binary_of(frame.function).map_or(0, |it| id(binaries.insert_full(it).0))
            });
            let (id, address) = (id(frame.number), frame.address);
            self.profile.locations.push(Location { id, mapping, address, lines });
        }
        let mut with_lines = IndexSet::new();
        for (id, ((function, file), mapping)) in (1..).zip(functions) {
            with_lines.extend((!file.is_empty()).then_some(mapping));
            let (name, file) = (self.string(function.name()), self.string(file));
            self.profile.functions.push(Function { id, name, file });
        }
        for (id, (path, build_id)) in (1..).zip(binaries) {
            let has_lines = with_lines.contains(&id);
            let (path, build_id) = (self.string(path), self.string(&build_id.unwrap_or_default()));
            let (end, has_functions, has_files) = (u64::MAX, true, has_lines);
            self.profile.mappings.push(Mapping {
                id,
                end,
                path,
                build_id,
                has_functions,
                has_files,
                has_lines,
            });
        }
    }

    /// Returns the position of the period, which follows the count of samples if there is one.
    fn add_types(&mut self, view: &View<'_>) -> usize {
        let event = view.event();
        let name = event.name().unwrap_or("weight");
        let mut add = |name: &str, unit| {
            let (name, unit) = (self.string(name), self.string(unit));
            self.profile.sample_types.push(ValueType { name, unit });
            name
        };
        if event.samples().is_some() {
            add(&format!("{name}_samples"), "count");
        }
        let period = add(name, if event.is_time() { "nanoseconds" } else { "count" });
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
