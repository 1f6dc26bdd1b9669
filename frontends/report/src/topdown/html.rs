//! One self-contained page: the tree of the total, and level 1 as stacked bars over time.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Write};
use core::ops::Range;
use core::time::Duration;

use pmuscope_core::{Breakdown, Category, Location, Node, NodeInfo, Results, Row, Trust};
use pmuscope_format::{grouped, joined, optional, place_label, plain, precise};

use super::advice::{conclusion, focus, next_steps, sharing, words};
use crate::remark::{node_reasons, placeholder, reasons};

/// What each grade of trust means, for a reader who has only the page.
const GRADES: [(Trust, &str); 5] = [
    (Trust::Exact, "every input was counted the whole time"),
    (
        Trust::Scaled,
        "there were more events than counters, so the inputs were counted together for part of the \
         time and scaled up to the whole",
    ),
    (
        Trust::Mixed,
        "the inputs were counted at different times, or the formula is an approximation",
    ),
    (Trust::Suspect, "the value is impossible or rests on too little, and is shown as it is"),
    (Trust::Missing, "there is no value"),
];

/// A page of HTML, with no script and nothing to fetch. Allocates.
///
/// Give it each interval and then the total, and finish it.
#[derive(Debug)]
pub struct Page {
    title: String,
    target: String,
    charts: BTreeMap<(Location, String), Chart>,
    /// The latest interval.
    interval: Range<Duration>,
    /// The sections of the totals.
    body: String,
    /// The grades that the body uses.
    grades: BTreeSet<Trust>,
}

impl Page {
    /// `title` and `target` are as for [`TreeOptions`](crate::TreeOptions).
    pub fn new(title: &str, target: &str) -> Self {
        Self {
            title: title.into(),
            target: target.into(),
            charts: BTreeMap::new(),
            interval: Range::default(),
            body: String::new(),
            grades: BTreeSet::new(),
        }
    }

    /// Takes the trees of an interval that ended at `time`, or those of a total.
    pub fn add(&mut self, breakdowns: &[Breakdown<'_>], time: Option<Duration>) -> fmt::Result {
        if let (Some(first), None) = (breakdowns.first(), time) {
            for core_type in first.left_out() {
                writeln!(self.body, "<p><strong>{}.</strong></p>", escaped(core_type))?;
            }
        }
        if let Some(end) = time.filter(|&end| end != self.interval.end) {
            self.interval = self.interval.end..end;
        }
        for &breakdown in breakdowns {
            let key = (breakdown.location(), breakdown.pmu().to_string());
            if time.is_none() {
                let chart = self.charts.remove(&key);
                self.grades.extend(breakdown.nodes().map(Node::trust));
                self.grades.extend(breakdown.other_metrics().map(Row::trust));
                write_section(&mut self.body, breakdown, chart.as_ref(), &self.target)?;
                continue;
            }
            self.charts.entry(key).or_default().add(breakdown, &self.interval);
        }
        Ok(())
    }

    /// Takes the metrics of a CPU that has no tree.
    pub fn add_metrics(&mut self, results: &Results<'_>) -> fmt::Result {
        for (location, rows) in results.by_location() {
            writeln!(self.body, "<h2>{location}</h2>")?;
            for row in rows.filter(|row| row.is_metric() && row.is_shown()) {
                self.grades.insert(row.trust());
                write_metric(&mut self.body, row)?;
            }
        }
        Ok(())
    }

    /// Writes the page, with `notes` at its foot.
    pub fn finish(&self, out: &mut dyn Write, notes: &[String]) -> fmt::Result {
        let (title, style) = (escaped(&self.title), include_str!("page.css"));
        writeln!(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
        writeln!(out, "<meta name=\"viewport\" content=\"width=device-width\">")?;
        writeln!(out, "<title>Top-down for {title}</title>\n<style>\n{style}</style>")?;
        writeln!(out, "<h1>Top-down for {title}</h1>\n{}", self.body)?;
        writeln!(
            out,
            "<hr>\n<p class=\"note\">A pale node is under its threshold, and &plusmn; is a 95% interval. Point at a node for its meaning and notes.</p>"
        )?;
        for (grade, meaning) in GRADES.iter().filter(|(grade, _)| self.grades.contains(grade)) {
            writeln!(out, "<p class=\"note grade\"><strong>{grade}</strong>: {meaning}.</p>")?;
        }
        notes
            .iter()
            .try_for_each(|note| writeln!(out, "<p class=\"note\">Note: {}.</p>", escaped(note)))?;
        out.write_str("</html>\n")
    }
}

fn write_section(
    out: &mut dyn Write,
    breakdown: Breakdown<'_>,
    chart: Option<&Chart>,
    target: &str,
) -> fmt::Result {
    let (location, idle) = (breakdown.location(), if breakdown.is_idle() { " (idle)" } else { "" });
    if location != Location::All || breakdown.needs_pmu() {
        writeln!(
            out,
            "<h2>{} {}{idle}</h2>",
            escaped(place_label(location, breakdown.thread_name())),
            escaped(optional(breakdown.needs_pmu().then_some(breakdown.pmu())))
        )?;
    }
    writeln!(out, "<p><strong>{}</strong></p>", escaped(conclusion(breakdown.verdict())))?;
    let focus = focus(breakdown);
    if let Some(node) = focus {
        let [meaning, advice] =
            [NodeInfo::meaning, NodeInfo::advice].map(|of| escaped(optional(words(node, of))));
        if let Some(sharing) = sharing(node) {
            writeln!(out, "<p>{meaning} {}</p>\n<p>{advice}</p>", escaped(sharing))?;
        } else {
            writeln!(out, "<p>{meaning} {advice}</p>")?;
        }
        for step in next_steps(node, target) {
            writeln!(out, "<p>{}: <code>{}</code></p>", step.purpose(), escaped(step))?;
        }
    }
    breakdown.roots().try_for_each(|node| write_node(out, node, focus))?;
    breakdown.other_metrics().try_for_each(|row| write_metric(out, row))?;
    write_ranking(out, breakdown)?;
    write_caveats(out, breakdown)?;
    match chart {
        Some(chart) => chart.write(out),
        None => Ok(()),
    }
}

fn write_ranking(out: &mut dyn Write, breakdown: Breakdown<'_>) -> fmt::Result {
    if breakdown.ranking().next().is_none() {
        return Ok(());
    }
    writeln!(out, "<p>The deepest nodes over their thresholds:</p>\n<ol>")?;
    for node in breakdown.ranking() {
        write!(out, "<li>{}", escaped(node.name()))?;
        if let Ok(share) = node.share() {
            write!(out, ": {:.1}%", 100.0 * share)?;
        }
        if let Some(parent) = node.parent() {
            write!(out, ", in {}", escaped(parent.name()))?;
        }
        writeln!(out, " ({})</li>", node.trust())?;
    }
    writeln!(out, "</ol>")
}

/// Level 1's notes hold for the whole tree, and should not have to be pointed at.
fn write_caveats(out: &mut dyn Write, breakdown: Breakdown<'_>) -> fmt::Result {
    let notes: BTreeSet<_> = breakdown.roots().flat_map(Node::notes).map(escaped).collect();
    notes.iter().try_for_each(|note| writeln!(out, "<p class=\"note\">Note: {note}.</p>"))?;
    if breakdown.nodes().any(Node::has_builtin_threshold) {
        writeln!(
            out,
            "<p class=\"note\">The vendor publishes no thresholds, so these are pmuscope's.</p>"
        )?;
    }
    Ok(())
}

fn write_metric(out: &mut dyn Write, row: Row<'_>) -> fmt::Result {
    let value = row.value().map_or_else(
        |reason| placeholder(reason).to_string(),
        |value| grouped(precise(value, 2)).to_string(),
    );
    let [notes, name, value, unit] =
        [joined(|| reasons(row), "; ").to_string(), row.name().into(), value, row.unit().into()]
            .map(escaped);
    writeln!(
        out,
        "<div class=\"leaf\" title=\"{notes}\"><span class=\"name\">{name}</span>{value} {unit}<span class=\"standing\">{}</span></div>",
        grade(row.trust(), row.running())
    )
}

/// A grade, with the part of the time that was counted if that is not all of it.
fn grade(trust: Trust, running: Option<f64>) -> impl Display {
    fmt::from_fn(move |f| match running {
        Some(running) if running < 1.0 && !matches!(trust, Trust::Exact | Trust::Missing) => {
            write!(f, "{trust} from {}% of the time", precise(100.0 * running, 1))
        }
        _ => trust.fmt(f),
    })
}

fn write_node(out: &mut dyn Write, node: Node<'_>, focus: Option<Node<'_>>) -> fmt::Result {
    if node.children().next().is_none() {
        return write_line(out, node, "div", "leaf");
    }
    let is_open = focus.is_some_and(|focus| focus.ancestry().any(|it| it == node));
    writeln!(out, "<details{}>", if is_open { " open" } else { "" })?;
    write_line(out, node, "summary", "")?;
    node.children().try_for_each(|child| write_node(out, child, focus))?;
    writeln!(out, "</details>")
}

fn write_line(out: &mut dyn Write, node: Node<'_>, tag: &str, class: &str) -> fmt::Result {
    let (emphasis, mark) = match (node.is_bottleneck(), node.is_over_threshold()) {
        (true, _) => ("bottleneck", "bottleneck, "),
        (false, Some(false)) => ("under", ""),
        _ => ("", ""),
    };
    let meaning = optional(node.info().and_then(NodeInfo::meaning));
    let tip = escaped(format_args!("{meaning} {}", joined(|| node_reasons(node), "; ")));
    write!(out, "<{tag} class=\"{class} {} {emphasis}\" title=\"{tip}\">", node.category())?;
    write!(out, "<span class=\"name\">{}</span><span class=\"value\">", escaped(node.name()))?;
    match node.share() {
        Ok(share) => write!(out, "{:.1}%", 100.0 * share)?,
        Err(reason) => out.write_str(&escaped(placeholder(reason)))?,
    }
    out.write_str("</span><span class=\"margin\">")?;
    if let Some(margin) = node.margin() {
        write!(out, "&plusmn;{:.1}", 100.0 * margin)?;
    }
    let length = 100.0 * node.share().map_or(0.0, |share| share.clamp(0.0, 1.0));
    write!(out, "</span><span class=\"bar\"><span style=\"width:{length:.1}%\"></span></span>")?;
    let lack = node.row().missing_input().filter(|_| node.trust() == Trust::Missing);
    let lack = escaped(optional(lack.map(|name| alloc::format!(": needs {name}"))));
    let grade = grade(node.trust(), node.row().running());
    writeln!(out, "<span class=\"standing\">{mark}{grade}{lack}</span></{tag}>")
}

/// Escapes text for HTML, also within an attribute's quotes.
fn escaped(text: impl Display) -> String {
    html_escape::encode_quoted_attribute(&plain(text).to_string()).into_owned()
}

/// How many equal parts the labels divide the time into.
const TIME_STEPS: u8 = 4;

/// Level 1 as stacked bars over time, in SVG.
#[derive(Debug, Default)]
struct Chart {
    legend: Vec<(String, Category)>,
    /// Each interval in seconds, and the shares in the order of the legend. A thread may lack some.
    bars: Vec<(Range<f64>, Vec<Option<f64>>)>,
}

impl Chart {
    /// Takes the tree of an interval.
    fn add(&mut self, breakdown: Breakdown<'_>, interval: &Range<Duration>) {
        self.legend = breakdown.roots().map(|node| (node.name().into(), node.category())).collect();
        let shares = breakdown.roots().map(|node| node.share().ok());
        self.bars
            .push((interval.start.as_secs_f64()..interval.end.as_secs_f64(), shares.collect()));
    }

    fn write(&self, out: &mut dyn Write) -> fmt::Result {
        let end = self.bars.last().map_or(0.0, |(interval, _)| interval.end);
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
        for (interval, shares) in &self.bars {
            self.write_bar(out, interval.start, interval.end, shares)?;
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
