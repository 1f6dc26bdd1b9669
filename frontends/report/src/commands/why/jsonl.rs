//! The rows for programs.

use std::fmt::{self, Write};

use pmuscope_format::JsonObject;
use pmuscope_host::why::Explanation;

/// Writes a `run`, a `state` for each of the four, each `finding` and each `gap`.
pub fn write_jsonl(explanation: &Explanation, out: &mut dyn Write) -> fmt::Result {
    JsonObject::row(out, "run")
        .text("subject", &explanation.subject)
        .number("seconds", explanation.seconds)
        .bare("threads", explanation.threads)
        .bare_or_null("cpus", explanation.cpus)
        .number("cpus_used", explanation.cpus_used())
        .text_or_null("recording", explanation.recording.as_ref().map(|it| it.display()))
        .texts("notes", || explanation.remarks.iter())
        .end()?;
    for state in &explanation.states {
        JsonObject::row(out, "state")
            .text("name", state.state.name())
            .number("seconds", state.seconds)
            .text("trust", state.trust)
            .text("source", state.source)
            .end()?;
    }
    for finding in &explanation.findings {
        let location = finding.location.as_ref();
        JsonObject::row(out, "finding")
            .text("cause", &finding.cause)
            .text("rule", finding.rule)
            .text("title", &finding.title)
            .text_or_null("comm", Some(&finding.program).filter(|it| !it.is_empty()))
            .text_or_null("symbol", location.map(|it| &it.symbol))
            .text_or_null("file", location.and_then(|it| it.file.as_ref()))
            .bare_or_null("line", location.and_then(|it| it.line))
            .number("seconds", Some(finding.seconds))
            .text("trust", finding.trust)
            .texts("notes", || finding.details.iter())
            .text("advice", &finding.advice)
            .end()?;
    }
    explanation.gaps.iter().try_for_each(|gap| {
        JsonObject::row(out, "gap")
            .text("what", &gap.what)
            .text_or_null("fix", gap.remedy.as_ref())
            .end()
    })
}
