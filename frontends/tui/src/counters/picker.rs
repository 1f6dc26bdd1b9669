//! Choosing whom to watch.

use std::ffi::OsString;

use pmuscope_host::Subject;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::palette::{CURSOR, KEY, PLAIN, STRONG};
use crate::search::Query;
use crate::text::{below, draw_heading, draw_line, span};
use crate::tree::{Arena, Outline, draw_tree};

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

/// The part of the body that has the choices.
pub(super) fn list_area(body: Rect) -> Rect {
    below(body, 3)
}

pub(super) fn draw(picker: &Picker, screen: &mut Buffer, area: Rect) {
    let rest = draw_heading(screen, area, span("Whom to watch", STRONG), Span::default());
    let prompt =
        [("Find a process, or type a command: ", KEY), (&picker.typed, PLAIN), (" ", CURSOR)];
    let prompt: Line<'_> = prompt.into_iter().map(|(text, style)| span(text, style)).collect();
    draw_line(screen, Rect { height: rest.height.min(1), ..rest }, &prompt);
    draw_tree(screen, list_area(area), (&picker.choices, &picker.outline), |screen, id, row| {
        draw_line(screen, row, &span(&picker.choices[id].1, PLAIN).into());
        row
    });
}
