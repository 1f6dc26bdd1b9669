//! What reports and counts share in being printed and saved.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt::{self, Write};
use std::path::Path;
use std::{fs, io};

use pmuscope_core::{Aggregation, Recorder, RecordingHeader, Results, Topdown};
use pmuscope_report::{Tree, TreeOptions};

use crate::opening::LINUX;
use crate::planned::Planned;

/// The longest line that a reader of recordings takes.
const LINE_BYTES: usize = 1 << 20;

/// Writes the counts of a recording.
type Counts<'c> = &'c dyn Fn(&mut Recorder<'_>, &mut dyn Write) -> fmt::Result;

impl Planned<'_> {
    /// The trees, if any were asked for and could be had.
    pub(crate) fn topdown(&self) -> Option<Topdown<'_>> {
        let Self::Shared { plan, wants_topdown: true } = self else { return None };
        Topdown::new(plan, plan.catalog()).ok().filter(|topdown| !topdown.is_empty())
    }

    /// Writes a recording. It is made whole first, so that a failure in that leaves an older file.
    pub(crate) fn save(
        &self,
        path: &Path,
        subject: &str,
        status: u8,
        counts: Counts<'_>,
    ) -> io::Result<()> {
        let (mut text, mut line) = (String::new(), vec![0; LINE_BYTES]);
        let header = RecordingHeader::new(subject, Aggregation::All);
        Recorder::start(&mut text, &mut line, self, LINUX, header)
            .and_then(|mut recorder| {
                counts(&mut recorder, &mut text)?;
                recorder.finish(&mut text, status)
            })
            .map_err(|_| io::Error::other("a line of the recording would be over 1 MiB"))?;
        fs::write(path, text).map_err(|error| {
            io::Error::new(error.kind(), alloc::format!("cannot write {}: {error}", path.display()))
        })
    }
}

/// Writes the whole trees of each title's results. Each footnote and explanation comes once.
pub(crate) fn write_trees<'r>(
    out: &mut dyn Write,
    topdown: &'r Topdown<'r>,
    titled: impl IntoIterator<Item = (&'r str, &'r Results<'r>)>,
) -> fmt::Result {
    let options = TreeOptions {
        target: "-- PROGRAM",
        level_syntax: ["top-down level ", ""],
        shows_all: true,
        explains: true,
        ..TreeOptions::default()
    };
    let mut writer = Tree::default();
    titled.into_iter().try_for_each(|(title, results)| {
        let trees: Vec<_> = topdown.breakdowns(results).collect();
        writer.write(out, TreeOptions { title, ..options }, &trees, None, 1)
    })
}
