//! The nodes in any of toplev's layouts, found without our writers.

use std::collections::BTreeMap;

use serde_json::Value;

const AREAS: [&str; 6] = ["FE", "BAD", "BE", "BE/Mem", "BE/Core", "RET"];

/// The widths of a cell of `--columns`.
const EMPTY_CELL: usize = 18;
const CELL: usize = 19;

/// The second in which an interval ended, or 0 for a total, and the location.
pub(super) type Place = (u64, String);

/// Each node's percentage and whether it is marked, by its place and the last part of its name.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Readings(pub(super) BTreeMap<(Place, String), (f64, bool)>);

impl Readings {
    /// `flags` are those that it was written with.
    pub(super) fn of(text: &str, flags: &str) -> Self {
        let mut readings = Self::default();
        let separator = flags.split(' ').find_map(|flag| flag.strip_prefix("-x")?.bytes().next());
        match separator {
            Some(separator) => readings.read_csv(text, separator),
            None if flags.contains("--json") => readings.read_trace(text),
            None if flags.contains("--columns") => readings.read_columns(text),
            None => text.lines().for_each(|line| readings.read_line(line)),
        }
        readings
    }

    pub(super) fn bottlenecks(&self) -> impl Iterator<Item = &(Place, String)> {
        self.0.iter().filter(|(_, (_, is_marked))| *is_marked).map(|(key, _)| key)
    }

    fn add(&mut self, time: &str, location: &str, path: &str, percent: f64, is_marked: bool) {
        let second = time.split('.').next().unwrap().parse().unwrap_or(0);
        let name = path.rsplit('.').next().unwrap();
        self.0.insert(((second, location.into()), name.into()), (percent, is_marked));
    }

    fn read_line(&mut self, line: &str) {
        let Some(([time, location], path, rest)) = split_line(line) else { return };
        let percent = rest.split_whitespace().find_map(|word| word.parse().ok()).unwrap();
        self.add(time, location, path, percent, line.ends_with("<=="));
    }

    /// Names widen as the lines go on, so cells are found from the right.
    fn read_columns(&mut self, text: &str) {
        let heading = text.lines().nth(1).unwrap();
        for ([time, _], path, rest) in text.lines().filter_map(split_line) {
            let mut cells = rest.split_once(" % ").unwrap().0;
            for location in heading.split_whitespace().rev() {
                let is_empty = cells.ends_with(&" ".repeat(EMPTY_CELL));
                let cell;
                (cells, cell) =
                    cells.split_at(cells.len() - if is_empty { EMPTY_CELL } else { CELL });
                if let Some(percent) = cell.split_whitespace().next() {
                    self.add(time, location, path, percent.parse().unwrap(), cell.contains('*'));
                }
            }
        }
    }

    fn read_csv(&mut self, text: &str, separator: u8) {
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).flexible(true).delimiter(separator).comment(Some(b'#'));
        let mut heading = csv::StringRecord::new();
        for record in reader.from_reader(text.as_bytes()).into_records().map(Result::unwrap) {
            if record.iter().any(|field| field == "Area") {
                heading = record;
                continue;
            }
            let fields = || heading.iter().zip(&record);
            let field = |name| fields().find(|&(it, _)| it == name).map_or("", |(_, field)| field);
            if field("Unit").starts_with("% ") {
                let (percent, is_marked) =
                    (field("Value").parse().unwrap(), field("Bottleneck") == "<==");
                self.add(field("Timestamp"), field("CPUs"), field("Area"), percent, is_marked);
            } else if AREAS.contains(&field("Area")) {
                for (location, share) in
                    fields().filter(|(name, share)| name.contains("-C") && !share.is_empty())
                {
                    let percent = 100.0 * share.parse::<f64>().unwrap();
                    self.add(field("Timestamp"), location, field("Node"), percent, false);
                }
            }
        }
    }

    fn read_trace(&mut self, text: &str) {
        for event in serde_json::from_str::<Vec<Value>>(text).unwrap() {
            let location = event["name"].as_str().unwrap().split_once(' ').unwrap_or_default().0;
            // toplev divides the seconds by the million that they should be multiplied by.
            let time = event["ts"].as_f64().unwrap();
            let time = if time < 1.0 { time * 1e6 } else { time / 1e6 }.to_string();
            for (path, share) in
                event["args"].as_object().unwrap().iter().filter(|it| it.0 != "MUX")
            {
                self.add(&time, location, path, 100.0 * share.as_f64().unwrap(), false);
            }
        }
    }
}

/// A node's time and location, which may be empty, its path, and the rest of its line.
fn split_line(line: &str) -> Option<([&str; 2], &str, &str)> {
    let words: Vec<_> = line.split_whitespace().collect();
    let area = words.iter().position(|word| AREAS.contains(word))?;
    let place = match words[..area] {
        [time, location] => [time, location],
        [time] if time.contains('.') || time == "SUMMARY" => [time, ""],
        [location] => ["", location],
        _ => ["", ""],
    };
    Some((place, words[area + 1], line.split_once(words[area + 1])?.1))
}
