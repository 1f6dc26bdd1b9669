//! The machine that a command is about: this one, a saved one or an assumed one.

use std::path::Path;

use pmuscope_core::{Catalog, ErrorKind, Kernel, Machine, Table};
use pmuscope_sys::Linux;

use crate::args::MachineArgs;
use crate::failure::{CANNOT_BE_DONE, Failure, WRONG_USAGE};
use crate::message::{Message, shortened};
use crate::saved_machine::SavedMachine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Live,
    Saved,
    Assumed,
}

pub(crate) struct Host {
    pub(crate) origin: Origin,
    pub(crate) kernel: Box<dyn Kernel>,
    pub(crate) machine: Machine<'static>,
}

impl Host {
    pub(crate) fn new(args: &MachineArgs) -> Result<Self, Failure> {
        let (origin, kernel): (_, Box<dyn Kernel>) = match (&args.machine, &args.model) {
            (Some(folder), _) => (Origin::Saved, Box::new(SavedMachine::new(folder))),
            (None, Some(_)) => (Origin::Assumed, Box::new(SavedMachine::empty())),
            (None, None) => (Origin::Live, Box::new(Linux::new())),
        };
        let machine = match (&args.machine, &args.model) {
            (Some(folder), _) => read_saved(&*kernel, folder)?,
            (None, Some(model)) => assume(model)?,
            (None, None) => Machine::discover(&*kernel)?,
        };
        Ok(Self { origin, kernel, machine })
    }

    pub(crate) fn catalog(&self) -> Catalog<'_> {
        Catalog::new(&self.machine)
    }

    /// What `--model` had to make up.
    pub(crate) fn assumptions(&self) -> Option<String> {
        (self.origin == Origin::Assumed).then(|| {
            format!(
                "assuming the CPU {} in one socket, with CPUs {}, SMT {}, no NMI watchdog and no \
                 uncore PMU",
                self.machine.identity().id(),
                self.machine.online_cpus(),
                if self.machine.is_smt_active() { "on" } else { "off" },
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

fn assume(model: &str) -> Result<Machine<'static>, Failure> {
    Machine::assume(model, Table::builtin()).map_err(|error| {
        if error.kind() != ErrorKind::UnknownModel {
            return error.into();
        }
        let names = Table::builtin().flat_map(Table::cpu_names).map(|(name, _)| name);
        Message::new(format_args!("{error}: {}", shortened(model)))
            .suggesting(model, names, "`pmuscope tables --models` lists the models")
            .failure(WRONG_USAGE)
    })
}
