//! What the commands print, a module for each.

pub mod doctor;
pub mod tables;
