//! What `why` prints: one screen of text, JSON Lines, Markdown or a page.

mod jsonl;
mod markup;
mod text;

use std::path::Path;

pub use jsonl::write_jsonl;
pub use markup::{write_html, write_markdown};
use pmuscope_format::{counted, duration};
use pmuscope_host::why::{Explanation, Finding, Location, StateTime};
use pmuscope_profile::abridged;
pub use text::write_text;

const NOTHING_STANDS_OUT: &str =
    "Nothing stands out: no cause has both 10 ms and a twentieth of the time.";
const NOT_SEEN: &str = "Not seen here";

fn time(seconds: f64) -> String {
    if seconds == 0.0 { "0".into() } else { duration(seconds * 1e9).to_string() }
}

fn heading(explanation: &Explanation) -> String {
    let subject = &explanation.subject;
    match explanation.seconds {
        Some(seconds) => format!("Where the time went in {} of {subject}", time(seconds)),
        None => format!("Where the time went in {subject}"),
    }
}

/// A state's share of all the threads' time.
fn share(explanation: &Explanation, state: &StateTime) -> Option<f64> {
    let whole: f64 = explanation.states.iter().filter_map(|it| it.seconds).sum();
    Some(if whole > 0.0 { state.seconds? / whole } else { state.seconds? })
}

/// The sentences under the states.
fn remarks(explanation: &Explanation) -> impl Iterator<Item = String> {
    let threads = match explanation.threads {
        0 => String::new(),
        1 => ", with 1 thread".into(),
        count => format!(", with {}, whose times are added up", counted(count as u64, "thread")),
    };
    let used = explanation.cpus_used().map(|used| match explanation.cpus {
        Some(cpus) => format!("It used {used:.2} of {}{threads}.", counted(cpus.into(), "CPU")),
        None => format!("It used {used:.2} CPUs{threads}."),
    });
    used.into_iter().chain(explanation.remarks.iter().cloned())
}

/// A finding's function and line, or else its program. Paths are from the current folder.
fn place(finding: &Finding) -> Option<String> {
    let Some(Location { symbol, file, line, .. }) = &finding.location else {
        let is_news = !finding.program.is_empty() && !finding.title.ends_with(&finding.program);
        return is_news.then(|| format!("in {}", finding.program));
    };
    let (symbol, here) = (abridged(symbol, 60), std::env::current_dir().unwrap_or_default());
    let file = file.as_deref().map(Path::new);
    let file = file.map(|it| {
        it.strip_prefix(&here).ok().filter(|_| here != Path::new("/")).unwrap_or(it).display()
    });
    Some(match (file, line) {
        (Some(file), Some(line)) => format!("{symbol} at {file}:{line}"),
        (Some(file), None) => format!("{symbol} in {file}"),
        _ if finding.program.is_empty() || symbol.starts_with(&finding.program) => symbol.into(),
        _ => format!("{symbol} in {}", finding.program),
    })
}

fn source_text(finding: &Finding) -> Option<&str> {
    finding.location.as_ref()?.text.as_deref().filter(|it| !it.is_empty())
}

/// The command that opens the same run.
fn report_command(explanation: &Explanation) -> Option<String> {
    let path = explanation.recording.as_ref()?.to_string_lossy();
    let is_plain = path.chars().all(|it| it.is_alphanumeric() || "./_-".contains(it));
    let path = if is_plain { path } else { format!("'{}'", path.replace('\'', r"'\''")).into() };
    Some(format!("pmuscope report -i {path}"))
}
