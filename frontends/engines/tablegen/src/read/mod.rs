//! Turns a source's files into architectures.
//!
//! The first line of a `mapfile.csv` that matches a CPU's identifier selects its model. Events that
//! Arm's data leaves unnamed get names from `data/arm-event-names.txt`, or else one such as
//! `imp_0xc6`. Formulas stay the source's text. The tables differ from their sources in these ways:
//!
//! - Six Intel fixed-counter events have made-up codes or none, and get the architectural ones.
//! - Bonnell, Silvermont, Nehalem and Westmere number their fixed counters from 1, and count one
//!   too many. They get three, numbered from 0.
//! - Five load-latency events have `MSRIndex` and no `MSRValue`, and get no `ldlat` term.
//! - Linux gives its Neoverse V3 table only to the `V3AE`. Both cores get it.
//! - Arm's data gives the Cortex-A8's own events the names that their codes have on later cores.
//!   They are named for what they count.
//! - perf's `tool` events, and the metrics that its scripts generate, are left out.

pub(crate) mod arm;
mod counters;
mod entry;
mod event;
pub(crate) mod generic;
mod linux;
mod perfmon;
mod topic;
mod units;
pub(crate) mod value;

use std::cell::OnceCell;

use pmuscope_core::Table;

pub(crate) use self::units::pmu_name;
use crate::source::ARCHITECTURES;
use crate::{Architecture, Error, Format, Source, unpack};

/// What comes between the names of the releases that a table is made from.
const AND: &str = ", ";

impl Source {
    /// Reads every supported architecture that is present, then `common` if that is.
    ///
    /// Fails at the first entry that makes no sense. One that makes sense but cannot be encoded is
    /// [left out](Architecture::left_out). Neither gives a wrong encoding.
    pub fn read(&self) -> Result<Vec<Architecture>, Error> {
        self.read_with(|_| Ok(()))
    }

    /// Reads it as [`Source::read`] does. What the `earlier` tables have from a format that this
    /// source lacks is kept.
    pub fn read_keeping(&self, earlier: &[Table<'_>]) -> Result<Vec<Architecture>, Error> {
        self.read_with(|architecture| {
            let Some(table) = table_for(architecture, earlier.iter().copied()) else {
                return Ok(());
            };
            let is_lacking = |release: &&str| {
                let mut vendors = Format::ALL.into_iter().filter(|&it| it != Format::Linux);
                vendors.any(|format| release.starts_with(format.label()) && !self.has(format))
            };
            let kept: Vec<_> = table.source().split(AND).filter(is_lacking).collect();
            if kept.is_empty() {
                return Ok(());
            }
            architecture.source = [architecture.source.clone(), kept.join(AND)].join(AND);
            architecture.add_missing(unpack::cpus(table))
        })
    }

    /// Reads it as an import: each CPU also keeps what the built-in tables have for it.
    pub(crate) fn read_over_builtin(&self) -> Result<Vec<Architecture>, Error> {
        self.read_with(|architecture| {
            table_for(architecture, Table::builtin()).map_or(Ok(()), |it| architecture.lay_over(it))
        })
    }

    /// Reads each architecture from all formats, and lets `merge` add to it before it is finished.
    fn read_with(
        &self,
        merge: impl Fn(&mut Architecture) -> Result<(), Error>,
    ) -> Result<Vec<Architecture>, Error> {
        let releases = Format::ALL.map(|format| (format, OnceCell::new()));
        let name_of = |formats: &[Format]| {
            let used = releases.iter().filter(|(format, _)| formats.contains(format));
            let names =
                used.map(|(format, name)| name.get_or_init(|| self.release(*format)).clone());
            self.given_name().map_or_else(|| names.collect::<Vec<_>>().join(AND), str::to_owned)
        };
        let mut all = Vec::new();
        for name in ARCHITECTURES {
            let (mut architecture, mut formats) = (None::<Architecture>, Vec::new());
            for format in Format::ALL {
                let Some(part) = self.read_part(format, name)? else { continue };
                formats.push(format);
                match &mut architecture {
                    Some(earlier) => earlier.add_missing(part)?,
                    None => architecture = Some(part),
                }
            }
            if let Some(architecture) = architecture {
                let mut architecture =
                    Architecture { name, source: name_of(&formats), ..architecture };
                merge(&mut architecture)?;
                all.push(architecture.finish()?);
            }
        }
        let common = linux::read_common(self)?;
        all.extend(common.map(|it| Architecture { source: name_of(&[Format::Linux]), ..it }));
        Ok(all)
    }

    /// What one format has for an architecture, if anything.
    fn read_part(&self, format: Format, name: &'static str) -> Result<Option<Architecture>, Error> {
        let folder = format.folder(name).filter(|&it| self.has_folder(it));
        let Some(folder) = folder else { return Ok(None) };
        let part = match format {
            Format::Linux => return linux::read(self, name),
            Format::Perfmon => perfmon::read(self, folder)?,
            Format::ArmTelemetry => arm::read_telemetry(self.json_in(folder))?,
            Format::ArmData => arm::read_data(self.json_in(folder))?,
        };
        if part.models.is_empty() {
            return Err(Error::new(
                folder,
                "none of these files has the events of a CPU that runs Linux",
            ));
        }
        Ok(Some(part))
    }
}

fn table_for<'t>(
    architecture: &Architecture,
    mut tables: impl Iterator<Item = Table<'t>>,
) -> Option<Table<'t>> {
    tables.find(|table| table.architecture() == architecture.name)
}

fn last_part(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, last)| last)
}
