//! The JSON layout: counter events of a Chrome trace, one for each location and track.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;
use core::fmt::{self, Display, Write};

use pmuscope_format::{joined, json_string};

use super::block::Block;
use super::row::{Row, shortest, to_hundredths};

struct Event<'e> {
    location: &'e str,
    track: &'e str,
    values: Vec<(&'e str, f64)>,
}

/// The block must hold a value, since later blocks start with a comma.
pub(super) fn write(out: &mut dyn Write, block: &Block<'_>, is_first: bool) -> fmt::Result {
    let microseconds = block.time.map_or(0, |time| time.as_micros());
    events(block).iter().enumerate().try_for_each(|(index, event)| {
        out.write_str(if is_first && index == 0 { "\n" } else { ",\n" })?;
        event.write(out, microseconds)
    })
}

fn events<'b>(block: &Block<'b>) -> Vec<Event<'b>> {
    let mut events = Vec::new();
    let mut places = BTreeMap::new();
    for row in name_by_name(block.rows) {
        let Some(value) = row.value else { continue };
        let location = if block.locations.is_some() { row.location } else { "" };
        let track = track(row);
        let place = *places.entry((location, track)).or_insert_with(|| {
            events.push(Event { location, track, values: Vec::new() });
            events.len() - 1
        });
        let value = if row.parent().is_some() { to_hundredths(value) } else { value };
        events[place].values.push((row.name, value));
    }
    events
}

/// All the rows of the first name, then those of the second, which is toplev's order.
fn name_by_name<'r>(rows: &'r [Row<'r>]) -> Vec<&'r Row<'r>> {
    let mut first_seen = BTreeMap::new();
    let mut ranked: Vec<_> = (rows.iter().enumerate())
        .map(|(index, row)| (*first_seen.entry(row.name).or_insert(index), row))
        .collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, row)| row).collect()
}

fn track<'r>(row: &Row<'r>) -> &'r str {
    row.parent().unwrap_or(if row.is_node { "Level1" } else { row.name })
}

impl Event<'_> {
    fn write(&self, out: &mut dyn Write, microseconds: u128) -> fmt::Result {
        let gap = if self.location.is_empty() { "" } else { " " };
        let name = format!("{}{gap}{}", self.location, self.track);
        let members = || self.values.iter().map(|&(name, value)| member(name, value));
        write!(out, r#"{{"name": {}, "ph": "C", "pid": 0, "#, json_string(&name))?;
        write!(out, r#""ts": {microseconds}, "args": {{{}}}}}"#, joined(members, ", "))
    }
}

fn member(name: &str, value: f64) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{}: {}", json_string(name), shortest(value)))
}
