//! The writers of profiles: text, JSON Lines, folded stacks, pprof's and the Firefox Profiler's
//! formats, flame graphs and pages.

pub mod annotation;
mod colour;
mod firefox;
mod flame;
mod folded;
mod heat;
mod jsonl;
mod markup;
pub mod metrics;
mod page;
mod pprof;
mod samples;
mod script;
mod text;
mod tree;

use std::fmt::{self, Display, Write};

use pmuscope_format::{duration, plain};
use pmuscope_profile::{Share, Trees, View, abridged};
use rayon::prelude::*;

pub use flame::FlameGraph;
pub use heat::Heat;
#[cfg(feature = "commands")]
pub(crate) use markup::escaped;
pub use samples::{SampleFields, SampleFormat, SampleWriter};

/// How many entries are held as text at once.
const BATCH: usize = 256;
/// A name keeps this many characters, even if its line is then too long.
const NARROWEST_NAME: usize = 32;

/// Views of one profile's events, and how much of them to write.
///
/// Names come from other people's files, so every format keeps them as text.
#[derive(Clone, Copy, Debug)]
pub struct Report<'v, 'p> {
    /// The views.
    pub views: &'v [View<'p>],
    /// The call trees that follow each entry, if any do.
    pub trees: Option<Trees>,
    /// Whether the text has a column of sample counts.
    pub shows_samples: bool,
    /// Whether the text has a column of periods.
    pub shows_periods: bool,
    /// Whether the text has the lines that start with `#`.
    pub shows_context: bool,
    /// The columns that the text's names are shortened to fit in. With `None` they are whole.
    pub width: Option<usize>,
}

impl<'v, 'p> Report<'v, 'p> {
    /// The entries, without their trees.
    pub fn new(views: &'v [View<'p>]) -> Self {
        Self {
            views,
            trees: None,
            shows_samples: false,
            shows_periods: false,
            shows_context: true,
            width: None,
        }
    }

    /// A name as plain text, for a line that has `taken` other characters.
    fn fitted(&self, name: impl Display, taken: usize) -> String {
        let name = plain(name).to_string();
        match self.width {
            Some(width) => abridged(&name, width.saturating_sub(taken).max(NARROWEST_NAME)).into(),
            None => name,
        }
    }

    /// Has `write` write each of a view's entries, given by its position. Trees are most of the work,
    /// so those that a threshold keeps small enough to hold are worked out on all cores.
    fn write_entries(
        &self,
        out: &mut dyn Write,
        view: &View<'p>,
        write: impl Fn(&mut dyn Write, usize) -> fmt::Result + Sync,
    ) -> fmt::Result {
        let entries = view.entries().len();
        // Then no level of a tree has over a thousand branches.
        let are_small = |it: Trees| it.share() == Share::Total && it.threshold_in(view) >= 0.1;
        if !view.event().has_stacks() || !self.trees.is_some_and(are_small) {
            return (0..entries).try_for_each(|entry| write(out, entry));
        }
        for first in (0..entries).step_by(BATCH) {
            let text = |entry| {
                let mut text = String::new();
                write(&mut text, entry).map(|()| text)
            };
            let texts: Vec<_> =
                (first..entries.min(first + BATCH)).into_par_iter().map(text).collect();
            texts.into_iter().try_for_each(|text| out.write_str(&text?))?;
        }
        Ok(())
    }
}

/// A period without the error that adding up fractions leaves in the last digits.
fn rounded(period: f64) -> f64 {
    if period.fract() == 0.0 { period } else { format!("{period:.11e}").parse().unwrap_or(period) }
}

fn period(period: f64) -> impl Display {
    fmt::from_fn(move |f| rounded(period).fmt(f))
}

/// A period of a view's event for people, who read a time with its unit.
fn period_in(view: &View<'_>, weight: f64) -> String {
    if view.event().is_time() { duration(weight).to_string() } else { period(weight).to_string() }
}
