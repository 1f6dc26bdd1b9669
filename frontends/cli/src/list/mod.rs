//! `pmuscope list`: a machine's events, metrics and metric groups.

pub(crate) mod args;
mod entries;
mod filter;

use pmuscope_core::{ErrorKind, MetricInfo};
use pmuscope_host::output::Output;
use pmuscope_host::{Access, CANNOT_BE_DONE, Failure, Host, Message, Origin, shortened};
use pmuscope_report::Detail;

use self::args::ListArgs;
use crate::args::Format;
use entries::Entries;
use filter::{Filter, Kind};

pub(crate) fn run(args: &ListArgs) -> Result<(), Failure> {
    let host = Host::new(args.catalog.options())?;
    let filter = Filter::new(args, &host)?;
    let mut entries = Entries::new(host.catalog(), host.glossary(), &filter);
    let mut gaps = Vec::new();
    if filter.takes_kind(Kind::Tracepoint)
        && let Err(error) = entries.add_tracepoints(host.kernel(), &filter)
        && (filter.names_tracepoints() || host.origin == Origin::Live && args.patterns.is_empty())
    {
        gaps.push(match (error.kind(), host.origin) {
            (ErrorKind::Tracefs(_), Origin::Saved | Origin::Assumed | Origin::Unknown) => {
                "tracepoints are only known on the machine that has them".to_owned()
            }
            _ => format!("no tracepoints are listed: {error}"),
        });
    }
    if [Kind::Hardware, Kind::Pmu, Kind::Metric].into_iter().any(|kind| filter.takes_kind(kind))
        && args.pmu.is_none()
        && !filter.names_tracepoints()
    {
        gaps.extend(hardware_gap(&host));
    }
    if entries.is_empty() {
        return Err(gaps.iter().fold(no_match(args, &host), Message::hint).failure(CANNOT_BE_DONE));
    }
    let assumptions = host.assumptions(None);
    let mut output = Output::named(args.results.output.as_deref())?;
    let has_marks = args.detail() != Detail::Names || args.results.format == Format::Jsonl;
    Access::with(has_marks.then_some(&host), |access| {
        output.emit(|out| match args.results.format {
            Format::Text => entries.write_text(
                out,
                assumptions.as_deref(),
                args.detail(),
                host.catalog(),
                access,
            ),
            Format::Jsonl => entries.write_jsonl(out, assumptions.as_deref(), access),
        })
    })?;
    for gap in gaps {
        Message::new(gap).print();
    }
    Ok(())
}

/// Why the CPU's own events are not in the list, if they are not.
fn hardware_gap(host: &Host) -> Option<String> {
    let (machine, catalog) = (host.machine(), host.catalog());
    if let Some(reason) = machine.missing_core_pmu() {
        return Some(format!("hardware events are {reason}; --model lists those of any CPU"));
    }
    let unknown = machine.pmus().find(|&pmu| pmu.is_core() && catalog.model(pmu).is_none())?;
    Some(format!(
        "no table knows the CPU of {}, so it has only the kernel's and the generic events; \
         `pmuscope tables import` adds newer tables",
        unknown.name()
    ))
}

fn no_match(args: &ListArgs, host: &Host) -> Message {
    let groups = || host.catalog().metrics().flat_map(MetricInfo::groups);
    if let Some(wanted) = &args.group
        && !groups().any(|group| group.eq_ignore_ascii_case(wanted))
    {
        return Message::new(format_args!("unknown metric group: {}", shortened(wanted)))
            .suggesting(wanted, groups(), "`pmuscope list metricgroup` shows the groups");
    }
    let Some(typed) = args.patterns.last() else { return Message::new("nothing matches") };
    let names = host
        .catalog()
        .event_names()
        .chain(host.catalog().metric_names())
        .filter(|name| !name.contains(typed));
    Message::new(format_args!("nothing matches {}", shortened(&args.patterns.join(" "))))
        .suggesting(typed, names, "`pmuscope list` shows all that there is")
}
