//! `cargo xtask describe`: shows what the files of descriptions say, with no need to pack them.
//!
//! Unlike `pmuscope list --model`, it shows a model's uncore units too.

use std::fs;
use std::io::{self, Write};

use anyhow::{Context, Result};
use pmuscope_core::Table;
use pmuscope_tablegen::OwnDescriptions;

use crate::gen_tables::{COMMITTED, DESCRIPTIONS};
use crate::workspace_root;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A name that `--model` takes, or `system` for the devices of Arm systems
    model: String,

    /// The start of the names to show
    #[arg(default_value = "")]
    start: String,
}

pub(crate) fn run(Options { model, start }: &Options) -> Result<()> {
    let own = OwnDescriptions::pack(&workspace_root().join(DESCRIPTIONS))?;
    let files = ["arm64", "x86", "riscv"]
        .map(|it| fs::read(workspace_root().join(format!("{COMMITTED}/{it}.table"))));
    let files = files.into_iter().collect::<Result<Vec<_>, _>>()?;
    let tables =
        files.iter().map(|bytes| Table::from_bytes(bytes)).collect::<Result<Vec<_>, _>>()?;
    let found = tables.into_iter().find_map(|table| {
        if model == "system" {
            return Some((table, "", table.system_units().collect::<Vec<_>>()));
        }
        let model = table.model_for(table.cpu_names().find(|(name, _)| name == model)?.1)?;
        Some((table, model.name(), model.units().collect()))
    });
    let (table, model, units) = found.with_context(|| format!("no described table has {model}"))?;
    let (start, mut out) = (start.to_lowercase(), io::stdout().lock());
    for unit in units {
        let all = own.of_unit(table.architecture(), model, unit);
        for (name, text) in all.iter().filter(|(name, _)| name.to_lowercase().starts_with(&start)) {
            writeln!(out, "{}\t{name}\t{}", unit.pmu(), text.as_deref().unwrap_or_default())?;
        }
    }
    Ok(())
}
