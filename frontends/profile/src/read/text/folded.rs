//! Folded stacks: `outer;inner WEIGHT` on each line.

use super::Parser;
use crate::model::{FrameId, Id, Origin, Symbol, Tallies, Task, TaskId};
use crate::{Event, Key, Profile};

/// Adding up a file of these cannot overflow.
const HEAVIEST: f64 = 1e200;

#[derive(Default)]
pub(super) struct Folded {
    profile: Profile,
    tallies: Tallies,
}

/// The first of the unbroken run of stacks that holds the first one with a caller, or that ends the
/// text if there is none.
pub(super) fn start<'l>(lines: impl Iterator<Item = &'l str>) -> Option<usize> {
    let mut start = None;
    for (position, line) in lines.enumerate().filter(|(_, line)| !is_remark(line)) {
        match parse(line) {
            Some((stack, _)) if stack.contains(';') => return start.or(Some(position)),
            // Above the first stack, `program: message 12` is a log line.
            Some((stack, _)) if start.is_some() || !stack.contains(": ") => {
                start = start.or(Some(position));
            }
            _ => start = None,
        }
    }
    start
}

fn is_remark(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || line == "#" || line.starts_with("# ")
}

fn parse(line: &str) -> Option<(&str, f64)> {
    let (stack, weight) = line.trim().rsplit_once([' ', '\t'])?;
    let weight = weight.parse::<f64>().ok().filter(|weight| (0.0..HEAVIEST).contains(weight))?;
    Some((stack.trim_end(), weight.abs()))
}

impl Parser for Folded {
    fn take(&mut self, line: &str) -> Result<(), &'static str> {
        if is_remark(line) {
            return Ok(());
        }
        let (stack, weight) = parse(line)
            .ok_or("expected a folded stack: names with `;` between them, a space and a weight")?;
        let Profile { code, stacks, .. } = &mut self.profile;
        // Names, functions and frames are one to one here, so they have the same numbers.
        let frames = stack.split(';').map(|name| {
            let name = code.names.intern(name);
            if name.index() == code.frames.len() {
                let function = code.functions.add(Symbol::new(name, None));
                code.add_frame(function, 0);
            }
            FrameId::new(name.index())
        });
        let stack = stacks.intern(frames).ok_or("expected a stack")?;
        self.tallies.add(Origin { task: TaskId::new(0), cpu: None, stack }, weight);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Profile {
        let event = Event { has_stacks: true, keys: vec![Key::Symbol], ..Event::default() };
        Profile {
            events: vec![Event { samples: None, ..event.with_tallies(self.tallies) }],
            tasks: vec![Task::default()],
            ..self.profile
        }
    }
}
