//! One output of `topdown`, in its format.

use std::fmt::Display;
use std::time::Duration;

use pmuscope_core::{Breakdown, Results};
use pmuscope_host::output::Output;
use pmuscope_host::{Failure, Host, Message};
use pmuscope_report::{JsonLines, Layout, Page, Table, Tree, TreeOptions, Wide};

use super::args::{TopdownFormat, ViewArgs};
use super::toplev::Toplev;

/// What the results are of.
#[derive(Clone)]
pub(super) struct Subjects {
    pub(super) title: &'static str,
    /// The same for a profiler's command line.
    pub(super) target: &'static str,
    pub(super) unfolded: &'static [&'static str],
    pub(super) host: Host,
    pub(super) has_smt: bool,
}

pub(super) struct Sheet<'a> {
    args: &'a ViewArgs,
    writer: Writer<'a>,
    /// For a CPU that has no tree.
    plain: Box<dyn Layout>,
    output: Output<'a>,
}

enum Writer<'a> {
    Tree(Box<Tree>, TreeOptions<'static>),
    Jsonl,
    Toplev(Box<Toplev<'a>>),
    /// With the notes for its foot.
    Page(Page, Vec<String>),
}

impl<'a> Sheet<'a> {
    pub(super) fn new(
        args: &'a ViewArgs,
        subjects: &Subjects,
        has_sections: bool,
        output: Output<'a>,
    ) -> Self {
        let writer = match args.format() {
            TopdownFormat::Text => tree(args, subjects),
            TopdownFormat::Jsonl => Writer::Jsonl,
            TopdownFormat::Toplev => {
                Writer::Toplev(Box::new(Toplev::new(args, subjects, has_sections)))
            }
            TopdownFormat::Html => {
                Writer::Page(Page::new(subjects.title, subjects.target), Vec::new())
            }
        };
        let plain: Box<dyn Layout> = match writer {
            Writer::Jsonl => Box::new(JsonLines),
            _ if args.json => Box::new(JsonLines),
            _ if args.separator.is_some() => Box::new(Wide::new()),
            _ => Box::new(Table::new(subjects.title)),
        };
        Self { args, writer, plain, output }
    }

    /// Lets it replace an older file, now that there are values.
    pub(super) fn release(&mut self) {
        self.output.release();
    }

    /// Only the tree names its subject more than once.
    pub(super) fn begin_anew(&mut self, subjects: &Subjects) {
        if let Writer::Tree(..) = self.writer {
            self.writer = tree(self.args, subjects);
        }
    }

    /// There are no breakdowns for a CPU that has no tree.
    pub(super) fn write(
        &mut self,
        results: &Results<'_>,
        breakdowns: Option<&[Breakdown<'_>]>,
        time: Option<Duration>,
    ) -> Result<(), Failure> {
        self.output.emit(|out| match (&mut self.writer, breakdowns) {
            (Writer::Page(page, _), None) => {
                time.map_or_else(|| page.add_metrics(results), |_| Ok(()))
            }
            (_, None) => self.plain.write(out, results, time),
            (Writer::Tree(tree, options), Some(trees)) => {
                tree.write(out, *options, trees, time, results.runs())
            }
            (Writer::Jsonl, Some(trees)) => JsonLines.write_topdown(out, results, trees, time),
            (Writer::Toplev(toplev), Some(trees)) => {
                toplev.write(out, results.aggregation(), trees, time)
            }
            (Writer::Page(page, _), Some(trees)) => page.add(trees, time),
        })
    }

    pub(super) fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        match &mut self.writer {
            Writer::Jsonl if self.output.is_standard_error() => {
                return self.output.emit(|out| JsonLines.write_note(out, note));
            }
            Writer::Page(_, notes) => notes.push(note.to_string()),
            _ => {}
        }
        Message::new(note).print();
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<(), Failure> {
        self.output.emit(|out| match &mut self.writer {
            Writer::Toplev(toplev) => toplev.finish(out),
            Writer::Page(page, notes) => page.finish(out, notes),
            Writer::Tree(..) | Writer::Jsonl => Ok(()),
        })
    }
}

fn tree<'a>(args: &ViewArgs, subjects: &Subjects) -> Writer<'a> {
    let options = TreeOptions {
        title: subjects.title,
        target: subjects.target,
        unfolded: subjects.unfolded,
        shows_all: args.verbose,
        shows_only_bottleneck: args.only_bottleneck,
        explains: !args.no_desc,
    };
    Writer::Tree(Box::default(), options)
}
