//! A flame graph that hangs from its root. Only the frames that are a column wide are made.

use std::ops::Range;
use std::rc::Rc;

use pmuscope_profile::{Branch, Function, Order, Share, View};
use pmuscope_report::FlameLayout;
use pmuscope_report::profile::Heat;
use ratatui::layout::{Position, Rect};

use crate::input::Motion;

pub(super) struct Flame<'p> {
    view: Rc<View<'p>>,
    /// The root stands for all the samples. Widths are percentages.
    pub(super) frames: FlameLayout<Frame<'p>>,
    /// The frame that has the whole width.
    pub(super) zoomed: usize,
    pub(super) cursor: usize,
    /// The rows from `zoomed` down, as far as they have been in sight.
    pub(super) rows: Vec<Vec<Block>>,
    /// How many of them are above the screen.
    pub(super) scrolled: usize,
    /// The metric that it is coloured by.
    pub(super) heat: Option<Heat<'p>>,
}

pub(super) struct Frame<'p> {
    pub(super) name: &'p str,
    pub(super) function: Option<Function<'p>>,
    /// Kept until its children are made.
    branch: Option<Branch<'p>>,
}

/// A frame, and the columns that it has.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub(super) frame: usize,
    pub(super) columns: Range<u16>,
}

impl<'p> Flame<'p> {
    /// The flame graph of a view. `None` for a printed report.
    pub(super) fn new(view: Rc<View<'p>>, order: Order) -> Option<Self> {
        let roots = Some(view.all_roots(order)).filter(|roots| !roots.is_empty())?;
        let percent = roots.iter().filter_map(|root| root.percent(Share::Total)).sum();
        let mut frames =
            FlameLayout::new(Frame { name: "all", function: None, branch: None }, percent);
        frames.children(0, |_| roots.into_iter().map(Frame::with_width));
        Some(Self {
            heat: Heat::of(&view),
            view,
            frames,
            zoomed: 0,
            cursor: 0,
            rows: Vec::new(),
            scrolled: 0,
        })
    }

    /// The names from the root down to a frame.
    pub(super) fn path(&self, frame: usize) -> Vec<String> {
        let upwards = std::iter::successors(Some(frame), |&it| self.frames[it].parent);
        let mut names: Vec<_> = upwards.map(|it| self.frames[it].call.name.to_owned()).collect();
        names.pop();
        names.reverse();
        names
    }

    /// The frame that is furthest along such a path.
    pub(super) fn find(&mut self, path: &[String]) -> usize {
        let mut frame = 0;
        for name in path {
            let Some(child) = self.children(frame).find(|&it| self.frames[it].call.name == name)
            else {
                break;
            };
            frame = child;
        }
        frame
    }

    pub(super) fn go(&mut self, motion: Motion, area: Rect) {
        let (row, at) = self.cursor_place();
        let sideways = match motion {
            Motion::Left => at.checked_sub(1),
            Motion::Right => Some(at + 1),
            _ => None,
        };
        if let Some(block) = sideways.and_then(|at| self.rows.get(row)?.get(at)) {
            self.cursor = block.frame;
        }
        let steps = motion.rows(area.height);
        for _ in 0..steps.unsigned_abs() {
            let next = if steps < 0 { self.step_up() } else { self.step_down(area.width) };
            let Some(next) = next else { break };
            self.cursor = next;
        }
    }

    pub(super) fn click(&mut self, area: Rect, at: Position) {
        let row = self.rows.get(self.scrolled + usize::from(at.y.saturating_sub(area.y)));
        let block = row.and_then(|row| {
            row.iter().find(|it| it.columns.contains(&at.x.saturating_sub(area.x)))
        });
        if let Some(block) = block.filter(|_| area.contains(at)) {
            (self.cursor, self.zoomed) = (block.frame, block.frame);
        }
    }

    /// Makes the rows for a screen, and keeps the cursor on it.
    pub(super) fn lay_out(&mut self, area: Rect) {
        while self.cursor != self.zoomed && self.columns(self.cursor, area.width).is_empty() {
            self.cursor = self.frames[self.cursor].parent.unwrap_or(self.zoomed);
        }
        let (depth, height) = (self.cursor_depth(), usize::from(area.height).max(1));
        self.scrolled = self.scrolled.clamp((depth + 1).saturating_sub(height), depth);
        self.rows = vec![vec![Block { frame: self.zoomed, columns: 0..area.width }]];
        while self.rows.len() < self.scrolled + height
            && let Some(above) = self.rows.last().filter(|row| !row.is_empty()).cloned()
        {
            let children: Vec<_> =
                above.iter().flat_map(|block| self.children(block.frame)).collect();
            let blocks = children
                .into_iter()
                .map(|frame| Block { frame, columns: self.columns(frame, area.width) });
            self.rows.push(blocks.filter(|block| !block.columns.is_empty()).collect());
        }
    }

    /// Going above the top zooms out by one frame.
    fn step_up(&mut self) -> Option<usize> {
        let parent = self.frames[self.cursor].parent?;
        if self.cursor == self.zoomed {
            self.zoomed = parent;
        }
        Some(parent)
    }

    fn step_down(&mut self, width: u16) -> Option<usize> {
        self.children(self.cursor).next().filter(|&child| !self.columns(child, width).is_empty())
    }

    fn cursor_depth(&self) -> usize {
        self.frames[self.cursor].depth - self.frames[self.zoomed].depth
    }

    /// The cursor's row, and its position in that.
    fn cursor_place(&self) -> (usize, usize) {
        let row = self.cursor_depth();
        let mut blocks = self.rows.get(row).into_iter().flatten();
        (row, blocks.position(|it| it.frame == self.cursor).unwrap_or(0))
    }

    fn columns(&self, frame: usize, width: u16) -> Range<u16> {
        let (whole, frame) = (&self.frames[self.zoomed], &self.frames[frame]);
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates")]
        let column = |percent: f64| {
            ((percent - whole.start) / whole.width * f64::from(width)).round() as u16
        };
        column(frame.start)..column(frame.start + frame.width).min(width)
    }

    fn children(&mut self, frame: usize) -> Range<usize> {
        self.frames.children(frame, |frame| {
            let below = frame.branch.take().map(|branch| self.view.branches(&branch));
            below.into_iter().flatten().map(Frame::with_width)
        })
    }
}

impl<'p> Frame<'p> {
    fn with_width(branch: Branch<'p>) -> (Self, f64) {
        let percent = branch.percent(Share::Total).unwrap_or(0.0);
        (Self { name: branch.name(), function: branch.function(), branch: Some(branch) }, percent)
    }
}
