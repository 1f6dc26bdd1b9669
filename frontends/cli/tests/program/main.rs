//! The program, run as its users run it, on the real kernel.

mod agreement;
mod layouts;
mod list;
mod mistakes;
mod plan;
mod refusals;
mod run;
mod stat;
