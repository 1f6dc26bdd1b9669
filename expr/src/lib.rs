//! The language of Linux perf's metrics, without `std` or an allocator.
//!
//! [`evaluate`] computes a formula, and asks the caller for the value of each symbol in it:
//!
//! ```
//! use pmuscope_expr::{Symbol, evaluate};
//!
//! let resolve = |symbol: Symbol<'_>| match symbol {
//!     Symbol::Name(name) if name.chars().eq("branch-misses".chars()) => Some(30.0),
//!     Symbol::Name(name) if name.spelling() == "branches" => Some(1200.0),
//!     _ => None,
//! };
//! assert_eq!(evaluate(r"100 * d_ratio(branch\-misses, branches)", resolve), Ok(2.5));
//!
//! let error = evaluate("branches >= 1", resolve).unwrap_err();
//! assert_eq!(error.span().range(), 9..11);
//! ```
//!
//! To compute one formula many times, [`parse`] it once, bind its symbols, and give the operations
//! to an [`Evaluator`].

#![no_std]
#![forbid(unsafe_code)]

#[cfg(test)]
extern crate std;

mod error;
mod evaluator;
mod lexer;
mod op;
mod parser;
mod symbol;
mod value;

pub use error::{Error, ErrorKind, Span};
pub use evaluator::{Evaluator, evaluate};
pub use op::{BinaryOp, Op};
pub use parser::{MAX_DEPTH, MAX_LEN, parse};
pub use symbol::{Function, Name, Symbol};
pub use value::Value;
