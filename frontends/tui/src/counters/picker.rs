//! Choosing whom to watch.

use std::ffi::OsString;

use pmuscope_host::Subject;

use crate::search::Query;
use crate::tree::{Arena, Outline};

pub(super) struct Picker {
    processes: Vec<(u32, String)>,
    pub(super) typed: String,
    /// The subjects to choose from, each with what its row says.
    pub(super) choices: Arena<(Subject, String)>,
    pub(super) outline: Outline,
}

impl Picker {
    pub(super) fn new(processes: Vec<(u32, String)>) -> Self {
        let (choices, outline) = Default::default();
        let mut picker = Self { processes, typed: String::new(), choices, outline };
        picker.refresh();
        picker
    }

    /// Lists what matches the typed text, and last that text as a command.
    pub(super) fn refresh(&mut self) {
        let query = Query::new(&self.typed);
        let system = (Subject::System, Subject::System.to_string());
        let processes = (self.processes.iter())
            .map(|(pid, command)| (Subject::Processes(vec![*pid]), format!("{pid:>7}  {command}")));
        let words = shlex::split(&self.typed).filter(|words| !words.is_empty());
        let command = words.map(|words| {
            let words = words.into_iter().map(OsString::from).collect();
            (Subject::Command(words), format!("run: {}", self.typed.trim()))
        });
        let running = [system].into_iter().chain(processes).filter(|(_, text)| query.is_in(text));
        (self.choices, self.outline) = Default::default();
        for choice in running.chain(command) {
            self.choices.add(None, choice);
        }
    }

    pub(super) fn current(&self) -> Option<Subject> {
        self.outline.cursor(&self.choices).map(|row| self.choices[row].0.clone())
    }
}
