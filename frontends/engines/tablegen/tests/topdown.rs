//! The top-down trees of the committed tables.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::time::Duration;

use pmuscope_core::{Attr, Catalog, Category, Machine, NodeInfo, Planner, Scope, Table, Target};
use pmuscope_tests::{Files, Sim, counting, machines, needs};

fn assume(cpu: &str) -> Machine<'static> {
    Machine::assume(cpu, Table::builtin()).unwrap()
}

fn cpu_names() -> impl Iterator<Item = &'static str> {
    Table::builtin().flat_map(Table::cpu_names).map(|(name, _)| name)
}

fn trees<'m>(machine: &'m Machine<'m>) -> Vec<Vec<NodeInfo<'m>>> {
    let catalog = Catalog::new(machine);
    let cores = machine.pmus().filter(|pmu| pmu.is_core());
    cores.map(|core| catalog.topdown_nodes(core).collect()).collect()
}

fn for_each_tree(check: impl Fn(&str, &[NodeInfo<'_>])) {
    for cpu in cpu_names() {
        for tree in trees(&assume(cpu)) {
            check(cpu, &tree);
        }
    }
}

fn depths(machine: &Machine<'_>) -> Vec<u8> {
    let depth = |tree: &Vec<NodeInfo<'_>>| tree.iter().map(|node| node.level()).max();
    trees(machine).iter().map(|tree| depth(tree).unwrap_or(0)).collect()
}

fn with_node<T>(cpu: &str, name: &str, read: impl FnOnce(NodeInfo<'_>) -> T) -> T {
    let machine = assume(cpu);
    let node = trees(&machine).concat().into_iter().find(|node| node.name() == name);
    read(node.expect(name))
}

fn children(cpu: &str, parent: Option<&str>) -> Vec<String> {
    let machine = assume(cpu);
    let nodes = trees(&machine).concat().into_iter().filter(|node| node.parent() == parent);
    nodes.map(|node| node.name().to_owned()).collect()
}

/// The percentages of our nodes, by PMU and name, when events happen at these rates.
fn our_shares(cpu: &str, rate: fn(&Attr) -> f64) -> BTreeMap<(String, String), f64> {
    let machine = assume(cpu);
    let files = Files::default().with("/sys/devices/system/cpu/online", machine.online_cpus());
    let sim = Sim::new(files, 0).accepting_everything().with_rate(move |attr, _| rate(attr));
    let mut planner = Planner::new(Catalog::new(&machine), &sim, Scope::AllCpus).unwrap();
    let ours = trees(&machine).concat().into_iter().filter(|node| node.is_builtin_model());
    let names: HashSet<_> = ours.map(NodeInfo::name).collect();
    for name in &names {
        planner.add_metrics(name).unwrap();
    }
    let plan = planner.finish().unwrap();

    let results = counting::count(&sim, &plan, Target::Cpus, Duration::from_secs(1));
    let rows = results.metrics().filter(|row| names.contains(row.name())).map(|row| {
        let value = row.value().unwrap_or_else(|why| panic!("{cpu} {}: {why}", row.name()));
        ((row.pmu().unwrap_or_default().to_owned(), row.name().to_owned()), value)
    });
    rows.collect()
}

fn assert_shares(cpu: &str, rate: fn(&Attr) -> f64, expected: &[(&str, f64)]) {
    let shares = our_shares(cpu, rate);
    for &(name, percent) in expected {
        let (_, share) = shares.iter().find(|((_, known), _)| known == name).expect(name);
        assert!((share - percent).abs() < 1e-3, "{name} is {share}");
    }
}

#[test]
fn every_tree_is_in_preorder() {
    for_each_tree(|cpu, tree| {
        let mut path: Vec<NodeInfo<'_>> = Vec::new();
        for &node in tree {
            path.truncate(usize::from(node.level()) - 1);
            assert_eq!(path.len() + 1, usize::from(node.level()), "{cpu} {node:?}");
            assert_eq!(path.last().map(|it| it.name()), node.parent(), "{cpu} {node:?}");
            assert!(path.iter().all(|above| above.category() == node.category()));
            path.push(node);
        }
        let names: HashSet<_> = tree.iter().map(|node| node.name()).collect();
        assert_eq!(names.len(), tree.len(), "{cpu}");
    });
}

#[test]
fn level_1_has_one_order_everywhere() {
    use Category::{Backend, BadSpeculation, Frontend, Other, Retiring};
    for_each_tree(|cpu, tree| {
        let roots: Vec<_> =
            tree.iter().filter(|node| node.level() == 1).map(|node| node.category()).collect();
        let mut expected = vec![Frontend, BadSpeculation, Backend, Retiring, Other];
        expected.retain(|it| roots.contains(it) || !matches!(it, BadSpeculation | Other));
        assert!(tree.is_empty() || roots == expected, "{cpu} {roots:?}");
    });
}

#[test]
fn every_node_has_words() {
    for_each_tree(|cpu, tree| {
        for node in tree {
            assert!(node.meaning().is_some() && node.advice().is_some(), "{cpu} {node:?}");
        }
    });
}

#[test]
fn no_metric_of_intel_or_amd_that_has_a_level_is_left_out() {
    let x86 = Table::builtin().filter(|table| table.architecture() == "x86");
    for (cpu, _) in x86.flat_map(Table::cpu_names) {
        let machine = assume(cpu);
        let is_level =
            |group: &str| group.starts_with("TopdownL") || group.starts_with("PipelineL");
        let with_level = Catalog::new(&machine).metrics().filter(|it| it.groups().any(is_level));
        assert_eq!(trees(&machine).concat().len(), with_level.count(), "{cpu}");
    }
}

#[test]
fn each_cpu_has_the_tree_that_its_events_allow() {
    let expected: [(&[u8], bool, &str); 17] = [
        (&[6], false, "haswell skylakex icelake sapphirerapids"),
        (&[6, 3], false, "alderlake meteorlake lunarlake"),
        (&[4], false, "neoverse-n3 neoverse-v3 t410 ampereone ampereonex"),
        (&[3], false, "alderlaken sierraforest hip08"),
        (&[2], false, "amdzen4 amdzen5 amdzen6"),
        (&[1], false, "neoverse-v1 neoverse-n2 neoverse-v2"),
        (&[4], true, "cortex-a55 cortex-a510"),
        (&[4], false, "c1-nano c1-pro c1-premium c1-ultra"),
        (&[3, 1], true, "novalake"),
        (&[3], true, "cortex-a520 cortex-a720 cortex-a720ae cortex-x4"),
        (&[2], true, "cortex-a715 cortex-x3 cortex-a78ae"),
        (&[3], true, "cortex-a9 cortex-a32 cortex-a34 cortex-a35"),
        (&[3], true, "cortex-a7 cortex-a8 cortex-a15 cortex-a17 cortex-a57 cortex-a72 cortex-a73"),
        (&[1], true, "cortex-a5 cortex-a65ae cortex-a76ae rainier"),
        (&[3], true, "cortex-a53 elkhartlake clearwaterforest"),
        (&[2], true, "amdzen1 amdzen2 amdzen3 cortex-a78 cortex-x2 sifive-u74 p550 c900-legacy"),
        (&[1], true, "cortex-a65 cortex-a76 cortex-a77 neoverse-n1 a64fx goldmont silvermont"),
    ];
    for (depth, is_builtin_model, cpus) in expected {
        for cpu in cpus.split(' ') {
            let machine = assume(cpu);
            assert_eq!(depths(&machine), depth, "{cpu}");
            assert!(
                trees(&machine)
                    .concat()
                    .iter()
                    .all(|node| node.is_builtin_model() == is_builtin_model),
                "{cpu}"
            );
        }
    }
    assert_eq!(depths(&assume("arrowlake")), [6, 3, 3]);
    assert_eq!(depths(&assume("nehalemep")), [0]);
}

#[test]
fn each_core_type_of_a_board_has_its_own_tree() {
    let Some(shared) = needs::shared() else { return };
    let text = fs::read_to_string(shared.join("oracle/machines/rk3588.txt")).unwrap();
    let machine = Machine::discover(&Sim::new(Files::parse(&text), 0)).unwrap();
    let mut depths = depths(&machine);
    depths.sort_unstable();
    assert_eq!(depths, [1, 4]);
}

#[test]
fn a_machine_with_no_pmu_still_has_a_tree() {
    for cpu_id in ["GenuineIntel-6-8F-8", "GenuineIntel-6-97-2"] {
        let files = machines::virtual_machine().with("cpuid", cpu_id);
        let machine = Machine::discover(&Sim::new(files, 0)).unwrap();
        let catalog = Catalog::new(&machine);
        let replacement = catalog.metrics_named("insn_per_cycle").next().unwrap().default_pmu();
        assert_eq!(catalog.topdown_nodes(replacement).map(NodeInfo::level).max(), Some(6));
    }
}

#[test]
fn memory_is_in_the_order_of_distance() {
    let levels = ["l1", "l2", "l3", "dram", "store"].map(|it| format!("tma_{it}_bound"));
    assert_eq!(children("skylake", Some("tma_memory_bound")), levels);
}

#[test]
fn a_node_whose_parent_is_absent_moves_up() {
    assert!(children("sandybridge", Some("tma_memory_bound")).contains(&"tma_dtlb_load".into()));
}

#[test]
fn nodes_say_how_to_read_their_values() {
    let reading = |node: NodeInfo<'_>| (node.share_scale(), node.base_level());
    assert_eq!(with_node("skylakex", "tma_dram_bound", reading), (1.0, 0));
    assert_eq!(with_node("amdzen5", "retiring", reading), (1.0, 0));
    assert_eq!(with_node("neoverse-v3", "backend_bound", reading), (0.01, 0));
    assert_eq!(with_node("neoverse-v3", "backend_mem_bound", reading), (0.01, 1));
    assert_eq!(with_node("ampereone", "frontend_latency", reading), (0.01, 0));
    assert_eq!(with_node("ampereonex", "frontend_latency", reading), (1.0, 0));
    assert_eq!(with_node("hip08", "pop_branch", reading), (1.0, 2));
    assert_eq!(with_node("c1-nano", "backend_stall_interlock_ls_bound", reading), (0.01, 1));
    assert!(trees(&assume("skylakex"))[0].iter().any(|node| node.overlaps()));
}

#[test]
fn sampling_events_are_the_vendors_or_else_ours() {
    let events = |node: NodeInfo<'_>| node.sample_with().collect::<Vec<_>>().join(",");
    assert_eq!(with_node("skylakex", "tma_dram_bound", events), "mem_load_retired.l3_miss");
    assert_eq!(with_node("cortex-a76", "backend_bound", events), "stall_backend");
}

#[test]
fn arms_method_goes_on_below_the_leaves() {
    let next = |node: NodeInfo<'_>| {
        [node.count_next().collect::<Vec<_>>(), node.sample_with().collect()].map(|it| it.join(","))
    };
    for cpu in ["neoverse-v3", "neoverse-n3", "c1-pro"] {
        assert_eq!(
            with_node(cpu, "backend_mem_tlb_bound", next),
            ["DTLB_Effectiveness", "stall_backend_tlb"]
        );
    }
    for cpu in ["neoverse-n1", "neoverse-n2", "neoverse-v1", "neoverse-v2"] {
        assert!(
            with_node(cpu, "backend_bound", next)[0].contains("L1D_Cache_Effectiveness"),
            "{cpu}"
        );
    }
    for_each_tree(|cpu, tree| {
        let machine = assume(cpu);
        for name in tree.iter().flat_map(|node| node.count_next()) {
            assert!(Catalog::new(&machine).metrics_named(name).next().is_some(), "{cpu} {name}");
        }
    });
}

#[test]
fn no_metric_names_a_sampling_event_that_its_cpu_lacks() {
    for cpu in cpu_names() {
        let machine = assume(cpu);
        let catalog = Catalog::new(&machine);
        for metric in catalog.metrics() {
            let has = |name| catalog.model(metric.default_pmu()).unwrap().has_event(name);
            assert!(metric.sample_with().all(has), "{cpu} {}", metric.name());
        }
    }
}

#[test]
fn our_nodes_have_values_and_level_1_adds_up() {
    let arbitrary = |attr: &Attr| 1e6 * (1 + (attr.config() & 0xffff_ffff) % 997) as f64;
    for cpu in cpu_names() {
        let machine = assume(cpu);
        let ours: Vec<_> =
            trees(&machine).concat().into_iter().filter(|it| it.is_builtin_model()).collect();
        if ours.is_empty() {
            continue;
        }
        let shares = our_shares(cpu, arbitrary);
        assert_eq!(shares.len(), ours.len(), "{cpu}");
        let mut totals = BTreeMap::new();
        for ((pmu, name), share) in &shares {
            if ours.iter().any(|node| node.level() == 1 && node.name() == name) {
                *totals.entry(pmu).or_insert(0.0) += share;
            }
        }
        assert!(totals.values().all(|total| (total - 100.0).abs() < 1e-6), "{cpu} {totals:?}");
    }
}

#[test]
fn a_cortex_a76_never_keeps_more_instructions_than_it_has() {
    let rate = |attr: &Attr| match attr.config() {
        0x11 => 1e9,
        0x08 => 5e8,
        0x23 => 1e8,
        0x24 => 6e8,
        _ => 0.0,
    };
    let expected = [("frontend_bound", 10.0), ("backend_bound", 60.0), ("retiring", 30.0)];
    assert_shares("cortex-a76", rate, &expected);
}

/// The rates on a core of a billion cycles that finishes 0.6 instructions in each.
fn cortex_a72(attr: &Attr, misses: f64) -> f64 {
    match (attr.pmu_type(), attr.config()) {
        (Attr::HARDWARE, 0) => 1e9,
        (_, 0x08 | 0x1b) => 6e8,
        (_, 0x10) => 4e6,
        (_, 0x01) => 2e6,
        (_, 0x03) => 5.0 * misses,
        (_, 0x17) => 2.0 * misses,
        _ => 0.0,
    }
}

#[test]
fn a_cortex_a72_divides_its_stalls_by_what_its_misses_cost() {
    let level_1 = [
        ("retiring", 20.0),
        ("bad_speculation", 6.0),
        ("frontend_bound", 4.0),
        ("backend_bound", 70.0),
    ];
    assert_shares("cortex-a72", |attr| cortex_a72(attr, 1e6), &level_1);
    let few = [
        ("estimated_memory_bound", 40.0),
        ("estimated_core_bound", 30.0),
        ("beyond_l2_bound", 30.0),
    ];
    assert_shares("cortex-a72", |attr| cortex_a72(attr, 1e6), &few);
    let overlapping =
        [("estimated_memory_bound", 70.0), ("estimated_core_bound", 0.0), ("l2_bound", 17.5)];
    assert_shares("cortex-a72", |attr| cortex_a72(attr, 9e6), &overlapping);
    assert_shares(
        "cortex-a72",
        |attr| cortex_a72(attr, 0.0),
        &[("estimated_core_bound", 70.0), ("l2_bound", 0.0)],
    );
}

#[test]
fn a_cortex_a9_counts_the_cycles_in_which_it_issues_nothing() {
    let rate = |attr: &Attr| match (attr.pmu_type(), attr.config()) {
        (Attr::HARDWARE, 0) => 1e9,
        (_, 0x66) => 7e8,
        (_, 0x67) => 1e8,
        (_, 0x61) => 4e8,
        _ => 0.0,
    };
    let expected = [
        ("frontend_bound", 10.0),
        ("memory_bound", 40.0),
        ("core_bound", 20.0),
        ("retiring", 30.0),
    ];
    assert_shares("cortex-a9", rate, &expected);
}

#[test]
fn sifive_counts_every_back_end_cause_on_one_counter() {
    let rate = |attr: &Attr| match (attr.pmu_type(), attr.config()) {
        (Attr::HARDWARE, 0) => 1e9,
        (_, 0x801) => 1e8,
        (_, 0x61701) => 7e8,
        _ => 0.0,
    };
    let expected = [("frontend_bound", 10.0), ("backend_bound", 70.0), ("retiring", 20.0)];
    assert_shares("sifive-u74", rate, &expected);
}

#[test]
fn t_head_sets_apart_the_stalls_that_both_ends_count() {
    let rate = |attr: &Attr| match (attr.pmu_type(), attr.config()) {
        (Attr::HARDWARE, 0) => 1e9,
        (Attr::HARDWARE, 1) => 6e8,
        (_, 0x27) => 7e8,
        (_, 0x28) => 8e8,
        _ => 0.0,
    };
    let expected = [("backend_bound", 10.0), ("unattributed_stalls", 70.0), ("retiring", 20.0)];
    assert_shares("c900-legacy", rate, &expected);
}
