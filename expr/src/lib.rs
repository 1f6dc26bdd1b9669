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
//!
//! # Writing metrics
//!
//! The `alloc` feature adds `Expr`, a formula as a value. Parse one or build it with Rust's
//! operators; then simplify it, print it, or name it and write it out as perf's JSON:
//!
//! ```
//! # #[cfg(feature = "alloc")] {
//! use pmuscope_expr::{Expr, Metric, MetricGroup, d_ratio, event, rewrite, to_json};
//!
//! let ipc = d_ratio(event("instructions"), event("cpu-cycles"));
//! assert_eq!(ipc.to_formula()?, r"d_ratio(instructions, cpu\-cycles)");
//!
//! let busy: Expr = r"(d_ratio(instructions, cpu\-cycles) + 0) / (2 * 2)".parse()?;
//! let mut metrics = MetricGroup::new("Pipeline")
//!     .with_metric(Metric::new("ipc", "Instructions per cycle", ipc))
//!     .with_metric(Metric::new("busy", "Slots used", busy.simplify()).with_unit("100%"))
//!     .flatten();
//!
//! rewrite(&mut metrics);
//! assert!(to_json(&metrics)?.contains(r#""MetricExpr": "ipc / 4""#));
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(test)]
extern crate std;

mod constraint;
mod decimal;
mod error;
mod evaluator;
mod lexer;
#[cfg(feature = "alloc")]
mod metrics;
mod op;
mod parser;
#[cfg(feature = "alloc")]
mod print;
mod symbol;
#[cfg(feature = "alloc")]
mod tree;

pub use constraint::Constraint;
pub use decimal::parse_decimal;
pub use error::{Error, ErrorKind, MAX_DEPTH, MAX_LEN, Span};
pub use evaluator::{Evaluator, Value, evaluate};
pub use op::{BinaryOp, Op};
pub use parser::parse;
pub use symbol::{Function, Name, Symbol};
#[cfg(feature = "alloc")]
pub use {
    metrics::{Fault, Metric, MetricGroup, faults, rewrite, to_json},
    print::PrintError,
    tree::Expr,
    tree::build::{
        aggr_nr, d_ratio, event, has_event, literal, max, min, select, source_count,
        strcmp_cpuid_str,
    },
};
