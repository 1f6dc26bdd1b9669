//! Finding the tables that the user has imported.

use std::cell::Cell;
use std::path::PathBuf;

use pmuscope_core::Table;
use pmuscope_tablegen::{Error, Store};

use crate::message::Message;

/// A user with no home has none.
pub(crate) fn data_folder() -> Option<PathBuf> {
    xdg::BaseDirectories::with_prefix("pmuscope").get_data_home()
}

/// The imported tables, and then the built-in ones.
pub(crate) fn all_tables(store: Option<&Store>) -> Vec<Table<'_>> {
    let tables = store.and_then(|store| unless_damaged(store.tables()));
    tables.unwrap_or_else(|| Table::builtin().collect())
}

/// A damaged import must not keep anyone from counting, so it is only reported, and only once.
pub(crate) fn unless_damaged<T>(outcome: Result<T, Error>) -> Option<T> {
    thread_local!(static WAS_REPORTED: Cell<bool> = const { Cell::new(false) });
    let report = |error: &Error| {
        if !WAS_REPORTED.replace(true) {
            Message::new(format_args!("going on without what was imported: {error}"))
                .hint("import it again, or remove it with `pmuscope tables forget`")
                .print();
        }
    };
    outcome.inspect_err(report).ok()
}
