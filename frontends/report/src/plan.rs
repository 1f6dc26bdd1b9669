//! A plan, for people.

use core::fmt::{self, Display, Write};

use pmuscope_core::{Plan, PlannedCounter};
use pmuscope_format::{plain, width};

use crate::jsonl::FLAGS;
use crate::line::Line;

const TITLES: [&str; 7] = ["GROUP", "EVENT", "PMU", "TYPE", "CONFIG", "CPUS", "SETTINGS"];

/// Writes a plan for people: its counters group by group, what cannot be had, and its metrics.
pub fn write_plan(out: &mut dyn Write, plan: &Plan<'_>) -> fmt::Result {
    let widths: [usize; TITLES.len()] = core::array::from_fn(|column| {
        let cells = plan.counters().map(|counter| width(&cell(counter, column)));
        cells.fold(TITLES[column].len(), usize::max) + 2
    });
    if plan.counters().next().is_some() {
        let line = &mut Line::new(out);
        TITLES
            .iter()
            .zip(widths)
            .try_for_each(|(title, width)| line.left(title, width).map(drop))?;
        line.end()?;
    } else {
        out.write_str("No counter would be opened.\n")?;
    }
    let mut last_group = None;
    for counter in plan.counters() {
        let first_column =
            usize::from(last_group.replace(counter.group()) == Some(counter.group()));
        let line = &mut Line::new(out);
        line.gap(first_column * widths[0]);
        for (column, &width) in widths.iter().enumerate().skip(first_column) {
            line.left(&cell(counter, column), width)?;
        }
        line.end()?;
    }
    for (index, (name, reason)) in plan.unavailable().enumerate() {
        let title = if index == 0 { "\nUnavailable:\n" } else { "" };
        writeln!(out, "{title}  {}: {reason}", plain(name))?;
    }
    for (index, (name, pmu)) in plan.metrics().enumerate() {
        write!(out, "{}  {}", if index == 0 { "\nMetrics:\n" } else { "" }, plain(name))?;
        if let Some(pmu) = pmu {
            write!(out, " [{}]", plain(pmu))?;
        }
        out.write_char('\n')?;
    }
    Ok(())
}

fn cell(counter: PlannedCounter<'_>, column: usize) -> impl Display {
    fmt::from_fn(move |f| match (TITLES[column], counter.cpus()) {
        ("GROUP", _) => write!(f, "{}", counter.group()),
        ("EVENT", _) => f.write_str(counter.name()),
        ("PMU", _) => f.write_str(counter.pmu()),
        ("TYPE", _) => write!(f, "{}", counter.attr().pmu_type()),
        ("CONFIG", _) => write!(f, "{:#x}", counter.attr().config()),
        ("CPUS", Some(cpus)) => write!(f, "{cpus}"),
        ("CPUS", None) => f.write_str("with task"),
        _ => write_settings(f, counter),
    })
}

/// Writes whatever is not zero.
fn write_settings(out: &mut dyn Write, counter: PlannedCounter<'_>) -> fmt::Result {
    let attr = counter.attr();
    let mut gap = "";
    let mut add =
        |setting: fmt::Arguments<'_>| write!(out, "{}{setting}", core::mem::replace(&mut gap, " "));
    for (name, value) in [
        ("config1", attr.config1()),
        ("config2", attr.config2()),
        ("config3", attr.config3()),
        ("bp_type", attr.breakpoint_type().into()),
        ("precise_ip", attr.precise_ip().into()),
    ] {
        if value != 0 {
            add(format_args!("{name}={value:#x}"))?;
        }
    }
    FLAGS
        .iter()
        .filter(|(_, flag)| attr.has(*flag))
        .try_for_each(|(name, _)| add(format_args!("{name}")))?;
    match counter.cgroup() {
        Some(cgroup) => add(format_args!("cgroup={cgroup}")),
        None => Ok(()),
    }
}
