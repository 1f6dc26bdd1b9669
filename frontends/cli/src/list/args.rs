//! The flags of `list`.

use clap::Args;
use pmuscope_report::Detail;

use crate::args::{CatalogArgs, RemoteArgs, ResultArgs};

pub(crate) const EXAMPLES: &str = "\
Examples:
  pmuscope list tlb                          whatever has `tlb` in its name
  pmuscope list 'false sharing'              by what it means
  pmuscope list 'sched:*'                    by wildcard
  pmuscope list sw metric                    software events and metrics
  pmuscope list --pmu uncore_imc             one PMU's events and metrics
  pmuscope list --model amdzen4 --group tlb  a metric group of another CPU
  pmuscope list --details insn_per_cycle     all that is known about it";

#[derive(Debug, Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
#[command(mut_arg("remote", |it| it.conflicts_with_all(["machine", "model"])))]
pub(crate) struct ListArgs {
    /// Part of a name, a wildcard, a quoted phrase to find by meaning, or a kind: hw, sw, tracepoint, pmu, metric or metricgroup
    #[arg(value_name = "PATTERN")]
    pub(crate) patterns: Vec<String>,
    /// Find the patterns by meaning, as one phrase
    #[arg(short, long, requires = "patterns")]
    pub(crate) search: bool,
    /// Only what belongs to this PMU
    #[arg(long, alias = "unit", alias = "cputype", value_name = "NAME")]
    pub(crate) pmu: Option<String>,
    /// Only the metrics of this group
    #[arg(long, value_name = "NAME")]
    pub(crate) group: Option<String>,
    /// Include the events that their vendor advises against
    #[arg(long)]
    pub(crate) deprecated: bool,
    /// Show encodings, counters, formulas, thresholds and the metrics that use an event
    #[arg(short = 'v', long, alias = "long-desc")]
    details: bool,
    /// Show names only
    #[arg(long, conflicts_with = "details")]
    no_desc: bool,
    #[command(flatten)]
    pub(crate) results: ResultArgs,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
    #[command(flatten)]
    pub(crate) remote: RemoteArgs,
}

impl ListArgs {
    pub(crate) fn detail(&self) -> Detail {
        match (self.details, self.no_desc) {
            (true, _) => Detail::Full,
            (_, true) => Detail::Names,
            _ => Detail::Summary,
        }
    }
}
