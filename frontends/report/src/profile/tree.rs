//! Call trees as text, drawn as perf draws them.

use std::fmt::{self, Display, Write};

use pmuscope_profile::{Amount, Entry, Layout, Step, Trees, Value, View};

use super::{Report, period, period_in};

const MARGIN: &str = "            ";
const BELOW_ROOT: &str = "   ";
const BELOW_BRANCH: &str = "|          ";
const BELOW_LAST_BRANCH: &str = "           ";

pub(super) fn write_tree<'p>(
    report: &Report<'_, '_>,
    trees: Trees,
    out: &mut dyn Write,
    view: &View<'p>,
    entry: &Entry<'p>,
) -> fmt::Result {
    if entry.is_tree_skipped() {
        return writeln!(out, "{MARGIN}[skipped in brief callgraph mode]\n");
    }
    let mut steps = trees.walk(view, entry).peekable();
    match trees.layout {
        _ if steps.peek().is_none() => Ok(()),
        Layout::Flat | Layout::Folded if !view.event().is_printed() => {
            list(report, trees, out, view, steps)
        }
        _ => draw(report, trees, out, view, steps),
    }
}

fn draw<'p>(
    report: &Report<'_, '_>,
    trees: Trees,
    out: &mut dyn Write,
    view: &View<'p>,
    steps: impl Iterator<Item = Step<'p>>,
) -> fmt::Result {
    // What is to the left of the current branch, and how much of it is to the left of each depth.
    let (mut prefix, mut lengths) = (MARGIN.to_owned(), vec![MARGIN.len()]);
    for Step { branch, depth, is_last, .. } in steps {
        lengths.truncate(depth + 1);
        prefix.truncate(lengths[depth]);
        let name = report.fitted(branch.name(), prefix.len() + BELOW_BRANCH.len());
        if branch.is_whole() && depth > 0 {
            writeln!(out, "{prefix}{name}")?;
        } else if branch.is_whole() {
            writeln!(out, "{prefix}|\n{prefix}---{name}")?;
            prefix += BELOW_ROOT;
        } else {
            let label = label(trees, view, branch.amount(trees.share()), branch.samples());
            let stem = if is_last { ' ' } else { '|' };
            writeln!(out, "{prefix}|\n{prefix}{stem}--{label}--{name}")?;
            prefix += if is_last { BELOW_LAST_BRANCH } else { BELOW_BRANCH };
        }
        if let Some(percent) = branch.printed_ending() {
            writeln!(out, "{prefix}|--{percent:.2}%--[hit in function]")?;
        }
        lengths.push(prefix.len());
    }
    out.write_char('\n')
}

/// Writes each distinct stack, the heaviest first.
fn list<'p>(
    report: &Report<'_, '_>,
    trees: Trees,
    out: &mut dyn Write,
    view: &View<'p>,
    steps: impl Iterator<Item = Step<'p>>,
) -> fmt::Result {
    let (mut path, mut stacks) = (Vec::new(), Vec::new());
    for Step { branch, depth, ending_period: period, ending_samples: samples, .. } in steps {
        path.truncate(depth);
        path.push(branch.name());
        let amount = Amount::new(period, view.total().unwrap_or_default());
        if samples > 0 && amount.percent().is_none_or(|it| it >= trees.threshold_in(view)) {
            stacks.push((period, amount, samples, path.clone()));
        }
    }
    stacks.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, amount, samples, path) in stacks {
        let label = label(trees, view, amount, samples);
        if trees.layout == Layout::Folded {
            writeln!(out, "{label} {}", super::folded::joined(path))?;
        } else {
            writeln!(out, "           {label}")?;
            path.iter().try_for_each(|name| {
                writeln!(out, "{MARGIN}    {}", report.fitted(name, MARGIN.len() + 4))
            })?;
            out.write_char('\n')?;
        }
    }
    Ok(())
}

/// A branch's label: the value that was asked for, or else one that is known.
fn label(trees: Trees, view: &View<'_>, amount: Amount, samples: u64) -> impl Display {
    let has_counts = view.event().samples().is_some() && !view.event().is_printed();
    fmt::from_fn(move |f| match (trees.value, amount.percent(), amount.period()) {
        (Value::Count, ..) if has_counts => samples.fmt(f),
        (Value::Percent, Some(percent), _) | (_, Some(percent), None) => {
            write!(f, "{percent:.2}%")
        }
        // Folded stacks are for other programs.
        (_, _, Some(weight)) if trees.layout == Layout::Folded => period(weight).fmt(f),
        (_, _, Some(weight)) => period_in(view, weight).fmt(f),
        (_, None, None) => Ok(()),
    })
}
