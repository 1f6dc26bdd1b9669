//! The markup of a flame graph. Sizes and colours are attributes, for viewers that know little CSS.

use std::fmt::{self, Write};

use pmuscope_profile::{View, abridged};
use serde::Serialize;

use super::boxes::{Block, Panel};
use crate::profile::colour::Colour;
use crate::profile::markup::{escaped, legible};
use crate::profile::script::{Stacks, Texts, bundle, data_element};

const STYLE: &str = include_str!("../../../web/picture.css");
const MODULES: [&str; 6] = [
    include_str!("../../../web/data.js"),
    include_str!("../../../web/pattern.js"),
    include_str!("../../../web/names.js"),
    include_str!("../../../web/keys.js"),
    include_str!("../../../web/calls.js"),
    include_str!("../../../web/picture.js"),
];

const WIDTH: f64 = 1200.0;
const MARGIN: f64 = 12.0;
const SPAN: f64 = WIDTH - 2.0 * MARGIN;
const ROW: usize = 18;
/// The heights of the title with the legend, and of a panel's caption.
const HEADER: usize = 56;
const CAPTION: usize = 32;
/// The advance of a character of the usual monospace fonts, for each pixel of the font's size.
const ADVANCE: f64 = 0.61;
const FONT_SIZE: f64 = 11.0;
const TITLE_SIZE: f64 = 15.0;
const PADDING: f64 = 3.0;
/// What the script's search box takes from the title's line.
const SEARCH_WIDTH: f64 = 240.0;

pub(super) struct Picture<'p> {
    pub(super) title: String,
    pub(super) legend: Vec<(Colour, String)>,
    pub(super) remarks: Vec<String>,
    pub(super) panels: Vec<(Caption, Panel)>,
    pub(super) data: Data<'p>,
}

/// What a search works its shares out from. The boxes would not do, since narrow ones are left out.
#[derive(Serialize)]
pub(super) struct Data<'p> {
    texts: Texts<'p>,
    /// By panel: the stacks, and the period that percentages are of.
    panels: Vec<(Stacks, f64)>,
}

pub(super) struct Caption {
    pub(super) side: &'static str,
    pub(super) facts: Vec<String>,
}

impl<'p> Data<'p> {
    pub(super) fn new(views: &[&View<'p>]) -> Self {
        let mut texts = Texts::default();
        let panel = |view: &&View<'p>| {
            (
                Stacks::new(view, view.thinned_stacks(None), None, &mut texts),
                view.total().unwrap_or_default(),
            )
        };
        Self { panels: views.iter().map(panel).collect(), texts }
    }
}

impl Picture<'_> {
    pub(super) fn write(&self, out: &mut dyn Write) -> fmt::Result {
        let header = HEADER + ROW * self.remarks.len();
        let height = header + self.panels.iter().map(|it| height(&it.1)).sum::<usize>() + ROW;
        writeln!(
            out,
            r##"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"
 font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="{FONT_SIZE}" fill="#1c1c1e"
 data-margin="{MARGIN}" data-span="{SPAN}" data-advance="{advance}" data-padding="{PADDING}">
<title>{title}</title>
<style>{STYLE}</style>
<rect class="paper" width="{WIDTH}" height="{height}" fill="#fff"/>
<text class="ink" x="{MARGIN}" y="26" font-size="{TITLE_SIZE}" font-weight="bold">{heading}</text>"##,
            advance = ADVANCE * FONT_SIZE,
            title = escaped(&self.title),
            heading = escaped(fitted(&self.title, SPAN - SEARCH_WIDTH, TITLE_SIZE)),
        )?;
        self.write_legend(out)?;
        for (line, remark) in self.remarks.iter().enumerate() {
            let (y, remark) = (HEADER + ROW * line + 14, escaped(remark));
            writeln!(
                out,
                r#"<text class="ink remark" x="{MARGIN}" y="{y}" font-weight="bold">{remark}</text>"#
            )?;
        }
        let mut top = header;
        for (caption, panel) in &self.panels {
            caption.write(out, top + CAPTION - 8)?;
            writeln!(out, r#"<g class="panel">"#)?;
            panel.blocks.iter().try_for_each(|block| write_block(out, block, top + CAPTION))?;
            writeln!(out, "</g>")?;
            top += self::height(panel);
        }
        writeln!(out, "{}", data_element(&self.data)?)?;
        writeln!(out, "<script><![CDATA[\n{}\n]]></script>\n</svg>", bundle(&MODULES))
    }

    fn write_legend(&self, out: &mut dyn Write) -> fmt::Result {
        let mut x = MARGIN;
        for (colour, meaning) in &self.legend {
            writeln!(
                out,
                r#"<rect x="{x:.0}" y="41" width="10" height="10" rx="2" fill="{colour}"/><text class="ink" x="{:.0}" y="50">{meaning}</text>"#,
                x + 15.0,
            )?;
            x += 32.0 + meaning.len() as f64 * ADVANCE * FONT_SIZE;
        }
        Ok(())
    }
}

impl Caption {
    fn write(&self, out: &mut dyn Write, y: usize) -> fmt::Result {
        write!(out, r#"<text class="ink" x="{MARGIN}" y="{y}">"#)?;
        if !self.side.is_empty() {
            write!(out, r#"<tspan font-weight="bold">{}:</tspan> "#, self.side)?;
        }
        writeln!(out, "{}</text>", escaped(self.facts.join(" \u{b7} ")))
    }
}

fn height(panel: &Panel) -> usize {
    CAPTION + ROW * panel.blocks.iter().map(|block| block.depth + 1).max().unwrap_or_default()
}

fn write_block(out: &mut dyn Write, block: &Block, top: usize) -> fmt::Result {
    let Block { name, library, details, colour, depth, start, width } = block;
    let library = library.as_ref().map(|it| format!("&#10;{}", escaped(it))).unwrap_or_default();
    let (x, y, room) = (MARGIN + start * SPAN, top + depth * ROW, width * SPAN);
    write!(
        out,
        r#"<g data-box="{depth} {start:.7} {width:.7}"><title>{} ({}){library}</title><rect x="{x:.2}" y="{y}" width="{:.2}" height="{}" fill="{colour}"/>"#,
        escaped(name),
        escaped(details),
        // The gap between neighbours must not swallow a narrow box.
        room - (room / 4.0).min(1.0),
        ROW - 1,
    )?;
    let label = fitted(name, room - 2.0 * PADDING, FONT_SIZE);
    if !label.is_empty() {
        write!(out, r#"<text x="{:.2}" y="{}">{}</text>"#, x + PADDING, y + 12, escaped(label))?;
    }
    writeln!(out, "</g>")
}

/// A text, shortened to its room, or nothing if that is under four characters.
fn fitted(text: &str, room: f64, size: f64) -> String {
    // From Hangul on, a character is taken to be twice as wide.
    let cells = |it: char| if it < '\u{1100}' || it == '\u{2026}' { 1_u32 } else { 2 };
    let fits = |cells: u32| f64::from(cells) * ADVANCE * size <= room;
    let (text, most) = (legible(text), (1..u32::MAX).take_while(|&it| fits(it)).count());
    let lengths = (4..=most).rev().chain((text.len() <= most).then_some(most));
    let mut shortened = lengths.map(|length| abridged(&text, length));
    shortened.find(|it| fits(it.chars().map(cells).sum())).unwrap_or_default().into()
}
