//! `serve` on the real kernel, with real clients on loopback.

mod prometheus;
mod server;

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;

use pmuscope_tests::needs;
use server::{Cgroup, Server};

use crate::run::{sh, sh_with, wait_until};

const FAULTS: &str = "pmuscope_event_total{event=\"page-faults\"";

#[test]
fn counts_are_read_for_each_scrape_and_sigterm_ends_it_cleanly() {
    if !needs::system_wide_events() {
        return;
    }
    let server = Server::pmuscope(&["-e", "page-faults", "-I", "1h"]);
    let before = server.value(FAULTS).unwrap();
    sh("true");
    wait_until(|| server.value(FAULTS).unwrap() > before);
    assert!(server.ask("GET /metrics?a=b").contains("content-type: text/plain; version=0.0.4"));
    for (request, status) in [("HEAD /metrics", 200), ("GET /other", 404), ("POST /metrics", 405)] {
        assert!(server.ask(request).starts_with(&format!("HTTP/1.1 {status}")), "{request}");
    }
    let taken = sh(&format!("pmuscope serve -e cs --listen {}", server.address));
    taken.assert_fails(1, "choose another port");
    assert_eq!(server.terminate(), Some(0));
}

#[test]
fn a_groups_modifiers_are_in_the_names_of_its_members() {
    if !needs::system_wide_events() {
        return;
    }
    let events = "{page-faults,software/config=5/}:u,{page-faults,minor-faults:u}:kD";
    let server = Server::pmuscope(&["-e", events]);
    for name in ["page-faults:u", "software/config=5/u", "page-faults:k", "minor-faults:uk"] {
        assert!(
            server.value(&format!("pmuscope_event_total{{event=\"{name}\"")).is_some(),
            "{name}"
        );
    }
    assert_eq!(server.value(FAULTS), None);
}

#[test]
fn silent_and_slow_clients_hold_up_nothing_and_do_not_pile_up() {
    if !needs::system_wide_events() {
        return;
    }
    let server = Server::pmuscope(&["-e", "page-faults"]);
    let own = server.descriptors();
    let connect = |_| TcpStream::connect(&server.address).unwrap();
    let mut clients: Vec<_> = (0..100).map(connect).collect();
    clients[99].write_all(b"GET /metr").unwrap();
    assert!(server.value(FAULTS).is_some());
    assert!(server.descriptors() <= own + 64);
    // It is still being waited for, so the scrape did not have to outlast it.
    clients[99].write_all(b"ics HTTP/1.0\r\n\r\n").unwrap();
    assert!(std::io::read_to_string(&clients[99]).unwrap().contains(FAULTS));
}

#[test]
fn cgroups_come_and_go_under_a_wildcard_and_their_names_are_escaped() {
    let Some(lasting) = Cgroup::new("wild-lasting") else { return };
    let pattern = lasting.name.replace("lasting", "*");
    let server = Server::pmuscope(&["-e", "page-faults", "-I", "20ms", "-G", &pattern]);
    let faults = |name: &str| server.value(&format!("pmuscope_event_total{{cgroup=\"{name}\""));
    for _ in 0..2 {
        let passing = Cgroup::new(r#"wild-"a\x2d"#).unwrap();
        let label = lasting.name.replace("lasting", r#"\"a\\x2d"#);
        wait_until(|| faults(&label) == Some(0.0));
        sh(&passing.running("ls /")).text();
        wait_until(|| faults(&label) > Some(0.0));
        drop(passing);
        wait_until(|| faults(&label).is_none());
    }
    assert_eq!(faults(&lasting.name), Some(0.0));
}

#[test]
fn the_textfile_is_replaced_whole_and_anyone_may_read_it() {
    if !needs::system_wide_events() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("counts.prom");
    let server = Server::pmuscope(&["-I", "1", "--textfile", path.to_str().unwrap()]);
    let mut pages = std::collections::HashSet::new();
    wait_until(|| {
        let page = fs::read_to_string(&path).unwrap();
        assert!(page.lines().last().unwrap().starts_with("pmuscope_missing_values"), "{page}");
        pages.insert(page);
        pages.len() > 20
    });
    assert_eq!(server.terminate(), Some(0));
    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o644);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn mistakes_are_named_before_anything_is_served() {
    if !needs::system_wide_events() {
        return;
    }
    for (words, status, cause) in [
        ("serve --listen 0 -e page-fault", 2, "did you mean page-faults"),
        ("serve --listen 0 -G no-such-group", 1, "there is no such cgroup"),
        ("serve --listen 0 -G [*", 2, "cannot read '[*'"),
        ("serve --textfile absent/a.prom", 1, "cannot write absent/a.prom"),
        ("serve --textfile .", 1, "Is a directory"),
        ("serve --textfile /dev/null", 1, "not a regular file"),
        ("serve --textfile m.json --metrics-file m.json", 2, "is also an input"),
        ("expr promql insn_per_cycle --by a-b", 2, "no label's name"),
        ("expr promql t=user_time", 1, "needs user_time"),
    ] {
        sh_with(&[("m.json", "[]")], &format!("pmuscope {words}")).assert_fails(status, cause);
    }
}
