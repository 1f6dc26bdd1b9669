//! The exporter, with a scraper on loopback.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use super::Comparison;
use super::usage::{Usage, Usages, cpu_ms, program, start, usage, wait_for};

const EVENTS: &str = "cpu-clock,context-switches,cpu-migrations,page-faults";
const ROUNDS: usize = 3;

/// The usual time between two scrapes, and how many a round has.
const SCRAPE_INTERVAL: Duration = Duration::from_secs(15);
const SCRAPES_IN_ROUND: u32 = 2;

const WARMING_SCRAPES: usize = 1000;
const SCRAPES: usize = 10_000;

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let serve = || {
        let server = Server::start("1s")?;
        for _ in 0..SCRAPES_IN_ROUND {
            thread::sleep(SCRAPE_INTERVAL);
            server.scrape()?;
        }
        server.stop()
    };
    let perf = || {
        let mut perf = Command::new("perf");
        let intervals = (SCRAPE_INTERVAL * SCRAPES_IN_ROUND).as_secs().to_string();
        perf.args(["stat", "-a", "-I", "1000", "-e", EVENTS, "--interval-count", &intervals]);
        usage(perf)
    };
    let name = "`serve`, CPU time, against `perf stat -a -I 1000`";
    Ok(vec![Usages::of_runs(ROUNDS, serve, perf)?.compare(name, cpu_ms, "ms", 1.0), memory()?])
}

/// The interval is short, so that thousands of those pass too.
fn memory() -> Result<Comparison> {
    let server = Server::start("1ms")?;
    let after = |scrapes| (0..scrapes).try_for_each(|_| server.scrape()).and(server.resident_mb());
    let (peer, ours) = (after(WARMING_SCRAPES), after(SCRAPES));
    server.stop()?;
    let name = "`serve`, memory after 10,000 scrapes, against before";
    Ok(Comparison { name, ours: ours?, peer: peer?, unit: "MB", at_most: 1.02 })
}

struct Server {
    child: (Child, Instant),
    address: String,
}

impl Server {
    fn start(interval: &str) -> Result<Self> {
        let mut command = program()?;
        command
            .args(["serve", "-e", EVENTS, "-I", interval, "--listen", "0"])
            .stderr(Stdio::piped());
        let (mut child, mut said) = (start(command)?, String::new());
        BufReader::new(child.0.stderr.as_mut().context("no pipe")?).read_line(&mut said)?;
        let address = said.split('/').nth(2).with_context(|| format!("it said: {said}"))?;
        Ok(Self { child, address: address.to_owned() })
    }

    fn scrape(&self) -> Result<()> {
        let mut stream = TcpStream::connect(&self.address)?;
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
        ensure!(io::read_to_string(stream)?.contains("page-faults"), "a scrape had no counts");
        Ok(())
    }

    fn resident_mb(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.0.id()))?;
        let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
        Ok(kib.context("no VmRSS")?.trim().parse::<f64>()? * 1024e-6)
    }

    fn stop(self) -> Result<Usage> {
        kill_process(Pid::from_child(&self.child.0), Signal::TERM)?;
        wait_for(self.child)
    }
}
