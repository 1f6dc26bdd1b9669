//! The reasons behind a row's trust: in words, and as footnotes that many rows share.

use core::fmt::{self, Display, Write};

use pmuscope_core::{Missing, Node, Note, Row};
use pmuscope_format::optional;

use crate::line::Line;

/// A reason that many rows may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remark {
    Missing(Missing),
    Note(Note),
}

impl Remark {
    pub(crate) fn on(row: Row<'_>) -> impl Iterator<Item = Self> + use<> {
        row.value().err().map(Self::Missing).into_iter().chain(row.notes().map(Self::Note))
    }

    pub(crate) fn on_node(node: Node<'_>) -> impl Iterator<Item = Self> + use<> {
        node.share().err().map(Self::Missing).into_iter().chain(node.notes().map(Self::Note))
    }

    pub(crate) fn remedy(self) -> Option<&'static str> {
        match self {
            Self::Missing(reason) => reason.remedy(),
            Self::Note(_) => None,
        }
    }
}

impl Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(reason) => reason.fmt(f),
            Self::Note(note) => note.fmt(f),
        }
    }
}

/// A row's reasons in full, each with the event that a metric lacks and the remedy.
pub(crate) fn reasons(row: Row<'_>) -> impl Iterator<Item = impl Display> {
    in_full(Remark::on(row), row.missing_input())
}

pub(crate) fn node_reasons(node: Node<'_>) -> impl Iterator<Item = impl Display> {
    in_full(Remark::on_node(node), node.row().missing_input())
}

fn in_full(
    remarks: impl Iterator<Item = Remark>,
    input: Option<&str>,
) -> impl Iterator<Item = impl Display> {
    remarks.map(move |remark| {
        let input = input.filter(|_| matches!(remark, Remark::Missing(_)));
        fmt::from_fn(move |f| {
            if let Some(input) = input {
                write!(f, "{input}: ")?;
            }
            let separator = optional(remark.remedy().map(|_| "; "));
            write!(f, "{remark}{separator}{}", optional(remark.remedy()))
        })
    })
}

/// What perf writes in place of a value.
pub(crate) fn perf_placeholder(reason: Missing) -> &'static str {
    let could_be_counted = matches!(
        reason,
        Missing::GroupTooLarge { .. } | Missing::Busy | Missing::NotInFile | Missing::UnknownScale
    );
    if reason.is_refusal() && !could_be_counted { "<not supported>" } else { "<not counted>" }
}

/// What people are shown in place of a value, such as `<not permitted>`.
pub fn placeholder(reason: Missing) -> &'static str {
    match reason {
        Missing::Paranoid { .. } | Missing::NotOwner | Missing::Seccomp | Missing::Forbidden => {
            "<not permitted>"
        }
        Missing::KernelExcluded | Missing::NoSuchCgroup | Missing::NotOnTheseCpus => {
            "<not counted>"
        }
        Missing::DivisionByZero
        | Missing::UnknownConstant
        | Missing::NoLatency
        | Missing::ClockHasNoSides
        | Missing::OtherSide
        | Missing::OnlyPercentages
        | Missing::UnknownScale => "<no value>",
        Missing::NotInFile => "<not in file>",
        _ => perf_placeholder(reason),
    }
}

const MOST_FOOTNOTES: usize = 32;

/// The remarks of a table, each written once below it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Footnotes {
    remarks: heapless::Vec<Remark, MOST_FOOTNOTES>,
    written: usize,
}

impl Footnotes {
    /// Ends a line with each remark's number, or with its words if there is no room for another.
    pub(crate) fn mark(
        &mut self,
        line: &mut Line<'_>,
        remarks: impl Iterator<Item = Remark>,
    ) -> fmt::Result {
        line.gap(1);
        for remark in remarks {
            let known = self.remarks.iter().position(|&known| known == remark);
            match known.or_else(|| self.remarks.push(remark).ok().map(|()| self.remarks.len() - 1))
            {
                Some(index) => line.gap(1).text(&format_args!("[{}]", index + 1))?,
                None => line.gap(1).text(&format_args!("[{remark}]"))?,
            };
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.remarks.is_empty()
    }

    /// Writes those that have been marked since the last call.
    pub(crate) fn write_new(&mut self, out: &mut dyn Write) -> fmt::Result {
        let written = core::mem::replace(&mut self.written, self.remarks.len());
        for (number, remark) in (1..).zip(&self.remarks).skip(written) {
            writeln!(out, " [{number}] {remark}")?;
            if let Some(remedy) = remark.remedy() {
                writeln!(out, "     to fix: {remedy}")?;
            }
        }
        Ok(())
    }
}
