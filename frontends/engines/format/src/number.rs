//! Numbers as text, the same in every locale.

use core::fmt::{self, Display, Write};

const MOST_DECIMALS: usize = 15;
/// The largest double has 309 digits.
const LONGEST_NUMBER: usize = 352;

/// A number with at least `decimals`, and more where a small value needs them to show three digits.
pub fn precise(value: f64, decimals: usize) -> impl Display {
    let mut shifted = value.abs();
    let mut needed = 0;
    while value != 0.0 && shifted < 100.0 && needed < MOST_DECIMALS {
        shifted *= 10.0;
        needed += 1;
    }
    fmt::from_fn(move |f| write!(f, "{value:.*}", decimals.max(needed)))
}

/// Writes a number with the fewest digits that read back as the same.
pub fn exact(out: &mut dyn Write, value: f64) -> fmt::Result {
    // The formatters of `core` would take most of the time of a large import.
    match integer(value) {
        Some(integer) => out.write_str(itoa::Buffer::new().format(integer)),
        None => out.write_str(zmij::Buffer::new().format(value)),
    }
}

fn integer(value: f64) -> Option<i64> {
    #[expect(clippy::cast_possible_truncation, reason = "it is compared with the original")]
    let integer = value as i64;
    (integer as f64 == value && integer != i64::MAX).then_some(integer)
}

/// A count, or a mean of counts, which keeps its fraction while that matters.
pub fn whole(value: f64) -> impl Display {
    fmt::from_fn(move |f| match integer(value) {
        Some(integer) => integer.fmt(f),
        None => precise(value, 0).fmt(f),
    })
}

/// The nearest whole number, for layouts whose readers expect one.
pub fn rounded(value: f64) -> impl Display {
    fmt::from_fn(move |f| match integer(value) {
        Some(integer) => integer.fmt(f),
        None => write!(f, "{value:.0}"),
    })
}

/// Puts commas between the thousands.
pub fn grouped(number: impl Display) -> impl Display {
    fmt::from_fn(move |f| write_grouped(f, &number))
}

fn write_grouped(f: &mut fmt::Formatter<'_>, number: &dyn Display) -> fmt::Result {
    let mut text = heapless::String::<LONGEST_NUMBER>::new();
    write!(text, "{number}")?;
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let (mut whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    f.write_str(sign)?;
    while let Some((group, rest)) = whole.split_at_checked((whole.len() + 2) % 3 + 1) {
        f.write_str(group)?;
        f.write_str(if rest.is_empty() { "" } else { "," })?;
        whole = rest;
    }
    f.write_str(fraction)
}

/// A time to three digits, in the unit that suits it: `1.20 s`, `35 ms`.
pub fn duration(nanoseconds: f64) -> impl Display {
    let (mut value, mut unit) = (nanoseconds, "ns");
    for larger in ["us", "ms", "s"] {
        if value >= 999.5 {
            (value, unit) = (value / 1000.0, larger);
        }
    }
    let decimals = match value {
        _ if unit == "ns" => 0,
        ..9.995 => 2,
        ..99.95 if (0.05..0.95).contains(&(value % 1.0)) => 1,
        _ => 0,
    };
    fmt::from_fn(move |f| write!(f, "{value:.decimals$} {unit}"))
}

/// A count with its noun, which gets an `s` unless the count is 1.
pub fn counted(count: u64, noun: &str) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
    })
}

#[cfg(test)]
mod tests {
    use std::string::ToString;

    use super::*;

    #[test]
    fn a_small_value_is_not_rounded_to_zero() {
        let shown =
            [0.0, 0.004_012, 0.5, 12.345, -1234.5].map(|value| precise(value, 2).to_string());
        assert_eq!(shown, ["0.00", "0.00401", "0.500", "12.35", "-1234.50"]);
        assert_eq!(
            [3.0, 0.25, 1234.4].map(|value| whole(value).to_string()),
            ["3", "0.250", "1234"]
        );
    }

    #[test]
    fn a_time_has_three_digits_in_the_unit_that_suits_it() {
        let shown = [0.0, 750.0, 250e3, 35e6, 35.26e6, 9.999e6, 999.7e6, 1.2e9, 4000e9]
            .map(|nanoseconds| duration(nanoseconds).to_string());
        let expected = "0 ns, 750 ns, 250 us, 35 ms, 35.3 ms, 10 ms, 1.00 s, 1.20 s, 4000 s";
        assert_eq!(shown.join(", "), expected);
    }

    #[test]
    fn only_the_whole_part_is_grouped() {
        let shown =
            ["7", "-123", "1000", "-123456.78901"].map(|number| grouped(number).to_string());
        assert_eq!(shown, ["7", "-123", "1,000", "-123,456.78901"]);
    }
}
