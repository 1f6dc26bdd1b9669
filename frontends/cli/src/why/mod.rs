//! `pmuscope why`: one run, from "it is slow" to the line and the cause.

pub(crate) mod args;

use std::env;

use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::why::{self, WhyRequest};
use pmuscope_host::{Failure, Host, HostOptions, Message};
use pmuscope_report::commands::why::{write_html, write_jsonl, write_markdown, write_text};

use self::args::{WhyArgs, WhyFormat};

/// Returns the exit status.
pub(crate) fn run(args: &WhyArgs) -> Result<u8, Failure> {
    let has_subject = !args.command.is_empty() || !args.pid.is_empty() || args.cgroup.is_some();
    if !has_subject && args.input.is_none() {
        let hint = "give a command, processes with -p, a cgroup with -G, or a recording with -i";
        return Err(Failure::usage("there is nothing to explain").with_hints([hint]));
    }
    let recording =
        args.input.clone().or(args.save.clone()).map_or_else(WhyRequest::usual_recording, Ok)?;
    let saved =
        args.input.is_none().then_some(Destination::File { path: &recording, appends: false });
    let named = Destination::named(args.output.as_deref(), false);
    let inputs: Vec<_> = args.input.iter().collect();
    let mut output = Output::open(
        Destination::for_results(named, saved, &args.command, &inputs)?,
        Readers::Usual,
    )?;
    let reader = args.symbols.reader()?;
    let (status, explanation) = if args.input.is_some() {
        (0, why::explain(&recording, reader, Message::print)?)
    } else {
        let request = WhyRequest {
            pids: &args.pid,
            cgroup: args.cgroup.as_deref(),
            command: &args.command,
            timeout: args.timeout,
            recording: &recording,
            symfs: args.symbols.symfs.as_deref(),
            command_line: &env::args_os().collect::<Vec<_>>(),
        };
        let host =
            Host::without_user_metrics(args.remote.choose(HostOptions::new(Message::print)))?;
        let machine = host.running_machine();
        request.run(&host, machine, || machine.processes(), reader)?
    };
    let write = match args.format {
        WhyFormat::Text => write_text,
        WhyFormat::Jsonl => write_jsonl,
        WhyFormat::Markdown => write_markdown,
        WhyFormat::Html => write_html,
    };
    output.emit(|out| write(&explanation, out)).or_else(Failure::unless_closed_pipe)?;
    Ok(status)
}
