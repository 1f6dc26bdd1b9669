//! The colours of a flame graph's boxes. All are light, so that dark text reads on them in any theme.

use std::fmt;

use pmuscope_format::{grouped, precise};
use pmuscope_profile::{Site, ThreadState};

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(super) struct Colour([u8; 3]);

/// Kinds of frame, with the two colours between which a name chooses.
pub(super) const KINDS: [(&str, [Colour; 2]); 3] = [
    ("user", [Colour([244, 150, 92]), Colour([250, 214, 110])]),
    ("inlined", [Colour([160, 205, 130]), Colour([200, 226, 150])]),
    ("kernel", [Colour([125, 180, 226]), Colour([165, 212, 232])]),
];

impl Colour {
    pub(super) const NEUTRAL: Self = Self([214, 214, 218]);
    /// Those that the timeline has, made lighter.
    const WAITING: Self = Self([196, 208, 222]);
    const RUNNABLE: Self = Self([219, 178, 228]);
    const GAIN: Self = Self([250, 105, 90]);
    const LOSS: Self = Self([80, 155, 245]);

    /// The colour of a place from 0 to 1 on a scale: from blue through pale yellow to red.
    pub(super) fn of_heat(place: f64) -> Self {
        let end = if place < 0.5 { Self::LOSS } else { Self::GAIN };
        Self([250, 240, 175]).towards(end, (2.0 * place - 1.0).abs())
    }

    /// A frame's colour, which is the same for its name in every graph.
    pub(super) fn of(site: &Site<'_>) -> Self {
        let Site::Code(function, _) = site else { return Self::NEUTRAL };
        match function.wait() {
            Some(ThreadState::Runnable) => return Self::RUNNABLE,
            Some(_) => return Self::WAITING,
            None => {}
        }
        let name = function.name();
        // Folded stacks mark their frames so, by the custom of the flame graph tools.
        let is_kernel = function.is_kernel() || name.ends_with("_[k]");
        let is_inlined = function.is_inlined() || name.ends_with("_[i]");
        let (_, [from, to]) = KINDS[if is_kernel { 2 } else { usize::from(is_inlined) }];
        let hash = name.bytes().fold(0_u8, |hash, byte| hash.wrapping_add(byte).wrapping_mul(157));
        from.towards(to, f64::from(hash) / 255.0)
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "between two bytes"
    )]
    pub(super) fn towards(self, other: Self, share: f64) -> Self {
        Self(std::array::from_fn(|channel| {
            let (from, to) = (f64::from(self.0[channel]), f64::from(other.0[channel]));
            (from + (to - from) * share).round() as u8
        }))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// From this factor on, a gain reads better as a factor than as a percentage.
const LARGE_FACTOR: f64 = 10.0;

/// A weight after, as a multiple of the weight before. It is infinite for new code.
///
/// A change is measured against the box's own weight. On a scale that all boxes share, one large gain
/// would leave every other change too pale to see, even that of code which is gone.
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

    /// Its colour. Halving is as blue as doubling is red. The root lets a change of a few percent show.
    pub(super) fn colour(self) -> Colour {
        let of_larger = if self.0 > 1.0 { 1.0 - 1.0 / self.0 } else { self.0 - 1.0 };
        let full = if of_larger > 0.0 { Colour::GAIN } else { Colour::LOSS };
        Colour::NEUTRAL.towards(full, of_larger.abs().sqrt())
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
