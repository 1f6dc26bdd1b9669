//! Servers and cgroups that last as long as a test.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{fs, io, thread};

use pmuscope_tests::needs;

use crate::run::{PROGRAM, command, sh, wait_until};

/// A program that listens on a port of loopback which the kernel chose.
pub(super) struct Server {
    child: Child,
    pub(super) address: String,
}

impl Server {
    pub(super) fn pmuscope(arguments: &[&str]) -> Self {
        Self::start(command(PROGRAM).args(["serve", "--listen", "0"]).args(arguments), "serving")
    }

    /// The address is in the first line of its log that has `sign`.
    pub(super) fn start(command: &mut Command, sign: &str) -> Self {
        let child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut server = Self { child, address: String::new() };
        let (mut log, mut said) =
            (BufReader::new(server.child.stderr.take().unwrap()), String::new());
        while !said.contains(sign) {
            assert!(log.read_line(&mut said).unwrap() > 0, "it ended after saying: {said}");
        }
        let (_, rest) = said.rsplit_once("127.0.0.1:").unwrap();
        let port: String = rest.chars().take_while(char::is_ascii_digit).collect();
        server.address = format!("127.0.0.1:{port}");
        thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        server
    }

    /// The whole response to a request with this method and path.
    pub(super) fn ask(&self, request: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let request = format!("{request} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        io::read_to_string(stream).unwrap()
    }

    pub(super) fn page(&self) -> String {
        self.ask("GET /metrics").split_once("\r\n\r\n").unwrap().1.to_owned()
    }

    /// The value of the first series that starts so.
    pub(super) fn value(&self, start: &str) -> Option<f64> {
        let page = self.page();
        page.lines().find(|line| line.starts_with(start))?.rsplit(' ').next()?.parse().ok()
    }

    pub(super) fn descriptors(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.child.id())).unwrap().count()
    }

    pub(super) fn terminate(mut self) -> Option<i32> {
        sh(&format!("kill {}", self.child.id())).text();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

pub(super) struct Cgroup {
    pub(super) name: String,
    folder: PathBuf,
}

impl Cgroup {
    pub(super) fn new(name: &str) -> Option<Self> {
        let mounted =
            sh("findmnt -n -o TARGET -t cgroup -O perf_event; findmnt -n -o TARGET -t cgroup2");
        let name = format!("pmuscope-{}-{name}", std::process::id());
        let folder = PathBuf::from(mounted.stdout.lines().next().unwrap_or("/proc")).join(&name);
        let is_made = needs::root() && needs::require(fs::create_dir(&folder).is_ok(), "cgroups");
        is_made.then(|| Self { name, folder })
    }

    /// A line of shell that runs a command in it.
    pub(super) fn running(&self, line: &str) -> String {
        format!("sh -c 'echo $$ > \"$0/cgroup.procs\"; {line}' '{}'", self.folder.display())
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        // A task that has been waited for may take a moment more to leave.
        wait_until(|| fs::remove_dir(&self.folder).is_ok());
    }
}
