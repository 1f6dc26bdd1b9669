//! What users have stored must stay readable. If a test here fails, change the code, not the test.

use pmuscope_core::{Errno, Missing, Note, Results, Row};
use serde_json::{Value, json};

use crate::recordings::{FROZEN, Replay};

#[test]
fn a_recording_of_version_1_gives_the_results_that_it_always_gave() {
    let describe = |results: &Results<'_>| {
        let row = |row: Row<'_>| {
            let (name, value, unit, trust) = (row.name(), row.value(), row.unit(), row.trust());
            format!(
                "{name} {value:?}{unit} {trust:?} {:?} {:?}",
                row.running(),
                row.over_threshold()
            )
        };
        results.counts().chain(results.metrics()).map(row).collect()
    };
    let rows = Replay::default().of(FROZEN, describe).unwrap();
    let period = |seconds: f64| {
        let count =
            |name, rate: f64| format!("{name} Ok({:?}) Scaled Some(0.5) None", rate * seconds);
        let mut rows = vec!["stalled-cycles-backend Err(Unsupported) Missing None None".into()];
        rows.extend([count("instructions", 6000.0), count("cpu-cycles", 3000.0)]);
        rows.extend(["r1", "r2", "r3", "r4", "r5", "r17"].map(|name| count(name, 150.0)));
        rows.push(count("cpu-cycles", 3000.0));
        rows.push("insn_per_cycle Ok(2.0)instructions Scaled Some(0.5) Some(false)".into());
        rows.push("refills_per_cycle Ok(30.0)% Scaled Some(0.5) Some(true)".into());
        rows
    };
    assert_eq!(rows, [1.0, 1.0, 2.0].map(period).concat());
}

/// A recording names these as their variants are named, so to rename one would break stored files.
#[test]
fn every_reason_keeps_its_recorded_name() {
    let reasons = [
        (Missing::NoPmu { virtualized: true }, json!({"no_pmu": {"virtualized": true}})),
        (
            Missing::Paranoid { level: 2, allowed_at: 1 },
            json!({"paranoid": {"level": 2, "allowed_at": 1}}),
        ),
        (Missing::GroupTooLarge { accepted: 4 }, json!({"group_too_large": {"accepted": 4}})),
        (Missing::Refused(Errno::ENOENT), json!({"refused": 2})),
    ];
    for (reason, recorded) in reasons {
        assert_eq!(serde_json::to_value(reason).unwrap(), recorded);
        assert_eq!(serde_json::from_value::<Missing>(recorded).unwrap(), reason);
    }
    let names = "\
        bad_breakpoint bad_definition busy clock_has_no_sides cpu_went_offline descriptor_limit \
        detached division_by_zero forbidden group_never_ran group_too_large kernel_excluded \
        kptr_restrict locked_memory never_scheduled no_any_thread no_call_stacks no_direct_reads \
        no_latency no_overflow_interrupt no_perf_events no_pmu no_pmu_in_device_tree no_slots \
        no_such_cgroup no_such_event no_topdown_tree no_tracepoints not_counted not_followed not_implemented \
        not_in_file not_on_these_cpus not_owner not_started not_timed not_told_apart \
        only_counted only_percentages other_side paranoid pinned_by_another refused seccomp \
        several_core_types slots_taken stopped too_short tracefs_unmounted tracefs_unreadable \
        unknown_constant unknown_cpu unknown_scale unsupported unsupported_system watchdog";
    let expected = names.split(' ').collect::<Vec<_>>();
    assert_eq!(known_names(serde_json::from_value::<Missing>), expected);
}

#[test]
fn every_note_keeps_its_recorded_name() {
    let names = "\
        assumed_topology barely_counted both_sides clock_ignores_sides clock_includes_kernel \
        cpu_was_offline dead_counter detached different_modifiers different_sides \
        different_subjects different_times extrapolated fallback few_samples for_whole_cores \
        gauge guests_excluded idle includes_kernel inconsistent late_starts left_group lost_counter \
        may_be_exchanged may_be_multiplexed missed_samples missed_threads of_kernel_side \
        of_user_side one_thread other_core_types other_threads_ran our_model out_of_range \
        overlapping_laps own_run partial perfs_figure rounded_shares sampled \
        scaled_across_core_types shared_core shared_unit short_laps skipped_laps typical_latency \
        uncorrected uncounted_threads unscaled unsplit user_only whole_system";
    assert_eq!(known_names(serde_json::from_value::<Note>), names.split(' ').collect::<Vec<_>>());
}

/// The error for an unknown variant lists them all, so a new one cannot be forgotten here.
fn known_names<T>(read: fn(Value) -> serde_json::Result<T>) -> Vec<String> {
    let error = read(json!("?")).err().unwrap().to_string();
    let mut names: Vec<_> = error.split('`').skip(3).step_by(2).map(String::from).collect();
    names.sort();
    names
}
