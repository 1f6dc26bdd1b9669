//! Queries as text and as JSON Lines. Those that have no text are left out.

use std::fmt::{self, Write};

use pmuscope_format::{JsonObject, optional, plain};

use super::Query;

/// Writes a line for each query. Where there are several, a comment names each.
pub fn write_text(out: &mut dyn Write, queries: &[Query]) -> fmt::Result {
    with_text(queries).try_for_each(|(query, text)| {
        if queries.len() > 1 {
            let pmu = optional(query.core_type().map(|pmu| format!(" [{pmu}]")));
            writeln!(out, "# {}", plain(format_args!("{}{pmu}", query.metric())))?;
        }
        writeln!(out, "{text}")
    })
}

/// Writes a `query` row for each.
pub fn write_jsonl(out: &mut dyn Write, queries: &[Query]) -> fmt::Result {
    with_text(queries).try_for_each(|(query, text)| {
        JsonObject::row(out, "query")
            .text("name", query.metric())
            .text_or_null("pmu", query.core_type())
            .text("query", text)
            .end()
    })
}

fn with_text(queries: &[Query]) -> impl Iterator<Item = (&Query, &str)> {
    queries.iter().filter_map(|query| Some((query, query.text().ok()?)))
}
