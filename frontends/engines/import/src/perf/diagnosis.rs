//! What a file is, if it turns out to have no counts.

use super::number::starts_with_digit;
use super::place;
use super::words::without_margin;
use crate::Error;
use crate::lines::Line;

const NO_COUNTS: &str = "it has no counts: expected the output of `perf stat`, as text, `-x` or `-j`, or of `simpleperf stat`";
const TO_SAVE: &str =
    "perf writes its counts to standard error; save them with `perf stat -o FILE`";
const FOR_SCRIPTS: &str = "write the counts with `-x,` or `-j` to read them back";
/// Some kinds of line that a recording has, and results do not.
const RECORDED_KINDS: [&str; 3] = ["\"recording\"", "\"machine\"", "\"reading\""];
/// Words in the headings of `--metric-only`.
const METRIC_WORDS: [&str; 9] =
    ["%  ", " per ", "_per_", "of all ", "GHz", "CPUs utilized", "tma_", "retiring", "IPC"];

/// The kinds of file that have no counts. A later one overrules an earlier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    #[default]
    Empty,
    Unknown,
    MetricOnly,
    PmuscopeTable,
    PmuscopeWide,
    PmuscopeJsonLines,
    BrokenRecording,
}

#[derive(Debug, Default)]
pub(super) struct Diagnosis {
    pub(super) kind: Kind,
    /// Whether the last line may have been the heading of `--metric-only`.
    pub(super) is_below_metric_names: bool,
    first_line: Option<Error>,
    first_object_line: Option<u64>,
}

impl Diagnosis {
    /// Looks at a line that came before any count.
    pub(super) fn examine(&mut self, line: Line<'_>) {
        let text = without_margin(line.text).trim_end();
        if text.is_empty() {
            return;
        }
        self.first_line.get_or_insert_with(|| line.error(NO_COUNTS));
        let has_names = METRIC_WORDS.iter().any(|word| text.contains(word)) && !text.contains('#');
        let has_values = starts_with_digit(text) || place::location(text).is_some();
        self.kind = self.kind.max(if let Some(kind) = text.strip_prefix("{\"kind\":") {
            self.first_object_line.get_or_insert(line.number);
            let is_recorded = RECORDED_KINDS.iter().any(|known| kind.starts_with(known));
            if is_recorded { Kind::BrokenRecording } else { Kind::PmuscopeJsonLines }
        } else if text.starts_with("time,location") {
            Kind::PmuscopeWide
        } else if text.starts_with("Counts for ") && text.ends_with(':') {
            Kind::PmuscopeTable
        } else if self.is_below_metric_names && has_values || is_metric_only(text, has_names) {
            Kind::MetricOnly
        } else {
            Kind::Unknown
        });
        self.is_below_metric_names = has_names && !has_values;
    }

    pub(super) fn error(&self) -> Error {
        let ours = |what| {
            let message = format!("it is pmuscope's {what}: expected the output of `perf stat`");
            Error::new(message).with_hint(FOR_SCRIPTS)
        };
        let (message, hint) = match self.kind {
            Kind::Empty => ("it is empty: expected the output of `perf stat`", TO_SAVE),
            Kind::Unknown => {
                return self.first_line.clone().unwrap_or(Error::new(NO_COUNTS)).with_hint(TO_SAVE);
            }
            Kind::MetricOnly => (
                "it has no counts, only the metrics of `perf stat --metric-only`",
                "run perf without --metric-only",
            ),
            Kind::PmuscopeTable => return ours("own table"),
            Kind::PmuscopeWide => return ours("`--format wide` output"),
            Kind::PmuscopeJsonLines => return ours("`--format jsonl` output"),
            Kind::BrokenRecording => {
                let message = "expected the whole first line of a recording, with its version";
                return Error::new(message).at(self.first_object_line.unwrap_or(1));
            }
        };
        Error::new(message).with_hint(hint)
    }
}

/// Whether a line, with no counts above it, is enough to show `--metric-only`.
fn is_metric_only(text: &str, has_names: bool) -> bool {
    if let Some(members) = text.strip_prefix('{') {
        let starts = ["}", "\"interval\" :", "\"metric-value\"", "\"unit\" :"];
        let is_like_perf = has_names || starts.iter().any(|start| members.starts_with(start));
        return is_like_perf && !text.contains("\"counter-value");
    }
    let mut words = text.split([' ', ',', ';']).filter(|word| !word.is_empty());
    match (words.next(), words.next()) {
        (Some("#"), Some("time")) => !words.any(|word| word == "counts"),
        (Some("time"), next) => {
            has_names || matches!(next, None | Some("cpu" | "core" | "die" | "socket" | "node"))
        }
        _ => text.contains(" seconds time elapsed"),
    }
}

/// Refuses a file whose first line shows that it is perf's binary format.
pub(super) fn refuse_perf_data(line: Line<'_>) -> Result<(), Error> {
    if line.text.starts_with("PERFILE2") || line.text.starts_with("2ELIFREP") {
        let error = Error::new("it is a perf.data file: expected the output of `perf stat`");
        return Err(error.with_hint("if `perf stat record` wrote it, `perf stat report` prints it"));
    }
    Ok(())
}
