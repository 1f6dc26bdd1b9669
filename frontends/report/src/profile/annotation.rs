//! An annotation as text, and as JSON Lines.

use std::collections::HashSet;
use std::fmt::{self, Write};

use pmuscope_format::{JsonObject, plain};
use pmuscope_profile::annotate::{Annotation, Instruction};

use super::metrics::{legend, summary, write_rows};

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
    if !summary(&annotation.metrics).is_empty() {
        writeln!(out, "# {}", summary(&annotation.metrics))?;
    }
    let of_lines = annotation.instructions().iter().map(|it| &it.line_metrics[..]);
    for line in legend(of_lines.chain([&annotation.metrics[..]])) {
        writeln!(out, "# {line}")?;
    }
    writeln!(out, "#\n#   Self    Calls")?;
    let width =
        annotation.instructions().last().map_or(0, |last| format!("{:x}", last.address).len());
    for instruction in annotation.instructions() {
        if let Some(line) = instruction.source.as_ref() {
            let metrics = summary(&instruction.line_metrics);
            let metrics = if metrics.is_empty() { metrics } else { format!("  [{metrics}]") };
            writeln!(out, "{:19}{}{metrics}", "", plain(line))?;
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

/// Writes an `annotation` row, and then an `instruction` row for each. The `metric` rows of the
/// function come first, and those of a line before its first instruction.
pub fn write_jsonl(annotation: &Annotation, out: &mut dyn Write) -> fmt::Result {
    JsonObject::row(out, "annotation")
        .text("symbol", &annotation.function)
        .text("file", annotation.file.display())
        .text_or_null("event", annotation.event.as_ref())
        .texts("notes", || annotation.notes.iter())
        .end()?;
    let of_function = |row: &mut JsonObject<'_>| _ = row.text("symbol", &annotation.function);
    write_rows(out, &annotation.metrics, of_function)?;
    let (mut source, mut measured) = (None, HashSet::new());
    annotation.instructions().iter().try_for_each(|instruction| {
        source = instruction.source.as_ref().or(source);
        if let Some(line) = source.filter(|&it| measured.insert((&it.file, it.number))) {
            write_rows(out, &instruction.line_metrics, |row| {
                of_function(row);
                row.text("file", &line.file).bare("line", line.number);
            })?;
        }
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
