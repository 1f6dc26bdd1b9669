//! Where the boxes of a flame graph go, in the SVG and in the terminal.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::{Index, Range};

/// The boxes of a flame graph, by number. Box 0 is the root, and the others are made when their
/// parent is opened.
#[derive(Debug)]
pub struct FlameLayout<T>(Vec<FlameBox<T>>);

/// A box of a [`FlameLayout`]. Its start and width are in the unit of the root's width.
#[derive(Debug)]
pub struct FlameBox<T> {
    /// What it stands for.
    pub call: T,
    /// The distance from the left of the root.
    pub start: f64,
    /// The width.
    pub width: f64,
    /// The number of boxes above it.
    pub depth: usize,
    /// The number of the box directly above it.
    pub parent: Option<usize>,
    children: Option<Range<usize>>,
}

impl<T> FlameLayout<T> {
    /// A layout with only its root.
    pub fn new(call: T, width: f64) -> Self {
        Self(vec![FlameBox { call, start: 0.0, width, depth: 0, parent: None, children: None }])
    }

    /// The numbers of the boxes directly below one. The first time, `open` gives their calls and
    /// widths from left to right.
    pub fn children<I>(&mut self, parent: usize, open: impl FnOnce(&mut T) -> I) -> Range<usize>
    where
        I: Iterator<Item = (T, f64)>,
    {
        if let Some(children) = &self[parent].children {
            return children.clone();
        }
        let (first, depth, mut start) = (self.0.len(), self[parent].depth + 1, self[parent].start);
        for (call, width) in open(&mut self.0[parent].call) {
            self.0.push(FlameBox {
                call,
                start,
                width,
                depth,
                parent: Some(parent),
                children: None,
            });
            start += width;
        }
        let children = first..self.0.len();
        self.0[parent].children.insert(children).clone()
    }
}

impl<T> Index<usize> for FlameLayout<T> {
    type Output = FlameBox<T>;

    fn index(&self, number: usize) -> &FlameBox<T> {
        &self.0[number]
    }
}
