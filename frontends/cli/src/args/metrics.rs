//! The flags that choose the metrics of each function.

use clap::Args;
use pmuscope_host::profiles::bind_metrics;
use pmuscope_host::{Failure, MetricRequest};
use pmuscope_profile::Profile;

use super::CatalogArgs;

/// The level of `--topdown` without `-l`. Deeper ones take turns on the counters, and so have fewer samples.
const USUAL_LEVEL: u8 = 2;

#[derive(Debug, Args)]
#[command(next_help_heading = "Metrics for each function")]
pub(crate) struct MetricArgs {
    /// Metrics, metric groups or `NAME = FORMULA`; may be repeated
    #[arg(short = 'M', long = "metrics", value_name = "LIST")]
    pub(crate) lists: Vec<String>,
    /// The top-down tree
    #[arg(long)]
    topdown: bool,
    /// Its deepest level [default: 2]
    #[arg(long, value_name = "N", requires = "topdown", value_parser = clap::value_parser!(u8).range(1..))]
    level: Option<u8>,
}

impl MetricArgs {
    pub(crate) fn request(&self) -> MetricRequest<'_> {
        MetricRequest {
            lists: &self.lists,
            topdown: self.topdown.then(|| self.level.unwrap_or(USUAL_LEVEL)),
        }
    }

    /// Gives a profile these metrics, or with none those that it was recorded with.
    pub(crate) fn bind(&self, profile: &mut Profile, catalog: &CatalogArgs) -> Result<(), Failure> {
        bind_metrics(profile, catalog.options(), self.request())
    }
}
