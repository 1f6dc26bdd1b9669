//! Writing the results, and the notes that go with them.

use core::fmt::Display;
use core::time::Duration;

use pmuscope_core::{Results, Scope, Target, Topdown, Trust};
use pmuscope_report::{JsonLines, Layout, PerfCsv, Table, Tree, TreeOptions};

use crate::args::{Args, Verb};
use crate::capacity::CORE_TYPES;
use crate::output::{Destination, Failure, Output, say};

pub(crate) struct Printer<'p> {
    args: &'p Args<'p>,
    topdown: &'p Topdown<'p>,
    output: Output<'p>,
    counts: Counts<'p>,
    tree: Tree,
    tree_options: TreeOptions<'p>,
}

enum Counts<'p> {
    Table(Table<&'p str>),
    Csv(PerfCsv<'p>),
    Json(JsonLines),
}

impl Counts<'_> {
    fn layout(&mut self) -> &mut dyn Layout {
        match self {
            Self::Table(layout) => layout,
            Self::Csv(layout) => layout,
            Self::Json(layout) => layout,
        }
    }
}

impl<'p> Printer<'p> {
    pub(crate) fn new(
        args: &'p Args<'p>,
        title: &'p str,
        topdown: &'p Topdown<'p>,
    ) -> Result<Self, Failure> {
        let counts = match args.separator {
            Some(separator) => Counts::Csv(PerfCsv::new(separator)),
            None if args.is_jsonl => Counts::Json(JsonLines),
            None => Counts::Table(Table::new(title)),
        };
        let target = match (args.scope(), args.tasks()) {
            (_, Some(Target::Threads(_))) => "-t TID",
            (_, Some(_)) => "-p PID",
            (Scope::Tasks, None) => "-- COMMAND",
            _ => "-a",
        };
        let shows_all = args.shows_all;
        let tree_options = TreeOptions {
            title,
            target,
            level_syntax: ["-l ", ""],
            shows_all,
            explains: true,
            ..TreeOptions::default()
        };
        let output = Output::open(args.destination(), matches!(counts, Counts::Table(_)))?;
        Ok(Self { args, topdown, output, counts, tree: Tree::default(), tree_options })
    }

    pub(crate) fn write(
        &mut self,
        results: &Results<'_>,
        time: Option<Duration>,
    ) -> Result<(), Failure> {
        if self.args.verb != Verb::Topdown {
            return self.output.emit(&mut |out| self.counts.layout().write(out, results, time));
        }
        let mut trees = heapless::Vec::<_, CORE_TYPES>::new();
        for tree in self.topdown.breakdowns(results) {
            trees.push(tree).map_err(|_| Failure::full(CORE_TYPES, "core types"))?;
        }
        self.output.emit(&mut |out| match self.counts {
            Counts::Json(layout) => layout.write_topdown(out, results, &trees, time),
            _ => self.tree.write(out, self.tree_options, &trees, time, 1),
        })
    }

    /// Says what has no row, and the reasons that CSV has no room for.
    pub(crate) fn write_notes(&mut self, results: &Results<'_>) -> Result<(), Failure> {
        let mut left_out = results.left_out();
        if let Some((first, reason)) = left_out.next() {
            let names = core::fmt::from_fn(|f| {
                f.write_str(first)?;
                let mut shared = reason;
                for (name, reason) in left_out.clone() {
                    if reason != shared {
                        write!(f, " ({shared})")?;
                    }
                    write!(f, ", {name}")?;
                    shared = reason;
                }
                write!(f, " ({shared})")
            });
            self.note(&format_args!("left out {names}"))?;
        }
        for row in results.rows().filter(|_| self.args.separator.is_some()) {
            let name = row.name();
            if let Err(reason) = row.value() {
                self.note(&format_args!("{name}: {reason}"))?;
            }
            for note in row.notes().filter(|note| note.trust() > Trust::Scaled) {
                self.note(&format_args!("{name}: {}: {note}", note.trust()))?;
            }
        }
        Ok(())
    }

    /// Writes a note on standard error, in the layout's way if the results go there too.
    fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        if self.output.destination == Destination::StandardError {
            return self.output.emit(&mut |out| self.counts.layout().write_note(out, note));
        }
        say(note);
        Ok(())
    }
}
