//! The vendors' events and metrics, read in place from packed tables.
//!
//! Nothing here allocates, and no accessor panics, whatever the bytes.

mod builtin;
mod cpu_id;
mod directory;
mod entries;
mod format;
mod row;
#[cfg(test)]
mod tests;
mod validate;

pub use builtin::BuiltinTables;
pub use cpu_id::State;
pub(crate) use cpu_id::cpu_id_matches;
pub(crate) use entries::DEFAULT_CORE;
pub use entries::{
    Category, CounterSet, Model, PmuLayout, TableEvent, TableMetric, TableNode, Unit,
};
pub use validate::TableError;

use cpu_id::{Midr, without_stepping};
use format::{RootColumn as Column, RuleColumn, Section};
use row::Row;

/// The events and metrics of every known CPU of one architecture.
///
/// ```
/// use pmuscope_core::Table;
///
/// let model = Table::builtin().find_map(|table| table.model_for("GenuineIntel-6-55-4"));
/// # #[cfg(feature = "x86")]
/// assert_eq!(model.map(|model| model.name()), Some("skylakex"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Table<'t>(Row<'t>);

impl<'t> Table<'t> {
    /// Reads a table that `pmuscope-tablegen` wrote, from bytes of any alignment.
    ///
    /// Validates all of it, and fails if it is cut short, malformed or of another format version.
    pub fn from_bytes(bytes: &'t [u8]) -> Result<Self, TableError> {
        validate::validate(bytes).map_err(TableError)?;
        Ok(Self(Row::first(bytes, Section::Root)))
    }

    /// The tables that the Cargo features `x86`, `arm64`, `riscv`, `powerpc` and `s390` link in.
    ///
    /// This reads none of their bytes.
    pub fn builtin() -> impl Iterator<Item = Table<'static>> {
        BuiltinTables::all().iter()
    }

    /// The architecture, spelt as its Cargo feature is.
    pub fn architecture(self) -> &'t str {
        self.0.text(Column::Architecture)
    }

    /// Every model, sorted by name.
    pub fn models(self) -> impl Iterator<Item = Model<'t>> {
        self.0.run(Column::Models).map(Model)
    }

    /// The model of a CPU, by its identifier in perf's form.
    ///
    /// An x86 identifier needs its stepping only where that decides the model, as it does for
    /// `GenuineIntel-6-55`. A MIDR such as `0x410fd490` may have leading zeros.
    pub fn model_for(self, cpu_id: &str) -> Option<Model<'t>> {
        let midr = Midr::parse(cpu_id);
        let any_stepping = without_stepping(cpu_id);
        let rule = self.0.run(Column::Rules).find(|rule| {
            let pattern = rule.run(RuleColumn::Pattern);
            if pattern.is_empty() {
                midr.is_some_and(|midr| midr.is_at_least(Midr(rule.number(RuleColumn::Midr))))
            } else {
                any_stepping.into_iter().chain([cpu_id]).any(|id| cpu_id::accepts(&pattern, id))
            }
        })?;
        Some(Model(rule.row(RuleColumn::Model)))
    }

    /// What every CPU has: the generic, cache and software events, and the default metrics.
    pub(crate) fn common() -> Model<'static> {
        Model(Row::first(COMMON, Section::Models))
    }

    /// The metrics over an architecture's common events, for a core with no tree. The best first.
    pub(crate) fn generic_units(self) -> impl Iterator<Item = Unit<'t>> {
        self.0.run(Column::GenericModels).map(Model).flat_map(Model::units)
    }

    fn units(self) -> impl Iterator<Item = Unit<'t>> {
        self.models().flat_map(Model::units).chain(self.system_units())
    }
}

#[doc(hidden)]
impl<'t> Table<'t> {
    /// Where the data came from, such as `Linux 7.2.13`.
    pub fn source(self) -> &'t str {
        self.0.text(Column::Source)
    }

    /// How many events it defines. One that several models have counts once for each.
    pub fn event_count(self) -> usize {
        self.units().map(|unit| unit.events().count()).sum()
    }

    /// How many metrics it defines. One that several models have counts once for each.
    pub fn metric_count(self) -> usize {
        self.units().map(|unit| unit.metrics().count()).sum()
    }

    /// The names by which a user may ask for a CPU, sorted, each with an identifier of that CPU.
    ///
    /// They are the models' names, and those of cores that share a model, such as `neoverse-v2`.
    pub fn cpu_names(self) -> impl Iterator<Item = (&'t str, &'t str)> {
        self.0.pairs(Column::CpuNames.into())
    }

    /// The units that belong to a system rather than to a CPU, and are chosen by identifier.
    pub fn system_units(self) -> impl Iterator<Item = Unit<'t>> {
        self.0.run(Column::SystemUnits).map(Unit)
    }

    /// The rules that choose a model, in order: a MIDR, or else an automaton, and the model.
    pub fn rules(self) -> impl Iterator<Item = (u32, impl Iterator<Item = State>, Model<'t>)> {
        self.0.run(Column::Rules).map(|rule| {
            let automaton = cpu_id::states(rule.run(RuleColumn::Pattern));
            (rule.number(RuleColumn::Midr), automaton, Model(rule.row(RuleColumn::Model)))
        })
    }
}

// The linked tables are read without validation, which would touch every page. A test validates them.
macro_rules! linked {
    ($name:literal) => {
        include_bytes!(concat!(env!("PMUSCOPE_TABLE_FOLDER"), "/", $name, ".table"))
    };
}

static COMMON: &[u8] = linked!("common");

static ARCHITECTURES: &[&[u8]] = &[
    #[cfg(feature = "x86")]
    linked!("x86"),
    #[cfg(feature = "arm64")]
    linked!("arm64"),
    #[cfg(feature = "riscv")]
    linked!("riscv"),
    #[cfg(feature = "powerpc")]
    linked!("powerpc"),
    #[cfg(feature = "s390")]
    linked!("s390"),
];
