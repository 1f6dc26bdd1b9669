//! The terminal browsers of pmuscope.
//!
//! [`Browser`] finds any event or metric and watches it on every CPU. [`ProfileBrowser`] goes
//! through a profile's call trees, and [`LiveProfile`] does so for a running sampler. In each, keys change the state and drawing only reads it.
//!
//! ```no_run
//! use pmuscope_core::{Catalog, Machine, Table};
//! use pmuscope_tui::{Browser, Look};
//!
//! let machine = Machine::assume("amdzen4", Table::builtin())?;
//! Browser::exploring(Catalog::new(&machine), "a Zen 4").run(Look::from_environment())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod counters;
mod footer;
mod input;
mod look;
mod page;
mod palette;
mod profiles;
mod search;
mod tabs;
mod terminal;
#[cfg(test)]
mod testing;
mod text;
mod tree;

pub use counters::{Browser, Replay};
pub use look::Look;
pub use profiles::{LiveProfile, ProfileBrowser, ProfileOptions};
pub use terminal::{Departure, restore_terminal, terminal_width};
