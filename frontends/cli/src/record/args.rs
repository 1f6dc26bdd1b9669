//! The flags of `record`, which are perf's.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, Args};
use pmuscope_core::{Rate, Sampling, Stacks};
use pmuscope_host::LOCAL;
use pmuscope_profile::record::Options;

use crate::args::{CgroupReach, TargetArgs, duration};

pub(crate) const EXAMPLES: &str = "\
A TIME is milliseconds, or has a unit: 100ms, 0.5s, 2min.

Examples:
  pmuscope record -g -- ./a                        where the time goes, and from which callers
  pmuscope record --call-graph dwarf -- ./a        the same for code without frame pointers
  pmuscope record -e cache-misses -c 1000 -p 1234  one in 1,000 misses of a running process
  pmuscope record -a -F 99 --timeout 10s           the whole system
  pmuscope record -e sched:sched_switch -g -- ./a  each time that it stops running";

/// The flags of perf and simpleperf that `record` lacks, and what to do instead.
pub(crate) const INSTEAD: &[(&str, &str)] = &[
    ("-f", "give the frequency with -F"),
    ("--duration", "use --timeout, with a unit: --timeout 10s"),
    ("--all-user --all-kernel", "put :u or :k after an event or a group"),
    ("--group", "write the group in braces: -e '{cycles,instructions}'"),
    ("-k --clockid", "times are always by CLOCK_MONOTONIC, and jitdump files need no inject step"),
    ("-u --uid", "sample a user's processes with -p, or their cgroup with -G"),
    ("--per-thread", "sample one thread with -t"),
    ("--buildid-all --buildid-mmap -B --no-buildid", "every mapping of code has its build id"),
    ("-P --period -R --raw-samples", "samples have their weights, and tracepoints their fields"),
    ("-b --branch-any -j --branch-filter", "-g and --call-graph dwarf give the call stacks"),
    (
        "-d --data -W --weight -I --intr-regs --user-regs -n --no-samples -s --stat \
         -S --snapshot -r --realtime -v --verbose --filter --exclude-perf --overwrite --threads \
         --switch-events --switch-output --namespaces --all-cgroups --off-cpu --trace-offcpu \
         --max-size --control --aio --kcore --strict-freq --timestamp-filename --phys-data --app",
        "`--help` shows the flags that there are",
    ),
];

/// The value of `--call-graph`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct CallGraph {
    stacks: Stacks,
    max_stack: Option<u16>,
}

#[derive(Debug, Args)]
#[command(mut_args = for_sampling)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct RecordArgs {
    #[command(flatten)]
    pub(crate) cgroup_reach: CgroupReach,
    /// Events to sample, separated by commas [default: cycles, or else cpu-clock]
    #[arg(short, long = "event", value_name = "LIST", help_heading = "What to sample")]
    pub(crate) events: Vec<String>,
    /// Samples a second, or `max` [default: 4000, and every hit of a tracepoint]
    #[arg(short = 'F', long, value_name = "HZ", help_heading = "What to sample")]
    #[arg(value_parser = parse_frequency, conflicts_with = "count")]
    freq: Option<u64>,
    /// Take one sample in this many events
    #[arg(short, long, value_name = "N", value_parser = parse_count, help_heading = "What to sample")]
    count: Option<u64>,
    /// Add call stacks, from frame pointers
    #[arg(short = 'g', help_heading = "What to sample")]
    with_stacks: bool,
    /// Add call stacks: `fp[,FRAMES]`, or `dwarf[,BYTES]` to unwind 64 KiB or so many bytes of stack
    #[arg(long, value_name = "MODE", value_parser = parse_call_graph, help_heading = "What to sample")]
    call_graph: Option<CallGraph>,
    /// Store the copies of the stack, 8192 bytes unless told otherwise, for `report` or perf to unwind
    #[arg(long, help_heading = "What to sample")]
    no_unwind: bool,
    #[command(flatten)]
    pub(crate) target: TargetArgs,
    /// Leave out the threads and processes that the tasks start [default: with -t]
    #[arg(short = 'i', long, overrides_with = "inherit")]
    no_inherit: bool,
    /// Sample the threads and processes that the tasks start, even with -t
    #[arg(long)]
    inherit: bool,
    /// Wait this long before sampling
    #[arg(short = 'D', long, value_name = "TIME", default_value = "0", hide_default_value = true)]
    #[arg(value_parser = duration::parse, allow_negative_numbers = true, help_heading = "When")]
    pub(crate) delay: Duration,
    /// Stop after sampling for this long, and end the command
    #[arg(long, value_name = "TIME", help_heading = "When")]
    #[arg(value_parser = duration::parse_period, allow_negative_numbers = true)]
    pub(crate) timeout: Option<Duration>,
    /// The file to write; one that exists is kept as FILE.old, and `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "perf.data", help_heading = "Output")]
    pub(crate) output: PathBuf,
    /// Each CPU's buffer, in pages or with a unit: 512K, 4M
    #[arg(short, long, value_name = "SIZE", value_parser = parse_buffer, help_heading = "Output")]
    mmap_pages: Option<usize>,
    /// Compress the records with zstd. perf's levels are all taken as 1
    #[arg(short = 'z', long, value_name = "LEVEL", help_heading = "Output", require_equals = true)]
    #[arg(num_args = 0..=1, default_missing_value = "1", value_parser = clap::value_parser!(u8).range(..=22))]
    compression_level: Option<u8>,
    /// Say nothing unless samples are lost or it fails
    #[arg(short, long, help_heading = "Output")]
    pub(crate) quiet: bool,
    /// These ask perf for what is always so here.
    #[arg(short = 'N', long = "no-buildid-cache", short_alias = 'T', hide = true)]
    #[arg(aliases = ["timestamp", "sample-cpu", "sample-identifier"])]
    _as_always: bool,
}

impl RecordArgs {
    pub(crate) fn rate(&self) -> Option<Rate> {
        self.freq.map(Rate::Frequency).or(self.count.map(Rate::Period))
    }

    pub(crate) fn options(&self) -> Options {
        let follows_children = self.inherit || !self.no_inherit && self.target.tid.is_empty();
        let mut options = Options::new()
            .with_children(follows_children)
            .with_unwinding(!self.no_unwind)
            .with_compression(self.compression_level > Some(0));
        if let Some(CallGraph { stacks, max_stack }) = self.call_graph {
            options = options.with_stacks(stacks);
            if let Some(frames) = max_stack {
                options = options.with_max_stack(frames);
            }
        } else if self.with_stacks {
            options = options.with_stacks(Stacks::FramePointers);
        }
        self.mmap_pages.map_or(options, |bytes| options.with_buffer_bytes(bytes))
    }
}

/// Rewords the flags that `stat` shares.
fn for_sampling(arg: Arg) -> Arg {
    if arg.get_help_heading() != Some("Whom to count") {
        return arg;
    }
    let help = arg.get_help().map(ToString::to_string).unwrap_or_default();
    arg.help(help.replace("Count", "Sample").replace("count", "sample"))
        .help_heading("Whom to sample")
}

fn parse_frequency(text: &str) -> Result<u64, String> {
    if text.trim().eq_ignore_ascii_case("max") { Ok(u64::MAX) } else { parse_count(text) }
}

/// The kernel takes no period with the highest bit set.
fn parse_count(text: &str) -> Result<u64, String> {
    let count = text.trim().parse::<i64>().ok().filter(|&count| count > 0);
    count.map(i64::cast_unsigned).ok_or("expected a whole number above 0".into())
}

fn parse_call_graph(text: &str) -> Result<CallGraph, String> {
    let number = |text: &str, max: u16, unit: &str| {
        let number = text.parse().ok().filter(|number| (1..=max).contains(number));
        number.ok_or(format!("expected 1 to {max} {unit}"))
    };
    let text = text.to_ascii_lowercase();
    let (stacks, max_stack) = match text.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        ["fp"] => (Stacks::FramePointers, None),
        ["fp", frames] => (Stacks::FramePointers, Some(number(frames, u16::MAX, "frames")?)),
        ["dwarf"] => (Stacks::Copied { bytes: 0 }, None),
        ["dwarf", bytes] => {
            let bytes: u16 = number(bytes, Stacks::MAX_BYTES, "bytes")?;
            (Stacks::Copied { bytes: bytes.next_multiple_of(8) }, None)
        }
        ["lbr", ..] => return Err("perf's `lbr` is not supported; use `fp` or `dwarf`".into()),
        _ => return Err("expected `fp`, `fp,FRAMES`, `dwarf` or `dwarf,BYTES`".into()),
    };
    Ok(CallGraph { stacks, max_stack })
}

fn parse_buffer(text: &str) -> Result<usize, String> {
    let text = text.trim().to_ascii_uppercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[number.len()..] {
        "" => Some(LOCAL.page_size()),
        "B" => Some(1),
        "K" | "KB" | "KIB" => Some(1 << 10),
        "M" | "MB" | "MIB" => Some(1 << 20),
        "G" | "GB" | "GIB" => Some(1 << 30),
        _ => None,
    };
    let (Some(unit), Ok(number @ 1..)) = (unit, number.trim_end().parse::<usize>()) else {
        return Err("expected a number of pages, or a size such as 512K or 4M".into());
    };
    number.checked_mul(unit).filter(|&bytes| bytes <= 1 << 30).ok_or("the limit is 1G".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_same_buffer() {
        for text in
            ["4M", "4096k", " 4 MiB", "4194304B", &((4 << 20) / LOCAL.page_size()).to_string()]
        {
            assert_eq!(parse_buffer(text), Ok(4 << 20), "{text}");
        }
        assert!(["0", "2G", "4X", "-1", ""].iter().all(|text| parse_buffer(text).is_err()));
    }

    #[test]
    fn a_copy_of_the_stack_is_whole_words() {
        let stacks = |text| parse_call_graph(text).map(|it| it.stacks);
        assert_eq!(stacks("DWARF, 1001"), Ok(Stacks::Copied { bytes: 1008 }));
        assert!(["dwarf,0", "dwarf,65529", "fp,0"].iter().all(|text| stacks(text).is_err()));
    }
}
