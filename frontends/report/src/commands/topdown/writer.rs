//! One output of `topdown`, in its format.

use std::fmt::Display;
use std::time::Duration;

use pmuscope_core::{Breakdown, Results};
use pmuscope_host::output::Output;
use pmuscope_host::{Failure, Message};

use super::options::{Format, Options, Subject};
use super::toplev::Toplev;
use crate::{JsonLines, Layout, Page, Table, Tree, TreeOptions, Wide, toplev};

pub(super) struct Writer<'a> {
    state: State,
    /// The layout for a CPU that has no tree.
    without_tree: Box<dyn Layout>,
    pub(super) output: Output<'a>,
}

enum State {
    Tree(Box<Tree>),
    Jsonl,
    Toplev(Box<Toplev>),
    /// The page, and the notes for its foot.
    Page(Page, Vec<String>),
}

impl<'a> Writer<'a> {
    pub(super) fn new(options: &Options<'_>, title: &str, output: Output<'a>) -> Self {
        let state = match options.format {
            Format::Text => State::Tree(Box::default()),
            Format::Jsonl => State::Jsonl,
            Format::Toplev(layout) => State::Toplev(Box::new(Toplev::new(layout))),
            Format::Html => State::Page(Page::new(title, &options.target), Vec::new()),
        };
        let without_tree: Box<dyn Layout> = match options.format {
            Format::Jsonl | Format::Toplev(toplev::Layout::TraceJson) => Box::new(JsonLines),
            Format::Toplev(layout) if layout.is_csv() => Box::new(Wide::new()),
            _ => Box::new(Table::new(title.to_owned())),
        };
        Self { state, without_tree, output }
    }

    /// Turns to another subject, for which the tree has its legend and footnotes again.
    pub(super) fn begin_anew(&mut self) {
        if let State::Tree(tree) = &mut self.state {
            **tree = Tree::default();
        }
    }

    /// Writes an interval or a total. `trees` is `None` for a CPU that has no tree.
    pub(super) fn write(
        &mut self,
        options: &Options<'_>,
        subject: &Subject,
        results: &Results<'_>,
        trees: Option<&[Breakdown<'_>]>,
        time: Option<Duration>,
    ) -> Result<(), Failure> {
        self.output.emit(|out| match (&mut self.state, trees) {
            (State::Page(..), None) if time.is_some() => Ok(()),
            (State::Page(page, _), None) => page.add_metrics(results),
            (_, None) => self.without_tree.write(out, results, time),
            (State::Tree(tree), Some(trees)) => {
                let options = TreeOptions {
                    title: &subject.title,
                    target: &options.target,
                    level_syntax: ["-l ", ", or --drilldown"],
                    unfolded: &subject.unfolded.iter().map(String::as_str).collect::<Vec<_>>(),
                    shows_all: options.shows_all,
                    shows_only_bottleneck: options.shows_only_bottleneck,
                    explains: options.explains,
                };
                tree.write(out, options, trees, time, results.runs())
            }
            (State::Jsonl, Some(trees)) => JsonLines.write_topdown(out, results, trees, time),
            (State::Toplev(toplev), Some(trees)) => {
                toplev.write(out, options, subject, results.aggregation(), trees, time)
            }
            (State::Page(page, _), Some(trees)) => page.add(trees, time),
        })
    }

    pub(super) fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        match &mut self.state {
            State::Jsonl if self.output.is_standard_error() => {
                return self.output.emit(|out| JsonLines.write_note(out, note));
            }
            State::Page(_, notes) => notes.push(note.to_string()),
            _ => {}
        }
        Message::new(note).print();
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<(), Failure> {
        self.output.emit(|out| match &mut self.state {
            State::Toplev(toplev) => toplev.finish(out),
            State::Page(page, notes) => page.finish(out, notes),
            State::Tree(_) | State::Jsonl => Ok(()),
        })?;
        self.output.finish()
    }
}
