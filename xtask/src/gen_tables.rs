//! `cargo xtask gen-tables`: compiles the vendors' event data into `core/data`, and packs the
//! project's descriptions.
//!
//! Linux's data is needed. The CPUs of any other source that is not given stay as they are
//! committed, and so does an architecture that the source lacks.
//!
//! To adopt a new release, regenerate and then edit `pmuscope-tablegen`: add the fingerprint to
//! `RELEASES` in `src/source/format.rs`, and give each new model a PMU layout in `src/layout` and
//! an identifier in `data/cpu-names.txt`. Until then a new model has the layout of its vendor's
//! newest, and the first identifier that selects it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use pmuscope_core::Table;
use pmuscope_tablegen::{Architecture, Descriptions, Error, Format, OwnDescriptions, Source};

use crate::workspace_root;

pub(crate) const DEFAULT_SOURCE: &str = "../shared/vendor/pmu-events-7.2.tar.xz";
/// The archives that the committed tables are made from.
const DEFAULT_SOURCES: [&str; 4] = [
    DEFAULT_SOURCE,
    "../shared/vendor/intel-perfmon.tar.xz",
    "../shared/vendor/arm-telemetry.tar.xz",
    "../shared/vendor/arm-data.tar.xz",
];
pub(crate) const COMMITTED: &str = "core/data";
/// Where tables with descriptions go. Git ignores `target`, so the vendors' prose
/// cannot be committed by accident.
const PRIVATE: &str = "target/described-tables";
pub(crate) const DESCRIPTIONS: &str = "frontends/engines/tablegen/data/descriptions";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A Linux tree, Intel's perfmon or Arm's data, as a folder or an archive; may be repeated
    /// [default: the archives in ../shared/vendor]
    #[arg(long, value_name = "DIR_OR_TAR_XZ")]
    from: Vec<PathBuf>,

    /// What the tables call their source, such as "Linux 7.3" [default: told from the data]
    #[arg(long, value_name = "NAME")]
    source_name: Option<String>,

    /// Write nothing, and fail if what is committed is stale or a description is at fault
    #[arg(long)]
    check: bool,

    /// Put descriptions into the tables, and write those to target/described-tables
    #[arg(long, conflicts_with = "check", value_name = "WHOSE")]
    #[arg(num_args = 0..=1, default_missing_value = "vendors")]
    descriptions: Option<Whose>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Whose {
    /// The project's
    Own,
    /// The vendors', and the project's where they have none
    Vendors,
}

/// A table's file name and content.
type TableFile = (String, Vec<u8>);

pub(crate) fn run(options: &Options) -> Result<()> {
    run_in(workspace_root(), options)
}

fn run_in(root: &Path, options: &Options) -> Result<()> {
    // This comes first, so that a description can be changed without the vendors' data.
    let own = pack_descriptions(&root.join(DESCRIPTIONS), options.check)?;
    let mut source = open_source(root, &options.from)?;
    if let Some(name) = &options.source_name {
        source = source.with_name(name);
    }
    let mut architectures = read(root, &source)?;
    for entry in architectures.iter().flat_map(Architecture::left_out) {
        eprintln!("warning: left out {entry}");
    }
    if let Some(whose) = options.descriptions {
        for architecture in &mut architectures {
            own.add_to(architecture);
        }
        let kind = if whose == Whose::Own { Descriptions::Own } else { Descriptions::WithVendors };
        return write_private(&pack(&architectures, kind)?, root);
    }
    let tables = pack(&architectures, Descriptions::Own)?;
    let faults = own.faults(&architectures, &source);
    for fault in &faults {
        eprintln!("warning: {fault}");
    }
    if options.check {
        check(&tables, &root.join(COMMITTED))?;
        ensure!(faults.is_empty(), "the descriptions have faults; see docs/descriptions.md");
        Ok(())
    } else {
        write(&tables, &root.join(COMMITTED))
    }
}

/// Packs a folder of descriptions into the file beside it, or checks that file.
fn pack_descriptions(folder: &Path, only_checks: bool) -> Result<OwnDescriptions> {
    let (own, path) = (OwnDescriptions::pack(folder)?, folder.with_extension("pack"));
    if !fs::read(&path).is_ok_and(|committed| own.reads_as(&committed)) {
        ensure!(!only_checks, "{DESCRIPTIONS}.pack is stale; run `cargo xtask gen-tables`");
        fs::write(&path, own.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    if !only_checks {
        println!("{:<17} {:>9} bytes", "descriptions.pack", own.as_bytes().len());
    }
    Ok(own)
}

pub(crate) fn open_source(root: &Path, from: &[PathBuf]) -> Result<Source> {
    let defaults = DEFAULT_SOURCES.iter().map(|it| root.join(it)).filter(|it| it.exists());
    let paths: Vec<_> = if from.is_empty() { defaults.collect() } else { from.to_vec() };
    let sources = paths.iter().map(|path| Source::open(path)).collect::<Result<Vec<_>, _>>()?;
    let source = sources.into_iter().reduce(Source::join).filter(|it| it.has(Format::Linux));
    source.with_context(|| {
        format!(
            "the tables need Linux's tools/perf/pmu-events/arch: fetch a release from {}, and name \
             its tree or its .tar.xz with --from",
            Format::Linux.home()
        )
    })
}

/// Reads a source. The CPUs that only a format which it lacks describes stay as they are committed.
pub(crate) fn read(root: &Path, source: &Source) -> Result<Vec<Architecture>> {
    let lacking: Vec<_> = Format::ALL.into_iter().filter(|&format| !source.has(format)).collect();
    let mut committed = Vec::new();
    for name in ["x86.table", "arm64.table"].into_iter().filter(|_| !lacking.is_empty()) {
        committed.extend(fs::read(root.join(COMMITTED).join(name)));
    }
    let tables = committed.iter().map(|bytes| Table::from_bytes(bytes));
    let tables: Vec<_> = tables.collect::<Result<_, _>>().with_context(|| {
        let homes: Vec<_> = lacking.iter().map(|format| format.home()).collect();
        format!("{COMMITTED} cannot be read, so --from must also name {}", homes.join(" and "))
    })?;
    for format in lacking {
        eprintln!(
            "note: the CPUs from {} stay as they are; to renew them, fetch {} and add --from for it",
            format.label(),
            format.home()
        );
    }
    Ok(source.read_keeping(&tables)?)
}

fn pack(
    architectures: &[Architecture],
    descriptions: Descriptions,
) -> Result<Vec<TableFile>, Error> {
    let file = |it: &Architecture| Ok((format!("{}.table", it.name()), it.pack(descriptions)?));
    architectures.iter().map(file).collect()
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
        println!("{file:<17} {:>9} bytes", bytes.len());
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
        fs::create_dir_all(root.path().join(DESCRIPTIONS).join("x86")).unwrap();
        define_event(root.path(), "A");
        run_in(root.path(), &options(root.path())).unwrap();
        root
    }

    fn define_event(root: &Path, name: &str) {
        let json = format!(r#"[{{"EventName": "{name}", "BriefDescription": "Prose"}}]"#);
        fs::write(root.join("arch/s390/z/basic.json"), json).unwrap();
    }

    fn options(root: &Path) -> Options {
        let from = vec![root.join("arch")];
        Options { from, source_name: None, check: false, descriptions: None }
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
    fn check_fails_for_a_stale_pack_and_for_a_missing_description() {
        let root = workspace();
        let root = root.path();
        let check =
            || run_in(root, &Options { check: true, ..options(root) }).map_err(|it| it.to_string());
        fs::create_dir_all(root.join("arch/riscv/r")).unwrap();
        fs::write(root.join("arch/riscv/mapfile.csv"), "0x1-0x2-0x3,v1,r,core").unwrap();
        fs::write(root.join("arch/riscv/r/a.json"), r#"[{"EventName": "A"}]"#).unwrap();
        run_in(root, &options(root)).unwrap();
        assert!(check().unwrap_err().contains("descriptions have faults"));

        fs::create_dir_all(root.join(DESCRIPTIONS).join("riscv")).unwrap();
        fs::write(root.join(DESCRIPTIONS).join("riscv/a.txt"), "a  Counts.").unwrap();
        assert!(check().unwrap_err().contains("descriptions.pack is stale"));
        run_in(root, &options(root)).unwrap();
        check().unwrap();
    }

    #[test]
    fn without_linux_it_says_what_to_fetch() {
        let refusal = open_source(&TempDir::new().unwrap().path().join("clone"), &[]).unwrap_err();
        assert!(refusal.to_string().contains("https://www.kernel.org"));
    }

    #[test]
    fn descriptions_go_only_to_the_private_folder() {
        let root = workspace();
        let root = root.path();
        fs::write(root.join(COMMITTED).join("common.table"), "").unwrap();
        run_in(root, &Options { descriptions: Some(Whose::Vendors), ..options(root) }).unwrap();

        let has_prose = |folder| {
            let table = fs::read(root.join(folder).join("s390.table")).unwrap();
            String::from_utf8_lossy(&table).contains("Prose")
        };
        assert!(has_prose(PRIVATE) && !has_prose(COMMITTED));
        assert!(root.join(PRIVATE).join("common.table").exists());
    }
}
