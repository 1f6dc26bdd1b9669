//! The flags that say when a measurement starts and pauses.

use std::time::Duration;

use clap::Args;
use pmuscope_core::Timing;
use pmuscope_host::{Control, ControlSource, Failure, Message};

use super::duration;

#[derive(Clone, Debug, Args)]
pub(crate) struct StartArgs {
    /// Wait this long before starting; -1 waits for `enable` from --control
    #[arg(short = 'D', long, value_name = "TIME", default_value = "0", hide_default_value = true)]
    #[arg(value_parser = parse_delay, allow_negative_numbers = true, help_heading = "When")]
    pub(crate) delay: Duration,
    /// Take `enable`, `disable`, `stop` and `ping` from `fifo:CTL[,ACK]` or `fd:CTL[,ACK]`
    #[arg(long, value_name = "SOURCE", help_heading = "When")]
    pub(crate) control: Option<ControlSource>,
}

impl StartArgs {
    /// Opens the channels of `--control`. Fails if nothing could ever end the delay.
    pub(crate) fn open_control(&self) -> Result<Option<Control>, Failure> {
        if self.delay == Timing::UNTIL_ENABLED && self.control.is_none() {
            return Err(Failure::usage("-D -1 waits for `enable`, and so needs --control"));
        }
        self.control.as_ref().map(|source| Control::open(source, Message::print)).transpose()
    }
}

fn parse_delay(text: &str) -> Result<Duration, String> {
    if text.trim() == "-1" { Ok(Timing::UNTIL_ENABLED) } else { duration::parse(text) }
}
