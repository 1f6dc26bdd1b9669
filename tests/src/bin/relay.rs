//! A poor link for the tests of `--remote`: `relay MILLISECONDS BYTES_A_SECOND PROGRAM...`.
//!
//! It runs the program, and adds that much to each round trip and holds each way to that rate. At the
//! end it says how many round trips have followed one from another.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use pmuscope_agent::protocol::{self, Request};

/// How many one-way trips have led to the latest bytes that reached the program, and its caller.
static TRIPS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; 2];

fn main() {
    let [delay, rate, program, words @ ..] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        panic!("expected the delay, the rate and the program");
    };
    let (delay, rate) = (Duration::from_millis(delay.parse().unwrap()) / 2, rate.parse().unwrap());
    let mut child = Command::new(program)
        .args(words)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    thread::spawn(move || carry(io::stdin(), input, 0, delay, rate));
    carry(output, io::stdout(), 1, delay, rate);
    child.wait().unwrap();
    eprintln!("round trips: {}", TRIPS[0].load(Ordering::SeqCst).div_ceil(2));
}

fn carry(
    mut from: impl Read + Send + 'static,
    mut to: impl Write,
    way: usize,
    delay: Duration,
    rate: f64,
) {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut chunk = vec![0; 64 << 10];
        while let Ok(len @ 1..) = from.read(&mut chunk) {
            let trips = TRIPS[1 - way].load(Ordering::SeqCst) + 1;
            thread::sleep(Duration::from_secs_f64(len as f64 / rate));
            let _ = sender.send((Instant::now() + delay, trips, chunk[..len].to_vec()));
        }
    });
    for (arrival, trips, bytes) in receiver {
        thread::sleep(arrival.saturating_duration_since(Instant::now()));
        // Nobody waits for a sign of life.
        if bytes != *protocol::head(&Request::Ping { tag: 0 }, &[]).unwrap() {
            TRIPS[way].store(trips, Ordering::SeqCst);
        }
        if to.write_all(&bytes).and_then(|()| to.flush()).is_err() {
            return;
        }
    }
}
