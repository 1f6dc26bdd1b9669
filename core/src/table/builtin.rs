//! The vendors' tables that are linked into the program.

use core::fmt;

use super::format::Section;
use super::row::Row;
use super::{ARCHITECTURES, Table};

/// The built-in tables that a catalog may use: all of them, or by default none.
///
/// Catalogs and plans reach the tables only through this, so a program that never calls
/// [`BuiltinTables::all`] links none.
#[derive(Clone, Copy, Default)]
pub struct BuiltinTables(&'static [&'static [u8]]);

impl BuiltinTables {
    /// Those of every architecture whose Cargo feature is on.
    pub fn all() -> Self {
        Self(ARCHITECTURES)
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Table<'static>> {
        self.0.iter().map(|bytes| Table(Row::first(bytes, Section::Root)))
    }

    pub(crate) fn for_architecture(self, architecture: &str) -> Option<Table<'static>> {
        self.iter().find(|table| table.architecture() == architecture)
    }
}

impl fmt::Debug for BuiltinTables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BuiltinTables").finish_non_exhaustive()
    }
}
