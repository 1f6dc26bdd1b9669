//! What a number means: how far it can be believed, and why.

mod missing;
mod note;

use core::fmt;

pub use missing::Missing;
pub use note::Note;
pub(crate) use note::Notes;

/// The standing of a value, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trust {
    /// Every input was counted the whole time.
    Exact,
    /// The inputs were counted together for part of the time, and scaled up.
    Scaled,
    /// The inputs were counted at different times, or the formula is an approximation.
    Mixed,
    /// The value is impossible, or rests on too little. It is never clamped or hidden.
    Suspect,
    /// There is no value.
    Missing,
}

impl Trust {
    /// The grade as one lower-case word.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Scaled => "scaled",
            Self::Mixed => "mixed",
            Self::Suspect => "suspect",
            Self::Missing => "missing",
        }
    }
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
