//! The everyday metrics of the committed tables, from known counts of raw event codes.

use std::time::Duration;

use pmuscope_core::{Attr, Catalog, Machine, Planner, Scope, Table, Target};
use pmuscope_tests::{Files, Sim, counting, machines};

const RUN: Duration = Duration::from_secs(2);
/// The rates of the generic events, on each CPU.
const INSTRUCTIONS: f64 = 1e9;
const CYCLES: f64 = 5e8;

/// Codes of events, each with how many millions of them happen in a second on each CPU or unit.
/// For a core's event, that is also how many happen in a thousand instructions.
type Rates = &'static [(u64, u32)];

fn simulate(files: Files, rates: Rates) -> Sim {
    Sim::new(files, 0).accepting_everything().with_rate(|attr, _| {
        let millions = rates.iter().find(|&&(code, _)| code == attr.config()).map(|rate| rate.1);
        // On a hybrid CPU, the upper half of a generic event's code selects the core type. Intel's
        // driver also publishes the generic names, with its own codes.
        match (attr.pmu_type(), attr.config() & 0xffff_ffff, millions) {
            (Attr::HARDWARE, 0, _) | (_, 0x3c, None) => CYCLES,
            (Attr::HARDWARE, 1, _) | (_, 0xc0, None) => INSTRUCTIONS,
            (.., Some(millions)) => f64::from(millions) * 1e6,
            _ => panic!("no rate was given for {attr:x?}"),
        }
    })
}

fn assume(cpu: &str, rates: Rates) -> (Machine<'static>, Sim) {
    let machine = Machine::assume(cpu, Table::builtin()).unwrap();
    let files = Files::default().with("/sys/devices/system/cpu/online", machine.online_cpus());
    (machine, simulate(files, rates))
}

/// The metrics that get a value after `request`, as sorted lines.
fn values(machine: &Machine<'_>, sim: &Sim, request: impl FnOnce(&mut Planner<'_>)) -> Vec<String> {
    let mut planner = Planner::new(Catalog::new(machine), sim, Scope::AllCpus).unwrap();
    request(&mut planner);
    let plan = planner.finish().unwrap();
    let results = counting::count(sim, &plan, Target::Cpus, RUN);

    let mut lines: Vec<_> = (results.metrics())
        .filter_map(|row| Some(format!("{} {:.1} {}", row.name(), row.value().ok()?, row.unit())))
        .collect();
    lines.sort();
    lines
}

fn everyday(planner: &mut Planner<'_>) {
    planner.add_metrics("Everyday").unwrap();
}

#[test]
fn skylake_server() {
    const RATES: Rates = &[
        (0x00c5, 3),
        (0x0151, 40),
        (0xe424, 20),
        (0x1ff1, 11),
        (0x412e, 7),
        (0x0e08, 4),
        (0x0e49, 1),
        (0x0e85, 6),
        // The reads and writes of two channels on each of two sockets.
        (0x0304, 10),
        (0x0c04, 5),
    ];
    let sim = simulate(machines::intel_server(), RATES);
    let expected = [
        "branch_mpki 3.0 MPKI",
        "dtlb_mpki 5.0 MPKI",
        "insn_per_cycle 2.0 instructions",
        "itlb_mpki 6.0 MPKI",
        "l1d_cache_mpki 40.0 MPKI",
        "l1i_cache_mpki 20.0 MPKI",
        "l2_cache_mpki 11.0 MPKI",
        "ll_cache_mpki 7.0 MPKI",
        "memory_bandwidth_read 2560.0 MB/s",
        "memory_bandwidth_total 3840.0 MB/s",
        "memory_bandwidth_write 1280.0 MB/s",
    ];
    assert_eq!(values(&Machine::discover(&sim).unwrap(), &sim, everyday), expected);
}

#[test]
fn zen_4() {
    const RATES: Rates = &[
        (0x00c3, 3),
        (0xff44, 40),
        (0x0082, 16),
        (0x0083, 4),
        (0x0964, 8),
        (0xff71, 2),
        (0xff72, 1),
        (0xf045, 5),
        (0x0f85, 6),
        // The misses of the one L3 that two CPUs share.
        (0x0104, 14),
        // The reads and writes of one memory controller.
        (0x010a, 10),
        (0x020a, 5),
    ];
    let mut files = Files::default();
    files.set("cpuid", "AuthenticAMD-25-11-1").set("/sys/devices/system/cpu/online", "0-1");
    for (pmu, pmu_type, mask) in
        [("cpu", 4, "umask"), ("amd_l3", 11, "umask"), ("amd_umc_0", 12, "rdwrmask")]
    {
        let path = |file: &str| format!("/sys/bus/event_source/devices/{pmu}/{file}");
        files.set(path("type"), pmu_type).set(path("format/event"), "config:0-7");
        files.set(path(&format!("format/{mask}")), "config:8-15");
        if pmu != "cpu" {
            files.set(path("cpumask"), "0");
        }
    }
    let sim = simulate(files, RATES);
    let expected = [
        "branch_mpki 3.0 MPKI",
        "dtlb_mpki 5.0 MPKI",
        "insn_per_cycle 2.0 instructions",
        "itlb_mpki 6.0 MPKI",
        "l1d_cache_mpki 40.0 MPKI",
        "l1i_cache_mpki 20.0 MPKI",
        "l2_cache_mpki 11.0 MPKI",
        "ll_cache_mpki 7.0 MPKI",
        "memory_bandwidth_read 640.0 MB/s",
        "memory_bandwidth_total 960.0 MB/s",
        "memory_bandwidth_write 320.0 MB/s",
    ];
    assert_eq!(values(&Machine::discover(&sim).unwrap(), &sim, everyday), expected);
}

#[test]
fn hybrid_client_has_misses_for_each_core_type_and_bandwidth_once() {
    let mut files = machines::intel_hybrid();
    for (controller, pmu_type) in [(0, 20), (1, 21)] {
        let pmu = format!("/sys/bus/event_source/devices/uncore_imc_free_running_{controller}");
        files.set(format!("{pmu}/type"), pmu_type).set(format!("{pmu}/cpumask"), "0");
        files.set(format!("{pmu}/format/event"), "config:0-7");
        files.set(format!("{pmu}/format/umask"), "config:8-15");
    }
    let sim = simulate(files, &[(0x00c5, 3), (0x20ff, 10)]);
    let request = |planner: &mut Planner<'_>| {
        planner.add_metrics("branch_mpki,memory_bandwidth_read").unwrap();
    };
    let expected =
        ["branch_mpki 3.0 MPKI", "branch_mpki 3.0 MPKI", "memory_bandwidth_read 1280.0 MB/s"];
    assert_eq!(values(&Machine::discover(&sim).unwrap(), &sim, request), expected);
}

#[test]
fn cortex_a55_and_the_neoverse_that_has_arms_own_formulas() {
    const RATES: Rates = &[
        (0x08, 1000),
        (0x22, 3),
        (0x03, 40),
        (0x01, 20),
        (0x17, 11),
        (0x37, 7),
        (0x34, 5),
        (0x35, 6),
    ];
    let expected = [
        "branch_mpki 3.0 MPKI",
        "dtlb_mpki 5.0 MPKI",
        "insn_per_cycle 2.0 instructions",
        "itlb_mpki 6.0 MPKI",
        "l1d_cache_mpki 40.0 MPKI",
        "l1i_cache_mpki 20.0 MPKI",
        "l2_cache_mpki 11.0 MPKI",
        "ll_cache_mpki 7.0 MPKI",
    ];
    for cpu in ["cortex-a55", "neoverse-n2"] {
        let (machine, sim) = assume(cpu, RATES);
        assert_eq!(values(&machine, &sim, everyday), expected, "{cpu}");
    }
}

#[test]
fn cortex_a53_whose_table_lacks_the_common_events() {
    const RATES: Rates = &[(0x10, 3), (0x03, 40), (0x01, 20), (0x17, 11), (0x05, 5), (0x02, 6)];
    let (machine, sim) = assume("cortex-a53", RATES);
    let expected = [
        "branch_mpki 3.0 MPKI",
        "insn_per_cycle 2.0 instructions",
        "l1d_cache_mpki 40.0 MPKI",
        "l1d_tlb_mpki 5.0 MPKI",
        "l1i_cache_mpki 20.0 MPKI",
        "l1i_tlb_mpki 6.0 MPKI",
        "l2_cache_mpki 11.0 MPKI",
    ];
    assert_eq!(values(&machine, &sim, everyday), expected);

    let sim = simulate(machines::arm_board(), &[]);
    let emulated = values(&Machine::discover(&sim).unwrap(), &sim, everyday);
    assert_eq!(emulated, ["insn_per_cycle 2.0 instructions"], "what sysfs lacks has no value");
}

#[test]
fn sifive_u74() {
    const RATES: Rates =
        &[(0x2001, 2), (0x4001, 1), (0x202, 40), (0x102, 20), (0x1002, 5), (0x802, 6), (0x2002, 4)];
    let (machine, sim) = assume("bullet", RATES);
    let expected = [
        "branch_mpki 3.0 MPKI",
        "insn_per_cycle 2.0 instructions",
        "l1d_cache_mpki 40.0 MPKI",
        "l1d_tlb_mpki 5.0 MPKI",
        "l1i_cache_mpki 20.0 MPKI",
        "l1i_tlb_mpki 6.0 MPKI",
        "l2_tlb_mpki 4.0 MPKI",
    ];
    assert_eq!(values(&machine, &sim, everyday), expected);
}

#[test]
fn none_but_instructions_per_cycle_is_derived_unasked() {
    let (machine, sim) = assume("cortex-a55", &[(0x22, 3)]);
    let request = |planner: &mut Planner<'_>| {
        planner.add_events("cycles,instructions,br_mis_pred_retired").unwrap();
        planner.add_derived_metrics().unwrap();
    };
    assert_eq!(values(&machine, &sim, request), ["insn_per_cycle 2.0 instructions"]);
}

#[test]
fn every_cpu_has_some() {
    for (cpu, _) in Table::builtin().flat_map(Table::cpu_names) {
        let machine = Machine::assume(cpu, Table::builtin()).unwrap();
        let metrics = Catalog::new(&machine).metrics();
        assert!(metrics.filter(|it| it.groups().any(|it| it == "Everyday")).count() >= 4, "{cpu}");
    }
}
