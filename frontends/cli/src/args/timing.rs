//! The flags that say when and how often to count.

use std::num::NonZeroU32;
use std::time::Duration;

use clap::Args;
use pmuscope_core::Timing;
use pmuscope_host::Schedule;

use super::{StartArgs, duration};

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "When")]
pub(crate) struct TimingArgs {
    /// Print the counts of each interval of this length
    #[arg(short = 'I', long = "interval-print", visible_alias = "interval", value_name = "TIME")]
    #[arg(value_parser = duration::parse_period, allow_negative_numbers = true)]
    pub(crate) interval: Option<Duration>,
    /// Stop after this many intervals
    #[arg(long, value_name = "N", requires = "interval")]
    pub(crate) interval_count: Option<NonZeroU32>,
    /// Print the total after the intervals
    #[arg(long, requires = "intervals")]
    pub(crate) summary: bool,
    /// Run the command this many times and print the mean; 0 is until Ctrl-C
    #[arg(short, long, value_name = "N", requires = "commands", conflicts_with = "interval")]
    pub(crate) repeat: Option<u32>,
    #[command(flatten)]
    pub(crate) start: StartArgs,
    /// Stop this long after counting starts, and end the command
    #[arg(long, value_name = "TIME")]
    #[arg(value_parser = duration::parse_period, allow_negative_numbers = true)]
    pub(crate) timeout: Option<Duration>,
}

impl TimingArgs {
    pub(crate) fn schedule(&self) -> Schedule {
        let mut timing = Timing::default();
        (timing.delay, timing.timeout) = (self.start.delay, self.timeout);
        (timing.interval, timing.interval_count) =
            (self.interval, self.interval_count.map(Into::into));
        Schedule { timing, repeat: self.repeat, summary: self.summary }
    }
}
