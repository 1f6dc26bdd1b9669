//! How the metrics' events are packed into groups, and that the kernel runs those.

use std::collections::BTreeSet;
use std::time::Duration;

use pmuscope_core::{
    Catalog, Machine, MetricDefinition, MetricInfo, Note, Plan, PlannedCounter, Planner, Pmu,
    Results, Row, Scope, Table, Target,
};
use pmuscope_tests::{Files, Sim, counting, machines};

const PMUS: &str = "/sys/bus/event_source/devices";
const CPUS: &str = "/sys/devices/system/cpu";

pub(crate) fn configured(mut files: Files, has_smt: bool, has_watchdog: bool) -> Files {
    files
        .set(format!("{CPUS}/smt/active"), u8::from(has_smt))
        .set("/proc/sys/kernel/nmi_watchdog", u8::from(has_watchdog));
    files
}

fn plan<'a>(catalog: Catalog<'a>, sim: &'a Sim, scope: Scope<'_>, metrics: &str) -> Plan<'a> {
    let mut planner = Planner::new(catalog, sim, scope).unwrap();
    planner.set_thresholds(false);
    planner.add_metrics(metrics).unwrap();
    planner.finish().unwrap()
}

fn names<'a>(metrics: impl Iterator<Item = MetricInfo<'a>>) -> String {
    Vec::from_iter(metrics.map(MetricInfo::name).collect::<BTreeSet<_>>()).join(",")
}

/// The nodes of Intel's tree, down to a level.
pub(crate) fn levels(catalog: Catalog<'_>, deepest: u32) -> String {
    let is_wanted = |group: &str| (1..=deepest).any(|level| group == format!("tma_L{level}_group"));
    let nodes = catalog.metrics().filter(|metric| !metric.name().starts_with("tma_info_"));
    names(nodes.filter(|metric| metric.groups().any(is_wanted)))
}

pub(crate) fn core_groups(plan: &Plan<'_>) -> usize {
    let is_core = |name| plan.machine().pmus().any(|pmu| pmu.name() == name && pmu.is_core());
    let on_cores = plan.counters().filter(|counter| is_core(counter.pmu()));
    on_cores.map(PlannedCounter::group).collect::<BTreeSet<_>>().len()
}

/// Counts for long enough that each group has a time slice.
pub(crate) fn count<'p>(sim: &Sim, plan: &'p Plan<'p>, target: Target<'_>) -> Results<'p> {
    let span = Duration::from_millis(4 * (core_groups(plan) as u64 + 1));
    counting::count(sim, plan, target, span)
}

/// The counts that were not made in their planned group.
pub(crate) fn counted_apart<'r>(results: &'r Results<'_>) -> Vec<Row<'r>> {
    let is_apart = |row: &Row<'_>| row.value().is_err() || has_note(*row, Note::LeftGroup);
    results.counts().filter(is_apart).collect()
}

fn has_note(row: Row<'_>, wanted: Note) -> bool {
    row.notes().any(|note| note == wanted)
}

fn skylake_groups(has_smt: bool) -> [usize; 4] {
    let sim = Sim::new(configured(machines::intel_server(), has_smt, false), 1);
    let machine = Machine::discover(&sim).unwrap();
    let catalog = Catalog::new(&machine);
    [1, 2, 3, 6]
        .map(|deepest| core_groups(&plan(catalog, &sim, Scope::AllCpus, &levels(catalog, deepest))))
}

#[test]
fn skylake_x_needs_few_groups_for_each_depth() {
    for (has_smt, most) in [(true, [1, 4, 14, 36]), (false, [1, 2, 7, 19])] {
        let groups = skylake_groups(has_smt);
        assert!(groups.iter().zip(most).all(|(&groups, most)| groups <= most), "{groups:?}");
    }
}

/// What sysfs would have on the machine that is assumed for a CPU's name, without `msr`.
pub(crate) fn files_of(machine: &Machine<'_>) -> Files {
    let mut files = Files::default();
    let id = machine.identity().id();
    files
        .set(format!("{CPUS}/online"), machine.online_cpus())
        .set(format!("{PMUS}/software/type"), 1);
    if id.starts_with("0x") && !id.contains('-') {
        files.set_midr(machine.online_cpus().as_slice().iter().copied(), id);
    } else {
        files.set("cpuid", id);
    }
    for (pmu_type, pmu) in (10..).zip(machine.pmus().filter(|pmu| pmu.is_core())) {
        add_core(&mut files, machine, pmu, pmu_type);
    }
    files
}

fn add_core(files: &mut Files, machine: &Machine<'_>, pmu: Pmu<'_>, dynamic_type: u32) {
    let path = |file: &str| format!("{PMUS}/{}/{file}", pmu.name());
    files.set(
        path("type"),
        if ["cpu", "cpu_core"].contains(&pmu.name()) { 4 } else { dynamic_type },
    );
    files.set(path("caps/slots"), 8);
    if pmu.name() != "cpu" {
        files.set(path("cpus"), pmu.cpus());
    }
    for (field, bits) in pmu.formats() {
        files.set(path(&format!("format/{field}")), bits);
    }
    // The catalog does not say which events come from sysfs, and listing the others does no harm.
    for event in Catalog::new(machine).events().filter(|event| event.pmu() == pmu.name()) {
        let encoding = event.encoding().map(|terms| terms.to_string()).unwrap_or_default();
        if !event.name().contains('.') && encoding.starts_with("event=") {
            files.set(path(&format!("events/{}", event.name())), encoding);
        }
    }
}

fn assert_every_group_runs(name: &str, files: Files) {
    let sim = Sim::new(files, 1);
    let machine = Machine::discover(&sim).unwrap();
    let first_cpu = |pmu: Pmu<'_>| pmu.cpus().as_slice()[0].to_string();
    let cpus: Vec<_> = machine.pmus().filter(|pmu| pmu.is_core()).map(first_cpu).collect();
    let mut planner =
        Planner::new(Catalog::new(&machine), &sim, Scope::Cpus(&cpus.join(","))).unwrap();
    planner.add_topdown(|_| true).unwrap();
    let plan = planner.finish().unwrap();
    assert!(core_groups(&plan) > 0, "{name} counts nothing");
    let results = count(&sim, &plan, Target::Cpus);
    assert!(counted_apart(&results).is_empty(), "{name}: {:?}", counted_apart(&results));
}

#[test]
fn every_group_runs_on_every_cpu_with_a_top_down_model() {
    let mut checked = 0;
    for (name, _) in Table::builtin().flat_map(Table::cpu_names) {
        let machine = Machine::assume(name, Table::builtin()).unwrap();
        if machine.pmus().all(|pmu| Catalog::new(&machine).topdown_nodes(pmu).next().is_none()) {
            continue;
        }
        let files = files_of(&machine);
        for (smt, watchdog) in [(true, true), (true, false), (false, true), (false, false)] {
            let name = format!("{name} with SMT {smt} and watchdog {watchdog}");
            assert_every_group_runs(&name, configured(files.clone(), smt, watchdog));
        }
        checked += 1;
    }
    assert!(checked >= 60, "only {checked} CPUs have a model");
}

/// Counts metrics `m0`, `m1` and so on. Gives the number of groups, and which metrics are mixed.
fn pack(files: Files, formulas: &[&str]) -> (usize, Vec<bool>) {
    let sim = Sim::new(files, 1);
    let machine = Machine::discover(&sim).unwrap();
    let names: Vec<_> = (0..formulas.len()).map(|index| format!("m{index}")).collect();
    let define = |(name, formula)| MetricDefinition::new(name, formula);
    let pairs = names.iter().map(String::as_str).zip(formulas.iter().copied());
    let mut definitions: Vec<_> = pairs.map(define).collect();
    let catalog = Catalog::new(&machine).with_metrics(&mut definitions);
    let plan = plan(catalog, &sim, Scope::Cpus("0"), &names.join(","));
    let results = count(&sim, &plan, Target::Cpus);
    assert!(counted_apart(&results).is_empty(), "{:?}", counted_apart(&results));
    let mixed = results.metrics().map(|row| has_note(row, Note::DifferentTimes)).collect();
    (core_groups(&plan), mixed)
}

fn groups_on_skylake(has_smt: bool, has_watchdog: bool, formula: &str) -> usize {
    pack(configured(machines::intel_server(), has_smt, has_watchdog), &[formula]).0
}

#[test]
fn fixed_counters_add_to_the_general_ones_unless_the_watchdog_has_one() {
    let without_cycles = "r1 + r2 + r3 + r4 + instructions + cpu_clk_unhalted.ref_tsc";
    let with_cycles = &format!("{without_cycles} + cpu_clk_unhalted.thread_any");
    assert_eq!(groups_on_skylake(true, false, with_cycles), 1);
    assert_eq!(groups_on_skylake(true, true, without_cycles), 1);
    assert_eq!(groups_on_skylake(true, true, with_cycles), 2);
}

#[test]
fn events_that_need_the_same_counter_are_apart() {
    let formula = "inst_retired.prec_dist:u / inst_retired.prec_dist:k";
    assert_eq!(groups_on_skylake(false, false, formula), 2);
}

#[test]
fn without_smt_only_some_events_keep_to_four_counters() {
    let loads = "mem_load_retired.l1_hit + mem_load_retired.l2_hit + mem_load_retired.l3_hit + \
                 mem_load_retired.l3_miss";
    let eight = format!("uops_issued.any + idq.ms_uops + idq.dsb_uops + idq.mite_uops + {loads}");
    assert_eq!(groups_on_skylake(false, false, &eight), 1);
    assert_eq!(groups_on_skylake(true, false, &eight), 2);
    assert_eq!(groups_on_skylake(false, false, &format!("{loads} + mem_load_retired.fb_hit")), 2);
}

#[test]
fn extra_registers_are_shared_only_by_equal_values() {
    let groups = |formula: &str| groups_on_skylake(true, false, formula);
    let offcore = |value| format!(r"cpu@event\=0xb7\,umask\=1\,offcore_rsp\={value}@");
    let two = format!("{} + {} + {}u", offcore(1), offcore(2), offcore(2));
    assert_eq!((groups(&two), groups(&format!("{two} + {}", offcore(4)))), (1, 2));
    assert_eq!(groups("frontend_retired.l2_miss:u + frontend_retired.l2_miss:k"), 1);
    assert_eq!(groups("frontend_retired.l2_miss + frontend_retired.l1i_miss"), 2);
    let latency = "mem_trans_retired.load_latency_gt_";
    assert_eq!(groups(&format!("{latency}4 + frontend_retired.l2_miss")), 1);
    assert_eq!(groups(&format!("{latency}4 + {latency}8")), 2);
}

#[test]
fn lone_events_and_those_of_large_metrics_fill_the_gaps() {
    let formulas = ["r1 + r2 + r3 + r4 + r5 + r6", "r7", "r8 + r9 + ra", "rb", "rc"];
    let expected = (3, vec![true, false, false, false, false]);
    assert_eq!(pack(machines::intel_server(), &formulas), expected);
}

#[test]
fn a_metric_too_large_reads_the_copies_that_are_together() {
    let formulas = [("a", "r1 + r2 + r3 + r4"), ("b", "r1 + r2 + r5 + r6"), ("c", "b + 0 * r7")];
    let sim = Sim::new(machines::intel_server(), 1);
    let machine = Machine::discover(&sim).unwrap();
    let mut definitions = formulas.map(|(name, formula)| MetricDefinition::new(name, formula));
    let catalog = Catalog::new(&machine).with_metrics(&mut definitions);
    let plan = plan(catalog, &sim, Scope::Cpus("0"), "a,b,c");
    let results = count(&sim, &plan, Target::Cpus);
    let values: Vec<_> = results.metrics().map(|row| row.value().unwrap()).collect();
    assert_eq!(values[2], values[1]);
}

#[test]
fn a_metric_that_fits_on_its_own_is_whole_among_many() {
    let sim = Sim::new(machines::intel_server(), 1);
    let machine = Machine::discover(&sim).unwrap();
    let (vendors, scope) = (Catalog::new(&machine), Scope::Cpus("0,4"));
    // Under names of their own, the nodes are without the vendor's leave to be apart.
    let nodes = levels(vendors, 6);
    let names: Vec<_> = nodes.split(',').map(|node| format!("own_{node}")).collect();
    let pairs = names.iter().zip(nodes.split(','));
    let mut own: Vec<_> = pairs.map(|(name, node)| MetricDefinition::new(name, node)).collect();
    let catalog = vendors.with_metrics(&mut own);

    let all = plan(catalog, &sim, scope, &names.join(","));
    let results = count(&sim, &all, Target::Cpus);
    let fits =
        |row: &Row<'_>| plan(catalog, &sim, scope, row.name()).counters().all(|it| it.group() == 0);
    let mixed = results.metrics().filter(|&row| has_note(row, Note::DifferentTimes));
    let parted: Vec<_> = mixed.filter(fits).collect();
    assert!(parted.is_empty(), "{parted:?}");
}
