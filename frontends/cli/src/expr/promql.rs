//! `expr promql`: a metric as a query over what `serve` exports.

use pmuscope_host::output::{Destination, Output};
use pmuscope_host::{Failure, Host, Message};
use pmuscope_serve::{Error, Query, Selection, queries, write_jsonl, write_text};

use super::args::PromqlArgs;
use crate::args::Format;

pub(super) fn run(args: &PromqlArgs) -> Result<(), Failure> {
    let (host, lists) = Host::for_metrics(args.catalog.options(), &args.metrics)?;
    let queries = translate(args, &lists, &host).map_err(|error| match error {
        Error::List(list, error) => pmuscope_host::explain(error, &list, &host),
        Error::LabelName(_) => Failure::usage(error),
    })?;
    let queries = narrow(queries, args.pmu.as_deref(), &host)?;
    let has_none = |query: &Query| Some(format!("{}: {}", query.metric(), query.text().err()?));
    let lacking: Vec<_> = queries.iter().filter_map(has_none).collect();
    if lacking.len() == queries.len() {
        return Err(Failure::cannot("there is no query for this machine").with_hints(lacking));
    }
    for note in host.assumptions(None).into_iter().chain(lacking) {
        Message::new(note).print();
    }
    let path = args.results.output.as_deref();
    if let Some(it) = Destination::named(path, false) {
        it.spare(&args.catalog.metrics_files)?;
    }
    Output::named(path)?.emit(|out| match args.results.format {
        Format::Text => write_text(out, &queries),
        Format::Jsonl => write_jsonl(out, &queries),
    })
}

fn translate(args: &PromqlArgs, lists: &[String], host: &Host) -> Result<Vec<Query>, Error> {
    let selection = args.by.iter().try_fold(Selection::new(args.range), |it, name| it.by(name))?;
    let selection =
        args.labels.iter().try_fold(selection, |it, (name, text)| it.only(name, text))?;
    queries(host.catalog(), host.kernel(), &lists.join(","), &selection)
}

fn narrow(mut queries: Vec<Query>, pmu: Option<&str>, host: &Host) -> Result<Vec<Query>, Failure> {
    if let Some(pmus) = host.chosen_pmus(pmu)? {
        queries
            .retain(|it| it.core_type().is_none_or(|name| pmus.iter().any(|it| it.name() == name)));
    }
    Ok(queries)
}
