//! Level 1 as stacked bars over time, in SVG.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};
use core::time::Duration;

use pmuscope_core::{Breakdown, Category};

use super::html::escaped;

/// How many equal parts the labels divide the time into.
const TIME_STEPS: u8 = 4;

#[derive(Debug, Default)]
pub(super) struct Chart {
    legend: Vec<(String, Category)>,
    /// The end of each interval in seconds, and the shares in the order of the legend.
    bars: Vec<(f64, Vec<Option<f64>>)>,
}

impl Chart {
    /// Takes the tree of an interval that ended at `time`.
    pub(super) fn add(&mut self, breakdown: Breakdown<'_>, time: Duration) {
        self.legend = breakdown.roots().map(|node| (node.name().into(), node.category())).collect();
        let shares = breakdown.roots().map(|node| node.share().ok());
        self.bars.push((time.as_secs_f64(), shares.collect()));
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> fmt::Result {
        let end = self.bars.last().map_or(0.0, |&(time, _)| time);
        writeln!(out, "<figure>\n<figcaption><strong>Level 1 over time</strong>")?;
        for (name, category) in &self.legend {
            writeln!(out, r#"<span class="{category}">{}</span>"#, escaped(name))?;
        }
        writeln!(out, "</figcaption>")?;
        writeln!(
            out,
            r#"<div class="shares"><span>100%</span><span>50%</span><span>0%</span></div>"#
        )?;
        write!(out, r#"<svg role="img" aria-label="Level 1 over time" viewBox="0 0 {end} 100""#)?;
        writeln!(out, r#" preserveAspectRatio="none" shape-rendering="crispEdges">"#)?;
        let mut start = 0.0;
        for (time, shares) in &self.bars {
            self.write_bar(out, core::mem::replace(&mut start, *time), *time, shares)?;
        }
        write!(out, "</svg>\n<div class=\"times\">")?;
        for step in 0..=TIME_STEPS {
            write!(out, "<span>{:.2} s</span>", end * f64::from(step) / f64::from(TIME_STEPS))?;
        }
        writeln!(out, "</div>\n</figure>")
    }

    /// A share that is missing leaves its room empty.
    fn write_bar(
        &self,
        out: &mut dyn Write,
        start: f64,
        end: f64,
        shares: &[Option<f64>],
    ) -> fmt::Result {
        let (width, mut top) = ((end - start).max(0.0), 100.0);
        for ((name, category), share) in self.legend.iter().zip(shares) {
            let Some(percent) = share.map(|share| 100.0 * share) else { continue };
            let height = percent.max(0.0);
            top -= height;
            write!(out, r#"<rect class="{category}" x="{start:.4}" y="{top:.2}""#)?;
            write!(out, r#" width="{width:.4}" height="{height:.2}">"#)?;
            writeln!(out, "<title>{}: {percent:.1}% at {end:.3} s</title></rect>", escaped(name))?;
        }
        Ok(())
    }
}
