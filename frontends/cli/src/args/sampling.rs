//! The flags that say what is sampled and whom, which `record` and `top` share.

use std::time::Duration;

use clap::{Arg, Args};
use pmuscope_core::{Rate, Stacks};
use pmuscope_host::output::Destination;
use pmuscope_host::{MetricRequest, RecordRequest, Subject};
use pmuscope_profile::record::Options;
use pmuscope_sys::internal::page_size;

use super::{CgroupReach, TargetArgs};

/// The value of `--call-graph`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct CallGraph {
    stacks: Stacks,
    max_stack: Option<u16>,
}

#[derive(Debug, Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct SamplingArgs {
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
    /// Add call stacks, from frame pointers; for code without them use `--call-graph dwarf`
    #[arg(short = 'g', help_heading = "What to sample")]
    with_stacks: bool,
    /// Add call stacks: `fp[,FRAMES]`, or `dwarf[,BYTES]` to unwind 64 KiB or so many bytes of stack
    #[arg(long, value_name = "MODE", value_parser = parse_call_graph, help_heading = "What to sample")]
    call_graph: Option<CallGraph>,
    /// Add the time in which threads wait or are preempted, under the stacks that waited
    #[arg(long, alias = "trace-offcpu", help_heading = "What to sample")]
    off_cpu: bool,
    /// Each CPU's buffer, in pages or with a unit: 512K, 4M
    #[arg(short, long, value_name = "SIZE", value_parser = parse_buffer, help_heading = "What to sample")]
    mmap_pages: Option<usize>,
    #[command(flatten)]
    pub(crate) target: TargetArgs,
    /// Leave out the tasks' children, and the threads that they start [default: with -t]
    #[arg(short = 'i', long, overrides_with = "inherit")]
    no_inherit: bool,
    /// Sample the threads and processes that the tasks start, even with -t
    #[arg(long)]
    inherit: bool,
}

impl SamplingArgs {
    /// The request for these flags alone. `subject` and `cgroups` are those of the target.
    pub(crate) fn request<'r>(
        &'r self,
        subject: &'r Subject,
        cgroups: &'r [&'r str],
    ) -> RecordRequest<'r> {
        RecordRequest {
            event_lists: &self.events,
            metrics: MetricRequest::default(),
            rate: self.freq.map(Rate::Frequency).or(self.count.map(Rate::Period)),
            options: self.options(),
            scope: self.target.scope(false),
            subject,
            cgroups,
            lists_in_cgroup: self.cgroup_reach.lists,
            command: &self.target.command,
            delay: Duration::ZERO,
            control: None,
            timeout: None,
            destination: Destination::StandardOutput,
            command_line: &[],
            symfs: None,
            is_quiet: false,
        }
    }

    fn options(&self) -> Options {
        let follows_children = self.inherit || !self.no_inherit && self.target.tid.is_empty();
        let mut options = Options::new().with_children(follows_children).with_waits(self.off_cpu);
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
pub(crate) fn for_sampling(arg: Arg) -> Arg {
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
        "" => Some(page_size()),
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
        for text in ["4M", "4096k", " 4 MiB", "4194304B", &((4 << 20) / page_size()).to_string()] {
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
