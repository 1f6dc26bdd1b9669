//! Parts of a recording's time: as users write them, and as nanoseconds of its clock.

use std::ops::Range;
use std::str::FromStr;

use crate::Error;

const UNITS: [(&str, u64); 5] =
    [("ns", 1), ("us", 1000), ("ms", 1_000_000), ("s", SECOND), ("min", 60 * SECOND)];
const SECOND: u64 = 1_000_000_000;

/// The value of `--time`: ranges in perf's spellings, or with units from the first sample.
///
/// ```
/// for text in ["1.5s,3s", "500ms,", "81234.5,81236", "10%/2", "0%-10%,90%-100%", "1s,2s 5s,6s"] {
///     text.parse::<pmuscope_profile::TimeFilter>()?;
/// }
/// # Ok::<(), pmuscope_profile::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct TimeFilter(Vec<[Option<Bound>; 2]>);

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Bound {
    OnClock(u64),
    FromStart(u64),
    /// From 0 to 1.
    Share(f64),
}

impl TimeFilter {
    /// Whether it depends on the times of the first sample or the last.
    pub(crate) fn is_relative(&self) -> bool {
        self.0.iter().flatten().flatten().any(|bound| !matches!(bound, Bound::OnClock(_)))
    }

    /// The window in a recording whose samples have this span.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "a part of a u64")]
    pub(crate) fn window(&self, span: &Range<u64>) -> Window {
        let time = |bound| match bound {
            Bound::OnClock(time) => time,
            Bound::FromStart(elapsed) => span.start.saturating_add(elapsed),
            Bound::Share(1.0..) => span.end,
            Bound::Share(share) => {
                span.start.saturating_add((share * (span.end - span.start) as f64) as u64)
            }
        };
        // As in perf, a range includes an end that is given on the clock.
        let end = |bound| time(bound).saturating_add(matches!(bound, Bound::OnClock(_)).into());
        let range =
            |&[from, to]: &[_; 2]| Option::map_or(from, 0, time)..Option::map_or(to, u64::MAX, end);
        Window::new(self.0.iter().map(range).collect())
    }
}

impl FromStr for TimeFilter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim().to_ascii_lowercase();
        let ranges: Result<Vec<_>, _> = if text.contains('%') {
            text.split(',').map(|it| shares(&it.replace(' ', "")).ok_or(SHARES)).collect()
        } else if text.matches(',').count() < 2 {
            times(&text).map(|range| vec![range])
        } else {
            text.split_whitespace().map(times).collect()
        };
        ranges.map(Self).map_err(Error::new)
    }
}

const SHARES: &str = "expected 10%-30%, or 10%/2 for the second tenth, within 100%";
const TIMES: &str = "expected START,END: from the first sample as in 1.5s,3s, or with no unit in \
    seconds of the recording's clock";

fn shares(text: &str) -> Option<[Option<Bound>; 2]> {
    let share = |text: &str| Some(text.strip_suffix('%')?.parse::<f64>().ok()? / 100.0);
    let [from, to] = if let Some((from, to)) = text.split_once('-') {
        [share(from)?, share(to)?]
    } else {
        let (slice, number) = text.split_once('/').unwrap_or((text, "1"));
        let number = f64::from(number.parse::<u32>().ok()?);
        [share(slice)? * (number - 1.0), share(slice)? * number]
    };
    let is_range = 0.0 <= from && from < to && to <= 1.0 + 1e-9;
    is_range.then_some([from, to].map(|it| Some(Bound::Share(it))))
}

fn times(text: &str) -> Result<[Option<Bound>; 2], &'static str> {
    let (from, to) = text.split_once(',').unwrap_or((text, ""));
    let bound = |text: &str| match text.trim() {
        "" => Ok(None),
        text => time(text).map(Some).ok_or(TIMES),
    };
    match [bound(from)?, bound(to)?] {
        [None, None] => Err(TIMES),
        [Some(Bound::OnClock(0)), to @ Some(Bound::FromStart(_))] => Ok([None, to]),
        [Some(Bound::OnClock(_)), Some(Bound::FromStart(_))]
        | [Some(Bound::FromStart(_)), Some(Bound::OnClock(_))] => {
            Err("give both ends a unit, or neither")
        }
        [Some(from), Some(to)] if from > to => Err("it ends before it starts"),
        range => Ok(range),
    }
}

/// A clock's time has more digits than a float keeps.
fn time(text: &str) -> Option<Bound> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let (number, unit) = (number.trim_end(), &text[number.len()..]);
    let scale = if unit.is_empty() { SECOND } else { UNITS.iter().find(|it| it.0 == unit)?.1 };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = format!("{whole}{fraction}").parse::<u128>().ok()?;
    let divisor = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    let nanoseconds = (digits.checked_mul(scale.into())? / divisor).try_into().ok()?;
    Some(if unit.is_empty() { Bound::OnClock(nanoseconds) } else { Bound::FromStart(nanoseconds) })
}

/// Ranges of a recording's clock, in order and apart.
#[derive(Clone, Debug)]
pub(crate) struct Window(Vec<Range<u64>>);

impl Window {
    pub(crate) fn new(mut ranges: Vec<Range<u64>>) -> Self {
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let is_joined = next.start <= kept.end;
            kept.end = if is_joined { kept.end.max(next.end) } else { kept.end };
            is_joined
        });
        Self(ranges)
    }

    /// Whether it has this time. A sample whose time is 0 has none.
    pub(crate) fn contains(&self, time_ns: u64) -> bool {
        time_ns > 0 && self.0.iter().any(|range| range.contains(&time_ns))
    }

    /// What it has of the `length` before `end`: the last moment of that, and how much it is.
    pub(crate) fn clip(&self, end: u64, length: u64) -> Option<(u64, u64)> {
        let start = end.saturating_sub(length);
        let parts = self.0.iter().map(|range| range.start.max(start)..range.end.min(end));
        let parts = parts.filter(|part| !part.is_empty()).map(|it| (it.end, it.end - it.start));
        parts.reduce(|(_, before), (end, length)| (end, before + length))
    }
}

/// The times of the first sample and the last, in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimeSpan(pub(crate) Option<[u64; 2]>);

impl TimeSpan {
    /// Takes a sample's time, which is 0 if it has none.
    pub(crate) fn add(&mut self, time_ns: u64) {
        if time_ns > 0 {
            let [first, last] = self.0.unwrap_or([time_ns; 2]);
            self.0 = Some([first.min(time_ns), last.max(time_ns)]);
        }
    }

    /// A range that has both.
    pub(crate) fn range(self) -> Option<Range<u64>> {
        self.0.map(|[first, last]| first..last.saturating_add(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranges(text: &str) -> Result<Vec<(u64, u64)>, String> {
        let filter = text.parse::<TimeFilter>().map_err(|error| error.to_string())?;
        let window = filter.window(&(100 * SECOND..110 * SECOND));
        Ok(window.0.iter().map(|it| (it.start / 1_000_000, it.end / 1_000_000)).collect())
    }

    #[test]
    fn each_spelling_gives_the_same_range() {
        for text in
            ["1s,2s", " 1000 MS , 2.0s", "101,102.000000000", "10%/2", "10% - 20%", "5%/3,5%/4"]
        {
            assert_eq!(ranges(text), Ok(vec![(101_000, 102_000)]), "{text}");
        }
        assert_eq!(ranges("0,.5s"), Ok(vec![(0, 100_500)]));
        assert_eq!(ranges("9s,1min 1s,2s"), Ok(vec![(101_000, 102_000), (109_000, 160_000)]));
    }

    #[test]
    fn what_is_no_range_is_refused_with_its_cause() {
        for (text, cause) in [
            ("2s,1s", "ends before"),
            ("1,2s", "both ends"),
            ("1,5s,3s", "START,END"),
            ("-1s,", "START,END"),
            ("1e99,", "START,END"),
            (",", "START,END"),
            ("10%/11", "within 100%"),
            ("10%/0", "within 100%"),
            ("nan%", "within 100%"),
        ] {
            assert!(ranges(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn a_wait_counts_for_its_parts_within_the_window() {
        let window = Window::new(vec![30..40, 10..20]);
        assert_eq!([window.clip(35, 20), window.clip(30, 10)], [Some((35, 10)), None]);
    }
}
