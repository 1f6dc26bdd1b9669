//! The agent by itself. The tests of `pmuscope --remote` show the rest.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use pmuscope_agent::protocol::{self, GREETING, Reply, Request, test_pattern};

fn serve(input: &[u8]) -> (Option<i32>, Vec<Reply>) {
    let mut agent = Command::new(env!("CARGO_BIN_EXE_pmuscope-agent"));
    let mut agent = agent.env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    agent.stdin.take().unwrap().write_all(input).unwrap();
    let Output { status, stdout, .. } = agent.wait_with_output().unwrap();
    let greeting = [GREETING, protocol::VERSION, b";", &test_pattern()].concat();
    let (mut rest, mut replies) = (stdout.strip_prefix(&greeting[..]).unwrap(), Vec::new());
    while let Some(frame) = protocol::parse(rest).unwrap() {
        replies.push(frame.message);
        rest = &rest[frame.len..];
    }
    (status.code(), replies)
}

#[test]
fn it_succeeds_only_if_it_is_told_to_quit() {
    assert_eq!(serve(&protocol::head(&Request::Quit, &[]).unwrap()).0, Some(0));
    assert_eq!(serve(&[]).0, Some(1));
    let (status, replies) = serve(b"root\npassword\n");
    assert_eq!((status, replies.last()), (Some(1), Some(&Reply::Damaged)));
}

#[test]
fn a_command_never_gets_the_link_as_its_streams() {
    let hold = protocol::head(&Request::Hold { child: 0, arguments: 1 }, b"true\0").unwrap();
    let (_, replies) = serve(&[&hold[..], b"true\0"].concat());
    assert!(
        replies.iter().any(|reply| matches!(reply, Reply::Answer { outcome: Err(_) })),
        "{replies:?}"
    );
}
