//! `why` on the real kernel, with the programs of `examples/why`, each of which has one planted cause.

use std::fs;
use std::path::Path;

use pmuscope_tests::needs;
use serde_json::Value;

use crate::known_program::Known;
use crate::refusals::without_perf_events;
use crate::run::{Folder, Outcome, PROGRAM, sh};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/why");
const WHY: &str = "why --format jsonl -o rows";
const NOBODY: &str =
    "setpriv --reuid 65534 --regid 65534 --clear-groups env XDG_DATA_HOME=/nonexistent";

/// An example, built as `./known`.
struct Example {
    known: Known,
    /// The line of its cause.
    line: usize,
}

impl Example {
    fn new(name: &str) -> Option<Self> {
        let source = fs::read_to_string(format!("{EXAMPLES}/{name}.c")).unwrap();
        let line = 1 + source.lines().position(|it| it.contains("/* the cause */")).unwrap();
        Some(Self { known: Known::of(&source, "-O2 -g")?, line })
    }

    fn run(&self, program: &str, arguments: &str) -> Outcome {
        self.known
            .sh(&format!("rm -f rows why.data*; {program} {WHY} {arguments} >/dev/null; cat rows"))
    }

    /// What root is told, and what `nobody` is, if this kernel gives such a user the user side alone.
    fn for_each_user(&self) -> Vec<Outcome> {
        if !needs::root() {
            return Vec::new();
        }
        let mut outcomes = vec![self.run("pmuscope", "./known")];
        if fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap().trim() == "2" {
            // The build's folder may be closed to others.
            self.known.run(&format!("chmod 777 .; ln '{PROGRAM}' . || cp '{PROGRAM}' ."));
            outcomes.push(self.run(&format!("{NOBODY} ./pmuscope"), "./known"));
        }
        outcomes
    }

    #[track_caller]
    fn assert_first(&self, outcome: &Outcome, rule: &str, symbol: &str) {
        let finding = first(outcome);
        let file = finding["file"].as_str().map(Path::new).and_then(Path::file_name);
        let found = (&finding["rule"], &finding["symbol"], &finding["line"], file);
        let expected = (&rule.into(), &symbol.into(), &self.line.into(), Some("known.c".as_ref()));
        assert_eq!(found, expected, "{}", outcome.stdout);
    }
}

#[track_caller]
fn first(outcome: &Outcome) -> Value {
    outcome
        .rows("finding")
        .into_iter()
        .next()
        .unwrap_or_else(|| panic!("no finding in {outcome:#?}"))
}

fn seconds(row: &Value) -> f64 {
    row["seconds"].as_f64().unwrap()
}

/// Asserts that each user is shown the planted cause first, and returns what they were shown.
#[track_caller]
fn assert_found(name: &str, cause: &str, rule: &str, symbol: &str) -> Vec<Outcome> {
    let Some(example) = Example::new(name) else { return Vec::new() };
    let outcomes = example.for_each_user();
    for outcome in &outcomes {
        example.assert_first(outcome, rule, symbol);
        // With a PMU, running code has a top-down node for its cause.
        let is_node = || cause == "user" && needs::hardware_pmu();
        assert!(first(outcome)["cause"] == cause || is_node(), "{}", outcome.stdout);
        let weights: Vec<_> = outcome.rows("finding").iter().map(seconds).collect();
        assert!(weights.is_sorted_by(|a, b| a >= b), "{}", outcome.stdout);
    }
    outcomes
}

#[test]
fn a_hot_loop_is_found_in_the_function_that_was_inlined() {
    assert_found("hot_loop", "user", "hot-code", "is_prime");
}

#[test]
fn time_in_the_allocator_goes_to_its_caller() {
    assert_found("allocator", "user", "allocator", "step");
}

#[test]
fn page_faults_go_to_the_line_that_touched_the_memory_and_not_to_user_code() {
    for outcome in assert_found("page_faults", "kernel", "page-faults", "draw") {
        let [user, kernel] = ["user", "kernel"].map(|it| seconds(&outcome.row("state", it)));
        assert!(kernel > 2.0 * user, "{}", outcome.stdout);
    }
}

#[test]
fn small_writes_are_counted() {
    for outcome in assert_found("small_writes", "kernel", "small-calls", "save") {
        outcome.assert_prints("writes of 1 byte on average");
    }
}

#[test]
fn a_sleep_is_found_and_neither_its_parent_nor_an_idle_pool() {
    for outcome in assert_found("sleep", "waiting", "sleep", "retry") {
        let findings = outcome.rows("finding");
        let waits: Vec<_> =
            findings.iter().filter(|it| it["cause"] == "waiting").map(seconds).collect();
        let waiting = seconds(&outcome.row("state", "waiting"));
        assert!(
            waits.len() == 1 && waits[0] > 0.25 && waiting > 3.0 * waits[0],
            "{}",
            outcome.stdout
        );
    }
}

#[test]
fn a_timeout_is_a_wait_for_input() {
    assert_found("timeout", "waiting", "events", "has_reply");
}

#[test]
fn contention_outweighs_the_work_under_the_lock() {
    assert_found("lock", "waiting", "lock", "work");
}

#[test]
fn one_busy_thread_among_idle_ones_is_named() {
    if needs::require(std::thread::available_parallelism().unwrap().get() > 1, "two CPUs") {
        assert_found("one_thread", "user", "one-thread", "work");
    }
}

#[test]
fn threads_that_queue_for_their_own_cpu_are_a_finding() {
    assert_found("crowded", "runnable", "crowded", "work");
}

#[test]
fn a_cgroups_limit_is_found_with_samples_and_without() {
    let Some(example) = Example::new("hot_loop").filter(|_| needs::root()) else { return };
    let cgroup = format!("pmuscope-why-{}", std::process::id());
    let limits = [("/sys/fs/cgroup/cpu", "cpu.cfs_quota_us"), ("/sys/fs/cgroup", "cpu.max")];
    let limited = limits.iter().find_map(|(root, file)| {
        let folder = format!("{root}/{cgroup}");
        let line = format!("[ -e {root}/cgroup.procs ] && mkdir {folder} && {{ echo 3000 >{folder}/{file} || ! rmdir {folder}; }}");
        (sh(&line).status == 0).then_some(folder)
    });
    let is_there = needs::require(limited.is_some(), "a cgroup with a CPU limit");
    let Some(folder) = limited.filter(|_| is_there) else { return };
    let command = format!("--timeout 1s sh -c 'echo $$ >{folder}/cgroup.procs; exec ./known'");
    let run = || example.known.sh(&format!("pmuscope {WHY} {command} || true; cat rows"));
    let outcomes = [run(), without_perf_events(1, run)];
    fs::remove_dir(folder).unwrap();
    for outcome in outcomes {
        assert_eq!(first(&outcome)["rule"], "throttled", "{}", outcome.stdout);
        outcome.assert_prints(&format!("{cgroup} may use 0.03 CPUs"));
    }
}

#[test]
fn without_perf_events_the_time_is_split_and_the_causes_have_no_lines() {
    for (name, rule) in [("sleep", "sleep"), ("lock", "lock"), ("small_writes", "small-calls")] {
        let Some(example) = Example::new(name) else { return };
        let outcome = without_perf_events(1, || example.run("pmuscope", "./known"));
        let finding = first(&outcome);
        assert_eq!(
            (&finding["rule"], &finding["line"]),
            (&rule.into(), &Value::Null),
            "{}",
            outcome.stdout
        );
        assert_eq!(outcome.column("state", "name"), ["user", "kernel", "runnable", "waiting"]);
        outcome.assert_prints("a seccomp filter blocks perf_event_open");
        assert_eq!(example.known.sh("ls -A").text(), "known\nknown.c\nrows\n");
    }
    assert_eq!(
        without_perf_events(38, || Folder::new().sh("pmuscope why sh -c 'exit 7'")).status,
        7
    );
}

#[test]
fn the_recording_gives_the_same_answer_and_others_open_it() {
    let Some(example) = Example::new("small_writes").filter(|_| needs::perf().is_some()) else {
        return;
    };
    let (live, known) = (example.run("pmuscope", "./known"), &example.known);
    assert_eq!(known.sh("pmuscope why --format jsonl -i why.data").text(), live.text());
    let screen = known.sh("pmuscope why -i why.data");
    screen.assert_prints(&format!(
        "save at known.c:{}\n           | if (write(file, \"x\", 1)",
        example.line
    ));
    assert!(screen.text().lines().count() < 40, "{}", screen.stdout);
    let report = screen.text().lines().last().unwrap().split_once(": ").unwrap().1;
    known.sh(report).assert_prints("main");
    known.sh("perf report --stdio -i why.data").assert_prints("main");
}

#[test]
fn a_recording_without_waits_does_not_say_that_there_were_none() {
    let Some(example) = Example::new("hot_loop") else { return };
    example.known.run("pmuscope record -q -e cpu-clock:u ./known");
    let outcome = example.run("pmuscope", "-i perf.data");
    example.assert_first(&outcome, "hot-code", "is_prime");
    assert_eq!(outcome.column("state", "trust"), ["scaled", "missing", "missing", "missing"]);
    let faults = "pmuscope record -q -e page-faults:u -c 1 true; pmuscope why -i perf.data";
    example.known.sh(faults).assert_fails(1, "does not tell times");
}

#[test]
fn a_running_process_is_explained_for_as_long_as_was_asked() {
    if !needs::perf_events() {
        return;
    }
    let asleep = "sleep 600 & until grep -q '(sleep) S' /proc/$!/stat; do :; done";
    let line = format!("{asleep}; pmuscope why --format jsonl -p $! --timeout 200ms; kill $!");
    let run = || Folder::new().sh(&line);
    for outcome in [run(), without_perf_events(1, run)] {
        let finding = first(&outcome);
        assert!(finding["cause"] == "waiting" && seconds(&finding) > 0.15, "{}", outcome.stdout);
    }
}

#[test]
fn a_scripts_function_is_named_and_nothing_is_left_in_its_folder() {
    if !needs::perf_events() || !needs::program("node") {
        return;
    }
    let script = "\nfunction slow(n) { let t = 0; while (n--) t += Math.sqrt(n) % 7; return t; }\nslow(2e7);";
    let outcome = Folder::with(&[("a.js", script)])
        .sh(&format!("pmuscope {WHY} node a.js; ls >&2; cat rows"));
    let finding = first(&outcome);
    assert_eq!(
        (&finding["symbol"], &finding["line"]),
        (&"slow".into(), &2.into()),
        "{}",
        outcome.stdout
    );
    assert_eq!(outcome.stderr, "a.js\nrows\nwhy.data\n");
    outcome.assert_prints("perf map was turned on");
}

#[test]
fn a_perf_map_is_removed_unless_the_user_asked_for_it() {
    let stays = |setting: &str, writer: &str| {
        let line =
            format!("unset PYTHONPERFSUPPORT; {setting} pmuscope why -o /dev/null {writer} >pid");
        Folder::new().sh(&format!("{line}; rm /tmp/perf-$(cat pid).map")).status == 0
    };
    // A child that writes what a runtime would.
    let child =
        |name| format!(r#"sh -c 'sh -c "echo 1 1 {name} >/tmp/perf-\$\$.map; echo \$\$"; true'"#);
    if needs::perf_events() {
        assert!(!stays("", &child("py::f:a.py")));
        assert!(stays("PYTHONPERFSUPPORT=1", &child("py::f:a.py")) && stays("", &child("java")));
    }
    if needs::program("node") {
        assert!(!stays("", "node -p process.pid"));
    }
}

#[test]
fn diff_compares_the_waits_of_two_runs() {
    let source = "void nap(int ms) { usleep(1000 * ms); } int main(int n, char **words) { nap(atoi(words[1])); }";
    let Some(known) = Known::of(source, "-O0 -g -include unistd.h -include stdlib.h") else {
        return;
    };
    known.run("pmuscope why --save slow ./known 300; pmuscope why --save fast ./known 0");
    let compared = known.sh("pmuscope diff slow fast --format jsonl");
    for name in ["[waiting] in nap", "off-cpu"] {
        let row = compared.row("change", name);
        assert!(row["before"].as_f64() > Some(2.9e8) && row["significant"].is_null(), "{row}");
    }
    assert!(compared.row("change", "[waiting] in nap")["after"].as_f64() < Some(1e8));
    assert!(!compared.stderr.contains("is compared"), "{compared:#?}");
    assert_eq!(known.sh("pmuscope diff fast slow --fail-above '[waiting] in nap=50'").status, 3);
    known.sh("pmuscope diff slow fast --format flamegraph").assert_prints("[waiting]");
}

#[test]
fn python_is_asked_for_its_map_unless_the_user_has_chosen() {
    let line = |setting| format!("{setting} pmuscope why printenv PYTHONPERFSUPPORT");
    assert_eq!(Folder::new().sh(&line("unset PYTHONPERFSUPPORT;")).text(), "1\n");
    assert_eq!(Folder::new().sh(&line("PYTHONPERFSUPPORT=0")).text(), "0\n");
}

#[test]
fn names_stay_text_in_each_format_and_a_trivial_run_has_no_finding() {
    let folder = Folder::new();
    let written = |name| {
        folder.sh(&format!("pmuscope why -o {name} true '<b>*\x1b'")).text();
        folder.read(name)
    };
    for (name, expected) in
        [("a.txt", r"<b>*\u{1b}"), ("a.md", r"\<b\>\*\\u{1b}"), ("a.html", r"&lt;b&gt;*\u{1b}")]
    {
        let text = written(name);
        assert!(text.contains(expected) && text.contains("Nothing stands out"), "{text}");
    }
}

#[test]
fn a_run_too_short_for_any_record_still_gets_an_answer_where_no_file_can_be_made() {
    if !needs::root() {
        return;
    }
    let setup = format!("chmod 755 .; mkdir -m 777 tmp; ln '{PROGRAM}' . || cp '{PROGRAM}' .");
    let outcome = Folder::new()
        .sh(&format!("{setup}; {NOBODY} TMPDIR=tmp ./pmuscope why --format jsonl -o - true"));
    let rows = outcome.rows("state");
    assert!(outcome.status == 0 && rows.iter().map(seconds).sum::<f64>() > 0.0, "{outcome:#?}");
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::with(&[("text", "text")]);
    folder.sh("pmuscope why").assert_fails(2, "give a command");
    folder.sh("pmuscope why -e cycles true").assert_fails(2, "chooses how to sample");
    folder.sh("pmuscope why --save - true").assert_fails(2, "must go to a regular file");
    folder.sh("pmuscope why -o why.data true").assert_fails(2, "cannot both go");
    folder.sh("pmuscope why -i text -o text").assert_fails(2, "is also an input");
    folder.sh("pmuscope why ./absent").assert_fails(127, "cannot run");
    folder.sh("true & wait; pmuscope why -p $!").assert_fails(1, "never existed");
    assert_eq!(folder.sh("ls -A").text(), "text\n");
}
