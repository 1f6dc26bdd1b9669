//! The rows of one interval or total, with what every layout needs to know about them.

use alloc::collections::BTreeSet;
use alloc::string::String;
use core::time::Duration;

use super::{Options, Row};

pub(super) const SUMMARY: &str = "SUMMARY";

pub(super) struct Block<'b> {
    pub(super) options: &'b Options,
    /// The end of an interval, or `None` for a total.
    pub(super) time: Option<Duration>,
    pub(super) rows: &'b [Row<'b>],
    /// All that its section has had so far, or `None` if it has no locations.
    pub(super) locations: Option<&'b BTreeSet<String>>,
    pub(super) needs_heading: bool,
}

impl<'b> Block<'b> {
    pub(super) fn labels(&self) -> impl Iterator<Item = &'b str> {
        self.locations.into_iter().flatten().map(String::as_str)
    }
}
