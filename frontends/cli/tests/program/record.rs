//! `record`, with the real perf as the reader of what it writes.

use pmuscope_tests::needs;

use crate::known_program::{
    EACH_FAULT, FAULTS, Known, OPTIMIZED, WITH_FRAME_POINTERS, assert_followed, assert_unwound,
};
use crate::run::{MOUNT_TRACEFS, Outcome, sh, sh_with};

const SPIN: &str = "sh -c 'echo >started; while :; do :; done'";
const ONE_CPU: &str = "taskset -c $(taskset -cp $$ | sed 's/.*[ ,-]//')";
/// Waits until `perf.data` has more than its header.
const UNTIL_SAMPLED: &str = "until [ -e started ] && [ $(cat perf.data | wc -c) -gt 20000 ]; do sleep 0.02; done 2>/dev/null";

/// The samples of each event, by perf.
fn samples(known: &Known, file: &str) -> Vec<u64> {
    let stats = known.sh(&format!("perf report --stats -i {file}"));
    let lines = stats.text().lines().map(str::trim);
    let counts = lines.filter_map(|line| line.strip_prefix("SAMPLE events:")?.trim().parse().ok());
    counts.collect()
}

/// The number after `word` in what `record` said.
#[track_caller]
fn said(outcome: &Outcome, word: &str) -> u64 {
    let mut words = outcome.stderr.split_whitespace().skip_while(|it| *it != word);
    words.nth(1).and_then(|it| it.replace(',', "").parse().ok()).expect(&outcome.stderr)
}

/// The samples in `touch` of each row of a report by perf, after the text of the other columns.
fn in_touch(known: &Known, flags: &str) -> Vec<(String, u64)> {
    let report = known.sh(&format!("perf report --stdio -q -g none --no-children -t '|' {flags}"));
    let rows = report.text().lines().filter(|row| row.contains("] touch"));
    let row = |row: &str| {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        (cells[1].to_owned(), cells[0].parse().unwrap())
    };
    rows.map(row).collect()
}

fn faults_in_touch(known: &Known, flags: &str) -> u64 {
    in_touch(known, &format!("-F period,dso,sym {flags}")).iter().map(|(_, period)| period).sum()
}

#[test]
fn perf_finds_the_known_stacks_by_frame_pointers() {
    let Some(known) = Known::beside_perf(WITH_FRAME_POINTERS) else { return };
    let recorded = known.sh("pmuscope record -e page-faults:u -c 1 -g ./known");
    assert_followed(&known.stacks_by_perf());
    assert_eq!(samples(&known, "perf.data"), [said(&recorded, "wrote")]);
}

#[test]
fn perf_unwinds_the_copied_stacks_and_we_do_alike_on_any_number_of_threads() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    known.run(&format!("pmuscope record {EACH_FAULT} --call-graph dwarf --no-unwind ./known"));
    assert_followed(&known.stacks_by_perf());
    let script = |threads| known.sh(&format!("RAYON_NUM_THREADS={threads} pmuscope script")).stdout;
    let alone = script(1);
    assert_eq!((alone.matches(" outer+").count(), &alone), (50, &script(5)));
}

#[test]
fn perf_reads_the_unwound_stacks_from_a_file_or_a_pipe_compressed_or_not() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    for flags in ["", "-z", "-o - >perf.data", "-z -o - >perf.data"] {
        known.run(&format!("pmuscope record {EACH_FAULT} --call-graph dwarf {flags} ./known"));
        assert_unwound(&known.stacks_by_perf());
        let said = known.sh("perf report --stdio").stderr;
        assert_eq!(said, "", "{flags}");
    }
}

#[test]
fn the_file_has_the_build_ids() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    let listed = known.sh(&format!("pmuscope record {EACH_FAULT} ./known; perf buildid-list"));
    let own = known.sh("echo $(perf buildid-list -i known) $PWD/known");
    assert!(listed.text().contains(own.text()), "{listed:#?} {own:#?}");
}

#[test]
fn a_program_that_is_overwritten_during_the_run_has_both_its_ids() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    known.run("gcc -w -pthread -Wl,--build-id=0x12345678 -o other known.c");
    let seen = "until [ $(grep -ac $PWD/known perf.data) -gt 0 ]; do sleep 0.02; done 2>/dev/null";
    let run = format!("sh -c './known; {seen}; cp other known; ./known'");
    let mappings =
        known.sh(&format!("pmuscope record {EACH_FAULT} {run}; perf script --show-mmap-events"));
    let own =
        mappings.text().lines().filter(|line| line.contains("MMAP2") && line.ends_with("/known"));
    assert_eq!(own.map(|line| line.contains("<12345678>")).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_running_process_has_its_threads_and_mappings() {
    let Some(known) = Known::beside_perf(WITH_FRAME_POINTERS) else { return };
    let attach = |flags| {
        let start = "rm -f in out; mkfifo in out; ./known wait <>in >out & exec 3<out; read _ <&3";
        known
            .sh(&format!("{start}; pmuscope record {EACH_FAULT} {flags} sh -c 'echo >in; cat <&3'"))
    };
    attach("-g -p $!").text();
    assert_followed(&known.stacks_by_perf());
    let by_thread = in_touch(&known, "-F period,comm,sym");
    assert_eq!(by_thread, [("known".into(), FAULTS - 7), ("worker".into(), 7)]);

    attach("-t $!").text();
    assert_eq!(faults_in_touch(&known, ""), FAULTS - 7);

    let inherits = |flags| {
        attach(flags).text();
        known.sh("perf evlist -v").text().contains("inherit: 1")
    };
    assert_eq!(["-t $!", "-t $! --inherit", "-p $!"].map(inherits), [false, true, true]);
}

#[test]
fn with_no_command_it_ends_with_the_process() {
    if needs::perf_events() {
        let line = "(until [ -e perf.data ]; do sleep 0.01; done) & pmuscope record -p $!";
        sh_with(&[], line).assert_says("wrote");
    }
}

#[test]
fn the_whole_system_has_the_kernel_and_what_ran_before() {
    let Some(known) = Known::beside_perf(OPTIMIZED).filter(|_| needs::system_wide_events()) else {
        return;
    };
    let start = "mkfifo in out; ./known wait <>in >out & exec 3<out; read _ <&3";
    let record = "pmuscope record -a -g -e page-faults -c 1 sh -c 'echo >in; cat <&3'";
    known.run(&format!("{start}; {record}; echo $! >pid"));
    assert_eq!(faults_in_touch(&known, "--pid $(cat pid)"), FAULTS);

    let switches = known.sh("pmuscope record -a -e cs -c 1 sleep 0.01; perf script -F ip,sym,dso");
    switches.assert_prints("schedule");
}

#[test]
fn a_period_is_the_weight_of_each_sample() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    // On one CPU a thread has one counter, so each thread rounds once.
    known.run(&format!(
        "{ONE_CPU} pmuscope record -e faults/period=5/u,minor-faults:u -c 1 ./known"
    ));
    let [fifths, all] = samples(&known, "perf.data")[..] else { panic!("not two events") };
    assert!((all / 5).abs_diff(fifths) <= 2, "{fifths} of {all}");
    let [(_, estimated), (_, exact)] = in_touch(&known, "-F period,dso,sym")[..] else { panic!() };
    assert!(exact == FAULTS && estimated.abs_diff(FAULTS) <= 10, "{estimated}, {exact}");
}

#[test]
fn children_can_be_left_out() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    known.run(&format!("pmuscope record {EACH_FAULT} --no-inherit ./known"));
    assert_eq!(faults_in_touch(&known, ""), FAULTS - 7);
}

#[test]
fn an_events_own_terms_open_what_they_open_in_perf() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    let opened = |tool: &str, flags: &str| {
        let listed = known.sh(&format!("{tool} -q -o perf.data {flags} true; perf evlist -v"));
        let events = listed.text().lines().filter(|line| !line.starts_with("dummy"));
        let settings = events.map(|line| {
            let field =
                |name| line.split(", ").find_map(|it| it.strip_prefix(name)).map(str::to_owned);
            let copied = field("sample_stack_user: ").filter(|_| line.contains("STACK_USER"));
            // perf writes the kernel's default where we leave it to the kernel.
            let max_stack = field("sample_max_stack: ").filter(|it| it != "127");
            let rate = [field("sample_freq }: "), field("freq: ")];
            (line.contains("CALLCHAIN"), copied, max_stack, rate, field("inherit: "))
        });
        settings.collect::<Vec<_>>()
    };
    for flags in [
        "-g -e faults/call-graph=no/u,minor-faults:u",
        "-e faults/call-graph=fp,period=3/u,minor-faults/freq=9,time=1,no-overwrite/u",
        "-e faults/call-graph=dwarf,stack-size=1001/u,minor-faults/call-graph=dwarf/u",
        "--call-graph dwarf,512 -e faults/max-stack=3/u,minor-faults:u",
        "--call-graph fp,5 -e faults/max-stack=3/u,minor-faults:u",
        "-e faults/no-inherit/u,minor-faults:u",
        "-i -e faults/inherit/u,minor-faults:u",
    ] {
        let ours = opened("pmuscope record --no-unwind", flags);
        assert!(ours.len() == 2 && ours[0] != ours[1], "{flags}: {ours:?}");
        assert_eq!(ours, opened("perf record", flags), "{flags}");
    }
}

#[test]
fn one_event_alone_can_have_its_stacks_copied() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    known.run("pmuscope record -c 1 -e page-faults/call-graph=dwarf/u ./known");
    assert_followed(&known.stacks_by_perf());
}

#[test]
fn a_term_that_cannot_be_honoured_is_refused_by_name() {
    for (terms, cause) in [
        ("time=0", "`time=0`, which is not supported"),
        ("overwrite", "`overwrite`, which is not supported"),
        ("branch_type=any", "branch stacks are not supported"),
        ("aux-sample-size=8", "hardware traces"),
        ("nr=5", "`nr`, which is not supported"),
        ("call-graph=lbr", "`lbr` is not supported"),
        ("call-graph=fp,stack-size=64", "`call-graph=dwarf` to go with `stack-size`"),
        ("call-graph=no,max-stack=4", "no `max-stack` with `call-graph=no`"),
        ("stack-size=65529", "1 to 65528 bytes"),
    ] {
        sh(&format!("pmuscope record -o /dev/null -e cs/{terms}/ true")).assert_fails(2, cause);
    }
    sh("pmuscope stat -e cs/no-inherit/ true").assert_fails(2, "no sampling term");
}

#[test]
fn one_cgroup_is_for_the_events_before_it() {
    if !needs::system_wide_events() {
        return;
    }
    // No event can be opened in a cgroup that does not exist, so the others are the ones recorded.
    let recorded = sh("pmuscope record -o /dev/null -e cs,faults -G no-such -e minor-faults true");
    let (refused, written) = recorded.stderr.split_once("wrote").expect(&recorded.stderr);
    assert!(refused.contains("cs, faults") && !refused.contains("minor-faults"), "{recorded:#?}");
    assert!(written.contains("samples of minor-faults to"), "{recorded:#?}");
}

#[test]
fn a_group_can_be_read_with_its_leaders_samples() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    // The member may count a fault after its sample. The next sample has it, if on the same CPU.
    let record = "pmuscope record -e '{page-faults,faults/name=member/}:uS' -c 1";
    let recorded = known.sh(&format!("{ONE_CPU} {record} ./known"));
    let faults = if recorded.stderr.contains("before Linux 6.12") { FAULTS - 7 } else { FAULTS };
    let report = known.sh("pmuscope report --format jsonl -S touch -s symbol");
    assert_eq!(report.column("entry", "self"), [faults; 2]);
    known.sh("perf evlist -g").assert_prints("{page-faults");
    // An older perf adds up the reads of several threads wrongly.
    known.run(&format!("{record} --no-inherit ./known"));
    assert_eq!(in_touch(&known, "--no-group -F period,dso,sym")[0].1, FAULTS - 7);
    let members = known.sh("perf script -F event | grep -c member");
    assert!(members.text().trim().parse::<u64>().unwrap() >= FAULTS - 7);
}

#[test]
fn a_stream_holds_what_a_file_does() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    // What the command prints must stay out of it.
    let record = format!("pmuscope record {EACH_FAULT} -o - sh -c 'echo hello; ./known' >stream");
    assert_eq!(known.sh(&record).stderr, "hello\n");
    assert_eq!(faults_in_touch(&known, "-i stream"), FAULTS);
}

#[test]
fn tracepoints_have_their_fields() {
    let Some(known) = Known::beside_perf(OPTIMIZED).filter(|_| needs::root()) else { return };
    if !needs::require(
        known.sh(&format!("unshare -m sh -c '{MOUNT_TRACEFS}'")).status == 0,
        "tracefs",
    ) {
        return;
    }
    let events = "-q -e sched:sched_process_ex?c,signal:signal_deliver/name=got/";
    for (output, input) in [("", "perf script"), ("-o - >stream", "cat stream | perf script -i -")]
    {
        let record = format!(
            "unshare -m sh -c '{MOUNT_TRACEFS}; pmuscope record {events} {output} ./known'"
        );
        let script = known.sh(&format!("{record}; {input}"));
        script.assert_prints("sched:sched_process_exec: filename=./known");
        assert!(script.text().contains("got: sig=10") && script.stderr.is_empty(), "{script:#?}");
    }
}

#[test]
fn every_sample_is_written_or_counted_as_lost() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    // The recorder sleeps while the program fills its one page.
    let run = "sh -c 'kill -STOP $PPID; ./known; kill -CONT $PPID'";
    let recorded = known.sh(&format!("pmuscope record -e page-faults:u -c 1 -g -m 1 {run}"));
    recorded.assert_says("a buffer was full");
    let [lost, written] = ["lost", "wrote"].map(|word| said(&recorded, word));
    assert!(lost > 0 && lost + written > 2 * FAULTS, "{recorded:#?}");
    assert_eq!(samples(&known, "perf.data"), [written]);
    known.sh("perf report --stdio").assert_prints(&format!("Lost Samples: {lost}\n"));
}

#[test]
fn a_small_ring_wraps_many_times_with_no_damage() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    let recorded =
        known.sh(&format!("pmuscope record -e cpu-clock -g -m 2 --timeout 300 {SPIN} || :"));
    assert_eq!(samples(&known, "perf.data"), [said(&recorded, "wrote")]);
    assert_eq!(known.sh("perf script -G -F comm | sort -u | grep -v pmuscope").text().trim(), "sh");
}

#[test]
fn a_signal_leaves_a_finished_file_and_ends_the_command() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    // A shell's background jobs ignore SIGINT, so it is the sender that is in the background.
    let sender = format!("({UNTIL_SAMPLED}; kill -INT $$) &");
    let recorded = known.sh(&format!("{sender} exec pmuscope record -e cpu-clock {SPIN}"));
    assert_eq!(recorded.status, 130, "{recorded:#?}");
    assert_eq!(samples(&known, "perf.data"), [said(&recorded, "wrote")]);
    assert!(!known.sh("perf report --header-only").text().contains("unfinished"));
}

#[test]
fn a_killed_run_leaves_a_file_that_opens() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    let spin = "sh -c 'echo >started; until [ -e over ]; do :; done'";
    let record = format!("pmuscope record -e cpu-clock:u {spin} >/dev/null 2>&1");
    known.run(&format!("{record} & {UNTIL_SAMPLED}; kill -KILL $!; echo >over; wait"));
    assert!(samples(&known, "perf.data")[0] > 100);
    assert_eq!(known.sh("perf evlist").text(), "cpu-clock:u\n");
}

#[test]
fn the_file_says_that_its_command_failed_and_perf_still_reads_it() {
    let Some(known) = Known::beside_perf(OPTIMIZED) else { return };
    for output in ["-o file", "-o - >file"] {
        let warnings = |ending: &str| {
            known.sh(&format!("pmuscope record {EACH_FAULT} {output} sh -c './known; {ending}'"));
            assert_eq!(faults_in_touch(&known, "-i file"), FAULTS);
            assert_eq!(known.sh("perf report -i file --stdio >/dev/null").stderr, "");
            known.sh("pmuscope report file").stderr
        };
        assert!(warnings("exit 3").contains("its command failed, with the status 3"));
        assert!(!warnings("kill $$").contains("failed"));
    }
}

#[test]
fn a_full_disk_is_an_error_and_what_fitted_opens() {
    let Some(known) = Known::beside_perf(OPTIMIZED).filter(|_| needs::root()) else { return };
    let script = format!(
        "mount -t tmpfs -o size=200k none small
        pmuscope record {EACH_FAULT} --call-graph dwarf --no-unwind -o small/p sh -c \"./known; echo done\"
        echo $?; cp small/p perf.data"
    );
    let outcome = known.sh(&format!("mkdir small; unshare -m sh -c '{script}'"));
    assert_eq!(outcome.text(), "done\n1\n");
    outcome.assert_says("cannot write to small/p: No space left");
    assert_eq!(known.sh("perf evlist").text(), "page-faults:u\n");
}

#[test]
fn an_older_file_is_kept_and_is_not_moved_for_a_run_that_fails() {
    if !needs::perf_events() {
        return;
    }
    let files = [("perf.data", "last\n"), ("perf.data.old", "first\n")];
    let failures = "pmuscope record no-such-program; pmuscope record -e nonsense true";
    let kept = sh_with(&files, &format!("{failures}; cat perf.data perf.data.old; ls -A"));
    assert_eq!(kept.text(), "last\nfirst\nperf.data\nperf.data.old\n");

    let line = "pmuscope record sh -c 'exit 7'; echo $?; cat perf.data.old; stat -c %a perf.data";
    assert_eq!(sh_with(&files, line).text(), "7\nlast\n600\n");
}

#[test]
fn an_ordinary_user_is_told_what_was_given_up() {
    let Some(known) = Known::beside_perf(OPTIMIZED).filter(|_| needs::root()) else { return };
    let paranoid = known.sh("cat /proc/sys/kernel/perf_event_paranoid");
    if !needs::require(paranoid.text() == "2\n", "perf_event_paranoid at 2") {
        return;
    }
    let nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups env -u XDG_DATA_HOME";
    let record = "./pmuscope record -e page-faults -c 1 -g -m 1G ./known";
    let line = format!("cp $(command -v pmuscope) .; chmod 777 .; ulimit -l 0; {nobody} {record}");
    let recorded = known.sh(&line);
    for note in ["page-faults: user side only", "locked memory is short", "of page-faults:u"] {
        recorded.assert_says(note);
    }
    assert_eq!(faults_in_touch(&known, "-f"), FAULTS);
}

#[test]
fn the_clock_stands_in_for_cycles_only_where_it_must() {
    if !needs::perf_events() {
        return;
    }
    let has_pmu = sh("pmuscope stat -e cycles:u true").status == 0;
    for flags in ["", "-e cycles:u"] {
        let recorded = sh(&format!("pmuscope record -o /dev/null {flags} true"));
        assert_eq!(recorded.status, 0);
        assert_eq!(recorded.stderr.contains("in place of cycles"), !has_pmu, "{recorded:#?}");
    }
}

#[test]
fn a_rate_that_the_kernel_will_not_keep_is_reported() {
    if needs::perf_events() {
        let said =
            |rate| sh(&format!("pmuscope record -o /dev/null -e cpu-clock {rate} true")).stderr;
        assert!(said("-F 999999999").contains("perf_event_max_sample_rate"));
        assert!(!said("-F max").contains("perf_event_max_sample_rate"));
        assert!(said("--call-graph fp,65535").contains("perf_event_max_stack"));
        assert!(said("-c 1").contains("every 10000 ns"));
    }
}

#[test]
fn mistakes_are_named() {
    let mistakes =
        ["-e duration_time", "-e cs/freq=0/", "-F 0", "--call-graph lbr", "-k mono", "-f 100"];
    let said = mistakes.map(|flags| {
        let outcome = sh(&format!("pmuscope record -o /dev/null {flags} true"));
        format!("$ {flags}\n{}", outcome.failure(2))
    });
    insta::assert_snapshot!(said.concat());
}
