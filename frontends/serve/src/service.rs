//! One thread that waits for the interval's end, for scrapers and for signals.

use std::io;
use std::net::{self, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use pmuscope_core::internal::next_tick;
use pmuscope_host::Failure;
use pmuscope_host::output::publish;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, timeout_at};

use crate::http::{self, Call};
use crate::{Exporter, Notice};

/// Reading interrupts every CPU, so scrapes that come closer than this share a page.
const PAGE_LIFETIME: Duration = Duration::from_millis(100);

/// Hands an [`Exporter`]'s pages to scrapers, to a file, or to both.
#[derive(Debug)]
pub struct Service {
    runtime: Runtime,
    caller: UnboundedSender<Call>,
    calls: UnboundedReceiver<Call>,
    textfile: Option<PathBuf>,
}

impl Service {
    /// A service that serves nobody yet. From now on `SIGTERM` and `SIGINT` end [`Service::run`].
    pub fn new() -> Result<Self, Failure> {
        let cannot_wait =
            |error| Failure::cannot(format_args!("cannot wait for clients and signals: {error}"));
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let (runtime, (caller, calls)) = (runtime.map_err(cannot_wait)?, unbounded_channel());
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let (_inside, caller) = (runtime.enter(), caller.clone());
            let mut signals = signal(kind).map_err(cannot_wait)?;
            runtime.spawn(async move { signals.recv().await.map(|()| caller.send(Call::Stop)) });
        }
        Ok(Self { runtime, caller, calls, textfile: None })
    }

    /// Answers `GET /metrics` at `address`. Returns it with the port that the kernel chose for 0.
    pub fn listen(&mut self, address: SocketAddr) -> Result<SocketAddr, Failure> {
        let bind = || -> io::Result<_> {
            let (_inside, listener) = (self.runtime.enter(), net::TcpListener::bind(address)?);
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?, TcpListener::from_std(listener)?))
        };
        let (bound, listener) = bind().map_err(|error| {
            let is_taken = error.kind() == io::ErrorKind::AddrInUse;
            Failure::cannot(format_args!("cannot listen on {address}: {error}"))
                .with_hints(is_taken.then_some("choose another port with --listen"))
        })?;
        self.runtime.spawn(http::accept_forever(listener, self.caller.clone()));
        Ok(bound)
    }

    /// Replaces the file at `path` with the page, now and after each interval.
    pub fn write_to(&mut self, path: PathBuf, exporter: &mut Exporter<'_>) -> Result<(), Failure> {
        self.textfile = Some(path);
        self.write_file(|| exporter.scrape())
    }

    /// Serves until a signal asks it to stop, or the machine's link is lost. `log` gets what comes up on the way.
    pub fn run(
        mut self,
        exporter: &mut Exporter<'_>,
        interval: Duration,
        log: &dyn Fn(Vec<Notice>),
    ) {
        let start = Instant::now();
        let mut interval_end = start + interval;
        let mut last_page: Option<(Instant, String)> = None;
        while !exporter.is_lost() {
            log(exporter.take_notices());
            let next = async { timeout_at(interval_end, self.calls.recv()).await };
            match self.runtime.block_on(next) {
                Ok(Some(Call::Scrape(reply))) => {
                    let fresh = last_page.take().filter(|(made, _)| made.elapsed() < PAGE_LIFETIME);
                    let fresh = fresh.unwrap_or_else(|| (Instant::now(), exporter.scrape()));
                    if exporter.is_lost() {
                        break;
                    }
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
        if let Err(failure) = self.write_file(|| exporter.page()) {
            exporter.notices.warn(failure.cause());
        }
    }

    fn write_file(&self, page: impl FnOnce() -> String) -> Result<(), Failure> {
        let Some(path) = &self.textfile else { return Ok(()) };
        publish(path, &page()).map_err(|error| {
            Failure::cannot(format_args!("cannot write {}: {error}", path.display()))
        })
    }
}
