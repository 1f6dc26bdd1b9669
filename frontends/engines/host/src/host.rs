//! The machine that a command is about: this one, a remote one, a saved one or an assumed one.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use pmuscope_core::internal::{Interpreter, SharedCatalog};
use pmuscope_core::{
    Catalog, Clock, Error, ErrorKind, Kernel, Machine, MetricDefinition, Planner, Scope, Table,
};
use pmuscope_sys::Linux;
use pmuscope_tablegen::{Glossary, Store};

use crate::failure::{CANNOT_BE_DONE, Failure, WRONG_USAGE};
use crate::message::{Message, Warn, shortened};
use crate::remote::{Remote, Transport};
use crate::running::Running;
use crate::saved_machine::SavedMachine;
use crate::store::{all_tables, store, unless_damaged};

/// Where a [`Host`]'s description of its machine comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A running machine, on which counters can be opened.
    Live,
    /// A saved machine's folder, or a recording.
    Saved,
    /// The name of a CPU model.
    Assumed,
    /// Nowhere: imported counts did not name their machine.
    Unknown,
}

/// The choice of a machine, and of the metric files to add to its catalog.
#[derive(Clone, Copy)]
pub struct HostOptions<'a> {
    /// The folder of a saved machine. With no model or remote either, the machine is the local one.
    pub machine: Option<&'a Path>,
    /// The name or identifier of a CPU to assume.
    pub model: Option<&'a str>,
    /// The way to another running machine.
    pub remote: Option<&'a Transport>,
    /// The user's files of metrics, in perf's JSON.
    pub metrics_files: &'a [PathBuf],
    /// Receives the warnings about damaged tables and faulty metrics.
    pub warn: Warn,
}

impl HostOptions<'_> {
    /// The local machine, with no files of metrics.
    pub fn new(warn: Warn) -> Self {
        Self { machine: None, model: None, remote: None, metrics_files: &[], warn }
    }

    /// Whether the machine is a saved or an assumed one.
    pub(crate) fn names_machine(self) -> bool {
        self.machine.is_some() || self.model.is_some()
    }
}

/// A machine with its kernel, its clock and its catalog. Its clones share them.
#[derive(Clone)]
pub struct Host {
    /// Where the machine's description comes from.
    pub origin: Origin,
    kernel: Rc<dyn Kernel>,
    clock: Rc<dyn Clock>,
    running: Rc<Running>,
    catalog: SharedCatalog<'static>,
    store: Option<&'static Store>,
    pub(crate) warn: Warn,
}

impl Host {
    /// The host that `options` choose, with only the tables' metrics.
    pub fn without_user_metrics(options: HostOptions<'_>) -> Result<Self, Failure> {
        let warn = options.warn;
        match (options.machine, options.model) {
            (Some(folder), _) => {
                let kernel = Rc::new(SavedMachine::new(folder));
                Ok(Self::of(read_saved(&*kernel, folder)?, Origin::Saved, kernel, store(), warn))
            }
            (None, Some(model)) => Self::assumed(model, warn),
            (None, None) => {
                let remote = options.remote.map(|it| Remote::connect(it, warn)).transpose()?;
                let running = Rc::new(
                    remote.map_or(Running::Local(Linux::new()), |it| Running::Remote(it.into())),
                );
                let host = Self::of(
                    Machine::discover(&*running)?,
                    Origin::Live,
                    running.clone(),
                    store(),
                    warn,
                );
                Ok(Self { clock: running.clone(), running, ..host })
            }
        }
    }

    /// The host for a running machine other than the local one. It has only the built-in tables.
    pub fn running(kernel: Rc<impl Kernel + Clock + 'static>, warn: Warn) -> Result<Self, Failure> {
        let host = Self::of(Machine::discover(&*kernel)?, Origin::Live, kernel.clone(), None, warn);
        Ok(Self { clock: kernel, ..host })
    }

    /// The host for a CPU model, by its name or identifier.
    pub fn assumed(model: &str, warn: Warn) -> Result<Self, Failure> {
        Ok(Self::without_files(assume(model, &all_tables(store(), warn))?, Origin::Assumed, warn))
    }

    /// The host for counts that do not name their machine.
    pub(crate) fn unknown(core_pmus: &[&str], warn: Warn) -> Result<Self, Failure> {
        Ok(Self::without_files(Machine::generic(core_pmus)?, Origin::Unknown, warn))
    }

    /// The host for a machine of which nothing is known but its description.
    pub(crate) fn without_files(machine: Machine<'static>, origin: Origin, warn: Warn) -> Self {
        Self::of(machine, origin, Rc::new(SavedMachine::EMPTY), store(), warn)
    }

    fn of(
        machine: Machine<'static>,
        origin: Origin,
        kernel: Rc<dyn Kernel>,
        store: Option<&'static Store>,
        warn: Warn,
    ) -> Self {
        let imported = store.and_then(|store| unless_damaged(store.table(&machine), warn)?);
        let catalog = SharedCatalog::new(machine, imported);
        let running = Rc::new(Running::Local(Linux::new()));
        Self { origin, kernel, clock: running.clone(), running, catalog, store, warn }
    }

    /// Replaces the user's metrics, and checks none of them.
    pub fn set_metrics(&mut self, definitions: Vec<MetricDefinition<'static>>) {
        self.catalog.set_metrics(definitions);
    }

    /// The machine's files and counters. Only a live machine opens counters.
    pub fn kernel(&self) -> &dyn Kernel {
        &*self.kernel
    }

    /// The machine that commands are started on. It is the local one, unless the host is a remote one.
    pub fn running_machine(&self) -> &Running {
        &self.running
    }

    /// Whether it is a remote machine whose link has been lost.
    pub fn is_lost(&self) -> bool {
        self.running.as_remote().is_some_and(|remote| remote.is_lost())
    }

    /// The clock that times a live machine's counts.
    pub fn clock(&self) -> &dyn Clock {
        &*self.clock
    }

    /// The machine's CPUs and PMUs.
    pub fn machine(&self) -> &Machine<'_> {
        self.catalog().machine()
    }

    /// The machine's events and metrics, and the user's metrics.
    pub fn catalog(&self) -> Catalog<'_> {
        self.catalog.get()
    }

    /// A share in the catalog, which can go to another thread.
    pub fn shared_catalog(&self) -> SharedCatalog<'static> {
        self.catalog.clone()
    }

    /// An empty planner for the machine.
    pub fn planner(&self, scope: Scope<'_>) -> Result<Planner<'_>, Error> {
        Planner::new(self.catalog(), self.kernel(), scope)
    }

    /// An interpreter of the machine's and the user's formulas.
    pub fn interpreter(&self) -> Result<Interpreter<'_>, Error> {
        Interpreter::new(self.catalog(), self.kernel())
    }

    /// The imported tables, and then the built-in ones.
    pub fn tables(&self) -> Vec<Table<'static>> {
        all_tables(self.store, self.warn)
    }

    /// The descriptions of the machine's events and metrics, with any that the user has imported.
    pub fn glossary(&self) -> Glossary {
        let imported =
            self.store.and_then(|store| unless_damaged(store.glossary(self.machine()), self.warn));
        imported.unwrap_or_else(|| Glossary::new(self.catalog()))
    }

    /// A note on what was assumed of the machine. `None` unless it is an assumed one.
    pub fn assumptions(&self, smt: Option<bool>) -> Option<String> {
        (self.origin == Origin::Assumed).then(|| {
            format!(
                "assuming the CPU {} in one socket, with CPUs {}, SMT {}, no NMI watchdog and no \
                 uncore PMU",
                self.machine().identity().id(),
                self.machine().online_cpus(),
                if smt.unwrap_or(self.machine().is_smt_active()) { "on" } else { "off" },
            )
        })
    }
}

fn read_saved(kernel: &dyn Kernel, folder: &Path) -> Result<Machine<'static>, Failure> {
    Machine::discover(kernel).map_err(|error| {
        let cause = folder.read_dir().err().map_or(error.to_string(), |error| error.to_string());
        Message::new(format_args!("{} is not a saved machine: {cause}", folder.display()))
            .hint("--machine takes a folder that holds `sys`, `proc` and `cpuid`")
            .failure(CANNOT_BE_DONE)
    })
}

fn assume(model: &str, tables: &[Table<'_>]) -> Result<Machine<'static>, Failure> {
    Machine::assume(model, tables.iter().copied()).map_err(|error| {
        if error.kind() != ErrorKind::UnknownModel {
            return error.into();
        }
        let message = Message::new(format_args!("{error}: {}", shortened(model)));
        let names = tables.iter().copied().flat_map(Table::cpu_names).map(|(name, _)| name);
        let message = match with_steppings(model, tables).as_slice() {
            [] => message.suggesting(model, names, "`pmuscope tables --models` lists the models"),
            choices => message.hint(format_args!(
                "its table depends on the stepping, which follows in hexadecimal: {}",
                choices.join(", ")
            )),
        };
        message.failure(WRONG_USAGE)
    })
}

/// An x86 identifier with the first stepping of each table that it can then have, and that table.
fn with_steppings(identifier: &str, tables: &[Table<'_>]) -> Vec<String> {
    let mut found: Vec<_> = (0..16)
        .map(|stepping| format!("{identifier}-{stepping:X}"))
        .filter_map(|id| Some((tables.iter().find_map(|it| it.model_for(&id))?.name(), id)))
        .collect();
    found.dedup_by_key(|(name, _)| *name);
    found.iter().map(|(name, id)| format!("{id} is {name}")).collect()
}
