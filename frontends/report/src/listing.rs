//! A catalog's events and metrics, for people.

use core::fmt::{self, Display, Write};

use pmuscope_core::{EventInfo, MetricInfo, Missing};
use pmuscope_format::{joined, plain, width};

use crate::line::Line;
use crate::remark::{Footnotes, Remark, placeholder};

const NAME_WIDTH: usize = 44;
const FACT_WIDTH: usize = 13;

/// How much a [`Listing`] says about each entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// Only the entry's names.
    Names,
    /// One line, with its description or else its definition.
    Summary,
    /// All that is known.
    Full,
}

/// What is said about an event or a metric.
#[derive(Clone, Copy, Debug, Default)]
pub struct Words<'w> {
    /// The description.
    pub description: Option<&'w str>,
    /// The vendor's description, if that is another.
    pub vendors: Option<&'w str>,
}

impl<'w> From<Option<&'w str>> for Words<'w> {
    fn from(description: Option<&'w str>) -> Self {
        Self { description, vendors: None }
    }
}

/// Writes events and metrics for people.
#[derive(Clone, Debug)]
pub struct Listing {
    /// Why the next entry cannot be counted.
    refusal: Option<Missing>,
    footnotes: Footnotes,
    detail: Detail,
    has_sections: bool,
}

impl Listing {
    /// A listing with nothing written yet.
    pub fn new(detail: Detail) -> Self {
        Self { refusal: None, footnotes: Footnotes::default(), detail, has_sections: false }
    }

    /// Marks the next entry with why this user cannot count it, if there is a reason.
    pub fn refused(&mut self, refusal: Option<Missing>) -> &mut Self {
        self.refusal = refusal;
        self
    }

    /// Writes the reasons behind the marks, with their remedies.
    pub fn write_reasons(&mut self, out: &mut dyn Write) -> fmt::Result {
        if !self.footnotes.is_empty() {
            self.write_title(out, "What cannot be counted here")?;
        }
        self.footnotes.write_new(out)
    }

    /// Starts a section.
    pub fn write_title(&mut self, out: &mut dyn Write, title: impl Display) -> fmt::Result {
        let gap = if core::mem::replace(&mut self.has_sections, true) { "\n" } else { "" };
        writeln!(out, "{gap}{}:", plain(title))
    }

    /// Writes an event as it can be typed. `metrics` are those whose formulas name it.
    ///
    /// The words are the caller's, who may have some where the table has none.
    pub fn write_event<'w>(
        &mut self,
        out: &mut dyn Write,
        event: EventInfo<'_>,
        words: impl Into<Words<'w>>,
        metrics: &[&str],
    ) -> fmt::Result {
        let words = words.into();
        let names = fmt::from_fn(|f| {
            if event.needs_pmu() {
                write!(f, "{}/{}/", event.pmu(), event.name())?;
            } else {
                f.write_str(event.name())?;
            }
            event.aliases().try_for_each(|alias| write!(f, " or {alias}"))
        });
        match (words.description, event.encoding()) {
            (None, Some(encoding)) if self.detail != Detail::Full => {
                self.write_entry(out, names, encoding)?;
            }
            _ => self.write_described(out, &names, words)?,
        }
        if self.detail != Detail::Full {
            return Ok(());
        }
        let fixed =
            event.fixed_counter().map(|number| fmt::from_fn(move |f| write!(f, "fixed {number}")));
        let cautions =
            [(event.is_deprecated(), "deprecated"), (event.has_erratum(), "has an erratum")];
        write_fact(out, "encoding", || event.encoding().into_iter())?;
        write_fact(out, "unit", || [event.unit()].into_iter())?;
        write_fact(out, "topic", || event.topic().into_iter())?;
        write_fact(out, "counters", || event.general_counters())?;
        write_fact(out, "counter", || fixed.iter())?;
        write_fact(out, "sample every", || event.sample_period().into_iter())?;
        write_fact(out, "sampling", || event.is_precise().then_some("precise").into_iter())?;
        write_fact(out, "caution", || {
            cautions.iter().filter(|(is_so, _)| *is_so).map(|(_, text)| text)
        })?;
        write_fact(out, "used by", || metrics.iter())
    }

    /// Writes a metric.
    pub fn write_metric<'w>(
        &mut self,
        out: &mut dyn Write,
        metric: MetricInfo<'_>,
        words: impl Into<Words<'w>>,
    ) -> fmt::Result {
        let words = words.into();
        if self.detail != Detail::Full {
            let groups = joined(|| metric.groups(), ", ");
            return match (words.description, metric.groups().next()) {
                (None, Some(_)) => {
                    self.write_entry(out, metric.name(), format_args!("in {groups}"))
                }
                _ => self.write_described(out, &metric.name(), words),
            };
        }
        self.write_described(out, &metric.name(), words)?;
        write_fact(out, "formula", || [metric.formula()].into_iter())?;
        write_fact(out, "fallback", || metric.fallback().into_iter())?;
        write_fact(out, "times", || {
            Some(metric.scale()).filter(|&scale| scale != 1.0).into_iter()
        })?;
        write_fact(out, "unit", || [metric.unit()].into_iter())?;
        write_fact(out, "threshold", || metric.threshold().into_iter())?;
        write_fact(out, "groups", || metric.groups())?;
        write_fact(out, "sample with", || metric.sample_with())
    }

    fn write_described(
        &mut self,
        out: &mut dyn Write,
        name: &dyn Display,
        words: Words<'_>,
    ) -> fmt::Result {
        self.write_entry(out, name, words.description.unwrap_or_default())?;
        write_fact(out, "vendor", || words.vendors.into_iter())
    }

    /// Writes a group of metrics.
    pub fn write_group(
        &mut self,
        out: &mut dyn Write,
        name: &str,
        metrics: &[&str],
    ) -> fmt::Result {
        let plural = if metrics.len() == 1 { "" } else { "s" };
        self.write_entry(out, name, format_args!("{} metric{plural}", metrics.len()))?;
        if self.detail == Detail::Full {
            write_fact(out, "metrics", || metrics.iter())
        } else {
            Ok(())
        }
    }

    /// Writes something of which only a name and a few words are known, such as a tracepoint.
    pub fn write_entry(
        &mut self,
        out: &mut dyn Write,
        name: impl Display,
        summary: impl Display,
    ) -> fmt::Result {
        let line = &mut Line::new(out);
        line.gap(2).left(&name, NAME_WIDTH)?;
        if self.detail != Detail::Names {
            if let Some(reason) = self.refusal.take() {
                line.gap(2).text(&placeholder(reason))?;
                self.footnotes.mark(line, [Remark::Missing(reason)].into_iter())?;
            }
            line.gap(2).text(&summary)?;
        }
        line.end()
    }
}

fn write_fact<I>(out: &mut dyn Write, title: &str, values: impl Fn() -> I) -> fmt::Result
where
    I: Iterator<Item: Display>,
{
    let values = joined(values, ", ");
    if width(&values) == 0 {
        return Ok(());
    }
    Line::new(out).gap(6).left(&title, FACT_WIDTH)?.text(&values)?.end()
}
