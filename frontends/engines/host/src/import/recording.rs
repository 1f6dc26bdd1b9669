//! Reading one of our own recordings.

use pmuscope_core::{Aggregation, Plan, Recorded, RecordedPlan};
use pmuscope_import::Recording;

use super::regions::Regions;
use super::{Extent, Import, ReadError, Writer};
use crate::failure::Failure;
use crate::host::{Host, Origin};
use crate::result_sink::{ResultSet, ResultSink};
use crate::topdown::Selection;

pub(super) fn read(
    import: Import<'_>,
    mut file: Recording,
    sink: &mut dyn ResultSink,
) -> Result<Writer, ReadError> {
    read_one(import, &mut file, sink)?;
    while file.start_next() {
        if import.extent == Extent::OneTotal {
            return Err(ReadError::Other(Failure::cannot(format_args!(
                "{} holds several recordings, so it has no one total; give each its own file",
                import.name()
            ))));
        }
        read_one(import, &mut file, sink)?;
    }
    Ok(Writer::Pmuscope { status: file.status(), has_failed: file.has_failed() })
}

fn read_one(
    import: Import<'_>,
    file: &mut Recording,
    sink: &mut dyn ResultSink,
) -> Result<(), ReadError> {
    let (machine, recorded) = file.read_head()?;
    let host = Host::without_files(machine, Origin::Saved, import.catalog.warn);
    let (recorded_as, counts_tasks) = (recorded.aggregation(), recorded.counts_tasks());
    check_flags(import)?;
    let (title, has_summary) = (import.title(Some(recorded.subject())), recorded.has_summary());
    let (with_metrics, lists) = host.clone().for_counts(import.catalog, import.metrics)?;
    let plan = plan(import, &with_metrics, &lists, recorded)?;
    let aggregations = sink.aggregations(&plan, &host, Some(recorded_as))?;
    if aggregations.contains(&Aggregation::Thread) && recorded_as != Aggregation::Thread {
        return Err(ReadError::Other(Failure::usage(format_args!(
            "{} was saved without --per-thread, so it has no counts of single threads",
            import.name()
        ))));
    }
    let is_for_cpus = |it: &Aggregation| !matches!(it, Aggregation::All | Aggregation::Thread);
    if counts_tasks && aggregations.iter().any(is_for_cpus) {
        return Err(ReadError::Other(Failure::usage(format_args!(
            "{} counted tasks, not CPUs, so it cannot be divided by CPU, core or socket",
            import.name()
        ))));
    }
    let (mut interval, mut total) =
        (ResultSet::new(&plan, &aggregations)?, ResultSet::new(&plan, &aggregations)?);

    // Nothing is replaced for a recording that turns out to have no counts.
    let mut title = Some(title);
    let mut show = |sink: &mut dyn ResultSink, results: &ResultSet<'_>, time| {
        if let Some(title) = title.take() {
            sink.begin(title)?;
        }
        sink.take(results, time)
    };
    let (mut intervals, mut notes) = (0_u64, Vec::new());
    let is_brief = import.extent == Extent::Brief && has_summary;
    let mut regions = Regions::new(&plan, &aggregations);
    let last_line = file.play(|recorded| {
        match recorded {
            Recorded::Interval(..) if is_brief => intervals += 1,
            Recorded::Interval(earlier, later) if import.extent != Extent::OneTotal => {
                intervals += 1;
                interval.evaluate(earlier, later)?;
                show(sink, &interval, later.elapsed())?;
            }
            Recorded::Total(snapshot) => total.add_run(snapshot)?,
            Recorded::Region { name, laps, snapshot } => regions.add(name, laps, snapshot)?,
            Recorded::Note(note) => notes.push(note),
            _ => {}
        }
        Ok::<_, ReadError>(())
    })?;
    if !regions.is_empty() {
        return regions.finish(import, file, sink);
    }
    if let Some(snapshot) = file.latest().filter(|_| total.runs() == 0) {
        total.evaluate(None, snapshot)?;
    }
    if intervals == 0 || has_summary || import.extent == Extent::WithTotal {
        show(sink, &total, None)?;
    }
    if is_brief && intervals > 1 {
        let note =
            format!("this is the total of {intervals} intervals; --summary shows each of them too");
        notes.push(note);
    }
    notes.extend(file.take_note());
    if let Some(line) = last_line {
        notes.push(format!(
            "the recording stops short at line {line}, and is read up to its last whole interval or run"
        ));
    }
    Ok(notes.iter().try_for_each(|note| sink.note(note))?)
}

fn check_flags(import: Import<'_>) -> Result<(), Failure> {
    // `diff` may need the flags for its other file.
    let is_alone = import.extent != Extent::OneTotal;
    if is_alone && import.file.is_given() {
        return Err(Failure::usage(
            "--runs, --decimal-mark and --smt are for perf's output; a recording needs none",
        ));
    }
    if is_alone && import.catalog.names_machine() {
        return Err(Failure::usage(
            "a recording has its own machine; leave out --machine and --model",
        ));
    }
    Ok(())
}

/// The recorded plan, or a new one for its counts if other metrics are wanted.
fn plan<'h>(
    import: Import<'_>,
    host: &'h Host,
    lists: &[String],
    recorded: RecordedPlan,
) -> Result<Plan<'h>, Failure> {
    let has_own_tree = |it: &Selection<'_>| {
        it.is_usual() && Selection::first_node(host).is_some_and(|node| recorded.has_metric(node))
    };
    if import.topdown.is_none_or(has_own_tree)
        && import.metrics.is_empty()
        && import.catalog.metrics_files.is_empty()
    {
        return Ok(recorded.into_plan(host.catalog(), host.kernel())?);
    }
    let mut planner = recorded.into_planner(host.catalog(), host.kernel())?;
    import.add_metrics(&mut planner, host, lists)?;
    Ok(planner.finish()?)
}
