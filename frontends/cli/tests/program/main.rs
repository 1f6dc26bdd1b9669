//! The program, run as its users run it, on the real kernel.

mod agreement;
mod expr;
mod layouts;
mod list;
mod mistakes;
mod own_metrics;
mod plan;
mod refusals;
mod run;
mod stat;
mod tables;
