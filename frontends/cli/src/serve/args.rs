//! The flags of `serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};

use crate::args::{CatalogArgs, RemoteArgs, duration};

pub(crate) const EXAMPLES: &str = "\
Examples:
  pmuscope serve -M insn_per_cycle                      at http://127.0.0.1:9793/metrics
  pmuscope serve --topdown --listen 0.0.0.0:9793        for other machines too
  pmuscope serve -e cycles -G 'system.slice/*.service'  for each service
  pmuscope serve --textfile /var/lib/prometheus/node-exporter/pmuscope.prom
  pmuscope expr promql insn_per_cycle                   the query for a fleet of these";

const USUAL_PORT: u16 = 9793;

#[derive(Debug, Args)]
#[command(mut_arg("machine", |flag| flag.hide(true)), mut_arg("model", |flag| flag.hide(true)))]
#[command(mut_arg("remote", |it| it.conflicts_with_all(["machine", "model"])))]
pub(crate) struct ServeArgs {
    /// Events to count, in perf's syntax, separated by commas
    #[arg(short, long = "event", value_name = "LIST")]
    pub(crate) events: Vec<String>,
    /// Metrics, metric groups or `NAME = FORMULA`, separated by commas
    #[arg(short = 'M', long, value_name = "LIST")]
    pub(crate) metrics: Vec<String>,
    /// The nodes of the top-down tree, as metrics
    #[arg(long)]
    topdown: bool,
    /// How deep that tree goes [default: 1]
    #[arg(short, long, alias = "td-level", value_name = "N", value_parser = value_parser!(u8).range(1..))]
    level: Option<u8>,
    /// Count everything on every CPU, which is the default
    #[arg(short, long)]
    all_cpus: bool,
    /// Count all of it for each of these cgroups instead; wildcards also find those to come
    #[arg(
        short = 'G',
        long,
        alias = "for-each-cgroup",
        value_name = "NAME",
        value_delimiter = ','
    )]
    pub(crate) cgroup: Vec<String>,
    /// How often metrics are computed and the file is written
    #[arg(short = 'I', long, value_name = "TIME", default_value = "1s")]
    #[arg(value_parser = duration::parse_period, allow_negative_numbers = true)]
    pub(crate) interval: Duration,
    /// Where to answer scrapes; a port alone is on loopback [default: 127.0.0.1:9793]
    #[arg(long, value_name = "ADDRESS:PORT", value_parser = parse_address)]
    listen: Option<SocketAddr>,
    /// Keep the page in a file for a textfile collector, and listen only if --listen says so
    #[arg(long, value_name = "FILE")]
    pub(crate) textfile: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
    #[command(flatten)]
    pub(crate) remote: RemoteArgs,
}

impl ServeArgs {
    pub(crate) fn topdown_level(&self) -> Option<u8> {
        self.level.or(self.topdown.then_some(1))
    }

    pub(crate) fn address(&self) -> Option<SocketAddr> {
        self.listen.or(self.textfile.is_none().then_some((Ipv4Addr::LOCALHOST, USUAL_PORT).into()))
    }
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(&text);
    let on_loopback = port.parse::<u16>().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or_else(|_| text.parse()).map_err(
        |_| "expected a port, or an IP address and a port: 9793, 0.0.0.0:9793 or [::1]:9793",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_that_is_spelled_out_leaves_loopback() {
        for text in ["80", ":80", " LocalHost:80 ", "127.0.0.1:80"] {
            assert_eq!(parse_address(text).unwrap().to_string(), "127.0.0.1:80");
        }
        assert_eq!(parse_address("[::]:80").unwrap().to_string(), "[::]:80");
        for text in ["", "65536", "0.0.0.0", "host:80", "http://127.0.0.1:80"] {
            assert!(parse_address(text).is_err(), "{text}");
        }
    }
}
