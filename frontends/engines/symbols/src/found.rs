//! What the search for a binary gives.

use std::sync::{Arc, OnceLock};

use crate::elf::Elf;
use crate::jitdump::DumpFile;
use crate::table::Table;

/// How a position becomes an address.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Placement {
    /// A position is an offset in the file, and is placed by the image's segments.
    FileOffset,
    /// A position is placed by adding this, with wrapping.
    Moved(u64),
}

/// An ELF image, whose symbols are read when needed, a jitdump, or only a list of symbols.
#[derive(Debug)]
pub(crate) struct Found {
    pub(crate) image: Option<Elf>,
    pub(crate) jitdump: Option<DumpFile>,
    pub(crate) table: OnceLock<Arc<Table>>,
    pub(crate) placement: Placement,
}

impl Found {
    pub(crate) fn image(image: Elf, placement: Placement) -> Self {
        Self { image: Some(image), jitdump: None, table: OnceLock::new(), placement }
    }

    pub(crate) fn listed(table: Arc<Table>, placement: Placement) -> Self {
        Self { image: None, jitdump: None, table: table.into(), placement }
    }

    pub(crate) fn jitdump((jitdump, table): (DumpFile, Table)) -> Self {
        Self { jitdump: Some(jitdump), ..Self::listed(Arc::new(table), Placement::Moved(0)) }
    }
}
