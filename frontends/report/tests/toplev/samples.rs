//! Given toplev's rows, the writers give toplev's bytes, apart from its faults.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use pmuscope_core::Aggregation;
use pmuscope_report::toplev::{Layout, Options, Writer, split_path};

use crate::faults::{self, Trace};
use crate::records::{self, Record};

const SECTIONS: [(&str, Aggregation); 4] = [
    ("--per-thread", Aggregation::Cpu),
    ("--per-core", Aggregation::Core),
    ("--per-socket", Aggregation::Socket),
    ("--global", Aggregation::All),
];

/// Samples that do not show all of their rows, each with one of the same counts that does.
const SISTERS: [(&str, &str); 10] = [
    ("human-l3-single-abbrev.txt", "human-l3-single-v.txt"),
    ("columns-l2.txt", "human-l2.txt"),
    ("columns-l2-v.txt", "csv-l2-I-v.csv"),
    ("columns-l2-r.txt", "human-l2-r.txt"),
    ("columns-l2-I-summary.txt", "split-core.csv"),
    ("colcsv-l2-r.csv", "human-l2-r.txt"),
    ("json-l2-v.json", "csv-l2-semicolon-global.csv"),
    ("json-l2-I-summary.json", "split-core.csv"),
    ("split-socket.json", "split-socket.txt"),
    ("split-global.json", "split-global.txt"),
];

pub(crate) struct Samples(PathBuf);

impl Samples {
    #[track_caller]
    pub(crate) fn find() -> Option<Self> {
        Some(Self(pmuscope_tests::needs::shared()?.join("toplev")))
    }

    fn names(&self) -> BTreeSet<String> {
        let entries = fs::read_dir(self.0.join("output")).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.join("output").join(name)).expect(name)
    }

    /// Every row of the human layout that has its whole path.
    pub(crate) fn human_records(&self) -> Vec<Record> {
        let names = self.names().into_iter().filter(|name| name.starts_with("human"));
        let records = names.flat_map(|name| records::from_human(&self.read(&name)));
        records.filter(|record| !record.name.starts_with("...")).collect()
    }

    fn sister(&self, name: &str) -> Vec<Record> {
        let Some(&(_, sister)) = SISTERS.iter().find(|pair| pair.0 == name) else { return vec![] };
        if sister.rsplit('.').next() == Some("txt") {
            return records::from_human(&self.read(sister));
        }
        let mut records = records::from_csv(&self.csv(sister));
        let known = self.human_records();
        for record in &mut records {
            record.area.clone_from(&known.iter().find(|it| it.name == record.name).unwrap().area);
        }
        records
    }

    fn csv(&self, name: &str) -> String {
        // The human layout hides what is really idle.
        let shown = self.read("human-l1-idle.txt");
        let is_idle = |core: &str| name.contains("idle") && !shown.contains(core);
        let text = faults::clear_idle_on_busy_cores(&self.read(name), is_idle);
        faults::restore_metric_digits(&text, &records::from_csv(&text))
    }

    /// The corrected text of a sample, and its rows.
    fn expected(&self, name: &str, case: &Case<'_>) -> (String, Vec<Record>) {
        let (text, sister) = (self.read(name), self.sister(name));
        match case.layout() {
            Layout::Human => human(text, &sister),
            Layout::Columns => columns(&text, sister, case.has("-I1000")),
            Layout::Csv(_) => (self.csv(name), records::from_csv(&self.csv(name))),
            Layout::ColumnsCsv(_) => columns_csv(&text, &sister),
            _ => trace(&text, sister),
        }
    }
}

fn human(text: String, sister: &[Record]) -> (String, Vec<Record>) {
    let mut records = records::from_human(&text);
    for record in &mut records {
        if let Some(end) = record.name.strip_prefix("..") {
            record.name = sister.iter().find(|it| it.name.ends_with(end)).unwrap().name.clone();
        }
    }
    (text, records)
}

fn columns(text: &str, mut records: Vec<Record>, has_timestamps: bool) -> (String, Vec<Record>) {
    // The first interval has the counts of the run without intervals.
    let first = records[0].time;
    records.retain(|record| has_timestamps || record.time == first);
    let text = faults::drop_repeated_cells(text, has_timestamps);
    (faults::count_cores_once(&text, &records), records)
}

fn columns_csv(text: &str, sister: &[Record]) -> (String, Vec<Record>) {
    let text = faults::drop_descriptions(&faults::drop_repeated_fields(text));
    let mut records = records::from_columns_csv(&text);
    for record in &mut records {
        record.deviation =
            faults::find(sister, record, &record.name).map_or(0.0, |it| it.deviation);
    }
    (faults::count_cores_once(&text, &records), records)
}

fn trace(text: &str, mut records: Vec<Record>) -> (String, Vec<Record>) {
    let mut trace = Trace::parse(text);
    for record in &mut records {
        let value = trace.value_of(record).unwrap_or(record.value);
        assert!((value - record.value).abs() < 0.0056, "{record:?} is not {value}");
        record.value = value;
    }
    trace.restore_children(&records);
    trace.move_bad_speculation(&records);
    (trace.text(&records), records)
}

/// A line of `cases.tsv`.
struct Case<'c> {
    output: &'c str,
    flags: Vec<&'c str>,
}

impl<'c> Case<'c> {
    fn parse(line: &'c str) -> Self {
        let fields: Vec<_> = line.split('\t').collect();
        Self { output: fields[0], flags: fields[3].split(' ').collect() }
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    fn layout(&self) -> Layout {
        let separator = self.flags.iter().find_map(|flag| flag.strip_prefix("-x")?.chars().next());
        match (separator, self.has("--columns")) {
            _ if self.has("--json") => Layout::TraceJson,
            (None, false) => Layout::Human,
            (None, true) => Layout::Columns,
            (Some(separator), false) => Layout::Csv(separator),
            (Some(separator), true) => Layout::ColumnsCsv(separator),
        }
    }

    fn sections(&self) -> Vec<Aggregation> {
        SECTIONS.iter().filter(|pair| self.has(pair.0)).map(|pair| pair.1).collect()
    }

    fn files(&self) -> Vec<(Option<Aggregation>, String)> {
        if !self.has("--split-output") {
            return vec![(None, self.output.into())];
        }
        self.sections().into_iter().map(|it| (Some(it), split_path(self.output, it))).collect()
    }

    fn writer(&self, version: &str) -> Writer {
        let has_locations = !self.has("--single-thread") && self.sections() != [Aggregation::All];
        let options = Options {
            version: (!self.has("--only-bottleneck")).then(|| version.to_owned()),
            abbreviates: self.has("--abbrev"),
            has_timestamps: self.has("-I1000"),
            has_locations,
            is_split: self.has("--split-output"),
            ..Options::default()
        };
        let mut writer = Writer::new(self.layout(), options);
        if self.layout() == Layout::Human && self.sections().is_empty() && !self.has("-A") {
            // By default there is room for a thread, even if none has a row.
            writer.expect_locations(["S0-C0-T0"]);
        }
        writer
    }
}

fn write(writer: &mut Writer, file: Option<Aggregation>, records: &[Record]) -> String {
    let mut text = String::new();
    for records in records.chunk_by(|record, next| record.section == next.section) {
        if let Some(section) = file.or(records[0].section) {
            writer.start_section(&mut text, section).unwrap();
        }
        for block in records.chunk_by(|record, next| record.time == next.time) {
            let rows: Vec<_> = block.iter().map(Record::row).collect();
            writer.write_block(&mut text, block[0].time, &rows).unwrap();
        }
    }
    writer.finish(&mut text).unwrap();
    text
}

#[test]
fn every_sample_is_reproduced_without_its_faults() {
    let Some(samples) = Samples::find() else { return };
    let versioned = samples.read("human-l1.txt");
    let version = versioned.lines().next().unwrap().trim_start_matches("# ");
    let cases = fs::read_to_string(samples.0.join("cases.tsv")).unwrap();
    let mut reproduced = BTreeSet::new();
    for case in cases.lines().skip(1).map(Case::parse) {
        let mut writer = case.writer(version);
        for (section, name) in case.files() {
            let (expected, records) = samples.expected(&name, &case);
            let written = write(&mut writer, section, &records);
            written.lines().zip(expected.lines()).for_each(|(a, b)| assert_eq!(a, b, "{name}"));
            assert_eq!(written, expected, "{name}");
            reproduced.insert(name);
        }
    }
    assert_eq!(reproduced, samples.names());
}
