//! `script`, `--time`, and the fields of tracepoints.

use pmuscope_tests::needs;
use serde_json::json;

use crate::known_program::{EACH_FAULT, FAULTS, Known, WITH_FRAME_POINTERS};
use crate::run::{MOUNT_TRACEFS, Outcome, sh_with};

fn recorded(flags: &str) -> Option<Known> {
    let known = Known::beside_perf(WITH_FRAME_POINTERS)?;
    known.run(&format!("pmuscope record {EACH_FAULT} {flags} ./known"));
    Some(known)
}

#[test]
fn the_text_is_perfs() {
    let Some(known) = recorded("-g") else { return };
    for flags in
        ["-G", "-G --ns -F +pid,-period", "-F comm,pid,time,event", "-F tid,ip,sym --max-stack 1"]
    {
        let [ours, perfs] = ["pmuscope", "perf"]
            .map(|it| known.sh(&format!("{it} script --no-inline -S touch {flags}")));
        assert!(ours.text().lines().count() as u64 >= FAULTS, "{flags}");
        assert_eq!(ours.text(), perfs.text(), "{flags}");
    }
}

#[test]
fn its_text_folds_into_our_own_stacks_from_a_file_or_a_pipe() {
    for flags in ["-g", "--call-graph dwarf -z"] {
        let Some(known) = recorded(flags) else { return };
        // The names come from the end of the recording.
        known.run("mv known gone");
        let expected = known.sh("pmuscope report --format folded");
        expected.assert_prints(";main;outer;inner;touch;poke 30\n");
        for script in [
            "pmuscope script",
            "gzip <perf.data | pmuscope script -",
            "pmuscope script | pmuscope script -",
        ] {
            let folded = known.sh(&format!("{script} | pmuscope report - --format folded"));
            assert_eq!(folded.text(), expected.text(), "{flags}: {script}");
        }
    }
}

#[test]
fn json_lines_are_in_time_order_and_a_live_pipe_has_names() {
    let Some(known) = Known::built_with(WITH_FRAME_POINTERS) else { return };
    let script = known.sh(&format!(
        "pmuscope record {EACH_FAULT} -g -o - ./known | pmuscope script - --format jsonl"
    ));
    let samples = script.rows("sample");
    assert!(samples.iter().map(|it| it["time"].as_f64().unwrap()).is_sorted());
    let touches: Vec<_> =
        samples.iter().filter(|it| it["stack"][0] == "poke" && it["stack"][1] == "touch").collect();
    assert_eq!(touches.len() as u64, FAULTS);
    let first = touches.iter().find(|it| it["tid"] == it["pid"]).unwrap();
    assert_eq!(
        [&first["event"], &first["comm"], &first["period"]],
        [&json!("page-faults:u"), &json!("known"), &json!(1)]
    );
    assert!(first["pid"].is_u64() && first["tid"].is_u64() && first["cpu"].is_u64(), "{first}");
}

#[test]
fn a_reader_that_leaves_ends_it_quietly() {
    let line = "yes 'a 1 1.0: 1 cycles: 10 f (/a)' | { pmuscope script -; echo $? >&2; } | head -1";
    let outcome = sh_with(&[], line);
    assert_eq!((outcome.text().lines().count(), outcome.stderr.as_str()), (1, "0\n"));
}

#[test]
fn a_tracepoints_fields_are_printed_as_by_perf_and_are_sort_keys() {
    let Some(known) = Known::beside_perf("").filter(|_| needs::root()) else { return };
    let events = "-e syscalls:sys_enter_write -e sched:sched_switch";
    let program = "sh -c 'printf abc; sleep 0.01; printf abc; printf hello >&2' >/dev/null 2>&1";
    known.run(&format!("{MOUNT_TRACEFS}; pmuscope record -q {events} {program}"));
    // An old perf cannot parse a new kernel's format for `write`.
    let [ours, perfs] =
        ["pmuscope", "perf"].map(|it| known.sh(&format!("{it} script | grep sched_switch")));
    assert_eq!(ours.text(), perfs.text());

    let writes = known
        .sh("pmuscope script --format jsonl -e syscalls:sys_enter_write")
        .column("sample", "fields");
    assert_eq!(
        writes.iter().map(|it| it["count"].as_u64().unwrap()).collect::<Vec<_>>(),
        [3, 3, 5]
    );
    let report = known.sh("pmuscope report --format jsonl -e 0 -s count,sys_enter_write.fd");
    assert_eq!(
        [report.column("entry", "count"), report.column("entry", "samples")],
        [[3, 5], [2, 1]]
    );
    known.sh("pmuscope report -e 1 -s trace").assert_prints("prev_comm=sleep");
    known.sh("pmuscope report -s cuont").assert_fails(2, "sys_enter_write also has");
}

/// A sample each second from 100 to 109, whose period is that time. The first five are in `early`.
fn ten_seconds(line: &str) -> Outcome {
    let sample = |time| {
        format!(
            "a 1 {time}.0: {time} cycles: 10 {} (/a)\n",
            if time < 105 { "early" } else { "late" }
        )
    };
    sh_with(&[("s", &(100..110).map(sample).collect::<String>()), ("f", "a;b 1\n")], line)
}

#[test]
fn each_spelling_of_a_time_chooses_the_same_samples() {
    for time in ["2s,4.5s", "102,104", "20%-50%", "10%/3,20%/2,10%/5"] {
        for input in ["s", "- <s", "- <<E\n$(cat s)\nE"] {
            let run = |command| {
                ten_seconds(&format!("pmuscope {command} --format jsonl --time {time} {input}"))
            };
            assert_eq!(run("script").column("sample", "period"), [102, 103, 104], "{time} {input}");
            assert_eq!(run("report").column("entry", "self"), [309], "{time} {input}");
        }
    }
    assert_eq!(
        ten_seconds("pmuscope diff s s --time 5s, --format jsonl").column("change", "after")[0],
        535.0
    );
}

#[test]
fn a_time_that_cannot_be_applied_is_refused_with_its_cause() {
    ten_seconds("pmuscope report s --time 2,4").assert_fails(1, "a time with a unit");
    ten_seconds("pmuscope script s --time 20s,").assert_fails(1, "no sample in that time");
    ten_seconds("pmuscope report s --time 4s,2s").assert_fails(2, "ends before it starts");
    ten_seconds("pmuscope script s -e faults").assert_fails(1, "it has samples of cycles");
    ten_seconds("pmuscope script s -F +addr").assert_fails(2, "there is no field `addr`");
    ten_seconds("pmuscope script f").assert_fails(1, "only the sums");
    for time in ["1,2", "10%"] {
        ten_seconds(&format!("pmuscope report f --time {time}")).assert_fails(1, "have no times");
    }
}

#[test]
fn a_share_of_a_recording_is_perfs_and_annotate_takes_it_too() {
    let Some(known) = recorded("") else { return };
    let count = |line: &str| known.sh(line).text().lines().count();
    let all = count("pmuscope script");
    for time in ["50%/1", "50%/2"] {
        let ours = count(&format!("pmuscope script --time {time}"));
        assert!(ours < all && ours == count(&format!("perf script --time {time}")), "{time}");
    }
    let times = known.sh("pmuscope script -S touch -F time --ns");
    let tenth = times.text().lines().nth(9).unwrap().trim().trim_end_matches(':');
    let listing = known.sh(&format!("pmuscope annotate touch --format jsonl --time ,{tenth}"));
    assert_eq!(
        listing
            .column("instruction", "self")
            .iter()
            .filter_map(serde_json::Value::as_f64)
            .sum::<f64>(),
        10.0
    );
}
