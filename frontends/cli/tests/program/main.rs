//! The program, run as its users run it, on the real kernel.

mod agreement;
mod browse;
mod diff;
mod doctor;
mod expr;
mod import;
mod imported_metrics;
mod known_program;
mod known_stacks;
mod layouts;
mod list;
mod mistakes;
mod own_metrics;
mod plan;
mod profiles;
mod record;
mod recordings;
mod refusals;
mod report;
mod run;
mod samples;
mod serve;
mod sharing;
mod stat;
mod tables;
mod topdown;
