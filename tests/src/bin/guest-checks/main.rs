//! The checks that `cargo xtask board` runs, as root, in a QEMU guest: those of top-down on a
//! Cortex-A76, those of `no_pmu` without one, and the others on a Cortex-A53.
//!
//! With no argument it lists the checks, and with a name it runs that one. A check is a function
//! that panics if it fails. Each has a process to itself, and finds the guest's other programs on
//! the `PATH`. `spin N` runs a loop of N instructions, for those programs to count, and
//! `nest N` does so two calls down.

mod conformance;
mod counting;
mod direct;
mod doctor;
mod known_loop;
mod mini;
mod no_pmu;
mod pipeline;
mod probe;
mod program;
mod sampling;
mod topdown;
mod user;

use std::env;

/// Pairs each function with its path, which is the check's name.
macro_rules! checks {
    ($($check:path),* $(,)?) => { &[$((stringify!($check), $check)),*] };
}

const CHECKS: &[(&str, fn())] = checks![
    conformance::events,
    conformance::subjects,
    conformance::membership,
    conformance::group_sizes,
    conformance::disabled_leader,
    conformance::multiplexing,
    conformance::uneven_groups,
    conformance::pinning,
    conformance::cpu_before_thread,
    conformance::root_cgroup,
    conformance::stopping_and_sleeping,
    conformance::closing,
    conformance::rows,
    conformance::paranoid_0,
    conformance::paranoid_1,
    conformance::paranoid_2,
    conformance::paranoid_3,
    conformance::paranoid_4,
    counting::known_loop_is_exact,
    counting::ten_events_scale_back,
    counting::group_of_seven_is_too_large,
    counting::starved_group_never_runs,
    counting::weak_group_of_seven_is_broken_up,
    direct::agrees_with_the_system_call,
    direct::falls_back_while_access_is_off,
    direct::laps_are_exact_and_never_enter_the_kernel,
    direct::multiplexed_laps_scale_back,
    mini::known_loop_is_exact,
    mini::known_loop_is_exact_from_armv7,
    mini::lists_what_the_full_program_does,
    mini::both_builds_say_the_same,
    mini::takes_under_a_megabyte,
    doctor::root_has_six_counters_that_count_rightly,
    doctor::each_paranoid_level_forbids_one_thing_more,
    doctor::cap_perfmon_lifts_level_2_and_not_level_3,
    doctor::settings_are_named,
    doctor::locked_memory_is_named,
    doctor::counters_that_another_tool_holds_are_not_free,
    doctor::a_saved_machine_lists_and_plans_alike,
    no_pmu::the_device_tree_is_named,
    no_pmu::serve_follows_a_cpu_offline_and_back,
    program::known_loop_is_exact,
    program::default_events_give_a_metric,
    program::every_spelling_counts_alike,
    program::ten_events_scale_back,
    program::group_of_seven_is_too_large,
    program::starved_group_never_runs,
    program::weak_group_of_seven_is_broken_up,
    program::paranoid_2_leaves_the_user_side,
    program::paranoid_3_is_named,
    sampling::cycles_fall_in_the_loop,
    sampling::cycles_are_the_default_also_for_an_ordinary_user,
    sampling::both_stack_modes_find_the_callers,
    sampling::the_whole_system_has_the_kernels_names,
    sampling::a_group_is_read_with_its_leader,
    sampling::a_weak_group_is_broken_up,
    topdown::mini_finds_the_same_tree,
    topdown::a_loop_that_never_stalls_is_retiring,
    topdown::multiplexing_gives_an_interval_that_a_recording_keeps,
    topdown::no_multiplex_counts_each_group_throughout,
    topdown::drilldown_switches_during_a_long_run,
    topdown::a_group_that_cannot_run_is_planned_again,
    topdown::drilldown_counts_only_under_the_bottleneck,
];

fn main() {
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => CHECKS.iter().for_each(|(name, _)| println!("{name}")),
        [verb, length] if verb == "spin" => known_loop::spin(length.parse().expect("a length")),
        [verb, length] if verb == "nest" => sampling::outer(length.parse().expect("a length")),
        [wanted, ..] => CHECKS.iter().find(|(name, _)| name == wanted).expect("no such check").1(),
    }
}
