//! An annotation as text, and as JSON Lines.

use std::fmt::{self, Write};

use pmuscope_format::{JsonObject, plain};
use pmuscope_profile::annotate::{Annotation, Instruction};

/// Writes each annotation, with an empty line between them.
pub fn write_text(annotations: &[Annotation], out: &mut dyn Write) -> fmt::Result {
    annotations.iter().enumerate().try_for_each(|(at, annotation)| {
        out.write_str(if at > 0 { "\n" } else { "" })?;
        write_listing(annotation, out)
    })
}

/// Writes each instruction after its two percentages, with the source lines between them.
///
/// `>` marks where a jump goes to, and `^` and `v` a jump back and forward.
fn write_listing(annotation: &Annotation, out: &mut dyn Write) -> fmt::Result {
    writeln!(out, "# {}\n# {}", plain(annotation.title()), plain(annotation.summary()))?;
    annotation.notes.iter().try_for_each(|note| writeln!(out, "# Note: {}", plain(note)))?;
    writeln!(out, "#\n#   Self    Calls")?;
    let width =
        annotation.instructions().last().map_or(0, |last| format!("{:x}", last.address).len());
    for instruction in annotation.instructions() {
        if let Some(line) = instruction.source.as_ref() {
            writeln!(out, "{:19}{}", "", plain(line))?;
        }
        let [self_weight, calls] = [instruction.self_weight.percent, instruction.calls.percent]
            .map(|percent| percent.map(|it| format!("{it:.2}%")).unwrap_or_default());
        let (address, text) = (instruction.address, plain(&instruction.text));
        let target = if instruction.is_jumped_to { '>' } else { ' ' };
        let direction = instruction.jump.map_or(' ', |to| if to > address { 'v' } else { '^' });
        writeln!(
            out,
            "{self_weight:>8} {calls:>8}  {target} {address:>width$x}  {direction} {text}"
        )?;
    }
    Ok(())
}

/// Writes an `annotation` row, and then an `instruction` row for each.
pub fn write_jsonl(annotation: &Annotation, out: &mut dyn Write) -> fmt::Result {
    JsonObject::row(out, "annotation")
        .text("symbol", &annotation.function)
        .text("file", annotation.file.display())
        .text_or_null("event", annotation.event.as_ref())
        .texts("notes", || annotation.notes.iter())
        .end()?;
    let mut source = None;
    annotation.instructions().iter().try_for_each(|instruction| {
        source = instruction.source.as_ref().or(source);
        let Instruction { address, text, jump, self_weight, calls, .. } = instruction;
        JsonObject::row(out, "instruction")
            .text("address", format_args!("{address:#x}"))
            .text("text", text)
            .text_or_null("jump", jump.map(|target| format!("{target:#x}")))
            .text_or_null("file", source.map(|it| &it.file))
            .bare_or_null("line", source.map(|it| it.number))
            .number("self", Some(self_weight.period))
            .number("self_percent", self_weight.percent)
            .number("calls", Some(calls.period))
            .number("calls_percent", calls.percent)
            .end()
    })
}
