//! Finding the tables that the user has imported.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::LazyLock;

use pmuscope_core::Table;
use pmuscope_tablegen::{Error, Store};

use crate::message::{Message, Warn};

/// The folder of the imported tables. `None` for a user with no home.
pub fn data_folder() -> Option<PathBuf> {
    xdg::BaseDirectories::with_prefix("pmuscope").get_data_home()
}

/// The imported tables, which all hosts share, since a file may hold many recordings.
pub(crate) fn store() -> Option<&'static Store> {
    static STORE: LazyLock<Option<Store>> = LazyLock::new(|| data_folder().map(Store::new));
    STORE.as_ref()
}

/// The imported tables, and then the built-in ones.
pub fn all_tables(store: Option<&Store>, warn: Warn) -> Vec<Table<'_>> {
    let tables = store.and_then(|store| unless_damaged(store.tables(), warn));
    tables.unwrap_or_else(|| Table::builtin().collect())
}

/// The value, or `None` and at most one warning, since a damaged import must not stop anyone
/// counting.
pub fn unless_damaged<T>(outcome: Result<T, Error>, warn: Warn) -> Option<T> {
    thread_local!(static WAS_REPORTED: Cell<bool> = const { Cell::new(false) });
    if let Err(error) = &outcome
        && !WAS_REPORTED.replace(true)
    {
        warn(
            &Message::new(format_args!("going on without what was imported: {error}"))
                .hint("import it again, or remove it with `pmuscope tables forget`"),
        );
    }
    outcome.ok()
}
