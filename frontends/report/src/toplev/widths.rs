//! The widths of the text layouts, which only grow, and padding to them.

use core::fmt::{self, Display, Write};

use pmuscope_format::{plain, width};

use super::Row;

const AREA_WIDTH: usize = 16;

#[derive(Debug)]
pub(super) struct Widths {
    pub(super) title: usize,
    pub(super) unit: usize,
    pub(super) below_mark: usize,
}

impl Widths {
    pub(super) fn new() -> Self {
        Self { title: 30, unit: 12, below_mark: 0 }
    }

    pub(super) fn grow(&mut self, rows: &[Row<'_>]) {
        for row in rows {
            let percent_sign = usize::from(row.is_node);
            self.title = self.title.max(width(&title(row.area, row.name)) + 1);
            self.unit = self.unit.max(width(&row.unit).saturating_sub(percent_sign));
            self.below_mark = self.below_mark.max(usize::from(row.is_below));
        }
    }
}

/// The area, if there is one, and the name.
pub(super) fn title(area: &str, name: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        if !area.is_empty() {
            write!(f, "{} ", left(plain(area), AREA_WIDTH))?;
        }
        plain(&name).fmt(f)
    })
}

/// Unlike [`crate::line::Line`], it keeps the spaces at the end of a line, as toplev does.
pub(super) fn left(text: impl Display, column: usize) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{text}{}", spaces(column.saturating_sub(width(&text)))))
}

pub(super) fn right(text: impl Display, column: usize) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{}{text}", spaces(column.saturating_sub(width(&text)))))
}

pub(super) fn spaces(count: usize) -> impl Display {
    fmt::from_fn(move |f| (0..count).try_for_each(|_| f.write_char(' ')))
}
