//! Finding the stacks that do not reach their thread's first function.
//!
//! An unwinder says how it ended. A chain of frame pointers does not, and even a whole one may end in
//! data, so it is judged by its outermost frame.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::file_name;
use crate::model::{BrokenStacks, Flaw, FrameId, FunctionId, Id, Link, Tally};
use crate::{Event, Function, Profile};

/// The default of `kernel.perf_event_max_stack`.
const USUAL_MOST_FRAMES: u32 = 127;

/// The functions that start a thread in glibc, musl and Bionic, and the program's own.
const FIRST_FUNCTIONS: [&str; 17] = [
    "main",
    "_start",
    "_start_main",
    "__libc_start_main",
    "__libc_start_main_impl",
    "__libc_start_call_main",
    "libc_start_main_stage2",
    "__libc_init",
    "start_thread",
    "thread_start",
    "__start_thread",
    "__pthread_start",
    "__start_context",
    "clone",
    "clone3",
    "__clone",
    "__clone3",
];

/// How an unwinder ended at a stack's outermost frame: with a flaw, or with `None` at the first function.
pub(crate) type Endings = HashMap<FrameId, Option<Flaw>>;

/// What is known of how an event's chains were made.
#[derive(Clone, Copy)]
pub(crate) struct Method {
    /// The flaw of a chain that just ends early.
    pub(crate) flaw: Flaw,
    /// The most frames of a chain, if the input says.
    pub(crate) most_frames: Option<u32>,
}

/// The outer end of a stack.
#[derive(Clone, Copy)]
struct Outline {
    outermost: FrameId,
    /// The function that the outermost one called. A call into the kernel is none.
    callee: Option<FunctionId>,
    /// The number of frames that are not inlined.
    frames: u32,
}

/// What a function says of a stack that it is the outermost of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Root {
    /// Nothing is beyond it: it is a thread's first function, or the thread has no user side.
    First,
    /// The dynamic loader, which runs before the program does.
    Loader,
    /// Go's runtime, in which goroutines and the scheduler's own stacks start.
    Go,
    /// Start-up code that has been stripped would look like this.
    Unnamed {
        is_libc: bool,
    },
    Other,
}

struct Checker<'p> {
    profile: &'p Profile,
    endings: &'p Endings,
    /// By stack.
    outlines: Vec<Outline>,
    /// By function, for those that are the outermost of a stack.
    roots: Vec<Option<Root>>,
    callers_of_main: HashSet<FunctionId>,
}

/// Gives each event that has stacks its share of broken ones. `methods` has one for each event.
pub(crate) fn measure(
    profile: &mut Profile,
    endings: &Endings,
    methods: impl Iterator<Item = Method>,
) {
    if !profile.events.iter().any(Event::has_stacks) {
        return;
    }
    let checker = Checker::new(profile, endings);
    let measured: Vec<_> =
        profile.events.iter().zip(methods).map(|(event, it)| checker.measure(event, it)).collect();
    for (event, broken_stacks) in profile.events.iter_mut().zip(measured) {
        event.broken_stacks = broken_stacks;
    }
}

impl<'p> Checker<'p> {
    fn new(profile: &'p Profile, endings: &'p Endings) -> Self {
        let code = &profile.code;
        let mut outlines = Vec::<Outline>::with_capacity(profile.stacks.nodes().len());
        let (mut roots, mut callers_of_main) = (vec![None; code.functions.len()], HashSet::new());
        for &Link { parent, value } in profile.stacks.nodes() {
            let frame = code.frame(value);
            let function = code.function(frame.function);
            let mut outline = if let Some(parent) = parent {
                outlines[parent.index()]
            } else {
                roots[frame.function.index()].get_or_insert_with(|| Root::of(function));
                Outline { outermost: value, callee: None, frames: 0 }
            };
            outline.frames += u32::from(!frame.is_inlined);
            if outline.frames == 2 && !frame.is_inlined && !function.is_kernel() {
                outline.callee = Some(frame.function);
                if function.name() == "main" {
                    callers_of_main.insert(code.frame(outline.outermost).function);
                }
            }
            outlines.push(outline);
        }
        Self { profile, endings, outlines, roots, callers_of_main }
    }

    fn measure(&self, event: &Event, method: Method) -> Option<BrokenStacks> {
        let total = event.period.filter(|&period| period > 0.0 && event.has_stacks)?;
        // A limit that was raised shows in the deepest chain, which the link register may have added to.
        let deepest = event.tallies.iter().map(|tally| self.outline(tally).frames).max()?;
        let most_frames = method.most_frames.unwrap_or(deepest.max(USUAL_MOST_FRAMES + 1) - 1);
        let mut periods = BTreeMap::<_, f64>::new();
        for thread in event.tallies.chunk_by(|a, b| a.origin.task == b.origin.task) {
            let start = self.unnamed_start(thread, most_frames);
            for tally in thread {
                if let Some(flaw) = self.flaw(self.outline(tally), start, method.flaw, most_frames)
                {
                    *periods.entry(flaw).or_default() += tally.weight.period;
                }
            }
        }
        let share = (periods.values().fold(0.0, |sum, period| sum + period) / total).min(1.0);
        let flaw = periods.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(flaw, _)| flaw);
        Some(BrokenStacks { share, flaw })
    }

    /// What is wrong with a stack, in a thread that may `start` in a function with no name.
    fn flaw(
        &self,
        outline: Outline,
        start: Option<FunctionId>,
        usual: Flaw,
        most_frames: u32,
    ) -> Option<Flaw> {
        let (function, root) = self.root(outline);
        match (self.endings.get(&outline.outermost), root) {
            (Some(None), _) | (_, Root::First) => None,
            (Some(Some(Flaw::StackExhausted)), _) => Some(Flaw::StackExhausted),
            (_, Root::Loader) => None,
            (_, Root::Go) if outline.callee.is_some() => None,
            (Some(&flaw), _) => flaw,
            (None, _) if Some(function) == start && outline.callee.is_some() => None,
            (None, _) if outline.frames >= most_frames => Some(Flaw::TooManyFrames),
            (None, _) => Some(usual),
        }
    }

    /// The function with no name that a thread started in, if one seems to be.
    ///
    /// A thread has only one. It is the one that calls `main`, or else the heaviest in the C library,
    /// or for a static program one that is the outermost caller in most of the samples.
    fn unnamed_start(&self, thread: &[Tally], most_frames: u32) -> Option<FunctionId> {
        let (mut periods, mut total) = (BTreeMap::<_, f64>::new(), 0.0);
        for tally in thread {
            let outline = self.outline(tally);
            total += tally.weight.period;
            match self.root(outline) {
                _ if outline.callee.is_none() || outline.frames >= most_frames => {}
                (function, Root::Unnamed { is_libc }) => {
                    let rank = (self.callers_of_main.contains(&function), is_libc);
                    *periods.entry((rank, function)).or_default() += tally.weight.period;
                }
                _ => {}
            }
        }
        let best = periods.into_iter().max_by(|a, b| a.0.0.cmp(&b.0.0).then(a.1.total_cmp(&b.1)));
        let (((calls_main, is_libc), function), period) = best?;
        (calls_main || is_libc || period > total / 2.0).then_some(function)
    }

    fn outline(&self, tally: &Tally) -> Outline {
        self.outlines[tally.origin.stack.index()]
    }

    fn root(&self, outline: Outline) -> (FunctionId, Root) {
        let function = self.profile.code.frame(outline.outermost).function;
        (function, self.roots[function.index()].unwrap_or(Root::Other))
    }
}

impl Root {
    fn of(function: Function<'_>) -> Self {
        let file = file_name(function.path().unwrap_or_default());
        let is_file = |starts: &[&str]| starts.iter().any(|start| file.starts_with(start));
        let name = function.name().split(['@', '(']).next().unwrap_or_default();
        let name = name.trim_start_matches("__GI_");
        if function.is_kernel() || FIRST_FUNCTIONS.contains(&name) {
            Self::First
        } else if is_file(&["ld-linux", "ld-2.", "ld64.so", "linker"]) {
            Self::Loader
        } else if name.starts_with("runtime.") {
            Self::Go
        } else if function.symbol().is_unnamed {
            Self::Unnamed { is_libc: is_file(&["libc.so", "libc-2.", "libpthread", "ld-musl"]) }
        } else {
            Self::Other
        }
    }
}
