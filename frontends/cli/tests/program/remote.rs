//! `--remote`, with the agent on this kernel behind links of all kinds. The guests have other machines.

use std::path::Path;

use pmuscope_tests::{Terminal, needs};

use crate::run::{Folder, Outcome, PROGRAM, wait_until};

/// Transports: one that joins its words for a shell as ssh does, and one that notes its process.
const SETUP: &str = r#"
export XDG_CACHE_HOME=$PWD/cache
script() { printf '#!/bin/sh\n%s\n' "$2" >$1; chmod +x $1; }
script ssh 'exec env -i PATH="$PATH" ON=board sh -c "$*"'
script noting 'echo $$ >link; exec "$@"'
"#;

const SLOW: &str = "--remote 'relay 50 1e9'";
const ROWS: &str = "--format jsonl -o -";

/// Runs a line of shell in which `pmuscope-agent` and the transports can be found.
fn sh(folder: &Folder, line: &str) -> Option<Outcome> {
    let is_built = |name| Path::new(PROGRAM).with_file_name(name).exists();
    let can_run =
        needs::require(is_built("pmuscope-agent") && is_built("relay"), "`cargo test --workspace`");
    (can_run && needs::perf_events()).then(|| folder.sh(&format!("{SETUP}{line}")))
}

macro_rules! run {
    ($folder:ident, $($line:tt)*) => {
        match sh(&$folder, &format!($($line)*)) {
            Some(outcome) => outcome,
            None => return,
        }
    };
    ($($line:tt)*) => {{
        let folder = Folder::new();
        run!(folder, $($line)*)
    }};
}

/// A folder with `known`, which takes a known number of page faults under each of its stacks.
fn with_known_program() -> Folder {
    let folder = Folder::with(&[("known.c", include_str!("known_program.c"))]);
    folder.sh("cc -w -O1 -g -fno-optimize-sibling-calls -pthread known.c -o known").text();
    folder
}

#[test]
fn a_command_has_its_words_streams_and_status_and_the_boards_environment() {
    let script = r#"printf "[%s]" "$@" "$ON$OWN"; echo oops >&2; tr a-z A-Z; exit 7"#;
    let words = r#"'a b' '' '$(x);*' "'" "$(printf '\n-')""#;
    let outcome = run!(
        "echo hello | OWN=laptop pmuscope stat --remote ./ssh -e page-faults -- sh -c '{script}' sh {words}"
    );
    assert_eq!((outcome.status, &*outcome.stdout), (7, "[a b][][$(x);*]['][\n-][board]HELLO\n"));
    assert!(
        outcome.stderr.starts_with("oops\n") && outcome.stderr.contains("page-faults"),
        "{outcome:?}"
    );

    run!("pmuscope stat --remote ./ssh -- ./absent").assert_fails(127, "cannot run './absent'");
    assert_eq!(run!("pmuscope stat --remote ./ssh -- sh -c 'kill -SEGV $$'").status, 139);
}

#[test]
fn large_streams_pass_whole_and_a_closed_pipe_ends_the_command() {
    let through = "pmuscope stat --remote ./ssh -o /dev/null --";
    let outcome =
        run!("seq 900000 | cksum; seq 900000 | {through} cat | cksum; {through} yes | head -1");
    let [direct, remote, "y"] = outcome.text().lines().collect::<Vec<_>>()[..] else {
        panic!("{outcome:?}")
    };
    assert_eq!(direct, remote);
}

#[test]
fn ctrl_c_reaches_the_command_whose_output_is_a_terminal() {
    let folder = Folder::new();
    run!(folder, "true");
    let Some(terminal) = Terminal::open(folder.path()) else { return };
    folder.write("job", "trap 'echo caught; exit 5' INT; [ -t 1 ] && echo started; sleep 600");
    terminal.enter(&format!(
        "{PROGRAM} stat -e page-faults --remote env --agent {PROGRAM}-agent sh job; echo status $?"
    ));
    terminal
        .wait_for("started")
        .press(&["C-c"])
        .wait_for("caught")
        .wait_for("elapsed")
        .wait_for("status 5");
}

#[test]
fn counts_and_times_are_the_boards_whatever_the_delay() {
    let folder = with_known_program();
    let stat = format!("setarch -R pmuscope stat -e page-faults:u,duration_time {ROWS}");
    let [local, remote] = [
        run!(folder, "{stat} -- ./known"),
        run!(folder, "{stat} --remote 'relay 1000 1e9' -- ./known"),
    ];
    let [local_faults, faults] = [&local, &remote].map(|it| it.value("count", "page-faults:u"));
    assert!((faults - local_faults).abs() <= 3.0, "{local:?} {remote:?}");
    assert_eq!(remote.row("count", "page-faults:u")["trust"], "exact");
    // Any trip that was counted would add half a second.
    assert!(remote.value("count", "duration_time") < 0.5e9, "{remote:?}");
}

#[test]
fn a_short_command_takes_at_most_ten_round_trips() {
    for flags in ["", "-a"].into_iter().filter(|it| it.is_empty() || needs::system_wide_events()) {
        let outcome = run!("pmuscope stat {SLOW} {flags} -o /dev/null -- true");
        let round_trips: u32 =
            outcome.failure(0).trim().rsplit(' ').next().unwrap().parse().unwrap();
        assert!(round_trips <= 10, "{outcome:?}");
    }
}

#[test]
fn intervals_much_shorter_than_a_round_trip_keep_their_rhythm() {
    let outcome =
        run!("pmuscope stat {SLOW} -e task-clock -I 10 --interval-count 100 {ROWS} -- sleep 60");
    let times: Vec<_> =
        outcome.column("count", "time").iter().filter_map(serde_json::Value::as_f64).collect();
    let mut gaps: Vec<_> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_by(f64::total_cmp);
    // A busy machine wakes the agent late, now and then.
    assert!(times.len() == 100 && (gaps[50] - 0.01).abs() < 0.002, "{times:?}");
}

#[test]
fn a_link_that_is_full_does_not_stop_the_boards_clock() {
    let stat = "pmuscope stat --remote 'relay 0 2e4' -e duration_time --format jsonl -o rows";
    // The output takes the link at least three seconds, and the pipes hold it meanwhile.
    let outcome = run!("{stat} -- head -c 130000 /dev/zero >/dev/null && cat rows");
    assert!(outcome.value("count", "duration_time") < 1.5e9, "{outcome:?}");
}

#[test]
fn a_delay_goes_by_the_boards_clock() {
    let stat = format!("pmuscope stat --remote 'relay 600 1e9' -e page-faults:u {ROWS}");
    let folder = with_known_program();
    // The program would be over before an order to start came that was sent after its release.
    let late = run!(folder, "{stat} -D 1 -- sh -c 'sleep 0.2; ./known'");
    assert!(late.value("count", "page-faults:u") > 50.0, "{late:?}");
    run!("{stat} -D 1000 -- true").assert_says("ended before the delay");
}

#[test]
fn the_time_between_requests_is_that_of_the_boards_counters() {
    let stat = format!("pmuscope stat --remote 'relay 400 1e9' -e cpu-clock -a {ROWS}");
    let ask = "ask() { echo $1 >ctl; head -n 1 ack >/dev/null; }";
    if needs::system_wide_events() {
        let outcome = run!(
            "mkfifo ctl ack; {ask}; {stat} -D -1 --control fifo:ctl,ack & ask enable; ask disable; ask stop; wait"
        );
        let cpus = std::thread::available_parallelism().unwrap().get() as f64;
        assert!(outcome.value("metric", "CPUs_utilized") > 0.97 * cpus, "{outcome:?}");
    }
}

#[test]
fn other_subjects_and_repeats_are_counted() {
    let stat = format!("pmuscope stat --remote ./ssh -e task-clock {ROWS}");
    let busy = "sh -c 'i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done'";
    for line in [
        format!("{busy} & {stat} -p $!"),
        format!("{stat} -r 3 -- {busy}"),
        format!("{stat} -D 1 -- {busy}"),
        format!("{stat} --per-thread -- {busy}"),
    ] {
        let outcome = run!("{line}");
        assert!(
            outcome.status == 0 && outcome.value("count", "task-clock") > 0.0,
            "{line}: {outcome:?}"
        );
    }
}

#[test]
fn the_commands_that_describe_a_machine_say_what_they_do_locally() {
    for words in ["list", "plan stat -M insn_per_cycle -e page-faults"] {
        let (local, remote) = (run!("pmuscope {words}"), run!("pmuscope {words} --remote ./ssh"));
        assert_eq!(local.text(), remote.text());
    }
    let [local, remote] =
        [run!("pmuscope doctor --verify"), run!("pmuscope doctor --verify --remote ./ssh")];
    for part in ["a process", "sampling", "kernel symbols", "can be believed"] {
        let [local, remote] =
            [&local, &remote].map(|it| it.stdout.lines().find(|line| line.contains(part)));
        assert!(local.is_some() && local == remote, "{local:?} {remote:?}");
    }
}

#[test]
fn programs_are_fetched_by_build_id_unless_a_symfs_has_them() {
    let folder = with_known_program();
    let record = "pmuscope record -q --remote ./ssh -e page-faults:u -c 1 --call-graph dwarf";
    let report = "pmuscope report --no-inline --format folded";
    run!(folder, "{record} --symfs / ./known && {report} && ! ls cache/*/*")
        .assert_prints("main;outer;inner;touch 30\n");
    run!(folder, "{record} ./known && mv known gone && {report}")
        .assert_prints("main;outer;inner;touch 30\n");
    run!(folder, "for it in cache/pmuscope/builds/*/elf; do cmp -s $it gone && echo same; done; pmuscope annotate touch").assert_prints("same");
}

#[test]
fn a_stripped_copy_in_the_cache_gives_way_to_the_whole_program() {
    let folder = with_known_program();
    let record = "pmuscope record -q --remote ./ssh -e page-faults:u -c 1 ./app";
    run!(folder, "strip -o app known && {record} && cp known app && {record} && rm app known && pmuscope report")
        .assert_prints("touch");
}

#[test]
fn a_signal_ends_a_long_fetch_and_the_samples_are_kept() {
    let source = "char data[1 << 26] = {1}; int main() { for (int at = 0; at < 1 << 20; at += 4096) data[at]++; }";
    let folder = Folder::with(&[("large.c", source)]);
    // The fetch would take ten minutes. The first signal may still find the run going on.
    let record =
        "pmuscope record --remote 'relay 0 1e5' -e page-faults:u -c 1 sh -c './a.out; touch ran'";
    let interrupt = "until [ -e ran ]; do sleep 0.1; done; while sleep 1; do kill $! 2>/dev/null || break; done";
    run!(folder, "cc large.c; {record} & {interrupt}; pmuscope report --format jsonl")
        .rows("profile")
        .first()
        .filter(|profile| profile["samples"].as_u64() > Some(256))
        .expect("the samples");
}

#[test]
fn the_kernels_names_come_from_the_board() {
    if needs::root() {
        let record = "pmuscope record -q --remote ./ssh -g -e cs -c 1 sleep 0.1";
        run!("{record} && pmuscope report --format folded").assert_prints("nanosleep;");
    }
}

#[test]
fn why_finds_a_wait_and_top_a_function() {
    let why = run!("pmuscope why --remote ./ssh {ROWS} -- sleep 1");
    assert_eq!(why.rows("finding")[0]["cause"], "waiting", "{why:?}");
    let waiting = why.row("state", "waiting")["seconds"].as_f64().unwrap();
    assert!((0.99..2.0).contains(&waiting), "{why:?}");

    let folder =
        Folder::with(&[("spin.c", "void spin(void) { for (;;); } int main() { spin(); }")]);
    run!(folder, "cc spin.c && pmuscope top --remote ./ssh --stdio --timeout 1s ./a.out")
        .assert_prints("spin");
}

#[test]
fn samples_that_a_slow_link_cannot_take_are_counted_as_lost() {
    let folder = Folder::with(&[(
        "fault.c",
        "int main() { for (long at = 0; at < 1 << 26; at += 4096) { static volatile char pages[1 << 26]; pages[at] = 1; } }",
    )]);
    let record =
        "pmuscope record --remote 'relay 0 2e5' --symfs / -m 16K -e page-faults:u -c 1 ./a.out";
    let outcome = run!(folder, "cc fault.c && {record} && pmuscope report --format jsonl");
    outcome.assert_says("faster than the link took them");
    let lost =
        outcome.stderr.split("lost ").nth(1).unwrap().split(' ').next().unwrap().replace(',', "");
    let all =
        lost.parse::<u64>().unwrap() + outcome.rows("profile")[0]["samples"].as_u64().unwrap();
    let faults = run!(folder, "pmuscope stat -e page-faults:u {ROWS} ./a.out")
        .value("count", "page-faults:u");
    assert!((all as f64 - faults).abs() < 20.0, "{all} {faults}");
}

#[test]
fn a_link_that_drops_ends_the_command_and_what_has_come_is_kept() {
    let folder = Folder::new();
    // The agent outlives its transport, as it does ssh. The command's child ignores a hang-up.
    let remote = "--remote './noting relay 0 1e9' -- sh -c '(trap \"\" HUP; exec sleep 600) & echo $! >child; sleep 1; kill -9 $(cat link); wait'";
    let has_ended =
        || wait_until(|| folder.sh("grep -q '^State:.[RS]' /proc/$(cat child)/status").status != 0);
    let stat = run!(folder, "pmuscope stat -e task-clock -I 100 --save saved {ROWS} {remote}");
    assert!(stat.status == 1 && stat.rows("count").len() > 2, "{stat:?}");
    stat.assert_says("the link was lost");
    has_ended();
    assert_eq!(
        run!(folder, "pmuscope stat --import saved {ROWS}").rows("count")[..3],
        stat.rows("count")[..3]
    );

    let third =
        "sh -c 'echo >>runs; [ $(wc -l <runs) -lt 3 ] || { kill -9 $(cat link); sleep 60; }'";
    let repeated =
        run!(folder, "pmuscope stat -e task-clock -r 9 --remote './noting relay 0 1e9' -- {third}");
    repeated.assert_fails(1, "the link was lost");
    repeated.assert_says("2 runs");

    run!(folder, "pmuscope record -e page-faults:u -c 1 {remote}")
        .assert_fails(1, "the link was lost");
    has_ended();
    let report = run!(folder, "pmuscope report --format jsonl");
    assert!(report.rows("profile")[0]["samples"].as_u64() > Some(50), "{report:?}");

    let serve = "pmuscope serve --listen 0 -I 100 -e page-faults --remote './noting relay 0 1e9'";
    if needs::system_wide_events() {
        let wait = "until grep -qs serving log; do sleep 0.1; done";
        run!(folder, "{serve} 2>log & {wait}; kill -9 $(cat link); wait $!; status=$?; cat log >&2; exit $status").assert_fails(1, "the link was lost");
    }
}

#[test]
fn each_fault_of_a_link_is_named() {
    for (transport, status, cause) in [
        ("PATH=/absent; exec $1", 1, "pmuscope install-agent --remote ./link"),
        ("echo refused >&2; exit 255", 1, "has ended with no answer"),
        ("printf \"Welcome\\033[2J\\n\"; exec $1", 0, "login banner: \"Welcome"),
        ("printf \"pmuscope-agent protocol 0;\"; cat", 1, "another version"),
        ("$1 | stdbuf -o0 tr \"\\n\" \"\\r\"", 1, "mangles bytes: 0x0a arrived as 0x0d"),
        ("stdbuf -o0 tr \"\\r\" \"\\n\" | $1", 1, "mangles bytes on their way there"),
    ] {
        let outcome = run!("script link '{transport}'; pmuscope stat --remote ./link -- true");
        outcome.assert_fails(status, cause);
        assert!(!outcome.stderr.contains('\x1b'));
    }
    run!("pmuscope stat --remote 'absent board' true")
        .assert_fails(1, "there is no program `absent` here");
    run!("pmuscope stat --remote '' true").assert_fails(2, "such as 'ssh board'");
    run!("pmuscope list --remote ./ssh --model skylakex").assert_fails(2, "cannot be used with");
}

#[test]
fn the_agent_is_copied_whole_through_a_shell() {
    let folder = Folder::new();
    let agent: Vec<u8> =
        b"#!/bin/sh\nexit\n".iter().copied().chain((0..=255).chain([0, b'7'])).collect();
    folder.write(&format!("agents/pmuscope-agent-{}", std::env::consts::ARCH), &agent);
    let install = "pmuscope install-agent --remote ./ssh --from agents --agent";
    run!(folder, "{install} \"$PWD/it's here\"").assert_says("add --agent");
    assert_eq!(std::fs::read(folder.path().join("it's here")).unwrap(), agent);
    run!(folder, "{install} /absent/agent").assert_fails(1, "cannot be written to /absent/agent");
    run!(folder, "pmuscope install-agent --remote ./ssh --from .")
        .assert_fails(1, "cargo xtask dist --agent");
}
