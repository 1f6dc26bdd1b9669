//! Answering scrapers, none of which can hold up another.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

/// The limit on connections, beyond which the oldest is dropped. Refusing the newest would let
/// silent clients shut out a scrape.
const MOST_CONNECTIONS: usize = 64;
const LONGEST_CONNECTION: Duration = Duration::from_secs(30);
const MOST_REQUEST_BYTES: usize = 16 << 10;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(10);

const TEXT_FORMAT: &str = "text/plain; version=0.0.4; charset=utf-8";
const HINT: &str = "pmuscope serves its counts at /metrics\n";

/// What wakes the service: a scraper, which waits for the page, or a signal.
pub(crate) enum Call {
    Scrape(oneshot::Sender<String>),
    Stop,
}

pub(crate) async fn accept_forever(listener: TcpListener, calls: UnboundedSender<Call>) {
    let mut connections = VecDeque::<JoinHandle<()>>::new();
    loop {
        let accepted = listener.accept().await;
        connections.retain(|connection| !connection.is_finished());
        // What makes accepting fail is nearly always a lack of descriptors.
        if (accepted.is_err() || connections.len() == MOST_CONNECTIONS)
            && let Some(oldest) = connections.pop_front()
        {
            oldest.abort();
        }
        match accepted {
            Ok((stream, _)) => {
                connections.push_back(tokio::spawn(serve_one(stream, calls.clone())));
            }
            Err(_) => sleep(PAUSE_AFTER_FAILURE).await,
        }
        // A request that has come is answered before a crowd behind it can push it out.
        tokio::task::yield_now().await;
    }
}

/// Answers one request and closes, so that one time limit covers every way of being slow.
async fn serve_one(stream: TcpStream, calls: UnboundedSender<Call>) {
    let connection = http1::Builder::new()
        .keep_alive(false)
        .half_close(true)
        .max_buf_size(MOST_REQUEST_BYTES)
        .serve_connection(TokioIo::new(stream), service_fn(|request| answer(request, &calls)));
    // A client's failure is its own affair.
    let _ = timeout(LONGEST_CONNECTION, connection).await;
}

async fn answer(
    request: Request<Incoming>,
    calls: &UnboundedSender<Call>,
) -> Result<Response<String>, Infallible> {
    let (status, body) = match (request.method(), request.uri().path()) {
        (&Method::GET | &Method::HEAD, "/metrics") => match page(calls).await {
            Some(page) => (StatusCode::OK, page),
            None => (StatusCode::SERVICE_UNAVAILABLE, String::new()),
        },
        (&Method::GET | &Method::HEAD, "/") => (StatusCode::OK, HINT.to_owned()),
        (&Method::GET | &Method::HEAD, _) => (StatusCode::NOT_FOUND, HINT.to_owned()),
        _ => (StatusCode::METHOD_NOT_ALLOWED, String::new()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(TEXT_FORMAT));
    response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
    Ok(response)
}

/// Asks the service for the page. `None` once it is ending.
async fn page(calls: &UnboundedSender<Call>) -> Option<String> {
    let (reply, page) = oneshot::channel();
    calls.send(Call::Scrape(reply)).ok()?;
    page.await.ok()
}
