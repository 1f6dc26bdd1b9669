//! `pmuscope install-agent`: copies the agent to another machine.

pub(crate) mod args;

use pmuscope_host::remote::{Installed, install};
use pmuscope_host::{Failure, Message, shell_words};

use self::args::InstallAgentArgs;

pub(crate) fn run(args: &InstallAgentArgs) -> Result<(), Failure> {
    let transport = args.remote.transport().ok_or_else(|| Failure::usage("--remote is needed"))?;
    let Installed { source, path, is_on_path } = install(transport, args.from.as_deref())?;
    let copied = Message::new(format_args!("copied {} to {path}", source.display()));
    let hint =
        format!("that is not on the path there, so add --agent {}", shell_words(&[path.into()]));
    if is_on_path { copied } else { copied.hint(hint) }.print();
    Ok(())
}
