//! Rows, read back from toplev's human and CSV layouts.

use std::time::Duration;

use pmuscope_core::Aggregation;
use pmuscope_report::toplev::Row;

const TITLES: [(&str, Aggregation); 4] = [
    ("Per thread:", Aggregation::Cpu),
    ("Per core:", Aggregation::Core),
    ("Per socket:", Aggregation::Socket),
    ("Global:", Aggregation::All),
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub(crate) section: Option<Aggregation>,
    pub(crate) time: Option<Duration>,
    pub(crate) location: String,
    pub(crate) area: String,
    pub(crate) name: String,
    pub(crate) unit: String,
    pub(crate) value: f64,
    pub(crate) deviation: f64,
    pub(crate) running_percent: f64,
    is_below: bool,
    is_bottleneck: bool,
    is_idle: bool,
    description: String,
    sampling_events: String,
}

impl Record {
    pub(crate) fn is_node(&self) -> bool {
        self.unit.starts_with("% ")
    }

    pub(crate) fn row(&self) -> Row<'_> {
        let new = if self.is_node() { Row::node } else { Row::metric };
        Row {
            location: &self.location,
            deviation: self.deviation,
            running_percent: Some(self.running_percent),
            is_below: self.is_below,
            is_bottleneck: self.is_bottleneck,
            is_idle: self.is_idle,
            description: &self.description,
            sampling_events: &self.sampling_events,
            ..new(&self.area, &self.name, &self.unit, Some(self.value))
        }
    }

    fn with_fractions(self) -> Self {
        let scale = if self.is_node() { 100.0 } else { 1.0 };
        Self { value: self.value / scale, deviation: self.deviation / scale, ..self }
    }
}

pub(crate) fn number(text: &str) -> f64 {
    text.trim_matches([' ', '[', ']', '%']).replace(',', "").parse().expect(text)
}

fn time(text: &str) -> Option<Duration> {
    text.parse().ok().map(Duration::from_secs_f64)
}

/// The lines that are not titles or comments, each with its section.
fn body(text: &str) -> impl Iterator<Item = (Option<Aggregation>, &str)> {
    let mut section = None;
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(move |line| {
        let title = TITLES.iter().find(|(title, _)| *title == line);
        section = title.map(|&(_, section)| section).or(section);
        title.is_none().then_some((section, line))
    })
}

pub(crate) fn from_human(text: &str) -> Vec<Record> {
    let mut records = Vec::<Record>::new();
    for (section, line) in body(text) {
        match records.last_mut().filter(|_| line.starts_with('\t')) {
            Some(record) => record.description.extend([line.trim(), "\n"]),
            None => records.push(Record { section, ..human_row(line) }),
        }
    }
    records
}

fn human_row(line: &str) -> Record {
    let (line, is_bottleneck) = (line.trim_end_matches("<=="), line.ends_with("<=="));
    let (line, deviation) = line.split_once("+-").unwrap_or((line, "0"));
    let (line, running) = line.split_once('[').unwrap_or((line, "100"));
    let (line, is_below) = (line.trim_end_matches([' ', '<']), line.contains('<'));
    let (line, value) = line.rsplit_once(' ').unwrap();
    let (labels, unit) = line.trim_end().rsplit_once("  ").unwrap();
    Record {
        unit: unit.into(),
        value: number(value),
        deviation: number(deviation),
        running_percent: number(running),
        is_below,
        is_bottleneck,
        ..human_labels(labels)
    }
    .with_fractions()
}

fn human_labels(labels: &str) -> Record {
    let has_digit = |word: &&str| word.contains(|character: char| character.is_ascii_digit());
    let (labels, name) = labels.trim_end().rsplit_once(' ').unwrap_or(("", labels.trim_end()));
    let mut words = labels.split_whitespace().peekable();
    let stamp = words.next_if(|word| *word == "SUMMARY" || has_digit(word) && word.contains('.'));
    Record {
        time: stamp.and_then(time),
        location: words.next_if(has_digit).unwrap_or_default().into(),
        area: words.next().unwrap_or_default().into(),
        name: name.into(),
        ..Record::default()
    }
}

/// A line of CSV under its heading. No field of the samples is quoted.
struct Line<'l>(Vec<(&'l str, &'l str)>);

impl<'l> Line<'l> {
    fn all(text: &'l str) -> impl Iterator<Item = (Option<Aggregation>, Self)> {
        let mut heading = "";
        body(text).filter_map(move |(section, line)| {
            if line.contains("Stddev") {
                heading = line;
                return None;
            }
            Some((section, Self(heading.split([',', ';']).zip(line.split([',', ';'])).collect())))
        })
    }

    fn get(&self, heading: &str) -> &'l str {
        self.0.iter().find(|field| field.0 == heading).map_or("", |field| field.1)
    }

    fn shared_fields(&self) -> Record {
        Record {
            time: time(self.get("Timestamp")),
            running_percent: number(self.get("Multiplex")),
            description: self.get("Description").into(),
            sampling_events: self.get("Sample").into(),
            ..Record::default()
        }
    }
}

pub(crate) fn from_csv(text: &str) -> Vec<Record> {
    let record = |(section, line): (_, Line<'_>)| Record {
        section,
        location: line.get("CPUs").trim_start_matches("CPU").into(),
        name: line.get("Area").into(),
        unit: line.get("Unit").trim_end_matches(" <").into(),
        value: number(line.get("Value")),
        deviation: number(line.get("Stddev")),
        is_below: line.get("Unit").ends_with('<'),
        is_bottleneck: line.get("Bottleneck") == "<==",
        is_idle: line.get("Idle") == "Y",
        ..line.shared_fields()
    };
    Line::all(text).map(record).map(Record::with_fractions).collect()
}

/// Without deviations, which this layout only has for the mean.
pub(crate) fn from_columns_csv(text: &str) -> Vec<Record> {
    let mut records = Vec::new();
    for (_, line) in Line::all(text) {
        let cells = line.0.iter().filter(|cell| cell.0.contains("-C") && !cell.1.is_empty());
        records.extend(cells.map(|&(location, value)| Record {
            location: location.into(),
            area: line.get("Area").into(),
            name: line.get("Node").into(),
            unit: if line.get("Area").is_empty() { "%" } else { "% Slots" }.into(),
            value: number(value),
            ..line.shared_fields()
        }));
    }
    records
}
