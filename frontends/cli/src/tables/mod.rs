//! `pmuscope tables`: what is built in and what is imported.

pub(crate) mod args;

use std::path::{Path, PathBuf};

use pmuscope_host::{Failure, Message, Progress, all_tables, data_folder, unless_damaged};
use pmuscope_report::commands::tables;
use pmuscope_tablegen::{Store, Summary};

use self::args::{TablesArgs, TablesCommand};
use crate::args::ResultArgs;

pub(crate) fn run(args: &TablesArgs) -> Result<(), Failure> {
    match &args.command {
        None if args.models => list_models(&args.results),
        None => list_tables(&args.results),
        Some(TablesCommand::Import { path, descriptions, results }) => {
            import(path, *descriptions, results)
        }
        Some(TablesCommand::Forget { architecture, .. }) => forget(architecture.as_deref()),
    }
}

fn list_tables(results: &ResultArgs) -> Result<(), Failure> {
    let folder = data_folder();
    let summaries: Vec<_> = match &folder {
        Some(it) => Store::new(it)
            .summaries()
            .into_iter()
            .filter_map(|it| unless_damaged(it, Message::print))
            .collect(),
        None => Summary::of_builtin().collect(),
    };
    print_summaries(&summaries, folder.as_deref(), results)
}

fn import(path: &Path, only_descriptions: bool, results: &ResultArgs) -> Result<(), Failure> {
    let folder = required_folder()?;
    let mut store = Store::new(&folder);
    let path = if path == "-" { Path::new("/dev/stdin") } else { path };
    let progress = Progress::of("importing");
    let summaries =
        if only_descriptions { store.import_descriptions(path) } else { store.import(path) }?;
    drop(progress);
    for entry in summaries.iter().flat_map(|summary| &summary.left_out) {
        Message::new(format_args!("left out {entry}")).at("warning").print();
    }
    print_summaries(&summaries, Some(&folder), results)
}

fn forget(architecture: Option<&str>) -> Result<(), Failure> {
    let architecture = architecture.map(str::to_lowercase);
    if !Store::new(required_folder()?).forget(architecture.as_deref())? {
        Message::new("there was no such import").print();
    }
    Ok(())
}

fn required_folder() -> Result<PathBuf, Failure> {
    data_folder()
        .ok_or_else(|| Failure::cannot("there is no data folder; set HOME or XDG_DATA_HOME"))
}

fn print_summaries(
    summaries: &[Summary],
    folder: Option<&Path>,
    results: &ResultArgs,
) -> Result<(), Failure> {
    results.write(
        None,
        |out| tables::write_text(out, summaries, folder),
        |out| tables::write_jsonl(out, summaries),
    )
}

fn list_models(results: &ResultArgs) -> Result<(), Failure> {
    let store = data_folder().map(Store::new);
    let all = all_tables(store.as_ref(), Message::print);
    results.write(
        None,
        |out| tables::write_models_text(out, &all),
        |out| tables::write_models_jsonl(out, &all),
    )
}
