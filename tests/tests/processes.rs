//! Children, signals and watches on the running kernel. Every test runs on the main thread.

use std::ffi::{CStr, CString};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{self, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, iter, thread};

use libtest_mimic::{Arguments, Trial};
use pmuscope_core::{Errno, Flag, Kernel, Subject};
use pmuscope_sys::{Child, Command, Exit, Linux, Signal, Signals, Wake, Watch};
use pmuscope_tests::events::{PAGE_FAULTS, disabled, user_only};
use pmuscope_tests::{Reading, needs};

/// Set in a copy of this program that plays a part in a test.
const ROLE: &str = "PMUSCOPE_TEST_ROLE";
const MOMENT: Option<Duration> = Some(Duration::from_millis(10));

macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || { $test(); Ok(()) })),*]
    };
}

fn main() {
    if let Ok(role) = env::var(ROLE) {
        return play(&role);
    }
    let trials = trials![
        the_status_is_a_shells,
        counting_starts_at_exec,
        a_dropped_child_never_runs,
        a_child_never_runs_if_its_parent_dies,
        a_child_killed_while_held_is_reported,
        a_command_that_cannot_start_says_why,
        the_search_passes_over_what_cannot_run,
        arguments_are_not_limited_in_number,
        the_child_inherits_nothing_of_ours,
        the_child_gets_the_limit_it_is_given,
        a_request_to_stop_is_waited_for,
        ctrl_c_comes_from_the_terminal,
        ignored_signals_stay_ignored_but_lose_no_status,
        a_timeout_is_never_early,
        a_zombie_has_ended,
        the_end_of_a_thread_is_noticed,
    ];
    libtest_mimic::run(&Arguments { test_threads: Some(1), ..Arguments::from_args() }, trials)
        .exit();
}

fn play(role: &str) {
    let signals = Signals::block().unwrap();
    match role {
        "die" => {
            let _held = hold(&[c"echo", c"ran"], &signals);
            process::exit(0);
        }
        "wait" => {
            println!("ready");
            println!("{:?}", signals.wait(None, None).unwrap());
        }
        _ => {
            signal_self("HUP");
            assert_eq!(wait_past_children(&signals, MOMENT, None), Wake::Timeout);
            let exit =
                finish(hold(&[c"grep", c"SigIgn", c"/proc/self/status"], &signals), &signals);
            assert_eq!(exit.status(), 0);
        }
    }
}

fn the_status_is_a_shells() {
    let signals = Signals::block().unwrap();
    let exited = finish(hold(&[c"sh", c"-c", c"exit 7"], &signals), &signals);
    assert_eq!((exited.status(), exited.signal()), (7, None));
    assert!(exited.user_time() + exited.system_time() > Duration::ZERO);

    let killed = finish(hold(&[c"sh", c"-c", c"kill -PIPE $$"], &signals), &signals);
    assert_eq!((killed.status(), killed.signal()), (141, Some(Signal::PIPE)));
}

fn counting_starts_at_exec() {
    if !needs::perf_events() {
        return;
    }
    let (linux, signals) = (Linux::new(), Signals::block().unwrap());
    let child = hold(&[c"true"], &signals);
    let event = disabled(user_only(PAGE_FAULTS)).with(Flag::EnableOnExec, true);
    let counter = linux.open(&event, Subject::Thread(child.id()), None, None).unwrap();
    assert_eq!(signals.wait(MOMENT, None), Ok(Wake::Timeout));
    assert_eq!(Reading::of(&linux, counter).time_enabled, 0);
    finish(child, &signals);
    assert!(Reading::of(&linux, counter).values[0] > 0);
    linux.close(counter);
}

fn a_dropped_child_never_runs() {
    let (signals, folder) = (Signals::block().unwrap(), tempfile::tempdir().unwrap());
    let witness = folder.path().join("ran");
    let child = hold(&[c"touch", &c_string(witness.display())], &signals);
    let _held_later = hold(&[c"true"], &signals);
    let pid = child.id();
    drop(child);
    assert_eq!(Watch::process(pid).err(), Some(Errno::ESRCH));
    assert!(!witness.exists());
}

fn a_child_never_runs_if_its_parent_dies() {
    // The output ends only when the orphan has gone too.
    let output = process::Command::new(this_program()).env(ROLE, "die").output().unwrap();
    assert!(output.status.success());
    assert_eq!(output.stdout, b"");
}

fn a_child_killed_while_held_is_reported() {
    let signals = Signals::block().unwrap();
    let child = hold(&[c"true"], &signals);
    child.signal(Signal::KILL).unwrap();
    assert_eq!(signals.wait(None, None), Ok(Wake::Child));
    assert_eq!(finish(child, &signals).signal(), Some(Signal::KILL));
}

fn a_command_that_cannot_start_says_why() {
    let signals = Signals::block().unwrap();
    for (program, error, status) in [
        (c"no-such-program", Errno::ENOENT, 127),
        (c"", Errno::ENOENT, 127),
        (c"/proc/version", Errno::EACCES, 126),
    ] {
        let mut child = hold(&[program], &signals);
        assert_eq!(child.release(), Err(error));
        assert_eq!(child.try_wait().unwrap().unwrap().status(), status);
    }
    assert_eq!(Child::hold(&Command::new(&[], &[]), &signals).err(), Some(Errno::EINVAL));
}

fn the_search_passes_over_what_cannot_run() {
    let signals = Signals::block().unwrap();
    let folders = [0o644, 0o755].map(|mode| {
        let folder = tempfile::tempdir().unwrap();
        // With no `#!` line, only the shell can run it.
        fs::write(folder.path().join("tool"), "exit $1").unwrap();
        fs::set_permissions(folder.path().join("tool"), fs::Permissions::from_mode(mode)).unwrap();
        folder
    });
    let [forbidden, allowed] = folders.each_ref().map(|folder| folder.path().display());
    let hold_with = |path: String| {
        Child::hold(&Command::new(&[c"tool", c"9"], &[&c_string(path)]), &signals).unwrap()
    };
    let too_long = "x".repeat(5000);
    let found = hold_with(format!("PATH=/absent:/{too_long}:{forbidden}:{allowed}"));
    assert_eq!(finish(found, &signals).status(), 9);
    assert_eq!(hold_with(format!("PATH={forbidden}:/absent")).release(), Err(Errno::EACCES));
}

fn arguments_are_not_limited_in_number() {
    let signals = Signals::block().unwrap();
    let script = [c"sh", c"-c", c"test $# = 49999"];
    let arguments: Vec<_> = script.into_iter().chain(iter::repeat_n(c"x", 50_000)).collect();
    assert_eq!(finish(hold(&arguments, &signals), &signals).status(), 0);
}

fn the_child_inherits_nothing_of_ours() {
    let descriptors_before = descriptors("self");
    let mask_before = blocked_signals("self");
    let signals = Signals::block().unwrap();
    let _watch = Watch::process(process::id()).unwrap();
    let counter = Linux::new().open(&user_only(PAGE_FAULTS), Subject::Thread(0), None, None);

    let mut child = hold(&[c"sleep", c"600"], &signals);
    child.release().unwrap();
    let pid = child.id().to_string();
    let (inherited, mask) = (descriptors(&pid), blocked_signals(&pid));
    child.signal(Signal::TERMINATE).unwrap();
    assert_eq!(finish(child, &signals).signal(), Some(Signal::TERMINATE));
    assert!(inherited.iter().all(|target| descriptors_before.contains(target)), "{inherited:?}");
    assert_eq!(mask, mask_before);

    if let Ok(counter) = counter {
        Linux::new().close(counter);
    }
    drop(signals);
    assert_eq!(blocked_signals("self"), mask_before);
}

fn the_child_gets_the_limit_it_is_given() {
    let signals = Signals::block().unwrap();
    let raised = pmuscope_sys::raise_descriptor_limit().unwrap();
    assert_eq!(pmuscope_sys::internal::descriptor_limit(), Ok(raised));
    let command = Command::new(&[c"sh", c"-c", c"exit $(ulimit -n)"], &[]);
    let child = Child::hold(&command.with_descriptor_limit(77), &signals).unwrap();
    assert_eq!(finish(child, &signals).status(), 77);
}

fn a_request_to_stop_is_waited_for() {
    let signals = Signals::block().unwrap();
    signal_self("TERM");
    let expected = Wake::Stop { signal: Signal::TERMINATE, from_terminal: false };
    assert_eq!(wait_past_children(&signals, None, None), expected);
}

fn ctrl_c_comes_from_the_terminal() {
    let mut script = process::Command::new("script");
    let command = format!("exec env --default-signal=INT '{}'", this_program());
    script.args(["--quiet", "--command", &command, "/dev/null"]).env(ROLE, "wait");
    let terminal = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    if !needs::require(terminal.is_ok(), "script, to make a terminal") {
        return;
    }
    let mut terminal = terminal.unwrap();
    let mut screen = BufReader::new(terminal.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(screen.next().unwrap(), "ready");
    terminal.stdin.as_ref().unwrap().write_all(b"\x03").unwrap();
    assert!(screen.next().unwrap().ends_with("Stop { signal: SIGINT, from_terminal: true }"));
    terminal.wait().unwrap();
}

fn ignored_signals_stay_ignored_but_lose_no_status() {
    let mut env = process::Command::new("env");
    env.args(["--default-signal", "--ignore-signal=HUP,CHLD", &this_program()]);
    let output = env.env(ROLE, "ignore").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    // Bits 0 and 16 are those of SIGHUP and SIGCHLD.
    assert!(output.stdout.ends_with(b"0010001\n"), "{output:?}");
}

fn a_timeout_is_never_early() {
    let signals = Signals::block().unwrap();
    // A main thread is watched by polling, and the timeout is longer than its period.
    let watch = Watch::thread(process::id()).unwrap();
    for timeout in [Duration::ZERO, Duration::from_millis(120)] {
        let start = Instant::now();
        assert_eq!(signals.wait(Some(timeout), Some(&watch)), Ok(Wake::Timeout));
        assert!(start.elapsed() >= timeout);
    }
}

fn a_zombie_has_ended() {
    let signals = Signals::block().unwrap();
    for watch in [Watch::process, Watch::thread] {
        let mut cat = process::Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let watched = watch(cat.id()).unwrap();
        assert_eq!(wait_past_children(&signals, MOMENT, Some(&watched)), Wake::Timeout);
        drop(cat.stdin.take());
        assert_eq!(wait_past_children(&signals, None, Some(&watched)), Wake::TaskEnded);
        cat.wait().unwrap();
        for gone in [cat.id(), 0, u32::MAX] {
            assert_eq!(watch(gone).err(), Some(Errno::ESRCH));
        }
    }
}

fn the_end_of_a_thread_is_noticed() {
    let signals = Signals::block().unwrap();
    let (sender, receiver) = mpsc::sync_channel(0);
    let worker = thread::spawn(move || {
        let link = fs::read_link("/proc/thread-self").unwrap();
        let tid: u32 = link.file_name().unwrap().to_str().unwrap().parse().unwrap();
        // The second send holds the thread until the receiver is dropped.
        while sender.send(tid).is_ok() {}
    });
    let watch = Watch::thread(receiver.recv().unwrap()).unwrap();
    assert_eq!(signals.wait(MOMENT, Some(&watch)), Ok(Wake::Timeout));
    drop(receiver);
    assert_eq!(signals.wait(Some(Duration::MAX), Some(&watch)), Ok(Wake::TaskEnded));
    worker.join().unwrap();
}

fn hold(arguments: &[&CStr], signals: &Signals) -> Child {
    Child::hold(&Command::new(arguments, &[]), signals).unwrap()
}

fn finish(mut child: Child, signals: &Signals) -> Exit {
    child.release().unwrap();
    loop {
        match child.try_wait().unwrap() {
            Some(exit) => return exit,
            None => assert_eq!(signals.wait(None, None), Ok(Wake::Child)),
        }
    }
}

fn wait_past_children(signals: &Signals, timeout: Option<Duration>, watch: Option<&Watch>) -> Wake {
    let mut wakes = iter::repeat_with(|| signals.wait(timeout, watch).unwrap());
    wakes.find(|&wake| wake != Wake::Child).unwrap()
}

fn signal_self(name: &str) {
    let script = format!("kill -{name} {}", process::id());
    assert!(process::Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

/// The process's pipes, sockets and counters. Files are left out: a loader has some open.
fn descriptors(pid: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new("/proc").join(pid).join("fd")).unwrap();
    let targets = entries.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    targets
        .filter(|target| target.is_relative())
        .map(|target| format!("{}", target.display()))
        .collect()
}

fn blocked_signals(pid: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.lines().find(|line| line.starts_with("SigBlk")).unwrap().to_owned()
}

fn this_program() -> String {
    env::current_exe().unwrap().display().to_string()
}

fn c_string(text: impl std::fmt::Display) -> CString {
    CString::new(text.to_string()).unwrap()
}
