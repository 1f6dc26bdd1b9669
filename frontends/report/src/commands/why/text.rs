//! The one screen.

use std::fmt::{self, Write};

use pmuscope_format::plain;
use pmuscope_host::why::{Explanation, Finding};
use textwrap::{Options, WordSeparator, WordSplitter};

use super::{
    NOT_SEEN, NOTHING_STANDS_OUT, heading, place, remarks, report_command, share, source_text, time,
};
use crate::topdown::bar;

const WIDTH: usize = 100;
/// A finding's lines stand to the right of its time.
const INDENT: &str = "           ";

/// Writes the states, the findings, and what could not be seen.
pub fn write_text(explanation: &Explanation, out: &mut dyn Write) -> fmt::Result {
    writeln!(out, "\n {}:\n", plain(heading(explanation)))?;
    for state in &explanation.states {
        let name = state.state.name();
        let line = match state.seconds.zip(share(explanation, state)) {
            Some((seconds, share)) => {
                format!("   {name:<8}{:>9}{:>5.0}%  {}", time(seconds), 100.0 * share, bar(share))
            }
            None => format!("   {name:<8}  <{}>", state.source),
        };
        writeln!(out, "{}", line.trim_end())?;
    }
    writeln!(out)?;
    remarks(explanation).try_for_each(|remark| paragraph(out, "   ", "   ", &remark))?;
    if explanation.findings.is_empty() {
        writeln!(out, "\n {NOTHING_STANDS_OUT}")?;
    }
    let mut advised = Vec::new();
    for finding in &explanation.findings {
        write_finding(out, finding)?;
        if !advised.contains(&&finding.advice) {
            advised.push(&finding.advice);
            paragraph(out, INDENT, INDENT, &format!("Try: {}", finding.advice))?;
        }
    }
    if !explanation.gaps.is_empty() {
        writeln!(out, "\n {NOT_SEEN}:")?;
    }
    for gap in &explanation.gaps {
        paragraph(out, "   - ", "     ", &format!("{}.", gap.what))?;
        // A command must not be broken across lines.
        gap.remedy.iter().try_for_each(|it| writeln!(out, "     To see it: {}", plain(it)))?;
    }
    report_command(explanation)
        .iter()
        .try_for_each(|it| writeln!(out, "\n The whole run: {}", plain(it)))
}

fn write_finding(out: &mut dyn Write, finding: &Finding) -> fmt::Result {
    let Finding { title, cause, trust, .. } = finding;
    writeln!(
        out,
        "\n {:>8}  {}  [{}, {trust}]",
        time(finding.seconds),
        plain(title),
        plain(cause)
    )?;
    place(finding).iter().try_for_each(|place| writeln!(out, "{INDENT}{}", plain(place)))?;
    if let Some(text) = source_text(finding) {
        let (text, room) = (plain(text).to_string(), WIDTH - INDENT.len() - "| ...".len());
        let end = if text.chars().count() > room { "..." } else { "" };
        writeln!(out, "{INDENT}| {text:.room$}{end}")?;
    }
    if finding.details.is_empty() {
        return Ok(());
    }
    paragraph(out, INDENT, INDENT, &finding.details.join(" "))
}

fn paragraph(out: &mut dyn Write, first: &str, later: &str, text: &str) -> fmt::Result {
    let options = Options::new(WIDTH)
        .initial_indent(first)
        .subsequent_indent(later)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false);
    writeln!(out, "{}", textwrap::fill(&plain(text).to_string(), options))
}
