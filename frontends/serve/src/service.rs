//! One thread that waits for the interval's end, for scrapers and for signals.

use std::io;
use std::net::{self, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use pmuscope_core::next_tick;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, timeout_at};

use crate::http::{self, Call};
use crate::{Error, Exporter, Notice};

/// Reading interrupts every CPU, so scrapes that come closer than this share a page.
const PAGE_LIFETIME: Duration = Duration::from_millis(100);

/// Replaces a file with a page, so that a reader never sees it half written.
type Replace = fn(&Path, &str) -> io::Result<()>;

/// Hands an [`Exporter`]'s pages to scrapers, to a file, or to both.
#[derive(Debug)]
pub struct Service {
    runtime: Runtime,
    caller: UnboundedSender<Call>,
    calls: UnboundedReceiver<Call>,
    textfile: Option<(PathBuf, Replace)>,
}

impl Service {
    /// A service that serves nobody yet. From now on `SIGTERM` and `SIGINT` end [`Service::run`].
    pub fn new() -> Result<Self, Error> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let (runtime, (caller, calls)) = (runtime.map_err(Error::Wait)?, unbounded_channel());
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let (_inside, caller) = (runtime.enter(), caller.clone());
            let mut signals = signal(kind).map_err(Error::Wait)?;
            runtime.spawn(async move { signals.recv().await.map(|()| caller.send(Call::Stop)) });
        }
        Ok(Self { runtime, caller, calls, textfile: None })
    }

    /// Answers `GET /metrics` at `address`. Returns it with the port that the kernel chose for 0.
    pub fn listen(&mut self, address: SocketAddr) -> Result<SocketAddr, Error> {
        let bind = || -> io::Result<_> {
            let (_inside, listener) = (self.runtime.enter(), net::TcpListener::bind(address)?);
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?, TcpListener::from_std(listener)?))
        };
        let (bound, listener) = bind().map_err(|error| Error::Listen(address, error))?;
        self.runtime.spawn(http::accept_forever(listener, self.caller.clone()));
        Ok(bound)
    }

    /// Has `replace` write the file at `path` now, and after each interval.
    pub fn write_to(
        &mut self,
        path: PathBuf,
        replace: Replace,
        exporter: &mut Exporter<'_>,
    ) -> Result<(), Error> {
        replace(&path, &exporter.scrape()).map_err(|error| Error::Textfile(path.clone(), error))?;
        self.textfile = Some((path, replace));
        Ok(())
    }

    /// Serves until a signal asks it to stop. `log` gets what comes up on the way.
    pub fn run(
        mut self,
        exporter: &mut Exporter<'_>,
        interval: Duration,
        log: &dyn Fn(Vec<Notice>),
    ) {
        let start = Instant::now();
        let mut interval_end = start + interval;
        let mut last_page: Option<(Instant, String)> = None;
        loop {
            log(exporter.take_notices());
            let next = async { timeout_at(interval_end, self.calls.recv()).await };
            match self.runtime.block_on(next) {
                Ok(Some(Call::Scrape(reply))) => {
                    let fresh = last_page.take().filter(|(made, _)| made.elapsed() < PAGE_LIFETIME);
                    let fresh = fresh.unwrap_or_else(|| (Instant::now(), exporter.scrape()));
                    // The client may have gone.
                    let _ = reply.send(last_page.insert(fresh).1.clone());
                }
                Ok(Some(Call::Stop) | None) => break,
                Err(_) => {}
            }
            // Also looked at after a scrape, since a stream of them would keep the timer from firing.
            let now = Instant::now();
            if now >= interval_end {
                self.end_interval(exporter);
                interval_end = start + next_tick(now - start, interval);
            }
        }
    }

    fn end_interval(&self, exporter: &mut Exporter<'_>) {
        exporter.end_interval();
        if let Some((path, replace)) = &self.textfile
            && let Err(error) = replace(path, &exporter.page())
        {
            exporter.notices.warn(Error::Textfile(path.clone(), error));
        }
    }
}
