//! `pmuscope list`: a machine's events, metrics and metric groups.

pub(crate) mod args;

use pmuscope_host::list::{Entries, ListRequest};
use pmuscope_host::{Access, Failure, Host, Message};
use pmuscope_report::Detail;
use pmuscope_report::commands::list::{write_jsonl, write_text};

use self::args::ListArgs;

pub(crate) fn run(args: &ListArgs) -> Result<(), Failure> {
    let host = Host::new(args.remote.choose(args.catalog.options()))?;
    let (pmu, group, detail) = (args.pmu.as_deref(), args.group.as_deref(), args.detail());
    let request = ListRequest {
        patterns: &args.patterns,
        by_meaning: args.search,
        pmu,
        group,
        deprecated: args.deprecated,
    };
    let entries = Entries::find(&host, request)?;
    // A list of only names has no marks, so nothing is opened for it.
    let marked = (detail != Detail::Names).then_some(&host);
    args.results.write(
        host.assumptions(None).as_deref(),
        |out| Access::with(marked, |access| write_text(out, &entries, detail, access)),
        |out| Access::with(Some(&host), |access| write_jsonl(out, &entries, access)),
    )?;
    for gap in entries.gaps {
        Message::new(gap).print();
    }
    Ok(())
}
