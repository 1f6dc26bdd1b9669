//! Arm guests that lack something: a PMU in the device tree, its interrupt, or a table for the core.

use crate::counting::LENGTH;
use crate::doctor::{DOCTOR, assert_cause};
use crate::program::{Printed, assert_says, output_of, value};
use crate::sampling::events_recorded_in;
use crate::topdown::import_deep_tree;

pub(crate) fn the_device_tree_is_named() {
    let cause = "the device tree describes no PMU";
    assert_cause(&Printed::by(DOCTOR), "hardware events", Some(cause));
    assert_says(
        Printed::by("stat --format jsonl -o - -e cycles true").counts()[0],
        "missing",
        cause,
    );
}

pub(crate) fn the_lack_of_an_interrupt_is_named() {
    let printed = Printed::by(DOCTOR);
    assert_cause(&printed, "hardware events", None);
    assert_cause(&printed, "hardware sampling", Some("no overflow interrupt"));
}

/// The last is the remedy that `doctor` gives.
pub(crate) fn record_samples_the_clock_instead() {
    for flags in ["", "-e cycles", "-e cpu-clock"] {
        output_of(&format!("pmuscope record {flags} -o /tmp/clock -- guest-checks spin 100000000"));
        assert_eq!(events_recorded_in("/tmp/clock"), ["cpu-clock"], "{flags}");
    }
}

/// QEMU's stall counters stay at 0, so the tree has no verdict.
pub(crate) fn an_unknown_core_has_a_tree_from_the_common_events() {
    let printed =
        Printed::by(&format!("topdown --format jsonl -o - -- guest-checks spin {LENGTH}"));
    for node in ["frontend_bound", "backend_bound"] {
        assert_eq!(value(printed.row(node)), 0.0);
        assert_says(printed.row(node), "suspect", "pmuscope's own");
    }
    printed.assert_no_verdict();
}

pub(crate) fn an_imported_table_describes_an_unknown_core() {
    assert_cause(&Printed::by(DOCTOR), "event table", Some("no table describes this CPU"));
    import_deep_tree();
    let printed = Printed::by(DOCTOR);
    Printed::by("tables forget --all");
    assert_cause(&printed, "event table", None);
}
