//! A value and its trust, in a few cells.

use pmuscope_core::Trust;
use pmuscope_report::{grouped, placeholder, precise};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::counters::history::Trace;
use crate::counters::item::joined;
use crate::counters::tick::Sample;
use crate::counters::unavailable::Unavailable;
use crate::palette::{self, FAINT, WARNING};
use crate::text::{Prose, span};

/// A longer unit is given once, and not after each value.
const LONGEST_UNIT: usize = 8;

/// Three digits and a prefix, once a number is too long to take in.
pub(super) fn number(value: f64) -> String {
    if value == 0.0 {
        return "0".to_owned();
    } else if (100.0..9999.5).contains(&value.abs()) {
        return grouped(precise(value, 0)).to_string();
    }
    // Rounding comes first, as it may carry into the next prefix.
    let exponential = format!("{value:.2e}");
    let rounded: f64 = exponential.parse().unwrap_or(value);
    let mut scaled = (0..)
        .zip(["", "k", "M", "G", "T", "P", "E"])
        .map(|(power, prefix)| (rounded / 1000_f64.powi(power), prefix));
    let fitting = scaled.find(|(it, _)| (1e-3..1000.0).contains(&it.abs()));
    fitting.map_or(exponential, |(scaled, prefix)| format!("{}{prefix}", precise(scaled, 0)))
}

/// The part of a unit that goes after each value.
pub(super) fn suffix(unit: &str) -> String {
    match unit {
        _ if unit.is_empty() || unit.len() > LONGEST_UNIT => String::new(),
        _ if unit.starts_with(['/', '%']) => unit.to_owned(),
        _ => format!(" {unit}"),
    }
}

/// The value with a mark for its trust, which takes the last cell. A lane may have no sample.
pub(super) fn marked(sample: Option<&Sample>, suffix: &str, style: Style) -> Line<'static> {
    let Some(sample) = sample else { return Line::default() };
    let mark = match sample.trust {
        Trust::Exact | Trust::Missing => ' ',
        Trust::Scaled | Trust::Mixed => '~',
        Trust::Suspect => '!',
    };
    let value = match sample.value {
        Ok(value) => span(format_args!("{}{suffix}", number(value)), style),
        Err(_) => span("no value", FAINT),
    };
    Line::from(vec![value, span(mark, palette::of_trust(sample.trust))]).right_aligned()
}

/// The grade and the share of the time, or the kind of reason for there being no value.
pub(super) fn grade(sample: &Sample) -> Span<'static> {
    let text = match (sample.value, sample.running) {
        (Err(reason), _) => return span(placeholder(reason), WARNING),
        // Only what was counted throughout reads 100%.
        (_, Some(running)) => {
            format!("{:<7}{:>4}%", sample.trust.as_str(), (100.0 * running).floor())
        }
        (_, None) => sample.trust.to_string(),
    };
    span(text, palette::of_trust(sample.trust))
}

/// Why it has no value and what would give it one, or what to know about its value.
pub(super) fn remarks(trace: &Trace, sample: &Sample) -> Prose {
    let unavailable =
        sample.value.err().map(|reason| Unavailable::of_missing(reason, trace.lacking.as_deref()));
    let mut prose = unavailable.map(|unavailable| unavailable.prose()).unwrap_or_default();
    if let [Some(worst), ..] = sample.notes {
        prose.paragraph(
            joined(sample.notes.iter().flatten(), "; "),
            palette::of_trust(worst.trust()),
        );
    }
    prose
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_short_and_never_rounds_to_zero() {
        let numbers =
            [0.0, 1.0, 47.44, 2000.4, 9999.6, 999_600.0, -3.21e9, 2e-7, 1e300].map(number);
        assert_eq!(
            numbers,
            ["0", "1.00", "47.4", "2,000", "10.0k", "1.00M", "-3.21G", "2.00e-7", "1.00e300"]
        );
    }
}
