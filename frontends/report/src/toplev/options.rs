//! What a writer is made from.

use alloc::string::String;

/// One of toplev's layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// A line for each row.
    Human,
    /// A column for each location. Without locations it is the human layout.
    Columns,
    /// A record for each row, with this separator.
    Csv(char),
    /// A field for each location, with this separator.
    ColumnsCsv(char),
    /// The counter events of a Chrome trace.
    TraceJson,
}

/// What a layout includes. Everything starts off.
#[derive(Clone, Debug, Default)]
#[must_use]
#[expect(clippy::struct_excessive_bools, reason = "the flags are independent")]
pub struct Options {
    pub(super) version: Option<String>,
    pub(super) hides_mux: bool,
    pub(super) abbreviates: bool,
    pub(super) has_timestamps: bool,
    pub(super) has_locations: bool,
    pub(super) is_split: bool,
}

impl Options {
    /// No version line, timestamps or locations.
    pub fn new() -> Self {
        Self::default()
    }

    /// The text of the version line, without its `# `.
    pub fn version(self, version: Option<&str>) -> Self {
        Self { version: version.map(String::from), ..self }
    }

    /// `--no-mux`: the human and columns layouts leave out the running percentage.
    pub fn no_mux(self, hides_mux: bool) -> Self {
        Self { hides_mux, ..self }
    }

    /// `--abbrev`: the human and columns layouts shorten a path that the row above shares.
    pub fn abbreviate(self, abbreviates: bool) -> Self {
        Self { abbreviates, ..self }
    }

    /// Whether rows start with the end of their interval, or with `SUMMARY`.
    pub fn timestamps(self, has_timestamps: bool) -> Self {
        Self { has_timestamps, ..self }
    }

    /// Whether rows have a location. Those of the global section never do.
    pub fn locations(self, has_locations: bool) -> Self {
        Self { has_locations, ..self }
    }

    /// `--split-output`: each section goes to a file of its own, and has no title.
    pub fn split(self, is_split: bool) -> Self {
        Self { is_split, ..self }
    }
}
