//! Every check, and the guests that it runs in.

use crate::x86::{causes, children, functions, hybrid, intel, level1, witness};
use crate::{
    arm_causes, conformance, counting, direct, doctor, hotplug, mini, program, regions, remote,
    sampling, topdown, two_pmus,
};

pub(crate) struct Check {
    /// Their names in `xtask/src/board/guests.rs`, with spaces between.
    pub(crate) guests: &'static str,
    /// The function's path.
    pub(crate) name: &'static str,
    pub(crate) run: fn(),
}

macro_rules! checks {
    ($($guests:literal: [$($check:path,)*],)*) => {
        &[$($(Check { guests: $guests, name: stringify!($check), run: $check },)*)*]
    };
}

pub(crate) const CHECKS: &[Check] = checks! {
    "cortex-a53": [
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
        regions::nested_loops_on_four_threads_have_their_own_instructions,
        regions::so_they_do_with_no_system_call,
        regions::the_whole_process_has_a_pool_that_was_there_before,
        mini::known_loop_is_exact,
        mini::known_loop_is_exact_from_armv7,
        mini::lists_what_the_full_program_does,
        mini::both_builds_say_the_same,
        mini::takes_under_a_megabyte,
        doctor::root_has_six_counters_that_count_rightly,
        doctor::each_paranoid_level_forbids_one_thing_more,
        doctor::cap_perfmon_lifts_level_2_and_not_level_3,
        doctor::settings_are_named,
        doctor::kernel_symbols_are_hidden_by_either_setting,
        doctor::tracefs_is_unmounted_or_unreadable,
        doctor::the_limit_on_descriptors_is_named,
        doctor::locked_memory_is_named,
        doctor::counters_that_another_tool_holds_are_not_free,
        doctor::a_saved_machine_lists_and_plans_alike,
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
        sampling::the_functions_instructions_add_up_to_the_count,
    ],
    "cortex-a76": [
        program::events_that_the_core_lacks_are_missing,
        topdown::dead_stall_counters_give_no_verdict,
        topdown::multiplexing_gives_an_interval_that_a_recording_keeps,
        topdown::no_multiplex_counts_each_group_throughout,
        topdown::drilldown_switches_during_a_long_run,
        topdown::a_group_that_cannot_run_is_planned_again,
        topdown::drilldown_counts_only_under_the_bottleneck,
        topdown::mini_finds_the_same_tree,
    ],
    "two-pmus-6.1 two-pmus-6.12": [
        two_pmus::generic_raw_and_named_events_count_on_both_types,
        two_pmus::each_child_has_its_own_instructions,
        two_pmus::a_raw_event_counts_on_every_cpu,
        two_pmus::each_type_has_the_default_events_and_metrics,
        two_pmus::doctor_and_record_find_the_hardware,
    ],
    "arm-unknown": [
        arm_causes::an_unknown_core_has_a_tree_from_the_common_events,
        arm_causes::an_imported_table_describes_an_unknown_core,
    ],
    "arm-no-pmu": [
        arm_causes::the_device_tree_is_named,
    ],
    "arm-no-interrupt": [
        arm_causes::the_lack_of_an_interrupt_is_named,
        sampling::a_clock_reads_events_that_take_no_samples,
    ],
    "arm-no-pmu arm-no-interrupt": [
        arm_causes::record_samples_the_clock_instead,
    ],
    "arm-no-pmu zen4": [
        hotplug::stat_says_that_a_cpu_was_offline,
        hotplug::serve_follows_a_cpu_offline_and_back,
    ],
    "skylakex icelakex sapphirerapids alderlake zen4 sapphirerapids-vm": [
        level1::steady,
        level1::napping,
        level1::sharing_its_cpu_with_other_work,
        level1::sharing_its_cpu_with_pmuscope,
        level1::from_stat,
        level1::from_mini,
        level1::for_an_ordinary_user,
        level1::of_a_region,
        level1::of_named_regions,
        level1::of_whole_cpus,
        witness::ordinary_runs_are_exact,
    ],
    "skylakex-vm icelakex-vm": [
        level1::steady,
        level1::napping,
        level1::of_whole_cpus,
    ],
    "icelakex-vm sapphirerapids-vm": [
        intel::without_slots_the_model_is_said_to_be_ours,
    ],
    "skylakex-vm": [
        intel::dead_counters_give_no_verdict,
    ],
    "icelakex sapphirerapids": [
        intel::a_term_in_a_formula_replaces_the_events_field,
        intel::topdown_works_while_serve_holds_slots,
    ],
    "skylakex": [
        children::at_the_default_depth,
        witness::a_pinned_event_with_no_counter_is_missing,
        witness::a_pinned_event_that_loses_its_counter_is_scaled_up,
        witness::a_set_uid_program_is_not_exact,
        intel::every_event_to_sample_exists,
        causes::another_tool_holds_counters_beside_the_watchdog,
        causes::any_thread_needs_paranoid_0,
        causes::a_run_is_too_short_for_every_group,
        causes::smt_was_turned_off_by_linux,
    ],
    "sapphirerapids": [
        children::at_level_3,
        functions::why_gives_each_its_own_cause,
        intel::a_share_of_slots_has_its_own_modifiers,
        intel::a_share_of_slots_is_read_with_samples,
        intel::a_weak_group_that_cannot_run_is_broken_up,
        intel::the_suggested_record_is_precise_and_keeps_the_cgroup,
    ],
    "alderlake": [
        hybrid::generic_raw_and_named_events_count_on_both_types,
        hybrid::the_e_cores_events_in_sysfs_count,
        hybrid::the_type_that_hardly_ran_gives_no_verdict,
        hybrid::doctor_does_not_blame_the_cpu_for_direct_reads,
    ],
    "icelakex zen4": [
        causes::the_watchdog_holds_a_counter,
        causes::rdpmc_is_off,
    ],
    "remote-arm64 remote-armv7 remote-riscv64": [
        remote::the_agent_is_installed_through_busybox,
        remote::stat_counts_as_mini_does,
        remote::record_names_and_unwinds,
        remote::the_agent_takes_under_512_kib,
    ],
    "remote-arm64": [
        remote::the_known_loop_is_exact_through_either_agent,
        remote::a_short_command_takes_at_most_ten_round_trips,
        remote::a_32_bit_program_is_unwound,
        remote::why_has_the_boards_kernel_and_waits,
        remote::groups_are_multiplexed_and_the_machine_is_the_boards,
    ],
    "skylakex sapphirerapids alderlake": [
        level1::through_an_agent,
    ],
    "x86-no-pmu": [
        causes::the_hypervisor_hides_the_pmu,
        causes::this_kernel_has_no_tracefs,
    ],
};
