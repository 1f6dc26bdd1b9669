//! Counts from a file. It is read by a thread of its own, since a pipe may never end.

use std::fmt::Display;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::time::Duration;
use std::{mem, thread};

use pmuscope_core::internal::SharedCatalog;
use pmuscope_core::{Aggregation, Plan, Results, Topdown};
use pmuscope_host::{Failure, Glossary, Host, ResultSet, ResultSink};

use super::history::History;
use super::tick::{Tick, useful_aggregations};

/// How long an update may wait, and how many are taken in before the screen is drawn again.
const PERIOD: Duration = Duration::from_millis(100);
const UPDATES_AT_ONCE: usize = 10_000;

/// A file of counts that is being read, for a [`Browser`](crate::Browser) to show.
pub struct Replay {
    pub(super) catalog: SharedCatalog<'static>,
    pub(super) glossary: Glossary,
    pub(super) updates: Updates,
    outcomes: Receiver<Outcome>,
}

/// The first host's catalog and descriptions once there are counts, or why the reading failed.
type Outcome = Result<(SharedCatalog<'static>, Glossary), Failure>;

/// The browser's end of the ticks and notes of a file.
pub(super) struct Updates {
    pub(super) title: String,
    pub(super) notes: Vec<String>,
    /// `None` once the file has ended.
    receiver: Option<Receiver<Update>>,
}

enum Update {
    Tick(Tick),
    Note(String),
}

/// The reading thread's end. What it sends is lost once the user has left, and that is no error.
struct Feed {
    updates: Sender<Update>,
    outcomes: Sender<Outcome>,
    /// The first outcome, held back so that a bad file never takes the terminal.
    unsent: Option<Outcome>,
    /// The catalog of the latest plan.
    catalog: Option<SharedCatalog<'static>>,
    /// The latest time given, and what is added to those of a run that started its clock anew.
    latest: Duration,
    offset: Duration,
    has_intervals: bool,
}

impl Replay {
    /// Runs `read` on a thread, and waits for its first results. `title` names the file.
    pub fn start(
        title: String,
        read: impl FnOnce(&mut dyn ResultSink) -> Result<(), Failure> + Send + 'static,
    ) -> Result<Self, Failure> {
        let (for_updates, updates) = mpsc::channel();
        let (for_outcomes, outcomes) = mpsc::channel();
        let mut feed = Feed {
            updates: for_updates,
            outcomes: for_outcomes,
            unsent: None,
            catalog: None,
            latest: Duration::ZERO,
            offset: Duration::ZERO,
            has_intervals: false,
        };
        let reader = thread::Builder::new().spawn(move || {
            if let Err(failure) = read(&mut feed) {
                let _ = feed.note(&failure.cause());
                let _ = feed.outcomes.send(Err(failure));
            }
        });
        reader.map_err(|error| Failure::cannot(format_args!("cannot start a thread: {error}")))?;
        let (catalog, glossary) = outcomes
            .recv()
            .map_err(|_| Failure::cannot(format_args!("{title} has no counts")))??;
        let updates = Updates { title, notes: Vec::new(), receiver: Some(updates) };
        Ok(Self { catalog, glossary, updates, outcomes })
    }

    /// Fails if the reading has failed since the first results.
    pub fn finish(self) -> Result<(), Failure> {
        match self.outcomes.try_recv() {
            Ok(Err(failure)) => Err(failure),
            _ => Ok(()),
        }
    }
}

impl Updates {
    pub(super) fn has_more(&self) -> bool {
        self.receiver.is_some()
    }

    /// Takes in what has been read, and says how long to wait for more.
    pub(super) fn advance(&mut self, history: &mut History) -> Option<Duration> {
        for _ in 0..UPDATES_AT_ONCE {
            match self.receiver.as_ref()?.try_recv() {
                Ok(Update::Tick(tick)) => history.add(tick),
                Ok(Update::Note(note)) => self.notes.push(note),
                Err(TryRecvError::Empty) => return Some(PERIOD),
                Err(TryRecvError::Disconnected) => self.receiver = None,
            }
        }
        Some(Duration::ZERO)
    }
}

impl ResultSink for Feed {
    fn aggregations(
        &mut self,
        plan: &Plan<'_>,
        host: &Host,
        recorded: Option<Aggregation>,
    ) -> Result<Vec<Aggregation>, Failure> {
        if self.catalog.replace(host.shared_catalog()).is_none() {
            self.unsent = Some(Ok((host.shared_catalog(), host.glossary())));
        }
        let (mut aggregations, recorded) =
            (useful_aggregations(plan), recorded.unwrap_or_default());
        if plan.counters().next().is_some() {
            // A recording has every CPU's counts, and a clock of its own.
            self.offset = self.offset.saturating_add(mem::take(&mut self.latest));
        } else {
            aggregations.retain(|&it| it != recorded && it != Aggregation::Cpu);
            aggregations.push(recorded);
            aggregations.retain(|&it| Results::new(plan, it).is_ok());
        }
        Ok(aggregations)
    }

    fn begin(&mut self, _title: String) -> Result<(), Failure> {
        self.has_intervals = false;
        Ok(())
    }

    fn take(&mut self, results: &ResultSet<'_>, time: Option<Duration>) -> Result<(), Failure> {
        // A total after intervals has no place on their time axis.
        if mem::replace(&mut self.has_intervals, time.is_some()) && time.is_none() {
            return Ok(());
        }
        let elapsed_ns = results.all().find_map(|results| results.timers()[0].value().ok());
        let time = time
            .or_else(|| Duration::try_from_secs_f64(elapsed_ns? / 1e9).ok())
            .unwrap_or_default();
        if time <= self.latest {
            self.offset = self.offset.saturating_add(self.latest);
        }
        self.latest = time;
        let mut tick = Tick::at(self.offset.saturating_add(time));
        results.all().for_each(|results| tick.add_rows(results, |_| true));
        if let (Some(total), Some(catalog)) = (results.by(Aggregation::All), &self.catalog) {
            let topdown = Topdown::new(total.plan(), catalog.get())?;
            topdown.breakdowns(total).for_each(|tree| tick.add_tree(tree));
        }
        let _ = self.updates.send(Update::Tick(tick));
        if let Some(outcome) = self.unsent.take() {
            let _ = self.outcomes.send(outcome);
        }
        Ok(())
    }

    fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        let _ = self.updates.send(Update::Note(note.to_string()));
        Ok(())
    }
}
