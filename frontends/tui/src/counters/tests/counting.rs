//! The values, and what becomes of the counters.

use std::io::Cursor;
use std::path::Path;
use std::time::Duration;

use insta::assert_snapshot;
use pmuscope_host::{Extent, FileOptions, HostOptions, Import};
use pmuscope_tests::{Sim, machines};

use super::rig::{PERIOD, Rig, leak};
use crate::terminal::App;
use crate::{Browser, Replay};

/// Every event happens `rate(cpu)` times a second.
fn steady(rate: fn(u32) -> f64) -> Rig {
    Rig::new(|_| Sim::new(machines::arm_board(), 1).with_rate(move |_, cpu| rate(cpu)))
}

#[test]
fn a_metrics_total_is_of_the_summed_counts() {
    assert!(steady(|_| 1e9).keys("sinsn_per_cycle\n\n").ticks(2).after("total").ends_with(" 1.00"));

    // An IPC of 1 on a CPU with a tenth of the cycles, and of 2 on the other.
    let rate = |config, cpu| {
        [[1e8, 9e8], [1e8, 18e8]][usize::from(config == 1 || config == 8)][cpu as usize]
    };
    let sim =
        |_| Sim::new(machines::arm_board(), 1).with_rate(move |attr, cpu| rate(attr.config(), cpu));
    let mut rig = Rig::new(sim);
    rig.keys("sinsn_per_cycle\n\n").ticks(2);
    let values = ["total", "CPU0", "CPU1"]
        .map(|lane| rig.after(lane).rsplit(' ').next().unwrap().to_owned());
    assert_eq!(values, ["1.90", "1.00", "2.00"]);
}

#[test]
fn a_steady_load_is_a_flat_line_however_late_the_ticks_are() {
    for (keys, rate) in [("spage-faults\n\n", "10.0k"), ("spage-faults\n\nwedit\n", "5,000")] {
        let mut rig = steady(|_| 5000.0);
        rig.keys(keys);
        for milliseconds in [100, 130, 400, 100, 170, 100] {
            rig.wait(Duration::from_millis(milliseconds));
        }
        let top = rig.screen().lines().find(|line| line.ends_with(" max")).unwrap().to_owned();
        assert!(top.contains(&format!(" ▇▇▇▇▇▇ {rate} max")), "{top}");
    }
}

#[test]
fn zero_and_no_value_are_drawn_apart() {
    let mut rig = steady(|cpu| f64::from(cpu) * 1e9);
    assert!(rig.keys("spage-faults\n\n").ticks(3).after("CPU0").starts_with("___ "));
    assert_eq!(rig.keys("sinsn_per_cycle\n\n").ticks(3).after("CPU0"), "··· no value");
}

#[test]
fn choosing_a_thousand_events_in_turn_leaves_only_the_last_open() {
    let mut rig = Rig::busy(machines::intel_server());
    for _ in 0..4 {
        rig.keys("sarith.divider_active\n\x1b");
        for _ in 0..250 {
            assert_eq!(rig.keys("j\n").ticks(1).sim.open_descriptors(), 8, "{}", rig.cursor());
        }
    }
    assert_eq!(rig.browser.history.quantities().len(), 1);
    assert_eq!(rig.keys("\x1b").sim.open_descriptors(), 0);
}

#[test]
fn multiplexed_pins_show_their_share_of_the_time() {
    let sim = |_| {
        Sim::new(machines::arm_board(), 1).with_counters("armv8_pmuv3", 1).with_rate(|_, _| 1e6)
    };
    let mut rig = Rig::new(sim);
    rig.keys("sext_mem_req\n sext_snoop\n 2").wait(2 * PERIOD);
    assert!(rig.after("ext_mem_req").ends_with("2.00M/s~ scaled   50%"), "{}", rig.screen());
    assert!(rig.keys(" ").ticks(1).after("ext_snoop").ends_with("2.00M/s  exact   100%"));
}

#[test]
fn a_pause_holds_the_screen_and_lets_time_be_turned_back() {
    let mut rig = Rig::busy(machines::arm_board());
    let earlier = rig.keys("spage-faults\n\n").ticks(5).after("total");
    let paused = rig.ticks(2).keys("Z").expect("PAUSED").screen();
    assert_eq!(rig.ticks(300).screen(), paused);
    assert_eq!(rig.keys(",,").after("total").rsplit(' ').next(), earlier.rsplit(' ').next());
    rig.keys("Z").ticks(1).expect("30.8 s");
}

#[test]
fn opening_a_node_moves_the_counters_to_its_parts() {
    let mut rig = Rig::busy(machines::intel_server());
    let level_1 = rig.keys("spage-faults\n 3").sim.open_descriptors();
    assert!(rig.keys("\n").ticks(1).after("▸ tma_fetch_latency").contains('%'));
    assert!(rig.sim.open_descriptors() > level_1);
    assert!(rig.keys("Gk\n").ticks(1).after("▸ tma_memory_bound").contains('%'));
    assert!(!rig.screen().contains("▸ tma_fetch_latency"));
    rig.keys("x")
        .expect("pmuscope topdown -l1 --nodes +tma_core_bound,+tma_memory_bound -I 100 -a");
    assert_eq!(rig.keys("\x1bc").sim.open_descriptors(), level_1);
    assert_eq!(rig.keys("1").sim.open_descriptors(), 8);
}

#[test]
fn the_command_line_counts_what_is_pinned() {
    let mut rig = Rig::busy(machines::intel_server());
    rig.keys("x").expect("Pin something");
    rig.keys("smsr/tsc\n sinsn_per_cycle\n spage-faults\n 2").ticks(1).keys("Bx");
    rig.expect("pmuscope stat -e msr/tsc/,page-faults -M insn_per_cycle -I 100 --per-core -a");
    rig.keys("\x1bwmake 'a b;c'\nx").expect("-I 100 -- make 'a b;c'");
    let narrow = rig.resize(30, 9).keys("\x1bx").screen();
    assert!(narrow.contains("pmuscope stat -e msr/tsc/,\\\npage-faults -M \\\n"), "{narrow}");
}

#[test]
fn a_command_that_has_ended_keeps_its_history_and_can_be_run_again() {
    let mut rig = steady(|_| 5000.0);
    rig.keys("spage-faults\n\nwabsent\n").expect("cannot run 'absent'").expect("the whole system");
    rig.keys("wmake -j2\n").ticks(3).world.ending.set(Some("It has ended"));
    rig.ticks(5).expect("It has ended. W runs it again").expect(" ▇▇▇▇ ");
    assert_eq!(rig.sim.open_descriptors(), 0);
    rig.keys("W").ticks(1).expect(" ▇ ");
    assert_eq!(*rig.world.commands.borrow(), [["make", "-j2"], ["make", "-j2"]]);
}

#[test]
fn too_few_descriptors_are_explained_in_place() {
    let mut rig = Rig::new(|_| Sim::new(machines::intel_server(), 1).with_descriptor_limit(12));
    rig.keys("spage-faults\n scpu-clock\n\n").ticks(1).expect("ulimit -n");
    rig.keys("\x1b\x1b2").ticks(1).expect("CPU7");
}

#[test]
fn a_full_disk_stops_the_recording_and_not_the_counting() {
    let mut rig = steady(|_| 5000.0);
    rig.world.is_disk_full.set(true);
    rig.keys("spage-faults\n\n")
        .ticks(3)
        .expect("The recording has stopped: the disk is full")
        .expect(" ▇▇▇ ");
}

/// A browser that has read all of some recordings that follow each other.
fn replaying(text: String) -> Browser<'static> {
    let replay = Replay::start("run.jsonl".into(), |sink| {
        let warn = |warning: &_| panic!("{warning}");
        let import = Import {
            path: Path::new("run.jsonl"),
            file: FileOptions::default(),
            catalog: HostOptions::new(warn),
            metrics: &[],
            topdown: None,
            wants_thresholds: false,
            extent: Extent::AsMade,
        };
        import.read_from(Cursor::new(text), sink).map(drop)
    });
    let mut browser = Browser::replaying(leak(replay.unwrap()));
    while let Some(wait) = browser.advance() {
        std::thread::sleep(wait);
    }
    browser
}

#[test]
fn all_that_was_watched_can_be_seen_again() {
    let mut rig = Rig::busy(machines::intel_server());
    let live = rig.keys("spage-faults\n\n").ticks(6).after("CPU3");
    rig.keys("sinsn_per_cycle\n\n").ticks(4).keys("3").ticks(4).keys("1");

    let browser = replaying(rig.world.recording.take());
    let explore = rig.show(browser).keys("spage-faults\n<,.>,,,,,,,,").screen();
    assert_eq!(rig.expect("6 of 14").after("CPU3").rsplit(' ').next(), live.rsplit(' ').next());
    assert_snapshot!([explore, rig.keys("3>").screen()].join("\n\n\n"));
}
