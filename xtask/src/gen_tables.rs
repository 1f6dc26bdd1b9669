//! `cargo xtask gen-tables`: compiles the vendors' event data into `core/data`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use pmuscope_tablegen::{Architecture, Descriptions, Source};

use crate::workspace_root;

pub(crate) const DEFAULT_SOURCE: &str = "../shared/vendor/pmu-events-7.2.tar.xz";
const COMMITTED: &str = "core/data";
/// Where tables with descriptions go. Git ignores `target`, so the vendors' prose
/// cannot be committed by accident.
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

pub(crate) fn open_source(root: &Path, from: Option<&Path>) -> Result<Source> {
    match from {
        Some(path) => Ok(Source::open(path)?),
        None => Source::open(&root.join(DEFAULT_SOURCE))
            .context("cannot read the default source; name another with --from"),
    }
}

fn compile(root: &Path, options: &Options) -> Result<Vec<TableFile>> {
    let mut source = open_source(root, options.from.as_deref())?;
    if let Some(name) = &options.source_name {
        source = source.with_name(name);
    }
    let descriptions =
        if options.descriptions { Descriptions::WithVendors } else { Descriptions::Own };
    let architectures = source.read()?;
    if descriptions == Descriptions::Own
        && let Some(text) = Architecture::copied_description(&architectures)
    {
        bail!("our description \"{text}\" is also a vendor's; reword it");
    }
    architectures
        .iter()
        .map(|it| Ok((format!("{}.table", it.name()), it.pack(descriptions)?)))
        .collect()
}

fn check(tables: &[TableFile], folder: &Path) -> Result<()> {
    let stale = tables.iter().filter(|table| !is_current(table, folder));
    let stale = stale.map(|(file, _)| file.as_str()).collect::<Vec<_>>().join(", ");
    ensure!(stale.is_empty(), "stale in {COMMITTED}: {stale}; run `cargo xtask gen-tables`");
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

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// A workspace with a small source in it, and tables generated from that.
    fn workspace() -> TempDir {
        let root = TempDir::new().unwrap();
        fs::create_dir_all(root.path().join("arch/s390/z")).unwrap();
        fs::write(root.path().join("arch/s390/mapfile.csv"), "IBM,v1,z,core").unwrap();
        define_event(root.path(), "A");
        run_in(root.path(), &options(root.path())).unwrap();
        root
    }

    fn define_event(root: &Path, name: &str) {
        let json = format!(r#"[{{"EventName": "{name}", "BriefDescription": "Prose"}}]"#);
        fs::write(root.join("arch/s390/z/basic.json"), json).unwrap();
    }

    fn options(root: &Path) -> Options {
        let from = Some(root.join("arch"));
        Options { from, source_name: None, check: false, descriptions: false }
    }

    #[test]
    fn check_fails_once_the_source_changes() {
        let root = workspace();
        let check = || run_in(root.path(), &Options { check: true, ..options(root.path()) });
        check().unwrap();
        define_event(root.path(), "B");
        assert!(check().unwrap_err().to_string().contains("stale in core/data: s390.table"));
        assert!(check().is_err(), "checking must not repair");
    }

    #[test]
    fn descriptions_go_only_to_the_private_folder() {
        let root = workspace();
        let root = root.path();
        fs::write(root.join(COMMITTED).join("common.table"), "").unwrap();
        run_in(root, &Options { descriptions: true, ..options(root) }).unwrap();

        let has_prose = |folder| {
            let table = fs::read(root.join(folder).join("s390.table")).unwrap();
            String::from_utf8_lossy(&table).contains("Prose")
        };
        assert!(has_prose(PRIVATE) && !has_prose(COMMITTED));
        assert!(root.join(PRIVATE).join("common.table").exists());
    }
}
