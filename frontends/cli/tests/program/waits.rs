//! `record --off-cpu` on a program whose threads time their own waits.

use pmuscope_tests::needs;
use serde_json::Value;

use crate::known_program::Known;
use crate::run::{MOUNT_TRACEFS, Outcome};

const SOURCE: &str = include_str!("known_waits.c");
const NOBODY: &str = "setpriv --reuid 65534 --regid 65534 --clear-groups env -u XDG_DATA_HOME";

/// Each thread that waits for long, and the function that it waits in.
const LONG_WAITS: [(&str, &str); 3] =
    [("locker", "take_lock"), ("sleeper", "nap"), ("reader", "read_pipe")];

/// The program, where root can record it as either user.
fn built(flags: &str) -> Option<Known> {
    let known = Known::of(SOURCE, flags).filter(|_| needs::root())?;
    known.run(&format!("cp $(command -v pmuscope) .; chmod 777 .; {MOUNT_TRACEFS}"));
    Some(known)
}

fn sees_all_processes() -> bool {
    let name = std::fs::read_to_string("/proc/2/comm");
    needs::require(name.is_ok_and(|it| it == "kthreadd\n"), "the first PID namespace")
}

fn report(known: &Known, flags: &str) -> Outcome {
    known.sh(&format!("pmuscope report --format jsonl {flags}"))
}

/// The sum of a field of the entries that pass the filters.
fn sum(known: &Known, flags: &str, field: &str) -> f64 {
    report(known, flags).column("entry", field).iter().filter_map(Value::as_f64).sum()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64, what: &str) {
    assert!((found - expected).abs() <= share * expected, "{what}: {found}, and not {expected}");
}

/// Records the program, and checks each thread's waiting and life against its own account.
fn record_and_compare(known: &Known, user: &str) {
    let threads = known.sh(&format!("{user} ./pmuscope record -q --off-cpu ./known"));
    assert_eq!(threads.text().lines().count(), 6);
    for line in threads.text().lines() {
        let (name, numbers) = line.split_once(' ').unwrap();
        let [start, end, off_cpu] =
            [0, 1, 2].map(|at| numbers.split(' ').nth(at).unwrap().parse::<f64>().unwrap());
        let own = format!("-c {name} -s comm --time {:.9},{:.9}", start / 1e9, end / 1e9);
        assert_near(sum(known, &format!("{own} -e off-cpu"), "self"), off_cpu, 0.05, name);
        assert_near(sum(known, &format!("{own} -e wall-time"), "self"), end - start, 0.02, name);
    }
    assert!(sum(known, "-e off-cpu -c sleeper -S nap", "children") >= 600e6);
    for (thread, function) in LONG_WAITS {
        let folded = known.sh(&format!("pmuscope report -e off-cpu -c {thread} --format folded"));
        let weight = |line: &&str| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap();
        let longest =
            folded.text().lines().filter(|it| it.contains("[waiting]")).max_by_key(weight).unwrap();
        assert!(longest.contains(&format!(";run;{function};")), "{longest}");
    }
    let runnable = sum(known, "-e off-cpu -c rival,busy -S '[runnable]'", "children");
    assert!(runnable > 200e6, "{runnable}");
}

#[test]
fn root_has_each_wait_with_its_cause_and_its_waker() {
    let Some(known) = built("-O2 -fno-optimize-sibling-calls").filter(|_| sees_all_processes())
    else {
        return;
    };
    record_and_compare(&known, "");
    assert!(sum(&known, "-e off-cpu -c dozer -S doze", "children") >= 500e6);
    let wakers =
        report(&known, "-e off-cpu -s comm,state,waker -c locker,sleeper,reader").rows("entry");
    for (thread, waker) in [("locker", "known"), ("reader", "known"), ("sleeper", "an interrupt")] {
        let longest =
            wakers.iter().find(|it| it["comm"] == thread && it["state"] == "waiting").unwrap();
        assert_eq!(longest["waker"], waker, "{thread}");
    }
    let flat = report(&known, "-e off-cpu -c sleeper -s state,symbol --no-children").rows("entry");
    assert_eq!(flat.iter().find(|it| it["state"] == "waiting").unwrap()["symbol"], "do_nanosleep");
    assert_eq!(report(&known, "").column("profile", "name"), ["cpu-clock", "off-cpu"]);
    for format in ["text -e wall-time", "svg", "html", "pprof | gzip -dc | tr -cd '[:print:]'"] {
        known.sh(&format!("pmuscope report --format {format}")).assert_prints("[woken by known]");
    }
    if needs::perf().is_some() {
        known
            .sh("perf report --stdio --time 50%/2 -g none --no-children")
            .assert_prints("cpu-clock");
    }
}

#[test]
fn wake_ups_are_left_out_in_a_pid_namespace_where_they_name_other_threads() {
    let Some(known) = built("-O0").filter(|_| sees_all_processes()) else { return };
    let has_wake_ups = |prefix| {
        known.run(&format!("{prefix} pmuscope record -q --off-cpu -o - sleep 0.05 >perf.data"));
        assert!(sum(&known, "-e off-cpu -S '[waiting]'", "children") > 20e6, "{prefix}");
        known.sh("grep -c sched_waking perf.data").status == 0
    };
    assert_eq!(["", "unshare -pf --mount-proc"].map(has_wake_ups), [true, false]);
}

#[test]
fn an_ordinary_user_has_the_stacks_of_long_waits_and_the_seconds_of_all() {
    // The rules of the first need a frame pointer, which `/proc` does not give.
    for flags in ["-O0", "-O2 -fno-optimize-sibling-calls"] {
        let is_x86 = needs::require(cfg!(target_arch = "x86_64"), "x86-64");
        let Some(known) = built(flags).filter(|_| is_x86) else { return };
        record_and_compare(&known, NOBODY);
        assert!(sum(&known, "-e off-cpu -c known -S main", "children") >= 1500e6);
        // The short sleeps are nowhere else.
        let short = sum(&known, "-e off-cpu -c dozer -S 'doze,[place unknown]'", "children");
        assert!(short >= 500e6, "{short}");
        assert!(
            !known.sh("pmuscope report -e off-cpu -c dozer --format folded").text().contains("nap")
        );
    }
}

#[test]
fn a_wait_that_is_open_at_both_ends_counts() {
    let Some(known) = built("-O0") else { return };
    for user in ["", NOBODY] {
        known.run(&format!(
            "{user} sleep 600 & until grep -q '(sleep) S' /proc/$!/stat; do :; done
             {user} ./pmuscope record -q --off-cpu -o open.data -p $! --timeout 500ms || true; kill $!"
        ));
        let waits = report(&known, "open.data -e off-cpu");
        let profile = waits.rows("profile").remove(0);
        let [period, duration] = ["period", "duration"].map(|it| profile[it].as_f64().unwrap());
        assert!(period >= 500e6 && profile["samples"] == 1, "{profile}");
        assert_near(period, duration * 1e9, 0.001, "the wait");
        waits.assert_prints("nanosleep");
        known.run("rm open.data");
    }
}

#[test]
fn the_time_in_which_sampling_is_off_is_in_no_wait() {
    let Some(known) = built("-O0") else { return };
    known.run(
        "mkfifo ctl ack; ask='echo $1 >ctl; read answer <ack; sleep $2'
         pmuscope record -q --off-cpu -D -1 --control fifo:ctl,ack -- sh -c \"ask() { $ask; }
             ask enable 0.2; ask disable 1.5; ask enable 0.2\"",
    );
    let all = report(&known, "-e wall-time -c sh -s tid").rows("profile").remove(0);
    let shell =
        report(&known, "-e wall-time -c sh -s tid").column("entry", "self")[0].as_f64().unwrap();
    assert!(
        (400e6..all["duration"].as_f64().unwrap() * 1e9 - 1500e6).contains(&shell),
        "{shell} {all}"
    );
}

#[test]
fn a_thread_that_started_before_the_sampling_counts_only_from_there() {
    let Some(known) = built("-O0") else { return };
    // With two CPUs, the second fork is in a ring that is read before that of the first.
    let cpus = known.sh("grep -Po 'Cpus_allowed_list:\\s*\\K.*' /proc/self/status");
    let cpus: Vec<_> = cpus.text().trim().split(['-', ',']).map(String::from).collect();
    let (first, last) = (&cpus[0], &cpus[cpus.len() - 1]);
    known.run("echo 'sleep 60 & while :; do :; done' >inner");
    let program = format!("taskset -c {last} sh -c 'taskset -c {first} sh inner & wait'");
    known.run(&format!(
        "setsid sh -c \"echo \\$\\$ >group; exec pmuscope record -q --off-cpu -D 1s --timeout 200ms {program}\" >/dev/null 2>&1 || true
         kill -TERM -$(cat group)"
    ));
    let report = report(&known, "-e wall-time -s tid");
    let lives: Vec<_> = report.column("entry", "self").iter().filter_map(Value::as_f64).collect();
    assert_eq!(lives.len(), 3);
    for life in &lives {
        assert_near(*life, lives[2], 0.05, "a life");
    }
}

#[test]
fn copies_of_the_stacks_can_be_left_for_report_to_unwind() {
    let Some(known) = built("-O0") else { return };
    known.run(&format!("{NOBODY} ./pmuscope record -q --off-cpu --no-unwind ./known"));
    assert!(sum(&known, "-e off-cpu -c sleeper -S nap", "children") >= 600e6);
}

#[test]
fn some_cpus_alone_are_refused() {
    let Some(known) = built("-O0") else { return };
    known.sh("pmuscope record --off-cpu -C 0 true").assert_fails(2, "takes no -C");
}

#[test]
fn simpleperfs_waits_have_the_same_events() {
    let Some(shared) = needs::shared() else { return };
    let file = shared.join("profiles/simpleperf-data/off-cpu.data");
    let period = |event: &str| {
        let report = crate::run::sh(&format!(
            "pmuscope report --format jsonl -e {event} {}",
            file.display()
        ));
        report.column("profile", "period")[0].as_f64().unwrap()
    };
    let [on_cpu, off_cpu, wall] = ["on-cpu", "off-cpu", "wall-time"].map(period);
    assert_eq!(on_cpu + off_cpu, wall);
    // simpleperf's own sum lacks what each thread did after its last sample.
    assert!(off_cpu > on_cpu && wall > period("0"), "{on_cpu} {off_cpu}");
}
