//! Files from debuginfod servers that the tests start. No other server is ever named.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use pmuscope_tests::{Terminal, needs};

use crate::known_program::{EACH_FAULT, Known, OPTIMIZED};
use crate::run::{Outcome, PROGRAM, command, wait_until};

const REPORT: &str = "pmuscope report --format folded";

/// A recording of two stripped builds. `served` has the first one's debug file and a copy of it.
#[track_caller]
fn recorded() -> Option<Known> {
    let is_installed = command("debuginfod-find").arg("--version").output().is_ok();
    let known =
        Known::built_with(OPTIMIZED).filter(|_| needs::require(is_installed, "debuginfod"))?;
    let split = "mkdir served; objcopy --only-keep-debug known served/known.debug; strip known; cp known served";
    let other = "gcc -O1 -s -w -pthread -Wl,--build-id -o other known.c";
    let record =
        format!("pmuscope record {EACH_FAULT} --call-graph dwarf,16384 sh -c './known; ./other'");
    known.sh(&format!("{split}; {other}; {record}")).text();
    Some(known)
}

/// The variables that name the server at `port`, with a cache in the current folder.
fn variables(port: u16) -> String {
    format!(
        "DEBUGINFOD_URLS=http://127.0.0.1:{port} DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1"
    )
}

fn ask(known: &Known, port: u16, line: &str) -> Outcome {
    known.sh(&format!("export {}; {line}", variables(port)))
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// The real server, which has scanned `served`.
struct Server(Child, u16);

impl Server {
    fn start(known: &Known) -> Self {
        let (_, port) = listen();
        let mut server = command("debuginfod");
        server.args(["-F", "served", "-d", ":memory:", "-c", "1", "-p", &port.to_string()]);
        // With these it would pass on what it lacks to other servers.
        server.env("DEBUGINFOD_URLS", "").env("HOME", known.folder()).current_dir(known.folder());
        let server =
            Self(server.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(), port);
        // A cache remembers misses.
        let probe = "trap 'rm -rf cache' EXIT; debuginfod-find executable known; debuginfod-find source known $PWD/known.c";
        wait_until(|| ask(known, port, probe).status == 0);
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// A server that says that each file has `size` bytes and sends `body`. It hands over each connection, still open.
fn mock(size: usize, body: Vec<u8>) -> (u16, Receiver<TcpStream>) {
    let ((listener, port), (sender, connections)) = (listen(), mpsc::channel());
    thread::spawn(move || -> io::Result<()> {
        for connection in listener.incoming() {
            let mut connection = connection?;
            sender.send(connection.try_clone()?).map_err(io::Error::other)?;
            let _request = connection.read(&mut [0; 4096])?;
            write!(connection, "HTTP/1.1 200 OK\r\nContent-Length: {size}\r\n\r\n")?;
            connection.write_all(&body)?;
        }
        Ok(())
    });
    (port, connections)
}

#[test]
fn a_server_gives_the_debug_file_the_program_and_the_source() {
    let Some(known) = recorded() else { return };
    // The server reads the source where it was built, so only its time can make it be downloaded.
    known.sh("touch -d 2020-01-01 served/known").text();
    let server = Server::start(&known);
    assert!(!known.sh(REPORT).text().contains("touch"));
    let report = ask(&known, server.1, REPORT);
    assert!(report.text().contains("main;outer;inner;touch;poke"), "{report:?}");
    assert!(
        !report.stderr.contains("debuginfod") && report.stderr.contains("/other"),
        "{report:?}"
    );

    let listing = ask(&known, server.1, "rm known; pmuscope annotate touch");
    assert!(listing.text().contains("/* the faulting line */  (inlined poke)"), "{listing:?}");
    assert!(listing.text().contains("/executable"), "{listing:?}");

    // The cache still serves, whichever file is the first to find the server gone.
    let port = server.1;
    drop(server);
    let report = ask(&known, port, &format!("find cache -size 0 -delete; {REPORT}"));
    assert!(report.text().contains("main;outer;inner;touch;poke"), "{report:?}");
    assert_eq!(
        report.stderr.matches("cannot be asked: Connection refused").count(),
        1,
        "{report:?}"
    );
}

#[test]
fn another_build_from_a_server_is_not_used() {
    let Some(known) = recorded() else { return };
    let debug_file = fs::read(known.folder().join("served/known.debug")).unwrap();
    let (port, _connections) = mock(debug_file.len(), debug_file);
    let report = ask(&known, port, REPORT);
    let names_touch =
        |comm| report.text().lines().any(|it| it.starts_with(comm) && it.contains("touch"));
    assert_eq!(["known;", "other;"].map(names_touch), [true, false], "{report:?}");
}

#[test]
fn a_server_that_stalls_is_waited_for_once() {
    let Some(known) = recorded() else { return };
    let (port, connections) = mock(1, Vec::new());
    let report = ask(&known, port, &format!("DEBUGINFOD_TIMEOUT=3 {REPORT}"));
    assert!(
        report.text().contains("known+0x") && report.stderr.contains("stalled for 3 s"),
        "{report:?}"
    );
    let connections: Vec<_> = connections.try_iter().collect();
    let [connection] = &connections[..] else { panic!("{connections:?}") };
    // The other end is closed, so `debuginfod-find` has ended.
    connection.set_nonblocking(true).unwrap();
    assert_eq!(connection.peek(&mut [0]).unwrap(), 0);
}

#[test]
fn a_download_shows_its_progress() {
    let Some(known) = recorded() else { return };
    let Some(terminal) = Terminal::open(known.folder()) else { return };
    let (port, _connections) = mock(4 << 20, vec![0; 1 << 20]);
    terminal.enter(&format!("{} '{PROGRAM}' report --stdio", variables(port)));
    terminal.wait_for(": 25% of 4.00 MiB)").press(&["C-c"]);
}

#[test]
fn a_missing_client_is_named() {
    let Some(known) = recorded() else { return };
    let report =
        ask(&known, listen().1, &format!("PATH=/absent '{PROGRAM}' report --format folded"));
    assert!(report.text().contains("known+0x"), "{report:?}");
    assert!(report.stderr.contains("debuginfod-find, of elfutils, is not installed"), "{report:?}");
}
