//! Playing one of our own recordings.

use pmuscope_core::{Aggregation, Plan, Recorded, RecordedPlan, Results};
use pmuscope_import::Recording;

use super::{Audience, Extent, Import, Stop};
use crate::failure::Failure;
use crate::host::Host;

pub(super) fn play(
    import: Import<'_>,
    mut file: Recording,
    audience: &mut dyn Audience,
) -> Result<(), Stop> {
    let (machine, recorded) = file.read_head()?;
    let aggregation = import.aggregation.unwrap_or(recorded.aggregation());
    check_flags(import, &recorded, aggregation)?;
    let (title, has_summary) = (import.title(Some(recorded.subject())), recorded.has_summary());
    let plan = plan(import, Host::recorded(machine), recorded)?;
    let (mut interval, mut total) =
        (Results::new(&plan, aggregation)?, Results::new(&plan, aggregation)?);

    // Nothing is replaced for a recording that turns out to have no counts.
    let mut title = Some(title);
    let mut show = |audience: &mut dyn Audience, results: &Results<'_>, time| {
        title.take().map_or(Ok(()), |title| audience.begin(title))?;
        audience.take(results, time)
    };
    let (mut has_intervals, mut notes) = (false, Vec::new());
    let last_line = file.play(|recorded| {
        match recorded {
            Recorded::Interval(earlier, later) if import.extent != Extent::OneTotal => {
                has_intervals = true;
                match earlier {
                    Some(earlier) => interval.evaluate_between(earlier, later)?,
                    None => interval.evaluate(later)?,
                }
                show(audience, &interval, later.elapsed())?;
            }
            Recorded::Total(snapshot) => total.add_run(snapshot)?,
            Recorded::Note(note) => notes.push(note),
            _ => {}
        }
        Ok::<_, Stop>(())
    })?;
    if let Some(snapshot) = file.latest().filter(|_| total.runs() == 0) {
        total.evaluate(snapshot)?;
    }
    if !has_intervals || has_summary || import.extent != Extent::AsMade {
        show(audience, &total, None)?;
    }
    notes.extend(file.take_note());
    notes.extend(last_line.map(|line| {
        format!("the recording stops short at line {line}, and is read up to its last whole interval or run")
    }));
    Ok(notes.iter().try_for_each(|note| audience.note(note))?)
}

fn check_flags(
    import: Import<'_>,
    recorded: &RecordedPlan,
    aggregation: Aggregation,
) -> Result<(), Failure> {
    let names_machine = import.catalog.machine.is_some() || import.catalog.model.is_some();
    // `diff` may need the flags for its other file.
    let is_alone = import.extent != Extent::OneTotal;
    if is_alone && import.file.is_given() {
        return Err(Failure::usage(
            "--runs, --decimal-mark and --smt are for perf's output; a recording needs none",
        ));
    }
    if is_alone && names_machine {
        return Err(Failure::usage(
            "a recording has its own machine; leave out --machine and --model",
        ));
    }
    if recorded.counts_tasks() && aggregation != Aggregation::All {
        return Err(Failure::usage(format_args!(
            "{} counted tasks, not CPUs, so it cannot be divided by CPU, core or socket",
            import.name()
        )));
    }
    Ok(())
}

fn plan(import: Import<'_>, host: Host, recorded: RecordedPlan) -> Result<Plan<'static>, Failure> {
    if import.metrics.is_empty() && import.catalog.metrics_files.is_empty() {
        return Ok(recorded.into_plan(host.catalog(), host.kernel)?);
    }
    let (host, lists) = host.for_counts(import.catalog, import.metrics)?;
    let mut planner = recorded.into_planner(host.catalog(), host.kernel)?;
    import.add_metrics(&mut planner, &host, &lists)?;
    Ok(planner.finish()?)
}
