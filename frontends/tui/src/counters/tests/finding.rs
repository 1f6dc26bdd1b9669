//! Moving about the catalogue, and searching it.

use pmuscope_core::{Attr, MetricDefinition};
use pmuscope_tests::{Sim, machines};
use ratatui::layout::Position;

use super::rig::Rig;
use crate::input::Input;
use crate::terminal::App;

fn intel() -> Rig {
    Rig::busy(machines::intel_server())
}

#[test]
fn a_name_is_found_in_any_case_by_alias_or_with_its_pmu() {
    for (typed, found) in [
        ("BR_MISP_RETIRED.ALL_branches", "br_misp_retired.all_branches"),
        ("page_faults", "page-faults"),
        ("cs context", "context-switches"),
        ("msr/tsc", "tsc"),
        ("uncore_imc", "uncore_imc"),
        ("topdownl1", "TopdownL1"),
    ] {
        let name = intel().keys(&format!("/{typed}\n")).cursor();
        assert_eq!(name.to_lowercase(), found.to_lowercase());
    }
}

#[test]
fn descriptions_are_searched_but_names_come_first() {
    let sim = |_| Sim::new(machines::virtual_machine(), 1);
    let metrics = [
        MetricDefinition::new("a", "faults").with_description("Like a zebra crossing."),
        MetricDefinition::new("zebra", "faults"),
    ];
    let mut rig = Rig::with_metrics(sim, metrics.into());
    assert_eq!(rig.keys("sZebra\n").expect("Search: Zebra  2 of 2").cursor(), "zebra");
    assert_eq!(
        ["n", "n", "p", "p"].map(|key| rig.keys(key).cursor()),
        ["a", "zebra", "a", "zebra"]
    );
}

#[test]
fn an_event_is_found_by_what_it_means() {
    let mut rig = intel();
    rig.keys("shitm xsnp false sharing\n").expect("mem_load_l3_hit_retired.xsnp_hitm");
    assert!(intel().keys("sTLB misses stores\n").cursor().to_lowercase().contains("tlb"));
}

#[test]
fn a_search_starts_after_the_cursor_and_goes_round() {
    let mut rig = intel();
    let first = rig.keys("s-faults\n").cursor();
    let second = rig.keys("s-faults\n").cursor();
    assert_ne!(first, second);
    assert_eq!(rig.keys("p").cursor(), first);
    assert_ne!(rig.keys("p").cursor(), first);
    assert_eq!(rig.keys("n").cursor(), first);
}

#[test]
fn escape_undoes_a_search_that_is_being_typed() {
    let mut rig = intel();
    let before = rig.keys("j").screen();
    assert_eq!(rig.keys("stma_dram").cursor(), "tma_dram_bound");
    assert_eq!(rig.keys("zz").expect("no match").cursor(), "cpu");
    assert_eq!(rig.keys("\x1b").screen(), before);
}

#[test]
fn with_no_search_n_and_p_move_and_c_collapses() {
    let mut rig = intel();
    assert_eq!(rig.keys("n\nnnp").cursor(), rig.browser.catalog_tree.items[2].name());
    assert_eq!(rig.keys("c").cursor(), "cpu");
    assert_eq!(rig.keys("cn").cursor(), "Metrics");
}

#[test]
fn a_metric_opens_into_its_group_to_any_depth() {
    let mut rig = intel();
    rig.keys("sTopdownL1\nlj");
    let path = ["lj", "jlj", "lj"].map(|keys| rig.keys(keys).cursor());
    assert_eq!(path, ["tma_core_bound", "tma_dram_bound", "tma_mem_bandwidth"]);

    let circle = [MetricDefinition::new("itself", "faults").with_groups("itself_group")];
    let sim = |_| Sim::new(machines::virtual_machine(), 1);
    let mut rig = Rig::with_metrics(sim, circle.into());
    assert_eq!(rig.keys("sitself\n").keys(&"lj".repeat(200)).expect("▸ itself").cursor(), "itself");
}

#[test]
fn the_mouse_opens_counts_and_changes_the_view() {
    let mut rig = intel();
    let click = |x, y| Input::Click(Position::new(x, y));
    rig.press(click(5, 2)).press(click(9, 3)).ticks(1).expect("CPU7");
    rig.press(click(14, 0)).expect("Nothing is pinned");
}

#[test]
fn what_cannot_be_opened_is_marked_and_can_be_hidden() {
    const BRANCH_MISSES: u64 = 5;
    let sim = |_| Sim::new(machines::arm_board(), 1).without_event(Attr::HARDWARE, BRANCH_MISSES);
    let mut rig = Rig::new(sim);
    rig.keys("sbranch-misses\n\x1b").expect("not supported by this CPU").expect("u hides");
    assert!(rig.screen().lines().any(|line| line.contains("branch-misses") && line.contains('×')));
    assert_eq!(rig.keys("u").cursor(), "armv8_pmuv3");
    assert!(!rig.screen().contains('×'));
    rig.keys("s/branch-misses").expect("no match");
    assert_eq!(rig.keys("\x1bus/branch-misses\n").cursor(), "branch-misses");
    assert_eq!(rig.sim.open_descriptors(), 0);
}

#[test]
fn q_quits_unless_it_is_being_typed() {
    let mut rig = intel();
    assert!(rig.keys("s").browser.handle(Input::Char('q')));
    assert!(!rig.keys("\n").browser.handle(Input::Char('q')));
}
