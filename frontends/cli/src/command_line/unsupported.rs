//! The flags of perf and toplev that have no equal here. Each is refused by name, with what comes nearest.

use clap::error::{ContextKind, ErrorKind};
use pmuscope_host::{Failure, Message, WRONG_USAGE};

/// Flags, separated by spaces, and what to do instead.
const INSTEAD: [(&str, &str); 14] = [
    ("-g", "write the group in braces: -e '{cycles,instructions}'"),
    ("-v --verbose --debug", "`pmuscope plan stat` shows what would be opened"),
    ("-B --big-num --no-big-num", "the table groups digits; -x and --format jsonl never do"),
    ("--all-user --all-kernel", "put :u or :k after an event, a group or a metric"),
    ("--per-die --per-node --per-cache --per-cluster", "use -A, --per-core or --per-socket"),
    ("--for-each-cgroup", "name each event once for each cgroup, and the cgroups with -G"),
    ("--metric-only", "--format jsonl marks the metrics with the kind `metric`"),
    ("--topdown --td-level", "name the level's group: -M TopdownL1"),
    ("-T --transaction --smi-cost --iostat", "`pmuscope list metricgroup` shows the metric groups"),
    ("--no-scale --scale", "--format jsonl gives the share of time counted as `running`"),
    ("--log-fd", "use -o /dev/fd/N"),
    ("--cputype --pmu-filter", "name the core type in the event: cpu_core/cycles/"),
    ("-j --json --raw-dump", "use --format jsonl"),
    (
        "-i --no-inherit -n --null -S --sync -b --bpf-prog --bpf-counters --filter \
         --hybrid-merge --interval-clear --metric-no-group --metric-no-merge --no-csv-summary \
         --no-merge --percore-show-thread --pre --post --quiet --table -d --desc",
        "`--help` shows the flags that there are",
    ),
];

const TOPLEV: [(&str, &str); 7] = [
    (
        "--run-sample --show-sample --sample-args",
        "the tree ends with the command that samples the bottleneck",
    ),
    ("--xlsx --xnormalize --xchart", "-x, writes CSV"),
    ("--graph --graph-cpu --title --xkcd", "--format html draws level 1 over time"),
    ("--force-cpu --force-cpuinfo --force-topology --force-events", "use --model or --machine"),
    ("--print --describe", "see `pmuscope plan topdown` and `pmuscope list`"),
    (
        "--perf-output --perf-summary --valcsv --raw",
        "--format jsonl has the counts, and --save keeps them",
    ),
    (
        "--long-desc --idle-threshold --bottlenecks --node-metrics --areas --frequency \
         --power --sw --tsx --no-group --no-uncore --pinned --exclusive --weak --host --guest",
        "`--help` shows the flags that there are",
    ),
];

pub(super) fn refusal(error: &clap::Error) -> Option<Failure> {
    let typed = error
        .get(ContextKind::InvalidArg)
        .filter(|_| error.kind() == ErrorKind::UnknownArgument)?;
    let typed = typed.to_string();
    let tables: &[_] = match std::env::args_os().nth(1) {
        Some(command) if command == "record" => &[("perf", crate::record::args::INSTEAD)],
        Some(command) if command == "report" => {
            &[("perf", crate::report::args::PERF), ("simpleperf", crate::report::args::SIMPLEPERF)]
        }
        Some(command) if command == "script" => &[("perf", crate::script::args::INSTEAD)],
        Some(command) if command == "why" => &[("`record`", crate::why::args::INSTEAD)],
        Some(command) if command == "top" => &[("perf", crate::top::args::INSTEAD)],
        Some(command) if command == "annotate" => &[("perf", crate::annotate::args::INSTEAD)],
        _ => &[("perf", &INSTEAD[..]), ("toplev", &TOPLEV)],
    };
    let (tool, instead) = tables.iter().find_map(|(tool, table)| {
        let (_, instead) =
            table.iter().find(|(flags, _)| flags.split(' ').any(|it| it == typed))?;
        Some((tool, instead))
    })?;
    let message = Message::new(format_args!("{typed} is a flag of {tool} that this command lacks"));
    Some(message.hint(instead).failure(WRONG_USAGE))
}
