//! `cargo xtask gen-tables`: compiles the vendors' event data into `core/data`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use pmuscope_tablegen::{Descriptions, Source};

use crate::workspace_root;

const DEFAULT_SOURCE: &str = "../shared/vendor/pmu-events-7.2.tar.xz";
const COMMITTED: &str = "core/data";
/// Git ignores `target`, so the vendors' prose cannot be committed by accident.
const PRIVATE: &str = "target/described-tables";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Linux's tools/perf/pmu-events/arch, as a folder or an archive
    /// [default: ../shared/vendor/pmu-events-7.2.tar.xz]
    #[arg(long, value_name = "DIR_OR_TAR_XZ")]
    from: Option<PathBuf>,

    /// What the tables call their source, such as "Linux 7.3" [default: told from the data]
    #[arg(long, value_name = "NAME")]
    source_name: Option<String>,

    /// Write nothing, and fail if the committed tables are stale
    #[arg(long)]
    check: bool,

    /// Include the vendors' descriptions, and write to target/described-tables
    #[arg(long, conflicts_with = "check")]
    descriptions: bool,
}

/// A table's file name and content.
type TableFile = (String, Vec<u8>);

pub(crate) fn run(options: &Options) -> Result<()> {
    run_in(workspace_root(), options)
}

fn run_in(root: &Path, options: &Options) -> Result<()> {
    let tables = compile(root, options)?;
    if options.check {
        check(&tables, &root.join(COMMITTED))
    } else if options.descriptions {
        write_private(&tables, root)
    } else {
        write(&tables, &root.join(COMMITTED))
    }
}

fn compile(root: &Path, options: &Options) -> Result<Vec<TableFile>> {
    let mut source = match &options.from {
        Some(path) => Source::open(path)?,
        None => Source::open(&root.join(DEFAULT_SOURCE))
            .context("cannot read the default source; name another with --from")?,
    };
    if let Some(name) = &options.source_name {
        source = source.with_name(name);
    }
    let whose = if options.descriptions { Descriptions::WithVendors } else { Descriptions::Own };
    let mut tables = Vec::new();
    for architecture in source.read()? {
        let name = architecture.name();
        if let Some(text) = architecture.borrowed_description().filter(|_| !options.descriptions) {
            bail!("our {name} description \"{text}\" is also a vendor's; reword it");
        }
        tables.push((format!("{name}.table"), architecture.pack(whose)?));
    }
    Ok(tables)
}

fn check(tables: &[TableFile], folder: &Path) -> Result<()> {
    let stale: Vec<_> = (tables.iter())
        .filter(|table| !is_current(table, folder))
        .map(|(file, _)| file.as_str())
        .collect();
    ensure!(
        stale.is_empty(),
        "stale in {COMMITTED}: {}; run `cargo xtask gen-tables`",
        stale.join(", ")
    );
    println!("{} tables are up to date", tables.len());
    Ok(())
}

fn write(tables: &[TableFile], folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for table @ (file, bytes) in tables {
        // Rewriting an unchanged table would rebuild every crate.
        if !is_current(table, folder) {
            let path = folder.join(file);
            fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        }
        println!("{file:<14} {:>9} bytes", bytes.len());
    }
    Ok(())
}

fn write_private(tables: &[TableFile], root: &Path) -> Result<()> {
    let folder = root.join(PRIVATE);
    write(tables, &folder)?;
    // A build needs every table, and the source may have lacked some.
    for committed in fs::read_dir(root.join(COMMITTED))? {
        let committed = committed?;
        if tables.iter().all(|(file, _)| committed.file_name() != file.as_str()) {
            fs::copy(committed.path(), folder.join(committed.file_name()))?;
        }
    }
    println!("To link these, build with PMUSCOPE_TABLES={}", folder.display());
    Ok(())
}

fn is_current((file, bytes): &TableFile, folder: &Path) -> bool {
    fs::read(folder.join(file)).is_ok_and(|existing| existing == *bytes)
}
