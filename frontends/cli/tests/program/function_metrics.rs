//! The metrics of each function and line, on a real kernel's software events.

use std::path::Path;

use pmuscope_tests::{Terminal, needs};
use serde_json::Value;

use crate::known_program::Known;
use crate::run::{Outcome, PROGRAM};

const RATE: &str = r"-M 'rate = faults:u / cpu\-clock:u * 1e6'";

const TICKS_LINE: u32 = if cfg!(target_arch = "x86_64") { 15 } else { 18 };

fn two_rates() -> Option<Known> {
    Known::of(
        include_str!("two_rates.c"),
        "-O1 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer",
    )
}

/// The metric of `often` and of `seldom`.
fn rates(report: &Outcome) -> [Value; 2] {
    let rows = report.rows("metric");
    ["often", "seldom"].map(|name| rows.iter().find(|row| row["symbol"] == name).unwrap().clone())
}

/// Asserts the known rates. The room is for a host that takes time from a virtual machine unseen.
#[track_caller]
fn assert_known(rates: &[Value; 2]) {
    for (row, truth) in rates.iter().zip([20.0, 5.0]) {
        assert!((0.7..1.2).contains(&(row["value"].as_f64().unwrap() / truth)), "{row}");
    }
}

#[test]
fn functions_of_a_child_get_their_own_rates_however_fast_they_alternate() {
    let Some(known) = two_rates() else { return };
    for turn in [1000, 20] {
        known.run(&format!("pmuscope record {RATE} -- sh -c './known {turn} 1e6; true'"));
        let report = known.sh("pmuscope report --format jsonl");
        assert_known(&rates(&report));
        // A function's value is the formula of its own counts.
        let entries = report.rows("entry");
        let events = report.column("profile", "name");
        let count = |event: &str| {
            let event = events.iter().position(|name| name == event).unwrap();
            let entry = entries.iter().find(|it| it["symbol"] == "often" && it["event"] == event);
            entry.unwrap()["self"].as_f64().unwrap()
        };
        let [often, _] = rates(&report);
        let [low, value, high] = ["low", "value", "high"].map(|it| often[it].as_f64().unwrap());
        assert!((count("faults:u") / count("cpu-clock:u") * 1e6 / value - 1.0).abs() < 1e-9);
        assert!(low < value && value < high && often["trust"] == "scaled", "{often}");
    }
}

#[test]
fn every_view_has_the_metrics_and_perf_opens_the_file() {
    let Some(known) = two_rates() else { return };
    known.run(&format!("pmuscope record -g {RATE} ./known 1000 6e5"));
    for (flags, first) in [("", "often"), ("--ascending", "seldom")] {
        let report =
            known.sh(&format!("pmuscope report -q -g none -S often,seldom --by rate {flags}"));
        let line = report.text().lines().next().unwrap();
        assert!(line.ends_with(first) && line.contains(" +-"), "{line}");
    }
    known.sh("pmuscope report --by rat").assert_fails(2, "it has no metric rat");
    known.sh("pmuscope report --model skylakex").assert_fails(2, "has its own machine");
    known.sh("pmuscope report --format svg --by rate").assert_prints("%, rate ");
    known.sh("pmuscope report --format html").assert_prints(r#""colourings":[{"title":"rate""#);
    known.sh("pmuscope report -M 'twice = 2 * faults:u'").assert_prints(" twice ");

    let annotation = known.sh("pmuscope annotate often --format jsonl").rows("metric");
    let of_line = |line: u32| annotation.iter().find(|row| row["line"] == line).unwrap();
    assert_eq!(of_line(TICKS_LINE)["value"], 0.0, "reading the clock takes no faults");
    assert!(annotation[0]["line"].is_null() && annotation[0]["value"].as_f64() > Some(0.0));
    known.sh("pmuscope annotate often").assert_prints("[rate 0");

    if needs::perf().is_some() {
        known.sh("perf report --stdio --no-children -g none").assert_prints("seldom");
    }
    let Some(terminal) = Terminal::open(known.folder()) else { return };
    terminal.start(&format!("'{PROGRAM}' report --no-children")).wait_for(" +-");
    terminal.type_in("m").wait_for("in its own code");
    terminal.press(&["Escape"]).wait_for("Overhead");
    terminal.type_in("Mf").wait_for("Flame graph by rate");
    terminal.quit();
}

#[test]
fn diff_compares_each_function_s_metrics() {
    let Some(known) = two_rates() else { return };
    known.run("sed 's/200 [*]/50 */' known.c >worse.c; gcc -O1 -o worse worse.c");
    for name in ["known", "worse"] {
        known.run(&format!("pmuscope record -o {name}.data {RATE} ./{name} 1000 6e5"));
    }
    let changes = known.sh("pmuscope diff known.data worse.data --format jsonl").rows("change");
    let change =
        changes.iter().find(|it| it["name"] == "rate" && it["symbol"] == "seldom").unwrap();
    assert!(change["significant"] == true && change["percent"].as_f64() > Some(50.0), "{change}");
    known
        .sh("pmuscope diff known.data worse.data --fail-above rate=50 -o /dev/null")
        .assert_fails(3, "rate in seldom rose");
}

#[test]
fn perf_s_events_and_groups_give_the_right_value_or_none() {
    let Some(known) = needs::perf().and(two_rates()) else { return };
    let report = format!("pmuscope report --format jsonl {RATE}");
    known.run("perf record -q -o perf.data -e cpu-clock:u -e faults/period=1/u ./known 20 1e6");
    assert_known(&rates(&known.sh(&report)));

    let group = "perf record -q -o perf.data -c 249989 -e '{cpu-clock,faults}:uS' ./known";
    known.run(&format!("{group} 1e5 1e6"));
    assert_known(&rates(&known.sh(&report)));
    if needs::root() {
        known.run(&format!("{} 1e5 1e6", group.replace(":uS", ":S")));
        assert_known(&rates(&known.sh(&(report.replace(":u", "") + " -S often,seldom"))));
    }
    known.run(&format!("{group} 20 1e6"));
    for row in rates(&known.sh(&report)) {
        assert!(row["value"].is_null() && row["notes"].to_string().contains("told apart"), "{row}");
    }
}

#[test]
fn the_time_stamp_counter_takes_no_samples_and_is_read_by_a_clock() {
    let has_counter = Path::new("/sys/bus/event_source/devices/msr/events/tsc").exists();
    let Some(known) = two_rates().filter(|_| has_counter && needs::root()) else { return };
    let metric = "-M 'rate = msr@tsc@ / duration_time'";
    let stat = known.sh("pmuscope stat --format jsonl -e msr/tsc/,task-clock -o - ./known 1e5 2e5");
    let counts = stat.column("count", "value");
    let truth = counts[0].as_f64().unwrap() / counts[1].as_f64().unwrap() * 1e3;
    for stacks in ["", "--call-graph dwarf"] {
        let record = known.sh(&format!("pmuscope record {stacks} {metric} ./known 1e5 1e6"));
        record.assert_says("a clock reads it");
        for row in rates(&known.sh("pmuscope report --format jsonl")) {
            assert!((row["value"].as_f64().unwrap() / truth - 1.0).abs() < 0.2, "{truth}: {row}");
        }
        if needs::perf().is_some() {
            known.sh("perf report --stdio --no-children -g none").assert_prints("seldom");
        }
    }
}

#[test]
fn an_input_with_no_periods_has_no_metrics() {
    let outcome = crate::run::sh("echo 'main;lex 3' | pmuscope report -M insn_per_cycle");
    outcome.assert_fails(1, "metrics need the periods of named events");
    crate::run::sh("echo 'main;lex 3' | pmuscope report --model skylakex")
        .assert_fails(2, "with -M");
}
