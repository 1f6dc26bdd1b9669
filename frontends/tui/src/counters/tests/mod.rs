//! The browser on the simulated PMU, driven by keys and judged by its screens.

mod counting;
mod finding;
mod rig;
mod screens;
