//! Numbers as text, the same in every locale.

use core::fmt::{self, Display, Write};

use crate::text::{each_piece, width};

const MOST_DECIMALS: usize = 15;

/// With at least `decimals`, and more where a small value needs them to show three digits.
pub fn precise(value: f64, decimals: usize) -> impl Display {
    let mut shifted = value.abs();
    let mut needed = 0;
    while value != 0.0 && shifted < 100.0 && needed < MOST_DECIMALS {
        shifted *= 10.0;
        needed += 1;
    }
    fmt::from_fn(move |f| write!(f, "{value:.*}", decimals.max(needed)))
}

/// With the fewest digits that read back as the same number.
pub(crate) fn exact(out: &mut dyn Write, value: f64) -> fmt::Result {
    #[expect(clippy::cast_possible_truncation, reason = "it is compared with the original")]
    let integer = value as i64;
    // The formatters of `core` would take most of the time of a large import.
    if integer as f64 == value && integer != i64::MAX {
        out.write_str(itoa::Buffer::new().format(integer))
    } else {
        out.write_str(zmij::Buffer::new().format(value))
    }
}

/// A mean of whole numbers keeps its fraction while that matters.
pub fn whole(value: f64) -> impl Display {
    fmt::from_fn(move |f| {
        if value % 1.0 == 0.0 { write!(f, "{value:.0}") } else { precise(value, 0).fmt(f) }
    })
}

/// Puts commas between the thousands.
pub fn grouped(number: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        let mut decimals = None;
        each_piece(&number, |piece| {
            for character in piece.chars() {
                decimals = decimals.map(|count| count + 1).or((character == '.').then_some(1));
            }
            Ok(())
        })?;
        let mut until_point = width(&number) - decimals.unwrap_or(0);
        each_piece(&number, |piece| {
            piece.chars().try_for_each(|character| {
                f.write_char(character)?;
                until_point = until_point.saturating_sub(1);
                let ends_group =
                    character != '-' && until_point > 0 && until_point.is_multiple_of(3);
                if ends_group { f.write_char(',') } else { Ok(()) }
            })
        })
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
    fn only_the_whole_part_is_grouped() {
        let shown =
            ["7", "-123", "1000", "-123456.78901"].map(|number| grouped(number).to_string());
        assert_eq!(shown, ["7", "-123", "1,000", "-123,456.78901"]);
    }
}
