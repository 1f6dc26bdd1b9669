use core::fmt;

use super::format::{Section, VERSION};

/// Why some bytes are not a table. The message names the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableError(pub(super) Cause);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    NotATable,
    Version(u32),
    Truncated,
    TrailingBytes,
    Damaged(Section, Damage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Damage {
    Dimensions,
    Runs,
    Value,
    Text,
    Names,
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Cause::NotATable => f.write_str("not a pmuscope event table"),
            Cause::Version(found) => {
                write!(f, "the table has format version {found}, and this build reads {VERSION}")
            }
            Cause::Truncated => f.write_str("the table is cut short"),
            Cause::TrailingBytes => f.write_str("there are bytes after the end of the table"),
            Cause::Damaged(section, damage) => {
                let damage = match damage {
                    Damage::Dimensions => "impossible dimensions",
                    Damage::Runs => "a list that is out of bounds",
                    Damage::Value => "a value that is out of range",
                    Damage::Text => "text that is not UTF-8",
                    Damage::Names => "names that are too long or out of order",
                };
                write!(f, "the table is damaged: its {section:?} section has {damage}")
            }
        }
    }
}

impl core::error::Error for TableError {}
