//! An Arm guest whose two CPUs each have a PMU of their own, as on big.LITTLE.

use crate::doctor::{DOCTOR, assert_cause};
use crate::program::{Printed, output_of, value};

/// Each PMU, with the length of the loop that runs on its CPU.
const LOOPS: [(&str, u64); 2] =
    [("armv8_cortex_a55", 100_000_000), ("armv8_cortex_a76", 200_000_000)];

fn stat_on_both(flags: &str) -> Printed {
    let [(_, little), (_, big)] = LOOPS;
    Printed::by_shell(&format!(
        "pmuscope stat {flags} --format jsonl -o - -- \
         sh -c 'taskset -c 0 guest-checks spin {little}; taskset -c 1 guest-checks spin {big}'"
    ))
}

pub(crate) fn generic_raw_and_named_events_count_on_both_types() {
    for event in ["instructions:u", "cycles:u", "r8:u", "inst_retired:u"] {
        let printed = stat_on_both(&format!("-e {event}"));
        for (pmu, length) in LOOPS {
            let row = printed.count_on(pmu);
            let error = value(row) / length as f64 - 1.0;
            assert!(error.abs() < 0.03, "the truth is {length} for {row}");
            assert!(row["trust"] == "exact", "the truth is {length} for {row}");
        }
    }
}

/// These kernels report no ended thread, unless Debian has added the fix.
pub(crate) fn each_child_has_its_own_instructions() {
    // Each waits to be seen, as the emulator runs one CPU at a time and for long.
    let child = |cpu: usize| {
        format!("(sleep 0.2; exec taskset -c {cpu} guest-checks spin {})", LOOPS[cpu].1)
    };
    let printed = Printed::by_shell(&format!(
        "pmuscope stat --per-thread -e instructions:u --format jsonl -o - -- sh -c '{}; {}; true'",
        child(0),
        child(1)
    ));
    for (pmu, length) in LOOPS {
        let rows = printed.counts().into_iter().filter(|row| row["pmu"] == pmu);
        let mut children = rows.filter(|row| row["comm"] == "guest-checks");
        let is_true = |it: f64| (it / length as f64 - 1.0).abs() < 0.03;
        assert!(children.any(|row| row["value"].as_f64().is_some_and(is_true)), "{printed}");
    }
}

pub(crate) fn a_raw_event_counts_on_every_cpu() {
    let printed = stat_on_both("-a -e r11");
    for (pmu, _) in LOOPS {
        let row = printed.count_on(pmu);
        assert!(value(row) > 0.0 && row["trust"] == "exact", "{row}");
    }
}

pub(crate) fn each_type_has_the_default_events_and_metrics() {
    for flags in ["", "-M Everyday"] {
        let printed = stat_on_both(flags);
        for (pmu, _) in LOOPS {
            let mut rows = printed.rows.iter();
            let ratio = rows.find(|row| row["name"] == "insn_per_cycle" && row["pmu"] == pmu);
            let ratio = ratio.unwrap_or_else(|| panic!("no ratio for {pmu} in {printed}"));
            assert!((value(ratio) - 1.0).abs() < 0.01, "{ratio}");
        }
    }
}

pub(crate) fn doctor_and_record_find_the_hardware() {
    let printed = Printed::by(DOCTOR);
    for check in ["hardware events", "all counters"] {
        assert_cause(&printed, check, None);
    }
    // Nothing is wired to this guest's interrupts, which only a sample can show.
    assert_cause(&printed, "hardware sampling", Some("no overflow interrupt"));
    let said = output_of("pmuscope record -o /tmp/cycles -- true");
    assert!(!said.contains("cpu-clock"), "{said}");
}
