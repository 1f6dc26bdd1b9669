//! The tree for people: bars, marks, and then what to do about the bottleneck.

use core::fmt::{self, Display, Write};
use core::time::Duration;

use pmuscope_core::{Breakdown, Location, Node, NodeInfo, Row, Trust};
use pmuscope_format::{grouped, optional, place_label, plain, precise, width};

use super::advice::{conclusion, focus, next_steps, sharing, words};
use crate::line::{Line, wrap};
use crate::remark::{Footnotes, Remark, placeholder};

const BAR_CELLS: usize = 20;
const EIGHTHS: [&str; 8] =
    ["", "\u{258f}", "\u{258e}", "\u{258d}", "\u{258c}", "\u{258b}", "\u{258a}", "\u{2589}"];
const FULL: &str = "\u{2588}";
const TEXT_WIDTH: usize = 88;
const MOST_EXPLAINED: usize = 32;

/// What a [`Tree`] shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct TreeOptions<'t> {
    /// What was counted.
    pub title: &'t str,
    /// The same for a profiler's command line: `-- make`, `-p 12`.
    pub target: &'t str,
    /// How the reader asks for a level, as the text before and after its number: `["-l ", ""]`.
    pub level_syntax: [&'t str; 2],
    /// The names of the nodes that are always shown.
    pub unfolded: &'t [&'t str],
    /// Whether every node and the idle locations are shown.
    pub shows_all: bool,
    /// Whether only the bottleneck's line is shown.
    pub shows_only_bottleneck: bool,
    /// Whether each bottleneck is explained.
    pub explains: bool,
}

/// The tree for people. Over a series of intervals, each footnote and explanation is written once.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    footnotes: Footnotes,
    /// The names of the nodes that have been explained, each cut short.
    explained: heapless::Vec<heapless::String<40>, MOST_EXPLAINED>,
    name_width: usize,
    has_legend: bool,
}

impl Tree {
    /// Writes the trees of an interval that ended at `time`, or those of a total of `runs`.
    pub fn write(
        &mut self,
        out: &mut dyn Write,
        options: TreeOptions<'_>,
        breakdowns: &[Breakdown<'_>],
        time: Option<Duration>,
        runs: u32,
    ) -> fmt::Result {
        let busy = breakdowns.iter().copied().filter(|it| options.shows_all || !it.is_idle());
        let names = busy.clone().flat_map(|it| {
            shown(options, it)
                .map(move |node| width(&indented(options, node)))
                .chain(it.other_metrics().map(|row| width(&row.name())))
        });
        self.name_width = names.fold(self.name_width, usize::max);

        write!(out, "\n Top-down for {}", plain(options.title))?;
        if let Some(time) = time {
            write!(out, ", at {:.3} s", time.as_secs_f64())?;
        }
        if runs > 1 {
            write!(out, ", from the mean of {runs} runs")?;
        }
        out.write_str(":\n")?;
        busy.clone().try_for_each(|breakdown| self.write_tree(out, options, breakdown))?;
        for core_type in breakdowns.iter().take(1).flat_map(|it| it.left_out()) {
            out.write_char('\n')?;
            wrap(out, &format_args!("{core_type}."), 1, TEXT_WIDTH)?;
        }
        self.write_legend(out, options, &busy, breakdowns.len() - busy.clone().count())?;
        self.footnotes.write_new(out)?;
        for node in busy.clone().filter_map(focus).filter(|_| options.explains) {
            self.explain(out, options, node)?;
        }
        let has_ranking = time.is_none() && !options.shows_only_bottleneck;
        busy.filter(|_| has_ranking).try_for_each(|breakdown| write_ranking(out, breakdown))
    }

    fn write_tree(
        &mut self,
        out: &mut dyn Write,
        options: TreeOptions<'_>,
        breakdown: Breakdown<'_>,
    ) -> fmt::Result {
        out.write_char('\n')?;
        if let Some(place) = place(breakdown) {
            Line::new(out).gap(1).text(&place)?.end()?;
        }
        shown(options, breakdown).try_for_each(|node| self.write_node(out, options, node))?;
        breakdown.other_metrics().try_for_each(|row| self.write_metric(out, row))?;
        if !options.shows_only_bottleneck || breakdown.bottleneck().is_none() {
            out.write_char('\n')?;
            wrap(out, &conclusion(breakdown.verdict()), 3, TEXT_WIDTH)?;
        }
        Ok(())
    }

    fn write_node(
        &mut self,
        out: &mut dyn Write,
        options: TreeOptions<'_>,
        node: Node<'_>,
    ) -> fmt::Result {
        let line = &mut Line::new(out);
        line.gap(3).left(&indented(options, node), self.name_width)?.gap(1);
        match node.share() {
            Ok(share) => {
                let margin = node
                    .margin()
                    .map(|margin| fmt::from_fn(move |f| write!(f, " +-{:.1}", 100.0 * margin)));
                line.right(&format_args!("{:.1}%", 100.0 * share), 7)?
                    .left(&optional(margin), 8)?;
                let mark = if node.is_over_threshold() == Some(false) { "?" } else { "" };
                line.left(&bar(share), BAR_CELLS)?
                    .gap(1)
                    .left(if node.is_bottleneck() { &"<==" } else { &mark }, 3)?;
                write_trust(line, node.trust(), node.row().running())?;
            }
            Err(reason) => {
                let input = node
                    .row()
                    .missing_input()
                    .map(|name| fmt::from_fn(move |f| write!(f, "  needs {name}")));
                line.gap(1).text(&placeholder(reason))?.text(&optional(input))?;
            }
        }
        self.footnotes.mark(line, Remark::on_node(node))?;
        line.end()
    }

    fn write_metric(&mut self, out: &mut dyn Write, row: Row<'_>) -> fmt::Result {
        let line = &mut Line::new(out);
        line.gap(3).left(&row.name(), self.name_width)?.gap(1);
        match row.value() {
            Ok(value) => {
                line.right(&grouped(precise(value, 2)), 7)?.gap(1).left(&row.unit(), 31)?
            }
            Err(reason) => line.gap(1).text(&placeholder(reason))?,
        };
        write_trust(line, row.trust(), row.running())?;
        self.footnotes.mark(line, Remark::on(row))?;
        line.end()
    }

    fn write_legend<'b>(
        &mut self,
        out: &mut dyn Write,
        options: TreeOptions<'_>,
        busy: &(impl Iterator<Item = Breakdown<'b>> + Clone),
        idle: usize,
    ) -> fmt::Result {
        if options.shows_only_bottleneck || core::mem::replace(&mut self.has_legend, true) {
            return Ok(());
        }
        out.write_char('\n')?;
        let nodes = || busy.clone().flat_map(|it| shown(options, it));
        let folded = busy.clone().flat_map(Breakdown::nodes).count() - nodes().count();
        let legend = fmt::from_fn(|f| {
            f.write_str("? is under its threshold.")?;
            if nodes().any(Node::has_builtin_threshold) {
                f.write_str(" The vendor publishes no thresholds, so these are pmuscope's.")?;
            }
            if nodes().any(|node| node.margin().is_some()) {
                f.write_str(" +- is a 95% interval.")?;
            }
            match (folded, idle) {
                (0, 0) => Ok(()),
                (_, 0) => write!(f, " Folded nodes: {folded}; -v shows them."),
                _ => {
                    write!(f, " Folded nodes: {folded}, and idle locations: {idle}; -v shows them.")
                }
            }
        });
        wrap(out, &legend, 1, TEXT_WIDTH)
    }

    fn explain(
        &mut self,
        out: &mut dyn Write,
        options: TreeOptions<'_>,
        node: Node<'_>,
    ) -> fmt::Result {
        let name = node.name();
        let key = name[..name.floor_char_boundary(40)].try_into().unwrap_or_default();
        if self.explained.contains(&key) || self.explained.push(key).is_err() {
            return Ok(());
        }
        writeln!(out, "\n {}", plain(name))?;
        if let Some(meaning) = words(node, NodeInfo::meaning) {
            wrap(out, &meaning, 3, TEXT_WIDTH)?;
        }
        if let Some(sharing) = sharing(node) {
            wrap(out, &sharing, 3, TEXT_WIDTH)?;
        }
        if let Some(advice) = words(node, NodeInfo::advice) {
            wrap(out, &format_args!("What to try: {advice}"), 3, TEXT_WIDTH)?;
        }
        if node.children().next().is_none() && node.has_parts() {
            let [before, after] = options.level_syntax;
            writeln!(out, "   To look closer: measure with {before}{}{after}", node.level() + 1)?;
        }
        next_steps(node, options.target)
            .try_for_each(|step| writeln!(out, "   {}: {}", step.purpose(), plain(step)))
    }
}

fn write_ranking(out: &mut dyn Write, breakdown: Breakdown<'_>) -> fmt::Result {
    let ranking = breakdown.ranking();
    let Some(name_width) = ranking.clone().map(|node| width(&node.name())).max() else {
        return Ok(());
    };
    let place = place(breakdown).map(|it| fmt::from_fn(move |f| write!(f, " on {}", plain(&it))));
    writeln!(out, "\n The deepest nodes over their thresholds{}:", optional(place))?;
    for (rank, node) in (1..).zip(ranking) {
        let line = &mut Line::new(out);
        line.gap(3).text(&format_args!("{rank}. "))?.left(&node.name(), name_width)?;
        line.right(&format_args!("{:.1}%", 100.0 * node.share().unwrap_or(f64::NAN)), 8)?;
        if let Some(parent) = node.parent() {
            line.text(&format_args!("  in {}", parent.name()))?;
        }
        if node.trust() != Trust::Exact {
            line.text(&format_args!("  ({})", node.trust()))?;
        }
        line.end()?;
    }
    Ok(())
}

/// The location and the core type, as far as there are others to tell them from.
fn place(breakdown: Breakdown<'_>) -> Option<impl Display> {
    let location = Some(breakdown.location()).filter(|&it| it != Location::All);
    let location = location.map(|it| plain(place_label(it, breakdown.thread_name())));
    let pmu = breakdown.needs_pmu().then_some(breakdown.pmu());
    let gap = if location.is_some() && pmu.is_some() { " " } else { "" };
    (location.is_some() || pmu.is_some()).then(|| {
        fmt::from_fn(move |f| write!(f, "{}{gap}{}", optional(location.as_ref()), optional(pmu)))
    })
}

/// Level 1, and the parts of each node on the way to the bottleneck and of the bottleneck itself.
fn shown<'b>(
    options: TreeOptions<'_>,
    breakdown: Breakdown<'b>,
) -> impl Iterator<Item = Node<'b>> + Clone {
    let asked = breakdown.nodes().filter(move |node| options.unfolded.contains(&node.name()));
    let open =
        focus(breakdown).into_iter().chain(asked.filter_map(Node::parent)).flat_map(Node::ancestry);
    breakdown.nodes().filter(move |node| match node.parent() {
        _ if options.shows_only_bottleneck => node.is_bottleneck(),
        Some(parent) => options.shows_all || open.clone().any(|it| it == parent),
        None => true,
    })
}

fn indented(options: TreeOptions<'_>, node: Node<'_>) -> impl Display {
    let depth = if options.shows_only_bottleneck { 0 } else { usize::from(node.level() - 1) };
    fmt::from_fn(move |f| write!(f, "{:1$}{2}", "", 2 * depth, node.name()))
}

/// A bar for a share, which is clamped: the number beside it tells of one outside the range.
pub(crate) fn bar(share: f64) -> impl Display {
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is clamped")]
    let eighths = (share.clamp(0.0, 1.0) * (8 * BAR_CELLS) as f64 + 0.5) as usize;
    fmt::from_fn(move |f| {
        (0..eighths / 8).try_for_each(|_| f.write_str(FULL))?;
        f.write_str(EIGHTHS[eighths % 8])
    })
}

fn write_trust(line: &mut Line<'_>, trust: Trust, running: Option<f64>) -> fmt::Result {
    if matches!(trust, Trust::Exact | Trust::Missing) {
        return Ok(());
    }
    line.gap(1).text(&trust)?;
    if let Some(running) = running.filter(|&running| running < 1.0) {
        line.text(&format_args!(" from {}%", precise(100.0 * running, 1)))?;
    }
    Ok(())
}
