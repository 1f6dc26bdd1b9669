//! A file to compare, and telling from its content what it holds.

use std::cell::OnceCell;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use pmuscope_core::{Aggregation, Plan};
use pmuscope_host::profiles::input;
use pmuscope_host::{Failure, Host, Import, Message, ResultSet, ResultSink, Warn, Writer};
use pmuscope_import::Input;
use pmuscope_profile::{Profile, Reader};

use crate::Side;

/// How much of an input tells its kind. The reader of profiles has given up on others well before.
const START_BYTES: u64 = 16 << 20;

/// A file of counts or a profile, whose start can be read more than once, even from a pipe.
pub struct Source<'a> {
    /// The path, or `-` for standard input.
    pub path: &'a Path,
    /// The name, for messages.
    pub name: String,
    /// The file, opened when it is first read, since one writer may fill several named pipes in turn.
    opened: OnceCell<Opened>,
}

struct Opened {
    file: File,
    /// What has been taken from it, if it is a pipe.
    start: Option<Arc<[u8]>>,
}

impl<'a> Source<'a> {
    /// Fails if there is no such file. Nothing is opened yet.
    pub fn open(path: &'a Path) -> Result<Self, Failure> {
        let name = input::name(path);
        if path != "-" {
            path.metadata().map_err(|error| unreadable(&name, &error))?;
        }
        Ok(Self { path, name, opened: OnceCell::new() })
    }

    /// All of the input. A pipe's can be read past its start only once.
    fn rewound(&self) -> Result<Box<dyn Read + Send>, Failure> {
        Ok(match self.reopen()? {
            Opened { file, start: Some(start) } => Box::new(Cursor::new(start).chain(file)),
            Opened { file, start: None } => Box::new(file),
        })
    }

    /// Reads its profile. `None` for counts, and for what is neither: the reader of counts will say what
    /// is wrong with it.
    pub fn profile(
        &self,
        reader: &Reader,
        decimal_mark: Option<char>,
    ) -> Result<Option<Profile>, Failure> {
        let has_counts = match Input::open(self.rewound()?.take(START_BYTES), decimal_mark) {
            Ok(Input::Recording(_)) => true,
            Ok(Input::Perf(mut counts)) => matches!(counts.next_block(), Ok(Some(_))),
            Err(_) => false,
        };
        if has_counts {
            return Ok(None);
        }
        let profile = match self.reopen()? {
            Opened { file, start: None } => input::read_open(file, self.path, reader.clone()),
            Opened { file, start: Some(start) } => {
                let whole = Cursor::new(start).chain(file);
                input::with_progress(reader.clone(), None, |reader| reader.read(whole))
            }
        };
        match profile {
            Ok(profile) => Ok(Some(profile)),
            Err(error) if error.is_unknown_kind() => Ok(None),
            Err(error) => Err(input::explain(&self.name, &error)),
        }
    }

    /// Reads its total as one side of a comparison. With no `aggregation`, that is the file's.
    pub fn counts(
        &self,
        import: Import<'_>,
        aggregation: Option<Aggregation>,
    ) -> Result<Side, Failure> {
        let mut sink = TotalSink {
            name: import.name(),
            warn: import.catalog.warn,
            aggregation,
            region: None,
            side: None,
        };
        let writer = import.read_from(self.rewound()?, &mut sink)?;
        let side = sink
            .side
            .ok_or_else(|| Failure::cannot(format_args!("{} has no counts", import.name())))?;
        Ok(match writer {
            Writer::Perf => side.rounded_errors(),
            Writer::Pmuscope { status: Some(_), has_failed: false } => side,
            Writer::Pmuscope { status: Some(status), .. } => {
                side.suspect(&format!("the command failed, with the status {status}"))
            }
            Writer::Pmuscope { status: None, .. } => side.suspect("the recording stops short"),
        })
    }

    /// A file at its first byte, or a pipe after its start.
    fn reopen(&self) -> Result<Opened, Failure> {
        let reopen = || {
            let Opened { file, start } = if let Some(opened) = self.opened.get() {
                opened
            } else {
                let opened = Opened::new(self.path)?;
                self.opened.get_or_init(|| opened)
            };
            let mut file = file.try_clone()?;
            if start.is_none() {
                file.rewind()?;
            }
            Ok(Opened { file, start: start.clone() })
        };
        reopen().map_err(|error| unreadable(&self.name, &error))
    }
}

impl Opened {
    fn new(path: &Path) -> io::Result<Self> {
        let file = input::open(path)?;
        let kind = file.metadata()?.file_type();
        if kind.is_file() || kind.is_dir() {
            return Ok(Self { file, start: None });
        }
        let mut start = Vec::new();
        (&file).take(START_BYTES).read_to_end(&mut start)?;
        Ok(Self { file, start: Some(start.into()) })
    }
}

fn unreadable(name: &str, error: &io::Error) -> Failure {
    Failure::cannot(format_args!("cannot read {name}: {error}"))
}

/// Keeps the total of a file.
struct TotalSink {
    name: String,
    warn: Warn,
    aggregation: Option<Aggregation>,
    /// The region whose results come next.
    region: Option<String>,
    side: Option<Side>,
}

impl ResultSink for TotalSink {
    fn aggregations(
        &mut self,
        _: &Plan<'_>,
        _: &Host,
        recorded: Option<Aggregation>,
    ) -> Result<Vec<Aggregation>, Failure> {
        // No two runs have the same threads.
        let recorded = recorded.filter(|&it| it != Aggregation::Thread);
        Ok(vec![self.aggregation.or(recorded).unwrap_or_default()])
    }

    fn begin(&mut self, _: String) -> Result<(), Failure> {
        Ok(())
    }

    fn begin_region(&mut self, name: &str, _: String) -> Result<(), Failure> {
        self.region = Some(name.to_owned());
        Ok(())
    }

    fn take(&mut self, results: &ResultSet<'_>, _: Option<Duration>) -> Result<(), Failure> {
        let side = Side::new(&self.name, results);
        match &self.region {
            Some(region) => {
                self.side.get_or_insert_with(|| Side::of(&self.name, [])).add_region(region, side);
            }
            None => self.side = Some(side),
        }
        Ok(())
    }

    fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        (self.warn)(&Message::new(note).at(&self.name));
        Ok(())
    }
}
