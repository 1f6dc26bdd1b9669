//! `expr rewrite`: a metric file, with its formulas in terms of each other.

use pmuscope_host::output::Output;
use pmuscope_host::{Failure, Finding};
use pmuscope_tablegen::MetricFile;

use super::args::RewriteArgs;

pub(super) fn run(args: &RewriteArgs) -> Result<(), Failure> {
    let file = MetricFile::open(&args.file)?;
    let text = file.rewritten()?;
    for problem in file.problems() {
        let message = Finding::of_problem(&args.file, problem).to_message();
        message.hint("this definition is copied as it is").print();
    }
    Output::named(args.output.as_deref())?.emit(|out| out.write_str(&text))
}
