//! How every output and message spells names, numbers and JSON objects, with no `std` or allocator.
//!
//! ```
//! use pmuscope_format::{grouped, plain};
//!
//! assert_eq!(format!("{} {}", grouped(1500), plain("a\x1b")), r"1,500 a\u{1b}");
//! ```

#![no_std]
#![forbid(unsafe_code)]

#[cfg(test)]
extern crate std;

mod json;
mod label;
mod number;
mod text;

pub use json::{JsonObject, json_string};
pub use label::{counter_label, full_name, label, place_label};
pub use number::{counted, duration, exact, grouped, precise, rounded, whole};
pub use text::{each_piece, joined, optional, plain, width};
