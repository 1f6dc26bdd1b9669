//! A catalog that can be stored, and sent to another thread.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::{Catalog, MetricDefinition, Models, table_and_models};
use crate::table::BuiltinTables;
use crate::{Machine, Table};

/// The owner of a machine and of the caller's metrics, which lends a [`Catalog`] of them.
///
/// Its clones share both. Only the table is borrowed.
#[derive(Clone, Debug)]
pub struct SharedCatalog<'t> {
    machine: Arc<Machine<'static>>,
    table: Option<Table<'t>>,
    models: Models<'t>,
    definitions: Arc<[MetricDefinition<'static>]>,
}

impl<'t> SharedCatalog<'t> {
    /// The catalog from `table`, or from the built-in tables if that is `None`.
    pub fn new(machine: Machine<'static>, table: Option<Table<'t>>) -> Self {
        let (table, models) = table_and_models(&machine, BuiltinTables::all(), table);
        Self { machine: Arc::new(machine), table, models, definitions: Arc::default() }
    }

    /// Replaces the caller's metrics, as [`Catalog::with_metrics`] does.
    pub fn set_metrics(&mut self, mut definitions: Vec<MetricDefinition<'static>>) {
        MetricDefinition::sort(&mut definitions);
        self.definitions = definitions.into();
    }

    /// The catalog. Nothing is looked up again for it.
    pub fn get(&self) -> Catalog<'_> {
        let Self { machine, table, models, definitions } = self;
        Catalog {
            machine,
            table: *table,
            models: *models,
            builtin: BuiltinTables::all(),
            definitions,
        }
    }
}
