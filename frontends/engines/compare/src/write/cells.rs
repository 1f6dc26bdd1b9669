//! A change in the words and digits that people read.

use pmuscope_core::{Location, Trust};
use pmuscope_format::{duration, grouped, precise, whole};
use pmuscope_profile::abridged;

use crate::change::{Change, Outcome};
use crate::measurement::{Kind, NANOSECONDS, NS_PER_SECOND};
use crate::statistics::Noise;

const MOST_DECIMALS: usize = 9;
/// The most characters of a function's name. A template's can fill a screen.
const LONGEST_NAME: usize = 80;

pub(super) struct Column {
    pub(super) heading: &'static str,
    pub(super) is_number: bool,
    pub(super) cell: fn(&Change) -> String,
}

pub(super) static COLUMNS: [Column; 8] = [
    Column { heading: "where", is_number: false, cell: location },
    Column { heading: "name", is_number: false, cell: |change| change.subject.to_string() },
    Column { heading: "before", is_number: true, cell: |change| value(change, change.before) },
    Column { heading: "after", is_number: true, cell: |change| value(change, change.after) },
    Column { heading: "unit", is_number: false, cell: unit },
    Column { heading: "change", is_number: true, cell: percent },
    Column { heading: "95% interval", is_number: true, cell: interval },
    Column { heading: "verdict", is_number: false, cell: verdict },
];

/// A function's name may be long, so it comes last.
pub(super) static PROFILE_COLUMNS: [Column; 8] = [
    Column { heading: "before", is_number: true, cell: |change| value(change, change.before) },
    Column { heading: "after", is_number: true, cell: |change| value(change, change.after) },
    Column { heading: "unit", is_number: false, cell: unit },
    Column { heading: "of total", is_number: true, cell: of_total },
    Column { heading: "change", is_number: true, cell: percent },
    Column { heading: "95% interval", is_number: true, cell: interval },
    Column { heading: "verdict", is_number: false, cell: verdict },
    Column { heading: "function", is_number: false, cell: function },
];

fn function(change: &Change) -> String {
    let name = &change.subject.name;
    if change.subject.kind == Kind::Total {
        format!("all ({name})")
    } else if let Some(function) = &change.subject.function {
        format!("{} in {}", change.subject.label(), abridged(function, LONGEST_NAME))
    } else {
        abridged(name, LONGEST_NAME).into()
    }
}

fn of_total(change: &Change) -> String {
    change.values().and(change.of_total()).map(signed).unwrap_or_default()
}

fn location(change: &Change) -> String {
    match change.subject.location {
        Location::All => String::new(),
        location => location.to_string(),
    }
}

fn is_shown_in_seconds(change: &Change) -> bool {
    change.subject.kind == Kind::Timer && change.unit.as_deref() == Some(NANOSECONDS)
}

/// Whether it is a profile's time, each value of which has the unit that suits it.
fn is_sampled_time(change: &Change) -> bool {
    matches!(change.subject.kind, Kind::Function | Kind::Total)
        && change.unit.as_deref() == Some(NANOSECONDS)
}

fn value(change: &Change, value: Option<f64>) -> String {
    match value {
        None => "<no value>".to_owned(),
        Some(value) if is_shown_in_seconds(change) => format!("{:.6}", value / NS_PER_SECOND),
        Some(value) if is_sampled_time(change) => duration(value).to_string(),
        Some(value) if change.is_whole => grouped(whole(value)).to_string(),
        Some(value) => grouped(precise(value, 2)).to_string(),
    }
}

fn unit(change: &Change) -> String {
    match &change.unit {
        _ if is_shown_in_seconds(change) => "s".into(),
        Some(unit) if !is_sampled_time(change) => unit.clone(),
        _ => String::new(),
    }
}

fn percent(change: &Change) -> String {
    match (change.percent(), change.values()) {
        (Some(percent), _) => signed(percent),
        (None, Some(_)) => "from 0".to_owned(),
        (None, None) => String::new(),
    }
}

fn interval(change: &Change) -> String {
    let Some(interval) = change.interval() else { return String::new() };
    match interval.high {
        Some(high) => format!("{} to {}", signed(interval.low), signed(high)),
        None => format!("{} or more", signed(interval.low)),
    }
}

/// A percentage with its sign, and with the decimals that it takes not to look like 0, on which a
/// verdict turns.
fn signed(percent: f64) -> String {
    if percent == 0.0 {
        return "0.00%".to_owned();
    }
    let mut texts = (2..=MOST_DECIMALS).map(|decimals| format!("{percent:+.decimals$}%"));
    let shows_a_digit = |text: &String| text.contains(|digit| matches!(digit, '1'..='9'));
    texts.find(shows_a_digit).unwrap_or_else(|| format!("{percent:+.0e}%"))
}

fn verdict(change: &Change) -> String {
    let words = match change.outcome {
        Outcome::Tested(test) => match (test.noise, test.is_significant) {
            (Noise::Runs, true) => "significant",
            (Noise::Runs, false) => "not significant",
            (Noise::Sampling, true) => "beyond sampling noise",
            (Noise::Sampling, false) => "within sampling noise",
        },
        Outcome::Untested(_) => "cannot tell",
        Outcome::NotComparable => "not comparable",
    };
    match change.trust {
        Trust::Exact | Trust::Missing => words.to_owned(),
        trust => format!("{words}, {trust}"),
    }
}
