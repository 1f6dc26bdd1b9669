//! Flame graphs, as SVG.

mod boxes;
mod svg;

use std::fmt::{self, Write};

use pmuscope_profile::{Order, View};

use super::Heat;
use super::colour::{Change, Colour, KINDS};
use super::markup::{facts, percentage, quantity, stack_warning};
use boxes::{Block, Calls, Panel};
use svg::{Caption, Data, Picture};

/// A quarter of a pixel.
const USUAL_THRESHOLD: f64 = 0.02;

/// A picture of all of a view's stacks, or of how they differ from another's.
///
/// It is complete without its script, which adds zoom and search in a browser.
#[derive(Clone, Copy, Debug)]
pub struct FlameGraph<'v, 'p> {
    /// The title and the view.
    pub subject: (&'v str, &'v View<'p>),
    /// The title and the view from before a change. Each box is then coloured by its change, and that
    /// view is drawn too, for the stacks that are gone.
    pub baseline: Option<(&'v str, &'v View<'p>)>,
    /// Whether a change is in a box's share of the total, and not in its period.
    pub compares_shares: bool,
    /// The direction. In callee order the innermost frames are on top.
    pub order: Order,
    /// The least percentage of the width that is drawn, if not the usual one. It rises if there would
    /// be over 20,000 boxes.
    pub threshold: Option<f64>,
    /// Lines that are shown above the graph.
    pub remarks: &'v [String],
}

impl<'v, 'p> FlameGraph<'v, 'p> {
    /// A graph with the outermost frames on top, under their thread if the view is sorted by it.
    /// It is coloured by the metric that the view is ordered by, if any.
    pub fn new(title: &'v str, view: &'v View<'p>) -> Self {
        Self {
            subject: (title, view),
            baseline: None,
            compares_shares: false,
            order: Order::Caller,
            threshold: None,
            remarks: &[],
        }
    }

    /// Writes the SVG. A printed report has no stacks, and gives an empty graph.
    pub fn write_svg(&self, out: &mut dyn Write) -> fmt::Result {
        match self.baseline {
            None => self.single().write(out),
            Some(baseline) => self.differential(baseline).write(out),
        }
    }

    fn single(&self) -> Picture<'p> {
        let (title, view) = self.subject;
        let calls = Calls::new([view], self.order);
        let total = view.total().unwrap_or_default();
        let heat = Heat::of(view);
        let describe = |block: &Block, [weight]: [f64; 1]| {
            let details = format!("{}, {:.2}%", quantity(view, weight), percent(weight, total));
            let Some(heat) = &heat else { return (block.colour, details) };
            // In a view by line, the function's name is followed by its line.
            let mut names =
                [block.name.as_str()].into_iter().chain(block.name.rsplit_once(' ').map(|it| it.0));
            match names.find_map(|name| heat.at(name, block.library.as_deref())) {
                Some((place, value)) => {
                    (Colour::of_heat(place), format!("{details}, {} {value}", heat.title))
                }
                None => (Colour::NEUTRAL, details),
            }
        };
        let panel = calls.panel(0, self.threshold.unwrap_or(USUAL_THRESHOLD), describe);
        let kinds =
            || KINDS.map(|(kind, [from, to])| (from.towards(to, 0.5), kind.to_owned())).into();
        Picture {
            title: heat.as_ref().map_or(title.to_owned(), |it| format!("{title}, by {}", it.title)),
            legend: heat.as_ref().map_or_else(kinds, Heat::legend),
            remarks: self.remarks(),
            panels: vec![self.captioned("", view, panel)],
            data: Data::new(&[view]),
        }
    }

    fn differential(&self, (old_title, before): (&str, &View<'p>)) -> Picture<'p> {
        let (new_title, after) = self.subject;
        let calls = Calls::new([before, after], self.order);
        let totals = [before, after].map(|view| view.total().unwrap_or_default());
        let describe = |_: &Block, [old, new]: [f64; 2]| {
            let shares = [percent(old, totals[0]), percent(new, totals[1])];
            let (change, [old, new]) = if self.compares_shares {
                (Change::new(shares[0], shares[1]), shares.map(|share| format!("{share:.2}%")))
            } else {
                (Change::new(old, new), [quantity(before, old), quantity(after, new)])
            };
            (change.colour(), format!("{old} before, {new} after, {change}"))
        };
        let panel = |side| calls.panel(side, self.threshold.unwrap_or(USUAL_THRESHOLD), describe);
        let measure = if self.compares_shares { "shares of the totals" } else { "periods" };
        Picture {
            title: format!("From {old_title} to {new_title}, in {measure}"),
            legend: Change::legend(),
            remarks: self.remarks(),
            panels: vec![
                self.captioned("After", after, panel(1)),
                self.captioned("Before", before, panel(0)),
            ],
            data: Data::new(&[after, before]),
        }
    }

    fn remarks(&self) -> Vec<String> {
        let views = self.baseline.iter().chain([&self.subject]);
        let warnings = views.filter_map(|(_, view)| stack_warning(view));
        self.remarks.iter().flat_map(|it| it.lines()).map(str::to_owned).chain(warnings).collect()
    }

    fn captioned(&self, side: &'static str, view: &View<'_>, panel: Panel) -> (Caption, Panel) {
        let mut facts = facts(view);
        if !view.event().has_stacks() {
            facts.push("no call stacks were recorded".to_owned());
        } else if self.order == Order::Callee {
            facts.push("callers are below what they call".to_owned());
        }
        facts.extend(panel.cut.map(|cut| format!("boxes under {} are left out", percentage(cut))));
        (Caption { side, facts }, panel)
    }
}

fn percent(part: f64, total: f64) -> f64 {
    if total > 0.0 { 100.0 * part / total } else { 0.0 }
}
