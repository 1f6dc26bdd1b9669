//! The library as its users call it, on the running kernel's software events.

mod baseline;
mod counts;
mod named;
mod region;
mod work;
