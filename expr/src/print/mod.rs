//! Writes trees as text.

mod error;
mod formula;
mod piece;
mod python;
mod spelling;

pub(crate) use error::Cause;
pub use error::PrintError;
pub(crate) use spelling::is_spellable;
