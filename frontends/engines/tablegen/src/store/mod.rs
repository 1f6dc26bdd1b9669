//! The tables and descriptions that a user has imported.

mod import;
mod slot;
#[cfg(test)]
mod tests;
mod texts;

use std::path::{Path, PathBuf};
use std::{fs, io};

use pmuscope_core::{Catalog, Machine, Table};

use self::slot::Slot;
pub(crate) use self::texts::ImportedTexts;
use crate::source::ARCHITECTURES;
use crate::{Architecture, Error, Glossary, Source};

/// The store's folder. A release that changes what is in it takes a new number, and goes on reading
/// this one.
const LAYOUT: &str = "tables/v1";

/// A folder of imported tables and descriptions, at most one of each for an architecture.
///
/// It keeps the vendors' JSON. The packed tables are a cache, which any read rebuilds if it is
/// absent, damaged or another release's. Other processes may use the folder at the same time.
///
/// ```
/// use pmuscope_core::Machine;
/// use pmuscope_tablegen::Store;
///
/// let store = Store::new("/home/me/.local/share/pmuscope");
/// let machine = Machine::assume("cortex-a55", store.tables()?)?;
/// let catalog = store.catalog(&machine)?;
/// let glossary = store.glossary(&machine)?;
/// for event in catalog.events() {
///     println!("{}: {}", event.name(), glossary.of_event(event).text().unwrap_or_default());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Store {
    slots: Vec<Slot>,
    perf_list: PathBuf,
}

impl Store {
    /// The store in `folder`, which need not exist. This touches no file.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        let root = folder.as_ref().join(LAYOUT);
        let slots = [(Origin::Imported, "events"), (Origin::Descriptions, "descriptions")]
            .into_iter()
            .flat_map(|(origin, part)| ARCHITECTURES.map(|it| Slot::new(&root, part, origin, it)));
        Self { slots: slots.collect(), perf_list: root.join("descriptions/perf-list.json") }
    }

    /// A machine's catalog, with the imported table for each type of core that it knows.
    ///
    /// It looks up one file, and if that exists reads one more. Fails if the imported source is
    /// needed and unreadable; [`Catalog::new`] still works then.
    pub fn catalog<'a>(&'a self, machine: &'a Machine<'a>) -> Result<Catalog<'a>, Error> {
        Ok(match self.table(machine)? {
            Some(table) => Catalog::with_table(machine, table),
            None => Catalog::new(machine),
        })
    }

    /// The imported table for a machine's architecture, which [`Store::catalog`] uses.
    pub fn table(&self, machine: &Machine<'_>) -> Result<Option<Table<'_>>, Error> {
        self.imported_table(Origin::Imported, machine)
    }

    /// Every imported table and then every built-in one, as `Machine::assume` takes them.
    pub fn tables(&self) -> Result<Vec<Table<'_>>, Error> {
        let imported = self.slots.iter().filter(|slot| slot.origin == Origin::Imported);
        let imported = imported.filter_map(|slot| slot.table().transpose());
        let imported: Vec<_> = imported.collect::<Result<_, _>>()?;
        Ok([imported, Table::builtin().collect()].concat())
    }

    /// The project's descriptions for a machine, and all that were imported.
    pub fn glossary(&self, machine: &Machine<'_>) -> Result<Glossary, Error> {
        let mut glossary = Glossary::new(self.catalog(machine)?);
        if let Some(table) = self.imported_table(Origin::Descriptions, machine)? {
            glossary.imported.add_catalog(Catalog::with_table(machine, table));
        }
        if let Some(list) = self.read_perf_list()? {
            glossary.imported.append(list);
        }
        Ok(glossary)
    }

    /// What is built in, and then what is imported. A damaged import spoils only its own item.
    pub fn summaries(&self) -> Vec<Result<Summary, Error>> {
        let builtin = Summary::of_builtin().map(Ok);
        let imported = self.slots.iter().filter_map(|slot| {
            Some(slot.table().transpose()?.map(|table| Summary::of_table(table, slot.origin)))
        });
        let listed = self.read_perf_list().transpose().map(|list| Ok(list?.summary()));
        builtin.chain(imported).chain(listed).collect()
    }

    /// Removes what was imported for one architecture, or everything. Says whether there was any.
    ///
    /// The output of `perf list -j` has no architecture, and goes only with everything. Fails for an
    /// unknown architecture.
    pub fn forget(&mut self, architecture: Option<&str>) -> Result<bool, Error> {
        if let Some(name) = architecture.filter(|name| !ARCHITECTURES.contains(name)) {
            let known = ARCHITECTURES.join(", ");
            return Err(Error::new(name, format_args!("not an architecture; there are {known}")));
        }
        let mut was_any = architecture.is_none() && remove(&self.perf_list)?;
        for slot in &mut self.slots {
            if architecture.is_none_or(|name| name == slot.architecture) {
                was_any |= slot.clear()?;
            }
        }
        Ok(was_any)
    }

    fn imported_table(
        &self,
        origin: Origin,
        machine: &Machine<'_>,
    ) -> Result<Option<Table<'_>>, Error> {
        let wanted = (origin, architecture_of(machine));
        let slot = self.slots.iter().find(|slot| (slot.origin, slot.architecture) == wanted);
        slot.map_or(Ok(None), Slot::table)
    }

    fn read_perf_list(&self) -> Result<Option<ImportedTexts>, Error> {
        let path = &self.perf_list;
        let Some(json) = if_present(path, fs::read(path))? else { return Ok(None) };
        ImportedTexts::of_perf_list(path, &pmuscope_text::to_string(&json)).map(Some)
    }
}

/// The outcome of an operation on a file that need not exist.
fn if_present<T>(path: &Path, outcome: io::Result<T>) -> Result<Option<T>, Error> {
    use io::ErrorKind::{NotADirectory, NotFound};

    match outcome {
        Ok(value) => Ok(Some(value)),
        // Service accounts often have `/dev/null` for a home.
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) => Err(Error::new(path.display(), error)),
    }
}

/// Removes a file, and says whether it existed.
fn remove(path: &Path) -> Result<bool, Error> {
    Ok(if_present(path, fs::remove_file(path))?.is_some())
}

/// How a table came to be available.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The table is linked into the program.
    BuiltIn,
    /// The table was imported, and is laid over the built-in one.
    Imported,
    /// Only the table's descriptions were imported.
    Descriptions,
}

impl Origin {
    /// Reads what is imported in this way. Descriptions alone need nothing from the built-in tables.
    fn read(self, source: &Source) -> Result<Vec<Architecture>, Error> {
        if self == Self::Imported { source.read_over_builtin() } else { source.read() }
    }
}

/// What one table, or one set of descriptions, holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// Whether it is built in or imported.
    pub origin: Origin,
    /// The architecture, which is `None` for the output of `perf list -j`.
    pub architecture: Option<String>,
    /// Where the data came from: `Linux 7.2.13`, `perf list`, or a fingerprint.
    pub source: String,
    /// The number of CPU models, which is zero for the output of `perf list -j`.
    pub models: usize,
    /// The number of events, summed over the models.
    pub events: usize,
    /// The number of metrics, summed over the models.
    pub metrics: usize,
    /// The entries that could not be encoded, with the reasons. Only importing finds them.
    pub left_out: Vec<Error>,
}

impl Summary {
    /// One for each table that is linked into the program.
    pub fn of_builtin() -> impl Iterator<Item = Self> {
        Table::builtin().map(|table| Self::of_table(table, Origin::BuiltIn))
    }

    fn of_table(table: Table<'_>, origin: Origin) -> Self {
        Self {
            origin,
            architecture: Some(table.architecture().to_owned()),
            source: table.source().to_owned(),
            models: table.models().count(),
            events: table.event_count(),
            metrics: table.metric_count(),
            left_out: Vec::new(),
        }
    }
}

/// Tells the architecture from the form of a CPU's identifier, so that no other table is read.
pub(crate) fn architecture_of(machine: &Machine<'_>) -> &'static str {
    let cpu_id = machine.identity().id();
    match cpu_id.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16)) {
        None if cpu_id.starts_with("IBM") => "s390",
        // Only its PMU's name may tell what an Arm core is.
        None if machine.pmus().any(|pmu| pmu.name().starts_with("armv")) => "arm64",
        None => "x86",
        // Three registers, joined by dashes.
        Some(Err(_)) => "riscv",
        // A MIDR may name no implementer, and its upper half is then only the architecture field.
        Some(Ok(register)) if register >> 16 == 0xf => "arm64",
        // The byte in which a MIDR names the implementer is zero in a POWER version register.
        Some(Ok(register)) if register >> 24 == 0 => "powerpc",
        Some(Ok(_)) => "arm64",
    }
}
