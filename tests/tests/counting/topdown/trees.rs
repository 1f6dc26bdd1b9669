//! The shares and their grades, for a program that does not change.

use std::hint::black_box;
use std::time::Duration;

use pmuscope_core::internal::Sizes;
use pmuscope_core::{
    Aggregation, Counters, ErrorKind, Note, Results, Scope, Small, Snapshot, SnapshotStorage,
    Topdown, TopdownStorage, Trust, WithSlices,
};
use pmuscope_tests::counting::{read_after, totals};
use pmuscope_tests::machines;

use super::lab::{Cpu, assert_true, node};
use super::profile::{BRANCHES, COMPUTE, FETCH, MEMORY};

#[test]
fn every_vendors_tree_gives_the_true_shares() {
    let cpus = [
        (Cpu::skylake_with_smt(), 12),
        (Cpu::model("sapphirerapids", 6), 12),
        (Cpu::model("amdzen4", 6), 12),
        (Cpu::model("neoverse-n3", 5), 8),
        (Cpu::model("c1-nano", 3), 8),
        (Cpu::model("c1-pro", 5), 8),
        (Cpu::model("c1-ultra", 10), 8),
    ];
    for (cpu, known) in cpus {
        let lab = cpu.lab();
        let plan = lab.plan(2);
        for profile in [MEMORY, FETCH, BRANCHES, COMPUTE] {
            let snapshot = lab.run_steady(&plan, profile);
            assert_eq!(lab.tree(&plan, &snapshot, |tree| assert_true(tree, profile)), known);
        }
    }
}

#[test]
fn one_task_with_smt_is_an_estimate_unless_it_has_its_core_to_itself() {
    let lab = Cpu { scope: Scope::Tasks, ..Cpu::skylake_with_smt() }.lab();
    for (is_promised, trust) in [(false, Trust::Mixed), (true, Trust::Exact)] {
        let mut planner = lab.planner();
        assert!(planner.shares_cores());
        if is_promised { planner.promise_idle_siblings() } else { planner.assume_idle_siblings() }
            .unwrap();
        planner.add_topdown(|node| node.level() == 1).unwrap();
        let plan = planner.finish().unwrap();
        lab.tree(&plan, &lab.run_steady(&plan, MEMORY), |tree| {
            assert_eq!(assert_true(tree, MEMORY), 4);
            assert_eq!(tree.bottleneck(), Some(node(tree, "tma_backend_bound")));
            for node in tree.nodes() {
                assert_eq!(node.trust(), trust);
                assert_eq!(node.notes().any(|it| it == Note::SharedCore), !is_promised);
            }
        });
    }
}

#[test]
fn each_core_type_of_a_hybrid_has_its_own_tree() {
    let lab = Cpu { files: machines::intel_hybrid(), width: 6.0, scope: Scope::AllCpus }.lab();
    let plan = lab.plan(2);
    let counters = Counters::open(&lab.sim, &plan, lab.target()).unwrap();
    lab.enter(&plan, MEMORY);
    let snapshot = read_after(&lab.sim, counters, Duration::from_millis(100));

    let mut results = Results::new(&plan, Aggregation::Core).unwrap();
    results.evaluate(&snapshot).unwrap();
    let topdown = Topdown::new(&plan, lab.catalog()).unwrap();
    let trees: Vec<_> = topdown.breakdowns(&results).collect();
    let types: Vec<_> = trees.iter().map(|tree| tree.pmu()).collect();
    assert_eq!(types, [&["cpu_core"; 2][..], &["cpu_atom"; 4]].concat());
    for tree in trees {
        let has = |name| tree.nodes().any(|node| node.name() == name);
        let is_small = tree.pmu() == "cpu_atom";
        assert_eq!((has("tma_resource_bound"), has("tma_memory_bound")), (is_small, !is_small));
        assert!(tree.nodes().all(|node| node.row().pmu() == Some(tree.pmu())));
        assert!(is_small || assert_true(tree, MEMORY) == 12);
    }
    assert_eq!(lab.trees(&plan, &snapshot, |tree| tree.roots().count()), [4, 4]);
}

#[test]
fn builtin_models_are_mixed_at_best() {
    for (model, width) in
        [("cortex-a76", 4), ("cortex-a55", 2), ("cortex-a710", 5), ("cortex-a720", 5)]
    {
        let lab = Cpu::model(model, width).lab();
        let plan = lab.plan(1);
        lab.tree(&plan, &lab.run_steady(&plan, MEMORY), |tree| {
            assert_eq!(assert_true(tree, MEMORY), 4);
            for node in tree.nodes() {
                assert_eq!(node.trust(), Trust::Mixed);
                assert!(node.notes().eq([Note::OurModel]) && node.has_builtin_threshold());
            }
        });
    }
}

#[test]
fn a_first_level_that_does_not_add_up_is_suspect() {
    let lab = Cpu::model("amdzen4", 6).lab();
    let (plan, mut profile) = (lab.plan(2), MEMORY);
    profile.0[4] -= 0.2;
    lab.tree(&plan, &lab.run_steady(&plan, profile), |tree| {
        assert!(tree.nodes().all(|node| (node.trust() == Trust::Suspect) == (node.level() == 1)));
    });
}

#[test]
fn parts_are_counted_without_multiplexing_and_mix_only_across_groups() {
    let lab = Cpu::skylake_with_smt().lab();
    let plan = lab.plan(2);
    lab.enter(&plan, MEMORY);
    let mut parts = (0..plan.parts()).map(|part| {
        let counters = Counters::open_part(&lab.sim, &plan, lab.target(), part).unwrap();
        read_after(&lab.sim, counters, Duration::from_millis(100))
    });
    let mut whole = parts.next().unwrap();
    parts.for_each(|part| whole.add_part(&part));

    let results = totals(&plan, &whole);
    for count in results.counts() {
        assert_eq!((count.running(), count.trust()), (Some(1.0), Trust::Exact), "{count:?}");
        assert!(!count.name().starts_with("CPU_CLK") || count.value() == Ok(6e8), "{count:?}");
    }
    lab.tree(&plan, &whole, |tree| {
        assert_eq!(assert_true(tree, MEMORY), 12);
        assert!(tree.roots().all(|node| node.trust() == Trust::Exact));
        assert_eq!(node(tree, "tma_memory_bound").trust(), Trust::Mixed);
    });
}

#[test]
fn trees_and_slices_make_no_allocation() {
    let lab = Cpu::model("sapphirerapids", 6).lab();
    let plan = lab.plan(3);
    lab.enter(&plan, MEMORY);
    let mut counters = Counters::open(&lab.sim, &plan, lab.target()).unwrap();
    let mut results = Results::new(&plan, Aggregation::All).unwrap();
    let mut for_snapshots = [(); 2].map(|()| SnapshotStorage::<WithSlices<Small>>::new());
    let mut for_tree = <TopdownStorage>::new();
    let allocations = allocation_counter::measure(|| {
        let [mut snapshot, mut copy] = for_snapshots.each_mut().map(Snapshot::new_in);
        counters.start().unwrap();
        for _ in 0..20 {
            lab.sim.advance(Duration::from_millis(10));
            counters.read(&mut snapshot).unwrap();
            snapshot.end_slice().unwrap();
        }
        copy.copy_from(&snapshot).unwrap();
        results.evaluate(&copy).unwrap();
        let topdown = Topdown::new_in(&plan, lab.catalog(), &mut for_tree).unwrap();
        let tree = topdown.breakdowns(&results).next().unwrap();
        black_box(tree.nodes().map(|node| (node.trust(), node.is_over_threshold())).max());
        assert_eq!(tree.bottleneck().unwrap().name(), "tma_dram_bound");
        assert!(tree.bottleneck().unwrap().margin().is_some());
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn storage_that_is_too_small_names_the_parameter() {
    let lab = Cpu::skylake_with_smt().lab();
    let (plan, catalog) = (lab.plan(2), lab.catalog());
    let (mut storage, mut counters) =
        (<SnapshotStorage>::new(), Counters::open(&lab.sim, &plan, lab.target()).unwrap());
    let mut snapshot = Snapshot::new_in(&mut storage);
    counters.read(&mut snapshot).unwrap();
    let mut two_nodes = TopdownStorage::<Sizes<1, 1, 1, 1, 1, 2>>::new();
    let mut two_operations = TopdownStorage::<Sizes<1, 1, 1, 1, 1, 48, 2>>::new();
    let errors = [
        (Topdown::new_in(&plan, catalog, &mut two_nodes).err(), "top-down nodes"),
        (Topdown::new_in(&plan, catalog, &mut two_operations).err(), "operations of thresholds"),
        (snapshot.end_slice().err(), "readings in slices"),
    ];
    for (error, parameter) in errors {
        let error = error.unwrap();
        assert!(matches!(error.kind(), ErrorKind::Full { .. }));
        assert!(error.to_string().contains(parameter), "{error}");
    }
}

#[test]
fn what_is_assumed_about_smt_cannot_change_after_a_metric() {
    let lab = Cpu { scope: Scope::Tasks, ..Cpu::skylake_with_smt() }.lab();
    let mut planner = lab.planner();
    planner.add_metrics("tma_retiring").unwrap();
    let outcomes = [
        planner.override_smt(false),
        planner.assume_idle_siblings(),
        planner.promise_idle_siblings(),
    ];
    assert_eq!(outcomes.map(|it| it.unwrap_err().kind()), [ErrorKind::SmtAfterMetrics; 3]);
}
