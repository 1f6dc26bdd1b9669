//! What `tables` prints: the tables that there are, and their models.

use std::collections::HashSet;
use std::fmt::{self, Write};
use std::path::Path;

use pmuscope_core::Table;
use pmuscope_format::{JsonObject, plain};
use pmuscope_tablegen::{Origin, Summary};

/// Writes a line for each table, and names the folder of the imports.
pub fn write_text(out: &mut dyn Write, tables: &[Summary], folder: Option<&Path>) -> fmt::Result {
    writeln!(out, "Architecture  Origin        Models   Events  Metrics  Source")?;
    for table in tables {
        write!(out, "{:<14}{:<14}", table.architecture.as_deref().unwrap_or("any"), origin(table))?;
        write!(out, "{:>6}{:>9}{:>9}", table.models, table.events, table.metrics)?;
        writeln!(out, "  {}", plain(&table.source))?;
    }
    if let Some(folder) = folder {
        writeln!(out, "\nImports are kept in {}", plain(folder.display()))?;
    }
    Ok(())
}

/// Writes a `table` row for each.
pub fn write_jsonl(out: &mut dyn Write, tables: &[Summary]) -> fmt::Result {
    tables.iter().try_for_each(|table| {
        JsonObject::row(out, "table")
            .text_or_null("architecture", table.architecture.as_deref())
            .text("origin", origin(table))
            .text("source", &table.source)
            .bare("models", table.models)
            .bare("events", table.events)
            .bare("metrics", table.metrics)
            .end()
    })
}

fn origin(table: &Summary) -> &'static str {
    match table.origin {
        Origin::BuiltIn => "built in",
        Origin::Descriptions => "descriptions",
        _ => "imported",
    }
}

/// Writes a line for each name that `--model` takes.
pub fn write_models_text(out: &mut dyn Write, tables: &[Table<'_>]) -> fmt::Result {
    writeln!(out, "Architecture  Model                   Identifier")?;
    models(tables).into_iter().try_for_each(|[architecture, name, cpu_id, _]| {
        writeln!(out, "{}", plain(format_args!("{architecture:<14}{name:<22}  {cpu_id}")))
    })
}

/// Writes a `model` row for each name that `--model` takes.
pub fn write_models_jsonl(out: &mut dyn Write, tables: &[Table<'_>]) -> fmt::Result {
    models(tables).into_iter().try_for_each(|[architecture, name, cpu_id, source]| {
        JsonObject::row(out, "model")
            .text("name", name)
            .text("architecture", architecture)
            .text("cpu_id", cpu_id)
            .text("source", source)
            .end()
    })
}

/// Each model's architecture, name, identifier and source, in that order.
fn models<'t>(tables: &[Table<'t>]) -> Vec<[&'t str; 4]> {
    let models = tables.iter().flat_map(|it| {
        it.cpu_names().map(|(name, cpu_id)| [it.architecture(), name, cpu_id, it.source()])
    });
    // As with `--model`, the first table that has a name decides.
    let mut seen = HashSet::new();
    let mut models: Vec<_> = models.filter(|&[_, name, ..]| seen.insert(name)).collect();
    models.sort_unstable();
    models
}
