//! The reasons that many rows share, each written once below them.

use core::fmt::{self, Write};

use crate::line::Line;
use crate::remark::Remark;

const MOST_FOOTNOTES: usize = 32;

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
