//! The colours of a flame graph's boxes. All are light, so that dark text reads on them in any theme.

use std::fmt;

use pmuscope_profile::Site;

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
    const GAIN: Self = Self([250, 105, 90]);
    const LOSS: Self = Self([80, 155, 245]);

    /// A frame's colour, which is the same for its name in every graph.
    pub(super) fn of(site: &Site<'_>) -> Self {
        let Site::Code(function, _) = site else { return Self::NEUTRAL };
        let name = function.name();
        // Folded stacks mark their frames so, by the custom of the flame graph tools.
        let is_kernel = function.is_kernel() || name.ends_with("_[k]");
        let is_inlined = function.is_inlined() || name.ends_with("_[i]");
        let (_, [from, to]) = KINDS[if is_kernel { 2 } else { usize::from(is_inlined) }];
        let hash = name.bytes().fold(0_u8, |hash, byte| hash.wrapping_add(byte).wrapping_mul(157));
        from.towards(to, f64::from(hash) / 255.0)
    }

    /// The colour of a change, from -1 for code that is gone to 1 for code that is new.
    pub(super) fn of_change(change: f64) -> Self {
        Self::NEUTRAL.towards(if change > 0.0 { Self::GAIN } else { Self::LOSS }, change.abs())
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
