//! Each view on each kind of machine.

use insta::assert_snapshot;
use pmuscope_core::{Catalog, Machine, MetricDefinition, Table};
use pmuscope_tests::{Sim, machines};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use ratatui::style::Color;

use super::rig::{Rig, leak};
use crate::testing::any_input;
use crate::{Browser, Look};

/// Pins a metric and an event, and returns the three views.
fn views(mut rig: Rig, event: &str) -> String {
    let explore = rig.keys(&format!("s{event}\n\n ")).ticks(40).screen();
    let pinned = rig.keys("sinsn_per_cycle\n 2j").ticks(20).screen();
    let topdown = rig.keys("3").ticks(30).keys("jj\n").ticks(10).screen();
    [explore, pinned, topdown].join("\n\n\n")
}

#[test]
fn intel() {
    assert_snapshot!(views(Rig::busy(machines::intel_server()), "branch-misses"));
}

#[test]
fn hybrid() {
    assert_snapshot!(views(Rig::busy(machines::intel_hybrid()), "cpu_atom/branch-misses"));
}

#[test]
fn arm() {
    assert_snapshot!(views(Rig::busy(machines::arm_board()), "ext_mem_req"));
}

#[test]
fn many_cpus_make_a_heat_map_until_they_are_grouped() {
    let mut rig = Rig::busy(machines::large_server());
    let by_cpu = rig.keys("spage-faults\n\n").ticks(12).screen();
    let (by_core, by_socket) = (rig.keys("B").screen(), rig.keys("B").screen());
    let (pinned, topdown) = (rig.keys("B 2").screen(), rig.keys("3").ticks(3).screen());
    assert_snapshot!([by_cpu, by_core, by_socket, pinned, topdown].join("\n\n\n"));
}

#[test]
fn a_machine_with_no_pmu_says_so_in_each_view() {
    let mut rig = Rig::busy(machines::virtual_machine());
    assert_snapshot!([rig.screen(), rig.keys("2").screen(), rig.keys("3").screen()].join("\n\n\n"));
}

#[test]
fn a_user_who_may_not_watch_the_system_is_offered_a_process() {
    let mut rig = Rig::new(|_| Sim::new(machines::arm_board(), 1).unprivileged());
    let refused = rig.keys("spage-faults\n\n\x1b").ticks(1).screen();
    let picker = rig.keys("w").screen();
    let counting = rig.keys("edit\n").ticks(10).screen();
    assert_snapshot!([refused, picker, counting].join("\n\n\n"));
}

#[test]
fn pages() {
    let mut rig = Rig::busy(machines::intel_server());
    let help = rig.keys("?").resize(80, 36).screen();
    let details = rig.resize(80, 24).keys("\x1bstma_memory_bound\ni").screen();
    assert_snapshot!([help, details].join("\n\n\n"));
}

#[test]
fn another_cpus_tables() {
    let machine = leak(Machine::assume("amdzen4", Table::builtin()).unwrap());
    let mut rig = Rig::busy(machines::virtual_machine());
    rig.show(Browser::exploring(Catalog::new(machine), "an assumed amdzen4"));
    let explore = rig.keys("sbackend_bound\n\n").screen();
    assert_snapshot!([explore, rig.keys("3jj\n").screen()].join("\n\n\n"));
}

#[test]
fn a_serial_line_gets_ascii_and_no_colour() {
    let mut rig = Rig::busy(machines::arm_board());
    rig.browser.look = rig.browser.look.in_ascii();
    assert!(rig.buffer().content.iter().all(|cell| cell.fg == Color::Reset));
    let screens = views(rig, "ext_mem_req");
    assert!(screens.is_ascii());
    assert_snapshot!(screens);
}

#[test]
fn with_colour_the_stack_has_each_share_to_an_eighth_of_a_cell() {
    let mut rig = Rig::busy(machines::intel_server());
    rig.browser.look = Look::default();
    let screen = rig.keys("3").ticks(1).buffer();
    let cells = (1..6).map(|row| &screen[(79, row)]);
    let eighths = cells
        .filter(|cell| cell.fg == Color::Green)
        .filter_map(|cell| Some("▁▂▃▄▅▆▇█".find(cell.symbol())? / 3 + 1));
    let retiring: f64 = rig.after("▸ tma_retiring").split('%').next().unwrap().parse().unwrap();
    assert!((2.5 * eighths.sum::<usize>() as f64 - retiring).abs() <= 1.25 && retiring > 2.5);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let metric = MetricDefinition::new("evil", "faults")
        .with_description("a\x1b]0;title\x07b\u{9b}2J")
        .with_groups("g\x1b[1m")
        .with_unit(1.0, "\x1b[5m");
    let sim = |_| Sim::new(machines::virtual_machine(), 1);
    let mut rig = Rig::with_metrics(sim, vec![metric]);
    for keys in ["sevil\n\n ", "2", "i", "\x1bw", "\x07\u{9b}"] {
        let screen = rig.keys(keys).ticks(2).screen().replace('\n', "");
        assert!(!screen.contains(char::is_control) && !screen.contains('\u{202e}'), "{screen}");
        assert!(screen.contains(r"\u{"), "{screen}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_keys_at_any_size_leave_a_screen_that_can_be_drawn(
        is_hybrid: bool,
        steps in prop::collection::vec((any_input("123s/npc u BZ,.<>ixwW?jjjlé世"), prop_oneof![0..12_u16, 0..120_u16], 0..30_u16), 60),
    ) {
        let mut rig = Rig::busy(if is_hybrid { machines::intel_hybrid() } else { machines::arm_board() });
        rig.keys("spage-faults\n\n \x1b");
        for (input, width, height) in steps {
            let screen = rig.press(input).resize(width, height).ticks(1).screen();
            prop_assert!(screen.lines().count() <= height.into());
        }
    }
}
