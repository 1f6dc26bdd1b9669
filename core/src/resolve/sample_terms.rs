//! perf's terms that say what one event's samples hold, such as `call-graph=dwarf`.

use crate::syntax::Term;
use crate::{Attr, Error, Stacks};

/// The terms that have an effect. `period=` and `freq=` are the planner's.
const SUPPORTED: [&str; 5] = ["call-graph", "stack-size", "max-stack", "inherit", "no-inherit"];

const BUFFERS_ARE_DRAINED: &str = "no `overwrite`, which is not supported: every sample is saved";
const NO_HARDWARE_TRACE: &str = "no term for hardware traces, which are not supported";

/// The terms that are not supported, each with the value that asks for what is always so, and with
/// what is expected in place of another.
const UNSUPPORTED: [(&str, Option<&str>, &str); 10] = [
    ("time", Some("1"), "no `time=0`, which is not supported: every sample has its time"),
    ("overwrite", Some("0"), BUFFERS_ARE_DRAINED),
    ("no-overwrite", Some("1"), BUFFERS_ARE_DRAINED),
    ("branch_type", Some("no"), "no `branch_type`: branch stacks are not supported"),
    ("aux-output", Some("0"), NO_HARDWARE_TRACE),
    ("aux-sample-size", Some("0"), NO_HARDWARE_TRACE),
    ("aux-action", None, NO_HARDWARE_TRACE),
    ("driver-config", None, NO_HARDWARE_TRACE),
    ("nr", None, "no `nr`, which is not supported; --timeout ends a run"),
    ("ratio-to-prev", None, "no `ratio-to-prev`, which is not supported"),
];

/// Whether a term of this name is about an event's samples.
pub(crate) fn is_sample_term(name: &str) -> bool {
    SUPPORTED.contains(&name) || UNSUPPORTED.iter().any(|&(known, ..)| known == name)
}

/// Sets in `attr` what these terms ask for. Of two with one name, the later holds.
pub(super) fn apply<'t>(
    terms: impl Iterator<Item = Term<'t>>,
    attr: &mut Attr,
) -> Result<(), Error> {
    let (mut stack_size, mut max_stack) = (None, None);
    for term in terms {
        match term.name.text {
            "call-graph" => attr.stacks = Some(call_graph(term)?),
            "stack-size" => stack_size = Some(term),
            "max-stack" => max_stack = Some(term),
            "inherit" => attr.inherits = Some(term.number()? != 0),
            "no-inherit" => attr.inherits = Some(term.number()? == 0),
            _ => check_unsupported(term)?,
        }
    }
    if let Some(term) = stack_size {
        if !matches!(attr.stacks, None | Some(Stacks::Copied { .. })) {
            return Err(term.name.expected("`call-graph=dwarf` to go with `stack-size`"));
        }
        let bytes = number_up_to(term, Stacks::MAX_BYTES, "a size from 1 to 65528 bytes")?;
        attr.stacks = Some(Stacks::Copied { bytes: bytes.next_multiple_of(8) });
    }
    if let Some(term) = max_stack {
        // As in perf, it asks for frame pointers unless the event has another `call-graph`.
        if *attr.stacks.get_or_insert(Stacks::FramePointers) == Stacks::None {
            return Err(term.name.expected("no `max-stack` with `call-graph=no`"));
        }
        attr.max_stack = number_up_to(term, u16::MAX, "a depth from 1 to 65535 frames")?;
    }
    Ok(())
}

fn call_graph(term: Term<'_>) -> Result<Stacks, Error> {
    let value = term.value.unwrap_or(term.name);
    match value.text {
        "no" => Ok(Stacks::None),
        "fp" => Ok(Stacks::FramePointers),
        "dwarf" => Ok(Stacks::Copied { bytes: 0 }),
        "lbr" => Err(value.expected("`fp`, `dwarf` or `no`: perf's `lbr` is not supported")),
        _ => Err(value.expected("`call-graph=fp`, `call-graph=dwarf` or `call-graph=no`")),
    }
}

fn number_up_to(term: Term<'_>, max: u16, expected: &'static str) -> Result<u16, Error> {
    let value = term.value.ok_or(term.name.expected("`=` and a value after this"))?;
    let number = u16::try_from(value.number()?).ok();
    number.filter(|number| (1..=max).contains(number)).ok_or(value.expected(expected))
}

fn check_unsupported(term: Term<'_>) -> Result<(), Error> {
    let value = term.value.map_or("1", |value| value.text);
    match UNSUPPORTED.iter().find(|&&(name, ..)| name == term.name.text) {
        Some(&(_, default, expected)) if default != Some(value) => {
            Err(term.name.expected(expected))
        }
        _ => Ok(()),
    }
}
