//! How a box of a differential flame graph changed.
//!
//! A change is measured against the box's own weight. On a scale that all boxes share, one large gain
//! would leave every other change too pale to see, even that of code which is gone.

use std::fmt;

use pmuscope_format::{grouped, precise};

use crate::profile::colour::Colour;

/// From this factor on, a gain reads better as a factor than as a percentage.
const LARGE_FACTOR: f64 = 10.0;

/// A weight after, as a multiple of the weight before. It is infinite for new code.
#[derive(Clone, Copy)]
pub(super) struct Change(f64);

impl Change {
    pub(super) fn new(before: f64, after: f64) -> Self {
        Self(if before > 0.0 || after > 0.0 { after / before } else { 1.0 })
    }

    pub(super) fn legend() -> Vec<(Colour, String)> {
        let factors = [0.0, 0.5, 0.9, 1.0, 1.1, 2.0, f64::INFINITY];
        let names = ["gone", "halved", "-10%", "unchanged", "+10%", "doubled", "new"];
        factors.into_iter().zip(names).map(|(it, name)| (Self(it).colour(), name.into())).collect()
    }

    /// Halving is as blue as doubling is red. The root lets a change of a few percent show.
    pub(super) fn colour(self) -> Colour {
        let of_larger = if self.0 > 1.0 { 1.0 - 1.0 / self.0 } else { self.0 - 1.0 };
        Colour::of_change(of_larger.abs().sqrt().copysign(of_larger))
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0.0 => f.write_str("gone"),
            f64::INFINITY => f.write_str("new"),
            factor @ LARGE_FACTOR.. => write!(f, "{} times as much", grouped(precise(factor, 0))),
            factor => write!(f, "{:+.2}%", 100.0 * (factor - 1.0)),
        }
    }
}
