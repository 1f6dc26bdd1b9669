//! Corrections of toplev's output, numbered as the faults are in the specification.
//!
//! Faults 8 and 9 are in the values, which the writers take as given.

use std::collections::BTreeMap;

use crate::records::{Record, number};

fn map_lines(text: &str, mut change: impl FnMut(&str) -> String) -> String {
    let mut change = |line: &str| if line.starts_with('#') { line.into() } else { change(line) };
    text.lines().map(|line| change(line) + "\n").collect()
}

fn map_fields(text: &str, mut change: impl FnMut(&mut Vec<String>)) -> String {
    map_lines(text, |line| {
        let separator = if line.contains(';') { ";" } else { "," };
        let mut fields = line.split(separator).map(String::from).collect();
        change(&mut fields);
        fields.join(separator)
    })
}

/// Fault 1: only the idle cores say so.
pub(crate) fn clear_idle_on_busy_cores(csv: &str, is_idle: impl Fn(&str) -> bool) -> String {
    map_fields(csv, |fields| {
        if fields.last().is_some_and(|idle| idle == "Y") && !is_idle(&fields[0]) {
            fields.last_mut().unwrap().clear();
        }
    })
}

fn repeats<'l>(labels: impl Iterator<Item = &'l str>) -> Vec<bool> {
    let mut before = None;
    labels.map(|label| before.replace(label) == Some(label)).collect()
}

/// Fault 2: a core has one column.
pub(crate) fn drop_repeated_fields(csv: &str) -> String {
    let repeats = repeats(csv.lines().nth(1).unwrap().split(','));
    map_fields(csv, |fields| {
        let mut repeats = repeats.iter();
        fields.retain(|_| !repeats.next().unwrap());
    })
}

/// Fault 2, in the text form.
pub(crate) fn drop_repeated_cells(text: &str, has_timestamps: bool) -> String {
    let heading = text.lines().nth(1).unwrap();
    let repeats = repeats(heading.split_whitespace());
    let heading_start = heading.len() - 18 * repeats.len();
    map_lines(text, |line| {
        let timestamp_excess = if has_timestamps && line != heading { 3 } else { 0 };
        let (start, mut rest) = line.split_at(heading_start + timestamp_excess);
        let mut kept = start.to_owned();
        for is_repeat in &repeats {
            let is_node = line.contains("% Slots") && !rest[..18].trim().is_empty();
            let cell;
            (cell, rest) = rest.split_at(18 + usize::from(is_node));
            kept += if *is_repeat { "" } else { cell };
        }
        kept + rest
    })
}

/// Fault 2 also counts each core twice in the mean, whose deviation is then too small by √2.
pub(crate) fn count_cores_once(text: &str, records: &[Record]) -> String {
    map_lines(text, |line| {
        let is_named = |name: &str| line.split([' ', ',']).any(|word| word == name);
        let cells = records.iter().filter(|record| is_named(&record.name));
        let squares: Vec<_> = cells.map(|record| (record.deviation * 100.0).powi(2)).collect();
        let deviation = squares.iter().sum::<f64>().sqrt() / squares.len() as f64;
        let Some((start, running)) = line.rsplit_once('[').filter(|_| deviation > 0.0) else {
            return line.into();
        };
        let (start, rest) = start.split_at(start.len() - "0.0 ".len());
        let (printed, separator) = rest.split_at("0.0".len());
        // Both figures come from numbers with one decimal.
        assert!((deviation / 2_f64.sqrt() - number(printed)).abs() < 0.07, "{line}");
        format!("{start}{deviation:.1}{separator}[{running}")
    })
}

/// Fault 3: `--no-desc` holds for the columns CSV too.
pub(crate) fn drop_descriptions(csv: &str) -> String {
    csv.replace(",DESCRIPTION,", ",,")
}

/// Fault 7: a metric keeps its digits. They follow from the other rows.
pub(crate) fn restore_metric_digits(csv: &str, records: &[Record]) -> String {
    let lowest_running = records.iter().map(|it| it.running_percent).fold(100.0, f64::min);
    let mut rows = records.iter();
    map_fields(csv, |fields| {
        let Some(name) = fields.len().checked_sub(9).filter(|&name| fields[name] != "Area") else {
            return;
        };
        let row = rows.next().unwrap();
        let beside = |name| find(records, row, name).unwrap().value;
        let value = match row.name.as_str() {
            "MUX" => lowest_running,
            "IPC" => beside("Instructions") / beside("CLKS"),
            _ => return,
        };
        assert_eq!(format!("{value:.1}"), fields[name + 1]);
        fields[name + 1] = format!("{value:?}");
    })
}

/// The record of that name, at the time and location of `row`.
pub(crate) fn find<'r>(records: &'r [Record], row: &Record, name: &str) -> Option<&'r Record> {
    records.iter().find(|it| it.time == row.time && it.location == row.location && it.name == name)
}

/// toplev's trace, cut up so that all that is not corrected keeps its bytes.
pub(crate) struct Trace(Vec<Event>);

#[derive(Clone)]
struct Event {
    name: String,
    before_ts: String,
    microseconds: u128,
    args: Vec<(String, String)>,
}

impl Event {
    /// Fault 6: `ts` is in microseconds, and not in millions of seconds.
    fn parse(line: &str) -> Option<Self> {
        let (name, rest) = line.strip_prefix(r#"{"name": ""#)?.split_once('"')?;
        let (before_ts, rest) = rest.split_at(rest.find(r#""ts": "#)?);
        let (ts, args) = rest.strip_prefix(r#""ts": "#)?.split_once(r#", "args": {"#)?;
        let args = args.trim_end_matches(',').strip_suffix("}}")?.split(", ");
        let args = args.map(|arg| arg.strip_prefix('"').unwrap().split_once("\": ").unwrap());
        Some(Self {
            name: name.into(),
            before_ts: before_ts.into(),
            microseconds: format!("{:.0}", number(ts) * 1e12).parse().ok()?,
            args: args.map(|(name, value)| (name.into(), value.into())).collect(),
        })
    }

    fn is_track(&self, record: &Record, track: &str) -> bool {
        self.microseconds == record.time.map_or(0, |time| time.as_micros())
            && self.name == track_name(record, track)
    }

    fn text(&self) -> String {
        let Self { name, before_ts, microseconds, args } = self;
        let args: Vec<_> =
            args.iter().map(|(name, value)| format!("\"{name}\": {value}")).collect();
        let args = args.join(", ");
        format!(r#"{{"name": "{name}"{before_ts}"ts": {microseconds}, "args": {{{args}}}}}"#)
    }
}

fn track_name(record: &Record, track: &str) -> String {
    format!("{} {track}", record.location).trim_start().into()
}

impl Trace {
    pub(crate) fn parse(json: &str) -> Self {
        let inner = json.strip_prefix("[\n").unwrap().strip_suffix("\n]\n").unwrap();
        Self(inner.lines().map(|line| Event::parse(line).expect(line)).collect())
    }

    /// The trace has more digits at level 1, and fewer below.
    pub(crate) fn value_of(&self, record: &Record) -> Option<f64> {
        let tracks = ["Level1", record.name.split('.').next()?];
        let events = self.0.iter().filter(|it| tracks.iter().any(|name| it.is_track(record, name)));
        events.flat_map(|it| &it.args).find(|arg| arg.0 == record.name).map(|arg| number(&arg.1))
    }

    /// Fault 4: a track holds all the children.
    pub(crate) fn restore_children(&mut self, records: &[Record]) {
        for record in records {
            let Some((parent, _)) = record.name.rsplit_once('.') else { continue };
            let rounded = number(&format!("{:.2}", record.value));
            self.track(record, parent)
                .unwrap()
                .args
                .push((record.name.clone(), format!("{rounded:?}")));
        }
    }

    /// Fault 5: `Bad_Speculation` is on `Level1`, and not on the track of its children.
    pub(crate) fn move_bad_speculation(&mut self, records: &[Record]) {
        for (index, record) in records.iter().enumerate() {
            if record.name != "Bad_Speculation" {
                continue;
            }
            let own = self.0.iter().position(|it| it.is_track(record, &record.name)).unwrap();
            self.0[own].args.retain(|arg| arg.0 != record.name);
            if self.track(record, "Level1").is_none() {
                let child = find(&records[..index], record, "Bad_Speculation.Branch_Mispredicts");
                let name = track_name(record, "Level1");
                let level_1 = Event { name, args: Vec::new(), ..self.0[own].clone() };
                self.0.insert(own + usize::from(child.is_some()), level_1);
            }
            let arg = (record.name.clone(), format!("{:?}", record.value));
            self.track(record, "Level1").unwrap().args.push(arg);
            self.wait_for_first_child(record, records);
        }
    }

    /// The parent no longer opens its children's track, which so comes later.
    fn wait_for_first_child(&mut self, parent: &Record, records: &[Record]) {
        let turn = |event: &Event| {
            let is_in_event = |it: &Record| event.args.iter().any(|arg| arg.0 == it.name);
            records.iter().position(|it| it.time == parent.time && is_in_event(it))
        };
        let own = self.0.iter().position(|it| it.is_track(parent, &parent.name)).unwrap();
        let track = self.0.remove(own);
        let is_earlier =
            |it: &&Event| it.microseconds == track.microseconds && turn(it) < turn(&track);
        let earlier = self.0[own..].iter().take_while(is_earlier).count();
        self.0.insert(own + earlier, track);
    }

    fn track(&mut self, record: &Record, track: &str) -> Option<&mut Event> {
        self.0.iter_mut().find(|event| event.is_track(record, track))
    }

    /// Restored values take the place of their rows. Where toplev had a value, it stays.
    pub(crate) fn text(mut self, records: &[Record]) -> String {
        for event in &mut self.0 {
            let mut placed = BTreeMap::new();
            for arg in std::mem::take(&mut event.args) {
                let is_its_row = |it: &Record| {
                    let track = event.name.rsplit(' ').next().unwrap();
                    it.name == arg.0 && event.is_track(it, track)
                };
                placed.entry(records.iter().position(is_its_row).unwrap()).or_insert(arg);
            }
            event.args = placed.into_values().collect();
        }
        format!("[\n{}\n]\n", self.0.iter().map(Event::text).collect::<Vec<_>>().join(",\n"))
    }
}
