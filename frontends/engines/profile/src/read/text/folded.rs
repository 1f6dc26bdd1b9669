//! Folded stacks: `outer;inner WEIGHT` on each line, or `outer;inner BEFORE AFTER` as
//! `difffolded.pl` writes them.

use hashbrown::HashSet;

use super::Parser;
use crate::model::{FrameId, Id, Origin, Symbol, Tallies, Task, TaskId};
use crate::{Event, Key, Profile};

/// Adding up a file of these cannot overflow.
const HEAVIEST: f64 = 1e200;
const TWO_COLUMNS: [&str; 2] = ["before", "after"];

pub(super) struct Folded {
    profile: Profile,
    /// One for each column of weights.
    tallies: Vec<Tallies>,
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

impl Folded {
    /// `lines` are the first of those that it will be given.
    pub(super) fn new<'l>(lines: impl Iterator<Item = &'l str> + Clone) -> Self {
        let stacks = lines.filter(|line| !is_remark(line)).filter_map(|line| Some(parse(line)?.0));
        // A name can end in a number too, as `worker 2` does. It shows when that name is a caller's.
        let callers: HashSet<_> = stacks.clone().flat_map(|it| it.rsplit(';').skip(1)).collect();
        let has_two = stacks.into_iter().all(|stack| {
            parse(stack).is_some()
                && !stack.rsplit(';').next().is_some_and(|it| callers.contains(it))
        });
        let mut profile = Profile::default();
        if has_two {
            profile.warn(
                "its lines end in two numbers, which are read as the weights before and after",
            );
        }
        let columns = if has_two { 2 } else { 1 };
        Self { profile, tallies: (0..columns).map(|_| Tallies::default()).collect() }
    }
}

impl Parser<'_> for Folded {
    fn take(&mut self, line: &str) -> Result<(), &'static str> {
        if is_remark(line) {
            return Ok(());
        }
        let (mut stack, weight) = parse(line)
            .ok_or("expected a folded stack: names with `;` between them, a space and a weight")?;
        let mut before = None;
        if self.tallies.len() == 2 {
            let first = parse(stack).ok_or("expected two weights, as the lines above have")?;
            (stack, before) = (first.0, Some(first.1));
        }
        let Profile { code, stacks, .. } = &mut self.profile;
        // Names, functions and frames are one to one here, so they have the same numbers.
        let frames = stack.split(';').map(|name| {
            let name = code.names.intern(name);
            if name.index() == code.frames.len() {
                let function = code.functions.add(Symbol::new(name, None));
                code.add_frame(function, 0, None);
            }
            FrameId::new(name.index())
        });
        let stack = stacks.intern(frames).ok_or("expected a stack")?;
        let origin = Origin { task: TaskId::new(0), cpu: None, stack };
        for (tallies, weight) in self.tallies.iter_mut().zip(before.into_iter().chain([weight])) {
            // Of two columns, a 0 stands for a stack that only the other has.
            if weight > 0.0 || before.is_none() {
                tallies.add(origin, weight);
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Profile {
        let are_named = self.tallies.len() == 2;
        let event = |(tallies, name): (Tallies, &str)| {
            let name = are_named.then(|| name.to_owned());
            let event =
                Event { name, has_stacks: true, keys: vec![Key::Symbol], ..Event::default() };
            Event { samples: None, ..event.with_tallies(tallies) }
        };
        let events = self.tallies.into_iter().zip(TWO_COLUMNS).map(event).collect();
        Profile { events, tasks: vec![Task::default()], ..self.profile }
    }
}
