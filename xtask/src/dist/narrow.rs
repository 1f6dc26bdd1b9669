//! Tables that hold only some CPUs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use pmuscope_tablegen::{Architecture, Descriptions};

use crate::{gen_tables, workspace_root};

pub(super) struct Narrowed {
    /// Where the tables are, for `PMUSCOPE_TABLES`.
    pub(super) folder: PathBuf,
    /// The name of the table that has the CPUs.
    pub(super) table: String,
}

impl Narrowed {
    pub(super) fn write(cpus: &[String], from: Option<&Path>) -> Result<Self> {
        let source =
            gen_tables::open_source(workspace_root(), from.map(Path::to_owned).as_slice())?;
        let mut architectures = gen_tables::read(workspace_root(), &source)?;
        let table = narrow(&mut architectures, cpus)?;
        let folder = workspace_root().join("target/narrowed-tables");
        fs::create_dir_all(&folder)?;
        for it in architectures.iter().filter(|it| [&table, "common"].contains(&it.name())) {
            let packed = it.pack(Descriptions::Own)?;
            fs::write(folder.join(format!("{}.table", it.name())), packed)?;
        }
        Ok(Self { folder, table })
    }
}

/// Narrows the architecture that has all these CPUs, and returns its name.
fn narrow(architectures: &mut [Architecture], cpus: &[String]) -> Result<String> {
    for architecture in architectures {
        let models = cpus.iter().map(|cpu| architecture.model_named(cpu));
        if let Some(models) = models.collect::<Result<Option<Vec<_>>, _>>()? {
            architecture.narrow_to(&models);
            return Ok(architecture.name().to_owned());
        }
    }
    bail!("no table has {}; `pmuscope tables` lists the CPUs", cpus.join(" and "))
}

#[cfg(test)]
mod tests {
    use pmuscope_core::Table;
    use pmuscope_tablegen::Source;

    use super::*;

    #[test]
    fn another_cpu_loses_its_events_and_does_not_get_the_kept_ones() {
        let events = r#"[{"EventName": "A", "EventCode": "1"}]"#;
        let source = Source::from_files([
            ("s390/mapfile.csv", "IBM-1,v1,old,core\nIBM-[12],v1,new,core"),
            ("s390/old/basic.json", events),
            ("s390/new/basic.json", events),
        ]);
        let mut architectures = source.read().unwrap();
        assert!(narrow(&mut architectures, &["newer".into()]).is_err());
        assert_eq!(narrow(&mut architectures, &["NEW".into()]).unwrap(), "s390");
        let bytes = architectures[0].pack(Descriptions::Own).unwrap();
        let table = Table::from_bytes(&bytes).unwrap();
        assert_eq!((table.event_count(), table.model_for("IBM-1").unwrap().name()), (1, "old"));
    }
}
