//! `pmuscope topdown` on the Cortex-A76, whose emulated stall counters are there and stay at 0.

use crate::counting::LENGTH;
use crate::program::{Printed, assert_says, value};

/// With the tree's own, these need more than the six counters.
const MORE_METRICS: &str = "-M user=r8:u/r11:u,kernel=r8:k/r11:k,both=r8:uk/r11:uk";

fn topdown(flags: &str, length: u64) -> Printed {
    let printed =
        Printed::by(&format!("topdown --format jsonl -o - {flags} -- guest-checks spin {length}"));
    assert_eq!(printed.status, Some(0));
    printed
}

#[track_caller]
fn assert_all_retires(printed: &Printed) {
    let retiring = printed.row("retiring");
    assert!(retiring["bottleneck"] == true && (value(retiring) - 100.0).abs() < 1.0, "{retiring}");
    assert_says(retiring, "mixed", "not been validated on silicon");
    assert_eq!(["frontend_bound", "backend_bound"].map(|name| value(printed.row(name))), [0.0; 2]);
}

pub(crate) fn a_loop_that_never_stalls_is_retiring() {
    for scope in ["", "-a"] {
        assert_all_retires(&topdown(&format!("-l1 {scope}"), LENGTH));
    }
}

pub(crate) fn multiplexing_gives_an_interval_that_a_recording_keeps() {
    let live = topdown(&format!("-l1 {MORE_METRICS} --save /topdown.jsonl"), LENGTH);
    assert_all_retires(&live);
    let retiring = live.row("retiring");
    assert!(retiring["running"].as_f64() < Some(1.0) && retiring["low"].is_number(), "{retiring}");
    assert_eq!(Printed::by("topdown --format jsonl --import /topdown.jsonl").rows, live.rows);
}

pub(crate) fn no_multiplex_counts_each_group_throughout() {
    let printed = topdown(&format!("-l1 {MORE_METRICS} --no-multiplex"), LENGTH / 10);
    assert_all_retires(&printed);
    for count in printed.counts() {
        assert_says(count, "exact", "a run of its own");
    }
}

/// The loop is a grandchild, which must be found again when the counters are switched.
pub(crate) fn drilldown_switches_during_a_long_run() {
    std::fs::write("/spin.sh", "guest-checks spin 1500000000; true").unwrap();
    let printed = Printed::by(
        "topdown --format jsonl -o - --drilldown -M retired=instructions -- sh /spin.sh",
    );
    assert_all_retires(&printed);
    let retired = value(printed.row("retired"));
    assert!((0.4e9..1.1e9).contains(&retired), "{retired}");
}
