//! Numbers as toplev writes them.

use alloc::format;
use alloc::string::String;
use core::fmt::{self, Display};

use pmuscope_format::grouped;

use super::Row;

/// A value as people are shown it. Spaces after the number line up the decimal points.
pub(super) struct Readable {
    scale: f64,
    decimals: usize,
}

impl Readable {
    pub(super) fn of(row: &Row<'_>) -> Self {
        let (scale, decimals) = match row.unit {
            _ if row.is_node => (100.0, 1),
            "Count" | "Clocks" => (1.0, 0),
            _ if row.value.is_some_and(|value| value > 1000.0) => (1.0, 1),
            _ => (1.0, 2),
        };
        Self { scale, decimals }
    }

    pub(super) fn number(&self, value: f64) -> String {
        format!("{}", grouped(format_args!("{:.*}", self.decimals, value * self.scale)))
    }

    pub(super) fn padding(&self) -> &'static str {
        match self.decimals {
            0 => "   ",
            1 => " ",
            _ => "",
        }
    }
}

/// A number with the fewest digits that read back as the same, and `.0` after a whole one.
pub(super) fn shortest(value: f64) -> impl Display {
    fmt::from_fn(move |f| f.write_str(zmij::Buffer::new().format(value)))
}

/// Rounds as printing does, which multiplying by 100 would not.
pub(super) fn to_hundredths(value: f64) -> f64 {
    format!("{value:.2}").parse().unwrap_or(value)
}

pub(super) fn bracketed(running_percent: f64) -> impl Display {
    fmt::from_fn(move |f| write!(f, "[{running_percent:4.1}%]"))
}
