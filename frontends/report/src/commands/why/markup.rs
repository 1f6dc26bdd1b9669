//! Markdown for a bug report, and a page that stands alone.

use std::fmt::{self, Write};

use pmuscope_format::plain;
use pmuscope_host::why::{Explanation, Finding, Gap};

use super::{
    NOT_SEEN, NOTHING_STANDS_OUT, heading, place, remarks, report_command, share, source_text, time,
};
use crate::profile::escaped;

const STYLE: &str = include_str!("page.css");

/// Writes a table of the states, and a list of the findings.
pub fn write_markdown(explanation: &Explanation, out: &mut dyn Write) -> fmt::Result {
    writeln!(
        out,
        "### {}\n\n| State | Time | Share |\n| --- | ---: | ---: |",
        literal(&heading(explanation))
    )?;
    for state in &explanation.states {
        let name = state.state.name();
        match state.seconds.zip(share(explanation, state)) {
            Some((seconds, share)) => {
                writeln!(out, "| {name} | {} | {:.0}% |", time(seconds), 100.0 * share)?;
            }
            None => writeln!(out, "| {name} | {} | |", state.source)?,
        }
    }
    writeln!(out, "\n{}\n", literal(&remarks(explanation).collect::<Vec<_>>().join(" ")))?;
    if explanation.findings.is_empty() {
        writeln!(out, "{NOTHING_STANDS_OUT}")?;
    }
    for (number, finding) in (1..).zip(&explanation.findings) {
        let Finding { title, cause, trust, seconds, .. } = finding;
        writeln!(
            out,
            "{number}. **{}: {}** ({}, {trust})",
            time(*seconds),
            literal(title),
            literal(cause)
        )?;
        if let Some(place) = place(finding) {
            let text = source_text(finding).map(|it| format!(": {}", code(it)));
            writeln!(out, "   - {}{}", literal(&place), text.unwrap_or_default())?;
        }
        finding.details.iter().try_for_each(|it| writeln!(out, "   - {}", literal(it)))?;
        writeln!(out, "   - Try: {}", finding.advice)?;
    }
    if !explanation.gaps.is_empty() {
        writeln!(out, "\n{NOT_SEEN}:\n")?;
    }
    explanation.gaps.iter().try_for_each(|gap| writeln!(out, "- {}", literal(&sentences(gap))))?;
    report_command(explanation)
        .iter()
        .try_for_each(|it| writeln!(out, "\nThe whole run: {}", code(it)))
}

/// Writes a page with no script, which needs no other file.
pub fn write_html(explanation: &Explanation, out: &mut dyn Write) -> fmt::Result {
    let title = escaped(heading(explanation));
    writeln!(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
    writeln!(out, "<meta name=\"viewport\" content=\"width=device-width\">")?;
    writeln!(out, "<title>{title}</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n<table>")?;
    for state in &explanation.states {
        write!(out, "<tr class=\"{0}\"><th>{0}", state.state.name())?;
        match state.seconds.zip(share(explanation, state).map(|it| 100.0 * it)) {
            Some((seconds, percent)) => writeln!(
                out,
                "<td>{}<td>{percent:.0}%<td class=\"bar\"><span style=\"width: {percent:.1}%\"></span>",
                time(seconds)
            )?,
            None => writeln!(out, "<td colspan=\"3\">{}", state.source)?,
        }
    }
    writeln!(out, "</table>\n<p>{}", escaped(remarks(explanation).collect::<Vec<_>>().join(" ")))?;
    if explanation.findings.is_empty() {
        writeln!(out, "<p>{NOTHING_STANDS_OUT}")?;
    }
    for finding in &explanation.findings {
        let (cause, title) = (escaped(&finding.cause), escaped(&finding.title));
        let (time, trust) = (time(finding.seconds), finding.trust);
        writeln!(
            out,
            "<section class=\"{cause}\">\n<h2>{time}: {title} <small>{cause}, {trust}</small></h2>"
        )?;
        place(finding)
            .iter()
            .try_for_each(|it| writeln!(out, "<p><code>{}</code>", escaped(it)))?;
        source_text(finding)
            .iter()
            .try_for_each(|it| writeln!(out, "<pre>{}</pre>", escaped(it)))?;
        finding.details.iter().try_for_each(|it| writeln!(out, "<p>{}", escaped(it)))?;
        writeln!(out, "<p><b>Try:</b> {}\n</section>", escaped(&finding.advice))?;
    }
    if !explanation.gaps.is_empty() {
        writeln!(out, "<h2>{NOT_SEEN}</h2>\n<ul>")?;
        explanation
            .gaps
            .iter()
            .try_for_each(|gap| writeln!(out, "<li>{}", escaped(sentences(gap))))?;
        writeln!(out, "</ul>")?;
    }
    report_command(explanation)
        .iter()
        .try_for_each(|it| writeln!(out, "<p>The whole run: <code>{}</code>", escaped(it)))
}

fn sentences(Gap { what, remedy, .. }: &Gap) -> String {
    remedy
        .as_ref()
        .map_or_else(|| format!("{what}."), |remedy| format!("{what}. To see it: {remedy}."))
}

/// Text that Markdown shows as it is.
fn literal(text: &str) -> String {
    let mut out = String::new();
    for character in plain(text).to_string().chars() {
        out.extend("\\`*_[]<>&|~$#".contains(character).then_some('\\'));
        out.push(character);
    }
    out
}

/// A span of code, between more backticks than it holds in a row.
fn code(text: &str) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{space}{}{space}{fence}", plain(text))
}
