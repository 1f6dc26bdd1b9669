//! The trees of machines that lack what the vendor's needs: guests, and cores in no table.

use pmuscope_core::{MetricInfo, Missing, Node, Note, Scope, Topdown, Trust};
use pmuscope_tests::counting::totals;
use pmuscope_tests::machines;

use super::lab::{Cpu, assert_true};
use super::profile::{BRANCHES, COMPUTE, FETCH, MEMORY};

const X86_PMU: &str = "/sys/bus/event_source/devices/cpu";
const ARM_PMU: &str = "/sys/bus/event_source/devices/armv8_pmuv3";

const NEOVERSE_V1: &str = "0x00000000411fd401";
const NEOVERSE_N2: &str = "0x00000000410fd493";
const FUTURE_CORE: &str = "0x00000000410fdff0";
const THUNDERX2: &str = "0x00000000431f0af1";

type Events = &'static [(&'static str, u16)];

const BASIC: Events = &[("br_mis_pred", 0x10), ("l1d_cache_refill", 0x03)];
const STALLS: Events = &[("stall_frontend", 0x23), ("stall_backend", 0x24)];
const SPECULATION: Events = &[("inst_spec", 0x1b)];
const OPERATIONS: Events = &[("op_retired", 0x3a), ("op_spec", 0x3b)];
const SLOTS: Events =
    &[("stall_slot_backend", 0x3d), ("stall_slot_frontend", 0x3e), ("stall_slot", 0x3f)];

/// An Intel CPU as KVM shows it, with no `slots` and no `topdown-*`.
fn without_slots(model: &str, width: u8) -> Cpu {
    let mut cpu = Cpu::model(model, width);
    let shares = "retiring bad-spec fe-bound be-bound heavy-ops br-mispredict fetch-lat mem-bound";
    for share in shares.split(' ') {
        cpu.files.remove(format!("{X86_PMU}/events/topdown-{share}"));
    }
    cpu.files.remove(format!("{X86_PMU}/events/slots"));
    cpu
}

/// An Arm core whose sysfs has no slot width, and lists these events.
fn arm(midr: &str, width: u8, events: &[Events]) -> Cpu {
    let mut files = machines::arm_board();
    files.set_midr(0..2, midr);
    files.set("/proc/sys/kernel/osrelease", "6.12.0");
    for (name, code) in events.concat() {
        files.set(format!("{ARM_PMU}/events/{name}"), format!("event={code:#06x}"));
    }
    Cpu { files, width: width.into(), scope: Scope::Tasks }
}

/// Checks the true shares of `known` nodes, and that level 1 has this note, or no note.
#[track_caller]
fn assert_tree(cpu: &Cpu, deepest: u8, known: usize, note: Option<Note>) {
    let lab = cpu.lab();
    let plan = lab.plan(deepest);
    for profile in [MEMORY, FETCH, BRANCHES, COMPUTE] {
        lab.tree(&plan, &lab.run_steady(&plan, profile), |tree| {
            assert_eq!(assert_true(tree, profile), known);
            assert!(tree.bottleneck().is_some(), "{:?}", tree.verdict());
            for root in tree.roots() {
                let mut ours =
                    root.notes().filter(|it| matches!(it, Note::Fallback | Note::OurModel));
                assert_eq!(ours.next(), note, "{root:?}");
                assert!(note.is_none() || root.trust() == Trust::Mixed);
            }
        });
    }
}

fn read_events(cpu: &Cpu) -> Vec<String> {
    cpu.lab().plan(1).counters().map(|counter| counter.name().to_ascii_lowercase()).collect()
}

#[test]
fn a_guest_with_no_slots_has_two_true_levels() {
    for (model, width) in [("sapphirerapids", 6), ("graniterapids", 6)] {
        assert_tree(&without_slots(model, width), 2, 12, Some(Note::Fallback));
        assert_tree(&Cpu::model(model, width), 1, 4, None);
    }
}

#[test]
fn with_no_slots_every_node_has_its_events() {
    for model in ["icelake", "icelakex", "tigerlake", "sapphirerapids", "emeraldrapids"] {
        let lacking = |cpu: Cpu| {
            let lab = cpu.lab();
            let plan = lab.plan(6);
            assert!(
                cpu.files.get(&format!("{X86_PMU}/events/slots")).is_some()
                    || plan.counters().all(|counter| counter.attr().config() != 0x400)
            );
            lab.tree(&plan, &lab.run_steady(&plan, MEMORY), |tree| {
                let nodes = tree.nodes().filter(|it| it.share().is_err_and(Missing::is_refusal));
                nodes.map(|node| node.name().to_owned()).collect::<Vec<_>>()
            })
        };
        assert_eq!(lacking(without_slots(model, 5)), lacking(Cpu::model(model, 5)), "{model}");
    }
}

#[test]
fn a_tree_with_no_slots_counted_has_no_values() {
    let lab = without_slots("sapphirerapids", 0).lab();
    let plan = lab.plan(1);
    let results = totals(&plan, &lab.run_steady(&plan, MEMORY));
    let topdown = Topdown::new(&plan, lab.catalog()).unwrap();
    assert_eq!(topdown.missing(&results), Some(Missing::DivisionByZero));
}

#[test]
fn metrics_that_rest_on_level_1_fall_back_with_it() {
    let lab = without_slots("sapphirerapids", 6).lab();
    let mut planner = lab.planner();
    planner.add_metrics("TopdownL1,tma_info_thread_uoppi,tma_info_thread_ipc").unwrap();
    let plan = planner.finish().unwrap();
    let results = totals(&plan, &lab.run_steady(&plan, MEMORY));
    let row = |name| results.metrics().find(|row| row.name() == name).unwrap();
    let is_builtin_model = |name| row(name).notes().any(|note| note == Note::Fallback);
    assert!((row("tma_backend_bound").value().unwrap() - 69.0).abs() < 1e-3);
    assert!((row("tma_info_thread_uoppi").value().unwrap() - 0.20 / 0.18).abs() < 1e-3);
    assert!(is_builtin_model("tma_info_thread_uoppi") && !is_builtin_model("tma_info_thread_ipc"));
}

#[test]
fn whole_cores_have_their_tree_with_any_thread_refused() {
    // Linux hides the field only if the PMU says that it is deprecated, which KVM's is too old to.
    let [mut hidden, mut refused] = [(); 2].map(|()| Cpu::skylake_with_smt());
    hidden.files.remove(format!("{X86_PMU}/format/any"));
    refused.files.set("proc/cpuinfo", "flags\t\t: tsc hypervisor");
    for cpu in [hidden, refused] {
        assert_tree(&cpu, 2, 12, Some(Note::Fallback));
    }
}

#[test]
fn a_formula_whose_any_thread_branch_is_not_taken_stays_the_vendors() {
    let mut cpu = Cpu { scope: Scope::AllCpus, ..Cpu::model("skylakex", 4) };
    cpu.files.remove(format!("{X86_PMU}/format/any"));
    assert_tree(&cpu, 1, 4, None);
}

#[test]
fn a_neoverse_guest_takes_the_width_from_the_table() {
    for (midr, width) in [(NEOVERSE_V1, 8), (NEOVERSE_N2, 5)] {
        assert_tree(&arm(midr, width, &[BASIC, STALLS, SPECULATION, OPERATIONS]), 1, 4, None);
    }
}

#[test]
fn a_neoverse_guest_with_no_slot_events_counts_stalled_cycles() {
    let cpu = arm(NEOVERSE_N2, 5, &[BASIC, STALLS, SPECULATION]);
    assert_tree(&cpu, 1, 4, Some(Note::Fallback));
}

#[test]
fn an_arm_core_with_no_tree_gets_the_best_that_its_events_allow() {
    let by_slots = arm(FUTURE_CORE, 5, &[STALLS, SPECULATION, OPERATIONS, SLOTS]);
    assert_tree(&by_slots, 2, 4, Some(Note::OurModel));
    assert!(read_events(&by_slots).contains(&"stall_slot_backend".into()));

    for midr in [FUTURE_CORE, THUNDERX2] {
        let by_cycles = arm(midr, 5, &[STALLS, SPECULATION]);
        assert_tree(&by_cycles, 2, 4, Some(Note::OurModel));
    }
    let lab = arm(FUTURE_CORE, 5, &[STALLS]).lab();
    let plan = lab.plan(2);
    lab.tree(&plan, &lab.run_steady(&plan, MEMORY), |tree| {
        assert!(tree.nodes().map(Node::name).eq(["frontend_bound", "backend_bound", "retiring"]));
    });
}

#[test]
fn an_arm_core_in_no_table_has_the_everyday_metrics_of_its_events() {
    let lab = arm(FUTURE_CORE, 5, &[BASIC]).lab();
    let mut names: Vec<_> = lab.catalog().metrics_named("Everyday").map(MetricInfo::name).collect();
    names.sort_unstable();
    assert_eq!(names, ["branch_mpki", "insn_per_cycle", "l1d_cache_mpki"]);
    assert_eq!(lab.plan(1).counters().count(), 0);
}

#[test]
fn zen_3_counts_dispatched_operations_as_it_counts_retired_ones() {
    let lab = Cpu::model("amdzen3", 6).lab();
    let plan = lab.plan(1);
    let configs = plan.counters().map(|counter| counter.attr().config());
    let mut dispatched: Vec<_> = configs.filter(|config| config & 0xff == 0xab).collect();
    dispatched.sort_unstable();
    assert_eq!(dispatched, [0x84ab, 0x88ab]);
}
